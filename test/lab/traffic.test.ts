import { describe, expect, test } from 'vitest';
import { warningTexts } from '../../src-shared/presentation/run-labels.ts';
import { bandwidth, oneFlow, pattern, pingPong, runArguments, savedRun } from '../support/experiments.mjs';
import { lastingCluster } from './cluster.ts';
import { guestCli, labGuest, labHosts, lacksLab, sharedFolder } from './lab.ts';

const everyOp = ['SEND_RECEIVE', 'READ', 'WRITE', 'SEND_WITH_IMMEDIATE_RECEIVE', 'WRITE_IMMEDIATE'];

// Most patterns end at a count, with time to spare, so that a slow guest changes nothing.
const seconds = 60;
const counted = (count: number, { tuning = {}, ...rest }) =>
  pattern({ seconds, tuning: { maxOpsToInitiate: count, ...tuning }, ...rest });

const attempt = lastingCluster();

/** The whole program inside the guest, leader and all. */
async function attemptLocally(experiment) {
  const folder = sharedFolder();
  const ending = await guestCli([...runArguments(folder, experiment), '--local', '--device', 'rxe0']);
  return { ...ending, ...savedRun(folder) };
}

/** A run that must pass, with how much it raised the kernel's counters. */
async function passingRun(experiment, perform: typeof attempt = attempt) {
  const guest = await labGuest();
  const read = async () => ({
    sends: await guest.counter('rdma_sends'),
    receives: await guest.counter('rdma_recvs'),
    notReady: await guest.counter('rcvd_rnr_err'),
  });
  const before = await read();
  const run = await perform(experiment);
  expect(run.status, run.record?.cause).toBe(0);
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
  test('a ring all-reduce delivers every chunk, and its credits keep every receiver ready', async () => {
    const collective = {
      collectiveTraffic: { sizeBytes: 2 * 6 * 5000, chunkBytes: 5000, iterations: 4 },
      outstandingPerQp: 4,
      validateOpBuffers: true,
      trafficCharacteristics: { experimentTime: `${seconds}s` },
    };
    const inLab1 = await passingRun({ patterns: [collective] });
    expect(inLab1.record.patterns[0].collective.validatedChunks).toBe(4 * 2 * 2 * 6);
    expect(inLab1.kernel.notReady).toBe(0);
    const between = await attempt({ patterns: [collective] }, { apart: true });
    expect(between.record.patterns[0].collective.figures, between.record.cause).toMatchObject({
      ranks: 2,
      iterations: 4,
    });
  });

  test('every kind of operation runs and is validated, and receives are posted before the first send', async () => {
    // With a receive for every operation posted beforehand, no receiver can be unready however late it runs.
    const tuning = (op: string) => (op === 'READ' || op === 'WRITE' ? {} : { numPrepostReceiveOps: 32 });
    // Not a multiple of the MTU, so that each message is several packets and a short one.
    const patterns = everyOp.map((op) =>
      counted(40, { ...oneFlow, ops: [op], sizeBytes: 9001, validateOpBuffers: true, tuning: tuning(op) }),
    );
    const { totals, kernel, result, validated } = await passingRun({ patterns }, attemptLocally);
    everyOp.forEach((op, id) => {
      expect(totals[id], op).toMatchObject({ operations: 40, bytes: 40 * 9001 });
      expect(validated(id), op).toBe(40);
      expect(result(id).perQueuePairResults[0].perOpTypeSizeResults).toMatchObject([{ opCode: `RDMA_OP_${op}` }]);
    });
    expect(kernel).toMatchObject({ sends: 80, notReady: 0 });
  });

  test('a timed SEND run counts what the kernel counts', async () => {
    const send = { ops: ['SEND_RECEIVE'], outstanding: 32 };
    const tuning = { bufferTime: '0.2s', batchSize: 8, signalOnlyLastOpInBatch: true, inlineThreshold: 64 };
    const patterns = [pattern({ ...oneFlow, ...send }), pattern({ ...bandwidth(), ...send, tuning })];
    const { result, kernel } = await passingRun({ patterns });
    const completions = patterns.map((_, id) => Number(result(id).numCompletions));
    expect(Math.min(...completions)).toBeGreaterThanOrEqual(32);
    const all = completions[0] + completions[1];
    expect(kernel).toMatchObject({ sends: all, receives: all });
  });

  test('streams with unsignalled operations, on many QPs and two threads, count what the kernel counts', async () => {
    const stream = (op: string, tuning: object, more: object = {}) =>
      pattern({
        explicitTraffic: { flows: [{ initiator: 0, target: 1, repeat: 5 }] },
        completionQueuePolicy: 'COMPLETION_QUEUE_POLICY_SHARED_CQ',
        ops: [op],
        outstanding: 5 * 15,
        tuning: { signalEvery: 6, ...tuning },
        ...more,
      });
    const byCount = { maxOpsToInitiate: 203, experimentTime: `${seconds}s` };
    const patterns = [
      stream('SEND_RECEIVE', { experimentTime: '0.5s' }, { threads: 2 }),
      stream('SEND_WITH_IMMEDIATE_RECEIVE', { ...byCount, batchSize: 3, inlineThreshold: 64 }),
      ...['WRITE_IMMEDIATE', 'WRITE', 'READ'].map((op) => stream(op, { ...byCount, batchSize: 12 }, { threads: 2 })),
    ];
    const { result, kernel, record } = await passingRun({ patterns });
    const completions = patterns.map((_, id) => Number(result(id).numCompletions));
    expect(completions.slice(1)).toEqual([203, 203, 203, 203]);
    expect(kernel.sends).toBe(completions[0] + completions[1]);
    const received = (id: number) =>
      result(id, 1).metrics.find(({ description }) => description === 'messages received').doubleValue;
    expect([0, 1, 2].map(received)).toEqual(completions.slice(0, 3));
    // Soft-RoCE has ibv_wr_* and no thread domains, so this is also the fallback's test.
    expect(record.followers[0].setUp.granted[0]).toMatchObject({ threads: 2, extendedQps: true, threadDomains: false });
  });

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

  test('datagrams of a whole MTU are counted at the receiver, as the kernel counts them', async () => {
    const datagrams = { ...oneFlow, connectionType: 'CONNECTION_TYPE_UD', sizeBytes: 4096 };
    const patterns = [
      counted(300, { ...datagrams, ops: ['SEND_RECEIVE'], validateOpBuffers: true }),
      counted(300, { ...datagrams, ops: ['SEND_WITH_IMMEDIATE_RECEIVE'] }),
    ];
    const { record, kernel, validated } = await passingRun({ patterns });
    const [plain, immediate] = record.patterns.map((each) => each.datagrams);
    for (const { sent, received, lost } of [plain, immediate]) {
      expect(received).toBeGreaterThan(0);
      expect([sent, received + lost]).toEqual([300, 300]);
    }
    expect(kernel).toMatchObject({ sends: 600, receives: plain.received + immediate.received });
    expect(validated(0)).toBe(plain.received);
  });

  test('a datagram above the MTU in use is refused before anything is sent', async () => {
    const guest = await labGuest();
    const datagrams = { ...oneFlow, connectionType: 'CONNECTION_TYPE_UD', ops: ['SEND_RECEIVE'], sizeBytes: 1025 };
    const sendsBefore = await guest.counter('rdma_sends');
    const { status, record } = await attempt({ patterns: [pattern(datagrams)] }, { fabric: { mtuBytes: 1024 } });
    expect(status).toBe(2);
    expect(record.cause).toMatch(/1,?025.*MTU.*1,?024/);
    expect(await guest.counter('rdma_sends')).toBe(sendsBefore);
  });

  test('shared and private completion queues carry valid data through shared domains and regions', async () => {
    const policy = { pdAllocationPolicy: 'PD_PER_TRAFFIC_PATTERN', qpMrMapping: 'QP_USES_MRS_IN_PD', numMrsPerPd: 2 };
    const patterns = ['SHARED', 'PRIVATE'].map((sharing) =>
      counted(60, {
        explicitTraffic: { flows: [{ initiator: 0, target: 1, repeat: 3 }] },
        completionQueuePolicy: `COMPLETION_QUEUE_POLICY_${sharing}_CQ`,
        ops: everyOp,
        validateOpBuffers: true,
      }),
    );
    const { record, validated } = await passingRun({ patterns, memoryResourcePolicy: policy });
    expect([validated(0), validated(1)]).toEqual([60, 60]);
    const { protectionDomains, memoryRegions, granted } = record.followers[0].setUp;
    expect([protectionDomains, memoryRegions]).toEqual([2, 4]);
    expect(granted[1].completionQueues).toBe(3 * granted[0].completionQueues);
  });

  test('too high an inline threshold is refused with the most that is granted', async () => {
    // Soft-RoCE keeps inline data in the room of its 32 scatter entries, of 16 bytes each.
    const refused = await attempt({
      patterns: [counted(10, { ...oneFlow, sizeBytes: 513, tuning: { inlineThreshold: 513 } })],
    });
    expect(refused.status).toBe(1);
    expect(refused.record.cause).toMatch(/inline.*\b512\b/);
  });
});

describe.skipIf(lacksLab())('on the link between two Soft-RoCE hosts', () => {
  const acrossTheLink = () => attempt({ patterns: [counted(100, { ...oneFlow, sizeBytes: 8192 })] }, { apart: true });

  test('of unequal MTUs the smaller is taken, with a warning', async () => {
    await (await labHosts()).hosts[1].setMtu(1500);
    const { status, record } = await acrossTheLink();
    expect(status, record.cause).toBe(0);
    expect(record.cluster.operations).toBe(100);
    expect(record.followers.map(({ setUp }) => setUp.granted[0].mtuBytes)).toEqual([1024, 1024]);
    expect(warningTexts(record).join('\n')).toMatch(/MTUs differ.*smaller.*1024/s);
  });

  test('a path that carries only small packets is blamed on its MTU', async () => {
    await (await labHosts()).hosts[1].dropPackets({ longerThanBytes: 1500 });
    const { status, record } = await acrossTheLink();
    expect(status).toBe(1);
    expect(record).toMatchObject({ trafficStartedAt: null, problems: { 0: { kind: 'fabric' } } });
    expect(record.cause).toMatch(/4,?096.*MTU|MTU.*4,?096/);
  });

  test('a dead link is found before the traffic starts, and both addresses are named', async () => {
    await (await labHosts()).hosts[1].dropPackets();
    const { status, record } = await acrossTheLink();
    expect(status).toBe(1);
    expect(record).toMatchObject({ trafficStartedAt: null, problems: { 0: { kind: 'fabric' } } });
    for (const words of ['not arriving', '192.0.2.1', '192.0.2.2']) expect(record.cause).toContain(words);
    expect(record.cause).not.toMatch(/4,?096/);
  });
});
