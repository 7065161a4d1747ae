import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ClientChoice } from '../../../src-main/hosts/ssh/client-choice.ts';
import { HostKeys } from '../../../src-main/hosts/ssh/host-keys.ts';
import { Router } from '../../../src-main/hosts/ssh/route.ts';
import { scratchFolder } from '../../support/cli.ts';
import { lacks } from '../../support/tools.ts';

describe.skipIf(lacks('openssh-client'))("the system's ssh", () => {
  test.each([
    ['an ordinary key', '', false, false],
    ['a hardware key', 'IdentityFile FOLDER/token.pub', false, true],
    ['a smart card', 'PKCS11Provider /opt/card.so', false, true],
    ['a program that knows host keys', 'KnownHostsCommand /bin/true', false, true],
    ['a ControlPath that nothing listens at', 'ControlPath FOLDER/token.pub', false, false],
    ['Kerberos without a ticket', 'GSSAPIAuthentication yes', false, false],
    ['Kerberos with a ticket', 'GSSAPIAuthentication yes', true, true],
    ['a ticket that the host is not to see', 'GSSAPIAuthentication no', true, false],
  ])('is needed or not for %s', async (_, option, hasTicket, isNeeded) => {
    const folder = scratchFolder();
    const sshConfig = join(folder, 'config');
    const apart = 'IdentityFile FOLDER/key\nIdentityAgent none\nUserKnownHostsFile none\nGlobalKnownHostsFile none';
    writeFileSync(sshConfig, `${option}\n${apart}\n`.replaceAll('FOLDER', folder));
    writeFileSync(join(folder, 'token.pub'), 'sk-ssh-ed25519@openssh.com AAAA\n');
    writeFileSync(join(folder, 'klist'), `#!/bin/sh\n${hasTicket}\n`, { mode: 0o755 });
    vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
    onTestFinished(() => void vi.unstubAllEnvs());
    const route = await new Router({ sshConfig }).routeTo({ name: 'a' });
    expect(await new ClientChoice('auto', new HostKeys(() => {})).needsSystem(route)).toBe(isNeeded);
  });
});
