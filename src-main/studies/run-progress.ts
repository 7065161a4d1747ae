// Folds a run's events into what the terminal and the Run screen show.

import type { LiveFollower, LiveRun } from '../../src-shared/api/runs.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { LiveSeries, type SeriesPoint, scheduleFor } from '../../src-shared/model/runs/live-series.ts';
import type { PatternRecord, RunRecord } from '../../src-shared/model/runs/record.ts';
import type { HostProgress } from '../../src-shared/model/runs/state.ts';
import type { Experiment } from '../../src-shared/wire/generated/messages.ts';
import { plannedNsOf } from '../experiment/experiment.ts';
import type { RunEvent } from '../leader/run-events.ts';
import { describePatterns } from '../results/figures/patterns.ts';

const MOST_WARNINGS = 20;

type Facts = Pick<LiveRun, 'id' | 'name' | 'target'>;

export class RunProgress {
  stopping = false;
  #patterns: PatternRecord[];
  readonly #phases: LiveRun['phases'] = {};
  readonly #hosts = new Map<string, HostProgress>();
  readonly #followers = new Map<number, LiveFollower>();
  readonly #reporting = new Set<number>();
  readonly #warnings = new Map<string, Problem>();
  #ending: Pick<LiveRun, 'outcome' | 'problems'> = { outcome: 'running', problems: [] };
  #phaseStartMs = 0;
  #trafficStartMs: number | undefined;
  #series: LiveSeries | undefined;
  #newPoints: SeriesPoint[] = [];

  constructor(
    readonly facts: Facts,
    private readonly experiment: Experiment,
  ) {
    this.#patterns = describePatterns(experiment);
  }

  /** Returns false for a host's step or a warning that says nothing new. */
  add(event: RunEvent): boolean {
    if (event.type === 'warning') return this.#warn(event.warning);
    const isRepeat = event.type === 'host' && this.#hosts.get(event.progress.host)?.step === event.progress.step;
    this.#take(event);
    return !isRepeat;
  }

  #take(event: RunEvent): void {
    switch (event.type) {
      case 'phase': {
        const { phase, state } = event;
        if (state === 'started') this.#phaseStartMs = performance.now();
        this.#phases[phase] = { state, tookMs: state === 'started' ? null : performance.now() - this.#phaseStartMs };
        return;
      }
      case 'host':
        this.#hosts.set(event.progress.host, event.progress);
        return;
      case 'quorum':
        for (const { id, alias, host } of event.followers) {
          this.#followers.set(id, { id, alias, host, device: null, state: 'joined' });
        }
        return;
      case 'inspected':
        this.#reporting.add(event.followerId);
        return this.#update(event.followerId, { state: 'inspected', device: event.choice?.device ?? null });
      case 'planned':
        this.#patterns = describePatterns(event.plan.config, event.plan.wirings);
        return;
      case 'ready':
        return this.#update(event.readiness.followerId, { state: 'ready' });
      case 'start':
        this.#trafficStartMs = performance.now() + event.epochMs - Date.now();
        this.#series = new LiveSeries(scheduleFor(this.#patterns, this.#reporting), event.graceNs);
        return;
      case 'intervals':
        this.#newPoints.push(...(this.#series?.add(event.followerId, event.intervals) ?? []));
        return;
      case 'result':
        return this.#update(event.result.followerId, { state: 'reported' });

      default:
    }
  }

  end({ outcome, problems }: Pick<RunRecord, 'outcome' | 'problems'>): void {
    this.#ending = { outcome, problems };
    this.#newPoints.push(...(this.#series?.finish() ?? []));
  }

  /** Each point is handed out once. */
  takePoints(): SeriesPoint[] {
    return this.#newPoints.splice(0);
  }

  picture(): LiveRun {
    const startMs = this.#phases.traffic?.state === 'started' ? this.#trafficStartMs : undefined;
    return {
      ...this.facts,
      ...this.#ending,
      stopping: this.stopping,
      phases: { ...this.#phases },
      hosts: [...this.#hosts.values()],
      followers: [...this.#followers.values()],
      patterns: this.#patterns.map(({ id, traffic, measure }) => ({ id, traffic, measure })),
      plannedNs: plannedNsOf(this.experiment),
      trafficElapsedMs: startMs === undefined ? null : performance.now() - startMs,
      warnings: [...this.#warnings.values()],
    };
  }

  #update(id: number, change: Partial<LiveFollower>): void {
    const follower = this.#followers.get(id);
    if (follower) this.#followers.set(id, { ...follower, ...change });
  }

  #warn(warning: Problem): boolean {
    if (this.#warnings.size >= MOST_WARNINGS || this.#warnings.has(warning.message)) return false;
    const host = warning.host ?? this.#followers.get(warning.followerId ?? -1)?.alias;
    this.#warnings.set(warning.message, { ...warning, host });
    return true;
  }
}
