import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { SocketAddress } from 'node:net';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { takeInventory } from '../../../agent/inventory/take-inventory.ts';
import { formatAddress, parseAddress, subnetOf } from '../../../src-shared/rdma/choice/addresses.ts';
import { infiniband, madeUpInventory, roce } from '../../support/made-up-host.ts';

const DEVICE = 'sys/devices/pci0000:00/0000:00:00.0/0000:01:00.0/0000:02:00.0/0000:03:00.0';
const PORT = 'sys/class/infiniband/mlx5_0/ports/1';
const oneAdapter = (files = {}, more = {}) =>
  madeUpInventory('n1', { adapters: [roce('mlx5_0', '10.0.0.1/22', more)], files });

describe('addresses', () => {
  test('are written as the system writes them, and read back', () => {
    const group = fc.oneof(fc.constant(0), fc.integer({ min: 0, max: 0xfffe }));
    const groups = fc.array(group, { minLength: 8, maxLength: 8 }).filter((all) => all.slice(0, 6).some(Boolean));
    const property = fc.property(groups, (all) => {
      const full = all.map((value) => value.toString(16).padStart(4, '0'));
      const written = formatAddress(full.join(''));
      expect(written).toBe(new SocketAddress({ address: full.join(':'), family: 'ipv6' }).address);
      expect(parseAddress(written)).toBe(full.join(''));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test.each(['', 'gpu01', '10.0.0', '10.0.0.256', '1::2::3', '1:2:3:4:5:6:7', 'fe80::12345'])(
    '"%s" is none',
    (text) => {
      expect(parseAddress(text)).toBeUndefined();
    },
  );

  test('a subnet need not end on a byte', () => {
    expect(subnetOf(parseAddress('10.1.7.9'), 22)).toBe('10.1.4.0/22');
    expect(subnetOf(parseAddress('10.1.7.9'), 32)).toBe('10.1.7.9/32');
    expect(subnetOf(parseAddress('fd00:1:2:3f::9'), 60)).toBe('fd00:1:2:30::/60');
  });
});

describe('the inventory', () => {
  test("joins the library's view with sysfs and procfs", async () => {
    const inventory = await oneAdapter({ 'proc/sys/net/ipv4/conf/all/rp_filter': '2' }, { pcie: [8, 8] });
    expect(inventory).toMatchObject({ hostname: 'n1', machineId: 'boot-n1', kernel: '6.1.0', os: 'Rocky Linux 9.4' });
    expect(inventory.lockedMemoryLimitBytes).toBeNull();
    expect(inventory.adapters[0]).toMatchObject({
      driver: 'mlx5_core',
      numaNode: 1,
      nearCoreList: '2-3',
      pcie: { current: { gigatransfersPerSecond: 8, lanes: 8 }, max: { gigatransfersPerSecond: 16, lanes: 16 } },
      ports: [{ physicalState: 'LinkUp', rateGbps: 100, interfaceName: 'eth0' }],
    });
    expect(inventory.adapters[0].ports[0].gids[3]).toMatchObject({ address: '10.0.0.1', prefixLength: 22 });
    expect(inventory.interfaces).toMatchObject([
      { name: 'eth0', mtuBytes: 9000, enabled: true, arpIgnore: 0, rpFilter: 2 },
    ]);
  });

  test('leaves out what the host does not know', async () => {
    const inventory = await oneAdapter({
      [`${DEVICE}/numa_node`]: '-1',
      [`${DEVICE}/current_link_speed`]: 'Unknown',
      [`${PORT}/rate`]: null,
      'sys/class/net/eth0/speed': '-1',
    });
    expect(JSON.stringify(inventory)).not.toMatch(/numaNode|nearCore|pcie|rateGbps|pfc|ecn|trust|Governor/);
  });

  test('does not believe the rate of a port that is down, or of a software adapter', async () => {
    const software = { 'sys/class/infiniband/mlx5_0/parent': 'eth0', 'sys/class/net/eth0/speed': null };
    for (const inventory of [await oneAdapter({}, { port: { state: 'down' } }), await oneAdapter(software)]) {
      expect(inventory.adapters[0].ports[0].rateGbps).toBeUndefined();
    }
  });

  test("takes a bond's rate from its interface", async () => {
    expect((await oneAdapter({ 'sys/class/net/eth0/speed': '200000' })).adapters[0].ports[0].rateGbps).toBe(200);
  });

  test('skips empty GID slots, and fills in a type that the library does not know', async () => {
    const gids = ['::', 'fe80::', '10.0.0.1'].map((text, n) => ({
      index: n * 3,
      raw: parseAddress(text),
      type: 'unknown',
    }));
    const inventory = await oneAdapter({ [`${PORT}/gid_attrs/types/6`]: 'RoCE v2' }, { port: { gids } });
    expect(inventory.adapters[0].ports[0].gids).toMatchObject([{ index: 6, type: 'roce-v2', prefixLength: 22 }]);
  });

  test('names a narrower PCIe link above the adapter, and no other', async () => {
    const { pcie } = (await oneAdapter({}, { uplink: [8, 4] })).adapters[0];
    expect(pcie.bridge).toEqual({ address: '0000:01:00.0', gigatransfersPerSecond: 8, lanes: 4 });
    expect((await oneAdapter({}, { uplink: [32, 8] })).adapters[0].pcie.bridge).toBeUndefined();
  });

  test.each([
    ['emulated', '2.5 GT/s PCIe', '1', undefined],
    ['badly trained', '16.0 GT/s PCIe', '16', 1],
  ])('believes a PCIe link of one slow lane only if it is not emulated: %s', async (_what, speed, width, lanes) => {
    const builtFor = (folder: string) => ({ [`${folder}/max_link_speed`]: speed, [`${folder}/max_link_width`]: width });
    const switchPort = DEVICE.split('/').slice(0, -2).join('/');
    const { pcie } = (await oneAdapter(builtFor(switchPort), { uplink: [2.5, 1] })).adapters[0];
    expect([pcie.current.lanes, pcie.bridge?.lanes]).toEqual([16, lanes]);
    expect((await oneAdapter(builtFor(DEVICE), { pcie: [2.5, 1] })).adapters[0].pcie?.current.lanes).toBe(lanes);
  });

  test.each([
    ['0000000000000000', '0 0 4294967295', false],
    ['0000000000004000', '         0          0 4294967295', true],
    ['000001ffffffffff', '0 1000 1', false],
  ])('capabilities %s with the user map "%s" lift the locked-memory limit: %s', async (capabilities, map, lifted) => {
    const files = {
      'proc/self/limits': 'Max locked memory         65536                unlimited            bytes',
      'proc/self/status': `CapPrm:\t000001ffffffffff\nCapEff:\t${capabilities}\nSeccomp:\t0`,
      'proc/self/uid_map': map,
    };
    const expected = { lockedMemoryLimitBytes: 65536, lockedMemoryLimitLifted: lifted };
    expect(await madeUpInventory('n1', { files })).toMatchObject(expected);
  });

  test('reads ECN from sysfs, and PFC and trust from dcb', async () => {
    const files = {
      'usr/sbin/dcb': `#!/bin/sh
        [ "$*" = "pfc show dev eth0 prio-pfc" ] && echo "prio-pfc 0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off"
        [ "$*" = "app show dev eth0 dscp-prio" ] && echo "dscp-prio CS3:3 AF31:3"; true`,
    };
    for (let priority = 0; priority < 8; priority++) {
      files[`sys/class/net/eth0/ecn/roce_np/enable/${priority}`] = '1';
      files[`sys/class/net/eth0/ecn/roce_rp/enable/${priority}`] = priority === 3 ? '1' : '0';
    }
    expect((await oneAdapter(files)).interfaces[0]).toMatchObject({
      pfcPriorities: [3],
      ecnPriorities: [3],
      trust: 'dscp',
    });
  });

  test.each(['exit 1', 'exec sleep 60'])('does without a dcb that does "%s"', async (script) => {
    const { interfaces } = await oneAdapter({ 'usr/sbin/dcb': `#!/bin/sh\n${script}` });
    expect(interfaces[0]).toMatchObject({ mtuBytes: 9000, pfcPriorities: undefined, trust: undefined });
  });

  test.each([
    ['no-provider', {}],
    ['no-uverbs', { files: { 'sys/class/infiniband_verbs/uverbs0/ibdev': null } }],
    ['no-device-file', { files: { 'dev/infiniband/uverbs0': null } }],
    ['no-library', { libraryError: new Error('libibverbs.so.1: cannot open shared object file') }],
  ])('tells why the library does not list an adapter: %s', async (obstacle, host) => {
    const inventory = await madeUpInventory('n1', { adapters: [infiniband('mlx5_0', { unlisted: true })], ...host });
    expect(inventory.unlistedAdapters).toEqual([{ name: 'mlx5_0', driver: 'mlx5_core', obstacle }]);
  });

  test('gives up on a verbs library that never answers', async () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const inventory = takeInventory({ listAdapters: () => new Promise(() => {}), allowedCores: () => [0] });
    await Promise.all([expect(inventory).rejects.toThrow(/did not list its adapters/), vi.runAllTimersAsync()]);
  });

  test('records a kernel without RDMA', async () => {
    const libraryError = Object.assign(new Error('Function not implemented'), { errno: 38 });
    expect((await madeUpInventory('n1', { libraryError })).verbsFailure.cause).toBe('no-kernel-support');
  });

  test.skipIf(process.platform !== 'linux')('agrees with the shell about this machine', async () => {
    const inventory = await takeInventory({ listAdapters: async () => [], allowedCores: () => [0] });
    const [limit, kernel] = execFileSync('bash', ['-c', 'ulimit -l; uname -r'], { encoding: 'utf8' }).split('\n');
    expect(inventory).toMatchObject({
      kernel,
      machineId: readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim(),
      lockedMemoryLimitBytes: limit === 'unlimited' ? null : Number(limit) * 1024,
    });
  });
});
