// What to say while a run goes on: lines for a log, or a picture to redraw.
import { NS_PER_MS, NS_PER_SECOND } from '../../../../src-shared/common/duration.ts';
import {
  counted,
  formatBytes,
  formatClock,
  formatGbps,
  formatNs,
  formatOpsPerSecond,
} from '../../../../src-shared/common/units.ts';
import { describeProblem } from '../../../../src-shared/model/problem.ts';
import { LiveSeries, type SeriesPoint, scheduleFor } from '../../../../src-shared/model/runs/live-series.ts';
import type { Phase } from '../../../../src-shared/model/runs/state.ts';
import { devicesLabel, measureLabels } from '../../../../src-shared/presentation/run-labels.ts';
import type { Plan } from '../../../experiment/plan.ts';
import type { HostProgress } from '../../../hosts/launcher.ts';
import type { RunEvent } from '../../../leader/run-events.ts';
import { describePatterns } from '../../../results/figures/patterns.ts';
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

function describePoint({ stage, gbps, opsPerSecond, latencies, errors }: SeriesPoint): string {
  return [
    ...(gbps === null || opsPerSecond === null
      ? ['not every follower has reported']
      : [formatGbps(gbps), formatOpsPerSecond(opsPerSecond)]),
    ...latencies.map(
      ({ measure, p50Ns, p99Ns }) => `p50 ${formatNs(p50Ns)}, p99 ${formatNs(p99Ns)} (${measureLabels[measure].short})`,
    ),
    ...(errors > 0 ? [counted(errors, 'error')] : []),
    ...(stage === 'window' ? [] : [`${stage}, not measured`]),
  ].join('  ');
}

export class RunProgress {
  private phase: Phase | undefined;
  private over = false;
  private readonly hosts = new Map<string, HostProgress>();
  private readonly devices = new Set<string>();
  private readonly reporting = new Set<number>();
  private readonly warnings = new Map<string, string>();
  private series: LiveSeries | undefined;
  private startMs: number | undefined;
  private point: SeriesPoint | undefined;
  private worstGbps = Number.POSITIVE_INFINITY;

  constructor(private readonly plan: Plan) {}

  /** Returns the lines that the event adds to a log. They are not yet safe to print. */
  add(event: RunEvent): string[] {
    switch (event.type) {
      case 'phase':
        this.phase = event.phase;
        this.over = event.state !== 'started' && (event.state !== 'finished' || event.phase === 'collect');
        return event.state === 'started' ? [this.activity()] : [];
      case 'host': {
        const { host, step } = event.progress;
        const changed = this.hosts.get(host)?.step !== step;
        this.hosts.set(host, event.progress);
        return changed && step !== 'waiting' ? [`  ${describeHost(event.progress)}`] : [];
      }
      case 'inspected':
        this.reporting.add(event.followerId);
        if (event.choice) this.devices.add(event.choice.device);
        return [];
      case 'start':
        this.startMs = event.epochMs;
        this.series = new LiveSeries(scheduleFor(describePatterns(this.plan.config), this.reporting));
        return [];
      case 'intervals': {
        const points = this.series?.add(event.followerId, event.intervals) ?? [];
        this.point = points.at(-1) ?? this.point;
        return points.flatMap((point) => this.lineOf(point));
      }
      case 'warning': {
        const { warning } = event;
        if (this.warnings.size >= WARNINGS_SHOWN || this.warnings.has(warning.message)) return [];
        const line = `warning: ${describeProblem({ ...warning, remedy: undefined })}`;
        this.warnings.set(warning.message, line);
        return [line];
      }
      default:
        return [];
    }
  }

  picture(paint: Paint): string[] {
    const warnings = [...this.warnings.values()].map((line) => paint('yellow', printable(line)));
    if (this.over) return [...warnings, 'Saving the run…'];
    if (this.phase !== 'traffic' || this.startMs === undefined) {
      return [...warnings, `${printable(this.activity())}…`, ...(this.phase === 'deploy' ? this.hostLines(paint) : [])];
    }
    const plannedMs = this.plan.plannedNs / NS_PER_MS;
    const elapsedMs = Math.max(0, Math.min(Date.now() - this.startMs, plannedMs));
    const filled = Math.round((elapsedMs / plannedMs) * BAR_WIDTH) || 0;
    const bar = paint('cyan', '━'.repeat(filled)) + paint('dim', '─'.repeat(BAR_WIDTH - filled));
    const time = `${formatClock(elapsedMs / 1000)} of ${formatClock(Math.ceil(plannedMs / 1000))}`;
    const figures = this.point ? [`  ${describePoint(this.point)}`] : [];
    return [...warnings, `${printable(this.activity())}  ${bar}  ${time}`, ...figures];
  }

  /** Every second at first, and then fewer, so that a long run's log stays readable. It always has the worst second. */
  private lineOf(point: SeriesPoint): string[] {
    const { gbps, isWhole, errors, endNs } = point;
    const isWorst = isWhole && gbps !== null && gbps < this.worstGbps;
    if (isWorst) this.worstGbps = gbps;
    const second = Math.round(endNs / NS_PER_SECOND);
    const isLogged = isWorst || errors > 0 || second % (second <= 10 ? 1 : second <= 300 ? 10 : 60) === 0;
    return isLogged ? [`  ${formatClock(second)}  ${describePoint(point)}`] : [];
  }

  private activity(): string {
    if (this.phase === 'collect' && this.startMs === undefined) return 'Stopping';
    const onDevices = this.phase === 'traffic' && this.devices.size > 0;
    return `${doing[this.phase ?? 'deploy']}${onDevices ? ` on ${devicesLabel({ devices: [...this.devices] })}` : ''}`;
  }

  private hostLines(paint: Paint): string[] {
    const all = [...this.hosts.values()];
    const at = (...steps: HostProgress['step'][]) => all.filter(({ step }) => steps.includes(step));
    const busy = [...at('failed'), ...at('connecting', 'uploading', 'building', 'starting')].slice(0, HOSTS_SHOWN);
    return [
      ...(all.length > 1 ? [`  ${at('ready').length} of ${counted(all.length, 'host')} ready`] : []),
      ...busy.map((host) => paint(host.step === 'failed' ? 'red' : 'dim', `  ${printable(describeHost(host))}`)),
    ];
  }
}
