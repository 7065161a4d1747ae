// Known causes, on a clock that moves only when the engine reads it, must give known figures.
import { describe, expect, it } from 'vitest';
import { bandwidth, durationNs, oneFlow, pattern, pingPong } from '../../support/experiments.mjs';
import { metric, passingRun, runLocal } from '../../support/local-run.ts';
import { lacks } from '../../support/tools.ts';

const testClock = { testClockStepNs: 20 };
const traced = { metricsCollection: { enableTracing: true } };
const within = (fraction: number, wanted: number) => (found: number) => Math.abs(found / wanted - 1) <= fraction;

describe.skipIf(lacks('libibverbs-dev'))('on a test clock', () => {
  it('shows a known delay on completions in the percentiles, within 2%', async () => {
    const completionDelaysNs = [...Array(980).fill(20_000), ...Array(18).fill(150_000), 900_000, 900_000];
    const run = await passingRun(
      { patterns: [pattern({ ...oneFlow, outstanding: 1, seconds: 0.2 })] },
      { onNull: true, faults: { 0: { ...testClock, completionDelaysNs } } },
    );
    const { latency, numLatencyObtained, perQueuePairResults } = run.result(0);
    expect(durationNs(latency.medianLatency)).toSatisfy(within(0.02, 20_000));
    expect(durationNs(latency.p99Latency)).toSatisfy(within(0.02, 150_000));
    expect(durationNs(latency.p999Latency)).toSatisfy(within(0.02, 900_000));
    expect(durationNs(latency.averageLatency)).toSatisfy(within(0.02, 24_100));
    expect(numLatencyObtained).toBe(perQueuePairResults[0].perOpTypeSizeResults[0].numSuccessfulOps);
    expect(run.result(0).throughput.opsPerSecond).toSatisfy(within(0.02, 1e9 / 24_100));
    expect(run.warnings).toContain('VERBSLAB_FAULTS');
  });

  it('keeps every sample where millions fall into one bucket', async () => {
    const run = await passingRun(
      { patterns: [pattern({ ...oneFlow, outstanding: 1, tuning: { maxOpsToInitiate: 3_000_001 } })] },
      { onNull: true, faults: { 0: testClock } },
    );
    expect(run.result(0).numLatencyObtained).toBe('3000001');
  });

  it('shows it too where bandwidth traffic times only a sample', async () => {
    const run = await passingRun(
      { patterns: [pattern({ ...bandwidth(), outstanding: 32, seconds: 0.1, tuning: { batchSize: 4 } })] },
      { onNull: true, faults: { 0: { ...testClock, completionDelaysNs: [50_000] } } },
    );
    const { latency, numLatencyObtained, numCompletions } = run.result(0);
    expect(durationNs(latency.medianLatency)).toSatisfy(within(0.02, 50_000));
    expect(Number(numLatencyObtained)).toBeGreaterThan(100);
    expect(Number(numLatencyObtained)).toBeLessThan(numCompletions / 100);
  });

  it('merges followers into percentiles within 1% of those of the raw samples', async () => {
    const flows = [1, 2].map((initiator) => ({ initiator, target: 0 }));
    const spread = (from: number) => Array.from({ length: 97 }, (_, index) => from + ((index * 37) % 97) ** 2 * 11);
    const run = await passingRun(
      {
        groupSize: 3,
        patterns: [
          pattern({ explicitTraffic: { flows }, ...traced, outstanding: 1, tuning: { maxOpsToInitiate: 1000 } }),
        ],
      },
      {
        onNull: true,
        faults: {
          1: { ...testClock, completionDelaysNs: spread(1000) },
          2: { ...testClock, completionDelaysNs: spread(70_000) },
        },
      },
    );
    const raw = run
      .csv('trace.csv')
      .map((row) => row.completed_ns - row.before_post_ns)
      .sort((a, b) => a - b);
    expect(raw).toHaveLength(2000);
    const [merged] = run.record.cluster.latencies;
    expect(merged).toMatchObject({ samples: 2000, minNs: raw[0], maxNs: raw[1999] });
    expect(merged.p50Ns).toSatisfy(within(0.01, raw[999]));
    expect(merged.p99Ns).toSatisfy(within(0.01, raw[1979]));
    expect(merged.p999Ns).toSatisfy(within(0.01, raw[1997]));
  });

  it('charges a 200 ms stall to every operation that fell due during it', async () => {
    const run = await passingRun(
      { patterns: [pattern({ ...oneFlow, ...traced, opsPerSecond: 1000 })] },
      { onNull: true, faults: { 0: { testClockStepNs: 200, stallAtOperation: 301, stallNs: 200e6 } } },
    );
    const trace = run.csv('trace.csv');
    expect(trace).toHaveLength(1000);
    for (const { due_ns, completed_ns } of trace) {
      const owedNs = due_ns >= 300e6 && due_ns < 500e6 ? 500e6 - due_ns : 0;
      expect(completed_ns - due_ns).toBeGreaterThanOrEqual(owedNs);
      expect(completed_ns - due_ns).toBeLessThan(owedNs + 0.2e6);
    }
    const [part] = run.record.parts;
    expect(part.latencies[0].p99Ns).toSatisfy(within(0.01, 190e6));
    expect(part.latencies[0].meanNs).toSatisfy(within(0.01, ((200 * 201) / 2 / 1000) * 1e6));
    expect(part.postToCompletion.p99Ns).toBeLessThan(0.1e6);
    expect(run.warnings).toContain('posted late');
  });

  const distributions = {
    FIXED: (gap: number) => (gap < 1 ? 0 : 1),
    UNIFORM: (gap: number) => Math.min(1, gap / 2),
    POISSON: (gap: number) => 1 - Math.exp(-gap),
  };

  it('spaces arrivals by their distribution, at the offered load', async () => {
    const patterns = Object.keys(distributions).map((name) => ({
      ...pattern({ ...oneFlow, ...traced, opsPerSecond: 1, seconds: 0.5 }),
      openLoopParameters: { offeredLoadGbps: 0.0512, arrivalTimeDistributionType: `ARRIVAL_TIME_DISTRIBUTION_${name}` },
    }));
    const run = await passingRun({ patterns }, { onNull: true, faults: { 0: { testClockStepNs: 200 } } });
    Object.values(distributions).forEach((cumulative, id) => {
      const due = run
        .csv('trace.csv')
        .filter((row) => row.pattern_id === id)
        .map((row) => row.due_ns);
      const gaps = due.slice(1).map((ns, index) => (ns - due[index]) / 10_000);
      expect(gaps).toHaveLength(999);
      for (const gap of [0.25, 0.5, 0.99, 1.01, 1.5, 2.01, 3]) {
        expect(gaps.filter((found) => found <= gap).length / gaps.length).toBeCloseTo(cumulative(gap), 1);
      }
      expect(run.result(id).throughput.gbps).toSatisfy(within(0.02, 0.0512));
    });
  });

  it('mixes operations in their ratios, and repeats the mix for the same seed', async () => {
    const opRatio = [
      { opCode: 'RDMA_OP_WRITE', ratio: 6, opSize: 64 },
      { opCode: 'RDMA_OP_READ', ratio: 3, opSize: 512 },
      { opCode: 'RDMA_OP_WRITE', ratio: 1, opSize: 8 },
    ];
    const tuning = {
      opRatio,
      messageSizeDistributionType: 'MESSAGE_SIZE_DISTRIBUTION_BY_OPS',
      sizeDistributionParamsInBytes: undefined,
      maxOpsToInitiate: 200_000,
    };
    const countsOf = async () => {
      const run = await passingRun(
        { patterns: [pattern({ ...oneFlow, tuning })] },
        { onNull: true, faults: { 0: testClock } },
      );
      return run
        .result(0)
        .perQueuePairResults[0].perOpTypeSizeResults.map((entry) => [entry.opSize, Number(entry.numSuccessfulOps)]);
    };
    const counts = await countsOf();
    expect(counts).toEqual(
      opRatio.map(({ opSize, ratio }) => [opSize, expect.toSatisfy(within(0.02, ratio * 20_000))]),
    );
    expect(await countsOf()).toEqual(counts);
  });

  it('counts only the window, and the silent seconds in it', async () => {
    const tuning = { delayTime: '0.1s', bufferTime: '0.5s' };
    const run = await passingRun(
      {
        patterns: [
          pattern({
            ...oneFlow,
            opsPerSecond: 100,
            seconds: 4,
            tuning,
            metricsCollection: { enablePerSecondStats: true },
          }),
        ],
      },
      { onNull: true, faults: { 0: { testClockStepNs: 2000, stallAtOperation: 141, stallNs: 2.2e9 } } },
    );
    const result = run.result(0);
    const [operations] = result.perQueuePairResults[0].perOpTypeSizeResults;
    expect(result).toMatchObject({ numCompletions: '500', noOpTimeSec: 2 });
    expect(operations.numSuccessfulOps).toBe('400');
    const seconds = operations.statisticsPerSecond.statistics;
    expect(seconds.map(({ throughput }) => throughput.opsPerSecond ?? 0)).toEqual([90, 0, 0, 310]);
    expect(seconds.map(({ throughput }) => throughput.secondsFromStart ?? 0)).toEqual([0, 1, 2, 3]);
    const shiftNs = run.record.parts[0].windowStartNs - 0.6e9;
    expect(shiftNs).toBeGreaterThanOrEqual(0);
    expect(shiftNs).toBeLessThanOrEqual(run.record.followers[0].lateStartNs);
  });

  it('says how much of an open loop was never posted', async () => {
    const run = await passingRun(
      { patterns: [pattern({ ...oneFlow, opsPerSecond: 10_000, overrideQueueDepth: 1 })] },
      { onNull: true, faults: { 0: { testClockStepNs: 200, completionDelaysNs: [1e6] } } },
    );
    const result = run.result(0);
    expect(Number(result.numCompletions)).toSatisfy(within(0.02, 1000));
    expect(Number(result.numCompletions) + Number(metric(result, 'operations due but never posted'))).toBe(10_000);
    expect(run.warnings).toContain('did not keep up');
  });
});

describe.skipIf(lacks('libibverbs-dev'))('counts', () => {
  it("equal the verbs library's own, in every loop", async () => {
    const patterns = [
      pattern({ ...bandwidth(), outstanding: 128, seconds: 0.2 }),
      pattern({
        ...bandwidth(),
        outstanding: 100,
        seconds: 0.2,
        tuning: { batchSize: 16, signalOnlyLastOpInBatch: true },
      }),
      pattern({ explicitTraffic: { flows: [{ target: 1, repeat: 50 }] }, ops: ['WRITE', 'READ'], seconds: 0.2 }),
      pattern({ ...oneFlow, opsPerSecond: 50_000, seconds: 0.2, tuning: { bufferTime: '0.05s' } }),
    ];
    const run = await passingRun({ patterns }, { onNull: true });
    const counted = patterns.reduce((sum, _pattern, id) => sum + Number(run.result(id).numCompletions), 0);
    expect(counted).toBeGreaterThan(0);
    expect(run.logs).toContain(`nullverbs: posted ${counted}\n`);
  });

  it('of datagrams that all vanish fail the run', async () => {
    const datagrams = pattern({
      ...oneFlow,
      ops: ['SEND_RECEIVE'],
      connectionType: 'CONNECTION_TYPE_UD',
      tuning: { maxOpsToInitiate: 9 },
    });
    const run = await runLocal({ patterns: [datagrams] }, { onNull: true });
    expect(run.status).toBe(1);
    expect(run.record.cause).toContain('sent 9 datagrams, and none arrived');
  });
});

describe('a count of iterations', () => {
  it('is measured exactly, after the warm-up, and ends the run early', async () => {
    const warm = { bufferTime: '0.2s' };
    const patterns = [
      pattern({ ...bandwidth({ iterations: 5 }), outstanding: 64, seconds: 600, tuning: warm }),
      pattern({
        ...bandwidth({ iterations: 1001 }),
        outstanding: 64,
        seconds: 600,
        tuning: { batchSize: 16, signalOnlyLastOpInBatch: true },
      }),
      pattern({
        ...bandwidth({ iterations: 101 }),
        sizeBytes: 65_536,
        outstanding: 16,
        seconds: 600,
        tuning: { ...warm, batchSize: 4 },
      }),
      pattern({ ...pingPong({ iterations: 77 }), ops: ['SEND_RECEIVE'], seconds: 600, tuning: warm }),
    ];
    const run = await passingRun({ patterns });
    expect(run.record.parts.map(({ operations, windowEnd }) => [operations, windowEnd])).toEqual(
      [5, 1001, 101, 77].map((count) => [count, 'count']),
    );
    expect(run.result(1).numCompletions).toBe('1001');
    expect(Number(run.result(0).numCompletions)).toBeGreaterThan(5);
    expect(run.warnings).toContain('less than a second');
  });

  it('says so when the time ends first', async () => {
    const run = await passingRun({ patterns: [pattern({ ...bandwidth({ iterations: 1e12 }), seconds: 0.2 })] });
    expect(run.warnings).toContain('cut short');
    expect(run.record.parts[0]).toMatchObject({ windowEnd: 'time', windowNs: 0.2e9 });
  });
});
