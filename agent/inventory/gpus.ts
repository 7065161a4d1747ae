// GPUs, and what lies between them and the adapters, from sysfs and procfs.
import { basename } from 'node:path';
import type { AdapterPlace, Gpu, GpuInventory, GpuKind, PciPlace } from '../../src-shared/model/hosts/gpus.ts';
import type { Adapter } from '../../src-shared/model/hosts/inventory.ts';
import type { AdapterLister } from '../addon-devices.ts';
import type { HostFiles } from './host-files.ts';
import { PCI_ADDRESS } from './pcie.ts';

const DEVICES = '/sys/bus/pci/devices';
const DRIVERS: Record<GpuKind, string> = { cuda: 'nvidia', rocm: 'amdgpu' };
/** Where each module shows itself. That has changed with the kernel's and OFED's versions. */
const PEER_MEMORY: [GpuKind, module: string, folder: string][] = [
  ['cuda', 'nvidia_peermem', '/sys/module/nvidia_peermem'],
  ['cuda', 'nv_peer_mem', '/sys/module/nv_peer_mem'],
  ['cuda', 'nv_mem', '/sys/kernel/mm/memory_peers/nv_mem'],
  ['rocm', 'amdkfd', '/sys/kernel/mm/memory_peers/amdkfd'],
  ['rocm', 'amdkfd', '/sys/kernel/memory_peers/amdkfd'],
  ['rocm', 'amdkfd', '/sys/memory_peers/amdkfd'],
];
const CONFIG = { extendedStart: 0x100, bytes: 0x1000, acsId: 0x000d, acsControl: 6 };
/** P2P request redirect, P2P completion redirect and P2P egress control. */
const ACS_REDIRECTS = 0x04 | 0x08 | 0x20;

async function readPlace(files: HostFiles, folder: string): Promise<(PciPlace & { iommuGroup?: number }) | undefined> {
  const [real = '', numaNode, group] = await Promise.all([
    files.realPath(folder),
    files.number(`${folder}/numa_node`),
    files.linkTarget(`${folder}/iommu_group`),
  ]);
  const path = real.split('/').filter((part) => PCI_ADDRESS.test(part) || /^pci[0-9a-f]{4,}:/.test(part));
  return path.length > 1 ? { path, numaNode, iommuGroup: group ? Number(basename(group)) : undefined } : undefined;
}

/** The largest BAR, since its number differs between models. Each line has a BAR's first and last address. */
function largestBar(resource = ''): number | undefined {
  const bars = [...resource.matchAll(/^(0x[0-9a-f]+) (0x[0-9a-f]+) /gm)].slice(0, 6);
  const most = Math.max(0, ...bars.map(([, first = 0, last = 0]) => Number(BigInt(last) - BigInt(first))));
  return most > 0 ? most + 1 : undefined;
}

async function readGpu(files: HostFiles, kind: GpuKind, address: string): Promise<Gpu[]> {
  const folder = `${DEVICES}/${address}`;
  const [place, resource, about, lanes, maxLanes] = await Promise.all([
    readPlace(files, folder),
    files.text(`${folder}/resource`),
    files.text(kind === 'cuda' ? `/proc/driver/nvidia/gpus/${address}/information` : `${folder}/product_name`),
    files.number(`${folder}/current_link_width`),
    files.number(`${folder}/max_link_width`),
  ]);
  const model = kind === 'cuda' ? /^Model:\s*(.+)$/m.exec(about ?? '')?.[1] : about;
  // A device that does not answer reads as all ones, and a virtual function as 0.
  const link = lanes && maxLanes && maxLanes <= 32 && lanes <= maxLanes ? { lanes, maxLanes } : {};
  return place ? [{ kind, address, model, ...place, barBytes: largestBar(resource), ...link }] : [];
}

async function readAdapterPlace(
  files: HostFiles,
  addon: AdapterLister,
  name: string,
): Promise<[string, AdapterPlace][]> {
  const folder = `/sys/class/infiniband/${name}/device`;
  const [place, type] = await Promise.all([readPlace(files, folder), files.text(`${folder}/iommu_group/type`)]);
  if (!place) return [];
  const mode = type === 'identity' ? 'passthrough' : type?.startsWith('DMA') ? 'translates' : undefined;
  const iommu = place.iommuGroup === undefined ? 'off' : mode;
  return [[name, { ...place, iommu, takesDmaBuf: await files.inTime(addon.takesDmaBuf(name)) }]];
}

/** Undefined for anyone but root, to whom the kernel gives only the first 64 bytes. */
function acsRedirects(config: Buffer | undefined): boolean | undefined {
  if (config?.length !== CONFIG.bytes) return undefined;
  const seen = new Set<number>();
  for (let at = CONFIG.extendedStart; at >= CONFIG.extendedStart && at + 8 <= CONFIG.bytes && !seen.has(at); ) {
    seen.add(at);
    if (config.readUInt16LE(at) === CONFIG.acsId)
      return (config.readUInt16LE(at + CONFIG.acsControl) & ACS_REDIRECTS) !== 0;
    at = (config.readUInt32LE(at) >>> 20) & ~3;
  }
  return false;
}

async function readAcs(files: HostFiles, places: readonly PciPlace[]): Promise<Record<string, boolean>> {
  // Only a switch can pass traffic straight between peers, so the host bridge and the root port are left out.
  const bridges = [...new Set(places.flatMap(({ path }) => path.slice(2, -1)))].sort();
  const states = await Promise.all(
    bridges.map(async (address): Promise<[string, boolean][]> => {
      const redirects = acsRedirects(await files.bytes(`${DEVICES}/${address}/config`));
      return redirects === undefined ? [] : [[address, redirects]];
    }),
  );
  return Object.fromEntries(states.flat());
}

async function readNvidiaDriver(files: HostFiles): Promise<GpuInventory['nvidiaDriver']> {
  const line = /^NVRM version:.*$/m.exec((await files.text('/proc/driver/nvidia/version')) ?? '')?.[0] ?? '';
  const version = /\s(\d+\.\d+(?:\.\d+)?)(?:\s|$)/.exec(line)?.[1];
  return version === undefined ? undefined : { version, isOpen: line.includes('Open Kernel Module') };
}

/** Null for a host without GPUs. */
export async function readGpus(
  files: HostFiles,
  addon: AdapterLister,
  adapters: readonly Adapter[],
): Promise<GpuInventory | null> {
  const ofKind = async (kind: GpuKind): Promise<Gpu[]> => {
    const addresses = (await files.list(`/sys/bus/pci/drivers/${DRIVERS[kind]}`)).filter((one) =>
      PCI_ADDRESS.test(one),
    );
    return (await Promise.all(addresses.sort().map((address) => readGpu(files, kind, address)))).flat();
  };
  const devices = (await Promise.all([ofKind('cuda'), ofKind('rocm')])).flat();
  if (devices.length === 0) return null;
  const [places, loaded, nvidiaDriver] = await Promise.all([
    Promise.all(adapters.filter(({ error }) => !error).map(({ name }) => readAdapterPlace(files, addon, name))),
    Promise.all(PEER_MEMORY.map(([, , folder]) => files.allows(folder))),
    readNvidiaDriver(files),
  ]);
  const byName = Object.fromEntries(places.flat());
  const modules = PEER_MEMORY.filter((_module, index) => loaded[index]).reverse();
  return {
    devices,
    adapters: byName,
    acsRedirects: await readAcs(files, [...devices, ...Object.values(byName)]),
    peerMemory: Object.fromEntries(modules.map(([kind, module]) => [kind, module])),
    nvidiaDriver,
  };
}
