// A run's leader, as its follower sees it. There are two: ours, and one that has only the VerbsMarks service.
import type { FabricChoice, FabricSettings, Inventory } from '../../src-shared/model/hosts/inventory.ts';
import type { ProbeOrders } from '../../src-shared/model/probes/probes.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { Init } from '../../src-shared/wire/codec.ts';
import type {
  Assignment,
  Burst,
  Endpoint,
  Follower,
  FollowerMemory,
  FollowerPlan,
  LiveSample,
  Readiness,
  Start,
} from '../../src-shared/wire/generated/messages.ts';
import type { Traffic, TrafficReport } from '../traffic/traffic.ts';
import type { CallOptions, LeaderLine } from './client.ts';
import type { Heartbeat } from './heartbeat.ts';

/** A follower that has its place in a quorum. */
export interface QuorumMember {
  client: LeaderLine;
  self: Follower;
  /** A leader that launched this follower names only itself here, and its peers in its orders. */
  group: readonly Follower[];
  settings: FabricSettings;
  /** Still being taken when the follower joins. */
  inventory: Promise<Inventory>;
  /** The digest of the one that the leader has. */
  knownInventory?: string;
  memory: FollowerMemory;
  /** For calls that the leader holds. The run's end cuts them short. */
  held: Required<CallOptions>;
  /** Those that the leader has not yet been told. */
  warnings: Problem[];
  nowNs: () => number;
  warn(warning: Problem): void;
  abort(reason: Problem): void;
}

export interface Orders
  extends Pick<
    Assignment,
    'seed' | 'pathPeerIds' | 'peers' | 'clockGroups' | 'followersOnHost' | 'coresTakenOnHost' | 'busyThreads'
  > {
  plan: FollowerPlan;
  choice: FabricChoice;
  /** The same for every follower, since the sinks of a READ incast take turns by working out the same schedule. */
  scheduleSeed: number;
  /** The sources of a WRITE incast work it out too, in place of asking, so that they can go on while the leader is silent. */
  schedulesOwnBursts?: boolean;
  /** Undefined under a leader that takes no probe values. */
  probes: ProbeOrders | undefined;
}

/** In the order of a run. */
export interface Leader {
  readonly heartbeat: Heartbeat;
  orders(): Promise<Orders>;
  /** Gives our ends of the connections, and resolves to the peers'. */
  exchange(own: Endpoint[]): Promise<Endpoint[]>;
  /** Resolves once the peers of path tests and clock comparisons can receive. */
  meetConnected(): Promise<void>;
  grantBursts(patternId: number, untilNs: number): Promise<Burst[]>;
  /** Resolves to the start instant, or with none when it is time. */
  awaitStart(readiness: Init<Readiness>): Promise<Start | undefined>;
  sendLive(sample: Init<Omit<LiveSample, 'followerId'>>): void;
  /** Watches the traffic until this follower's figures are final. */
  awaitEnd(traffic: Traffic): Promise<void>;
  /** At any point of the run, but only once. Rejects if the leader answers that the run failed. */
  report(measured: TrafficReport | undefined, problem: Problem | undefined, wait: CallOptions): Promise<void>;
  close(): void;
}
