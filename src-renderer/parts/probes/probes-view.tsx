// A run's probes under its throughput, on one time axis. It serves a run that is going on and one that is stored.
import { endSecondOf } from '../../../src-shared/model/runs/thin-series.ts';
import './probes.css';
import { memo, type ReactNode, useState } from 'react';
import type { ProbeView } from '../../../src-shared/api/probes.ts';
import type { OpenedRun } from '../../../src-shared/api/runs.ts';
import { namedMetrics } from '../../../src-shared/model/probes/metrics.ts';
import type { ProbeResult } from '../../../src-shared/model/probes/results.ts';
import { type ProbeChart, plotOf, whyEmpty } from '../../../src-shared/presentation/probe-charts.ts';
import { describeProbe, probeResultsTable } from '../../../src-shared/presentation/probe-facts.ts';
import { call } from '../../platform/api.ts';
import { useQuery } from '../../platform/hooks.ts';
import { Button } from '../../ui/button.tsx';
import { ChartPanel } from '../../ui/chart.tsx';
import { Panel } from '../../ui/layout.tsx';
import { EmptyState, Loaded } from '../../ui/states.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { titleOf } from '../runs/run-columns.tsx';
import { type SeriesProps, ThroughputChart } from '../runs/series-charts.tsx';
import { type Line, timeAxis, unmeasuredShading } from '../runs/time-axis.ts';
import { AddProbeDialog } from './add-probe-dialog.tsx';
import { ErrorCounters } from './error-counters.tsx';
import { CounterPanel } from './port-checks.tsx';

const MOST_DOTTED_POINTS = 40;

const OneChart = memo(function OneChart({ chart, ...traffic }: SeriesProps & { chart: ProbeChart }): ReactNode {
  const { probe, isSparse, notes } = chart;
  const { lines, format } = plotOf(chart);
  const title = namedMetrics.get(probe.metric)?.title ?? '';
  const saysMore = title !== '' && title.toLowerCase() !== probe.name;
  const detail = [`${saysMore ? title : describeProbe(probe)}.`, ...notes].join(' ');
  const drawn = lines.map(
    ({ name, points }): Line => ({
      type: 'line',
      name,
      data: points,
      showSymbol: isSparse || points.length <= MOST_DOTTED_POINTS,
      symbolSize: isSparse ? 7 : 5,
      ...(isSparse && { lineStyle: { width: 0 } }),
    }),
  );
  return (
    <ChartPanel
      title={probe.name}
      detail={
        <span className="truncate" title={detail}>
          {detail}
        </span>
      }
      pictureName={`${traffic.runName} ${probe.name}`}
      x={timeAxis(traffic.endSecond)}
      y={{
        title: '',
        format,
        min: 0,
        max: probe.unit === '%' && probe.aggregation !== 'sum' ? 100 : undefined,
      }}
      series={[...drawn, unmeasuredShading(traffic.series)]}
      extra={{ legend: { show: true, type: 'scroll', top: 2, right: 12 } }}
      aligned
    />
  );
});

function ProbeList({ id, view: { charts, isOpen } }: { id: string; view: ProbeView }): ReactNode {
  const [isAdding, setIsAdding] = useState(false);
  const namesOf = (some: ProbeChart[]): string[] => some.map(({ probe }) => probe.name);
  const add = isOpen && (
    <Button icon="add" onClick={() => setIsAdding(true)}>
      Add a probe
    </Button>
  );
  return (
    <Panel title="Probes" actions={add} className="probe-list" flush>
      <ul>
        {charts.map((chart) => {
          const { probe, lines, isRemoved, isAbsent, notes } = chart;
          const state = isRemoved ? 'removed' : lines.length === 0 && whyEmpty(chart);
          return (
            <li key={probe.number} className="row" aria-label={probe.name}>
              <div className="grow">
                <div className="row">
                  <strong className="truncate">{probe.name}</strong>
                  <span className="muted state-word">{state}</span>
                </div>
                <p className="muted">{[`${describeProbe(probe)}.`, ...(isAbsent ? [] : notes)].join(' ')}</p>
              </div>
              {isOpen && !isRemoved && (
                <Button
                  variant="quiet"
                  icon="close"
                  label={`Remove ${probe.name}`}
                  onClick={() => attempt(() => call('probes.remove', { id, name: probe.name }))}
                />
              )}
            </li>
          );
        })}
      </ul>
      {isAdding && (
        <AddProbeDialog
          id={id}
          running={namesOf(charts.filter(({ isRemoved }) => !isRemoved))}
          taken={namesOf(charts)}
          onClose={() => setIsAdding(false)}
        />
      )}
    </Panel>
  );
}

/** The user's newest probes come first, then errors that moved, and last what has nothing to show. */
function inOrderOfInterest(charts: readonly ProbeChart[]): ProbeChart[] {
  const rank = ({ probe, lines, isAbsent }: ProbeChart): number =>
    probe.fromNs || (lines.length > 0 ? Number(probe.metric.startsWith('errors.')) : -1 - Number(isAbsent));
  return charts.toSorted((a, b) => rank(b) - rank(a));
}

export function ProbesView({
  id,
  view,
  traffic,
  results,
}: {
  id: string;
  view: ProbeView;
  traffic: SeriesProps;
  results?: readonly ProbeResult[];
}): ReactNode {
  if (view.charts.length === 0) {
    return (
      <EmptyState icon="pulse" title="No probes">
        Probes begin once the hosts have been inspected, on followers that are VerbsLab's own.
      </EmptyState>
    );
  }
  const charts = inOrderOfInterest(view.charts);
  const drawn = charts.filter(({ lines }) => lines.length > 0);
  const lastSeconds = drawn.flatMap(({ lines }) => lines.map(({ points }) => points.at(-1)?.[0] ?? 0));
  const lastSecond = Math.max(0, ...lastSeconds);
  const shared = { ...traffic, endSecond: lastSecond > traffic.endSecond ? Math.ceil(lastSecond) : traffic.endSecond };
  return (
    <div className="probes grow">
      <div className="probe-charts">
        <ErrorCounters ports={view.errorCounters} />
        <ThroughputChart {...shared} />
        {drawn.map((chart) => (
          <OneChart key={chart.probe.number} chart={chart} {...shared} />
        ))}
        {results && <CounterPanel table={probeResultsTable(results)} className="probe-results" />}
      </div>
      <ProbeList id={id} view={{ ...view, charts }} />
    </div>
  );
}

function StoredProbes({ run: { id, record } }: { run: OpenedRun }): ReactNode {
  const [probes, seriesQuery] = [useQuery('probes.view', { id }), useQuery('runs.series', { id })];
  const { patterns, followers } = record;
  return (
    <Loaded query={seriesQuery}>
      {(series) => (
        <Loaded query={probes}>
          {(view) => (
            <ProbesView
              id={id}
              view={view}
              results={record.probes}
              traffic={{ series, endSecond: endSecondOf(series), patterns, followers, runName: titleOf(record) }}
            />
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

export function ProbesTab({ run }: { run: OpenedRun }): ReactNode {
  return (
    <div className="tab-body">
      {run.record.verbslabVersion === null ? (
        <EmptyState icon="pulse" title="No probes">
          A report's file does not hold any.
        </EmptyState>
      ) : (
        <StoredProbes run={run} />
      )}
    </div>
  );
}
