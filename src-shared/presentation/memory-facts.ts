// Which memory a run's buffers were in, in words.
import { groupBy } from '../common/collections.ts';
import { listSome } from '../common/many-hosts.ts';
import type { FabricCheck } from '../model/fabric/check.ts';
import type { FollowerRecord } from '../model/runs/record.ts';

function memoryOf({ setUp }: FollowerRecord): string {
  const gpu = setUp?.gpu;
  if (!gpu) return 'host memory';
  return `${gpu.name} (${gpu.kind}), by ${gpu.registration}${gpu.distance && `, at distance ${gpu.distance}`}`;
}

/** Empty where all were in host memory. */
export function memoryInWords(followers: readonly FollowerRecord[]): string {
  const active = followers.filter(({ setUp }) => setUp?.gpu ?? setUp?.granted.length);
  if (!active.some(({ setUp }) => setUp?.gpu)) return '';
  const groups = [...groupBy(active, memoryOf)];
  return groups
    .map(([memory, same]) => (groups.length > 1 ? `${listSome(same.map(({ alias }) => alias))}: ${memory}` : memory))
    .join('; ');
}

export function memoryOfCheck({ buffers, members }: Pick<FabricCheck, 'buffers' | 'members'>): string {
  const ways = [...new Set(members.flatMap(({ gpu }) => gpu?.registration ?? []))].sort().join(' and ');
  return `${buffers?.memory ?? 'host'}${ways && `, by ${ways}`}`;
}
