import { type CampaignResults } from '../../../src-shared/model/campaigns/results.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { readVerdict } from '../../findings/verdict-file.ts';
import type { Pieces } from '../../storage/files.ts';
import { campaignReport, type ReportOptions } from './campaign-report.ts';
import { tidyCsv } from './campaign-tables.ts';

export async function campaignJson(results: CampaignResults): Promise<object> {
  return { ...formats.campaignResults, ...results, verdict: await readVerdict(results.folder) };
}

/** The export's text, piece by piece. `options` are for HTML alone. */
export async function exportCampaign(
  results: CampaignResults,
  format: 'csv' | 'json' | 'html',
  options: ReportOptions = {},
): Promise<Pieces> {
  if (format === 'csv') return tidyCsv(results);
  if (format === 'json') return [`${JSON.stringify(await campaignJson(results), null, 2)}\n`];
  return [campaignReport(results, await readVerdict(results.folder), options)];
}
