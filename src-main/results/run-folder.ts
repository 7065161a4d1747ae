// Where runs are kept, and what their files are called.
import { randomInt } from 'node:crypto';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { formats } from '../../src-shared/model/formats.ts';
import { inputError, messageOf, ProblemError } from '../../src-shared/model/problem.ts';
import { cannotWrite, codeOf } from '../storage/files.ts';
import { dataFolder } from '../storage/paths.ts';
import { moveIntoPlace } from '../storage/platform.ts';
import { writeJson } from '../storage/stored-json.ts';
import { unfinishedNameOf } from '../storage/unfinished-folder.ts';

export const runFiles = {
  record: 'run.json',
  config: 'config.textpb',
  textReport: 'report.textpb',
  jsonReport: 'report.json',
  summary: 'summary.csv',
  queuePairs: 'queue-pairs.ndjson',
  journal: 'journal.ndjson',
  series: 'series.ndjson',
  trace: 'trace.csv',
  bursts: 'bursts.csv',
  verdicts: 'verdicts.json',
  junit: 'junit.xml',
  logs: 'logs',
  probes: 'probes',
  /** These two last only as long as the run. */
  spool: '.spool',
  reserve: '.reserve',
} as const;

/** Ends the name of a file among the runs that says where a run with a folder of its own is. */
export const LINK_SUFFIX = '.link.json';

export function runsFolder(): string {
  return join(dataFolder(), 'runs');
}

/** Such as 20260314-091502-2f7c1e: the time in UTC, its milliseconds in hexadecimal, and three random digits. */
export function newRunId(now: Date): string {
  const time = now.toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  return `${time}-${(now.getUTCMilliseconds() * 0x1000 + randomInt(0x1000)).toString(16).padStart(6, '0')}`;
}

export function isRunId(text: string): boolean {
  return /^\d{8}-\d{6}-[\da-f]{6}$/.test(text);
}

/**
 * Takes a new or empty folder for one run by writing its config there, which only one process can do.
 * `begin` writes its first record. If either fails, the folder is left empty, or is not made.
 */
export async function claimFolder(
  id: string,
  wanted: string | undefined,
  configText: string,
  begin: (folder: string) => Promise<void>,
): Promise<string> {
  const folder = wanted === undefined ? join(runsFolder(), id) : resolve(wanted);
  const first = wanted === undefined ? unfinishedNameOf(folder) : folder;
  const configPath = join(first, runFiles.config);
  const taken = (what: string) => inputError(`${folder} ${what}.`, 'Name a new or empty folder for the run.');
  try {
    await mkdir(first, { recursive: true });
    const present = await readdir(first);
    if (present.includes(runFiles.record)) throw taken('already holds a run');
    if (present.length > 0) throw taken('is not empty');
    await writeFile(configPath, configText, { flag: 'wx' });
    await begin(first);
    if (first !== folder) await moveIntoPlace(first, folder);
  } catch (error) {
    if (error instanceof ProblemError) throw error;
    if (codeOf(error) === 'EEXIST') throw taken('is a file, or is in use');
    if (wanted !== undefined && ['ENOTDIR', 'EACCES', 'EROFS', 'ENOENT'].includes(codeOf(error) ?? '')) {
      throw taken(`cannot be written: ${messageOf(error)}`);
    }
    await rm(first === folder ? configPath : first, { recursive: true, force: true }).catch(() => {});
    throw new ProblemError(cannotWrite(folder, error));
  }
  return folder;
}

/** Puts a run that is kept elsewhere into the history. */
export function linkRun(id: string, folder: string): Promise<void> {
  return writeJson(join(runsFolder(), `${id}${LINK_SUFFIX}`), formats.runLink, { id, folder });
}
