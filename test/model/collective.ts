// A collective's ranks on the fluid model. When the first starts, every step's flows are solved together on all rails.
// The slowest flow of a step sets its rail's pace, and each rank then sends at that pace, which moves the counters.

import type { CollectiveResult, CollectiveSpec, Engine, EngineSpec, EngineStatus } from '../../agent/addon.ts';
import { TALLY_FIELDS } from '../../agent/traffic/measurements.ts';
import { entryOf, sumOf } from '../../src-shared/common/collections.ts';
import { bucketOf } from '../../src-shared/rdma/traffic/histogram.ts';
import { WindowEnd } from '../../src-shared/wire/generated/messages.ts';
import { ModelEngine } from './engine.ts';
import type { Fabric, Pair } from './fabric.ts';
import type { ModelQp } from './queue-pair.ts';
import { routeOf } from './routes.ts';

const ranksAt = new WeakMap<ModelQp, ModelRank>();
const unsolved = new WeakMap<Fabric, Set<ModelRank>>();

/** For each of a rank's QPs. */
interface Times {
  sendingNs: number;
  latencyNs: number;
}

class ModelRank implements Engine {
  readonly threads = 1;
  readonly plan: CollectiveSpec;
  readonly times: Times[] = [];
  /** For each peer: how long a step takes when the whole rail sends to its peers at that distance. */
  paceNs: number[] = [];
  private sender: ModelEngine;
  private iterations = 0;

  constructor(
    readonly spec: EngineSpec,
    readonly queuePairs: ModelQp[],
    private readonly fabric: Fabric,
    private readonly clockOffsetNs: number,
  ) {
    this.plan = spec.collective as CollectiveSpec;
    this.sender = new ModelEngine(spec, queuePairs, fabric, clockOffsetNs);
    for (const qp of queuePairs) ranksAt.set(qp, this);
    entryOf(unsolved, fabric, () => new Set()).add(this);
  }

  get peers(): number {
    return this.plan.qpOrder.length / this.plan.channels;
  }

  placesOf(peer: number): number[] {
    const { qpOrder, channels } = this.plan;
    return qpOrder.slice(peer * channels, (peer + 1) * channels);
  }

  /** Of one iteration. A ring's window goes one way. */
  private get meanNs(): number {
    return this.plan.isRing ? this.paceNs[0] * this.plan.steps : sumOf(this.paceNs, (ns) => ns);
  }

  private get measuredPlaces(): number[] {
    return this.plan.isRing ? this.placesOf(0).toSorted((a, b) => a - b) : [...this.queuePairs.keys()];
  }

  start(hostStartNs: number): void {
    solve(this.fabric);
    const { spec, plan, meanNs } = this;
    const byTime = Math.ceil(plan.windowNs / meanNs) + 1;
    this.iterations = Math.min(plan.iterations || byTime, byTime);
    const paced: EngineSpec = {
      ...spec,
      qps: this.measuredPlaces.map((place) => spec.qps[place]),
      pace: 'fixed',
      meanIntervalNs: meanNs / (plan.steps * plan.chunks * plan.channels),
      bufferNs: spec.bufferNs && Math.ceil((Math.ceil(spec.bufferNs / meanNs) + 1) * meanNs),
      windowNs: Math.ceil(this.iterations * meanNs),
    };
    this.sender = new ModelEngine(
      paced,
      this.measuredPlaces.map((place) => this.queuePairs[place]),
      this.fabric,
      this.clockOffsetNs,
    );
    this.sender.start(hostStartNs);
  }

  status(): EngineStatus {
    const status = { ...this.sender.status(), neverPosted: 0 };
    const isCounted = status.windowEnd === WindowEnd.WINDOW_END_TIME && this.iterations === this.plan.iterations;
    return isCounted ? { ...status, windowEnd: WindowEnd.WINDOW_END_COUNT } : status;
  }

  collectiveResult(): CollectiveResult {
    const { iterations, meanNs, times, peers } = this;
    const { isRing, steps, chunks, channels } = this.plan;
    const stepsToEach = iterations * (isRing ? steps : 1);
    const sendingNs = times.map((each) => each.sendingNs * stepsToEach);
    const busyNsOf = (peer: number) => Math.max(...this.placesOf(peer).map((place) => sendingNs[place]));
    const [buckets, counts] = [[bucketOf(Math.round(meanNs))], [iterations]];
    return {
      iterations,
      time: { buckets, counts, sumNs: meanNs * iterations, minNs: meanNs, maxNs: meanNs },
      validated: this.spec.validate ? iterations * steps * chunks * channels : 0,
      busyNs: sumOf(Array(isRing ? 1 : peers).keys(), busyNsOf),
      sent: times.map(() => stepsToEach * chunks),
      sendingNs,
      // A fluid has no bursts, so these would show nothing more.
      queued: [],
      queuedNs: [],
    };
  }

  /** The sender numbers only the QPs that it has, and the agent all. */
  async takeIntervals() {
    const [intervals, places] = [await this.sender.takeIntervals(), this.measuredPlaces];
    for (const { tallies } of intervals) {
      for (let at = 0; at < tallies.length; at += TALLY_FIELDS)
        tallies[at] = places[tallies[at]] ?? tallies[at] - places.length + this.queuePairs.length;
    }
    return intervals;
  }

  stop(): Promise<void> {
    unsolved.get(this.fabric)?.delete(this);
    return this.sender.stop();
  }

  pin = () => 0;
  atomicsApplied = () => [];
  received = () => this.queuePairs.map(() => 0);
  keepsakes = () => this.sender.keepsakes();
  orderBursts = () => 0;
  takeBurstParts = () => this.sender.takeBurstParts();
  correctClock = () => {};
}

/** The ranks of each rail, found by going round from each to its next. */
function railsAmong(ranks: readonly ModelRank[]): ModelRank[][] {
  const left = new Set(ranks);
  const rails: ModelRank[][] = [];
  for (const first of left) {
    const rail: ModelRank[] = [];
    for (let rank: ModelRank | undefined = first; rank && left.delete(rank); ) {
      rail.push(rank);
      rank = ranksAt.get(rank.queuePairs[rank.plan.qpOrder[0]].peer as ModelQp);
    }
    rails.push(rail);
  }
  return rails;
}

function solve(fabric: Fabric): void {
  const ranks = [...(unsolved.get(fabric) ?? [])];
  unsolved.delete(fabric);
  const rails = railsAmong(ranks);
  for (let peer = 0; ranks.some(({ peers }) => peer < peers); peer++) {
    const flows = ranks.flatMap((rank) => rank.placesOf(peer).map((place) => ({ rank, place })));
    const pairs = flows.map(({ rank, place }) => {
      const qp = rank.queuePairs[place];
      return {
        from: qp.adapter,
        to: qp.peer?.adapter ?? qp.adapter,
        labels: [qp.label],
        gpuPaths: [qp.gpuPath, qp.peer?.gpuPath] satisfies Pair['gpuPaths'],
      };
    });
    for (const [index, gbps] of fabric.measure(pairs).entries()) {
      const [{ rank, place }, { from, to, labels }] = [flows[index], pairs[index]];
      const latencyNs = routeOf(from, to, labels[0], fabric.seed)?.latencyNs ?? 0;
      const chunkBits = 8 * rank.spec.kinds[0].sizeBytes;
      // A dead path gets any pace, and then fails as it does in other traffic.
      const chunkNs = Math.max(chunkBits / (gbps || 1), (2 * latencyNs) / rank.spec.qps[place].sendDepth);
      const wholeNs = rank.plan.chunks > rank.spec.qps[place].sendDepth ? chunkNs : chunkBits / (gbps || 1);
      rank.times[place] = { sendingNs: rank.plan.chunks * wholeNs, latencyNs: latencyNs + chunkBits / (gbps || 1) };
    }
    for (const rail of rails.filter(([first]) => peer < first.peers)) {
      const times = rail.flatMap((rank) => rank.placesOf(peer).map((place) => rank.times[place]));
      // A chunk goes round in the sum of the hops' latencies, so it is their mean that bounds a step.
      const paceNs = Math.max(
        sumOf(times, ({ latencyNs }) => latencyNs) / times.length,
        ...times.map(({ sendingNs }) => sendingNs),
      );
      for (const rank of rail) rank.paceNs[peer] = paceNs;
    }
  }
}

export function modelEngineFor(...parts: ConstructorParameters<typeof ModelEngine>): Engine {
  return parts[0].collective ? new ModelRank(...parts) : new ModelEngine(...parts);
}
