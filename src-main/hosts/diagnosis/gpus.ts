// Doctor's part about GPUs: its tables' rows, and its findings.
import { groupBy } from '../../../src-shared/common/collections.ts';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { formatBytes } from '../../../src-shared/common/units.ts';
import type { HostNote } from '../../../src-shared/model/hosts/diagnosis.ts';
import { type Gpu, type GpuInventory, gpuVendors } from '../../../src-shared/model/hosts/gpus.ts';
import type { Inventory } from '../../../src-shared/model/hosts/inventory.ts';
import { registrationFaults, slowPathFaults, whyNoDmaBuf } from '../../../src-shared/rdma/topology/gpu-faults.ts';
import { acsBetween, distanceBetween, nearestGpu, sharesSwitch } from '../../../src-shared/rdma/topology/gpu-paths.ts';
import type { Properties } from './properties.ts';

const UNREADABLE = 'needs root';

/** A host may have a small GPU of the other vendor's for its screen. */
export function mainGpus({ devices }: GpuInventory): Gpu[] {
  return [...groupBy(devices, ({ kind }) => kind).values()].sort((a, b) => b.length - a.length)[0] ?? [];
}

const modelOf = ({ model, kind }: Gpu): string => model ?? gpuVendors[kind].vendor;
const barOf = ({ barBytes }: Gpu): string | undefined => (barBytes === undefined ? undefined : formatBytes(barBytes));

/** What hosts are compared by. */
export function gpuProperties({ gpus: host }: Inventory): Properties {
  const models = [...groupBy(host?.devices ?? [], modelOf)].map(([model, same]) => `${same.length} × ${model}`);
  const driver = host?.nvidiaDriver;
  return {
    GPUs: host === undefined ? undefined : models.join(', ') || 'none',
    'GPU driver': driver && `${driver.version} (${driver.isOpen ? 'open' : 'proprietary'})`,
    'peer memory': host ? Object.values(host.peerMemory).join(', ') || 'none' : undefined,
  };
}

/** A row for each GPU, with its distance to each adapter. */
export function gpuRows({ inventory: { gpus: host } }: { inventory: Inventory }): Properties[] {
  return [...groupBy(host?.devices ?? [], ({ kind }) => kind).values()].flatMap((ofKind) =>
    ofKind.map((gpu, number) => ({
      GPU: `${number} (${gpu.address})`,
      BAR1: barOf(gpu),
      ...Object.fromEntries(
        Object.entries(host?.adapters ?? {}).map(([name, place]) => [name, distanceBetween(place, gpu)]),
      ),
    })),
  );
}

function pathsOn(
  inventory: Inventory,
  adapters: readonly string[],
): { host: GpuInventory; adapter: string; gpu: Gpu }[] {
  const { gpus: host } = inventory;
  return adapters.flatMap((adapter) => {
    const gpu = host && nearestGpu(inventory, adapter, mainGpus(host));
    return host && gpu ? { host, adapter, gpu } : [];
  });
}

/** A row for each adapter, with the GPU that it would take. */
export function gpuPathRows({ inventory }: { inventory: Inventory }): Properties[] {
  return pathsOn(inventory, Object.keys(inventory.gpus?.adapters ?? {})).flatMap(({ host, adapter, gpu }) => {
    const place = host.adapters[adapter];
    if (!place) return [];
    const distance = distanceBetween(place, gpu);
    const acs = acsBetween(host, place, gpu);
    const ways = [!whyNoDmaBuf(host, adapter, gpu.kind) && 'dma-buf', host.peerMemory[gpu.kind]].filter(Boolean);
    const redirects = acs?.state === 'redirects' && `redirects at ${listSome(acs.bridges, 2)}`;
    return {
      adapter,
      GPU: gpu.address,
      distance,
      ACS: redirects || (acs?.state ?? (sharesSwitch(distance) ? UNREADABLE : undefined)),
      IOMMU: place.iommu,
      'registers by': ways.join(', ') || 'nothing',
    };
  });
}

/** `adapters` are those that are meant for GPU traffic. The others are far from every GPU on purpose. */
export function gpuFindings(inventory: Inventory, adapters: readonly string[]): HostNote[] {
  return pathsOn(inventory, adapters).flatMap(({ host, adapter, gpu }) => [
    ...registrationFaults(host, adapter, gpu),
    ...slowPathFaults(host, adapter, gpu),
  ]);
}
