// Finding and reading the files that SSH keeps on this computer.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { readTextFile } from '../../storage/user-file.ts';
import { at } from '../field-values.ts';
import { matchesPatterns } from './patterns.ts';
import { type Directive, type IncludeReader, readDirectives } from './ssh-config.ts';

export function expandHome(path: string): string {
  return /^~($|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : path;
}

export function userSshFolder(): string {
  return join(homedir(), '.ssh');
}

export function systemSshFolder(): string {
  return process.platform === 'win32' ? join(process.env.ProgramData ?? 'C:\\ProgramData', 'ssh') : '/etc/ssh';
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => !name.startsWith('.'))
      .sort();
  } catch {
    return [];
  }
}

function glob(pattern: string): string[] {
  if (!/[*?]/.test(pattern)) return existsSync(pattern) ? [pattern] : [];
  const last = basename(pattern);
  return glob(dirname(pattern))
    .flatMap((folder) =>
      (/[*?]/.test(last) ? namesIn(folder).filter((name) => matchesPatterns([last], name)) : [last]).map((name) =>
        join(folder, name),
      ),
    )
    .filter((path) => existsSync(path));
}

/** A relative Include is looked for in each of `folders`, until one has it. */
function includesFrom(...folders: string[]): IncludeReader {
  return (pattern) => {
    const found =
      folders.map((folder) => glob(resolve(folder, expandHome(pattern)))).find((paths) => paths.length > 0) ?? [];
    return found.filter((path) => statSync(path).isFile()).map((path) => ({ path, text: readTextFile(path) }));
  };
}

/** OpenSSH looks only in ~/.ssh, but a config that was copied elsewhere usually has its parts beside it. */
export function includesFor(path: string): IncludeReader {
  return includesFrom(userSshFolder(), dirname(path));
}

/** Whether ssh would pass over some of the file without a word: a part that lies beside it, or lines that end in CR. */
export function isMisreadBySsh(path: string, directives: readonly Directive[]): boolean {
  if (path !== 'none' && /\r[^\r\n]/.test(readTextFile(path))) return true;
  const count = (folder: string, pattern: string): number => glob(resolve(folder, expandHome(pattern))).length;
  return directives
    .flatMap(({ keyword, words }) => (keyword === 'include' ? words : []))
    .some((pattern) => count(userSshFolder(), pattern) === 0 && count(dirname(path), pattern) > 0);
}

function load(path: string, include: IncludeReader): Directive[] {
  const text = readTextFile(path);
  return at(path, () => readDirectives(text, include));
}

/** The given file alone, as with `ssh -F`. Otherwise the user's file and then the system's. */
export function loadSshConfig(path: string | undefined): Directive[] {
  if (path === 'none') return [];
  if (path !== undefined) return load(path, includesFor(path));
  const included = [join(userSshFolder(), 'config'), join(systemSshFolder(), 'ssh_config')]
    .filter((file) => existsSync(file))
    .map((file) => load(file, includesFrom(dirname(file))));
  return [{ keyword: 'include', words: [], raw: '', place: '', included }];
}
