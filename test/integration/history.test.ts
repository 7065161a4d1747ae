import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { describe, expect, it } from 'vitest';
import { encode } from '../../src-shared/wire/codec.ts';
import { toProtoJson, toText } from '../../src-shared/wire/reflection.ts';
import { cli, scratchFolder } from '../support/cli.ts';
import { pattern } from '../support/experiments.mjs';
import {
  detail,
  flows,
  interval,
  intervals,
  lost,
  planOf,
  queuePair,
  recordEvents,
  result,
  SIZE,
  tally,
  throughput,
  useScratchHome,
  window,
} from '../support/made-up-run.ts';

useScratchHome();

const verbslab = (...args) => cli(args, { env: { VERBSLAB_HOME: process.env.VERBSLAB_HOME } });
const plan = planOf(2, pattern({ sizeBytes: SIZE, seconds: 2, ...flows([0, 1, 2]) }));
const events = [
  intervals(0, interval(0, 3000, { latenciesNs: [100] }), interval(1, 1000, { latenciesNs: [120] })),
  detail(0, window(0, 2, [tally(4000, [100, 120])])),
  result(0, { perQueuePairResults: [queuePair(0, 1000, 2), queuePair(1, 3000, 2)] }),
];

async function exported(run, table) {
  return parse((await verbslab('export', run, '--format', 'csv', '--table', table)).stdout, { columns: true });
}

it('lists runs, newest first, by tag, outcome and time', async () => {
  const first = (await recordEvents(plan, events, { tags: ['fw', 'old'] })).record.id;
  const second = (await recordEvents(plan, [], { tags: ['fw'], ending: lost(0) })).record.id;
  const ids = async (...flags) =>
    JSON.parse((await verbslab('runs', '--json', ...flags)).stdout).runs.map(({ id }) => id);
  expect(await ids('--since', '1h')).toEqual([second, first]);
  expect(await ids('--tag', 'fw', '--tag', 'old')).toEqual([first]);
  expect(await ids('--outcome', 'failed')).toEqual([second]);
  expect(await ids('--until', '2020-02-29')).toEqual([]);
  expect((await verbslab('runs')).stdout).toMatch(
    new RegExp(`${first} .* passed .* 2 Gb/s +120 ns \\(round trip\\) +fw, old`),
  );
  expect(await verbslab('runs', '--since', '2021-02-29')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Give a date'),
  });
});

it('shows a run by the start of its id, as the last, or by its folder', async () => {
  const { record, folder } = await recordEvents(plan, events, { followers: { choice: { device: 'tcp' } } });
  const { stdout } = await verbslab('show', record.id.slice(0, 6));
  expect(stdout).toContain('tcp (not RDMA)');
  expect(stdout).toMatch(/Throughput +2 Gb\/s, 2 kop\/s over 2 s\n +Worst second +1 Gb\/s, 50\.0% of the mean/);
  expect((await verbslab('show', 'last')).stdout).toBe(stdout);
  expect(JSON.parse((await verbslab('show', folder, '--json')).stdout)).toEqual({
    folder,
    ...record,
    standing: { status: 'pass', text: 'Passed', detail: null },
    findings: [],
  });
  await recordEvents(plan, []);
  expect(await verbslab('show', '20')).toMatchObject({ status: 2, stderr: expect.stringContaining('several runs') });
  expect(await verbslab('show', 'nothing')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('acceptance or load search "nothing"'),
  });
});

it('exports each table and the report, but never over the run itself', async () => {
  const { folder } = await recordEvents(plan, events);
  expect(await exported(folder, 'queue-pairs')).toMatchObject([
    { queue_pair_id: '0', peer_alias: 'n1', throughput_gbps: '0.5', device: 'mlx5_0', rdma: 'true' },
    { queue_pair_id: '1', throughput_gbps: '1.5' },
  ]);
  expect(await exported(folder, 'seconds')).toMatchObject([
    { second: '0', throughput_gbps: '3', latency_p50_ns: '100', latency_measure: 'post-to-completion' },
    { second: '1', throughput_gbps: '1' },
  ]);
  const output = join(scratchFolder(), 'out');
  for (const [format, file] of [
    ['csv', 'summary.csv'],
    ['json', 'report.json'],
    ['textpb', 'report.textpb'],
  ]) {
    await verbslab('export', folder, '--format', format, '--output', output);
    expect(readFileSync(output, 'utf8')).toBe(readFileSync(join(folder, file), 'utf8'));
  }
  expect((await verbslab('export', folder, '--format', 'csv', '--output', join(folder, 'run.json'))).status).toBe(2);
  expect((await verbslab('export', folder, '--format', 'json', '--table', 'seconds')).status).toBe(2);
});

it("keeps other people's text from acting in a terminal or a spreadsheet", async () => {
  const text = '=1+1\u001b[2J\u009b2J\u202e';
  const ending = { ...lost(0), problems: [{ kind: 'lost', host: text, message: text }] };
  const warnings = [{ kind: 'device', message: text }];
  const followers = { aliasOf: () => text, choice: { device: text } };
  await recordEvents(plan, events, {
    name: text,
    description: text,
    tags: [text],
    target: text,
    warnings,
    followers,
    ending,
  });
  for (const args of [['runs'], ['show', 'last'], ['show', 'last', '--json']]) {
    const { stdout } = await verbslab(...args);
    expect(stdout).toContain('=1+1\\u001b');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  }
  expect((await exported('last', 'summary'))[0].follower_alias).toMatch(/^'=1\+1 /);
});

describe("another program's ResultReport", () => {
  const statisticsPerSecond = { statistics: [{ throughput: throughput(900, 0) }, { throughput: throughput(1100, 1) }] };
  const measured = {
    throughput: throughput(1000),
    latency: { medianLatency: { nanos: 4200 } },
    perQueuePairResults: [queuePair(1, 2000, 2, { statisticsPerSecond })],
  };
  const report = {
    config: plan.config,
    followers: [0, 1].map((followerId) => ({ followerId, httpServerAddress: `[2001:db8::${followerId}]:9001` })),
    followerResults: [result(0, measured).result, result(1).result],
  };
  const saved = (content) => {
    const file = join(scratchFolder(), 'result');
    writeFileSync(file, content);
    return file;
  };

  it.each([
    ['text format', toText('ResultReport', report)],
    ['UTF-16 with CRLF', Buffer.from(`\ufeff${toText('ResultReport', report).replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['JSON', JSON.stringify(toProtoJson('ResultReport', report))],
    ['binary', encode('ResultReport', report)],
  ])('is shown from %s', async (_form, content) => {
    expect(JSON.parse((await verbslab('show', saved(content), '--json')).stdout)).toMatchObject({
      outcome: 'passed',
      rdma: null,
      hosts: [{ name: '2001:db8::0' }, { name: '2001:db8::1' }],
      cluster: { gbps: 1, latencies: [{ p50Ns: 4200, p99Ns: null }] },
    });
  });

  it('is exported by queue pair and by second', async () => {
    const file = saved(toText('ResultReport', report));
    expect(await exported(file, 'queue-pairs')).toMatchObject([{ queue_pair_id: '1', peer_id: '1', device: '' }]);
    expect(await exported(file, 'seconds')).toMatchObject([{ throughput_gbps: '0.9' }, { throughput_gbps: '1.1' }]);
  });

  it.each([[''], ['group_size: 2'], ['{"a":'], ['\u0001\u0002\u00ff']])('is not found in %j', async (content) => {
    expect(await verbslab('show', saved(content))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('is not a ResultReport'),
    });
  });
});
