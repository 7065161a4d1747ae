// Pairs like figures, and says whether they differ by more than their noise.

import { groupBy } from '../../../src-shared/common/collections.ts';
import {
  type Bounds,
  meanOf,
  type Uncertainty,
  uncertaintyOfMean,
  welchMargin,
} from '../../../src-shared/common/statistics.ts';
import type { Difference, Significance } from '../../../src-shared/model/runs/comparison.ts';
import {
  betterOf,
  type Figure,
  figureKey,
  kindOf,
  type Measurable,
  resolutionOf,
} from '../../../src-shared/model/runs/figures.ts';

export interface Observed extends Figure {
  count: number;
  uncertainty: Uncertainty | null;
}

/** The mean of each kind of figure, taken as independent. */
export function observedMeans(figures: readonly Figure[]): Observed[] {
  return [...groupBy(figures, figureKey).values()].map((alike) => {
    const values = alike.map(({ value }) => value);
    return { ...alike[0], value: meanOf(values), count: values.length, uncertainty: uncertaintyOfMean(values) };
  });
}

function intervalOf(a: Observed, b: Observed): Bounds | null {
  if (!a.uncertainty || !b.uncertainty) return null;
  const rounding = resolutionOf(a.result) * (a.value + b.value);
  const margin = welchMargin(a.uncertainty, b.uncertainty) + rounding;
  return { low: b.value - a.value - margin, high: b.value - a.value + margin };
}

function findingOf(kind: Measurable, interval: Bounds | null): Significance {
  if (!interval) return 'unknown';
  if (interval.low <= 0 && interval.high >= 0) return 'within-noise';
  const better = betterOf(kind);
  if (better === null) return 'unknown';
  return interval.low > 0 === (better === 'higher') ? 'better' : 'worse';
}

export function differencesOf(ofA: readonly Observed[], ofB: readonly Observed[]): Difference[] {
  const isA = new Set(ofA);
  const pairs = [...groupBy([...ofA, ...ofB], figureKey).values()];
  const differences = pairs.map(([first, second]): Difference => {
    const [a, b] = isA.has(first) ? [first, second] : [undefined, first];
    const side = (one: Observed | undefined) =>
      one ? { value: one.value, count: one.count, uncertainty: one.uncertainty } : null;
    const sides = { ...kindOf(first), a: side(a), b: side(b) };
    if (!a || !b) return { ...sides, difference: null, interval: null, finding: 'not-comparable' };
    const interval = intervalOf(a, b);
    return { ...sides, difference: b.value - a.value, interval, finding: findingOf(first, interval) };
  });
  return differences.sort((x, y) => (x.patternId ?? -1) - (y.patternId ?? -1));
}

export function unlikeMeasureWarnings(differences: readonly Difference[]): string[] {
  const lonely = differences.filter(({ measure, finding }) => measure && finding === 'not-comparable');
  return lonely.some(({ a }) => a) && lonely.some(({ b }) => b)
    ? [
        'A and B time latency from or to different instants, or in different patterns. Unlike latencies are not compared.',
      ]
    : [];
}
