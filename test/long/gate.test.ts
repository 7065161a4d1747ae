// How often the gate is wrong, over more seeds and larger comparisons than CI has time for. docs/gate.md has the figures.
import { expect, test } from 'vitest';
import { answerCounts, gateCounts } from '../support/noisy-trials.ts';

const SEEDS = 1000;

function told<Counts>(what: string, counts: Counts) {
  console.log(`${what}: ${JSON.stringify(counts)}`);
  return counts;
}

test('until conclusive: false alarms stay under 5%, and a 5% loss is found', async () => {
  expect(told('no change', await gateCounts(SEEDS))[3]).toBeLessThanOrEqual(50);
  expect(
    told('no change, 8 sizes, 8 trials', await gateCounts(SEEDS, { sizes: 8, maxTrials: 8 }))[3],
  ).toBeLessThanOrEqual(50);
  expect(told('5% loss', await gateCounts(SEEDS, { share: 0.95 }))[3]).toBeGreaterThanOrEqual(950);
  expect(told('just beyond the limit', await gateCounts(SEEDS, { share: 0.9699 }))[0]).toBeLessThanOrEqual(50);
});

test('compare: false alarms stay under 5% over 24 rows, and a 5% loss in one of them is found', () => {
  for (const trials of [3, 10])
    expect(told(`no change, ${trials} trials`, answerCounts(SEEDS, { sizes: 8, trials })).worse).toBeLessThanOrEqual(
      50,
    );
  expect(told('5% loss', answerCounts(SEEDS, { sizes: 8, share: 0.95 })).worse).toBeGreaterThanOrEqual(950);
});
