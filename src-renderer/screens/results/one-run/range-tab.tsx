// A run's figures again, over a stretch of time that the user chooses. The choice is kept in the address.
import { endSecondOf } from '../../../../src-shared/model/runs/thin-series.ts';
import '../../../parts/analysis/analysis.css';
import { type FormEvent, type ReactNode, useState } from 'react';
import type { OpenedRun } from '../../../../src-shared/api/runs.ts';
import { NS_PER_SECOND } from '../../../../src-shared/common/duration.ts';
import type { Span } from '../../../../src-shared/common/time-spans.ts';
import {
  type Figure,
  figureKey,
  figureLabel,
  figuresOf,
  formatResult,
  withoutRepeats,
} from '../../../../src-shared/model/runs/figures.ts';
import { type ExplainedRange, rangeLabel, secondsOf } from '../../../../src-shared/model/runs/time-range.ts';
import { titleOf } from '../../../parts/runs/run-columns.tsx';
import { throughputAxis } from '../../../parts/runs/series-charts.tsx';
import { type Line, lineOf, timeAxis, unmeasuredShading } from '../../../parts/runs/time-axis.ts';
import { useQuery } from '../../../platform/hooks.ts';
import { setQuery, useRoute } from '../../../state/router.ts';
import { Button } from '../../../ui/button.tsx';
import { ChartPanel } from '../../../ui/chart.tsx';
import { TextField } from '../../../ui/fields.tsx';
import { Panel } from '../../../ui/layout.tsx';
import { Notice } from '../../../ui/notice.tsx';
import { EmptyState, Loaded } from '../../../ui/states.tsx';
import { token, useTheme } from '../../../ui/theme.ts';

/** Null unless both are times and they are in order. */
function spanOf(from = '', to = ''): Span | null {
  const [startNs = Number.NaN, endNs = Number.NaN] = [from, to].map((text) =>
    /^\s*(\d{1,9}\.?\d*|\.\d+)\s*$/.test(text) ? Math.round(Number(text) * NS_PER_SECOND) : Number.NaN,
  );
  return endNs > startNs ? { startNs, endNs } : null;
}

function RangeForm({ span, suggested }: { span: Span; suggested: ExplainedRange }): ReactNode {
  const [from, setFrom] = useState(String(secondsOf(Math.max(0, span.startNs))));
  const [to, setTo] = useState(String(secondsOf(span.endNs)));
  const isValid = spanOf(from, to) !== null;
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    if (isValid) setQuery({ from, to });
  };
  return (
    <form className="panel range-form" aria-label="Time range" onSubmit={submit}>
      <TextField label="From" unit="s" inputMode="decimal" value={from} onChange={setFrom} />
      <TextField label="To" unit="s" inputMode="decimal" value={to} onChange={setTo} />
      <Button type="submit" variant="primary" disabled={!isValid}>
        Analyse
      </Button>
      <Button disabled={span === suggested} onClick={() => setQuery({ from: '', to: '' })}>
        Use the suggestion
      </Button>
      <p className="grow muted" role="status">
        {isValid
          ? `${suggested.notes.join(' ')} That gives ${rangeLabel(suggested)}.`
          : 'Give two times in seconds, the earlier one first.'}
      </p>
    </form>
  );
}

function RangeChart({ run: { id, record }, span }: { run: OpenedRun; span: Span }): ReactNode {
  useTheme((state) => state.shown);
  const { value: series } = useQuery('runs.series', { id });
  if (!series) return <div />;
  const endSecond = endSecondOf(series);
  const [from, until] = [span.startNs, span.endNs].map((ns) => Math.min(secondsOf(ns), endSecond));
  const chosen: Line = {
    type: 'line',
    data: [],
    markArea: {
      silent: true,
      itemStyle: { color: token('accent'), opacity: 0.13 },
      label: { position: 'insideBottom', color: token('accent'), fontSize: 11, opacity: 1 },
      data: [[{ name: 'this range', xAxis: from }, { xAxis: until }]],
    },
  };
  return (
    <ChartPanel
      title="Throughput"
      pictureName={`${titleOf(record)} range`}
      x={timeAxis(endSecond)}
      y={throughputAxis}
      series={[lineOf('Cluster', series, ({ gbps }) => gbps), unmeasuredShading(series), chosen]}
    />
  );
}

function FigureRows({ whole, ranged }: { whole: readonly Figure[]; ranged: readonly Figure[] }): ReactNode {
  const cell = (figures: readonly Figure[], key: string): string => {
    const figure = figures.find((one) => figureKey(one) === key);
    return figure ? formatResult(figure, figure.value) : '–';
  };
  const kinds = new Map(withoutRepeats([...whole, ...ranged]).map((figure) => [figureKey(figure), figure]));
  return [...kinds].map(([key, kind]) => (
    <tr key={key}>
      <th scope="row">{figureLabel(kind)}</th>
      <td>
        <strong>{cell(ranged, key)}</strong>
      </td>
      <td className="muted">{cell(whole, key)}</td>
    </tr>
  ));
}

function RangeFigures({ run: { id, record }, span: { startNs, endNs } }: { run: OpenedRun; span: Span }): ReactNode {
  return (
    <Panel title="Figures" flush>
      <Loaded query={useQuery('analysis.range', { id, startNs, endNs })}>
        {({ range, figures }) => (
          <div className="findings">
            {range.notes.length > 0 && <Notice>{range.notes.join(' ')}</Notice>}
            <table aria-label="Figures of the range">
              <thead>
                <tr>
                  <th scope="col">Result</th>
                  <th scope="col">{rangeLabel(range)}</th>
                  <th scope="col">Whole run</th>
                </tr>
              </thead>
              <tbody>
                <FigureRows whole={figuresOf({ ...record, probes: undefined })} ranged={figures} />
              </tbody>
            </table>
          </div>
        )}
      </Loaded>
    </Panel>
  );
}

export function RangeTab({ run }: { run: OpenedRun }): ReactNode {
  const { from, to } = useRoute((route) => route.query);
  return (
    <Loaded query={useQuery('analysis.suggestRange', { id: run.id })}>
      {(suggested) => {
        if (!suggested) {
          const why =
            run.record.outcome === 'running'
              ? 'This run is still going on'
              : 'This run has no stored seconds to analyse again';
          return <EmptyState icon="results" title={why} />;
        }
        const span = spanOf(from, to) ?? suggested;
        return (
          <div className="tab-body">
            <RangeForm key={rangeLabel(span)} span={span} suggested={suggested} />
            <div className="range-results grow">
              <RangeChart run={run} span={span} />
              <RangeFigures run={run} span={span} />
            </div>
          </div>
        );
      }}
    </Loaded>
  );
}
