// From what a user names to a record of any kind.

import { stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { bestOf } from '../../../src-shared/common/collections.ts';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { plural } from '../../../src-shared/common/units.ts';
import { type Acceptance, acceptanceSchema } from '../../../src-shared/model/acceptance/record.ts';
import type { StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import type { FabricCheck } from '../../../src-shared/model/fabric/check.ts';
import { fabricCheckSchema } from '../../../src-shared/model/fabric/check.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { Labelled, RecordKind } from '../../../src-shared/model/records.ts';
import { recordKinds, recordNouns } from '../../../src-shared/model/records.ts';
import type { LoadSearch } from '../../../src-shared/model/search.ts';
import type { SizeSweep } from '../../../src-shared/model/sizes.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { oneOf } from '../../experiment/syntax/wording.ts';
import { decodeText } from '../../storage/decode-text.ts';
import { parseJson } from '../../storage/stored-json.ts';
import { fileLimits, readUserFile } from '../../storage/user-file.ts';
import { readAcceptance, type StoredAcceptance } from '../acceptance/stored-acceptance.ts';
import { failEmptyPoints } from '../campaigns/campaign-results.ts';
import { readCampaign } from '../campaigns/stored-campaign.ts';
import type { StoredCheck } from '../fabric/stored-check.ts';
import { CHECK_NAME, readCheck } from '../fabric/stored-check.ts';
import { readRecord, runIn } from '../history/open-folder.ts';
import { openReport } from '../history/open-report.ts';
import type { StoredRun } from '../history/stored-run.ts';
import type { RecordedRun } from '../record/recorded-run.ts';
import { readSearch, type StoredSearch } from '../search/stored-search.ts';
import { readSizes, type StoredSizes } from '../sizes/stored-sizes.ts';
import type { Entry } from './folders.ts';
import { entriesOf, folderOf, isRecordId, kindIn, layouts } from './folders.ts';
import { listKind } from './history.ts';
import { labelled, readVerdict } from './side-files.ts';
import { unpackRecord } from './whole-record.ts';

interface Opened {
  id: string;
  /** Where the user finds it: its folder, or the file that it was opened from. */
  path: string;
  /** Where its files can be read. Null for a bare report, or a check's lone JSON file. */
  folder: string | null;
  /** It was opened from a file, so nothing can be kept with it. */
  isCopy: boolean;
  /** Gives the verdict of a run that another record holds, and whose folder has none. */
  judge?: () => Promise<Verdict | null>;
}

export type StoredRecord = Opened &
  (
    | { kind: 'run'; run: StoredRun }
    | { kind: 'campaign'; campaign: StoredCampaign }
    | { kind: 'acceptance'; acceptance: Acceptance }
    | { kind: 'fabric'; check: FabricCheck }
    | { kind: 'sizes'; folder: string; sweep: SizeSweep }
    | { kind: 'search'; folder: string; search: LoadSearch }
  );

export type RecordOf<Kind extends RecordKind> = StoredRecord & { kind: Kind };

const HEAD_BYTES = 200;
/** `last` is the newest of several kinds, so that it means what `run`, `bw` or `lat` has just made. */
const lastOf: Record<string, RecordKind[]> = {
  last: ['run', 'sizes', 'search', 'acceptance'],
  'last-campaign': ['campaign'],
  'last-fabric': ['fabric'],
};

const placeOf = (id: string, folder: string): Opened => ({ id, path: folder, folder, isCopy: false });

export function asRunRecord({ folder, record }: RecordedRun): RecordOf<'run'> {
  return { kind: 'run', ...placeOf(record.id, folder), run: runIn(folder, record) };
}

export function asCampaignRecord(campaign: StoredCampaign): RecordOf<'campaign'> {
  return { kind: 'campaign', ...placeOf(campaign.record.id, campaign.folder), campaign };
}

export function asAcceptanceRecord({ folder, acceptance }: StoredAcceptance): RecordOf<'acceptance'> {
  return { kind: 'acceptance', ...placeOf(acceptance.id, folder), acceptance };
}

export function asCheckRecord({ folder, check }: StoredCheck): RecordOf<'fabric'> {
  return { kind: 'fabric', ...placeOf(check.id, folder), check };
}

export function asSizesRecord({ folder, sweep }: StoredSizes): RecordOf<'sizes'> {
  return { kind: 'sizes', ...placeOf(sweep.id, folder), folder, sweep };
}

export function asSearchRecord({ folder, search }: StoredSearch): RecordOf<'search'> {
  return { kind: 'search', ...placeOf(search.id, folder), folder, search };
}

export async function openFolderOf(kind: RecordKind, folder: string): Promise<StoredRecord> {
  if (kind === 'search') return asSearchRecord({ folder, search: await labelled(folder, await readSearch(folder)) });
  if (kind === 'sizes') return asSizesRecord({ folder, sweep: await labelled(folder, await readSizes(folder)) });
  if (kind === 'run') return asRunRecord({ folder, record: await labelled(folder, await readRecord(folder)) });
  if (kind === 'acceptance')
    return asAcceptanceRecord({ folder, acceptance: await labelled(folder, await readAcceptance(folder)) });
  if (kind === 'campaign') return asCampaignRecord(await failEmptyPoints(await readCampaign(folder)));
  return asCheckRecord({ folder, check: await labelled(folder, await readCheck(join(folder, layouts.fabric.file))) });
}

export function labelOf(record: StoredRecord): Labelled {
  if (record.kind === 'sizes') return record.sweep;
  if (record.kind === 'search') return record.search;
  if (record.kind === 'acceptance') return record.acceptance;
  if (record.kind === 'fabric') return { name: CHECK_NAME, ...record.check };
  return record.kind === 'run' ? record.run.record : record.campaign.record;
}

export async function verdictOfRecord({ folder, judge }: StoredRecord): Promise<Verdict | null> {
  if (judge) return judge();
  return folder === null ? null : readVerdict(folder);
}

async function openEntry(entry: Entry): Promise<StoredRecord> {
  const { kind, id, isLink } = entry;
  const record = await openFolderOf(kind, await folderOf(entry));
  if (!isLink || record.id === id) return record;
  throw inputError(`${id} was in ${record.path}, which now holds another ${recordNouns[kind]}.`);
}

const nounsOf = (kinds: readonly RecordKind[]): string => oneOf(kinds.map((kind) => recordNouns[kind]));

/** By its id, the start of an id, or a word for the latest. Never a path, so a page may be allowed to ask. */
export async function findRecord<Kind extends RecordKind>(id: string, kinds: readonly Kind[]): Promise<RecordOf<Kind>> {
  const ofWord =
    id === 'last' && kinds.length === 1
      ? kinds
      : kinds.filter((kind) => Object.hasOwn(lastOf, id) && lastOf[id]?.includes(kind));
  const [latest] = ofWord;
  const among = latest ? ofWord : kinds;
  const entries = (await Promise.all(among.map(entriesOf))).flat();
  const exact = entries.find((entry) => entry.id === id);
  if (exact) return (await openEntry(exact)) as RecordOf<Kind>;

  // A folder that was copied in may have any name.
  const lists = await Promise.all(among.map(async (kind) => ({ kind, ...(await listKind(kind)) })));
  const all = lists.flatMap(({ kind, listed }) =>
    listed.map(({ heading, folder }) => ({
      kind,
      id: heading.id,
      folder,
      startedMs: Date.parse(('startedAt' in heading && heading.startedAt) || '') || 0,
    })),
  );
  // Each kind is newest first already, and a copied folder's id need not tell its time.
  const newest = bestOf(
    lists.flatMap(({ kind }) => all.find((one) => one.kind === kind) ?? []),
    ({ startedMs }) => [startedMs],
  );
  const begins = (one: { id: string }) => id !== '' && one.id.startsWith(id);
  // An earlier record must never stand in for the one that was meant.
  const isMeant = (entry: Entry) => (latest ? isRecordId(entry.id) && entry.id > (newest?.id ?? '') : begins(entry));
  const meant = new Set(entries.filter(isMeant).map(({ path }) => path));
  const fault = lists.flatMap(({ unreadable }) => unreadable).findLast(({ folder }) => meant.has(folder));
  if (fault) throw inputError(fault.message);
  const matches = latest ? all.filter((one) => one === newest) : all.filter(begins);
  const [only, second] = matches;
  if (second)
    throw inputError(
      `"${id}" begins several ${matches.every(({ kind }) => kind === second.kind) ? plural(recordNouns[second.kind]) : 'records'}' ids: ${listSome(matches.map((one) => one.id))}.`,
      'Give more of it.',
    );
  if (only) return (await openFolderOf(only.kind, only.folder)) as RecordOf<Kind>;
  const none = latest ? `There are no ${plural(recordNouns[latest])} yet.` : `There is no ${nounsOf(kinds)} "${id}".`;
  throw inputError(none, '`verbslab history` lists what is kept.', 'no-such-record');
}

export async function findCampaign(id: string): Promise<StoredCampaign> {
  return (await findRecord(id, ['campaign'])).campaign;
}

/** A whole record as it was exported, a check's JSON, or a ResultReport. `path` only names it. */
export async function openFile(path: string, bytes: Uint8Array): Promise<StoredRecord> {
  const text = /^\s*\{/.test(decodeText(bytes.subarray(0, HEAD_BYTES))) ? decodeText(bytes) : '';
  // A tool may have reordered the keys, and a whole record holds a summary with a format of its own.
  const named = Array.from(text.matchAll(/"format"\s*:\s*"(verbslab-[\w-]+)"/g), ([, name]) => name);
  const [format] = named;
  if (named.includes(formats.wholeRecord.format)) {
    const { kind, folder } = await unpackRecord(path, text);
    return { ...(await openFolderOf(kind, folder)), path, isCopy: true };
  }
  if (format === formats.acceptance.format) {
    const acceptance = parseJson(path, text, formats.acceptance, acceptanceSchema);
    return { kind: 'acceptance', id: acceptance.id, path, folder: null, isCopy: true, acceptance };
  }
  if (format === formats.fabricCheck.format) {
    const check = parseJson(path, text, formats.fabricCheck, fabricCheckSchema);
    return { kind: 'fabric', id: check.id, path, folder: null, isCopy: true, check };
  }
  if (format !== undefined)
    throw inputError(`${path} is a ${format} file, which does not open by itself.`, 'Export the whole record instead.');
  const run = await openReport(path, bytes);
  return { kind: 'run', id: run.record.id, path, folder: null, isCopy: true, run };
}

async function openNamed(reference: string, kinds: readonly RecordKind[]): Promise<StoredRecord> {
  const path = resolve(reference);
  const found = reference === '' ? null : await stat(path).catch(() => null);
  if (!found) {
    if (/[\\/.]/.test(reference)) throw inputError(`${reference}: There is no such folder or file.`);
    return findRecord(reference, kinds);
  }
  if (found.isDirectory()) {
    const kind = kindIn(path);
    if (!kind && Object.hasOwn(lastOf, reference)) return findRecord(reference, kinds);
    return openFolderOf(kind ?? kinds[0] ?? 'run', path);
  }
  const kind = recordKinds.find((one) => layouts[one].file === basename(path));
  if (kind) return openFolderOf(kind, dirname(path));
  // Known to be a check, it may have been reformatted, and may be as large as any that is stored.
  if (kinds.every((one) => one === 'fabric'))
    return { ...asCheckRecord({ folder: path, check: await readCheck(path) }), folder: null, isCopy: true };
  return openFile(path, readUserFile(reference, fileLimits.reportBytes));
}

/** What a user names: a record's folder, a file, or what `findRecord` takes. */
export async function openRecord<Kind extends RecordKind = RecordKind>(
  reference: string,
  kinds = recordKinds as readonly RecordKind[] as readonly Kind[],
): Promise<RecordOf<Kind>> {
  const record = await openNamed(reference, kinds);
  if (kinds.some((kind) => kind === record.kind)) return record as RecordOf<Kind>;
  throw inputError(`${reference} is a ${recordNouns[record.kind]}, not a ${nounsOf(kinds)}.`);
}

/** For what changes a record, or goes on with it. */
export function ownFolderOf({ folder, isCopy, path }: StoredRecord): string {
  if (folder !== null && !isCopy) return folder;
  throw inputError(`${path} is an exported file, and cannot be changed.`, 'Name the record by its id or its folder.');
}
