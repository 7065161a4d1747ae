// A model host's GPUs: what the kernel and the vendor's library show of them, and what their paths carry.
import { constants } from 'node:os';
import { entryOf } from '../../src-shared/common/collections.ts';
import { type Folder, put, Symlink } from './file-tree.ts';
import { type Adapter, type Gpu, type GpuPath, type Host, hex, Link, type PcieRoot, pciAddressOf } from './hardware.ts';

/** What is left of the port's rate. These are assumed: public reports of such faults show about half. */
const SHARES = { acs: 0.5, iommu: 0.6, far: 0.4 };
export const GPU_MODELS = { nvidia: 'NVIDIA H100 80GB HBM3', amd: 'AMD Instinct MI300X' };
const KINDS = { nvidia: 'cuda', amd: 'rocm' };

/** The one that belongs with the adapter. */
export function gpuBeside(adapter: Adapter): Gpu {
  const slot = Number.parseInt(adapter.pciSlot.slice(5, 7), 16) - adapter.root.bus - 3 + adapter.root.slots;
  const gpu = adapter.host.gpus.find((one) => one.root === adapter.root && one.slot === slot);
  if (!gpu) throw new Error(`${adapter.host.name} has no GPU beside ${adapter.soundName} in the model.`);
  return gpu;
}

export function pathBetween(adapter: Adapter, gpu: Gpu): GpuPath {
  const gbps = () => {
    const { root, host, members, pcie } = adapter;
    const shares = [
      root !== gpu.root ? SHARES.far : root.acs ? SHARES.acs : 1,
      host.iommu === 'translates' ? SHARES.iommu : 1,
    ];
    return Math.min(pcie.gbps, adapter.gbps * members.length) * Math.min(...shares) * gpu.share;
  };
  return entryOf(gpu.paths, adapter, () => ({ send: new Link(gbps), receive: new Link(gbps) }));
}

/** The library's order is not that of the addresses. */
export function gpusByOrdinal(host: Host, kind: string): Gpu[] {
  if (!host.gpu || KINDS[host.gpu] !== kind)
    throw new Error('cannot open shared object file: No such file or directory');
  return host.gpus.filter(({ offBus }) => !offBus).reverse();
}

/** The errno with which a registration of this much fails, or 0. */
export function registrationErrno({ host }: Adapter, gpu: Gpu, bytes: number, byDmaBuf: boolean): number {
  if (byDmaBuf && host.lacksDmaBuf) return constants.errno.EOPNOTSUPP;
  if (!byDmaBuf && !host.hasPeerMemory) return constants.errno.EFAULT;
  return bytes > gpu.barBytes ? constants.errno.ENOMEM : 0;
}

/** With two extended capabilities: error reporting, and then ACS. */
function configSpace(redirects: boolean): Buffer {
  const config = Buffer.alloc(4096);
  config.writeUInt32LE(0x1481_0001, 0x100);
  config.writeUInt32LE(0x0001_000d, 0x148);
  config.writeUInt16LE(0x005f, 0x14c);
  config.writeUInt16LE(redirects ? 0x001d : 0, 0x14e);
  return config;
}

const CONFIGS = [configSpace(false), configSpace(true)];

/** Adds to a tree that has the host's PCI devices. */
export function addGpuFiles(top: Folder, host: Host): void {
  put(top, '/proc/driver', {});
  if (!host.gpu) return;
  const devices = '/sys/bus/pci/devices';
  const gpus = host.gpus.filter(({ offBus }) => !offBus);
  const addToSwitch = (address: string, { bus, acs = false }: PcieRoot, slot: number) => {
    const config = CONFIGS[Number(acs)].subarray(0, host.readableAcs ? 4096 : 64);
    put(top, `${devices}/0000:${hex(bus + 2, 2)}:${hex(slot, 2)}.0/config`, config);
    if (!host.iommu) return;
    // Devices that can reach each other without the IOMMU share a group.
    const group = `/sys/kernel/iommu_groups/${bus + (acs ? slot : 0)}`;
    put(top, `${group}/type`, host.iommu === 'translates' ? 'DMA-FQ' : 'identity');
    put(top, `${devices}/${address}/iommu_group`, new Symlink(group));
  };
  for (const adapter of host.adapters.filter(({ onBus, root }) => onBus && root.switchUplink))
    addToSwitch(pciAddressOf(adapter), adapter.root, gpuBeside(adapter).slot - adapter.root.slots);
  for (const { address, root, slot, barBytes } of gpus) {
    addToSwitch(address, root, slot);
    const bar = (start: number, bytes: number) =>
      `0x${hex(start, 16)} 0x${hex(bytes && start + bytes - 1, 16)} 0x${hex(0, 16)}`;
    put(
      top,
      `${devices}/${address}/resource`,
      [bar(2 ** 45, 2 ** 20), bar(0, 0), bar(2 ** 44, barBytes), bar(0, 0)].join('\n'),
    );
    if (host.gpu === 'amd') put(top, `${devices}/${address}/product_name`, GPU_MODELS.amd);
    else
      put(top, `/proc/driver/nvidia/gpus/${address}/information`, `Model: \t\t ${GPU_MODELS.nvidia}\nIRQ:   \t\t 18`);
  }
  if (host.hasPeerMemory)
    put(
      top,
      host.gpu === 'amd' ? '/sys/kernel/mm/memory_peers/amdkfd/version' : '/sys/module/nvidia_peermem/version',
      '1.0',
    );
  if (host.gpu === 'amd') return;
  const module = host.lacksDmaBuf ? 'x86_64 Kernel Module' : 'Open Kernel Module for x86_64';
  put(
    top,
    '/proc/driver/nvidia/version',
    `NVRM version: NVIDIA UNIX ${module}  570.133.20  Release Build\nGCC version:  gcc version 13.3.0`,
  );
}
