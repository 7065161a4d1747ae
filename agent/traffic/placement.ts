// Where a follower's buffers, queues and threads landed.
import { sumOf } from '../../src-shared/common/collections.ts';
import type { FabricChoice } from '../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { Placement } from '../../src-shared/wire/generated/messages.ts';
import type { FileTree } from '../inventory/host-files.ts';
import type { PatternRun } from './pattern-run.ts';

/** From /proc, because a container that refuses mbind refuses get_mempolicy and move_pages too. */
async function nodesOfMapping(tree: FileTree, address: number): Promise<number[]> {
  const mappings = (await tree.read('/proc/self/numa_maps').catch(() => '')).split('\n');
  const mapping = mappings.findLast((line) => Number.parseInt(line, 16) <= address) ?? '';
  return [...mapping.matchAll(/ N(\d+)=/g)].map(([, node]) => Number(node));
}

/** Null for an idle follower, and where the host does not say which node the adapter is on. */
export async function placementOf(
  tree: FileTree,
  { numaNode, nearCores }: FabricChoice,
  runs: readonly PatternRun[],
  inHostMemory: boolean,
  warn: (warning: Problem) => void,
): Promise<Placement | null> {
  const ends = runs.flatMap(({ parts }) => parts.connected.ends);
  if (numaNode === undefined || !ends[0]) return null;
  // All the buffers are one mapping.
  const bufferNodes = inHostMemory ? await nodesOfMapping(tree, ends[0].memory.address) : [];
  const queueNodes = [...new Set(ends.flatMap(({ queuePair }) => queuePair.numaNode ?? []))].sort((a, b) => a - b);
  const far = Object.entries({ buffers: bufferNodes, queues: queueNodes }).flatMap(([what, nodes]) => {
    const others = nodes.filter((node) => node !== numaNode);
    return others.length > 0 ? `${what} on node ${others.join(', ')}` : [];
  });
  // With no near core at all, the choice of the adapter has already warned.
  if (far.length > 0 && nearCores) {
    warn({
      kind: 'measurement',
      code: 'memory-not-near',
      message: `has its adapter on NUMA node ${numaNode}, but ${far.join(' and ')}. Expect more latency and less throughput.`,
      remedy: `Free memory on node ${numaNode} ("numastat -m" shows it), and check that cpuset.mems allows that node.`,
    });
  }
  return {
    bufferNodes,
    queueNodes,
    threads: sumOf(runs, ({ parts }) => parts.engine.threads),
    nearThreads: sumOf(runs, ({ parts }) => parts.nearThreads),
  };
}
