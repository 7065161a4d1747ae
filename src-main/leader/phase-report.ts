import type { Problem } from '../../src-shared/model/problem.ts';
import type { Phase } from '../../src-shared/model/runs/state.ts';
import type { Meter } from '../../src-shared/wire/rpc-server.ts';
import type { RunEvent } from './run-events.ts';

/** Announces a phase, and returns the way to announce its end. */
export function beginPhase(
  phase: Phase,
  meter: Meter,
  onEvent: (event: RunEvent) => void,
): (problem: Problem | undefined, waitedMs?: number) => void {
  const before = { ...meter };
  onEvent({ type: 'phase', phase, state: 'started' });
  return (problem, waitedMs = 0) =>
    onEvent({
      type: 'phase',
      phase,
      state: !problem ? 'finished' : problem.kind === 'interrupted' ? 'interrupted' : 'failed',
      traffic: {
        sentBytes: meter.sentBytes - before.sentBytes,
        receivedBytes: meter.receivedBytes - before.receivedBytes,
        waitedMs,
      },
      problem,
    });
}
