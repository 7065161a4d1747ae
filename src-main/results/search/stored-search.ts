// A search on disk: search.json, the config as it was given, and the runs.

import { join } from 'node:path';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { type LoadSearch, loadSearchSchema, type SearchStep } from '../../../src-shared/model/search.ts';
import { readJson, writeJson } from '../../storage/stored-json.ts';
import { openFolder } from '../history/open-folder.ts';
import type { StoredRun } from '../history/stored-run.ts';
import { layouts } from '../store/folders.ts';
import { interruptedIfLeaderDied } from '../store/study-outcome.ts';

export interface StoredSearch {
  folder: string;
  search: LoadSearch;
}

export function saveSearch({ folder, search }: StoredSearch): Promise<void> {
  return writeJson(join(folder, layouts.search.file), formats.search, search);
}

export async function readSearch(folder: string): Promise<LoadSearch> {
  const path = join(folder, layouts.search.file);
  const search = await readJson(path, formats.search, loadSearchSchema);
  if (!search) throw inputError(`${folder} is not a load search's folder: it has no ${layouts.search.file}.`);
  return interruptedIfLeaderDied(search, path);
}

export async function runOfStep(folder: string, step: SearchStep | undefined): Promise<StoredRun | null> {
  return step?.runFolder ? openFolder(join(folder, step.runFolder)) : null;
}
