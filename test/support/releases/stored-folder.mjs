// A release's stored folder: `data` is its data folder, `out` has what --out made, and `files` the user's own files.
import { mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const releasesFolder = join(import.meta.dirname, '..', '..', 'fixtures', 'releases');

/** Stands for the folder's own path in stored files and answers. */
export const ROOT = '/@root';

// Git keeps no times, and a file that was written just now would be taken for a living leader's.
const WRITTEN_AT = new Date('2020-01-01T00:00:00Z');

export function copyEdited(from, to, edit) {
  for (const name of readdirSync(from, { recursive: true })) {
    if (!statSync(join(from, name)).isFile()) continue;
    const path = join(to, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, edit(readFileSync(join(from, name), 'utf8')));
    utimesSync(path, WRITTEN_AT, WRITTEN_AT);
  }
}

/** Copies the folder to `root`. Returns the ids of its records, by the names that questions use. */
export function unpack(release, root) {
  copyEdited(join(releasesFolder, release, 'folder'), root, (text) => text.replaceAll(ROOT, root));
  return JSON.parse(readFileSync(join(releasesFolder, release, 'ids.json'), 'utf8'));
}

/** Makes the stored cache of headings hold for the copy, as it does in a folder that never moved. */
export function revalidateHeadings(root) {
  const path = join(root, 'data', 'runs', '.headings.json');
  const cache = JSON.parse(readFileSync(path, 'utf8'));
  for (const [folder, entry] of Object.entries(cache.headings)) {
    const { size, mtimeMs } = statSync(join(folder, 'run.json'));
    entry.stamp = `${size}/${mtimeMs}`;
  }
  writeFileSync(path, JSON.stringify(cache));
}
