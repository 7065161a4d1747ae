// Ports as real GPU hosts have them, on the model cluster: slots, partitions, priorities, pods, bonds and rate limits.
import { describe, expect, test } from 'vitest';
import { diagnose } from '../../../src-main/hosts/diagnosis/diagnose.ts';
import { hostSetting } from '../../../src-main/hosts/field-values.ts';
import { fabricSettingsFor } from '../../../src-main/hosts/follower-specs.ts';
import { fabricStudy } from '../../../src-main/studies/fabric/fabric-study.ts';
import type { FabricSettings } from '../../../src-shared/model/hosts/inventory.ts';
import { describeProblem } from '../../../src-shared/model/problem.ts';
import { modelCluster } from '../../model/cluster.ts';
import type { Description } from '../../model/hardware.ts';
import { betweenPairs, openCluster, runOn } from '../../model/runs.ts';
import { conductOn } from '../../model/studies.ts';

const modelOf = (description: Partial<Description>) => modelCluster({ hosts: 2, rails: 1, ...description });
const withFiles = (files: Record<string, string | null>) => ({ change: (host) => Object.assign(host.files, files) });
const codesOf = (remarks: readonly { code: string }[]) => remarks.map(({ code }) => code);

async function doctor(description: Partial<Description>, settings: FabricSettings = {}) {
  const model = modelOf(description);
  const inspect = async ({ name }) => ({
    host: name,
    inventory: await model.inventoryOf(name),
    followers: [{ alias: name, settings }],
  });
  const diagnosis = diagnose(await Promise.all(model.hosts.map(inspect)));
  const [{ inventory, findings }] = diagnosis.hosts;
  return { ...diagnosis, inventory, findings, choices: diagnosis.hosts.map(({ followers }) => followers[0].choice) };
}

async function run(description: Partial<Description>, settings: FabricSettings = {}, pairs = {}) {
  const cluster = await openCluster(modelOf(description).launcher(settings));
  const ended = await runOn(cluster, { experiment: betweenPairs([[0, 1]], pairs) });
  return { ...ended, warnings: ended.eventsOf('warning').map(({ warning }) => warning) };
}

const check = async (description: Partial<Description>, settings: FabricSettings = {}) => {
  const study = (target) => fabricStudy({ target, quick: true, timeNs: 1e8, tags: [], criteria: null });
  return (await conductOn(modelOf({ counters: [], ...description }), settings, study)).record.check;
};

describe('an 800G port', () => {
  const ofPcie = async (description) =>
    (await doctor({ layout: 'hgx-b200', ...description })).findings.filter(
      ({ code, device }) => code.startsWith('pcie') && device === 'mlx5_4',
    );

  test('in a Gen5 slot cannot be filled from host memory, and nobody is sent to reseat it', async () => {
    const [note, ...more] = await ofPcie({});
    expect([note, more]).toMatchObject([{ code: 'pcie-slot-limit', severity: 'note' }, []]);
    expect(note.message).toMatch(/host memory cannot fill it.*32 GT\/s x16.*482 Gb\/s/);
    expect(note.remedy).not.toMatch(/reseat/i);
  });

  test('is still to be reseated where it trained below its slot', async () => {
    const faults = [{ kind: 'pcie-link', host: 'gpu01', device: 0, link: [32, 8] }];
    expect(await ofPcie({ faults })).toMatchObject([{ severity: 'warning', remedy: expect.stringMatching(/^Reseat/) }]);
  });
});

describe('the P_Key', () => {
  const tables = (...all: number[][]) =>
    ({
      hosts: all.length,
      layout: 'plain-infiniband',
      change: (host) => (host.adapters[0].pkeys = all[host.index]),
    }) as const;
  const indexesFor = async (all: number[][], settings = {}) =>
    (await doctor(tables(...all), settings)).choices.map((choice) => choice?.pkeyIndex);
  const shuffled = [
    [0x7fff, 0x800a, 0x800b],
    [0x7fff, 0x800b],
  ];

  test('is chosen by its value, wherever each port keeps it', async () => {
    expect(await indexesFor(shuffled)).toEqual([2, 1]);
    expect((await run(tables(...shuffled))).outcome).toBe('passed');
  });

  test('stays at index 0 where all are full members there, and is found behind a gap', async () => {
    const both = [0xffff, 0x800b];
    expect(await indexesFor([both, both])).toEqual([0, 0]);
    const late = [0x7fff, ...Array(8).fill(0), 0x800b];
    expect(await indexesFor([late, both])).toEqual([9, 1]);
  });

  test('stays the same in every round of a fabric check, which leaves out a host of another tenant', async () => {
    const { verdict, problems, paths } = await check(tables(...shuffled, [0x7fff, 0x800b], [0x7fff, 0x800c]));
    expect(problems).toMatchObject([{ code: 'pkey-not-shared', host: 'gpu04' }]);
    expect(describeProblem(problems[0])).toMatch(/partition 0x000b.*0x800c at index 1/);
    expect([verdict?.suspects, new Set(paths.map(({ state }) => state))]).toEqual([[], new Set(['ok'])]);
  });

  test('is named as the cause where all are limited members', async () => {
    const { problems } = await doctor(tables([0x7fff], [0x7fff]));
    expect(problems).toMatchObject([{ code: 'pkey-limited', hosts: ['gpu01', 'gpu02'] }]);
  });

  test.each([
    [0, 'pkey-limited'],
    [5, 'pkey-empty'],
    [1, 'pkey-not-shared'],
  ])('at the given index %d is used, with the warning %s', async (pkeyIndex, code) => {
    const { choices, warnings } = await doctor(tables(...shuffled), { pkeyIndex });
    expect(choices).toMatchObject([{ pkeyIndex }, { pkeyIndex }]);
    expect(new Set(codesOf(warnings))).toEqual(new Set([code]));
  });
});

describe('with PFC on priority 3', () => {
  const lossy = ({ warnings }) => warnings.filter(({ code }) => code.includes('lossy')).map(describeProblem);

  test.each(['plain-roce', 'bonded-broadcom'] as const)('%s is told which flag makes it lossless', async (layout) => {
    expect(lossy(await doctor({ layout }))).toEqual([
      expect.stringMatching(/gpu01, gpu02: .*priority 0, which is lossy.*priority 3.*--traffic-class 106/s),
    ]);
    expect(lossy(await doctor({ layout }, { trafficClass: 106 }))).toEqual([]);
  });

  test("a run's priority follows from its patterns, unless the flag replaces their class", async () => {
    const classed = (trafficClass: number) => ({ tuning: { trafficClass } });
    expect(lossy(await run({}, {}, classed(104)))).toEqual([]);
    // The DSCP value is not the traffic class.
    expect(lossy(await run({}, {}, classed(26)))).toEqual([expect.stringContaining('class 26 (DSCP 6)')]);
    expect(lossy(await run({}, { trafficClass: 192 }, classed(104)))).toEqual([expect.stringContaining('priority 6')]);
  });

  test('a port that trusts PCP goes by the service level', async () => {
    const pcp = {
      change: (host) => (host.files[`/sys/class/net/${host.adapters[0].interfaceName}/qos/trust`] = 'pcp'),
    };
    expect(lossy(await doctor(pcp, { trafficClass: 106 }))).toEqual([expect.stringContaining('--service-level 3')]);
    expect(lossy(await doctor(pcp, { serviceLevel: 3 }))).toEqual([]);
  });

  test('a class that the driver puts on every QP counts', async () => {
    const forced = withFiles({ '/sys/class/infiniband/mlx5_0/tc/1/traffic_class': 'Global tclass=106' });
    expect(lossy(await doctor(forced))).toEqual([]);
  });
});

describe('a pod', () => {
  const pod = { layout: 'pod-with-vfs', rails: 2 } as const;

  test('uses only the functions whose addresses it holds, and trusts no interface by its name', async () => {
    const { inventory, choices, problems, findings } = await doctor(pod);
    const ports = inventory.adapters.map(({ ports: [port] }) => [port.interfaceName, port.rateGbps]);
    expect(ports).toEqual([...Array(4).fill([undefined, 400]), ['net1', 400], ['net2', 400]]);
    expect([problems, choices]).toMatchObject([[], [{ device: 'mlx5_4' }, { device: 'mlx5_4' }]]);
    expect(findings.filter(({ severity }) => severity === 'warning')).toEqual([]);
    expect(codesOf(findings)).toEqual(['other-namespace', 'no-counters', 'cpu-limit']);
    expect(findings.find(({ code }) => code === 'no-counters')?.message).toContain('mlx5_4, mlx5_5');
    expect(codesOf((await doctor(pod, { device: 'mlx5_2' })).problems)).toEqual(['port-not-ready']);
  });

  test('runs, and says that its payload could not be checked', async () => {
    const { outcome, eventsOf } = await run(pod);
    expect([outcome, eventsOf('port-checks')[0].ports[0].sent.status]).toEqual(['passed', 'no-counters']);
  });

  const groups = (path: string, files: Record<string, string>) =>
    withFiles({
      '/proc/self/cgroup': path,
      ...Object.fromEntries(Object.entries(files).map(([name, text]) => [`/sys/fs/cgroup/${name}`, text])),
    });
  test.each([
    ['its own', pod, [16, 2 ** 36]],
    ['none', groups('0::/', { 'cpu.max': 'max 100000', 'memory.max': 'max' }), [undefined, undefined]],
    [
      'the tightest above it',
      groups('0::/job/step', {
        'job/cpu.max': '250000 100000',
        'job/step/cpu.max': '400000 100000',
        'job/memory.max': 'max',
        'job/step/memory.max': '4096',
      }),
      [2.5, 4096],
    ],
    [
      'those of version 1',
      groups('4:cpu,cpuacct:/docker/a\n3:memory:/docker/a\n0::/', {
        'cpu/cpu.cfs_quota_us': '50000',
        'cpu/cpu.cfs_period_us': '100000',
        'memory/memory.limit_in_bytes': '9223372036854771712',
      }),
      [0.5, undefined],
    ],
  ])('has as its cgroup limits %s', async (_which, description, limits) => {
    const { cpuLimit, memoryLimitBytes } = await modelOf(description).inventoryOf('gpu01');
    expect([cpuLimit, memoryLimitBytes]).toEqual(limits);
  });
});

describe('a bond', () => {
  const bond = { layout: 'bonded-broadcom' } as const;

  test("has its members' PFC, and the ceiling of those that carry traffic", async () => {
    const whole = await doctor(bond);
    expect(whole.inventory.interfaces?.[0]).toMatchObject({ name: 'bond0', pfcPriorities: [3] });
    const halved = await doctor({ ...bond, faults: [{ kind: 'port-down', host: 'gpu01', device: 0, member: 1 }] });
    expect(codesOf(halved.findings)).toEqual(['bond-member-down']);
    const standby = await doctor({
      ...bond,
      ...withFiles({ '/sys/class/net/bond0/bonding/active_slave': 'enp19s0f0' }),
    });
    expect([whole, halved, standby].map(({ choices }) => choices[0]?.ceilingGbps)).toEqual([392.15, 196.07, 196.07]);
  });

  test("counts its members' errors", async () => {
    const faults = [{ kind: 'damaged-packets', host: 'gpu02', device: 0, perMillion: 100 } as const];
    const { eventsOf } = await run({ ...bond, faults }, {}, { queuePairs: 8 });
    const { moved } = eventsOf('error-counters').findLast(({ port }) => port.label === 'gpu02').port;
    const riseOf = (name: string) => Number(moved.find(({ counter }) => counter === name)?.rise);
    // The RDMA device counts the same packets, for both members at once.
    expect(riseOf('hw.oos_drop_count')).toBeGreaterThan(100);
    expect(Math.abs(riseOf('ethtool.rx_fcs_err_frames') - riseOf('hw.oos_drop_count'))).toBeLessThan(2);
  });

  test.each([
    [{ queuePairs: 1 }, ['1 QP cannot fill it']],
    [{ queuePairs: 4 }, ['4 QPs may leave a link idle']],
    [{ queuePairs: 8 }, []],
    [{ pingPong: true, sizeBytes: 8 }, []],
  ])('with %j warns %j', async (pairs, words) => {
    const { warnings } = await run({ ...bond, counters: [] }, {}, pairs);
    expect(warnings.filter(({ code }) => code === 'bond-few-qps')).toMatchObject(
      words.map((some) => ({ message: expect.stringContaining(some), hosts: ['gpu01', 'gpu02'] })),
    );
  });
});

describe('a virtual function that is held to 100 Gb/s', () => {
  const faults = ['gpu01', 'gpu02'].map(
    (host) => ({ kind: 'slow-port', host, device: 0, direction: 'send', share: 0.25 }) as const,
  );

  test('is slow by its link, and healthy by its expected rate', async () => {
    expect((await check({ faults })).verdict?.status).toBe('suspects');
    const { verdict, members } = await check({ faults }, { expectedGbps: 100 });
    expect([verdict?.status, members[0].ceilingGbps]).toEqual(['healthy', 98.04]);
  });

  test('has that rate in its choice, which a higher one cannot raise', async () => {
    expect((await doctor({}, { expectedGbps: 100 })).choices[0]).toMatchObject({
      ceilingGbps: 98.04,
      expectedGbps: 100,
    });
    const { choices, warnings } = await doctor({}, { expectedGbps: 800, trafficClass: 106 });
    expect([choices[0]?.ceilingGbps, codesOf(warnings)]).toEqual([392.15, ['setting-without-effect']]);
  });

  test('is found out if it sends faster', async () => {
    const { warnings } = await run({}, { expectedGbps: 100, trafficClass: 106 });
    expect(warnings).toMatchObject([{ code: 'above-ceiling', host: 'gpu01' }]);
  });

  test("takes it from the host list, in people's spellings, unless the flag gives one", () => {
    const rates = ['100', '100G', '100 Gb/s', '2.5Gbps', '500Mb/s'].map((text) => hostSetting('expectedGbps', text));
    expect(rates.map(({ expectedGbps }) => expectedGbps)).toEqual([100, 100, 100, 2.5, 0.5]);
    for (const text of ['0', '12GB/s', 'fast'])
      expect(() => hostSetting('expectedGbps', text)).toThrow(/expected-rate/);
    const host = { name: 'a', expectedGbps: 100 };
    expect([{}, { expectedGbps: 50 }].map((flags) => fabricSettingsFor(host, flags).expectedGbps)).toEqual([100, 50]);
  });
});
