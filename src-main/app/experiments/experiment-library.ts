// Saved experiments, a file each, and the examples that ship with the program.
import { createHash } from 'node:crypto';
import { readdir, readFile, rm } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { z } from 'zod';
import type { ArgsOf } from '../../../src-shared/api/api.ts';
import type { Library, LibraryEntry } from '../../../src-shared/api/experiments.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError, type Problem, problemsOf } from '../../../src-shared/model/problem.ts';
import { dataFolder, shippedPath } from '../../storage/paths.ts';
import { StoredFile } from '../../storage/stored-json.ts';
import type { JobThread } from '../worker/job-thread.ts';

const savedExperiment = z.object({ name: z.string(), text: z.string(), savedAt: z.iso.datetime() });
const FIRST_EXAMPLE = 'quickstart.textpb';

const libraryFolder = (): string => join(dataFolder(), 'experiments');
const storedAs = (fileName: string) =>
  new StoredFile(join(libraryFolder(), fileName), formats.experiment, savedExperiment);

/** Readable, yet sound on every file system, whatever the name holds. */
function fileNameFor(name: string): string {
  const slug = name
    .toLowerCase()
    .replaceAll(/[^a-z0-9]+/g, '-')
    .slice(0, 40);
  return `${slug}-${createHash('sha256').update(name).digest('hex').slice(0, 12)}.json`.replace(/^-+/, '');
}

async function filesIn(folder: string, ending: string): Promise<string[]> {
  const names = await readdir(folder).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return [];
    throw inputError(`${folder} could not be read: ${error.message}.`);
  });
  return names.filter((name) => name.endsWith(ending)).sort();
}

async function entryFor(
  reader: JobThread,
  name: string,
  text: string,
  savedAtMs: number | null,
): Promise<LibraryEntry> {
  return { name, text, savedAtMs, ...(await reader.ask('summarise', { text })) };
}

async function examples(reader: JobThread): Promise<LibraryEntry[]> {
  const folder = shippedPath('examples');
  const files = (await filesIn(folder, '.textpb')).sort(
    (a, b) => Number(b === FIRST_EXAMPLE) - Number(a === FIRST_EXAMPLE),
  );
  const entries = await Promise.all(
    files.map(async (file) => {
      const text = (await readFile(join(folder, file), 'utf8')).replaceAll('\r\n', '\n');
      const entry = await entryFor(reader, /^# (.+)/.exec(text)?.[1] ?? parse(file).name, text, null);
      return { ...entry, path: `examples/${file}` };
    }),
  );
  // Sweeps have the same ending, and are not configs.
  return entries.filter(({ size }) => size);
}

export async function readLibrary(reader: JobThread): Promise<Library> {
  const saved: LibraryEntry[] = [];
  const problems: Problem[] = [];
  for (const file of await filesIn(libraryFolder(), '.json')) {
    const stored = await storedAs(file)
      .read()
      .catch((error: unknown) => void problems.push(...problemsOf(error)));
    if (stored) saved.push(await entryFor(reader, stored.name, stored.text, Date.parse(stored.savedAt)));
  }
  saved.sort((a, b) => (b.savedAtMs ?? 0) - (a.savedAtMs ?? 0));
  return { saved, examples: await examples(reader), problems };
}

export async function saveExperiment({ name, text, replace, over }: ArgsOf<'experiments.save'>): Promise<boolean> {
  const file = storedAs(fileNameFor(name));
  const saved = await file.read();
  const isExpected = over !== undefined && (saved?.text === over || saved?.text === text);
  if (saved && !replace && !isExpected) return false;
  await file.write({ name, text, savedAt: new Date().toISOString() });
  return true;
}

/** Goes by the name inside each file, since a user may have renamed or copied the files. */
export async function removeExperiment(name: string): Promise<void> {
  for (const file of (await filesIn(libraryFolder(), '.json')).map(storedAs)) {
    if ((await file.read().catch(() => null))?.name === name) await rm(file.path);
  }
}
