// The tables by follower and by queue pair.

import { type ReactNode, useMemo } from 'react';
import type { OpenedRun } from '../../../../src-shared/api/runs.ts';
import { counted, formatCount, formatGbps, formatOpsPerSecond } from '../../../../src-shared/common/units.ts';
import type { QueuePairRow } from '../../../../src-shared/model/runs/history.ts';
import type { FollowerRecord, Latency, RunRecord, Totals } from '../../../../src-shared/model/runs/record.ts';
import { latenciesOfFollowers, type Timing, timingLabel } from '../../../../src-shared/presentation/latencies.ts';
import { operationLabel, percent } from '../../../../src-shared/presentation/run-facts.ts';
import { figureColumn, hostColumn, latencyColumns, written } from '../../../parts/runs/columns.ts';
import { patternName } from '../../../parts/runs/series-charts.tsx';
import { useQuery } from '../../../platform/hooks.ts';
import { setQuery, useRoute } from '../../../state/router.ts';
import { Select } from '../../../ui/fields.tsx';
import { Panel } from '../../../ui/layout.tsx';
import { EmptyState, Loaded } from '../../../ui/states.tsx';
import { type Column, Table } from '../../../ui/table.tsx';

export function aliasesOf({ followers }: RunRecord): Map<number, string> {
  return new Map(followers.map(({ id, alias }) => [id, alias]));
}

/** The latency is the row's own where it has one, and else its totals' first. */
export function totalsColumns<Row extends { totals: Totals | null; latency?: Latency }>(): Column<Row>[] {
  return [
    {
      ...figureColumn<Row>('Throughput', ({ totals }) => totals?.gbps, formatGbps, 'minmax(124px, 1fr)'),
      cell: ({ totals }) => `${totals?.partial ? 'partial ' : ''}${written(totals?.gbps, formatGbps)}`,
    },
    figureColumn('Worst second', ({ totals }) => totals?.worstSecond?.gbps, formatGbps, 'minmax(112px, 1fr)'),
    ...latencyColumns<Row>(({ totals, latency }) => latency ?? totals?.latencies[0], undefined, timingLabel),
  ];
}

type FollowerRow = FollowerRecord & { latency?: Latency & Timing };

const followerColumns: Column<FollowerRow>[] = [
  figureColumn('Id', ({ id }) => id, String, '52px'),
  hostColumn('Follower', ({ alias }) => alias),
  ...totalsColumns<FollowerRow>(),
  figureColumn('Port sent', ({ sentGbps }) => sentGbps, formatGbps),
  figureColumn('Port received', ({ receivedGbps }) => receivedGbps, formatGbps, 'minmax(110px, 1fr)'),
  figureColumn('Of ceiling', ({ ceilingShare }) => ceilingShare, percent, 'minmax(88px, 0.8fr)'),
];

/** With room for the pattern beside each latency's measure. */
const withPatterns = followerColumns.map((column) =>
  column.title === 'Latency' ? { ...column, width: 'minmax(168px, 1.4fr)' } : column,
);

/** A follower's further latencies get rows of their own, without its rates, which would seem to count twice. */
function rowsFor(follower: FollowerRecord, [first, ...others]: (Latency & Timing)[] = []): FollowerRow[] {
  const rateless = { ...follower, totals: null, sentGbps: null, receivedGbps: null, ceilingShare: null };
  return [{ ...follower, latency: first }, ...others.map((latency) => ({ ...rateless, latency }))];
}

export function FollowersTab({ run: { record } }: { run: OpenedRun }): ReactNode {
  const rows = useMemo(() => {
    const latencies = latenciesOfFollowers(record);
    return record.followers.flatMap((follower) => rowsFor(follower, latencies.get(follower.id)));
  }, [record]);
  return (
    <div className="tab-body">
      <Panel
        title={counted(record.followers.length, 'follower')}
        detail={
          <span className="truncate">
            Throughput and latency are of what each initiated. Choose one to see its queue pairs.
          </span>
        }
        className="grow"
        flush
      >
        <Table
          label="Followers"
          rows={rows}
          columns={record.patterns.length > 1 ? withPatterns : followerColumns}
          rowKey={({ id, latency }) => `${id} ${latency && timingLabel(latency)}`}
          onActivate={({ id }) => setQuery({ tab: 'queue-pairs', follower: String(id) })}
          empty={<EmptyState icon="hosts" title="No follower joined this run" />}
        />
      </Panel>
    </div>
  );
}

function queuePairColumns(aliases: ReadonlyMap<number | null, string>): Column<QueuePairRow>[] {
  return [
    {
      ...hostColumn('Initiator', ({ followerId }) => aliases.get(followerId)),
      sortBy: (row) => row.followerId,
    },
    {
      ...hostColumn('Target', ({ peerId }) => aliases.get(peerId)),
      sortBy: (row) => row.peerId,
    },
    figureColumn('Pattern', ({ patternId }) => patternId, String, '72px'),
    figureColumn('QP', ({ queuePairId }) => queuePairId, String, '60px'),
    {
      title: 'Operation',
      width: 'minmax(150px, 1.5fr)',
      cell: operationLabel,
      sortBy: (row) => `${row.operation} ${row.sizeBytes}`,
    },
    figureColumn('Completed', ({ operations }) => operations, formatCount, 'minmax(112px, 1fr)'),
    figureColumn('Throughput', ({ gbps }) => gbps, formatGbps),
    figureColumn('Rate', ({ opsPerSecond }) => opsPerSecond, formatOpsPerSecond, 'minmax(90px, 1fr)'),
    ...latencyColumns<QueuePairRow>((row) => row),
  ];
}

const idIn = (text: string): number | undefined => (/^-?\d{1,9}$/.test(text) ? Number(text) : undefined);

export function QueuePairsTab({ run: { id, record } }: { run: OpenedRun }): ReactNode {
  const { follower = '', pattern = '' } = useRoute((route) => route.query);
  const query = useQuery('runs.queuePairs', { id, followerId: idIn(follower), patternId: idIn(pattern) });
  const columns = useMemo(() => queuePairColumns(aliasesOf(record)), [record]);
  const followers = record.followers.map((one) => ({ value: String(one.id), label: one.alias }));
  const patterns = record.patterns.map((one) => ({ value: String(one.id), label: patternName(one) }));
  const filters = (
    <>
      <Select
        label="Initiator"
        hideLabel
        value={follower}
        options={[{ value: '', label: 'All initiators' }, ...followers]}
        onChange={(value) => setQuery({ follower: value })}
      />
      {patterns.length > 1 && (
        <Select
          label="Pattern"
          hideLabel
          value={pattern}
          options={[{ value: '', label: 'All patterns' }, ...patterns]}
          onChange={(value) => setQuery({ pattern: value })}
        />
      )}
    </>
  );
  const { rows = [], total } = query.value ?? {};
  const count =
    total !== undefined &&
    (rows.length < total
      ? `The slowest ${formatCount(rows.length)} of ${counted(total, 'row')}. Choose an initiator, or export them all.`
      : `${counted(total, 'row')}, one for each operation and size`);
  const empty = (
    <EmptyState icon="list" title="No figures by queue pair">
      Only initiators have them, and only if they lived to report.
    </EmptyState>
  );
  return (
    <div className="tab-body">
      <Panel
        title="Queue pairs"
        detail={<span className="truncate">{count}</span>}
        actions={filters}
        className="grow"
        flush
      >
        <Loaded query={query}>
          {() => (
            <Table
              label="Queue pairs"
              rows={rows}
              columns={columns}
              rowKey={(row) => [row.followerId, row.patternId, row.queuePairId, row.operation, row.sizeBytes].join()}
              empty={empty}
            />
          )}
        </Loaded>
      </Panel>
    </div>
  );
}
