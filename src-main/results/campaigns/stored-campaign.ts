// campaign.json on disk.

import { join } from 'node:path';

import {
  type CampaignHeading,
  type CampaignPoint,
  campaignRecordSchema,
  type StoredCampaign,
} from '../../../src-shared/model/campaigns/record.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { isClaimed } from '../../storage/claims.ts';
import { readJson, writeJson } from '../../storage/stored-json.ts';
import { homeOf, layouts, recordKey } from '../store/folders.ts';
import { labelled } from '../store/side-files.ts';

export function isFinished({ state }: CampaignPoint): boolean {
  return state === 'passed' || state === 'failed';
}

/** Null for a point that has not begun. */
export function runFolderOf({ folder }: StoredCampaign, { runId, runFolder }: CampaignPoint): string | null {
  if (runId === null) return null;
  return runFolder === null ? join(homeOf('run'), runId) : join(folder, runFolder);
}

export function saveCampaign({ folder, record }: StoredCampaign): Promise<void> {
  return writeJson(join(folder, layouts.campaign.file), formats.campaign, record);
}

/** As it was last written, which after a crash still says `running`. */
export async function readStoredCampaign(folder: string): Promise<StoredCampaign> {
  const record = await readJson(join(folder, layouts.campaign.file), formats.campaign, campaignRecordSchema);
  if (!record) throw inputError(`${folder} is not a campaign's folder: it has no ${layouts.campaign.file}.`);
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
