// Tells the leader each second that this follower lives, and carries the seconds that have ended.

import { everyTick } from '../../src-shared/common/waiting.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { Init } from '../../src-shared/wire/codec.ts';
import type { HeartbeatRequest, TrafficCurrentStats } from '../../src-shared/wire/generated/messages.ts';
import { HEARTBEAT_PERIOD_MS, LEADER_SILENCE_MS } from '../../src-shared/wire/rpc.ts';
import { fromStatus, toStatus } from '../../src-shared/wire/status.ts';
import { type Caller, HELD_CALL_MS, QUICK_CALL_MS } from './client.ts';

export class Heartbeat {
  /** This follower's own failure, which every later beat carries. */
  problem: Problem | undefined;
  /** For calls that the leader answers at once. */
  readonly timeoutMs: number;
  private seconds: TrafficCurrentStats[] = [];
  private stopTicking: (() => void) | undefined;
  private silentMs = 0;
  private readonly underWay = new Set<Promise<void>>();
  private readonly leader: Caller;
  private readonly followerId: number;
  private readonly isLaunched: boolean;
  private readonly onEnd: (reason: Problem) => void;

  /** `onEnd` is called when the leader ends the run or falls silent. A launched agent times that silence itself. */
  constructor(leader: Caller, followerId: number, isLaunched: boolean, onEnd: (reason: Problem) => void) {
    this.isLaunched = isLaunched;
    this.timeoutMs = isLaunched ? HELD_CALL_MS : QUICK_CALL_MS;
    this.leader = leader;
    this.followerId = followerId;
    this.onEnd = onEnd;
  }

  private get isBeating(): boolean {
    return this.stopTicking !== undefined;
  }

  start(): void {
    this.stopTicking ??= everyTick(HEARTBEAT_PERIOD_MS, (elapsedMs) => {
      this.silentMs += elapsedMs;
      if (this.isLaunched || this.silentMs < LEADER_SILENCE_MS) return this.beat();
      this.stop();
      this.onEnd({
        kind: 'lost',
        code: 'leader-silent',
        message: `The leader has not answered for ${LEADER_SILENCE_MS / 1000} s.`,
      });
    });
  }

  stop(): void {
    this.stopTicking?.();
    this.stopTicking = undefined;
  }

  /** Says whether it will, which it does only while it beats. */
  carry(seconds: TrafficCurrentStats): boolean {
    if (this.isBeating) this.seconds.push(seconds);
    return this.isBeating;
  }

  /** Sends what is waiting now, and resolves once the leader has it all. */
  async flush(): Promise<void> {
    if (this.isBeating && (this.seconds.length > 0 || this.problem)) this.beat();
    await Promise.all(this.underWay);
  }

  private beat(): void {
    const request: Init<HeartbeatRequest> = {
      followerId: this.followerId,
      followerStatus: toStatus(this.problem),
      currentStats: this.seconds.length > 0 ? { trafficCurrentStats: this.seconds } : null,
    };
    const carriesSeconds = this.seconds.length > 0;
    this.seconds = [];
    const call = this.leader.call('Heartbeat', request, { timeoutMs: this.timeoutMs }).then(
      ({ leaderStatus, failureReason }) => {
        this.silentMs = 0;
        const verdict = fromStatus(leaderStatus);
        const why = fromStatus(failureReason) ?? verdict;
        if (verdict && why)
          this.onEnd({ kind: 'interrupted', code: 'run-ended', message: `The leader ended the run: ${why.message}` });
      },
      () => {
        // A report with seconds missing would look whole.
        if (carriesSeconds)
          this.onEnd({
            kind: 'lost',
            code: 'seconds-lost',
            message: 'A heartbeat with per-second statistics did not reach the leader.',
          });
      },
    );
    this.underWay.add(call);
    void call.then(() => this.underWay.delete(call));
  }
}
