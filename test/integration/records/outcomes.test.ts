// Whatever states an outcome carries the verdict, and nothing that measured nothing passes.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CLOSED_LOOP, HOSTS, kinds, pattern, records, SLOW, TWO_FLOWS } from './records.ts';

// After the model has taken the place of SSH.
const { findCampaign } = await import('../../../src-main/results/store/open-record.ts');
const { conductInTerminal } = await import('../../../src-main/shells/cli/conclude.ts');
const { sweepStudy } = await import('../../../src-main/studies/sweep/sweep.ts');

const [MISSED, MET] = ['throughput>=600Gb/s', 'throughput>=1Gb/s'];
const A_FINDING = {
  subject: expect.toSatisfy((subject) => Object.keys(subject).every((key) => /^(host|device|group|rail)$/.test(key))),
  code: expect.stringMatching(/^[a-z]+(-[a-z]+)*$/),
  status: expect.stringMatching(/^(pass|warn|fail|untested)$/),
  message: expect.any(String),
  remedy: expect.toBeOneOf([null, expect.any(String)]),
  evidence: expect.any(Array),
};

function expectFindings({ findings }, wanted: object) {
  expect(findings).toEqual(findings.map(() => A_FINDING));
  expect(findings).toContainEqual(expect.objectContaining(wanted));
}

test.each([...kinds, 'point'] as const)('every view of a %s that missed says so, and names the host', async (kind) => {
  const { root, cli, json, make } = records({ faults: [SLOW] });
  const junit = join(root, 'junit.xml');
  const threshold = kind === 'fabric' ? 'throughput>=300Gb/s' : MISSED;
  const made = await cli(...make[kind === 'point' ? 'campaign' : kind], '--threshold', threshold, '--junit', junit);
  expect(made.status).toBe(3);
  const shown = await json(
    'show',
    { run: 'last', point: 'last', campaign: 'last-campaign', fabric: 'last-fabric' }[kind],
  );
  const { id, folder } = shown;
  const printed = async (...args: string[]) => (await cli(...args)).stdout;
  const kept = (name: string) => readFileSync(join(folder, name), 'utf8');
  const isRun = kind === 'run' || kind === 'point';

  const named = /(slowest was|Missed by) gpu03\./;
  const texts = {
    made: made.stdout,
    show: await printed('show', id),
    judge: await printed('judge', id),
    html: await printed('export', id, '--format', 'html'),
    junit: readFileSync(junit, 'utf8'),
    keptJunit: kept('junit.xml'),
    history: await printed('history', '--points', '--json'),
    ...(isRun && {
      journal: await printed('show', id, '--journal'),
      range: await printed('show', id, '--range', '0s..1s'),
    }),
    ...(kind === 'fabric' && { keptHtml: kept('fabric.html'), list: await printed('fabric', 'list') }),
    ...(kind === 'campaign' && { progress: made.stderr }),
  };
  for (const [name, text] of Object.entries(texts)) {
    expect(text, name).toMatch(named);
    expect(text, name).not.toMatch(/\bPassed\b|No fault found/);
  }
  const tables = [
    await printed('export', id, '--format', 'csv'),
    ...(kind === 'campaign' ? [] : [kept(isRun ? 'summary.csv' : 'fabric.csv')]),
  ];
  for (const table of tables) {
    const [head, ...rows] = table.trim().split(/\r?\n/);
    expect(head).toMatch(/,thresholds,missed_thresholds,missed_by\b/);
    expect(rows).toEqual(rows.map(() => expect.stringContaining(`,missed,${threshold},gpu03`)));
  }
  for (const list of [['history', '--points'], ...(kind === 'fabric' ? [] : [[isRun ? 'runs' : 'campaigns']])])
    expect((await printed(...list)).split('\n').find((line) => line.includes(id))).toMatch(/missed .*\(gpu03\)/);

  const whole = JSON.parse(await printed('export', id, '--format', 'record')).record;
  const exported = isRun ? [] : [JSON.parse(await printed('export', id, '--format', 'json'))];
  const again = await json('rerun', id, '--threshold', threshold);
  for (const one of [shown, whole, again, await json('judge', id), ...exported]) {
    expect(one.standing).toMatchObject({ status: 'fail', detail: expect.stringMatching(named) });
    expectFindings(one, { code: 'threshold', status: 'fail', subject: { host: 'gpu03', device: 'mlx5_0' } });
  }
});

test('a check that meets its thresholds still fails for its suspects, wherever it is told', async () => {
  const { cli, json, make } = records({ faults: [SLOW] });
  const check = await json(...make.fabric, '--threshold', MET);
  expect(check.standing).toMatchObject({ status: 'fail', text: 'Suspects found' });
  expectFindings(check, { code: 'path-slow', subject: { host: 'gpu03', device: 'mlx5_0', rail: expect.any(Number) } });
  expect(readFileSync(join(check.folder, 'junit.xml'), 'utf8')).toMatch(/<failure type="path-slow"[^>]*gpu03/);
  expect((await cli('judge', check.id)).status).toBe(3);
});

test("a failed run's and doctor's findings name the host", async () => {
  const { json, make } = records({ faults: [{ kind: 'port-down', host: 'gpu02', device: 0 }] });
  const about = { subject: expect.objectContaining({ host: 'gpu02' }) };
  expectFindings(await json(...make.run), { ...about, status: 'fail' });
  expectFindings(await json('doctor', ...HOSTS), about);
});

describe('an unfinished campaign', () => {
  const standingsOf = async (json, id: string) => [
    (await json('show', id)).standing,
    (await json('campaigns')).campaigns[0].standing,
    (await json('history')).records[0].standing,
  ];

  test.each([
    [MET, 'untested', 'Interrupted'],
    [MISSED, 'fail', 'Interrupted, and missed a threshold'],
  ])('with %s is %s', async (threshold, status, text) => {
    const { watched, cli, json, make } = records({ faults: [SLOW] });
    const stopped = await watched(
      [...make.campaign, '--threshold', threshold],
      (line, ctrlC) => line.startsWith('[2/3]') && ctrlC(),
    );
    const { id } = await json('show', 'last-campaign');
    for (const standing of await standingsOf(json, id)) expect(standing).toMatchObject({ status, text });
    const html = (await cli('export', id, '--format', 'html')).stdout;
    for (const view of [stopped.stdout, html, (await cli('show', id)).stdout])
      expect(/missed/i.test(view)).toBe(status === 'fail');
    expect((await json('campaigns')).campaigns[0].missedThresholds).toBe(status === 'fail');
  });

  test.each([MET, MISSED])('with %s shows a miss, or none, while it runs and so after a crash', async (threshold) => {
    const { root, watched, json, make } = records({ faults: [SLOW] });
    const [out, crashed] = [join(root, 'out'), join(root, 'crashed')];
    await watched([...make.campaign, '--threshold', threshold, '--out', out], (line) => {
      if (line.startsWith('[2/3] size')) cpSync(out, crashed, { recursive: true });
    });
    const text = threshold === MET ? 'Interrupted' : 'Interrupted, and missed a threshold';
    expect((await json('show', crashed)).standing.text).toBe(text);
  });

  test.each([
    [MET, 'Waiting'],
    [MISSED, 'Waiting, and missed a threshold'],
  ])('with %s that has made way for another is "%s"', async (threshold, text) => {
    const { cli, json, make } = records({ faults: [SLOW] });
    await cli('queue', 'add', ...make.campaign.slice(1), '--threshold', threshold);
    const campaign = await findCampaign('last');
    let asked = 0;
    await conductInTerminal(sweepStudy(campaign, { makesWay: async () => ++asked > 1 }));
    for (const standing of await standingsOf(json, campaign.record.id)) expect(standing.text).toBe(text);
  });

  test('keeps the miss of one trial although another failed', async () => {
    const { model, watched, file } = records({ faults: [SLOW] });
    const twice = file('twice.textpb', 'base_file: "flows.textpb" trials: 2');
    const { stdout } = await watched(['sweep', twice, ...HOSTS, '--threshold', MISSED, '--json'], (line) => {
      if (line.includes('trial 2')) model.inject({ kind: 'out-of-queue-pairs', host: 'gpu02', device: 0 });
    });
    expect(JSON.parse(stdout).standing).toMatchObject({ text: 'Failed, and missed a threshold' });
  });
});

describe('a window in which nothing completed', () => {
  const CRAWLS = { ...SLOW, share: 1e-7 };
  const openLoop = (gbps: number) =>
    `open_loop_parameters { offered_load_gbps: ${gbps} arrival_time_distribution_type: ARRIVAL_TIME_DISTRIBUTION_FIXED }`;

  test.each([
    ['a closed loop', `${TWO_FLOWS} closed_loop_max_outstanding: 1`],
    ['a schedule', `${TWO_FLOWS} ${openLoop(100)}`],
  ])('fails a run of %s, and names the host', async (_name, traffic) => {
    const { json, file } = records({ faults: [CRAWLS] });
    const run = await json('run', file('a.textpb', `group_size: 4 ${pattern(traffic)}`), ...HOSTS);
    expect(run.outcome).toBe('failed');
    expectFindings(run, { code: 'nothing-measured', status: 'fail', subject: { host: 'gpu03', device: 'mlx5_0' } });
  });

  test('fails a point that an earlier release stored as passed, gives it no figure, and lets it be resumed', async () => {
    const { cli, json, make } = records();
    const { id, points } = await json(...make.campaign, '--threshold', 'throughput<=900Gb/s');
    const { runId } = points[1];
    const path = join((await json('show', runId)).folder, 'run.json');
    const stored = JSON.parse(readFileSync(path, 'utf8'));
    const nothing = { operations: 0, bytes: 0, gbps: 0, opsPerSecond: 0, latencies: [] };
    for (const totals of [stored.cluster, ...stored.parts]) Object.assign(totals, nothing);
    writeFileSync(path, JSON.stringify(stored));

    const failed = { standing: { status: 'fail', text: 'Failed' } };
    expect(await json('show', runId)).toMatchObject({ outcome: 'failed', ...failed });
    const shown = await json('show', id);
    expect(shown).toMatchObject({ state: 'failed', ...failed });
    expect(shown.combinations[1]).toMatchObject({ estimates: [], trials: [{ state: 'failed', figures: [] }] });
    expect((await json('campaigns')).campaigns).toMatchObject([{ passedCount: 2, failedCount: 1, ...failed }]);
    for (const one of [id, runId]) expect((await cli('judge', one)).status).toBe(1);
    const resumed = await json('resume', id);
    expect(resumed.state).toBe('passed');
    expect(resumed.points[1].runId).not.toBe(runId);
  });

  test.each([
    ['pure targets', pattern(CLOSED_LOOP)],
    ['a few operations on a schedule', pattern(`${TWO_FLOWS} ${openLoop(0.002)}`)],
    ['counted traffic', pattern(CLOSED_LOOP, 'max_ops_to_initiate: 5')],
    ['a ping-pong', pattern('pingpong_traffic { initiator: 0 target: 1 iterations: 3 }')],
  ])('is not found in a sound run with %s', async (_name, text) => {
    const { json, file } = records();
    expect(await json('run', file('a.textpb', `group_size: 4 ${text}`), ...HOSTS)).toMatchObject({
      problems: [],
      outcome: 'passed',
    });
  });
});
