// Settles what stood out, by measuring it again where nothing contends. Retests that cannot disturb each other run
// side by side, so a hundred take little longer than one.
import { groupBy, sumOf } from '../../../../src-shared/common/collections.ts';
import { criticalT, meanOf, medianOf, squaresAbout } from '../../../../src-shared/common/statistics.ts';
import type { Direction, Flow, Metric, Retest } from '../../../../src-shared/model/fabric/check.ts';
import type { Study } from '../../study.ts';
import type { Fabric, MeasuredFlow } from './fabric.ts';

/** Of one batch of retests. What is left then stays unsettled. */
const MOST_ROUNDS = 64;
/** A sparse round has one flow on a rail for each this many of its ports. */
const PORTS_PER_SPARSE_FLOW = 32;
const MOST_TURNS = 8;
const LEAST_TURNS = 3;
/** Chance makes the suspect look this much slower once in 500, and this much faster as often. */
const CONFIDENCE = 1 - 2 / 500;
/** Stands in for a window in which nothing completed. */
const LEAST_FIGURE = 1e-6;

/** It yields flows that must run together, and gets their figures. */
export type Trial<Result> = Generator<Flow[], Result, MeasuredFlow[]>;

export interface Sparsity {
  activity: string;
  metric: Metric;
  portsPerFlow?: number;
}

/** No host is in two trials of a round, nor is a leaf's uplink. */
export async function* sparsely<Result>(
  fabric: Fabric,
  { portsPerFlow = PORTS_PER_SPARSE_FLOW, ...round }: Sparsity,
  trials: readonly Trial<Result>[],
): Study<Result[]> {
  const going = trials.map((trial) => ({ trial, step: trial.next() }));
  const claimsOf = (flow: Flow): string[] => {
    const ends = [flow.from, flow.to];
    const leaves = ends.map((id) => fabric.leafOf(id));
    return [...ends.map((id) => `host ${fabric.hostOf(id)}`), ...(leaves[0] === leaves[1] ? [] : leaves)];
  };
  for (let count = 0; going.some(({ step }) => !step.done); count++) {
    const claimed = new Set<string>();
    const room = new Map(fabric.rails.map((rail) => [rail, Math.max(1, Math.floor(rail.ids.length / portsPerFlow))]));
    const taken = going.flatMap((one) => {
      if (one.step.done) return [];
      const flows = one.step.value;
      if (count >= MOST_ROUNDS) return { one, flows };
      const [claims, rails] = [flows.flatMap(claimsOf), flows.map(({ from }) => fabric.railOf(from))];
      if (claims.some((claim) => claimed.has(claim)) || rails.some((rail) => room.get(rail) === 0)) return [];
      for (const claim of claims) claimed.add(claim);
      for (const rail of rails) room.set(rail, (room.get(rail) as number) - 1);
      return { one, flows };
    });
    const flows = taken.flatMap((each) => each.flows);
    const measured =
      count < MOST_ROUNDS
        ? yield* fabric.measure({ ...round, flows, isExtra: true })
        : flows.map((flow) => ({ ...flow, figure: null }));
    for (const { one, flows: own } of taken) one.step = one.trial.next(measured.splice(0, own.length));
  }
  return going.map(({ step }) => step.value as Result);
}

/** Measures these paths together, once. */
export function* once(fabric: Fabric, paths: readonly Direction[]): Trial<MeasuredFlow[]> {
  return yield paths.map((path) => fabric.flow(path));
}

export interface Contest {
  metric: Metric;
  /** What it should give. */
  expected: number;
  /** The least shortfall that is worth an accusation, as a ratio above 1. */
  margin: number;
  /** Taken in turn, like the next. The paths of each run together. */
  suspects: readonly Direction[][];
  controls: readonly Direction[][];
  /** Nothing sound is below `expected`, so controls that are slow too leave it open, and do not clear it. */
  isFirm?: boolean;
  /** By default, that of the only flow. */
  figureOf?: (flows: readonly MeasuredFlow[]) => number;
}

export interface Settled {
  outcome: 'confirmed' | 'cleared' | 'open';
  /** The medians of the suspect's figures and of the controls'. */
  measured: number;
  control: number;
  retests: Retest[];
  /** The suspect's flows in the last turn. */
  flows: Flow[];
}

export function flowOnly({ from, to, queuePairs, label }: Flow): Flow {
  return { from, to, queuePairs, label };
}

export function retestOf({ from, to, figure, p99Ns }: MeasuredFlow, role: Retest['role'], metric: Metric): Retest {
  const [gbps, latencyNs] = metric === 'bandwidth' ? [figure, null] : [null, figure];
  return { from, to, role, gbps, latencyNs, latencyP99Ns: p99Ns ?? null };
}

/** Measures the suspect and a control in turn, until they clearly differ or do not. */
export function* contest(fabric: Fabric, { metric, figureOf, isFirm, ...given }: Contest): Trial<Settled> {
  // Scores are logarithms, signed so that higher is better.
  const sign = metric === 'bandwidth' ? 1 : -1;
  const [expected, margin] = [sign * Math.log(given.expected), Math.log(given.margin)];
  const scores = { suspect: [] as number[], control: [] as number[] };
  const { suspect: own, control: sound } = scores;
  const retests: Retest[] = [];
  let flows: Flow[] = [];
  const settled = (outcome: Settled['outcome']): Settled => {
    const [measured, control] = [Math.exp(sign * medianOf(own)), Math.exp(sign * medianOf(sound))];
    return { outcome, measured, control, retests, flows };
  };
  const notAccused = (): Settled['outcome'] => (isFirm && meanOf(own) < expected - margin ? 'open' : 'cleared');
  function* take(role: Retest['role'], choices: readonly Direction[][]): Trial<boolean> {
    const paths = choices[scores[role].length % choices.length];
    const measured = paths ? yield* once(fabric, paths) : [];
    if (!measured[0] || measured.some(({ figure }) => figure === null)) return false;
    retests.push(...measured.map((flow) => retestOf(flow, role, metric)));
    if (role === 'suspect') flows = measured.map(flowOnly);
    scores[role].push(sign * Math.log(Math.max(LEAST_FIGURE, figureOf?.(measured) ?? (measured[0].figure as number))));
    return true;
  }
  for (let turns = 1; turns <= MOST_TURNS; turns++) {
    if (!(yield* take('suspect', given.suspects))) return settled('open');
    if (meanOf(own) > expected - 0.8 * margin) return settled('cleared');
    if (!(yield* take('control', given.controls))) return settled('open');
    const gap = meanOf(sound) - meanOf(own);
    // If sound ones do no better just now, the cause is not the suspect's.
    if (turns > 1 && gap < margin / 2) return settled(notAccused());
    if (turns < LEAST_TURNS) continue;
    const freedom = 2 * turns - 2;
    const variance = sumOf([own, sound], (side) => squaresAbout(meanOf(side), side)) / freedom;
    const byPartner = groupBy(own.entries(), ([turn]) => turn % given.suspects.length);
    const isWithEveryPartner = [...byPartner.values()].every(
      (same) => meanOf(same.map(([, score]) => score)) < meanOf(sound) - gap / 2,
    );
    const isWide = Math.min(gap, medianOf(sound) - medianOf(own)) >= margin;
    if (isWide && isWithEveryPartner && gap >= criticalT(freedom, CONFIDENCE) * Math.sqrt((2 * variance) / turns))
      return settled('confirmed');
  }
  return settled(meanOf(sound) - meanOf(own) < margin ? notAccused() : 'open');
}
