// A list of records of every kind. A campaign is one row, which opens to its points.

import '../runs/parts.css';
import './record-table.css';
import type { ReactNode } from 'react';
import { listRanges, listSome } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatGbps, formatNs } from '../../../src-shared/common/units.ts';
import { TCP_DEVICE } from '../../../src-shared/model/hosts/inventory.ts';
import { recordNouns } from '../../../src-shared/model/records.ts';
import { latenciesOfHeading, timingLabel } from '../../../src-shared/presentation/latencies.ts';
import { hostShortener } from '../../../src-shared/presentation/short-names.ts';
import { sizesInWords } from '../../../src-shared/presentation/traffic-heading.ts';
import { useKept } from '../../state/kept.ts';
import { causeInAppWords } from '../../ui/app-words.ts';
import { Button } from '../../ui/button.tsx';
import { Icon } from '../../ui/icon.tsx';
import { Badge } from '../../ui/notice.tsx';
import { type Column, type Sort, Table } from '../../ui/table.tsx';
import { StandingBadge, targetName } from '../runs/badges.tsx';
import { ABSENT, written } from '../runs/columns.ts';
import { hrefOfRecord, showRecord, timeOf, titleOf } from '../runs/run-columns.tsx';
import type { HistoryRow } from './history-rows.ts';

function Lines({ first, second }: { first: ReactNode; second?: ReactNode }): ReactNode {
  const titleFor = (line: ReactNode) => (typeof line === 'string' ? line : undefined);
  return (
    <>
      <div className="truncate" title={titleFor(first)}>
        {first || ABSENT}
      </div>
      <div className="truncate muted second-line" title={titleFor(second)}>
        {second}
      </div>
    </>
  );
}

/** A point has its campaign's name, unless it has been given one, and is told from the others by its values. */
const isUnnamedPoint = ({ isPoint, originalName }: HistoryRow): boolean => isPoint && originalName === undefined;

const nameOf = (row: HistoryRow): string => (isUnnamedPoint(row) && row.run?.description) || titleOf(row);

function kindOf({ kind, partOf, isFile, points, isForPoints }: HistoryRow): string {
  const ofPoints = points.length > 0 && `, ${counted(points.length, isForPoints ? 'matching point' : 'point')}`;
  return `${partOf === null ? recordNouns[kind] : 'point'}${isFile ? ' (file)' : ''}${ofPoints || ''}`;
}

/** Only runs are listed with their hosts. For the rest, a name with a domain is taken for one. */
function shortened(text: string, { run, points }: HistoryRow): string {
  return hostShortener((run ?? points[0]?.run)?.hosts ?? text.match(/[\w-]+(\.[a-z][\w-]*){2,}/gi) ?? [])(text);
}

function Name({ row, toggle }: { row: HistoryRow; toggle: ReactNode }): ReactNode {
  const { standing, note, run, isPoint } = row;
  const name = nameOf(row);
  // What went wrong comes before what it is.
  const trouble = standing.status !== 'pass' && (standing.detail ?? run?.causeProblem?.message);
  const remark = (trouble && shortened(trouble, row)) || note || (run?.description !== name && run?.description);
  const isTall = isUnnamedPoint(row) && !remark;
  const tags = isUnnamedPoint(row) ? [] : row.tags;
  return (
    <div className={isPoint ? 'record-name point' : 'record-name'}>
      {toggle}
      <div
        className="grow"
        title={[name, whereOf(row), trouble, note, run?.description, ...row.tags].filter(Boolean).join('\n')}
      >
        <div className="run-name">
          <a className={isTall ? 'two-lines' : 'truncate'} href={hrefOfRecord(row)} tabIndex={-1}>
            {name}
          </a>
          {tags.slice(0, 3).map((tag) => (
            <Badge key={tag}>{tag}</Badge>
          ))}
        </div>
        {!isTall && (
          <div className="run-name muted second-line">
            <span className="record-kind">{kindOf(row)}</span>
            <span className="truncate run-description" data-status={standing.detail && standing.status}>
              <bdi>{remark}</bdi>
            </span>
          </div>
        )}
      </div>
    </div>
  );
}

function Outcome(row: HistoryRow): ReactNode {
  const { standing, run } = row;
  const warnings = run && run.warningCount > 0 && counted(run.warningCount, 'warning');
  return (
    <span className="row record-outcome" title={(run && causeInAppWords(run)) ?? standing.text}>
      <StandingBadge standing={{ ...standing, text: shortened(standing.text, row) }} />
      {warnings && (
        <span className="row warned" role="img" aria-label={warnings} title={warnings}>
          <Icon name="warning" size={13} />
        </span>
      )}
    </span>
  );
}

const whereOf = ({ target, run }: HistoryRow): string =>
  targetName(target, run?.hosts) || listSome(run?.hosts ?? [], 2);

const factColumns: Column<HistoryRow>[] = [
  { title: 'Outcome', width: 'minmax(164px, 2.4fr)', sortBy: ({ standing }) => standing.text, cell: Outcome },
  {
    title: 'Traffic',
    width: 'minmax(114px, 1.6fr)',
    sortBy: ({ traffic }) => traffic?.sizesBytes[0] ?? null,
    cell: ({ traffic }) => <Lines first={traffic?.operations.join(', ')} second={traffic && sizesInWords(traffic)} />,
  },
  {
    title: 'When',
    width: '94px',
    sortBy: (row) => timeOf(row) || null,
    cell: (row) => <Lines first={timeOf(row).slice(0, 10)} second={timeOf(row).slice(11)} />,
  },
  {
    title: 'Where',
    spare: true,
    width: 'minmax(118px, 2.4fr)',
    sortBy: (row) => whereOf(row) || null,
    cell: (row) => <Lines first={whereOf(row)} second={listRanges(row.devices, 3)} />,
  },
  {
    title: 'Throughput',
    width: '114px',
    numeric: true,
    sortBy: ({ run }) => run?.gbps ?? null,
    cell: ({ run, devices }) => (
      <Lines
        first={written(run?.gbps, formatGbps)}
        second={
          <>
            {run?.partial && 'partial '}
            {devices.includes(TCP_DEVICE) && <span className="warned">not RDMA</span>}
          </>
        }
      />
    ),
  },
  {
    title: 'Latency p99',
    width: '104px',
    numeric: true,
    sortBy: ({ run }) => (run && latenciesOfHeading(run)[0]?.p99Ns) ?? null,
    cell({ run }) {
      const first = run && latenciesOfHeading(run)[0];
      if (!first?.p99Ns) return <Lines first={ABSENT} />;
      const timed = first.patternId === undefined ? timingLabel(first) : `pattern ${first.patternId}`;
      return <Lines first={formatNs(first.p99Ns)} second={timed} />;
    },
  },
];

interface RecordTableProps {
  label: string;
  rows: readonly HistoryRow[];
  /** Columns of controls, around those that every list has. */
  before?: Column<HistoryRow>[];
  after?: Column<HistoryRow>[];
  isSelected?: (row: HistoryRow) => boolean;
  empty?: ReactNode;
}

export function RecordTable({ before = [], after = [], ...table }: RecordTableProps): ReactNode {
  const [opened, setOpened] = useKept<string[]>(`opened in ${table.label}`, []);
  const [sort, setSort] = useKept<Sort | undefined>(`order of ${table.label}`, undefined);
  const mustBeOpen = ({ points, isForPoints }: HistoryRow): boolean =>
    isForPoints || points.some((point) => table.isSelected?.(point));
  const isOpen = (row: HistoryRow): boolean => mustBeOpen(row) || opened.includes(row.id);
  const toggle = (row: HistoryRow): ReactNode =>
    row.points.length > 0 && (
      <Button
        variant="quiet"
        icon={isOpen(row) ? 'down' : 'right'}
        label={`Points of ${titleOf(row)}`}
        aria-expanded={isOpen(row)}
        disabled={mustBeOpen(row)}
        onClick={() => setOpened(isOpen(row) ? opened.filter((id) => id !== row.id) : [...opened, row.id])}
      />
    );
  const name: Column<HistoryRow> = {
    title: 'Name',
    width: 'minmax(210px, 7fr)',
    sortBy: nameOf,
    cell: (row) => <Name row={row} toggle={toggle(row)} />,
  };
  return (
    <div className="record-table">
      <Table
        {...table}
        columns={[...before, name, ...factColumns, ...after]}
        rowKey={({ id, folder }) => `${id} ${folder}`}
        rowHeightPx={46}
        initialSort={sort}
        onSort={setSort}
        rowsUnder={(row) => (isOpen(row) ? row.points : [])}
        onActivate={showRecord}
      />
    </div>
  );
}
