import type { ReactNode } from 'react';
import { groupBy } from '../../../../src-shared/common/collections.ts';
import { counted } from '../../../../src-shared/common/units.ts';
import {
  type CampaignResults,
  type CombinationResults,
  formatEstimate,
} from '../../../../src-shared/model/campaigns/results.ts';
import {
  choicesOf,
  type FigureKind,
  figureKey,
  figureLabel,
  formatResult,
  isChoice,
  type ResultChoice,
} from '../../../../src-shared/model/runs/figures.ts';
import { StandingBadge } from '../../../parts/runs/badges.tsx';
import { ABSENT, figureColumn } from '../../../parts/runs/columns.ts';
import { showRun } from '../../../parts/runs/run-columns.tsx';
import { hrefTo } from '../../../state/router.ts';
import { type Column, Table } from '../../../ui/table.tsx';
import { parameterColumns, StateBadge } from '../parts.tsx';
import { type Point, PointStrip } from '../points.tsx';

/** A collective is known by its bus bandwidth and time, and not by the rate and latency of its chunks. */
function headlinesOf({ combinations }: CampaignResults): ResultChoice[] {
  const isCollective = ({ estimates }: CombinationResults): boolean =>
    estimates.length === 0 ||
    estimates.some(({ result, patternId }) => result === 'bus-bandwidth' && patternId === null);
  const others = combinations.every(isCollective) ? [] : (['throughput', 'p50', 'p99', 'command-time'] as const);
  return (['bus-bandwidth', 'collective-time', ...others] as const).map((result) => ({ result, patternId: null }));
}

/** Unlike latencies never share a column. */
function kindsAmong(all: readonly FigureKind[], choices: readonly ResultChoice[]): FigureKind[] {
  const wanted = choices
    .flatMap((choice) => choicesOf(choice, all))
    .flatMap((choice) => all.filter((one) => isChoice(one, choice)));
  return [...groupBy(wanted, figureKey).values()].map(([first]) => first);
}

const findKind = <One extends FigureKind>(all: readonly One[], kind: FigureKind): One | undefined =>
  all.find((one) => figureKey(one) === figureKey(kind));

const namesOf = ({ parameters }: CampaignResults): string[] => parameters.map(({ name }) => name);

interface TableProps {
  results: CampaignResults;
  points: readonly Point[];
}

/** The plotted result comes first. */
export function CombinationsTable({ results, points, plotted }: TableProps & { plotted: ResultChoice }): ReactNode {
  const trialsOf = groupBy(points, ({ combination }) => combination);
  const all = results.combinations.flatMap(({ estimates }) => estimates);
  const columns: Column<CombinationResults>[] = [
    ...parameterColumns<CombinationResults>(namesOf(results)),
    {
      title: 'Trials measured',
      width: 'minmax(140px, 1fr)',
      cell: ({ combination, trials }) => (
        <span className="row">
          {trials.filter(({ state }) => state === 'passed').length} of {trials.length}
          <PointStrip points={trialsOf.get(combination) ?? []} />
        </span>
      ),
    },
    ...kindsAmong(all, [plotted, ...headlinesOf(results)]).map(
      (kind, index): Column<CombinationResults> => ({
        title: figureLabel(kind),
        spare: index > 0 && kind.result === 'p50',
        numeric: true,
        width: `minmax(${Math.max(184, 7 * figureLabel(kind).length + 34)}px, 1.4fr)`,
        sortBy: ({ estimates }) => findKind(estimates, kind)?.mean ?? null,
        cell: ({ estimates }) => {
          const estimate = findKind(estimates, kind);
          return estimate ? formatEstimate(kind, estimate) : ABSENT;
        },
      }),
    ),
  ];
  return <Table label="Combinations" rows={results.combinations} columns={columns} rowKey={(row) => row.combination} />;
}

export function PointsTable({ results, points }: TableProps): ReactNode {
  const all = points.flatMap(({ figures }) => figures);
  const columns: Column<Point>[] = [
    figureColumn('#', ({ number }) => number, String, '52px'),
    ...parameterColumns<Point>(namesOf(results)),
    figureColumn('Trial', ({ trial }) => trial, String, '60px'),
    {
      title: 'State',
      width: '164px',
      sortBy: ({ state, miss }) => miss?.text ?? state,
      cell: ({ state, miss }) => (miss ? <StandingBadge standing={miss} /> : <StateBadge state={state} />),
    },
    ...kindsAmong(all, headlinesOf(results)).map((kind) =>
      figureColumn<Point>(
        figureLabel(kind),
        ({ figures }) => findKind(figures, kind)?.value,
        (value) => formatResult(kind, value),
        `minmax(${7 * figureLabel(kind).length + 34}px, 1fr)`,
      ),
    ),
    {
      title: 'Notes',
      width: 'minmax(140px, 3fr)',
      cell({ cause, miss, warningCount }) {
        const note = cause ?? miss?.detail ?? (warningCount > 0 ? counted(warningCount, 'warning') : '');
        return <span title={note}>{note}</span>;
      },
    },
    {
      title: 'Run',
      width: '84px',
      spare: true,
      cell: ({ runId }) => runId && <a href={hrefTo('results', { path: [runId] })}>Open</a>,
    },
  ];
  return (
    <Table
      label="Points"
      rows={points}
      columns={columns}
      rowKey={({ number }) => number}
      onActivate={({ runId }) => runId && showRun({ id: runId })}
    />
  );
}
