import { expect, test } from 'vitest';
import { criteriaAgain } from '../../../src-main/findings/criteria-again.ts';
import { combinationOf } from '../../../src-main/results/sizes/stored-sizes.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';

test("the repeat of one size is held to that size's thresholds and baseline", () => {
  const [small, large] = [combinationOf(64), combinationOf(128)];
  const where = ({ values }) => `size=${values.size.text}`;
  const thresholds = [`throughput>=95% where ${where(small)}`, `p99<2us where ${where(large)}`, 'p50<1us'];
  const figures = (value) => [{ result: 'throughput', patternId: null, measure: null, value }];
  const references = [small, large].map((size, index) => ({ values: where(size), figures: figures(index + 1) }));
  const verdict = {
    criteria: { thresholds, baseline: { id: 'before', devices: [], references } },
    checks: thresholds.map((threshold) => ({ threshold })),
  } as Verdict;
  expect(criteriaAgain(verdict, small)).toEqual({
    thresholds: ['throughput>=95%', 'p50<1us'],
    baseline: { id: 'before', devices: [], references: [{ values: null, figures: figures(1) }] },
  });
  expect(criteriaAgain(null)).toBeNull();
});
