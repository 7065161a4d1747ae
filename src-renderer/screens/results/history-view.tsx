import { type ReactNode, useMemo, useState } from 'react';
import { innerRunOf } from '../../../src-shared/api/inner-runs.ts';
import { MAX_COMPARED_RUNS } from '../../../src-shared/api/limits.ts';
import type { ListedRecord, RecordListing } from '../../../src-shared/api/records.ts';
import { byName } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatCount } from '../../../src-shared/common/units.ts';
import { recordKinds, recordNouns } from '../../../src-shared/model/records.ts';
import { completenessNote } from '../../../src-shared/model/runs/history.ts';
import {
  type HistoryRow,
  historyRows,
  hostsOfRecord,
  isComparable,
  searchFor,
} from '../../parts/records/history-rows.ts';
import { deleteRecord, LabelDialog } from '../../parts/records/record-actions.tsx';
import { RecordTable } from '../../parts/records/record-table.tsx';
import { showRecord, timeOf, titleOf } from '../../parts/runs/run-columns.tsx';
import { Warnings } from '../../parts/runs/troubles.tsx';
import { call, pickFile } from '../../platform/api.ts';
import { useQuery } from '../../platform/hooks.ts';
import { navigate, type Route, setQuery, useRoute } from '../../state/router.ts';
import { Button } from '../../ui/button.tsx';
import { Checkbox, type Option, Select, TextField } from '../../ui/fields.tsx';
import { Screen, Toolbar } from '../../ui/layout.tsx';
import { EmptyState, Loaded } from '../../ui/states.tsx';
import type { Column } from '../../ui/table.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { PruneDialog } from './prune-dialog.tsx';

const noFilters = { search: '', kind: '', tag: '', host: '', outcome: '', from: '', to: '' };

const outcomeChoices = [
  { value: '', label: 'Any outcome', status: undefined },
  { value: 'running', label: 'Running', status: 'running' },
  { value: 'passed', label: 'Passed', status: 'pass' },
  { value: 'doubted', label: 'In doubt', status: 'warn' },
  { value: 'failed', label: 'Failed or missed', status: 'fail' },
  { value: 'interrupted', label: 'Unfinished', status: 'untested' },
];
const kindChoices = [
  { value: '', label: 'Any kind' },
  ...recordKinds.map((value) => ({ value, label: recordNouns[value].replace(/^./, (first) => first.toUpperCase()) })),
];

async function openFile(): Promise<void> {
  const file = await pickFile({ title: 'Open an exported record or a VerbsMarks report', extensions: [] });
  if (file) showRecord(await call('records.openFile', file));
}

function filterOf({
  search = '',
  kind,
  tag,
  host,
  outcome,
  from,
  to,
}: Route['query']): (record: ListedRecord) => boolean {
  const isFound = searchFor(search);
  const status = outcomeChoices.find(({ value }) => value === outcome)?.status;
  return (record) => {
    const day = from || to ? timeOf(record).slice(0, 10) : '';
    return (
      (!kind || record.kind === kind) &&
      (!tag || record.tags.includes(tag)) &&
      (!host || record.target === host || hostsOfRecord(record).includes(host)) &&
      (!status || record.standing.status === status) &&
      (!from || day >= from) &&
      (!to || (day !== '' && day <= to)) &&
      isFound(record)
    );
  };
}

function choices(any: string, chosen: string, ...groups: string[][]): Option<string>[] {
  const values = new Set([...groups.flatMap((group) => [...new Set(group)].sort(byName)), chosen].filter(Boolean));
  return [{ value: '', label: any }, ...[...values].map((value) => ({ value, label: value }))];
}

function Filters({ records }: { records: readonly ListedRecord[] }): ReactNode {
  const filters = { ...noFilters, ...useRoute((route) => route.query) };
  const { tag, host } = filters;
  const [tagged, targets, hostNames] = [
    records.flatMap((record) => record.tags),
    records.map((record) => record.target),
    records.flatMap(hostsOfRecord),
  ];
  const tags = choices('Any tag', tag, tagged);
  const hosts = choices('Any hosts', host, targets, hostNames);
  const bound = (name: keyof typeof noFilters) => ({
    value: filters[name],
    onChange: (value: string) => setQuery({ [name]: value }),
  });
  return (
    <Toolbar label="Filters">
      <TextField label="Search" hideLabel type="search" placeholder="Name, host, WRITE 64K…" {...bound('search')} />
      <Select label="Kind" hideLabel options={kindChoices} {...bound('kind')} />
      <Select label="Tag" hideLabel options={tags} {...bound('tag')} />
      <Select label="Hosts" hideLabel options={hosts} {...bound('host')} />
      <Select label="Outcome" hideLabel options={outcomeChoices} {...bound('outcome')} />
      <TextField label="From" type="date" {...bound('from')} />
      <TextField label="To" type="date" {...bound('to')} />
    </Toolbar>
  );
}

/** Only records of one kind are compared. */
const kindOf = ([first]: readonly string[], history?: RecordListing) =>
  first && innerRunOf(first) ? 'run' : history?.records.find(({ id }) => id === first)?.kind;

interface ListProps {
  history: RecordListing;
  chosen: readonly string[];
  onChoose: (ids: string[]) => void;
}

function RecordList({ history, chosen, onChoose }: ListProps): ReactNode {
  const { records, unreadable } = history;
  const query = useRoute((route) => route.query);
  const rows = useMemo(() => historyRows(records, filterOf(query)), [records, query]);
  const total = useMemo(() => historyRows(records).length, [records]);
  const [labelledId, setLabelledId] = useState<string>();
  const labelled = records.find(({ id }) => id === labelledId);
  const kind = kindOf(chosen, history);
  const isFull = chosen.length >= (kind === 'run' ? MAX_COMPARED_RUNS : 2);
  const tick: Column<HistoryRow> = {
    title: '',
    width: '26px',
    cell: (record) =>
      record.kind !== 'acceptance' && (
        <Checkbox
          label={`Compare ${titleOf(record)} of ${timeOf(record)}`}
          hideLabel
          checked={chosen.includes(record.id)}
          disabled={!chosen.includes(record.id) && (isFull || (kind ?? record.kind) !== record.kind)}
          onChange={(isChosen) => onChoose(isChosen ? [...chosen, record.id] : chosen.filter((id) => id !== record.id))}
        />
      ),
  };
  const controls: Column<HistoryRow> = {
    title: '',
    width: '58px',
    cell: (row) =>
      !row.isFile && (
        <span className="record-controls">
          <Button
            variant="quiet"
            icon="edit"
            label={`Name, note and tags of ${titleOf(row)}`}
            onClick={() => setLabelledId(row.id)}
          />
          {!row.isPoint && row.standing.status !== 'running' && (
            <Button
              variant="quiet"
              icon="trash"
              label={`Delete ${titleOf(row)}`}
              onClick={() => attempt(() => deleteRecord(row))}
            />
          )}
        </span>
      ),
  };
  const warnings = <Warnings texts={unreadable.map(({ message }) => `A record could not be read. ${message}`)} />;
  if (records.length === 0) {
    const run = (
      <Button variant="primary" icon="play" onClick={() => navigate('run')}>
        Run an experiment
      </Button>
    );
    return (
      <>
        {warnings}
        <EmptyState icon="results" title="No runs yet" actions={run}>
          Every run, campaign, check and acceptance is kept here, whether it was started in the app or on the command
          line.
        </EmptyState>
      </>
    );
  }
  const nothing = (
    <EmptyState
      icon="search"
      title="Nothing matches"
      actions={<Button onClick={() => setQuery(noFilters)}>Clear the filters</Button>}
    />
  );
  return (
    <>
      <div className="history-filters">
        <Filters records={records} />
        <span className="muted" role="status">
          {rows.length < total && `${formatCount(rows.length)} of `}
          {counted(total, 'record')}
        </span>
      </div>
      {warnings}
      <div className="panel grow">
        <RecordTable
          label="Records"
          rows={rows}
          before={[tick]}
          after={[controls]}
          isSelected={({ id }) => chosen.includes(id)}
          empty={nothing}
        />
      </div>
      <p className="muted">{completenessNote(history)}</p>
      {labelled && <LabelDialog record={labelled} onClose={() => setLabelledId(undefined)} />}
    </>
  );
}

export function HistoryView(): ReactNode {
  const history = useQuery('records.list');
  const ticks = useRoute((route) => route.query.with);
  // One may have been deleted since.
  const chosen = ticks?.split(',').filter((id) => isComparable(id, history.value?.records)) ?? [];
  const setChosen = (ids: string[]): void => setQuery({ with: ids.join() });
  const [isPruning, setPruning] = useState(false);
  const forgetPruned = (): void => {
    setChosen([]);
    history.reload();
  };
  const kind = kindOf(chosen, history.value) ?? 'run';
  const actions = (
    <>
      <span className="muted">{chosen.length === 1 && `Tick another ${recordNouns[kind]} to compare with.`}</span>
      {chosen.length > 0 && (
        <Button variant="quiet" onClick={() => setChosen([])}>
          Untick all
        </Button>
      )}
      <Button
        variant={chosen.length > 1 ? 'primary' : 'plain'}
        icon="compare"
        disabled={chosen.length < 2}
        title="Tick two records of one kind, or more runs. The oldest is the baseline."
        onClick={() => navigate('results', { path: chosen, query: { of: kind === 'run' ? undefined : kind } })}
      >
        {chosen.length > 1 ? `Compare ${counted(chosen.length, recordNouns[kind])}` : 'Compare'}
      </Button>
      <Button
        icon="open"
        title="An exported record, or a ResultReport from VerbsMarks or VerbsLab"
        onClick={() => attempt(openFile)}
      >
        Open a report
      </Button>
      <Button icon="trash" disabled={!history.value?.records[0]} onClick={() => setPruning(true)}>
        Prune…
      </Button>
    </>
  );
  return (
    <Screen title="Results" actions={actions}>
      <Loaded query={history}>{(value) => <RecordList history={value} chosen={chosen} onChoose={setChosen} />}</Loaded>
      {isPruning && <PruneDialog onClose={() => setPruning(false)} onPruned={forgetPruned} />}
    </Screen>
  );
}
