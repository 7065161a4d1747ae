import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { counted, flows } from '../integration/engine/fields/shows.ts';
import { cli } from '../support/cli.ts';
import { oneFlow, pingPong, runArguments, savedRun } from '../support/experiments.mjs';
import { lacks } from '../support/tools.ts';
import { lastingCluster } from './cluster.ts';
import { guestCli, labHosts, lacksLab, sharedFolder } from './lab.ts';

const run = lastingCluster();
const apart = { apart: true };
const patient = { tuning: { timeout: 20 } };
const validated = { validateOpBuffers: true };
const onUc = { connectionType: 'CONNECTION_TYPE_UC' };
const ROCE = 'add rule inet watch arriving udp dport 4791';
/** The BTH's opcodes, which follow UDP's 8 bytes. Those of UC are for a message of one packet. */
const BTH = { compareSwap: 0x13, fetchAdd: 0x14, ucSend: 0x24, ucWrite: 0x2a, ucWriteImmediate: 0x2b };

const guests = async () => (await labHosts()).hosts.map(({ guest }) => guest);

/** Counts the packets that arrive at lab2 and match each rule. */
async function watchWire(...rules: string[]) {
  const [, guest] = await guests();
  await guest.output(`nft 'flush ruleset
    add table inet watch
    add chain inet watch arriving { type filter hook input priority 0; }
    ${rules.map((rule) => `${ROCE} ${rule}`).join('\n')}'`);
  return async () =>
    [...(await guest.output('nft list ruleset')).matchAll(/packets (\d+)/g)].map(([, count]) => Number(count));
}

const counting = (...opcodes: number[]) => opcodes.map((opcode) => `@th,64,8 ${opcode} counter`);

async function perftest(command: string, count = 20) {
  const [client, server] = await guests();
  const program = `${command} -d rxe0 -x 1 -n ${count} -u 20 -F`;
  const serving = server.output(program);
  await expect.poll(() => server.output('ss -Hltn'), { timeout: 60_000 }).toContain(':18515');
  await Promise.all([serving, client.output(`${program} 192.0.2.2`)]);
}

async function passing(...given: Parameters<typeof run>) {
  const ran = await run(...given);
  expect(ran.status, ran.record.cause).toBe(0);
  return ran;
}

describe.skipIf(lacksLab() || lacks('perftest'))('on Soft-RoCE', () => {
  const atomics = (ops: string[], more = {}) => counted(20, { ...oneFlow, ops, sizeBytes: 8, ...patient, ...more });

  test("atomics and UC put on the wire what perftest's do", async () => {
    const rules = counting(BTH.fetchAdd, BTH.compareSwap, BTH.ucWrite);
    let seen = await watchWire(...rules);
    await perftest('ib_atomic_bw -A FETCH_AND_ADD -t 8');
    await perftest('ib_atomic_lat -A CMP_AND_SWAP');
    await perftest('ib_write_bw -c UC -s 64 -t 8');
    expect(await seen()).toEqual([20, 20, 20]);

    seen = await watchWire(...rules);
    const patterns = [
      atomics(['FETCH_ADD']),
      atomics(['COMPARE_SWAP'], { outstanding: 1 }),
      counted(20, { ...oneFlow, ...onUc }),
    ];
    const { record, folder } = await passing({ patterns }, apart);
    expect(await seen()).toEqual([20, 20, 20]);
    expect(record.patterns).toMatchObject([
      { atomics: { completed: 20, applied: 20 }, byOperation: [{ operation: 'FETCH_ADD' }] },
      { atomics: { completed: 20, applied: 20 }, byOperation: [{ operation: 'CMP_SWAP' }] },
      { connection: 'UC', datagrams: null, unseenWrites: 20, measure: 'post-to-local-completion' },
    ]);
    expect(record.warnings.map(({ code }) => code)).toContain('loss-unseen');

    // VerbsMarks' enums have no names for these, so its report has their numbers.
    const report = join(folder, 'report.textpb');
    expect(readFileSync(report, 'utf8')).toMatch(/op_code: 1000[^]*op_code: 1001[^]*connection_type: 1000/);
    expect((await cli(['show', report])).stdout).toMatch(/FETCH_ADD[^]*CMP_SWAP[^]*on UC/);
  });

  test('atomics are validated in batches, among other operations and through RDMA CM', async () => {
    const everything = ['FETCH_ADD', 'COMPARE_SWAP', 'READ', 'WRITE', 'SEND_RECEIVE'];
    const bothWays = { ...flows(2, { bidirectional: true }), sizeBytes: 8 };
    const patterns = [
      counted(100, { ...bothWays, ops: everything, ...validated, tuning: { timeout: 20, batchSize: 2 } }),
      counted(300, { ...bothWays, ops: ['COMPARE_SWAP'], threads: 2, tuning: { timeout: 20, signalEvery: 2 } }),
    ];
    const [mixed, stream] = (await passing({ rdmaCm: true, patterns })).record.patterns;
    expect(mixed.totals.validatedOperations).toBe(200);
    const posted = mixed.byOperation.filter(({ operation }) => /FETCH|CMP/.test(operation));
    expect(mixed.atomics.applied).toBe(posted[0].operations + posted[1].operations);
    expect(stream.atomics).toEqual({ completed: 600, applied: 600 });
  });

  test('a wrong operand leaves a wrong final value, which fails the run', async () => {
    const folder = sharedFolder();
    const env = { VERBSLAB_FAULTS: JSON.stringify({ 0: { corruptOperation: 7 } }) };
    const args = runArguments(folder, { patterns: [atomics(['FETCH_ADD'])] });
    const { status } = await guestCli([...args, '--local', '--device', 'rxe0'], { env });
    expect([status, savedRun(folder).record.problems[0]]).toMatchObject([
      1,
      {
        code: 'wrong-final-value',
        message: expect.stringMatching(/local-0 completed 20 atomics, and the memory holds what no number/),
      },
    ]);
  });

  test("UC's receiver counts as lost just what the network dropped, and validates the rest", async () => {
    // One packet in eight, by the last byte of its PSN.
    const dropping = [BTH.ucSend, BTH.ucWriteImmediate].map(
      (opcode) => `@th,64,8 ${opcode} @th,152,8 & 7 == 3 counter drop`,
    );
    const dropped = await watchWire(...dropping);
    const patterns = [
      counted(100, { ...oneFlow, ...onUc, ops: ['SEND_RECEIVE'], ...validated }),
      counted(100, { ...oneFlow, ...onUc, ops: ['WRITE', 'WRITE_IMMEDIATE'] }),
    ];
    const { record } = await passing({ patterns }, apart);
    const [sends, writes] = record.patterns;
    expect([sends.datagrams.lost, writes.datagrams.lost]).toEqual(await dropped());
    expect(sends).toMatchObject({ datagrams: { sent: 100, lost: 13 }, totals: { validatedOperations: 87 } });
    expect(writes.datagrams.sent + writes.unseenWrites).toBe(100);
    expect(record.followers[1].receivedGbps).toBeNull();

    await watchWire(`@th,64,8 ${BTH.ucSend} drop`);
    const dead = await run({ patterns: patterns.slice(0, 1) }, apart);
    expect(dead.record.cause).toContain('sent 100 messages, and none arrived');
  });

  test("an SRQ takes what perftest's does, and keeps each QP's messages apart", async () => {
    const [, server] = await guests();
    let before = await server.counter('rdma_recvs');
    // perftest posts only as many receives as one QP sends, so with several QPs its SRQ can run dry.
    await perftest('ib_send_bw --use-srq -s 64 -t 8', 80);
    const theirs = (await server.counter('rdma_recvs')) - before;

    const shared = { sharedReceiveQueue: true, ops: ['SEND_RECEIVE'], ...validated };
    before = await server.counter('rdma_recvs');
    const { record, result } = await passing(
      { patterns: [counted(80, { ...flows(4), ...shared, ...patient })] },
      apart,
    );
    expect([theirs, (await server.counter('rdma_recvs')) - before]).toEqual([80, 80]);
    expect(record.followers[1].setUp).toMatchObject({ granted: [{ sharedReceiveQueues: 1, receiveDepth: 512 }] });
    const received = result(0, 1).perQueuePairResults.map(({ metrics }) => metrics.at(-1).doubleValue);
    const sent = result(0).perQueuePairResults.map(({ perOpTypeSizeResults: [row] }) => Number(row.numSuccessfulOps));
    expect(received).toEqual(sent);
  });

  test('SRQs serve threads, every transport and a ping-pong, and are filled again', async () => {
    const shared = { sharedReceiveQueue: true, ops: ['SEND_RECEIVE'], ...validated };
    const patterns = [
      counted(1200, { ...flows(4), ...shared, ops: ['SEND_RECEIVE', 'WRITE_IMMEDIATE'], threads: 2, ...patient }),
      counted(30, { ...flows(2), ...shared, ...onUc }),
      counted(30, { ...flows(2), ...shared, connectionType: 'CONNECTION_TYPE_UD' }),
      counted(5, { ...pingPong(), ...shared, outstanding: 0, ...patient }),
      counted(5, { ...pingPong(), ...onUc, ...validated, outstanding: 0 }),
    ];
    const { record } = await passing({ patterns });
    expect(record.patterns.map(({ totals }) => totals.validatedOperations)).toEqual([1200, 30, 30, 10, 10]);
    expect(record.followers[1].setUp.granted.map(({ sharedReceiveQueues }) => sharedReceiveQueues)).toEqual([
      2, 1, 1, 1, 0,
    ]);
  });
});
