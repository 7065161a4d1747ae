// Which of an experiment's patterns a search loads, and the experiment of each step.

import { durationToNs } from '../../../src-shared/common/duration.ts';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { inputError, type Problem } from '../../../src-shared/model/problem.ts';
import { meanIntervalNs, operationMix } from '../../../src-shared/rdma/traffic/operations.ts';
import { sendDepthOf } from '../../../src-shared/rdma/traffic/queue-depths.ts';
import {
  ArrivalTimeDistributionType,
  Opcode,
  type TrafficPattern,
  Transport,
} from '../../../src-shared/wire/generated/messages.ts';
import type { Experiment } from '../../experiment/experiment.ts';
import { batchOf, endNs, isPingPong } from '../../experiment/pattern.ts';
import type { Range } from './next-load.ts';

/** The fewest batches that a sender posts in a step. */
const LEAST_POSTS = 20;
const LEAST_LOADED_SHARE = 0.9;

const idOf = ({ globalTrafficId }: TrafficPattern): number => globalTrafficId;
const patternsLabel = (ids: readonly number[]): string =>
  `pattern${ids.length > 1 ? 's' : ''} ${listSome(ids.map(String), 12)}`;

function obstacleTo(pattern: TrafficPattern): string | undefined {
  if (isPingPong(pattern)) return 'a ping-pong sends each ping when the last is answered';
  if (pattern.collectiveTraffic) return 'a collective sets its own pace';
  const writes = operationMix(pattern.trafficCharacteristics).some(({ op }) => op === Opcode.RDMA_OP_WRITE);
  return writes && pattern.connectionType === Transport.CONNECTION_TYPE_UC
    ? 'nobody can tell whether a plain WRITE on UC arrived'
    : undefined;
}

/** The load at which a sender posts a batch every `gapNs`. */
function gbpsAt(pattern: TrafficPattern, gapNs: number): number {
  return (meanIntervalNs(operationMix(pattern.trafficCharacteristics), 1) * batchOf(pattern)) / gapNs;
}

/** A closed loop takes all that it can get. */
function statedGbps(pattern: TrafficPattern): number {
  const restNs = durationToNs(pattern.incastTraffic?.rest);
  return restNs > 0 ? gbpsAt(pattern, restNs) : (pattern.openLoopParameters?.offeredLoadGbps ?? Infinity);
}

/**
 * Those that were `asked` for, or else the heaviest. A victim, whose latency a threshold names, rises only if nothing
 * else can. Throws an 'input' ProblemError.
 */
export function risingIds(
  { trafficPatterns: all }: Experiment,
  asked: readonly number[],
  victims: readonly number[],
): number[] {
  const stranger = asked.find((id) => !all.map(idOf).includes(id));
  if (stranger !== undefined)
    throw inputError(`There is no pattern ${stranger} to load.`, `The experiment has ${patternsLabel(all.map(idOf))}.`);
  const offered = asked.length > 0 ? all.filter((one) => asked.includes(idOf(one))) : all;
  const [able, unable] = [offered.filter((one) => !obstacleTo(one)), offered.find(obstacleTo)];
  if (unable && (asked.length > 0 || able.length === 0))
    throw inputError(
      `Pattern ${idOf(unable)} has no load that a search can raise, since ${obstacleTo(unable)}.`,
      'Search on a pattern that streams, or add one beside it.',
    );
  if (asked.length > 0) return able.map(idOf);
  const others = able.filter((one) => !victims.includes(idOf(one)));
  const candidates = others.length > 0 ? others : able;
  const heaviest = Math.max(...candidates.map(statedGbps));
  return candidates.filter((one) => statedGbps(one) === heaviest).map(idOf);
}

export function patternsOf({ trafficPatterns }: Experiment, ids: readonly number[]): TrafficPattern[] {
  return trafficPatterns.filter((one) => ids.includes(idOf(one)));
}

/** Of each send queue in an open loop. */
export function openDepthOf(pattern: TrafficPattern): number {
  return sendDepthOf({ overrideDepth: pattern.overrideQueueDepth, batch: batchOf(pattern) }, 1);
}

function loaded(pattern: TrafficPattern, offeredLoadGbps: number | null): TrafficPattern {
  const { trafficCharacteristics: traffic, incastTraffic: incast, openLoopParameters: open } = pattern;
  const unpaced: TrafficPattern = {
    ...pattern,
    openLoopParameters: undefined,
    closedLoopMaxOutstanding: undefined,
    outstandingPerQp: undefined,
    incastTraffic: incast && { ...incast, rest: null },
    // The search itself checks that the load was achieved, and a low one would fall short of this count.
    trafficCharacteristics: traffic && { ...traffic, requiredCompletionsForSuccess: 0 },
  };
  if (offeredLoadGbps === null) return { ...unpaced, outstandingPerQp: openDepthOf(pattern), overrideQueueDepth: 0 };
  const arrivalTimeDistributionType =
    open?.arrivalTimeDistributionType ?? ArrivalTimeDistributionType.ARRIVAL_TIME_DISTRIBUTION_FIXED;
  return { ...unpaced, openLoopParameters: { offeredLoadGbps, arrivalTimeDistributionType } };
}

/** With no load, those patterns run in closed loop, on queues as deep as their open loop's. */
export function atLoad(experiment: Experiment, ids: readonly number[], gbps: number | null): Experiment {
  const trafficPatterns = experiment.trafficPatterns.map((one) => (ids.includes(idOf(one)) ? loaded(one, gbps) : one));
  return { ...experiment, trafficPatterns };
}

/** An incast has no closed loop, so it begins at its own pace. */
export function rangeOf(experiment: Experiment, ids: readonly number[]): Range {
  const rising = patternsOf(experiment, ids);
  const incast = rising.find(({ incastTraffic }) => incastTraffic);
  const least = rising.map((one) =>
    gbpsAt(one, durationToNs(one.trafficCharacteristics?.experimentTime) / LEAST_POSTS),
  );
  return { firstGbps: incast ? statedGbps(incast) : null, leastGbps: Math.max(...least) };
}

/**
 * A figure that was taken without the load would pass at any. `judgedIds` are the patterns that thresholds are about.
 * Throws an 'input' ProblemError for one that never meets the load.
 */
export function overlapWarnings(
  experiment: Experiment,
  ids: readonly number[],
  judgedIds: readonly number[],
): Problem[] {
  const startOf = ({ trafficCharacteristics: traffic }: TrafficPattern): number => durationToNs(traffic?.delayTime);
  const rising = patternsOf(experiment, ids);
  const [fromNs, untilNs] = [Math.min(...rising.map(startOf)), Math.max(...rising.map(endNs))];
  const remedy = 'Give the patterns the same delay_time and experiment_time.';
  return patternsOf(experiment, judgedIds).flatMap((pattern): Problem | [] => {
    const { bufferTime, experimentTime } = pattern.trafficCharacteristics ?? {};
    const [startNs, windowNs] = [startOf(pattern) + durationToNs(bufferTime), durationToNs(experimentTime)];
    const share = (Math.min(untilNs, startNs + windowNs) - Math.max(fromNs, startNs)) / windowNs;
    const name = `Pattern ${idOf(pattern)}`;
    if (share <= 0)
      throw inputError(`${name} is measured while the load is off, so its figures say nothing of it.`, remedy);
    const message = `${name} is under the load for only ${Math.round(100 * share)}% of its measured time, which flatters its figures.`;
    return share < LEAST_LOADED_SHARE ? { kind: 'measurement', code: 'partly-loaded', message, remedy } : [];
  });
}

export function notesOn(experiment: Experiment, ids: readonly number[]): string[] {
  const kept = experiment.trafficPatterns.map(idOf).filter((id) => !ids.includes(id));
  const isRepaced = patternsOf(experiment, ids).some(({ openLoopParameters }) => !openLoopParameters);
  return [
    kept.length > 0
      ? `Rates are for each sender of ${patternsLabel(ids)}, with ${patternsLabel(kept)} left as written.`
      : 'Rates are for each sender, as offered_load_gbps is.',
    ...(isRepaced ? ["An open loop with evenly spaced posts took the place of the config's own pace."] : []),
  ];
}
