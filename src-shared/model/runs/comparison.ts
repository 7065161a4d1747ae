// How B differs from A, for two records of one kind.

import type { Bounds, Uncertainty } from '../../common/statistics.ts';
import type { FigureKind } from './figures.ts';

/** By a row's own 95% interval, with no margin. `unknown` has no interval. `not-comparable` lacks a side. */
export type Significance = 'better' | 'worse' | 'within-noise' | 'unknown' | 'not-comparable';

export interface ComparedSide {
  value: number;
  /** The trials or sections that the interval rests on. */
  count: number;
  uncertainty: Uncertainty | null;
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
  /** Of a config's field, whose path and raw values the others are. */
  words?: { what: string; a: string; b: string };
}

export interface ComparedGroup {
  /** The combination, and empty for runs. */
  label: string;
  differences: Difference[];
}

export interface Comparison {
  /** What the intervals are over. */
  basis: 'trials' | 'seconds' | 'paths' | 'edges';
  a: { id: string; name: string; devices: string[] };
  b: { id: string; name: string; devices: string[] };
  groups: ComparedGroup[];
  configChanges: Change[];
  hostChanges: Change[];
  /** What bears on this comparison in particular. */
  warnings: string[];
  /** Some of A has no sound figure in B to be compared with, so B cannot be said to be no worse. */
  isPartial?: boolean;
  /** How many such sets of rows were seen before this one was picked, as by a campaign that chose when to stop. */
  looks?: number;
}
