// Watches the connections to launched agents, in runs and between them, and notices when the leader itself stood still.
import { listSome } from '../../src-shared/common/many-hosts.ts';
import { everyTick } from '../../src-shared/common/waiting.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { isDisconnection } from '../../src-shared/model/problem-codes.ts';
import { HOST_ANSWER_MS, keepAlivePeriodMs } from '../../src-shared/wire/grace.ts';
import { cutOff } from './watchdog.ts';

/** A shorter silence is not worth a word. */
const NOTABLE_MS = 5000;

export interface Link {
  readonly hostAnswers: boolean | undefined;
  keepAlive(): void;
  /** Gives up on the agent. */
  abandon(why: Problem): void;
}

interface Watched {
  name: string;
  unansweredMs: number;
  /** How long the leader stood still, until the host has shown that its connection survived that. */
  stillMs: number;
}

/** The monotonic clock leaves out a computer's sleep on some systems, and the calendar does not. */
function readClocks(): Record<'monotonicMs' | 'calendarMs' | 'busyMs', number> {
  const { user, system } = process.cpuUsage();
  return { monotonicMs: performance.now(), calendarMs: Date.now(), busyMs: (user + system) / 1000 };
}

const seconds = (ms: number): string => `${Math.round(ms / 1000)} s`;

const stoodStill = (ms: number): string =>
  `The leader stood still for ${seconds(ms)}: this computer slept, or the program was suspended.`;

export class LinkWatch {
  readonly stop: () => void;
  private readonly links = new Map<Link, Watched>();
  private readonly periodMs: number;
  private clocks = readClocks();
  private awakeMs = 0;
  private hasTold = false;

  constructor(
    private readonly graceMs: number,
    private readonly warn: (warning: Problem) => void,
  ) {
    this.periodMs = keepAlivePeriodMs(graceMs);
    this.stop = everyTick(this.periodMs, (elapsedMs) => this.tick(elapsedMs));
  }

  add(link: Link, name: string): void {
    this.links.set(link, { name, unansweredMs: 0, stillMs: 0 });
  }

  remove(link: Link): void {
    this.links.delete(link);
  }

  /** An agent that was lost while the leader stood still is not at fault, and nor is its host. */
  explain(link: Link, problem: Problem): Problem {
    // What arrived meanwhile may be read before any timer fires.
    this.noticeStandstill();
    const stillMs = this.links.get(link)?.stillMs ?? 0;
    const agentsLeft = this.outlastsAgents(stillMs);
    if (problem.kind !== 'lost' || stillMs === 0 || !(agentsLeft || isDisconnection(problem))) return problem;
    const outcome = agentsLeft
      ? `Its agents wait ${seconds(this.graceMs)} for it, and then leave.`
      : 'Its connections did not survive that.';
    return {
      kind: 'lost',
      code: 'leader-stood-still',
      message: `${stoodStill(stillMs)} ${outcome}`,
      remedy:
        'Lead long runs from a computer that stays awake. Agents wait for a silent leader as long as --grace says.',
    };
  }

  private outlastsAgents(stillMs: number): boolean {
    return stillMs >= this.graceMs - 2 * this.periodMs;
  }

  private noticeStandstill(): void {
    const [before, now] = [this.clocks, readClocks()];
    const gapMs = Math.max(now.monotonicMs - before.monotonicMs, now.calendarMs - before.calendarMs);
    const stillMs = gapMs - this.periodMs / 2;
    if (stillMs < NOTABLE_MS && !this.outlastsAgents(stillMs)) return;
    this.clocks = now;
    this.awakeMs = 0;
    for (const watched of this.links.values()) watched.stillMs = Math.max(watched.stillMs, stillMs);
    const wasBusy = now.busyMs - before.busyMs > stillMs / 2;
    // One that outlasts the agents is told as the cause.
    if (this.hasTold || wasBusy || this.links.size === 0 || this.outlastsAgents(stillMs)) return;
    this.hasTold = true;
    this.warn({ kind: 'measurement', code: 'leader-stood-still', message: stoodStill(stillMs) });
  }

  private tick(elapsedMs: number): void {
    this.awakeMs += elapsedMs;
    this.noticeStandstill();
    this.clocks = readClocks();
    const back = new Map<string, number>();
    for (const [link, watched] of this.links) {
      link.keepAlive();
      if (link.hostAnswers === false) {
        watched.unansweredMs += elapsedMs;
        if (watched.unansweredMs >= this.graceMs) link.abandon(cutOff(this.graceMs));
        continue;
      }
      // A host's answers show a silence late, by this much on average.
      const silentMs = watched.unansweredMs && watched.unansweredMs + HOST_ANSWER_MS - 1000;
      if (silentMs > NOTABLE_MS && watched.stillMs === 0) back.set(watched.name.replace(/\/.*/, ''), silentMs);
      watched.unansweredMs = 0;
      if (this.awakeMs > 2 * HOST_ANSWER_MS) watched.stillMs = 0;
    }
    if (back.size === 0) return;
    const hosts = [...back.keys()];
    this.warn({
      kind: 'measurement',
      code: 'management-silent',
      host: listSome(hosts),
      hosts,
      message: `did not answer the leader for about ${seconds(Math.max(...back.values()))}, and then did again.`,
    });
  }
}
