// How far a GPU is from an adapter in the PCIe tree, and which GPU each adapter takes.
import { leastOf } from '../../common/collections.ts';
import type { AdapterPlace, Gpu, GpuInventory, PciPlace } from '../../model/hosts/gpus.ts';
import type { Inventory } from '../../model/hosts/inventory.ts';

/** From the nearest, by the names that `nvidia-smi topo -m` and NCCL give them. */
export const distances = {
  PIX: 'one PCIe switch',
  PXB: 'several PCIe switches',
  PHB: 'one host bridge',
  NODE: 'the host bridges of one NUMA node',
  SYS: 'the link between NUMA nodes',
} as const;

export type Distance = keyof typeof distances;

/** The bridges that lead down to each of the two from where their paths part, and how many parts they share. */
function fork(a: PciPlace, b: PciPlace): { shared: number; below: string[] } {
  const parting = a.path.findIndex((part, depth) => part !== b.path[depth]);
  const shared = parting < 0 ? a.path.length : parting;
  return { shared, below: [a, b].flatMap(({ path }) => path.slice(shared, -1)) };
}

export function distanceBetween(a: PciPlace, b: PciPlace): Distance {
  const { shared, below } = fork(a, b);
  if (shared > 1) return below.length <= 2 ? 'PIX' : 'PXB';
  if (shared === 1) return 'PHB';
  return a.numaNode !== undefined && b.numaNode !== undefined && a.numaNode !== b.numaNode ? 'SYS' : 'NODE';
}

export function sharesSwitch(distance: Distance): boolean {
  return distance === 'PIX' || distance === 'PXB';
}

function nearestOf(adapter: PciPlace, gpus: readonly Gpu[]): Gpu[] {
  const order = Object.keys(distances);
  const costs = gpus.map((gpu) => 100 * order.indexOf(distanceBetween(adapter, gpu)) + fork(adapter, gpu).below.length);
  const least = leastOf(costs);
  return gpus.filter((_gpu, index) => costs[index] === least);
}

/** Adapters that have the same nearest GPUs take them in turn, the fastest first, and then by address. */
export function nearestGpu(
  { adapters, gpus: host }: Inventory,
  adapter: string,
  among: readonly Gpu[],
): Gpu | undefined {
  const own = host?.adapters[adapter];
  if (!own) return undefined;
  const nearest = nearestOf(own, among);
  if (nearest.length < 2) return nearest[0];
  const keyOf = (gpus: readonly Gpu[]): string => gpus.map(({ address }) => address).join();
  const rivals = adapters.flatMap(({ name, ports }) => {
    const place = host.adapters[name];
    if (!place || keyOf(nearestOf(place, among)) !== keyOf(nearest)) return [];
    return { name, gbps: Math.max(0, ...ports.map(({ rateGbps = 0 }) => rateGbps)), address: place.path.at(-1) ?? '' };
  });
  rivals.sort((a, b) => b.gbps - a.gbps || a.address.localeCompare(b.address));
  return nearest[rivals.findIndex(({ name }) => name === adapter) % nearest.length];
}

export interface Acs {
  /** The last two are all that an ordinary user can tell, from the IOMMU groups that the kernel made as it booted. */
  state: 'redirects' | 'off' | 'on at boot' | 'off at boot';
  /** Those that redirect. */
  bridges: string[];
}

/** Undefined where it cannot be told, and where the traffic goes through the processor anyway. */
export function acsBetween({ acsRedirects }: GpuInventory, adapter: AdapterPlace, gpu: Gpu): Acs | undefined {
  if (!sharesSwitch(distanceBetween(adapter, gpu))) return undefined;
  const { below } = fork(adapter, gpu);
  const bridges = below.filter((address) => acsRedirects[address]);
  if (bridges.length > 0) return { state: 'redirects', bridges };
  if (below.every((address) => address in acsRedirects)) return { state: 'off', bridges };
  if (adapter.iommuGroup === undefined || gpu.iommuGroup === undefined) return undefined;
  return { state: adapter.iommuGroup === gpu.iommuGroup ? 'off at boot' : 'on at boot', bridges };
}
