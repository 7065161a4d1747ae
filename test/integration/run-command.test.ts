import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { cli, scratchFolder, startCli } from '../support/cli.ts';
import { oneFlow, pattern, runArguments, savedRun } from '../support/experiments.mjs';

const experiment = (folder) => [
  ...runArguments(folder, { patterns: [pattern({ seconds: 600, sizeBytes: 4096, ...oneFlow })] }),
  '--local',
];

async function runningForASecond(folder) {
  const started = startCli(experiment(folder));
  const series = join(folder, 'run', 'series.ndjson');
  await vi.waitFor(() => expect(readFileSync(series, 'utf8')).toContain('"window"'), {
    timeout: 30_000,
    interval: 100,
  });
  return started;
}

it('runs for the time given, and keeps totals that agree with the report, the series and the history', async () => {
  const folder = scratchFolder();
  const env = { VERBSLAB_HOME: scratchFolder() };
  const flags = ['--time', '1200ms', '--tag', 'a', '--tag', 'b', '--seed', '7'];
  const { status, stdout, stderr } = await cli([...experiment(folder), ...flags], { env });
  expect(status, stderr).toBe(0);
  expect(stdout).toContain('tcp (not RDMA)');
  expect(stderr).toMatch(/0:01 .*b\/s/);
  expect(stdout + stderr).not.toContain('\u001b');

  const { record, result } = savedRun(folder);
  expect(record).toMatchObject({
    seed: 7,
    tags: ['a', 'b'],
    rdma: false,
    cluster: { windowNs: 1.2e9, partial: false },
  });
  expect(record.cluster.gbps).toBeCloseTo(result(0).throughput.gbps, 9);
  expect(record.followers[1].receivedGbps).toBeCloseTo(record.cluster.gbps, 9);
  const lines = readFileSync(join(folder, 'run', 'series.ndjson'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const tallies = lines.filter(({ stage }) => stage === 'window').flatMap((line) => line.tallies);
  expect(tallies.reduce((sum, { operations }) => sum + operations, 0)).toBe(record.cluster.operations);
  expect((await cli(['show', 'last'], { env })).stdout).toBe(stdout);
});

it('refuses a bad config or flag with status 2, and leaves nothing behind', async () => {
  const folder = scratchFolder();
  const env = { VERBSLAB_HOME: scratchFolder() };
  const args = experiment(folder);
  expect(await cli([...args, '--time', '0s'], { env })).toMatchObject({ status: 2, stdout: '' });
  writeFileSync(args[1], 'group_sise: 2');
  expect(await cli(args, { env })).toMatchObject({ status: 2, stderr: expect.stringContaining(':1:1: ') });
  expect([existsSync(join(folder, 'run')), readdirSync(env.VERBSLAB_HOME)]).toEqual([false, []]);
});

it('keeps what it had measured after Ctrl-C', async () => {
  const folder = scratchFolder();
  const { child, finished } = await runningForASecond(folder);
  child.kill('SIGINT');
  expect(await finished).toMatchObject({ status: 130, stdout: expect.stringContaining('(partial)') });
  const { record, result } = savedRun(folder);
  expect(record.outcome).toBe('interrupted');
  expect(Math.min(record.cluster.gbps, result(0).throughput.gbps)).toBeGreaterThan(0);
});

it('leaves a run that opens as interrupted when the leader is killed', async () => {
  const folder = scratchFolder();
  const { child, finished } = await runningForASecond(folder);
  const shown = async () => JSON.parse((await cli(['show', join(folder, 'run'), '--json'])).stdout);
  expect((await shown()).outcome).toBe('running');
  child.kill('SIGKILL');
  await finished;
  const record = await shown();
  expect(record).toMatchObject({ outcome: 'interrupted', devices: ['tcp'], cluster: { partial: true } });
  expect(record.cluster.gbps).toBeGreaterThan(0);
});
