import { join } from 'node:path';
import { formats } from '../../src-shared/model/formats.ts';
import type { JournalEntry, JournalEvent } from '../../src-shared/model/runs/history.ts';
import type { RunEvent } from '../leader/run-events.ts';
import { jsonLine, readLines } from '../storage/stored-json.ts';
import type { FolderWriter } from './record/folder-writer.ts';
import { runFiles } from './run-folder.ts';

export class Journal {
  private readonly openedMs = performance.now();
  private readonly stepByHost = new Map<string, string>();

  constructor(
    private readonly writer: FolderWriter,
    id: string,
  ) {
    this.add({ ...formats.journal, kind: 'run-started', id });
  }

  add(event: JournalEvent): void {
    const elapsedMs = Number((performance.now() - this.openedMs).toFixed(3));
    this.writer.append(runFiles.journal, jsonLine({ at: new Date().toISOString(), elapsedMs, ...event }));
  }

  /** Adds what is worth keeping of one of the leader's events. Warnings are left to whoever folds them. */
  note(event: RunEvent): void {
    switch (event.type) {
      case 'phase': {
        const { phase, state, traffic, problem } = event;
        return this.add({ kind: 'phase', phase, state, ...traffic, errorClass: problem?.kind, problem });
      }
      case 'host': {
        const { host, step, detail } = event.progress;
        if (this.stepByHost.get(host) === step) return;
        this.stepByHost.set(host, step);
        return this.add({ kind: 'host', host, step, detail });
      }
      case 'quorum':
        return this.add({ kind: 'quorum', followerCount: event.followers.length });
      case 'inspected':
        return this.add({ kind: 'follower', followerId: event.followerId, state: 'inspected' });
      case 'ready':
        return this.add({ kind: 'follower', followerId: event.readiness.followerId, state: 'ready' });
      case 'result':
        return this.add({ kind: 'follower', followerId: event.result.followerId, state: 'reported' });
      case 'start': {
        const { epochMs, plannedNs, skewBoundNs } = event;
        return this.add({
          kind: 'traffic-scheduled',
          startsAt: new Date(epochMs).toISOString(),
          plannedNs,
          skewBoundNs,
        });
      }
      default:
    }
  }
}

export async function readJournal(folder: string): Promise<JournalEntry[]> {
  const entries: JournalEntry[] = [];
  for await (const line of readLines(join(folder, runFiles.journal), formats.journal))
    entries.push(line as JournalEntry);
  return entries;
}
