import { everyTick } from '../../src-shared/common/waiting.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { FOLLOWER_SILENCE_MS } from '../../src-shared/wire/rpc.ts';

const TICK_MS = 250;

export function silenceProblem(hostAnswers: boolean | undefined): Problem {
  const silence = `sent no heartbeat for ${FOLLOWER_SILENCE_MS / 1000} s`;
  if (hostAnswers === undefined) {
    const message = `${silence}: its process is frozen, its host is down, or the connection to it is cut.`;
    return { kind: 'lost', code: 'follower-silent', message, remedy: 'Look at its log and at the host.' };
  }
  return hostAnswers
    ? {
        kind: 'lost',
        code: 'follower-frozen',
        message: `${silence}, though its host still answers: the agent is frozen.`,
        remedy: 'Look at its log, and in dmesg for a stuck driver or a lack of memory.',
      }
    : {
        kind: 'lost',
        code: 'follower-cut-off',
        message: `${silence}, and its SSH server is silent too: the connection is cut, or the host is down.`,
        remedy: 'Try to log in to it.',
      };
}

/** Raises the alarm for each watched follower that stays silent. */
export class Watchdog {
  private readonly silentMs = new Map<number, number>();
  readonly stop: () => void;

  constructor(onSilent: (followerId: number) => void) {
    this.stop = everyTick(TICK_MS, (elapsedMs) => {
      for (const [id, before] of this.silentMs) {
        this.silentMs.set(id, before + elapsedMs);
        if (before + elapsedMs < FOLLOWER_SILENCE_MS) continue;
        this.forget(id);
        onSilent(id);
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
