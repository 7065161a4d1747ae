import { describe, expect, test } from 'vitest';
import { selectAdapters, selectionWarnings } from '../../../src-main/hosts/device-selection.ts';
import { diagnose } from '../../../src-main/hosts/diagnosis/diagnose.ts';
import { deviceSelection, deviceSetting } from '../../../src-main/hosts/field-values.ts';
import { formatDiagnosis } from '../../../src-main/shells/cli/views/doctor-view.ts';
import { doctorStudy } from '../../../src-main/studies/doctor.ts';
import { fabricStudy } from '../../../src-main/studies/fabric/fabric-study.ts';
import { listRanges } from '../../../src-shared/common/many-hosts.ts';
import { standingOfRun } from '../../../src-shared/presentation/standing.ts';
import { chooseFabric } from '../../../src-shared/rdma/choice/choose-fabric.ts';
import { topologyOf } from '../../../src-shared/rdma/topology/topology.ts';
import { modelCluster } from '../../model/cluster.ts';
import type { Description } from '../../model/hardware.ts';
import { betweenPairs, openCluster, runOn } from '../../model/runs.ts';
import { conductOn } from '../../model/studies.ts';

const cluster = (description: Partial<Description>) =>
  modelCluster({ hosts: 3, rails: 3, counters: [], ...description });

async function survey(description: Partial<Description>) {
  const model = cluster(description);
  const hosts = await Promise.all(
    model.hosts.map(async ({ name }) => ({ name, inventory: await model.inventoryOf(name) })),
  );
  const topology = topologyOf(hosts);
  const selected = (device) => [...selectAdapters(topology, () => ({ device })).values()];
  const members = (device?) =>
    hosts.flatMap(({ name, inventory }, index) =>
      (device ? selected(device)[index].adapters : [undefined]).map((one) => ({
        alias: one ? `${name}/${one}` : name,
        host: name,
        inventory,
        settings: { device: one },
      })),
    );
  return {
    hosts,
    topology,
    rails: topology.rails.map(({ isCompute, ports }) => {
      const names = ports.toSorted((a, b) => a.host.localeCompare(b.host)).map(({ adapter }) => adapter.name);
      return `${isCompute ? 'compute' : 'other'} ${names.join(' ')}`;
    }),
    adapters: (device) => selected(device).map(({ adapters }) => listRanges(adapters)),
    warnings: (device) => selectionWarnings(selected(device)),
    choose: (device?) => chooseFabric(members(device)),
  };
}

const check = (model, device?) =>
  conductOn(model, { device }, (target) => fabricStudy({ target, quick: true, timeNs: 1e8, tags: [], criteria: null }));

describe('a sound cluster', () => {
  test.each([
    [
      'infiniband-with-storage',
      'mlx5_[0,2-3]',
      'mlx5_[0-4]',
      /mlx5_\[1,4\] \(100 Gb\/s Ethernet, not a compute rail\)/,
    ],
    ['routed-roce', 'mlx5_[0-2]', 'mlx5_[0-2], mlx5_bond_0', /mlx5_bond_0 \(50 Gb\/s Ethernet/],
    ['pollara-ipv6', 'ionic_[0-2]', 'ionic_[0-2], mlx5_0', /mlx5_0 \(100 Gb\/s Ethernet/],
    ['hgx-b200', 'mlx5_[4-6]', 'mlx5_[4-6]', /mlx5_\[0-3\] \(NVLink management/],
    ['hgx-b200-roce', 'mlx5_[0-2]', 'mlx5_[0-2]', /mlx5_\[3-6\] \(NVLink management/],
  ] as const)('%s has the compute rails %s', async (layout, rails, all, passedOver) => {
    const { adapters, warnings, choose, topology } = await survey({ layout });
    expect([adapters('rails'), adapters('all')]).toEqual([Array(3).fill(rails), Array(3).fill(all)]);
    expect(warnings('rails')).toMatchObject([{ message: expect.stringMatching(passedOver), values: undefined }]);
    expect(choose('all').problems).toEqual([]);
    expect(
      choose('all').choices.filter((one) => one?.linkLayer === 'ethernet' && one.address.startsWith('fe80')),
    ).toEqual([]);
    const one = choose();
    expect(one.choices.map((choice) => choice?.device)).toEqual(
      topology.rails[0].ports.map(({ adapter }) => adapter.name),
    );
    expect(one.passedOver).toMatchObject([{ message: expect.stringMatching(passedOver) }]);
  });

  test.each([
    ['their VPD', { hosts: 1, readableVpd: true }, 'unheard-of'],
    ['their board', { hosts: 1 }, 'MT_0000001121'],
    ['their LIDs', { hosts: 2 }, 'unheard-of'],
  ])('NVLink management ports are known by %s alone', async (_, description, boardId) => {
    const change = (host) => {
      for (const one of host.adapters) if (one.role === 'nvlink') one.board = { ...one.board, boardId };
    };
    const { adapters } = await survey({ layout: 'hgx-b200-roce', change, ...description });
    expect(adapters('all')[0]).toBe('mlx5_[0-2]');
  });

  test('doctor says nothing against smi devices or NVLink ports, and shows groups and rails', async () => {
    const { hosts } = await survey({ layout: 'hgx-b200' });
    const diagnosis = diagnose(
      hosts.map(({ name, inventory }) => ({
        host: name,
        inventory,
        followers: [{ alias: name, group: 'r1', settings: {} }],
      })),
    );
    const text = formatDiagnosis(diagnosis, (_, words) => words, 200);
    expect(text).not.toMatch(/smi|modprobe/);
    expect(text).toMatch(/r1 +3 +gpu\[01-03\]/);
    expect(text).toMatch(/2 +compute +800 Gb\/s InfiniBand +mlx5_6 +all 3/);
    expect(diagnosis.findings.filter(({ subject }) => /^mlx5_[0-3]$/.test(subject.device ?? ''))).toEqual([]);
  });

  test('a pod has only its own virtual functions as rails, and lacks nothing', async () => {
    const { adapters, warnings } = await survey({ layout: 'pod-with-vfs' });
    expect(adapters('all')[0]).toBe('mlx5_[6-8]');
    expect(warnings('all')).toMatchObject([{ message: expect.stringContaining('namespace'), values: undefined }]);
  });

  test('a run that joins two kinds of rail is refused before it starts', async () => {
    const followers = await openCluster(
      cluster({ hosts: 2, rails: 1, layout: 'infiniband-with-storage' }).launcher({ device: 'all' }),
    );
    expect((await runOn(followers, { experiment: betweenPairs([[0, 1]]) })).problems).toMatchObject([
      { code: 'flow-between-kinds' },
    ]);
    expect(
      (
        await runOn(followers, {
          experiment: betweenPairs([
            [0, 3],
            [1, 4],
          ]),
        })
      ).outcome,
    ).toBe('passed');
  });
});

describe.each(['plain-infiniband', 'routed-roce', 'plain-roce'] as const)('on %s', (layout) => {
  test('a host that lost an adapter keeps its other rails, and is at fault', async () => {
    const { rails, warnings } = await survey({
      layout,
      faults: [{ kind: 'adapter-off-bus', host: 'gpu01', device: 0 }],
    });
    expect(rails.slice(0, 3)).toEqual([
      'compute mlx5_0 mlx5_0',
      'compute mlx5_0 mlx5_1 mlx5_1',
      'compute mlx5_1 mlx5_2 mlx5_2',
    ]);
    expect(warnings('all')).toMatchObject([
      { host: 'gpu01', code: 'rail-missing', message: expect.stringMatching(/rail 0.*0000:13:00.0/) },
    ]);
  });

  test('two hosts with different ports down share only the rail that both have', async () => {
    const faults = [0, 1].map((device) => ({ kind: 'port-down', host: `gpu0${device + 1}`, device }) as const);
    const { rails, warnings, choose } = await survey({ layout, hosts: 2, faults });
    expect(rails.slice(0, 3)).toEqual(['compute mlx5_0', 'compute mlx5_1', 'compute mlx5_2 mlx5_2']);
    expect(warnings('all').map(({ host }) => host)).toEqual(['gpu01', 'gpu02']);
    expect(choose().choices).toMatchObject([{ device: 'mlx5_2' }, { device: 'mlx5_2' }]);
  });
});

describe('a faulty host', () => {
  test('with a port that has no address moves no other port to link-local', async () => {
    const { choose, warnings } = await survey({ faults: [{ kind: 'no-address', host: 'gpu02', device: 1 }] });
    expect(choose('all').choices.map((choice) => choice?.address.slice(0, 3))).toEqual(Array(8).fill('10.'));
    const [warning] = warnings('all');
    expect(warning).toMatchObject({ host: 'gpu02', message: expect.stringMatching(/mlx5_1 .*only link-local/) });
    expect(standingOfRun({ outcome: 'passed', warnings: [warning] }).text).toBe('Passed, leaving out 1 port on gpu02');
  });

  test('with no compute port does not move the others to the front end', async () => {
    const { choose } = await survey({
      layout: 'routed-roce',
      rails: 1,
      faults: [{ kind: 'port-down', host: 'gpu02', device: 0 }],
    });
    expect(choose()).toMatchObject({
      choices: [{ device: 'mlx5_0' }, null, { device: 'mlx5_0' }],
      problems: [{ host: 'gpu02', message: expect.stringContaining('mlx5_0 port 1 is down') }],
    });
  });

  test('fails in doctor, by its rail, while the others pass or are untested', async () => {
    const faults = [
      { kind: 'adapter-off-bus', host: 'gpu02', device: 1 },
      { kind: 'host-down', host: 'gpu04' },
    ] as const;
    const diagnosis = await conductOn(
      cluster({ hosts: 4, layout: 'plain-infiniband', faults: [...faults] }),
      { device: 'rails' },
      doctorStudy,
    );
    expect(diagnosis.findings.map(({ subject, status }) => [subject.host, status, subject.rail])).toEqual([
      ['gpu04', 'untested', undefined],
      ['gpu01', 'pass', undefined],
      ['gpu02', 'fail', 1],
      ['gpu03', 'pass', undefined],
    ]);
    expect(diagnosis.differences.map(({ property }) => property)).toEqual(['usable adapters']);
    expect(formatDiagnosis(diagnosis, (_, words) => words, 200)).toMatch(/gpu02 is not on every rail\.\n$/);
  });

  test.each([
    [{ faults: [{ kind: 'cannot-open', host: 'gpu02', device: 0 }] }, /may not open its file/],
    [{ layout: 'efa' }, /Elastic Fabric Adapter.*not supported/],
  ] as const)('with %j gets one cause from every command', async (description, cause) => {
    const model = cluster({ hosts: 2, rails: 1, ...description } as Description);
    const message = expect.stringMatching(cause);
    for (const device of [undefined, 'all']) {
      expect((await conductOn(model, { device }, doctorStudy)).problems).toMatchObject([{ message }]);
      expect((await check(model, device)).problems).toMatchObject([{ message }]);
    }
    await expect(openCluster(model.launcher({ device: 'all' }))).rejects.toThrow(cause);
    expect((await runOn(await openCluster(model.launcher()), {})).problems).toMatchObject([{ message }]);
  });
});

const down = (...hosts: string[]) => hosts.map((host) => ({ kind: 'port-down', host, device: 1 }) as const);

test.each([
  [undefined, [], 'No fault found among 3 hosts, on one of 2 compute rails.'],
  [
    'rails',
    down('gpu03'),
    'No suspect, but 1 port on gpu03 could not be tested (gpu03: has no port on rail 1: mlx5_1 port 1 is down',
  ],
  ['rails', down('gpu01', 'gpu02', 'gpu03'), 'No fault found among 3 hosts, leaving out 3 ports on 3 hosts.'],
])('a check of %s with %j says: %s', async (device, faults, headline) => {
  const { record } = await check(cluster({ rails: 2, faults }), device);
  expect(record.check.verdict?.headline).toContain(headline);
});

describe('a selection of adapters', () => {
  test('takes lists, ranges and exclusions', async () => {
    const { adapters, warnings } = await survey({ hosts: 1, layout: 'infiniband-with-storage' });
    const selections = ['mlx5_0,mlx5_3', 'mlx5_[1-3]', '^mlx5_1,mlx5_4', 'rails,^mlx5_2', 'mlx5_[0-3],^mlx5_[1,2]'];
    expect(selections.flatMap(adapters)).toEqual([
      'mlx5_[0,3]',
      'mlx5_[1-3]',
      'mlx5_[0,2-3]',
      'mlx5_[0,3]',
      'mlx5_[0,3]',
    ]);
    expect(warnings('^mlx5_9')).toMatchObject([{ code: 'unknown-exclusion' }]);
    expect(deviceSelection(' a , b,a')).toMatchObject({ names: ['a', 'b'] });
  });

  test.each([
    [',', /lacks the name/],
    ['^', /lacks the name/],
    ['a^b', /comma/],
    ['a,tcp', /"tcp" where/],
    ['all,a', /"all" where/],
    ['a,^a', /every adapter/],
    ['a[3-1]', /backwards/],
    ['a[0-3', /do not pair up/],
    ['a[0-2000]', /more than 1024/],
    ['a,$(b)', /not a device's name/],
  ])('%s is refused', (text, message) => {
    expect(() => deviceSetting(text)).toThrow(message);
  });
});
