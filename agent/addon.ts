// The native addon's interface. native/bindings implements it. Objects on a device are named by number,
// and a bulk call numbers what it makes consecutively. Make one set-up call at a time.

import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { GpuKind } from '../src-shared/model/hosts/gpus.ts';
import type { BurstParts, HistogramData, Stage, WindowEnd } from '../src-shared/wire/generated/messages.ts';
import type { AdapterLister, ListedAdapter } from './addon-devices.ts';
import type { FaultPlan } from './faults.ts';
import type { StatisticsReader } from './probes/host.ts';

export interface Addon extends AdapterLister, StatisticsReader {
  /** The clock that engines use. Valid once a device has been opened. */
  nowNs(): number;
  /** Those that the vendor's library lets this process use, by their ordinals. Rejects if it cannot be loaded. */
  listGpus(kind: GpuKind): Promise<{ address: string; name: string }[]>;
  /**
   * With `tcpAddress`, the tcp device listening there. Its buffers, queues and engines are made by a thread on
   * `nearCores`, and an engine's threads begin on those.
   */
  openDevice(options: { name: string; tcpAddress?: string; faults?: FaultPlan; nearCores?: number[] }): Promise<Device>;
}

export interface RegionKeys {
  localKey: number;
  remoteKey: number;
}

export interface QueuePairRequest {
  domain: number;
  /** An ibv_qp_type. */
  qpType: number;
  sharedReceiveQueue?: number;
  sendQueue: number;
  receiveQueue: number;
  sendDepth: number;
  receiveDepth: number;
  inlineBytes: number;
  /** Names the only thread that will post to it, so that it can have a thread domain if the provider offers them. */
  thread?: string;
  /** The only ibv_wr_opcode that it will post, so that it can be made for ibv_wr_* if the provider offers that. */
  onlyOpcode?: number;
}

/** With the depths and inline size that the device granted. */
export interface QueuePair {
  id: number;
  number: number;
  sendDepth: number;
  receiveDepth: number;
  inlineBytes: number;
  hasThreadDomain?: boolean;
  isExtended?: boolean;
  /** Where the thread that made it was running. */
  numaNode?: number;
}

export interface Route {
  port: number;
  lid: number;
  serviceLevel: number;
  global?: { gid: Uint8Array; gidIndex: number; hopLimit: number; trafficClass: number; flowLabel: number };
}

/** One ibv_modify_qp. Its mask is made of the fields that are there. */
export interface QueuePairChange {
  queuePair: number;
  state: 'init' | 'rtr' | 'rts';
  port?: number;
  pkeyIndex?: number;
  qkey?: number;
  /** WRITEs are always let in. */
  remoteAccess?: { reads: boolean; atomics: boolean };
  route?: Route;
  mtuBytes?: number;
  remoteNumber?: number;
  receivePsn?: number;
  sendPsn?: number;
  responderReadDepth?: number;
  initiatorReadDepth?: number;
  minRnrTimer?: number;
  timeout?: number;
  retries?: number;
  rnrRetries?: number;
}

/** One end of a connection that RDMA CM is to make. The active end asks, and the other accepts. */
export interface CmConnection {
  queuePair: number;
  active: boolean;
  peerAddress: string;
  peerPort: number;
  peerSecret: Uint8Array;
  remoteNumber: number;
  /** The most that the path may have. */
  mtuBytes: number;
  typeOfService: number;
  initiatorReadDepth: number;
  responderReadDepth: number;
  timeout: number;
  minRnrTimer: number;
  retries: number;
  rnrRetries: number;
  /** 0 leaves these two to the CM. */
  serviceLevel: number;
  flowLabel: number;
}

/** What the CM made of a connection's path. On iWARP there is none. */
export interface CmPath {
  mtuBytes: number;
  trafficClass: number;
  serviceLevel: number;
  pkeyIndex: number;
  gidIndex?: number;
}

export interface DeviceEvent {
  /** An ibv_event_type. */
  type: number;
  queuePairNumber?: number;
  port?: number;
}

/** A rejected set-up call has these, where the cause is an errno. `item` is the place in the bulk request. */
export interface CallError extends Error {
  errno?: number;
  item?: number;
}

export interface Device {
  readonly adapter: ListedAdapter;
  readonly tcpSecret: Uint8Array;
  /** Resolves to its address. */
  allocateBuffer(request: {
    bytes: number;
    numaNode?: number;
    gpuKind?: GpuKind;
    gpuOrdinal?: number;
  }): Promise<number>;
  allocateDomains(count: number): Promise<number>;
  registerRegions(
    requests: {
      domain: number;
      address: number;
      bytes: number;
      relaxedOrdering: boolean;
      dmaBuf?: boolean;
      atomics?: boolean;
    }[],
  ): Promise<RegionKeys[]>;
  createCompletionQueues(requests: { depth: number; withEvents?: boolean }[]): Promise<number>;
  createSharedReceiveQueues(requests: { domain: number; depth: number }[]): Promise<number>;
  createQueuePairs(requests: QueuePairRequest[]): Promise<QueuePair[]>;
  modifyQueuePairs(changes: QueuePairChange[]): Promise<void>;
  /** Resolves to the port. */
  listenByCm(listener: { address: string; secret: Uint8Array }): Promise<number>;
  /** Once, after `listenByCm`. It gives up on the rest when nothing has happened for `patienceMs`. */
  connectByCm(connections: CmConnection[], patienceMs: number): Promise<{ failure?: string; path?: CmPath }[]>;
  /** Makes `connectByCm` resolve soon. */
  giveUpCm(): void;
  createAddressHandles(requests: { domain: number; route: Route }[]): Promise<number>;
  addTcpPeer(peer: { gid: Uint8Array; lid: number; tcpSecret: Uint8Array }): void;
  takeEvents(): DeviceEvent[];
  postWrite(write: RegionKeys & { queuePair: number; address: number; bytes: number; remoteAddress: number }): void;
  takeCompletions(queue: number): { queuePair: number; status: number; vendorCode: number }[];
  createEngine(spec: EngineSpec): Promise<Engine>;
  createClockLink(spec: { isReference: boolean; queuePairs: number[]; address: number; localKey: number }): ClockLink;
  /** Stops the engines and frees everything. */
  close(): Promise<void>;
}

/** See native/engine/clock_link.h. */
export interface ClockLink {
  start(): void;
  comparison(): { rounds: number; offsetNs: number; worstErrorNs: number; broken: boolean };
}

/** See native/engine/spec.h. */
export interface QpSpec {
  queuePair: number;
  sendDepth: number;
  receiveDepth: number;
  slots: number;
  strideBytes: number;
  source: number;
  landing: number;
  exposed: number;
  readable: number;
  receive: number;
  receiveSlots: number;
  receiveBytes: number;
  receiveStrideBytes: number;
  remoteExposed: number;
  remoteReadable: number;
  remoteHasSlots: boolean;
  atomicWords: number;
  servesAtomics: boolean;
  localKeys: number[];
  remoteKeys: number[];
  addressHandle?: number;
  remoteNumber: number;
  qkey: number;
  ownKey: number;
  peerKey: number;
}

export interface CollectiveSpec {
  isRing: boolean;
  steps: number;
  chunks: number;
  channels: number;
  qpOrder: number[];
  receiveDepth: number;
  windowNs: number;
  iterations: number;
}

/** See native/engine/collective.h. */
export interface CollectiveResult {
  iterations: number;
  time: HistogramData;
  validated: number;
  busyNs: number;
  sent: number[];
  sendingNs: number[];
  queued: number[];
  queuedNs: number[];
}

export interface EngineSpec {
  qps: QpSpec[];
  kinds: { opcode: number; sizeBytes: number; share: number; inline: boolean }[];
  loop: 'general' | 'stream' | 'ping' | 'pong' | 'collective';
  collective?: CollectiveSpec;
  pace: 'closed' | 'fixed' | 'uniform' | 'poisson' | 'bursts';
  meanIntervalNs: number;
  maxOutstanding: number;
  batch: number;
  signalEvery: number;
  timeEvery: number;
  randomQps: boolean;
  populate: boolean;
  validate: boolean;
  seed: number;
  bufferNs: number;
  windowNs: number;
  iterations: number;
  maxOperations: number;
  traceCount: number;
  traceAfter: number;
  keepSamples: number;
  readyMessage: boolean;
  separatePoster: boolean;
  shareCores: boolean;
  numaNode?: number;
}

/** See native/engine/failure.h. */
export interface EngineFailure {
  cause:
    | 'post'
    | 'post-receive'
    | 'poll'
    | 'completion'
    | 'receive-completion'
    | 'mismatch'
    | 'immediate'
    | 'backlog'
    | 'gpu-copy';
  queuePairNumber: number;
  code: number;
  vendorCode: number;
  opcode: number;
  sequence: number;
  sizeBytes: number;
  offset: number;
  expected: number;
  found: number;
}

export interface EngineStatus {
  /** WINDOW_END_UNKNOWN until this end has stopped posting and drained. */
  windowEnd: WindowEnd;
  hasIntervals: boolean;
  completed: number;
  outstanding: number;
  neverPosted: number;
  validated: number;
  lateStartNs: number;
  /** See native/engine/saturation.h. */
  saturation: number;
  failedPosts: number;
  failedPolls: number;
  failure?: EngineFailure;
}

/** See native/engine/recorder.h. A series is an initiating QP's index x the number of kinds, plus the kind's. */
export interface EngineInterval {
  stage: Stage;
  index: number;
  startNs: number;
  endNs: number;
  tallies: Float64Array;
  buckets: Uint16Array;
  counts: Uint32Array;
}

export interface BurstOrder {
  dueNs: number;
  cycle: number;
  qpIndex: number;
}

export interface EngineTrace {
  sequence: number;
  qpIndex: number;
  kind: number;
  dueNs: number;
  beforePostNs: number;
  afterPostNs: number;
  /** 0 where the entry was never filled. */
  completedNs: number;
}

export interface Engine {
  readonly threads: number;
  /** Returns an errno. Thread 0 polls, and thread 1 posts. */
  pin(thread: number, cores: number[]): number;
  start(startNs: number): void;
  status(): EngineStatus;
  /** Messages received on each QP. */
  received(): number[];
  /** On each QP, by the final values of its words. See native/engine/atomics.h. */
  atomicsApplied(): number[];
  takeIntervals(): Promise<EngineInterval[]>;
  /** Returns how many it had room for. */
  orderBursts(orders: BurstOrder[]): number;
  takeBurstParts(): BurstParts;
  correctClock(correctionNs: number): void;
  /** Once the window has ended. The samples are a ring that began at index 0. */
  keepsakes(): { trace: EngineTrace[]; samplesNs: number[] };
  /** Only of a collective, once its window has ended. */
  collectiveResult(): CollectiveResult;
  stop(): Promise<void>;
}

export function loadAddon(folder: string = __dirname): Addon {
  // On a host and in a checkout it is beside the agent. A package has only the prebuilt ones.
  const beside = join(folder, 'verbslab.node');
  const prebuilt = join(folder, 'prebuilt', `linux-${process.arch}`, 'verbslab.node');
  const path = existsSync(beside) || !existsSync(prebuilt) ? beside : prebuilt;
  return createRequire(path)(path) as Addon;
}
