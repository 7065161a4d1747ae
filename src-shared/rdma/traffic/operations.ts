import { sumOf } from '../../common/collections.ts';
import { MessageSizeDistributionType, RdmaOp, type TrafficCharacteristics } from '../../wire/generated/messages.ts';

export const operationNames: Record<RdmaOp, string> = {
  [RdmaOp.RDMA_OP_UNKNOWN]: 'UNKNOWN',
  [RdmaOp.RDMA_OP_SEND_RECEIVE]: 'SEND',
  [RdmaOp.RDMA_OP_READ]: 'READ',
  [RdmaOp.RDMA_OP_WRITE]: 'WRITE',
  [RdmaOp.RDMA_OP_SEND_WITH_IMMEDIATE_RECEIVE]: 'SEND_IMM',
  [RdmaOp.RDMA_OP_WRITE_IMMEDIATE]: 'WRITE_IMM',
};

export function isSend(op: RdmaOp): boolean {
  return op === RdmaOp.RDMA_OP_SEND_RECEIVE || op === RdmaOp.RDMA_OP_SEND_WITH_IMMEDIATE_RECEIVE;
}

export function isWrite(op: RdmaOp): boolean {
  return op === RdmaOp.RDMA_OP_WRITE || op === RdmaOp.RDMA_OP_WRITE_IMMEDIATE;
}

export function consumesReceive(op: RdmaOp): boolean {
  return isSend(op) || op === RdmaOp.RDMA_OP_WRITE_IMMEDIATE;
}

export interface MixEntry {
  op: RdmaOp;
  sizeBytes: number;
  /** Its part of the operations, by count. A mix's shares add up to 1. */
  share: number;
}

/** What one follower posts, or with no id what anyone may. Entries of one operation and size are joined. */
export function operationMix(traffic: TrafficCharacteristics | null, followerId?: number): MixEntry[] {
  if (!traffic) return [];
  const byOps = traffic.messageSizeDistributionType === MessageSizeDistributionType.MESSAGE_SIZE_DISTRIBUTION_BY_OPS;
  const ratios = traffic.opRatio.filter(
    ({ ratio, initiators }) =>
      ratio > 0 && (followerId === undefined || initiators.length === 0 || initiators.includes(followerId)),
  );
  const total = sumOf(ratios, ({ ratio }) => ratio);
  const mix: MixEntry[] = [];
  for (const { opCode: op, ratio, opSize } of ratios) {
    const sizeBytes = byOps ? opSize : (traffic.sizeDistributionParamsInBytes?.mean ?? 0);
    const twin = mix.find((entry) => entry.op === op && entry.sizeBytes === sizeBytes);
    if (twin) twin.share += ratio / total;
    else mix.push({ op, sizeBytes, share: ratio / total });
  }
  return mix;
}

/** The mean gap between operations at which a mix carries the given load. */
export function meanIntervalNs(mix: readonly MixEntry[], offeredGbps: number): number {
  return (sumOf(mix, ({ sizeBytes, share }) => sizeBytes * share) * 8) / offeredGbps;
}
