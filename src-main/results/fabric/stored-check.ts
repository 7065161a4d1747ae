// fabric.json on disk.

import { stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { CheckHeading, FabricCheck } from '../../../src-shared/model/fabric/check.ts';
import { fabricCheckSchema } from '../../../src-shared/model/fabric/check.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { headlineOf } from '../../../src-shared/presentation/fabric-map.ts';
import { leaderLives } from '../../storage/leader-life.ts';
import { readJson, writeJson } from '../../storage/stored-json.ts';
import { layouts } from '../store/folders.ts';

export const CHECK_NAME = 'fabric check';

export interface StoredCheck {
  folder: string;
  check: FabricCheck;
}

export function saveCheck({ folder, check }: StoredCheck): Promise<void> {
  return writeJson(join(folder, layouts.fabric.file), formats.fabricCheck, check);
}

/** A check whose process has died reads as interrupted. */
export async function readCheck(path: string): Promise<FabricCheck> {
  const check = await readJson(path, formats.fabricCheck, fabricCheckSchema);
  if (!check) throw inputError(`${dirname(path)} is not a fabric check's folder: it has no ${layouts.fabric.file}.`);
  if (check.state !== 'running' || (await leaderLives(check.leader, (await stat(path)).mtimeMs))) return check;
  return { ...check, state: 'interrupted' };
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
  };
}
