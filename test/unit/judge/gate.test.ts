import { expect, test } from 'vitest';
import { needsTrial } from '../../../src-main/studies/sweep/until-conclusive.ts';
import { looksOf } from '../../../src-shared/model/campaigns/looks.ts';
import { gateCounts } from '../../support/noisy-trials.ts';
import { reading } from '../campaigns/files.ts';
import { configText } from '../experiment/configs.ts';

test('a campaign that goes on until conclusive finds a 5% loss under 3% noise in 95 of 100', async () => {
  const counts = await gateCounts(100, { share: 0.95 });
  expect(counts[3]).toBeGreaterThanOrEqual(95);
  expect(counts[0]).toBe(0);
});

test('with no change it passes, and raises at most 5 false alarms in 100 however small its budget', async () => {
  const counts = await gateCounts(100);
  expect(counts[3]).toBeLessThanOrEqual(5);
  expect(counts[0]).toBeGreaterThanOrEqual(80);
  expect((await gateCounts(100, { sizes: 4, maxTrials: 4 }))[3]).toBeLessThanOrEqual(5);
});

test('it looks only where it planned to, and begins no trial that its time does not allow', async () => {
  const budget = { firstTrials: 3, maxTrials: 20, maxNs: 100, spentNs: 80 };
  const settled = async () => ({ checks: [{ met: true, conclusive: true }] });
  expect(looksOf(budget)).toEqual([3, 5, 8, 12, 18, 20]);
  expect(await needsTrial(budget, 4, settled)).toBe(true);
  expect(await needsTrial(budget, 5, settled)).toBe(false);
  expect(await needsTrial({ ...budget, spentNs: 81 }, 4, settled)).toBe(false);
});

test.each([
  ['trials: 1 until_conclusive {}', 'trials must be at least 2'],
  ['trials: 5 until_conclusive { max_trials: 4 }', 'max_trials must be at least 5'],
  ['until_conclusive { max_trials: -1 }', 'max_trials must be at least 2'],
  ['until_conclusive { max_time {} }', 'max_time must be above 0'],
  ['until_conclusive { max_trials: 1000000 }', 'over the limit'],
])('%s is refused', async (text, why) => {
  expect((await reading(`base { ${configText()} } ${text}`)).errors).toEqual([expect.stringContaining(why)]);
});
