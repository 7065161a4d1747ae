import { existsSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { prune } from '../../../src-main/automation/prune.ts';
import { recordRun } from '../../../src-main/results/record/recorded-run.ts';
import { homeOf } from '../../../src-main/results/store/folders.ts';
import { listCampaigns, listRuns } from '../../../src-main/results/store/history.ts';
import { scratchFolder } from '../../support/cli.ts';
import { storedCampaign, storedRun, writes } from '../../support/made-up-results.ts';
import { passed, planOf, useScratchHome } from '../../support/made-up-run.ts';

useScratchHome();

const pruneAll = (request = {}) => prune({ untilMs: Date.now() + 1000, campaigns: false, dryRun: false, ...request });
const listedIds = async () => (await listRuns()).runs.map(({ id }) => id);

test('pruning removes only what matches, and the history says from when it is complete', async () => {
  const [oldest, scratch, newest] = [
    await storedRun([1]),
    await storedRun([1], { tags: ['scratch'] }),
    await storedRun([1]),
  ];
  const before = await listRuns();
  expect(before).toMatchObject({ completeSince: oldest.record.startedAt, prunedAt: null });
  const dry = await pruneAll({ tags: ['scratch'], dryRun: true });
  expect(await listRuns()).toEqual(before);

  expect(await pruneAll({ tags: ['scratch'] })).toEqual({ ...dry, dryRun: false });
  expect(existsSync(scratch.path)).toBe(false);
  const completeSince = new Date(Date.parse(scratch.record.startedAt) + 1).toISOString();
  expect((await listRuns()).completeSince).toBe(completeSince);
  await pruneAll({ untilMs: Date.parse(newest.record.startedAt) });
  expect(await listRuns()).toMatchObject({ completeSince, runs: [{ id: newest.record.id }] });
});

test('pruning touches nothing outside the history, nothing damaged, and no running run', async () => {
  const own = await storedRun([1], { folder: join(scratchFolder(), 'out') });
  const [moved, elsewhere] = [await storedRun([1]), join(scratchFolder(), 'moved')];
  renameSync(moved.path, elsewhere);
  symlinkSync(elsewhere, moved.path);
  mkdirSync(join(homeOf('run'), 'damaged'));
  let report;
  const { record } = await recordRun(
    { experiment: planOf(2, writes(1)).config, tags: [], target: 'lab', warnings: [] },
    async () => {
      report = await pruneAll();
      return passed;
    },
  );
  expect(report.kept).toEqual([{ id: record.id, reason: 'it is running' }]);
  expect(await listedIds()).toEqual([record.id]);
  for (const path of [join(own.path, 'run.json'), join(elsewhere, 'run.json'), join(homeOf('run'), 'damaged')]) {
    expect(existsSync(path), path).toBe(true);
  }
});

test('a campaign is pruned on request, and whole or not at all', async () => {
  const ended = await storedCampaign([[{ size: 1 }, [1, 1]]]);
  const waiting = await storedCampaign([[{ size: 1 }, [1]]], { state: 'waiting' });
  expect(await pruneAll()).toMatchObject({
    removed: [],
    kept: [{}, {}, { reason: expect.stringContaining('needs it') }],
  });
  const untilMs = Date.parse((await listRuns()).runs[1].startedAt);
  expect((await pruneAll({ campaigns: true, untilMs })).removed).toEqual([]);

  await pruneAll({ campaigns: true });
  expect(existsSync(ended.folder)).toBe(false);
  expect((await listCampaigns()).campaigns).toMatchObject([{ id: waiting.record.id }]);
  writeFileSync(join(waiting.folder, 'campaign.json'), '{');
  await expect(pruneAll()).rejects.toThrow('while a campaign cannot be read');
  expect(await listedIds()).toEqual([waiting.record.points[0].runId]);
});
