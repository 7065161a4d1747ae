// Unsignalled operations, sampled timing and threads: every count must stay exact.
import { describe, expect, it } from 'vitest';
import { pattern } from '../../support/experiments.mjs';
import { metric, passingRun, runLocal } from '../../support/local-run.ts';
import { brief, counted, countsByQueuePair, flows, granted } from './fields/shows.ts';

const SHARED = { completionQueuePolicy: 'COMPLETION_QUEUE_POLICY_SHARED_CQ' };
const SEND = { ops: ['SEND_RECEIVE'] };

describe('a stream', () => {
  it('gives each QP its part of a count, whatever is left over after the last signal', async () => {
    const tunings = [
      { signalEvery: 7 },
      { signalEvery: 16 },
      { signalEvery: 8, batchSize: 4 },
      { signalEvery: 4, batchSize: 8 },
      { timeEvery: 10, batchSize: 16 },
    ];
    const patterns = [1003, 2].flatMap((count) =>
      tunings.map((tuning, index) =>
        counted(count, { ...flows(3), ...SEND, ...(index % 2 && SHARED), outstanding: 48, tuning }),
      ),
    );
    const run = await passingRun({ patterns });
    for (const id of patterns.keys()) {
      const wanted = id < tunings.length ? [335, 334, 334] : [1, 1, 0];
      expect(countsByQueuePair(run.result(id))).toEqual(wanted);
      expect(run.result(id, 1).perQueuePairResults.map((qp) => metric(qp, 'messages received') ?? 0)).toEqual(wanted);
    }
    expect(granted(run, 0, 2)).toMatchObject({ signalEvery: 8, timeEvery: 1 });
    expect(granted(run, 0, 4)).toMatchObject({ signalEvery: 1, timeEvery: 10 });
  });

  it('drains its unsignalled operations when the time is up, and counts what the adapter counts', async () => {
    const patterns = [
      brief({ ...flows(1), outstanding: 128, tuning: { signalEvery: 100 } }),
      brief({ ...flows(300), ...SHARED, outstanding: 3000, threads: 2, tuning: { signalEvery: 7 } }),
      brief({ ...flows(5), outstanding: 60, tuning: { signalEvery: 8, batchSize: 4, inlineThreshold: 64 } }),
    ];
    const run = await passingRun({ patterns }, { onMlx5: true });
    const results = patterns.map((_, id) => run.result(id));
    expect(results.map((result) => result.numRemainingOutstandingOps)).toEqual([undefined, undefined, undefined]);
    const total = results.reduce((sum, result) => sum + Number(result.numCompletions), 0);
    expect(run.logs).toContain(`fake-mlx5: completed ${total}\n`);
  });

  it('names the QP of a failed completion', async () => {
    const run = await runLocal(
      { patterns: [counted(100, { ...flows(2), ...SHARED, threads: 2, tuning: { signalEvery: 4 } })] },
      { faults: { 0: { failCompletionAt: 3, failureStatus: 12 } } },
    );
    expect(run.status).toBe(1);
    expect(run.stderr).toMatch(/queue pair [01] of pattern 0/);
  });
});

describe('on the mlx5 provider', () => {
  it('every SEND arrives, through QPs that are in thread domains', async () => {
    const patterns = [
      counted(5000, { ...flows(4), ...SEND, ...SHARED, threads: 2, outstanding: 64, tuning: { signalEvery: 8 } }),
    ];
    const run = await passingRun({ patterns }, { onMlx5: true });
    expect(metric(run.result(0, 1), 'messages received')).toBe(5000);
    expect(run.logs).toContain('fake-mlx5: received 5000\n');
    expect([0, 1].map((follower) => granted(run, follower).threadDomains)).toEqual([true, true]);
    expect(granted(run, 0).extendedQps).toBe(true);
  });

  // Each loop, with private CQs and with a shared one.
  const closedLoops = [{}, { timeEvery: 64 }].flatMap((tuning) =>
    [{}, SHARED].map((policy) => brief({ ...flows(2), ...policy, outstanding: 256, tuning })),
  );

  it('a run says when its generator was the limit', async () => {
    const run = await passingRun({ patterns: closedLoops }, { onMlx5: true });
    for (const id of closedLoops.keys()) expect(run.warnings).toContain(`pattern ${id} was limited by its generator`);
    expect(run.stdout + run.stderr).toMatch(/--threads.*-l 16/s);
  });

  it.each([200, 20_000])('and not when the link was, at %d ns an operation', async (nsPerOperation) => {
    const run = await passingRun({ patterns: closedLoops }, { onMlx5: { nsPerOperation } });
    expect(run.warnings).not.toContain('generator');
  });
});

describe('threads', () => {
  it('share out QPs, CQs, counts and the offered load, and report as one', async () => {
    const both = { ...flows(5, { bidirectional: true }), ...SHARED, threads: 2 };
    const patterns = [
      counted(1000, { ...both, ...SEND, outstanding: 10, tuning: { signalEvery: 2 } }),
      counted(1000, { ...both, ops: ['SEND_RECEIVE', 'READ', 'WRITE'], validateOpBuffers: true }),
      pattern({ ...flows(4), ...SEND, threads: 3, opsPerSecond: 400, seconds: 1.5 }),
    ];
    const run = await passingRun({ patterns });
    expect([0, 1].map((follower) => granted(run, follower))).toMatchObject(
      Array(2).fill({ threads: 2, completionQueues: 4 }),
    );
    expect(countsByQueuePair(run.result(0, 1))).toEqual(Array(5).fill(200));
    expect(metric(run.result(0), 'messages received')).toBe(1000);
    expect(run.record.patterns[1].totals.validatedOperations).toBe(2000);
    expect(granted(run, 1, 2).threads).toBe(3);
    const paced = run.result(2);
    expect(Number(paced.numCompletions) + (metric(paced, 'operations due but never posted') ?? 0)).toBe(600);
    expect(metric(run.result(2, 1), 'messages received')).toBe(Number(paced.numCompletions));
    expect(run.record.parts.find(({ patternId }) => patternId === 2).windowNs).toBe(1.5e9);
  });

  it('are no more than the QPs, and the run says so', async () => {
    const run = await passingRun({ patterns: [counted(10, { ...flows(1), threads: 2 })] });
    expect(granted(run, 0).threads).toBe(1);
    expect(run.stderr).toContain('with 1 queue pair posts from 1 thread, not 2');
  });
});
