// Probes, fairness and a victim's latency as results, from the example's campaign on the model cluster.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { describe, expect, onTestFinished, test } from 'vitest';
import { candidateOf, criteriaFor } from '../../../src-main/findings/criteria.ts';
import { verdictOn } from '../../../src-main/findings/judge.ts';
import { judgedOf } from '../../../src-main/findings/subjects.ts';
import { parseThreshold } from '../../../src-main/findings/threshold.ts';
import { exportRecord } from '../../../src-main/reports/export-record.ts';
import { LiveMetrics } from '../../../src-main/reports/metrics/live-metrics.ts';
import { MetricSet } from '../../../src-main/reports/metrics/open-metrics.ts';
import { figureSections } from '../../../src-main/reports/run/figure-sections.ts';
import { campaignResults } from '../../../src-main/results/campaigns/campaign-results.ts';
import { Fairness } from '../../../src-main/results/figures/fairness.ts';
import { runStudy } from '../../../src-main/studies/run.ts';
import { loadCampaignFile } from '../../../src-main/studies/sweep/campaign-file.ts';
import { createCampaign } from '../../../src-main/studies/sweep/create-campaign.ts';
import { sweepStudy } from '../../../src-main/studies/sweep/sweep.ts';
import { studyWatchers } from '../../../src-main/studies/watchers.ts';
import { sumOf } from '../../../src-shared/common/collections.ts';
import { choiceName, figuresOf } from '../../../src-shared/model/runs/figures.ts';
import { criteriaSchema } from '../../../src-shared/model/verdict.ts';
import { plotOf, shownResults } from '../../../src-shared/presentation/campaign-plot.ts';
import { modelCluster } from '../../model/cluster.ts';
import { betweenPairs } from '../../model/runs.ts';
import { conductOn } from '../../model/studies.ts';
import { projectRoot, scratchFolder } from '../../support/cli.ts';
import { all } from '../../support/made-up-run.ts';
import { probesIn } from './made-up-port.ts';

const exported = async (record, request) => (await all(await exportRecord(record, request))).join('');
const checksOn = async (record, ...thresholds) =>
  (await verdictOn(await judgedOf(record), { thresholds, baseline: null })).checks;

/** The value of the one sample that has this name and these labels. */
function sample(text: string, name: string, ...labels: string[]) {
  const lines = text
    .split('\n')
    .filter((one) => one.startsWith(`${name}{`) && labels.every((part) => one.includes(part)));
  expect(lines.length, `${name} ${labels.join()}`).toBeLessThan(2);
  return lines[0] && Number(lines[0].split('} ').at(-1).split(' ')[0]);
}

test('the incast example gives counters, fairness and each latency by itself, against the degree', async () => {
  const file = join(scratchFolder(), 'incast.textpb');
  const example = readFileSync(join(projectRoot, 'examples/campaigns/incast-victim.textpb'), 'utf8');
  writeFileSync(file, example.replace('trials: 3', 'trials: 2').replace('"2", "3", ', ''));
  const slow = { kind: 'slow-port', host: 'gpu01', device: 0, direction: 'send', share: 0.1 } as const;
  const { record } = await conductOn(
    modelCluster({ hosts: 6, rails: 1, noise: 0.01, faults: [slow] }),
    {},
    (target) =>
      async function* (context) {
        const loaded = await loadCampaignFile(file, { experimentTimeNs: 5e8 });
        return yield* sweepStudy(await createCampaign(loaded, { target }))(context);
      },
  );
  const results = await campaignResults(record.campaign);
  const means = (result, patternId = null) =>
    plotOf(results, { result, patternId, x: 'degree' }).lines[0].points.map(({ mean }) => mean);

  const [alone, crowded] = means('probe.pauses.total');
  expect(alone).toBe(0);
  expect(crowded).toBeGreaterThan(1000);
  // The traffic lasts a second, with its warm-up and cool-down.
  expect(means('probe.pauses.rate')).toEqual([0, crowded]);
  // Shares of 10%, and three of 30%.
  expect(means('fairness', 2)).toEqual([1, expect.closeTo(1 / (4 * 0.28), 2)]);
  expect(shownResults(results).map(choiceName).join(' ')).toBe(
    'throughput ops pattern1.p50 pattern2.p50 pattern1.p99 pattern2.p99 pattern2.fairness probe.congestion.total probe.pauses.total',
  );

  const checks = await checksOn(record, 'probe.pauses.total<=0', 'fairness>=0.95 where degree=4');
  expect(checks.map(({ subject, result, met }) => [subject, result, met])).toEqual([
    ['degree=1', 'probe.pauses.total', true],
    ['degree=4', 'probe.pauses.total', false],
    ['degree=4', 'fairness', true],
    ['degree=4', 'fairness', false],
  ]);
  // The slow port holds itself back, and so gets no pauses.
  expect(checks[1].missedBy.map(({ host }) => host).sort()).toEqual(['gpu02', 'gpu03', 'gpu04']);

  const rows: Record<string, string>[] = parse(await exported(record, { format: 'csv', table: 'means' }), {
    columns: true,
  });
  const { interval } = results.combinations[1].estimates.find((one) => choiceName(one) === 'pattern2.fairness');
  expect(rows.filter(({ degree, result }) => degree === '4' && result === 'fairness')[1]).toMatchObject({
    pattern_id: '2',
    mean: String(means('fairness', 2)[1]),
    low_95: String(interval.low),
    high_95: String(interval.high),
    trials_measured: '2',
  });
  expect(rows.filter(({ result }) => result === 'p99').map((row) => row.pattern_id)).toEqual(['1', '2', '1', '2']);

  const metrics = await exported(record, { format: 'openmetrics' });
  expect(sample(metrics, 'verbslab_probe_rise', 'parameter_degree="4"', 'probe="pauses"')).toBe(crowded);
  expect(sample(metrics, 'verbslab_fairness_low', 'parameter_degree="4"', 'pattern="2"')).toBe(interval.low);
  expect(sample(metrics, 'verbslab_throughput_bytes_per_second', 'degree="1"', 'pattern="all"')).toBeCloseTo(
    (means('throughput')[0] * 1e9) / 8,
  );
  expect(sample(metrics, 'verbslab_latency_seconds', 'pattern="all"')).toBeUndefined();
});

/** Two flows into one port, and one that is far from them. */
const threeFlows = (seconds = 1) =>
  betweenPairs(
    [
      [0, 2],
      [1, 2],
      [3, 4],
    ],
    { seconds },
  );

function runOfThree(description, probes: string, seconds?: number, options = {}) {
  const experiment = threeFlows(seconds);
  for (const [index, pattern] of experiment.trafficPatterns.entries()) pattern.globalTrafficId = index + 1;
  const study = (place) =>
    runStudy({
      place,
      experiment,
      probes: probes ? probesIn(probes) : [],
      criteria: null,
      name: 'three',
      warnings: [],
      tags: [],
    });
  return conductOn(modelCluster({ hosts: 5, rails: 1, ...description }), {}, study, options);
}

test("a probe's results are of every reading, whatever its chart leaves out", async () => {
  const { record } = await runOfThree(
    {},
    `probes { name: "filtered" metric: "hw.rp_cnp_handled" filter { above: 1e15 } }
     probes { name: "summed" metric: "hw.rp_cnp_handled" aggregation: SUM }
     probes { name: "once" metric: "hw.rp_cnp_handled" trigger { once: true } }
     probes { name: "one.host" metric: "hw.rp_cnp_handled" hosts: "gpu01" }`,
  );
  const run = record.run.record;
  expect(run.problems).toEqual([]);
  const rises = run.errorCounters.flatMap(({ moved }) =>
    moved.filter(({ counter }) => counter === 'hw.rp_cnp_handled'),
  );
  const total = sumOf(rises, ({ rise }) => rise);
  const [filtered, summed, once, one] = run.probes;
  expect(rises).toHaveLength(2);
  expect([filtered.total, summed.total, once.total, one.total]).toEqual([total, total, total, total / 2]);
  expect(filtered.max / (total / 2)).toBeCloseTo(1, 1);
  expect(summed.max / total).toBeCloseTo(1, 1);
  expect(await checksOn(record, `probe.one.host.total<=${total / 2}`, 'probe.sent.max<=250Gb/s')).toMatchObject([
    { met: true },
    { met: false, missedBy: [{ host: 'gpu04' }], message: expect.stringMatching(/was 39\d Gb\/s, .* 250 Gb\/s/) },
  ]);

  // Each pattern is held to a latency by itself, unless they are merged by name.
  const limit = `${1.5 * figuresOf(run).find((figure) => choiceName(figure) === 'pattern3.p50').value}ns`;
  expect((await checksOn(record, `p50<=${limit}`)).map(({ met }) => met)).toEqual([false, false, true]);
  expect(await checksOn(record, `merged.p50<=${limit}`)).toMatchObject([{ value: run.cluster.latencies[0].p50Ns }]);
  // 0.1.0 kept only a baseline's merged latency, and held the merged one to it.
  const judged = await judgedOf(record);
  const thresholds = ['p50<=110%'];
  const figures = figuresOf(run).filter((figure) => choiceName(figure) === 'p50');
  const baseline = { id: run.id, devices: [], references: [{ values: null, figures }] };
  expect((await verdictOn(judged, { thresholds, baseline })).checks).toMatchObject([
    { met: true, value: figures[0].value, message: expect.stringContaining('patterns merged') },
  ]);
  const criteria = criteriaSchema.parse(await criteriaFor({ thresholds, baseline: run.id }, judged.subjects));
  expect((await verdictOn(judged, criteria)).checks).toMatchObject(
    [1, 2, 3].map((patternId) => ({ patternId, met: true })),
  );
  const sections = figureSections(run, { patterns: 4, followers: 8, adapters: 8 });
  expect(sections.find(({ title }) => title === 'Cluster').tables).toEqual([]);
  expect(sections.at(-1).tables[0].rows.map(([name]) => name)).toEqual(['filtered', 'summed', 'once', 'one.host']);
});

test('a counter that was not read everywhere is absent, is warned of, and meets no threshold', async () => {
  const change = (host) => {
    if (host.name === 'gpu02') host.files = { '/sys/class/infiniband/mlx5_0/ports/1/hw_counters/np_cnp_sent': 'N/A' };
  };
  const { record } = await runOfThree(
    { change },
    `probes { name: "typo" metric: "hw.np_cnp_snet" }
     probes { name: "family" metric: "hw.rx_prio3_pause" }
     probes { name: "patchy" metric: "hw.np_cnp_sent" }`,
  );
  expect(
    record.run.record.warnings.flatMap(({ code, message }) => (code === 'probe-metric-lacking' ? message : [])),
  ).toEqual([
    "No host has 'hw.np_cnp_snet', so probe 'typo' measures nothing. Did you mean 'hw.np_cnp_sent'?",
    "No host has 'hw.rx_prio3_pause', so probe 'family' measures nothing. Did you mean 'ethtool.rx_prio3_pause'?",
    "'hw.np_cnp_sent' is missing on gpu02, so probe 'patchy' has no total, rate or maximum.",
  ]);
  const thresholds = [
    'probe.typo.total<=0',
    'probe.patchy.max<=99999999999',
    'probe.patchy.rate>=0',
    'probe.pauses.max<=900Gb/s',
  ];
  expect(await checksOn(record, ...thresholds)).toMatchObject(thresholds.map(() => ({ met: false, value: null })));
  expect(await exported(record, { format: 'openmetrics' })).not.toMatch(/probe="(typo|patchy)"/);
});

test("a live study's figures are served while they are current, and then its results", async () => {
  const live = new LiveMetrics();
  studyWatchers.add(live.watch);
  onTestFinished(() => void studyWatchers.delete(live.watch));
  expect(live.text()).toContain('verbslab_study_running 0');
  const scrapes: string[] = [];
  const { record } = await runOfThree({}, '', 3, { onEvent: () => void scrapes.push(live.text()) });
  const during = scrapes.findLast((text) => text.includes('verbslab_live_throughput'));
  const { patterns, id } = record.run.record;
  expect(sample(during, 'verbslab_study_running', `record="${id}"`)).toBe(1);
  const bytes = sample(during, 'verbslab_live_throughput_bytes_per_second', 'pattern="3"');
  expect((8 * bytes) / 1e9 / patterns[2].totals.gbps).toBeCloseTo(1, 2);
  expect(sample(during, 'verbslab_live_latency_seconds', 'pattern="all"')).toBeUndefined();
  expect(sample(during, 'verbslab_live_probe', 'probe="pauses"', 'host="gpu01"')).toBeGreaterThan(0);
  const after = live.text();
  expect(sample(after, 'verbslab_study_running')).toBe(0);
  expect(after).not.toContain('verbslab_live_');
  expect(sample(after, 'verbslab_latency_seconds', 'pattern="1"', '"p99"')).toBe(
    patterns[0].totals.latencies[0].p99Ns / 1e9,
  );
});

test("a label's text cannot end its line or its quotes", () => {
  const metrics = new MetricSet();
  metrics.add({ name: 'x', help: 'X.' }, { name: 'a"} 1\nb\\\r' }, 2);
  expect([...metrics.lines({}, new Date(5500))][1]).toBe('verbslab_x{name="a\\"} 1\\nb\\\\ "} 2 5\n');
});

test('a flow that was starved counts against fairness, and a flow with several QPs counts once', () => {
  const fairness = new Fairness({
    patterns: [{ id: 1, totals: { partial: false } }],
    parts: [{ followerId: 0, patternId: 1, bytes: 40, windowNs: 10 }],
  } as never);
  const queuePairs = [1, 1, 2, 3].map((peerId) => ({ peerId, isInitiator: true }));
  fairness.expect(0, [{ patternId: 1, queuePairs }] as never);
  for (const [peerId, operations] of [
    [1, 5],
    [2, 20],
    [1, 15],
  ])
    fairness.add({ followerId: 0, patternId: 1, peerId, operations, sizeBytes: 1 } as never);
  expect(fairness.patterns()[0].fairness).toEqual({ index: expect.closeTo(2 / 3, 8), flows: 3 });
});

describe('a threshold on a probe', () => {
  test.each([
    ['pauses.total<=0', /Did you mean probe\.pauses\.total\?/],
    ['pattern1.probe.pauses.total<=0', /counts for all patterns/],
    ['probe.pauses.total<=3us', /unit that does not fit/],
    ['merged.throughput>=1Gb/s', /Only a latency can be merged/],
  ])('%s is not read', (text, message) => expect(() => parseThreshold(text)).toThrow(message));

  test.each([
    ['probe.pause.total<=0', /no probe 'pause'.*Did you mean 'pauses'/s],
    ['probe.temperature.rate<=5', /is not a counter/],
    ['probe.pauses.rate<=5Gb/s', /does not fit/],
  ])('%s is refused before anything runs', async (text, message) => {
    await expect(criteriaFor({ thresholds: [text], probes: [] }, [candidateOf(threeFlows())])).rejects.toThrow(message);
  });
});
