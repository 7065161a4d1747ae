import { describe, expect, test } from 'vitest';
import { openPort } from '../../../agent/connect/port.ts';
import { describeProblem } from '../../../src-shared/model/problem.ts';
import { parseAddress } from '../../../src-shared/rdma/choice/addresses.ts';
import { chooseFabric } from '../../../src-shared/rdma/choice/choose-fabric.ts';
import { activeAdapters, infiniband, madeUpInventory, madeUpMembers, roce } from '../../support/made-up-host.ts';

function decide(members) {
  const { choices, problems, warnings } = chooseFabric(members);
  return {
    choices,
    kinds: problems.map(({ kind }) => kind),
    ends: choices.map((choice) => choice && `${choice.device} ${choice.gidIndex} ${choice.address}`),
    problems: problems.map(describeProblem).join('\n'),
    warnings: warnings.map(describeProblem).join('\n'),
  };
}

const choose = async (hosts, settings?) => decide(await madeUpMembers(hosts, settings));
const pair = (more = {}) => [[roce('mlx5_0', '10.0.0.1/24')], [roce('mlx5_0', '10.0.0.2/24', more)]];

describe('choosing GIDs', () => {
  test('takes RoCE v2 over IPv4 in the shared subnet, whatever its index', async () => {
    const { ends, problems, warnings } = await choose([
      [roce('mlx5_0', ['fd00::1/64', '172.16.0.1/24', '10.0.0.1/24'])],
      [roce('mlx5_0', ['10.0.0.2/24', 'fd00::2/64'], { firstIndex: 10 })],
    ]);
    expect(ends).toEqual(['mlx5_0 7 10.0.0.1', 'mlx5_0 11 10.0.0.2']);
    expect(problems + warnings).toBe('');
  });

  test('agrees on one subnet where hosts list two in opposite orders', async () => {
    const { ends } = await choose([
      [roce('mlx5_0', ['10.0.0.1/24', '10.0.1.1/24'])],
      [roce('mlx5_0', ['10.0.1.2/24', '10.0.0.2/24'])],
    ]);
    expect(ends).toEqual(['mlx5_0 3 10.0.0.1', 'mlx5_0 5 10.0.0.2']);
  });

  test('takes routable IPv6 when one host has no IPv4', async () => {
    const { ends } = await choose([[roce('mlx5_0', ['10.0.0.1/24', 'fd00::1/64'])], [roce('mlx5_0', 'fd00::2/64')]]);
    expect(ends).toEqual(['mlx5_0 5 fd00::1', 'mlx5_0 3 fd00::2']);
  });

  test('prefers routed addresses to the link-local subnet, and says that a route is needed', async () => {
    const { ends, warnings } = await choose([[roce('mlx5_0', '10.0.0.0/31')], [roce('mlx5_0', '10.0.0.2/31')]]);
    expect(ends).toEqual(['mlx5_0 3 10.0.0.0', 'mlx5_0 3 10.0.0.2']);
    expect(warnings).toMatch(/no subnet: 10.0.0.0\/31 on n1; 10.0.0.2\/31 on n2.*route/);
  });

  test('takes a link-local GID last, with a warning', async () => {
    const { ends, warnings } = await choose([[roce('mlx5_0', [])], [roce('mlx5_0', [])]]);
    expect(ends).toEqual(['mlx5_0 1 fe80::1:1', 'mlx5_0 1 fe80::2:1']);
    expect(warnings).toMatch(/^n1, n2: .*link-local/);
  });

  test.each([{}, { device: 'mlx5_0' }])(
    'with %j, one port without an address moves no other to link-local',
    async (settings) => {
      const { ends, problems } = await choose(pair({ addresses: [] }), settings);
      expect(ends).toEqual(['mlx5_0 3 10.0.0.1', null]);
      expect(problems).toMatch(/^n2: .*only link-local GIDs.*Give eth0 an IPv4/);
      const asked = await choose(pair({ addresses: [] }), { ...settings, gidIndex: 1 });
      expect(asked.ends).toEqual(['mlx5_0 1 fe80::1:1', 'mlx5_0 1 fe80::2:1']);
    },
  );

  test('falls back to RoCE v1 for all when one host has nothing else', async () => {
    const { ends } = await choose(
      pair({ port: { gids: [{ index: 2, raw: parseAddress('10.0.0.2'), type: 'roce-v1' }] } }),
    );
    expect(ends).toEqual(['mlx5_0 2 10.0.0.1', 'mlx5_0 2 10.0.0.2']);
  });

  test('refuses an index that means different families, showing the addresses', async () => {
    const hosts = [[roce('mlx5_0', '10.0.0.1/24')], [roce('mlx5_0', ['fd00::2/64', '10.0.0.2/24'])]];
    const { choices, problems } = await choose(hosts, { gidIndex: 3 });
    expect(choices).toEqual([null, null]);
    expect(problems).toMatch(/IPv4 on n1 .*10.0.0.1.*IPv6 on n2 .*fd00::2.*--gid-index/);
  });

  test('chooses for a member alone', async () => {
    expect((await choose(pair().slice(0, 1))).choices).toMatchObject([{ gidIndex: 3, ceilingGbps: 98.04 }]);
  });
});

describe('choosing adapters', () => {
  test('matches the fast adapters although their names differ', async () => {
    const { ends, warnings } = await choose([
      [roce('mlx5_0', '192.168.0.1/24', { gbps: 25 }), roce('mlx5_1', '10.0.0.1/24', { gbps: 200 })],
      [roce('mlx5_0', '10.0.0.2/24', { gbps: 200 }), roce('rocep1s0', '192.168.0.2/24', { gbps: 25 })],
    ]);
    expect(ends).toEqual(['mlx5_1 3 10.0.0.1', 'mlx5_0 3 10.0.0.2']);
    expect(warnings).toBe('');
  });

  test('takes routed rails although only the slow adapters share a subnet', async () => {
    const host = (n) => [roce('mlx5_0', `192.168.0.${n}/24`, { gbps: 25 }), roce('mlx5_1', `10.0.${n}.1/24`)];
    expect((await choose([host(1), host(2)])).ends).toEqual(['mlx5_1 3 10.0.1.1', 'mlx5_1 3 10.0.2.1']);
  });

  test('warns when the faster adapters have no address', async () => {
    const host = (n) => [roce('mlx5_0', `192.168.0.${n}/24`, { gbps: 25 }), roce('mlx5_1', [])];
    const { warnings } = await choose([host(1), host(2)]);
    expect(warnings).toContain('mlx5_0 port 1 (25 Gb/s) instead of mlx5_1 port 1 (100 Gb/s) on n1, n2');
  });

  test('warns when a faster port only lacks its subnet manager', async () => {
    const { warnings } = await choose([
      [roce('a', '10.0.0.1/24', { gbps: 25 }), infiniband('b', { port: { state: 'init' } })],
    ]);
    expect(warnings).toMatch(/slower a port 1 is used, because b port 1 .*no subnet manager/);
  });

  test('does not move to a slower port for the sake of a given MTU', async () => {
    const fast = roce('b', '10.0.1.1/24', { port: { activeMtuBytes: 1024 } });
    const { problems } = await choose([[roce('a', '10.0.0.1/24', { gbps: 25 }), fast]], { mtuBytes: 4096 });
    expect(problems).toContain('b port 1 runs at 1024');
  });

  test('moves every host to the next rail when one has the first down', async () => {
    const host = (port = {}) => [infiniband('mlx5_0', { port }), infiniband('mlx5_1')];
    const { choices } = await choose([host(), host({ state: 'down' }), host()]);
    expect(choices.map(({ device }) => device)).toEqual(['mlx5_1', 'mlx5_1', 'mlx5_1']);
  });

  test('tells two InfiniBand fabrics apart by their subnet managers', async () => {
    const storage = { port: { subnetManagerLid: 9 } };
    const { choices } = await choose([[infiniband('a', storage), infiniband('b')], [infiniband('a')]]);
    expect(choices.map(({ device }) => device)).toEqual(['b', 'a']);
  });

  test.each([
    ['by subnet, across unlike cabling', ['10.0.0.2/24', '10.0.1.2/24'].reverse(), [0, 1, 1, 0]],
    ['by name, where every port has its own subnet', ['10.1.0.2/24', '10.1.1.2/24'], [0, 1, 0, 1]],
  ])('numbers rails %s', async (_, [first, second], rails) => {
    const hosts = await madeUpMembers([
      [roce('mlx5_0', '10.0.0.1/24'), roce('mlx5_1', '10.0.1.1/24')],
      [roce('mlx5_0', first), roce('mlx5_1', second)],
    ]);
    const { choices, warnings } = decide(
      hosts.flatMap(({ alias, inventory }) =>
        activeAdapters(inventory).map((device) => ({ alias: `${alias}/${device}`, inventory, settings: { device } })),
      ),
    );
    expect(choices.map(({ rail }) => rail)).toEqual(rails);
    expect(warnings).toMatch(/rails with separate subnets: 10.0.0.0\/24 on n1\/mlx5_0/);
  });

  test('warns of two adapters in one subnet, unless ARP is set up for it', async () => {
    const adapters = [roce('mlx5_0', '10.0.0.1/24'), roce('mlx5_1', '10.0.0.2/24')];
    const sysctl = (name, value) => ({ [`proc/sys/net/ipv4/conf/all/${name}`]: value });
    const warned = async (files) => (await choose([{ adapters, files }])).warnings;
    expect(await warned({})).toMatch(/mlx5_0 port 1 and mlx5_1 port 1 are in one subnet, 10.0.0.0\/24.*arp_ignore/);
    expect(await warned(sysctl('arp_ignore', '1'))).toBe('');
    expect(await warned({ ...sysctl('arp_ignore', '1'), ...sysctl('rp_filter', '1') })).toContain('rp_filter=2');
  });

  test('refuses mixed link layers, unless the hosts also share one', async () => {
    const ethernet = roce('mlx5_1', '10.0.0.2/24');
    expect((await choose([[infiniband('mlx5_0')], [ethernet]])).problems).toMatch(/InfiniBand on n1.*RoCE v2.* on n2/);
    const { ends } = await choose([[infiniband('mlx5_0'), roce('mlx5_1', '10.0.0.1/24')], [ethernet]]);
    expect(ends).toEqual(['mlx5_1 3 10.0.0.1', 'mlx5_1 3 10.0.0.2']);
    expect((await choose(pair(), [{}, { device: 'tcp' }])).problems).toContain('RDMA on n1; tcp on n2');
  });

  const physical = (state) => ({ 'sys/class/infiniband/a/ports/1/phys_state': state });
  test.each([
    [/no link \(Polling\).*cable/, [infiniband('a', { port: { state: 'down' } })], physical('2: Polling')],
    [/no subnet manager.*opensm/, [infiniband('a', { port: { state: 'init' } })], {}],
    [/no link\..*cable/, [roce('a', [], { port: { state: 'down' } })], physical('3: Disabled')],
    [/ip link set eth0 up/, [roce('a', [], { port: { state: 'down' } })], { 'sys/class/net/eth0/flags': '0x1002' }],
    [/has no GID/, [roce('a', [], { port: { gids: [] } })], {}],
    [/no provider/, [infiniband('a', { unlisted: true })], {}],
    [/could not be opened: I\/O error/, [infiniband('a', { adapter: { error: 'I/O error', ports: [] } })], {}],
    [/no RDMA adapter was found/, [], {}],
  ])('with no usable port says %s, and offers tcp', async (cause, adapters, files) => {
    const members = await madeUpMembers([{ adapters, files }, [infiniband('a')]]);
    const { choices, problems } = decide(members);
    expect(choices).toMatchObject([null, { device: 'a' }]);
    expect(problems).toMatch(cause);
    expect(problems).toMatch(/^n1: .*--device tcp/);
    expect(activeAdapters(members[0].inventory)).toEqual([]);
  });

  test('says a thing once for 2,000 members', async () => {
    const inventory = await madeUpInventory('n1', { adapters: [infiniband('mlx5_0'), infiniband('mlx5_1')] });
    const members = Array.from({ length: 2000 }, (_, n) => ({ alias: `n${n}`, inventory, settings: { gidIndex: 0 } }));
    const { ends, warnings } = decide(members);
    expect(new Set(ends)).toEqual(new Set(['mlx5_0 0 fe80::1:1']));
    expect(warnings).toBe(
      'n0, n1, n2 and 1997 more: the setting "GID index" has no effect on an InfiniBand port that addresses by LID. Leave out --gid-index.',
    );
  });
});

describe('rates and cores', () => {
  test('unequal MTUs give a warning, and a ceiling at the smaller', async () => {
    const { choices, warnings } = await choose(pair({ port: { activeMtuBytes: 1024 } }));
    expect(warnings).toMatch(/4096 on n1; 1024 on n2.*smaller.*1024/);
    expect(choices).toMatchObject([4096, 1024].map((mtuBytes) => ({ mtuBytes, ceilingGbps: 92.59 })));
  });

  test.each([
    ['40 Gb/sec (4X QDR)', {}, 31.8],
    ['56 Gb/sec (4X FDR)', {}, 54.2],
    ['40 Gb/sec (4X FDR10)', {}, 39.75],
    ['200 Gb/sec (4X HDR)', {}, 198.74],
    ['800 Gb/sec (4X XDR)', { pcie: [64, 16], uplink: [64, 16] }, 794.95],
    ['10 Gb/sec (4X SDR)', { port: { speedCode: 1 } }, 7.95],
    // NDR and XDR, under kernels that do not know them.
    ['10 Gb/sec (4X SDR)', { port: { speedCode: 128 }, pcie: [32, 16], uplink: [32, 16] }, 397.48],
    ['10 Gb/sec (4X SDR)', { port: { speedCode: 0 } }, undefined],
    ['200 Gb/sec (4X HDR)', { pcie: [8, 16] }, 120.39],
    ['200 Gb/sec (4X HDR)', { uplink: [8, 8] }, 60.19],
  ])('%s with %j carries %d Gb/s', async (rate, more, ceilingGbps) => {
    const files = { 'sys/class/infiniband/a/ports/1/rate': rate };
    expect((await choose([{ adapters: [infiniband('a', more)], files }])).choices).toMatchObject([{ ceilingGbps }]);
  });

  test('near cores are those of the NUMA node that the agent may use', async () => {
    const { choices } = await choose([[0, 3], [0]].map((cores) => ({ adapters: [infiniband('a')], cores })));
    expect(choices).toMatchObject([{ numaNode: 1, nearCores: [3] }, { nearCores: undefined }]);
  });
});

describe('explicit settings', () => {
  const host = [
    roce('mlx5_0', '10.0.0.1/24', { port: { activeMtuBytes: 1024 } }),
    roce('mlx5_1', '10.0.1.1/24', { gbps: 200 }),
  ];

  test('win over what would be chosen', async () => {
    const settings = { device: 'mlx5_0', gidIndex: 2, mtuBytes: 512, serviceLevel: 3, trafficClass: 106 };
    expect((await choose([host], settings)).choices).toMatchObject([settings]);
    expect((await choose([host], { address: '10.0.0.1' })).ends).toEqual(['mlx5_0 3 10.0.0.1']);
  });

  test('a traffic class on InfiniBand is not said to have no effect', async () => {
    const { choices, warnings } = await choose([[infiniband('a')]], { trafficClass: 106, gidIndex: 0 });
    expect({ choices, warnings }).toMatchObject({ choices: [{ trafficClass: 106 }], warnings: '' });
  });

  test('an InfiniBand port with no GID is chosen and opened, but a GID that has gone is an error', async () => {
    const open = async (adapter) => {
      const [member] = await madeUpMembers([[adapter]]);
      const [listed] = member.inventory.adapters;
      const device = { adapter: { ...listed, ports: [{ ...listed.ports[0], gids: [] }] }, close: async () => {} };
      const place = { choice: decide([member]).choices[0], inventory: member.inventory, followerId: 0, group: [] };
      return openPort({ openDevice: async () => device }, place, {}, undefined);
    };
    const { attributes } = await open(infiniband('a', { port: { gids: [] } }));
    expect([attributes.lid, attributes.gid.toString('hex')]).toEqual([2, parseAddress('fe80::')]);
    await expect(open(roce('a', '10.0.0.1/24'))).rejects.toThrow(/GID 3 .* has vanished/);
  });

  test('an IPoIB address picks its InfiniBand port', async () => {
    const adapters = [infiniband('a'), infiniband('b', { addresses: ['10.9.0.1/16'] })];
    const { choices } = await choose([adapters], { address: '10.9.0.1', pkeyIndex: 2 });
    expect(choices).toMatchObject([{ device: 'b', pkeyIndex: 2 }]);
  });

  test.each([
    [{ device: 'mlx5_9' }, /no device "mlx5_9".*mlx5_0, mlx5_1 and tcp/],
    [{ ibPort: 2 }, /no port 2.*mlx5_0 port 1, mlx5_1 port 1/],
    [{ gidIndex: 7 }, /no GID at index 7.*3 = 10.0.0.1 \(RoCE v2\)/],
    [{ pkeyIndex: 1 }, /no P_Key index 1.*only 0/],
    [{ device: 'mlx5_0', mtuBytes: 4096 }, /4096 is too large: mlx5_0 port 1 runs at 1024/],
    [{ mtuBytes: 1500 }, /1500 is not an RDMA MTU/],
    [{ serviceLevel: 16 }, /0 to 15/],
    [{ address: '10.0.0.9' }, /no active port has the address 10.0.0.9.*10.0.1.1/],
    [{ address: 'n1-ib' }, /not an IP address/],
    [{ device: 'tcp', address: '10.0.0.9' }, /no interface .* 10.0.0.9.*10.0.0.1, 10.0.1.1/],
  ])('%j is refused with what there is', async (settings, message) => {
    const { choices, problems, kinds } = await choose([host], settings);
    expect({ choices, kinds }).toEqual({ choices: [null], kinds: ['device'] });
    expect(problems).toMatch(message);
  });
});

describe('the tcp device', () => {
  const tcp = { device: 'tcp' };
  const host = (address) => ({ interfaces: { docker0: ['172.17.0.1/16'], eno1: [address] } });

  test('uses loopback on one machine, and warns of settings that it has no use for', async () => {
    const [member] = await madeUpMembers([host('10.0.0.1/24')], { ...tcp, gidIndex: 3 });
    const { choices, warnings } = decide([member, member]);
    expect(choices[1]).toMatchObject({
      linkLayer: 'tcp',
      address: '127.0.0.1',
      mtuBytes: 4096,
      ibPort: 1,
      gidIndex: 0,
    });
    expect(warnings).toBe('n1: the setting "GID index" has no effect on the tcp device. Leave out --gid-index.');
  });

  test('uses a shared subnet between hosts, and never a container bridge', async () => {
    const { ends } = await choose([host('10.0.0.1/24'), host('10.0.0.2/24')], tcp);
    expect(ends).toEqual(['tcp 0 10.0.0.1', 'tcp 0 10.0.0.2']);
  });

  test('does not use loopback between network namespaces', async () => {
    const members = await madeUpMembers([host('10.0.0.1/24'), host('10.0.0.2/24')], tcp);
    for (const { alias, inventory } of members) Object.assign(inventory, { machineId: 'one', networkNamespace: alias });
    expect(decide(members).ends).toEqual(['tcp 0 10.0.0.1', 'tcp 0 10.0.0.2']);
  });

  test('needs given addresses where no subnet is shared', async () => {
    const hosts = [host('10.0.1.1/24'), host('10.0.2.1/24')];
    expect((await choose(hosts, tcp)).problems).toMatch(/share no subnet.*10.0.1.0\/24 on n1.*fabric address/);
    const { ends } = await choose(
      hosts,
      ['10.0.1.1', '10.0.2.1'].map((address) => ({ ...tcp, address })),
    );
    expect(ends).toEqual(['tcp 0 10.0.1.1', 'tcp 0 10.0.2.1']);
  });
});
