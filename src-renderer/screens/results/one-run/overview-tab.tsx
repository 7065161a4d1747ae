import { type ReactNode, useMemo, useRef, useState } from 'react';
import type { OpenedRun } from '../../../../src-shared/api/runs.ts';
import { describeProblem } from '../../../../src-shared/model/problem.ts';
import type { PatternRecord, RunRecord } from '../../../../src-shared/model/runs/record.ts';
import { endSecondOf } from '../../../../src-shared/model/runs/thin-series.ts';
import { collectiveHeadline } from '../../../../src-shared/presentation/collective-facts.ts';
import { flowMapOf } from '../../../../src-shared/presentation/flow-map.ts';
import {
  aboutRun,
  type Fact,
  legend,
  operationLabel,
  patternNotes,
  throughputFacts,
} from '../../../../src-shared/presentation/run-facts.ts';
import { measureLabels } from '../../../../src-shared/presentation/run-labels.ts';
import { RunVerdict } from '../../../parts/analysis/verdict-view.tsx';
import { ErrorCounters } from '../../../parts/probes/error-counters.tsx';
import { PortChecks } from '../../../parts/probes/port-checks.tsx';
import { RecordNote } from '../../../parts/records/record-actions.tsx';
import { markedName } from '../../../parts/runs/badges.tsx';
import { Headline } from '../../../parts/runs/headline.tsx';
import { titleOf } from '../../../parts/runs/run-columns.tsx';
import {
  ErrorsChart,
  LatencyChart,
  OutstandingChart,
  patternName,
  ThroughputChart,
} from '../../../parts/runs/series-charts.tsx';
import { Cause, RunWarnings } from '../../../parts/runs/troubles.tsx';
import { useQuery } from '../../../platform/hooks.ts';
import { inAppWords } from '../../../ui/app-words.ts';
import { PicturePanel } from '../../../ui/chart.tsx';
import { Facts } from '../../../ui/facts.tsx';
import { Select } from '../../../ui/fields.tsx';
import { HeatMapView, heatMapPicture } from '../../../ui/heat-map.tsx';
import { Panel, Stat, Stats } from '../../../ui/layout.tsx';
import { Notice, ProblemList } from '../../../ui/notice.tsx';
import { Loading } from '../../../ui/states.tsx';
import { type Curve, PercentileChart } from '../charts/percentile-chart.tsx';
import { CollectivePanel } from './collective-panel.tsx';
import { aliasesOf } from './figure-tabs.tsx';

const MOST_CURVES = 8;
const MOST_NOTES = 12;
const MOST_MAP_PLACES = 96;

const captionOf = (record: RunRecord): string => markedName(titleOf(record), record.devices);

function usePatternChoice(patterns: readonly PatternRecord[], label: string): [PatternRecord | undefined, ReactNode] {
  const [chosen, setChosen] = useState('');
  const pattern = patterns.find(({ id }) => String(id) === chosen) ?? patterns[0];
  const options = patterns.map((one) => ({ value: String(one.id), label: patternName(one) }));
  return [
    pattern,
    patterns.length > 1 && (
      <Select label={label} hideLabel value={String(pattern?.id)} options={options} onChange={setChosen} />
    ),
  ];
}

function curvesOf(record: RunRecord, pattern: PatternRecord): Curve[] {
  const whole = pattern.totals?.latencies.find(({ p50Ns }) => p50Ns !== null);
  if (!whole) {
    // Without histograms, only each follower's own percentiles are known.
    const aliases = aliasesOf(record);
    const curves = record.parts
      .filter(({ patternId }) => patternId === pattern.id)
      .flatMap(({ followerId, latencies }) =>
        latencies.map((distribution) => ({ name: aliases.get(followerId) ?? '', distribution })),
      );
    return curves.sort((a, b) => (b.distribution.p99Ns ?? 0) - (a.distribution.p99Ns ?? 0));
  }
  const operations = pattern.byOperation.flatMap((row) =>
    row.latency ? [{ name: operationLabel(row), distribution: row.latency }] : [],
  );
  return [
    { name: operations.length === 1 ? (operations[0]?.name ?? '') : 'All operations', distribution: whole },
    ...(operations.length > 1 && operations.length < MOST_CURVES ? operations : []),
  ];
}

function Percentiles({ record }: { record: RunRecord }): ReactNode {
  const timed = record.patterns.filter(({ totals }) => totals?.latencies.length);
  const [pattern, choice] = usePatternChoice(timed, 'Percentiles of');
  const measure = pattern?.totals?.latencies[0]?.measure;
  return (
    <PercentileChart
      curves={pattern ? curvesOf(record, pattern).slice(0, MOST_CURVES) : []}
      measure={measure && measureLabels[measure].short}
      actions={choice}
      runName={captionOf(record)}
    />
  );
}

function Flows({ run: { id, record } }: { run: OpenedRun }): ReactNode {
  const [pattern, choice] = usePatternChoice(record.patterns, 'Flows of');
  const {
    value: cells,
    problems: [problem],
  } = useQuery('runs.flows', { id, patternId: pattern?.id ?? 0 });
  const map = useMemo(() => {
    const names = aliasesOf(record);
    return flowMapOf(cells ?? [], (follower) => names.get(follower) ?? `follower ${follower}`, MOST_MAP_PLACES);
  }, [cells, record]);
  const figure = useRef<HTMLElement>(null);
  const whyNot = cells ? cells.length === 0 && "This run does not record each queue pair's peer." : <Loading />;
  return (
    <PicturePanel
      title="Sender by receiver"
      detail={
        <span className="truncate" title="A READ's payload is sent by its target.">
          {pattern?.totals?.partial ? 'partial: only followers that reported' : 'payload, whoever initiated it'}
        </span>
      }
      actions={choice}
      instead={problem ? describeProblem(inAppWords(problem)) : whyNot}
      pictureName={`${captionOf(record)} flows`}
      draw={(scale) => figure.current && heatMapPicture(figure.current, scale)}
    >
      <HeatMapView ref={figure} map={map} label="Sender by receiver" fills />
    </PicturePanel>
  );
}

function Charts({ run }: { run: OpenedRun }): ReactNode {
  const { id, record } = run;
  const { value: series, problems } = useQuery('runs.series', { id });
  const { patterns, followers } = record;
  const props = series?.points.length && {
    series,
    endSecond: endSecondOf(series),
    patterns,
    followers,
    runName: captionOf(record),
  };
  if (!series && problems.length === 0) return <Loading />;
  return (
    <>
      <ProblemList problems={problems} />
      <div className="chart-grid">
        {props ? (
          <>
            <ThroughputChart {...props} />
            <LatencyChart {...props} isFinal />
          </>
        ) : null}
        {record.cluster && (
          <>
            <Percentiles record={record} />
            <Flows run={run} />
          </>
        )}
        {props ? <OutstandingChart {...props} /> : null}
        {props && record.verbslabVersion ? <ErrorsChart {...props} /> : null}
      </div>
      {series?.points.length === 0 && record.cluster && (
        <p className="muted">This run has no figures second by second.</p>
      )}
    </>
  );
}

/** What a reader of the headline must know: windows that differ, lost datagrams, and the like. */
function cautions(record: RunRecord): Fact[] {
  const { cluster, patterns } = record;
  const ofPatterns = patterns.flatMap((pattern) =>
    patternNotes(record, pattern).map(
      ([label, text]): Fact => [label, patterns.length > 1 ? `pattern ${pattern.id}: ${text}` : text],
    ),
  );
  const ofWindows =
    cluster && !collectiveHeadline(record) ? throughputFacts(cluster, true).filter(([label]) => label === '') : [];
  return [...ofWindows.map(([, text]): Fact => ['Throughput', text]), ...ofPatterns.slice(0, MOST_NOTES)];
}

export function OverviewTab({ run }: { run: OpenedRun }): ReactNode {
  const { id, path, record } = run;
  const notes = cautions(record);
  const ofCollective = collectiveHeadline(record);
  const isFile = record.verbslabVersion === null;
  return (
    <div className="tab-body">
      {record.outcome === 'running' && <Notice>This run is still going on. Its totals come when it ends.</Notice>}
      <RecordNote note={record.note} />
      <Cause id={id} problems={record.problems} />
      <RunVerdict id={id} />
      {ofCollective ? (
        <Stats>
          {ofCollective.map((stat) => (
            <Stat key={stat.label} {...stat} />
          ))}
        </Stats>
      ) : (
        <Headline record={record} />
      )}
      {record.patterns.map(
        ({ id: patternId, collective }) =>
          record.cluster && collective && <CollectivePanel key={patternId} record={record} collective={collective} />,
      )}
      {notes.length > 0 && (
        <Notice>
          <Facts facts={notes} />
        </Notice>
      )}
      <RunWarnings record={record} />
      <ErrorCounters ports={record.errorCounters} />
      <Charts run={run} />
      <PortChecks ports={record.portChecks} />
      <Panel title="About this run">
        <Facts facts={[...aboutRun(record), [isFile ? 'File' : 'Folder', path]]} />
        {legend(record).map((note) => (
          <p key={note} className="muted">
            {note}
          </p>
        ))}
      </Panel>
    </div>
  );
}
