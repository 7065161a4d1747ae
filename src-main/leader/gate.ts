import { deferred } from '../../src-shared/common/waiting.ts';

/** A point in a run that followers reach one by one, and leave together when the leader opens it. */
export class Gate {
  private readonly missing: Set<number>;
  private readonly full = deferred();
  private readonly open = deferred();
  private firstArrivalMs: number | undefined;
  private lastArrivalMs: number | undefined;

  constructor(followerIds: readonly number[]) {
    this.missing = new Set(followerIds);
  }

  /** Resolves once everyone has arrived. */
  get filled(): Promise<void> {
    return this.full.promise;
  }

  get absentIds(): number[] {
    return [...this.missing];
  }

  /** How long the first to arrive has waited for the last. */
  get waitedMs(): number {
    if (this.firstArrivalMs === undefined) return 0;
    return (this.lastArrivalMs ?? performance.now()) - this.firstArrivalMs;
  }

  /** Resolves when the gate is released, without counting anyone. */
  get opened(): Promise<void> {
    return this.open.promise;
  }

  awaits(followerId: number): boolean {
    return this.missing.has(followerId);
  }

  /** Resolves when the gate is released, and rejects if it is barred. */
  arrive(followerId: number): Promise<void> {
    this.firstArrivalMs ??= performance.now();
    if (this.missing.delete(followerId) && this.missing.size === 0) {
      this.lastArrivalMs = performance.now();
      this.full.resolve();
    }
    return this.open.promise;
  }

  /** Counts as arriving, for a follower that will not call. */
  excuse(followerId: number): void {
    void this.arrive(followerId);
  }

  release(): void {
    this.open.resolve();
  }

  bar(error: Error): void {
    this.open.reject(error);
  }
}
