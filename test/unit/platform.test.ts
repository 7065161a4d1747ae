import { describe, expect, test } from 'vitest';
import { keyAgentFor } from '../../src-main/hosts/ssh/key-agent.ts';
import { dataFolder } from '../../src-main/storage/paths.ts';
import { keepableName, modeOnHost, onceFileIsFree, refuseUnlessLinux } from '../../src-main/storage/platform.ts';

test.each([
  ['linux', {}, '/home/me', '/home/me/.local/share/verbslab'],
  ['linux', { XDG_DATA_HOME: '/data' }, '/home/me', '/data/verbslab'],
  ['darwin', { XDG_DATA_HOME: '/data' }, '/Users/me', '/Users/me/Library/Application Support/VerbsLab'],
  ['win32', { APPDATA: 'D:\\Roaming' }, 'C:\\Users\\me', 'D:\\Roaming\\VerbsLab'],
  ['win32', { APPDATA: '' }, 'C:\\Users\\me', 'C:\\Users\\me\\AppData\\Roaming\\VerbsLab'],
  ['win32', { VERBSLAB_HOME: 'E:/lab/' }, 'C:\\Users\\me', 'E:\\lab'],
] as const)('the data folder on %s with %j', (platform, env, home, expected) => {
  expect(dataFolder(platform, env, () => home)).toBe(expected);
});

test('what needs Linux names itself, this system and the way out', () => {
  expect(() => refuseUnlessLinux('--slurm', 'linux')).not.toThrow();
  expect(() => refuseUnlessLinux('--slurm', 'darwin')).toThrow(/--slurm needs Linux.*runs macOS.*--hosts/s);
  expect(() => refuseUnlessLinux('A follower', 'win32')).toThrow(/A follower needs Linux.*runs Windows/);
});

test.each([
  ['perf 12:30:05.log', 'perf 12%3A30%3A05.log'],
  ['a%3Ab', 'a%253Ab'],
  ['what?.', 'what%3F%2E'],
  ['aux.txt', '%61ux.txt'],
  ['auxiliary.txt', 'auxiliary.txt'],
])('a fetched %j is kept as %j on Windows, and under its own name elsewhere', (name, onWindows) => {
  expect([keepableName(name, 'win32'), keepableName(name, 'darwin')]).toEqual([onWindows, name]);
});

test('a file sent from Windows can be run, and only by its owner', () => {
  expect([modeOnHost(0o100666, 'win32'), modeOnHost(0o100640, 'darwin')]).toEqual([0o700, 0o640]);
});

describe('a file that another program has open', () => {
  function failing(times: number, code: string) {
    let tries = 0;
    return async () => (++tries > times ? tries : Promise.reject(Object.assign(new Error(`try ${tries}`), { code })));
  }

  test('is waited for on Windows, but not for ever', async () => {
    expect(await onceFileIsFree(failing(2, 'EPERM'), 'win32', [1, 1, 1])).toBe(3);
    await expect(onceFileIsFree(failing(9, 'EBUSY'), 'win32', [1, 1, 1])).rejects.toThrow('try 4');
  });

  test('is not blamed for other errors, nor on other systems', async () => {
    await expect(onceFileIsFree(failing(1, 'ENOSPC'), 'win32')).rejects.toThrow('try 1');
    await expect(onceFileIsFree(failing(1, 'EPERM'), 'linux')).rejects.toThrow('try 1');
  });
});

describe('the key agent', () => {
  const [openSsh, pageant] = ['openssh-ssh-agent', 'pageant.Me.0f3a'];
  const pipe = (name: string) => `\\\\.\\pipe\\${name}`;

  test.each([
    ['darwin', undefined, { SSH_AUTH_SOCK: '/launchd/Listeners' }, [], '/launchd/Listeners'],
    ['darwin', '/vault/agent.sock', { SSH_AUTH_SOCK: '/launchd/Listeners' }, [], '/vault/agent.sock'],
    ['linux', '$OTHER', { SSH_AUTH_SOCK: '/a', OTHER: '/b' }, [], '/b'],
    ['linux', undefined, { SSH_AUTH_SOCK: '' }, [], undefined],
    ['win32', undefined, {}, [pageant, openSsh], pipe(openSsh)],
    ['win32', undefined, {}, ['pageant.you.77aa', pageant], pipe(pageant)],
    ['win32', undefined, {}, ['pageant.you.77aa'], pipe(openSsh)],
    ['win32', 'pageant', {}, [openSsh, pageant], pipe(pageant)],
    ['win32', undefined, { SSH_AUTH_SOCK: 'pageant' }, [openSsh], pipe('pageant.me.*')],
    ['win32', '//./pipe/vault', {}, [openSsh], '//./pipe/vault'],
    ['win32', '$UNSET', {}, [openSsh], undefined],
    ['win32', 'none', {}, [openSsh], undefined],
  ] as const)('on %s with IdentityAgent %s, %j and the pipes %j', (platform, setting, env, pipes, expected) => {
    expect(keyAgentFor(setting, { platform, env, user: 'me', pipes: () => [...pipes] })).toBe(expected);
  });
});
