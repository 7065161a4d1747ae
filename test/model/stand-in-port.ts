// A stand-in's port during one run: its path tests, its QPs, and the engines of the patterns that it plays a part in.
import { creationProblem, explained } from '../../agent/call-errors.ts';
import { routeOf as addressOf, type End, settle } from '../../agent/connect/connect.ts';
import { deadPath, narrowPath, PATIENCE } from '../../agent/connect/path-test.ts';
import { openPort, type Port } from '../../agent/connect/port.ts';
import { statusInWords } from '../../agent/connect/problems.ts';
import { chooseGpu } from '../../agent/memory/gpu-choice.ts';
import { allocateOnGpu, registerOnGpu } from '../../agent/memory/gpu-regions.ts';
import { type ConnectedQp, engineSpecFor } from '../../agent/traffic/engine-spec.ts';
import { PatternRun } from '../../agent/traffic/pattern-run.ts';
import { entryOf, sumOf } from '../../src-shared/common/collections.ts';
import type { PortTraffic } from '../../src-shared/model/probes/port-checks.ts';
import { layOutEnd } from '../../src-shared/rdma/traffic/buffer-layout.ts';
import { consumesReceive, transportOf, transportsByName } from '../../src-shared/rdma/traffic/traits.ts';
import type {
  GpuPlan,
  GpuUse,
  PathResult,
  PatternPlan,
  QueuePairAttributes,
} from '../../src-shared/wire/generated/messages.ts';
import { toWire } from '../../src-shared/wire/status.ts';
import type { Network } from './addon.ts';
import type { ModelAgent } from './agent.ts';
import type { CounterTable, Totals } from './boards.ts';
import { modelEngineFor } from './collective.ts';
import { gpusByOrdinal, pathBetween } from './gpus.ts';
import { type Adapter, gidsOf } from './hardware.ts';
import { arrives, crossesRouter, labelOf, leadsTo, type ModelQp, RETRY_EXCEEDED } from './queue-pair.ts';
import { routeOf } from './routes.ts';
import { counterNamesOf } from './sysfs.ts';

const READ_DEPTH = 16;
const NO_MEMORY = { domain: 0, address: 0, keys: [] };
/** The run watches the links itself. */
const QUIET_DEVICE = { takeEvents: () => [] } as unknown as Port['device'];

export type Place = Pick<Port, 'choice' | 'inventory' | 'followerId' | 'group'>;

/** Rejects as the agent's own code does, for a port that `StandInPort.of` turned down. */
export async function refusalAt({ agentHost }: ModelAgent, place: Place, queuePairs: number): Promise<void> {
  const { device } = await openPort(agentHost.addon, place, {}, undefined);
  const queues = { sendQueue: 0, receiveQueue: 0, sendDepth: 1, receiveDepth: 1 };
  await device
    .createQueuePairs([{ domain: 0, qpType: transportsByName.RC.qpType, inlineBytes: 0, ...queues }])
    .catch(explained((error) => creationProblem(error, 'queue pairs', queuePairs, place.inventory)));
  throw new Error(`Stand-ins cannot use ${place.choice.device}.`);
}

export class StandInPort {
  readonly port: Port & { attributes: QueuePairAttributes };
  /** By pattern, peer and QP id. */
  private readonly queuePairs = new Map<number, Map<number, Map<number, ModelQp>>>();
  /** Senders whose GIDs are of one version and scope fare alike, on the same side of a router. */
  private readonly leadsHere = [new Map<string, boolean>(), new Map<string, boolean>()];
  private readonly gidKind: string;
  readonly totalsAtStart: Totals;
  gpu: GpuUse | null = null;

  private constructor(
    readonly adapter: Adapter,
    { choice, inventory, followerId, group }: Place,
    gid: { raw: string; type: string },
    private readonly network: Network,
  ) {
    this.totalsAtStart = network.fabric.totalsOf(adapter);
    this.gidKind = `${gid.type} ${gid.raw.slice(0, 4)}`;
    const attributes = {
      gid: Buffer.from(gid.raw, 'hex'),
      lid: adapter.lid,
      mtuBytes: choice.mtuBytes,
      linkLayer: choice.linkLayer,
      grhRequired: adapter.linkLayer === 'ethernet',
      initiatorReadDepth: READ_DEPTH,
      responderReadDepth: READ_DEPTH,
      addr: 0,
    } as QueuePairAttributes;
    this.port = { choice, inventory, followerId, group, attributes, device: QUIET_DEVICE, maxMessageBytes: 2 ** 30 };
  }

  /** Undefined for a port that cannot be opened, or cannot make an RC QP. */
  static of({ host }: ModelAgent, place: Place, network: Network): StandInPort | undefined {
    const adapter = host.adapters.find(({ onBus, name }) => onBus && name === place.choice.device);
    const gid = adapter && gidsOf(adapter)[place.choice.gidIndex];
    if (!gid || adapter.cannotOpen || adapter.outOfQueuePairs || adapter.elsewhere || adapter.linkLayer === 'none')
      return undefined;
    return new StandInPort(adapter, place, gid, network);
  }

  /** Chooses and registers as the agent does, and resolves to its warnings. */
  async takeGpu({ agentHost: { addon }, host }: ModelAgent, plan: GpuPlan, bytes: number) {
    const { choice } = this.port;
    const chosen = await chooseGpu(addon, this.port, plan);
    const device = await addon.openDevice({ name: choice.device });
    const request = { domain: 0, address: await allocateOnGpu(device, chosen, bytes), bytes, relaxedOrdering: false };
    this.gpu = (await registerOnGpu({ ...this.port, device }, chosen, [request], bytes)).gpu;
    const gpuPath = pathBetween(this.adapter, gpusByOrdinal(host, chosen.kind)[chosen.ordinal]);
    for (const byPeer of this.queuePairs.values())
      for (const byId of byPeer.values()) for (const qp of byId.values()) qp.gpuPath = gpuPath;
    return chosen.warnings;
  }

  testPathTo(peer: StandInPort): PathResult {
    const { port } = this;
    const [peerId, remote] = [peer.port.followerId, peer.port.attributes];
    const qp = this.newQp(0);
    this.aim(qp, peer, peer.newQp(0));
    const { mtuBytes } = qp;
    const smallArrived =
      arrives(qp, 1) && routeOf(this.adapter, peer.adapter, 0, this.network.fabric.seed) !== undefined;
    const fullSizeArrived = smallArrived && arrives(qp, mtuBytes);
    const problem = fullSizeArrived
      ? null
      : toWire(
          (smallArrived ? narrowPath : deadPath)(
            port,
            { peerId, remote, mtuBytes },
            statusInWords(RETRY_EXCEEDED, 0x81),
          ),
        );
    return { peerId, mtuBytes, smallArrived, fullSizeArrived, problem };
  }

  /** What its byte counters have counted in this run, for the leader's check of the payload. */
  countedBytes(): PortTraffic {
    const totals = this.network.fabric.totalsOf(this.adapter);
    const tables = Object.entries<CounterTable | undefined>({ ...counterNamesOf(this.adapter) });
    const [sent, received] = (['sentBytes', 'receivedBytes'] as const).map((total) => {
      const rise = Math.round(totals[total] - this.totalsAtStart[total]);
      for (const [family, table = {}] of tables) {
        const name = Object.keys(table).find((one) => table[one]?.[0] === total);
        if (name) return { counters: [`${family}.${name}`], rise };
      }
      return undefined;
    });
    return { sent, received };
  }

  createQueuePairs({ patternId, queuePairs }: PatternPlan): void {
    const byPeer = entryOf(this.queuePairs, patternId, () => new Map());
    for (const { peerId, queuePairId } of queuePairs)
      entryOf(byPeer, peerId, () => new Map()).set(queuePairId, this.newQp(++this.network.lastNumber));
  }

  /** Undefined for a target of only WRITEs and READs, which has nothing to do. `ports` are by follower id. */
  runOf(pattern: PatternPlan, ports: readonly StandInPort[], seed: number, reachedPeers: Set<number>) {
    const { port } = this;
    const { patternId, queuePairs, operations, pingPong } = pattern;
    if (!pingPong && !queuePairs.some((qp) => qp.isInitiator) && !operations.some(({ op }) => consumesReceive(op)))
      return undefined;
    if (pattern.maxOutstanding === 0 && !pingPong) throw new Error('Stand-ins need a closed-loop limit above 0.');
    const own: ModelQp[] = [];
    const ends = queuePairs.map((config, id): ConnectedQp => {
      const { peerId, queuePairId } = config;
      const peer = ports[peerId];
      const qp = this.qpOf(patternId, peerId, queuePairId);
      const theirs = peer.qpOf(patternId, port.followerId, queuePairId);
      const layout = layOutEnd(pattern, config);
      const link = settle(port, pattern as unknown as End, peer.port.attributes);
      const { sendDepth, receiveDepth } = layout;
      const end = {
        patternId,
        queuePairId,
        peerId,
        config,
        layout,
        queuePair: { id, number: qp.number, sendDepth, receiveDepth, inlineBytes: pattern.inlineBytes },
        memory: NO_MEMORY,
        exposedOffset: 0,
        transport: transportOf(pattern.transport),
        firstFlowLabel: pattern.firstFlowLabel,
        ...link,
      };
      this.aim(qp, peer, theirs);
      qp.timeout = link.timeout;
      qp.retries = 7;
      qp.label = labelOf(addressOf(port, end, end), qp.number, theirs.number);
      own.push(qp);
      return end;
    });
    const capacity = sumOf(ends, ({ layout }) => layout.sendDepth);
    const maxOutstanding = Math.min(capacity, pattern.maxOutstanding || capacity);
    const connected = { pattern, ends, maxOutstanding, completionQueues: ends.length, sharedReceiveQueues: 0 };
    const spec = engineSpecFor(port, connected, { seed, shareCores: false });
    const engine = modelEngineFor(spec, own, this.network.fabric, 0);
    return new PatternRun({ port, connected, spec, engine, cores: [], nearThreads: 0, reachedPeers });
  }

  private qpOf(patternId: number, peerId: number, queuePairId: number): ModelQp {
    return this.queuePairs.get(patternId)?.get(peerId)?.get(queuePairId) as ModelQp;
  }

  private newQp(number: number): ModelQp {
    const { pkeyIndex, mtuBytes } = this.port.choice;
    const { timeout, retries } = PATIENCE;
    return {
      adapter: this.adapter,
      number,
      sendQueue: 0,
      pkeyIndex,
      mtuBytes,
      timeout,
      retries,
      label: 0,
      peer: undefined,
    };
  }

  private aim(qp: ModelQp, peer: StandInPort, theirs: ModelQp): void {
    const known = peer.leadsHere[Number(crossesRouter(this.adapter, peer.adapter))];
    if (!known.has(this.gidKind)) {
      const { gid, lid } = peer.port.attributes;
      const global = { gid, gidIndex: this.port.choice.gidIndex, hopLimit: 1, trafficClass: 0, flowLabel: 0 };
      known.set(this.gidKind, leadsTo({ port: 1, lid, serviceLevel: 0, global }, this.adapter, peer.adapter));
    }
    qp.peer = known.get(this.gidKind) ? theirs : undefined;
    qp.mtuBytes = Math.min(qp.mtuBytes, peer.port.choice.mtuBytes);
  }
}
