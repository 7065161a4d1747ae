import { expect } from 'vitest';
import { bandwidth, durationNs, oneFlow, pattern, pingPong } from '../../../support/experiments.mjs';
import { metric } from '../../../support/local-run.ts';
import { brief, counted, countsByQueuePair, flows, granted, shows } from './shows.ts';

shows(
  'explicit flows are visited in turn, from both ends if bidirectional',
  { patterns: [counted(300, { ...flows(3, { bidirectional: true }), ops: ['SEND_RECEIVE'] })] },
  (run) => {
    for (const id of [0, 1]) {
      expect(countsByQueuePair(run.result(0, id))).toEqual([100, 100, 100]);
      expect(metric(run.result(0, id), 'messages received')).toBe(300);
    }
  },
);

shows(
  'bandwidth traffic can run both ways',
  { patterns: [pattern({ ...bandwidth({ bidirectional: true, iterations: 999 }), seconds: 50 })] },
  (run) => {
    expect([0, 1].map((id) => run.result(0, id).numCompletions)).toEqual(['999', '999']);
  },
);

shows(
  'uniform random traffic spreads over the targets of a subset, and others idle',
  {
    groupSize: 4,
    patterns: [
      counted(4000, {
        participants: { anySubset: 3 },
        uniformRandomTraffic: {
          initiators: { specificFollowers: { participant: [2] } },
          targets: { all: true },
          qpsPerFlow: 2,
        },
      }),
    ],
  },
  (run) => {
    const counts = countsByQueuePair(run.result(0, 2));
    expect(counts).toEqual(Array(4).fill(expect.toSatisfy((count: number) => Math.abs(count - 1000) < 120)));
    expect(new Set(counts).size).toBeGreaterThan(1);
    expect(run.record.parts).toHaveLength(1);
  },
);

const pingPongs = [
  { ops: ['SEND_RECEIVE'], sizeBytes: 1, ...pingPong({ iterations: 1200, sampleLatency: true }) },
  { ops: ['SEND_RECEIVE'], sizeBytes: 2 << 20, ...pingPong({ iterations: 20, useEvent: true }) },
  { ops: ['WRITE'], sizeBytes: 1, ...pingPong({ iterations: 600 }) },
  { ops: ['WRITE'], sizeBytes: 2 << 20, ...pingPong({ iterations: 20 }) },
  { ops: ['WRITE_IMMEDIATE'], sizeBytes: 100, ...pingPong({ iterations: 50, useEvent: true }) },
  { ops: ['SEND_RECEIVE'], sizeBytes: 100, connectionType: 'CONNECTION_TYPE_UD', ...pingPong({ iterations: 50 }) },
];
shows(
  'a ping-pong reports half of each round trip, from the initiator only',
  {
    patterns: pingPongs.map((more) =>
      pattern({
        ...more,
        outstanding: 1,
        seconds: 50,
        validateOpBuffers: true,
        metricsCollection: { enableTracing: true, tracingWarmupIterations: 200 },
      }),
    ),
  },
  (run) => {
    pingPongs.forEach(({ pingpongTraffic: { iterations } }, id) => {
      expect(run.result(id)).toMatchObject({
        numCompletions: String(iterations),
        numLatencyObtained: String(iterations),
      });
      expect(run.result(id, 1).latency).toBeUndefined();
      expect([0, 1].map((follower) => metric(run.result(id, follower), 'operations validated'))).toEqual([
        iterations,
        iterations,
      ]);
    });
    expect(pingPongs.map((_entry, id) => run.result(id).latencySamples?.length ?? 0)).toEqual([1000, 20, 0, 0, 50, 0]);
    const halves = run
      .csv('trace.csv')
      .filter((row) => row.pattern_id === 0)
      .map((row) => Math.ceil((row.completed_ns - row.before_post_ns) / 2));
    expect(run.result(0).latencySamples.map(durationNs)).toEqual(halves);
  },
);

const incast = { sinks: [0, 1], degree: 2, sources: { all: true } };
shows(
  'incast sinks take turns, paced by rest or by the load, and each burst is timed',
  {
    groupSize: 4,
    patterns: [
      pattern({
        ops: ['READ'],
        tuning: { batchSize: 3 },
        outstanding: 64,
        incastTraffic: { ...incast, rest: '0.1s' },
      }),
      pattern({
        ops: ['WRITE'],
        tuning: { batchSize: 3 },
        outstanding: 64,
        incastTraffic: { ...incast, rest: '0.1s' },
      }),
      pattern({ ops: ['READ'], opsPerSecond: 10, incastTraffic: incast }),
      pattern({ ops: ['WRITE'], opsPerSecond: 10, incastTraffic: { ...incast, sinks: [0] } }),
    ],
  },
  (run) => {
    const completions = (id: number) =>
      [0, 1, 2, 3].map((follower) => Number(run.result(id, follower).numCompletions ?? 0));
    expect(completions(0)).toEqual([30, 30, 0, 0]);
    expect(completions(1).reduce((sum, count) => sum + count)).toBe(60);
    expect(Math.min(...completions(1))).toBeGreaterThan(0);
    expect(completions(2)).toEqual([10, 10, 0, 0]);
    expect(run.record.patterns.map(({ burstTimes }) => burstTimes.samples)).toEqual([10, 10, 10, 15]);
    expect(completions(3)).toEqual([0, 10, 10, 10]);
    expect(run.record.patterns[1].fabricSkewNs).toBeGreaterThan(0);
  },
);

shows(
  'datagrams are counted at the receiver too',
  {
    patterns: [
      counted(100, {
        ...oneFlow,
        ops: ['SEND_RECEIVE'],
        connectionType: 'CONNECTION_TYPE_UD',
        tuning: { numPrepostReceiveOps: 200 },
      }),
    ],
  },
  (run) => {
    expect(run.record.patterns[0].datagrams).toEqual({ sent: 100, received: 100, lost: 0 });
    expect(granted(run, 1).receiveDepth).toBeGreaterThanOrEqual(208);
  },
);

const opRatio = [
  { opCode: 'RDMA_OP_READ', ratio: 1, opSize: 5000, initiators: [0], expectedOfferedLoadRatio: 0.5 },
  { opCode: 'RDMA_OP_SEND_RECEIVE', ratio: 1, opSize: 9, initiators: [1] },
];
shows(
  'each end posts its own operations and sizes',
  {
    patterns: [
      counted(40, {
        ...flows(1, { bidirectional: true }),
        validateOpBuffers: true,
        tuning: {
          opRatio,
          messageSizeDistributionType: 'MESSAGE_SIZE_DISTRIBUTION_BY_OPS',
          sizeDistributionParamsInBytes: undefined,
        },
      }),
    ],
  },
  (run) => {
    const posted = [0, 1].map((id) => run.result(0, id).perQueuePairResults[0].perOpTypeSizeResults);
    expect(posted).toMatchObject(opRatio.map(({ opCode, opSize }) => [{ opCode, opSize, numSuccessfulOps: '40' }]));
    expect(run.report.config.trafficPatterns[0].trafficCharacteristics.opRatio[0].expectedOfferedLoadRatio).toBeCloseTo(
      5000 / 5009,
      6,
    );
  },
);

shows(
  'patterns have their own ids, delays and buffers',
  {
    description: 'Two at once',
    quorumTimeOutSec: 20,
    followerAliasToId: { left: 1, right: 0 },
    patterns: [
      brief({
        ...oneFlow,
        globalTrafficId: 5,
        tuning: { sizeDistributionParamsInBytes: { mean: 64, min: 64, max: 64 } },
      }),
      brief({
        ...oneFlow,
        opsPerSecond: 100,
        tuning: { delayTime: '0.2s', bufferTime: '0.1s' },
        metricsCollection: { enablePerSecondStats: true, bypassTdigestBuffering: true },
      }),
    ],
  },
  (run) => {
    const { parts, followers } = run.record;
    const shiftNs = Math.min(...parts.map(({ windowStartNs }) => windowStartNs));
    expect(shiftNs).toBeGreaterThanOrEqual(0);
    expect(shiftNs).toBeLessThanOrEqual(followers[0].lateStartNs);
    expect(
      Object.fromEntries(parts.map((part) => [part.patternId, [part.windowStartNs - shiftNs, part.windowNs]])),
    ).toEqual({ 5: [0, 0.3e9], 0: [0.3e9, 0.3e9] });
    const seconds = (id: number) =>
      run.result(id).perQueuePairResults[0].perOpTypeSizeResults[0].statisticsPerSecond?.statistics.length;
    expect([seconds(5), seconds(0)]).toEqual([undefined, 1]);
    expect(run.report.followers.map(({ followerAlias }) => followerAlias)).toEqual(['right', 'left']);
    expect(run.report.description).toBe('Two at once');
    expect(run.record.skewBoundNs).toBeGreaterThan(0);
    expect(run.warnings).toContain('bypass_tdigest_buffering');
  },
);

shows(
  'too few completions fail the run',
  { patterns: [brief({ ...oneFlow, tuning: { requiredCompletionsForSuccess: 2e9 } })] },
  (run) => {
    expect(run.record.cause).toMatch(/local-0 .*required_completions_for_success is 2,000,000,000/);
  },
  { status: 1 },
);
