import { randomBytes } from 'node:crypto';
import { createReadStream, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../../support/cli.ts';
import { cableTo, lacksSshd, processesWith, sshLab } from '../../support/sshd.ts';
import { lacks } from '../../support/tools.ts';
import { connectorFor, limits } from './connecting.ts';

const AWKWARD = [
  'two words',
  `it's "quoted"`,
  '$HOME `id` $(id)',
  'a\\nb\\',
  'line\nbreak',
  '!! * ~ %s',
  'grüße 日本',
  '',
  '-n',
];

const patiently = { timeout: 10_000 };

async function oneHost(options = {}) {
  const lab = sshLab();
  const server = await lab.addHost('a', options);
  return { lab, server, host: await connectorFor(lab).connect('a') };
}

describe.skipIf(lacksSshd() || lacks('tcsh', 'fish'))('a connected host', () => {
  test.each(['sh', 'bash', 'tcsh', 'fish'])(
    'passes arguments and variables unchanged through a noisy %s login',
    async (shell) => {
      const { host } = await oneHost({
        shell,
        sshd: [
          'ForceCommand sh -c \'printf "Welcome"; printf "quota low" >&2; exec "$SHELL" -c "$SSH_ORIGINAL_COMMAND"\'',
        ],
      });
      const script = 'printf "%s\\0" "$@" "$VALUE"; echo oops >&2; exit 3';
      const outcome = await host.run(['sh', '-c', script, 'sh', ...AWKWARD], {
        ...limits,
        env: { VALUE: AWKWARD.join() },
      });
      expect(outcome).toEqual({
        status: 3,
        signal: null,
        stdout: [...AWKWARD, AWKWARD.join(), ''].join('\0'),
        stderr: 'oops\n',
      });
    },
  );

  test('kills a command and its children when its time is up', async () => {
    const { host, server } = await oneHost();
    const running = host.run(['sh', '-c', 'sh -c "sleep 600; :" "$0" & wait', server.home], { timeoutMs: 1500 });
    running.catch(() => {});
    await expect.poll(() => processesWith(server.home).length, patiently).toBe(2);
    await expect(running).rejects.toThrow('a: sh took more than 1.5 s.');
    await expect.poll(() => processesWith(server.home)).toEqual([]);
  });

  test('lets an interrupted command tidy up, and then kills what does not leave', async () => {
    const { host, server } = await oneHost();
    const stop = new AbortController();
    const script = 'trap "touch tidied" TERM; touch begun; while :; do sleep 0.1; done';
    const running = host.run(['sh', '-c', script, server.home], { ...limits, signal: stop.signal });
    await expect.poll(() => readdirSync(server.home), patiently).toEqual(['begun']);
    stop.abort();
    await expect(running).rejects.toThrow('Interrupted');
    expect(readdirSync(server.home).sort()).toEqual(['begun', 'tidied']);
    expect(processesWith(server.home)).toEqual([]);
  });

  test('runs more commands at once than sshd allows on one connection', async () => {
    const { host } = await oneHost({ sshd: ['MaxSessions 2'] });
    const numbers = Array.from({ length: 12 }, (_, index) => String(index));
    const outcomes = await Promise.all(
      numbers.map((number) => host.run(['sh', '-c', `sleep 0.2; printf ${number}`], limits)),
    );
    expect(outcomes.map(({ stdout }) => stdout)).toEqual(numbers);
  });

  test('copies a file both ways with no SFTP, keeping its permissions', async () => {
    const { host, server } = await oneHost();
    const [folder, content, name] = [scratchFolder(), randomBytes(5_000_000), `new dir/it's "$here"`];
    writeFileSync(join(folder, 'out'), content, { mode: 0o750 });
    await host.upload(join(folder, 'out'), name, limits);
    expect(statSync(join(server.home, name)).mode & 0o777).toBe(0o750);
    await host.download(`~/${name}`, join(folder, 'back'), limits);
    expect(readFileSync(join(folder, 'back')).equals(content)).toBe(true);
  });

  test('leaves no part of a file that could not be copied', async () => {
    const { host } = await oneHost({ homeSize: '64k' });
    const folder = scratchFolder();
    writeFileSync(join(folder, 'big'), randomBytes(5_000_000));
    await expect(host.upload(join(folder, 'big'), 'big', limits)).rejects.toThrow('No space left on device');
    expect((await host.run(['ls', '-A'], limits)).stdout).toBe('');
    await expect(host.download('absent', join(folder, 'absent'), limits)).rejects.toThrow('No such file');
    await expect(host.download('/etc/passwd', join(folder, 'no', 'folder'), limits)).rejects.toThrow('ENOENT');
    expect(readdirSync(folder)).toEqual(['big']);
  });

  test.each([
    ['its own', 'a', /^a: the SSH connection was lost/],
    ["its jump host's", 'gate', /^a: the SSH connection was lost: the connection to its jump host ended/],
  ])(
    'reports the cut of %s connection while it is busy, and connects again for the next command',
    async (_, victim, cause) => {
      const lab = sshLab();
      const [a, gate] = await lab.addHosts(['a', 'gate'], { sshd: ['AllowTcpForwarding yes'] });
      const cable = await cableTo(lab, victim === 'a' ? a : gate);
      const host = await connectorFor(lab).connect({ name: 'a', jump: victim === 'a' ? 'none' : 'gate' });
      const session = await host.start('exec cat');
      const running = host.run(['cat'], { ...limits, input: createReadStream('/dev/zero') });
      await expect.poll(cable.sentBytes, patiently).toBeGreaterThan(1_000_000);
      cable.cut();
      await expect(running).rejects.toThrow(cause);
      expect(() => session.stdin.end('too late')).not.toThrow();
      expect((await host.run(['echo', 'back'], limits)).stdout).toBe('back\n');
    },
  );
});
