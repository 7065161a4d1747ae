// Where runs are kept, and what their files are called.
import { randomInt } from 'node:crypto';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { inputError, messageOf, ProblemError } from '../../proto/problem.ts';
import { RUN_FORMAT, RUN_FORMAT_VERSION } from '../../proto/run-record.ts';
import { dataFolder } from '../paths.ts';
import { cannotWrite, codeOf, jsonLine, replaceFile } from './files.ts';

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

export const formats = {
  record: { format: RUN_FORMAT, version: RUN_FORMAT_VERSION },
  journal: { format: 'verbslab-journal', version: 1 },
  series: { format: 'verbslab-series', version: 1 },
  queuePairs: { format: 'verbslab-queue-pairs', version: 1 },
  probe: { format: 'verbslab-probe', version: 1 },
  link: { format: 'verbslab-run-link', version: 1 },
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

/** Takes a new or empty folder for one run by writing its config there, which only one process can do. */
export async function claimFolder(id: string, wanted: string | undefined, configText: string): Promise<string> {
  const folder = wanted === undefined ? join(runsFolder(), id) : resolve(wanted);
  const taken = (what: string) => inputError(`${folder} ${what}.`, 'Name a new or empty folder for the run.');
  try {
    await mkdir(folder, { recursive: true });
    const present = await readdir(folder);
    if (present.includes(runFiles.record)) throw taken('already holds a run');
    if (present.length > 0) throw taken('is not empty');
    await writeFile(join(folder, runFiles.config), configText, { flag: 'wx' });
  } catch (error) {
    if (error instanceof ProblemError) throw error;
    if (codeOf(error) === 'EEXIST') throw taken('is a file, or is in use');
    if (wanted !== undefined && ['ENOTDIR', 'EACCES', 'EROFS', 'ENOENT'].includes(codeOf(error) ?? '')) {
      throw taken(`cannot be written: ${messageOf(error)}`);
    }
    throw new ProblemError(cannotWrite(folder, error));
  }
  return folder;
}

/** Puts a run that is kept elsewhere into the history. */
export async function linkRun(id: string, folder: string): Promise<void> {
  await mkdir(runsFolder(), { recursive: true });
  await replaceFile(join(runsFolder(), `${id}${LINK_SUFFIX}`), [jsonLine({ ...formats.link, id, folder })]);
}
