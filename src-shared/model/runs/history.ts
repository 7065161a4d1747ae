// What the history and a run's other files hand to their readers.

import { groupBy } from '../../common/collections.ts';
import { counted } from '../../common/units.ts';
import { localTime } from '../../presentation/run-facts.ts';
import type { Problem, ProblemKind } from '../problem.ts';
import type { ProblemCode } from '../problem-codes.ts';
import type { Caveats, RecordKind, Standing, TrafficHeading, Unreadable } from '../records.ts';
import { recordNouns } from '../records.ts';
import type { Distribution, LatencyMeasure, RunOutcome, RunRecord } from './record.ts';
import type { Outcome, Phase, PhaseState } from './state.ts';

/** One line of the history. */
export interface RunHeading
  extends Caveats,
    Pick<
      RunRecord,
      | 'id'
      | 'name'
      | 'note'
      | 'originalName'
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
  /** What `cause` tells. */
  causeProblem?: Problem;
  hosts: string[];
  traffic: TrafficHeading;
  followerCount: number;
  warningCount: number;
  partial: boolean;
  gbps: number | null;
  opsPerSecond: number | null;
  latencies: { measure: LatencyMeasure; p50Ns: number | null; p99Ns: number | null }[];
  /** Only where there are several patterns, which `latencies` merges. */
  patternLatencies?: (RunHeading['latencies'][number] & { patternId?: number })[];
  /** By its latest verdict. Absent if it was never judged. */
  thresholds?: 'met' | 'missed';
  standing: Standing;
  /** The campaign that it is a point of. */
  partOf: string | null;
}

export interface History {
  /** Newest first. */
  runs: RunHeading[];
  /** Folders that are damaged, gone, or from a newer version. */
  unreadable: Unreadable[];
  /** No readable run that started since then has been pruned. Null if there never was a run, or it is not known. */
  completeSince: string | null;
  /** When runs were last pruned, if ever. */
  prunedAt: string | null;
}

/** A run must match every condition that is given. */
export interface RunFilter {
  tags?: readonly string[];
  outcome?: RunOutcome;
  /** Its name, or at least 8 digits of its config's digest. */
  experiment?: string;
  /** On the run's start: `sinceMs` is included and `untilMs` is not. */
  sinceMs?: number;
  untilMs?: number;
}

export function matchesFilter(
  run: Pick<RunHeading, 'tags' | 'outcome' | 'name' | 'originalName' | 'startedAt'> & { configDigest?: string },
  filter: RunFilter,
): boolean {
  const { tags = [], outcome, experiment, sinceMs, untilMs } = filter;
  const startedMs = Date.parse(run.startedAt ?? '');
  return (
    tags.every((tag) => run.tags.includes(tag)) &&
    (outcome === undefined || run.outcome === outcome) &&
    (experiment === undefined ||
      run.name === experiment ||
      run.originalName === experiment ||
      (experiment.length >= 8 && run.configDigest?.startsWith(experiment) === true)) &&
    (sinceMs === undefined || startedMs >= sinceMs) &&
    (untilMs === undefined || startedMs < untilMs)
  );
}

/** Of each experiment, the newest run that passed, is not in doubt and missed no threshold. `runs` are newest first. */
export function lastSuccesses(runs: readonly RunHeading[]): RunHeading[] {
  const successes = runs.filter(
    ({ outcome, thresholds, doubt }) => outcome === 'passed' && thresholds !== 'missed' && !doubt,
  );
  return [
    ...groupBy(successes, ({ name, originalName = name, configDigest }) => originalName || configDigest).values(),
  ].map(([newest]) => newest);
}

export interface PrunedItem {
  kind: RecordKind;
  id: string;
  name: string;
  folder: string;
  /** Its folder is the user's own, and stays. Only its place in the history goes. */
  isLinked: boolean;
}

export interface PruneReport {
  dryRun: boolean;
  removed: PrunedItem[];
  /** Records that match, but stay. */
  kept: { id: string; reason: string; code?: ProblemCode }[];
  /** Once they are removed. */
  completeSince: string | null;
}

/** Such as "1 campaign and 12 runs". */
export function countedRemovals({ removed }: PruneReport): string {
  const counts = [...groupBy(removed, ({ kind }) => kind)].map(([kind, alike]) =>
    counted(alike.length, recordNouns[kind]),
  );
  return counts.join(' and ') || 'nothing';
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

export function completenessNote({ completeSince, prunedAt, unreadable }: Omit<History, 'runs'>): string | null {
  if (completeSince === null) return null;
  const why = prunedAt
    ? `Earlier runs were pruned or deleted, last on ${localTime(prunedAt).slice(0, 10)}.`
    : 'Nothing has been pruned.';
  const but = unreadable.length > 0 ? `, but for ${counted(unreadable.length, 'item')} that cannot be read` : '';
  return `The history is complete from ${localTime(completeSince)}${but}. ${why}`;
}
