import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { modelCli } from '../support/model-cli.ts';
import { configText, openLoop } from '../unit/experiment/configs.ts';

const hosts = ['--hosts', 'gpu[01-02]'];
const base = configText({ group: 'group_size: 2', load: openLoop(10), time: 'experiment_time { nanos: 100000000 }' });
const gateText = (newGbps: number, more: string) => `base { ${base} }
  configurations { name: "old" }
  configurations { name: "new" set { field: "offered_load_gbps" value: "${newGbps}" } }
  baseline: "configuration=old" until_conclusive { max_trials: 5 } ${more}`;

test('a gate stops at its first look when that is conclusive, and no single trial is held to a share', async () => {
  const { cli, json, file } = modelCli();
  const gate = (gbps: number) => file('gate.textpb', gateText(gbps, 'thresholds: "throughput >= 97%"'));
  expect(await cli('sweep', gate(10), ...hosts)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('6 of 6 points passed'),
  });
  const worse = await cli('sweep', gate(9), ...hosts);
  expect(worse.status).toBe(3);
  expect(worse.stdout).toMatch(/MISSED +configuration=new .* the mean of 3 trials.* That is conclusive/);
  expect((await json('runs')).runs.filter(({ thresholds }) => thresholds)).toEqual([]);
  expect(await cli('sweep', file('bare.textpb', gateText(9, '').replace(/baseline: \S+/, '')), ...hosts)).toMatchObject(
    {
      status: 2,
      stderr: expect.stringContaining('until_conclusive needs a threshold in %'),
    },
  );
});

test('a gate that cannot conclude goes on, interleaved and across a stop, and does not pass', async () => {
  const { cli, json, file, watched, root } = modelCli();
  // A percentile is never known more finely than its histogram.
  const gate = file('gate.textpb', gateText(10, 'thresholds: "p99 <= 100.5%"'));
  const stopped = await watched(['sweep', gate, ...hosts], (text, ctrlC) => text.includes('[7/8] passed') && ctrlC());
  expect(stopped.status).toBe(130);
  const junit = join(root, 'junit.xml');
  const resumed = await cli('resume', 'last-campaign', '--junit', junit);
  expect(resumed.status).toBe(1);
  expect(resumed.stdout).toContain('gate inconclusive: 10 of 10 points measured');
  expect(readFileSync(junit, 'utf8')).toContain('<error type="undecided"');
  expect((await cli('judge', 'last-campaign')).status).toBe(1);

  const again = await json('rerun', 'last-campaign');
  expect(again.points.map(({ combination, trial }) => `${trial}${combination}`).join(' ')).toBe(
    '11 12 21 22 31 32 41 42 51 52',
  );
  const eased = await json('rerun', 'last-campaign', '--threshold', 'p99<=110%', '--baseline', 'configuration=old');
  expect(eased).toMatchObject({ trials: 3, standing: { text: 'Passed' } });
});

test('compare takes the older record as its baseline, and only a sure answer passes its gate', async () => {
  const { cli, json, file } = modelCli();
  const campaign = (gbps: number, trials = 2) => {
    const text = `base { ${base.replace('gbps: 10', `gbps: ${gbps}`)} } trials: ${trials}`;
    return json('sweep', file('nightly.textpb', text), ...hosts);
  };
  const gate = (...args: string[]) => cli('compare', '--fail-if-worse', ...args);
  const first = await campaign(10);
  expect(await gate('last-campaign')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('No campaign named'),
  });
  const second = await campaign(9);
  const worse = await gate('last-campaign');
  expect(worse.status).toBe(3);
  expect(worse.stdout).toMatch(/Load of each initiator +10 Gb\/s +9 Gb\/s\n.*^Throughput .* worse$.*^B is worse/ms);
  expect(worse.stdout).not.toContain('Mean latency');
  expect(await cli('compare', first.id, second.id, '--all')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Mean latency'),
  });
  expect((await json('compare', second.id, first.id, '--result', 'throughput')).answer).toBe('better');
  expect((await gate('last-campaign', '--margin', 'throughput=15%', '--result', 'throughput')).status).toBe(0);
  expect((await gate('last-campaign', '--result', 'command-time')).status).toBe(2);
  await campaign(9, 1);
  expect(await gate('last-campaign')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('Needs more trials'),
  });
});

test("compare finds each pattern's fairness, and refuses a margin for a probe that neither side has", async () => {
  const { cli, file } = modelCli();
  const pattern = base.slice(base.indexOf('traffic_patterns')).replace(/global_traffic_id: \d+/, '');
  const patterns = [1, 2].map((id) => pattern.replace('{', `{ global_traffic_id: ${id}`));
  expect((await cli('run', file('two.textpb', `group_size: 2 ${patterns.join(' ')}`), ...hosts)).status).toBe(0);
  expect((await cli('compare', 'last', 'last', '--result', 'fairness')).stdout).toContain('fairness, pattern 2');
  expect((await cli('compare', 'last', 'last', '--margin', 'probe.pases.total=5%')).status).toBe(2);
});
