import { absentHostsOf } from '../../../src-shared/model/absent-hosts.ts';
import { type CheckPath, type FabricCheck } from '../../../src-shared/model/fabric/check.ts';
import { keyOf, railsIn } from '../../../src-shared/model/fabric/figures.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { type CsvColumns, csvTable } from '../../results/csv.ts';
import { absenceColumns, verdictColumns } from '../../results/tables.ts';
import type { Pieces } from '../../storage/files.ts';

type Row = Partial<CheckPath> & Pick<CheckPath, 'from' | 'to'>;

function* rowsOf(check: FabricCheck): Generator<Row> {
  const known = new Map(check.paths.map((path) => [keyOf(path), path]));
  for (const { ids } of railsIn(check)) {
    for (const from of ids) for (const to of ids) if (from !== to) yield known.get(keyOf({ from, to })) ?? { from, to };
  }
}

function columnsFor({ members, verdict }: FabricCheck): CsvColumns<Row> {
  const ends = ({ from, to }: Row) => [members[from], members[to]];
  const suspectOf = ({ from, to, state }: Row) =>
    verdict?.suspects.find(({ follows, members: ids, symptom }) => {
      const [hasSender, hasReceiver] = [ids.includes(from), ids.includes(to)];
      const isBroken = state !== undefined && state !== 'ok';
      if (isBroken ? symptom !== state : symptom !== 'slow' && symptom !== 'latency') return false;
      return {
        sending: hasSender,
        receiving: hasReceiver,
        host: hasSender || hasReceiver,
        direction: ids[0] === from && ids[1] === to,
        pair: hasSender && hasReceiver,
        group: hasSender !== hasReceiver,
        fabric: false,
      }[follows];
    });
  return {
    rail: ({ from }) => members[from]?.rail ?? null,
    from: ({ from }) => members[from]?.alias ?? null,
    to: ({ to }) => members[to]?.alias ?? null,
    from_device: ({ from }) => members[from]?.device ?? null,
    to_device: ({ to }) => members[to]?.device ?? null,
    state: (row) => row.state ?? (ends(row).every((end) => end?.reachTested) ? 'ok' : 'untested'),
    gbps: ({ gbps }) => gbps ?? null,
    ceiling_gbps: (row) => Math.min(...ends(row).map((end) => end?.ceilingGbps ?? 0)) || null,
    half_round_trip_p50_ns: ({ latencyNs }) => latencyNs ?? null,
    half_round_trip_p99_ns: ({ latencyP99Ns }) => latencyP99Ns ?? null,
    suspect: (row) => suspectOf(row)?.headline ?? null,
    error: ({ error }) => error ?? null,
  };
}

export function checkCsv(check: FabricCheck, verdict: Verdict | null): Pieces {
  return csvTable(
    { ...columnsFor(check), ...verdictColumns(() => verdict), ...absenceColumns(absentHostsOf(check)) },
    rowsOf(check),
  );
}
