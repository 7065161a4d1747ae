import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { cacheDir, findProgram } from '../../../scripts/lib/shell.mjs';
import { DOWNLOADED_NODE } from '../../../src-main/hosts/deploy/node-runtime.ts';
import { shellWord } from '../../../src-main/hosts/remote/host-session.ts';
import { cli, projectRoot, scratchFolder } from '../../support/cli.ts';
import { nullVerbsLibrary } from '../../support/null-verbs.ts';
import { cableTo, freePort, lacksSshd, PASSWORD, sshLab } from '../../support/sshd.ts';
import { lacks } from '../../support/tools.ts';
import { bareTools, copyOfInstall, kindsIn, run } from './running.ts';

function program(path: string, script: string): string {
  writeFileSync(path, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return path;
}

/** Laid out like an official archive. Its Node only starts the real one, and so is quick to send. */
function nodeArchive(): string {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'node-linux', 'bin'), { recursive: true });
  program(join(folder, 'node-linux', 'bin', 'node'), `exec ${process.execPath} "$@"`);
  execFileSync('tar', ['-czf', 'node.tar.gz', 'node-linux'], { cwd: folder });
  return join(folder, 'node.tar.gz');
}

/**
 * Compiles addon.cc and links for real. Any other source must be ours unchanged and must find all its headers, and
 * is then given the object that the build made of it.
 */
function cachingCompiler(): string {
  return program(
    join(scratchFolder(), 'c++'),
    `for word; do case $before in -c) source=$word ;; -o) object=$word ;; esac; before=$word; done
    case $source in '' | */addon.cc) exec c++ "$@" -O0 ;; esac
    c++ "$@" -M && cmp "$source" ${shellWord(projectRoot)}/"$source" &&
    cp ${shellWord(join(cacheDir, 'objects', 'addon'))}/"$source.o" "$object"`,
  );
}

function expectPassed(ending: Awaited<ReturnType<typeof run>>): void {
  expect(ending.status, ending.stderr).toBe(0);
  expect(ending.record.cluster.operations).toBeGreaterThan(0);
}

const aliasesOf = ({ record }: Awaited<ReturnType<typeof run>>) => record.followers.map(({ alias }) => alias);

describe.skipIf(lacksSshd() || lacks('tcsh', 'fish'))('a run over SSH', () => {
  test('deploys to noisy csh and fish logins in an awkward folder, sends nothing the second time, and cleans up', async () => {
    const lab = sshLab();
    const [csh, fish] = await Promise.all([
      lab.addHost('csh', { shell: 'tcsh' }),
      lab.addHost('fish', { shell: 'fish' }),
    ]);
    writeFileSync(join(csh.home, '.cshrc'), 'echo -n "Welcome to the lab"\n');
    mkdirSync(join(fish.home, '.config', 'fish'), { recursive: true });
    writeFileSync(join(fish.home, '.config', 'fish', 'config.fish'), 'seq 20000; echo "quota low" >&2\n');
    const cable = await cableTo(lab, csh);
    const place = `it's a "dir" $HOME \`id\` !! \\ *`;
    const flags = ['--remote-dir', `~/${place}`];

    const first = await run(lab, 'csh,fish,unused.invalid', { flags });
    expectPassed(first);
    expect(aliasesOf(first)).toEqual(['csh', 'fish']);
    expect(first.stdout + first.stderr).toContain('Using the first 2 of 3 hosts (csh, fish)');
    expect(readdirSync(join(first.folder, 'logs'))).toHaveLength(2);
    const coldBytes = cable.sentBytes();
    expect(coldBytes).toBeGreaterThan(100_000);

    expectPassed(await run(lab, 'csh,fish', { flags }));
    expect(cable.sentBytes() - coldBytes).toBeLessThan(30_000);
    expect(csh.logged('Accepted publickey')).toBe(2);

    writeFileSync(join(csh.home, place, 'mine'), '');
    const cleaned = await cli(['hosts', 'clean', 'csh,fish', '--ssh-config', lab.sshConfig, ...flags], {
      env: lab.env,
    });
    expect(cleaned.status).toBe(0);
    expect([csh, fish].map(({ home }) => readdirSync(join(home, place)))).toEqual([['mine'], []]);
  });

  test('goes through a jump host with a password from SSH_ASKPASS, which is written nowhere', async () => {
    const lab = sshLab();
    await lab.addHost('gate', { sshd: ['AllowTcpForwarding yes'] });
    await lab.addHosts(['a', 'b'], { known: false, keys: [], sshd: ['PasswordAuthentication yes'] });
    const askpass = program(
      join(scratchFolder(), 'ask'),
      `echo "$1" >>"$0.log"; case $1 in *yes/no*) echo yes ;; *) echo '${PASSWORD}' ;; esac`,
    );
    const ending = await run(lab, 'a,b jump=gate', { env: { SSH_ASKPASS: askpass, SSH_ASKPASS_REQUIRE: 'force' } });
    expectPassed(ending);
    expect(readFileSync(`${askpass}.log`, 'utf8').match(/yes\/no|Password for/g)).toEqual(['yes/no', 'Password for']);
    expect(ending.stdout + ending.stderr).not.toContain(PASSWORD);
    expect(() => execFileSync('grep', ['-rq', PASSWORD, lab.folder, ending.folder])).toThrow(
      expect.objectContaining({ status: 1 }),
    );
  });

  test('puts twelve followers on one host', async () => {
    const lab = sshLab();
    const host = await lab.addHost('a');
    const ending = await run(lab, 'a followers=12', { groupSize: 12 });
    expectPassed(ending);
    expect(aliasesOf(ending)).toEqual(Array.from({ length: 12 }, (_, index) => `a/${index}`));
    expect(host.agents()).toEqual([]);
  });

  test('with the device "all", asks each host for its adapters', async () => {
    const lab = sshLab();
    await lab.addHost('a', { env: { VERBSLAB_LIBIBVERBS: await nullVerbsLibrary() } });
    await lab.addHost('none', { env: { VERBSLAB_LIBIBVERBS: join(lab.folder, 'absent.so') } });
    const flags = ['--device', 'all'];
    const ending = await run(lab, 'a followers=2', { flags });
    expectPassed(ending);
    expect(ending.record.devices).toEqual(['null0']);
    expect(await run(lab, 'a', { flags })).toMatchObject({ status: 2, stderr: expect.stringContaining('only 1 host') });
    expect((await run(lab, 'a,none', { flags })).stderr).toContain(
      'none: no RDMA adapter was found, and no verbs library',
    );
  });

  test('brings its own Node once to hosts that have none and share a home, and mends a damaged agent', async () => {
    const lab = sshLab();
    const hosts = await lab.addHosts(['a', 'b'], { path: bareTools('gzip'), home: scratchFolder() });
    const cables = await Promise.all(hosts.map((host) => cableTo(lab, host)));
    expectPassed(await run(lab, 'a,b'));
    const { root } = hosts[0];
    expect(kindsIn(root)).toEqual(['agent', 'id', 'node', 'ready']);
    expect(cables.filter((cable) => cable.sentBytes() > 10_000_000)).toHaveLength(1);

    truncateSync(join(root, readdirSync(root).sort()[0], 'agent.cjs'), 5000);
    expectPassed(await run(lab, 'a,b'));
  });

  test('passes over an old Node for the one that the user names', async () => {
    const lab = sshLab();
    const path = bareTools();
    program(join(path, 'node'), 'echo v12.22.9');
    const host = await lab.addHost('a', { path });
    expectPassed(await run(lab, 'a followers=2', { flags: ['--node-runtime', nodeArchive()] }));
    expect(kindsIn(host.root)).toContain('node');
  });

  test('downloads Node for another architecture, checks it and keeps it, and sends the addon prebuilt for that', async () => {
    const [lab, install, path] = [sshLab(), copyOfInstall(), bareTools('uname')];
    program(join(path, 'uname'), `[ "$1" = -m ] && echo s390x || ${findProgram('uname')} "$@"`);
    const host = await lab.addHost('a', { path });
    const prebuilt = join(install, 'dist', 'agent', 'prebuilt', 'linux-s390x');
    mkdirSync(prebuilt, { recursive: true });
    renameSync(join(install, 'dist', 'agent', 'verbslab.node'), join(prebuilt, 'verbslab.node'));
    const archive = readFileSync(nodeArchive());
    const sums = `${createHash('sha256').update(archive).digest('hex')}  node-${DOWNLOADED_NODE}-linux-s390x.tar.gz\n`;
    let served = archive.subarray(1);
    const mirror = createServer((request, response) =>
      response.end(request.url?.endsWith('SHASUMS256.txt') ? sums : served),
    );
    onTestFinished(() => void mirror.close());
    await once(mirror.listen(0, '127.0.0.1'), 'listening');
    const env = { VERBSLAB_NODE_MIRROR: `http://127.0.0.1:${(mirror.address() as AddressInfo).port}` };

    const refused = await run(lab, 'a followers=2', { install, env });
    expect(refused.stderr).toMatch(/a: has no Node on its PATH.*does not match its checksum.*--node-runtime/);
    served = archive;
    // Nothing listens at the mirror's address, so only a proxy can answer for it.
    const [proxy, nowhere] = [env.VERBSLAB_NODE_MIRROR, `127.0.0.1:${await freePort()}`];
    const proxied = (scheme: string) => ({
      VERBSLAB_NODE_MIRROR: `${scheme}://${nowhere}`,
      [`${scheme}_proxy`]: proxy,
      no_proxy: '',
    });
    mirror.on('connect', (_, socket) => socket.end('HTTP/1.1 407 Who are you\r\n\r\n'));
    expect((await run(lab, 'a followers=2', { install, env: proxied('https') })).stderr).toMatch(
      /Proxy response \(407\)/,
    );
    expectPassed(await run(lab, 'a followers=2', { install, env: proxied('http') }));
    rmSync(host.root, { recursive: true });
    expectPassed(await run(lab, 'a followers=2', { install }));
  });

  test('builds the addon on a host where it does not load, or says what is missing', { timeout: 300_000 }, async () => {
    const [lab, install, path] = [sshLab(), copyOfInstall(), bareTools()];
    writeFileSync(join(install, 'dist', 'agent', 'verbslab.node'), 'not for this host');
    program(join(path, 'node'), `exec ${process.execPath} "$@"`);
    const [builder] = await Promise.all([
      lab.addHost('builder', { env: { CXX: cachingCompiler() } }),
      lab.addHost('bare', { path }),
    ]);
    expect((await run(lab, 'bare followers=2', { install })).stderr).toMatch(
      /bare: the prebuilt addon does not load .*no C\+\+ compiler.*Install g\+\+.*portable addon/s,
    );
    expectPassed(await run(lab, 'builder followers=2', { install }));
    expect(kindsIn(builder.root)).toEqual(['agent', 'built', 'id', 'ready', 'sources']);
  });

  test('names every bad host with its own cause, and leaves no agent on the good one', async () => {
    const lab = sshLab();
    const [good, changed] = await Promise.all([
      lab.addHost('good'),
      lab.addHost('changed', { known: false }),
      lab.addHost('unknown', { known: false }),
      lab.addHost('password', { keys: [], sshd: ['PasswordAuthentication yes'] }),
      lab.addHost('full', { homeSize: '64k' }),
    ]);
    writeFileSync(lab.knownHosts, `${changed.knownAs} ${lab.publicKey}\n`, { flag: 'a' });
    lab.configure(`Host closed\n HostName 127.0.0.1\n Port ${await freePort()}`);
    const { status, record } = await run(lab, 'good,changed,unknown,password,full,closed', { groupSize: 6 });
    expect(status).toBe(1);
    expect(record.problems.map(({ host, kind, message, remedy }) => `${host} ${kind}: ${message} ${remedy}`)).toEqual([
      expect.stringMatching(/^changed ssh: its host key has changed/),
      expect.stringMatching(/^unknown ssh: its host key is unknown .*SHA256:.*--accept-new-host-keys/),
      expect.stringMatching(/^password ssh: wants a password .*no terminal.*--identity/),
      expect.stringMatching(/^full resources: uploading the agent failed, because the disk .* is full.*--remote-dir/),
      expect.stringMatching(/^closed ssh: the connection .* was refused/),
    ]);
    expect(good.agents()).toEqual([]);
  });

  test('refuses too few hosts with both numbers, before it connects', async () => {
    const lab = sshLab();
    const [host] = await lab.addHosts(['a', 'b']);
    expect(await run(lab, 'a,b', { groupSize: 3 })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('group_size is 3, but the list has only 2 hosts'),
    });
    expect(host.logged('Connection from')).toBe(0);
    expect(existsSync(host.root)).toBe(false);
  });
});
