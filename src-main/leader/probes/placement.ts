// Which follower runs which probe. What several followers share is read by only the first of them.
import { groupBy } from '../../../src-shared/common/collections.ts';
import { type FabricChoice, TCP_DEVICE } from '../../../src-shared/model/hosts/inventory.ts';
import { metricOf } from '../../../src-shared/model/probes/metrics.ts';
import {
  causesOf,
  type ProbeOrder,
  type ProbeOrders,
  type ProbeRecord,
  type ProbeSource,
} from '../../../src-shared/model/probes/probes.ts';
import { type Candidate, selectHosts } from '../../experiment/probes/host-selection.ts';

export interface ProbedFollower extends Candidate {
  machineId: string;
  choice: FabricChoice;
}

/** A port, under the name of the first of the followers that use it. */
export interface SharedPort extends ProbeSource, Pick<ProbedFollower, 'alias' | 'machineId' | 'choice'> {
  followerIds: number[];
}

const hostOf = ({ host, machineId }: ProbedFollower): string => `${host} ${machineId}`;

function portKeyOf(follower: ProbedFollower): string {
  const { device, ibPort, address } = follower.choice;
  return `${hostOf(follower)} ${device} ${device === TCP_DEVICE ? address : ibPort}`;
}

function firstOfEach(followers: readonly ProbedFollower[], keyOf: typeof hostOf): ProbedFollower[] {
  return [...groupBy(followers, keyOf).values()].map(([first]) => first);
}

export class Placement {
  private readonly portsByFollower = new Map<number, SharedPort>();
  private readonly byId: Map<number, ProbedFollower>;
  private readonly portsByHost: Map<string, ProbedFollower[]>;
  private readonly reach = new WeakMap<ProbeRecord, { ids: Set<number>; hosts: Set<string> }>();

  /** In the order of their ids. */
  constructor(readonly followers: readonly ProbedFollower[]) {
    this.byId = new Map(followers.map((follower) => [follower.id, follower]));
    this.portsByHost = groupBy(firstOfEach(followers, portKeyOf), hostOf);
    for (const sharers of groupBy(followers, portKeyOf).values()) {
      const [{ alias, machineId, choice }] = sharers;
      const followerIds = sharers.map(({ id }) => id);
      const port = { ...this.sourceOf(sharers[0], 'port'), alias, machineId, choice, followerIds };
      for (const id of followerIds) this.portsByFollower.set(id, port);
    }
  }

  portOf(followerId: number): SharedPort | undefined {
    return this.portsByFollower.get(followerId);
  }

  sourcesFor({ metric, hosts }: Pick<ProbeRecord, 'metric' | 'hosts'>): {
    sources: ProbeSource[];
    unmatched: string[];
  } {
    const { chosen, unmatched } = selectHosts(hosts, this.followers);
    return { sources: this.sourcesAmong(chosen, metricOf(metric)?.scope), unmatched };
  }

  runsOnHostOf(probe: ProbeRecord, followerId: number): boolean {
    const follower = this.byId.get(followerId);
    return follower !== undefined && this.reachOf(probe).hosts.has(hostOf(follower));
  }

  ordersFor(followerId: number, probes: ReadonlyMap<string, ProbeRecord>): ProbeOrders {
    const reports = (probe: ProbeRecord): boolean => this.reachOf(probe).ids.has(followerId);
    const needed = new Set([...probes.values()].filter(reports));
    // A set's iterator also visits what is added meanwhile, and so the causes of causes.
    for (const probe of needed) {
      for (const cause of causesOf(probe).flatMap((name) => probes.get(name) ?? []))
        if (this.runsOnHostOf(cause, followerId)) needed.add(cause);
    }
    const orderFor = (record: ProbeRecord): ProbeOrder => {
      const { number: _number, unit: _unit, sources: _sources, fromNs, ...probe } = record;
      return { probe, fromNs, reports: reports(record) };
    };
    const follower = this.byId.get(followerId);
    const ports = (follower && this.portsByHost.get(hostOf(follower))) ?? [];
    return {
      orders: [...needed].map(orderFor),
      watchesErrors: ports.some(({ id }) => id === followerId),
      isFirstOnHost: ports[0]?.id === followerId,
    };
  }

  private sourcesAmong(followers: readonly ProbedFollower[], scope: 'host' | 'port' | undefined): ProbeSource[] {
    return firstOfEach(followers, scope === 'host' ? hostOf : portKeyOf).map((one) => this.sourceOf(one, scope));
  }

  private sourceOf(follower: ProbedFollower, scope: 'host' | 'port' | undefined): ProbeSource {
    const isOneOfSeveral = scope !== 'host' && this.portsByHost.get(hostOf(follower))?.length !== 1;
    return { followerId: follower.id, label: isOneOfSeveral ? follower.alias : follower.host };
  }

  private reachOf(probe: ProbeRecord): { ids: Set<number>; hosts: Set<string> } {
    const known = this.reach.get(probe);
    if (known) return known;
    const ids = new Set(probe.sources.map(({ followerId }) => followerId));
    const reach = { ids, hosts: new Set(this.followers.filter(({ id }) => ids.has(id)).map(hostOf)) };
    this.reach.set(probe, reach);
    return reach;
  }
}
