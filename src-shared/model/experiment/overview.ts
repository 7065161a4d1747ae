import type { MixEntry } from '../../rdma/traffic/operations.ts';
import type { TrafficType } from '../../wire/generated/messages.ts';
import type { CollectiveRecord } from '../runs/collective.ts';

/** One direction between two followers. Flows that are listed twice are joined. */
export interface OverviewFlow {
  /** The follower that posts. A READ's data moves the other way. */
  initiator: number;
  target: number;
  queuePairs: number;
}

export interface PatternOverview {
  id: number;
  trafficType: TrafficType;
  /** Of a collective, which has no mix. */
  collective?: Pick<CollectiveRecord, 'operation' | 'sizeBytes'>;
  /** Its flows come from a shape over the hosts. */
  isShaped?: boolean;
  mix: MixEntry[];
  /** The followers that post, and all that have queue pairs. In a ping-pong only the pinging end is an initiator. */
  initiators: number[];
  members: number[];
  /** Null where there are too many to draw. */
  flows: OverviewFlow[] | null;
  /** Each has a queue pair at both its ends. */
  connections: number;
  delayNs: number;
  /** Comes before the window, and again after it. */
  bufferNs: number;
  experimentNs: number;
}

export interface FollowerOverview {
  id: number;
  /** From follower_alias_to_id. */
  alias: string | null;
  queuePairs: number;
  /** Message buffers. Where the device decides a queue's depth, 128 is assumed. */
  bufferBytes: number;
}

/** What an experiment will do and take, worked out without running it. */
export interface ExperimentOverview {
  /** The config leaves its size to the hosts, so the size here is only an example. */
  isExample?: boolean;
  plannedNs: number;
  /** Over the whole group. */
  queuePairs: number;
  bufferBytes: number;
  followers: FollowerOverview[];
  patterns: PatternOverview[];
}
