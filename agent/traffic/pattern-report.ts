// What a finished or stopped pattern has to report, in the two services' messages.

import { sumOf } from '../../src-shared/common/collections.ts';
import { NS_PER_SECOND, nsToDuration } from '../../src-shared/common/duration.ts';
import { formatCount, formatNs } from '../../src-shared/common/units.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { ProblemCode } from '../../src-shared/model/problem-codes.ts';
import { Histogram, type LatencySummary, toLatencyResult } from '../../src-shared/rdma/traffic/histogram.ts';
import { isWriteIncast } from '../../src-shared/rdma/traffic/incast.ts';
import { asRdmaOp } from '../../src-shared/rdma/traffic/traits.ts';
import {
  LatencyKind,
  type Metric,
  type PatternDetail,
  type PerQueuePairResult,
  type PerTrafficResult,
  type ResultRequest,
  type Statistics,
  type ThroughputResult,
  type TracedOperation,
  WindowEnd,
} from '../../src-shared/wire/generated/messages.ts';
import { OK, plainStatus } from '../../src-shared/wire/status.ts';
import { arrivalCounts } from './arrival-counts.ts';
import { collectiveDetail } from './collective.ts';
import { type Total, throughputOf } from './measurements.ts';
import type { PatternRun } from './pattern-run.ts';
import { peerPayloads } from './peer-payloads.ts';

/** Seconds that no heartbeat has carried, by `queuePairId/op/size`. */
export type UnsentSeconds = ReadonlyMap<string, Statistics[]>;

const count = (description: string, doubleValue: number): Metric => ({ description, doubleValue });
const time = (description: string, ns: number): Metric => ({ description, durationValue: nsToDuration(ns) });

function spread(name: string, summary: LatencySummary | null): Metric[] {
  if (!summary) return [];
  return [
    time(`${name}, median`, summary.p50Ns),
    time(`${name}, p99`, summary.p99Ns),
    time(`${name}, maximum`, summary.maxNs),
  ];
}

function totalThroughput(totals: readonly Total[], windowNs: number): ThroughputResult | null {
  const operations = sumOf(totals, (total) => total.operations);
  const bytes = sumOf(totals, (total) => total.operations * total.kind.sizeBytes);
  return throughputOf(operations, bytes, windowNs);
}

function latencyOf(runs: readonly PatternRun[]): Histogram {
  return Histogram.of(
    ...runs.flatMap(({ measurements }) => measurements.byKind.map(({ latency }) => latency.toData())),
  );
}

function offeredGbps({ parts: { spec, connected } }: PatternRun): number {
  const { openLoop, incast } = connected.pattern;
  if (!openLoop || spec.pace === 'closed' || incast?.restNs) return 0;
  return (sumOf(spec.kinds, ({ sizeBytes, share }) => sizeBytes * share) * 8) / spec.meanIntervalNs;
}

function neverPosted({ status, parts, timeline }: PatternRun): number {
  if (status.windowEnd !== WindowEnd.WINDOW_END_TIME) return status.neverPosted;
  return status.neverPosted + (parts.feeder?.overdue(timeline.postingNs) ?? 0) * parts.spec.batch;
}

function patternMetrics(run: PatternRun, received: number | undefined): Metric[] {
  const { measurements, status, parts } = run;
  return [
    ...(run.initiates ? [time('measured window', measurements.windowNs)] : []),
    ...(offeredGbps(run) > 0 ? [count('offered load (Gb/s)', offeredGbps(run))] : []),
    ...(run.initiates && parts.spec.pace !== 'closed'
      ? [count('operations due but never posted', neverPosted(run))]
      : []),
    ...spread('post to completion', measurements.postToCompletion.summary()),
    ...spread('due to post', measurements.dueToPost.summary()),
    ...(isWriteIncast(parts.connected.pattern) ? [] : spread('burst completion', run.burstTimes.histogram.summary())),
    ...(received !== undefined && parts.spec.qps.some(({ receiveDepth }) => receiveDepth > 0)
      ? [count('messages received', received)]
      : []),
    ...(parts.spec.validate ? [count('operations validated', status.validated)] : []),
  ];
}

function queuePairResults(
  run: PatternRun,
  received: readonly number[] | undefined,
  unsent: UnsentSeconds,
): PerQueuePairResult[] {
  const { windowNs, byQp } = run.measurements;
  const totalsById = new Map(byQp.map(({ queuePairId, totals }) => [queuePairId, totals]));
  return run.parts.connected.ends.map(({ queuePairId, peerId, layout }, index) => ({
    queuePairId,
    metrics: [
      count('peer follower id', peerId),
      ...(received && layout.receiveDepth > 0 ? [count('messages received', received[index] ?? 0)] : []),
    ],
    perOpTypeSizeResults: (totalsById.get(queuePairId) ?? []).map((total) => {
      const statistics = unsent.get(`${queuePairId}/${total.kind.op}/${total.kind.sizeBytes}`);
      return {
        opCode: asRdmaOp(total.kind.op),
        opSize: total.kind.sizeBytes,
        numSuccessfulOps: total.operations,
        throughput: totalThroughput([total], windowNs),
        latency: toLatencyResult(total.latency.summary()),
        statisticsPerSecond: statistics ? { statistics } : null,
      };
    }),
  }));
}

function keepsakesOf(run: PatternRun): { trace: TracedOperation[]; samplesNs: number[] } {
  if (!run.initiates || !run.hasDrained) return { trace: [], samplesNs: [] };
  const { trace, samplesNs } = run.parts.engine.keepsakes();
  const oldest = samplesNs.length === 0 ? 0 : latencyOf([run]).samples % samplesNs.length;
  return {
    samplesNs: [...samplesNs.slice(oldest), ...samplesNs.slice(0, oldest)],
    trace: trace.flatMap(({ sequence, qpIndex, kind, dueNs, beforePostNs, afterPostNs, completedNs }) => {
      const entry = run.measurements.byKind[kind]?.kind;
      if (completedNs === 0 || !entry) return [];
      return {
        sequence,
        queuePairId: run.qps[qpIndex]?.queuePairId ?? 0,
        op: entry.op,
        sizeBytes: entry.sizeBytes,
        dueNs: dueNs - run.runStartNs,
        beforePostNs: beforePostNs - run.runStartNs,
        afterPostNs: afterPostNs - run.runStartNs,
        completedNs: completedNs - run.runStartNs,
      };
    }),
  };
}

function latencyKindOf({ initiates, parts: { spec } }: PatternRun): LatencyKind {
  if (!initiates) return LatencyKind.LATENCY_UNKNOWN;
  if (spec.loop === 'ping') return LatencyKind.LATENCY_HALF_ROUND_TRIP;
  return spec.pace === 'closed' ? LatencyKind.LATENCY_POST_TO_COMPLETION : LatencyKind.LATENCY_DUE_TO_COMPLETION;
}

/** Until `peersAreDone`, what has been received is only part of it, and is left out. */
export function reportPattern(
  run: PatternRun,
  unsent: UnsentSeconds,
  fabricSkewNs: number,
  peersAreDone: boolean,
): { result: PerTrafficResult; detail: PatternDetail } {
  const { measurements, status } = run;
  const receivedByQp = run.parts.engine.received();
  const received = sumOf(receivedByQp, (messages) => messages);
  const latency = latencyOf([run]);
  const { trace, samplesNs } = keepsakesOf(run);
  const due = latencyKindOf(run) === LatencyKind.LATENCY_DUE_TO_COMPLETION;
  return {
    result: {
      globalTrafficId: run.id,
      status: run.problem ? plainStatus(run.problem) : OK,
      numFailedPostOperations: status.failedPosts,
      numFailedPollOperations: status.failedPolls,
      numLatencyObtained: latency.samples,
      numCompletions: status.completed,
      numRemainingOutstandingOps: status.outstanding,
      metrics: patternMetrics(run, peersAreDone ? received : undefined),
      perQueuePairResults: queuePairResults(run, peersAreDone ? receivedByQp : undefined, unsent),
      throughput: totalThroughput(measurements.byKind, measurements.windowNs),
      latency: toLatencyResult(latency.summary()),
      noOpTimeSec: measurements.silentSeconds,
      latencySamples: samplesNs.map(nsToDuration),
    },
    detail: {
      patternId: run.id,
      initiates: run.initiates,
      windowStartNs: (measurements.windowStartNs ?? run.runStartNs) - run.runStartNs,
      windowNs: measurements.windowNs,
      windowEnd: run.initiates ? status.windowEnd : WindowEnd.WINDOW_END_UNKNOWN,
      latencyKind: latencyKindOf(run),
      tallies: measurements.byKind.map(({ kind, operations, latency: own }) => ({
        op: kind.op,
        sizeBytes: kind.sizeBytes,
        operations,
        latency: own.toData(),
      })),
      postToCompletion: due ? measurements.postToCompletion.toData() : null,
      dueToPost: due ? measurements.dueToPost.toData() : null,
      offeredGbps: run.initiates ? offeredGbps(run) : 0,
      neverPosted: neverPosted(run),
      completed: status.completed,
      received,
      validated: status.validated,
      trace,
      fabricSkewNs,
      collective: run.hasDrained ? collectiveDetail(run.parts) : null,
      peers: peerPayloads(run),
      ...arrivalCounts(run, peersAreDone),
    },
  };
}

/** The follower's own totals, over its patterns. */
export function followerTotals(
  runs: readonly PatternRun[],
  results: readonly PerTrafficResult[],
): Pick<ResultRequest, 'throughput' | 'latency' | 'averageLatency'> {
  const rates = results.flatMap(({ throughput }) => throughput ?? []);
  const sum = (field: keyof ThroughputResult): number => sumOf(rates, (rate) => rate[field]);
  const latency = toLatencyResult(latencyOf(runs).summary());
  return {
    throughput:
      rates.length === 0
        ? null
        : {
            opsPerSecond: sum('opsPerSecond'),
            bytesPerSecond: sum('bytesPerSecond'),
            gbps: sum('gbps'),
            secondsFromStart: 0,
          },
    latency,
    averageLatency: latency?.averageLatency ?? null,
  };
}

/** Lateness below this is the loop's own pace. */
const NOTABLE_LATENESS_NS = 5000;

/** A thread that was behind its adapter for this part of the time set the pace. */
const LIMITING_SATURATION = 0.8;

/** Where every byte is touched, or the device is software, the processor is known to be the limit. */
function generatorWasTheLimit({ status, parts: { spec, port } }: PatternRun): boolean {
  const isExpected = spec.validate || spec.populate || port.choice.linkLayer === 'tcp';
  const isSteady = spec.pace === 'closed' && status.completed > 10 * spec.maxOutstanding;
  return isSteady && !isExpected && status.saturation >= LIMITING_SATURATION;
}

/** What a reader must know before trusting the pattern's figures. */
export function measurementWarnings(run: PatternRun): Problem[] {
  const { measurements, status, parts } = run;
  if (!run.initiates || status.windowEnd === WindowEnd.WINDOW_END_STOPPED) return [];
  const warnings: Problem[] = [];
  const warn = (code: ProblemCode, message: string, remedy?: string): number =>
    warnings.push({ kind: 'measurement', code, message: `pattern ${run.id} ${message}`, remedy });
  const operations = sumOf(measurements.byKind, (total) => total.operations);
  if (operations === 0) {
    warn('empty-window', 'completed no operation inside its window.', 'Raise experiment_time, the load or the count.');
  } else if (measurements.windowNs < NS_PER_SECOND) {
    warn('short-window', 'was measured for less than a second.', 'Raise the count or the time for a steadier figure.');
  }
  if (operations < parts.spec.iterations && status.windowEnd === WindowEnd.WINDOW_END_TIME) {
    warn(
      'iterations-cut-short',
      `was cut short by experiment_time, after ${formatCount(operations)} of its ${formatCount(parts.spec.iterations)} iterations.`,
    );
  }
  if (neverPosted(run) > Math.max(parts.spec.batch, status.completed / 100)) {
    warn(
      'load-not-kept-up',
      `did not keep up with its load: ${formatCount(neverPosted(run))} operations fell due and were never posted.`,
      'Lower the load.',
    );
  }
  if (generatorWasTheLimit(run)) {
    const batches = parts.spec.batch < 16 ? ', or post in batches (-l 16, or batch_size in a config)' : '';
    warn(
      'generator-limited',
      'was limited by its generator, not by the link: its thread was never idle, and its window was not full.',
      `Use more threads (--threads, or threads in a config)${batches}.`,
    );
  }
  const [late, whole] = [measurements.dueToPost.summary(), latencyOf([run]).summary()];
  if (late && whole && late.p99Ns > Math.max(NOTABLE_LATENESS_NS, whole.p99Ns / 2)) {
    warn(
      'posted-late',
      `posted late (by ${formatNs(late.p99Ns)} at p99), because its queue was full or the generator had no core. Its latency includes that wait.`,
      'Post-to-completion is reported beside it.',
    );
  }
  if (
    parts.spec.pace === 'closed' &&
    !(parts.spec.collective && parts.spec.bufferNs > 0) &&
    status.lateStartNs > measurements.windowNs / 100 + parts.spec.bufferNs &&
    status.windowEnd === WindowEnd.WINDOW_END_TIME
  ) {
    warn(
      'late-start',
      `began ${formatNs(status.lateStartNs)} late, which lowers its throughput.`,
      'Give it a buffer_time.',
    );
  }
  if (parts.spec.validate || parts.spec.populate)
    warn('bytes-touched', 'writes or checks every byte, and its figures include that work.');
  return warnings;
}
