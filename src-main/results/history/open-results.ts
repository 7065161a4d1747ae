import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { findCampaign, namesCampaign, openCampaign, RECORD_FILE } from '../campaigns/store.ts';
import { historyEntries } from './history.ts';
import { openRun } from './open-run.ts';
import type { StoredRun } from './stored-run.ts';

export type Results = { run: StoredRun; campaign?: undefined } | { run?: undefined; campaign: StoredCampaign };

/** What a user names: whatever `openRun` takes, a campaign's id or folder, or `last-campaign`. */
export async function openResults(reference: string): Promise<Results> {
  if (reference === 'last-campaign') return { campaign: await findCampaign('last') };
  const folder = basename(reference) === RECORD_FILE ? dirname(reference) : reference;
  if (folder !== '' && existsSync(join(folder, RECORD_FILE))) return { campaign: await openCampaign(folder) };
  if (existsSync(reference) || !(await namesCampaign(reference))) return { run: await openRun(reference) };
  const campaign = await findCampaign(reference);
  const isAlsoRun =
    campaign.record.id !== reference && (await historyEntries()).some(({ id }) => id.startsWith(reference));
  if (isAlsoRun)
    throw inputError(
      `"${reference}" begins the ids of a run and of campaign ${campaign.record.id}.`,
      'Give more of it.',
    );
  return { campaign };
}
