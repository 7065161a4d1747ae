import { describe, expect, test } from 'vitest';
import { bandwidth, oneFlow, pattern, pingPong, runArguments, savedRun } from '../support/experiments.mjs';
import { guestCli, labGuest, lacksLab, sharedFolder } from './lab.ts';

const everyOp = ['SEND_RECEIVE', 'READ', 'WRITE', 'SEND_WITH_IMMEDIATE_RECEIVE', 'WRITE_IMMEDIATE'];

// Most patterns end at a count, with time to spare, so that a slow guest changes nothing.
const seconds = 60;
const counted = (count: number, { tuning = {}, ...rest }) =>
  pattern({ seconds, tuning: { maxOpsToInitiate: count, ...tuning }, ...rest });

async function attempt(experiment) {
  const folder = sharedFolder();
  const ending = await guestCli([...runArguments(folder, experiment), '--local', '--device', 'rxe0']);
  return { ...ending, ...savedRun(folder) };
}

/** A run that must pass, with how much it raised the kernel's counters. */
async function passingRun(experiment) {
  const guest = await labGuest();
  const read = async () => ({
    sends: await guest.counter('rdma_sends'),
    receives: await guest.counter('rdma_recvs'),
    notReady: await guest.counter('rcvd_rnr_err'),
  });
  const before = await read();
  const run = await attempt(experiment);
  expect(run.status, run.stdout + run.stderr).toBe(0);
  expect(run.record).toMatchObject({ outcome: 'passed', devices: ['rxe0'], rdma: true });
  const kernel = Object.fromEntries(Object.entries(await read()).map(([name, count]) => [name, count - before[name]]));
  // The receiver checks a SEND, and the initiator everything else.
  const validated = (patternId: number) =>
    [0, 1]
      .flatMap((followerId) => run.result(patternId, followerId).metrics)
      .filter(({ description }) => description === 'operations validated')
      .reduce((sum, { doubleValue }) => sum + doubleValue, 0);
  return { ...run, kernel, validated, totals: run.record.patterns.map((each) => each.totals) };
}

describe.skipIf(lacksLab())('on Soft-RoCE', () => {
  test('bandwidth, bidirectional, uniform random and open-loop traffic run side by side', async () => {
    const patterns = [
      pattern({ ...bandwidth({ iterations: 100 }), seconds, sizeBytes: 16_384 }),
      counted(100, { explicitTraffic: { flows: [{ initiator: 1, target: 2 }], bidirectional: true }, ops: everyOp }),
      counted(100, { uniformRandomTraffic: { qpsPerFlow: 2 }, ops: ['READ', 'WRITE'] }),
      counted(100, { ...oneFlow, opsPerSecond: 200 }),
    ];
    const { record, totals, result } = await passingRun({ groupSize: 3, patterns });
    expect(totals.map(({ operations }) => operations)).toEqual([100, 200, 300, 100]);
    expect(record.patterns[1].byOperation).toHaveLength(everyOp.length);
    expect(result(2).perQueuePairResults).toHaveLength(4);
    expect(totals[3].latencies).toMatchObject([{ measure: 'due-to-completion', samples: 100 }]);
  });

  test('ping-pong measures its iterations with SEND and WRITE, polling and waiting for events', async () => {
    const kinds = [
      { ops: ['SEND_RECEIVE'], sizeBytes: 1, ...pingPong({ iterations: 20 }) },
      { ops: ['SEND_RECEIVE'], ...pingPong({ iterations: 20, useEvent: true }) },
      { ops: ['WRITE'], sizeBytes: 1, ...pingPong({ iterations: 20 }) },
      { ops: ['WRITE'], sizeBytes: 65_536, ...pingPong({ iterations: 20, sampleLatency: true }) },
    ];
    const { totals, result } = await passingRun({
      patterns: kinds.map((kind) => pattern({ ...kind, seconds, outstanding: 1 })),
    });
    for (const each of totals) expect(each.latencies).toMatchObject([{ measure: 'half-round-trip', samples: 20 }]);
    expect(kinds.map((_, id) => result(id).latencySamples?.length ?? 0)).toEqual([0, 20, 0, 20]);
  });

  test('incast with READ and with WRITE times its bursts', async () => {
    const incast = { incastTraffic: { sinks: [0, 1], degree: 2, rest: '0.1s' }, sizeBytes: 8192, seconds: 2 };
    const patterns = ['READ', 'WRITE'].map((op) => pattern({ ...incast, ops: [op], tuning: { batchSize: 2 } }));
    const { record } = await passingRun({ groupSize: 3, patterns });
    for (const { burstTimes, totals } of record.patterns) {
      expect(burstTimes.samples).toBeGreaterThan(0);
      expect(burstTimes.samples).toBeLessThanOrEqual(20);
      expect(totals.operations).toBeGreaterThan(0);
      expect(totals.operations).toBeLessThanOrEqual(20 * 2 * 2);
    }
  });
});
