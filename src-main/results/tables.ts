// The columns of every CSV. Names are never changed, and new columns go at the end.

import { absentHostsOf } from '../../src-shared/model/absent-hosts.ts';
import { TCP_DEVICE } from '../../src-shared/model/hosts/inventory.ts';
import type { QueuePairRow } from '../../src-shared/model/runs/history.ts';
import type {
  AdapterRow,
  Distribution,
  LatencyMeasure,
  OperationTotals,
  PartRecord,
  RunRecord,
} from '../../src-shared/model/runs/record.ts';
import type { Check, Verdict } from '../../src-shared/model/verdict.ts';
import { checksWith, thresholdsWord } from '../../src-shared/presentation/verdict-words.ts';
import { operationNames } from '../../src-shared/rdma/traffic/operations.ts';
import type { TracedOperation } from '../../src-shared/wire/generated/messages.ts';
import type { BurstResult } from '../leader/run-events.ts';
import type { Many } from '../storage/pace.ts';
import { type CsvColumns, csvTable } from './csv.ts';

interface Place {
  followerId: number;
  patternId: number;
}

/** The operation and size are null where a follower's figures are not split by them. */
type Figures = Pick<OperationTotals, 'operations' | 'gbps' | 'opsPerSecond'> & {
  operation: string | null;
  sizeBytes: number | null;
};
type Timing = Partial<Distribution> & { measure: LatencyMeasure };

/** One operation and size in one second: on a whole follower, or on one queue pair of a bare report. */
export interface SecondRow extends Place, Figures {
  queuePairId: number | null;
  stage: string;
  /** From 0 in each stage. */
  second: number;
  startNs: number | null;
  lengthNs: number | null;
  latency: Timing | null;
  outstanding: number;
  errors: number | null;
}

function placeColumns(record: RunRecord): CsvColumns<Place> {
  const followers = new Map(record.followers.map((follower) => [follower.id, follower]));
  const deviceOf = (row: Place) => followers.get(row.followerId)?.choice?.device ?? null;
  return {
    run_id: () => record.id,
    follower_id: (row) => row.followerId,
    follower_alias: (row) => followers.get(row.followerId)?.alias ?? null,
    host: (row) => followers.get(row.followerId)?.host ?? null,
    device: deviceOf,
    rdma: (row) => (deviceOf(row) === null ? null : deviceOf(row) !== TCP_DEVICE),
    pattern_id: (row) => row.patternId,
  };
}

const figureColumns: CsvColumns<Figures> = {
  operation: (row) => row.operation,
  size_bytes: (row) => row.sizeBytes,
  operations: (row) => row.operations,
  throughput_gbps: (row) => row.gbps,
  ops_per_second: (row) => row.opsPerSecond,
};

function latencyColumns<Row>(timingOf: (row: Row) => Timing | null): CsvColumns<Row> {
  return {
    latency_measure: (row) => timingOf(row)?.measure ?? null,
    latency_mean_ns: (row) => timingOf(row)?.meanNs ?? null,
    latency_min_ns: (row) => timingOf(row)?.minNs ?? null,
    latency_p50_ns: (row) => timingOf(row)?.p50Ns ?? null,
    latency_p99_ns: (row) => timingOf(row)?.p99Ns ?? null,
    latency_p999_ns: (row) => timingOf(row)?.p999Ns ?? null,
    latency_p9999_ns: (row) => timingOf(row)?.p9999Ns ?? null,
    latency_max_ns: (row) => timingOf(row)?.maxNs ?? null,
  };
}

type SummaryRow = Place & Figures & { part: PartRecord; latency: Timing | null };

function* summaryRows(record: RunRecord): Generator<SummaryRow> {
  for (const part of record.parts) {
    const { followerId, patternId, operations, gbps, opsPerSecond, latencies, byOperation } = part;
    for (const row of byOperation) yield { followerId, patternId, part, ...row };
    if (byOperation.length > 0) continue;
    const unsplit = { operation: null, sizeBytes: null, operations, gbps, opsPerSecond };
    yield { followerId, patternId, part, ...unsplit, latency: latencies[0] ?? null };
  }
}

/** Empty where there is no verdict. */
export function verdictColumns<Row>(verdictOf: (row: Row) => Verdict | null): CsvColumns<Row> {
  const missed = (row: Row): Check[] => {
    const verdict = verdictOf(row);
    return verdict ? checksWith('fail', verdict) : [];
  };
  const listed = (texts: string[]) => [...new Set(texts)].join('; ') || null;
  return {
    thresholds: (row) => thresholdsWord(verdictOf(row)),
    missed_thresholds: (row) => listed(missed(row).map(({ threshold }) => threshold)),
    missed_by: (row) => listed(missed(row).flatMap(({ missedBy = [] }) => missedBy.map(({ alias }) => alias))),
  };
}

/** Only where hosts were excluded or skipped, since it is the same in every row. */
export function absenceColumns(hosts: readonly string[] = []): CsvColumns<unknown> {
  const names = hosts.join(' ');
  return names ? { left_out_hosts: () => names } : {};
}

/** Those of the row's own rail. Only a run with a collective has them. */
function collectiveColumns({ patterns }: RunRecord): CsvColumns<Place> {
  const ranks = new Map(
    patterns.flatMap(({ id, collective }) =>
      (collective?.rails ?? []).flatMap((rail) =>
        rail.followerIds.map((followerId, rank) => [`${id}/${followerId}`, { collective, rail, rank }] as const),
      ),
    ),
  );
  const own = ({ patternId, followerId }: Place) => ranks.get(`${patternId}/${followerId}`);
  if (ranks.size === 0) return {};
  return {
    collective: (row) => own(row)?.collective?.operation ?? null,
    collective_size_bytes: (row) => own(row)?.collective?.sizeBytes ?? null,
    rank: (row) => own(row)?.rank ?? null,
    collective_time_ns: (row) => own(row)?.rail.figures?.timeNs ?? null,
    algorithm_gbps: (row) => own(row)?.rail.figures?.algorithmGbps ?? null,
    bus_gbps: (row) => own(row)?.rail.figures?.busGbps ?? null,
    waited_ns: (row) => own(row)?.rail.waitedNs?.[own(row)?.rank ?? -1] ?? null,
  };
}

export function summaryCsv(record: RunRecord, verdict: Verdict | null = null): AsyncGenerator<string> {
  const patterns = new Map(record.patterns.map((pattern) => [pattern.id, pattern]));
  const columns: CsvColumns<SummaryRow> = {
    ...placeColumns(record),
    traffic: (row) => patterns.get(row.patternId)?.traffic ?? null,
    connection: (row) => patterns.get(row.patternId)?.connection ?? null,
    ...figureColumns,
    ...latencyColumns((row: SummaryRow) => row.latency),
    latency_samples: (row) => row.latency?.samples ?? null,
    window_ns: (row) => row.part.windowNs,
    window_end: (row) => row.part.windowEnd,
    partial: (row) => row.part.partial,
    outcome: () => record.outcome,
    ...verdictColumns(() => verdict),
    ...absenceColumns(absentHostsOf(record)),
    ...collectiveColumns(record),
  };
  return csvTable(columns, summaryRows(record));
}

export function queuePairsCsv(record: RunRecord, rows: Many<QueuePairRow>): AsyncGenerator<string> {
  const aliases = new Map(record.followers.map(({ id, alias }) => [id, alias]));
  const columns: CsvColumns<QueuePairRow> = {
    ...placeColumns(record),
    queue_pair_id: (row) => row.queuePairId,
    peer_id: (row) => row.peerId,
    peer_alias: (row) => aliases.get(row.peerId ?? -1) ?? null,
    ...figureColumns,
    ...latencyColumns((row: QueuePairRow) => row),
    ...absenceColumns(absentHostsOf(record)),
  };
  return csvTable(columns, rows);
}

export function adaptersCsv(record: RunRecord, rows: readonly AdapterRow[]): AsyncGenerator<string> {
  const columns: CsvColumns<AdapterRow> = {
    ...placeColumns(record),
    group: (row) => row.group,
    rail: (row) => row.rail,
    partners: (row) => row.partners.join(' ') || null,
    sent_gbps: (row) => row.sentGbps,
    received_gbps: (row) => row.receivedGbps,
    latency_p50_ns: (row) => row.p50Ns,
    latency_p99_ns: (row) => row.p99Ns,
    ranked_by: (row) => row.rankedBy,
    share_of_usual: (row) => row.shareOfUsual,
    apart: (row) => row.apart,
    ...absenceColumns(absentHostsOf(record)),
  };
  return csvTable(columns, rows);
}

export function secondsCsv(record: RunRecord, rows: Many<SecondRow>): AsyncGenerator<string> {
  const columns: CsvColumns<SecondRow> = {
    ...placeColumns(record),
    queue_pair_id: (row) => row.queuePairId,
    stage: (row) => row.stage,
    second: (row) => row.second,
    start_ns: (row) => row.startNs,
    length_ns: (row) => row.lengthNs,
    ...figureColumns,
    ...latencyColumns((row: SecondRow) => row.latency),
    outstanding_ops: (row) => row.outstanding,
    errors: (row) => row.errors,
    ...absenceColumns(absentHostsOf(record)),
  };
  return csvTable(columns, rows);
}

export const traceColumns: CsvColumns<Place & TracedOperation> = {
  follower_id: (row) => row.followerId,
  pattern_id: (row) => row.patternId,
  queue_pair_id: (row) => row.queuePairId,
  sequence: (row) => row.sequence,
  operation: (row) => operationNames[row.op],
  size_bytes: (row) => row.sizeBytes,
  due_ns: (row) => row.dueNs,
  before_post_ns: (row) => row.beforePostNs,
  after_post_ns: (row) => row.afterPostNs,
  completed_ns: (row) => row.completedNs,
};

export const burstColumns: CsvColumns<{ patternId: number } & BurstResult> = {
  pattern_id: (row) => row.patternId,
  cycle: (row) => row.cycle,
  due_ns: (row) => row.dueNs,
  took_ns: (row) => row.tookNs,
};
