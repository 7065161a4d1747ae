// What the history and a run's other files hand to their readers.
import type { Problem, ProblemKind } from './problem.ts';
import type { Distribution, LatencyMeasure, RunOutcome, RunRecord } from './run-record.ts';
import type { Outcome, Phase, PhaseState } from './run-state.ts';

/** One line of the history. */
export interface RunHeading
  extends Pick<
    RunRecord,
    | 'id'
    | 'name'
    | 'description'
    | 'tags'
    | 'target'
    | 'configDigest'
    | 'outcome'
    | 'cause'
    | 'startedAt'
    | 'endedAt'
    | 'devices'
    | 'rdma'
  > {
  folder: string;
  hosts: string[];
  followerCount: number;
  warningCount: number;
  partial: boolean;
  gbps: number | null;
  opsPerSecond: number | null;
  latencies: { measure: LatencyMeasure; p50Ns: number | null; p99Ns: number | null }[];
}

export interface History {
  /** Newest first. */
  runs: RunHeading[];
  /** Folders that are damaged, gone, or from a newer version. */
  unreadable: { folder: string; message: string }[];
}

/** A run must match every condition that is given. */
export interface RunFilter {
  tags?: readonly string[];
  outcome?: RunOutcome;
  /** On the run's start: `sinceMs` is included and `untilMs` is not. */
  sinceMs?: number;
  untilMs?: number;
}

export function matchesFilter(run: RunHeading, { tags = [], outcome, sinceMs, untilMs }: RunFilter): boolean {
  const startedMs = Date.parse(run.startedAt ?? '');
  return (
    tags.every((tag) => run.tags.includes(tag)) &&
    (outcome === undefined || run.outcome === outcome) &&
    (sinceMs === undefined || startedMs >= sinceMs) &&
    (untilMs === undefined || startedMs < untilMs)
  );
}

/** The journal's kinds are only ever added to. */
export type JournalEvent =
  | { kind: 'run-started'; id: string }
  | {
      kind: 'phase';
      phase: Phase;
      state: PhaseState;
      sentBytes?: number;
      receivedBytes?: number;
      waitedMs?: number;
      errorClass?: ProblemKind;
      problem?: Problem;
    }
  | { kind: 'host'; host: string; step: string; detail?: string }
  | { kind: 'quorum'; followerCount: number }
  | { kind: 'follower'; followerId: number; state: 'inspected' | 'ready' | 'reported' }
  | { kind: 'traffic-scheduled'; startsAt: string; plannedNs: number; skewBoundNs: number | null }
  | { kind: 'warning'; warning: Problem }
  | { kind: 'run-ended'; outcome: Outcome; problems: Problem[] };

/** `elapsedMs` is on a monotonic clock, from the first entry. */
export type JournalEntry = { at: string; elapsedMs: number } & JournalEvent;

/** One operation and size on one queue pair, at its initiator. */
export interface QueuePairRow extends Omit<Distribution, 'samples' | 'histogram'> {
  followerId: number;
  patternId: number;
  queuePairId: number;
  /** The follower at the other end, where the plan tells. */
  peerId: number | null;
  operation: string;
  sizeBytes: number;
  operations: number;
  gbps: number | null;
  opsPerSecond: number | null;
  measure: LatencyMeasure;
}

/** Payload from one follower to another in one pattern. A READ's sender is its target. */
export interface Flow {
  patternId: number;
  senderId: number;
  receiverId: number;
  bytes: number;
  /** Over the pattern's window, so that a pattern's flows add up to its throughput. */
  gbps: number;
}
