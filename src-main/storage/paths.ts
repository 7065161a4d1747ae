import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, posix, win32 } from 'node:path';

/** Where runs, host lists and experiments are kept. */
export function dataFolder(platform = process.platform, env = process.env, home = homedir): string {
  const { VERBSLAB_HOME, APPDATA, XDG_DATA_HOME } = env;
  const paths = platform === 'win32' ? win32 : posix;
  if (VERBSLAB_HOME) return paths.resolve(VERBSLAB_HOME);
  if (platform === 'win32') return paths.join(APPDATA || paths.join(home(), 'AppData', 'Roaming'), 'VerbsLab');
  if (platform === 'darwin') return paths.join(home(), 'Library', 'Application Support', 'VerbsLab');
  return paths.join(XDG_DATA_HOME || paths.join(home(), '.local', 'share'), 'verbslab');
}

/** A file that ships with the program, such as `dist/agent` or `examples`. An installer keeps them beside its asar. */
export function shippedPath(...parts: string[]): string {
  let folder = __dirname;
  // The text worker is itself among an installer's shipped files.
  const isRoot = (): boolean => existsSync(join(folder, 'package.json')) || basename(folder) === 'shipped';
  while (!isRoot() && dirname(folder) !== folder) folder = dirname(folder);
  return join(folder.replace(/app\.asar$/, 'shipped'), ...parts);
}

/** Where a path that begins with `examples/` is among the shipped files. The user's own file of that name comes first. */
export function shippedExample(path: string): string[] {
  return /^examples[/\\]/.test(path) ? [shippedPath(path)] : [];
}
