import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, projectRoot, scratchFolder } from '../support/cli.ts';
import { storedRun } from '../support/made-up-results.ts';
import { useScratchHome } from '../support/made-up-run.ts';

useScratchHome();

const quickstart = join(projectRoot, 'examples', 'quickstart.textpb');
const verbslab = (...args) => cli(args, { env: { VERBSLAB_HOME: process.env.VERBSLAB_HOME } });
const json = async (...args) => JSON.parse((await verbslab(...args, '--json')).stdout);

test('a run that misses a threshold exits 3, with JUnit, and is not the last success', async () => {
  const run = (...args) => verbslab('run', quickstart, '--local', '--time', '200ms', ...args);
  const folder = scratchFolder();
  const refused = await run('--out', join(folder, 'never'), '--threshold', 'p99<=5');
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('needs a unit') });
  expect(existsSync(join(folder, 'never'))).toBe(false);

  const baseline = await storedRun([1e6], { name: 'quickstart' });
  const junit = join(folder, 'reports', 'junit.xml');
  const missed = await run(
    '--baseline',
    'last',
    '--threshold',
    'throughput>=50%',
    '--threshold',
    'p50<1s',
    '--junit',
    junit,
  );
  expect(missed).toMatchObject({ status: 3, stdout: expect.stringContaining('Thresholds: 1 of 2 missed') });
  expect(readFileSync(junit, 'utf8')).toContain('tests="3" failures="1" errors="0"');
  expect((await json('show', 'last')).verdict.met).toBe(false);
  expect((await json('runs', '--last-success', '--experiment', quickstart)).runs).toMatchObject([
    { id: baseline.record.id },
  ]);
  expect((await verbslab('judge', 'last')).status).toBe(3);
  expect((await verbslab('judge', 'last', '--threshold', 'ops>0op/s')).status).toBe(0);
});

test('rerun and queue add take thresholds too', async () => {
  const brief = [quickstart, '--local', '--time', '200ms'];
  expect((await verbslab('queue', 'add', ...brief, '--threshold', 'pattern7.p50<1s')).status).toBe(2);
  await verbslab('queue', 'add', ...brief, '--threshold', 'p50<1ns');
  const queued = await verbslab('queue', 'run');
  expect(queued).toMatchObject({ status: 3, stdout: expect.stringContaining('Thresholds: 1 of 1 missed') });

  const again = await verbslab('rerun', 'last', '--baseline', 'last', '--threshold', 'throughput>=1000000%');
  expect(again).toMatchObject({ status: 3, stdout: expect.stringContaining('Thresholds: 1 of 1 missed') });
  const unjudged = await verbslab('rerun', 'last');
  expect(unjudged.status).toBe(0);
  expect(unjudged.stderr).toContain('was held to throughput>=1000000%, and this one is held to no threshold');
});

test("a sweep is held to its file's thresholds and its flags, and can be shown, exported and compared", async () => {
  const folder = scratchFolder();
  const [file, out, junit] = ['sweep.textpb', 'out', 'junit.xml'].map((name) => join(folder, name));
  const source = (threshold) => `base_file: ${JSON.stringify(quickstart)} trials: 2
    variants { name: "depth" field: "closed_loop_max_outstanding" values: ["1", "4"] }
    thresholds: "${threshold}"`;
  writeFileSync(file, source('p98<1s'));
  expect(await verbslab('sweep', file, '--local')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/sweep.textpb:3:\d+: There is no result named 'p98'/),
  });

  writeFileSync(file, source('throughput>0Gb/s'));
  const flags = ['--local', '--time', '100ms', '--out', out, '--threshold', 'p50<1ns where depth=4', '--junit', junit];
  expect((await verbslab('sweep', file, ...flags)).status).toBe(3);
  expect(readFileSync(junit, 'utf8')).toBe(readFileSync(join(out, 'junit.xml'), 'utf8'));
  const shown = await verbslab('show', 'last-campaign');
  expect(shown.stdout).toMatch(/^4 +2 +[\d.]+ \wb\/s ± /m);
  expect(shown.stdout).toContain('Thresholds: 1 of 3 missed');
  const csv = await verbslab('export', out, '--format', 'csv', '--result', 'p99', '--where', 'depth=1');
  expect(csv.stdout.trimEnd().split('\n')).toHaveLength(3);
  const comparison = await json('compare', out, out, '--where-a', 'depth=1', '--where-b', 'depth=4');
  expect(comparison).toMatchObject({ basis: 'trials', configChanges: [{ a: '1', b: '4' }] });
  expect(comparison.groups[0].differences[0].interval).not.toBeNull();
});

test('stored runs are compared, shown for a range, and pruned', async () => {
  const [a, b] = [await storedRun([10, 100, 101, 99, 100, 100]), await storedRun([100, 99, 101])];
  const { stdout } = await verbslab('compare', a.record.id, b.record.id);
  expect(stdout).toMatch(/^Throughput +85 Gb\/s +100 Gb\/s +\+17.6% .* needs more trials \(about \d+\)$/m);
  expect(stdout).toContain('weaker than trials');
  expect(await json('show', a.path, '--range', 'steady')).toMatchObject({
    cluster: { gbps: 100 },
    range: { startNs: 1e9 },
  });
  expect((await verbslab('show', a.path, '--range', '3s..2s')).status).toBe(2);
  expect((await verbslab('prune', '--before', b.record.startedAt)).stdout).toContain('Removed 1 run.');
  expect((await verbslab('runs')).stderr).toContain('Earlier runs were pruned');
});
