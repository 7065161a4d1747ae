// Shapes and the flags that go with them, through the built program on tcp.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { cli, scratchFolder } from '../support/cli.ts';
import { pattern } from '../support/experiments.mjs';
import { passingRun } from '../support/local-run.ts';
import { freePort, lacksSshd, sshLab } from '../support/sshd.ts';

const EXAMPLE = ['run', 'examples/bandwidth.textpb', '--time', '100ms', '--set', 'buffer_time={}'];

test('every shape moves its count on tcp, among as many followers as are asked for', async () => {
  const shapes = ['PAIRS', 'RING', 'BISECTION', 'ALL_TO_ALL', 'INCAST'];
  const patterns = shapes.map((shape) =>
    pattern({ shapedTraffic: { shape: `SHAPE_${shape}`, iterations: 60 }, seconds: 50, validateOpBuffers: true }),
  );
  const { record } = await passingRun({ groupSize: 0, patterns }, { args: ['--followers', '4'] });
  expect(record.patterns.map(({ shape, initiatorIds, totals }) => [shape, initiatorIds, totals.operations])).toEqual([
    ['pairs', [0, 2], 120],
    ['ring', [0, 1, 2, 3], 240],
    ['bisection', [0, 1], 120],
    ['all-to-all', [0, 1, 2, 3], 240],
    ['incast', [1, 2, 3], 180],
  ]);
  expect(record.adapters).toHaveLength(20);
});

test('the report of a shaped ping-pong, opened alone, has half round trips', async () => {
  const patterns = [pattern({ shapedTraffic: { pingPong: true, iterations: 20 }, seconds: 50 })];
  const { folder } = await passingRun({ groupSize: 4, patterns });
  const { parts } = JSON.parse((await cli(['show', join(folder, 'report.textpb'), '--json'])).stdout);
  expect(parts.map(({ followerId, latencies }) => [followerId, latencies[0].measure])).toEqual([
    [0, 'half-round-trip'],
    [2, 'half-round-trip'],
  ]);
});

test.each([
  [['--set', 'batch_size=many'], '--set batch_size=many: '],
  [['--set', 'batch_size=128'], '--set batch_size=128: A batch of 128 could never be posted'],
  [['--set', 'batch_sise=2'], 'Did you mean'],
  [['--set', 'batch_size'], 'Give a field and its value'],
  [['--exclude', 'a'], 'cannot be used with'],
  [['--followers', '1'], 'from 2 to'],
])('%j is refused against its flag', async (flags, message) => {
  const { status, stderr } = await cli([...EXAMPLE, '--local', ...flags]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
});

describe.skipIf(lacksSshd())('over SSH', () => {
  test('hosts that are left out are named in the verdict and every export, and stay out of a rerun', async () => {
    const lab = sshLab();
    await lab.addHosts(['a', 'b', 'c']);
    const port = await freePort();
    for (const name of ['down', 'gone']) lab.configure(`Host ${name}\n HostName 127.0.0.1\n Port ${port}`);
    const [folder, env] = [scratchFolder(), { ...lab.env, VERBSLAB_HOME: scratchFolder() }];
    const flags = [...lab.target('a,gone,b,down,c'), '--shape', 'ring', '--set', 'mean=4K', '--skip-failed-hosts'];
    const typo = await cli([...EXAMPLE, ...flags, '--exclude', 'gome'], { env });
    expect([typo.status, typo.stderr]).toEqual([2, expect.stringContaining('Did you mean gone?')]);

    const junit = join(folder, 'junit.xml');
    const run = await cli([...EXAMPLE, ...flags, '--exclude', 'gone', '--junit', junit], { env });
    expect(run.status, run.stderr).toBe(0);
    expect(run.stdout).toMatch(/ring on RC, WRITE 4 KiB[^]*slowest first[^]*Passed, leaving out gone and down/);
    expect(readFileSync(junit, 'utf8')).toMatch(/gone" name="host-excluded"><skipped[^]*down" name="host-skipped"/);
    const exported = async (...how) => (await cli(['export', 'last', '--format', ...how], { env })).stdout;
    for (const table of ['summary', 'adapters']) {
      const rows = parse(await exported('csv', '--table', table), { columns: true });
      expect(rows.map(({ left_out_hosts }) => left_out_hosts)).toEqual(Array(3).fill('gone down'));
    }
    for (const format of ['textpb', 'html']) expect(await exported(format)).toContain('gone, down');

    const again = JSON.parse((await cli(['rerun', 'last', '--json'], { env })).stdout);
    expect(again.standing.text).toMatch(/^Passed, leaving out gone and down/);
    expect(again.warnings.find(({ code }) => code === 'host-excluded').hosts).toEqual(['gone']);
  }, 180_000);
});
