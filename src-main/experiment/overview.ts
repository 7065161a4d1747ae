import { durationToNs } from '../../src-shared/common/duration.ts';
import type { ExperimentOverview, OverviewFlow, PatternOverview } from '../../src-shared/model/experiment/overview.ts';
import { nameOfCollective } from '../../src-shared/rdma/traffic/collectives.ts';
import { operationMix } from '../../src-shared/rdma/traffic/operations.ts';
import { followerIds } from '../../src-shared/rdma/traffic/participants.ts';
import type { Experiment, TrafficPattern } from '../../src-shared/wire/generated/messages.ts';
import { bufferCounter } from './buffer-bytes.ts';
import { plannedNsOf } from './experiment.ts';
import { patternIds, trafficTypeOf } from './pattern.ts';
import { patternPlanner } from './plan-pattern.ts';
import { measuringIds, type Wiring } from './wiring.ts';

/** All-to-all on 64 followers. */
const MOST_FLOWS = 4096;

const sum = (values: Iterable<number>) => [...values].reduce((total, value) => total + value, 0);
const ascending = (ids: Iterable<number>) => [...ids].sort((a, b) => a - b);

function flowsOf(wiring: Wiring, initiators: readonly number[]): OverviewFlow[] | null {
  const flows: OverviewFlow[] = [];
  for (const initiator of initiators) {
    const counts = new Map<number, number>();
    for (const { peer, count, isInitiator } of wiring.linksOf(initiator)) {
      if (isInitiator) counts.set(peer, (counts.get(peer) ?? 0) + count);
    }
    for (const target of ascending(counts.keys()))
      flows.push({ initiator, target, queuePairs: counts.get(target) ?? 0 });
    if (flows.length > MOST_FLOWS) return null;
  }
  return flows;
}

function patternOverview(pattern: TrafficPattern, id: number, wiring: Wiring): PatternOverview {
  const { trafficCharacteristics: traffic, collectiveTraffic: own } = pattern;
  const initiators = measuringIds(wiring);
  return {
    id,
    trafficType: trafficTypeOf(pattern),
    ...(pattern.shapedTraffic && { isShaped: true }),
    ...(own && { collective: { operation: nameOfCollective(own.operation), sizeBytes: own.sizeBytes } }),
    mix: operationMix(traffic),
    initiators,
    members: ascending(wiring.queuePairs.keys()),
    flows: flowsOf(wiring, initiators),
    connections: sum(wiring.queuePairs.values()) / 2,
    delayNs: durationToNs(traffic?.delayTime),
    bufferNs: durationToNs(traffic?.bufferTime),
    experimentNs: durationToNs(traffic?.experimentTime),
  };
}

/** Takes a config that has passed its checks. */
export function overviewOf(config: Experiment): ExperimentOverview {
  const group = followerIds(config.groupSize);
  const aliases = new Map(Object.entries(config.followerAliasToId).map(([alias, id]) => [id, alias]));
  const followers = group.map((id) => ({
    id,
    alias: aliases.get(id) ?? config.followerNames[id] ?? null,
    queuePairs: 0,
    bufferBytes: 0,
  }));
  const ids = patternIds(config.trafficPatterns);
  const patterns = config.trafficPatterns.map((pattern, index) => {
    const planner = patternPlanner(pattern, group);
    const bufferBytesOf = bufferCounter(pattern, planner);
    for (const [id, count] of planner.wiring.queuePairs) {
      const follower = followers[id];
      if (!follower) continue;
      follower.queuePairs += count;
      follower.bufferBytes += bufferBytesOf(id);
    }
    return patternOverview(pattern, ids[index] ?? 0, planner.wiring);
  });
  return {
    plannedNs: plannedNsOf(config),
    queuePairs: sum(followers.map(({ queuePairs }) => queuePairs)),
    bufferBytes: sum(followers.map(({ bufferBytes }) => bufferBytes)),
    followers,
    patterns,
  };
}
