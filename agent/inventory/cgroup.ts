// The limits that a container, a pod or a batch job puts on this process.
import { leastOf } from '../../src-shared/common/collections.ts';
import type { Inventory } from '../../src-shared/model/hosts/inventory.ts';
import type { HostFiles } from './host-files.ts';

/** Version 1 writes "no limit" as a number near 2^63. */
const UNLIMITED_BYTES = 2 ** 62;

/** Its own group and all above it, each of which binds it. A container may see only the topmost. */
function groupsFor(memberships: string, controller: string): string[] {
  const lines = [...memberships.matchAll(/^\d+:([^:]*):(.*)$/gm)];
  const versionOne = lines.find(([, controllers = '']) => controllers.split(',').includes(controller));
  const path = (versionOne ?? lines.find(([, controllers]) => controllers === ''))?.[2] ?? '';
  const parts = [versionOne ? `/sys/fs/cgroup/${controller}` : '/sys/fs/cgroup', ...path.split('/').filter(Boolean)];
  return parts.map((_part, depth) => parts.slice(0, depth + 1).join('/'));
}

async function coresAllowed(files: HostFiles, group: string): Promise<number | undefined> {
  const [quota, period] =
    (await files.text(`${group}/cpu.max`))?.split(' ') ??
    (await Promise.all(['quota', 'period'].map((name) => files.text(`${group}/cpu.cfs_${name}_us`))));
  const cores = Number(quota) / Number(period);
  return cores > 0 ? cores : undefined;
}

async function bytesAllowed(files: HostFiles, group: string): Promise<number | undefined> {
  const bytes = (await files.number(`${group}/memory.max`)) ?? (await files.number(`${group}/memory.limit_in_bytes`));
  return bytes !== undefined && bytes < UNLIMITED_BYTES ? bytes : undefined;
}

export async function readCgroupLimits(files: HostFiles): Promise<Pick<Inventory, 'cpuLimit' | 'memoryLimitBytes'>> {
  const memberships = (await files.text('/proc/self/cgroup')) ?? '';
  const tightest = async (controller: string, read: typeof coresAllowed): Promise<number | undefined> => {
    const limits = await Promise.all(groupsFor(memberships, controller).map((group) => read(files, group)));
    const least = leastOf(limits.flatMap((limit) => limit ?? []));
    return Number.isFinite(least) ? least : undefined;
  };
  const [cpuLimit, memoryLimitBytes] = await Promise.all([
    tightest('cpu', coresAllowed),
    tightest('memory', bytesAllowed),
  ]);
  return { cpuLimit, memoryLimitBytes };
}
