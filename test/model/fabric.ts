// Traffic as a fluid. Rates stay as they are until a stream starts or ends or the hardware changes, so any instant's
// figures are worked out when someone asks, and time costs nothing.
import { entryOf, sumOf } from '../../src-shared/common/collections.ts';
import { deriveSeed } from '../../src-shared/common/seeds.ts';
import { NO_TOTALS, type Totals } from './boards.ts';
import type { Adapter, GpuPath, Link } from './hardware.ts';
import { type Flow, maxMinShares } from './max-min.ts';
import { overheadOf, routeOf } from './routes.ts';

const PACKETS_PER_MARK = 100;

export const nowNs = () => Math.round(performance.now() * 1e6);

/** What an average operation moves in one direction. */
export interface Load {
  bytes: number;
  packets: number;
}

/** From `fromNs` on, at one rate. The counts are those at `fromNs`. */
interface Segment {
  fromNs: number;
  operations: number;
  heldBack: number;
  perNs: number;
  isHeldBack: boolean;
}

/** One QP's traffic. `out` goes from its initiator to its target, and `back` is what it READs or is answered. */
export class QpFlow {
  /** Since when nothing has got through, if that is so. */
  deadSinceNs: number | undefined;
  roundTripNs = 0;
  /** Of each end whose buffers are in a GPU. */
  gpuPaths: [from?: GpuPath, to?: GpuPath] = [];
  /** A ping-pong's answers, whose bytes the pinger's flow carries. It takes no link and moves no counter. */
  isEcho = false;
  private readonly segments: Segment[] = [];

  constructor(
    readonly from: Adapter,
    readonly to: Adapter,
    readonly label: number,
    readonly load: { out: Load; back: Load },
    /** The most operations a nanosecond that its window or its pace allows. */
    readonly limit: (roundTripNs: number) => number,
    /** Whether the two ends' settings let its packets through. */
    readonly isAccepted: () => boolean = () => true,
  ) {}

  get perNs(): number {
    return this.segments.at(-1)?.perNs ?? 0;
  }

  operationsAt(atNs: number): number {
    const segment = this.segmentAt(atNs);
    return segment ? segment.operations + segment.perNs * (atNs - segment.fromNs) : 0;
  }

  /** Those of them that a full link beyond the sender's port held back. */
  heldBackAt(atNs: number): number {
    const segment = this.segmentAt(atNs);
    return segment ? segment.heldBack + (segment.isHeldBack ? segment.perNs * (atNs - segment.fromNs) : 0) : 0;
  }

  setRate(fromNs: number, perNs: number, isHeldBack = false): void {
    if (perNs === this.perNs && isHeldBack === this.segments.at(-1)?.isHeldBack) return;
    const [operations, heldBack] = [this.operationsAt(fromNs), this.heldBackAt(fromNs)];
    this.segments.push({ fromNs, operations, heldBack, perNs, isHeldBack });
  }

  private segmentAt(atNs: number): Segment | undefined {
    let index = this.segments.length - 1;
    while (index >= 0 && this.segments[index].fromNs > atNs) index--;
    return index < 0 ? undefined : this.segments[index];
  }
}

/** One sender's QPs. */
export interface Stream {
  flows: QpFlow[];
  startNs: number;
  /** The fabric brings it forward when the count is reached. */
  endNs: number;
  /** The QPs share one window, so the slowest sets the pace of all. */
  inLockstep?: boolean;
  /** What noise leaves of its rate. */
  share: number;
  count?: { fromNs: number; operations: number; reached?: boolean };
}

export interface Pair {
  from: Adapter;
  to: Adapter;
  /** One QP for each. */
  labels: readonly number[];
  gpuPaths?: QpFlow['gpuPaths'];
}

export function loadOf(sizeBytes: number, mtuBytes: number): Load {
  return { bytes: sizeBytes, packets: Math.ceil(sizeBytes / mtuBytes) };
}

export class Fabric {
  /** When the hardware last changed. */
  changedAtNs = Number.NEGATIVE_INFINITY;
  private readonly streams = new Set<Stream>();
  private readonly flowsAt = new Map<Adapter, Set<QpFlow>>();
  /** Of flows that are over. */
  private readonly settled = new Map<Adapter, Totals>();
  private readonly lastRead = new Map<Adapter, { atNs: number; totals: Totals }>();
  private readonly draws = new Map<Adapter, number>();
  private nextChangeNs = Number.POSITIVE_INFINITY;

  constructor(
    readonly seed: number,
    private readonly noise: number,
  ) {}

  /** What noise leaves of the next measurement that this adapter sends. */
  drawShare(adapter: Adapter): number {
    const draw = this.draws.get(adapter) ?? 0;
    this.draws.set(adapter, draw + 1);
    const [u, v] = [0, 1].map((part) => (deriveSeed(this.seed, adapter.id, draw, part) + 1) / 2 ** 32);
    return Math.max(0, 1 - this.noise * Math.abs(Math.sqrt(-2 * Math.log(u)) * Math.cos(2 * Math.PI * v)));
  }

  /** Each pair's payload in Gb/s when all send large messages at once. It takes no time and moves no counter. */
  measure(pairs: readonly Pair[]): number[] {
    return this.measureEachQp(pairs).map((rates) => sumOf(rates, (gbps) => gbps));
  }

  measureEachQp(pairs: readonly Pair[]): number[][] {
    const streams = pairs.map(({ from, to, labels, gpuPaths = [] }) => {
      const load = { out: loadOf(65_536, Math.min(from.mtuBytes, to.mtuBytes)), back: loadOf(0, 1) };
      const flows = labels.map((label) => new QpFlow(from, to, label, load, () => Number.POSITIVE_INFINITY));
      for (const flow of flows) flow.gpuPaths = gpuPaths;
      return { flows, startNs: 0, endNs: 1, share: this.drawShare(from) };
    });
    this.share(streams, 0);
    return streams.map(({ flows }) => flows.map(({ perNs, load }) => perNs * load.out.bytes * 8));
  }

  add(stream: Stream): void {
    this.catchUp();
    this.streams.add(stream);
    for (const flow of stream.flows) {
      for (const end of [flow.from, flow.to]) entryOf(this.flowsAt, end, () => new Set()).add(flow);
    }
    this.nextChangeNs = Math.min(this.nextChangeNs, stream.startNs);
  }

  /** Ends it now, unless it is over. */
  remove(stream: Stream): void {
    this.catchUp();
    if (!this.streams.delete(stream)) return;
    const atNs = nowNs();
    if (stream.endNs >= atNs) this.nextChangeNs = atNs;
    stream.endNs = Math.min(stream.endNs, atNs);
    for (const flow of stream.flows) {
      flow.setRate(atNs, 0);
      for (const end of new Set([flow.from, flow.to])) {
        addFlow(
          entryOf(this.settled, end, () => ({ ...NO_TOTALS })),
          end,
          flow,
          atNs,
        );
        this.flowsAt.get(end)?.delete(flow);
      }
    }
  }

  /** For a change to the hardware, which holds from now on. */
  change<Result>(work: () => Result): Result {
    this.catchUp();
    this.nextChangeNs = this.changedAtNs = nowNs();
    this.lastRead.clear();
    return work();
  }

  /** Works out every rate up to now. Changes at this very instant wait, so that thousands of them cost one solution. */
  catchUp(): void {
    for (const untilNs = nowNs(); this.nextChangeNs < untilNs; ) this.solve(this.nextChangeNs);
  }

  totalsOf(adapter: Adapter): Totals {
    const atNs = nowNs();
    const known = this.lastRead.get(adapter);
    if (known?.atNs === atNs) return known.totals;
    this.catchUp();
    const totals = { ...NO_TOTALS, ...this.settled.get(adapter), linkDowns: adapter.linkDowns };
    for (const flow of this.flowsAt.get(adapter) ?? []) addFlow(totals, adapter, flow, atNs);
    this.lastRead.set(adapter, { atNs, totals });
    return totals;
  }

  private solve(atNs: number): void {
    const running: Stream[] = [];
    this.nextChangeNs = Number.POSITIVE_INFINITY;
    const expect = (changeNs: number) => {
      if (changeNs > atNs) this.nextChangeNs = Math.min(this.nextChangeNs, changeNs);
    };
    for (const stream of this.streams) {
      if (stream.count && atNs <= stream.endNs && leftOfCount(stream, atNs) < 1e-3) {
        stream.count.reached = true;
        stream.endNs = atNs;
      }
      if (atNs >= stream.endNs) for (const flow of stream.flows) flow.setRate(atNs, 0);
      else if (atNs >= stream.startNs) running.push(stream);
      expect(stream.startNs);
      expect(stream.endNs);
    }
    this.share(running, atNs);
    for (const stream of running) {
      if (!stream.count) continue;
      const lastsNs = leftOfCount(stream, atNs) / sumOf(stream.flows, ({ perNs }) => perNs);
      expect(atNs < stream.count.fromNs ? stream.count.fromNs : atNs + Math.ceil(lastsNs));
    }
  }

  /** Links are shared by bits on the wire, so that is the unit of a demand. */
  private share(streams: readonly Stream[], atNs: number): void {
    const wishes = streams.flatMap(({ flows, inLockstep, share }) => {
      const each = flows.map((flow) => this.wishOf(flow, atNs));
      return (inLockstep ? [each] : each.map((one) => [one])).map((parts) => ({
        parts,
        share,
        demand: Math.min(...parts.map(({ demand }) => demand)),
        uses: parts.length === 1 ? parts[0].uses : parts.flatMap(({ uses }) => uses),
      }));
    });
    for (const [index, { rate, bottleneck }] of maxMinShares(wishes).entries()) {
      for (const { flow, bits, beyond } of wishes[index].parts) {
        flow.setRate(atNs, (rate * wishes[index].share) / bits, beyond.includes(bottleneck as Link));
      }
    }
  }

  private wishOf(flow: QpFlow, atNs: number): Flow<Link> & { flow: QpFlow; bits: number; beyond: Link[] } {
    const { from, to, label, load } = flow;
    const bitsOf = ({ bytes, packets }: Load) => 8 * (bytes + packets * overheadOf(from).wireBytes);
    const bits = bitsOf(load.out) + bitsOf(load.back);
    const out = flow.isAccepted() ? routeOf(from, to, label, this.seed) : undefined;
    flow.deadSinceNs = out ? undefined : (flow.deadSinceNs ?? atNs);
    if (!out) return { flow, bits, demand: 0, uses: [], beyond: [] };
    flow.roundTripNs = 2 * out.latencyNs + bits / Math.min(...out.links.map(({ gbps }) => gbps));
    if (flow.isEcho) return { flow, bits, demand: flow.limit(flow.roundTripNs) * bits, uses: [], beyond: [] };
    const uses: Flow<Link>['uses'] = [];
    const beyond: Link[] = [];
    const back = load.back.bytes > 0 ? routeOf(to, from, label, this.seed) : undefined;
    for (const [route, part] of [[out, load.out] as const, [back, load.back] as const]) {
      if (!route || part.bytes === 0) continue;
      for (const link of route.links) uses.push([link, bitsOf(part) / bits]);
      beyond.push(...route.beyond);
      const [source, sink] = route === out ? flow.gpuPaths : [flow.gpuPaths[1], flow.gpuPaths[0]];
      if (source) uses.push([source.send, bitsOf(part) / bits]);
      if (sink) uses.push([sink.receive, bitsOf(part) / bits]);
    }
    return { flow, bits, demand: flow.limit(flow.roundTripNs) * bits, uses, beyond };
  }
}

function leftOfCount({ flows, count }: Stream, atNs: number): number {
  if (!count || atNs < count.fromNs) return Number.POSITIVE_INFINITY;
  return count.operations - sumOf(flows, (flow) => flow.operationsAt(atNs) - flow.operationsAt(count.fromNs));
}

/** Adds what the flow has done at one of its ends. */
function addFlow(totals: Totals, end: Adapter, flow: QpFlow, atNs: number): void {
  if (flow.from === flow.to || flow.isEcho) return;
  const { out, back } = flow.load;
  const [sent, received, peer] = end === flow.from ? [out, back, flow.to] : [back, out, flow.from];
  const [operations, heldBack] = [flow.operationsAt(atNs), flow.heldBackAt(atNs)];
  const { countedBytes } = overheadOf(end);
  const counted = operations * (end.countedShare ?? 1);
  totals.sentBytes += counted * (sent.bytes + sent.packets * countedBytes);
  totals.receivedBytes += counted * (received.bytes + received.packets * countedBytes);
  totals.sentPackets += counted * sent.packets;
  totals.receivedPackets += counted * received.packets;
  totals.slowed += (heldBack * sent.packets) / PACKETS_PER_MARK;
  totals.marked += (heldBack * received.packets) / PACKETS_PER_MARK;
  totals.damaged += (operations * received.packets * (end.damagedPerMillion ?? 0)) / 1e6;
  totals.resent += (operations * sent.packets * (peer.damagedPerMillion ?? 0)) / 1e6;
}
