// Each config field, run for real, with its effect observed. The last test holds the list against the schema.
import { availableParallelism } from 'node:os';
import type { Type } from 'protobufjs';
import { describe, expect, it } from 'vitest';
import { typeOf } from '../../../proto/reflection.ts';
import { bandwidth, durationNs, oneFlow, pattern, pingPong } from '../../support/experiments.mjs';
import { type LocalOptions, type LocalRun, logged, metric, runLocal } from '../../support/local-run.ts';

const configs: object[] = [];

function shows(
  behaviour: string,
  config: object,
  check: (run: LocalRun) => void,
  options: LocalOptions & { status?: number } = {},
) {
  configs.push(config);
  it(`${behaviour}`, async () => {
    const run = await runLocal(config, options);
    expect(run.status, run.stderr).toBe(options.status ?? 0);
    check(run);
  });
}

const brief = (more: object) => pattern({ seconds: 0.3, ...more });
/** Ends by count, so that a busy machine changes nothing. */
const counted = (operations: number, { tuning, ...more }) =>
  pattern({ seconds: 50, ...more, tuning: { maxOpsToInitiate: operations, ...tuning } });
const granted = (run: LocalRun, followerId: number, patternId = 0) =>
  run.record.followers[followerId].setUp.granted.find((entry) => entry.patternId === patternId);
const countsByQueuePair = (result) =>
  result.perQueuePairResults.map(({ perOpTypeSizeResults = [] }) =>
    perOpTypeSizeResults.reduce((sum, entry) => sum + Number(entry.numSuccessfulOps ?? 0), 0),
  );
const ALL_OPS = ['SEND_RECEIVE', 'READ', 'WRITE', 'SEND_WITH_IMMEDIATE_RECEIVE', 'WRITE_IMMEDIATE'];
const flows = (repeat: number, more = {}) => ({
  explicitTraffic: { flows: [{ initiator: 0, target: 1, repeat }], ...more },
});

describe('traffic', () => {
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
      expect(pingPongs.map((_entry, id) => run.result(id).latencySamples?.length ?? 0)).toEqual([
        1000, 20, 0, 0, 50, 0,
      ]);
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
      expect(
        run.report.config.trafficPatterns[0].trafficCharacteristics.opRatio[0].expectedOfferedLoadRatio,
      ).toBeCloseTo(5000 / 5009, 6);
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
      expect(
        Object.fromEntries(run.record.parts.map((part) => [part.patternId, [part.windowStartNs, part.windowNs]])),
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
});

describe('posting', () => {
  const faults = { 0: { logPosts: 100 } };
  const column = (run: LocalRun, name: string) => logged(run, 'post').map((post) => post[name]);

  shows(
    'a batch is one call, with only its last operation signalled if so asked',
    {
      patterns: [
        counted(7, { ...oneFlow, tuning: { batchSize: 3, signalOnlyLastOpInBatch: true, inlineThreshold: 64 } }),
      ],
    },
    (run) => {
      expect(column(run, 'last')).toEqual([0, 0, 1, 0, 0, 1, 1]);
      expect(column(run, 'signalled')).toEqual([0, 0, 1, 0, 0, 1, 1]);
      expect(column(run, 'inline')).toEqual(Array(7).fill(1));
      expect(new Set(column(run, 'first_byte')).size).toBe(1);
      expect(run.result(0)).toMatchObject({ numCompletions: '7', numLatencyObtained: '7' });
    },
    { faults },
  );

  shows(
    'a message above the threshold is not inline, and populating gives each new data',
    { patterns: [counted(6, { ...oneFlow, populateOpBuffers: true, tuning: { batchSize: 3, inlineThreshold: 63 } })] },
    (run) => {
      expect(column(run, 'signalled')).toEqual(Array(6).fill(1));
      expect(column(run, 'inline')).toEqual(Array(6).fill(0));
      expect(new Set(column(run, 'first_byte')).size).toBe(6);
    },
    { faults },
  );

  shows(
    'validation checks every operation of every kind',
    {
      patterns: [1, 5].map((batchSize) =>
        counted(1000, {
          ...flows(2),
          ops: ALL_OPS,
          sizeBytes: 4099,
          outstanding: 20,
          validateOpBuffers: true,
          tuning: { batchSize, signalOnlyLastOpInBatch: batchSize > 1 },
        }),
      ),
    },
    (run) => expect(run.record.patterns.map(({ totals }) => totals.validatedOperations)).toEqual([1000, 1000]),
  );

  shows(
    'the limit holds over all queue pairs, and the depth for each',
    {
      patterns: [{ outstanding: 6 }, { outstanding: 64, overrideQueueDepth: 2 }, { outstanding: 0 }].map((load) =>
        counted(900, { ...flows(2), ...load, metricsCollection: { enableTracing: true } }),
      ),
    },
    (run) => {
      const mostInFlight = (id: number) => {
        const trace = run.csv('trace.csv').filter((row) => row.pattern_id === id);
        return Math.max(
          ...trace.map(
            (row) =>
              trace.filter(
                (other) => other.before_post_ns <= row.before_post_ns && other.completed_ns > row.before_post_ns,
              ).length,
          ),
        );
      };
      expect([0, 1, 2].map(mostInFlight)).toEqual([6, 4, granted(run, 0, 2).sendDepth]);
    },
  );

  shows(
    'queue pairs connect with the given timers and traffic class, and otherwise as perftest',
    {
      patterns: [
        counted(1, { ...oneFlow, tuning: { trafficClass: 106, minRnrTimer: 3, timeout: 19 } }),
        counted(1, flows(2)),
      ],
    },
    (run) => {
      const receiving = logged(run, 'rtr');
      expect(receiving).toMatchObject(
        [106, 0, 0].map((traffic_class) => ({
          traffic_class,
          hop_limit: 64,
          min_rnr_timer: traffic_class ? 3 : 12,
          psn: 1225,
        })),
      );
      expect(logged(run, 'rts')).toMatchObject(
        [19, 14, 14].map((timeout) => ({ timeout, retries: 7, rnr_retries: 7, psn: 1225, initiator_reads: 2 })),
      );
      expect(new Set(receiving.map(({ flow_label }) => flow_label)).size).toBe(3);
      expect(granted(run, 0).readDepth).toBe(2);
    },
    { faults: { 0: { logConnections: true }, 1: { readDepth: 2 } } },
  );
});

describe('resources', () => {
  const policies = [
    ['PD_PER_QP', { qpMrMapping: 'QP_HAS_DEDICATED_MRS', numMrsPerQp: 3 }, 5, 15, 15],
    ['PD_PER_TRAFFIC_PATTERN', { qpMrMapping: 'QP_USES_MRS_IN_PD', numMrsPerPd: 2 }, 2, 4, 4],
    ['PD_PER_FOLLOWER', { qpMrMapping: 'QP_USES_MRS_IN_PD', numMrsPerPd: 1 }, 1, 1, 1],
    ['PD_PER_FOLLOWER', { qpMrMapping: 'QP_HAS_DEDICATED_MRS', numMrsPerQp: 1 }, 1, 5, 5],
  ] as const;
  for (const [pdAllocationPolicy, regions, protectionDomains, memoryRegions, keys] of policies) {
    shows(
      `${pdAllocationPolicy} with ${regions.qpMrMapping} makes its domains and uses all its regions`,
      {
        memoryResourcePolicy: { pdAllocationPolicy, ...regions },
        patterns: [
          counted(30, {
            ...flows(3),
            ops: ['READ'],
            validateOpBuffers: true,
            completionQueuePolicy: 'COMPLETION_QUEUE_POLICY_SHARED_CQ',
          }),
          counted(30, {
            ...flows(2),
            ops: ['WRITE_IMMEDIATE'],
            completionQueuePolicy: 'COMPLETION_QUEUE_POLICY_PRIVATE_CQ',
          }),
        ],
      },
      (run) => {
        expect(run.record.followers[0].setUp).toMatchObject({ protectionDomains, memoryRegions });
        for (const key of ['lkey', 'rkey'])
          expect(new Set(logged(run, 'post').map((post) => post[key])).size).toBe(keys);
        expect([0, 1].map((id) => granted(run, 0, id).completionQueues)).toEqual([1, 2]);
      },
      { faults: { 0: { logPosts: 100 } } },
    );
  }

  const cores = availableParallelism();
  it.skipIf(cores < 2).each([
    ['', 0],
    ['_STRICT', 1],
  ])(
    'THREAD_AFFINITY_PER_TRAFFIC_PATTERN%s ends with status %i when its core is out of reach',
    async (strict, status) => {
      const config = {
        threadAffinityType: `THREAD_AFFINITY_PER_TRAFFIC_PATTERN${strict}`,
        patterns: [counted(1, oneFlow)],
      };
      const run = await runLocal(config, { under: ['taskset', '-c', '1'] });
      expect(run.status).toBe(status);
      expect(run.record.cause ?? run.warnings).toContain('could not pin pattern 0 to core 0');
    },
  );

  const affinities = [
    ['TYPE_NONE', {}, [[], []]],
    ['PER_TRAFFIC_PATTERN', {}, [[0], [1]]],
    ['PER_TRAFFIC_PATTERN_STRICT', {}, [[0], [1]]],
    [
      'TRAFFIC_PATTERN_SEPARATE',
      {},
      [
        [0, 1],
        [2, 3],
      ],
    ],
    [
      'TRAFFIC_PATTERN_SEPARATE_STRICT',
      {},
      [
        [0, 1],
        [2, 3],
      ],
    ],
    [
      'PER_FOLLOWER_AND_TRAFFIC_PATTERN',
      { threadAffinityParam: { followerIdToCpuMin: { 0: 1, 1: 0 }, followerIdToCpuMax: { 0: 2, 1: 1 } } },
      [[1], [1]],
    ],
    [
      'EXPLICIT',
      {
        explicitThreadAffinityParam: {
          explicitThreadAffinityConfigs: [{ followerId: 0, trafficPatternId: 1, cpuCoreId: cores + 1 }],
        },
      },
      [[], [cores + 1]],
    ],
  ] as const;
  for (const [type, parameters, wanted] of affinities) {
    const patterns = [
      counted(2000, { ...flows(3), ops: ALL_OPS, validateOpBuffers: true }),
      pattern({ ...bandwidth({ iterations: 100 }), opsPerSecond: 2000, seconds: 50, tuning: { bufferTime: '0.05s' } }),
    ];
    shows(
      `THREAD_AFFINITY_${type} pins as it says`,
      { threadAffinityType: `THREAD_AFFINITY_${type}`, ...parameters, patterns },
      (run) => {
        wanted.forEach((own, id) =>
          expect(granted(run, 0, id)).toMatchObject({
            cores: own.map((core) => core % cores),
            threads: Math.max(1, own.length),
          }),
        );
        expect(run.warnings.includes('in place of core')).toBe(wanted.flat().some((core) => core >= cores));
        expect(run.record.parts.map(({ operations }) => operations)).toEqual([2000, 100]);
      },
    );
  }
});

it('sets every config field of the schema somewhere above', () => {
  const unset = new Set<string>();
  const isOurs = (type: unknown): type is Type =>
    (type as Type | null)?.fields !== undefined && (type as Type).fullName.startsWith('.verbsmarks');
  const list = (type: Type) =>
    type.resolveAll() &&
    type.fieldsArray.forEach((field) => {
      unset.add(field.fullName);
      if (isOurs(field.resolvedType)) list(field.resolvedType);
    });
  const strike = (type: Type, message: object) =>
    Object.entries(message).forEach(([name, value]) => {
      const field = type.fields[name === 'patterns' ? 'trafficPatterns' : name];
      if (value === undefined) return;
      unset.delete(field.fullName);
      if (isOurs(field.resolvedType)) for (const item of [value].flat()) strike(field.resolvedType, item);
    });
  list(typeOf('LeaderConfig'));
  expect(unset.size).toBeGreaterThan(70);
  for (const config of configs) strike(typeOf('LeaderConfig'), config);
  expect([...unset]).toEqual([]);
});
