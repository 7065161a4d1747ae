// Logins that only the system's ssh can make, and those that wait for a person.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { cli, cliPath, scratchFolder } from '../../support/cli.ts';
import { freePort, lacksSshd, makeKey, PASSWORD, processesWith, sshLab, USER } from '../../support/sshd.ts';
import { connectorFor, limits } from './connecting.ts';
import { run, runOn } from './running.ts';

type Lab = ReturnType<typeof sshLab>;

const forwards = { sshd: ['AllowTcpForwarding yes'] };
const byPassword = { keys: [], sshd: ['PasswordAuthentication yes'] };
const clients = ['builtin', 'system'] as const;

/** Signs a key, and returns the options of a host that lets in nothing else. */
function certify(lab: Lab, key: string, ...flags: string[]) {
  const authority = join(lab.folder, 'ca');
  makeKey(authority);
  execFileSync('ssh-keygen', ['-q', '-s', authority, '-I', 'id', '-n', USER, ...flags, `${key}.pub`]);
  return { keys: [], sshd: [`TrustedUserCAKeys ${authority}.pub`, 'AllowTcpForwarding yes'] };
}

async function started(program: string, args: string[], socket: string) {
  const child = spawn(program, args, { stdio: 'ignore' });
  onTestFinished(() => void child.kill());
  await expect.poll(() => existsSync(socket), { timeout: 20_000 }).toBe(true);
  return child;
}

describe.skipIf(lacksSshd())("the system's ssh is taken, with no failed login first, for", () => {
  test('a certificate in the key agent: one login serves the deployment and every follower', async () => {
    const lab = sshLab();
    const [key, socket] = [join(lab.folder, 'held'), join(lab.folder, 'agent')];
    makeKey(key);
    const host = await lab.addHost('gpu+1', certify(lab, key));
    await started('ssh-agent', ['-D', '-a', socket], socket);
    execFileSync('ssh-add', ['-q', key], { env: { ...process.env, SSH_AUTH_SOCK: socket } });
    for (const ending of ['', '.pub', '-cert.pub']) rmSync(key + ending);
    lab.configure('RequestTTY force\nRemoteCommand tmux\nForwardAgent yes');
    const { status, stderr, record } = await run(lab, 'gpu+1 followers=2', { env: { SSH_AUTH_SOCK: socket } });
    expect(status, stderr).toBe(0);
    expect(record.cluster.operations).toBeGreaterThan(0);
    expect([host.logged('Connection from'), host.logged('Accepted publickey')]).toEqual([1, 1]);
    expect(processesWith(lab.sshConfig)).toEqual([]);
  });

  test('a CertificateFile, also at a jump host, which is logged in to once', async () => {
    const lab = sshLab();
    const certified = certify(lab, lab.identity);
    renameSync(`${lab.identity}-cert.pub`, join(lab.folder, 'issued'));
    const [gate, a] = await lab.addHosts(['gate', 'a'], certified);
    await lab.addHost('b');
    lab.configure(`Host gate a\n CertificateFile ${lab.folder}/issued\nHost a b\n ProxyJump gate`);
    expect(await connectorFor(lab).tryAll('a', 'b')).toEqual([USER, USER]);
    expect([gate.logged('Connection from'), a.logged('Connection from')]).toEqual([1, 1]);
  });

  test('a host certificate, which must come from the known authority', async () => {
    const lab = sshLab();
    const [known] = await Promise.all(
      ['signed', 'forged'].map(async (name) => {
        const [key, authority] = [join(lab.folder, `${name}-key`), join(lab.folder, `${name}-ca`)];
        makeKey(key);
        const line = `@cert-authority *127.0.0.1* ${makeKey(authority)}\n`;
        execFileSync('ssh-keygen', ['-q', '-h', '-s', authority, '-I', name, '-n', '127.0.0.1', `${key}.pub`]);
        await lab.addHost(name, { known: false, sshd: [`HostKey ${key}`, `HostCertificate ${key}-cert.pub`] });
        return line;
      }),
    );
    writeFileSync(lab.knownHosts, known);
    const user = connectorFor(lab);
    expect(await user.tryAll('signed', 'forged')).toEqual([
      USER,
      expect.stringMatching(/^forged: its host key is unknown/),
    ]);
    expect(user.keyQuestions.flat().map(({ host }) => host)).toEqual(['forged']);
  });

  test('a live ControlMaster, which is left running', async () => {
    const lab = sshLab();
    const host = await lab.addHost('a');
    lab.configure(`ControlPath ${lab.folder}/master-%n`);
    const master = await started('ssh', ['-F', lab.sshConfig, '-M', '-N', 'a'], join(lab.folder, 'master-a'));
    rmSync(lab.identity);
    const { status, stdout } = await cli(['hosts', 'clean', 'a', '--ssh-config', lab.sshConfig], { env: lab.env });
    expect([status, stdout]).toEqual([0, 'a: nothing to remove\n']);
    expect([host.logged('Connection from'), master.exitCode]).toEqual([1, null]);
  });
});

describe.skipIf(lacksSshd())("the system's ssh", () => {
  test('is tried where the built-in client shares no algorithm with the host', async () => {
    const lab = sshLab();
    await lab.addHost('a', { sshd: ['KexAlgorithms sntrup761x25519-sha512@openssh.com'] });
    expect(await connectorFor(lab).tryAll('a')).toEqual([USER]);
  });

  test('says why a login failed', async () => {
    const lab = sshLab();
    await lab.addHost('expired', certify(lab, lab.identity, '-V', '-2w:-1w'));
    await lab.addHost('barred', { sshd: ['ForceCommand echo For file transfer only'] });
    const changed = await lab.addHost('changed', { known: false });
    writeFileSync(lab.knownHosts, `${changed.knownAs} ${lab.publicKey}\n`, { flag: 'a' });
    lab.configure('StrictHostKeyChecking no');
    const closed = { name: 'closed', hostname: '127.0.0.1', port: await freePort() };
    expect(await connectorFor(lab).tryAll('expired', 'barred', 'changed', closed)).toEqual([
      expect.stringMatching(/^expired: refused the login.*Permission denied.*has not expired/),
      expect.stringMatching(/^barred: the login ended before it ran our command, saying "For file transfer only/),
      expect.stringMatching(/^changed: its host key has changed.*known_hosts:3/),
      expect.stringMatching(/^closed: the connection was refused/),
    ]);
    expect(changed.logged('Accepted')).toBe(0);
  });

  test("tells a command's own status and signal from a lost connection, also beyond MaxSessions", async () => {
    const lab = sshLab();
    await lab.addHost('a', { sshd: ['MaxSessions 2'] });
    const host = await connectorFor(lab, { client: 'system' }).connect('a');
    const sh = (script: string) => host.run(['sh', '-c', script], limits);
    expect(await Promise.all([sh('printf out; printf -- --verbs >&2; exit 255'), sh('kill -9 $$')])).toEqual([
      { status: 255, signal: null, stdout: 'out', stderr: '--verbs' },
      { status: null, signal: 'SIGKILL', stdout: '', stderr: '' },
    ]);
  });

  test('is kept with a run for its repetition, and is missed by name', async () => {
    const lab = sshLab();
    await lab.addHost('a');
    const { folder, status } = await run(lab, 'a followers=2', { flags: ['--ssh-client', 'system'] });
    const again = await cli(['rerun', folder], { env: { ...lab.env, PATH: scratchFolder() } });
    expect([status, again.status, again.stderr]).toEqual([0, 1, expect.stringContaining('has no ssh on its PATH')]);
  });
});

describe.skipIf(lacksSshd()).each(clients)('the %s client', (client) => {
  test('quotes a banner in a refusal', async () => {
    const lab = sshLab();
    writeFileSync(join(lab.folder, 'banner'), 'You have no active jobs\non this node');
    await lab.addHost('a', { sshd: [`Banner ${lab.folder}/banner`, `DenyUsers ${USER}`] });
    expect(await connectorFor(lab, { client }).tryAll('a')).toEqual([
      expect.stringMatching(/^a: refused the login.*said: "You have no active jobs on this node/),
    ]);
  });

  test('asks again after a refused password where the user can decide, and stops at a cancel', async () => {
    const lab = sshLab();
    const hosts = await lab.addHosts(['a', 'b'], byPassword);
    const user = connectorFor(lab, { client, asksAgain: true, answers: ['mistyped', PASSWORD] });
    expect(await user.tryAll('a', 'b')).toEqual([USER, USER]);
    expect(user.questions.map(({ text }) => /refused that password/.test(text))).toEqual([false, true]);
    const outcomes = await connectorFor(lab, { client, asksAgain: true, answers: ['mistyped'] }).tryAll('a', 'b');
    expect(outcomes.join()).toMatch(/refused the password/);
    await expect.poll(() => hosts[0].logged('Failed password') + hosts[1].logged('Failed password')).toBe(2);
  });

  test("bounds the handshakes through one proxy, and answers that proxy's own questions once", async () => {
    const lab = sshLab();
    const sshd = ['MaxStartups 8', 'PasswordAuthentication yes', 'AllowTcpForwarding yes'];
    const [gate, host] = await Promise.all([lab.addHost('gate', { known: false, keys: [], sshd }), lab.addHost('a')]);
    // Each name is a server of its own to us, and all lead to one.
    lab.configure(
      `Host n*\n HostKeyAlias ${host.knownAs}\n ProxyCommand ssh -F ${lab.sshConfig} -W 127.0.0.1:${host.port} gate`,
    );
    const names = Array.from({ length: 10 }, (_, index) => `n${index}`);
    const user = connectorFor(lab, { client, trusts: true, answers: [PASSWORD] });
    expect(await user.tryAll(...names)).toEqual(names.map(() => USER));
    expect([user.keyQuestions.flat().length, user.questions.length, gate.logged('MaxStartups')]).toEqual([1, 1, 0]);
  });

  test('keeps the final results when Ctrl-C comes to the whole job, through a proxy', async () => {
    const lab = sshLab();
    await Promise.all([lab.addHost('gate', forwards), lab.addHost('a')]);
    lab.configure(`Host a\n ProxyCommand ssh -F ${lab.sshConfig} -W %h:%p gate`);
    const { args, saved } = runOn(lab, 'a followers=2', { seconds: 120, flags: ['--ssh-client', client] });
    const env = { ...process.env, ...lab.env };
    const job = spawn(process.execPath, [cliPath, ...args], { env, detached: true, stdio: 'ignore' });
    onTestFinished(() => void job.kill('SIGKILL'));
    const series = join(saved().folder, 'series.ndjson');
    await expect
      .poll(() => existsSync(series) && readFileSync(series, 'utf8').split('\n').length, { timeout: 40_000 })
      .toBeGreaterThan(2);
    process.kill(-Number(job.pid), 'SIGINT');
    expect(await once(job, 'exit')).toEqual([130, null]);
    const { record, folder } = saved();
    expect(record.problems.map(({ code }: { code: string }) => code)).toEqual(['interrupted']);
    const logs = readdirSync(join(folder, 'logs')).map((name) => readFileSync(join(folder, 'logs', name), 'utf8'));
    expect(logs).toEqual([expect.stringContaining('leaving'), expect.stringContaining('leaving')]);
  });
});

test.skipIf(lacksSshd())('both clients show the words of a proxy that waits 25 s, and wait for it', async () => {
  const lab = sshLab();
  await Promise.all([lab.addHost('gate', forwards), lab.addHost('a')]);
  const signIn = `echo Sign in with the code XK7 >&2; sleep 25; exec ssh -F ${lab.sshConfig} -W %h:%p gate`;
  lab.configure(`Host a\n ProxyCommand sh -c '${signIn}'`);
  const clean = ['hosts', 'clean', 'a', '--ssh-config', lab.sshConfig, '--ssh-client'];
  const said = {
    status: 0,
    stdout: 'a: nothing to remove\n',
    stderr: 'The login to a says:\n  Sign in with the code XK7\n',
  };
  // Two cleanings of one host from one data folder would refuse each other.
  const cleanWith = (client) => cli([...clean, client], { env: { ...lab.env, VERBSLAB_HOME: scratchFolder() } });
  expect(await Promise.all(clients.map(cleanWith))).toMatchObject([said, said]);
});
