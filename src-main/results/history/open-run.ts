import { stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { fileLimits, readUserFile } from '../../storage/user-file.ts';
import { isRunId, runFiles } from '../run-folder.ts';
import { folderOf, type HistoryEntry, historyEntries, isLink, listRuns } from './history.ts';
import { openFolder } from './open-folder.ts';
import { openReport } from './open-report.ts';
import type { StoredRun } from './stored-run.ts';

const noSuchRun = (message: string): Error => inputError(message, '`verbslab runs` lists them.', 'no-such-run');

async function openEntry(entry: HistoryEntry): Promise<StoredRun> {
  const run = await openFolder(await folderOf(entry));
  if (isLink(entry) && run.record.id !== entry.id) {
    throw inputError(`Run ${entry.id} was in ${run.path}, which now holds another run.`);
  }
  return run;
}

/** By its id, the start of an id, or `last`. Never a path, so a page may be allowed to ask. */
export async function openFromHistory(id: string): Promise<StoredRun> {
  const entries = await historyEntries();
  const exact = entries.find((entry) => entry.id === id);
  if (exact) return openEntry(exact);
  // A folder that was copied in may have any name.
  const { runs, unreadable } = await listRuns();
  // An earlier run must never stand in for the one that was meant.
  const isMeant = (entry: HistoryEntry) =>
    id === 'last' ? isRunId(entry.id) && entry.id > (runs[0]?.id ?? '') : id !== '' && entry.id.startsWith(id);
  const meant = new Set(entries.filter(isMeant).map(({ path }) => path));
  const fault = unreadable.findLast(({ folder }) => meant.has(folder));
  if (fault) throw inputError(fault.message);
  const matches = id === 'last' ? runs.slice(0, 1) : runs.filter((run) => id !== '' && run.id.startsWith(id));
  const [only, second] = matches;
  if (second) throw noSuchRun(`"${id}" begins several runs' ids: ${listSome(matches.map((run) => run.id))}.`);
  if (only) return openFolder(only.folder);
  throw id === 'last' ? inputError('There are no runs yet.') : noSuchRun(`There is no run "${id}".`);
}

/** What a user names: a run's folder, a ResultReport's file, or a run of the history. */
export async function openRun(reference: string): Promise<StoredRun> {
  const path = resolve(reference);
  const found = reference === '' ? null : await stat(path).catch(() => null);
  if (!found) {
    if (/[\\/.]/.test(reference)) throw inputError(`${reference}: There is no such folder or file.`);
    return openFromHistory(reference);
  }
  if (found.isDirectory()) {
    const isRun = await stat(join(path, runFiles.record)).catch(() => null);
    return !isRun && reference === 'last' ? openFromHistory(reference) : openFolder(path);
  }
  if (basename(path) === runFiles.record) return openFolder(dirname(path));
  return openReport(path, readUserFile(reference, fileLimits.reportBytes));
}
