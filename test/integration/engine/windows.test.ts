// Each QP has its share of a closed-loop limit, and asks the device for no more.
import { describe, expect, it } from 'vitest';
import { pattern } from '../../support/experiments.mjs';
import { fakeMlx5Packages } from '../../support/fake-mlx5.mjs';
import { type LocalRun, logged, passingRun, runLocal } from '../../support/local-run.ts';
import { lacks } from '../../support/tools.ts';

const explicit = (repeat: number) => ({ explicitTraffic: { flows: [{ initiator: 0, target: 1, repeat }] } });
const random = (qpsPerFlow: number) => ({
  uniformRandomTraffic: { initiators: { anySubset: 1 }, qpsPerFlow },
});
const countsOf = (run: LocalRun, patternId = 0): number[] =>
  run
    .result(patternId)
    .perQueuePairResults.map(({ perOpTypeSizeResults }) => Number(perOpTypeSizeResults[0].numSuccessfulOps ?? 0));
const grantedTo = (run: LocalRun, followerId: number) => run.record.followers[followerId].setUp.granted;

describe.skipIf(lacks('libibverbs-dev'))('with one slow QP', () => {
  const faults = { 0: { testClockStepNs: 20, completionDelaysNs: [100_000], slowQpDelayNs: 2_000_000 } };

  it.each([
    ['explicit traffic', explicit(8), {}],
    ['uniform random traffic', random(8), {}],
    ['uniform random traffic in batches', random(8), { batchSize: 2 }],
    ['traffic in batches', explicit(8), { batchSize: 2, signalOnlyLastOpInBatch: true }],
  ])('%s keeps the window of every other full', async (_name, flows, tuning) => {
    const patterns = [pattern({ ...flows, outstanding: 32, seconds: 0.1, tuning })];
    const [slow, ...others] = countsOf(await passingRun({ patterns }, { onNull: true, faults })).sort((a, b) => a - b);
    // Four in flight on each, for 0.1 s of the test clock.
    expect(slow).toBe(4 * 49);
    expect(others.map((count) => count > 4 * 900 && count <= 4 * 1000)).toEqual(Array(7).fill(true));
  });

  it('a limit below the number of QPs goes round them, and leaves the slow one a single operation', async () => {
    const patterns = [pattern({ ...explicit(8), outstanding: 3, seconds: 0.1 })];
    const [slow, ...others] = countsOf(await passingRun({ patterns }, { onNull: true, faults }));
    expect(slow).toBeLessThan(50);
    expect(Math.max(...others) - Math.min(...others)).toBeLessThanOrEqual(1);
    expect(others[0]).toBeGreaterThan((2 * 900) / 7);
  });

  it('an open-loop operation waits for it, and what is left over is counted', async () => {
    const patterns = [pattern({ ...explicit(2), opsPerSecond: 10_000, overrideQueueDepth: 2, seconds: 0.1 })];
    const run = await passingRun({ patterns }, { onNull: true, faults });
    const [slow, other] = countsOf(run);
    expect(other - slow).toBeLessThanOrEqual(3);
    expect(Number(run.result(0).numCompletions) + run.record.patterns[0].neverPosted).toBe(1000);
  });
});

it('with a thread for posting, both kinds of traffic reach every one of many narrow QPs', async () => {
  const tuning = { maxOpsToInitiate: 2000 };
  const patterns = [explicit(20), random(20)].map((flows) =>
    pattern({ ...flows, outstanding: 20, seconds: 30, tuning }),
  );
  const run = await passingRun({ patterns, threadAffinityType: 'THREAD_AFFINITY_TRAFFIC_PATTERN_SEPARATE' });
  for (const id of [0, 1]) {
    expect([run.result(id).numCompletions, countsOf(run, id).filter(Boolean).length]).toEqual(['2000', 20]);
  }
});

it('explicit traffic fills its QPs in turn', async () => {
  const patterns = [pattern({ ...explicit(5), outstanding: 10, tuning: { maxOpsToInitiate: 10 } })];
  const order = logged(await passingRun({ patterns }, { faults: { 0: { logPosts: 10 } } }), 'post').map(({ qp }) => qp);
  expect([new Set(order).size, order.slice(5)]).toEqual([5, order.slice(0, 5)]);
});

it('validation agrees on slots where the two ends of a QP have different shares', async () => {
  const flows = [1, 2].map((target) => ({ initiator: 0, target, repeat: target }));
  const ops = ['WRITE', 'READ', 'SEND_RECEIVE', 'WRITE_IMMEDIATE'];
  const both = { explicitTraffic: { flows, bidirectional: true }, validateOpBuffers: true };
  const patterns = [pattern({ ...both, ops, outstanding: 12, seconds: 30, tuning: { maxOpsToInitiate: 3000 } })];
  const run = await passingRun({ groupSize: 3, patterns });
  expect([0, 1, 2].map((id) => grantedTo(run, id)[0])).toMatchObject(
    [4, 12, 6].map((depth) => ({ sendDepth: 2 * depth, maxOutstanding: 12, receiveDepth: 512 })),
  );
  expect(run.record.cluster.validatedOperations).toBe(9000);
});

describe.skipIf(lacks(...fakeMlx5Packages))('on the mlx5 provider', () => {
  const counted = { seconds: 30, tuning: { maxOpsToInitiate: 20_000 } };

  it('is granted a share for 1, 65 and 1,000 QPs, and for a limit of 0', async () => {
    const loads = [
      [1, 8192],
      [65, 65 * 128],
      [1000, 128_000],
      [1000, 128],
      [1, 0],
      [65, 0],
    ];
    const patterns = loads.map(([qps, outstanding]) => pattern({ ...explicit(qps), outstanding, ...counted }));
    const run = await passingRun({ patterns }, { onMlx5: true });
    expect(grantedTo(run, 0).map(({ sendDepth, maxOutstanding }) => [sendDepth, maxOutstanding])).toEqual([
      [8192, 8192],
      [128, 8320],
      [128, 128_000],
      [1, 128],
      [128, 128],
      [2, 128],
    ]);
    expect(run.logs).toContain(`fake-mlx5: completed ${loads.length * 20_000}\n`);
  });

  it('is granted deep receive queues, within the budget and its own limit', async () => {
    // The made-up adapter cannot SEND, so the mix has one that is never drawn.
    const opRatio = [
      { opCode: 'RDMA_OP_WRITE', ratio: 1 },
      { opCode: 'RDMA_OP_SEND_RECEIVE', ratio: 1e-12 },
    ];
    const receiving = (qps: number, outstanding: number, numPrepostReceiveOps = 0) =>
      pattern({ ...explicit(qps), outstanding, tuning: { maxOpsToInitiate: 100, opRatio, numPrepostReceiveOps } });
    const patterns = [receiving(1, 16), receiving(65, 65 * 256), receiving(1000, 8000), receiving(1, 8192, 100)];
    const run = await passingRun({ patterns }, { onMlx5: true });
    // It rounds up to a power of two: 1,000 QPs ask for 131 each.
    expect(grantedTo(run, 1).map(({ receiveDepth }) => receiveDepth)).toEqual([512, 1024, 256, 32_768]);
  });

  it.each([
    [{ outstanding: 8193 }, 'a send queue of 8,193 entries, and mlx5_0 grants at most 8,192.'],
    [
      { outstanding: 5000, validateOpBuffers: true },
      'a send queue of 10,000 entries, and mlx5_0 grants at most 8,192.',
    ],
    [{ overrideQueueDepth: 40_000 }, 'a queue of 40,000 entries, and mlx5_0 grants at most 32,768.'],
  ])('%j is refused with the most that it grants', async (load, words) => {
    const run = await runLocal({ patterns: [pattern({ ...explicit(1), ...load })] }, { onMlx5: true });
    expect([run.status, run.record.cause]).toEqual([1, expect.stringContaining(words)]);
  });
});
