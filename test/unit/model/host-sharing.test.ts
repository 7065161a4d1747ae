// Followers that share a host: where their threads and queues land, and whether their buffers fit.
import { describe, expect, test } from 'vitest';
import { placementOf } from '../../../agent/traffic/placement.ts';
import type { FollowerRecord } from '../../../src-shared/model/runs/record.ts';
import { placementInWords } from '../../../src-shared/presentation/placement.ts';
import { modelCluster } from '../../model/cluster.ts';
import type { Description } from '../../model/hardware.ts';
import { betweenPairs, openCluster, runOn } from '../../model/runs.ts';

/** Each of gpu01's eight adapters sends `patterns` patterns to its like on gpu02. */
async function onEveryRail(description: Partial<Description>, patterns: number, traffic = {}) {
  const model = modelCluster({ hosts: 2, layout: 'plain-infiniband', rails: 8, counters: [], ...description });
  const cluster = await openCluster(model.launcher({ device: 'all' }));
  const idsOn = (name: string) => cluster.members.flatMap(({ host }, id) => (host === name ? id : []));
  const pairs = idsOn('gpu01').map((id, rail) => [id, idsOn('gpu02')[rail]]);
  const experiment = betweenPairs(
    pairs.flatMap((pair) => Array(patterns).fill(pair)),
    traffic,
  );
  const ending = await runOn(cluster, { experiment });
  const ready = new Map(ending.eventsOf('ready').map(({ readiness }) => [readiness.followerId, readiness]));
  const codes = [...new Set(ending.eventsOf('warning').map(({ warning }) => warning.code))];
  return { ...ending, codes, placements: idsOn('gpu01').map((id) => ready.get(id)?.placement) };
}

const withCores = (cores: number) => ({ change: (host) => void (host.cores = cores) });
const withFiles = (files: Record<string, string>) => ({ change: (host) => void Object.assign(host.files, files) });

describe('8 adapters with 4 patterns each', () => {
  test('are placed on two nodes of 16 cores', async () => {
    const { problems, codes, placements } = await onEveryRail(withCores(32), 4);
    expect([problems, codes]).toEqual([[], []]);
    expect(placements).toMatchObject(
      [0, 0, 0, 0, 1, 1, 1, 1].map((node) => ({ queueNodes: [node], threads: 4, nearThreads: 4 })),
    );
  });

  test('say so where the near cores are too few', async () => {
    const change = (host) => {
      host.cores = 32;
      for (const root of host.roots) root.numaNode = 1;
    };
    const { codes, placements } = await onEveryRail({ change }, 4);
    expect(codes).toEqual(['threads-not-near']);
    expect(placements).toMatchObject(Array(8).fill({ queueNodes: [1], threads: 4, nearThreads: 0 }));
  });

  test.each([
    [31, ['above-cpu-limit']],
    [32, []],
  ])('under a CPU limit of %i warn of %j', async (cpus, expected) => {
    const { codes, placements } = await onEveryRail(withFiles({ '/sys/fs/cgroup/cpu.max': `${cpus}00000 100000` }), 4);
    expect(codes).toEqual(expected);
    expect(placements[7]).toMatchObject({ nearThreads: 4 });
  });
});

describe('buffers', () => {
  const gibibytes = (queuePairs: number) => ({ sizeBytes: 2 ** 30, queuePairs });
  const limited = withFiles({ '/sys/fs/cgroup/memory.max': String(17 * 2 ** 30) });

  test.each([
    ['the host', {}, 255, 'not-enough-memory', /the buffers of 8 followers, and the host has .* available/],
    ['the cgroup', limited, 3, 'above-memory-limit', /24 GiB for the buffers of 8 followers .* limit is 17 GiB/],
  ])('that fit one by one are refused if together they overfill %s', async (_name, hosts, each, code, words) => {
    const { problems, placements } = await onEveryRail(hosts, 1, gibibytes(each));
    expect(problems[0]).toMatchObject({ code, host: 'gpu01', message: expect.stringMatching(words) });
    expect(placements).toEqual(Array(8).fill(undefined));
  });

  test('that fit together are made', async () => {
    expect((await onEveryRail(limited, 1, gibibytes(2))).problems).toEqual([]);
  });

  test("of a follower that is alone must fit its cgroup's limit", async () => {
    const cluster = await openCluster(modelCluster({ hosts: 2, rails: 1, ...limited }).launcher());
    const { problems } = await runOn(cluster, { experiment: betweenPairs([[0, 1]], gibibytes(17)) });
    expect(problems[0].code).toBe('above-memory-limit');
  });
});

test('buffers that landed on another node are found, warned of and shown', async () => {
  const maps = [
    '7f0000000000 default anon=1 N1=1',
    '7f0000200000 prefer:1 anon=9 N0=2 N1=7',
    '7f0000800000 default N3=1',
  ];
  const end = { memory: { address: 0x7f0000200000 }, queuePair: { numaNode: 1 } };
  const runs = [{ parts: { connected: { ends: [end] }, engine: { threads: 1 }, nearThreads: 1 } }];
  const choice = { numaNode: 1, nearCores: [3] };
  const warnings: string[] = [];
  const tree = { read: async () => maps.join('\n') };
  const placement = await placementOf(tree as never, choice as never, runs as never, true, ({ message }) =>
    warnings.push(message),
  );
  expect(placement).toEqual({ bufferNodes: [0, 1], queueNodes: [1], threads: 1, nearThreads: 1 });
  expect(warnings).toEqual([expect.stringContaining('on NUMA node 1, but buffers on node 0.')]);
  const followers = [{ alias: 'gpu01', choice, setUp: { placement } }, { alias: 'gpu02' }] as FollowerRecord[];
  expect(placementInWords(followers)).toBe(
    "queues, threads on the adapter's NUMA node; buffers of gpu01 not kept near the adapter; unknown for gpu02",
  );
});
