// One initiator's figures in one pattern, from each of the three things that a follower may have sent.
import { entryOf, groupBy, sumOf } from '../../../src-shared/common/collections.ts';
import { durationToNs, NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import type { Distribution, LatencyMeasure, PartRecord, PatternRecord } from '../../../src-shared/model/runs/record.ts';
import { Histogram } from '../../../src-shared/rdma/traffic/histogram.ts';
import { operationNames } from '../../../src-shared/rdma/traffic/operations.ts';
import {
  type Duration,
  type Interval,
  type LatencyResult,
  type OperationTally,
  type PatternDetail,
  type PerTrafficResult,
  type ThroughputResult,
  WindowEnd,
} from '../../../src-shared/wire/generated/messages.ts';
import { foreignMeasure, measureOf } from './patterns.ts';
import { distributionOf, sumWhole } from './totals.ts';

const windowEnds: Record<WindowEnd, PartRecord['windowEnd']> = {
  [WindowEnd.WINDOW_END_UNKNOWN]: null,
  [WindowEnd.WINDOW_END_TIME]: 'time',
  [WindowEnd.WINDOW_END_COUNT]: 'count',
  [WindowEnd.WINDOW_END_STOPPED]: 'stopped',
};

const notMeasured = {
  windowsCoincide: true,
  worstSecond: null,
  offeredGbps: null,
  validatedOperations: null,
  dueToPost: null,
  postToCompletion: null,
  neverPosted: null,
} as const;

function tallied(tallies: readonly OperationTally[], windowNs: number, measure: LatencyMeasure) {
  const figures = (some: readonly OperationTally[]) => {
    const operations = sumOf(some, (tally) => tally.operations);
    const bytes = sumOf(some, (tally) => tally.operations * tally.sizeBytes);
    const timed = distributionOf(Histogram.of(...some.map(({ latency }) => latency)).toData());
    const rates = { gbps: (bytes * 8) / windowNs, opsPerSecond: (operations * NS_PER_SECOND) / windowNs };
    return { operations, bytes, ...rates, latency: timed && { measure, ...timed } };
  };
  const { latency, ...whole } = figures(tallies);
  const byOperation = tallies.map((tally) => {
    const { bytes: _, ...own } = figures([tally]);
    return { operation: operationNames[tally.op], sizeBytes: tally.sizeBytes, ...own };
  });
  return { ...whole, windowNs, latencies: latency ? [latency] : [], byOperation };
}

/** Null for a target, and for an initiator that was stopped before its window began. */
export function partFromDetail(followerId: number, pattern: PatternRecord, detail: PatternDetail): PartRecord | null {
  if (!detail.initiates || detail.windowNs <= 0) return null;
  const measure = measureOf(detail.latencyKind, pattern.connection);
  return {
    followerId,
    patternId: pattern.id,
    source: 'detail',
    partial: detail.windowEnd === WindowEnd.WINDOW_END_STOPPED,
    windowStartNs: detail.windowStartNs,
    windowEnd: windowEnds[detail.windowEnd] ?? null,
    ...tallied(detail.tallies, detail.windowNs, measure),
    ...notMeasured,
    offeredGbps: detail.offeredGbps || null,
    validatedOperations: detail.validated || null,
    dueToPost: distributionOf(detail.dueToPost),
    postToCompletion: distributionOf(detail.postToCompletion),
    neverPosted: measure.startsWith('due') ? detail.neverPosted : null,
  };
}

/** The intervals of one window, added up in case the follower never sends its own totals. */
export class IntervalSum {
  private readonly tallies = new Map<string, Omit<OperationTally, 'latency'> & { latency: Histogram }>();
  private startNs = Number.POSITIVE_INFINITY;
  private windowNs = 0;

  add({ startNs, lengthNs, tallies }: Interval): void {
    this.startNs = Math.min(this.startNs, startNs);
    this.windowNs += lengthNs;
    for (const { op, sizeBytes, operations, latency } of tallies) {
      const make = () => ({ op, sizeBytes, operations: 0, latency: new Histogram() });
      const sum = entryOf(this.tallies, `${op}/${sizeBytes}`, make);
      sum.operations += operations;
      sum.latency.add(latency);
    }
  }

  toPart(followerId: number, pattern: PatternRecord): PartRecord | null {
    if (this.windowNs <= 0) return null;
    const tallies = [...this.tallies.values()].map((sum) => ({ ...sum, latency: sum.latency.toData() }));
    return {
      followerId,
      patternId: pattern.id,
      source: 'intervals',
      partial: true,
      windowStartNs: this.startNs,
      windowEnd: 'stopped',
      ...tallied(tallies, this.windowNs, pattern.measure),
      ...notMeasured,
    };
  }
}

/** In these messages 0 stands for a figure that was left out. */
export function reportedLatency(latency: LatencyResult | null): Omit<Distribution, 'samples' | 'histogram'> {
  const ns = (duration: Duration | null | undefined) => durationToNs(duration) || null;
  return {
    meanNs: ns(latency?.averageLatency),
    minNs: ns(latency?.minLatency),
    p50Ns: ns(latency?.medianLatency),
    p99Ns: ns(latency?.p99Latency),
    p999Ns: ns(latency?.p999Latency),
    p9999Ns: ns(latency?.p9999Latency),
    maxNs: ns(latency?.maxLatency),
  };
}

/** `operations` tells a rate of 0 from one that was left out. */
export function reportedRates(
  throughput: ThroughputResult | null,
  operations: number | null,
): { gbps: number | null; opsPerSecond: number | null } {
  const absent = operations === 0 ? 0 : null;
  const sound = (rate = 0) => (Number.isFinite(rate) && rate > 0 ? rate : 0);
  return {
    gbps: (sound(throughput?.bytesPerSecond) * 8) / 1e9 || sound(throughput?.gbps) || absent,
    opsPerSecond: sound(throughput?.opsPerSecond) || absent,
  };
}

/** For a follower with only the VerbsMarks service. Its window is taken to be the planned one. */
export function partFromResult(
  followerId: number,
  pattern: PatternRecord,
  result: PerTrafficResult,
  passed: boolean,
): PartRecord | null {
  const latencyOf = (reported: LatencyResult | null, samples: number) => {
    const figures = reportedLatency(reported);
    if (Object.values(figures).every((value) => value === null)) return null;
    return { measure: foreignMeasure(pattern), samples: samples || null, ...figures, histogram: null };
  };
  const latency = latencyOf(result.latency, result.numLatencyObtained);
  const rows = result.perQueuePairResults.flatMap((queuePair) => queuePair.perOpTypeSizeResults);
  const groups = [...groupBy(rows, ({ opCode, opSize }) => `${opCode}/${opSize}`).values()];
  const byOperation = groups.map((alike) => {
    const rates = alike.map((row) => reportedRates(row.throughput, row.numSuccessfulOps));
    const ofOnlyQueuePair = alike.length === 1 ? latencyOf(alike[0].latency, 0) : null;
    return {
      operation: operationNames[alike[0].opCode] ?? 'UNKNOWN',
      sizeBytes: alike[0].opSize,
      operations: sumOf(alike, (row) => row.numSuccessfulOps),
      gbps: sumWhole(rates, ({ gbps }) => gbps),
      opsPerSecond: sumWhole(rates, ({ opsPerSecond }) => opsPerSecond),
      latency: (groups.length === 1 ? latency : null) ?? ofOnlyQueuePair,
    };
  });
  const operations = sumWhole(byOperation, (row) => row.operations);
  const own = reportedRates(result.throughput, operations);
  const gbps = own.gbps ?? sumWhole(byOperation, (row) => row.gbps);
  const opsPerSecond = own.opsPerSecond ?? sumWhole(byOperation, (row) => row.opsPerSecond);
  if (!gbps && !opsPerSecond && !latency && !(operations === 0 && pattern.initiatorIds.includes(followerId)))
    return null;

  const plannedNs = pattern.windowEndNs - pattern.windowStartNs;
  const tookNs = operations && opsPerSecond ? (operations / opsPerSecond) * NS_PER_SECOND : undefined;
  const counted = pattern.iterations ?? pattern.maxOperations;
  return {
    followerId,
    patternId: pattern.id,
    source: 'result',
    partial: !passed || (result.status?.code ?? 0) !== 0,
    windowStartNs: pattern.windowStartNs,
    windowEnd: null,
    operations,
    bytes: sumWhole(byOperation, (row) => row.operations * row.sizeBytes),
    gbps,
    opsPerSecond,
    windowNs: (counted ? tookNs : undefined) ?? (plannedNs || tookNs || null),
    latencies: latency ? [latency] : [],
    byOperation,
    ...notMeasured,
  };
}
