import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, projectRoot, scratchFolder } from '../../support/cli.ts';
import { workbook } from '../../support/workbook.ts';

function user() {
  const home = scratchFolder();
  const hosts = (...args: string[]) => cli(['hosts', ...args], { cwd: home, env: { VERBSLAB_HOME: home } });
  return { home, hosts, saved: async (name: string) => JSON.parse((await hosts('show', name, '--json')).stdout).hosts };
}

test('a list is imported from a file as Excel saves it, edited, renamed and removed', async () => {
  const { home, hosts, saved } = user();
  writeFileSync(join(home, 'rack.txt'), Buffer.from('\ufeffHost\tUser\tRow\r\ngpu[1-3]\tops\t4\r\n', 'utf16le'));
  expect(await hosts('import', 'rack', 'rack.txt')).toEqual({
    status: 0,
    stdout: 'Saved 3 hosts as "rack" (read as table).\n',
    stderr: 'Note: The column "Row" was left out.\n',
  });
  expect((await hosts('expand', 'rack1')).stderr).toContain('Did you mean the list "rack"?');
  expect(await hosts('import', 'rack', 'other1')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--replace'),
  });
  await hosts(
    'edit',
    'rack',
    '--drop',
    'gpu2',
    '--add',
    'cpu1:2222',
    '--only',
    'gpu3',
    '--set',
    'mtu=1024',
    '--unset',
    'user',
    '--rename',
    'Rack 4',
  );
  expect(await hosts('edit', 'Rack 4', '--drop', 'gpu1', '--set', 'port=0')).toMatchObject({ status: 2 });
  expect(await saved('Rack 4')).toEqual([
    { name: 'gpu1', user: 'ops' },
    { name: 'gpu3', mtuBytes: 1024 },
    { name: 'cpu1', port: 2222 },
  ]);
  expect((await hosts('expand', 'Rack 4')).stdout).toBe('gpu1\ngpu3\ncpu1\n');
  await hosts('remove', 'Rack 4');
  expect(JSON.parse((await hosts('list', '--json')).stdout)).toEqual([]);
});

test('a stored list of version 1 opens, and a newer or damaged one is reported and left alone', async () => {
  const { home, hosts, saved } = user();
  const [fixtures, store] = [join(projectRoot, 'test', 'fixtures', 'host-lists'), join(home, 'host-lists')];
  cpSync(fixtures, store, { recursive: true });
  writeFileSync(join(store, 'newer.json'), '{"format": "verbslab-host-list", "version": 2}');
  writeFileSync(join(store, 'torn.json'), '{"formatVer');
  expect(await saved('version-1')).toEqual(JSON.parse(readFileSync(join(fixtures, 'version-1.json'), 'utf8')).hosts);
  expect(JSON.parse((await hosts('list', '--json')).stdout)).toEqual([
    { name: 'newer', problem: expect.stringContaining('newer VerbsLab') },
    { name: 'torn', problem: expect.stringContaining('damaged') },
    { name: 'version-1', hostCount: 2 },
  ]);
  expect(await hosts('import', 'newer', 'n1', '--replace')).toMatchObject({ status: 2 });
  expect(readFileSync(join(store, 'newer.json'), 'utf8')).toBe('{"format": "verbslab-host-list", "version": 2}');
});

test("a file that is not there is never taken for a host, and a list's name cannot leave its folder", async () => {
  const { hosts } = user();
  for (const path of ['rack.txt', 'lists/rack', 'hostfile']) {
    expect(await hosts('expand', path)).toEqual({ status: 2, stdout: '', stderr: `${path}: There is no such file.\n` });
  }
  expect((await hosts('expand', 'ops@n[0-4/2].lab:8')).stdout).toBe('n0.lab\nn2.lab\nn4.lab\n');
  expect(await hosts('import', '../rack', 'n1')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('cannot name a host list'),
  });
});

test('a workbook is imported, takes its groups from topology.conf, and gains a host on another port', async () => {
  const { home, hosts, saved } = user();
  const samples = join(projectRoot, 'test/fixtures/host-formats');
  writeFileSync(join(home, 'hall.xlsx'), workbook({ Hosts: [['Device'], ['gpu02-gpu03']] }));
  expect((await hosts('import', 'hall', 'hall.xlsx', '--format', 'xlsx')).stdout).toContain('(read as xlsx)');
  const edited = await hosts(
    'edit',
    'hall',
    '--add',
    'ops@gpu03:2222',
    '--groups-from',
    join(samples, 'topology.conf'),
  );
  expect(edited.stderr).toBe('Note: Left out 2 hosts that the list does not have: gpu01, gpu04.\n');
  expect(await saved('hall')).toEqual([
    { name: 'gpu02', group: 'leaf1' },
    { name: 'gpu03', group: 'leaf2' },
    { name: 'gpu03:2222', hostname: 'gpu03', user: 'ops', port: 2222, group: 'leaf2' },
  ]);
  expect(await hosts('edit', 'hall', '--add', 'gpu03:2222')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('gpu03 is in the list already'),
  });
  expect((await hosts('expand', join(samples, 'inventory.yml'), '--group', 'storage')).stdout).toBe('st1\n');
  expect((await hosts('expand', 'gpu01\t192.0.2.11\tops')).stderr).toContain('looks like a row of a table');
});
