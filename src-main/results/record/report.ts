// A run as a pure ResultReport.

import { status as StatusCode } from '@grpc/grpc-js';
import { groupBy } from '../../../src-shared/common/collections.ts';
import { nsToDuration } from '../../../src-shared/common/duration.ts';
import { absentHostsOf } from '../../../src-shared/model/absent-hosts.ts';
import type { FollowerRecord, PartRecord, RunRecord, Totals } from '../../../src-shared/model/runs/record.ts';
import { type LatencySummary, toLatencyResult } from '../../../src-shared/rdma/traffic/histogram.ts';
import type { Init } from '../../../src-shared/wire/codec.ts';
import type {
  Experiment,
  LatencyResult,
  PerOpTypeSizeResult,
  PerQueuePairResult,
  PerTrafficResult,
  ResultRequest,
  Statistics,
  ThroughputResult,
} from '../../../src-shared/wire/generated/messages.ts';
import { toLeaderConfig } from '../../experiment/verbsmarks.ts';
import { type LazyMessage, lazy } from './message-stream.ts';
import type { SecondsList, Spool } from './spool.ts';

const PARTIAL = 'Partial: rebuilt by the leader from what the follower had sent.';

function figuresOf(totals: Totals | null): { throughput?: Init<ThroughputResult>; latency?: LatencyResult | null } {
  if (!totals) return {};
  const gbps = totals.gbps ?? 0;
  const [only, ...unlike] = totals.latencies;
  return {
    throughput: { gbps, bytesPerSecond: (gbps * 1e9) / 8, opsPerSecond: totals.opsPerSecond ?? 0 },
    latency: only && only.p50Ns !== null && unlike.length === 0 ? toLatencyResult(only as LatencySummary) : null,
  };
}

function rebuiltPattern(part: PartRecord): Init<PerTrafficResult> {
  return {
    globalTrafficId: part.patternId,
    status: { code: StatusCode.ABORTED, message: PARTIAL },
    numLatencyObtained: part.latencies[0]?.samples ?? 0,
    metrics: [
      { description: 'partial_window', durationValue: nsToDuration(part.windowNs ?? 0) },
      { description: 'partial_operations', doubleValue: part.operations ?? 0 },
    ],
    ...figuresOf(part),
  };
}

function secondOf(statistics: Statistics): number {
  return statistics.throughput?.secondsFromStart ?? 0;
}

/** Both lists rise in time. Where both have a second, the result's own wins. */
function* mergedSeconds(own: readonly Statistics[], spooled: Iterable<Statistics>): Generator<LazyMessage> {
  let next = 0;
  for (const statistics of spooled) {
    let covered = false;
    for (let mine = own[next]; mine && secondOf(mine) <= secondOf(statistics); mine = own[++next]) {
      covered ||= secondOf(mine) === secondOf(statistics);
      yield lazy('Statistics', mine);
    }
    if (!covered) yield lazy('Statistics', statistics);
  }
  for (const mine of own.slice(next)) yield lazy('Statistics', mine);
}

function* operations(spool: Spool, rows: readonly PerOpTypeSizeResult[], lists: readonly SecondsList[]) {
  const withSeconds = (row: Init<PerOpTypeSizeResult>, own: readonly Statistics[], list: SecondsList | undefined) => {
    if (!list && own.length === 0) return lazy('PerOpTypeSizeResult', row);
    const seconds = lazy('StatisticsOverTime', {}, 'statistics', mergedSeconds(own, list ? spool.seconds(list) : []));
    return lazy('PerOpTypeSizeResult', row, 'statisticsPerSecond', seconds);
  };
  const unused = new Set(lists);
  for (const row of rows) {
    const list = lists.find(({ op, sizeBytes }) => op === row.opCode && sizeBytes === row.opSize);
    if (list) unused.delete(list);
    yield withSeconds(row, row.statisticsPerSecond?.statistics ?? [], list);
  }
  for (const list of unused) yield withSeconds({ opCode: list.op, opSize: list.sizeBytes }, [], list);
}

function* queuePairs(spool: Spool, followerId: number, patternId: number) {
  const unused = new Map(spool.secondsLists(followerId, patternId));
  const withOperations = (queuePair: PerQueuePairResult) => {
    const rows = operations(spool, queuePair.perOpTypeSizeResults, unused.get(queuePair.queuePairId) ?? []);
    unused.delete(queuePair.queuePairId);
    return lazy('PerQueuePairResult', queuePair, 'perOpTypeSizeResults', rows);
  };
  for (const queuePair of spool.queuePairs(followerId, patternId)) yield withOperations(queuePair);
  for (const queuePairId of unused.keys()) yield withOperations({ queuePairId, metrics: [], perOpTypeSizeResults: [] });
}

function followerResult(record: RunRecord, follower: FollowerRecord, parts: readonly PartRecord[], spool?: Spool) {
  const { id, alias, totals } = follower;
  const sent = spool?.results.get(id);
  const given: readonly Init<PerTrafficResult>[] = sent?.perTrafficResults ?? [];
  const lacks = (patternId: number) => !given.some(({ globalTrafficId }) => globalTrafficId === patternId);
  const missing = new Set(
    [...parts.map(({ patternId }) => patternId), ...(spool?.patternsWithSeconds(id) ?? [])].filter(lacks),
  );
  // A run may have a pattern for each pair, and most followers lack none.
  const rebuilt = (missing.size === 0 ? [] : record.patterns.filter((pattern) => missing.has(pattern.id))).map(
    ({ id: patternId }): Init<PerTrafficResult> => {
      const part = parts.find((candidate) => candidate.patternId === patternId);
      return part
        ? rebuiltPattern(part)
        : { globalTrafficId: patternId, status: { code: StatusCode.ABORTED, message: PARTIAL } };
    },
  );
  const why = `${rebuilt.length > 0 ? PARTIAL : 'The follower sent no result.'} ${record.cause ?? ''}`.trim();
  const { throughput, latency } = figuresOf(totals);
  const own: Init<ResultRequest> =
    sent && rebuilt.length === 0
      ? sent
      : {
          followerId: id,
          followerAlias: alias,
          status: sent?.status?.code ? sent.status : { code: StatusCode.ABORTED, message: why },
          throughput,
          latency,
          averageLatency: latency?.averageLatency,
        };
  const patterns = [...given, ...rebuilt].map((pattern) =>
    lazy(
      'PerTrafficResult',
      pattern,
      'perQueuePairResults',
      spool ? queuePairs(spool, id, pattern.globalTrafficId ?? 0) : [],
    ),
  );
  return lazy('ResultRequest', own, 'perTrafficResults', patterns);
}

/** Can be printed once. Without a spool, as after the leader was killed, it has the record's totals alone. */
export function reportOf(record: RunRecord, config: Experiment, spool?: Spool): LazyMessage {
  const parts = groupBy(record.parts, ({ followerId }) => followerId);
  function* results() {
    for (const follower of record.followers)
      yield followerResult(record, follower, parts.get(follower.id) ?? [], spool);
  }
  const absent = absentHostsOf(record).join(', ');
  const endedMs = Date.parse(record.endedAt ?? '');
  const fields = {
    config: toLeaderConfig(config),
    followers: record.followers.map(({ id, alias, address }) => ({
      followerId: id,
      followerAlias: alias,
      httpServerAddress: address,
    })),
    endTimestamp: endedMs ? { seconds: Math.floor(endedMs / 1000), nanos: (endedMs % 1000) * 1e6 } : null,
    // A ResultReport has no other place for them.
    description: [record.description, absent && `Hosts left out: ${absent}`].filter(Boolean).join('\n'),
    tags: record.tags,
  };
  return lazy('ResultReport', fields, 'followerResults', results());
}
