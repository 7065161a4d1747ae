// The record of several sizes, through every command that takes a record, on the model cluster.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot } from '../support/cli.ts';
import { modelCli } from '../support/model-cli.ts';

const SIZES = [4096, 65536, 1048576];

async function swept(out?: string) {
  const rig = modelCli({ hosts: 2, layout: 'plain-infiniband' });
  const more = out ? ['--out', join(rig.root, out)] : [];
  return { ...rig, record: await rig.json('bw', '-s', SIZES.join(), '--hosts', 'gpu01,gpu02', ...more) };
}

test('several sizes are one record, which is shown, exported, labelled and deleted', async () => {
  const { cli, json, root, targets, record } = await swept();
  expect(targets).toHaveLength(1);
  expect((await json('history')).records).toMatchObject([{ kind: 'sizes', standing: { text: 'Passed' } }]);
  expect((await json('runs')).runs).toEqual([]);
  const shown = await json('show', 'last');
  expect(shown).toMatchObject({ id: record.id, hosts: ['gpu01', 'gpu02'], findings: [] });
  for (const [index, row] of shown.sizes.entries()) {
    const { cluster } = await json('show', join(record.folder, row.runFolder));
    expect(row).toMatchObject({ sizeBytes: SIZES[index], outcome: 'passed', gbps: cluster.gbps });
    expect((row.opsPerSecond * row.sizeBytes * 8) / 1e9).toBeCloseTo(row.gbps, 3);
  }
  expect((await cli('show', 'last')).stdout).toMatch(/^ +64 KiB +[\d,]+ +3\d\d Gb\/s +\d+ kop\/s$/m);
  expect((await cli('export', 'last', '--format', 'csv')).stdout).toMatch(/^size_bytes,outcome,operations,gbps,/);
  expect((await cli('export', 'last', '--format', 'html')).stdout.match(/<figure>/g)).toHaveLength(1);
  expect(JSON.parse((await cli('export', 'last', '--format', 'json')).stdout).sizes).toEqual(shown.sizes);

  await cli('label', 'last', '--name', 'before', '--tag', 'old');
  const whole = join(root, 'whole.json');
  await cli('export', 'last', '--format', 'record', '--output', whole);
  expect((await json('prune', '--before', '2100-01-01', '--tag', 'new')).removed).toEqual([]);
  expect((await json('prune', '--before', '2100-01-01', '--dry-run')).removed).toMatchObject([{ name: 'before' }]);
  await cli('delete', 'last', '--yes');
  expect(existsSync(record.folder)).toBe(false);
  expect(await json('show', whole)).toMatchObject({ name: 'before', tags: ['old'], sizes: shown.sizes });
  expect((await cli('judge', whole, '--threshold', 'throughput>=1Gb/s')).status).toBe(0);
});

test('thresholds, baselines and comparisons go size by size, and `last` is the newest run or sweep', async () => {
  const { cli, json, root, model, record } = await swept('first');
  const junit = join(root, 'junit.xml');
  const missed = await cli('judge', 'last', '--threshold', 'ops>=1Mop/s', '--junit', junit);
  expect(missed.status).toBe(3);
  expect(readFileSync(junit, 'utf8')).toContain('tests="4" failures="2"');
  expect(readFileSync(join(record.folder, 'sizes.csv'), 'utf8')).toMatch(/^4096,.*,met,,\n65536,.*,missed,/m);
  expect((await cli('judge', 'last', '--threshold', 'ops>=1Mop/s where size=4096')).status).toBe(0);
  expect((await cli('judge', 'last', '--threshold', 'ops>=1Mop/s where size=8K')).status).toBe(2);

  const relative = ['--baseline', record.id, '--threshold', 'ops>=95%'];
  const again = await cli('rerun', 'last', ...relative);
  expect(again.status).toBe(0);
  expect(again.stdout.match(/^ +64 KiB /gm)).toHaveLength(1);
  model.inject({ kind: 'slow-port', host: 'gpu01', device: 0, direction: 'send', share: 0.5 });
  const slow = await json('rerun', record.id, ...relative);
  expect(slow).toMatchObject({ rerunOf: record.id, standing: { text: 'Missed 3 thresholds', missedBy: ['gpu01'] } });
  const { groups, configChanges } = await json('compare', record.id, 'last');
  expect(groups.map(({ label }: { label: string }) => label)).toEqual(['size=4K', 'size=64K', 'size=1M']);
  expect(groups[2].differences[0].b.value / groups[2].differences[0].a.value).toBeCloseTo(0.5, 1);
  expect(configChanges).toEqual([]);

  const run = await json('run', join(record.folder, 'configs', '4096.textpb'), '--hosts', 'gpu01,gpu02');
  expect((await json('show', 'last')).id).toBe(run.id);
});

test('a sweep that is stopped or broken says what it lacks, and is resumed', async () => {
  const { cli, json, watched, model } = await swept();
  const stopped = await watched(['rerun', 'last', '--json'], (text, ctrlC) => /^ +4 KiB/.test(text) && ctrlC());
  expect(stopped.status).toBe(130);
  const first = JSON.parse(stopped.stdout);
  expect(first.standing).toMatchObject({ text: 'Interrupted', detail: '2 of 3 sizes not measured: 64 KiB, 1 MiB.' });
  expect((await cli('judge', 'last', '--threshold', 'throughput>=1Gb/s')).status).toBe(1);

  const mend = model.inject({ kind: 'port-down', host: 'gpu02', device: 0 });
  const broken = await cli('resume', 'last');
  expect(broken).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/64 KiB .* failed\n.*1 MiB.*gpu02.*Failed/s),
  });
  mend();
  const resumed = await json('resume', 'last');
  expect(resumed).toMatchObject({ id: first.id, outcome: 'passed', verdict: { met: true, failure: null } });
  expect(resumed.sizes).toMatchObject([first.sizes[0], { runFolder: 'runs/65536-2' }, { outcome: 'passed' }]);
  expect(await cli('resume', 'last')).toMatchObject({ status: 2, stderr: expect.stringContaining('no size left') });
});

test('a sweep that goes without hosts says so in its verdict and its exports, at the sizes that lack them', async () => {
  const { cli, json, watched, model } = modelCli({ hosts: 3, layout: 'plain-infiniband' });
  const command = ['bw', '-s', '4K,64K', '--hosts', 'gpu[01-03]', '--skip-failed-hosts', '--json'];
  await watched(command, (text, ctrlC) => /^ +4 KiB/.test(text) && ctrlC());
  model.inject({ kind: 'host-down', host: 'gpu02' });
  expect((await json('resume', 'last')).standing.text).toBe('Passed, leaving out gpu02 at 64 KiB');
  expect((await cli('export', 'last', '--format', 'csv')).stdout).toMatch(/,left_out_hosts\n.*,gpu02\n/);
  expect((await cli('export', 'last', '--format', 'html')).stdout).toContain('gpu02: At 64 KiB: skipped');
});

test('a size sweep of version 1 opens', async () => {
  const { json } = modelCli();
  const stored = await json('show', join(projectRoot, 'test', 'fixtures', 'size-sweeps', 'version-1'));
  expect(stored).toMatchObject({ test: 'bw', standing: { text: 'Passed' }, sizes: { length: 3 } });
});

test('a size that a closed connection cut short is run again on a new login, and the rest follow', async () => {
  const { json, model } = modelCli({ hosts: 2, layout: 'plain-infiniband' });
  void model.clock.sleep(7000).then(() => model.agentsOn('gpu02')[0].disconnect());
  const { sizes } = await json('bw', '-s', SIZES.join(), '--time', '5s', '--hosts', 'gpu01,gpu02', '--grace', '90s');
  expect(sizes.map(({ outcome }) => outcome)).toEqual(['passed', 'passed', 'passed']);
  expect(sizes.filter(({ runFolder }) => runFolder.endsWith('-2'))).toHaveLength(1);
});

test('the grace is kept for a rerun, which may change it, and one out of range is refused', async () => {
  const { cli, targets } = modelCli({ hosts: 2, layout: 'plain-infiniband' });
  await cli('bw', '-s', '4K', '--hosts', 'gpu01,gpu02', '--grace', '10m');
  await cli('rerun', 'last');
  await cli('rerun', 'last', '--grace', '90');
  expect(targets.map(({ graceMs }) => graceMs)).toEqual([600_000, 600_000, 90_000]);
  await expect(cli('rerun', 'last', '--grace', '1s')).rejects.toThrow('from 2s to 24h');
});
