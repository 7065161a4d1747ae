// One port during a burn-in: how long it has been loaded, what its counters say, and whether it is there.
import { NS_PER_MS } from '../../../../src-shared/common/duration.ts';
import { formatSpan } from '../../../../src-shared/common/units.ts';
import { deferred } from '../../../../src-shared/common/waiting.ts';
import type { BurnInPort, Sag } from '../../../../src-shared/model/acceptance/burn-in.ts';
import {
  type CounterReading,
  countsFlaps,
  describeMoved,
  errorKindsIn,
  flapsAmong,
  type MovedCounter,
  movedErrorCounters,
  type PortHealth,
} from '../../../../src-shared/model/probes/counters.ts';
import { type Problem, problemsOf } from '../../../../src-shared/model/problem.ts';
import type { ProblemCode } from '../../../../src-shared/model/problem-codes.ts';
import { ask, type Study } from '../../study.ts';
import { addTo, epochMsOf, type Journal } from './journal.ts';
import type { PortToLoad } from './setting.ts';

export const LOOK_EVERY_MS = 30_000;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;
const NEVER = Number.NEGATIVE_INFINITY;

const downCodes: ReadonlySet<ProblemCode> = new Set(['link-went-down', 'port-not-ready', 'gid-vanished']);

export type Way = Sag['way'];

/** Before the next try at what has failed so often in a row. */
export const pauseAfter = (failures: number): number => Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS);

/** Its times are by `performance.now`. */
export class Port {
  readonly place: number;
  readonly record: BurnInPort;
  readonly rail: number;
  readonly group: string | undefined;
  /** Those with which it has a run. */
  readonly partners = new Set<Port>();
  hasSagged = false;
  /** Its rate says nothing about it until then. */
  unsteadyUntilMs = NEVER;
  isLost = false;
  lostAtMs = NEVER;
  /** When it is next looked at or, if it is lost, tried again. */
  dueMs = 0;
  /** Counts its agents, since what a former one fails to do is no news. */
  private life = 0;
  private tries = 0;
  private isLossCounted = false;
  /** From a flap or a loss until it carries traffic again. */
  private outSinceMs: number | undefined;
  private backAtMs = NEVER;
  private readonly loaded: Record<Way, { ns: number; throughMs: number }>;
  private counters: CounterReading | undefined;
  private bootId: string | undefined;
  private looking: Promise<void> | undefined;
  /** The first sign of trouble since the last look. */
  private alarmMs: number | undefined;
  /** Flaps that the adapter has told of, and that its counters may yet show. */
  private flapsAhead = 0;

  constructor(
    readonly given: PortToLoad,
    private readonly journal: Journal,
  ) {
    this.place = journal.placeOf(given.member);
    this.record = journal.record.ports[this.place] as BurnInPort;
    this.rail = given.member.rail;
    this.group = given.member.group;
    const ns = this.record.loadedNs;
    this.loaded = { sending: { ns, throughMs: NEVER }, receiving: { ns, throughMs: NEVER } };
  }

  /** No traffic begins before its counters have been read. */
  get isThere(): boolean {
    return this.counters !== undefined && !this.isLost;
  }

  /** It then keeps several partners, which shows who is at fault, and keeps them loaded if it fails again. */
  get isInDoubt(): boolean {
    const { flaps, losses, failedWith } = this.record;
    const isAsSuspect = (place: number): boolean =>
      (this.journal.record.ports[place]?.failedWith.length ?? 0) <= failedWith.length;
    return this.hasSagged || flaps + losses > 1 || failedWith.some(isAsSuspect);
  }

  /** Several pairs may tell of the same second. */
  carried(way: Way, fromMs: number, toMs: number): void {
    const own = this.loaded[way];
    if (this.outSinceMs !== undefined && fromMs >= this.outSinceMs) this.rejoin(fromMs, own.throughMs);
    own.ns += Math.round(Math.max(0, toMs - Math.max(fromMs, own.throughMs)) * NS_PER_MS);
    own.throughMs = Math.max(own.throughMs, toMs);
    this.record.loadedNs = Math.min(this.loaded.sending.ns, this.loaded.receiving.ns);
  }

  /** Something may have befallen it or a partner. */
  alarm(): void {
    this.alarmMs ??= performance.now();
    if (!this.isLost) this.dueMs = 0;
  }

  cameBackAfter(atMs: number): boolean {
    return this.backAtMs > atMs;
  }

  wasOutSince(sinceMs: number): boolean {
    return this.outSinceMs !== undefined || this.cameBackAfter(sinceMs);
  }

  /** What a run that failed `atMs` says of this port itself. */
  hear(problem: Problem, lastWorkedMs: number, atMs: number): void {
    const isFlap = downCodes.has(problem.code);
    if (this.outSinceMs !== undefined) {
      if (problem.code !== 'link-went-down') this.record.down = problem.message;
    } else if (this.wasOutSince(lastWorkedMs)) return;
    else if (isFlap) {
      this.flapsAhead++;
      this.flap(1, 'Its adapter reported that the link went down.', atMs);
    } else {
      this.record.ownFailure ??= problem.message;
      this.journal.note('qp-failed', this.record, `Its traffic failed: ${problem.message}`, atMs);
      this.outSinceMs = performance.now();
    }
  }

  /** A silent management network is no loss while the traffic goes on, so only with `mustAnswer` is silence one. */
  async *look(mustAnswer: boolean, signal: AbortSignal): Study<void> {
    while (this.looking) await this.looking;
    if (this.isLost) return;
    const [turn, { life }] = [deferred(), this];
    this.looking = turn.promise;
    const isFirst = this.counters === undefined;
    // Ports are spread over the period.
    this.dueMs = performance.now() + (isFirst ? (this.place * 997) % LOOK_EVERY_MS : LOOK_EVERY_MS);
    try {
      const { alias, choice } = this.given.follower;
      this.take(yield* ask('health', { alias, choice }));
    } catch (error) {
      const [problem] = problemsOf(error);
      if (problem.kind === 'internal') throw error;
      const counts = mustAnswer || isFirst || problem.code !== 'agent-command-timeout';
      if (counts && life === this.life && !signal.aborted) this.lose(problem);
    } finally {
      this.looking = undefined;
      turn.resolve();
    }
  }

  async *bringBack(): Study<void> {
    const isBack = (yield* ask('restart', [this.record.alias])).length > 0;
    this.dueMs = isBack ? 0 : performance.now() + pauseAfter(++this.tries);
    if (!isBack) return;
    this.life++;
    this.isLost = false;
  }

  /** Its latest loss was the leader's own. */
  excuseLoss(): void {
    if (this.isLossCounted) this.record.losses--;
    this.isLossCounted = false;
  }

  private lose({ code, message }: Problem): void {
    const { record, journal } = this;
    const nowMs = performance.now();
    this.isLossCounted = code !== 'leader-stood-still';
    this.isLost = true;
    this.lostAtMs = this.outSinceMs = nowMs;
    this.dueMs = nowMs + pauseAfter(this.tries++);
    if (!this.isLossCounted) return;
    record.losses++;
    record.loss =
      code === 'agent-command-timeout'
        ? 'It stopped answering: the host may be down.'
        : `Its agent was lost. ${record.alias}: ${message}`;
    journal.note('host-lost', record, record.loss, this.alarmMs);
  }

  private rejoin(atMs: number, lastCarriedMs: number): void {
    const gapMs = atMs - lastCarriedMs;
    const gap = Number.isFinite(gapMs) ? `, after ${formatSpan(gapMs * NS_PER_MS)} without any` : '';
    if (gapMs >= FIRST_PAUSE_MS) this.journal.note('rejoined', this.record, `It carries traffic again${gap}.`, atMs);
    [this.outSinceMs, this.backAtMs, this.tries] = [undefined, atMs, 0];
    delete this.record.down;
  }

  private flap(times: number, message: string, atMs: number): void {
    this.record.flaps += times;
    addTo(this.record.flapsAtMs, epochMsOf(atMs));
    this.journal.note('link-down', this.record, message, atMs);
    this.outSinceMs = performance.now();
    for (const partner of this.partners) partner.alarm();
  }

  private take({ counters, bootId }: PortHealth): void {
    const { record } = this;
    const hasRestarted = Boolean(bootId && this.bootId && bootId !== this.bootId);
    if (hasRestarted) {
      record.restarts++;
      this.journal.note('host-restarted', record, 'Its host had restarted.');
    }
    const before = hasRestarted ? {} : this.counters;
    const moved = movedErrorCounters(before ?? {}, counters);
    // One that could not be read this time goes on from its last value.
    this.counters = { ...before, ...counters };
    this.bootId = bootId ?? this.bootId;
    if (Object.keys(counters).length > 0) record.counters ??= [];
    if (Object.keys(counters).some((counter) => before?.[counter] === undefined))
      record.counterKinds = errorKindsIn(this.counters);

    const counted = flapsAmong(moved);
    const flaps = Math.max(0, counted - this.flapsAhead);
    this.flapsAhead = Math.max(0, this.flapsAhead - counted);
    if (flaps > 0) {
      const words = moved.filter(({ counter, rise }) => countsFlaps(counter) && rise > 0).map(describeMoved);
      const often = flaps > 1 ? ` ${flaps} times` : '';
      this.flap(flaps, `Its link went down${often} (${words.join(', ')}).`, this.alarmMs ?? performance.now());
    }
    for (const one of moved) this.count(one, counted > 0);
    this.alarmMs = undefined;
  }

  /** Errors of the link are its own even when a partner fails. Those of the transport are not. */
  private count({ counter, kind, rise, atLeast }: MovedCounter, hasFlapped: boolean): void {
    const all = this.record.counters ?? [];
    let total = all.find((one) => one.counter === counter);
    if (!total && rise === 0 && atLeast !== 'saturated') return;
    if (!total) all.push((total = { counter, rise: 0, excused: 0 }));
    total.rise += rise;
    const isOut = this.outSinceMs !== undefined || hasFlapped;
    if (isOut || (kind !== 'link' && this.alarmMs !== undefined)) total.excused += rise;
    if (atLeast === 'saturated') total.isSaturated = true;
  }
}
