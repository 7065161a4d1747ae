// The runs under the data folder, and those elsewhere that left a link there.
import { existsSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { formats, NewerFormatError } from '../../../src-shared/model/formats.ts';
import { inputError, messageOf } from '../../../src-shared/model/problem.ts';
import type { History, RunHeading } from '../../../src-shared/model/runs/history.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { VERSION } from '../../../src-shared/model/version.ts';
import { readVerdict } from '../../findings/verdict-file.ts';
import { codeOf, damaged } from '../../storage/files.ts';
import { pace } from '../../storage/pace.ts';
import { readJson, writeJson } from '../../storage/stored-json.ts';
import { LINK_SUFFIX, runFiles, runsFolder } from '../run-folder.ts';
import { readRecord } from './open-folder.ts';
import { pruningPath, readPruning } from './pruning-file.ts';

// Spares reading every run.json again. It is made anew whenever it is missing, damaged or another release's.
const CACHE_FILE = '.headings.json';
const READERS = 8;

/** By folder. `stamp` changes with its run.json. */
type Headings = Record<string, { stamp: string; heading: RunHeading }>;

export function headingOf(record: RunRecord, folder: string): RunHeading {
  const { id, name, description, tags, target, configDigest, outcome, cause, startedAt, endedAt, cluster } = record;
  return {
    id,
    folder,
    name,
    description,
    tags,
    target,
    configDigest,
    outcome,
    cause,
    startedAt,
    endedAt,
    devices: record.devices,
    rdma: record.rdma,
    hosts: record.hosts.map((host) => host.name),
    followerCount: record.followers.length,
    warningCount: record.warnings.length,
    partial: cluster?.partial ?? false,
    gbps: cluster?.gbps ?? null,
    opsPerSecond: cluster?.opsPerSecond ?? null,
    latencies: (cluster?.latencies ?? []).map(({ measure, p50Ns, p99Ns }) => ({ measure, p50Ns, p99Ns })),
  };
}

export interface HistoryEntry {
  id: string;
  /** The run's folder, or its link. */
  path: string;
}

export async function historyEntries(): Promise<HistoryEntry[]> {
  const entries = await readdir(runsFolder(), { withFileTypes: true }).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return [];
    throw inputError(`Cannot read the history in ${runsFolder()}: ${messageOf(error)}.`);
  });
  return entries.flatMap((entry) => {
    const { name } = entry;
    const path = join(runsFolder(), name);
    if (name.endsWith(LINK_SUFFIX)) return [{ id: name.slice(0, -LINK_SUFFIX.length), path }];
    return entry.isFile() || name.startsWith('.') ? [] : [{ id: name, path }];
  });
}

export function isLink({ path }: HistoryEntry): boolean {
  return path.endsWith(LINK_SUFFIX);
}

export async function folderOf(entry: HistoryEntry): Promise<string> {
  if (!isLink(entry)) return entry.path;
  const link = await readJson(entry.path, formats.runLink, z.object({ folder: z.string() }));
  if (!link) throw damaged(entry.path, 'it is gone');
  return link.folder;
}

/** Null if it is a newer version's, and so to be left alone. */
function readCache(): Promise<Headings | null> {
  const schema = z.object({ verbslabVersion: z.literal(VERSION), headings: z.custom<Headings>(Boolean) });
  return readJson(join(runsFolder(), CACHE_FILE), formats.headings, schema).then(
    (cache) => cache?.headings ?? {},
    (error: unknown) => (error instanceof NewerFormatError ? null : {}),
  );
}

/** Every run, newest first. One that cannot be read is reported, and hides no other. */
export async function listRuns(): Promise<History> {
  const [entries, cached] = await Promise.all([historyEntries(), readCache()]);
  const history: History = { runs: [], unreadable: [], completeSince: null, prunedAt: null };
  const headings: Headings = {};

  const report = (folder: string, error: unknown) =>
    void history.unreadable.push({ folder, message: messageOf(error) });
  const read = async (entry: HistoryEntry) => {
    const folder = await folderOf(entry);
    const file = await stat(join(folder, runFiles.record)).catch(() => null);
    // A folder of the user's own is theirs to move, empty or use again, and its run then leaves the history.
    if (!file && isLink(entry) && !existsSync(join(folder, runFiles.journal))) return;
    const stamp = `${file?.size}/${file?.mtimeMs}`;
    const known = cached?.[folder];
    const heading = known?.stamp === stamp ? known.heading : headingOf(await readRecord(folder), folder);
    if (heading.outcome !== 'running') headings[folder] = { stamp, heading };
    if (isLink(entry) && heading.id !== entry.id) return;
    const verdict = await readVerdict(folder).catch((error: unknown) => report(join(folder, runFiles.verdicts), error));
    history.runs.push(verdict ? { ...heading, thresholds: verdict.met ? 'met' : 'missed' } : heading);
  };
  const reader = async () => {
    for (let entry = entries.pop(); entry; entry = entries.pop()) {
      const { path } = entry;
      await read(entry).catch((error: unknown) => report(path, error));
      await pace();
    }
  };
  await Promise.all(Array.from({ length: READERS }, reader));

  const changed = (folder: string) => cached?.[folder]?.stamp !== headings[folder]?.stamp;
  if (cached && Object.keys({ ...cached, ...headings }).some(changed)) {
    // A history that cannot be written to is only slower.
    await writeJson(join(runsFolder(), CACHE_FILE), formats.headings, { verbslabVersion: VERSION, headings }).catch(
      () => {},
    );
  }
  const order = ({ startedAt, id }: RunHeading) => `${startedAt ?? ''}${id}`;
  history.runs.sort((a, b) => (order(a) < order(b) ? 1 : -1));
  try {
    const pruning = await readPruning();
    history.completeSince = pruning?.completeSince ?? history.runs.findLast((run) => run.startedAt)?.startedAt ?? null;
    history.prunedAt = pruning?.prunedAt ?? null;
  } catch (error) {
    report(pruningPath(), error);
  }
  history.unreadable.sort((a, b) => (a.folder < b.folder ? -1 : 1));
  return history;
}
