// GPUs on the model cluster: what doctor says of them, which one a follower takes, and what a run finds.
import { describe, expect, test } from 'vitest';
import { chooseGpu } from '../../../agent/memory/gpu-choice.ts';
import { createExperiment, type Experiment } from '../../../src-main/experiment/experiment.ts';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { digestOf } from '../../../src-main/hosts/diagnosis/digest.ts';
import { changesBetween } from '../../../src-main/results/analysis/host-changes.ts';
import { doctorStudy } from '../../../src-main/studies/doctor.ts';
import { fabricStudy } from '../../../src-main/studies/fabric/fabric-study.ts';
import { compareWithHostMemory } from '../../../src-main/studies/gpu-comparison.ts';
import { runStudy } from '../../../src-main/studies/run.ts';
import { ask, inSession } from '../../../src-main/studies/study.ts';
import { distanceBetween } from '../../../src-shared/rdma/topology/gpu-paths.ts';
import { MemoryKind } from '../../../src-shared/wire/generated/messages.ts';
import { modelCluster } from '../../model/cluster.ts';
import type { Fault } from '../../model/faults.ts';
import type { Description } from '../../model/hardware.ts';
import { conductOn, type Level } from '../../model/studies.ts';

const SMALL: Description = { hosts: 4, rails: 2, layout: 'routed-roce', counters: ['port_xmit_data', 'port_rcv_data'] };
const on = (host: string, device = 0) => ({ host, device });

const doctor = (description: Partial<Description>) =>
  conductOn(modelCluster({ ...SMALL, ...description }), { device: 'rails' }, doctorStudy, { level: 'stand-ins' });
const rowsOf = (diagnosis, title: RegExp) => digestOf(diagnosis).tables.find((one) => title.test(one.title))?.rows;
const gpuFindings = ({ findings }) =>
  findings
    .filter(({ code }) => code.startsWith('gpu-'))
    .map(({ subject, code }) => `${subject.host} ${subject.device} ${code}`);

function configOf(memory: string, { shape = '', traffic = '', op = 'WRITE', bytes = 65_536 } = {}) {
  return readConfig(`group_size: 8 memory { ${memory} } traffic_patterns { shaped_traffic { ${shape} }
    ${shape.includes('ping_pong') ? '' : 'outstanding_per_qp: 32'} traffic_characteristics {
    op_ratio { op_code: RDMA_OP_${op} } size_distribution_params_in_bytes { mean: ${bytes} } experiment_time { seconds: 1 } ${traffic} } }`);
}

async function run(faults: Fault[], { config } = configOf('kind: MEMORY_CUDA'), level: Level = 'stand-ins') {
  const plan = (place) => runStudy({ place, experiment: config as Experiment, criteria: null, tags: [], warnings: [] });
  const { record } = (
    await conductOn(modelCluster({ ...SMALL, faults, noise: 0.02 }), { device: 'rails' }, plan, { level })
  ).record.run;
  const told = (code: string) => record.warnings.filter((one) => one.code === code);
  return {
    record,
    told,
    slow: told('gpu-path-slow')
      .flatMap(({ hosts }) => hosts)
      .sort(),
  };
}

test.each([
  ['PIX', 'pci0 root up down1 a', 'pci0 root up down2 b', 0],
  ['PXB', 'pci0 root up down1 a', 'pci0 root up down2 up2 down3 b', 0],
  ['PHB', 'pci0 root1 a', 'pci0 root2 b', 0],
  ['NODE', 'pci0 root1 a', 'pci1 root2 b', 0],
  ['SYS', 'pci0 root1 a', 'pci1 root2 b', 1],
])('%s is between %s and %s', (distance, a, b, numaNode) => {
  expect(distanceBetween({ path: a.split(' '), numaNode: 0 }, { path: b.split(' '), numaNode })).toBe(distance);
});

describe('doctor', () => {
  test.each(['routed-roce', 'hgx-b200', 'infiniband-with-storage', 'pollara-ipv6'] as const)(
    'finds nothing on a sound %s',
    async (layout) => {
      const diagnosis = await doctor({ hosts: 2, layout, readableAcs: true });
      expect(diagnosis.hosts[0].inventory.gpus?.devices).toMatchObject([{ barBytes: 2 ** 37 }, { barBytes: 2 ** 37 }]);
      expect(gpuFindings(diagnosis)).toEqual([]);
    },
  );

  test('names each fault with its host and adapter', async () => {
    const faults: Fault[] = [
      { kind: 'acs', ...on('gpu01') },
      { kind: 'small-bar', ...on('gpu01', 1), bytes: 2 ** 28 },
      { kind: 'iommu', host: 'gpu02' },
      { kind: 'no-dma-buf', host: 'gpu03' },
      { kind: 'gpu-off-bus', ...on('gpu04', 1) },
      { kind: 'no-dma-buf', host: 'gpu04', peerMemory: true },
    ];
    const diagnosis = await doctor({ faults, readableAcs: true });
    expect(gpuFindings(diagnosis)).toEqual([
      'gpu01 mlx5_0 gpu-acs',
      'gpu01 mlx5_1 gpu-small-bar',
      'gpu02 mlx5_0 gpu-iommu',
      'gpu02 mlx5_1 gpu-iommu',
      'gpu03 mlx5_0 gpu-no-registration',
      'gpu03 mlx5_1 gpu-no-registration',
      'gpu04 mlx5_1 gpu-far',
    ]);
    expect(diagnosis.differences.find(({ property }) => property === 'GPUs')?.groups[1]).toMatchObject({
      hosts: ['gpu04'],
      odd: true,
    });
  });

  test('tells an ordinary user only what the IOMMU groups show of ACS', async () => {
    const diagnosis = await doctor({
      hosts: 3,
      rails: 1,
      faults: ['gpu01', 'gpu03'].map((host) => ({ kind: 'acs', ...on(host) })),
      change: (host) => Object.assign(host, { iommu: host.name === 'gpu03' ? undefined : 'passthrough' }),
    });
    const rows = rowsOf(diagnosis, /nearest GPU/)?.filter((row) => row[1] === 'mlx5_0');
    expect(rows?.map((row) => row.slice(4, 6))).toEqual([
      ['on at boot', 'passthrough'],
      ['off at boot', 'passthrough'],
      ['needs root', 'off'],
    ]);
    expect(gpuFindings(diagnosis)).toEqual([]);
  });
});

describe('the GPU that a follower takes', () => {
  async function choose(device: string, { gpu = '', hidden = '' } = {}) {
    const inventory = await modelCluster({ ...SMALL, rails: 4, adaptersPerPcieSwitch: 2 }).inventoryOf('gpu01');
    const listed = inventory.gpus.devices.filter(({ address }) => !hidden.includes(address));
    const listGpus = async () =>
      listed.map(({ address }) => ({ address: `0000${address.toUpperCase()}`, name: '' })).reverse();
    const { address, ordinal, distance, warnings } = await chooseGpu(
      { listGpus },
      { inventory, choice: { device } },
      { kind: MemoryKind.MEMORY_CUDA, gpu },
    );
    return [address, ordinal, distance, ...warnings.map(({ code }) => code)].join(' ');
  }

  test('is its own, where two adapters share a switch with two', async () => {
    expect(await Promise.all([0, 1, 2, 3].map((rail) => choose(`mlx5_${rail}`)))).toEqual([
      '0000:15:00.0 3 PIX',
      '0000:16:00.0 2 PIX',
      '0000:25:00.0 1 PIX',
      '0000:26:00.0 0 PIX',
    ]);
  });

  test('is the nearest that it may use, with a warning if that is a far one', async () => {
    expect(await choose('mlx5_0', { hidden: '0000:15:00.0' })).toBe('0000:16:00.0 2 PIX');
    expect(await choose('mlx5_0', { hidden: '0000:15:00.0 0000:16:00.0' })).toMatch(/SYS gpu-far gpu-not-nearest$/);
  });

  test('is the one that is named', async () => {
    expect(await choose('mlx5_0', { gpu: '1, mlx5_0=25:00.0' })).toBe('0000:25:00.0 1 SYS gpu-far');
    expect(await choose('mlx5_3', { gpu: 'mlx5_0=1,2' })).toBe('0000:25:00.0 1 PIX');
    await expect(choose('mlx5_0', { gpu: '4' })).rejects.toThrow(
      'has no GPU 4 that it may use. It has 0 (0000:15:00.0), 1',
    );
  });
});

describe('a run', () => {
  test('on sound hosts has nothing to tell, and records each GPU', async () => {
    const { record } = await run([]);
    expect([record.outcome, record.warnings.filter(({ code }) => code.startsWith('gpu'))]).toEqual(['passed', []]);
    const expected = ['0000:14:00.0', '0000:24:00.0'].map((address) => ({
      kind: 'cuda',
      address,
      distance: 'PIX',
      registration: 'dma-buf',
    }));
    expect(record.followers.slice(0, 2).map(({ setUp }) => setUp?.gpu)).toMatchObject(expected);
    const later = await run([{ kind: 'no-dma-buf', host: 'gpu02', peerMemory: true }]);
    expect(changesBetween(record, later.record)).toContainEqual(
      expect.objectContaining({ property: 'GPU registration', before: 'dma-buf', after: 'peer-memory' }),
    );
  });

  test.each(['agents', 'stand-ins'] as const)(
    'names the end whose GPU path is slow, and no slow port, on %s',
    async (level) => {
      const faults: Fault[] = [
        { kind: 'slow-gpu-path', ...on('gpu01'), share: 0.5 },
        { kind: 'acs', ...on('gpu04', 1) },
        { kind: 'slow-port', ...on('gpu03'), share: 0.5 },
      ];
      const { record, slow, told } = await run(faults, undefined, level);
      expect(slow).toEqual([0, 7].map((id) => record.followers[id].alias));
      expect(told('gpu-path-slow')[0].message).toMatch(
        /^carries only 19\d(\.\d+)? Gb\/s with GPU 0000:14:00.0, which is [45]\d% of .* memory\.$/,
      );
      // The run's own figures are those of GPU memory.
      expect(record.followers[0].totals?.gbps).toBeLessThan(200);
    },
  );

  /** The slow ends, where `passing` is there for only the measurement in that place. */
  async function slowDespite(faults: Fault[], passing: Fault, place: number) {
    const model = modelCluster({ ...SMALL, faults });
    let count = 0;
    async function* measure(measurement) {
      const mend = count++ === place ? model.inject(passing) : undefined;
      const measured = yield* ask('measure', measurement);
      mend?.();
      return measured;
    }
    const step = compareWithHostMemory({ experiment: configOf('kind: MEMORY_CUDA').config }, measure);
    const plan = (target) => () => inSession({ place: target, groupSize: 8, purpose: null }, step);
    const findings = await conductOn(model, { device: 'rails' }, plan, { level: 'stand-ins' });
    expect([findings.length, count > place]).toEqual([8, true]);
    return findings.flatMap(({ status, subject }) => (status === 'pass' ? [] : subject));
  }

  test('does not accuse a path that was slow for one measurement', async () => {
    expect(await slowDespite([], { kind: 'slow-gpu-path', ...on('gpu01'), share: 0.5 }, 0)).toEqual([]);
  });

  test.each([0, 1, 2, 3, 4, 5])('names just the slow GPU when its port is slow in measurement %i', async (place) => {
    const faults: Fault[] = [{ kind: 'slow-gpu-path', ...on('gpu02'), share: 0.5 }];
    expect(await slowDespite(faults, { kind: 'slow-port', ...on('gpu02'), share: 0.5 }, place)).toEqual([
      { host: 'gpu02', device: 'mlx5_0' },
    ]);
  });

  test.each([
    ['gpu03', 0.2],
    ['gpu01', 0.5],
  ])('from one initiator to three targets names only the GPU of %s', async (host, share) => {
    const { config } = configOf('kind: MEMORY_CUDA');
    const flows = [2, 4, 6].map((target) => ({ initiator: 0, target }));
    const pattern = { ...config?.trafficPatterns[0], shapedTraffic: undefined, explicitTraffic: { flows } };
    const { slow } = await run([{ kind: 'slow-gpu-path', ...on(host), share }], {
      config: createExperiment({ ...config, trafficPatterns: [pattern] }),
    } as never);
    expect(slow).toEqual([`${host}/mlx5_0`]);
  });

  test('names both ends where it cannot tell them apart', async () => {
    const { slow, told } = await run(
      [{ kind: 'iommu', host: 'gpu01' }],
      configOf('kind: MEMORY_CUDA', { shape: 'bidirectional: true' }),
    );
    expect(slow.map((alias) => alias.slice(0, 5))).toEqual(['gpu01', 'gpu01', 'gpu02', 'gpu02']);
    expect(told('gpu-path-slow')[0]).toMatchObject({
      message: expect.stringContaining("may be with a peer's GPU"),
      remedy: expect.stringContaining('iommu=pt'),
    });
  });

  test.each([
    [
      { kind: 'no-dma-buf', host: 'gpu02' },
      /because NVIDIA's proprietary kernel module exports no dma-buf, and no peer-memory module is loaded/,
    ],
    [{ kind: 'small-bar', ...on('gpu02'), bytes: 2 ** 28 }, /because the GPU's BAR1 is only 256 MiB/],
  ] as const)('that cannot register names the likely cause: %j', async (fault, cause) => {
    const { record } = await run([fault], configOf('kind: MEMORY_CUDA', { bytes: 2 ** 29 }), 'agents');
    expect(record.problems[0]).toMatchObject({
      code: 'gpu-not-registered',
      host: expect.stringContaining('gpu02'),
      message: expect.stringMatching(cause),
    });
  });

  test.each([
    ['no-pure-target', configOf('target_kind: MEMORY_CUDA', { shape: 'shape: SHAPE_RING' })],
    ['no-such-gpu', configOf('kind: MEMORY_CUDA gpu: "mlx5_9=0"')],
    ['no-gpu-library', configOf('kind: MEMORY_ROCM')],
  ])('is refused with %s before any traffic', async (code, config) => {
    const { record } = await run([], config);
    expect([record.problems[0].code, record.trafficStartedAt]).toEqual([code, null]);
  });
});

test('a fabric check finds a slow GPU path only from GPU memory, and names a host that cannot register', async () => {
  const check = async (buffers) => {
    const faults: Fault[] = [
      { kind: 'slow-gpu-path', ...on('gpu02'), share: 0.5 },
      { kind: 'no-dma-buf', host: 'gpu05' },
    ];
    const plan = (target) =>
      fabricStudy({ target, quick: true, timeNs: 1e8, seed: 1, tags: [], criteria: null, buffers });
    const model = modelCluster({ ...SMALL, hosts: 5, rails: 1, faults });
    return (await conductOn(model, { device: 'rails' }, plan, { level: 'stand-ins' })).record.check;
  };
  expect((await check(undefined)).verdict?.suspects).toEqual([]);
  const { verdict, members, problems } = await check({ memory: 'cuda' });
  expect(verdict?.suspects.flatMap((one) => one.members.map((id) => members[id].host))).toContain('gpu02');
  expect(problems).toMatchObject([{ code: 'gpu-not-registered', host: expect.stringContaining('gpu05') }]);
  expect(members[0].gpu).toEqual({ address: '0000:14:00.0', registration: 'dma-buf' });
});

test.each([
  [configOf('target_kind: MEMORY_CUDA', { shape: 'ping_pong: true' }), /WRITE ping-pong.*Use RDMA_OP_WRITE_IMMEDIATE/],
  [
    configOf('kind: MEMORY_ROCM', { bytes: 8, traffic: 'inline_threshold: 8' }),
    /Inline data.*Leave out inline_threshold/,
  ],
  [configOf('target_kind: MEMORY_ROCM', { bytes: 8, traffic: 'inline_threshold: 8' }), /^$/],
  [configOf('kind: MEMORY_CUDA gpu: "0,1"'), /gpu must be a number/],
  [configOf('gpu: "0"'), /gpu has no effect/],
  [configOf('followers { follower_id: 1 }'), /has no kind/],
])('a config is told what GPU memory cannot do: %#', ({ diagnostics }, message) => {
  expect(diagnostics.map((one) => one.message).join()).toMatch(message);
});
