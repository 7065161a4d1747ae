// A host of the model, as the verbs library and the C library describe it.
import type { ListedAdapter } from '../../agent/addon-devices.ts';
import { type Adapter, gidsOf, type Host, isUp } from './hardware.ts';

/** By Gb/s: the kernel's name for the rate, and ibv_port_attr.active_speed, which has no room for XDR. */
const RATES: Record<number, [string, number]> = {
  25: ['1X EDR', 32],
  100: ['2X HDR', 64],
  200: ['4X HDR', 64],
  400: ['4X NDR', 128],
  800: ['4X XDR', 128],
};

/** A bond's port shows one cable's rate. */
export function rateOf({ members: [{ gbps }] }: Adapter) {
  const [name, speedCode] = RATES[gbps] ?? ['4X EDR', 32];
  return { text: `${gbps} Gb/sec (${name})`, speedCode };
}

export function listedAdapter(adapter: Adapter): ListedAdapter {
  const { name, firmware, linkLayer } = adapter;
  const readDepth = linkLayer === 'none' ? 0 : 16;
  const isBasic = linkLayer === 'none' || adapter.basicVerbs;
  const limits = {
    queuePairs: 1 << 17,
    queueDepth: 1 << 15,
    completionQueueDepth: (1 << 22) - 1,
    memoryRegions: 1 << 24,
    protectionDomains: 1 << 23,
    initiatorReadDepth: readDepth,
    responderReadDepth: readDepth,
    atomicCap: isBasic ? 0 : 1,
    sharedReceiveQueues: isBasic ? 0 : 1 << 23,
    sharedReceiveQueueDepth: (1 << 15) - 1,
  };
  if (adapter.cannotOpen) {
    const unknown = Object.fromEntries(Object.keys(limits).map((limit) => [limit, 0])) as typeof limits;
    return { name, firmware: '', limits: unknown, ports: [], error: 'ibv_open_device: Permission denied' };
  }
  const port = {
    number: 1,
    state: isUp(adapter) ? 'active' : 'down',
    // The addon takes any port that is not Ethernet for InfiniBand.
    linkLayer: linkLayer === 'ethernet' ? 'ethernet' : 'infiniband',
    activeMtuBytes: adapter.mtuBytes,
    maxMtuBytes: 4096,
    maxMessageBytes: 1 << 30,
    speedCode: rateOf(adapter).speedCode,
    lid: isUp(adapter) ? adapter.lid : 0,
    subnetManagerLid: linkLayer === 'infiniband' && isUp(adapter) ? 1 : 0,
    grhRequired: linkLayer === 'ethernet',
    pkeyCount: linkLayer === 'infiniband' ? 128 : 1,
    gids: gidsOf(adapter),
  };
  return { name, firmware, limits, ports: [port as ListedAdapter['ports'][number]] };
}

export const presentAdapters = (host: Host) => host.adapters.filter(({ onBus }) => onBus);
export const listedAdapters = (host: Host) => presentAdapters(host).map(listedAdapter);
export const allowedCores = ({ cores }: Host) => Array.from({ length: cores }, (_, core) => core);

/** What getifaddrs gives, which leaves out interfaces without a link. */
export function addressesOf(host: Host): Record<string, string[]> {
  const own = host.adapters.filter((adapter) => isUp(adapter) && !adapter.elsewhere && adapter.addresses.length > 0);
  return {
    lo: ['127.0.0.1/8'],
    eth0: [host.managementAddress],
    ...Object.fromEntries(own.map(({ interfaceName, addresses }) => [interfaceName, addresses])),
  };
}
