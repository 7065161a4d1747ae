// What an agent finds on its host, what the user asks for, and what is chosen from the two.
import type { GpuInventory } from './gpus.ts';

/** The software device. It moves real bytes over sockets, and is not RDMA. */
export const TCP_DEVICE = 'tcp';

/** Soft-RoCE and Soft-iWARP, which send through their network interface at the pace of the CPU. */
export function isSoftwareAdapter(device: string): boolean {
  return /^(rxe|siw)/.test(device);
}

export type LinkLayer = 'infiniband' | 'ethernet' | 'tcp';

export interface Gid {
  index: number;
  /** 32 hexadecimal digits. */
  raw: string;
  /** As people write it: 192.0.2.1 or fe80::1. */
  address: string;
  /** An iWARP port is known by its IP addresses, so the inventory lists each of those as its GID 0. */
  type: 'ib' | 'roce-v1' | 'roce-v2' | 'iwarp' | 'unknown';
}

/** A port as the verbs library describes it. */
export interface VerbsPort {
  number: number;
  state: 'down' | 'init' | 'armed' | 'active' | 'unknown';
  linkLayer: 'infiniband' | 'ethernet';
  activeMtuBytes: number;
  maxMtuBytes: number;
  maxMessageBytes: number;
  lid: number;
  subnetManagerLid: number;
  grhRequired: boolean;
  pkeyCount: number;
  /** Readable, non-zero entries only. */
  gids: Gid[];
}

export interface AdapterLimits {
  queuePairs: number;
  queueDepth: number;
  completionQueueDepth: number;
  memoryRegions: number;
  protectionDomains: number;
  initiatorReadDepth: number;
  responderReadDepth: number;
  /** An ibv_atomic_cap, where 0 is none. These three are absent in older records. */
  atomicCap?: number;
  sharedReceiveQueues?: number;
  sharedReceiveQueueDepth?: number;
}

/** An adapter as the verbs library describes it. */
export interface VerbsAdapter {
  name: string;
  firmware: string;
  limits: AdapterLimits;
  ports: VerbsPort[];
  /** Why it could not be opened. It then has no ports. */
  error?: string;
}

// From here on, an optional field is absent where the host does not show it.

export interface PortGid extends Gid {
  interfaceName?: string;
  prefixLength?: number;
}

export interface Pkey {
  index: number;
  /** Its highest bit is set for a full member of the partition. */
  key: number;
}

export interface BondMember {
  name: string;
  state: 'active' | 'standby' | 'down';
  rateGbps?: number;
}

export interface Port extends VerbsPort {
  gids: PortGid[];
  /** The kernel's word: LinkUp, Polling, Disabled and so on. */
  physicalState?: string;
  /** The rate that the link is sold as. Only a link that is up has one. */
  rateGbps?: number;
  /** On InfiniBand, the lanes and their generation: "4X EDR". */
  rateName?: string;
  interfaceName?: string;
  /** On InfiniBand, the entries in use. */
  pkeys?: Pkey[];
  /** Where its interface is a bond: the members that are this adapter's. `rateGbps` adds up the active ones. */
  bondMembers?: BondMember[];
  /** The driver gives every QP this traffic class, whatever it asks for. */
  forcedTrafficClass?: number;
  /** It is listed here, but its interface and GIDs belong to another pod or to the node. */
  inOtherNamespace?: true;
  lacksCounters?: true;
}

export interface PcieLink {
  gigatransfersPerSecond: number;
  lanes: number;
}

export interface Pcie {
  address: string;
  current: PcieLink;
  max?: PcieLink;
  /** The narrowest link on the way to the processor, if it is narrower than the adapter's own. */
  bridge?: PcieLink & { address: string };
  /** The most that the upper end of the narrowest link can do. */
  slotMax?: PcieLink;
}

/** Why an adapter that the kernel knows cannot be used. Only version 0.1.0 gives `iwarp`. */
export type Obstacle =
  'no-library' | 'no-uverbs' | 'no-device-file' | 'no-permission' | 'no-provider' | 'iwarp' | 'efa' | 'no-rc';

export interface Adapter extends VerbsAdapter {
  ports: Port[];
  driver?: string;
  /** The vendor's name for the board, which says whose firmware versions can be compared. */
  board?: string;
  /** Its node GUID, as sysfs writes it. */
  guid?: string;
  /** From its vital product data, which usually only root can read. */
  serialNumber?: string;
  pcie?: Pcie;
  /** Its vendor and device: "15b3:1021". */
  pciId?: string;
  numaNode?: number;
  /** The cores of that node, as the kernel lists them: "0-15,32-47". */
  nearCoreList?: string;
  obstacle?: Obstacle;
  /** Its vital product data says that it leads to the host's own NVLink switches. Usually only root can read that. */
  managesNvlink?: true;
}

/** An adapter that sysfs shows and the verbs library does not. */
export interface UnlistedAdapter {
  name: string;
  driver?: string;
  obstacle: Obstacle;
}

export interface InterfaceAddress {
  address: string;
  prefixLength: number;
}

export interface NetworkInterface {
  name: string;
  /** Link-local addresses are left out. */
  addresses: InterfaceAddress[];
  // The rest is read only for interfaces that belong to an adapter.
  mtuBytes?: number;
  /** False after `ip link set down`. */
  enabled?: boolean;
  /** The values in force: the greater of the interface's own and `all`. */
  arpIgnore?: number;
  arpAnnounce?: number;
  arpFilter?: number;
  rpFilter?: number;
  /** The priorities with priority flow control on. Empty means off. */
  pfcPriorities?: number[];
  /** The priorities on which the adapter both reports congestion and slows down for it. */
  ecnPriorities?: number[];
  /** Which field of a packet gives its priority. */
  trust?: 'pcp' | 'dscp';
  /** By DSCP value. One that is not there gives priority 0. */
  dscpPriorities?: Record<number, number>;
}

export interface Inventory {
  hostname: string;
  /** The same for followers that share one kernel and its cores. */
  machineId: string;
  /** The cores that this agent may run on. */
  cores: number[];
  /** Null if unlimited. */
  lockedMemoryLimitBytes: number | null;
  /** True if the agent holds CAP_IPC_LOCK, so that the limit does not bind it. */
  lockedMemoryLimitLifted?: boolean;
  /** How many cores' time the agent's cgroup may use. Absent if unlimited, like the next. */
  cpuLimit?: number;
  memoryLimitBytes?: number;
  adapters: Adapter[];
  unlistedAdapters?: UnlistedAdapter[];
  /** Null where it has none. Version 0.1.0 does not look. */
  gpus?: GpuInventory | null;
  /** Why the verbs library listed nothing. */
  verbsFailure?: { cause: 'no-library' | 'no-kernel-support'; detail: string };
  interfaces?: NetworkInterface[];
  /** Tells apart followers on one machine that do not share a loopback interface. */
  networkNamespace?: string;
  /** The distinct frequency governors of `cores`. */
  cpuGovernors?: string[];
  kernel?: string;
  os?: string;
}

/** Each is chosen for the user unless given. */
export interface FabricSettings {
  /** An adapter's name, or `tcp`. Before followers are started, also a selection of several: see `isSelection`. */
  device?: string;
  ibPort?: number;
  gidIndex?: number;
  mtuBytes?: number;
  serviceLevel?: number;
  pkeyIndex?: number;
  /** Replaces every pattern's traffic_class. */
  trafficClass?: number;
  /** The rate that the port is held to, where that is below its link's, as with a virtual function's limit. */
  expectedGbps?: number;
  /** The host's IP address on the fabric, which picks the adapter and GID. */
  address?: string;
  /** Caps on outstanding READs, below the adapter's own. */
  initiatorReadDepth?: number;
  responderReadDepth?: number;
}

/** Where one follower joins the fabric. */
export interface FabricChoice {
  device: string;
  linkLayer: LinkLayer;
  ibPort: number;
  gidIndex: number;
  /** The GID as people write it. On `tcp`, the IP address to listen on. */
  address: string;
  /** This end's. A connection takes the smaller of its two ends'. */
  mtuBytes: number;
  serviceLevel: number;
  pkeyIndex: number;
  trafficClass?: number;
  /** It connects only through RDMA CM. */
  iwarp?: true;
  /** Where the adapter sits, if the host says. */
  numaNode?: number;
  nearCores?: number[];
  /** The payload rate that the lowest of link, PCIe and expected rate allows at this MTU, if the host says. */
  ceilingGbps?: number;
  /** The rate that the user expects of the port, where that lowered the ceiling. */
  expectedGbps?: number;
  /** From 0, where hosts take part with several ports. Followers on one rail are the ones meant to reach each other. */
  rail?: number;
}
