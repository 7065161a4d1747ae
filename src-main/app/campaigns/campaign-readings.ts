// What pages read from a stored campaign.

import { join } from 'node:path';
import type { OpenedCampaign } from '../../../src-shared/api/campaigns.ts';
import type { StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import type { Figure } from '../../../src-shared/model/runs/figures.ts';
import { standingOf } from '../../../src-shared/presentation/standing.ts';
import { readSourceFile } from '../../experiment/config-file.ts';
import { campaignResults } from '../../results/campaigns/campaign-results.ts';
import { runFolderOf } from '../../results/campaigns/stored-campaign.ts';
import { readVerdict } from '../../results/store/side-files.ts';
import { decodeText } from '../../storage/decode-text.ts';
import { SOURCE_FILE } from '../../studies/sweep/create-campaign.ts';

const isListed = ({ result, patternId }: Figure): boolean =>
  patternId === null && ['bus-bandwidth', 'collective-time', 'throughput', 'p50', 'command-time'].includes(result);

async function missesIn(campaign: StoredCampaign): Promise<OpenedCampaign['misses']> {
  const misses: OpenedCampaign['misses'] = {};
  for (const point of campaign.record.points.filter(({ state }) => state === 'passed')) {
    const folder = runFolderOf(campaign, point);
    // A verdict that cannot be read is reported on its run's page.
    const standing = standingOf('passed', folder === null ? null : await readVerdict(folder).catch(() => null));
    if (point.runId !== null && standing.status === 'fail') misses[point.runId] = standing;
  }
  return misses;
}

export async function openedCampaign(campaign: StoredCampaign): Promise<OpenedCampaign> {
  const results = await campaignResults(campaign);
  const combinations = results.combinations.map((one) => ({
    ...one,
    trials: one.trials.map((trial) => ({ ...trial, figures: trial.figures.filter(isListed) })),
  }));
  return {
    results: { ...results, combinations },
    verdict: await readVerdict(results.folder),
    misses: await missesIn(campaign),
  };
}

/** The editor counts a line's end as one character. */
export async function sourceOfCampaign({ folder }: StoredCampaign): Promise<string> {
  return decodeText(await readSourceFile(join(folder, SOURCE_FILE))).replaceAll(/\r\n?/g, '\n');
}
