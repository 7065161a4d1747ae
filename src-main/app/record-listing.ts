import type { ListedRecord, RecordListing } from '../../src-shared/api/records.ts';
import { devicesOf } from '../../src-shared/model/acceptance/standing.ts';
import { standingOfRecord } from '../findings/findings.ts';
import { campaignResults } from '../results/campaigns/campaign-results.ts';
import { headingOf, listRecords, listRuns } from '../results/store/history.ts';
import { labelOf, type StoredRecord, verdictOfRecord } from '../results/store/open-record.ts';
import type { OpenedRecords } from './opened-records.ts';

async function factsOf(
  record: StoredRecord,
): Promise<Pick<ListedRecord, 'target' | 'devices' | 'startedAt' | 'endedAt'>> {
  if (record.kind === 'run') return record.run.record;
  if (record.kind === 'search') return record.search;
  if (record.kind === 'sizes') return record.sweep;
  if (record.kind === 'acceptance') return { ...record.acceptance, devices: devicesOf(record.acceptance) };
  if (record.kind === 'fabric')
    return { ...record.check, devices: [...new Set(record.check.members.map(({ device }) => device))] };
  return { ...(await campaignResults(record.campaign)), startedAt: record.campaign.record.createdAt };
}

async function listedFile(id: string, record: StoredRecord): Promise<ListedRecord> {
  const { kind, path: folder } = record;
  const { name, note, tags } = labelOf(record);
  const { target, devices, startedAt, endedAt } = await factsOf(record);
  // A verdict that cannot be read is reported where it is shown.
  const standing = standingOfRecord(record, await verdictOfRecord(record).catch(() => null));
  const run = record.kind === 'run' ? { ...headingOf(record.run.record, folder), id, standing } : undefined;
  const facts = { kind, id, folder, name, note, tags, target, devices, startedAt, endedAt, standing };
  return { ...facts, isResumable: false, partOf: null, isFile: true, traffic: run?.traffic, run };
}

/** The one history, with each run's figures, after the files that are open. */
export async function recordListing({ files }: OpenedRecords): Promise<RecordListing> {
  const history = await listRuns();
  const { records, unreadable } = await listRecords(history);
  const runs = new Map(history.runs.map((run) => [run.folder, run]));
  const opened = await Promise.all([...files].reverse().map(([id, { record }]) => listedFile(id, record)));
  const kept = records.map((record) => ({ ...record, isFile: false, run: runs.get(record.folder) }));
  // The history of runs begins with its first run, and a record of another kind may be older.
  const starts = records.flatMap(({ startedAt }) => startedAt ?? []).sort();
  return {
    records: [...opened, ...kept],
    unreadable,
    completeSince: history.prunedAt ? history.completeSince : (starts[0] ?? null),
    prunedAt: history.prunedAt,
  };
}
