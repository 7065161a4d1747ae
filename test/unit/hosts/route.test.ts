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
  UserKnownHostsFile "/known/my hosts" /known/more
  GlobalKnownHostsFile none
`,
  );
  return join(folder, 'config');
}

describe.skipIf(lacks('openssh-client'))('ssh_config', () => {
  test.each(['gpu1', 'gpu2', 'gpu3', 'gpu10', 'gpu', 'cpu1'])(
    'gives %s the same with ssh -G and without',
    async (name) => {
      const sshConfig = configFile();
      const { settings, destination: _, ...fromSsh } = await new Router({ sshConfig }).routeTo({ name });
      expect(settings.has('ciphers')).toBe(true);
      writeFileSync(sshConfig, 'AnOptionThatSshRefuses yes\n', { flag: 'a' });
      const own = await new Router({ sshConfig }).routeTo({ name });
      expect(own.settings.has('ciphers')).toBe(false);
      expect(own).toMatchObject(fromSsh);
    },
  );

  test.each(['Include parts/10.conf\n', 'Host gpu2\r Port 2210\r User included\r'])(
    'reads %j, which ssh would pass over',
    async (text) => {
      const sshConfig = configFile();
      writeFileSync(sshConfig, text);
      expect(await new Router({ sshConfig }).routeTo({ name: 'gpu2' })).toMatchObject({ port: 2210, user: 'included' });
    },
  );
});

test("a host's own settings beat ssh_config, and its keys come first", async () => {
  const route = await new Router({ sshConfig: configFile() }).routeTo({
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

test('the first of ProxyJump and ProxyCommand counts, and a list can turn both off', async () => {
  const router = new Router({ sshConfig: configFile() });
  expect(await router.routeTo({ name: 'proxied' })).toMatchObject({ proxyCommand: 'nc proxied 22', via: undefined });
  expect((await router.routeTo({ name: 'jumped' })).via).toMatchObject({
    hostname: 'second',
    user: 'me',
    port: 2022,
    via: { hostname: 'first', user: 'fallback', via: undefined },
  });
  expect(await router.routeTo({ name: 'proxied', jump: 'none' })).toMatchObject({
    proxyCommand: undefined,
    via: undefined,
  });
});
