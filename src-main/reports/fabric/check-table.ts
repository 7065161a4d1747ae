import { groupBy } from '../../../src-shared/common/collections.ts';
import { counted } from '../../../src-shared/common/units.ts';
import { absentHostsOf } from '../../../src-shared/model/absent-hosts.ts';
import { type CheckPath, type FabricCheck } from '../../../src-shared/model/fabric/check.ts';
import { coverageOf, untestedOf, whyPathsUntested } from '../../../src-shared/model/fabric/coverage.ts';
import { railsIn } from '../../../src-shared/model/fabric/figures.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { type CsvColumns, csvTable } from '../../results/csv.ts';
import { absenceColumns, verdictColumns } from '../../results/tables.ts';
import type { Pieces } from '../../storage/files.ts';

/** A check that left more paths than this unmeasured has one row for each sender's. */
const MOST_UNTESTED_ROWS = 250_000;

/** Without `to`, all that was not tested of one port, or of a host that took no part and has only its `name`. */
type Row = Partial<Omit<CheckPath, 'state'>> & { state: CheckPath['state'] | 'untested'; name?: string };

function* rowsOf(check: FabricCheck): Generator<Row> {
  const { members } = check;
  const untested = untestedOf(check);
  const causes = new Map(untested.map(({ memberId, name, cause }) => [memberId, `${name}: ${cause}`]));
  const { measured, total } = coverageOf(check);
  const isSummed = total - measured > MOST_UNTESTED_ROWS && check.seed !== undefined;
  const why = whyPathsUntested(check);
  const bySender = groupBy(check.paths, ({ from }) => from);
  for (const { ids } of railsIn({ members, paths: [] })) {
    for (const from of ids) {
      const known = new Map(bySender.get(from)?.map((path) => [path.to, path]));
      for (const to of isSummed ? known.keys() : ids) {
        const path = known.get(to);
        if (path && (path.state !== 'ok' || path.gbps)) yield path;
        else if (from !== to)
          yield {
            ...path,
            from,
            to,
            state: 'untested',
            error: causes.get(from) ?? causes.get(to) ?? (path ? 'No bandwidth was measured.' : why),
          };
      }
      const left = ids.length - 1 - known.size;
      if (isSummed && left > 0)
        yield { from, state: 'untested', error: `${counted(left, 'more path')} from here. ${causes.get(from) ?? why}` };
    }
  }
  const lone = check.warnings.filter(({ code }) => code === 'no-partner');
  for (const { name, memberId, cause } of [...untested, ...untestedOf({ members: [], problems: lone })])
    if (memberId === undefined) yield { name, state: 'untested', error: cause };
}

function columnsFor({ members, verdict }: FabricCheck): CsvColumns<Row> {
  const suspects = verdict?.suspects.map((suspect) => ({ ...suspect, ids: new Set(suspect.members) }));
  const suspectOf = ({ from = -1, to = -1, state }: Row) =>
    suspects?.find(({ follows, members: [first, second], ids, symptom }) => {
      const [hasSender, hasReceiver] = [ids.has(from), ids.has(to)];
      const isBroken = state !== 'untested' && state !== 'ok';
      if (to < 0 || (isBroken ? symptom !== state : symptom !== 'slow' && symptom !== 'latency')) return false;
      return {
        sending: hasSender,
        receiving: hasReceiver,
        host: hasSender || hasReceiver,
        direction: first === from && second === to,
        pair: hasSender && hasReceiver,
        group: hasSender !== hasReceiver,
        fabric: false,
      }[follows];
    });
  return {
    rail: ({ from = -1 }) => members[from]?.rail ?? null,
    from: ({ from = -1, name }) => members[from]?.alias ?? name ?? null,
    to: ({ to = -1 }) => members[to]?.alias ?? null,
    from_device: ({ from = -1 }) => members[from]?.device ?? null,
    to_device: ({ to = -1 }) => members[to]?.device ?? null,
    state: ({ state }) => state,
    gbps: ({ gbps }) => gbps ?? null,
    ceiling_gbps: ({ from = -1, to = -1 }) =>
      Math.min(...[from, to].map((id) => members[id]?.ceilingGbps ?? 0)) || null,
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
