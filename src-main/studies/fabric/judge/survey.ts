// What stands out in one rail's matrix. These are only outliers: nobody is accused before a retest.
// Figures are compared as scores: logarithms, signed so that higher is better.

import { groupBy } from '../../../../src-shared/common/collections.ts';
import { medianOf } from '../../../../src-shared/common/statistics.ts';
import type { Direction, Metric } from '../../../../src-shared/model/fabric/check.ts';
import { figureOf, quantile, type Rail } from '../../../../src-shared/model/fabric/figures.ts';

/** Stands in for a window in which nothing completed. */
const LEAST_FIGURE = 1e-6;
/** Makes a median absolute deviation a standard deviation. */
const DEVIATIONS_PER_MAD = 1.4826;
/** A member that comes this close to the standard helps to set it. */
const NEAR = -Math.log(0.92);
const NEAR_CEILING = -Math.log(0.85);

/** Fewer say too little about how noisy a fabric is. */
export const LEAST_PATHS_FOR_NOISE = 20;

export interface Cell extends Direction {
  score: number;
}

export type Side = 'from' | 'to';

export interface Survey {
  cells: Cell[];
  typical: number;
  /** The standard deviation of sound paths. */
  noise: number;
  /** Each member's median as a sender and as a receiver, over sound partners. */
  levels: Record<Side, Map<number, number>>;
}

export function scoreOf(figure: number, metric: Metric): number {
  return Math.log(Math.max(figure, LEAST_FIGURE)) * (metric === 'bandwidth' ? 1 : -1);
}

export function figureAt(score: number, metric: Metric): number {
  return Math.exp(metric === 'bandwidth' ? score : -score);
}

export function otherSide(side: Side): Side {
  return side === 'from' ? 'to' : 'from';
}

const scoresOf = (cells: readonly Cell[]): number[] => cells.map(({ score }) => score);

/** The members that are not far below the middle one of `standard`. Of two, the better counts. */
function nearTheMiddle(levels: ReadonlyMap<number, number>, standard: ReadonlySet<number>, near: number): Set<number> {
  const ranked = [...levels].filter(([id]) => standard.has(id)).sort(([, a], [, b]) => b - a);
  const middle = ranked[Math.floor((ranked.length - 1) / 2)]?.[1] ?? 0;
  return new Set([...levels].filter(([, level]) => level >= middle - near).map(([id]) => id));
}

/** Undefined if nothing was measured. */
export function survey(rail: Rail, metric: Metric): Survey | undefined {
  const ceiling = metric === 'bandwidth' && rail.ceilingGbps ? scoreOf(rail.ceilingGbps, metric) : undefined;
  const cells = rail.paths.flatMap((path) => {
    const figure = figureOf(path, metric);
    if (figure === null) return [];
    const score = scoreOf(figure, metric);
    // A few faster links must not make the usual ones look slow, so what only they can reach sets no standard.
    const isBeyond =
      ceiling !== undefined && score > ceiling && [path.from, path.to].every((id) => rail.fasterIds.has(id));
    return isBeyond ? [] : { from: path.from, to: path.to, score };
  });
  if (cells.length === 0) return undefined;

  const lines = { from: groupBy(cells, ({ from }) => from), to: groupBy(cells, ({ to }) => to) };
  const perMember = (side: Side, figure: (own: Cell[]) => number): Map<number, number> =>
    new Map([...lines[side]].map(([id, own]) => [id, figure(own)]));
  // On a noisy fabric a narrow choice would keep only the lucky members, and set too high a standard.
  const middles = perMember('from', (own) => medianOf(scoresOf(own)));
  const scatter = medianOf(cells.map(({ from, score }) => Math.abs(score - (middles.get(from) ?? score))));
  const near = Math.max(NEAR, cells.length >= LEAST_PATHS_FOR_NOISE ? 2.5 * scatter : 0);
  // A path is as slow as its slower end, so a few slow hosts can spoil most paths. Their better paths tell hosts apart.
  const firstGuess = (side: Side): Set<number> => {
    const isFull = ({ score }: Cell): boolean => ceiling !== undefined && score >= ceiling - NEAR_CEILING;
    const proven = [...lines[side]].filter(([, own]) => own.filter(isFull).length >= 2);
    if (proven.length >= 2) return new Set(proven.map(([id]) => id));
    const tops = perMember(side, (own) => quantile(scoresOf(own), 0.75));
    return nearTheMiddle(tops, new Set(tops.keys()), near);
  };
  let sound = { from: firstGuess('from'), to: firstGuess('to') };
  const among = (some: readonly Cell[], ...sides: Side[]): number[] => {
    const kept = some.filter((cell) => sides.every((side) => sound[side].has(cell[side])));
    return scoresOf(kept.length > 0 ? kept : some);
  };
  const levelsOn = (side: Side): Map<number, number> => perMember(side, (own) => medianOf(among(own, otherSide(side))));
  for (let pass = 0; pass < 2; pass++) {
    sound = {
      from: nearTheMiddle(levelsOn('from'), sound.from, near),
      to: nearTheMiddle(levelsOn('to'), sound.to, near),
    };
  }
  const usual = among(cells, 'from', 'to');
  const typical = medianOf(usual);
  // From the lower half, since the ceiling may cut off the upper.
  const noise = DEVIATIONS_PER_MAD * (typical - quantile(usual, 0.25));
  return { cells, typical, noise, levels: { from: levelsOn('from'), to: levelsOn('to') } };
}
