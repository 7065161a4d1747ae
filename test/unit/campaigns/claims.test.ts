import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, expect, test, vi } from 'vitest';
import { claimHosts } from '../../../src-main/session/host-claims.ts';
import { whileClaimed } from '../../../src-main/storage/claims.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { scratchFolder } from '../../support/cli.ts';

beforeEach(() => {
  vi.stubEnv('VERBSLAB_HOME', scratchFolder());
  return () => void vi.unstubAllEnvs();
});

test('claimants that start together never share a key, and never deadlock', async () => {
  const held = new Set<string>();
  const wishes = ['ab', 'bc', 'ca', 'a', 'cb', 'ba'].map((keys) => keys.split(''));
  const clashes = await Promise.all(
    wishes.map((keys) =>
      whileClaimed({ keys, purpose: 'a test', timeoutMs: 25_000, tooLate: () => inputError('late') }, async () => {
        const clash = keys.some((key) => held.has(key));
        for (const key of keys) held.add(key);
        await sleep(20);
        for (const key of keys) held.delete(key);
        return clash;
      }),
    ),
  );
  expect(clashes).not.toContain(true);
});

test('a host is known under its other names, and other hosts stay free', async () => {
  vi.stubEnv('VERBSLAB_HOST_WAIT_SECONDS', '0');
  const options = { signal: new AbortController().signal, onEvent: () => {}, purpose: 'the first' };
  const at = (hostname: string, port: number) => [{ name: 'alias', ssh: { hostname, port, direct: true } }];
  const first = await claimHosts([{ name: 'localhost' }], options);
  await expect(claimHosts(at('127.0.0.1', 22), options)).rejects.toThrow(/alias, in use by the first \(process \d+\)/);
  await (await claimHosts(at('127.0.0.1', 2201), options)).release();
  await first.release();
  await (await claimHosts(at('127.0.0.1', 22), options)).release();
});
