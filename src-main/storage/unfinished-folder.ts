// A new run or campaign is put together under a hidden name, so that a crash leaves it whole or leaves it out.
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

const PREFIX = '.new-';
const ABANDONED_MS = 3_600_000;

export function unfinishedNameOf(folder: string): string {
  return join(dirname(folder), PREFIX + basename(folder));
}

/** Those that nobody can still be working on. */
export async function abandonedIn(parent: string): Promise<{ id: string; path: string }[]> {
  const abandoned: { id: string; path: string }[] = [];
  for (const name of (await readdir(parent).catch(() => [])).filter((one) => one.startsWith(PREFIX))) {
    const path = join(parent, name);
    const found = await stat(path).catch(() => null);
    if (found && Date.now() - found.mtimeMs > ABANDONED_MS) abandoned.push({ id: name.slice(PREFIX.length), path });
  }
  return abandoned;
}
