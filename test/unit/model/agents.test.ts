// What the product's agents find and measure on the model.
import { readFile } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import type { FabricSettings } from '../../../src-shared/model/hosts/inventory.ts';
import { summarise } from '../../../src-shared/rdma/traffic/histogram.ts';
import { ConnectionType, RdmaOp, WindowEnd } from '../../../src-shared/wire/generated/messages.ts';
import { NO_TOTALS } from '../../model/boards.ts';
import { modelCluster } from '../../model/cluster.ts';
import { inMemory } from '../../model/file-tree.ts';
import type { Description } from '../../model/hardware.ts';
import { betweenPairs, openCluster, runOn } from '../../model/runs.ts';
import { filesOf } from '../../model/sysfs.ts';

const ROCE_GBPS = (400 * 4096) / (4096 + 82);
const [oneWay, intoThird] = [
  [[0, 1]],
  [
    [0, 2],
    [1, 2],
  ],
];
const [gpu01, gpu02] = ['gpu01', 'gpu02'].map((host) => ({ host, device: 0 }));

async function run(
  description: Partial<Description>,
  experiment = betweenPairs(oneWay),
  settings: FabricSettings = {},
) {
  const model = modelCluster({ hosts: 3, rails: 1, ...description });
  const cluster = await openCluster(model.launcher(settings));
  const ending = await runOn(cluster, { experiment });
  const counters = async (id: number) => {
    const { choice } = ending.eventsOf('inspected')[id];
    return cluster.members[id].agent.ask('counters', choice as NonNullable<typeof choice>, 1000);
  };
  const moved = (id: number) =>
    ending
      .eventsOf('error-counters')
      .findLast(({ port }) => port.followerId === id)
      ?.port.moved.map(({ counter }) => counter);
  return {
    ...ending,
    model,
    counters,
    moved,
    codes: [...new Set(ending.problems.map(({ code }) => code))],
    first: ending.details.get(0)?.[0],
  };
}

test('queue pairs that hash unevenly over a bond fill both its members', async () => {
  const experiment = betweenPairs(oneWay, { queuePairs: 9, closedLoopMaxOutstanding: 288 });
  const { gbpsOf } = await run({ layout: 'bonded-broadcom' }, experiment, { device: 'bnxt_re_bond0' });
  expect(gbpsOf(0)).toBeCloseTo(ROCE_GBPS, 1);
});

describe('layouts', () => {
  test.each([
    ['plain-infiniband', 'mlx5_0', (400 * 4096) / (4096 + 26), 'port.port_xmit_data'],
    ['infiniband-with-storage', 'mlx5_1', ROCE_GBPS / 4, 'port.port_xmit_data'],
    ['routed-roce', 'mlx5_0', ROCE_GBPS, 'port.port_xmit_data'],
    // What its PCIe Gen5 slot carries.
    ['hgx-b200', 'mlx5_4', (460.9 * 4096) / (4096 + 26), 'port.port_xmit_data'],
    ['bonded-broadcom', 'bnxt_re_bond0', ROCE_GBPS / 2, 'hw.tx_bytes'],
    ['pollara-ipv6', 'ionic_0', (400 * 4096) / (4096 + 102), 'hw.tx_rdma_ucast_bytes'],
    ['pod-with-vfs', 'mlx5_2', ROCE_GBPS, 'ethtool.tx_bytes_phy'],
  ] as const)('%s carries one QP on %s at its rate, and counts it', async (layout, device, gbps, counter) => {
    const { problems, gbpsOf, counters } = await run({ layout }, undefined, { device });
    expect(problems).toEqual([]);
    expect(gbpsOf(0)).toBeCloseTo(gbps, 1);
    const countedBytes = Number((await counters(0))[counter]) * (counter.endsWith('_data') ? 4 : 1);
    const headers = countedBytes / ((gbps * 1e9) / 8) - 1;
    expect(headers).toBeGreaterThan(0.006);
    expect(headers).toBeLessThan(0.021);
  });

  test('show what tells their adapters apart', async () => {
    const model = modelCluster({
      hosts: ['hgx-b200', 'routed-roce', 'pod-with-vfs', 'efa'],
      rails: 2,
      readableVpd: true,
    });
    const [b200, routed, pod, efa] = model.hosts.map((host) => inMemory(filesOf(host, () => NO_TOTALS)));
    const adapters = '/sys/class/infiniband';
    expect(await b200.list(adapters)).toEqual([
      'mlx5_0',
      'mlx5_1',
      'mlx5_2',
      'mlx5_3',
      'mlx5_4',
      'smi0',
      'mlx5_5',
      'smi1',
    ]);
    expect(await b200.read(`${adapters}/mlx5_3/device/vpd`)).toContain('SW_MNG');
    expect(await b200.read(`${adapters}/mlx5_4/device/vpd`)).not.toContain('SW_MNG');
    expect(await b200.read(`${adapters}/mlx5_5/device/numa_node`)).toBe('1\n');
    expect(await routed.read('/sys/class/net/bond0/bonding/slaves')).toBe('enp49s0f0 enp49s0f1\n');
    expect(await routed.linkTarget('/sys/class/net/enp49s0f1/master')).toMatch(/virtual\/net\/bond0$/);
    expect(await pod.realPath(`${adapters}/mlx5_4/device/physfn`)).toBe(
      await pod.realPath(`${adapters}/mlx5_0/device`),
    );
    expect(await pod.read(`${adapters}/mlx5_0/ports/1/gid_attrs/ndevs/3`)).toBe('eth0\n');
    expect(await pod.read('/sys/fs/cgroup/cpu.max')).toBe('1600000 100000\n');
    await expect(pod.list(`${adapters}/mlx5_4/ports/1/hw_counters`)).rejects.toThrow('ENOENT');
    expect(await efa.read(`${adapters}/rdmap19s0/node_type`)).toBe('7: unspecified\n');
  });

  test('show the faults that a host can see', async () => {
    const faults: Description['faults'] = [
      { kind: 'link-rate', ...gpu01, gbps: 100 },
      { kind: 'pcie-link', ...gpu01, link: [16, 8] },
      { kind: 'no-address', ...gpu01 },
    ];
    const [{ pcie, ports }] = (await modelCluster({ hosts: 1, faults }).inventoryOf('gpu01')).adapters;
    expect(pcie).toMatchObject({ current: { gigatransfersPerSecond: 16, lanes: 8 }, max: { lanes: 16 } });
    expect(ports[0].rateGbps).toBe(100);
    expect(ports[0].gids.map(({ address }) => address.slice(0, 4))).toEqual(['fe80', 'fe80']);
  });

  test('renumber the adapters after one that left the bus', async () => {
    const model = modelCluster({ hosts: 1, rails: 3 });
    const found = async () =>
      (await model.inventoryOf('gpu01')).adapters.map(({ name, pcie }) => `${name} ${pcie?.address}`);
    const mend = model.inject({ kind: 'adapter-off-bus', host: 'gpu01', device: 'mlx5_1' });
    expect(await found()).toEqual(['mlx5_0 0000:13:00.0', 'mlx5_1 0000:33:00.0']);
    mend();
    expect(await found()).toEqual(['mlx5_0 0000:13:00.0', 'mlx5_1 0000:23:00.0', 'mlx5_2 0000:33:00.0']);
  });
});

describe('paths', () => {
  test.each<[string, Partial<Description>, FabricSettings, string[]]>([
    ['a port for NVLink', { layout: 'hgx-b200' }, { device: 'mlx5_0' }, ['path-dead']],
    [
      'link-local addresses across a router',
      { layout: 'routed-roce' },
      { device: 'mlx5_0', gidIndex: 1 },
      ['path-dead'],
    ],
    ['limited members', { layout: 'plain-infiniband', pkeys: [0x7fff, 0x800b] }, { pkeyIndex: 0 }, ['path-dead']],
    ['full members', { layout: 'plain-infiniband', pkeys: [0x7fff, 0x800b] }, { pkeyIndex: 1 }, []],
    ['a small MTU', { faults: [{ kind: 'path-mtu', ...gpu02, bytes: 1024 }] }, {}, ['path-mtu']],
    [
      'a small MTU that the run keeps to',
      { faults: [{ kind: 'path-mtu', ...gpu02, bytes: 1024 }] },
      { mtuBytes: 1024 },
      [],
    ],
  ])('over %s', async (_name, description, settings, codes) => {
    expect((await run(description, undefined, settings)).codes).toEqual(codes);
  });

  test('cross from one rail to another, unless the rails are separate', async () => {
    const codesOf = async (separateRails: boolean) => {
      const cluster = await openCluster(
        modelCluster({ hosts: 2, layout: 'plain-infiniband', rails: 2, separateRails }).launcher(),
      );
      const members = cluster.members.map((member, id) => ({ ...member, settings: { device: `mlx5_${id}` } }));
      return (await runOn(cluster, { members })).problems.map(({ code }) => code);
    };
    expect(await codesOf(false)).toEqual([]);
    expect(await codesOf(true)).toEqual(['path-dead', 'path-dead']);
  });

  test('a host that is down cannot be reached', async () => {
    await expect(run({ faults: [{ kind: 'host-down', host: 'gpu02' }] })).rejects.toMatchObject({
      problems: [{ host: 'gpu02' }],
    });
  });
});

describe('traffic', () => {
  test('follows a fault from the instant when it is planted', async () => {
    const model = modelCluster({ hosts: 2, rails: 1 });
    const slow = () => model.inject({ kind: 'slow-port', ...gpu01, share: 0.5 });
    const { eventsOf } = await runOn(await openCluster(model.launcher()), {
      experiment: betweenPairs(oneWay, { seconds: 3 }),
      onEvent: (event) => event.type === 'start' && setTimeout(slow, event.epochMs - Date.now() + 1500),
    });
    const seconds = eventsOf('intervals').flatMap(({ intervals }) =>
      intervals.map(({ tallies }) => tallies[0].operations),
    );
    expect(seconds.map((operations) => ((operations * 65_536 * 8) / 1e9 / ROCE_GBPS).toFixed(2))).toEqual([
      '1.00',
      '0.75',
      '0.50',
    ]);
  });

  test('of READs flows towards the initiator', async () => {
    const faults = [{ kind: 'slow-port', ...gpu01, direction: 'receive', share: 0.5 } as const];
    expect((await run({ faults })).gbpsOf(0)).toBeCloseTo(ROCE_GBPS, 1);
    expect((await run({ faults }, betweenPairs(oneWay, { op: RdmaOp.RDMA_OP_READ }))).gbpsOf(0)).toBeCloseTo(
      ROCE_GBPS / 2,
      1,
    );
  });

  test('keeps to an open loop, and ends at a count', async () => {
    const openLoopParameters = { offeredLoadGbps: 100, arrivalTimeDistributionType: 1 };
    const paced = await run(
      { noise: 0.1 },
      betweenPairs(oneWay, { closedLoopMaxOutstanding: undefined, openLoopParameters }),
    );
    expect(paced.gbpsOf(0)).toBeCloseTo(100, 2);
    const { first } = await run(
      {},
      betweenPairs(oneWay, {
        explicitTraffic: undefined,
        bandwidthTraffic: { initiator: 0, target: 1, iterations: 1000 },
        tuning: { bufferTime: { nanos: 1e8 } },
      }),
    );
    expect(first).toMatchObject({ windowEnd: WindowEnd.WINDOW_END_COUNT, tallies: [{ operations: 1000 }] });
    expect(first?.windowNs).toBeCloseTo((1000 * 65_536 * 8) / ROCE_GBPS, -1);
  });

  test('of datagrams is counted by its receiver', async () => {
    const datagrams = {
      op: RdmaOp.RDMA_OP_SEND_RECEIVE,
      sizeBytes: 1024,
      connectionType: ConnectionType.CONNECTION_TYPE_UD,
    };
    const { details, first } = await run({}, betweenPairs(oneWay, datagrams));
    expect(first?.completed).toBeGreaterThan(0);
    expect(details.get(1)?.[0].received).toBe(first?.completed);
  });

  test('takes longer over a spine, and by a planted delay', async () => {
    const pings = betweenPairs(oneWay, { pingPong: true, op: RdmaOp.RDMA_OP_SEND_RECEIVE, sizeBytes: 8 });
    const medianUs = async (description) =>
      Number(summarise((await run(description, pings)).first?.tallies[0].latency)?.p50Ns) / 1000;
    expect(await medianUs({})).toBeCloseTo(1.6, 1);
    expect(await medianUs({ hostsPerLeaf: 1 })).toBeCloseTo(2.8, 1);
    expect(await medianUs({ faults: [{ kind: 'latency', ...gpu02, extraNs: 2000 }] })).toBeCloseTo(3.6, 1);
  });

  test('is the same for the same seed', async () => {
    const across = betweenPairs(
      [0, 1, 2, 3].map((id) => [id, id + 4]),
      { queuePairs: 2 },
    );
    const rates = async (seed: number) =>
      [0, 1, 2, 3].map((await run({ hosts: 8, hostsPerLeaf: 4, noise: 0.02, seed }, across)).gbpsOf);
    const first = await rates(1);
    expect(await rates(1)).toEqual(first);
    expect(await rates(2)).not.toEqual(first);
  });

  test('through a corrupting adapter fails validation', async () => {
    const validated = betweenPairs(oneWay, { validateOpBuffers: true });
    expect((await run({}, validated)).codes).toEqual([]);
    expect((await run({ faults: [{ kind: 'corrupts-data', ...gpu02 }] }, validated)).codes).toEqual(['data-corrupted']);
  });
});

describe('counters', () => {
  test('of errors move with congestion and damage, and not otherwise', async () => {
    expect((await run({})).moved(0)).toEqual([]);
    const incast = await run({}, betweenPairs(intoThird));
    expect(incast.moved(0)).toContain('hw.rp_cnp_handled');
    expect(incast.moved(2)).toContain('hw.np_cnp_sent');
    const damaged = await run({
      layout: 'plain-infiniband',
      faults: [{ kind: 'damaged-packets', ...gpu02, perMillion: 10 }],
    });
    expect(damaged.moved(0)).toEqual(['hw.packet_seq_err']);
    expect(damaged.moved(1)).toContain('port.symbol_error');
  });

  test('of bytes show a planted miscount at that port alone', async () => {
    const { counters } = await run({ faults: [{ kind: 'miscount', ...gpu02, share: 0.5 }] });
    expect(
      Number((await counters(1))['port.port_rcv_data']) / Number((await counters(0))['port.port_xmit_data']),
    ).toBeCloseTo(0.5, 6);
  });
});

test('the clock stands still while files are read or it is held, and then jumps', async () => {
  const slowWork = new Promise((resolve) => setTimeout(resolve, 50));
  const { clock } = modelCluster({ hosts: 1 });
  const hour = clock.sleep(3_600_000);
  await readFile(import.meta.filename);
  await clock.holdFor(slowWork);
  expect(clock.nowMs).toBe(0);
  await hour;
  expect(clock.nowMs).toBe(3_600_000);
});
