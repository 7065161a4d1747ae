import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { analyseRange } from '../../../src-main/results/analysis/analyse-range.ts';
import { hostChanges } from '../../../src-main/results/analysis/changes.ts';
import { compareRuns } from '../../../src-main/results/analysis/compare-runs.ts';
import { suggestRange } from '../../../src-main/results/analysis/suggest-range.ts';
import { timelineOfRun } from '../../../src-main/results/analysis/timeline.ts';
import { openFolder } from '../../../src-main/results/history/open-folder.ts';
import { figuresOf } from '../../../src-shared/model/runs/figures.ts';
import { Stage } from '../../../src-shared/wire/generated/messages.ts';
import { storedRun, writes } from '../../support/made-up-results.ts';
import { interval, intervals, lost, planOf, recordEvents, SECOND, useScratchHome } from '../../support/made-up-run.ts';

useScratchHome();

const span = (from, to) => ({ startNs: from * SECOND, endNs: to * SECOND });
const wobble = (centre) => [0, 1, -1, 0, 1, -1, 1, 0, -1, 1, 0, -1].map((step) => centre + step);
const found = ({ groups }, name) =>
  groups[0].differences.filter((one) => one.result === name && one.patternId === null);

describe('a time range', () => {
  test('has the figures of its own seconds, with percentiles from their histograms', async () => {
    const run = await storedRun([1, 10, 8, 12, 2], { latencyNs: (second) => [120, 10, 20, 30, 110][second] });
    const { record, range } = await analyseRange(run, span(1, 4));
    expect(range).toEqual({ ...span(1, 4), notes: [] });
    expect(record.cluster).toMatchObject({ gbps: 10, partial: false, worstSecond: { gbps: 8, startNs: 2 * SECOND } });
    expect(record.cluster.latencies).toMatchObject([{ samples: 60, p50Ns: 20, p99Ns: 30, maxNs: 30 }]);
    expect(figuresOf((await analyseRange(run, span(0, 99))).record)).toEqual(figuresOf(run.record));
  });

  test('shares a second that it cuts, and says so', async () => {
    const { record, range } = await analyseRange(await storedRun([4, 10, 10]), span(0.75, 2));
    expect(record.cluster.gbps).toBeCloseTo(11 / 1.25, 9);
    expect(record.cluster.latencies[0].samples).toBe(20);
    expect(range.notes.join()).toContain('inside a stored second');
  });

  test('is whole before a follower was lost and partial after, and says when it takes in the warm-up', async () => {
    const pattern = writes(4, {
      pairs: [
        [0, 1],
        [1, 0],
      ],
    });
    pattern.trafficCharacteristics.bufferTime = '1s';
    const seconds = (count) => [
      interval(0, 500, { stage: Stage.STAGE_WARM_UP }),
      ...Array.from({ length: count }, (_, n) => interval(n + 1, 1000)),
    ];
    const events = [intervals(0, ...seconds(4)), intervals(1, ...seconds(2))];
    const run = await openFolder((await recordEvents(planOf(2, pattern), events, { ending: lost(1) })).folder);
    expect((await analyseRange(run, span(1, 3))).record.cluster).toMatchObject({ gbps: 2, partial: false });
    for (const late of [span(1, 5), span(3, 5)]) expect(figuresOf((await analyseRange(run, late)).record)).toEqual([]);
    const open = await analyseRange(run, span(Number.NEGATIVE_INFINITY, 2));
    expect(open.range).toEqual({ ...span(1, 2), notes: [] });
    const warm = await analyseRange(run, span(0, 2));
    expect(warm.record.cluster).toMatchObject({ gbps: 1.5, worstSecond: null });
    expect(warm.range.notes.join()).toContain('includes warm-up');
    await expect(analyseRange(run, span(9, 10))).rejects.toThrow('The run measured from 1 s to 5 s');
  });

  test.each([
    ['a slow start and end', [20, 70, ...wobble(100), 40], {}, span(2, 14)],
    ['a start with high latency', wobble(100), { latencyNs: (second) => (second < 1 ? 900 : 100) }, span(1, 12)],
    ['nothing of a steady run', wobble(100), {}, span(0, 12)],
    ['no dip in the middle', [...wobble(100), 5, ...wobble(100)], {}, span(0, 25)],
    ['no fault that lasts', [...wobble(100), ...Array(8).fill(5)], {}, span(0, 20)],
  ])('is suggested to leave out %s', async (_, gbps, options, expected) => {
    expect(await suggestRange(await storedRun(gbps, options))).toMatchObject(expected);
  });
});

describe('two runs', () => {
  test('differ only by more than their seconds vary', async () => {
    const [a, alike, slower] = [
      await storedRun(wobble(100)),
      await storedRun(wobble(100.25)),
      await storedRun(wobble(90), { latencyNs: () => 50, outstanding: 4 }),
    ];
    expect(found(await compareRuns(a, alike), 'throughput')).toMatchObject([
      { difference: 0.25, finding: 'within-noise' },
    ]);
    const comparison = await compareRuns(a, slower);
    const [throughput] = found(comparison, 'throughput');
    expect(throughput).toMatchObject({ difference: -10, finding: 'worse', a: { count: 12 } });
    // No autocorrelation is seen, so t is 2.0739 for 22 degrees of freedom, and each variance is 8 / 11.
    expect(throughput.interval.high).toBeCloseTo(-10 + 2.0739 * Math.sqrt((2 * 8) / 11 / 12), 3);
    expect(found(comparison, 'p50')).toMatchObject([{ finding: 'better' }]);
    for (const unsure of ['p99', 'max', 'worst-second'])
      expect(found(comparison, unsure)).toMatchObject([{ interval: null, finding: 'unknown' }]);
    expect(comparison.configChanges).toMatchObject([
      { what: 'traffic_patterns[0].closed_loop_max_outstanding', a: '8', b: '4' },
    ]);
  });

  test("do not differ by one of a histogram's buckets", async () => {
    const timed = (ns) => storedRun([1, 1, 1], { latencyNs: () => ns });
    expect(found(await compareRuns(await timed(8191), await timed(8193)), 'p50')).toMatchObject([
      { finding: 'within-noise' },
    ]);
  });

  test('never have unlike latencies set against each other', async () => {
    const comparison = await compareRuns(await storedRun([1, 1]), await storedRun([1, 1], { openLoop: true }));
    expect(found(comparison, 'p50')).toMatchObject([
      { measure: 'post-to-completion', b: null, difference: null, finding: 'not-comparable' },
      { measure: 'due-to-completion', a: null, difference: null, finding: 'not-comparable' },
    ]);
    expect(comparison.warnings.join()).toContain('Unlike latencies are not compared');
  });

  test('have no interval without their seconds, and say how their hosts differ', async () => {
    const a = await storedRun(wobble(100));
    const b = await storedRun(wobble(50), { followers: { choice: { device: 'tcp' }, aliasOf: (id) => `n${id + 1}` } });
    rmSync(join(b.path, 'series.ndjson'));
    const comparison = await compareRuns(a, b);
    expect(found(comparison, 'throughput')).toMatchObject([{ difference: -50, finding: 'unknown' }]);
    expect(comparison.warnings[0]).toBe('The devices differ: A used mlx5_0, and B used tcp (not RDMA).');
    expect(comparison.hostChanges[0]).toEqual({ what: 'hosts that the other lacks', a: 'n0', b: 'n2' });
    const on = (...kernels) => ({
      ...a.record,
      hosts: kernels.map((kernel, id) => ({
        name: `n${id}`,
        inventory: { kernel, cores: [], adapters: [], lockedMemoryLimitBytes: null },
      })),
    });
    expect(hostChanges(on('6.1', '6.1'), on('6.1', '6.8'))).toEqual([
      { what: 'kernel', a: '6.1', b: '6.1 on n0; 6.8 on n1' },
    ]);
  });
});

test("a timeline has each phase's end, and the troubles in the hosts' logs", async () => {
  const problem = { kind: 'fabric', message: 'No packet arrived.' };
  const text = [
    '2001-01-01T00:00:00.000Z warning: the clock is wrong',
    'finished with 0 errors',
    "libibverbs: Warning: couldn't load driver",
    'mlx5: got completion with error',
    'mlx5: got completion with error',
  ].join('\n');
  const traffic = { sentBytes: 5, receivedBytes: 7, waitedMs: 3 };
  const events = [
    { type: 'phase', phase: 'connect', state: 'started' },
    { type: 'phase', phase: 'connect', state: 'failed', traffic, problem },
    { type: 'phase', phase: 'collect', state: 'started' },
    { type: 'log', name: 'n1', text },
  ];
  const { phases, moments } = await timelineOfRun(await storedRun([1], { events }));
  expect(phases).toMatchObject([
    { phase: 'connect', state: 'failed', errorClass: 'fabric', ...traffic },
    { phase: 'collect', state: 'started' },
  ]);
  expect(moments.filter(({ level }) => level !== 'info')).toMatchObject([
    { log: null, level: 'error', text: 'Phase connect failed: No packet arrived.' },
    { log: 'n1', level: 'warning', atMs: null, text: 'warning: the clock is wrong' },
    { log: 'n1', level: 'warning', text: "libibverbs: Warning: couldn't load driver" },
    { log: 'n1', level: 'error', text: 'mlx5: got completion with error (2 times)' },
  ]);
});
