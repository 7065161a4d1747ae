// How B differs from A, for two records of one kind.

import type { Bounds } from '../../common/statistics.ts';
import { type FigureKind, formatResult } from './figures.ts';

/** `unknown` has no interval. `not-comparable` lacks a side. */
export type Significance = 'better' | 'worse' | 'within-noise' | 'unknown' | 'not-comparable';

export interface ComparedSide {
  value: number;
  /** The trials or sections that the interval rests on. */
  count: number;
}

export interface Difference extends FigureKind {
  a: ComparedSide | null;
  b: ComparedSide | null;
  /** B − A, and its 95% interval, in the result's unit. */
  difference: number | null;
  interval: Bounds | null;
  finding: Significance;
}

/** Something other than a result that is not the same. Null is not set. */
export interface Change {
  what: string;
  a: string | null;
  b: string | null;
}

export interface ComparedGroup {
  /** The combination, and empty for runs. */
  label: string;
  differences: Difference[];
}

export interface Comparison {
  /** What the intervals are over. */
  basis: 'trials' | 'seconds' | 'paths';
  a: { id: string; name: string; devices: string[] };
  b: { id: string; name: string; devices: string[] };
  groups: ComparedGroup[];
  configChanges: Change[];
  hostChanges: Change[];
  /** What bears on this comparison in particular. */
  warnings: string[];
}

/** Of two single runs it can only be said how they went, not how the next two would. */
export function findingLabel(finding: Significance, basis: Comparison['basis'], letter = 'B'): string {
  if (finding === 'better' || finding === 'worse') {
    return basis === 'trials' ? `${letter} is ${finding}` : `${letter} was ${finding} this time`;
  }
  return { 'within-noise': 'within the noise', unknown: 'no interval', 'not-comparable': 'not comparable' }[finding];
}

export const basisNotes: Record<Comparison['basis'], string> = {
  paths:
    "Each figure is the mean over the paths that both checks measured, and the intervals are Welch's, over those paths. A host is listed only if its own paths differ by more than their noise.",
  trials: "Intervals are Welch's, over the trials. At 95%, about 1 figure in 20 seems to differ by chance alone.",
  seconds:
    "Intervals are over each run's seconds, allowing for autocorrelation. This is weaker than trials: it cannot see what changes from one run to the next. To decide, compare campaigns with several trials.",
};

function signed(amount: number, format: (size: number) => string): string {
  return `${amount < 0 ? '−' : amount > 0 ? '+' : ''}${format(Math.abs(amount))}`;
}

/** The difference and its interval in words: as a share of A, unless A is 0. */
export function differenceTexts({ result, a, difference, interval }: Difference): {
  difference: string | null;
  share: string | null;
  interval: string | null;
} {
  const absolute = (amount: number) => signed(amount, (size) => formatResult(result, size));
  const percent = (share: number) =>
    `${share < 1 ? Number(share.toPrecision(2)) : share.toFixed(share < 100 ? 1 : 0)}%`;
  const relative = a?.value ? (amount: number) => signed((100 * amount) / a.value, percent) : null;
  const bound = relative ?? absolute;
  return {
    difference: difference === null ? null : absolute(difference),
    share: difference === null || !relative ? null : relative(difference),
    interval: interval && `${bound(interval.low)} to ${bound(interval.high)}`,
  };
}
