// What to say while a study goes on: lines for a log, or a picture to redraw.

import type { LiveRun } from '../../../../src-shared/api/runs.ts';
import { NS_PER_MS, NS_PER_SECOND } from '../../../../src-shared/common/duration.ts';
import {
  counted,
  formatBytes,
  formatClock,
  formatGbps,
  formatNs,
  formatOpsPerSecond,
} from '../../../../src-shared/common/units.ts';
import type { Problem } from '../../../../src-shared/model/problem.ts';
import { describeProblem } from '../../../../src-shared/model/problem.ts';
import { type SeriesPoint } from '../../../../src-shared/model/runs/live-series.ts';
import type { Phase } from '../../../../src-shared/model/runs/state.ts';
import { latenciesInBrief, latenciesOfPoint } from '../../../../src-shared/presentation/latencies.ts';
import { devicesLabel } from '../../../../src-shared/presentation/run-labels.ts';
import type { HostProgress } from '../../../hosts/launcher.ts';
import type { RunEvent } from '../../../leader/run-events.ts';
import { RunProgress } from '../../../studies/run-progress.ts';
import { type Paint, printable } from './terminal-text.ts';

const BAR_WIDTH = 24;
const HOSTS_SHOWN = 8;
const WARNINGS_SHOWN = 3;

const doing: Record<Phase, string> = {
  deploy: 'Starting the followers',
  quorum: 'Waiting for the followers to join',
  inspect: 'Inspecting the hosts',
  connect: 'Connecting queue pairs',
  traffic: 'Running',
  collect: 'Collecting the results',
};

function describeHost({ host, step, detail, sentBytes, totalBytes }: HostProgress): string {
  const sent = totalBytes ? ` ${formatBytes(sentBytes ?? 0)} of ${formatBytes(totalBytes)}` : '';
  return `${host}: ${step}${sent}${detail ? ` (${detail})` : ''}`;
}

function describePoint(point: SeriesPoint): string {
  const { stage, gbps, opsPerSecond, errors } = point;
  return [
    ...(gbps === null || opsPerSecond === null
      ? ['not every follower has reported']
      : [formatGbps(gbps), formatOpsPerSecond(opsPerSecond)]),
    ...latenciesInBrief(
      latenciesOfPoint(point),
      ({ p50Ns, p99Ns }) => `p50 ${formatNs(p50Ns)}, p99 ${formatNs(p99Ns)}`,
    ),
    ...(errors > 0 ? [counted(errors, 'error')] : []),
    ...(stage === 'window' ? [] : [`${stage}, not measured`]),
  ].join('  ');
}

/** Every second at first, and then fewer, so that a long run's log stays readable. It always has the worst second. */
export function pointLog(): (point: SeriesPoint) => string[] {
  let worstGbps = Number.POSITIVE_INFINITY;
  return (point) => {
    const { gbps, isWhole, errors, endNs } = point;
    const isWorst = isWhole && gbps !== null && gbps < worstGbps;
    if (isWorst) worstGbps = gbps;
    const second = Math.round(endNs / NS_PER_SECOND);
    const isLogged = isWorst || errors > 0 || second % (second <= 10 ? 1 : second <= 300 ? 10 : 60) === 0;
    return isLogged ? [`  ${formatClock(second)}  ${describePoint(point)}`] : [];
  };
}

function activityOf({ followers, phases }: LiveRun, phase: Phase = 'deploy'): string {
  if (phase === 'collect' && !phases.traffic) return 'Stopping';
  const devices = [...new Set(followers.flatMap(({ device }) => device ?? []))];
  return `${doing[phase]}${phase === 'traffic' && devices.length > 0 ? ` on ${devicesLabel({ devices })}` : ''}`;
}

const warningLine = (warning: Problem): string => `warning: ${describeProblem({ ...warning, remedy: undefined })}`;

function hostLines({ hosts }: LiveRun, paint: Paint): string[] {
  const at = (...steps: HostProgress['step'][]) => hosts.filter(({ step }) => steps.includes(step));
  const busy = [...at('failed'), ...at('connecting', 'uploading', 'building', 'starting')].slice(0, HOSTS_SHOWN);
  return [
    ...(hosts.length > 1 ? [`  ${at('ready').length} of ${counted(hosts.length, 'host')} ready`] : []),
    ...busy.map((host) => paint(host.step === 'failed' ? 'red' : 'dim', `  ${printable(describeHost(host))}`)),
  ];
}

/** For a log: what a run's event adds, once it has been folded in and found to be news. Not yet safe to print. */
export function logLines(event: RunEvent, run: RunProgress): string[] {
  switch (event.type) {
    case 'phase':
      return event.state === 'started' ? [activityOf(run.picture(), event.phase)] : [];
    case 'host':
      return event.progress.step === 'waiting' ? [] : [`  ${describeHost(event.progress)}`];
    case 'warning':
      return event.warning.values?.leftOut || run.picture().warnings.length <= WARNINGS_SHOWN
        ? [warningLine(event.warning)]
        : [];
    default:
      return [];
  }
}

export function runPicture(
  run: LiveRun,
  phase: Phase | undefined,
  point: SeriesPoint | undefined,
  paint: Paint,
): string[] {
  const warnings = run.warnings
    .toSorted((a, b) => Number(!a.values?.leftOut) - Number(!b.values?.leftOut))
    .slice(0, WARNINGS_SHOWN)
    .map((warning) => paint('yellow', printable(warningLine(warning))));
  const state = phase && run.phases[phase]?.state;
  if (state && state !== 'started' && (state !== 'finished' || phase === 'collect'))
    return [...warnings, 'Saving the run…'];
  const activity = printable(activityOf(run, phase));
  if (run.trafficElapsedMs === null)
    return [...warnings, `${activity}…`, ...(phase === 'deploy' ? hostLines(run, paint) : [])];
  const plannedMs = run.plannedNs / NS_PER_MS;
  const elapsedMs = Math.max(0, Math.min(run.trafficElapsedMs, plannedMs));
  const filled = Math.round((elapsedMs / plannedMs) * BAR_WIDTH) || 0;
  const bar = paint('cyan', '━'.repeat(filled)) + paint('dim', '─'.repeat(BAR_WIDTH - filled));
  const time = `${formatClock(elapsedMs / 1000)} of ${formatClock(Math.ceil(plannedMs / 1000))}`;
  return [...warnings, `${activity}  ${bar}  ${time}`, ...(point ? [`  ${describePoint(point)}`] : [])];
}
