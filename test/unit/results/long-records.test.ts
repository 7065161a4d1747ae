// What keeps a long run quick to open, and a large campaign cheap to save.
import { appendFileSync, cpSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readStoredCampaign, saveCampaign, savePoint } from '../../../src-main/results/campaigns/stored-campaign.ts';
import { openFolder } from '../../../src-main/results/history/open-folder.ts';
import { seriesOf } from '../../../src-main/results/history/stored-run.ts';
import { probeChartsOf } from '../../../src-main/results/probes/stored-charts.ts';
import { projectRoot, scratchFolder } from '../../support/cli.ts';
import { recordLongRun } from '../../support/long-run.ts';
import { useScratchHome } from '../../support/made-up-run.ts';

useScratchHome();

function copyOf(...fixture: string[]): string {
  const folder = scratchFolder();
  cpSync(join(projectRoot, 'test', 'fixtures', ...fixture), folder, { recursive: true });
  return folder;
}

async function chartsIn(folder: string) {
  const run = await openFolder(folder);
  return JSON.parse(JSON.stringify({ series: await seriesOf(run), probes: await probeChartsOf(run) }));
}

test("a long run's kept charts are those that its files give, and never stand for other files", async () => {
  const { folder } = await recordLongRun(2, 700);
  const [charts, series] = [join(folder, 'charts.json'), join(folder, 'series.ndjson')];
  const kept = await chartsIn(folder);
  expect(kept.series.strideSeconds).toBeGreaterThan(1);
  expect(kept.probes[0].lines).toHaveLength(2);
  writeFileSync(charts, readFileSync(charts, 'utf8').replace(/"strideSeconds": \d+/, '"strideSeconds": 999'));
  expect((await chartsIn(folder)).series.strideSeconds).toBe(999);
  appendFileSync(series, '\n');
  expect(await chartsIn(folder)).toEqual(kept);
  writeFileSync(charts, '{');
  expect(await chartsIn(folder)).toEqual(kept);
});

test('charts of version 1 are read', async () => {
  const folder = copyOf('data-folder', 'version-1', 'runs', '20261225-160005-13e3a8');
  const read = await chartsIn(folder);
  cpSync(join(projectRoot, 'test', 'fixtures', 'long-records', 'charts-version-1.json'), join(folder, 'charts.json'));
  expect(await (await openFolder(folder)).keptCharts()).toMatchObject(read);
});

const sampleCampaign = () => copyOf('campaigns', 'version-1', 'campaigns', '20261225-105249-15e5d0');

test('a large campaign notes each point in a few bytes, and a crash loses none', async () => {
  const campaign = await readStoredCampaign(sampleCampaign());
  const { folder, record } = campaign;
  record.points = Array.from({ length: 1000 }, (_, at) => ({ ...record.points[1], number: at + 1, state: 'pending' }));
  await saveCampaign(campaign);
  const [whole, progress] = [join(folder, 'campaign.json'), join(folder, 'progress.ndjson')];
  let rewrites = 0;
  for (const point of record.points.slice(0, 110)) {
    const { ino } = statSync(whole);
    if (point.number === 105) record.doubt = 'Point 105: too fast.';
    await savePoint(campaign, Object.assign(point, { state: 'passed' }));
    if (statSync(whole).ino !== ino) rewrites++;
  }
  expect(rewrites).toBe(2);
  expect(statSync(progress).size).toBeLessThan(10 * 500);
  appendFileSync(progress, '{"point":{"numb');
  expect((await readStoredCampaign(folder)).record).toEqual(record);
  await saveCampaign(campaign);
  expect(existsSync(progress)).toBe(false);
  expect((await readStoredCampaign(folder)).record).toEqual(record);
});

test("a campaign's progress of version 1 is read", async () => {
  const folder = sampleCampaign();
  const progress = join(folder, 'progress.ndjson');
  cpSync(join(projectRoot, 'test', 'fixtures', 'long-records', 'progress-version-1.ndjson'), progress);
  const states = async () => (await readStoredCampaign(folder)).record.points.map(({ state }) => state);
  expect(await states()).toEqual(['passed', 'passed']);
  rmSync(progress);
  expect(await states()).toEqual(['passed', 'running']);
});
