// Where followers' buffers, queues and threads landed, beside their adapters' NUMA nodes.
import { groupBy } from '../common/collections.ts';
import { listSome } from '../common/many-hosts.ts';
import type { FollowerRecord } from '../model/runs/record.ts';

const PARTS = ['buffers', 'queues', 'threads'] as const;
type Part = (typeof PARTS)[number];

/** Whether each part is wholly on the adapter's node. A part that it lacks, or whose place is unknown, is undefined. */
function nearnessOf({ setUp, choice }: FollowerRecord): Partial<Record<Part, boolean>> {
  if (!setUp?.placement) return {};
  const { bufferNodes, queueNodes, threads, nearThreads } = setUp.placement;
  const areNear = (nodes: number[]) =>
    nodes.length > 0 ? nodes.every((node) => node === choice?.numaNode) : undefined;
  return {
    buffers: areNear(bufferNodes),
    queues: areNear(queueNodes),
    threads: threads > 0 ? nearThreads === threads : undefined,
  };
}

/** Empty where nothing is known. */
export function placementInWords(followers: readonly FollowerRecord[]): string {
  const found = followers.map((follower) => ({ alias: follower.alias, ...nearnessOf(follower) }));
  const strays = PARTS.map((part) => ({
    part,
    aliases: found.filter((one) => one[part] === false).map(({ alias }) => alias),
  }));
  const far = [
    ...groupBy(
      strays.filter(({ aliases }) => aliases.length > 0),
      ({ aliases }) => listSome(aliases),
    ),
  ].map(([names, some]) => `${some.map(({ part }) => part).join(', ')} of ${names} not kept near the adapter`);
  const near = PARTS.filter((part) => found.some((one) => one[part]) && found.every((one) => one[part] !== false));
  if (near.length === 0) return far.join('; ');
  const unknown = followers.filter(({ setUp }) => !setUp?.placement && setUp?.granted.length !== 0);
  return [
    `${near.join(', ')} on the adapter's NUMA node`,
    ...far,
    ...(unknown.length > 0 ? [`unknown for ${listSome(unknown.map(({ alias }) => alias))}`] : []),
  ].join('; ');
}
