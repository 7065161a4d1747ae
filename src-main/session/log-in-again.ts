// Brings back followers whose connection closed.
import { setTimeout as sleep } from 'node:timers/promises';
import { problemsOf } from '../../src-shared/model/problem.ts';
import { isOutOfReach } from '../../src-shared/model/problem-codes.ts';

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 10_000;

/** Tries at least once, and again while the host is out of reach and there is time. Rejects with the last failure. */
export async function keepTrying(attempt: () => Promise<void>, forMs: number, signal: AbortSignal): Promise<void> {
  const untilMs = performance.now() + forMs;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    try {
      return await attempt();
    } catch (error) {
      if (!isOutOfReach(problemsOf(error)[0]) || performance.now() + pauseMs > untilMs) throw error;
    }
    await sleep(pauseMs, undefined, { signal });
  }
}
