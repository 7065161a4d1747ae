// The bulk of a report, parked on disk until the run ends: queue pairs' results, and their seconds.
//
// Seconds arrive ordered by time and leave ordered by queue pair. So each entry points back to the one
// before it in its list, and memory holds only where each list ends, however long the run.
import { closeSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { entryOf } from '../../../src-shared/common/collections.ts';
import { decode, encode } from '../../../src-shared/wire/codec.ts';
import type {
  CurrentStats,
  PerQueuePairResult,
  RdmaOp,
  ResultRequest,
  Statistics,
} from '../../../src-shared/wire/generated/messages.ts';
import { runFiles } from '../run-folder.ts';
import type { FolderWriter } from './folder-writer.ts';

// The place of the entry before: an offset, then a length that is 0 if there is none.
const HEADER_BYTES = 12;
const QUEUE_PAIRS_PER_ENTRY = 100;

interface ListEnd {
  offset: number;
  length: number;
}

export interface SecondsList extends ListEnd {
  op: RdmaOp;
  sizeBytes: number;
}

interface PatternLists {
  queuePairs: ListEnd;
  secondsByQueuePair: Map<number, SecondsList[]>;
}

export class Spool {
  /** By follower id, then pattern id. */
  private readonly lists = new Map<number, Map<number, PatternLists>>();
  /** Each follower's result without its queue pairs. */
  readonly results = new Map<number, ResultRequest>();
  private pending: Uint8Array[] = [];
  private sizeBytes = 0;
  private descriptor: number | undefined;

  constructor(private readonly writer: FolderWriter) {}

  addSeconds(followerId: number, stats: CurrentStats): void {
    for (const { globalTrafficId, queuePairCurrentStats } of stats.trafficCurrentStats) {
      const { secondsByQueuePair } = this.listsOf(followerId, globalTrafficId);
      for (const { queuePairId, perOpTypeSizeCurrentStats } of queuePairCurrentStats) {
        const lists = entryOf(secondsByQueuePair, queuePairId, () => []);
        for (const { opType: op, opSize: sizeBytes, statsPerSecond } of perOpTypeSizeCurrentStats) {
          if (!statsPerSecond) continue;
          let list = lists.find((known) => known.op === op && known.sizeBytes === sizeBytes);
          if (!list) {
            list = { op, sizeBytes, offset: 0, length: 0 };
            lists.push(list);
          }
          this.push(list, encode('StatisticsOverTime', statsPerSecond));
        }
      }
    }
    this.flush();
  }

  addResult(result: ResultRequest): void {
    for (const { globalTrafficId, perQueuePairResults: all } of result.perTrafficResults) {
      const { queuePairs } = this.listsOf(result.followerId, globalTrafficId);
      queuePairs.length = 0;
      for (let from = 0; from < all.length; from += QUEUE_PAIRS_PER_ENTRY) {
        const perQueuePairResults = all.slice(from, from + QUEUE_PAIRS_PER_ENTRY);
        this.push(queuePairs, encode('PerTrafficResult', { perQueuePairResults }));
      }
    }
    this.flush();
    const perTrafficResults = result.perTrafficResults.map((pattern) => ({ ...pattern, perQueuePairResults: [] }));
    this.results.set(result.followerId, { ...result, perTrafficResults });
  }

  // The readers below need the writer to have been flushed without a failure.

  *queuePairs(followerId: number, patternId: number): Generator<PerQueuePairResult> {
    for (const bytes of this.entries(this.listsOf(followerId, patternId).queuePairs)) {
      yield* decode('PerTrafficResult', bytes).perQueuePairResults;
    }
  }

  patternsWithSeconds(followerId: number): number[] {
    return [...(this.lists.get(followerId) ?? [])].flatMap(([id, lists]) =>
      lists.secondsByQueuePair.size > 0 ? id : [],
    );
  }

  secondsLists(followerId: number, patternId: number): ReadonlyMap<number, readonly SecondsList[]> {
    return this.listsOf(followerId, patternId).secondsByQueuePair;
  }

  *seconds(list: SecondsList): Generator<Statistics> {
    for (const bytes of this.entries(list)) yield* decode('StatisticsOverTime', bytes).statistics;
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private listsOf(followerId: number, patternId: number): PatternLists {
    const byPattern = entryOf(this.lists, followerId, () => new Map());
    return entryOf(byPattern, patternId, () => ({
      queuePairs: { offset: 0, length: 0 },
      secondsByQueuePair: new Map(),
    }));
  }

  private push(list: ListEnd, bytes: Uint8Array): void {
    const header = Buffer.allocUnsafe(HEADER_BYTES);
    header.writeDoubleLE(list.offset, 0);
    header.writeUInt32LE(list.length, 8);
    this.pending.push(header, bytes);
    list.offset = this.sizeBytes;
    list.length = HEADER_BYTES + bytes.length;
    this.sizeBytes += list.length;
  }

  private flush(): void {
    if (this.pending.length > 0) this.writer.append(runFiles.spool, Buffer.concat(this.pending));
    this.pending = [];
  }

  // Small reads of pages that the next queue pair needs too: a trip through the thread pool would cost far more.
  private entries(end: ListEnd): Uint8Array[] {
    const entries: Uint8Array[] = [];
    for (let { offset, length } = end; length > 0; ) {
      this.descriptor ??= openSync(join(this.writer.folder, runFiles.spool), 'r');
      const entry = Buffer.allocUnsafe(length);
      if (readSync(this.descriptor, entry, 0, length, offset) < length) throw new Error('its spool was cut short');
      entries.push(entry.subarray(HEADER_BYTES));
      offset = entry.readDoubleLE(0);
      length = entry.readUInt32LE(8);
    }
    return entries.reverse();
  }
}
