// Two ports that send to each other, in a run of their own. So what befalls them stops nobody else.
import { sumOf } from '../../../../src-shared/common/collections.ts';
import { NS_PER_MS } from '../../../../src-shared/common/duration.ts';
import { deriveSeed } from '../../../../src-shared/common/seeds.ts';
import { flapsAmong } from '../../../../src-shared/model/probes/counters.ts';
import type { Problem } from '../../../../src-shared/model/problem.ts';
import { LARGEST_FLOW_LABEL } from '../../../../src-shared/rdma/traffic/flow-labels.ts';
import type { Interval } from '../../../../src-shared/wire/generated/messages.ts';
import { LONGEST_DURATION_NS } from '../../../experiment/limits.ts';
import type { RunEvent } from '../../../leader/run-events.ts';
import { flowsExperiment } from '../../fabric/experiments.ts';
import { queuePairsBetween } from '../../fabric/questions/fabric.ts';
import { ask, type Study } from '../../study.ts';
import { addTo, type Journal } from './journal.ts';
import { type Port, pauseAfter } from './port.ts';
import type { BurnInSetting } from './setting.ts';

/** Some firmware hands over its counters once a second. */
const COUNTERS_LAG_MS = 1200;
/** A second is reported once it is over, and the pairs of a port are not in step. */
const SETTLING_MS = 2000;

/** One try at a pair's traffic. Its lists are by the sending end. */
interface Attempt {
  stopper: AbortController;
  startMs: number;
  /** When each way last carried anything. */
  carriedMs: number[];
  flows: { bytes: number; ns: number }[];
  flaps: number[];
  hasStarted?: boolean;
  failedAtMs?: number;
}

export class Pair {
  /** In a row. */
  failures = 0;
  /** Both ways have carried traffic, and nothing has failed since. */
  isFlowing = false;
  private triedMs = 0;
  private dueMs = 0;
  private attempt: Attempt | undefined;

  constructor(
    readonly ends: readonly [Port, Port],
    private readonly setting: BurnInSetting,
    private readonly journal: Journal,
  ) {}

  get isBusy(): boolean {
    return this.attempt !== undefined;
  }

  /** A failure from before one of its ends came back is no reason to wait. */
  get isDue(): boolean {
    return (
      !this.isBusy && (this.dueMs <= performance.now() || this.ends.some((port) => port.cameBackAfter(this.triedMs)))
    );
  }

  get isSettingUp(): boolean {
    const { attempt } = this;
    return attempt !== undefined && attempt.failedAtMs === undefined && !attempt.hasStarted;
  }

  stop(): void {
    this.attempt?.stopper.abort();
  }

  /** What each end has sent since the last call, in Gb/s. Undefined where no second has been reported. */
  takeRates(): (number | undefined)[] {
    return (this.attempt?.flows ?? []).map((flow) => {
      const gbps = flow.ns > 0 ? (8 * flow.bytes) / flow.ns : undefined;
      [flow.bytes, flow.ns] = [0, 0];
      return gbps;
    });
  }

  /** Until it is stopped or fails. */
  load(): Study<void> {
    const nowMs = performance.now();
    this.triedMs = nowMs;
    const flows = this.ends.map(() => ({ bytes: 0, ns: 0 }));
    this.attempt = { stopper: new AbortController(), startMs: nowMs, carriedMs: [], flows, flaps: [0, 0] };
    return this.carryOut(this.attempt, nowMs);
  }

  private async *carryOut(attempt: Attempt, beganMs: number): Study<void> {
    const { ends, setting } = this;
    const [a, b] = ends;
    const queuePairs = queuePairsBetween(a.given.member, b.given.member);
    const label = 1 + (deriveSeed(setting.seed, a.place, b.place) % LARGEST_FLOW_LABEL);
    const flows = [0, 1].map((from) => ({ from, to: 1 - from, queuePairs, label }));
    const members = ends.map(({ given }) => given.follower);
    a.partners.add(b);
    b.partners.add(a);
    try {
      const { problems } = yield* ask('measure', {
        experiment: flowsExperiment(2, flows, 'bandwidth', { ...setting, timeNs: LONGEST_DURATION_NS }),
        members,
        choices: members.map(({ choice }) => choice),
        alongside: { signal: attempt.stopper.signal, onEvent: (event) => this.hear(attempt, event) },
      });
      this.end(attempt);
      const real = problems.filter(({ kind }) => kind !== 'interrupted');
      // What a stop does to the other end is no failure.
      if (attempt.stopper.signal.aborted ? attempt.failedAtMs === undefined : real.length === 0) return;
      this.fail(attempt);
      const lastWorkedMs = Math.min(...ends.map((_end, id) => attempt.carriedMs[id] ?? beganMs));
      yield* this.explain(real, attempt.failedAtMs ?? beganMs, lastWorkedMs);
    } finally {
      a.partners.delete(b);
      b.partners.delete(a);
      this.attempt = undefined;
      this.dueMs = (attempt.failedAtMs ?? 0) + pauseAfter(this.failures - 1);
    }
  }

  private hear(attempt: Attempt, event: RunEvent): void {
    if (event.type === 'start') {
      attempt.hasStarted = true;
      attempt.startMs = performance.now() + event.epochMs - Date.now();
    }
    if (event.type === 'intervals') for (const one of event.intervals) this.take(attempt, event.followerId, one);
    // Sooner than the run's end, which waits for a follower that may be dead.
    if (event.type === 'phase' && event.state === 'failed') this.fail(attempt);
    if (event.type !== 'error-counters') return;
    const { followerId, moved } = event.port;
    if (flapsAmong(moved) > (attempt.flaps[followerId] ?? 0)) this.ends[followerId]?.alarm();
    attempt.flaps[followerId] = flapsAmong(moved);
  }

  private take(attempt: Attempt, id: number, { patternId, startNs, lengthNs, tallies }: Interval): void {
    const [from, to, flow] = [this.ends[id], this.ends[1 - id], attempt.flows[id]];
    if (patternId !== id || !from || !to || !flow || attempt.failedAtMs !== undefined) return;
    const bytes = sumOf(tallies, ({ operations, sizeBytes }) => operations * sizeBytes);
    flow.bytes += bytes;
    flow.ns += lengthNs;
    if (bytes === 0 || attempt.carriedMs[id] === undefined) this.unsettle();
    if (bytes === 0) return;
    const fromMs = attempt.startMs + startNs / NS_PER_MS;
    const toMs = fromMs + lengthNs / NS_PER_MS;
    from.carried('sending', fromMs, toMs);
    to.carried('receiving', fromMs, toMs);
    addTo(from.record.partners, to.place);
    attempt.carriedMs[id] = fromMs;
    if (attempt.carriedMs[1 - id] === undefined || attempt.stopper.signal.aborted) return;
    this.isFlowing = true;
    this.failures = 0;
  }

  private unsettle(): void {
    for (const port of this.ends) port.unsteadyUntilMs = performance.now() + SETTLING_MS;
  }

  private end(attempt: Attempt): void {
    this.isFlowing = false;
    if (attempt.carriedMs.length > 0) this.unsettle();
  }

  private fail(attempt: Attempt): void {
    if (attempt.failedAtMs !== undefined) return;
    attempt.failedAtMs = performance.now();
    this.failures++;
    this.end(attempt);
    for (const port of this.ends) port.alarm();
  }

  /** A flap or a loss at either end accounts for the failure. Otherwise both ends are in doubt. */
  private async *explain(problems: readonly Problem[], atMs: number, lastWorkedMs: number): Study<void> {
    const { ends, journal } = this;
    const { signal } = this.setting;
    const endOf = ({ followerId, host }: Problem): Port | undefined =>
      ends[followerId ?? -1] ?? ends.find(({ record }) => record.alias === host);
    yield* ask('wait', { ms: COUNTERS_LAG_MS });
    for (const port of ends) if (!signal.aborted) yield* port.look(true, signal);
    if (signal.aborted) return;
    for (const problem of problems) if (problem.kind === 'device') endOf(problem)?.hear(problem, lastWorkedMs, atMs);
    const [cause] = problems;
    if (!cause || ends.some((port) => port.wasOutSince(lastWorkedMs))) return;
    const [a, b] = ends;
    const [own, other] = endOf(cause) === b ? [b, a] : [a, b];
    const words = `${cause.host ? `${cause.host}: ` : ''}${cause.message}`;
    journal.note('qp-failed', own.record, `Its traffic with ${other.record.alias} failed. ${words}`, atMs);
    for (const port of ends) port.record.failure = words;
    // A host that lacks memory, say, shows nothing about a port.
    if (cause.kind !== 'fabric') return;
    addTo(a.record.failedWith, b.place);
    addTo(b.record.failedWith, a.place);
  }
}
