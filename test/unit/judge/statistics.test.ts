import { expect, test } from 'vitest';
import {
  criticalT,
  estimateOf,
  meanOf,
  uncertaintyOfMean,
  uncertaintyOfSeries,
  welchMargin,
} from '../../../src-shared/common/statistics.ts';

test.each([
  [1, 12.7062],
  [2, 4.3027],
  [3, 3.1824],
  [4, 2.7764],
  [9, 2.2622],
  [30, 2.0423],
  [120, 1.9799],
  [1e6, 1.96],
  [1.5, 6.0167],
  [2.5, 3.5747],
])('the critical t of %d degrees of freedom is %d', (freedom, t) => {
  expect(criticalT(freedom)).toBeCloseTo(t, 3);
});

test('the t that chance exceeds once in 500 is that of the tables', () => {
  const ts = [4, 6, 8, 10, 12, 14].map((freedom) => criticalT(freedom, 0.996).toFixed(2));
  expect(ts).toEqual(['5.95', '4.52', '3.99', '3.72', '3.55', '3.44']);
});

// Student's sleep data, as R's t.test gives it.
const drug1 = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2];
const drug2 = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];

test('a mean has the interval that t.test gives', () => {
  const { mean, interval } = estimateOf(drug1);
  expect(mean).toBeCloseTo(0.75, 10);
  expect(interval.low).toBeCloseTo(-0.5297804, 6);
  expect(interval.high).toBeCloseTo(2.0297804, 6);
});

test("a difference has the interval that Welch's test gives", () => {
  const margin = welchMargin(uncertaintyOfMean(drug1), uncertaintyOfMean(drug2));
  expect(-1.58 - margin).toBeCloseTo(-3.3654832, 6);
  expect(-1.58 + margin).toBeCloseTo(0.2054832, 6);
});

test('one value has no interval, and equal values have an empty one', () => {
  expect(estimateOf([5])).toEqual({ mean: 5, count: 1, interval: null });
  expect(estimateOf([200, 200, 200], 0.01).interval).toEqual({ low: 198, high: 202 });
  expect(uncertaintyOfSeries(5, [5])).toBeNull();
  expect(estimateOf([5, 5]).interval).toEqual({ low: 5, high: 5 });
  expect(welchMargin(uncertaintyOfSeries(5, [5, 5, 5]), uncertaintyOfMean([5, 5]))).toBe(0);
});

test.each([0, 0.5, 0.8])('like series with autocorrelation %d seldom seem to differ', (r) => {
  let state = 12_345;
  const uniform = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const series = () => {
    let value = normal() / Math.sqrt(1 - r * r);
    return Array.from({ length: 30 }, () => (value = r * value + normal()));
  };
  const pairs = Array.from({ length: 600 }, () => [series(), series()]);
  const alarms = (uncertainty) =>
    pairs.filter(([a, b]) => Math.abs(meanOf(a) - meanOf(b)) > welchMargin(uncertainty(a), uncertainty(b))).length /
    600;

  const allowing = alarms((values) => uncertaintyOfSeries(meanOf(values), values));
  expect(allowing).toBeLessThan(0.08);
  expect(allowing).toBeGreaterThan(0.01);
  if (r > 0) expect(alarms(uncertaintyOfMean)).toBeGreaterThan(0.2);
});
