import type { Pcie, PcieLink } from '../../src-shared/model/hosts/inventory.ts';
import { pcieGbps } from '../../src-shared/rdma/choice/rates.ts';
import type { HostFiles } from './host-files.ts';

export const PCI_ADDRESS = /^[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$/;

async function readLink(files: HostFiles, address: string, which: 'current' | 'max'): Promise<PcieLink | undefined> {
  const [gigatransfersPerSecond, lanes] = await Promise.all(
    ['speed', 'width'].map((name) => files.number(`/sys/bus/pci/devices/${address}/${which}_link_${name}`)),
  );
  // A device that does not answer reads as all ones, which is 63 or 255 lanes.
  return gigatransfersPerSecond && lanes && lanes <= 32 ? { gigatransfersPerSecond, lanes } : undefined;
}

/** No adapter or switch is built for one lane at 2.5 GT/s, but QEMU says so of whatever it emulates. */
function isEmulated(max: PcieLink | undefined): boolean {
  return max?.gigatransfersPerSecond === 2.5 && max.lanes === 1;
}

export async function readPciId(files: HostFiles, deviceFolder: string): Promise<string | undefined> {
  const ids = await Promise.all(['vendor', 'device'].map((name) => files.text(`${deviceFolder}/${name}`)));
  return ids.every((id) => id?.startsWith('0x')) ? ids.join(':').replaceAll('0x', '') : undefined;
}

export async function readPcie(files: HostFiles, deviceFolder: string): Promise<Pcie | undefined> {
  // A virtual function has no link of its own.
  const path = (await files.realPath(`${deviceFolder}/physfn`)) ?? (await files.realPath(deviceFolder)) ?? '';
  // The nearest bridge is only the other end of the adapter's own link, and hypervisors make up its figures.
  const chain = path
    .split('/')
    .filter((part) => PCI_ADDRESS.test(part))
    .reverse();
  const [address, , ...bridges] = chain;
  if (!address) return undefined;
  const [current, max] = await Promise.all([readLink(files, address, 'current'), readLink(files, address, 'max')]);
  if (!current || isEmulated(max)) return undefined;
  let bridge: Pcie['bridge'];
  for (const above of bridges) {
    if (isEmulated(await readLink(files, above, 'max'))) return { address, current, max };
    const link = await readLink(files, above, 'current');
    if (link && pcieGbps(link) < pcieGbps(bridge ?? current)) bridge = { address: above, ...link };
  }
  const upperEnd = chain[chain.indexOf(bridge?.address ?? address) + 1];
  const slotMax = upperEnd === undefined ? undefined : await readLink(files, upperEnd, 'max');
  return { address, current, max, bridge, slotMax: isEmulated(slotMax) ? undefined : slotMax };
}
