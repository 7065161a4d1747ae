import { type ReactNode, useMemo } from 'react';
import { innerRunId } from '../../../src-shared/api/inner-runs.ts';
import type { OpenedSearch } from '../../../src-shared/api/search.ts';
import type { LoadSearch, SearchStep } from '../../../src-shared/model/search.ts';
import {
  aboutSearch,
  outcomeOfStep,
  searchChartOf,
  stepColumnsOf,
} from '../../../src-shared/presentation/search-table.ts';
import { findingsOfSearch } from '../../../src-shared/presentation/search-words.ts';
import { findingTexts } from '../../../src-shared/presentation/size-table.ts';
import { VerdictView } from '../../parts/analysis/verdict-view.tsx';
import { type ExportChoice, listedId, WHOLE_RECORD } from '../../parts/records/record-actions.tsx';
import { Warnings } from '../../parts/runs/troubles.tsx';
import { call } from '../../platform/api.ts';
import { useQuery } from '../../platform/hooks.ts';
import { navigate } from '../../state/router.ts';
import { ChartPanel } from '../../ui/chart.tsx';
import type { ChartContent, ChartSeries } from '../../ui/chart-option.ts';
import { Facts } from '../../ui/facts.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Notice } from '../../ui/notice.tsx';
import { Loaded } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { token, useTheme } from '../../ui/theme.ts';
import { findingInAppWords, StudyFrame, StudyNotices } from './study-frame.tsx';

const exportChoices: ExportChoice[] = [
  { label: 'HTML report', note: 'One page with the chart and the steps, to send', format: 'html' },
  { label: 'CSV', note: 'A row for each step', format: 'csv' },
  { label: 'JSON', note: 'The highest load, the steps and the findings', format: 'json' },
  WHOLE_RECORD,
];

function contentOf(search: LoadSearch): ChartContent & { title: string } {
  const { title, x, y, lines, marks } = searchChartOf(search);
  const series = lines.map(
    ({ name, points }): ChartSeries => ({ type: 'line', name, data: points, showSymbol: true, symbolSize: 6 }),
  );
  const marked: ChartSeries = {
    type: 'scatter',
    // Unseen points keep each threshold within the axes.
    data: marks.flatMap(({ axis, at }) => (axis === 'y' ? [[0, at]] : [])),
    symbolSize: 0,
    tooltip: { show: false },
    markLine: {
      symbol: 'none',
      silent: true,
      precision: -1,
      lineStyle: { color: token('text') },
      label: { formatter: '{b}', color: token('text'), fontSize: 11 },
      data: marks.map(({ name, axis, at }) =>
        axis === 'x'
          ? { name, xAxis: at, label: { position: 'insideEndTop' } }
          : { name, yAxis: at, label: { position: 'insideStartTop' } },
      ),
    },
  };
  return { title, x, y, series: [...series, marked] };
}

function SearchChart({ search }: { search: LoadSearch }): ReactNode {
  const theme = useTheme((state) => state.shown);
  // The marks take the theme's colours.
  const content = useMemo(() => theme && contentOf(search), [search, theme]);
  const isEmpty = search.steps.every(({ offeredLoadGbps, achievedGbps }) => !offeredLoadGbps || !achievedGbps);
  return (
    <ChartPanel {...content} pictureName={`${search.name} by load`} instead={isEmpty && 'No load has been measured.'} />
  );
}

function StepsTable({ id, search }: { id: string; search: LoadSearch }): ReactNode {
  const columns = useMemo(
    (): Column<SearchStep>[] => [
      ...stepColumnsOf(search).map(
        ({ title, cell }, index): Column<SearchStep> => ({
          title,
          cell: (step) => cell(step) ?? '–',
          numeric: true,
          width: index === 0 ? '56px' : 'minmax(88px, 1fr)',
        }),
      ),
      {
        title: 'outcome',
        cell: (step) => <span title={step.reason ?? undefined}>{outcomeOfStep(step)}</span>,
        width: 'minmax(120px, 3fr)',
      },
    ],
    [search],
  );
  const open = ({ number, runFolder }: SearchStep): void => {
    if (runFolder !== null) navigate('results', { path: [innerRunId(id, number)] });
  };
  return (
    <Panel title="Steps" flush>
      <Table label="Steps" rows={search.steps} columns={columns} rowKey={({ number }) => number} onActivate={open} />
    </Panel>
  );
}

function SearchView({ id, search, verdict, activity }: OpenedSearch & { id: string }): ReactNode {
  const findings = findingsOfSearch(search).map(findingInAppWords);
  const [answer] = findings;
  return (
    <>
      <StudyNotices id={id} record={search} activity={activity} stop={() => call('search.stop', { id })} />
      {answer && search.outcome === 'passed' && (
        <Notice tone={search.best ? undefined : 'bad'}>
          {answer.message} {answer.remedy}
        </Notice>
      )}
      <Warnings texts={[...findingTexts(findings, 'warn'), ...findingTexts(findings, 'untested')]} />
      <div className="search-figures">
        <SearchChart search={search} />
        <StepsTable id={id} search={search} />
      </div>
      <p className="muted">Click a step to open its run. {search.notes.join(' ')}</p>
      {verdict && search.best && <VerdictView verdict={verdict} />}
      <Facts facts={aboutSearch({ ...search, note: undefined })} />
    </>
  );
}

export function SearchPage({ id: asked }: { id: string }): ReactNode {
  const query = useQuery('search.open', { id: asked });
  const { search, standing } = query.value ?? {};
  return (
    <StudyFrame asked={asked} record={search} standing={standing} exports={exportChoices}>
      <Loaded query={query}>{(opened) => <SearchView {...opened} id={listedId(asked, opened.search)} />}</Loaded>
    </StudyFrame>
  );
}
