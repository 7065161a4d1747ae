// What must hold of a data folder, whatever has happened to the program that wrote it.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { listQueue } from '../../../src-main/automation/queue.ts';
import { exportRun } from '../../../src-main/reports/run/export-run.ts';
import { runFolderOf } from '../../../src-main/results/campaigns/stored-campaign.ts';
import { openFolder, readRecord } from '../../../src-main/results/history/open-folder.ts';
import { listCampaigns, listRuns } from '../../../src-main/results/store/history.ts';
import { findCampaign } from '../../../src-main/results/store/open-record.ts';
import { readVerdict } from '../../../src-main/results/store/side-files.ts';
import { csvTables, exportFormats } from '../../../src-shared/model/records.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { contentsOf, filesIn } from '../folders.ts';
import { OPS_PER_SECOND, type Rig, SIZE_BYTES } from './rig.ts';

/** The load is an open loop of known pace and size, which bounds what can have been measured. */
function expectHonestFigures({ outcome, cluster, patterns }: RunRecord, countedInSeries: number): void {
  if (outcome === 'passed') expect(cluster).toMatchObject({ partial: false, operations: countedInSeries });
  if (!cluster?.operations) return expect(cluster?.gbps ?? 0).toBe(0);
  const { operations, bytes, windowNs, gbps, partial } = cluster;
  expect(bytes).toBe(operations * SIZE_BYTES);
  expect(gbps).toBeCloseTo((bytes * 8) / windowNs, 6);
  expect(operations).toBeLessThanOrEqual((OPS_PER_SECOND * windowNs) / 1e9 + 2);
  if (!partial) expect(windowNs / (patterns[0].windowEndNs - patterns[0].windowStartNs)).toBeCloseTo(1, 2);
}

async function inspectRun(folder: string): Promise<RunRecord> {
  const run = await openFolder(folder);
  const { outcome, cause } = run.record;
  expect(outcome).not.toBe('running');
  expect(cause === null, `${outcome}: ${cause}`).toBe(outcome === 'passed');
  expect(run.record.problems.filter(({ kind }) => kind === 'internal')).toEqual([]);
  for (const entry of await run.journal()) if (entry.kind === 'run-ended') expect(entry.outcome).toBe(outcome);
  if (outcome !== 'passed') expect((await readVerdict(folder))?.met).not.toBe(true);
  const tables = csvTables.filter((table) => table !== 'adapters' || run.record.adapters);
  for (const format of exportFormats) {
    for (const table of format === 'csv' ? tables : [undefined])
      await text(Readable.from(exportRun(run, format, table)));
  }
  let counted = 0;
  for await (const { stage, operations } of run.seconds()) if (stage === 'window') counted += operations;
  expectHonestFigures(run.record, counted);
  return run.record;
}

/** Each call checks the whole history, and returns the runs that are new since the last, oldest first. */
export function historyInspector(): () => Promise<RunRecord[]> {
  const known = new Map<string, { outcome: string; contents: object }>();
  return async () => {
    const { runs, unreadable } = await listRuns();
    expect(unreadable).toEqual([]);
    const outcomes = new Map(runs.map(({ folder, outcome }) => [folder, outcome]));
    for (const [folder, earlier] of known)
      expect({ outcome: outcomes.get(folder), contents: contentsOf(folder) }).toEqual(earlier);
    const added: RunRecord[] = [];
    for (const { folder, outcome } of runs.filter((run) => !known.has(run.folder)).reverse()) {
      added.push(await inspectRun(folder));
      known.set(folder, { outcome, contents: contentsOf(folder) });
    }
    return added;
  };
}

/** With nothing running, no campaign says that it runs, or that anything passed which did not. */
export async function inspectCampaigns(): Promise<void> {
  const [{ campaigns, unreadable }, queue] = [await listCampaigns(), await listQueue()];
  expect({ unreadable, running: queue.running }).toEqual({ unreadable: [], running: false });
  expect(queue.entries.flatMap(({ problem }) => problem ?? [])).toEqual([]);
  if (campaigns.length === 0) return;
  const campaign = await findCampaign('last');
  const { state, points } = campaign.record;
  expect([state, ...points.map((point) => point.state)]).not.toContain('running');
  const passed = points.filter((point) => point.state === 'passed');
  for (const point of passed) expect((await readRecord(runFolderOf(campaign, point))).outcome).toBe('passed');
  if (state === 'passed' || (await readVerdict(campaign.folder))?.met) expect(passed).toEqual(points);
}

/** Once a campaign is over, the hosts are as it found them, and no copy of its private file is left. */
export async function expectTidy({ home, trace, hostNames, workPlaces }: Rig): Promise<void> {
  for (const path of hostNames.map((name) => `${trace}.${name}`).filter(existsSync)) {
    expect(readFileSync(path, 'utf8').trimEnd().split('\n').at(-1), path).toBe('restored');
  }
  const workFolders = workPlaces.filter(existsSync).flatMap((place) => readdirSync(place));
  expect(workFolders.filter((name) => name.startsWith('campaign-'))).toEqual([]);
  expect(filesIn(join(home, 'private'))).toEqual([]);
  expect((await listQueue()).entries).toEqual([]);
}
