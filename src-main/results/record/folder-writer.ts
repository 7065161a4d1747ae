import { appendFile, mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { entryOf } from '../../../src-shared/common/collections.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { cannotWrite } from '../../storage/files.ts';

const MAX_BACKLOG_BYTES = 256 * 1024 * 1024;
/** A thousand followers each append every second, and opening a file for each line would be much of the leader's work. */
const GATHER_MS = 50;

/** Writes a run's files in the background, one at a time, so that a thousand logs hold no descriptors. */
export class FolderWriter {
  private readonly backlog = new Map<string, Uint8Array[]>();
  private readonly madeFolders = new Set<string>();
  /** Never written again, so that only a file's last line can be torn. */
  private readonly tornFiles = new Set<string>();
  /** The files with a backlog whose writing is not yet in the queue. */
  private readonly gathering: string[] = [];
  private gatherTimer: NodeJS.Timeout | undefined;
  private backlogBytes = 0;
  private queue = Promise.resolve();
  /** The first failure. Nothing more is taken for appending after it. */
  problem: Problem | undefined;

  constructor(
    readonly folder: string,
    private readonly onFailure: () => void,
  ) {
    this.madeFolders.add(folder);
  }

  append(name: string, data: string | Uint8Array): void {
    if (this.problem) return;
    const bytes = typeof data === 'string' ? Buffer.from(data) : data;
    this.backlogBytes += bytes.length;
    if (this.backlogBytes > MAX_BACKLOG_BYTES) {
      this.fail(new Error('the disk does not keep up with the results'));
      return;
    }
    if (!this.backlog.has(name)) this.gathering.push(name);
    this.gatherTimer ??= setTimeout(() => this.endGathering(), GATHER_MS);
    entryOf(this.backlog, name, () => []).push(bytes);
  }

  /** Does some other writing in its turn, even after a failure. */
  enqueue(write: () => Promise<void>): void {
    this.endGathering();
    this.chain(write);
  }

  /** Resolves once everything asked for so far is written or has failed. */
  flushed(): Promise<void> {
    this.endGathering();
    return this.queue;
  }

  private chain(write: () => Promise<void>): void {
    this.queue = this.queue.then(write).catch((error: unknown) => this.fail(error));
  }

  private endGathering(): void {
    clearTimeout(this.gatherTimer);
    this.gatherTimer = undefined;
    for (const name of this.gathering.splice(0)) this.chain(() => this.writeBacklog(name));
  }

  private async writeBacklog(name: string): Promise<void> {
    const bytes = Buffer.concat(this.backlog.get(name) ?? []);
    this.backlog.delete(name);
    this.backlogBytes -= bytes.length;
    const path = join(this.folder, name);
    if (!this.madeFolders.has(dirname(path))) await mkdir(dirname(path), { recursive: true });
    this.madeFolders.add(dirname(path));
    if (this.tornFiles.has(name)) return;
    await appendFile(path, bytes).catch((error: unknown) => {
      this.tornFiles.add(name);
      throw error;
    });
  }

  private fail(error: unknown): void {
    this.problem ??= cannotWrite(this.folder, error);
    this.onFailure();
  }
}
