// Fits an experiment that leaves out group_size to the followers that it is given.

import { counted } from '../../src-shared/common/units.ts';
import { isError } from '../../src-shared/model/experiment/diagnostic.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import type { Experiment, Participants, TrafficPattern } from '../../src-shared/wire/generated/messages.ts';
import { checkConfig } from './check-config.ts';

const FEWEST_FOLLOWERS = 2;

function sizesNeededBy(set: Participants | null | undefined): number[] {
  return [set?.anySubset ?? 0, ...(set?.specificFollowers?.participant ?? []).map((id) => id + 1)];
}

function sizesNeededIn(pattern: TrafficPattern): number[] {
  const { explicitTraffic, bandwidthTraffic, pingpongTraffic, uniformRandomTraffic, incastTraffic } = pattern;
  const flows = explicitTraffic?.flows ?? [bandwidthTraffic ?? pingpongTraffic ?? { initiator: 0, target: 0 }];
  const ids = [
    ...flows.map(({ initiator, target }) => Math.max(initiator, target)),
    ...(pattern.trafficCharacteristics?.opRatio.flatMap(({ initiators }) => initiators) ?? []),
    ...(incastTraffic ? [...incastTraffic.sinks, incastTraffic.degree] : []),
  ];
  const sets = [
    pattern.participants,
    uniformRandomTraffic?.initiators,
    uniformRandomTraffic?.targets,
    incastTraffic?.sources,
  ];
  return [...ids.map((id) => id + 1), ...sets.flatMap(sizesNeededBy)];
}

/** Its group_size or, without one, the smallest group that has every follower that it mentions. */
export function leastGroupSize({ groupSize, trafficPatterns, followerAliasToId }: Experiment): number {
  const sizes = [Object.keys(followerAliasToId).length, ...trafficPatterns.flatMap(sizesNeededIn)];
  return groupSize || sizes.reduce((most, size) => Math.max(most, size), FEWEST_FOLLOWERS);
}

/** For showing a checked experiment where there are no hosts to size it. */
export function atLeastSize(experiment: Experiment): Experiment {
  return { ...experiment, groupSize: leastGroupSize(experiment) };
}

/** How many followers to start for it. Undefined means all that the hosts have. */
export function followersWanted({ groupSize }: Experiment): number | undefined {
  return groupSize || undefined;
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
  const sized = { ...experiment, groupSize: Object.keys(experiment.followerAliasToId).length || followerCount };
  const mistake = checkConfig(sized).find(isError);
  if (mistake)
    throw inputError(`The experiment does not fit ${counted(followerCount, 'follower')}. ${mistake.message}`);
  return sized;
}
