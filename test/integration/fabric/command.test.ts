import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import type { FabricCheck } from '../../../src-shared/model/fabric/check.ts';
import { cli, projectRoot, scratchFolder, startCli } from '../../support/cli.ts';
import { lacksSshd, sshLab } from '../../support/sshd.ts';

const sample = join(projectRoot, 'test', 'fixtures', 'fabric-checks', 'version-1.json');
const local = ['fabric', '--local', '--time', '100ms'];

describe('verbslab fabric', () => {
  test('measures both directions, and keeps the check in the history and in --out', async () => {
    const [out, env] = [join(scratchFolder(), 'new'), { VERBSLAB_HOME: scratchFolder() }];
    const { status, stdout } = await cli([...local, '--out', out, '--json'], { env });
    const check: FabricCheck = JSON.parse(stdout);
    expect(status).toBe(check.verdict?.status === 'suspects' ? 3 : 0);
    expect(check.paths.map(({ from, to, gbps, latencyNs }) => [from, to, Boolean(gbps && latencyNs)])).toEqual([
      [0, 1, true],
      [1, 0, true],
    ]);
    expect(readdirSync(out).sort()).toEqual(['fabric.csv', 'fabric.html', 'fabric.json']);
    const listed = JSON.parse((await cli(['fabric', 'list', '--json'], { env })).stdout);
    expect(listed.checks).toMatchObject([{ id: check.id, state: 'finished' }]);
    expect((await cli(['fabric', 'show', 'last'], { env })).stdout).toContain('tcp (not RDMA)');
    expect(await cli([...local, '--out', out])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('not empty'),
    });
  });

  test('keeps an interrupted check, and does not call the fabric healthy', async () => {
    const { child, output, finished } = startCli(['fabric', '--local', '--time', '30s', '--json']);
    await expect.poll(() => output.stderr, { timeout: 30_000 }).toContain('Round 1');
    child.kill('SIGINT');
    const { status, stdout } = await finished;
    expect(status).toBe(130);
    expect(JSON.parse(stdout)).toMatchObject({ state: 'interrupted', verdict: null, paths: [] });
  });

  test('reads a check of format version 1, and exports it', async () => {
    expect((await cli(['fabric', 'show', sample])).stdout).toContain('n3 is slow at sending.');
    const output = join(scratchFolder(), 'paths.csv');
    await cli(['fabric', 'export', sample, '--output', output]);
    const csv = readFileSync(output, 'utf8');
    const rows: Record<string, string>[] = parse(csv, { columns: true });
    expect(rows).toHaveLength(8 * 7);
    const row = (from: string, to: string) => rows.find((one) => one.from === from && one.to === to);
    expect(row('n2', 'n7')).toMatchObject({
      state: 'dead',
      gbps: '',
      suspect: 'Nothing gets through between n2 and n7.',
    });
    expect(row('n3', 'n1')).toMatchObject({ state: 'ok', suspect: 'n3 is slow at sending.' });
    expect(row('n1', 'n3')).toMatchObject({ state: 'ok', suspect: '' });
  });

  test('reads a check that was killed, with the paths that it had appended', async () => {
    const folder = join(projectRoot, 'test', 'fixtures', 'fabric-checks', 'paths-version-1');
    const home = scratchFolder();
    cpSync(folder, join(home, 'fabric', 'killed'), { recursive: true });
    const json = async (...args: string[]) =>
      JSON.parse((await cli(['fabric', ...args, '--json'], { env: { VERBSLAB_HOME: home } })).stdout);
    expect(await json('show', 'last')).toMatchObject({
      state: 'interrupted',
      paths: [{ gbps: 14.1441 }, { gbps: 13.4714 }],
    });
    expect((await json('list')).checks).toMatchObject([{ state: 'interrupted' }]);
  });

  test("keeps a host's name as text in the report and the table", async () => {
    const path = join(scratchFolder(), 'check.json');
    writeFileSync(path, readFileSync(sample, 'utf8').replaceAll('"n1"', '"=1+1<b>"'));
    const exported = async (format: string) => (await cli(['fabric', 'export', path, '--format', format])).stdout;
    const [page, csv] = await Promise.all([exported('html'), exported('csv')]);
    expect(page).toContain('=1+1&#60;b&#62;');
    expect(page).not.toContain('<b>');
    expect(csv).not.toContain(',=1');
  });

  test('refuses a newer or damaged file, and flags that would do nothing', async () => {
    const changed = (change: object) => {
      const path = join(scratchFolder(), 'check.json');
      writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(sample, 'utf8')), ...change }));
      return ['fabric', 'show', path];
    };
    const refusals: [string[], string][] = [
      [changed({ version: 2 }), 'newer VerbsLab'],
      [changed({ members: [] }), 'damaged: paths'],
      [['fabric', 'show', 'nothing'], 'no fabric check "nothing"'],
      [['fabric', 'list', '--quick'], '--quick does not go with'],
      [['fabric', '--local', '--time', '1ms'], '100 ms or more'],
      [['fabric', '--local', '--oversubscription', '1:2'], 'from 1:1 to 64:1'],
    ];
    for (const [args, words] of refusals) {
      expect(await cli(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
    }
  });
});

describe.skipIf(lacksSshd())('a fabric check with bad hosts', { timeout: 120_000 }, () => {
  test('blames the host whose traffic fails, and not the pairs beside it, nor one that refuses, and brings back one that is lost', async () => {
    const lab = sshLab();
    const failing = Object.fromEntries([0, 1, 2, 3, 4].map((id) => [id, { failCompletionAt: 20, failureStatus: 12 }]));
    const [, , , lost] = await lab.addHosts(['a', 'b', 'c', 'lost']);
    await lab.addHost('bad', { env: { VERBSLAB_FAULTS: JSON.stringify(failing) } });
    await lab.addHost('locked', { keys: [] });
    const args = ['fabric', '--time', '100ms', '--json', ...lab.target('a,b,bad,c,lost,locked')];
    const { output, finished } = startCli(args, { env: lab.env });
    await expect.poll(() => output.stderr, { timeout: 60_000 }).toContain('Round 1');
    for (const pid of lost.agents()) process.kill(pid, 'SIGKILL');
    const { status, stdout, stderr } = await finished;
    const { members, paths, verdict, problems, warnings, state }: FabricCheck = JSON.parse(stdout);
    const alias = (id: number) => members[id].alias;
    expect([status, state], stderr).toEqual([3, 'finished']);
    // Loopback is as fast as the CPU happens to be, so only what is broken is certain.
    const broken = verdict?.suspects.filter(({ symptom }) => symptom !== 'slow');
    expect(broken?.map(({ headline }) => headline)).toEqual([
      'Traffic from bad fails under load, although single messages arrive.',
    ]);
    const innocent = paths.filter(({ from, to }) => 'abc'.includes(alias(from)) && 'abc'.includes(alias(to)));
    expect(innocent.map(({ state: own, gbps }) => own === 'ok' && gbps !== null)).toEqual(Array(6).fill(true));
    expect(new Set(problems.map(({ host }) => host)), stderr).toEqual(new Set(['locked']));
    expect(warnings).toContainEqual(expect.objectContaining({ code: 'dropped-out', host: 'lost' }));
    expect(members.find(({ host }) => host === 'lost')?.figures?.sendGbps).toBeGreaterThan(0);
  });
});
