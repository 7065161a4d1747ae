// One pattern while it runs: starts its engine, fetches what it measures, and watches for trouble.

import { leastOf } from '../../src-shared/common/collections.ts';
import { NS_PER_MS } from '../../src-shared/common/duration.ts';
import { counted } from '../../src-shared/common/units.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { BurstTimes } from '../../src-shared/rdma/traffic/incast.ts';
import { DRAIN_LIMIT_MS, type Timeline, timelineOf } from '../../src-shared/rdma/traffic/timeline.ts';
import {
  type BurstParts,
  type Granted,
  type Interval,
  type QueuePairCurrentStats,
  WindowEnd,
} from '../../src-shared/wire/generated/messages.ts';
import type { Engine, EngineSpec, EngineStatus } from '../addon.ts';
import type { FabricClock } from '../connect/fabric-clock.ts';
import { type Port, pathTo } from '../connect/port.ts';
import type { PlacedThreads } from './affinity.ts';
import type { BurstFeeder } from './burst-feeder.ts';
import { chunkProblem, collectiveOverdue } from './collective.ts';
import { type ConnectedPattern, type ConnectedQp, initiatingQps, ownMixOf } from './engine-spec.ts';
import { Measurements } from './measurements.ts';
import { failureProblem, type Place, stallProblem } from './problems.ts';

const STALL_MS = 6000;
/** A slow link may need this long for each megabyte that stands before the next completion. */
const STALL_MS_PER_MEGABYTE = 100;
const MOST_PATHS_NAMED = 3;

export interface PatternParts extends PlacedThreads {
  port: Port;
  connected: ConnectedPattern;
  spec: EngineSpec;
  engine: Engine;
  feeder?: BurstFeeder;
  clock?: FabricClock;
  /** Peers that a path test has reached. */
  reachedPeers: ReadonlySet<number>;
}

/** What was measured since the last look. */
export interface Harvest {
  intervals: Interval[];
  seconds: QueuePairCurrentStats[];
  burstParts?: BurstParts;
}

export class PatternRun {
  readonly parts: PatternParts;
  readonly id: number;
  readonly qps: ConnectedQp[];
  readonly timeline: Timeline;
  readonly measurements: Measurements;
  /** A READ incast's sink sees whole bursts by itself. */
  readonly burstTimes: BurstTimes;
  /** False for a target, and for the answering end of a ping-pong. */
  readonly initiates: boolean;
  status: EngineStatus;
  problem: Problem | undefined;
  /** On this follower's clock: the run's start instant, and this pattern's first post. */
  runStartNs = 0;
  startNs = 0;
  private firstOffsetNs = 0;
  private stalledMs = 0;
  private reportedErrors = 0;

  constructor(parts: PatternParts) {
    const { connected, spec, engine } = parts;
    this.parts = parts;
    this.id = connected.pattern.patternId;
    this.qps = initiatingQps(connected);
    this.timeline = timelineOf(connected.pattern);
    this.initiates = this.qps.length > 0 && spec.loop !== 'pong';
    const queuePairIds = this.initiates ? this.qps.map(({ queuePairId }) => queuePairId) : [];
    this.measurements = new Measurements(queuePairIds, this.initiates ? ownMixOf(connected) : []);
    this.burstTimes = new BurstTimes(connected.pattern);
    this.status = engine.status();
  }

  get granted(): Granted {
    const { port, connected, spec, engine, cores } = this.parts;
    const least = (value: (qp: ConnectedQp) => number, among = connected.ends): number =>
      among.length === 0 ? 0 : leastOf(among.map(value));
    return {
      patternId: this.id,
      queuePairs: connected.ends.length,
      sendDepth: least(({ queuePair }) => queuePair.sendDepth, this.qps),
      receiveDepth: least(
        ({ queuePair }) => queuePair.receiveDepth,
        connected.ends.filter(({ layout }) => layout.receiveDepth > 0),
      ),
      inlineBytes: least(({ queuePair }) => queuePair.inlineBytes, this.qps),
      mtuBytes: least(({ mtuBytes }) => mtuBytes),
      readDepth: least(({ readDepth }) => readDepth),
      timeout: least(({ timeout }) => timeout),
      minRnrTimer: least(({ minRnrTimer }) => minRnrTimer),
      trafficClass: least(({ trafficClass }) => trafficClass),
      serviceLevel: least(({ serviceLevel = port.choice.serviceLevel }) => serviceLevel),
      completionQueues: connected.completionQueues,
      sharedReceiveQueues: connected.sharedReceiveQueues,
      maxOutstanding: connected.pattern.openLoop ? 0 : spec.loop === 'ping' ? 1 : spec.maxOutstanding,
      cores,
      threads: engine.threads,
      threadDomains: connected.ends.some(({ queuePair }) => queuePair.hasThreadDomain),
      extendedQps: this.qps.some(({ queuePair }) => queuePair.isExtended),
      signalEvery: this.initiates ? spec.signalEvery : 0,
      timeEvery: this.initiates ? spec.timeEvery : 0,
    };
  }

  get hasDrained(): boolean {
    return !this.initiates || this.status.windowEnd !== WindowEnd.WINDOW_END_UNKNOWN;
  }

  /** When posting ends at the latest, on this follower's clock. */
  get postingEndNs(): number {
    const { bufferNs, windowNs } = this.timeline;
    return (this.measurements.windowStartNs ?? this.startNs + bufferNs) + windowNs + bufferNs;
  }

  /**
   * Begins `shiftNs` after the run's start instant, which reported instants still count from. `referenceStartNs` is
   * that instant on the clock that a WRITE incast keeps time by.
   */
  start(runStartNs: number, shiftNs: number, referenceStartNs: number | undefined): void {
    const { clock, engine } = this.parts;
    this.runStartNs = runStartNs;
    this.firstOffsetNs = clock?.read().offsetNs ?? 0;
    const fromNs =
      clock && referenceStartNs !== undefined ? referenceStartNs - this.firstOffsetNs : runStartNs + shiftNs;
    this.startNs = Math.round(fromNs + this.timeline.delayNs);
    engine.start(this.startNs);
  }

  /** Keeps an incast going: its bursts, and its clock. */
  async steer(nowNs: number): Promise<void> {
    const { clock, engine, feeder } = this.parts;
    if (!feeder || this.hasDrained) return;
    if (clock) engine.correctClock(Math.round(this.firstOffsetNs - clock.read().offsetNs));
    await feeder.feed(nowNs - this.startNs);
  }

  async harvest(): Promise<Harvest> {
    const { engine, connected, feeder } = this.parts;
    this.status = engine.status();
    const { failure, hasIntervals, failedPosts, failedPolls } = this.status;
    if (failure)
      this.problem ??=
        chunkProblem(failure, this.parts) ?? failureProblem(failure, this.placeOf(failure.queuePairNumber));
    const harvest: Harvest = { intervals: [], seconds: [] };
    const perQueuePair = connected.pattern.reportsSeconds;
    for (const interval of hasIntervals ? await engine.takeIntervals() : []) {
      const { live, seconds } = await this.measurements.add(interval, perQueuePair);
      harvest.intervals.push({ ...live, patternId: this.id, startNs: interval.startNs - this.runStartNs, errors: 0 });
      for (const second of seconds) harvest.seconds.push(second);
    }
    const last = harvest.intervals.at(-1);
    if (last) last.errors = failedPosts + failedPolls - this.reportedErrors;
    if (last) this.reportedErrors += last.errors;
    if (feeder) harvest.burstParts = engine.takeBurstParts();
    if (harvest.burstParts) this.burstTimes.add(harvest.burstParts);
    return harvest;
  }

  /** Call after each harvest, with the count from before it. Says what is overdue, if anything is. */
  watch(completedBefore: number, elapsedMs: number, nowNs: number): Problem | undefined {
    const { outstanding, completed } = this.status;
    if (this.hasDrained) return undefined;
    this.stalledMs = outstanding > 0 && completed === completedBefore ? this.stalledMs + elapsedMs : 0;
    const { spec } = this.parts;
    const largestBytes = Math.max(...spec.kinds.map(({ sizeBytes }) => sizeBytes));
    const megabytes =
      (Math.min(outstanding, this.qps.length * Math.max(spec.batch, spec.signalEvery)) * largestBytes) / 1e6;
    if (this.stalledMs > Math.min(DRAIN_LIMIT_MS, STALL_MS + megabytes * STALL_MS_PER_MEGABYTE)) {
      return stallProblem(outstanding, Math.round(this.stalledMs / 1000), `pattern ${this.id}`, this.placeOfStall());
    }
    if (spec.collective) return collectiveOverdue(this.id, nowNs - this.postingEndNs);
    if (outstanding === 0 || nowNs < this.postingEndNs + DRAIN_LIMIT_MS * NS_PER_MS) return undefined;
    return {
      kind: 'fabric',
      code: 'drain-overdue',
      message: `${counted(outstanding, 'operation')} of pattern ${this.id}, ${this.placeOfStall().path}, had not completed ${DRAIN_LIMIT_MS / 1000} s after the last post.`,
      remedy: 'Keep fewer bytes in flight, or look for a slow or lossy link.',
    };
  }

  placeOf(queuePairNumber: number): Place {
    const qp = this.parts.connected.ends.find(({ queuePair }) => queuePair.number === queuePairNumber);
    if (!qp)
      return { queuePair: `pattern ${this.id}`, path: `from ${this.parts.port.choice.device}`, pathHasWorked: true };
    const sameWay = this.qps.flatMap(({ peerId }, index) => (peerId === qp.peerId ? [index] : []));
    const worked = this.status.failure?.sequence || sameWay.some((index) => this.measurements.hasCompleted(index));
    return {
      queuePair: `queue pair ${qp.queuePairId} of pattern ${this.id}`,
      path: pathTo(this.parts.port, qp.peerId, qp.remote),
      pathHasWorked: Boolean(worked) || this.parts.reachedPeers.has(qp.peerId),
    };
  }

  private placeOfStall(): Place {
    const stuck = this.qps.filter((_qp, index) => this.measurements.hasOutstanding(index));
    const byPeer = [...new Map((stuck.length > 0 ? stuck : this.qps).map((qp) => [qp.peerId, qp])).values()];
    const places = byPeer.slice(0, MOST_PATHS_NAMED).map(({ queuePair }) => this.placeOf(queuePair.number));
    const more = byPeer.length > places.length ? ` and to ${counted(byPeer.length - places.length, 'more peer')}` : '';
    return {
      queuePair: `pattern ${this.id}`,
      path: `${places.map(({ path }) => path).join(' and ')}${more}`,
      pathHasWorked: places.some(({ pathHasWorked }) => pathHasWorked),
    };
  }
}
