import { type ReactNode, useMemo, useState } from 'react';
import { MAX_COMPARED_RUNS } from '../../../src-shared/api/limits.ts';
import { byName } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatCount } from '../../../src-shared/common/units.ts';
import { completenessNote, type History, type RunHeading } from '../../../src-shared/model/runs/history.ts';
import { outcomes } from '../../parts/runs/badges.tsx';
import { runColumns, showRun, timeOf, titleOf } from '../../parts/runs/run-columns.tsx';
import { Warnings } from '../../parts/runs/troubles.tsx';
import { call, pickFile } from '../../platform/api.ts';
import { useQuery } from '../../platform/hooks.ts';
import { navigate, type Route, setQuery, useRoute } from '../../state/router.ts';
import { Button } from '../../ui/button.tsx';
import { Checkbox, type Option, Select, TextField } from '../../ui/fields.tsx';
import { Screen, Toolbar } from '../../ui/layout.tsx';
import { EmptyState, Loaded } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { PruneDialog } from './prune-dialog.tsx';

const noFilters = { search: '', tag: '', host: '', outcome: '', from: '', to: '' };

async function openReport(): Promise<void> {
  const file = await pickFile({ title: 'Open a VerbsMarks report', extensions: [] });
  if (file) showRun({ id: await call('runs.openReport', file) });
}

function matching(
  runs: readonly RunHeading[],
  { search = '', tag, host, outcome, from, to }: Route['query'],
): RunHeading[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const textOf = (run: RunHeading): string =>
    [run.id, run.name, run.description, run.target, run.cause, ...run.tags, ...run.hosts, ...run.devices]
      .join('\n')
      .toLowerCase();
  return runs.filter((run) => {
    const day = from || to ? timeOf(run).slice(0, 10) : '';
    return (
      (!tag || run.tags.includes(tag)) &&
      (!host || run.target === host || run.hosts.includes(host)) &&
      (!outcome || run.outcome === outcome) &&
      (!from || day >= from) &&
      (!to || (day !== '' && day <= to)) &&
      words.every((word) => textOf(run).includes(word))
    );
  });
}

function choices(any: string, chosen: string, ...groups: string[][]): Option<string>[] {
  const values = new Set([...groups.flatMap((group) => [...new Set(group)].sort(byName)), chosen].filter(Boolean));
  return [{ value: '', label: any }, ...[...values].map((value) => ({ value, label: value }))];
}

function Filters({ runs }: { runs: readonly RunHeading[] }): ReactNode {
  const filters = { ...noFilters, ...useRoute((route) => route.query) };
  const { tag, host } = filters;
  const [tagged, targets, hostNames] = [
    runs.flatMap((run) => run.tags),
    runs.map((run) => run.target),
    runs.flatMap((run) => run.hosts),
  ];
  const tags = choices('Any tag', tag, tagged);
  const hosts = choices('Any hosts', host, targets, hostNames);
  const outcomeChoices = Object.entries(outcomes).map(([value, { label }]) => ({ value, label }));
  const bound = (name: keyof typeof noFilters) => ({
    value: filters[name],
    onChange: (value: string) => setQuery({ [name]: value }),
  });
  return (
    <Toolbar label="Filters">
      <TextField
        label="Search"
        hideLabel
        type="search"
        placeholder="Search names, hosts, causes…"
        {...bound('search')}
      />
      <Select label="Tag" hideLabel options={tags} {...bound('tag')} />
      <Select label="Hosts" hideLabel options={hosts} {...bound('host')} />
      <Select
        label="Outcome"
        hideLabel
        options={[{ value: '', label: 'Any outcome' }, ...outcomeChoices]}
        {...bound('outcome')}
      />
      <TextField label="From" type="date" {...bound('from')} />
      <TextField label="To" type="date" {...bound('to')} />
    </Toolbar>
  );
}

interface ListProps {
  history: History;
  chosen: readonly string[];
  onChoose: (ids: string[]) => void;
}

function RunList({ history, chosen, onChoose }: ListProps): ReactNode {
  const { runs, unreadable } = history;
  const query = useRoute((route) => route.query);
  const rows = useMemo(() => matching(runs, query), [runs, query]);
  const tick: Column<RunHeading> = {
    title: '',
    width: '30px',
    cell: (run) => (
      <Checkbox
        label={`Compare ${titleOf(run)} of ${timeOf(run)}`}
        hideLabel
        checked={chosen.includes(run.id)}
        disabled={chosen.length >= MAX_COMPARED_RUNS && !chosen.includes(run.id)}
        onChange={(isChosen) => onChoose(isChosen ? [...chosen, run.id] : chosen.filter((id) => id !== run.id))}
      />
    ),
  };
  const warnings = <Warnings texts={unreadable.map(({ message }) => `A run could not be read. ${message}`)} />;
  if (runs.length === 0) {
    const run = (
      <Button variant="primary" icon="play" onClick={() => navigate('run')}>
        Run an experiment
      </Button>
    );
    return (
      <>
        {warnings}
        <EmptyState icon="results" title="No runs yet" actions={run}>
          Every run is kept here, whether it was started in the app or on the command line.
        </EmptyState>
      </>
    );
  }
  const nothing = (
    <EmptyState
      icon="search"
      title="No run matches"
      actions={<Button onClick={() => setQuery(noFilters)}>Clear the filters</Button>}
    />
  );
  return (
    <>
      <div className="history-filters">
        <Filters runs={runs} />
        <span className="muted" role="status">
          {rows.length < runs.length && `${formatCount(rows.length)} of `}
          {counted(runs.length, 'run')}
        </span>
      </div>
      {warnings}
      <div className="panel grow">
        <Table
          label="Runs"
          rows={rows}
          columns={[tick, ...runColumns]}
          rowKey={({ id, folder }) => `${id} ${folder}`}
          rowHeightPx={34}
          isSelected={({ id }) => chosen.includes(id)}
          onActivate={showRun}
          empty={nothing}
        />
      </div>
      <p className="muted">{completenessNote(history)}</p>
    </>
  );
}

export function HistoryView(): ReactNode {
  const history = useQuery('runs.history');
  const first = useRoute((route) => route.query.with);
  const [chosen, setChosen] = useState(first ? [first] : []);
  const [isPruning, setPruning] = useState(false);
  const forgetPruned = (): void => {
    setChosen([]);
    history.reload();
  };
  const actions = (
    <>
      <span className="muted">{chosen.length === 1 && 'Tick another run to compare with.'}</span>
      <Button
        variant={chosen.length > 1 ? 'primary' : 'plain'}
        icon="compare"
        disabled={chosen.length < 2}
        title="Tick two or more runs. The first is the baseline."
        onClick={() => navigate('results', { path: chosen })}
      >
        {chosen.length > 1 ? `Compare ${chosen.length} runs` : 'Compare'}
      </Button>
      <Button icon="open" title="A ResultReport from VerbsMarks or VerbsLab" onClick={() => attempt(openReport)}>
        Open a report
      </Button>
      <Button icon="trash" disabled={!history.value?.runs[0]} onClick={() => setPruning(true)}>
        Prune…
      </Button>
    </>
  );
  return (
    <Screen title="Results" actions={actions}>
      <Loaded query={history}>{(value) => <RunList history={value} chosen={chosen} onChoose={setChosen} />}</Loaded>
      {isPruning && <PruneDialog onClose={() => setPruning(false)} onPruned={forgetPruned} />}
    </Screen>
  );
}
