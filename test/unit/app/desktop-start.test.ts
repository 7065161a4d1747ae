// What the window's start does outside Electron, with real shells and scripts.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { connectionError, systemError } from '../../../src-main/hosts/ssh/failures.ts';
import { runWindow } from '../../../src-main/shells/electron/launch.ts';
import { loginEnvironment } from '../../../src-main/shells/electron/login-environment.ts';
import { scratchFolder } from '../../support/cli.ts';

function dockWith(profile: string, SHELL = '/bin/bash') {
  const HOME = scratchFolder();
  writeFileSync(join(HOME, '.profile'), profile);
  return { HOME, SHELL, PATH: '/usr/bin:/bin', VERBSLAB_HOME: '/given' };
}

test.for(['/bin/bash', '/bin/sh'])("%s gives its login's variables whole, whatever else it prints", (shell) => {
  const profile = `echo '{"a": 1}'; export PATH="/opt/tools:$PATH" ODD='two\nlines "é"' VERBSLAB_HOME=/other; trap 'echo Bye' EXIT`;
  const found = loginEnvironment(dockWith(profile, shell), 'darwin');
  expect(found).toMatchObject({ PATH: expect.stringMatching(/^\/opt\/tools:/), ODD: 'two\nlines "é"' });
  expect(Object.keys(found).filter((name) => /^(VERBSLAB|ELECTRON|SHLVL)/.test(name))).toEqual([]);
});

test('no shell is asked in a terminal or on Windows, and one that hangs is given up on', () => {
  const env = dockWith('while :; do :; done');
  expect(loginEnvironment({ ...env, TERM: 'xterm' }, 'darwin')).toEqual({});
  expect(loginEnvironment(env, 'win32')).toEqual({});
  expect(() => loginEnvironment(env, 'darwin', 100)).toThrow(/\/bin\/bash did not give its environment.*ETIMEDOUT/);
});

test('on Windows, Ctrl-C asks the window to quit, and waits while it saves', async () => {
  const folder = scratchFolder();
  const script = `#!/bin/sh
cd '${folder}'
[ "$2" = --quit ] && exec touch asked
touch started
for turn in $(seq 600); do [ -e asked ] || sleep 0.05; done
ls asked > saved`;
  writeFileSync(join(folder, 'electron'), script, { mode: 0o755 });
  vi.stubEnv('ELECTRON_OVERRIDE_DIST_PATH', folder);
  vi.stubEnv('DISPLAY', ':99');
  const ctrlC = new AbortController();
  const ending = runWindow(ctrlC.signal, 'win32');
  await expect.poll(() => existsSync(join(folder, 'started')), { timeout: 20_000 }).toBe(true);
  ctrlC.abort();
  expect(await ending).toEqual({ failure: null });
  expect(readFileSync(join(folder, 'saved'), 'utf8')).toBe('asked\n');
});

test("only on macOS, and only for a missing route, a login's failure names the Local Network setting", () => {
  const route = { label: 'gpu01', hostname: 'gpu01', port: 22, user: 'ops', proxyCommand: undefined };
  const remedies = (platform: NodeJS.Platform, code: string, words: string) =>
    [
      connectionError(route, Object.assign(new Error(words), { code }), platform),
      systemError(route, words, platform),
    ].map(({ problems }) => problems[0].remedy?.includes('Local Network'));
  expect(remedies('darwin', 'EHOSTUNREACH', 'No route to host')).toEqual([true, true]);
  expect(remedies('darwin', 'ENETUNREACH', 'Network is unreachable')).toEqual([false, false]);
  expect(remedies('linux', 'EHOSTUNREACH', 'No route to host')).toEqual([false, false]);
});
