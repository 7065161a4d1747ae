// campaign.json on disk, and the progress that is not yet in it.

import { existsSync } from 'node:fs';
import { appendFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { z } from 'zod';

import {
  type CampaignHeading,
  type CampaignPoint,
  type CampaignRecord,
  campaignRecordSchema,
  progressSchema,
  type StoredCampaign,
} from '../../../src-shared/model/campaigns/record.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError, ProblemError } from '../../../src-shared/model/problem.ts';
import { isClaimed } from '../../storage/claims.ts';
import { cannotWrite, damaged } from '../../storage/files.ts';
import { jsonLine, readJson, readLines, writeJson } from '../../storage/stored-json.ts';
import { homeOf, layouts, recordKey } from '../store/folders.ts';
import { labelled } from '../store/side-files.ts';

export const PROGRESS_FILE = 'progress.ndjson';
/** Up to this many points, campaign.json is written at every change. */
const FEW_POINTS = 100;
const REWRITES = 10;

export function isFinished({ state }: CampaignPoint): boolean {
  return state === 'passed' || state === 'failed';
}

/** Null for a point that has not begun. */
export function runFolderOf({ folder }: StoredCampaign, { runId, runFolder }: CampaignPoint): string | null {
  if (runId === null) return null;
  return runFolder === null ? join(homeOf('run'), runId) : join(folder, runFolder);
}

/** All but the points of each record, as it was last saved. */
const savedFacts = new WeakMap<CampaignRecord, string>();
const factsOf = (record: CampaignRecord): string => JSON.stringify({ ...record, points: null });

export async function saveCampaign({ folder, record }: StoredCampaign): Promise<void> {
  await writeJson(join(folder, layouts.campaign.file), formats.campaign, record);
  await rm(join(folder, PROGRESS_FILE), { force: true });
  savedFacts.set(record, factsOf(record));
}

/** For a running campaign. A large one only notes the change, since rewriting it each time takes quadratic work. */
export async function savePoint(campaign: StoredCampaign, point: CampaignPoint): Promise<void> {
  const { record } = campaign;
  const { points } = record;
  const isDue = isFinished(point) && point.number % Math.ceil(points.length / REWRITES) === 0;
  if (points.length <= FEW_POINTS || isDue || savedFacts.get(record) !== factsOf(record)) return saveCampaign(campaign);
  const path = join(campaign.folder, PROGRESS_FILE);
  const header = existsSync(path) ? '' : jsonLine(formats.campaignProgress);
  await appendFile(path, header + jsonLine({ point }), { flush: true }).catch((error: unknown) => {
    throw new ProblemError(cannotWrite(path, error));
  });
}

async function readProgress(path: string): Promise<z.infer<typeof progressSchema>[]> {
  const changes = [];
  for await (const line of readLines(path, formats.campaignProgress)) {
    if ('format' in line) continue;
    const { data } = progressSchema.safeParse(line);
    if (!data) throw damaged(path, 'it has a line that is not a point');
    changes.push(data);
  }
  return changes;
}

/** As it was last written, which after a crash still says `running`. */
export async function readStoredCampaign(folder: string): Promise<StoredCampaign> {
  // First, since it goes once campaign.json holds it.
  const changes = await readProgress(join(folder, PROGRESS_FILE));
  const record = await readJson(join(folder, layouts.campaign.file), formats.campaign, campaignRecordSchema);
  if (!record) throw inputError(`${folder} is not a campaign's folder: it has no ${layouts.campaign.file}.`);
  for (const { point } of record.state === 'running' ? changes : []) {
    if (record.points[point.number - 1]) record.points[point.number - 1] = point;
  }
  return { folder, record };
}

/** A campaign whose process has died reads as interrupted. */
export async function readCampaignState(folder: string): Promise<StoredCampaign> {
  const first = await readStoredCampaign(folder);
  const runs = [first.record, ...first.record.points].some(({ state }) => state === 'running');
  if (!runs || (await isClaimed(recordKey('campaign', first.record.id)))) return first;
  // It may have ended properly between the two looks.
  const campaign = await readStoredCampaign(folder);
  for (const one of [campaign.record, ...campaign.record.points])
    if (one.state === 'running') one.state = 'interrupted';
  return campaign;
}

export function headingOfCampaign({ folder, record }: StoredCampaign): CampaignHeading {
  const { points, format: _format, version: _version, ...facts } = record;
  return {
    ...facts,
    folder,
    pointCount: points.length,
    passedCount: points.filter(({ state }) => state === 'passed').length,
    failedCount: points.filter(({ state }) => state === 'failed').length,
    remainingNs: points.reduce((ns, point) => ns + (isFinished(point) ? 0 : point.plannedNs), 0),
  };
}

/** For showing: with its label, which must not be written back into campaign.json. */
export async function readCampaign(folder: string): Promise<StoredCampaign> {
  return { folder, record: await labelled(folder, (await readCampaignState(folder)).record) };
}
