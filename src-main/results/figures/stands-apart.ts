// Tells which adapters of a shape stand apart. Each is compared only with those that the shape treats alike, and a slow
// flow is laid at an adapter's door only if that adapter is slow with several partners. docs/first-test.md has the rules.

import { entryOf, groupBy } from '../../../src-shared/common/collections.ts';
import { medianOf } from '../../../src-shared/common/statistics.ts';

/** Below these shares of the usual speed. A path over a spine may well take twice as long as one within a leaf. */
export const SLOW_BELOW = { rate: 0.8, latency: 0.45 };
/** Of median absolute deviations, so that a cluster whose figures all scatter accuses nobody. */
const LEAST_DEVIATIONS = 4;
/** Fewer figures than this have no spread to go by. */
const FEWEST_FOR_SPREAD = 4;

export interface Measured {
  /** Higher is better. */
  speed: number;
  /** Only figures of one kind are compared. */
  kind: string;
}

export interface Compared {
  /** Of the median of its kind. */
  share: number;
  isSlow: boolean;
}

/** A figure that has none like it is left out. */
export function compared<One extends Measured>(all: readonly One[], slowBelow: number): (One & Compared)[] {
  return [...groupBy(all, ({ kind }) => kind).values()].flatMap((alike) => {
    const speeds = alike.map(({ speed }) => speed).sort((a, b) => a - b);
    // The upper median, since faults only slow things down.
    const usual = speeds[speeds.length >> 1];
    if (!usual || alike.length < 2) return [];
    const spread = alike.length < FEWEST_FOR_SPREAD ? 0 : spreadAbout(usual, speeds);
    const floor = Math.min(usual * slowBelow, usual - LEAST_DEVIATIONS * spread);
    return alike.map((one) => ({ ...one, share: one.speed / usual, isSlow: one.speed < floor }));
  });
}

/** The lower median, so that it stays that of the sound ones while at most half are slow. */
function spreadAbout(usual: number, speeds: readonly number[]): number {
  const deviations = speeds.map((speed) => Math.abs(speed - usual)).sort((a, b) => a - b);
  return medianOf(deviations.slice(0, deviations.length - ((deviations.length + 1) % 2)));
}

export interface MeasuredFlow extends Measured {
  from: number;
  to: number;
  /** The sets of uplinks that it shares with other flows, each of which is hashed onto one link of the set. */
  uplinks: string[];
}

export interface Apart {
  /** The adapter itself, or a flow that it is one end of. */
  what: 'adapter' | 'flow';
  share: number;
  /** Of a flow. */
  flow?: Pick<MeasuredFlow, 'from' | 'to'>;
}

/** By follower id. */
export function apartByFlows(flows: readonly (MeasuredFlow & Compared)[]): Map<number, Apart> {
  const flowsAt = new Map<number, (typeof flows)[number][]>();
  for (const flow of flows) for (const id of [flow.from, flow.to]) entryOf(flowsAt, id, () => []).push(flow);
  const slow = flows.filter(({ isSlow }) => isSlow).sort((a, b) => a.share - b.share);
  const slowOn = groupBy(
    slow.flatMap((flow) => flow.uplinks.map((uplink) => ({ uplink, flow }))),
    ({ uplink }) => uplink,
  );
  const areDisjoint = (a: MeasuredFlow, b: MeasuredFlow): boolean => new Set([a.from, a.to, b.from, b.to]).size === 4;
  // Flows that are hashed onto one link slow each other, which no host is to blame for.
  const mayCollide = (flow: MeasuredFlow): boolean =>
    flow.uplinks.some((uplink) => slowOn.get(uplink)?.some((other) => areDisjoint(flow, other.flow)));

  const apart = new Map<number, Apart>();
  for (const [id, own] of flowsAt) {
    const ownSlow = own.filter((flow) => flow.isSlow && !mayCollide(flow));
    const partners = new Set(ownSlow.map(({ from, to }) => (from === id ? to : from)));
    if (partners.size < 2 || 2 * ownSlow.length < own.length) continue;
    apart.set(id, { what: 'adapter', share: medianOf(ownSlow.map(({ share }) => share)) });
  }
  // Such as an incast's sink, which receives well from the other sources.
  const isCleared = (id: number, sends: boolean): boolean =>
    flowsAt.get(id)?.some((flow) => !flow.isSlow && (sends ? flow.from : flow.to) === id) ?? false;
  const unexplained = slow.filter((flow) => !apart.has(flow.from) && !apart.has(flow.to) && !mayCollide(flow));
  for (const { from, to, share } of unexplained)
    for (const id of [from, to].filter((end) => !isCleared(end, end === from)))
      entryOf(apart, id, (): Apart => ({ what: 'flow', share, flow: { from, to } }));
  return apart;
}

export interface MeasuredTotal extends Measured {
  id: number;
  sends: boolean;
  partners: number;
}

/** For all-to-all, by follower id. A slow sender takes its part from what each of the others receives, and the reverse. */
export function apartByTotals(totals: readonly (MeasuredTotal & Compared)[]): Map<number, Apart> {
  const slow = totals.filter(({ isSlow }) => isSlow).sort((a, b) => a.share - b.share);
  const apart = new Map<number, Apart>();
  for (const { id, sends, share, partners } of slow) {
    const worse = slow.find((other) => other.id !== id && other.share < share && other.sends !== sends);
    const explained = worse ? (1 - worse.share) / partners : 0;
    if (share + explained < SLOW_BELOW.rate) entryOf(apart, id, (): Apart => ({ what: 'adapter', share }));
  }
  return apart;
}
