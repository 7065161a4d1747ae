import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import ssh2 from 'ssh2';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freePort, lacksSshd, makeKey, PASSWORD, sshLab, USER } from '../../support/sshd.ts';
import { connectorFor } from './connecting.ts';

const clients = ['builtin', 'system'] as const;
const byPassword = { keys: [], sshd: ['PasswordAuthentication yes'] };

describe.skipIf(lacksSshd())('host keys', () => {
  test.each(clients)(
    '%s: asks once about all unknown keys, and remembers them in a form that OpenSSH reads',
    async (client) => {
      const lab = sshLab();
      const [a] = await lab.addHosts(['a', 'b', 'c'], { known: false });
      writeFileSync(lab.knownHosts, '# no line end');
      const first = connectorFor(lab, { client, trusts: true });
      expect(await first.tryAll('a', 'b', 'c')).toEqual([USER, USER, USER]);
      expect(first.keyQuestions.map((keys) => keys.map(({ host }) => host))).toEqual([['a', 'b', 'c']]);
      expect(execFileSync('ssh-keygen', ['-l', '-F', a.knownAs, '-f', lab.knownHosts]).toString()).toContain(
        first.keyQuestions[0][0].fingerprint,
      );
      const second = connectorFor(lab, { client });
      expect(await second.tryAll('a', 'b', 'c')).toEqual([USER, USER, USER]);
      expect(second.keyQuestions).toEqual([]);
    },
  );

  test.each(clients)('%s: neither logs in nor saves a key that the user declines', async (client) => {
    const lab = sshLab();
    const host = await lab.addHost('a', { known: false });
    expect(await connectorFor(lab, { client }).tryAll('a')).toEqual([
      expect.stringMatching(/^a: its host key is unknown .*not accepted/),
    ]);
    expect(host.logged('Accepted')).toBe(0);
    expect(readFileSync(lab.knownHosts, 'utf8')).toBe('');
  });

  test('refuses a changed key and a revoked key, even when new keys are accepted', async () => {
    const lab = sshLab();
    const [changed, revoked] = await lab.addHosts(['changed', 'revoked'], { known: false });
    const before = `${changed.knownAs} ${lab.publicKey}\n@revoked * ${revoked.hostKeys[0]}\n${revoked.knownAs} ${revoked.hostKeys[0]}\n`;
    writeFileSync(lab.knownHosts, before);
    expect(await connectorFor(lab, { acceptNewHostKeys: true }).tryAll('changed', 'revoked')).toEqual([
      expect.stringMatching(/^changed: its host key has changed.*known_hosts, line 1,.*ssh-keygen -R/),
      expect.stringMatching(/^revoked: its host key .* is revoked, by line 2/),
    ]);
    expect(changed.logged('Accepted') + revoked.logged('Accepted')).toBe(0);
    expect(readFileSync(lab.knownHosts, 'utf8')).toBe(before);
  });

  test('reads hashed names, and asks a host with several keys for the one that is known', async () => {
    const lab = sshLab();
    await lab.addHost('a', { hostKeyTypes: ['rsa', 'ed25519'] });
    execFileSync('ssh-keygen', ['-q', '-H', '-f', lab.knownHosts], { stdio: 'ignore' });
    expect(readFileSync(lab.knownHosts, 'utf8')).toMatch(/^\|1\|/);
    expect(await connectorFor(lab).tryAll('a')).toEqual([USER]);
  });
});

describe.skipIf(lacksSshd())('logging in', () => {
  test.each([
    { type: 'ed25519', pem: false },
    { type: 'ecdsa', pem: false },
    { type: 'rsa', pem: true },
    { type: 'ed25519', pem: false, client: 'system' as const },
  ])('asks once for the passphrase of an $type key, and again after a typing mistake', async ({ client, ...kind }) => {
    const lab = sshLab();
    const key = join(lab.folder, 'locked');
    await lab.addHosts(['a', 'b'], { keys: [makeKey(key, { ...kind, passphrase: 'long words' })] });
    rmSync(`${key}.pub`);
    const user = connectorFor(lab, { client, identityFiles: [key], answers: ['long wrods', 'long words'] });
    expect(await user.tryAll('a', 'b')).toEqual([USER, USER]);
    expect(user.questions.map(({ kind }) => kind)).toEqual(['passphrase', 'passphrase']);
  });

  test('does not ask for the passphrase of a key that no host wants', async () => {
    const lab = sshLab();
    const key = join(lab.folder, 'locked');
    makeKey(key, { passphrase: 'long words' });
    await lab.addHost('a');
    const user = connectorFor(lab, { identityFiles: [key] });
    expect(await user.tryAll('a')).toEqual([USER]);
    expect(user.questions).toEqual([]);
  });

  test('signs with the key agent, and does without one that is gone', async () => {
    const lab = sshLab();
    const [key, socket] = [join(lab.folder, 'held'), join(lab.folder, 'agent')];
    await lab.addHost('a', { keys: [makeKey(key, { type: 'rsa' })] });
    await lab.addHost('b');
    const agent = spawn('ssh-agent', ['-D', '-a', socket]);
    onTestFinished(() => void agent.kill());
    await once(agent.stdout, 'data');
    execFileSync('ssh-add', ['-q', key], { env: { ...process.env, SSH_AUTH_SOCK: socket } });
    expect(await connectorFor(lab, { keyAgent: socket }).tryAll('a')).toEqual([USER]);
    expect(await connectorFor(lab, { keyAgent: `${socket}-gone` }).tryAll('a', 'b')).toEqual([
      expect.stringMatching(
        /^a: refused the login of ops .*It did not take: .*id_ed25519.*key agent at .* could not be used/,
      ),
      USER,
    ]);
  });

  test.each(clients)('%s: asks for one password for all hosts', async (client) => {
    const lab = sshLab();
    await lab.addHosts(['a', 'b', 'c'], byPassword);
    const user = connectorFor(lab, { client, answers: [PASSWORD] });
    expect(await user.tryAll('a', 'b', 'c')).toEqual([USER, USER, USER]);
    expect(user.questions).toHaveLength(1);
  });

  test.each(clients)('%s: sends a wrong password once, to one host', async (client) => {
    const lab = sshLab();
    const hosts = await lab.addHosts(['a', 'b', 'c'], {
      keys: [],
      sshd: ['PasswordAuthentication yes', 'KbdInteractiveAuthentication yes'],
    });
    const user = connectorFor(lab, { client, answers: ['mistyped', 'mistyped', 'mistyped'] });
    const outcomes = await user.tryAll('a', 'b', 'c');
    expect(outcomes.filter((text) => text.includes('refused the password for ops'))).toHaveLength(1);
    expect(outcomes.filter((text) => text.includes('None was sent'))).toHaveLength(2);
    expect(outcomes.join()).not.toContain('mistyped');
    await expect.poll(() => hosts.reduce((sum, host) => sum + host.logged('Failed password'), 0)).toBe(1);
  });

  test.each(clients)('%s: gives a key and then a password to a host that wants both', async (client) => {
    const lab = sshLab();
    await lab.addHost('a', { sshd: ['PasswordAuthentication yes', 'AuthenticationMethods publickey,password'] });
    expect(await connectorFor(lab, { client, answers: [PASSWORD] }).tryAll('a')).toEqual([USER]);
  });

  // OpenSSH asks such questions only through PAM, which needs root.
  test.each(clients)(
    "%s: puts a host's own questions to the user each time, and its password question once",
    async (chosen) => {
      const lab = sshLab();
      const heard: string[] = [];
      const server = new ssh2.Server({ hostKeys: [readFileSync(lab.identity)] }, (client) => {
        client.on('error', () => {});
        client.on('session', (accept) => accept().on('exec', (run) => run().write('\n--verbslab-begin--1,1,\n')));
        client.on('authentication', (login) => {
          if (login.method !== 'keyboard-interactive') return login.reject(['keyboard-interactive']);
          login.prompt({ prompt: 'Password: ', echo: false }, ([password]) =>
            login.prompt({ prompt: 'Code: ', echo: true }, ([code]) => {
              heard.push(`${password} ${code}`);
              login.accept();
            }),
          );
        });
      }).listen(0, '127.0.0.1');
      onTestFinished(() => void server.close());
      await once(server, 'listening');
      const where = { hostname: '127.0.0.1', port: (server.address() as AddressInfo).port };
      const user = connectorFor(lab, { client: chosen, acceptNewHostKeys: true, answers: ['secret', '111', '222'] });
      await Promise.all([user.connect({ name: 'a', ...where }), user.connect({ name: 'b', ...where })]);
      expect(heard).toEqual(['secret 111', 'secret 222']);
      expect(user.questions.map(({ kind }) => kind)).toEqual(['password', 'challenge', 'challenge']);
    },
  );

  test('waits beyond ConnectTimeout for a second factor, and shows the banner meanwhile', async () => {
    const lab = sshLab();
    lab.configure('ConnectTimeout 3');
    const user = connectorFor(lab, { acceptNewHostKeys: true });
    const options = { hostKeys: [readFileSync(lab.identity)], banner: 'Approve this on your phone' };
    const server = new ssh2.Server(options, (client) => {
      client.on('error', () => {});
      client.on('authentication', (login) => void setTimeout(() => login.accept(), 5000));
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    await user.connect({ name: 'a', hostname: '127.0.0.1', port: (server.address() as AddressInfo).port });
    expect(user.notices).toEqual([options.banner]);
  });

  test('uses a certificate beside its key, or names it as the cause', async () => {
    const lab = sshLab();
    await lab.addHost('a', { keys: [`cert-authority ${makeKey(join(lab.folder, 'ca'))}`] });
    execFileSync('ssh-keygen', ['-q', '-s', join(lab.folder, 'ca'), '-I', 'id', '-n', USER, `${lab.identity}.pub`]);
    expect(await connectorFor(lab, { client: 'builtin' }).tryAll('a')).toEqual([
      expect.stringContaining("Only the system's ssh can log in with a certificate"),
    ]);
    expect(await connectorFor(lab).tryAll('a')).toEqual([USER]);
  });

  test('tells a closed port from a silent one and from a login that runs nothing', async () => {
    const lab = sshLab();
    await lab.addHost('barred', { sshd: ['ForceCommand echo This account is for file transfer only'] });
    const silent = createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
    onTestFinished(() => void silent.close());
    await once(silent, 'listening');
    lab.configure(
      `Host silent\n HostName 127.0.0.1\n Port ${(silent.address() as AddressInfo).port}\n ConnectTimeout 1`,
    );
    expect(
      await connectorFor(lab).tryAll(
        { name: 'closed', hostname: '127.0.0.1', port: await freePort() },
        'silent',
        'barred',
      ),
    ).toEqual([
      expect.stringMatching(/^closed: the connection to 127.0.0.1 port \d+ was refused/),
      expect.stringMatching(/^silent: .* did not answer within 1 s/),
      expect.stringMatching(/^barred: the login ended before it ran our command, saying "This account is for file/),
    ]);
  });
});

describe.skipIf(lacksSshd())('jump hosts', () => {
  const forwards = { sshd: ['AllowTcpForwarding yes'] };

  test.each(clients)(
    '%s: shares one connection to each jump host of a chain, and checks every key on the way',
    async (client) => {
      const lab = sshLab();
      const [outer, inner] = await lab.addHosts(['outer', 'inner'], { ...forwards, known: false });
      await lab.addHosts(['a', 'b'], { known: false });
      lab.configure('Host a b\n ProxyJump outer,inner');
      const user = connectorFor(lab, { client, trusts: true });
      expect(await user.tryAll('a', 'b')).toEqual([USER, USER]);
      expect(user.keyQuestions.map((keys) => keys.map(({ host }) => host))).toEqual([
        ['jump host outer'],
        ['jump host inner'],
        ['a', 'b'],
      ]);
      expect([outer.logged('Accepted publickey'), inner.logged('Accepted publickey')]).toEqual([1, 1]);
    },
  );

  test('says when the jump host forbids forwarding, cannot reach the host, or leads to itself', async () => {
    const lab = sshLab();
    await Promise.all([lab.addHost('open', forwards), lab.addHost('shut'), lab.addHost('a')]);
    lab.configure('Host loop\n HostName 127.0.0.1\n ProxyJump loop');
    const gone = { name: 'gone', hostname: '127.0.0.1', port: await freePort(), jump: 'open' };
    expect(await connectorFor(lab).tryAll({ name: 'a', jump: 'shut' }, gone, 'loop')).toEqual([
      expect.stringMatching(/^a: the jump host shut does not allow forwarding/),
      expect.stringMatching(/^gone: the jump host open could not reach 127.0.0.1 port \d+: Connection refused/),
      expect.stringMatching(/^loop: its jump hosts form a loop/),
    ]);
  });

  test('goes through a ProxyCommand, and quotes one that fails', async () => {
    const lab = sshLab();
    const [jump] = await Promise.all([lab.addHost('jump', forwards), lab.addHosts(['a', 'b'])]);
    lab.configure(
      `Host a\n ProxyCommand ssh -F ${lab.sshConfig} -W %h:%p jump\nHost b\n ProxyCommand sh -c 'echo no ticket >&2'`,
    );
    expect(await connectorFor(lab).tryAll('a', 'b')).toEqual([USER, 'b: its ProxyCommand ended. no ticket']);
    expect(jump.logged('Accepted publickey')).toBe(1);
  });
});
