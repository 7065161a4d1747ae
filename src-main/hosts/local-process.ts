// An agent's process on this computer. This file imports little, so that it can run before the program has loaded.

import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { shippedPath } from '../storage/paths.ts';

/** One that has waited longer may be about to give up on its leader. */
const FRESH_MS = 5000;

let spares: ChildProcessWithoutNullStreams[] = [];

function spawnAgent(env: Readonly<Record<string, string>>): ChildProcessWithoutNullStreams {
  // In a process group of its own, so that a terminal's Ctrl-C reaches only the leader, which then saves results.
  const child = spawn(process.execPath, [shippedPath('dist', 'agent', 'agent.cjs'), '--stdio'], {
    env: { ...process.env, ...env, ELECTRON_RUN_AS_NODE: '1' },
    detached: true,
  });
  // Its end tells why a write failed.
  child.stdin?.on('error', () => {});
  return child;
}

function keepAlive(child: ChildProcessWithoutNullStreams, how: 'ref' | 'unref'): void {
  for (const handle of [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])]) handle[how]();
}

function dismissSpares(): void {
  for (const child of spares.splice(0)) child.kill();
}

/** Lets agents load while the leader does, which takes them about as long. Those that nobody takes are ended. */
export function startSpareAgents(count: number): void {
  for (let index = 0; index < count; index++) {
    const child = spawnAgent({});
    // Whoever then needs an agent starts another, and reports why that fails.
    const forget = (): void => void (spares = spares.filter((one) => one !== child));
    child.once('error', forget).once('exit', forget);
    if (child.pid === undefined) return;
    keepAlive(child, 'unref');
    spares.push(child);
  }
  setTimeout(dismissSpares, FRESH_MS).unref();
  process.once('exit', dismissSpares);
}

export function agentProcess(env: Readonly<Record<string, string>>): ChildProcessWithoutNullStreams {
  const spare = Object.keys(env).length === 0 ? spares.shift() : undefined;
  if (spare) keepAlive(spare, 'ref');
  return spare ?? spawnAgent(env);
}
