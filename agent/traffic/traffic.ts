// All of a follower's patterns, from the start instant to the results.

import { setTimeout as sleep } from 'node:timers/promises';
import { entryOf } from '../../src-shared/common/collections.ts';
import { NS_PER_MS } from '../../src-shared/common/duration.ts';
import { counted, formatCount } from '../../src-shared/common/units.ts';
import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import type {
  BurstParts,
  LiveSample,
  PatternDetail,
  ResultRequest,
  Start,
  Statistics,
  TrafficCurrentStats,
} from '../../src-shared/wire/generated/messages.ts';
import type { Port } from '../connect/port.ts';
import { followerTotals, measurementWarnings, reportPattern } from './pattern-report.ts';
import type { PatternRun } from './pattern-run.ts';
import { eventProblem } from './problems.ts';

const TICK_MS = 50;
const DRAIN_TICK_MS = 3;
/** IBV_WC_WR_FLUSH_ERR. */
const FLUSHED = 5;
/** Time for the engines' threads to wake, where the start instant has already passed. */
const WAKE_UP_NS = 2 * NS_PER_MS;

export interface TrafficContext {
  port: Port;
  nowNs(): number;
  /** Operations still outstanding at the end are a warning, not a failure. */
  ignoreOutstanding: boolean;
  onLive(sample: Pick<LiveSample, 'intervals' | 'burstParts'>): void;
  /** Says whether a heartbeat will carry them. Otherwise they go into the result. */
  onSeconds(seconds: TrafficCurrentStats): boolean;
  warn(warning: Problem): void;
}

export interface TrafficReport {
  result: Pick<ResultRequest, 'perTrafficResults' | 'throughput' | 'latency' | 'averageLatency'>;
  patterns: PatternDetail[];
  /** How long after its instant the latest pattern began. */
  lateStartNs: number;
  warnings: Problem[];
}

export class Traffic {
  private shiftNs = 0;
  private stopped = false;
  private readonly unsentSeconds = new Map<number, Map<string, Statistics[]>>();
  private readonly skewNs = new Map<number, number>();
  private readonly context: TrafficContext;
  private readonly runs: readonly PatternRun[];

  constructor(context: TrafficContext, runs: readonly PatternRun[]) {
    this.context = context;
    this.runs = runs;
  }

  /** With no instant, as soon as possible. Returns the instant. */
  start(start: Start | undefined): number {
    const earliestNs = this.context.nowNs() + WAKE_UP_NS;
    const startNs = Math.round(start?.startNs ?? earliestNs);
    this.shiftNs = Math.max(0, Math.round(earliestNs) - startNs);
    // A WRITE incast is never shifted: its first bursts are late, and the rest stay with the other sources'.
    for (const run of this.runs) run.start(startNs, this.shiftNs, start?.referenceStartNs[run.id]);
    return startNs;
  }

  get hasDrained(): boolean {
    return this.runs.every(({ hasDrained }) => hasDrained);
  }

  /** Without a leader to say when the peers have finished: whether their time is up, where that matters to our report. */
  get peersAreDue(): boolean {
    return this.runs.every(({ parts: { spec, connected }, status, postingEndNs }) => {
      if (spec.loop === 'pong' && spec.bufferNs === 0 && spec.iterations > 0 && status.completed >= spec.iterations)
        return true;
      const counts =
        spec.loop === 'pong' ||
        (spec.loop !== 'ping' && connected.ends.some(({ transport }) => !transport.isReliable)) ||
        spec.validate;
      return !counts || this.context.nowNs() > postingEndNs + 500 * NS_PER_MS;
    });
  }

  /** Whether any pattern is other than a ping-pong. */
  get hasStreams(): boolean {
    return this.runs.some(({ parts }) => !parts.connected.pattern.pingPong);
  }

  get isLossy(): boolean {
    return this.runs.some(({ parts }) => parts.connected.ends.some(({ transport }) => !transport.isReliable));
  }

  /** Fetches measurements until `isDone`, and throws what goes wrong meanwhile. `wake` cuts a pause short. */
  async watchUntil(isDone: () => boolean, signal: AbortSignal, wake?: Promise<unknown>): Promise<void> {
    let pause: AbortController | undefined;
    const endPause = (): void => pause?.abort();
    wake?.then(endPause, endPause);
    for (let lastMs = performance.now(); ; ) {
      signal.throwIfAborted();
      const before = this.runs.map(({ status }) => status.completed);
      await this.harvest();
      this.throwAnyProblem();
      const elapsedMs = Math.min(performance.now() - lastMs, 10 * TICK_MS);
      lastMs = performance.now();
      for (const [index, run] of this.runs.entries()) await this.look(run, before[index] ?? 0, elapsedMs);
      if (isDone()) return;
      pause = new AbortController();
      await sleep(this.pauseMs(), undefined, { signal: pause.signal }).catch(() => {});
    }
  }

  /** Shorter around a pattern's end, so that the run does not outlast its traffic by a whole tick. */
  private pauseMs(): number {
    const nowNs = this.context.nowNs();
    const leftMs = this.runs.map(({ postingEndNs }) => (postingEndNs - nowNs) / NS_PER_MS);
    return Math.min(TICK_MS, ...leftMs.map((ms) => Math.max(DRAIN_TICK_MS, Math.abs(ms))));
  }

  /** A target goes on receiving, and so may yet find a fault, while it waits for the leader. */
  async watchDuring<Reply>(call: Promise<Reply>, signal: AbortSignal): Promise<Reply> {
    let settled = false;
    const settling = call.catch(() => {}).then(() => (settled = true));
    await this.watchUntil(() => settled, signal, settling);
    return call;
  }

  /** Ends the engines' threads and fetches the last of what they measured. */
  async stop(): Promise<void> {
    await Promise.all(this.runs.map(({ parts }) => parts.engine.stop()));
    this.stopped = true;
    await this.harvest();
  }

  private throwAnyProblem(): void {
    const problem = this.findProblem();
    if (problem) throw new ProblemError(problem);
  }

  findProblem(): Problem | undefined {
    const { device, choice } = this.context.port;
    let fatal: Problem | undefined;
    for (const event of device.takeEvents()) {
      if (event.port !== undefined && event.port !== choice.ibPort) continue;
      const number = event.queuePairNumber;
      const run = this.runs.find(({ parts }) =>
        parts.connected.ends.some(({ queuePair }) => queuePair.number === number),
      );
      // What befalls a path test's queue pair is that test's finding.
      if (number !== undefined && !run) continue;
      const found = eventProblem(event, choice.device, number === undefined ? undefined : run?.placeOf(number));
      if (found?.fatal) fatal ??= found.problem;
      else if (found) this.context.warn(found.problem);
    }
    // A link that went down explains a failed operation better than the operation does, and any event a flush.
    const failed = this.runs.find((run) => run.problem);
    const flushed = failed?.status.failure?.code === FLUSHED && failed.status.failure.cause.endsWith('completion');
    return fatal && (fatal.kind === 'device' || flushed) ? fatal : (failed?.problem ?? fatal);
  }

  checkRequiredCompletions(): void {
    for (const run of this.runs) {
      const required = run.parts.connected.pattern.requiredCompletions;
      if (run.parts.spec.readyMessage && run.initiates && run.status.completed === 0) {
        run.problem ??= {
          kind: 'fabric',
          code: 'target-never-ready',
          message: `the target of pattern ${run.id} never said that it was ready.`,
        };
      }
      if (!run.initiates || run.status.completed >= required) continue;
      const message = `pattern ${run.id} completed ${counted(run.status.completed, 'operation')}, and required_completions_for_success is ${formatCount(required)}.`;
      run.problem ??= { kind: 'measurement', code: 'too-few-completions', message };
    }
    this.throwAnyProblem();
  }

  report(): TrafficReport {
    const reports = this.runs.map((run) =>
      reportPattern(
        run,
        this.unsentSeconds.get(run.id) ?? new Map<string, Statistics[]>(),
        this.skewNs.get(run.id) ?? 0,
        this.stopped || this.context.nowNs() > run.postingEndNs,
      ),
    );
    const perTrafficResults = reports.map(({ result }) => result);
    return {
      result: { perTrafficResults, ...followerTotals(this.runs, perTrafficResults) },
      patterns: reports.map(({ detail }) => detail),
      lateStartNs: this.shiftNs + Math.max(0, ...this.runs.map(({ status }) => status.lateStartNs)),
      warnings: this.runs.flatMap(measurementWarnings),
    };
  }

  private async look(run: PatternRun, completedBefore: number, elapsedMs: number): Promise<void> {
    const nowNs = this.context.nowNs();
    await run.steer(nowNs);
    if (run.parts.clock && !run.hasDrained) this.skewNs.set(run.id, run.parts.clock.read().worstErrorNs);
    const overdue = run.watch(completedBefore, elapsedMs, nowNs);
    if (!overdue) return;
    if (this.context.ignoreOutstanding && nowNs > run.postingEndNs) {
      this.context.warn(overdue);
      return run.parts.engine.stop();
    }
    run.problem ??= overdue;
    throw new ProblemError(overdue);
  }

  private async harvest(): Promise<void> {
    const harvests = await Promise.all(this.runs.map(async (run) => ({ run, ...(await run.harvest()) })));
    const intervals = harvests.flatMap((harvest) => harvest.intervals);
    const burstParts: Record<string, BurstParts> = {};
    for (const { run, seconds, burstParts: parts } of harvests) {
      if (parts?.cycle.length) burstParts[run.id] = parts;
      const stats = { globalTrafficId: run.id, queuePairCurrentStats: seconds };
      if (seconds.length > 0 && !this.context.onSeconds(stats)) this.keepSeconds(stats);
    }
    if (intervals.length > 0 || Object.keys(burstParts).length > 0) this.context.onLive({ intervals, burstParts });
  }

  private keepSeconds({ globalTrafficId, queuePairCurrentStats }: TrafficCurrentStats): void {
    const kept = entryOf(this.unsentSeconds, globalTrafficId, () => new Map<string, Statistics[]>());
    for (const { queuePairId, perOpTypeSizeCurrentStats } of queuePairCurrentStats) {
      for (const { opType, opSize, statsPerSecond } of perOpTypeSizeCurrentStats) {
        const key = `${queuePairId}/${opType}/${opSize}`;
        entryOf(kept, key, () => []).push(...(statsPerSecond?.statistics ?? []));
      }
    }
  }
}
