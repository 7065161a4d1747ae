// The model's clock: vitest's fake timers, which move on by themselves whenever the process has nothing else to do.
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';
import { vi } from 'vitest';

const real = { setTimeout, sleep: timers.setTimeout };
/** Real work that no time may pass over. */
const FILES_AND_PROCESSES = /^(FSReq|CloseReq|ProcessWrap|GetAddrInfo)/;

/**
 * vitest searches all its timers for each one that fires, so those of one millisecond share one of vitest's.
 * Returns the way to undo that.
 */
function gatherTimers(): () => void {
  const fake = { setTimeout, clearTimeout, setInterval, clearInterval };
  const dueAt = new Map<number, { timers: Set<Timer>; id: NodeJS.Timeout }>();
  class Timer {
    private dueMs = 0;
    constructor(
      readonly work: () => void,
      readonly waitMs: number,
      readonly repeats: boolean,
    ) {
      this.refresh();
    }
    refresh() {
      this.close();
      const waitMs = Math.max(1, Math.ceil(this.waitMs) || 1);
      const dueMs = Math.round(performance.now()) + waitMs;
      const batch = dueAt.get(dueMs) ?? { timers: new Set(), id: fake.setTimeout(() => fire(dueMs), waitMs) };
      dueAt.set(dueMs, batch);
      batch.timers.add(this);
      this.dueMs = dueMs;
      return this;
    }
    close() {
      dueAt.get(this.dueMs)?.timers.delete(this);
    }
    ref() {
      return this;
    }
    unref() {
      return this;
    }
  }
  const fire = (dueMs: number) => {
    for (const timer of dueAt.get(dueMs)?.timers ?? []) {
      if (timer.repeats) timer.refresh();
      else timer.close();
      timer.work();
    }
    // Not as each batch empties, because most deadlines are set and cleared many times in one millisecond.
    for (const [otherMs, batch] of dueAt) {
      if (batch.timers.size > 0) continue;
      fake.clearTimeout(batch.id);
      dueAt.delete(otherMs);
    }
  };
  const starter =
    (repeats: boolean) =>
    (work, waitMs, ...args) =>
      new Timer(() => work(...args), waitMs, repeats);
  const stop = (timer) => timer?.close();
  Object.assign(globalThis, {
    setTimeout: starter(false),
    setInterval: starter(true),
    clearTimeout: stop,
    clearInterval: stop,
  });
  timers.setTimeout = (waitMs, value, { signal } = {}) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const onAbort = () => {
        timer.close();
        reject(signal?.reason);
      };
      const onTime = () => {
        signal?.removeEventListener('abort', onAbort);
        resolve(value as never);
      };
      const timer = new Timer(onTime, waitMs ?? 1, false);
      signal?.addEventListener('abort', onAbort);
    });
  syncBuiltinESMExports();
  return () => Object.assign(globalThis, fake);
}

export class ModelClock {
  private readonly ungather: () => void;
  private holds = 0;
  private isStopped = false;

  constructor() {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'Date', 'performance'] });
    this.ungather = gatherTimers();
    setImmediate(() => this.step());
  }

  get nowMs(): number {
    return performance.now();
  }

  sleep(ms: number): Promise<void> {
    return timers.setTimeout(ms);
  }

  /** For real work that Node does not list as pending, such as a worker's, a dynamic import or zlib. */
  async holdFor<Result>(work: Promise<Result>): Promise<Result> {
    this.holds++;
    return work.finally(() => this.holds--);
  }

  stop(): void {
    this.isStopped = true;
    this.ungather();
    vi.useRealTimers();
    timers.setTimeout = real.sleep;
    syncBuiltinESMExports();
  }

  private step(): void {
    if (this.isStopped) return;
    const pending = process.getActiveResourcesInfo();
    if (!pending.includes('Immediate')) {
      const isBusy = this.holds > 0 || pending.some((kind) => FILES_AND_PROCESSES.test(kind));
      if (isBusy || vi.getTimerCount() === 0) return void real.setTimeout(() => this.step());
      vi.advanceTimersToNextTimer();
    }
    setImmediate(() => this.step());
  }
}
