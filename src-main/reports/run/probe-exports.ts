// Every probe's values, as one CSV table or one JSON object. Neither is held in memory.

import { absentHostsOf } from '../../../src-shared/model/absent-hosts.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import type { ProbeRecord, ProbeValue } from '../../../src-shared/model/probes/probes.ts';
import { type CsvColumns, csvTable } from '../../results/csv.ts';
import type { StoredRun } from '../../results/history/stored-run.ts';
import type { StoredProbe } from '../../results/probes/probe-store.ts';
import { absenceColumns } from '../../results/tables.ts';
import type { Pieces } from '../../storage/files.ts';

type Placed = ProbeValue & { host: string | null };

async function* valuesOf({ probe, batches }: StoredProbe): AsyncGenerator<Placed> {
  const labels = new Map<number | null, string>(probe.sources.map(({ followerId, label }) => [followerId, label]));
  for await (const batch of batches())
    for (const line of batch) if ('value' in line) yield { ...line, host: labels.get(line.followerId) ?? null };
}

export function probesCsv(run: StoredRun): Pieces {
  const columns: CsvColumns<Placed & { probe: ProbeRecord }> = {
    run_id: () => run.record.id,
    probe: ({ probe }) => probe.name,
    metric: ({ probe }) => probe.metric,
    aggregation: ({ probe, followerId }) => (followerId === null ? probe.aggregation : null),
    host: (row) => row.host,
    follower_id: (row) => row.followerId,
    time_ns: (row) => row.timeNs,
    span_ns: (row) => row.spanNs,
    value: (row) => row.value,
    unit: ({ probe }) => probe.unit,
    values_aggregated: (row) => row.count ?? null,
    note: (row) => row.note ?? null,
    ...absenceColumns(absentHostsOf(run.record)),
  };
  async function* rows() {
    for await (const stored of run.probes())
      for await (const value of valuesOf(stored)) yield { ...value, probe: stored.probe };
  }
  return csvTable(columns, rows());
}

/** The object's text without its closing brace, so that a field can follow. */
const opened = (object: object): string => JSON.stringify(object).slice(0, -1);

export async function* probesJson(run: StoredRun): AsyncGenerator<string> {
  const { id: runId, trafficStartedAt, errorCounters } = run.record;
  const absent = absentHostsOf(run.record);
  const head = {
    ...formats.probes,
    runId,
    trafficStartedAt,
    errorCounters,
    ...(absent.length > 0 && { leftOutHosts: absent }),
  };
  yield `${opened(head)},"probes":[`;
  let beforeProbe = '\n';
  for await (const stored of run.probes()) {
    yield `${beforeProbe}${opened(stored.probe)},"values":[`;
    beforeProbe = ',\n';
    let beforeValue = '\n';
    for await (const value of valuesOf(stored)) {
      yield beforeValue + JSON.stringify(value);
      beforeValue = ',\n';
    }
    yield ']}';
  }
  yield ']}\n';
}
