import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { cacheDir, root } from './shell.mjs';

/** Every file at or under the given paths, sorted. Relative paths start at the project's root. */
export function filesUnder(...paths) {
  return paths
    .map((path) => resolve(root, path))
    .filter((path) => existsSync(path))
    .flatMap((path) =>
      statSync(path).isDirectory() ? filesUnder(...readdirSync(path).map((name) => join(path, name))) : [path],
    )
    .sort((a, b) => (a < b ? -1 : 1));
}

/** Runs `work` unless its outputs exist and were made from these same inputs. Says whether it ran. */
export async function whenChanged(name, { inputs, outputs, settings = '' }, work) {
  const hash = createHash('sha256').update(settings.replaceAll(root, ''));
  for (const file of filesUnder(...inputs)) hash.update(relative(root, file)).update(readFileSync(file));
  const digest = hash.digest('hex');
  const stamp = join(cacheDir, 'stamps', name.replaceAll(/[^\w.-]/g, '_'));
  const built = outputs.every((output) => existsSync(resolve(root, output)));
  if (built && existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return false;
  rmSync(stamp, { force: true });
  await work();
  mkdirSync(join(cacheDir, 'stamps'), { recursive: true });
  writeFileSync(stamp, digest);
  return true;
}
