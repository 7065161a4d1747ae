// Adds an engine's intervals up: for each queue pair and operation, and for the pattern.

import { setImmediate } from 'node:timers/promises';
import { sumOf } from '../../src-shared/common/collections.ts';
import { NS_PER_SECOND } from '../../src-shared/common/duration.ts';
import { Histogram, summarise, toLatencyResult } from '../../src-shared/rdma/traffic/histogram.ts';
import type { MixEntry } from '../../src-shared/rdma/traffic/operations.ts';
import { asRdmaOp } from '../../src-shared/rdma/traffic/traits.ts';
import {
  type HistogramData,
  type Interval,
  type QueuePairCurrentStats,
  Stage,
  type Statistics,
  type ThroughputResult,
} from '../../src-shared/wire/generated/messages.ts';
import type { EngineInterval } from '../addon.ts';

interface Tally {
  series: number;
  posted: number;
  completed: number;
  latency: HistogramData;
}

type Second = Pick<Tally, 'completed'> & Pick<Statistics, 'latency'>;

/** One operation and size, on one queue pair or on all. */
export class Total {
  /** Completed inside the window. */
  operations = 0;
  /** Completed in any stage. Kept only for a queue pair's totals. */
  everCompleted = 0;
  readonly latency = new Histogram();
  readonly kind: MixEntry;

  constructor(kind: MixEntry) {
    this.kind = kind;
  }

  add(operations: number, latency: HistogramData | null): void {
    this.operations += operations;
    this.latency.add(latency);
  }
}

export function throughputOf(
  operations: number,
  bytes: number,
  lengthNs: number,
  secondsFromStart = 0,
): ThroughputResult | null {
  if (lengthNs <= 0) return null;
  const seconds = lengthNs / NS_PER_SECOND;
  return {
    opsPerSecond: operations / seconds,
    bytesPerSecond: bytes / seconds,
    gbps: (bytes * 8) / lengthNs,
    secondsFromStart,
  };
}

export const TALLY_FIELDS = 7;
/** So that heartbeats get their turn among many queue pairs. */
const SERIES_BETWEEN_PAUSES = 256;

/** One at a time, so that only one is ever unpacked. native/engine/recorder.h describes the layout. */
function* talliesOf({ tallies, buckets, counts }: EngineInterval): Generator<Tally> {
  for (let at = 0, from = 0; at < tallies.length; at += TALLY_FIELDS) {
    const [series = 0, posted = 0, completed = 0, sumNs = 0, minNs = 0, maxNs = 0, used = 0] = tallies.subarray(
      at,
      at + TALLY_FIELDS,
    );
    const latency: HistogramData = { sumNs, minNs, maxNs, buckets: [], counts: [] };
    for (const end = from + used; from < end; from++) {
      latency.buckets.push(buckets[from] ?? 0);
      latency.counts.push(counts[from] ?? 0);
    }
    yield { series, posted, completed, latency };
  }
}

export class Measurements {
  /** By initiating QP, then by kind. */
  readonly byQp: { queuePairId: number; totals: Total[] }[];
  readonly byKind: Total[];
  readonly postToCompletion = new Histogram();
  readonly dueToPost = new Histogram();
  /** On the engine's clock. */
  windowStartNs: number | undefined;
  windowNs = 0;
  silentSeconds = 0;
  private readonly outstanding: number[];
  private readonly qpsThatWorked = new Set<number>();
  private readonly mix: readonly MixEntry[];

  constructor(queuePairIds: readonly number[], mix: readonly MixEntry[]) {
    this.mix = mix;
    this.byQp = queuePairIds.map((queuePairId) => ({ queuePairId, totals: mix.map((kind) => new Total(kind)) }));
    this.byKind = mix.map((kind) => new Total(kind));
    this.outstanding = Array.from({ length: queuePairIds.length * mix.length }, () => 0);
  }

  /** As of the last interval, like the next. */
  hasCompleted(qpIndex: number): boolean {
    return this.qpsThatWorked.has(qpIndex);
  }

  hasOutstanding(qpIndex: number): boolean {
    return this.mix.some((_kind, kind) => (this.outstanding[qpIndex * this.mix.length + kind] ?? 0) > 0);
  }

  /** Returns the interval over all queue pairs and, if asked for and it is in the window, each one's own second. */
  async add(
    interval: EngineInterval,
    perQueuePair: boolean,
  ): Promise<{ live: Omit<Interval, 'patternId' | 'startNs' | 'errors'>; seconds: QueuePairCurrentStats[] }> {
    const lengthNs = interval.endNs - interval.startNs;
    const inWindow = interval.stage === Stage.STAGE_WINDOW;
    const seconds = new Map<number, Second>();
    const kinds = this.mix.map((kind) => new Total(kind));
    let sincePause = 0;
    for (const { series, posted, completed, latency } of talliesOf(interval)) {
      if (++sincePause % SERIES_BETWEEN_PAUSES === 0) await setImmediate();
      if (series >= this.outstanding.length) {
        if (inWindow) [this.postToCompletion, this.dueToPost][series - this.outstanding.length]?.add(latency);
        continue;
      }
      if (inWindow && perQueuePair) seconds.set(series, { completed, latency: toLatencyResult(summarise(latency)) });
      const kind = series % kinds.length;
      this.outstanding[series] = (this.outstanding[series] ?? 0) + posted - completed;
      kinds[kind]?.add(completed, latency);
      const qpIndex = (series - kind) / kinds.length;
      if (completed > 0) this.qpsThatWorked.add(qpIndex);
      const total = this.byQp[qpIndex]?.totals[kind];
      if (total) total.everCompleted += completed;
      if (inWindow) total?.add(completed, latency);
    }
    const live = {
      stage: interval.stage,
      index: interval.index,
      lengthNs,
      outstanding: sumOf(this.outstanding, (count) => count),
      tallies: kinds.map(({ kind, operations, latency }) => ({
        op: kind.op,
        sizeBytes: kind.sizeBytes,
        operations,
        latency: latency.toData(),
      })),
    };
    if (!inWindow) return { live, seconds: [] };

    this.windowStartNs ??= interval.startNs;
    this.windowNs += lengthNs;
    live.tallies.forEach(({ operations, latency }, kind) => this.byKind[kind]?.add(operations, latency));
    if (lengthNs === NS_PER_SECOND && kinds.every(({ operations }) => operations === 0)) this.silentSeconds++;
    return { live, seconds: perQueuePair && lengthNs > 0 ? this.secondsOf(seconds, lengthNs, interval.index) : [] };
  }

  private secondsOf(seconds: Map<number, Second>, lengthNs: number, second: number): QueuePairCurrentStats[] {
    return this.byQp.map(({ queuePairId }, qpIndex) => ({
      queuePairId,
      perOpTypeSizeCurrentStats: this.mix.map(({ op, sizeBytes }, kind) => {
        const series = qpIndex * this.mix.length + kind;
        const { completed = 0, latency = null } = seconds.get(series) ?? {};
        const statistics: Statistics = {
          throughput: throughputOf(completed, completed * sizeBytes, lengthNs, second),
          latency,
          outstandingOps: this.outstanding[series] ?? 0,
        };
        return { opType: asRdmaOp(op), opSize: sizeBytes, statsPerSecond: { statistics: [statistics] } };
      }),
    }));
  }
}
