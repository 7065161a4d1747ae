import type { Problem } from '../../proto/problem.ts';
import { FOLLOWER_SILENCE_MS } from '../../proto/rpc.ts';
import { everyTick } from '../../proto/waiting.ts';

const TICK_MS = 250;

/** Raises the alarm for each watched follower that stays silent. */
export class Watchdog {
  private readonly silentMs = new Map<number, number>();
  readonly stop: () => void;

  constructor(onSilent: (followerId: number, problem: Problem) => void) {
    this.stop = everyTick(TICK_MS, (elapsedMs) => {
      for (const [id, before] of this.silentMs) {
        this.silentMs.set(id, before + elapsedMs);
        if (before + elapsedMs < FOLLOWER_SILENCE_MS) continue;
        this.forget(id);
        onSilent(id, {
          kind: 'lost',
          message: `sent no heartbeat for ${FOLLOWER_SILENCE_MS / 1000} s: its process is frozen, its host is down, or the connection to it is cut.`,
          remedy: 'Look at its log and at the host.',
        });
      }
    });
  }

  watch(followerId: number): void {
    this.silentMs.set(followerId, 0);
  }

  heardFrom(followerId: number): void {
    if (this.silentMs.has(followerId)) this.watch(followerId);
  }

  forget(followerId: number): void {
    this.silentMs.delete(followerId);
  }
}
