// The ports under test and what has been learnt of them, which the questions share.
import { entryOf, groupBy } from '../../../../src-shared/common/collections.ts';
import { deriveSeed } from '../../../../src-shared/common/seeds.ts';
import type {
  CheckMember,
  CheckPath,
  Direction,
  Flow,
  Metric,
  PortFigures,
  Suspect,
} from '../../../../src-shared/model/fabric/check.ts';
import { type Rail, railsIn } from '../../../../src-shared/model/fabric/figures.ts';
import { LARGEST_FLOW_LABEL } from '../../../../src-shared/rdma/traffic/flow-labels.ts';
import type { Study } from '../../study.ts';
import type { Bench, Outcome, Round } from '../bench.ts';

const QUEUE_PAIRS = 8;
/** A bond fills only if some QP joins each cable of one end to each cable of the other. */
const QUEUE_PAIRS_PER_BONDED_CABLE = 16;
/** After this many paths have failed under load, and none has worked, a port's others are not tried. */
const MOST_FAILURES = 3;

export function queuePairsBetween(one: CheckMember, other: CheckMember): number {
  const cables = Math.max(one.cables ?? 1, other.cables ?? 1);
  return cables > 1 ? cables * QUEUE_PAIRS_PER_BONDED_CABLE : QUEUE_PAIRS;
}

export type Side = 'from' | 'to';
export const SIDES = ['from', 'to'] as const;
export const otherSide = (side: Side): Side => (side === 'from' ? 'to' : 'from');
export const pathOf = (id: number, side: Side, other: number): Direction =>
  side === 'from' ? { from: id, to: other } : { from: other, to: id };

export const aloneFigure = { from: 'sendGbps', to: 'receiveGbps' } as const;
export const togetherFigure = { from: 'sendTogetherGbps', to: 'receiveTogetherGbps' } as const;

export interface Limits {
  /** A port, a host or a path is slow below this share of what sound ones carry. */
  leastShare: number;
  /** A whole rail is slow below this share of what its links allow. */
  leastShareOfCeiling: number;
  /** A group is slow below this share of what other groups' uplinks carry. */
  leastGroupShare: number;
  /** Of the groups' uplinks, where it is stated: 2 for 2:1. */
  oversubscription: number | null;
}

export const USUAL_LIMITS: Limits = {
  leastShare: 0.9,
  leastShareOfCeiling: 0.8,
  leastGroupShare: 0.85,
  oversubscription: null,
};

/** What one question found. */
export interface Answer {
  suspects: Suspect[];
  /** What stood out, and was neither confirmed nor cleared, with the ports that it leaves in doubt. */
  unsettled: { what: string; members: number[] }[];
  notes: string[];
  /** What a verdict does not cover, in words that read on from "leaving out". */
  leftOut: string[];
}

export const emptyAnswer = (): Answer => ({ suspects: [], unsettled: [], notes: [], leftOut: [] });

export type MeasuredFlow = Flow & Outcome;

export interface FabricSetting {
  /** Their groups and figures are filled in as they become known. */
  members: CheckMember[];
  bench: Bench;
  seed: number;
  limits: Limits;
  /** Gets the paths that are new or have changed. */
  onPaths?: (paths: readonly CheckPath[]) => Promise<void>;
}

export class Fabric {
  readonly members: readonly CheckMember[];
  readonly bench: Bench;
  readonly limits: Limits;
  readonly rails: readonly Pick<Rail, 'number' | 'ids' | 'ceilingGbps'>[];
  /** Those within a rail that were measured or are broken. */
  readonly paths: CheckPath[] = [];
  /** By rail: what a sound port carries where nothing contends. */
  readonly standards = new Map<number, number>();
  /** The rounds between neighbours, in which every adapter of a host sent or received at once. */
  readonly neighbourRounds: MeasuredFlow[][] = [];
  /** The ports that are slow by themselves, and those that are slow beside their host's others. */
  readonly slowAlone = { from: new Set<number>(), to: new Set<number>() };
  readonly slowTogether = { from: new Set<number>(), to: new Set<number>() };
  /** The ports that reach no other. */
  readonly cutOff = new Set<number>();
  areGroupsInferred = false;
  private readonly known = new Map<number, CheckPath>();
  private readonly changed = new Set<CheckPath>();
  private readonly failures = { from: new Map<number, number>(), to: new Map<number, number>() };
  private readonly isOneHost: boolean;
  private draws = 0;

  constructor(private readonly setting: FabricSetting) {
    ({ members: this.members, bench: this.bench, limits: this.limits } = setting);
    this.rails = railsIn({ members: this.members, paths: [] });
    this.isOneHost = groupBy(this.members, ({ host }) => host).size === 1;
  }

  port(id: number): CheckMember {
    return this.members[id] as CheckMember;
  }

  /** On a single host, its followers stand in for hosts. */
  hostOf(id: number): string {
    return this.isOneHost ? this.port(id).alias : this.port(id).host;
  }

  railOf(id: number): Fabric['rails'][number] {
    return this.rails.find(({ number }) => number === this.port(id).rail) as Fabric['rails'][number];
  }

  /** A group has one leaf for each rail. */
  leafOf(id: number): string {
    return `${this.port(id).rail} ${this.port(id).group ?? ''}`;
  }

  isInOneGroup({ from, to }: Direction): boolean {
    const { group } = this.port(from);
    return group !== undefined && group === this.port(to).group;
  }

  figuresOf(id: number): PortFigures {
    return (this.port(id).figures ??= {
      sendGbps: null,
      receiveGbps: null,
      sendTogetherGbps: null,
      receiveTogetherGbps: null,
      latencyNs: null,
    });
  }

  standardOf(id: number): number | undefined {
    return this.standards.get(this.port(id).rail);
  }

  usable(ids: readonly number[]): number[] {
    return ids.filter((id) => this.bench.has(id) && !this.cutOff.has(id));
  }

  draw(): number {
    return deriveSeed(this.setting.seed, this.draws++);
  }

  /** With flow labels that no earlier flow had. */
  flow({ from, to }: Direction): Flow {
    const queuePairs = queuePairsBetween(this.port(from), this.port(to));
    return { from, to, queuePairs, label: 1 + (this.draw() % LARGEST_FLOW_LABEL) };
  }

  pathAt(path: Direction): CheckPath | undefined {
    return this.known.get(path.from * this.members.length + path.to);
  }

  /** Whether it is worth measuring. A ping-pong needs the way back too. */
  works(path: Direction, metric: Metric = 'bandwidth'): boolean {
    const isHopeless = (side: Side): boolean =>
      this.cutOff.has(path[side]) ||
      ((this.failures[side].get(path[side]) ?? 0) >= MOST_FAILURES && !this.figuresOf(path[side])[aloneFigure[side]]);
    if ((this.pathAt(path)?.state ?? 'ok') !== 'ok' || SIDES.some(isHopeless)) return false;
    return metric === 'bandwidth' || this.works({ from: path.to, to: path.from });
  }

  note({ from, to }: Direction, change: Partial<CheckPath>): void {
    const path = entryOf(this.known, from * this.members.length + to, () => {
      const added: CheckPath = { from, to, state: 'ok', error: null, gbps: null, latencyNs: null, latencyP99Ns: null };
      this.paths.push(added);
      return added;
    });
    this.changed.add(Object.assign(path, change));
  }

  async keepPaths(): Promise<void> {
    const paths = [...this.changed];
    this.changed.clear();
    if (paths.length > 0) await this.setting.onPaths?.(paths);
  }

  async *measure(round: Round): Study<MeasuredFlow[]> {
    if (round.flows.length === 0) return [];
    const outcomes = yield* this.bench.measure(round);
    const measured = round.flows.map((flow, index) => ({ ...flow, ...(outcomes[index] as Outcome) }));
    for (const flow of measured) {
      if (!flow.error || this.port(flow.from).rail !== this.port(flow.to).rail) continue;
      this.note(flow, { state: 'fails', error: flow.error });
      for (const side of SIDES) this.failures[side].set(flow[side], (this.failures[side].get(flow[side]) ?? 0) + 1);
    }
    await this.keepPaths();
    return measured;
  }

  /** Measures those of these paths that have not been, and keeps their figures. */
  async *measurePaths(activity: string, metric: Metric, paths: readonly Direction[]): Study<MeasuredFlow[]> {
    const isDone = (path: Direction): boolean =>
      Boolean(this.pathAt(path)?.[metric === 'bandwidth' ? 'gbps' : 'latencyNs']);
    const flows = paths.filter((path) => this.works(path, metric) && !isDone(path)).map((path) => this.flow(path));
    const measured = (yield* this.measure({ activity, metric, flows })).filter((one) => !one.isUntried && !one.error);
    for (const { figure, p99Ns = null, ...path } of measured)
      this.note(path, metric === 'bandwidth' ? { gbps: figure } : { latencyNs: figure, latencyP99Ns: p99Ns });
    await this.keepPaths();
    return measured;
  }

  /** The paths between a port, at this side, and others of its rail: those of its group first, and then the nearest. */
  pathsFrom(id: number, side: Side, metric: Metric, isFit: (other: number) => boolean): Direction[] {
    const distanceOf = (path: Direction): number =>
      Math.abs(path.from - path.to) + (this.isInOneGroup(path) ? 0 : this.members.length);
    return this.usable(this.railOf(id).ids)
      .filter((other) => other !== id && isFit(other))
      .map((other) => pathOf(id, side, other))
      .filter((path) => this.works(path, metric))
      .sort((a, b) => distanceOf(a) - distanceOf(b));
  }
}
