// `search` on the model cluster, from the command line.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Description } from '../model/hardware.ts';
import { projectRoot } from '../support/cli.ts';
import { modelCli } from '../support/model-cli.ts';

const pattern = (id: number, pace: string, bytes = 65536, traffic = 'shaped_traffic { shape: SHAPE_PAIRS }') => `
traffic_patterns {
  global_traffic_id: ${id}
  ${traffic}
  ${pace}
  traffic_characteristics {
    op_ratio { op_code: RDMA_OP_WRITE }
    size_distribution_params_in_bytes { mean: ${bytes} }
    experiment_time { seconds: 1 }
  }
}`;
const paced = (gbps: number) =>
  `open_loop_parameters { offered_load_gbps: ${gbps} arrival_time_distribution_type: ARRIVAL_TIME_DISTRIBUTION_POISSON }`;
const CLOSED = pattern(1, 'closed_loop_max_outstanding: 2');

function rig(text = CLOSED, description: Partial<Description> & { hosts?: number } = {}) {
  const made = modelCli({ hosts: 2, ...description });
  const command = ['search', made.file('load.textpb', text), '--hosts', `gpu[01-0${description.hosts ?? 2}]`];
  const search = async (...flags: string[]) => {
    const { status, stdout, stderr } = await made.cli(...command, ...flags, '--json');
    expect(stdout, stderr).not.toBe('');
    return { status, ...JSON.parse(stdout) };
  };
  return { ...made, command, search };
}

test("finds a closed-loop config's highest load, and the record works with every command", async () => {
  const { search, cli, json, root, model } = rig();
  const found = await search('--threshold', 'p99<=1s', '--junit', join(root, 'junit.xml'));
  const { best, steps, folder, id } = found;
  expect(found).toMatchObject({ status: 0, standing: { status: 'pass' }, verdict: { met: true } });
  expect(best).toMatchObject({ limit: 'path', timesHeld: 2, timesMeasured: 2 });
  expect(best.offeredLoadGbps / steps[0].achievedGbps).toBeCloseTo(0.99, 2);
  expect(best.offeredLoadGbps).toBeGreaterThan(380);
  expect(steps.length).toBeLessThanOrEqual(12);
  expect(steps.filter(({ purpose }) => purpose === 'curve').length).toBeGreaterThan(2);
  expect(readFileSync(join(root, 'junit.xml'), 'utf8')).toContain('tests="2" failures="0" errors="0"');

  const { stdout: shown } = await cli('show', 'last');
  expect(shown).toMatch(/They were not the limit\. At 39\d\.\d Gb\/s: gpu01 achieved only/);
  expect(readFileSync(join(folder, 'search.html'), 'utf8')).toMatch(/<path class="mark"[^>]*><text[^>]*>knee, 38/);
  const csv = (await cli('export', id, '--format', 'csv')).stdout.trim().split('\n');
  expect(csv).toHaveLength(steps.length + 1);
  expect(csv[best.step]).toContain(`,${best.offeredLoadGbps},held,true,`);
  await cli('export', id, '--format', 'record', '--output', join(root, 'whole.json'));
  expect((await json('show', join(root, 'whole.json'))).best).toEqual(best);

  expect((await cli('resume', id)).stderr).toContain('nothing to resume');
  model.inject({ kind: 'slow-port', host: 'gpu01', device: 'mlx5_0', share: 0.9 });
  const again = await json('rerun', id);
  expect(again.best.offeredLoadGbps / best.offeredLoadGbps).toBeCloseTo(0.9, 2);
  const compared = await cli('compare', id, again.id, '--fail-if-worse');
  expect([compared.status, compared.stdout]).toEqual([3, expect.stringContaining('A held 38')]);
  expect((await json('compare', id, folder)).answer).toBe('equivalent');
  const eased = await json('rerun', id, '--threshold', 'p99<=2s');
  expect((await cli('compare', again.id, eased.id, '--fail-if-worse')).status).toBe(1);
  await cli('delete', eased.id, '--yes');
  expect((await cli('rerun', id, '--threshold', 'probe.pases.total<=0')).stderr).toContain("Did you mean 'pauses'?");
  expect((await cli('judge', id, '--threshold', 'probe.pases.total<=0')).stdout).toContain("Did you mean 'pauses'?");
  expect((await cli('judge', id, '--threshold', 'p99<=1s')).status).toBe(0);
  expect((await cli('judge', again.id, '--threshold', 'p99<=1ns')).status).toBe(3);
  await cli('label', id, '--name', 'Before');
  const { stdout: history } = await cli('history', '--kind', 'search');
  expect(history).toMatch(/holds at 38\d\.\d Gb\/s +Before/);
  expect(history).toContain('issed a threshold');
  const soon = new Date(Date.now() + 60_000).toISOString();
  expect((await cli('prune', '--before', soon, '--dry-run')).stdout).toContain('2 load searches');
  await cli('delete', id, '--yes');
  expect(existsSync(folder)).toBe(false);
});

test('one slow sender sets the load for all, and a resumed search keeps its steps', async () => {
  const faults = [{ kind: 'slow-port', host: 'gpu03', device: 'mlx5_0', direction: 'send', share: 0.6 }] as const;
  const { watched, command, json } = rig(CLOSED, { hosts: 4, noise: 0.02, faults: [...faults] });
  const stopped = await watched([...command, '--threshold', 'p99<=1s', '--json'], (text, ctrlC) => {
    if (/^ +4 /.test(text)) ctrlC();
  });
  const before = JSON.parse(stopped.stdout);
  expect([stopped.status, before.best, before.standing.text]).toEqual([130, null, 'Interrupted']);
  const { best, steps, findings } = await json('resume', 'last');
  expect(steps.slice(0, 4)).toEqual(before.steps);
  expect(best.offeredLoadGbps / (0.6 * 392)).toBeGreaterThan(0.97);
  expect(best.offeredLoadGbps / (0.6 * 392)).toBeLessThan(1.02);
  expect(findings[0].message).toMatch(/from each of 2 senders.*gpu03 achieved only/);
});

test("raises the bulk beside a victim, whose own load stays, up to the victim's threshold", async () => {
  const { search, cli } = rig(pattern(1, 'outstanding_per_qp: 64') + pattern(2, paced(10)));
  const { best, patternIds, folder, steps } = await search(
    '--threshold',
    'pattern1.throughput>=250Gb/s',
    '--pattern',
    '2',
  );
  expect([patternIds, best.limit]).toEqual([[2], 'threshold']);
  expect(best.offeredLoadGbps).toBeGreaterThan(135);
  expect(best.offeredLoadGbps).toBeLessThan(145);
  expect(readFileSync(join(folder, steps[best.step - 1].runFolder, 'config.textpb'), 'utf8')).toContain(
    'outstanding_per_qp: 64',
  );
  expect((await cli('show', 'last')).stdout).toContain('for each sender of pattern 2, with pattern 1 left as written');
});

test('says that nothing holds, and exits with 3', async () => {
  const { search, cli, root } = rig();
  const found = await search('--threshold', 'p99<=10ns', '--junit', join(root, 'junit.xml'));
  expect(found).toMatchObject({ status: 3, best: null, standing: { status: 'fail', text: 'Nothing holds' } });
  expect(found.findings[0].message).toMatch(/No load was found.*lowest load tried: p99 latency/);
  expect(readFileSync(join(root, 'junit.xml'), 'utf8')).toContain('<failure type="no-load-holds"');
  expect((await cli('judge', 'last', '--threshold', 'p99<=1s')).status).toBe(3);
});

test('says that the generator was the limit, where the link had room', async () => {
  const { search } = rig(pattern(1, paced(1), 64));
  const { status, best, standing } = await search('--threshold', 'p99<=1s');
  expect([status, best.limit, standing.status]).toEqual([0, 'generator', 'warn']);
  expect(standing.text).toMatch(/^Holds at 5\.\d+ Gb\/s, but the generator was the limit$/);
});

test('refuses what cannot be searched, and stops at a threshold that no step measures', async () => {
  const { cli, command, file, search } = rig();
  const refusal = async (...args: string[]) => {
    const { status, stderr } = await cli(...args);
    expect(status).toBe(2);
    return stderr;
  };
  const rule = ['--threshold', 'p99<=1s'];
  expect(await refusal(...command)).toContain('A search needs a threshold');
  expect(await refusal(...command, ...rule, '--pattern', '7')).toContain('There is no pattern 7');
  const pingPong = file('ping.textpb', pattern(1, '', 8, 'shaped_traffic { ping_pong: true }'));
  expect(await refusal('search', pingPong, '--local', ...rule)).toContain('no load that a search can raise');
  const stopped = await search('--threshold', 'burst-p99<=1ms');
  expect(stopped).toMatchObject({ status: 2, best: null, problems: [{ code: 'threshold-unmeasured' }] });
  expect(stopped.steps).toHaveLength(2);
});

test('a search of version 1 opens', async () => {
  const stored = await rig().json('show', join(projectRoot, 'test', 'fixtures', 'searches', 'version-1'));
  expect(stored).toMatchObject({ format: 'verbslab-search', best: { offeredLoadGbps: expect.any(Number) } });
  expect(stored.standing.text).toMatch(/^Holds at/);
});
