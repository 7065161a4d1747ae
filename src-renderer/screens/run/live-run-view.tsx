import '../../parts/runs/pages.css';
import { type ReactNode, useState } from 'react';
import type { LiveRun } from '../../../src-shared/api/runs.ts';
import { NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import { formatCount, formatGbps, formatOpsPerSecond } from '../../../src-shared/common/units.ts';
import { describeProblem } from '../../../src-shared/model/problem.ts';
import type { SeriesPoint } from '../../../src-shared/model/runs/live-series.ts';
import { endSecondOf } from '../../../src-shared/model/runs/thin-series.ts';
import { latenciesOfPoint } from '../../../src-shared/presentation/latencies.ts';
import { standingOf } from '../../../src-shared/presentation/standing.ts';
import { ProbesView } from '../../parts/probes/probes-view.tsx';
import { DeviceBadge, markedName, StandingBadge, StandingNotice, targetName } from '../../parts/runs/badges.tsx';
import { written } from '../../parts/runs/columns.ts';
import { Headline, LatencyStats } from '../../parts/runs/headline.tsx';
import { showRun } from '../../parts/runs/run-columns.tsx';
import { ErrorsChart, LatencyChart, OutstandingChart, ThroughputChart } from '../../parts/runs/series-charts.tsx';
import { Cause, RunWarnings, Warnings } from '../../parts/runs/troubles.tsx';
import { call } from '../../platform/api.ts';
import { useQuery } from '../../platform/hooks.ts';
import { useLive } from '../../state/live-store.ts';
import { useSetUp } from '../../state/set-up-store.ts';
import { inAppWords } from '../../ui/app-words.ts';
import { Button } from '../../ui/button.tsx';
import { Segmented } from '../../ui/fields.tsx';
import { Screen, Stat, Stats } from '../../ui/layout.tsx';
import { ProblemList } from '../../ui/notice.tsx';
import { Loaded } from '../../ui/states.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { FollowersPanel, HostsPanel } from './members-panel.tsx';
import { PhaseStrip } from './phase-strip.tsx';

/** A long run's axis grows in steps, so that its first minute is not squeezed into a corner. */
const FIRST_AXIS_SECONDS = 60;

function LastSecond({ run, last }: { run: LiveRun; last: SeriesPoint | undefined }): ReactNode {
  const when = !last ? 'waiting for traffic' : last.stage === 'window' ? 'last second' : `${last.stage}, not counted`;
  return (
    <>
      <Stats>
        <Stat label="Throughput" value={written(last?.gbps, formatGbps)} note={when} />
        <Stat label="Outstanding" value={written(last?.outstanding, formatCount)} note="operations" />
        <Stat label="Operations" value={written(last?.opsPerSecond, formatOpsPerSecond)} note={when} />
        <LatencyStats
          latencies={last ? latenciesOfPoint(last, run.patterns.length) : []}
          absent={last ? 'not timed' : when}
        />
      </Stats>
      <Warnings texts={run.warnings.map(inAppWords).map(describeProblem)} />
    </>
  );
}

function Totals({ run, last }: { run: LiveRun; last: SeriesPoint | undefined }): ReactNode {
  const { value, problems } = useQuery('runs.open', { id: run.id });
  if (problems.length > 0) return <ProblemList problems={problems} tone="warning" />;
  if (!value) return last && <LastSecond run={run} last={last} />;
  return (
    <>
      <StandingNotice standing={value.standing} />
      <Headline record={value.record} />
      <RunWarnings record={value.record} />
    </>
  );
}

/** Only the record has the verdict, so a pass waits for it. */
function Ending({ run: { id, outcome } }: { run: LiveRun }): ReactNode {
  const stored = useQuery('runs.open', { id }).value?.standing;
  if (stored && stored.status !== 'running') return <StandingBadge standing={stored} />;
  return outcome !== 'passed' && <StandingBadge standing={standingOf(outcome)} />;
}

function Actions({ run: { id, outcome, stopping } }: { run: LiveRun }): ReactNode {
  if (outcome === 'running') {
    return (
      <Button
        variant="danger"
        icon="stop"
        title="What has been measured is kept"
        disabled={stopping}
        onClick={() => attempt(() => call('runs.stop', { id }))}
      >
        {stopping ? 'Stopping…' : 'Stop'}
      </Button>
    );
  }
  return (
    <>
      <Button icon="add" onClick={() => useSetUp.setState({ leftRunId: id })}>
        New run
      </Button>
      <Button variant="primary" icon="results" onClick={() => showRun({ id })}>
        Open results
      </Button>
    </>
  );
}

export function LiveRunView({ run }: { run: LiveRun }): ReactNode {
  const series = useLive((live) => live.series);
  const { id, name, outcome, patterns, followers } = run;
  const isOver = outcome !== 'running';
  const last = series.points.at(-1);
  const reached = endSecondOf(series);
  const stepped = FIRST_AXIS_SECONDS * 2 ** Math.max(0, Math.ceil(Math.log2(reached / FIRST_AXIS_SECONDS)));
  const endSecond = isOver ? reached : Math.max(reached, Math.min(stepped, Math.ceil(run.plannedNs / NS_PER_SECOND)));
  const devices = [...new Set(followers.flatMap(({ device }) => device ?? []))];
  const charts = { series, endSecond, patterns, followers, runName: markedName(name, devices) };
  const showsCharts = isOver ? last !== undefined : followers.length > 0;
  const probes = useQuery('probes.view', { id });
  const [part, setPart] = useState('traffic');
  const hasMoved = probes.value?.errorCounters.some(({ moved }) => moved.length > 0);
  const parts = [
    { value: 'traffic', label: 'Traffic' },
    { value: 'probes', label: hasMoved ? 'Probes: errors counted' : 'Probes' },
  ];
  const actions = (
    <>
      <Segmented label="What to watch" value={part} options={parts} onChange={setPart} />
      <Actions run={run} />
    </>
  );
  const detail = (
    <>
      <span role="status" className="row">
        {isOver ? <Ending run={run} /> : <StandingBadge standing={standingOf(outcome)} />}
      </span>
      <DeviceBadge devices={devices} />
      <span className="muted truncate">
        on{' '}
        {targetName(
          run.target,
          followers.map(({ host }) => host),
        )}
      </span>
    </>
  );
  return (
    <Screen title={name} detail={detail} actions={actions} flush>
      <div className="tab-body live">
        <PhaseStrip run={run} />
        <Cause id={id} problems={run.problems} />
        {isOver ? <Totals run={run} last={last} /> : <LastSecond run={run} last={last} />}
        {part === 'probes' ? (
          <Loaded query={probes}>{(view) => <ProbesView id={id} view={view} traffic={charts} />}</Loaded>
        ) : showsCharts ? (
          <div className="live-grid grow">
            <ThroughputChart {...charts} />
            <LatencyChart {...charts} isFinal={isOver} />
            <FollowersPanel run={run} last={last} />
            <OutstandingChart {...charts} />
            <ErrorsChart {...charts} />
          </div>
        ) : (
          followers.length === 0 && <HostsPanel hosts={run.hosts} />
        )}
      </div>
    </Screen>
  );
}
