// What can be wrong with a model cluster.
import type { PcieLink } from './boards.ts';
import { gpuBeside } from './gpus.ts';
import { type Hardware, isUp, nameAdapters } from './hardware.ts';

/** `device` is an adapter's name on a sound host, or the number of its rail. */
interface OnAdapter {
  host: string;
  device: string | number;
}

/** `group` counts from 0. */
interface OnLeaf {
  group: number;
  rail: number;
}

export type Fault =
  | { kind: 'host-down'; host: string }
  /** The verbs library never answers. */
  | { kind: 'driver-stuck'; host: string }
  /** Packets between these two hosts are lost, and all others arrive. */
  | { kind: 'dead-path'; host: string; peer: string }
  | ({ kind: 'adapter-off-bus' | 'cannot-open' | 'out-of-queue-pairs' | 'no-address' | 'corrupts-data' } & OnAdapter)
  /** With `member`, only that cable of a bond. */
  | ({ kind: 'port-down'; member?: number } & OnAdapter)
  /** Nothing on the host shows it. */
  | ({ kind: 'slow-port'; share: number; direction?: 'send' | 'receive' } & OnAdapter)
  /** The link came up at this rate, and says so. */
  | ({ kind: 'link-rate'; gbps: number } & OnAdapter)
  /** The adapter's own link, or that of the switch above it, which its neighbours share. */
  | ({ kind: 'pcie-link' | 'pcie-uplink'; link: PcieLink } & OnAdapter)
  /** The port's counters count this share of the bytes that pass. */
  | ({ kind: 'miscount'; share: number } & OnAdapter)
  /** Its switch port drops packets with more payload than this. */
  | ({ kind: 'path-mtu'; bytes: number } & OnAdapter)
  | ({ kind: 'latency'; extraNs: number } & OnAdapter)
  | ({ kind: 'damaged-packets'; perMillion: number } & OnAdapter)
  /** The IOMMU translates addresses. */
  | { kind: 'iommu'; host: string }
  /** The GPU's driver exports none. Without `peerMemory`, that leaves no way to register. */
  | { kind: 'no-dma-buf'; host: string; peerMemory?: boolean }
  /** These four are about the adapter's own PCIe switch, and the GPU beside it. */
  | ({ kind: 'acs' | 'gpu-off-bus' } & OnAdapter)
  | ({ kind: 'small-bar'; bytes: number } & OnAdapter)
  /** Nothing on the host shows it. */
  | ({ kind: 'slow-gpu-path'; share: number } & OnAdapter)
  | ({ kind: 'thin-uplink'; uplink: number; share: number } & OnLeaf)
  | ({ kind: 'uplinks-down'; count: number } & OnLeaf);

/** Each object to change, and its new values. */
function changesFor(hardware: Hardware, fault: Fault): [object, object][] {
  if (fault.kind === 'host-down') return [[hardware.host(fault.host), { down: true }]];
  if (fault.kind === 'driver-stuck') return [[hardware.host(fault.host), { driverStuck: true }]];
  if (fault.kind === 'iommu') return [[hardware.host(fault.host), { iommu: 'translates' }]];
  if (fault.kind === 'no-dma-buf')
    return [[hardware.host(fault.host), { lacksDmaBuf: true, hasPeerMemory: fault.peerMemory }]];
  if (fault.kind === 'dead-path') {
    const host = hardware.host(fault.host);
    return [[host, { cutFrom: new Set([...host.cutFrom, hardware.host(fault.peer).name]) }]];
  }
  if (fault.kind === 'uplinks-down') {
    const { uplinks } = hardware.leaf(fault.group, fault.rail);
    return uplinks.slice(0, fault.count).map((uplink) => [uplink, { up: false }]);
  }
  if (fault.kind === 'thin-uplink') {
    const { send, receive } = hardware.leaf(fault.group, fault.rail).uplinks[fault.uplink];
    return [send, receive].map((link) => [link, { share: fault.share }]);
  }
  const adapter = hardware.adapter(fault.host, fault.device);
  const { members } = adapter;
  switch (fault.kind) {
    case 'adapter-off-bus':
      return [[adapter, { onBus: false }]];
    case 'cannot-open':
      return [[adapter, { cannotOpen: true }]];
    case 'out-of-queue-pairs':
      return [[adapter, { outOfQueuePairs: true }]];
    case 'no-address':
      return [[adapter, { addresses: [] }]];
    case 'corrupts-data':
      return [[adapter, { corruptsData: true }]];
    case 'port-down':
      return (fault.member === undefined ? members : [members[fault.member]]).map((cable) => [cable, { up: false }]);
    case 'slow-port':
      return members
        .flatMap((cable) => (fault.direction ? [cable[fault.direction]] : [cable.send, cable.receive]))
        .map((link) => [link, { share: fault.share }]);
    case 'link-rate':
      return members.map((cable) => [cable, { gbps: fault.gbps }]);
    case 'pcie-link':
      return [[adapter.pcie, { link: fault.link }]];
    case 'pcie-uplink':
      return [[adapter.root.switchUplink as object, { link: fault.link }]];
    case 'miscount':
      return [[adapter, { countedShare: fault.share }]];
    case 'path-mtu':
      return [[adapter, { pathMtuBytes: fault.bytes }]];
    case 'latency':
      return [[adapter, { extraLatencyNs: fault.extraNs }]];
    case 'damaged-packets':
      return [[adapter, { damagedPerMillion: fault.perMillion }]];
    case 'acs':
      return [[adapter.root, { acs: true }]];
    case 'gpu-off-bus':
      return [[gpuBeside(adapter), { offBus: true }]];
    case 'small-bar':
      return [[gpuBeside(adapter), { barBytes: fault.bytes }]];
    case 'slow-gpu-path':
      return [[gpuBeside(adapter), { share: fault.share }]];
    default:
      throw new Error(`The model has no fault ${JSON.stringify(fault)}.`);
  }
}

/** Returns the way to mend it. */
export function plant(hardware: Hardware, fault: Fault): () => void {
  const host = 'host' in fault ? hardware.host(fault.host) : undefined;
  const apply = (changes: [object, object][]) => {
    const wereUp = host?.adapters.filter(isUp) ?? [];
    for (const [target, values] of changes) Object.assign(target, values);
    for (const adapter of wereUp) if (!isUp(adapter)) adapter.linkDowns++;
    if (!host) return;
    nameAdapters(host);
    host.version++;
  };
  const changes = changesFor(hardware, fault);
  const before = changes.map(([target, values]): [object, object] => [
    target,
    Object.fromEntries(Object.keys(values).map((key) => [key, target[key]])),
  ]);
  apply(changes);
  return () => apply(before);
}
