// A collective decides its own operations and pace, so most of a pattern's fields have no place in one.

import { formatCount } from '../../../src-shared/common/units.ts';
import {
  type Characteristics,
  type CollectiveTraffic,
  type TrafficPattern,
  Transport,
} from '../../../src-shared/wire/generated/messages.ts';
import { typeOf } from '../../../src-shared/wire/reflection.ts';
import { limits } from '../limits.ts';
import { snakeName } from '../syntax/fields.ts';
import type { Roster } from './followers.ts';
import { checkTimes } from './load.ts';
import { checkConnection } from './operations.ts';
import type { Place } from './place.ts';

const PATTERN_FIELDS: readonly (keyof TrafficPattern)[] = [
  'globalTrafficId',
  'participants',
  'trafficCharacteristics',
  'connectionType',
  'outstandingPerQp',
  'validateOpBuffers',
  'collectiveTraffic',
  'completionQueuePolicy',
  'metricsCollection',
];
const TRAFFIC_FIELDS: readonly (keyof Characteristics)[] = [
  'messageSizeDistributionType',
  'delayTime',
  'experimentTime',
  'bufferTime',
  'trafficClass',
  'firstFlowLabel',
  'minRnrTimer',
  'timeout',
];
const INSTEAD: Record<string, string> = {
  opRatio: 'Its chunks are WRITEs with immediate data.',
  sizeDistributionParamsInBytes: 'Its size is size_bytes, in collective_traffic.',
  closedLoopMaxOutstanding: 'Its chunks in flight are outstanding_per_qp.',
  overrideQueueDepth: 'Its chunks in flight are outstanding_per_qp.',
  maxOpsToInitiate: 'Its count is iterations, in collective_traffic.',
};

/** By the schema, so that a field that is added later is refused until the collective honours it. */
function refuseOthers(
  place: Place,
  type: 'TrafficPattern' | 'Characteristics',
  message: object,
  used: readonly string[],
): void {
  for (const field of typeOf(type).fieldsArray) {
    const value: unknown = Reflect.get(message, field.name);
    const isGiven = Array.isArray(value) ? value.length > 0 : field.partOf ? value !== undefined : Boolean(value);
    if (!isGiven || used.includes(field.name)) continue;
    place
      .at(snakeName(field))
      .error(`A collective has no ${snakeName(field)}. ${INSTEAD[field.name] ?? 'Leave it out.'}`);
  }
}

export function checkCollective(place: Place, pattern: TrafficPattern, own: CollectiveTraffic, roster: Roster): void {
  const at = (name: string): Place => place.at('collective_traffic', name);
  if (roster.ids.length < 2) place.at('collective_traffic').error('A collective needs two participants or more.');
  if (own.sizeBytes === 0) at('size_bytes').error('This collective has no size. Add size_bytes: 33554432.');
  else if (at('size_bytes').within(own.sizeBytes, 1, limits.collectiveBytes) && own.chunkBytes > 0) {
    if (own.sizeBytes / own.chunkBytes > limits.collectiveChunks)
      at('chunk_bytes').error(
        `This cuts the array into over ${formatCount(limits.collectiveChunks)} chunks. Raise chunk_bytes.`,
      );
  }
  at('chunk_bytes').within(own.chunkBytes, 0, limits.messageBytes);
  at('qps_per_flow').within(own.qpsPerFlow, 0, limits.queuePairsInFollower);
  at('iterations').within(own.iterations, 0);
  place.at('outstanding_per_qp').within(pattern.outstandingPerQp ?? 1, 1, limits.queueDepth);
  if (pattern.connectionType !== Transport.CONNECTION_TYPE_RC)
    place.at('connection_type').error('A collective needs CONNECTION_TYPE_RC.');
  if (pattern.metricsCollection?.enableTracing)
    place.at('metrics_collection', 'enable_tracing').error('A collective keeps no trace. Leave it out.');
  refuseOthers(place, 'TrafficPattern', pattern, PATTERN_FIELDS);

  const traffic = pattern.trafficCharacteristics;
  const trafficPlace = place.at('traffic_characteristics');
  if (!traffic) return trafficPlace.error('This pattern needs traffic_characteristics, with its experiment_time.');
  refuseOthers(trafficPlace, 'Characteristics', traffic, TRAFFIC_FIELDS);
  checkTimes(place, pattern, traffic);
  checkConnection(trafficPlace, traffic);
}
