// What a lab test imports. Guests boot on first use, and serve all later tests.
import { chmodSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, onTestFinished, vi } from 'vitest';
import { cliPath } from '../support/cli.ts';
import { skipBecause } from '../support/tools.ts';
import { quote } from './harness/guest.mjs';
import { labObstacle } from './harness/image.mjs';
import { bootTwoHosts } from './harness/two-hosts.mjs';

export { quote };

let pair: ReturnType<typeof bootTwoHosts> | undefined;

/** For `describe.skipIf`. */
export function lacksLab(): boolean {
  return skipBecause(labObstacle());
}

function bootedPair() {
  pair ??= bootTwoHosts(inject('labFolder'));
  return pair;
}

/** The first host's guest, for tests that need only one. See `Guest` for `run`, `output` and `counter`. */
export async function labGuest() {
  return (await bootedPair()).hosts[0].guest;
}

/** A zombie has exited. It can linger while Soft-RoCE frees its queue pairs on a link that is down. */
export async function expectNoAgents() {
  for (const { guest } of (await pair)?.hosts ?? []) {
    const living = async () => (await guest.run("ps -u lab -o stat=,pid=,args= | grep -v '^Z'")).stdout;
    await vi.waitFor(async () => expect(await living()).toBe(''), { timeout: 15_000 });
  }
}

/** The two hosts. Call it inside a test: the faults that the test sets on them are mended when it ends. */
export async function labHosts() {
  const lab = await bootedPair();
  onTestFinished(async () => {
    await Promise.all(lab.hosts.map((host) => host.mend()));
  });
  return lab;
}

/** A new folder that this machine and every guest can read and write, at the same path. */
export function sharedFolder(): string {
  const folder = mkdtempSync(join(inject('labFolder'), 'test-'));
  chmodSync(folder, 0o777);
  return folder;
}

/** Runs the built program in the guest, as the unprivileged user unless `options` say otherwise. */
export async function guestCli(args: string[], options = {}) {
  const guest = await labGuest();
  return guest.run(['node', cliPath, ...args].map(quote).join(' '), { unprivileged: true, ...options });
}
