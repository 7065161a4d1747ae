// What the native addon would be on a host of the model.
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { getSystemErrorMap } from 'node:util';
import type {
  Addon,
  CmConnection,
  Device,
  DeviceEvent,
  Engine,
  EngineSpec,
  QueuePairChange,
  QueuePairRequest,
  Route,
} from '../../agent/addon.ts';
import { deriveSeed } from '../../src-shared/common/seeds.ts';
import { transportsByName } from '../../src-shared/rdma/traffic/traits.ts';
import { modelEngineFor } from './collective.ts';
import { type Fabric, nowNs } from './fabric.ts';
import { GPU_MODELS, gpusByOrdinal, pathBetween, registrationErrno } from './gpus.ts';
import { type Adapter, type Gpu, type Host, isUp } from './hardware.ts';
import { arrives, labelOf, leadsTo, type ModelQp, patienceNs, RETRY_EXCEEDED } from './queue-pair.ts';
import { canReach, routeOf } from './routes.ts';
import { ethtoolCounters } from './sysfs.ts';
import { allowedCores, listedAdapter, listedAdapters } from './verbs-view.ts';

/** Assumed, so that set-up takes time on the model's clock. Making, connecting and freeing a QP each take `queuePair`. */
export const COST_MS = { open: 10, queuePair: 1 };
export const PORT_EVENTS = { active: 9, error: 10 };
const MOST_INLINE_BYTES = 828;
/** As mlx5, whatever max_qp_wr says. */
const MOST_SEND_DEPTH = 8192;
const ETHTOOL_NAME_BYTES = 32;
const CM_PORT = 40_000;
const [HOST_ADDRESS, GPU_ADDRESS] = [2 ** 40, 2 ** 45];

/** What all the hosts' addons share. */
export interface Network {
  fabric: Fabric;
  queuePairs: Map<number, ModelQp>;
  lastNumber: number;
}

function refusal(call: string, errno: keyof typeof constants.errno, words: string): Error {
  return Object.assign(new Error(`${call}: ${words}`), { errno: constants.errno[errno], item: 0 });
}

class ModelDevice implements Device {
  readonly adapter: Device['adapter'];
  readonly tcpSecret = new Uint8Array();
  private readonly queuePairs: ModelQp[] = [];
  private readonly routes: Route[] = [];
  private readonly engines: Engine[] = [];
  private writes: { queuePair: number; status: number; vendorCode: number; doneNs: number }[] = [];
  private objects = 0;
  private onGpu: { gpu: Gpu; bytes: number } | undefined;
  private seen: { linkDowns: number; up: boolean };

  constructor(
    private readonly own: Adapter,
    private readonly network: Network,
    private readonly clockOffsetNs: number,
    /** The node that its set-up thread runs on. */
    private readonly numaNode: number,
  ) {
    this.adapter = listedAdapter(own);
    this.seen = { linkDowns: own.linkDowns, up: isUp(own) };
  }

  private number(count: number): number {
    this.objects += count;
    return this.objects - count;
  }

  async allocateBuffer({ bytes, gpuKind, gpuOrdinal = 0 }: Parameters<Device['allocateBuffer']>[0]) {
    if (!gpuKind) return HOST_ADDRESS;
    this.onGpu = { gpu: gpusByOrdinal(this.own.host, gpuKind)[gpuOrdinal], bytes };
    return GPU_ADDRESS;
  }

  async registerRegions(requests: Parameters<Device['registerRegions']>[0]) {
    const { address, dmaBuf = false } = requests[0] ?? { address: 0 };
    const errno =
      this.onGpu && address >= GPU_ADDRESS && registrationErrno(this.own, this.onGpu.gpu, this.onGpu.bytes, dmaBuf);
    if (!errno) return requests.map(() => ({ localKey: 1, remoteKey: 1 }));
    const words = getSystemErrorMap().get(-errno)?.[1];
    throw Object.assign(new Error(`${dmaBuf ? 'ibv_reg_dmabuf_mr' : 'ibv_reg_mr'}: ${words}`), { errno, item: 0 });
  }

  allocateDomains = async (count: number) => this.number(count);
  createCompletionQueues = async (requests: unknown[]) => this.number(requests.length);
  createSharedReceiveQueues = async (requests: unknown[]) => this.number(requests.length);
  createAddressHandles = async (requests: { route: Route }[]) =>
    this.routes.push(...requests.map(({ route }) => route)) - requests.length;

  async createQueuePairs(requests: QueuePairRequest[]) {
    const { own, network } = this;
    await sleep(COST_MS.queuePair * requests.length);
    return requests.map(({ qpType, sendQueue, sendDepth, receiveDepth, inlineBytes }) => {
      const isUc = qpType === transportsByName.UC.qpType;
      if ((own.linkLayer === 'none' && qpType !== transportsByName.UD.qpType) || (own.basicVerbs && isUc))
        throw refusal('ibv_create_qp', 'EOPNOTSUPP', 'Operation not supported');
      if (own.outOfQueuePairs) throw refusal('ibv_create_qp', 'ENOMEM', 'Cannot allocate memory');
      if (inlineBytes > MOST_INLINE_BYTES) throw refusal('ibv_create_qp', 'EINVAL', 'Invalid argument');
      if (sendDepth > MOST_SEND_DEPTH) throw refusal('ibv_create_qp', 'EINVAL', 'Invalid argument');
      const number = ++network.lastNumber;
      const qp = {
        adapter: own,
        number,
        sendQueue,
        pkeyIndex: 0,
        mtuBytes: own.mtuBytes,
        timeout: 14,
        retries: 7,
        label: 0,
        gpuPath: this.onGpu && pathBetween(own, this.onGpu.gpu),
      };
      network.queuePairs.set(number, qp);
      return {
        id: this.queuePairs.push(qp) - 1,
        number,
        sendDepth,
        receiveDepth,
        inlineBytes,
        numaNode: this.numaNode,
      };
    });
  }

  async modifyQueuePairs(changes: QueuePairChange[]): Promise<void> {
    await sleep(COST_MS.queuePair * changes.filter(({ state }) => state === 'rtr').length);
    for (const { queuePair, route, remoteNumber, pkeyIndex, mtuBytes, timeout, retries } of changes) {
      const qp = this.queuePairs[queuePair];
      qp.pkeyIndex = pkeyIndex ?? qp.pkeyIndex;
      qp.mtuBytes = mtuBytes ?? qp.mtuBytes;
      qp.timeout = timeout ?? qp.timeout;
      qp.retries = retries ?? qp.retries;
      if (route) this.aim(qp, route, remoteNumber ?? 0);
    }
  }

  listenByCm = async () => CM_PORT;
  giveUpCm = () => {};

  async connectByCm(connections: CmConnection[]) {
    await sleep(COST_MS.queuePair * connections.length);
    return connections.map(
      ({ queuePair, peerAddress, remoteNumber, typeOfService, serviceLevel, flowLabel, ...rest }) => {
        const qp = this.queuePairs[queuePair];
        const peer = this.network.queuePairs.get(remoteNumber);
        const isThere = peer?.adapter.addresses.some((cidr) => cidr.startsWith(`${peerAddress}/`));
        if (!peer || !isThere || !canReach(this.own, peer.adapter)) return { failure: 'RDMA_CM_EVENT_UNREACHABLE' };
        const { mtuBytes, timeout, retries } = rest;
        Object.assign(qp, {
          peer,
          mtuBytes,
          timeout,
          retries,
          label: flowLabel || deriveSeed(qp.number, remoteNumber),
        });
        return this.own.iwarp ? {} : { path: { mtuBytes, trafficClass: typeOfService, serviceLevel, pkeyIndex: 0 } };
      },
    );
  }

  private aim(qp: ModelQp, route: Route, remoteNumber: number): void {
    if (this.own.elsewhere) throw refusal('ibv_modify_qp', 'ENODEV', 'No such device');
    if (this.own.iwarp) throw refusal('ibv_modify_qp', 'EINVAL', 'Invalid argument');
    const peer = this.network.queuePairs.get(remoteNumber);
    qp.peer = peer && leadsTo(route, this.own, peer.adapter) ? peer : undefined;
    qp.label = labelOf(route, qp.number, remoteNumber);
  }

  takeEvents(): DeviceEvent[] {
    const { own, seen } = this;
    if (own.linkDowns === seen.linkDowns && seen.up === isUp(own)) return [];
    this.seen = { linkDowns: own.linkDowns, up: isUp(own) };
    const types = [own.linkDowns > seen.linkDowns && PORT_EVENTS.error, isUp(own) && PORT_EVENTS.active];
    return types.flatMap((type) => (type ? [{ type, port: 1 }] : []));
  }

  postWrite({ queuePair, bytes }: { queuePair: number; bytes: number }): void {
    const qp = this.queuePairs[queuePair];
    const route =
      qp.peer && arrives(qp, bytes) && routeOf(this.own, qp.peer.adapter, qp.label, this.network.fabric.seed);
    this.writes.push(
      route
        ? { queuePair, status: 0, vendorCode: 0, doneNs: nowNs() + 2 * route.latencyNs }
        : { queuePair, status: RETRY_EXCEEDED, vendorCode: 0x81, doneNs: nowNs() + patienceNs(qp) },
    );
  }

  takeCompletions(queue: number) {
    const atNs = nowNs();
    const isDone = ({ queuePair, doneNs }) => doneNs <= atNs && this.queuePairs[queuePair].sendQueue === queue;
    const done = this.writes.filter(isDone);
    this.writes = this.writes.filter((write) => !isDone(write));
    return done;
  }

  async createEngine(spec: EngineSpec): Promise<Engine> {
    const queuePairs = spec.qps.map(({ queuePair, addressHandle, remoteNumber }) => {
      const qp = this.queuePairs[queuePair];
      if (addressHandle !== undefined) this.aim(qp, this.routes[addressHandle], remoteNumber);
      return qp;
    });
    const engine = modelEngineFor(spec, queuePairs, this.network.fabric, this.clockOffsetNs);
    this.engines.push(engine);
    return engine;
  }

  createClockLink(): never {
    throw new Error('the model cluster has no bursts');
  }

  addTcpPeer(): never {
    throw new Error('the model cluster has no tcp device');
  }

  async close(): Promise<void> {
    for (const engine of this.engines) await engine.stop();
    for (const { number } of this.queuePairs) this.network.queuePairs.delete(number);
    await sleep(COST_MS.queuePair * this.queuePairs.length);
  }
}

export function modelAddon(host: Host, network: Network): Addon {
  // Each host was booted at a time of its own.
  const clockOffsetNs = (host.index + 1) * 1_000_000_007;
  return {
    nowNs: () => nowNs() + clockOffsetNs,
    allowedCores: () => allowedCores(host),
    listAdapters: () => (host.driverStuck ? new Promise(() => {}) : Promise.resolve(listedAdapters(host))),
    takesDmaBuf: async () => true,
    listGpus: async (kind) =>
      gpusByOrdinal(host, kind).map(({ address }) => ({
        address: address.toUpperCase(),
        name: GPU_MODELS[host.gpu as 'amd'],
      })),
    async openDevice({ name, nearCores = [0] }) {
      await sleep(COST_MS.open);
      const adapter = host.adapters.find((one) => one.onBus && one.name === name);
      if (!adapter) throw refusal('ibv_open_device', 'ENODEV', 'No such device');
      if (adapter.cannotOpen) throw refusal('ibv_open_device', 'EACCES', 'Permission denied');
      return new ModelDevice(adapter, network, clockOffsetNs, Math.floor((2 * nearCores[0]) / host.cores));
    },
    // The drivers' own counters tell of the model's flaps.
    carrierDowns: () => Promise.reject(refusal('RTM_GETLINK', 'EOPNOTSUPP', 'Operation not supported')),
    async interfaceStatistics(interfaceName) {
      const counters = ethtoolCounters(host, interfaceName, (adapter) => network.fabric.totalsOf(adapter));
      if (!counters) throw refusal('SIOCETHTOOL', 'ENODEV', 'No such device');
      return {
        names: Buffer.from(counters.map(([name]) => name.padEnd(ETHTOOL_NAME_BYTES, '\0')).join(''), 'latin1'),
        values: Buffer.from(BigUint64Array.from(counters, ([, count]) => BigInt(count)).buffer),
      };
    },
  };
}
