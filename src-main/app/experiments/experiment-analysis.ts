import type { Analysis, FlowBlock } from '../../../src-shared/api/experiments.ts';
import { followerIds, resolveParticipants } from '../../../src-shared/rdma/traffic/participants.ts';
import type { TrafficPattern } from '../../../src-shared/wire/generated/messages.ts';
import { atUsualSize, followersWanted, onlyNamedIn } from '../../experiment/group.ts';
import { overviewOf } from '../../experiment/overview.ts';
import { patternIds, trafficTypeOf } from '../../experiment/pattern.ts';
import { readConfig } from '../../experiment/read-config.ts';
import { wiringOf } from '../../experiment/wiring.ts';

function blocksOf(pattern: TrafficPattern, group: number[], initiators: number[]): FlowBlock[] {
  const wiring = wiringOf(pattern, resolveParticipants(pattern.participants, group));
  const targetsOf = (ids: number[]): number[] => {
    const links = ids.flatMap((id) => wiring.linksOf(id)).filter(({ isInitiator }) => isInitiator);
    return [...new Set(links.map(({ peer }) => peer))].sort((a, b) => a - b);
  };
  // In a mesh each initiator reaches every target but itself, so any two of them reach all.
  if (pattern.uniformRandomTraffic ?? pattern.incastTraffic)
    return [{ initiators, targets: targetsOf(initiators.slice(0, 2)) }];
  return initiators.map((id) => ({ initiators: [id], targets: targetsOf([id]) }));
}

export function analyse(text: string): Analysis {
  const { config, draft: values, diagnostics } = readConfig(text);
  const patterns = values?.trafficPatterns ?? [];
  const ids = patternIds(patterns);
  const patternLabels = patterns.map((pattern, index) => ({
    id: ids[index] ?? 0,
    trafficType: trafficTypeOf(pattern),
  }));
  if (!config) return { values, patternLabels, diagnostics, overview: null, blocks: [] };
  const sized = atUsualSize(config);
  const overview = { ...overviewOf(sized), isExample: followersWanted(config) === undefined && !onlyNamedIn(config) };
  const group = followerIds(sized.groupSize);
  const blocks = config.trafficPatterns.map((pattern, index) =>
    blocksOf(pattern, group, overview.patterns[index]?.initiators ?? []),
  );
  return { values, patternLabels, diagnostics, overview, blocks };
}
