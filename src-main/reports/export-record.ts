// The one export path: any record, in any of its formats.

import { join } from 'node:path';
import { checkExportFormats } from '../../src-shared/model/fabric/check.ts';
import type { Finding } from '../../src-shared/model/finding.ts';
import { formats } from '../../src-shared/model/formats.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import type { CsvTable, ExportFormat, Standing } from '../../src-shared/model/records.ts';
import { recordNouns } from '../../src-shared/model/records.ts';
import type { Verdict } from '../../src-shared/model/verdict.ts';
import { findingsOf, standingOfRecord } from '../findings/findings.ts';
import { campaignResults } from '../results/campaigns/campaign-results.ts';
import type { Narrowing } from '../results/campaigns/narrow-results.ts';
import { narrowed } from '../results/campaigns/narrow-results.ts';
import { withAllPaths } from '../results/fabric/stored-check.ts';
import type { StoredRecord } from '../results/store/open-record.ts';
import { verdictOfRecord } from '../results/store/open-record.ts';
import { packRecord } from '../results/store/whole-record.ts';
import type { Pieces } from '../storage/files.ts';
import { cannotWrite, replaceFile } from '../storage/files.ts';
import { acceptanceReport } from './acceptance/acceptance-report.ts';
import { acceptanceCsv } from './acceptance/acceptance-table.ts';
import { campaignReport } from './campaign/campaign-report.ts';
import { meansCsv, tidyCsv } from './campaign/campaign-tables.ts';
import { checkReport } from './fabric/check-report.ts';
import { checkCsv } from './fabric/check-table.ts';
import { recordMetrics } from './metrics/record-metrics.ts';
import { exportRun } from './run/export-run.ts';
import { searchCsv, searchReport } from './search/search-report.ts';
import { sizesCsv, sizesReport } from './sizes/sizes-report.ts';

export interface ExportRequest extends Narrowing {
  format: ExportFormat;
  /** For CSV alone, except that probes also come as JSON. */
  table?: CsvTable;
  /** Of a campaign, for HTML. */
  against?: string;
}

/** What every record's JSON ends with. */
export function judgementOf(
  record: StoredRecord,
  verdict: Verdict | null,
): { standing: Standing; findings: Finding[] } {
  return { standing: standingOfRecord(record, verdict), findings: findingsOf(record, verdict) };
}

/** What `show --json` prints. */
export async function recordJson(
  record: StoredRecord,
  verdict: Verdict | null,
  narrowing: Narrowing = {},
): Promise<object> {
  const judgement = judgementOf(record, verdict);
  if (record.kind === 'run')
    return { folder: record.path, ...record.run.record, ...(verdict && { verdict }), ...judgement };
  if (record.kind === 'search') {
    const steps = record.search.steps.map(({ findings: _findings, ...step }) => step);
    return {
      ...formats.search,
      folder: record.path,
      ...record.search,
      steps,
      ...(verdict && { verdict }),
      ...judgement,
    };
  }
  if (record.kind === 'sizes') {
    const sizes = record.sweep.sizes.map(({ findings: _findings, ...row }) => row);
    return { ...formats.sizes, folder: record.path, ...record.sweep, sizes, ...(verdict && { verdict }), ...judgement };
  }
  if (record.kind === 'acceptance')
    return {
      ...formats.acceptance,
      folder: record.path,
      ...record.acceptance,
      ...(verdict && { verdict }),
      ...judgement,
    };
  // A check's `verdict` is its own.
  if (record.kind === 'fabric')
    return {
      ...formats.fabricCheck,
      folder: record.path,
      ...(await withAllPaths(record)),
      ...(verdict && { thresholds: verdict }),
      ...judgement,
    };
  const results = narrowed(await campaignResults(record.campaign), narrowing);
  return {
    ...formats.campaignResults,
    ...results,
    verdict,
    ...judgement,
  };
}

async function wholeRecord(record: StoredRecord, verdict: Verdict | null): Promise<Pieces> {
  const { kind, folder, path } = record;
  if (folder === null) throw inputError(`${path} is not a whole record, so it cannot be exported as one.`);
  if (standingOfRecord(record, null).status === 'running')
    throw inputError(`${record.id} is still going on.`, 'Export it once it has ended.');
  // The paths of a large check are among its files, and need not be there twice.
  const summarised =
    record.kind === 'fabric' ? { ...record, check: { ...record.check, pathsApart: undefined } } : record;
  return packRecord(
    { kind, folder, campaign: record.kind === 'campaign' ? record.campaign : undefined },
    await recordJson(summarised, verdict),
  );
}

/** The export's text, piece by piece. */
export async function exportRecord(
  record: StoredRecord,
  { format, table, against, ...narrowing }: ExportRequest,
): Promise<Pieces> {
  const verdict = await verdictOfRecord(record);
  if (table === 'means' && record.kind !== 'campaign')
    throw inputError(`Only a campaign has a table of means, and ${record.id} is not one.`);
  if (format === 'openmetrics') return recordMetrics(record, verdict, narrowing);
  if (format === 'record') return wholeRecord(record, verdict);
  if (record.kind === 'run') return exportRun(record.run, format, table, verdict);
  if (format === 'textpb')
    throw inputError(`A ${recordNouns[record.kind]} has no ResultReport.`, 'Export it as csv, json or html.');
  if (format === 'json') {
    const json = await recordJson(record, verdict, narrowing);
    // This JSON is sent to others, and says nothing of where it is kept.
    return [`${JSON.stringify({ ...json, ...(record.kind !== 'campaign' && { folder: undefined }) }, null, 2)}\n`];
  }
  if (record.kind === 'search')
    return format === 'csv' ? searchCsv(record.search) : [searchReport(record.search, verdict)];
  if (record.kind === 'sizes')
    return format === 'csv' ? sizesCsv(record.sweep, verdict) : [sizesReport(record.sweep, verdict)];
  if (record.kind === 'acceptance')
    return format === 'csv'
      ? acceptanceCsv(record.acceptance, verdict)
      : [acceptanceReport(record.acceptance, verdict)];
  if (record.kind === 'fabric')
    return format === 'csv'
      ? checkCsv(await withAllPaths(record), verdict)
      : [checkReport(await withAllPaths(record), verdict)];
  const results = narrowed(await campaignResults(record.campaign), narrowing);
  if (format === 'csv' && table === 'means') return meansCsv(results, narrowing.choices);
  return format === 'csv'
    ? tidyCsv(results, verdict)
    : [campaignReport(results, verdict, { against, choices: narrowing.choices })];
}

/** The folder of any record but a run or a campaign has its CSV and its page too. `into` is another folder, which gets the JSON as well. */
export async function leaveExports(record: StoredRecord, into?: string): Promise<Problem[]> {
  const folder = into ?? record.folder;
  if (record.kind === 'run' || record.kind === 'campaign' || record.isCopy || folder === null) return [];
  try {
    for (const format of into === undefined ? (['csv', 'html'] as const) : checkExportFormats)
      await replaceFile(join(folder, `${record.kind}.${format}`), await exportRecord(record, { format }));
    return [];
  } catch (error) {
    return [cannotWrite(folder, error)];
  }
}
