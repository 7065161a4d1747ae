import { describe, expect, test } from 'vitest';
import { counted, flows } from '../integration/engine/fields/shows.ts';
import { oneFlow, pingPong } from '../support/experiments.mjs';
import { lacks } from '../support/tools.ts';
import { lastingCluster } from './cluster.ts';
import { labHosts, lacksLab } from './lab.ts';

const run = lastingCluster();
const TOS = 104;

/** Counts at lab2 the CM's connection requests, and the RC WRITEs of 1 KiB that carry the type of service. */
async function watchWire() {
  const { guest } = (await labHosts()).hosts[1];
  const roce = 'add rule inet watch arriving udp dport 4791';
  // After UDP's 8 bytes comes the BTH, whose opcode is first. A MAD follows the 12 of the BTH and the 8 of the DETH.
  await guest.output(`nft 'flush ruleset
    add table inet watch
    add chain inet watch arriving { type filter hook input priority 0; }
    ${roce} @th,64,8 0x64 @th,232,8 0x07 @th,352,16 0x0010 counter
    ${roce} @th,64,8 0x0a ip dscp ${TOS / 4} meta length 1024-2048 counter'`);
  return async () => {
    const counts = [...(await guest.output('nft list ruleset')).matchAll(/packets (\d+)/g)];
    return { asked: Number(counts[0][1]) > 0, marked: Number(counts[1][1]) };
  };
}

describe.skipIf(lacksLab() || lacks('perftest'))('RDMA CM on Soft-RoCE', () => {
  const writes = counted(20, { ...oneFlow, sizeBytes: 1024, tuning: { timeout: 20 } });

  test("puts on the wire what perftest's -R and --tos do, and nothing of the kind without it", async () => {
    const [client, server] = (await labHosts()).hosts.map(({ guest }) => guest);
    let seen = await watchWire();
    const flags = `-R --tos ${TOS} -d rxe0 -s 1024 -n 20 -t 8 -u 20 -F`;
    const serving = server.output(`ib_write_bw ${flags}`);
    await expect.poll(() => server.output('rdma resource show cm_id'), { timeout: 60_000 }).toContain('LISTEN');
    await Promise.all([serving, client.output(`ib_write_bw ${flags} 192.0.2.2`)]);
    const theirs = await seen();
    expect(theirs).toEqual({ asked: true, marked: 20 });

    seen = await watchWire();
    const { status, record } = await run(
      { rdmaCm: true, patterns: [writes] },
      { apart: true, fabric: { trafficClass: TOS } },
    );
    expect(status, record.cause).toBe(0);
    expect(await seen()).toEqual(theirs);
    expect(record.followers.map(({ setUp }) => [setUp.rdmaCm, setUp.granted[0].trafficClass])).toEqual([
      [true, TOS],
      [true, TOS],
    ]);
    expect(await server.output('rdma resource show cm_id')).not.toContain('LISTEN');

    seen = await watchWire();
    await run({ patterns: [writes] }, { apart: true });
    expect(await seen()).toEqual({ asked: false, marked: 0 });
  });

  test('carries every operation both ways on many QPs, at the MTU that was asked for', async () => {
    const ops = ['SEND_RECEIVE', 'READ', 'WRITE', 'WRITE_IMMEDIATE'];
    const patterns = [
      counted(40, {
        ...flows(20, { bidirectional: true }),
        ops,
        sizeBytes: 3000,
        outstanding: 20,
        validateOpBuffers: true,
        tuning: { timeout: 20 },
      }),
      counted(5, {
        ...pingPong({ initiator: 1, target: 0 }),
        ops: ['SEND_RECEIVE'],
        outstanding: 0,
        tuning: { timeout: 20 },
      }),
    ];
    const { status, record } = await run({ rdmaCm: true, patterns }, { fabric: { mtuBytes: 1024 } });
    expect(status, record.cause).toBe(0);
    expect(record.patterns.map(({ totals }) => totals.operations)).toEqual([80, 5]);
    expect(record.patterns[0].totals.validatedOperations).toBe(80);
    expect(record.followers[0].setUp.granted[0].mtuBytes).toBe(1024);
  });

  test('a peer that cannot be reached is named, and the end that waited for it stops at once', async () => {
    const [own, peer] = (await labHosts()).hosts.map(({ guest }) => guest);
    const ignoreArp = (mode: number) => peer.output(`echo ${mode} >/proc/sys/net/ipv4/conf/fabric/arp_ignore`);
    await ignoreArp(8);
    for (const guest of [peer, own]) await guest.output('ip neigh flush dev fabric');
    const { record } = await run({ rdmaCm: true, patterns: [writes] }, { apart: true }).finally(() => ignoreArp(0));
    expect(record.problems).toMatchObject([
      { code: 'cm-failed', message: expect.stringMatching(/to lab2 \(192.0.2.2\)/) },
    ]);
  });

  test('a host without its device file says so before any traffic', async () => {
    const { guest } = (await labHosts()).hosts[1];
    await guest.output('chmod 0 /dev/infiniband/rdma_cm');
    const { record } = await run({ rdmaCm: true, patterns: [writes] }, { apart: true }).finally(() =>
      guest.output('chmod 666 /dev/infiniband/rdma_cm'),
    );
    expect(record.trafficStartedAt).toBeNull();
    expect(record.problems[0]).toMatchObject({
      code: 'no-rdma-cm',
      host: 'lab2',
      remedy: expect.stringContaining('rdma_ucm'),
    });
  });
});
