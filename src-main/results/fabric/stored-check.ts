// A fabric check on disk: fabric.json, the paths of a large or unfinished one beside it, and its heading.

import { stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import type { CheckHeading, CheckPath, CheckProgress, FabricCheck } from '../../../src-shared/model/fabric/check.ts';
import { fabricCheckSchema } from '../../../src-shared/model/fabric/check.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { Labelled } from '../../../src-shared/model/records.ts';
import { headlineOf } from '../../../src-shared/presentation/fabric-map.ts';
import { leftOutOf } from '../../../src-shared/presentation/standing.ts';
import { leaderLives } from '../../storage/leader-life.ts';
import { readJson } from '../../storage/stored-json.ts';
import { layouts } from '../store/folders.ts';
import { PATHS_FILE, readPaths } from './paths-file.ts';

export const CHECK_NAME = 'fabric check';
export const HEADING_FILE = 'heading.json';
/** A larger file of paths is read only by what needs them all. */
const MOST_BYTES_READ_AT_ONCE = 2_000_000;

export interface StoredCheck {
  folder: string;
  check: FabricCheck;
}

export type ListedCheck = CheckHeading &
  Labelled & { hosts?: string[]; devices: string[]; endedAt: string | null; isResumable: boolean };

/** It holds only while fabric.json is the file that `stamp` describes. */
export interface StoredHeading {
  stamp: string;
  leader: FabricCheck['leader'];
  heading: ListedCheck;
  progress: CheckProgress | null;
}

export const stampOf = ({ size, mtimeMs }: { size: number; mtimeMs: number }): string => `${size}/${mtimeMs}`;

/** A check whose process has died reads as interrupted. A large one comes without its paths: see `withAllPaths`. */
export async function readCheck(path: string): Promise<FabricCheck> {
  const stored = await readJson(path, formats.fabricCheck, fabricCheckSchema);
  if (!stored) throw inputError(`${dirname(path)} is not a fabric check's folder: it has no ${layouts.fabric.file}.`);
  const paths = stored.pathsApart && (await stat(join(dirname(path), PATHS_FILE)).catch(() => null));
  const check =
    paths && paths.size <= MOST_BYTES_READ_AT_ONCE
      ? await withAllPaths({ folder: dirname(path), check: stored })
      : stored;
  if (check.state !== 'running' || (await leaderLives(check.leader, (await stat(path)).mtimeMs))) return check;
  return { ...check, state: 'interrupted' };
}

/** With `memberId`, only that member's. */
export async function pathsOf(
  { folder, check }: { folder: string | null; check: FabricCheck },
  memberId?: number,
): Promise<CheckPath[]> {
  if (!check.pathsApart)
    return check.paths.filter(({ from, to }) => memberId === undefined || from === memberId || to === memberId);
  const file = folder === null ? null : join(folder, PATHS_FILE);
  if (file !== null && (await stat(file).catch(() => null))) return readPaths(file, check.members.length, memberId);
  throw inputError(
    `The paths of ${check.id} are in ${PATHS_FILE}, which is not with it.`,
    "Use the check's whole folder, or its export.",
  );
}

export async function withAllPaths(stored: { folder: string | null; check: FabricCheck }): Promise<FabricCheck> {
  const { pathsApart, ...check } = stored.check;
  return pathsApart ? { ...check, paths: await pathsOf(stored) } : check;
}

/** It was cut short, or went without some hosts. */
export function canResume({ state, problems }: FabricCheck): boolean {
  return state !== 'running' && (state !== 'finished' || problems.length > 0);
}

export function headingOfCheck(check: FabricCheck): CheckHeading {
  const { id, startedAt, target, quick, state, members, verdict } = check;
  const hostCount = new Set(members.map(({ host }) => host)).size;
  return {
    id,
    startedAt,
    target,
    quick,
    state,
    hostCount,
    status: verdict?.status ?? null,
    headline: headlineOf(check),
    leftOut: verdict?.leftOut ?? leftOutOf(check),
  };
}

export function listedCheck(check: FabricCheck): ListedCheck {
  const { name = CHECK_NAME, tags, endedAt, members } = check;
  const devices = [...new Set(members.map(({ device }) => device))];
  const hosts = [...new Set(members.map(({ host }) => host))];
  return { ...headingOfCheck(check), name, tags, hosts, devices, endedAt, isResumable: canResume(check) };
}

const { id, startedAt, endedAt, target, quick, state, leader, tags } = fabricCheckSchema.shape;
const headingSchema: z.ZodType<StoredHeading> = z.object({
  stamp: z.string(),
  leader,
  heading: z.object({
    id,
    startedAt,
    target,
    quick,
    state,
    hostCount: z.int(),
    status: z.enum(['healthy', 'suspects', 'inconclusive']).nullable(),
    headline: z.string(),
    leftOut: z.string().optional(),
    name: z.string(),
    tags,
    hosts: z.array(z.string()).optional(),
    devices: z.array(z.string()),
    endedAt,
    isResumable: z.boolean(),
  }),
  progress: z
    .object({
      activity: z.string(),
      done: z.int(),
      total: z.int(),
      measuring: z.array(z.object({ from: z.int(), to: z.int() })),
    })
    .nullable(),
});

/** Null if there is none that can be read. It only spares reading the check. */
export function readStoredHeading(folder: string): Promise<StoredHeading | null> {
  return readJson(join(folder, HEADING_FILE), formats.fabricHeading, headingSchema).catch(() => null);
}

export async function readListedCheck(folder: string): Promise<ListedCheck> {
  const path = join(folder, layouts.fabric.file);
  const [stored, file] = await Promise.all([readStoredHeading(folder), stat(path).catch(() => null)]);
  if (!stored || !file || stored.stamp !== stampOf(file)) return listedCheck(await readCheck(path));
  if (stored.heading.state !== 'running' || (await leaderLives(stored.leader, file.mtimeMs))) return stored.heading;
  return {
    ...stored.heading,
    state: 'interrupted',
    headline: headlineOf({ verdict: null, state: 'interrupted' }),
    isResumable: true,
  };
}
