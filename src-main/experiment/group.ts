// Fits an experiment to the followers that it is given: its size, and the hosts that it names.

import { counted } from '../../src-shared/common/units.ts';
import { isError } from '../../src-shared/model/experiment/diagnostic.ts';
import { isSelection } from '../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import type { Target } from '../../src-shared/model/target.ts';
import { followerIds, resolveParticipants } from '../../src-shared/rdma/traffic/participants.ts';
import {
  type Experiment,
  type Participants,
  Shape,
  type TrafficPattern,
} from '../../src-shared/wire/generated/messages.ts';
import { checkConfig } from './check-config.ts';

const FEWEST_FOLLOWERS = 2;
/** Enough for a ring, a mesh or an incast to differ from a pair. */
const FEW_FOLLOWERS = 4;

function setsOf({
  participants,
  uniformRandomTraffic,
  incastTraffic,
}: TrafficPattern): (Participants | null | undefined)[] {
  return [participants, uniformRandomTraffic?.initiators, uniformRandomTraffic?.targets, incastTraffic?.sources];
}

/** The pattern's own lists of followers, and not copies. */
function listsOf(pattern: TrafficPattern): number[][] {
  return [
    ...setsOf(pattern).map((set) => set?.specificFollowers?.participant ?? []),
    ...(pattern.trafficCharacteristics?.opRatio.map(({ initiators }) => initiators) ?? []),
    pattern.incastTraffic?.sinks ?? [],
  ];
}

function listedFlows({ explicitTraffic, bandwidthTraffic, pingpongTraffic }: TrafficPattern) {
  const pair = bandwidthTraffic ?? pingpongTraffic;
  return explicitTraffic?.flows ?? (pair ? [pair] : []);
}

function sizesNeededIn(pattern: TrafficPattern): number[] {
  const ends = listedFlows(pattern).map(({ initiator, target }) => Math.max(initiator, target));
  const ids = [...ends, ...listsOf(pattern).flat(), pattern.incastTraffic?.degree ?? 0];
  return [...ids.map((id) => id + 1), ...setsOf(pattern).map((set) => set?.anySubset ?? 0)];
}

function aliasCountOf({ followerAliasToId }: Experiment): number {
  return Object.keys(followerAliasToId).length;
}

/** Its group_size or, without one, the smallest group that has every follower that it mentions. */
export function leastGroupSize(experiment: Experiment): number {
  const { groupSize, trafficPatterns, followerNames } = experiment;
  const sizes = [aliasCountOf(experiment), followerNames.length, ...trafficPatterns.flatMap(sizesNeededIn)];
  return groupSize || sizes.reduce((most, size) => Math.max(most, size), FEWEST_FOLLOWERS);
}

/** It spreads over whatever followers there are. */
function takesEveryone(pattern: TrafficPattern): boolean {
  return listedFlows(pattern).length === 0 && !pattern.participants?.specificFollowers;
}

/** An incast without a degree draws on all the sources that every sink has. */
function withSize(experiment: Experiment, groupSize: number): Experiment {
  const trafficPatterns = experiment.trafficPatterns.map((pattern) => {
    const { incastTraffic: incast } = pattern;
    if (!incast || incast.degree > 0) return pattern;
    const sources = resolveParticipants(
      incast.sources,
      resolveParticipants(pattern.participants, followerIds(groupSize)),
    );
    const degree = sources.length - Number(incast.sinks.some((sink) => sources.includes(sink)));
    return { ...pattern, incastTraffic: { ...incast, degree } };
  });
  return { ...experiment, groupSize, trafficPatterns };
}

/** For a checked experiment where there are no hosts to size it: in a preview, on this computer, or started by hand. */
export function atUsualSize(experiment: Experiment): Experiment {
  const hasMany = experiment.trafficPatterns.some(
    (pattern) =>
      takesEveryone(pattern) && (pattern.shapedTraffic ? pattern.shapedTraffic.shape > Shape.SHAPE_PAIRS : true),
  );
  const fixed = experiment.groupSize || aliasCountOf(experiment);
  return withSize(experiment, fixed || Math.max(leastGroupSize(experiment), hasMany ? FEW_FOLLOWERS : 0));
}

/** How many followers to start for it. Undefined means all that the hosts have. */
export function followersWanted(experiment: Experiment, place?: Target): number | undefined {
  const { groupSize, followerNames } = experiment;
  const isLocal = place !== undefined && !place.remote && !place.slurm;
  // The hosts that it names may be anywhere in the list.
  if (!isLocal) return followerNames.length > 0 ? undefined : groupSize || undefined;
  if (groupSize > 0 || place.followers !== undefined || isSelection(place.fabric.device)) return groupSize || undefined;
  return atUsualSize(experiment).groupSize;
}

/** The hosts or aliases that it names, if it needs no others. */
export function onlyNamedIn(experiment: Experiment): string[] | undefined {
  const { groupSize, followerNames, followerAliasToId, trafficPatterns } = experiment;
  if (followerNames.length === 0)
    return groupSize === 0 && aliasCountOf(experiment) > 0 ? Object.keys(followerAliasToId) : undefined;
  const needsOthers =
    leastGroupSize(experiment) > followerNames.length || (groupSize === 0 && trafficPatterns.some(takesEveryone));
  return needsOthers ? undefined : followerNames;
}

/** In a list, the name of a host stands for all its followers. `others` has the rest of them, by the name's id. */
export function withWholeHosts(experiment: Experiment, others: readonly number[][]): Experiment {
  if (others.every((ids) => ids.length === 0)) return experiment;
  const whole = structuredClone(experiment);
  for (const list of whole.trafficPatterns.flatMap(listsOf)) list.push(...list.flatMap((id) => others[id] ?? []));
  return whole;
}

/** Throws an 'input' ProblemError if it cannot run on that many followers. */
export function sizedFor(experiment: Experiment, followerCount: number): Experiment {
  if (experiment.groupSize > 0) return experiment;
  const least = leastGroupSize(experiment);
  if (followerCount < least) {
    throw inputError(
      `The experiment needs ${counted(least, 'follower')} or more, and has ${followerCount}.`,
      'Give it more hosts.',
    );
  }
  const sized = withSize(experiment, aliasCountOf(experiment) || followerCount);
  const mistake = checkConfig(sized).find(isError);
  if (mistake)
    throw inputError(`The experiment does not fit ${counted(followerCount, 'follower')}. ${mistake.message}`);
  return sized;
}
