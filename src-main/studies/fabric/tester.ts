// Measures paths, a run at a time. A run that fails is taken apart until the failure has a pair or a host.

import { groupBy } from '../../../src-shared/common/collections.ts';
import type { CheckPath, Direction, Metric, Reading } from '../../../src-shared/model/fabric/check.ts';
import { keyOf } from '../../../src-shared/model/fabric/figures.ts';
import { describeProblem, type Problem, ProblemError, throwIfAny } from '../../../src-shared/model/problem.ts';
import { timingCodes } from '../../../src-shared/model/problem-codes.ts';
import type { Experiment } from '../../../src-shared/wire/generated/messages.ts';
import type { FollowerSpec } from '../../hosts/launcher.ts';
import type { Measured, MeasuredPart } from '../../session/measured.ts';
import type { Study } from '../study.ts';
import { ask } from '../study.ts';
import type { Effort } from './experiments.ts';
import { pairsExperiment, reachExperiment } from './experiments.ts';

const EMPTY_WINDOW_RETRIES = 3;

export const NOT_MEASURED: Reading = { gbps: null, latencyNs: null, latencyP99Ns: null };

/** With neither, the path could not be tried. */
export interface Outcome extends Direction {
  reading?: Reading;
  /** Why its traffic failed twice, with no other traffic beside it. */
  error?: string;
}

export interface TesterSetting extends Effort {
  /** By member id. */
  followers: readonly FollowerSpec[];
  signal: AbortSignal;
  /** A member takes no further part. */
  onLeftOut(problem: Problem): void;
  onWarning(warning: Problem): void;
}

/** A problem, and the member that it came from. */
type Trouble = Problem & { id: number | undefined };

function readingOf({ bytes, latency, windowStartNs, windowNs, lateStartNs }: MeasuredPart, metric: Metric): Reading {
  if (metric === 'latency')
    return { ...NOT_MEASURED, latencyNs: latency?.p50Ns ?? null, latencyP99Ns: latency?.p99Ns ?? null };
  // A busy host can wake after its window has opened. The time before that shows nothing about its path.
  const sendingNs = windowNs - Math.max(0, lateStartNs - windowStartNs);
  return sendingNs < windowNs / 2 ? NOT_MEASURED : { ...NOT_MEASURED, gbps: (8 * bytes) / sendingNs };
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
  async *brokenPaths(ids: readonly number[]): Study<CheckPath[]> {
    const first = yield* this.reach(ids, (id) => ids.filter((other) => other !== id));
    const ends = groupBy(
      first.flatMap(({ from, to }) => [[from, to] as const, [to, from] as const]),
      ([id]) => id,
    );
    const peersOf = (id: number): number[] => [...new Set(ends.get(id)?.map(([, peer]) => peer))];
    const second = yield* this.reach([...ends.keys()], peersOf);
    const failedFirst = new Set(first.map(keyOf));
    const twice = second.filter((path) => failedFirst.delete(keyOf(path)));
    for (const { from, to, error } of first) {
      if (failedFirst.has(keyOf({ from, to })) && this.has(from) && this.has(to)) this.warnOfLapse(error ?? '');
    }
    return twice;
  }

  /** The paths must be disjoint, and are measured at the same time. */
  async *measure(wanted: readonly Direction[], metric: Metric): Study<Outcome[]> {
    let outcomes = yield* this.measureOnce(wanted, metric);
    for (let retry = 0; retry < EMPTY_WINDOW_RETRIES && outcomes.some(isEmpty); retry++) {
      const empty = outcomes.filter(isEmpty).map(({ from, to }) => ({ from, to }));
      outcomes = [...outcomes.filter((one) => !isEmpty(one)), ...(yield* this.measureOnce(empty, metric))];
    }
    return outcomes;
  }

  private async *measureOnce(wanted: readonly Direction[], metric: Metric, failedAlone = false): Study<Outcome[]> {
    const paths = wanted.filter(({ from, to }) => this.has(from) && this.has(to));
    if (paths.length === 0) return [];
    const ids = paths.flatMap(({ from, to }) => [from, to]);
    // Paths are tested once, at the start, and not again before each round.
    const { troubles, parts } = yield* this.run(pairsExperiment(paths.length, metric, this.setting), ids, []);
    const readings = new Map(parts.map((part) => [part.followerId, readingOf(part, metric)]));
    const [cause] = troubles;
    if (!cause) return paths.map((path, index) => ({ ...path, reading: readings.get(2 * index) }));
    if (this.leaveOut(troubles)) return yield* this.measureOnce(paths, metric);
    if (paths.length > 1) return yield* this.measureApart(paths, metric, troubles);
    if (cause.kind !== 'fabric') throw new ProblemError(cause);
    if (failedAlone) return paths.map((path) => ({ ...path, error: describeProblem({ ...cause, remedy: undefined }) }));
    const again = yield* this.measureOnce(paths, metric, true);
    if (again[0]?.reading) this.warnOfLapse(describeProblem(cause));
    return again;
  }

  /** The pairs that complained go alone, and the rest together. Where none did, the round is halved. */
  private async *measureApart(paths: Direction[], metric: Metric, troubles: readonly Trouble[]): Study<Outcome[]> {
    const named = paths.filter(({ from, to }) => troubles.some(({ id }) => id === from || id === to));
    const parts =
      named.length > 0
        ? [paths.filter((path) => !named.includes(path)), ...named.map((path) => [path])]
        : [paths.slice(0, paths.length >> 1), paths.slice(paths.length >> 1)];
    const outcomes: Outcome[] = [];
    for (const part of parts) outcomes.push(...(yield* this.measureOnce(part, metric)));
    if (outcomes.filter(({ reading }) => reading).length === paths.length && troubles[0])
      this.warnOfLapse(describeProblem(troubles[0]));
    return outcomes;
  }

  private warnOfLapse(what: string): void {
    this.setting.onWarning({
      kind: 'fabric',
      code: 'failed-once',
      message: `This failed once, and worked when tried again: ${what}`,
    });
  }

  private async *reach(wanted: readonly number[], peersOf: (id: number) => number[]): Study<CheckPath[]> {
    const ids = wanted.filter((id) => this.has(id));
    if (ids.length < 2) return [];
    const places = new Map(ids.map((id, place) => [id, place]));
    const pathPeers = ids.map((id) => peersOf(id).flatMap((peer) => places.get(peer) ?? []));
    const { troubles, brokenPaths } = yield* this.run(reachExperiment(ids.length), ids, pathPeers);
    if (this.leaveOut(troubles)) return yield* this.reach(ids, peersOf);
    throwIfAny(troubles);
    return (
      brokenPaths
        .map(({ followerId, peerId, smallArrived, problem }): CheckPath => {
          const from = ids[followerId] ?? -1;
          const error = describeProblem({ ...problem, remedy: undefined, host: this.setting.followers[from]?.alias });
          return { from, to: ids[peerId] ?? -1, state: smallArrived ? 'mtu' : 'dead', error, ...NOT_MEASURED };
        })
        // As they came, the same faults would lead to other retests, and a resumed check could not replay those.
        .sort((a, b) => a.from - b.from || a.to - b.to)
    );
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
  private async *run(
    experiment: Experiment,
    ids: readonly number[],
    pathPeers: number[][],
  ): Study<Measured & { troubles: Trouble[] }> {
    const { signal } = this.setting;
    const members = ids.flatMap((id) => this.setting.followers[id] ?? []);
    signal.throwIfAborted();
    const measured = yield* ask('measure', { experiment, members, pathPeers });
    signal.throwIfAborted();
    // The leader's own warnings were given once for the whole group, and those on timing are for an experiment's author.
    // Pairs collide by chance in any one round, so waits are compared over the whole check.
    for (const { followerId, ...warning } of measured.warnings)
      if (followerId !== undefined && !timingCodes.has(warning.code) && warning.code !== 'port-waits')
        this.setting.onWarning(warning);
    // Follower ids mean nothing outside their round.
    const troubles = measured.problems.map(({ followerId, ...problem }) => ({
      ...problem,
      id: ids[followerId ?? members.findIndex(({ alias }) => alias === problem.host)],
    }));
    return { ...measured, troubles };
  }
}
