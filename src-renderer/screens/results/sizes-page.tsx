import { type ReactNode, useMemo } from 'react';
import { innerRunId } from '../../../src-shared/api/inner-runs.ts';
import type { OpenedSizes } from '../../../src-shared/api/sizes.ts';
import type { SizeRow, SizeSweep } from '../../../src-shared/model/sizes.ts';
import {
  aboutSizes,
  findingsOfSizes,
  findingTexts,
  namesSlowest,
  notesOfSizes,
  remarkOnSize,
  SLOWEST_TITLE,
  sizeChartOf,
  sizeColumnsOf,
  sizeLabel,
  slowestOfSize,
} from '../../../src-shared/presentation/size-table.ts';
import { VerdictView } from '../../parts/analysis/verdict-view.tsx';
import { type ExportChoice, listedId, WHOLE_RECORD } from '../../parts/records/record-actions.tsx';
import { figureColumn } from '../../parts/runs/columns.ts';
import { Warnings } from '../../parts/runs/troubles.tsx';
import { call } from '../../platform/api.ts';
import { useQuery } from '../../platform/hooks.ts';
import { navigate } from '../../state/router.ts';
import { ChartPanel } from '../../ui/chart.tsx';
import { Facts } from '../../ui/facts.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { findingInAppWords, StudyFrame, StudyNotices } from './study-frame.tsx';

const exportChoices: ExportChoice[] = [
  { label: 'HTML report', note: 'One page with the table and the chart, to send', format: 'html' },
  { label: 'CSV', note: 'A row for each size', format: 'csv' },
  { label: 'JSON', note: 'The sizes and the findings', format: 'json' },
  WHOLE_RECORD,
];

function SizesChart({ sweep }: { sweep: SizeSweep }): ReactNode {
  const { title, x, y, lines } = useMemo(() => sizeChartOf(sweep), [sweep]);
  return (
    <ChartPanel
      title={title}
      pictureName={`${sweep.name} by size`}
      instead={sweep.sizes.every(({ outcome }) => outcome !== 'passed') && 'No size has been measured.'}
      x={x}
      y={y}
      series={lines.map(({ name, points }) => ({ type: 'line', name, data: points, showSymbol: true, symbolSize: 6 }))}
    />
  );
}

function SizesTable({ id, sweep }: { id: string; sweep: SizeSweep }): ReactNode {
  const columns = useMemo((): Column<SizeRow>[] => {
    const isToCome = ({ outcome }: SizeRow): boolean => outcome === 'pending' && sweep.outcome === 'running';
    const remark = (row: SizeRow): string => (isToCome(row) ? '' : remarkOnSize(row));
    const hostOf = ({ slowestAdapter }: SizeRow): string | undefined => slowestAdapter;
    return [
      figureColumn('Size', ({ sizeBytes }) => sizeBytes, sizeLabel, 'minmax(72px, 1fr)'),
      ...sizeColumnsOf(sweep).map(({ key, title, format }) => {
        const leastPx = key === 'operations' ? 112 : Math.max(72, title.length * 8 + 18);
        const column = figureColumn(title, (row: SizeRow) => row[key], format, `minmax(${leastPx}px, 1fr)`);
        return { ...column, spare: key === 'operations' || key === 'opsPerSecond' };
      }),
      ...(namesSlowest(sweep)
        ? [{ title: SLOWEST_TITLE, cell: slowestOfSize, hostOf, width: 'minmax(280px, 3fr)' }]
        : []),
      ...(sweep.sizes.some(remark)
        ? [{ title: 'outcome', cell: remark, hostOf, width: `minmax(${namesSlowest(sweep) ? 300 : 140}px, 3fr)` }]
        : []),
    ];
  }, [sweep]);
  const open = ({ sizeBytes, runFolder }: SizeRow): void => {
    if (runFolder !== null) navigate('results', { path: [innerRunId(id, sizeBytes)] });
  };
  return (
    <Panel title="Sizes" flush>
      <Table
        label="Sizes"
        rows={sweep.sizes}
        columns={columns}
        rowKey={({ sizeBytes }) => sizeBytes}
        onActivate={open}
      />
    </Panel>
  );
}

function SizesView({ id, sweep, verdict, activity }: OpenedSizes & { id: string }): ReactNode {
  const findings = findingsOfSizes(sweep).map(findingInAppWords);
  const isRunning = sweep.outcome === 'running';
  return (
    <>
      <StudyNotices id={id} record={sweep} activity={activity} stop={() => call('sizes.stop', { id })} />
      {verdict && <VerdictView verdict={verdict} />}
      <Warnings texts={[...(isRunning ? [] : findingTexts(findings, 'untested')), ...findingTexts(findings, 'warn')]} />
      <div className={namesSlowest(sweep) ? 'sizes-figures wide' : 'sizes-figures'}>
        <SizesChart sweep={sweep} />
        <SizesTable id={id} sweep={sweep} />
      </div>
      <p className="muted">Click a size to open its run, with every host and adapter.</p>
      {notesOfSizes(sweep).map((note) => (
        <p key={note} className="muted">
          {note}
        </p>
      ))}
      <Facts facts={aboutSizes({ ...sweep, note: undefined })} />
    </>
  );
}

export function SizesPage({ id: asked }: { id: string }): ReactNode {
  const query = useQuery('sizes.open', { id: asked });
  const { sweep, standing } = query.value ?? {};
  return (
    <StudyFrame asked={asked} record={sweep} standing={standing} exports={exportChoices}>
      <Loaded query={query}>{(opened) => <SizesView {...opened} id={listedId(asked, opened.sweep)} />}</Loaded>
    </StudyFrame>
  );
}
