import { join } from 'node:path';
import { inputError } from '../../../src-shared/model/problem.ts';
import { type RecordKind, recordNouns } from '../../../src-shared/model/records.ts';
import type { RecordOf, StoredRecord } from '../../results/store/open-record.ts';
import { findRecord, labelOf, openFile, openFolderOf } from '../../results/store/open-record.ts';
import { verdictWithin } from './held-to.ts';

/** Enough for any thread to open a record by: its id in the history, or what the user opened from a file. */
export type RecordSource = { id: string } & (
  | { from: 'history' }
  | { from: 'folder'; kind: RecordKind; folder: string; path: string }
  | { from: 'holder'; holder: RecordSource; key: number }
  | { from: 'bytes'; path: string; bytes: Uint8Array }
);

/** A bare report is read whole, and its page asks about it many times. */
let lastFile: { id: string; record: Promise<StoredRecord> } | undefined;

async function recordFrom(source: RecordSource, kinds: readonly RecordKind[]): Promise<StoredRecord> {
  if (source.from === 'history') return findRecord(source.id, kinds);
  if (source.from === 'folder')
    return { ...(await openFolderOf(source.kind, source.folder)), path: source.path, isCopy: true };
  if (source.from === 'holder') {
    const holder = await openSource(source.holder, ['sizes', 'search']);
    const row =
      holder.kind === 'search'
        ? holder.search.steps[source.key - 1]
        : holder.sweep.sizes.find(({ sizeBytes }) => sizeBytes === source.key);
    if (!row?.runFolder)
      throw inputError(`${labelOf(holder).name} has no run of that ${holder.kind === 'search' ? 'step' : 'size'}.`);
    const inner = ofKind(await openFolderOf('run', join(holder.folder, row.runFolder)), ['run']);
    return { ...inner, isCopy: true, judge: () => verdictWithin(holder, source.key, inner.run.record) };
  }
  if (lastFile?.id !== source.id) lastFile = { id: source.id, record: openFile(source.path, source.bytes) };
  return lastFile.record;
}

export function ofKind<Kind extends RecordKind>(record: StoredRecord, kinds: readonly Kind[]): RecordOf<Kind> {
  if (kinds.some((kind) => kind === record.kind)) return record as RecordOf<Kind>;
  throw inputError(`That file holds a ${recordNouns[record.kind]}.`);
}

export async function openSource<Kind extends RecordKind>(
  source: RecordSource,
  kinds: readonly Kind[],
): Promise<RecordOf<Kind>> {
  return ofKind(await recordFrom(source, kinds), kinds);
}
