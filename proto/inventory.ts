// What an agent finds on its host, what the user asks for, and what is chosen from the two.

/** The software device. It moves real bytes over sockets, and is not RDMA. */
export const TCP_DEVICE = 'tcp';

export type LinkLayer = 'infiniband' | 'ethernet' | 'tcp';

export interface Gid {
  index: number;
  /** 32 hexadecimal digits. */
  raw: string;
  /** As people write it: 192.0.2.1 or fe80::1. */
  address: string;
  type: 'ib' | 'roce-v1' | 'roce-v2' | 'unknown';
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

export interface Inventory {
  hostname: string;
  /** The same for followers that share one kernel and its cores. */
  machineId: string;
  /** The cores that this agent may run on. */
  cores: number[];
  /** Null if unlimited. */
  lockedMemoryLimitBytes: number | null;
  adapters: VerbsAdapter[];
}

/** Each is chosen for the user unless given. */
export interface FabricSettings {
  /** An adapter's name, or `tcp`. */
  device?: string;
  ibPort?: number;
  gidIndex?: number;
  mtuBytes?: number;
  serviceLevel?: number;
  pkeyIndex?: number;
  /** Replaces every pattern's traffic_class. */
  trafficClass?: number;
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
  /** Where the adapter sits, if the host says. */
  numaNode?: number;
  nearCores?: number[];
  /** The payload rate that the lower of link and PCIe allows at this MTU, if the host says. */
  ceilingGbps?: number;
}
