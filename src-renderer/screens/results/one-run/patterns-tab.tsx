import { type ReactNode, useState } from 'react';
import type { OpenedRun } from '../../../../src-shared/api/runs.ts';
import { formatCount, formatGbps, formatOpsPerSecond } from '../../../../src-shared/common/units.ts';
import type {
  Distribution,
  OperationTotals,
  PatternRecord,
  RunRecord,
} from '../../../../src-shared/model/runs/record.ts';
import {
  grantedFacts,
  operationLabel,
  patternLabel,
  patternNotes,
  throughputFacts,
} from '../../../../src-shared/presentation/run-facts.ts';
import { measureLabels } from '../../../../src-shared/presentation/run-labels.ts';
import { figureColumn, latencyColumns, percentileColumns, textColumn } from '../../../parts/runs/columns.ts';
import { Facts } from '../../../ui/facts.tsx';
import { Panel } from '../../../ui/layout.tsx';
import { Table } from '../../../ui/table.tsx';
import { totalsColumns } from './figure-tabs.tsx';

const patternColumns = [
  figureColumn<PatternRecord>('Id', ({ id }) => id, String, '52px'),
  textColumn('Traffic', patternLabel, 'minmax(230px, 2.5fr)'),
  ...totalsColumns<PatternRecord>(),
];

const operationColumns = [
  textColumn<OperationTotals>('Operation', operationLabel, 'minmax(124px, 2fr)'),
  figureColumn<OperationTotals>('Completed', ({ operations }) => operations, formatCount, 'minmax(112px, 1fr)'),
  figureColumn<OperationTotals>('Throughput', ({ gbps }) => gbps, formatGbps),
  figureColumn<OperationTotals>('Rate', ({ opsPerSecond }) => opsPerSecond, formatOpsPerSecond, 'minmax(92px, 1fr)'),
  ...latencyColumns<OperationTotals>(({ latency }) => latency, ['min', 'mean', 'p50', 'p99', 'p99.9', 'max']),
].map((column) => ({ ...column, spare: column.title === 'mean' }));

type TimedRow = readonly [what: string, timed: Distribution | null];

const timedColumns = [
  { title: 'What was timed', width: 'minmax(380px, 4fr)', cell: ([what]: TimedRow) => what },
  figureColumn<TimedRow>('Samples', ([, timed]) => timed?.samples, formatCount),
  ...percentileColumns<TimedRow>(([, timed]) => timed, ['min', 'mean', 'p50', 'p99', 'p99.9', 'max']),
];

function PatternDetail({ record, pattern }: { record: RunRecord; pattern: PatternRecord }): ReactNode {
  const { totals, byOperation } = pattern;
  const timings: TimedRow[] = [
    ...(totals?.latencies ?? []).map((latency): TimedRow => [measureLabels[latency.measure].long, latency]),
    ['of which, due instant to post', pattern.dueToPost],
    ['of which, post to completion', pattern.postToCompletion],
    ['a whole burst, from its due instant', pattern.burstTimes],
  ];
  const timed = timings.filter(([, distribution]) => distribution);
  const facts = [
    ...(totals ? throughputFacts(totals, false) : []),
    ...patternNotes(record, pattern),
    ...grantedFacts(record, pattern),
  ];
  return (
    <>
      <Panel title={`Pattern ${pattern.id}`} detail={patternLabel(pattern)}>
        {!totals && <p className="muted">Nothing was measured.</p>}
        <Facts facts={facts} />
      </Panel>
      {byOperation.length > 0 && (
        <Panel title="By operation and size" flush>
          <Table label="Operations" rows={byOperation} columns={operationColumns} rowKey={operationLabel} />
        </Panel>
      )}
      {timed.length > 0 && (
        <Panel title="Latency" flush>
          <Table label="Latency" rows={timed} columns={timedColumns} rowKey={([what]) => what} />
        </Panel>
      )}
    </>
  );
}

export function PatternsTab({ run: { record } }: { run: OpenedRun }): ReactNode {
  const { patterns } = record;
  const [chosen, setChosen] = useState(patterns[0]);
  return (
    <div className="tab-body">
      {patterns.length > 1 && (
        <Panel title="Patterns" detail="choose one to see its operations" className="pattern-list" flush>
          <Table
            label="Patterns"
            rows={patterns}
            columns={patternColumns}
            rowKey={({ id }) => id}
            isSelected={(pattern) => pattern === chosen}
            onActivate={setChosen}
          />
        </Panel>
      )}
      {chosen && <PatternDetail record={record} pattern={chosen} />}
    </div>
  );
}
