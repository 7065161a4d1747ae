// From a cluster's description to its hosts, adapters, cables and switches. Both kinds of agent are made from these.
import { entryOf } from '../../src-shared/common/collections.ts';
import { parseAddress } from '../../src-shared/rdma/choice/addresses.ts';
import type { PcieLink } from './boards.ts';
import type { Fault } from './faults.ts';
import { type AdapterPlan, type Layout, type LayoutName, layouts } from './layouts.ts';

export interface Description {
  /** How many, or each one's layout. They are named gpu01, gpu02 and so on. */
  hosts: number | (LayoutName | Layout)[];
  layout?: LayoutName | Layout;
  /** Compute adapters in each host. */
  rails?: number;
  /** Of each compute cable, in place of the layout's. */
  gbps?: number;
  adaptersPerPcieSwitch?: number;
  /** Hosts are in groups of this many, and a group has one leaf for each rail. */
  hostsPerLeaf?: number;
  /** Of each leaf, at the cables' rate. By default as many as it has cables from hosts. */
  uplinks?: number;
  /** No spine joins one rail to another. */
  separateRails?: boolean;
  /** The compute ports' P_Key table, on InfiniBand. */
  pkeys?: number[];
  /** Usually only root can read it. */
  readableVpd?: boolean;
  /** Only root can read it. */
  readableAcs?: boolean;
  /** Ports show only the counters with these names. Reading them all is half of what a run costs. */
  counters?: string[];
  /** Each sender loses |N(0, noise)| of its rate, drawn anew for each measurement. */
  noise?: number;
  seed?: number;
  faults?: Fault[];
  /** For what no field or fault says. */
  change?: (host: Host) => void;
}

/** One direction of a cable or of a PCIe link. */
export class Link {
  /** What is left of its rate. Nothing on the host shows this. */
  share = 1;
  constructor(private readonly ratedGbps: () => number) {}

  get gbps(): number {
    return this.ratedGbps() * this.share;
  }
}

/** `send` leads away from the host's memory. */
export class Cable {
  up = true;
  readonly send = new Link(() => this.gbps);
  readonly receive = new Link(() => this.gbps);
  constructor(public gbps: number) {}
}

export class Pcie {
  readonly send = new Link(() => this.gbps);
  readonly receive = new Link(() => this.gbps);
  constructor(
    public link: PcieLink,
    readonly max = link,
  ) {}

  /** After line coding, and the headers of 256-byte packets. */
  get gbps(): number {
    return this.link[0] * this.link[1] * (128 / 130) * (256 / 280);
  }
}

/** A root port, with a switch below it or, if it has none, one adapter. */
export interface PcieRoot {
  bus: number;
  numaNode: number;
  switchUplink?: Pcie;
  slots: number;
  /** Its switch sends traffic between peers up to the processor. */
  acs?: boolean;
}

export interface Gpu {
  address: string;
  root: PcieRoot;
  /** Of its switch port. */
  slot: number;
  barBytes: number;
  /** What is left of the rate of every path to it. Nothing on the host shows this. */
  share: number;
  paths: Map<Adapter, GpuPath>;
  offBus?: boolean;
}

/** `send` leads away from the GPU. */
export interface GpuPath {
  send: Link;
  receive: Link;
}

export interface Leaf {
  group: number;
  rail: number;
  /** Uplink n of every leaf goes to spine n. */
  uplinks: Cable[];
}

export interface Adapter extends AdapterPlan {
  /** Unique in the cluster. */
  id: number;
  host: Host;
  name: string;
  /** Its name while the host has all its adapters. Faults go by this. */
  soundName: string;
  firmware: string;
  /** 16 hexadecimal digits. */
  guid: string;
  root: PcieRoot;
  /** Without the function. */
  pciSlot: string;
  pciFunction: number;
  pcie: Pcie;
  members: Cable[];
  /** Ports reach only others of their network. */
  network: string;
  leaf?: Leaf;
  lid: number;
  pkeys: number[];
  /** With prefix lengths. */
  addresses: string[];
  mtuBytes: number;
  onBus: boolean;
  linkDowns: number;
  // The rest is set by faults.
  cannotOpen?: boolean;
  outOfQueuePairs?: boolean;
  countedShare?: number;
  pathMtuBytes?: number;
  extraLatencyNs?: number;
  damagedPerMillion?: number;
  corruptsData?: boolean;
  /** It has only RC and UD, with no atomics and no SRQ. */
  basicVerbs?: boolean;
}

export interface Host extends Omit<Layout, 'adapters'> {
  index: number;
  name: string;
  group: number;
  adapters: Adapter[];
  roots: PcieRoot[];
  cores: number;
  /** On the interface that is no adapter's. */
  managementAddress: string;
  readableVpd: boolean;
  readableAcs?: boolean;
  gpus: Gpu[];
  /** Off, unless given. */
  iommu?: 'passthrough' | 'translates';
  lacksDmaBuf?: boolean;
  hasPeerMemory?: boolean;
  counters?: string[];
  /** Laid over its files, by absolute path. Null takes one away. */
  files: Record<string, string | null>;
  /** Rises with each change to the host. */
  version: number;
  down?: boolean;
  driverStuck?: boolean;
  /** Hosts that its packets do not reach. */
  cutFrom: Set<string>;
}

export const hex = (value: number, digits: number) => value.toString(16).padStart(digits, '0');
const twoBytes = (value: number) => `${value >> 8}.${value & 255}`;
const BUSES_PER_ROOT = 0x10;

export const isUp = (adapter: Adapter) => adapter.onBus && adapter.members.some(({ up }) => up);
export const isRouted = ({ addressing }: Adapter) => addressing === 'routed' || addressing === 'ipv6';
export const pciAddressOf = ({ pciSlot, pciFunction }: Adapter, member = 0) => `${pciSlot}.${pciFunction + member}`;
const busOf = ({ pciSlot }: Adapter) => Number.parseInt(pciSlot.slice(5, 7), 16);

/** Of the adapter's cables. A bond's master has a name of its own. */
export function memberName(adapter: Adapter, member: number): string {
  if (adapter.members.length === 1 && adapter.interfaceName) return adapter.interfaceName;
  return `${adapter.linkLayer === 'ethernet' ? 'enp' : 'ibp'}${busOf(adapter)}s0f${adapter.pciFunction + member}`;
}

/** The kernel numbers the adapters that it finds, so those after a lost one move up. */
export function nameAdapters(host: Host): void {
  const counts = new Map<string, number>();
  for (const adapter of host.adapters.filter(({ onBus }) => onBus)) {
    const prefix = adapter.prefix ?? adapter.board.prefix;
    const number = counts.get(prefix) ?? 0;
    counts.set(prefix, number + 1);
    adapter.name = adapter.linkLayer === 'none' ? `${prefix}${busOf(adapter)}s0` : `${prefix}${number}`;
  }
}

export function gidsOf(adapter: Adapter) {
  const linkLocal = `fe80000000000000${adapter.guid}`;
  if (adapter.linkLayer !== 'ethernet') return [{ index: 0, raw: linkLocal, type: 'ib' }];
  if (adapter.iwarp) return [{ index: 0, raw: adapter.guid.slice(4).padEnd(32, '0'), type: 'ib' }];
  const types = adapter.board.hasRoceV1 ? ['roce-v1', 'roce-v2'] : ['roce-v2'];
  return [linkLocal, ...adapter.addresses.map((cidr) => parseAddress(cidr.split('/')[0]) as string)]
    .flatMap((raw) => types.map((type) => ({ raw, type })))
    .map((gid, index) => ({ index, ...gid }));
}

function addressesOf({ role, place, addressing, virtualFunction = 0 }: AdapterPlan, host: number): string[] {
  if (addressing === 'ipv6') return [`fd00:${hex(place + 1, 1)}:${hex(host + 1, 1)}::2/64`];
  if (addressing === 'routed') return [`10.${place}.${twoBytes(2 * host + 1)}/31`];
  const network = role === 'compute' ? `10.${100 + place}` : `172.${(role === 'storage' ? 16 : 24) + place}`;
  return addressing ? [`${network}.${twoBytes(virtualFunction * 0x4000 + host + 1)}/16`] : [];
}

/** A switch has a GPU for each of its adapters. */
function gpusOf({ gpu, roots }: Host): Gpu[] {
  return roots.flatMap((root) =>
    Array.from({ length: gpu && root.switchUplink ? root.slots : 0 }, (_, index) => {
      const slot = root.slots + index;
      return {
        address: `0000:${hex(root.bus + 3 + slot, 2)}:00.0`,
        root,
        slot,
        barBytes: 2 ** 37,
        share: 1,
        paths: new Map(),
      };
    }),
  );
}

export class Hardware {
  readonly hosts: Host[];
  private readonly leaves = new Map<string, Leaf>();
  private readonly byName: Map<string, Host>;
  private adapterCount = 0;

  constructor(readonly description: Description) {
    const { hosts, layout = 'plain-roce', rails = 8 } = description;
    const kinds = Array.isArray(hosts) ? hosts : Array.from({ length: hosts }, () => layout);
    this.hosts = kinds.map((kind, index) =>
      this.makeHost(typeof kind === 'string' ? layouts[kind](rails) : kind, index, kinds.length),
    );
    this.byName = new Map(this.hosts.map((host) => [host.name, host]));
    for (const host of this.hosts) description.change?.(host);
  }

  host(name: string): Host {
    const host = this.byName.get(name);
    if (!host) throw new Error(`The model has no host ${name}.`);
    return host;
  }

  /** By its sound name, or by its rail. */
  adapter(hostName: string, device: string | number): Adapter {
    const adapter = this.host(hostName).adapters.find(({ soundName, role, place, elsewhere }) =>
      typeof device === 'string' ? soundName === device : role === 'compute' && place === device && !elsewhere,
    );
    if (!adapter) throw new Error(`${hostName} has no adapter ${device} in the model.`);
    return adapter;
  }

  leaf(group: number, rail: number): Leaf {
    const leaf = this.leaves.get(`${group}/${rail}`);
    if (!leaf) throw new Error(`The model has no leaf for rail ${rail} of group ${group}.`);
    return leaf;
  }

  private makeHost({ adapters: plans, ...layout }: Layout, index: number, count: number): Host {
    const { hostsPerLeaf = count, adaptersPerPcieSwitch = 1, readableVpd = false } = this.description;
    const host: Host = {
      ...layout,
      index,
      name: `gpu${String(index + 1).padStart(Math.max(2, String(count).length), '0')}`,
      group: Math.floor(index / hostsPerLeaf),
      adapters: [],
      roots: [],
      cores: 112,
      managementAddress: `192.168.${twoBytes(index + 1)}/16`,
      readableVpd,
      readableAcs: this.description.readableAcs,
      gpus: [],
      counters: this.description.counters,
      files: {},
      version: 0,
      cutFrom: new Set(),
    };
    const roots = new Map<string, PcieRoot>();
    const slots = new Map<string, Pick<Adapter, 'root' | 'pciSlot' | 'pcie'>>();
    const railCount = 1 + Math.max(0, ...plans.filter(({ role }) => role === 'compute').map(({ place }) => place));
    let bonds = 0;
    for (const plan of plans) {
      const { role, place, cables = 1 } = plan;
      // The ports for NVLink are functions of one device.
      const card = role === 'nvlink' ? role : `${role} ${place}`;
      const slot = entryOf(slots, card, () => {
        const compute = role === 'compute';
        const root = entryOf(roots, compute ? `switch ${Math.floor(place / adaptersPerPcieSwitch)}` : card, () => ({
          bus: BUSES_PER_ROOT * (roots.size + 1),
          numaNode: compute ? Math.floor((2 * place) / railCount) : place % 2,
          switchUplink: compute ? new Pcie(plan.slot ?? plan.board.pcie) : undefined,
          slots: 0,
        }));
        const bus = root.bus + (compute ? 3 : 1) + root.slots++;
        return {
          root,
          pciSlot: `0000:${hex(bus, 2)}:00`,
          pcie: new Pcie(plan.slot ?? plan.board.pcie, plan.board.pcie),
        };
      });
      const adapter = this.makeAdapter(plan, host, slot, hostsPerLeaf);
      if (plan.linkLayer !== 'none') adapter.interfaceName ??= cables > 1 ? `bond${bonds++}` : memberName(adapter, 0);
      host.adapters.push(adapter);
    }
    host.roots = [...roots.values()];
    host.gpus = gpusOf(host);
    nameAdapters(host);
    for (const adapter of host.adapters) adapter.soundName = adapter.name;
    return host;
  }

  private makeAdapter(
    plan: AdapterPlan,
    host: Host,
    slot: Pick<Adapter, 'root' | 'pciSlot' | 'pcie'>,
    perLeaf: number,
  ) {
    const { role, place, cables = 1, virtualFunction } = plan;
    const compute = role === 'compute';
    const { uplinks = perLeaf * cables, separateRails, pkeys = [0xffff] } = this.description;
    const gbps = (compute && this.description.gbps) || plan.gbps;
    const id = this.adapterCount++;
    const leaf = () => ({
      group: host.group,
      rail: place,
      uplinks: Array.from({ length: uplinks }, () => new Cable(gbps)),
    });
    const part = role === 'nvlink' ? host.name : compute && !separateRails ? '' : place;
    const adapter: Adapter = {
      ...plan,
      ...slot,
      id,
      host,
      name: '',
      soundName: '',
      gbps,
      firmware: plan.board.firmware,
      guid: `a288c20300${hex(id + 1, 6)}`,
      pciFunction: role === 'nvlink' ? place : virtualFunction ? 1 + virtualFunction : 0,
      members: Array.from({ length: cables }, () => new Cable(gbps)),
      network: `${role} ${plan.linkLayer} ${part}`,
      leaf: compute ? entryOf(this.leaves, `${host.group}/${place}`, leaf) : undefined,
      // Each host's own subnet manager numbers its NVLink ports, so they have the same LIDs everywhere.
      lid: plan.linkLayer !== 'infiniband' ? 0 : role === 'nvlink' ? 3 + place : 10 + id,
      pkeys: role === 'nvlink' ? [0x7fff] : compute && plan.linkLayer === 'infiniband' ? [...pkeys] : [0xffff],
      addresses: addressesOf(plan, host.index),
      mtuBytes: plan.mtuBytes ?? 4096,
      onBus: true,
      linkDowns: 0,
    };
    return adapter;
  }
}
