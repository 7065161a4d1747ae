import { type ReactNode, useState } from 'react';
import type { OpenedAcceptance } from '../../../src-shared/api/accept.ts';
import {
  type AcceptanceCheck,
  acceptanceChecks,
  type CheckStatus,
} from '../../../src-shared/model/acceptance/checks.ts';
import { type GridCell, type GridRow, statusIn } from '../../../src-shared/presentation/acceptance/grid.ts';
import { checkTexts, statusWords } from '../../../src-shared/presentation/acceptance/words.ts';
import { setQuery } from '../../state/router.ts';
import { Checkbox, Select, TextField } from '../../ui/fields.tsx';
import { Panel } from '../../ui/layout.tsx';
import { EmptyState } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';

type View = AcceptanceCheck | 'all';

const units: Partial<Record<View, string>> = { bandwidth: ', in Gb/s', gpu: ', in Gb/s', latency: ', in µs' };
const views = (['all', ...acceptanceChecks] as const).map((value) => ({
  value,
  label: value === 'all' ? 'All checks' : checkTexts[value].title + (units[value] ?? ''),
}));
/** Colour is never the only sign. */
const marks: Record<CheckStatus, string> = { pass: '✓', fail: '✕', untested: '?', skipped: '–', 'not-applicable': '–' };
const urgency = { fail: 0, untested: 1, pass: 2 };

interface CellProps {
  host: string;
  cell: GridCell;
  view: View;
  isRunning: boolean;
  isChosen: boolean;
}

function AdapterCell({ host, cell, view, isRunning, isChosen }: CellProps): ReactNode {
  const status = view === 'all' ? cell.status : statusIn(cell, view);
  const figure = view === 'all' ? undefined : cell.figures[view];
  const isAwaited = isRunning && status === 'untested';
  const due = acceptanceChecks
    .map((check) => statusIn(cell, check))
    .filter((one) => one === 'pass' || one === 'untested');
  const passed = due.filter((one) => one === 'pass').length;
  const soFar = view === 'all' ? `${passed}/${due.length}` : '';
  const label = `${host} ${cell.device}: ${isAwaited ? 'not yet tested' : statusWords[status]}`;
  return (
    <button
      type="button"
      className="accept-cell"
      tabIndex={-1}
      data-status={isAwaited ? 'awaited' : status}
      aria-label={label}
      aria-pressed={isChosen}
      title={label}
      style={isAwaited && view === 'all' ? { backgroundSize: `${(100 * passed) / due.length}%` } : undefined}
      onClick={() => setQuery({ host, device: cell.device })}
    >
      {isAwaited ? soFar : figure === undefined ? marks[status] : `${status === 'pass' ? '' : marks[status]}${figure}`}
    </button>
  );
}

export function GridPanel({
  opened,
  host,
  device,
}: {
  opened: OpenedAcceptance;
  host?: string;
  device?: string;
}): ReactNode {
  const { grid, state } = opened;
  const [view, setView] = useState<View>('all');
  const [search, setSearch] = useState('');
  const [onlyAmiss, setOnlyAmiss] = useState(false);
  const isRunning = state === 'running';
  const wanted = search.trim().toLowerCase();
  const isAmiss = ({ status }: GridRow): boolean => (isRunning ? status === 'fail' : status !== 'pass');
  // Rows stay in place while they fill in.
  const ordered = isRunning ? grid.rows : grid.rows.toSorted((a, b) => urgency[a.status] - urgency[b.status]);
  const rows = ordered.filter(
    (row) => (!onlyAmiss || isAmiss(row)) && `${row.host} ${row.group ?? ''}`.toLowerCase().includes(wanted),
  );
  const columns: Column<GridRow>[] = [
    {
      title: 'Host',
      width: 'minmax(84px, 2fr)',
      cell: (row) => row.host,
      hostOf: (row) => row.host,
      sortBy: (row) => row.host,
    },
    ...(grid.rows.some(({ group }) => group !== undefined)
      ? [
          {
            title: 'Group',
            width: 'minmax(70px, 1.5fr)',
            spare: true,
            cell: ({ group }: GridRow) => group,
            sortBy: ({ group }: GridRow) => group ?? null,
          },
        ]
      : []),
    {
      title: 'Result',
      width: '76px',
      sortBy: ({ status }) => urgency[status],
      cell: (row) =>
        (!isRunning || row.status === 'fail') && (
          <span className="accept-status" data-status={row.status} title={row.reason}>
            {row.status}
          </span>
        ),
    },
    ...grid.columns.map(
      (title, index): Column<GridRow> => ({
        title,
        width: 'minmax(44px, 1fr)',
        cell(row) {
          const cell = row.adapters[index];
          const isChosen = row.host === host && cell?.device === device;
          return cell && <AdapterCell host={row.host} {...{ cell, view, isRunning, isChosen }} />;
        },
      }),
    ),
  ];
  const controls = (
    <>
      <Select label="Check" hideLabel options={views} value={view} onChange={setView} />
      <TextField
        label="Find a host"
        hideLabel
        placeholder="Host or group"
        size={12}
        value={search}
        onChange={setSearch}
      />
      <Checkbox label="Not passed" checked={onlyAmiss} onChange={setOnlyAmiss} />
    </>
  );
  return (
    <Panel title="Adapters" detail={controls} className="accept-grid" flush>
      <Table
        label="Hosts by adapters"
        rows={rows}
        columns={columns}
        rowKey={(row) => row.host}
        rowHeightPx={26}
        isSelected={(row) => row.host === host}
        onActivate={(row) => setQuery({ host: row.host, device: undefined })}
        empty={<EmptyState icon="search" title="No host matches" />}
      />
    </Panel>
  );
}
