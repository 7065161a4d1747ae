// Where campaigns are kept, and how they are found and read.
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import {
  type CampaignHeading,
  type CampaignHistory,
  type CampaignPoint,
  campaignRecordSchema,
  type StoredCampaign,
} from '../../../src-shared/model/campaigns/record.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError, messageOf } from '../../../src-shared/model/problem.ts';
import { isClaimed } from '../../storage/claims.ts';
import { cannotRead, codeOf } from '../../storage/files.ts';
import { dataFolder } from '../../storage/paths.ts';
import { readJson, writeJson } from '../../storage/stored-json.ts';
import { LINK_SUFFIX, runsFolder } from '../run-folder.ts';

export const RECORD_FILE = 'campaign.json';

export function campaignsFolder(): string {
  return join(dataFolder(), 'campaigns');
}

/** Claimed by whoever runs or changes the campaign. */
export function campaignKey(id: string): string {
  return `campaign ${id}`;
}

export function isFinished({ state }: CampaignPoint): boolean {
  return state === 'passed' || state === 'failed';
}

/** Null for a point that has not begun. */
export function runFolderOf({ folder }: StoredCampaign, { runId, runFolder }: CampaignPoint): string | null {
  if (runId === null) return null;
  return runFolder === null ? join(runsFolder(), runId) : join(folder, runFolder);
}

export function saveCampaign({ folder, record }: StoredCampaign): Promise<void> {
  return writeJson(join(folder, RECORD_FILE), formats.campaign, record);
}

/** Lists a campaign that has a folder of its own. */
export function linkCampaign({ folder, record: { id } }: StoredCampaign): Promise<void> {
  return writeJson(join(campaignsFolder(), id + LINK_SUFFIX), formats.campaignLink, { folder });
}

/** As it was last written, which after a crash still says `running`. */
export async function readStoredCampaign(folder: string): Promise<StoredCampaign> {
  const record = await readJson(join(folder, RECORD_FILE), formats.campaign, campaignRecordSchema);
  if (!record) throw inputError(`${folder} is not a campaign's folder: it has no ${RECORD_FILE}.`);
  return { folder, record };
}

/** A campaign whose process has died reads as interrupted. */
export async function readCampaign(folder: string): Promise<StoredCampaign> {
  const first = await readStoredCampaign(folder);
  const runs = [first.record, ...first.record.points].some(({ state }) => state === 'running');
  if (!runs || (await isClaimed(campaignKey(first.record.id)))) return first;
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

/** Null where a folder of the user's own has been moved, emptied or used again, which is their right. */
async function readEntry(name: string): Promise<StoredCampaign | null> {
  const path = join(campaignsFolder(), name);
  if (!name.endsWith(LINK_SUFFIX)) return readCampaign(path);
  const link = await readJson(path, formats.campaignLink, z.object({ folder: z.string() }));
  if (!link || !existsSync(join(link.folder, RECORD_FILE))) return null;
  const campaign = await readCampaign(link.folder);
  return campaign.record.id + LINK_SUFFIX === name ? campaign : null;
}

/** Newest first. */
async function entryNames(): Promise<string[]> {
  const entries = await readdir(campaignsFolder(), { withFileTypes: true }).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return [];
    throw cannotRead(campaignsFolder(), error);
  });
  const ours = entries.filter(
    (entry) => entry.name.endsWith(LINK_SUFFIX) || !(entry.isFile() || entry.name.startsWith('.')),
  );
  return ours.map(({ name }) => name).sort((a, b) => (a < b ? 1 : -1));
}

/** One that cannot be read is reported, and hides no other. */
export async function listCampaigns(): Promise<CampaignHistory> {
  const history: CampaignHistory = { campaigns: [], unreadable: [] };
  for (const name of await entryNames()) {
    try {
      const campaign = await readEntry(name);
      if (campaign) history.campaigns.push(headingOfCampaign(campaign));
    } catch (error) {
      history.unreadable.push({ folder: join(campaignsFolder(), name), message: messageOf(error) });
    }
  }
  return history;
}

/** Whether it is a campaign's id, or the start of one. */
export async function namesCampaign(id: string): Promise<boolean> {
  return id !== '' && (await entryNames()).some((name) => name.startsWith(id));
}

/** By its id, the start of an id, or `last`. Never a path, so a page may be allowed to ask. */
export async function findCampaign(id: string): Promise<StoredCampaign> {
  const names = (await entryNames()).filter((name) => id === 'last' || (id !== '' && name.startsWith(id)));
  if (id !== 'last' && names.length > 1) {
    const ids = names.map((name) => name.replace(LINK_SUFFIX, ''));
    throw inputError(`"${id}" begins several campaigns' ids: ${listSome(ids)}.`);
  }
  for (const name of names) {
    const campaign = await readEntry(name);
    if (campaign) return campaign;
  }
  throw inputError(id === 'last' ? 'There are no campaigns yet.' : `There is no campaign "${id}".`);
}

/** What a user names: a campaign's folder, or what `findCampaign` takes. */
export function openCampaign(reference: string): Promise<StoredCampaign> {
  const isFolder = /[\\/.]/.test(reference) || (reference !== '' && existsSync(join(reference, RECORD_FILE)));
  return isFolder ? readCampaign(resolve(reference)) : findCampaign(reference);
}
