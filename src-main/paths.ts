import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

/** Where runs, host lists and experiments are kept. */
export function dataFolder(): string {
  const { VERBSLAB_HOME, APPDATA, XDG_DATA_HOME } = process.env;
  if (VERBSLAB_HOME) return resolve(VERBSLAB_HOME);
  if (process.platform === 'win32') return join(APPDATA ?? join(homedir(), 'AppData', 'Roaming'), 'VerbsLab');
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'VerbsLab');
  return join(XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'verbslab');
}

/** A file that ships with the program, such as `dist/agent` or `examples`. It is never inside an asar archive. */
export function shippedPath(...parts: string[]): string {
  let folder = __dirname;
  while (!existsSync(join(folder, 'package.json')) && dirname(folder) !== folder) folder = dirname(folder);
  return join(folder.replace(/app\.asar$/, 'app.asar.unpacked'), ...parts);
}
