// Results by queue pair, and what follows from knowing each one's peer.
import { entryOf, groupBy } from '../../../src-shared/common/collections.ts';
import type { Flow, QueuePairRow } from '../../../src-shared/model/runs/history.ts';
import { arrivedWhole } from '../../../src-shared/model/runs/loss.ts';
import type { PartRecord, RunRecord } from '../../../src-shared/model/runs/record.ts';
import { operationNames } from '../../../src-shared/rdma/traffic/operations.ts';
import { type PatternPlan, type PerQueuePairResult, RdmaOp } from '../../../src-shared/wire/generated/messages.ts';
import type { Many } from '../../storage/pace.ts';
import { reportedLatency, reportedRates } from './parts.ts';
import { windowOf } from './totals.ts';

export interface QueuePairSource {
  queuePairs(followerId: number, patternId: number): Iterable<PerQueuePairResult>;
  /** The follower's plan, without the patterns whose numbering of queue pairs is not known. */
  patternsOf(followerId: number): readonly PatternPlan[];
}

export function* queuePairRows(record: RunRecord, source: QueuePairSource): Generator<QueuePairRow> {
  for (const [followerId, parts] of groupBy(record.parts, (part) => part.followerId)) {
    const planned = source.patternsOf(followerId);
    for (const { patternId, latencies } of parts) {
      const ends = planned.find((pattern) => pattern.patternId === patternId)?.queuePairs ?? [];
      const peers = new Map(ends.map(({ queuePairId, peerId }) => [queuePairId, peerId]));
      for (const { queuePairId, perOpTypeSizeResults } of source.queuePairs(followerId, patternId)) {
        for (const { opCode, opSize, numSuccessfulOps, throughput, latency } of perOpTypeSizeResults) {
          yield {
            followerId,
            patternId,
            queuePairId,
            peerId: peers.get(queuePairId) ?? null,
            operation: operationNames[opCode] ?? 'UNKNOWN',
            sizeBytes: opSize,
            operations: numSuccessfulOps,
            ...reportedRates(throughput, numSuccessfulOps),
            measure: latencies[0]?.measure ?? 'unstated',
            ...reportedLatency(latency),
          };
        }
      }
    }
  }
}

function isRead({ operation }: { operation: string }): boolean {
  return operation === operationNames[RdmaOp.RDMA_OP_READ];
}

/** Which way a row's payload went. */
export function endsOf(row: QueuePairRow, peerId: number): [senderId: number, receiverId: number] {
  return isRead(row) ? [peerId, row.followerId] : [row.followerId, peerId];
}

export async function flowsOf(record: RunRecord, rows: Many<QueuePairRow>): Promise<Flow[]> {
  const windows = new Map(record.patterns.map(({ id, totals }) => [id, totals?.windowNs]));
  const flows = new Map<string, Flow>();
  for await (const row of rows) {
    const { patternId, peerId } = row;
    const windowNs = windows.get(patternId);
    if (peerId === null || !windowNs) continue;
    const [senderId, receiverId] = endsOf(row, peerId);
    const make = () => ({ patternId, senderId, receiverId, bytes: 0, gbps: 0 });
    const flow = entryOf(flows, `${patternId}/${senderId}/${receiverId}`, make);
    flow.bytes += row.operations * row.sizeBytes;
    flow.gbps = (flow.bytes * 8) / windowNs;
  }
  return [...flows.values()];
}

interface Port {
  sentBytes: number;
  receivedBytes: number;
  /** Whose traffic passed through it. */
  parts: Set<PartRecord>;
}

/** Adds up the payload through each follower's port, which in an incast is busiest at one that initiates nothing. */
export class PortLoads {
  private readonly ports = new Map<number, Port>();
  private readonly parts: Map<string, PartRecord>;
  private readonly tracedBytes = new Map<PartRecord, number>();

  constructor(private readonly record: RunRecord) {
    this.parts = new Map(record.parts.map((part) => [`${part.followerId}/${part.patternId}`, part]));
  }

  add(row: QueuePairRow): void {
    const part = this.parts.get(`${row.followerId}/${row.patternId}`);
    if (!part || row.peerId === null) return;
    const bytes = row.operations * row.sizeBytes;
    const [senderId, receiverId] = endsOf(row, row.peerId);
    portOf(this.ports, senderId, part).sentBytes += bytes;
    portOf(this.ports, receiverId, part).receivedBytes += bytes;
    this.tracedBytes.set(part, (this.tracedBytes.get(part) ?? 0) + bytes);
  }

  /** The record with each follower's load. Unless every byte's peer is known, only initiators get their share. */
  applied(): RunRecord {
    const { record } = this;
    const traced = record.parts.every((part) => (this.tracedBytes.get(part) ?? 0) === part.bytes);
    const ports = traced ? this.ports : ownTraffic(record.parts);
    // Senders' counts say what arrived only where nothing was lost.
    const lossy = record.patterns.filter((pattern) => !arrivedWhole(pattern));
    const mayHaveLost = ({ patternId }: PartRecord) => lossy.some(({ id }) => id === patternId);
    const followers = record.followers.map((follower) => {
      const port = ports.get(follower.id);
      const { windowNs } = windowOf([...(port?.parts ?? [])]);
      if (!port || windowNs === 0) return follower;
      const sentGbps = (port.sentBytes * 8) / windowNs;
      const unsure = port.receivedBytes > 0 && [...port.parts].some(mayHaveLost);
      const receivedGbps = unsure ? null : (port.receivedBytes * 8) / windowNs;
      const ceilingGbps = follower.choice?.ceilingGbps;
      const ceilingShare = ceilingGbps && receivedGbps !== null ? Math.max(sentGbps, receivedGbps) / ceilingGbps : null;
      return { ...follower, ...(traced && { sentGbps, receivedGbps }), ceilingShare };
    });
    return { ...record, followers };
  }
}

function portOf(ports: Map<number, Port>, followerId: number, part: PartRecord): Port {
  const port = entryOf(ports, followerId, () => ({ sentBytes: 0, receivedBytes: 0, parts: new Set<PartRecord>() }));
  port.parts.add(part);
  return port;
}

function ownTraffic(parts: readonly PartRecord[]): Map<number, Port> {
  const ports = new Map<number, Port>();
  for (const part of parts) {
    for (const row of part.byOperation) {
      const direction = isRead(row) ? 'receivedBytes' : 'sentBytes';
      portOf(ports, part.followerId, part)[direction] += (row.operations ?? 0) * row.sizeBytes;
    }
  }
  return ports;
}
