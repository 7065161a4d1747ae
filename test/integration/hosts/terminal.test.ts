import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { cliPath } from '../../support/cli.ts';
import { lacksSshd, PASSWORD, sshLab } from '../../support/sshd.ts';

const wantPasswords = (lab) =>
  lab.addHosts(['a', 'b'], { known: false, keys: [], sshd: ['PasswordAuthentication yes'] });

/** `hosts clean` in a real terminal, by default on two unknown hosts that want a password. */
async function atTheKeyboard(addHosts = wantPasswords) {
  const lab = sshLab();
  await addHosts(lab);
  const env = {
    ...process.env,
    ...lab.env,
    SHELL: '/bin/sh',
    NODE: process.execPath,
    CLI: cliPath,
    CONFIG: lab.sshConfig,
  };
  const terminal = spawn(
    'script',
    ['-qec', 'exec "$NODE" "$CLI" hosts clean a,b --ssh-config "$CONFIG"', '/dev/null'],
    { env },
  );
  onTestFinished(() => void terminal.kill());
  let screen = '';
  terminal.stdout.setEncoding('utf8').on('data', (text) => (screen += text));
  return {
    answer: async (question: string, keys: string) => {
      await expect.poll(() => screen, { timeout: 20_000 }).toContain(question);
      terminal.stdin.write(keys);
    },
    ended: once(terminal, 'close').then(([status]) => ({ status, screen })),
  };
}

describe.skipIf(lacksSshd())('questions in a terminal', () => {
  test("shows the hosts' fingerprints, and not the password", async () => {
    const { answer, ended } = await atTheKeyboard();
    await answer('(yes/no)?', 'yes\r');
    await answer('Password for ops', `${PASSWORD}\r`);
    const { status, screen } = await ended;
    expect(screen).toMatch(/2 host keys are not in known_hosts:\s+a +ssh-ed25519 SHA256:\S+\s+b +ssh-ed25519 SHA256:/);
    expect(screen).not.toContain(PASSWORD);
    expect(screen.match(/nothing to remove/g)).toHaveLength(2);
    expect(status).toBe(0);
  });

  test('a ProxyCommand can ask there', async () => {
    const { answer, ended } = await atTheKeyboard(async (lab) => {
      await Promise.all([lab.addHost('gate', { sshd: ['AllowTcpForwarding yes'] }), lab.addHosts(['a', 'b'])]);
      const ask = 'printf Code: >/dev/tty && read code </dev/tty && test "$code" = 42';
      lab.configure(`Host a\n ProxyCommand sh -c '${ask} && exec ssh -F ${lab.sshConfig} -W %h:%p gate'`);
    });
    await answer('Code:', '42\r');
    expect(await ended).toEqual({ status: 0, screen: expect.stringContaining('a: nothing to remove') });
  });

  test('Ctrl-C at a question interrupts the command', async () => {
    const { answer, ended } = await atTheKeyboard();
    await answer('(yes/no)?', 'yes\r');
    await answer('Password for ops', 'half\x03');
    expect((await ended).status).toBe(130);
  });
});
