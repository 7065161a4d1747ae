// A host's files as nested objects, which an agent reads in memory or after they were written to disk.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { FileTree } from '../../agent/inventory/host-files.ts';
import { entryOf } from '../../src-shared/common/collections.ts';

/** To an absolute path. Like the kernel's, it reads as a relative one. */
export class Symlink {
  constructor(readonly target: string) {}
}

/** Only root may read it. */
export class Forbidden {}

/** Its output for each list of arguments. For any other it fails. */
export class Program {
  constructor(readonly outputs: Record<string, string>) {}
}

/** Its files' contents are worked out at each reading. */
export class LiveFolder {
  constructor(
    readonly names: readonly string[],
    readonly read: (name: string) => string | number,
  ) {}
}

/** Text and numbers get a line end. Undefined is no entry. */
export type Entry = string | number | Buffer | Symlink | Forbidden | Program | LiveFolder | Folder | undefined;
export interface Folder {
  [name: string]: Entry;
}

const isPlainFolder = (entry: Entry): entry is Folder => entry?.constructor === Object;

function namesIn(entry: Entry): readonly string[] | undefined {
  if (entry instanceof LiveFolder) return entry.names;
  return isPlainFolder(entry) ? Object.keys(entry).filter((name) => entry[name] !== undefined) : undefined;
}

function childOf(entry: Entry, name: string): Entry {
  if (entry instanceof LiveFolder) return entry.names.includes(name) ? entry.read(name) : undefined;
  return isPlainFolder(entry) && Object.hasOwn(entry, name) ? entry[name] : undefined;
}

/** Makes the folders on the way, and follows links. Returns the entry. */
export function put<Put extends Entry>(top: Folder, path: string, entry: Put): Put {
  const names = path.split('/').slice(1);
  let folder = top;
  for (const [depth, name] of names.slice(0, -1).entries()) {
    let next = folder[name] ?? {};
    if (next instanceof Symlink) return put(top, [next.target, ...names.slice(depth + 1)].join('/'), entry);
    if (next instanceof LiveFolder) next = Object.fromEntries(next.names.map((one) => [one, childOf(next, one)]));
    folder = folder[name] = next as Folder;
  }
  folder[names.at(-1) as string] = entry;
  return entry;
}

const MISSING = new Error('ENOENT');
const DENIED = new Error('EACCES');

export function inMemory(top: Folder): FileTree {
  const folders = new Map<string, { entry: Entry; path: string }>([['', { entry: top, path: '' }]]);
  const find = (path: string, follow = true): { entry: Entry; path: string } => {
    const cut = path.lastIndexOf('/');
    const above = entryOf(folders, path.slice(0, cut), () => find(path.slice(0, cut)));
    const entry = childOf(above.entry, path.slice(cut + 1));
    return follow && entry instanceof Symlink ? find(entry.target) : { entry, path: above.path + path.slice(cut) };
  };
  const answer = <Value>(value: Value | undefined | false, entry?: Entry): Promise<Value> =>
    value === undefined || value === false
      ? Promise.reject(entry instanceof Forbidden ? DENIED : MISSING)
      : Promise.resolve(value);
  return {
    read(path) {
      const { entry } = find(path);
      if (Buffer.isBuffer(entry)) return answer(entry.toString());
      return answer((typeof entry === 'string' || typeof entry === 'number') && `${entry}\n`, entry);
    },
    readBytes(path) {
      const { entry } = find(path);
      return answer(Buffer.isBuffer(entry) && entry, entry);
    },
    list: (path) => answer(namesIn(find(path).entry)?.slice()),
    linkTarget(path) {
      const found = find(path, false);
      return answer(found.entry instanceof Symlink && relative(dirname(found.path), found.entry.target));
    },
    realPath(path) {
      const found = find(path);
      return answer(found.entry !== undefined && found.path);
    },
    async access(path, mode) {
      const { entry } = find(path);
      await answer(entry !== undefined && !(entry instanceof Forbidden && mode !== 0), entry);
    },
    run(path, args) {
      const { entry } = find(path);
      return answer(entry instanceof Program && entry.outputs[args.join(' ')]);
    },
  };
}

export function writeToDisk(entry: Entry, root: string, path = '/'): void {
  const onDisk = join(root, path);
  const names = namesIn(entry);
  if (names) {
    mkdirSync(onDisk, { recursive: true });
    for (const name of names) writeToDisk(childOf(entry, name), root, join(path, name));
  } else if (entry instanceof Symlink) {
    symlinkSync(relative(dirname(path), entry.target), onDisk);
  } else if (entry instanceof Program) {
    const cases = Object.entries(entry.outputs).map(([args, output]) => `'${args}') echo '${output}' ;;\n`);
    const script = `#!/bin/sh\ncase "$*" in\n${cases.join('')}*) echo '${basename(path)}: not supported' >&2; exit 1 ;;\nesac\n`;
    writeFileSync(onDisk, script, { mode: 0o755 });
  } else if (entry instanceof Forbidden) {
    writeFileSync(onDisk, '', { mode: 0 });
  } else {
    writeFileSync(onDisk, Buffer.isBuffer(entry) ? entry : `${entry as string}\n`);
  }
}
