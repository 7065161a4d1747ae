import { spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

export const projectRoot = join(import.meta.dirname, '..', '..');
export const cliPath = join(projectRoot, 'dist', 'verbslab.cjs');

/** A folder that is removed when the current test ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'verbslab-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

export interface CliOptions {
  env?: Record<string, string>;
  cwd?: string;
  /** A command to start it under, such as `taskset -c 0`. */
  under?: string[];
}

/** Starts the built program, with a data folder of its own unless `env` names one. */
export function startCli(args: string[], { env = {}, cwd = projectRoot, under = [] }: CliOptions = {}) {
  const [command, ...rest] = [...under, process.execPath, cliPath, ...args];
  const child = spawn(command, rest, {
    cwd,
    env: { ...process.env, VERBSLAB_HOME: env.VERBSLAB_HOME ?? scratchFolder(), ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const finished = new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve) =>
    child.on('close', (status) => resolve({ status, ...output })),
  );
  return { child, output, finished };
}

export function cli(args: string[], options?: CliOptions) {
  return startCli(args, options).finished;
}

/** The ids of the records of one kind. A listing keeps its cache beside them, and writes it when it pleases. */
export function recordFolders(home: string, kind: string): string[] {
  return readdirSync(join(home, kind)).filter((name) => !name.startsWith('.'));
}
