import { describe, expect, it } from 'vitest';
import { flowsOf } from '../../../src-main/results/figures/queue-pairs.ts';
import { warningTexts } from '../../../src-shared/presentation/run-labels.ts';
import { LatencyKind, RdmaOp, Stage, WindowEnd } from '../../../src-shared/wire/generated/messages.ts';
import { pattern, pingPong } from '../../support/experiments.mjs';
import { openRun } from '../../support/made-up-results.ts';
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
  SECOND,
  SIZE,
  tally,
  throughput,
  useScratchHome,
  window,
} from '../../support/made-up-run.ts';

useScratchHome();

const twoToOne = (more = {}) => planOf(3, pattern({ sizeBytes: SIZE, seconds: 3, ...flows([0, 2], [1, 2]), ...more }));
const repeated = (count, ns) => Array(count).fill(ns);

describe("a group's throughput", () => {
  it('is the sum of the rates where the windows coincide', async () => {
    const events = [detail(0, window(0, 3, [tally(3000)])), detail(1, window(0.002, 3, [tally(6000)])), detail(2, {})];
    const { record } = await recordEvents(twoToOne(), events);
    expect(record.cluster).toMatchObject({ gbps: 3, opsPerSecond: 3000, windowsCoincide: true, partial: false });
    expect(record.followers.map(({ totals }) => totals?.gbps ?? null)).toEqual([1, 2, null]);
  });

  it('is the payload over the union of windows that differ, without the gap between them', async () => {
    const events = [detail(0, window(0, 1, [tally(4000)])), detail(1, window(5, 3, [tally(6000)]))];
    const { record } = await recordEvents(twoToOne(), events);
    expect(record.cluster).toMatchObject({ gbps: 2.5, windowNs: 4 * SECOND, windowsCoincide: false });
    expect(record.patterns[0].byOperation[0].gbps).toBe(2.5);
  });

  it('keeps counts beyond 32 bits, and leaves an untimed latency absent', async () => {
    const { record } = await recordEvents(twoToOne(), [detail(0, window(0, 3, [tally(2 ** 33 + 1)]))]);
    expect(record.cluster).toMatchObject({
      operations: 2 ** 33 + 1,
      latencies: [],
      worstSecond: null,
      offeredGbps: null,
    });
  });
});

describe('latencies', () => {
  it('come from the merged samples, not from the percentiles of each follower', async () => {
    const { record } = await recordEvents(twoToOne(), [
      detail(0, window(0, 3, [tally(995, repeated(995, 100))])),
      detail(1, window(0, 3, [tally(5, repeated(5, 1e6))])),
    ]);
    expect(record.cluster.latencies).toMatchObject([{ samples: 1000, p50Ns: 100, p99Ns: 100, maxNs: 1e6 }]);
    expect(record.cluster.latencies[0].p999Ns / 1e6).toBeCloseTo(1, 1);
  });

  it('of unlike measures are never merged', async () => {
    const plan = planOf(
      2,
      pattern(flows([0, 1])),
      pattern(pingPong()),
      pattern({ ops: ['SEND_RECEIVE'], ...flows([0, 1]), connectionType: 'CONNECTION_TYPE_UD' }),
    );
    const { record } = await recordEvents(plan, [
      detail(
        0,
        window(0, 1, [tally(1, [100])]),
        window(0, 1, [tally(1, [50])], { patternId: 1, latencyKind: LatencyKind.LATENCY_HALF_ROUND_TRIP }),
        window(0, 1, [tally(1, [10])], { patternId: 2 }),
      ),
    ]);
    const expected = [
      { measure: 'post-to-completion', p50Ns: 100 },
      { measure: 'half-round-trip', p50Ns: 50 },
      { measure: 'post-to-local-completion', p50Ns: 10 },
    ];
    expect(record.cluster.latencies).toMatchObject(expected);
    expect(record.followers[0].totals.latencies).toMatchObject(expected);
  });
});

describe('the worst second', () => {
  it('is the slowest that every initiator covers whole', async () => {
    const warmUp = interval(0, 1, { stage: Stage.STAGE_WARM_UP });
    const { record } = await recordEvents(twoToOne(), [
      intervals(0, warmUp, interval(1, 1000), interval(2, 400), interval(3, 10)),
      intervals(1, warmUp, interval(1, 500), interval(2, 2000), interval(3, 1, { seconds: 0.2 })),
      detail(0, window(1, 3, [tally(1410)])),
      detail(1, window(1, 2.2, [tally(2501)])),
    ]);
    expect(record.cluster.worstSecond).toEqual({ startNs: SECOND, gbps: 1.5, opsPerSecond: 1500 });
    expect(record.followers[0].totals.worstSecond.gbps).toBe(0.01);
  });

  it('is remembered through a long run', async () => {
    const seconds = Array.from({ length: 200 }, (_, at) =>
      [0, 1].map((id) => intervals(id, interval(at, at === 7 ? 0 : 1000))),
    );
    const { record } = await recordEvents(twoToOne(), seconds.flat());
    expect(record.cluster.worstSecond).toMatchObject({ startNs: 7 * SECOND, gbps: 0 });
  });

  it("is absent where the initiators' seconds do not line up", async () => {
    const { record } = await recordEvents(twoToOne(), [
      intervals(0, interval(0, 1000), interval(1, 1000)),
      intervals(1, interval(0.5, 1000), interval(1.5, 1000)),
    ]);
    expect(record.cluster.worstSecond).toBeNull();
  });
});

describe('a run that fails', () => {
  it("rebuilds a lost follower's totals from its window's intervals, as partial", async () => {
    const coolDown = interval(3, 999, { stage: Stage.STAGE_COOL_DOWN });
    const events = [
      intervals(1, interval(0, 1000, { latenciesNs: [70] }), interval(1, 3000, { latenciesNs: [90] }), coolDown),
      detail(0, window(0, 3, [tally(3000)])),
    ];
    const { record } = await recordEvents(twoToOne(), events, { ending: lost(1) });
    expect(record).toMatchObject({
      outcome: 'failed',
      cause: 'follower 1: was killed by SIGKILL.',
      cluster: { partial: true },
    });
    expect(record.parts).toMatchObject([
      { source: 'detail', partial: false, gbps: 1 },
      { source: 'intervals', partial: true, gbps: 2, operations: 4000, latencies: [{ minNs: 70, maxNs: 90 }] },
    ]);
  });

  it('marks a group partial when an initiator sent nothing at all', async () => {
    const { record } = await recordEvents(twoToOne(), [detail(0, window(0, 3, [tally(3000)]))], { ending: lost(1) });
    expect(record.patterns[0].totals.partial).toBe(true);
    expect(record.followers[1].totals).toBeNull();
  });
});

describe('datagrams', () => {
  const plan = twoToOne({ ops: ['SEND_RECEIVE'], connectionType: 'CONNECTION_TYPE_UD', opsPerSecond: 1000 });
  const sent = (id) => detail(id, window(0, 3, [tally(2700)], { completed: 2750, offeredGbps: 1 }));

  it('are counted at both ends, beside the load that was offered', async () => {
    const { record } = await recordEvents(plan, [sent(0), sent(1), detail(2, { received: 5000 })]);
    expect(record.patterns[0]).toMatchObject({
      datagrams: { sent: 5500, received: 5000, lost: 500 },
      totals: { gbps: 1.8, offeredGbps: 2 },
    });
    expect(warningTexts(record)).toEqual([expect.stringContaining('lost 500 of 5,500 datagrams')]);
  });

  it('are not said to have reached a port that missed some', async () => {
    const results = [0, 1].map((id) => result(id, { perQueuePairResults: [queuePair(id, 2700, 3)] }));
    const load = async (received) =>
      (await recordEvents(plan, [sent(0), sent(1), detail(2, { received }), ...results])).record.followers[2]
        .receivedGbps;
    expect([await load(5500), await load(5000)]).toEqual([1.8, null]);
  });

  it('are not called lost when the receiver never gave its count', async () => {
    const { record } = await recordEvents(plan, [sent(0), sent(1)], { ending: lost(2) });
    expect(record.patterns[0].datagrams).toBeNull();
  });
});

describe('followers with only the VerbsMarks service', () => {
  it('give their own figures, and no merged percentiles', async () => {
    const reported = (id, rate, nanos, samples) =>
      result(id, {
        throughput: throughput(rate),
        numLatencyObtained: samples,
        latency: { averageLatency: { nanos }, medianLatency: { nanos }, maxLatency: { nanos: nanos * 2 } },
        perQueuePairResults: [queuePair(id, rate * 3, 3)],
      });
    const events = [reported(0, 1000, 100, 3), reported(1, 2000, 500, 1), result(2, { throughput: throughput(0) })];
    const { record } = await recordEvents(twoToOne(), events, { followers: { choice: null } });
    expect(record).toMatchObject({ rdma: null, devices: [], cluster: { gbps: 3, operations: 9000 } });
    expect(record.cluster.latencies).toMatchObject([{ meanNs: 200, maxNs: 1000, minNs: null, p50Ns: null }]);
    expect(record.followers.map(({ totals }) => totals?.latencies[0].p50Ns)).toEqual([100, 500, undefined]);
  });

  it('leave a total absent, not low, when one of them gives no rate', async () => {
    const unrated = result(1, {
      throughput: throughput(Number.POSITIVE_INFINITY),
      latency: { medianLatency: { nanos: 9 } },
    });
    const events = [result(0, { throughput: throughput(1000) }), unrated];
    const { record } = await recordEvents(twoToOne(), events, { followers: { choice: null } });
    expect([record.cluster.gbps, ...record.parts.map(({ gbps }) => gbps)]).toEqual([null, 1, null]);
  });
});

describe("a port's load", () => {
  it('follows the payload, so that a sink and the target of a READ have theirs', async () => {
    const plan = twoToOne({ ops: ['WRITE', 'READ'] });
    const { record, folder } = await recordEvents(
      plan,
      [
        detail(0, window(0, 3, [tally(9000)])),
        detail(1, window(0, 3, [tally(3000, [], RdmaOp.RDMA_OP_READ)])),
        result(0, { perQueuePairResults: [queuePair(0, 9000, 3)] }),
        result(1, { perQueuePairResults: [queuePair(1, 3000, 3, { opCode: RdmaOp.RDMA_OP_READ })] }),
      ],
      { followers: { choice: { device: 'mlx5_0', ceilingGbps: 4 } } },
    );
    expect(record.followers).toMatchObject([
      { sentGbps: 3, receivedGbps: 0, ceilingShare: 0.75 },
      { sentGbps: 0, receivedGbps: 1, ceilingShare: 0.25 },
      { sentGbps: 1, receivedGbps: 3, ceilingShare: 0.75 },
    ]);
    expect(await flowsOf(record, (await openRun(folder)).queuePairs())).toMatchObject([
      { senderId: 0, receiverId: 2, gbps: 3 },
      { senderId: 2, receiverId: 1, gbps: 1 },
    ]);
  });
});

it('folds one warning from many followers, and keeps an inventory once for each host', async () => {
  const warning = { kind: 'measurement', message: 'measured for under a second.' };
  const own = detail(1, window(0, 0.1, [tally(5)], { windowEnd: WindowEnd.WINDOW_END_COUNT }));
  const events = [own, ...[1, 2, 1, 0].map((followerId) => ({ type: 'warning', warning: { ...warning, followerId } }))];
  const { record } = await recordEvents(twoToOne(), events, { followers: { hostOf: () => 'gpu01' } });
  expect(record.warnings).toEqual([{ ...warning, followerIds: [0, 1, 2], hosts: [] }]);
  expect(record.hosts).toEqual([{ name: 'gpu01', inventory: { hostname: 'gpu01' } }]);
});

it("tells one follower's warnings of each code, and names the others without giving them its figures", async () => {
  const warn = (followerId, message, code = 'posted-late') => ({
    type: 'warning',
    warning: { kind: 'measurement', code, followerId, message },
  });
  const { record } = await recordEvents(twoToOne(), [
    warn(0, 'was 900 µs late in pattern 0.'),
    warn(1, 'was 2.5 ms late in pattern 0.'),
    warn(0, 'was 3 ms late in pattern 1.'),
    warn(1, 'said 1 thing.', 'unstated'),
    warn(2, 'said 2 things.', 'unstated'),
  ]);
  expect(warningTexts(record)).toEqual([
    'n0: was 900 µs late in pattern 0.',
    'n0: was 3 ms late in pattern 1. (Also, with other details, on n1.)',
    'n1: said 1 thing.',
    'n2: said 2 things.',
  ]);
});

describe('an initiator that completed nothing', () => {
  const onSchedule = { latencyKind: LatencyKind.LATENCY_DUE_TO_COMPLETION };
  const incast = planOf(
    3,
    pattern({ sizeBytes: SIZE, seconds: 3, incastTraffic: { sinks: [2], degree: 1, rest: '2s' } }),
  );
  const slowly = twoToOne({ opsPerSecond: 0.2 });
  const beside = (own) => [
    detail(0, window(0, 3, [tally(1)], onSchedule)),
    detail(1, window(0, 3, [], { ...onSchedule, ...own })),
  ];
  const foreign = (own) => [0, 1].map((id) => result(id, { perQueuePairResults: [queuePair(0, 0, 3)], ...own }));

  it.each([
    ['whose turn in an incast never came', incast, beside({}), []],
    ['that had nothing due', slowly, beside({}), []],
    ['whose one operation was due at the very end', slowly, beside({ neverPosted: 1 }), []],
    ['that fell behind its schedule', slowly, beside({ neverPosted: 40 }), ['n1']],
    ['and is foreign', twoToOne(), foreign({}), ['n0', 'n1']],
    [
      'by its foreign count, but timed operations',
      twoToOne(),
      foreign({ latency: { medianLatency: { seconds: 0, nanos: 5000 } } }),
      [],
    ],
  ])('%s', async (_name, plan, events, failed) => {
    const { record } = await recordEvents(plan, events);
    expect(record.problems.map(({ code, host }) => [code, host])).toEqual(
      failed.map((host) => ['nothing-measured', host]),
    );
    expect(record.outcome).toBe(failed.length > 0 ? 'failed' : 'passed');
  });
});
