// Everything that the leader learns during a run, in order. The run folder and the live views are built from these.

import type { FabricChoice, Inventory } from '../../src-shared/model/hosts/inventory.ts';
import type { PortCheck } from '../../src-shared/model/probes/port-checks.ts';
import type { PortErrors, ProbeRecord, ProbeTally, ProbeValue } from '../../src-shared/model/probes/probes.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { Outcome, Phase, PhaseState } from '../../src-shared/model/runs/state.ts';
import type { BurstResult } from '../../src-shared/rdma/traffic/incast.ts';
import type {
  CurrentStats,
  FollowerDetail,
  HistogramData,
  Interval,
  Readiness,
  ResultRequest,
} from '../../src-shared/wire/generated/messages.ts';
import type { Plan } from '../experiment/plan.ts';
import type { HostProgress } from '../hosts/launcher.ts';
import type { ClockOffset } from './start-instant.ts';

export interface FollowerIdentity {
  id: number;
  alias: string;
  host: string;
  address: string;
  /** Its host's rack or leaf, if the list gives it. */
  group?: string;
}

export type { BurstResult };

export type RunEvent =
  | {
      type: 'phase';
      phase: Phase;
      state: PhaseState;
      /** Once it ends: what the leader sent and received during it, and how long the first follower waited for the last. */
      traffic?: { sentBytes: number; receivedBytes: number; waitedMs: number };
      problem?: Problem;
    }
  | { type: 'host'; progress: HostProgress }
  /** Standard error, as it comes. It goes on until the agents are dismissed, which is after the run's end. */
  | { type: 'log'; name: string; text: string }
  | { type: 'quorum'; followers: FollowerIdentity[] }
  /** Never sent for a follower that has only the VerbsMarks service, nor are `ready`, `intervals` and `detail`. */
  | { type: 'inspected'; followerId: number; version: string; inventory: Inventory; choice: FabricChoice | null }
  /** Once the inventories are known, and before any follower is told its part. */
  | { type: 'planned'; plan: Plan }
  | { type: 'ready'; readiness: Readiness }
  /** `skewBoundNs` is null where some follower's clock could not be compared. */
  | {
      type: 'start';
      epochMs: number;
      plannedNs: number;
      /** How far a follower's reports may fall behind, beyond a few seconds. */
      graceNs?: number;
      skewBoundNs: number | null;
      clocks: Map<number, ClockOffset>;
    }
  | { type: 'intervals'; followerId: number; intervals: Interval[] }
  /** Bursts that were due inside the window. */
  | { type: 'bursts'; patternId: number; bursts: BurstResult[] }
  /** Seconds for the report's statistics_per_second, which the follower's result then leaves out. */
  | { type: 'seconds'; followerId: number; stats: CurrentStats }
  | { type: 'probe-added'; probe: ProbeRecord }
  | { type: 'probe-values'; probe: ProbeRecord; values: ProbeValue[] }
  | { type: 'probe-removed'; probe: ProbeRecord; timeNs: number }
  | { type: 'probe-tallies'; followerId: number; tallies: ProbeTally[] }
  /** Replaces what was known of that port. */
  | { type: 'error-counters'; port: PortErrors }
  /** Once, after the last result. */
  | { type: 'port-checks'; ports: PortCheck[] }
  | { type: 'detail'; detail: FollowerDetail }
  | { type: 'result'; result: ResultRequest }
  | { type: 'warning'; warning: Problem };

export interface RunEnding {
  outcome: Outcome;
  /** Empty if it passed. The first is the likeliest cause. */
  problems: Problem[];
  /** Each incast's burst completion times, by pattern id. */
  burstTimes: Record<string, HistogramData>;
}
