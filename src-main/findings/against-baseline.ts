// A mean against a share of the baseline's mean, allowing for the noise of both.

import { trialsNeeded, welchMargin } from '../../src-shared/common/statistics.ts';
import { resolutionOf } from '../../src-shared/model/runs/figures.ts';
import type { BaselineFigure, Check } from '../../src-shared/model/verdict.ts';
import type { Observed } from '../results/analysis/differences.ts';
import { holds, type Threshold } from './threshold.ts';

export interface Rigour {
  /** Of each interval, so that all of them hold together. */
  confidence: number;
  /** The campaign was to go on until it was conclusive, so a guess from the means is no answer. */
  mustConclude: boolean;
}

type Weighed = Pick<Check, 'met' | 'conclusive' | 'interval' | 'trialsNeeded' | 'undecided'>;

export function againstBaseline(
  threshold: Threshold,
  own: Observed,
  base: BaselineFigure,
  { confidence, mustConclude }: Rigour,
): Weighed {
  const limit = threshold.amount * base.value;
  const met = holds(threshold, own.value, limit);
  const undecided = { met: false, undecided: true };
  if (!own.uncertainty || !base.uncertainty)
    return { met, conclusive: false, interval: null, ...(mustConclude && undecided) };

  const ofLimit = { ...base.uncertainty, variance: base.uncertainty.variance * threshold.amount ** 2 };
  const rounding = resolutionOf(own.result) * (own.value + limit);
  const margin = welchMargin(own.uncertainty, ofLimit, confidence) + rounding;
  const interval = { low: own.value - margin, high: own.value + margin };
  const isBeyond = (edge: number, holding: boolean) =>
    [interval.low, interval.high].every((end) => holds(threshold, end, edge) === holding);
  if (isBeyond(limit, met)) return { met, conclusive: true, interval };

  const perTrial = own.uncertainty.variance * own.count + ofLimit.variance * (ofLimit.freedom + 1);
  const gap = Math.abs(own.value - limit) - rounding;
  const open = { conclusive: false, interval, trialsNeeded: trialsNeeded(perTrial, gap, confidence, own.count) };
  // A mean that misses, and is surely worse than the baseline's, is no false alarm even if it is near the limit.
  const isRealLoss = !met && isBeyond(base.value, false);
  return { met, ...open, ...(mustConclude && !isRealLoss && undecided) };
}
