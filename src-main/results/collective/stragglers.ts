// Who holds up one rail's collective.
//
// Behind a slow link every rank runs out of data and waits, except the one that sends on that link, which always has
// more. So the time that a rank does not wait is the time that its link needs. One slow link may be its sender's
// fault, its receiver's or the path's, so a rank is named only if nearly all its links in one direction are slow.
import { groupBy } from '../../../src-shared/common/collections.ts';
import { type CollectiveName, isRing, peerRanksOf, stepsOf } from '../../../src-shared/rdma/traffic/collectives.ts';
import type { CollectiveDetail } from '../../../src-shared/wire/generated/messages.ts';

/** A link that is busy for less of the time than this does not set the pace. */
const PACING_SHARE = 0.6;

export interface Margins {
  /** How many times the usual time for a step is slow. */
  slow: number;
  /** The same in a ring whose steps are too short to show what its links sustain. */
  slowIfBrief: number;
  /** The share of the time for which a rank's links must be busy before it counts as holding others up. */
  holding: number;
}

/** Where processors move the data, their scheduling alone makes ranks differ, and shapers let bursts through. */
export const margins = {
  adapters: { slow: 1.15, slowIfBrief: 1.15, holding: 0.3 },
  software: { slow: 1.75, slowIfBrief: 3, holding: 0.88 },
} satisfies Record<string, Margins>;

export interface RailTimes {
  name: CollectiveName;
  /** Of a mean iteration. */
  timeNs: number;
  ranks: readonly Pick<CollectiveDetail, 'stepNs' | 'sustainedStepNs'>[];
  margin: Margins;
}

export type Straggler = { stepNs: number; costNs: number } & (
  | { rank: number; sends: boolean; receives: boolean }
  | { from: number; to: number; bothWays: boolean }
);

export interface Judged {
  usualStepNs: number;
  /** How many times that would have been slow. */
  tolerance: number;
  /** Whether that is a pace which links sustained. If not it may be too quick, and costs are upper bounds. */
  isSustained: boolean;
  /** Whether links, and not round trips, set the pace. If not, a slow link would not have shown. */
  fillsLinks: boolean;
  stragglers: Straggler[];
}

interface Times {
  ns: number;
  sustainedNs: number;
}

interface Link extends Times {
  from: number;
  to: number;
}

/** All the links out of a rank, or all those into it. */
interface Side extends Times {
  rank: number;
  sends: boolean;
  links: Link[];
}

/** Rounded down to one of the values. */
function quantile<Item>(items: readonly Item[], value: (item: Item) => number, share: number): number {
  return items.map(value).sort((a, b) => a - b)[Math.floor((items.length - 1) * share)] ?? 0;
}

/** A slow port slows even its quickest links, which flows that collide in the fabric do not. */
function sidesOf(links: readonly Link[]): Side[] {
  return [true, false].flatMap((sends) =>
    [...groupBy(links, ({ from, to }) => (sends ? from : to))].map(([rank, own]) => ({
      rank,
      sends,
      links: own,
      ns: quantile(own, ({ ns }) => ns, 0.1),
      sustainedNs: quantile(own, ({ sustainedNs }) => sustainedNs, 0.1),
    })),
  );
}

function ranksOf(sides: readonly Side[], sending: boolean): Set<number> {
  return new Set(sides.filter(({ sends }) => sends === sending).map(({ rank }) => rank));
}

/** Those with a link whose other end is not among `others`. */
function unexplained(sides: readonly Side[], others: readonly Side[]): Side[] {
  const [senders, receivers] = [ranksOf(others, true), ranksOf(others, false)];
  return sides.filter(({ sends, links }) =>
    links.some(({ from, to }) => !(sends ? receivers.has(to) : senders.has(from))),
  );
}

export function judgeRail({ name, timeNs, ranks, margin }: RailTimes): Judged {
  const steps = stepsOf(name, ranks.length);
  const links = ranks.flatMap(({ stepNs, sustainedStepNs }, from) =>
    peerRanksOf(name, from, ranks.length).flatMap((to, peer): Link | [] =>
      stepNs[peer] ? { from, to, ns: stepNs[peer], sustainedNs: sustainedStepNs[peer] ?? 0 } : [],
    ),
  );
  const sides = sidesOf(links);
  const usualNs = quantile(sides, ({ ns }) => ns, 0.5);
  // A link that often rests can send its next chunks in a burst, and so seems quicker than it is.
  const isBrief = isRing(name) && links.some(({ sustainedNs }) => sustainedNs === 0);
  const sustainedNs = isRing(name) && !isBrief ? quantile(links, (link) => link.sustainedNs, 0.25) : 0;
  const usualStepNs = Math.max(usualNs, sustainedNs);
  const tolerance = isBrief ? margin.slowIfBrief : margin.slow;
  const usual = { usualStepNs, tolerance, isSustained: sustainedNs > 0 };
  const holds = ({ ns }: Times, share: number): boolean => ns * steps >= share * timeNs;
  // A ring goes back only after its window, to tell which end of a slow link is at fault.
  const measured = links.filter(({ from, to }) => !isRing(name) || to === (from + 1) % ranks.length);
  if (!measured.some((link) => holds(link, PACING_SHARE))) return { ...usual, fillsLinks: false, stragglers: [] };

  const isSlow = (own: Times): boolean =>
    own.ns >= tolerance * usualNs &&
    own.sustainedNs >= Math.sqrt(tolerance) * sustainedNs &&
    holds(own, margin.holding);
  const costOf = (ns: number): number => Math.max(0, Math.min(ns * steps, timeNs) - usualStepNs * steps);
  // A rank between two slow receivers looks like a slow sender, so one that the others explain is dropped.
  const suspects = sides.filter((side) => side.links.length > 1 && isSlow(side));
  const named = unexplained(suspects, unexplained(suspects, suspects));
  const [senders, receivers] = [ranksOf(named, true), ranksOf(named, false)];
  const stragglers = [...groupBy(named, ({ rank }) => rank)].map(([rank, own]): Straggler => {
    const stepNs = Math.max(...own.map(({ ns }) => ns));
    return { rank, sends: senders.has(rank), receives: receivers.has(rank), stepNs, costNs: costOf(stepNs) };
  });

  // Among all-to-all's many flows some always collide in the fabric, so there a single link means nothing.
  // A straggler's other links are left out too, since their acknowledgements cross its slow side.
  const lone = (isRing(name) || ranks.length === 2 ? measured : []).filter(
    (link) =>
      isSlow(link) &&
      holds(link, PACING_SHARE) &&
      ![link.from, link.to].some((end) => senders.has(end) || receivers.has(end)),
  );
  for (const { from, to, ns } of lone) {
    const bothWays = links.some((link) => link.from === to && link.to === from && isSlow(link));
    stragglers.push({ from, to, bothWays, stepNs: ns, costNs: costOf(ns) });
  }
  return { ...usual, fillsLinks: true, stragglers };
}
