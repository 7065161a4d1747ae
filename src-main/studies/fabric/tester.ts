// Measures paths, a run at a time. A run that fails is taken apart until the failure has a pair or a host.

import { randomInt } from 'node:crypto';
import { groupBy, sumOf } from '../../../src-shared/common/collections.ts';
import type { CheckPath, Direction, Metric, Reading } from '../../../src-shared/model/fabric/check.ts';
import { keyOf } from '../../../src-shared/model/fabric/figures.ts';
import { describeProblem, type Problem, ProblemError, throwIfAny } from '../../../src-shared/model/problem.ts';
import { timingCodes } from '../../../src-shared/model/problem-codes.ts';
import { Histogram } from '../../../src-shared/rdma/traffic/histogram.ts';
import type { PatternDetail } from '../../../src-shared/wire/generated/messages.ts';
import { fromWire } from '../../../src-shared/wire/status.ts';
import type { Plan } from '../../experiment/plan.ts';
import type { Member } from '../../hosts/launcher.ts';
import type { Cluster } from '../../leader/cluster.ts';
import type { RunEvent } from '../../leader/run-events.ts';
import { type Effort, pairsPlan, reachPlan } from './plans.ts';

const EMPTY_WINDOW_RETRIES = 3;

export const NOT_MEASURED: Reading = { gbps: null, latencyNs: null, latencyP99Ns: null };

/** With neither, the path could not be tried. */
export interface Outcome extends Direction {
  reading?: Reading;
  /** Why its traffic failed twice, with no other traffic beside it. */
  error?: string;
}

export interface TesterSetting extends Effort {
  cluster: Pick<Cluster, 'run'>;
  /** By member id. */
  seats: readonly Member[];
  signal: AbortSignal;
  /** A member takes no further part. */
  onLeftOut(problem: Problem): void;
  onWarning(warning: Problem): void;
}

/** A problem, and the member that it came from. */
type Trouble = Problem & { id: number | undefined };

function readingOf({ tallies, windowStartNs, windowNs }: PatternDetail, lateStartNs: number, metric: Metric): Reading {
  if (metric === 'bandwidth') {
    // A busy host can wake after its window has opened. The time before that shows nothing about its path.
    const sendingNs = windowNs - Math.max(0, lateStartNs - windowStartNs);
    if (sendingNs < windowNs / 2) return NOT_MEASURED;
    return { ...NOT_MEASURED, gbps: (8 * sumOf(tallies, (one) => one.operations * one.sizeBytes)) / sendingNs };
  }
  const summary = Histogram.of(...tallies.map(({ latency }) => latency)).summary();
  return { ...NOT_MEASURED, latencyNs: summary?.p50Ns ?? null, latencyP99Ns: summary?.p99Ns ?? null };
}

const isEmpty = ({ reading }: Outcome): boolean => reading !== undefined && !reading.gbps && !reading.latencyNs;

export class Tester {
  private readonly setting: TesterSetting;
  private readonly gone = new Set<number>();

  constructor(setting: TesterSetting) {
    this.setting = setting;
  }

  has(id: number): boolean {
    return !this.gone.has(id);
  }

  /** The paths among these members that fail to carry a small or a full-size message, twice. */
  async brokenPaths(ids: readonly number[]): Promise<CheckPath[]> {
    const first = await this.reach(ids, (id) => ids.filter((other) => other !== id));
    const ends = groupBy(
      first.flatMap(({ from, to }) => [[from, to] as const, [to, from] as const]),
      ([id]) => id,
    );
    const peersOf = (id: number): number[] => [...new Set(ends.get(id)?.map(([, peer]) => peer))];
    const second = await this.reach([...ends.keys()], peersOf);
    const failedFirst = new Set(first.map(keyOf));
    const twice = second.filter((path) => failedFirst.delete(keyOf(path)));
    for (const { from, to, error } of first) {
      if (failedFirst.has(keyOf({ from, to })) && this.has(from) && this.has(to)) this.warnOfLapse(error ?? '');
    }
    return twice;
  }

  /** The paths must be disjoint, and are measured at the same time. */
  async measure(wanted: readonly Direction[], metric: Metric): Promise<Outcome[]> {
    let outcomes = await this.measureOnce(wanted, metric);
    for (let retry = 0; retry < EMPTY_WINDOW_RETRIES && outcomes.some(isEmpty); retry++) {
      const empty = outcomes.filter(isEmpty).map(({ from, to }) => ({ from, to }));
      outcomes = [...outcomes.filter((one) => !isEmpty(one)), ...(await this.measureOnce(empty, metric))];
    }
    return outcomes;
  }

  private async measureOnce(wanted: readonly Direction[], metric: Metric, failedAlone = false): Promise<Outcome[]> {
    const paths = wanted.filter(({ from, to }) => this.has(from) && this.has(to));
    if (paths.length === 0) return [];
    const readings = new Map<number, Reading>();
    const plan = pairsPlan(paths.length, metric, this.setting);
    const ids = paths.flatMap(({ from, to }) => [from, to]);
    const troubles = await this.run(plan, ids, undefined, (event) => {
      if (event.type !== 'detail') return;
      const own = event.detail.patterns.find(({ initiates, windowNs }) => initiates && windowNs > 0);
      if (own) readings.set(event.detail.followerId, readingOf(own, event.detail.lateStartNs, metric));
    });
    const [cause] = troubles;
    if (!cause) return paths.map((path, index) => ({ ...path, reading: readings.get(2 * index) }));
    if (this.leaveOut(troubles)) return this.measureOnce(paths, metric);
    if (paths.length > 1) return this.measureApart(paths, metric, troubles);
    if (cause.kind !== 'fabric') throw new ProblemError(cause);
    if (failedAlone) return paths.map((path) => ({ ...path, error: describeProblem({ ...cause, remedy: undefined }) }));
    const again = await this.measureOnce(paths, metric, true);
    if (again[0]?.reading) this.warnOfLapse(describeProblem(cause));
    return again;
  }

  /** The pairs that complained go alone, and the rest together. Where none did, the round is halved. */
  private async measureApart(paths: Direction[], metric: Metric, troubles: readonly Trouble[]): Promise<Outcome[]> {
    const named = paths.filter(({ from, to }) => troubles.some(({ id }) => id === from || id === to));
    const parts =
      named.length > 0
        ? [paths.filter((path) => !named.includes(path)), ...named.map((path) => [path])]
        : [paths.slice(0, paths.length >> 1), paths.slice(paths.length >> 1)];
    const outcomes: Outcome[] = [];
    for (const part of parts) outcomes.push(...(await this.measureOnce(part, metric)));
    if (outcomes.filter(({ reading }) => reading).length === paths.length && troubles[0])
      this.warnOfLapse(describeProblem(troubles[0]));
    return outcomes;
  }

  private warnOfLapse(what: string): void {
    this.setting.onWarning({ kind: 'fabric', message: `This failed once, and worked when tried again: ${what}` });
  }

  private async reach(wanted: readonly number[], peersOf: (id: number) => number[]): Promise<CheckPath[]> {
    const ids = wanted.filter((id) => this.has(id));
    if (ids.length < 2) return [];
    const places = new Map(ids.map((id, place) => [id, place]));
    const broken: CheckPath[] = [];
    const peerPlaces = (place: number): number[] => peersOf(ids[place] ?? -1).flatMap((id) => places.get(id) ?? []);
    const troubles = await this.run(reachPlan(ids.length), ids, peerPlaces, (event) => {
      if (event.type !== 'ready') return;
      const from = ids[event.readiness.followerId] ?? -1;
      for (const { peerId, smallArrived, problem } of event.readiness.paths) {
        if (!problem) continue;
        const error = describeProblem({
          ...fromWire(problem),
          remedy: undefined,
          host: this.setting.seats[from]?.alias,
        });
        broken.push({ from, to: ids[peerId] ?? -1, state: smallArrived ? 'mtu' : 'dead', error, ...NOT_MEASURED });
      }
    });
    if (this.leaveOut(troubles)) return this.reach(ids, peersOf);
    throwIfAny(troubles);
    return broken;
  }

  /** A host that is lost, or that cannot set up, is no evidence against any path. Says whether there was one. */
  private leaveOut(troubles: readonly Trouble[]): boolean {
    const before = this.gone.size;
    for (const { id, ...problem } of troubles) {
      if (id === undefined || problem.kind === 'fabric' || !this.has(id)) continue;
      this.gone.add(id);
      this.setting.onLeftOut(problem);
    }
    return this.gone.size > before;
  }

  /** Throws if the check was stopped. */
  private async run(
    plan: Plan,
    ids: readonly number[],
    pathPeersOf: ((place: number) => number[]) | undefined,
    listener: (event: RunEvent) => void,
  ): Promise<Trouble[]> {
    const { cluster, signal } = this.setting;
    const seats = ids.flatMap((id) => this.setting.seats[id] ?? []);
    const onEvent = (event: RunEvent): void => {
      // The leader's own warnings were given once for the whole group, and those on timing are for a config's author.
      if (
        event.type === 'warning' &&
        event.warning.followerId !== undefined &&
        !timingCodes.has(event.warning.code ?? 'unstated')
      )
        this.setting.onWarning({ ...event.warning, followerId: undefined });
      listener(event);
    };
    signal.throwIfAborted();
    // Paths are tested once, at the start, and not again before each round.
    const request = {
      experiment: plan.config,
      members: seats,
      seed: randomInt(2 ** 31),
      signal,
      onEvent,
      pathPeersOf: pathPeersOf ?? (() => []),
    };
    const { problems } = await cluster.run(request);
    signal.throwIfAborted();
    // Follower ids mean nothing outside their round.
    return problems.map(({ followerId, ...problem }) => ({
      ...problem,
      id: ids[followerId ?? seats.findIndex(({ alias }) => alias === problem.host)],
    }));
  }
}
