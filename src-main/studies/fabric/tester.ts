// Measures rounds with agents. A run that fails is taken apart until the failure has a pair or a host.

import { entryOf } from '../../../src-shared/common/collections.ts';
import type { CheckPath, Direction, Flow, Metric } from '../../../src-shared/model/fabric/check.ts';
import { keyOf } from '../../../src-shared/model/fabric/figures.ts';
import type { FabricChoice } from '../../../src-shared/model/hosts/inventory.ts';
import { isDoubt } from '../../../src-shared/model/probes/port-checks.ts';
import { describeProblem, type Problem, ProblemError, throwIfAny } from '../../../src-shared/model/problem.ts';
import { timingCodes } from '../../../src-shared/model/problem-codes.ts';
import type { FollowerSpec } from '../../hosts/launcher.ts';
import type { Measured, MeasuredPart } from '../../session/measured.ts';
import type { Measurement } from '../../session/session.ts';
import { ask, asOneAnswer, type Study } from '../study.ts';
import { Attendance } from './attendance.ts';
import type { Bench, Outcome, Round } from './bench.ts';
import { type Effort, flowsExperiment, reachExperiment } from './experiments.ts';

const EMPTY_WINDOW_RETRIES = 3;
export const MOST_WARNINGS = 100;
const UNTRIED: Outcome = { figure: null, isUntried: true };
/** In place of words about a whole round. */
const LATE = { message: 'did not answer in time: it may be frozen, or cut off.' };
const NO_FIGURES = { gbps: null, latencyNs: null, latencyP99Ns: null };

export interface TesterSetting extends Effort {
  /** By member id. */
  followers: readonly (FollowerSpec & { choice: FabricChoice })[];
  /** By member id. A round is not replayed for an adapter that has been replaced since. */
  guids?: readonly (string | undefined)[];
  signal: AbortSignal;
  /** Before each round. One that sends no traffic has no metric. */
  onRound(round: Pick<Round, 'activity' | 'isExtra' | 'flows'> & { metric?: Metric }): void;
  onWarning: (warning: Problem) => void;
  onGpu?(memberId: number, gpu: { address: string; registration: string }): void;
}

/** A problem, and the member that it came from. */
export type Trouble = Problem & { id: number | undefined };

type Outcomes = Map<Flow, Outcome>;

/** More digits would only make the record larger. */
const rounded = (figure: number): number => Number(figure.toPrecision(6));

function outcomeOf(part: MeasuredPart | undefined, metric: Metric): Outcome {
  if (!part) return { figure: null };
  const { bytes, queuePairBytes, latency, windowStartNs, windowNs, lateStartNs } = part;
  if (metric === 'latency') return latency ? { figure: latency.p50Ns, p99Ns: latency.p99Ns } : { figure: null };
  // A busy host can wake after its window has opened. The time before that shows nothing about its path.
  const sendingNs = windowNs - Math.max(0, lateStartNs - windowStartNs);
  const gbpsOf = (some: number): number => rounded((8 * some) / sendingNs);
  return sendingNs < windowNs / 2
    ? { figure: null }
    : { figure: gbpsOf(bytes), queuePairGbps: queuePairBytes?.map(gbpsOf) };
}

export class Tester implements Bench {
  readonly attendance: Attendance;
  /** Of the round that is going on. */
  private warnings: Problem[] = [];

  constructor(private readonly setting: TesterSetting) {
    this.attendance = new Attendance(setting.followers.map(({ alias }) => alias));
  }

  has(id: number): boolean {
    return this.attendance.has(id);
  }

  lossesOf(id: number): number {
    return this.attendance.lossesOf(id);
  }

  recall(): Study<void> {
    this.setting.onRound({ activity: 'Trying again the hosts that dropped out', flows: [], isExtra: true });
    return this.attendance.recall();
  }

  async *reach(activity: string, pairs: readonly Direction[]): Study<CheckPath[]> {
    if (this.attendance.isRecallDue()) yield* this.recall();
    this.setting.onRound({ activity, flows: [], isExtra: true });
    return yield* this.kept('reach', pairs, this.brokenPaths(pairs));
  }

  async *measure(round: Round): Study<Outcome[]> {
    if (this.attendance.isRecallDue()) yield* this.recall();
    this.setting.onRound(round);
    return yield* this.kept(
      [round.validates ? 'validated' : round.metric, round.flows.map(({ label }) => label)],
      round.flows,
      this.measureFully(round),
    );
  }

  private hasEnds({ from, to }: Direction): boolean {
    return this.has(from) && this.has(to);
  }

  /** A round is replayed whole, with its warnings. One in which a host was lost is measured again. */
  async *kept<Result>(about: unknown, paths: readonly Direction[], work: Study<Result>): Study<Result> {
    const { followers, guids, onWarning } = this.setting;
    const nameOf = (id: number): string => `${followers[id]?.alias}${guids?.[id] ?? ''}`;
    const ends = paths.map((path) => this.hasEnds(path) && `${nameOf(path.from)} ${nameOf(path.to)}`);
    const { lossCount } = this.attendance;
    const warnings: Problem[] = (this.warnings = []);
    async function* withWarnings(): Study<{ result: Result; warnings: Problem[] }> {
      return { result: yield* work, warnings };
    }
    const answer = yield* asOneAnswer([about, ends], withWarnings(), () => this.attendance.lossCount === lossCount);
    for (const warning of answer.warnings) onWarning(warning);
    return answer.result;
  }

  private async *brokenPaths(pairs: readonly Direction[]): Study<CheckPath[]> {
    const first = yield* this.testPaths(pairs);
    const failedFirst = new Set(first.map(keyOf));
    const again = first.filter(({ from, to }) => from < to || !failedFirst.has(keyOf({ from: to, to: from })));
    const twice = (yield* this.testPaths(again)).filter((path) => failedFirst.delete(keyOf(path)));
    for (const path of first)
      if (failedFirst.has(keyOf(path)) && this.hasEnds(path)) this.warnOfLapse(path.error ?? '');
    return twice;
  }

  private async *measureFully(round: Round): Study<Outcome[]> {
    const outcomes: Outcomes = new Map();
    let wanted = round.flows;
    for (let retry = 0; retry <= EMPTY_WINDOW_RETRIES && wanted.length > 0; retry++) {
      yield* this.measureOnce(round, wanted, outcomes);
      wanted = wanted.filter((flow) => {
        const outcome = outcomes.get(flow);
        return outcome && !outcome.figure && !outcome.error && !outcome.corruption;
      });
    }
    return round.flows.map((flow) => outcomes.get(flow) ?? UNTRIED);
  }

  private async *measureOnce(
    round: Round,
    wanted: readonly Flow[],
    outcomes: Outcomes,
    failedAlone = false,
  ): Study<void> {
    const { metric, perQueuePair } = round;
    const flows = wanted.filter((flow) => this.hasEnds(flow));
    if (flows.length === 0) return;
    const { ids, placed } = asFollowers(flows);
    const experiment = flowsExperiment(ids.length, placed, metric, this.setting, round.validates);
    // Paths are tested once, at the start, and not again before each round.
    const { troubles, parts } = yield* this.run({ experiment, pathPeers: [], perQueuePair }, ids);
    const [cause] = troubles;
    const corruptions = new Map(
      troubles.flatMap(({ kind, id, message }) => (kind === 'validation' ? [[id, message] as const] : [])),
    );
    if (!cause) {
      const own = new Map(
        parts.filter((part) => placed[part.patternId]?.from === part.followerId).map((part) => [part.patternId, part]),
      );
      for (const [index, flow] of flows.entries()) outcomes.set(flow, outcomeOf(own.get(index), metric));
    } else if (round.validates && flows.some(({ from }) => corruptions.has(from))) {
      const sound = flows.filter(({ from }) => !corruptions.has(from));
      for (const flow of flows)
        if (corruptions.has(flow.from)) outcomes.set(flow, { figure: null, corruption: corruptions.get(flow.from) });
      yield* this.measureOnce(round, sound, outcomes);
    } else if (this.leaveOut(troubles)) yield* this.measureOnce(round, flows, outcomes);
    else if (flows.length === 1 && cause.kind !== 'fabric') throw new ProblemError(cause);
    else if (failedAlone)
      outcomes.set(flows[0] as Flow, { figure: null, error: describeProblem({ ...cause, remedy: undefined }) });
    else {
      for (const part of apart(flows, troubles)) yield* this.measureOnce(round, part, outcomes, flows.length === 1);
      if (flows.every((flow) => outcomes.has(flow) && !outcomes.get(flow)?.error))
        this.warnOfLapse(describeProblem(cause));
    }
  }

  private warnOfLapse(what: string): void {
    this.warnings.push({
      kind: 'fabric',
      code: 'failed-once',
      message: `This failed once, and worked when tried again: ${what}`,
    });
  }

  private async *testPaths(wanted: readonly Direction[]): Study<CheckPath[]> {
    const pairs = wanted.filter((pair) => this.hasEnds(pair));
    if (pairs.length === 0) return [];
    const places = placesOf(pairs);
    const ids = [...places.keys()];
    const peers = new Map<number, number[]>();
    for (const { from, to } of pairs) {
      entryOf(peers, from, () => []).push(places.get(to) as number);
      entryOf(peers, to, () => []).push(places.get(from) as number);
    }
    const pathPeers = ids.map((id) => peers.get(id) ?? []);
    const { troubles, brokenPaths } = yield* this.run({ experiment: reachExperiment(ids.length), pathPeers }, ids);
    if (this.leaveOut(troubles)) return yield* this.testPaths(pairs);
    throwIfAny(troubles);
    return (
      brokenPaths
        .map(({ followerId, peerId, smallArrived, problem }): CheckPath => {
          const from = ids[followerId] ?? -1;
          const error = describeProblem({ ...problem, remedy: undefined, host: this.setting.followers[from]?.alias });
          return { from, to: ids[peerId] ?? -1, state: smallArrived ? 'mtu' : 'dead', error, ...NO_FIGURES };
        })
        // They come in any order, and the same faults should lead to the same check.
        .sort((a, b) => a.from - b.from || a.to - b.to)
    );
  }

  /** A host that is lost, or that cannot set up, is no evidence against any path. Says whether there was one. */
  leaveOut(troubles: readonly Trouble[]): boolean {
    const { attendance } = this;
    const before = attendance.lossCount;
    for (const { id, ...problem } of troubles)
      if (id !== undefined && problem.kind !== 'fabric') attendance.lose(id, problem);
    return attendance.lossCount > before;
  }

  /** Throws if the check was stopped. */
  async *run(measurement: Measurement, ids: readonly number[]): Study<Measured & { troubles: Trouble[] }> {
    const { signal, followers } = this.setting;
    const members = ids.flatMap((id) => followers[id] ?? []);
    signal.throwIfAborted();
    const measured = yield* ask('measure', { ...measurement, members, choices: members.map(({ choice }) => choice) });
    signal.throwIfAborted();
    for (const { followerId, gpu: address, registration } of measured.gpuEnds ?? [])
      this.setting.onGpu?.(ids[followerId] ?? -1, { address, registration });
    // The leader's own warnings were given once for the whole group, and those on timing are for an experiment's author.
    // Pairs collide by chance in any one round, so waits are compared over the whole check.
    const warnings = new Map<string, Problem>();
    for (const { followerId, ...warning } of measured.warnings)
      if (followerId !== undefined && !timingCodes.has(warning.code) && warning.code !== 'port-waits')
        warnings.set(`${warning.host} ${warning.code}`, warning);
    this.warnings.push(...[...warnings.values()].filter((one, index) => index < MOST_WARNINGS || isDoubt(one)));
    // Follower ids mean nothing outside their round.
    const places = new Map(measured.problems.length > 0 ? members.map(({ alias }, place) => [alias, place]) : []);
    const troubles = measured.problems.flatMap(({ followerId, hosts, ...problem }) =>
      (hosts ?? [problem.host]).map((host) => ({
        ...problem,
        ...(hosts && problem.kind === 'timeout' && LATE),
        host,
        id: ids[followerId ?? places.get(host ?? '') ?? -1],
      })),
    );
    return { ...measured, troubles };
  }
}

/** The members of a run of these flows in the order of their follower ids, and the flows between those ids. */
export function asFollowers(flows: readonly Flow[]): { ids: number[]; placed: Flow[] } {
  const places = placesOf(flows);
  const placed = flows.map((flow) => ({
    ...flow,
    from: places.get(flow.from) as number,
    to: places.get(flow.to) as number,
  }));
  return { ids: [...places.keys()], placed };
}

/** By member id, its follower id in a run of these paths. */
function placesOf(paths: readonly Direction[]): Map<number, number> {
  const ids = new Set(paths.flatMap(({ from, to }) => [from, to]));
  return new Map([...ids].sort((a, b) => a - b).map((id, place) => [id, place]));
}

/** The flows that complained go alone, and the rest together. Where none did, they are halved. */
function apart(flows: readonly Flow[], troubles: readonly Trouble[]): Flow[][] {
  const named = flows.filter(({ from, to }) => troubles.some(({ id }) => id === from || id === to));
  if (named.length === 0) return [flows.slice(0, flows.length >> 1), flows.slice(flows.length >> 1)];
  return [flows.filter((flow) => !named.includes(flow)), ...named.map((flow) => [flow])];
}
