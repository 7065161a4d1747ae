// Writes the followers' per-second statistics as they come, as numbered binary PeriodicResultReport files.

import type { Problem } from '../../src-shared/model/problem.ts';
import { encode } from '../../src-shared/wire/codec.ts';
import type { FollowerCurrentStats } from '../../src-shared/wire/generated/messages.ts';
import { cannotWrite, replaceFile } from '../storage/files.ts';
import type { RunEvent } from './run-events.ts';

const PERIOD_MS = 1000;

export class PeriodicReports {
  private waiting: FollowerCurrentStats[] = [];
  private sequence = 0;
  private writing: Promise<void> = Promise.resolve();
  private readonly timer = setInterval(() => this.write(), PERIOD_MS);
  private readonly template: string;
  private readonly onFailure: (problem: Problem) => void;

  /** `$0` in the template stands for the sequence number. Without it, `_N` is added. */
  constructor(template: string, onFailure: (problem: Problem) => void) {
    this.template = template.includes('$0') ? template : `${template}_$0`;
    this.onFailure = onFailure;
  }

  add(event: RunEvent): void {
    if (event.type === 'seconds') this.waiting.push({ followerId: event.followerId, currentStats: event.stats });
  }

  close(): Promise<void> {
    clearInterval(this.timer);
    this.write();
    return this.writing;
  }

  private write(): void {
    if (this.waiting.length === 0) return;
    const path = this.template.replaceAll('$0', String(this.sequence++));
    const bytes = encode('PeriodicResultReport', { followerCurrentStats: this.waiting });
    this.waiting = [];
    // Whoever watches the folder must never see half a file.
    this.writing = this.writing
      .then(() => replaceFile(path, bytes))
      .catch((error: unknown) => this.onFailure(cannotWrite(path, error)));
  }
}
