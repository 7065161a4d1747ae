// Which record is the baseline, where the user names none.

import { inputError } from '../../../src-shared/model/problem.ts';
import { type Labelled, recordNouns } from '../../../src-shared/model/records.ts';
import { listRecords } from './history.ts';
import { openFolderOf, type StoredRecord } from './open-record.ts';

const nameOf = ({ name, originalName = name }: Labelled): string => originalName;

/** The latest like it that began before it and passed. One that missed a threshold would hide the loss. */
export async function recordBefore({ id, kind }: StoredRecord): Promise<StoredRecord> {
  const records = (await listRecords()).records.filter((one) => one.kind === kind);
  const own = records.find((one) => one.id === id);
  const remedy = 'Name the baseline first, and then this one.';
  if (!own) throw inputError(`${id} is not in the history, so nothing came before it.`, remedy);
  const earlier = records
    .slice(records.indexOf(own) + 1)
    .find(
      (one) =>
        nameOf(one) === nameOf(own) && one.target === own.target && !one.partOf && one.standing.status === 'pass',
    );
  if (earlier) return openFolderOf(kind, earlier.folder);
  throw inputError(`No ${recordNouns[kind]} named "${nameOf(own)}" passed on ${own.target} before ${id}.`, remedy);
}
