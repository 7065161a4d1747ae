import { availableParallelism } from 'node:os';
import { expect, it } from 'vitest';
import { bandwidth, oneFlow, pattern } from '../../../support/experiments.mjs';
import { logged, runLocal } from '../../../support/local-run.ts';
import { ALL_OPS, counted, flows, granted, shows } from './shows.ts';

const policies = [
  ['PD_PER_QP', { qpMrMapping: 'QP_HAS_DEDICATED_MRS', numMrsPerQp: 3 }, 5, 15, 15],
  ['PD_PER_TRAFFIC_PATTERN', { qpMrMapping: 'QP_USES_MRS_IN_PD', numMrsPerPd: 2 }, 2, 4, 4],
  ['PD_PER_FOLLOWER', { qpMrMapping: 'QP_USES_MRS_IN_PD', numMrsPerPd: 1 }, 1, 1, 1],
  ['PD_PER_FOLLOWER', { qpMrMapping: 'QP_HAS_DEDICATED_MRS', numMrsPerQp: 1 }, 1, 5, 5],
] as const;
for (const [pdAllocationPolicy, regions, protectionDomains, memoryRegions, keys] of policies) {
  shows(
    `${pdAllocationPolicy} with ${regions.qpMrMapping} makes its domains and uses all its regions`,
    {
      memoryResourcePolicy: { pdAllocationPolicy, ...regions },
      patterns: [
        counted(30, {
          ...flows(3),
          ops: ['READ'],
          validateOpBuffers: true,
          completionQueuePolicy: 'COMPLETION_QUEUE_POLICY_SHARED_CQ',
        }),
        counted(30, {
          ...flows(2),
          ops: ['WRITE_IMMEDIATE'],
          completionQueuePolicy: 'COMPLETION_QUEUE_POLICY_PRIVATE_CQ',
        }),
      ],
    },
    (run) => {
      expect(run.record.followers[0].setUp).toMatchObject({ protectionDomains, memoryRegions });
      for (const key of ['lkey', 'rkey']) expect(new Set(logged(run, 'post').map((post) => post[key])).size).toBe(keys);
      expect([0, 1].map((id) => granted(run, 0, id).completionQueues)).toEqual([1, 2]);
    },
    { faults: { 0: { logPosts: 100 } } },
  );
}

const cores = availableParallelism();
it.skipIf(cores < 2).each([
  ['', 0],
  ['_STRICT', 1],
])(
  'THREAD_AFFINITY_PER_TRAFFIC_PATTERN%s ends with status %i when its core is out of reach',
  async (strict, status) => {
    const config = {
      threadAffinityType: `THREAD_AFFINITY_PER_TRAFFIC_PATTERN${strict}`,
      patterns: [counted(1, oneFlow)],
    };
    const run = await runLocal(config, { under: ['taskset', '-c', '1'] });
    expect(run.status).toBe(status);
    expect(run.record.cause ?? run.warnings).toContain('could not pin pattern 0 to core 0');
  },
);

const affinities = [
  ['TYPE_NONE', {}, [[], []]],
  ['PER_TRAFFIC_PATTERN', {}, [[0], [1]]],
  ['PER_TRAFFIC_PATTERN_STRICT', {}, [[0], [1]]],
  [
    'TRAFFIC_PATTERN_SEPARATE',
    {},
    [
      [0, 1],
      [2, 3],
    ],
  ],
  [
    'TRAFFIC_PATTERN_SEPARATE_STRICT',
    {},
    [
      [0, 1],
      [2, 3],
    ],
  ],
  [
    'PER_FOLLOWER_AND_TRAFFIC_PATTERN',
    { threadAffinityParam: { followerIdToCpuMin: { 0: 1, 1: 0 }, followerIdToCpuMax: { 0: 2, 1: 1 } } },
    [[1], [1]],
  ],
  [
    'EXPLICIT',
    {
      explicitThreadAffinityParam: {
        explicitThreadAffinityConfigs: [{ followerId: 0, trafficPatternId: 1, cpuCoreId: cores + 1 }],
      },
    },
    [[], [cores + 1]],
  ],
] as const;
for (const [type, parameters, wanted] of affinities) {
  const patterns = [
    counted(2000, { ...flows(3), ops: ALL_OPS, validateOpBuffers: true }),
    pattern({ ...bandwidth({ iterations: 100 }), opsPerSecond: 2000, seconds: 50, tuning: { bufferTime: '0.05s' } }),
  ];
  shows(
    `THREAD_AFFINITY_${type} pins as it says`,
    { threadAffinityType: `THREAD_AFFINITY_${type}`, ...parameters, patterns },
    (run) => {
      wanted.forEach((own, id) =>
        expect(granted(run, 0, id)).toMatchObject({
          cores: own.map((core) => core % cores),
          threads: Math.max(1, own.length),
        }),
      );
      expect(run.warnings.includes('in place of core')).toBe(wanted.flat().some((core) => core >= cores));
      expect(run.record.parts.map(({ operations }) => operations)).toEqual([2000, 100]);
    },
  );
}
