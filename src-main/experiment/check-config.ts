import { counted, formatCount } from '../../src-shared/common/units.ts';
import type { FieldIssue } from '../../src-shared/model/experiment/diagnostic.ts';
import { followerIds } from '../../src-shared/rdma/traffic/participants.ts';
import {
  type Experiment,
  PdAllocationPolicy,
  type TrafficPattern,
  Transport,
} from '../../src-shared/wire/generated/messages.ts';
import { checkCollective } from './checks/collective.ts';
import { checkFlows, checkInitiators, shapeSample } from './checks/flows.ts';
import { Roster } from './checks/followers.ts';
import { checkLoad, checkReach } from './checks/load.ts';
import { checkMemory } from './checks/memory.ts';
import { checkOperations } from './checks/operations.ts';
import { Place } from './checks/place.ts';
import { checkPinnedThreads, checkPosting, checkShares } from './checks/posting.ts';
import { checkAffinity, checkMemoryPolicy, type Wirings } from './checks/resources.ts';
import { LONGEST_DURATION_NS, limits } from './limits.ts';
import { patternIds } from './pattern.ts';
import { quoted } from './syntax/wording.ts';
import { type Wiring, wiringOf } from './wiring.ts';

function checkMetrics(place: Place, { metricsCollection: metrics }: TrafficPattern): void {
  if (metrics?.tracingWarmupIterations && !metrics.enableTracing) {
    place.at('tracing_warmup_iterations').noEffect('enable_tracing is off');
  }
  if (metrics?.bypassTdigestBuffering) {
    place.at('bypass_tdigest_buffering').noEffect('samples go straight into histograms, and there is no t-digest');
  }
}

/** Gives the pattern's wiring if the pattern is sound. */
function checkPattern(place: Place, pattern: TrafficPattern, group: Roster): Wiring | undefined {
  const errorsBefore = place.errorCount;
  const roster = group.narrow(place.at('participants'), pattern.participants);
  checkMetrics(place.at('metrics_collection'), pattern);
  if (pattern.collectiveTraffic) {
    // Like a shape's, its queue pairs are counted once the rails are known.
    checkCollective(place, pattern, pattern.collectiveTraffic, roster);
    return undefined;
  }
  checkFlows(place, pattern, roster);
  const traffic = pattern.trafficCharacteristics;
  if (!traffic) {
    place
      .at('traffic_characteristics')
      .error('This pattern needs traffic_characteristics, with its operations, message size and experiment_time.');
    return undefined;
  }
  checkOperations(place, pattern, traffic, roster);
  checkLoad(place, pattern, traffic);
  checkPosting(place, pattern, traffic);
  if (place.errorCount > errorsBefore) return undefined;
  const wiring = wiringOf(pattern, pattern.shapedTraffic ? shapeSample(pattern, roster) : roster.ids);
  if (!checkInitiators(place, traffic, wiring)) return wiring;
  checkReach(place, pattern, traffic, wiring);
  checkShares(place, pattern, traffic, wiring);
  return wiring;
}

/** Adds a pattern's queue pairs to each follower's, and says what is wrong once they pass a limit. */
export function queuePairCounter(): (wiring: Wiring) => string | undefined {
  const byFollower = new Map<number, number>();
  let inGroup = 0;
  return ({ queuePairs }) => {
    for (const [id, count] of queuePairs) {
      const total = (byFollower.get(id) ?? 0) + count;
      if (total > limits.queuePairsInFollower) {
        return `Follower ${id} would have ${counted(total, 'queue pair')}, over the limit of ${formatCount(limits.queuePairsInFollower)}.`;
      }
      byFollower.set(id, total);
      inGroup += count;
    }
    if (inGroup <= limits.queuePairsInGroup) return undefined;
    return `The group would have ${counted(inGroup, 'queue pair')}, over the limit of ${formatCount(limits.queuePairsInGroup)}.`;
  };
}

function checkPatterns(
  place: Place,
  patterns: readonly TrafficPattern[],
  group: Roster,
  sizeIsSound: boolean,
): Wirings {
  if (patterns.length === 0) place.error('There is no traffic. Add traffic_patterns { ... }.');
  const ids = patternIds(patterns);
  const wirings = new Map<number, Wiring | undefined>();
  const countQueuePairs = queuePairCounter();
  let excess =
    patterns.length > limits.patterns ? `A config has at most ${formatCount(limits.patterns)} patterns.` : undefined;
  if (excess) place.at(limits.patterns).error(excess);
  for (const [index, pattern] of patterns.entries()) {
    const id = ids[index] ?? 0;
    const idPlace = place.at(index, 'global_traffic_id');
    if (idPlace.within(id, 0, limits.patternId) && wirings.has(id)) {
      idPlace.error(`An earlier pattern has the id ${id}. Change one, or leave it out.`);
    }
    const stop = excess !== undefined || place.errorCount > limits.diagnostics;
    const wiring = stop ? undefined : checkPattern(place.at(index), pattern, group);
    wirings.set(id, sizeIsSound && !pattern.shapedTraffic ? wiring : undefined);
    // A shape's queue pairs are counted once it is known which followers share a host.
    if (!wiring || !sizeIsSound || pattern.shapedTraffic) continue;
    excess = countQueuePairs(wiring);
    if (excess) place.at(index).error(excess);
  }
  return wirings;
}

function checkAliases(place: Place, { followerAliasToId, groupSize }: Experiment, group: Roster): void {
  const owners = new Map<number, string>();
  for (const [alias, id] of Object.entries(followerAliasToId)) {
    const owner = owners.get(id);
    if (alias === '') place.at(alias).error('An alias cannot be empty.');
    else if (owner !== undefined) place.at(alias).error(`The id ${id} belongs to ${quoted(owner)} already.`);
    else group.admits(place.at(alias), id);
    owners.set(id, alias);
  }
  const named = Object.keys(followerAliasToId).length;
  if (named > 0 && named < groupSize) {
    const missing = group.ids.find((id) => !owners.has(id));
    place.error(`follower_alias_to_id must name all ${groupSize} followers, but no alias has the id ${missing}.`);
  }
}

function checkNames(place: Place, { followerNames, followerAliasToId, groupSize }: Experiment): void {
  if (followerNames.length > 0 && Object.keys(followerAliasToId).length > 0)
    place.error('follower_names cannot stand beside follower_alias_to_id. Keep one.');
  if (groupSize > 0 && followerNames.length > groupSize)
    place.error(`The config names ${followerNames.length} followers, but group_size is ${groupSize}.`);
  const seen = new Set<string>();
  for (const [index, name] of followerNames.entries()) {
    if (name === '' || seen.has(name))
      place.at(index).error(name ? `${quoted(name)} is listed twice.` : 'A name cannot be empty.');
    seen.add(name);
  }
}

/** Everything that is wrong with a config's meaning, and every field that would have no effect. It has its defaults. */
export function checkConfig(config: Experiment): FieldIssue[] {
  const place = new Place();
  const sizePlace = place.at('group_size');
  const sizeIsSound = config.groupSize !== 0 && sizePlace.within(config.groupSize, 2, limits.followers);
  // With no size to go by, take a roomy one, so that not every follower is reported too.
  const groupSize = sizeIsSound ? config.groupSize : limits.followers;
  const group = new Roster(groupSize, followerIds(groupSize), config.groupSize === 0);
  place.at('quorum_time_out_sec').within(config.quorumTimeOutSec, 0, LONGEST_DURATION_NS / 1e9);
  checkAliases(place.at('follower_alias_to_id'), config, group);
  checkNames(place.at('follower_names'), config);
  const wirings = checkPatterns(place.at('traffic_patterns'), config.trafficPatterns, group, sizeIsSound);
  checkAffinity(place, config, group, wirings);
  checkPinnedThreads(place.at('traffic_patterns'), config);
  if (config.memoryResourcePolicy) checkMemoryPolicy(place.at('memory_resource_policy'), config.memoryResourcePolicy);
  if (
    config.rdmaCm &&
    config.trafficPatterns.some(({ connectionType }) => connectionType !== Transport.CONNECTION_TYPE_RC)
  )
    place.at('rdma_cm').error('RDMA CM connects only RC queue pairs. Leave it out, or use CONNECTION_TYPE_RC.');
  const sharing = config.trafficPatterns.findIndex(({ sharedReceiveQueue }) => sharedReceiveQueue);
  if (sharing >= 0 && config.memoryResourcePolicy?.pdAllocationPolicy === PdAllocationPolicy.PD_PER_QP) {
    const message =
      'The queue pairs of an SRQ share its protection domain. Use PD_PER_TRAFFIC_PATTERN in place of PD_PER_QP.';
    place.at('traffic_patterns', sharing, 'shared_receive_queue').error(message);
  }
  if (config.memory) checkMemory(place, config.memory, config.trafficPatterns, group);
  return place.findings;
}
