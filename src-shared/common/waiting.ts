// Small tools for waits that have a deadline.

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const HELD_UP_MS = 500;

export interface Deferred<Value> {
  promise: Promise<Value>;
  resolve(value: Value): void;
  reject(error: Error): void;
}

/** Its rejection counts as handled, since nobody may be waiting yet. */
export function deferred<Value = void>(): Deferred<Value> {
  let settle: Omit<Deferred<Value>, 'promise'> = { resolve: () => {}, reject: () => {} };
  const promise = new Promise<Value>((resolve, reject) => {
    settle = { resolve, reject };
  });
  promise.catch(() => {});
  return { promise, ...settle };
}

/**
 * Whether the promise settled in time. It is not cancelled, and its rejection is not passed on. If this process was
 * held up past the deadline, the wait begins again, for no longer than it was held up: the answer may be unread.
 */
export function settlesWithin(promise: Promise<unknown>, timeoutMs: number): Promise<boolean> {
  return new Promise((resolve) => {
    const waitMs = Math.min(timeoutMs, LONGEST_TIMER_MS);
    const dueMs = performance.now() + waitMs;
    let timer = setTimeout(() => {
      const lateMs = performance.now() - dueMs;
      if (lateMs < HELD_UP_MS) resolve(false);
      else timer = setTimeout(resolve, Math.min(waitMs, lateMs), false);
    }, waitMs);
    const settled = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settled, settled);
  });
}

/**
 * Calls `onTick` with the time that has passed, but never more than two periods: when this process
 * itself was held up, that is no evidence of anyone else's silence. Returns the way to stop.
 */
export function everyTick(periodMs: number, onTick: (elapsedMs: number) => void): () => void {
  let lastMs = performance.now();
  const timer = setInterval(() => {
    const nowMs = performance.now();
    const elapsedMs = Math.min(nowMs - lastMs, 2 * periodMs);
    lastMs = nowMs;
    onTick(elapsedMs);
  }, periodMs);
  return () => clearInterval(timer);
}
