// The history of fabric checks: a folder for each.
import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type CheckHeading, type FabricCheck, fabricCheckSchema } from '../../src-shared/model/fabric/check.ts';
import { formats } from '../../src-shared/model/formats.ts';
import { inputError, type Problem, problemsOf } from '../../src-shared/model/problem.ts';
import { headlineOf } from '../../src-shared/presentation/fabric-map.ts';
import { cannotRead, codeOf } from '../storage/files.ts';
import { leaderLives } from '../storage/leader-life.ts';
import { dataFolder } from '../storage/paths.ts';
import { readJson, writeJson } from '../storage/stored-json.ts';

export const RECORD_FILE = 'fabric.json';

export interface StoredCheck {
  folder: string;
  check: FabricCheck;
}

export function checkFolder(id = ''): string {
  return join(dataFolder(), 'fabric', id);
}

export function saveCheck({ folder, check }: StoredCheck): Promise<void> {
  return writeJson(join(folder, RECORD_FILE), formats.fabricCheck, check);
}

async function readCheck(path: string): Promise<FabricCheck | null> {
  const check = await readJson(path, formats.fabricCheck, fabricCheckSchema);
  if (check?.state !== 'running' || (await leaderLives(check.leader, (await stat(path)).mtimeMs))) return check;
  return { ...check, state: 'interrupted' };
}

/** The newest first. */
async function storedIds(): Promise<string[]> {
  const names = await readdir(checkFolder()).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return [];
    throw cannotRead(checkFolder(), error);
  });
  return names.sort((a, b) => (a < b ? 1 : -1));
}

/** By its id, the start of that, or `last`. */
export async function openStoredCheck(reference: string): Promise<StoredCheck> {
  const ids = await storedIds();
  const [id, other] = reference === 'last' ? ids.slice(0, 1) : ids.filter((one) => one.startsWith(reference));
  if (other) throw inputError(`Several fabric checks begin with "${reference}".`, 'Give more of the id.');
  const check = id && (await readCheck(join(checkFolder(id), RECORD_FILE)));
  if (!check)
    throw inputError(
      `There is no fabric check "${reference}".`,
      '"verbslab fabric list" shows those that are kept.',
      'no-such-check',
    );
  return { folder: checkFolder(id), check };
}

/** The same, or by its folder or its JSON file. */
export async function openCheck(reference: string): Promise<StoredCheck> {
  const found = await stat(reference).catch(() => null);
  if (!found) return openStoredCheck(reference);
  const path = found.isDirectory() ? resolve(reference, RECORD_FILE) : resolve(reference);
  const check = await readCheck(path);
  if (!check) throw inputError(`${reference} is not a fabric check's folder: it has no ${RECORD_FILE}.`);
  return { folder: resolve(path, '..'), check };
}

export function headingOf(check: FabricCheck): CheckHeading {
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
  };
}

/** A check that has ended never changes, and a large one is slow to read. */
const endedHeadings = new Map<string, CheckHeading>();

export async function listChecks(): Promise<{ checks: CheckHeading[]; unreadable: Problem[] }> {
  const checks: CheckHeading[] = [];
  const unreadable: Problem[] = [];
  for (const id of await storedIds()) {
    const path = join(checkFolder(id), RECORD_FILE);
    try {
      const check = endedHeadings.has(path) ? null : await readCheck(path);
      const heading = check ? { ...headingOf(check), id } : endedHeadings.get(path);
      if (heading && check?.endedAt) endedHeadings.set(path, heading);
      if (heading) checks.push(heading);
    } catch (error) {
      unreadable.push(problemsOf(error)[0]);
    }
  }
  return { checks, unreadable };
}
