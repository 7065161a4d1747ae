import { spawn, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = join(dirname(fileURLToPath(import.meta.url)), '..', '..');
export const cacheDir = join(root, '.cache');

/** A failure that the user can mend, shown without a stack trace. */
export class SetupError extends Error {}

// Standard output belongs to the program that `npm start` goes on to run.
export function say(message) {
  process.stderr.write(`${message}\n`);
}

export function findProgram(name) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/sbin'];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

export function succeeds(command, args, options = {}) {
  return spawnSync(command, args, { cwd: root, stdio: ['pipe', 'ignore', 'ignore'], ...options }).status === 0;
}

/** Resolves to the exit status. The command's output goes to standard error unless `stdio` says otherwise. */
export function statusOf(command, args, options = {}) {
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, { cwd: root, stdio: ['ignore', 2, 2], timeout: 1_800_000, ...options });
    child.on('error', (error) => reject(new SetupError(`Could not run ${command}: ${error.message}`)));
    child.on('close', (status) => resolve(status ?? 1));
  });
}

export async function run(command, args, options = {}) {
  const status = await statusOf(command, args, options);
  if (status !== 0) throw new SetupError(`${command} ${args.join(' ').slice(0, 200)} ended with status ${status}.`);
}

export async function main(work) {
  try {
    process.exitCode = (await work()) ?? 0;
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    say(error.message);
    process.exitCode = 1;
  }
}
