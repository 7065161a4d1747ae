import { sumOf } from '../../common/collections.ts';
import {
  type Characteristics,
  MessageSizeDistributionType,
  type Opcode,
  type PlannedOperation,
} from '../../wire/generated/messages.ts';
import { operationTraits } from './traits.ts';

export const operationNames = Object.fromEntries(
  Object.entries(operationTraits).map(([op, { name }]) => [op, name]),
) as Record<Opcode, string>;

export interface MixEntry {
  op: Opcode;
  sizeBytes: number;
  /** Its part of the operations, by count. A mix's shares add up to 1. */
  share: number;
}

/** The operations that are ever posted, each with its size. */
export function operationsOf(
  traffic: Pick<Characteristics, 'opRatio' | 'messageSizeDistributionType' | 'sizeDistributionParamsInBytes'> | null,
): PlannedOperation[] {
  if (!traffic) return [];
  const byOps = traffic.messageSizeDistributionType === MessageSizeDistributionType.MESSAGE_SIZE_DISTRIBUTION_BY_OPS;
  return traffic.opRatio
    .filter(({ ratio }) => ratio > 0)
    .map(({ opCode, ratio, opSize, initiators }) => ({
      op: opCode,
      sizeBytes: byOps ? opSize : (traffic.sizeDistributionParamsInBytes?.mean ?? 0),
      weight: ratio,
      initiatorIds: initiators,
    }));
}

/** What one follower posts, or with no id what anyone may. Entries of one operation and size are joined. */
export function mixOf(operations: readonly PlannedOperation[], followerId?: number): MixEntry[] {
  const posted = operations.filter(
    ({ initiatorIds }) => followerId === undefined || initiatorIds.length === 0 || initiatorIds.includes(followerId),
  );
  const total = sumOf(posted, ({ weight }) => weight);
  const mix: MixEntry[] = [];
  for (const { op, sizeBytes, weight } of posted) {
    const twin = mix.find((entry) => entry.op === op && entry.sizeBytes === sizeBytes);
    if (twin) twin.share += weight / total;
    else mix.push({ op, sizeBytes, share: weight / total });
  }
  return mix;
}

export function operationMix(traffic: Characteristics | null, followerId?: number): MixEntry[] {
  return mixOf(operationsOf(traffic), followerId);
}

/** The mean gap between operations at which a mix carries the given load. */
export function meanIntervalNs(mix: readonly MixEntry[], offeredGbps: number): number {
  return (sumOf(mix, ({ sizeBytes, share }) => sizeBytes * share) * 8) / offeredGbps;
}
