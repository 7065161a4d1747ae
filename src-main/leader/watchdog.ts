// Decides when a follower's silence ends a run, and when it excuses a missed deadline.
import { everyTick, settlesWithin } from '../../src-shared/common/waiting.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { FOLLOWER_SILENCE_MS } from '../../src-shared/wire/rpc.ts';

const TICK_MS = 250;
/** For an agent whose host answers. A busy host can hold a healthy agent up for seconds. */
const FROZEN_MS = 8000;
/** After a silence, followers get this long to catch up before a deadline counts. */
const CATCH_UP_MS = 10_000;

/** What a leader knows of the followers that it launched. */
export interface Links {
  graceMs: number;
  /** Undefined where nothing can tell. */
  hostAnswers(followerId: number): boolean | undefined;
  /** Gives another problem where the leader itself was at fault. */
  explain?(problem: Problem): Problem;
}

interface Silence {
  ms: number;
  /** The part of it in which the host did not answer either. */
  hostMs: number;
}

const silentFor = (ms: number): string => `sent no heartbeat for ${ms / 1000} s`;

function unexplained(ms: number): Problem {
  const message = `${silentFor(ms)}: its process is frozen, its host is down, or the connection to it is cut.`;
  return { kind: 'lost', code: 'follower-silent', message, remedy: 'Look at its log and at the host.' };
}

function frozen(ms: number): Problem {
  return {
    kind: 'lost',
    code: 'follower-frozen',
    message: `${silentFor(ms)}, though its host still answers: the agent is frozen.`,
    remedy: 'Look at its log, and in dmesg for a stuck driver or a lack of memory.',
  };
}

export function cutOff(graceMs: number): Problem {
  return {
    kind: 'lost',
    code: 'follower-cut-off',
    message: `neither its agent nor its host answered for ${graceMs / 1000} s: the connection is cut, or the host is down.`,
    remedy: 'Try to log in to it. To wait longer for a silent network, raise --grace.',
  };
}

export class Watchdog {
  readonly stop: () => void;
  private readonly silences = new Map<number, Silence>();
  private tickedMs = performance.now();
  private disturbedMs = Number.NEGATIVE_INFINITY;

  /** Without `links`, as for followers started by hand, VerbsMarks' rule of five seconds holds. */
  constructor(
    private readonly followerIds: readonly number[],
    private readonly links: Links | undefined,
    private readonly onSilent: (followerId: number, problem: Problem) => void,
  ) {
    this.stop = everyTick(TICK_MS, (elapsedMs) => this.tick(elapsedMs));
  }

  watch(followerId: number): void {
    this.silences.set(followerId, { ms: 0, hostMs: 0 });
  }

  heardFrom(followerId: number): void {
    if (this.silences.has(followerId)) this.watch(followerId);
  }

  forget(followerId: number): void {
    this.silences.delete(followerId);
  }

  silentMs(followerId: number): number {
    return this.silences.get(followerId)?.ms ?? 0;
  }

  /** Whether the work settled in time. A deadline that falls in or just after a silence is put off, by the grace at most. */
  async allows(work: Promise<unknown>, deadlineMs: number): Promise<boolean> {
    if (await settlesWithin(work, deadlineMs)) return true;
    const mostMs = this.links ? this.links.graceMs + CATCH_UP_MS : 0;
    for (let waitedMs = 0; waitedMs < mostMs; waitedMs += TICK_MS) {
      if (performance.now() - this.disturbedMs > CATCH_UP_MS) break;
      if (await settlesWithin(work, TICK_MS)) return true;
    }
    return false;
  }

  private tick(elapsedMs: number): void {
    const nowMs = performance.now();
    const wasHeldUp = nowMs - this.tickedMs > 4 * TICK_MS;
    this.tickedMs = nowMs;
    if (wasHeldUp || this.followerIds.some((id) => this.links?.hostAnswers(id) === false)) this.disturbedMs = nowMs;
    for (const [id, silence] of this.silences) {
      const hostAnswers = this.links?.hostAnswers(id);
      silence.ms += elapsedMs;
      if (!hostAnswers) silence.hostMs += elapsedMs;
      const problem = this.verdictOn(silence, hostAnswers);
      if (!problem) continue;
      this.forget(id);
      this.onSilent(id, problem);
    }
  }

  private verdictOn({ ms, hostMs }: Silence, hostAnswers: boolean | undefined): Problem | undefined {
    const graceMs = this.links?.graceMs ?? FOLLOWER_SILENCE_MS;
    const frozenMs = Math.min(FROZEN_MS, graceMs);
    // TCP doubles its wait at each retry, so an agent's own connection may resume that much later than its host's.
    if (hostAnswers && ms >= frozenMs + 2 * hostMs) return frozen(frozenMs);
    if (ms < graceMs) return undefined;
    return hostAnswers === false ? cutOff(graceMs) : unexplained(graceMs);
  }
}
