import type { Problem } from '../../src-shared/model/problem.ts';
import type { HostProgress } from '../../src-shared/model/runs/state.ts';
import type { Meter } from '../../src-shared/wire/rpc-server.ts';
import { beginPhase } from './phase-report.ts';
import type { RunEvent } from './run-events.ts';

/** The phase before there are followers. It has no gates, and its uploads do not pass through gRPC. */
export class DeployPhase {
  readonly #end: ReturnType<typeof beginPhase>;
  readonly #uploadedBytes = new Map<string, number>();
  readonly #underWay = new Set<string>();
  #isOver = false;
  #waitedForHostsMs = 0;
  #firstReadyMs: number | undefined;

  constructor(
    private readonly meter: Meter,
    private readonly onEvent: (event: RunEvent) => void,
    private readonly signal: AbortSignal,
  ) {
    this.#end = beginPhase('deploy', meter, onEvent);
  }

  /** For the wait until no other run has the hosts. */
  waitingFor<Result>(work: Promise<Result>): Promise<Result> {
    const startMs = performance.now();
    return work.finally(() => (this.#waitedForHostsMs += performance.now() - startMs));
  }

  report(progress: HostProgress): void {
    const { host, step, sentBytes } = progress;
    // Whatever a stop cuts short fails, through no fault of its host.
    if (this.#isOver || this.signal.aborted) return;
    if (step === 'ready' || step === 'failed') this.#underWay.delete(host);
    else this.#underWay.add(host);
    if (step === 'ready') this.#firstReadyMs ??= performance.now();
    if (sentBytes !== undefined) {
      // Each upload counts from 0.
      if (sentBytes > 0) this.meter.sentBytes += sentBytes - (this.#uploadedBytes.get(host) ?? 0);
      this.#uploadedBytes.set(host, sentBytes);
    }
    this.onEvent({ type: 'host', progress });
  }

  end(problem: Problem | undefined): void {
    this.#isOver = true;
    const detail = this.signal.aborted ? undefined : 'no fault was found on it';
    for (const host of problem ? this.#underWay : [])
      this.onEvent({ type: 'host', progress: { host, step: 'stopped', detail } });
    const forTheLastMs = this.#firstReadyMs === undefined ? 0 : performance.now() - this.#firstReadyMs;
    this.#end(problem, this.#waitedForHostsMs + forTheLastMs);
  }
}
