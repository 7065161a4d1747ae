// What the followers on one machine take from each other: cores, their cgroup's CPU time, and memory.
import { groupBy, leastOf, sumOf } from '../../src-shared/common/collections.ts';
import type { FabricChoice, Inventory } from '../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { memoryShortage } from '../../src-shared/rdma/traffic/memory-shortage.ts';
import { pinnedCoresOf, threadsOf } from '../../src-shared/rdma/traffic/threads.ts';
import type { Assignment, FollowerMemory, FollowerPlan } from '../../src-shared/wire/generated/messages.ts';
import type { Plan } from '../experiment/plan.ts';

export interface HostMember {
  id: number;
  host: string;
  inventory: Inventory;
  /** Null from version 0.1.0. */
  memory: FollowerMemory | null;
}

export type CoreSharing = Pick<Assignment, 'followersOnHost' | 'coresTakenOnHost' | 'busyThreads'>;

const machineOf = ({ inventory }: HostMember): string => inventory.machineId;

/** A container sees no name for its cgroup. Pods on one machine differ in their network namespaces. */
function cgroupOf({ inventory }: HostMember): string {
  return [inventory.machineId, inventory.networkNamespace, inventory.cpuLimit, inventory.memoryLimitBytes].join(' ');
}

/** For the followers of one machine. Those on cores that have nothing in common are not in each other's way. */
function shareCores(
  members: readonly HostMember[],
  parts: readonly FollowerPlan[],
  choices: ReadonlyMap<number, FabricChoice | null>,
): [number, CoreSharing][] {
  const patternsOf = ({ id }: HostMember) => parts[id]?.patterns ?? [];
  const threadsIn = (some: readonly HostMember[]): number => sumOf(some.flatMap(patternsOf), threadsOf);
  const inCgroups = new Map([...groupBy(members, cgroupOf)].map(([cgroup, some]) => [cgroup, threadsIn(some)]));
  const nodeOf = ({ id }: HostMember): number | undefined => choices.get(id)?.numaNode;
  const places = [...groupBy(members, (member) => `${nodeOf(member)} ${member.inventory.cores.join()}`).values()].map(
    (some) => ({ some, node: nodeOf(some[0]), cores: new Set(some[0].inventory.cores), threads: threadsIn(some) }),
  );
  const pinned = new Map(members.map((member) => [member, patternsOf(member).flatMap(pinnedCoresOf)]));
  return places.flatMap(({ some, node }) => {
    const rivals = places.filter(({ cores }) => some[0].inventory.cores.some((core) => cores.has(core)));
    const onCores = sumOf(rivals, ({ threads }) => threads);
    const nearAdapter = sumOf(rivals, (rival) => (rival.node === node ? rival.threads : 0));
    return some.map((member): [number, CoreSharing] => {
      const others = pinned.get(member)?.length ? members.filter((other) => other !== member) : [];
      const sharing = {
        followersOnHost: members.length,
        coresTakenOnHost: [...new Set(others.flatMap((other) => pinned.get(other) ?? []))],
        busyThreads: { onCores, nearAdapter, inCgroup: inCgroups.get(cgroupOf(member)) ?? 0 },
      };
      return [member.id, sharing];
    });
  });
}

/** By follower id. */
export function coreSharingOf(
  members: readonly HostMember[],
  parts: readonly FollowerPlan[],
  choices: ReadonlyMap<number, FabricChoice | null>,
): Map<number, CoreSharing> {
  return new Map([...groupBy(members, machineOf).values()].flatMap((some) => shareCores(some, parts, choices)));
}

/** Followers allocate at the same time, so each by itself would find room. One that is alone checks for itself. */
export function memoryProblems(members: readonly HostMember[], plan: Plan): Problem[] {
  const shortageOf = (some: readonly HostMember[], room: Parameters<typeof memoryShortage>[1]): Problem | undefined => {
    if (some.length < 2) return undefined;
    const bufferBytes = sumOf(some, ({ id, memory }) => plan.bufferBytesOf(id, memory?.foreignSlots));
    const shortage = memoryShortage({ bufferBytes, followers: some.length }, room);
    return shortage && { ...shortage, host: some[0]?.host };
  };
  return [...groupBy(members, machineOf).values()].flatMap((onMachine) => {
    const availableBytes = leastOf(onMachine.flatMap(({ memory }) => memory?.availableBytes ?? []));
    return (
      shortageOf(onMachine, { availableBytes }) ??
      [...groupBy(onMachine, cgroupOf).values()].flatMap(
        (some) => shortageOf(some, { limitBytes: some[0].inventory.memoryLimitBytes }) ?? [],
      )
    );
  });
}
