import { execFile } from 'node:child_process';
import { cpSync, readdirSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { findProgram } from '../../../scripts/lib/shell.mjs';
import { projectRoot, scratchFolder } from '../../support/cli.ts';
import { oneFlow, pattern, runArguments, savedRun } from '../../support/experiments.mjs';
import type { sshLab } from '../../support/sshd.ts';

type Lab = ReturnType<typeof sshLab>;

interface RunOptions {
  groupSize?: number;
  seconds?: number;
  flags?: string[];
  env?: Record<string, string>;
  /** The folder of another copy of the program. */
  install?: string;
}

/** Light traffic from follower 0 to follower 1 on these hosts. */
export function runOn(lab: Lab, hosts: string, { groupSize = 2, seconds = 0.2, flags = [] }: RunOptions = {}) {
  const scratch = scratchFolder();
  const experiment = { groupSize, patterns: [pattern({ ...oneFlow, seconds, opsPerSecond: 1000 })] };
  return {
    args: [...runArguments(scratch, experiment), ...lab.target(hosts), ...flags],
    saved: () => savedRun(scratch),
  };
}

export async function run(lab: Lab, hosts: string, { env, install = projectRoot, ...options }: RunOptions = {}) {
  const { args, saved } = runOn(lab, hosts, options);
  const program = join(install, 'dist', 'verbslab.cjs');
  const { code, stdout, stderr } = await promisify(execFile)(process.execPath, [program, ...args], {
    env: { ...process.env, ...lab.env, ...env },
    timeout: 280_000,
  }).catch((failure) => failure);
  return { status: code === undefined ? 0 : code, stdout, stderr, ...saved() };
}

/** A copy of the built program, which a test may damage. Its only addon is the one built for this computer. */
export function copyOfInstall(): string {
  const folder = scratchFolder();
  for (const path of ['package.json', 'native', 'dist/agent', 'dist/verbslab.cjs', 'dist/verbslab-program.cjs']) {
    cpSync(join(projectRoot, path), join(folder, path), {
      recursive: true,
      filter: (from) => basename(from) !== 'prebuilt',
    });
  }
  return folder;
}

/** A folder for PATH with the basic tools, and so with no Node and no compiler. */
export function bareTools(...without: string[]): string {
  const folder = scratchFolder();
  const tools = 'sh cat chmod dirname gzip head id ln mkdir mv rm sleep tail tr uname wc'.split(' ');
  for (const tool of tools.filter((one) => !without.includes(one))) symlinkSync(findProgram(tool), join(folder, tool));
  return folder;
}

/** What kinds of thing are in our folder on a host: agent, node, ready... */
export function kindsIn(root: string): string[] {
  return readdirSync(root)
    .map((name) => name.split('-')[0])
    .sort();
}
