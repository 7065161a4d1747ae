// The native engine's part, played on the fluid model: it turns the fabric's rates into the intervals that the agent reads.
import type { Engine, EngineFailure, EngineInterval, EngineSpec, EngineStatus } from '../../agent/addon.ts';
import { sumOf } from '../../src-shared/common/collections.ts';
import { NS_PER_SECOND } from '../../src-shared/common/duration.ts';
import { bucketOf } from '../../src-shared/rdma/traffic/histogram.ts';
import { Stage, WindowEnd } from '../../src-shared/wire/generated/messages.ts';
import { type Fabric, loadOf, nowNs, QpFlow, type Stream } from './fabric.ts';
import { arrives, type ModelQp, patienceNs, RETRY_EXCEEDED } from './queue-pair.ts';

const READ = 4;
const CONSUMES_RECEIVE = [1, 2, 3];
/** What one thread can post and poll. */
const MOST_OPERATIONS_PER_NS = 0.01;
/** Latencies as multiples of the usual one, and the share of operations that take no longer. */
const SPREAD = [
  [0.95, 0.25],
  [1, 0.75],
  [1.05, 0.995],
  [1.5, 1],
];

/** Lays tallies out as native/engine/recorder.h does. */
class Tallies {
  readonly fields: number[] = [];
  readonly buckets: number[] = [];
  readonly counts: number[] = [];

  add(series: number, posted: number, completed: number, usualNs: number): void {
    const first = this.buckets.length;
    let [placed, sumNs, minNs, maxNs] = [0, 0, 0, 0];
    for (const [multiple, upTo] of SPREAD) {
      const count = Math.round(completed * upTo) - placed;
      if (count === 0) continue;
      maxNs = Math.round(usualNs * multiple);
      minNs ||= maxNs;
      sumNs += count * maxNs;
      placed += count;
      this.buckets.push(bucketOf(maxNs));
      this.counts.push(count);
    }
    this.fields.push(series, posted, completed, sumNs, minNs, maxNs, this.buckets.length - first);
  }
}

export class ModelEngine implements Engine {
  readonly threads: number;
  private readonly senders: ModelQp[];
  /** Operations that each QP keeps in flight. */
  private readonly windows: number[];
  private stream: Stream | undefined;
  private open = {
    stage: Stage.STAGE_WARM_UP as Stage,
    index: 0,
    startNs: 0,
    stageStartNs: 0,
    reported: [] as number[],
  };
  private failure: EngineFailure | undefined;
  private stoppedEarly = false;

  /** `queuePairs` are those of `spec`. `clockOffsetNs` is the host's clock less the model's. */
  constructor(
    private readonly spec: EngineSpec,
    private readonly queuePairs: ModelQp[],
    private readonly fabric: Fabric,
    private readonly clockOffsetNs: number,
  ) {
    if (spec.pace === 'bursts') throw new Error('the model cluster has no bursts');
    const sending = spec.qps.filter(({ sendDepth }) => sendDepth > 0);
    this.threads = spec.separatePoster ? 2 : 1;
    this.senders = queuePairs.filter((_qp, place) => spec.qps[place].sendDepth > 0);
    this.windows = sending.map(({ sendDepth }) =>
      this.isPingPong ? 1 : Math.min(sendDepth, spec.maxOutstanding / sending.length),
    );
  }

  private get isPingPong(): boolean {
    return this.spec.loop === 'ping' || this.spec.loop === 'pong';
  }

  pin(): number {
    return 0;
  }

  start(hostStartNs: number): void {
    const { spec, senders } = this;
    if (senders.length === 0) return;
    // Hosts agree on the instant to a nanosecond or two, and each distinct instant costs a solution.
    const startNs = Math.round((hostStartNs - this.clockOffsetNs) / 1000) * 1000;
    const isClosed = spec.pace === 'closed';
    const counts = [
      { fromNs: startNs + spec.bufferNs, operations: spec.iterations },
      { fromNs: startNs, operations: spec.maxOperations },
    ];
    this.stream = {
      flows: senders.map((qp, index) => this.flowOf(qp, this.windows[index])),
      startNs,
      endNs: startNs + spec.windowNs + 2 * spec.bufferNs,
      inLockstep: isClosed && spec.qps.every(({ sendDepth }) => sendDepth === 0 || sendDepth >= spec.maxOutstanding),
      share: isClosed ? this.fabric.drawShare(senders[0].adapter) : 1,
      count: counts.find(({ operations }) => operations > 0),
    };
    const stage = spec.bufferNs > 0 ? Stage.STAGE_WARM_UP : Stage.STAGE_WINDOW;
    this.open = { stage, index: 0, startNs, stageStartNs: startNs, reported: [] };
    this.fabric.add(this.stream);
  }

  private flowOf(qp: ModelQp, window: number): QpFlow {
    const { kinds, pace, meanIntervalNs } = this.spec;
    const load = (reads: boolean) => {
      const parts = kinds.filter(({ opcode }) => (opcode === READ) === reads);
      const mean = (field: 'bytes' | 'packets') =>
        sumOf(parts, ({ sizeBytes, share }) => share * loadOf(sizeBytes, qp.mtuBytes)[field]);
      return { bytes: mean('bytes'), packets: mean('packets') };
    };
    const paceLimit =
      Math.min(MOST_OPERATIONS_PER_NS, pace === 'closed' ? 1 : 1 / meanIntervalNs) / this.senders.length;
    const largestBytes = Math.max(...kinds.map(({ sizeBytes }) => sizeBytes));
    const flow = new QpFlow(
      qp.adapter,
      qp.peer?.adapter ?? qp.adapter,
      qp.label,
      { out: load(false), back: load(!this.isPingPong) },
      (roundTripNs) => Math.min(paceLimit, window / roundTripNs),
      () => arrives(qp, largestBytes),
    );
    flow.gpuPaths = [qp.gpuPath, qp.peer?.gpuPath];
    flow.isEcho = this.spec.loop === 'pong';
    const share = sumOf(kinds, (kind) => (CONSUMES_RECEIVE.includes(kind.opcode) ? kind.share : 0));
    qp.messagesSent = () =>
      flow.isEcho ? (qp.peer?.messagesSent?.() ?? 0) : Math.round(share * flow.operationsAt(nowNs()));
    return flow;
  }

  status(): EngineStatus {
    const { spec, stream } = this;
    this.fabric.catchUp();
    this.lookForFailure();
    const atNs = nowNs();
    const isOver = stream !== undefined && this.isOver(stream);
    const completed = Math.round(sumOf(stream?.flows ?? [], (flow) => flow.operationsAt(atNs)));
    const dueSoFar = stream && spec.pace !== 'closed' ? this.dueAt(stream, Math.min(atNs, stream.endNs)) : 0;
    const ending = stream?.count?.reached ? WindowEnd.WINDOW_END_COUNT : WindowEnd.WINDOW_END_TIME;
    return {
      windowEnd: !isOver ? WindowEnd.WINDOW_END_UNKNOWN : this.stoppedEarly ? WindowEnd.WINDOW_END_STOPPED : ending,
      hasIntervals: this.closedUntilNs() !== undefined,
      completed,
      outstanding: stream && !isOver && atNs > stream.startNs ? Math.round(sumOf(this.windows, (each) => each)) : 0,
      neverPosted: isOver ? Math.max(0, Math.floor(dueSoFar) - completed) : 0,
      validated: spec.validate && !this.failure ? completed : 0,
      lateStartNs: 0,
      saturation: 0,
      failedPosts: 0,
      failedPolls: this.failure?.cause === 'completion' ? 1 : 0,
      failure: this.failure,
    };
  }

  /** Only a later instant shows whether a count was reached at the end. */
  private isOver({ endNs }: Stream): boolean {
    return this.stoppedEarly || nowNs() > endNs;
  }

  private dueAt({ startNs }: Stream, atNs: number): number {
    return (atNs - startNs) / this.spec.meanIntervalNs;
  }

  private lookForFailure(): void {
    const { spec, stream, senders } = this;
    if (!stream || this.failure || this.stoppedEarly || spec.loop === 'pong') return;
    const atNs = nowNs();
    for (let index = 0; index < senders.length; index++) {
      const [qp, flow] = [senders[index], stream.flows[index]];
      // What was in flight when a path died still has to fail, even if the time is up by then.
      const dead = flow.deadSinceNs !== undefined;
      const lost = dead && (atNs > stream.endNs || atNs - Number(flow.deadSinceNs) >= patienceNs(qp));
      const corrupt = spec.validate && (flow.from.corruptsData || flow.to.corruptsData) && flow.operationsAt(atNs) >= 1;
      if (!lost && !corrupt) continue;
      const { opcode, sizeBytes } = spec.kinds[0];
      this.failure = {
        queuePairNumber: qp.number,
        opcode,
        sizeBytes,
        sequence: Math.floor(flow.operationsAt(atNs)),
        cause: lost ? 'completion' : 'mismatch',
        code: lost ? RETRY_EXCEEDED : 0,
        vendorCode: lost ? 0x81 : 0,
        offset: 0,
        expected: 0x55,
        found: 0x54,
      };
      return void this.stop();
    }
  }

  received(): number[] {
    this.fabric.catchUp();
    return this.queuePairs.map(({ peer }) => peer?.messagesSent?.() ?? 0);
  }

  /** No data moves, so there are no final values to check. */
  atomicsApplied = (): number[] => [];

  /** The end of the open interval, once it has come. */
  private closedUntilNs(): number | undefined {
    const { spec, stream, open } = this;
    if (!stream || spec.loop === 'pong' || open.startNs >= stream.endNs) return undefined;
    const stageNs = open.stage === Stage.STAGE_WINDOW ? spec.windowNs : spec.bufferNs;
    const endNs = Math.min(open.startNs + NS_PER_SECOND, open.stageStartNs + stageNs, stream.endNs);
    return endNs < nowNs() || this.stoppedEarly ? endNs : undefined;
  }

  async takeIntervals(): Promise<EngineInterval[]> {
    const intervals: EngineInterval[] = [];
    for (let endNs = this.closedUntilNs(); endNs !== undefined; endNs = this.closedUntilNs()) {
      const { stage, index, startNs, stageStartNs } = this.open;
      const { fields, buckets, counts } = this.tally(this.stream as Stream, endNs);
      intervals.push({
        stage,
        index,
        startNs: startNs + this.clockOffsetNs,
        endNs: endNs + this.clockOffsetNs,
        tallies: Float64Array.from(fields),
        buckets: Uint16Array.from(buckets),
        counts: Uint32Array.from(counts),
      });
      const stageIsOver =
        endNs - stageStartNs >= (stage === Stage.STAGE_WINDOW ? this.spec.windowNs : this.spec.bufferNs);
      this.open = stageIsOver
        ? { stage: (stage + 1) as Stage, index: 0, startNs: endNs, stageStartNs: endNs, reported: [] }
        : { ...this.open, index: index + 1, startNs: endNs };
    }
    return intervals;
  }

  private tally(stream: Stream, endNs: number): Tallies {
    const { spec, open } = this;
    const tallies = new Tallies();
    // Rounding a running sum keeps the stage's whole count exact.
    let [sum, series, operations] = [0, 0, 0];
    const behind = Math.max(0, this.dueAt(stream, endNs) - sumOf(stream.flows, (flow) => flow.operationsAt(endNs)));
    const waitNs = spec.pace === 'closed' ? 0 : Math.floor(behind) * spec.meanIntervalNs;
    for (const [place, flow] of stream.flows.entries()) {
      const upToEnd = flow.operationsAt(endNs);
      const gapNs = (endNs - open.startNs) / (upToEnd - flow.operationsAt(open.startNs));
      // In closed loop, Little's law.
      const wholeNs = spec.pace === 'closed' ? this.windows[place] * gapNs : flow.roundTripNs + waitNs;
      const inFlight = Math.ceil(this.windows[place]);
      const moreInFlight = (open.startNs === stream.startNs ? inFlight : 0) - (endNs === stream.endNs ? inFlight : 0);
      for (const [kind, { share }] of spec.kinds.entries()) {
        const before = Math.round(sum);
        sum += share * (upToEnd - flow.operationsAt(open.stageStartNs));
        const completed = Math.max(0, Math.round(sum) - before - (open.reported[series] ?? 0));
        open.reported[series] = (open.reported[series] ?? 0) + completed;
        operations += completed;
        const usualNs = Number.isFinite(wholeNs) ? wholeNs : flow.roundTripNs;
        tallies.add(
          series++,
          completed + (kind === 0 ? moreInFlight : 0),
          completed,
          usualNs / (this.isPingPong ? 2 : 1),
        );
      }
    }
    if (spec.pace === 'closed') return tallies;
    // Post to completion, and due to post. A backlog fills the send queues first, unless the thread cannot post it.
    const roomNs = (sumOf(this.windows, (each) => each) * (endNs - open.startNs)) / Math.max(1, operations);
    const isThreadBound = operations > 0.99 * MOST_OPERATIONS_PER_NS * (endNs - open.startNs);
    const queuedNs = isThreadBound ? 0 : Math.min(waitNs, roomNs);
    tallies.add(series, 0, operations, stream.flows[0].roundTripNs + queuedNs);
    tallies.add(series + 1, 0, operations, 100 + waitNs - queuedNs);
    return tallies;
  }

  async stop(): Promise<void> {
    if (!this.stream) return;
    this.fabric.catchUp();
    this.stoppedEarly ||= !this.isOver(this.stream);
    this.fabric.remove(this.stream);
  }

  keepsakes() {
    return { trace: [], samplesNs: [] };
  }

  collectiveResult(): never {
    throw new Error('a collective has an engine of its own');
  }

  // Only an engine with bursts is asked these.
  orderBursts = () => 0;
  takeBurstParts = () => ({ cycle: [], dueNs: [], tookNs: [] });
  correctClock = () => {};
}
