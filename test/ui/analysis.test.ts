import { expect, test } from 'vitest';
import { verdictOn } from '../../src-main/findings/judge.ts';
import { keepVerdict } from '../../src-main/findings/keep-verdict.ts';
import { judgedRun } from '../../src-main/findings/subjects.ts';
import { openApp, screenshots } from '../support/browser.ts';
import { cli } from '../support/cli.ts';
import { storedCampaign, storedRun } from '../support/made-up-results.ts';
import { useScratchHome } from '../support/made-up-run.ts';

useScratchHome();

const inHome = () => ({ env: { VERBSLAB_HOME: process.env.VERBSLAB_HOME } });
const cellsOf = (page, table, result) =>
  page.getByRole('table', { name: table }).getByRole('row', { name: result }).getByRole('cell').allTextContents();
const steady = [100, 101, 99, 100, 101, 99, 101, 100, 99, 101, 100, 99];

test('a run is analysed again over the suggested range or a chosen one, and compared with intervals', async () => {
  const run = await storedRun([20, 70, ...steady, 30]);
  const other = await storedRun(
    steady.map((gbps) => gbps / 2),
    { followers: { choice: { device: 'mlx5_1' } } },
  );
  await keepVerdict(
    run.path,
    await verdictOn(judgedRun(run.record), { thresholds: ['p99<=1us', 'throughput>=90Gb/s'], baseline: null }),
  );
  const { page, server } = await openApp(`results/${run.record.id}`, inHome());
  await page.getByRole('region', { name: 'Thresholds' }).getByText('Throughput was 88 Gb/s').waitFor();
  await screenshots(page, 'analysis-verdict');

  await page.getByRole('tab', { name: 'Time range' }).click();
  const throughput = () => cellsOf(page, 'Figures of the range', /^Throughput/);
  await page.getByRole('columnheader', { name: '2 s to 14 s' }).waitFor();
  expect(await throughput()).toEqual(['100 Gb/s', '88 Gb/s']);
  await screenshots(page, 'analysis-range');
  await page.getByLabel('To', { exact: true }).fill('2');
  expect(await page.getByRole('button', { name: 'Analyse' }).isDisabled()).toBe(true);
  await page.getByLabel('From', { exact: true }).fill('0');
  await page.keyboard.press('Enter');
  await page.getByRole('columnheader', { name: '0 s to 2 s' }).waitFor();
  expect(await throughput()).toEqual(['45 Gb/s', '88 Gb/s']);
  await page.getByRole('button', { name: 'Use the suggestion' }).click();
  await page.getByRole('columnheader', { name: '2 s to 14 s' }).waitFor();

  await page.goto(`${server.address}#/results/${other.record.id}/${run.record.id}`);
  await page.getByRole('table', { name: 'How the hosts differ' }).getByText('mlx5_1').scrollIntoViewIfNeeded();
  const findingOf = async (result) => (await cellsOf(page, 'Differences of B from A', result)).at(-1);
  expect([await findingOf(/^Throughput/), await findingOf(/^p50/)]).toEqual([
    'worse this time',
    'equivalent this time',
  ]);
  await screenshots(page, 'analysis-compare');
  await page.getByRole('button', { name: 'Make B the baseline' }).click();
  await expect.poll(() => findingOf(/^Throughput/), { timeout: 30_000 }).toBe('better this time');

  const old = await storedCampaign([
    [{ size: 4096 }, [99.9, 100, 100.1]],
    [{ size: 64 }, [10, 10.01, 10]],
  ]);
  const later = await storedCampaign([
    [{ size: 4096 }, [95.9, 96, 96.1], { outstanding: 2 }],
    [{ size: 64 }, [10, 10.01, 10], { outstanding: 2 }],
  ]);
  await page.goto(`${server.address}#/results/${later.record.id}/${old.record.id}?of=campaign`);
  await page.reload();
  await page.getByText('B is worse.').waitFor();
  expect(await cellsOf(page, 'How the configs differ', /^Operations in flight/)).toEqual(['8', '2']);
  await screenshots(page, 'analysis-compare-campaigns');
  await page.getByLabel('The least change that matters').selectOption('Margin: 5%');
  await page.getByText('B is equivalent.').waitFor();
  expect(await page.getByRole('rowheader', { name: 'Worst second' }).count()).toBe(0);
  await page.getByLabel('All results').check();
  await page.getByRole('rowheader', { name: 'Worst second' }).first().waitFor();

  await page.goto(`${server.address}#/campaigns/${old.record.id}?tab=compare`);
  await page.getByText('A is this campaign, and B is the other.').waitFor();
  await page.getByLabel('Compare with').selectOption('Within it: size 64 against 4096');
  await page.getByText('A is size=4096, and B is size=64.').waitFor();
  await page.getByRole('cell', { name: '−90.0%', exact: true }).waitFor();
});

test("a real run's journal is a timeline, with the warnings of its hosts' logs", async () => {
  const { env } = inHome();
  await cli(['run', 'examples/quickstart.textpb', '--local', '--time', '500ms'], {
    env: { ...env, VERBSLAB_FAULTS: '{"1":{}}' },
  });
  const { page } = await openApp('results/last?tab=timeline', { env });
  await page
    .getByRole('listitem')
    .filter({ hasText: /^trafficfinished after .*sent .*received .*waited/ })
    .waitFor();
  await screenshots(page, 'analysis-timeline');
  await page.getByLabel('Only warnings and errors').check();
  const rows = page.getByRole('grid', { name: 'Events' }).getByRole('row');
  await rows.filter({ hasText: /\d s.*log of .*faults injected/ }).waitFor();
  expect(await rows.filter({ hasText: 'Phase' }).count()).toBe(0);
});
