// Where records of every kind are kept: a folder each, made whole or not at all.

import { randomInt } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import type { FileFormat } from '../../../src-shared/model/formats.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError, messageOf, ProblemError } from '../../../src-shared/model/problem.ts';
import type { RecordKind } from '../../../src-shared/model/records.ts';
import { recordKinds, recordNouns } from '../../../src-shared/model/records.ts';
import type { ClaimRequest } from '../../storage/claims.ts';
import { describeClaimant } from '../../storage/claims.ts';
import { cannotWrite, codeOf, damaged, isFullDisk } from '../../storage/files.ts';
import { dataFolder } from '../../storage/paths.ts';
import { moveIntoPlace } from '../../storage/platform.ts';
import { readJson, writeJson } from '../../storage/stored-json.ts';
import { unfinishedNameOf } from '../../storage/unfinished-folder.ts';

/** For each kind: its home in the data folder, the file that makes a folder one of its own, and its link's format. */
export const layouts = {
  run: { home: 'runs', file: 'run.json', link: formats.runLink },
  campaign: { home: 'campaigns', file: 'campaign.json', link: formats.campaignLink },
  // These two are always in the history, and --out gets copies.
  acceptance: { home: 'acceptances', file: 'acceptance.json', link: null },
  fabric: { home: 'fabric', file: 'fabric.json', link: null },
  sizes: { home: 'sizes', file: 'sizes.json', link: formats.sizesLink },
  search: { home: 'searches', file: 'search.json', link: formats.searchLink },
} as const satisfies Record<RecordKind, { home: string; file: string; link: FileFormat | null }>;

/** Those that any record's folder may have. */
export const recordFiles = {
  label: 'label.json',
  target: 'target.json',
  steps: 'steps.ndjson',
  verdicts: 'verdicts.json',
  junit: 'junit.xml',
} as const;

/** Ends the name of a file in a home that says where a record with a folder of its own is. */
export const LINK_SUFFIX = '.link.json';

export function homeOf(kind: RecordKind): string {
  return join(dataFolder(), layouts[kind].home);
}

export function kindIn(folder: string): RecordKind | undefined {
  return recordKinds.find((kind) => existsSync(join(folder, layouts[kind].file)));
}

/** Such as 20260314-091502-2f7c1e: the time in UTC, its milliseconds in hexadecimal, and three random digits. */
export function newRecordId(now: Date): string {
  const time = now.toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  return `${time}-${(now.getUTCMilliseconds() * 0x1000 + randomInt(0x1000)).toString(16).padStart(6, '0')}`;
}

export function isRecordId(text: string): boolean {
  return /^\d{8}-\d{6}-[\da-f]{6}$/.test(text);
}

/** Claimed by whoever runs or changes the record. */
export function recordKey(kind: RecordKind, id: string): string {
  return `${kind} ${id}`;
}

export function claimOn(kind: RecordKind, { id, name }: { id: string; name?: string }): ClaimRequest {
  return {
    keys: [recordKey(kind, id)],
    purpose: `the ${recordNouns[kind]} ${name ?? id}`,
    timeoutMs: 1000,
    tooLate: (holder) => inputError(`${id} is running already, as ${describeClaimant(holder)}.`),
  };
}

const TAKEN_MARK = '.taken';

/** Only one process can make the mark. A failure of `fill` leaves the folder empty. */
export async function fillEmptyFolder(folder: string, kind: RecordKind, fill: () => Promise<void>): Promise<void> {
  const noun = recordNouns[kind];
  const refusal = (why: string) => inputError(`${folder} ${why}.`, `Name a new or empty folder for the ${noun}.`);
  const mark = join(folder, TAKEN_MARK);
  try {
    await mkdir(folder, { recursive: true });
    await writeFile(mark, '', { flag: 'wx' });
    const present = await readdir(folder);
    if (present.length > 1) {
      await rm(mark);
      throw refusal(present.includes(layouts[kind].file) ? `is not empty: it already holds a ${noun}` : 'is not empty');
    }
  } catch (error) {
    if (error instanceof ProblemError) throw error;
    if (codeOf(error) === 'EEXIST') throw refusal('is a file, or is in use');
    const problem = cannotWrite(folder, error);
    const isOurs = isFullDisk(problem) || dirname(folder) === homeOf(kind);
    throw isOurs ? new ProblemError(problem) : refusal(`cannot be written: ${messageOf(error)}`);
  }
  try {
    await fill();
    await rm(mark);
  } catch (error) {
    for (const name of await readdir(folder))
      await rm(join(folder, name), { recursive: true, force: true }).catch(() => {});
    throw error instanceof ProblemError ? error : new ProblemError(cannotWrite(folder, error));
  }
}

/** `out` is a folder of the user's own, new or empty. `fill` writes the first files. Returns where they end up. */
export async function createFolder(
  kind: RecordKind,
  { id, out }: { id: string; out: string | undefined },
  fill: (folder: string) => Promise<void>,
): Promise<string> {
  const folder = out === undefined ? join(homeOf(kind), id) : resolve(out);
  const first = out === undefined ? unfinishedNameOf(folder) : folder;
  try {
    await fillEmptyFolder(first, kind, () => fill(first));
    if (first !== folder) await moveIntoPlace(first, folder);
    return folder;
  } catch (error) {
    if (first !== folder) await rm(first, { recursive: true, force: true }).catch(() => {});
    throw error instanceof ProblemError ? error : new ProblemError(cannotWrite(folder, error));
  }
}

export function isLinked(kind: RecordKind, folder: string): boolean {
  return dirname(folder) !== homeOf(kind);
}

/** Puts a record that is kept elsewhere into the history. */
export async function linkFolder(
  kind: Exclude<RecordKind, 'fabric' | 'acceptance'>,
  id: string,
  folder: string,
): Promise<void> {
  if (isLinked(kind, folder)) await writeJson(join(homeOf(kind), id + LINK_SUFFIX), layouts[kind].link, { id, folder });
}

export interface Entry {
  kind: RecordKind;
  id: string;
  /** The record's folder, or its link. */
  path: string;
  isLink: boolean;
}

/** Stray files are passed over. */
export async function entriesOf(kind: RecordKind): Promise<Entry[]> {
  const home = homeOf(kind);
  const found = await readdir(home, { withFileTypes: true }).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return [];
    throw inputError(`Cannot read the history in ${home}: ${messageOf(error)}.`);
  });
  return found.flatMap((one) => {
    const isLink = layouts[kind].link !== null && one.name.endsWith(LINK_SUFFIX);
    if (!isLink && (one.isFile() || one.name.startsWith('.'))) return [];
    return { kind, id: isLink ? one.name.slice(0, -LINK_SUFFIX.length) : one.name, path: join(home, one.name), isLink };
  });
}

export async function folderOf({ kind, path, isLink }: Entry): Promise<string> {
  const format = layouts[kind].link;
  if (!isLink || !format) return path;
  const link = await readJson(path, format, z.object({ folder: z.string() }));
  if (!link) throw damaged(path, 'it is gone');
  return link.folder;
}
