import { formatBytes } from '../../../../src-shared/common/units.ts';
import type { PatternOverview } from '../../../../src-shared/model/experiment/overview.ts';
import { collectiveTitle } from '../../../../src-shared/presentation/collective-facts.ts';
import { operationNames } from '../../../../src-shared/rdma/traffic/operations.ts';
import { TrafficType } from '../../../../src-shared/wire/generated/messages.ts';

type PatternKind = Pick<PatternOverview, 'trafficType' | 'isShaped'> & { collective?: object | null };

export const trafficTitles: Record<TrafficType, string> = {
  [TrafficType.TRAFFIC_TYPE_UNKNOWN]: 'No traffic',
  [TrafficType.TRAFFIC_TYPE_EXPLICIT]: 'Explicit flows',
  [TrafficType.TRAFFIC_TYPE_UNIFORM_RANDOM]: 'Uniform random',
  [TrafficType.TRAFFIC_TYPE_INCAST]: 'Incast',
  [TrafficType.TRAFFIC_TYPE_PINGPONG]: 'Ping-pong',
  [TrafficType.TRAFFIC_TYPE_BANDWIDTH]: 'Bandwidth',
};

/** VerbsMarks has no type for a collective or a shape, so theirs is only the nearest. */
export function patternTitle({ trafficType, collective, isShaped }: PatternKind): string {
  if (collective) return 'Collective';
  return isShaped ? 'Over hosts' : trafficTitles[trafficType];
}

export function describeMix({ mix, collective }: PatternOverview): string {
  if (collective) return collectiveTitle(collective);
  return mix.map(({ op, sizeBytes }) => `${operationNames[op]} ${formatBytes(sizeBytes)}`).join(', ');
}

/** The number of queue pairs in a flow, if it is the same in all. */
export function commonQueuePairs({ flows }: PatternOverview): number | undefined {
  const count = flows?.[0]?.queuePairs;
  return flows?.every(({ queuePairs }) => queuePairs === count) ? count : undefined;
}
