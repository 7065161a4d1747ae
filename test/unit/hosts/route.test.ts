import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Router } from '../../../src-main/hosts/ssh/route.ts';
import { scratchFolder } from '../../support/cli.ts';
import { lacks } from '../../support/tools.ts';

function configFile(): string {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'parts'));
  writeFileSync(join(folder, 'parts', '10.conf'), 'Port 2210\nHost gpu2\n User included\n');
  writeFileSync(join(folder, 'parts', '20.conf'), 'Port 2220\nHostKeyAlias Rack\n');
  writeFileSync(
    join(folder, 'config'),
    `Host gpu? !gpu3
  Include ${folder}/parts/*.conf
  HostName %h.lab
Match host *.lab !originalhost gpu2
  user = "matched"
Match exec "test %n = cpu1"
  Port 2201
Host proxied
  ProxyCommand nc %h %p
Host proxied jumped
  ProxyJump first,me@second:2022
Match final host gpu2.lab
  ConnectTimeout 7
Host *
  User fallback # for the rest
  IdentityFile "/keys/%r at %h"
`,
  );
  return join(folder, 'config');
}

describe.skipIf(lacks('openssh-client'))('ssh_config', () => {
  test.each(['gpu1', 'gpu2', 'gpu3', 'gpu10', 'gpu', 'cpu1'])('gives %s what OpenSSH gives it', (name) => {
    const sshConfig = configFile();
    const printed = execFileSync('ssh', ['-G', '-T', '-F', sshConfig, name], { encoding: 'utf8' });
    const theirs = Object.fromEntries(printed.split('\n').map((line) => line.split(' ')));
    expect(new Router({ sshConfig }).routeTo({ name })).toMatchObject({
      hostname: theirs.hostname,
      user: theirs.user,
      port: Number(theirs.port),
      connectTimeoutMs: 1000 * (Number(theirs.connecttimeout) || 20),
      ...(theirs.hostkeyalias && { knownAs: theirs.hostkeyalias }),
    });
  });
});

test("a host's own settings beat ssh_config, and its keys come first", () => {
  const route = new Router({ sshConfig: configFile() }).routeTo({
    name: 'first',
    hostname: 'gpu1',
    user: 'own',
    port: 23,
    identityFile: '/own',
  });
  expect(route).toMatchObject({
    label: 'first',
    hostname: 'gpu1.lab',
    user: 'own',
    port: 23,
    identityFiles: ['/own', '/keys/own at gpu1.lab'],
  });
});

test('the first of ProxyJump and ProxyCommand counts, and a list can turn both off', () => {
  const router = new Router({ sshConfig: configFile() });
  expect(router.routeTo({ name: 'proxied' })).toMatchObject({ proxyCommand: 'nc proxied 22', via: undefined });
  expect(router.routeTo({ name: 'jumped' }).via).toMatchObject({
    hostname: 'second',
    user: 'me',
    port: 2022,
    via: { hostname: 'first', user: 'fallback', via: undefined },
  });
  expect(router.routeTo({ name: 'proxied', jump: 'none' })).toMatchObject({ proxyCommand: undefined, via: undefined });
});
