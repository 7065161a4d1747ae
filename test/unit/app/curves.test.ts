import { expect, test } from 'vitest';
import { distributionOf } from '../../../src-main/results/figures/totals.ts';
import { extended, MOST_POINTS, NO_SERIES } from '../../../src-shared/model/runs/thin-series.ts';
import { percentileCurve, percentileLabel } from '../../../src-shared/presentation/percentile-curve.ts';
import { histogramOf } from '../../support/made-up-run.ts';

test('the percentile curve passes through the true percentiles, and stops where the samples do', () => {
  const curve = new Map(percentileCurve(distributionOf(histogramOf(Array.from({ length: 2000 }, (_, n) => n + 1)))));
  expect(curve.get(0)).toBe(1);
  expect(Math.abs(curve.get(1) / 1800 - 1)).toBeLessThan(0.01);
  expect(Math.abs(curve.get(2) / 1980 - 1)).toBeLessThan(0.01);
  expect(Math.max(...curve.keys())).toBe(3.3);
  expect([0, Math.log10(2), 1, 2, 3, 5].map(percentileLabel)).toEqual(['min', 'p50', 'p90', 'p99', 'p99.9', 'p99.999']);
});

test('without a histogram the curve has only what was reported', () => {
  const reported = { histogram: null, samples: null, minNs: null, p50Ns: null, p99Ns: 70, p999Ns: 90, p9999Ns: null };
  expect(percentileCurve(reported)).toEqual([
    [2, 70],
    [3, 90],
  ]);
});

test('a long series stays bounded, and keeps its one dip, spike and error as they were', () => {
  const pointAt = (second) => ({
    second,
    stage: 'window',
    isWhole: true,
    gbps: second === 1234 ? 3 : 90 + (second % 7),
    latencies: [{ p999Ns: second === 7777 ? 9e6 : 5000 }],
    errors: Number(second === 15_001),
  });
  let series = NO_SERIES;
  for (let from = 0; from < 20_000; from += 10) {
    const later = Array.from({ length: 10 }, (_, index) => pointAt(from + index));
    series = extended(series, later);
    expect(series.points.length).toBeLessThanOrEqual(MOST_POINTS);
  }
  expect(series.points).toEqual(expect.arrayContaining([1234, 7777, 15_001].map(pointAt)));
  expect(series.points.at(-1).second).toBeGreaterThan(20_000 - series.strideSeconds);
});
