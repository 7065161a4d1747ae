// What a run has learnt so far. The state machine and the gRPC handlers share it.

import { NS_PER_MS } from '../../src-shared/common/duration.ts';
import { deferred } from '../../src-shared/common/waiting.ts';
import type { FabricChoice } from '../../src-shared/model/hosts/inventory.ts';
import type { Probe } from '../../src-shared/model/probes/probes.ts';
import { describeProblem, type Problem, type ProblemKind } from '../../src-shared/model/problem.ts';
import type { ProblemCode } from '../../src-shared/model/problem-codes.ts';
import { followerIds } from '../../src-shared/rdma/traffic/participants.ts';
import type { Endpoint, Readiness } from '../../src-shared/wire/generated/messages.ts';
import { CallRefused, type ServedCall } from '../../src-shared/wire/rpc-server.ts';
import { StatusCode } from '../../src-shared/wire/status.ts';
import type { Experiment } from '../experiment/experiment.ts';
import type { Introduced, PlannedRun } from './assignments.ts';
import { DatagramCount } from './datagram-count.ts';
import { FinalValues } from './final-values.ts';
import { Gate } from './gate.ts';
import { IncastBarrier } from './incast-barrier.ts';
import { KnownInventories } from './known-inventories.ts';
import { type ProbeControl, ProbeHub } from './probes/probe-hub.ts';
import { Roster } from './roster.ts';
import type { FollowerIdentity, RunEvent } from './run-events.ts';
import type { ClockReader, StartInstant } from './start-instant.ts';
import { type Links, Watchdog } from './watchdog.ts';

export interface RunRequest {
  experiment: Experiment;
  seed: number;
  /** Its reason, if that is a ProblemError, is why the run failed. Otherwise the run was interrupted. */
  signal: AbortSignal;
  onEvent: (event: RunEvent) => void;
  /**
   * Tests the paths to these peers, in place of those that the plan uses. It must be symmetric. A broken
   * one is then a finding in the `ready` event, and no failure.
   */
  pathPeersOf?: (followerId: number) => number[];
  /** By follower id, the ports that a study has chosen once for all its runs. */
  choices?: readonly FabricChoice[];
  /** Beside the default set. */
  probes?: readonly Probe[];
  /** Other such runs go on at the same time, on the same agents too. Its end must not harm them. */
  isAlongside?: boolean;
  /** Called once probes can be added and removed. */
  onProbesOpen?: (control: ProbeControl) => void;
}

export interface RunSetting {
  /** The followers, if the leader launched them. Otherwise whoever joins. */
  launched?: readonly FollowerIdentity[];
  /** They stand in for hosts, on this computer. */
  isLocal?: boolean;
  /** Those that were launched too, and are beyond the experiment's size. */
  spare?: readonly Pick<FollowerIdentity, 'alias' | 'host'>[];
  heartbeats: boolean;
  /** From earlier runs of the same followers. */
  inventories?: KnownInventories;
  links?: Links;
}

/** The run that a call is for. There is none between a cluster's runs. */
export type CurrentRun = (call: ServedCall) => RunState | undefined;

// When a follower dies or a link goes down, its peers see operations fail. Those are symptoms.
const causeRank: Partial<Record<ProblemKind, number>> = { interrupted: 0, lost: 1, fabric: 3, timeout: 4 };
const OWN_FAULT_RANK = 2;
/** A silence that is judged after a failure explains its peers' symptoms, but not another follower's own fault. */
const SILENCE_RANK = 2.5;
const AFTERMATH_RANK = 5;
const silences: ReadonlySet<ProblemCode> = new Set([
  'follower-silent',
  'follower-frozen',
  'follower-cut-off',
  'abort-unanswered',
]);
/** A Ctrl-C can end a proxy just before it reaches the leader. */
const SAME_MOMENT_MS = 1000;

/** `afterMs` is the time since the run's first problem, if there was one. The lowest rank is the cause. */
function rankOf({ kind, code }: Problem, afterMs: number | undefined): number {
  if (afterMs !== undefined) {
    if (code === 'results-late' || (kind === 'interrupted' && afterMs > SAME_MOMENT_MS)) return AFTERMATH_RANK;
    if (silences.has(code)) return SILENCE_RANK;
  }
  return causeRank[kind] ?? OWN_FAULT_RANK;
}

const gateNames = ['introduced', 'exchanged', 'connected', 'ready', 'sent', 'reported'] as const;

export class RunState {
  readonly request: RunRequest;
  readonly setting: RunSetting;
  readonly roster: Roster;
  readonly inventories: KnownInventories;
  readonly gates: Record<(typeof gateNames)[number], Gate>;
  readonly watchdog: Watchdog;
  /** How far a follower's reports may fall behind. */
  readonly graceNs: number;
  /** By id. */
  followers: readonly FollowerIdentity[];
  readonly incasts = new IncastBarrier();
  readonly datagrams: DatagramCount;
  readonly finalValues = new FinalValues();
  readonly probes: ProbeHub;
  readonly introduced = new Map<number, Introduced>();
  /** The other ends of each follower's queue pairs. */
  readonly endpoints = new Map<number, Endpoint[]>();
  readonly readiness = new Map<number, Readiness>();
  readonly clockReaders = new Map<number, ClockReader>();
  /** Why each follower that will say no more was lost. */
  readonly losses = new Map<number, Problem>();
  /** From the inspect phase on. */
  planned: PlannedRun | undefined;
  start: StartInstant | undefined;
  private readonly askedToStart = new Set<number>();
  private readonly found = new Map<string, { problem: Problem; rank: number }>();
  private failedAtMs: number | undefined;
  private readonly failure = deferred();

  constructor(request: RunRequest, setting: RunSetting) {
    const { experiment } = request;
    const ids = followerIds(experiment.groupSize);
    this.request = request;
    this.setting = setting;
    this.followers = setting.launched ?? [];
    this.inventories = setting.inventories ?? new KnownInventories();
    this.roster = new Roster(experiment, setting.launched);
    this.gates = Object.fromEntries(gateNames.map((name) => [name, new Gate(ids)])) as RunState['gates'];
    this.watchdog = new Watchdog(ids, setting.links, (id, problem) => this.lose(id, problem));
    this.graceNs = (setting.links?.graceMs ?? 0) * NS_PER_MS;
    this.probes = new ProbeHub(request.onEvent, this.graceNs);
    this.datagrams = new DatagramCount(experiment);
  }

  /** Resolves at the first problem. */
  get failed(): Promise<void> {
    return this.failure.promise;
  }

  /** The likeliest cause first. */
  get problems(): Problem[] {
    return [...this.found.values()].sort((a, b) => a.rank - b.rank).map(({ problem }) => problem);
  }

  get hasFailed(): boolean {
    return this.found.size > 0;
  }

  about(followerId: number, problem: Problem): Problem {
    if (problem.code === 'leader-stood-still') return problem;
    return { ...problem, host: this.followers[followerId]?.alias, followerId };
  }

  /** A follower of ours is ready once it has made both calls, in either order. */
  arriveReady(followerId: number, call: 'StartExperiment' | 'AwaitStart'): Promise<void> {
    if (call === 'StartExperiment') this.askedToStart.add(followerId);
    const complete =
      this.askedToStart.has(followerId) && this.readiness.has(followerId) === this.introduced.has(followerId);
    return complete ? this.gates.ready.arrive(followerId) : this.gates.ready.opened;
  }

  warn(warning: Problem): void {
    this.request.onEvent({ type: 'warning', warning });
  }

  /** Ends the run. Followers that wait at a gate are told at once, except those handing in results. */
  fail(given: Problem): void {
    const problem = this.setting.links?.explain?.(given) ?? given;
    const text = describeProblem(problem);
    const afterMs = this.failedAtMs === undefined ? undefined : performance.now() - this.failedAtMs;
    if (!this.found.has(text)) this.found.set(text, { problem, rank: rankOf(problem, afterMs) });
    if (afterMs !== undefined) return;
    this.failedAtMs = performance.now();
    const noQuorum = problem.code === 'no-quorum';
    const refusal = new CallRefused(noQuorum ? StatusCode.DEADLINE_EXCEEDED : StatusCode.ABORTED, text);
    this.roster.abandon(refusal);
    for (const name of gateNames) if (name !== 'reported') this.gates[name].bar(refusal);
    this.failure.resolve();
  }

  /** What a follower said of itself. That it stopped because the run had failed is no news. */
  hear(followerId: number, problem: Problem | undefined): void {
    if (!problem) return;
    if (problem.code === 'leader-lost' && this.setting.launched) this.lose(followerId, problem);
    else if (problem.kind !== 'interrupted') this.fail(this.about(followerId, problem));
    else if (!this.hasFailed) this.fail(this.about(followerId, { ...problem, kind: 'lost', code: 'follower-left' }));
  }

  /** The follower will say no more. */
  lose(followerId: number, problem: Problem): void {
    if (this.losses.has(followerId)) return;
    this.losses.set(followerId, problem);
    this.watchdog.forget(followerId);
    this.fail(this.about(followerId, problem));
    this.gates.reported.excuse(followerId);
  }
}
