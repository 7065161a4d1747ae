// A size sweep on disk: sizes.json, a config for each size, and the runs.

import { join } from 'node:path';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { SizeRow, SizeSweep } from '../../../src-shared/model/sizes.ts';
import { sizeSweepSchema } from '../../../src-shared/model/sizes.ts';
import { sizeText } from '../../../src-shared/presentation/size-table.ts';
import { readJson, writeJson } from '../../storage/stored-json.ts';
import { openFolder } from '../history/open-folder.ts';
import type { StoredRun } from '../history/stored-run.ts';
import { layouts } from '../store/folders.ts';
import { interruptedIfLeaderDied } from '../store/study-outcome.ts';

export interface StoredSizes {
  folder: string;
  sweep: SizeSweep;
}

export const configFileOf = (sizeBytes: number): string => join('configs', `${sizeBytes}.textpb`);

export function saveSizes({ folder, sweep }: StoredSizes): Promise<void> {
  return writeJson(join(folder, layouts.sizes.file), formats.sizes, sweep);
}

export async function readSizes(folder: string): Promise<SizeSweep> {
  const path = join(folder, layouts.sizes.file);
  const sweep = await readJson(path, formats.sizes, sizeSweepSchema);
  if (!sweep) throw inputError(`${folder} is not a size sweep's folder: it has no ${layouts.sizes.file}.`);
  return interruptedIfLeaderDied(sweep, path);
}

/** Null unless the size passed. */
export async function runOfSize(folder: string, { outcome, runFolder }: SizeRow): Promise<StoredRun | null> {
  return outcome === 'passed' && runFolder !== null ? openFolder(join(folder, runFolder)) : null;
}

/** A size as a combination, so that thresholds and baselines choose it as they do a campaign's. */
export function combinationOf(sizeBytes: number): {
  label: string;
  values: Record<string, { text: string; number: number }>;
} {
  const text = sizeText(sizeBytes);
  return { label: `size=${text}`, values: { size: { text, number: sizeBytes } } };
}
