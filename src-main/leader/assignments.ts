// From the experiment and the followers' inventories to the plan, and to what each follower is told.

import { groupBy } from '../../src-shared/common/collections.ts';
import type { FabricChoice, FabricSettings, Inventory } from '../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { chooseFabric } from '../../src-shared/rdma/choice/choose-fabric.ts';
import { isWriteIncast } from '../../src-shared/rdma/traffic/incast.ts';
import { consumesReceive } from '../../src-shared/rdma/traffic/operations.ts';
import type { Assignment, ClockGroup, FollowerPlan } from '../../src-shared/wire/generated/messages.ts';
import type { Experiment } from '../experiment/experiment.ts';
import { type Plan, planExperiment } from '../experiment/plan.ts';
import { beyondVerbsMarks } from '../experiment/verbsmarks.ts';
import { preflightWarnings } from '../hosts/diagnosis/preflight.ts';
import { limitsOfFollowers } from './follower-limits.ts';
import type { FollowerIdentity } from './run-events.ts';

/** A follower that has the VerbsLab service. */
export interface Introduced extends FollowerIdentity {
  version: string;
  planVersion: number;
  inventory: Inventory;
  settings: FabricSettings;
}

export interface PlanningInputs {
  experiment: Experiment;
  followers: readonly FollowerIdentity[];
  introduced: readonly Introduced[];
  seed: number;
  launched: boolean;
  pathPeersOf: ((followerId: number) => number[]) | undefined;
}

export interface PlannedRun {
  plan: Plan;
  /** By follower id. */
  parts: FollowerPlan[];
  /** For the followers that introduced themselves, like the next. */
  choices: Map<number, FabricChoice | null>;
  assignments: Map<number, Assignment>;
  clockGroups: ClockGroup[];
  problems: Problem[];
  warnings: Problem[];
}

function pinnedCoresOf({ patterns }: FollowerPlan): number[] {
  return patterns.flatMap(({ pinning, queuePairs, operations }) => {
    if (!pinning) return [];
    if (queuePairs.some(({ isInitiator }) => isInitiator)) return [pinning.cpuToPinPoller, pinning.cpuToPinPoster];
    return operations.some(({ op }) => consumesReceive(op)) ? [pinning.cpuToPinPoller] : [];
  });
}

function clockGroupsOf(parts: readonly FollowerPlan[]): ClockGroup[] {
  const incasts = parts.flatMap(({ patterns }) => patterns.filter(isWriteIncast));
  return [...groupBy(incasts, (part) => part.patternId)].map(([patternId, members]) => {
    const memberIds = members.map(({ followerId }) => followerId);
    const referenceId = members[0].incast?.sinkIds.find((sink) => memberIds.includes(sink)) ?? members[0].followerId;
    return { patternId, referenceId, memberIds };
  });
}

/** Each kind of port has rails of its own, and a config may still join two of them. */
function flowsBetweenKinds(
  members: readonly (Introduced & { choice: FabricChoice })[],
  parts: readonly FollowerPlan[],
): Problem[] {
  const kindOf = ({ linkLayer, address }: FabricChoice): string =>
    linkLayer === 'ethernet'
      ? `RoCE over ${address.includes(':') ? 'IPv6' : 'IPv4'}`
      : linkLayer === 'tcp'
        ? 'tcp'
        : 'InfiniBand';
  const ends = new Map(members.map(({ id, alias, choice }) => [id, { alias, kind: kindOf(choice) }]));
  if (groupBy(ends.values(), ({ kind }) => kind).size < 2) return [];
  for (const [id, from] of ends) {
    for (const { peerId } of parts[id]?.patterns.flatMap(({ queuePairs }) => queuePairs) ?? []) {
      const to = ends.get(peerId);
      if (!to || to.kind === from.kind) continue;
      const message = `The config has a flow between ${from.alias} (${from.kind}) and ${to.alias} (${to.kind}), which cannot reach each other.`;
      const remedy = 'Keep each flow on one kind of port, or use --device rails.';
      return [{ kind: 'device', code: 'flow-between-kinds', message, remedy }];
    }
  }
  return [];
}

export function planRun({
  experiment,
  followers,
  introduced,
  seed,
  launched,
  pathPeersOf,
}: PlanningInputs): PlannedRun {
  const plan = planExperiment(experiment);
  const parts = followers.map(({ id }) => plan.forFollower(id));
  const chosen = chooseFabric(introduced);
  const choices = new Map(introduced.map(({ id }, index) => [id, chosen.choices[index] ?? null]));
  const withChoices = introduced.flatMap((member) => {
    const choice = choices.get(member.id);
    return choice ? [{ ...member, choice }] : [];
  });
  const byId = new Map(introduced.map((member) => [member.id, member]));
  const clockGroups = clockGroupsOf(parts);
  const limits = limitsOfFollowers(
    beyondVerbsMarks(experiment),
    followers.map(({ id, alias }) => ({
      alias,
      planVersion: byId.get(id)?.planVersion,
      patterns: parts[id]?.patterns ?? [],
    })),
  );

  // Within one host there is no path to go wrong.
  const distantPeersOf = (self: Introduced): number[] => {
    const peers = parts[self.id]?.patterns.flatMap(({ queuePairs }) => queuePairs.map(({ peerId }) => peerId));
    return [...new Set(peers)].filter((id) => {
      const peer = byId.get(id);
      return peer && (peer.inventory.machineId !== self.inventory.machineId || (launched && peer.host !== self.host));
    });
  };
  const pathPeers = new Map(introduced.map((self) => [self.id, pathPeersOf?.(self.id) ?? distantPeersOf(self)]));
  const meetWhenConnected = clockGroups.length > 0 || [...pathPeers.values()].some((peers) => peers.length > 0);
  const onMachine = groupBy(introduced, ({ inventory }) => inventory.machineId);
  const pinned = parts.map(pinnedCoresOf);
  const takenBeside = (id: number, { machineId }: Inventory): number[] => {
    const others = pinned[id]?.length ? (onMachine.get(machineId) ?? []).filter((other) => other.id !== id) : [];
    return [...new Set(others.flatMap((other) => pinned[other.id] ?? []))];
  };
  const assignments = new Map(
    introduced.map(({ id, inventory, planVersion }): [number, Assignment] => [
      id,
      {
        plan: (planVersion > 0 && parts[id]) || null,
        seed,
        choiceJson: JSON.stringify(choices.get(id)),
        probeOrdersJson: '',
        meetWhenConnected,
        pathPeerIds: pathPeers.get(id) ?? [],
        clockGroups: clockGroups.filter(({ memberIds }) => memberIds.includes(id)),
        followersOnHost: onMachine.get(inventory.machineId)?.length ?? 1,
        coresTakenOnHost: takenBeside(id, inventory),
      },
    ]),
  );
  return {
    plan,
    parts,
    choices,
    assignments,
    clockGroups,
    problems: [...chosen.problems, ...flowsBetweenKinds(withChoices, parts), ...limits.problems],
    warnings: [...chosen.warnings, ...chosen.passedOver, ...preflightWarnings(withChoices), ...limits.warnings],
  };
}
