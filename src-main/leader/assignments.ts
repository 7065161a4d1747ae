// From the experiment and the followers' inventories to the plan, and to what each follower is told.

import { groupBy } from '../../src-shared/common/collections.ts';
import type { FabricChoice, FabricSettings } from '../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { chooseFabric } from '../../src-shared/rdma/choice/choose-fabric.ts';
import { keepChoices } from '../../src-shared/rdma/choice/keep-choices.ts';
import { isWriteIncast } from '../../src-shared/rdma/traffic/incast.ts';
import type { Assignment, ClockGroup, Follower, FollowerPlan } from '../../src-shared/wire/generated/messages.ts';
import type { Experiment } from '../experiment/experiment.ts';
import { type Plan, planExperiment } from '../experiment/plan.ts';
import { beyondVerbsMarks } from '../experiment/verbsmarks.ts';
import { preflightWarnings } from '../hosts/diagnosis/preflight.ts';
import { refuseUnfitShapes } from './coverage.ts';
import { limitsOfFollowers } from './follower-limits.ts';
import { type CoreSharing, coreSharingOf, type HostMember, memoryProblems } from './host-sharing.ts';
import { unfitMemory } from './memory-limits.ts';
import { asFollower } from './roster.ts';
import type { FollowerIdentity } from './run-events.ts';

/** A follower that has the VerbsLab service. */
export interface Introduced extends FollowerIdentity, HostMember {
  version: string;
  planVersion: number;
  settings: FabricSettings;
}

export interface PlanningInputs {
  experiment: Experiment;
  followers: readonly FollowerIdentity[];
  introduced: readonly Introduced[];
  seed: number;
  launched: boolean;
  /** See `RunRequest.choices`. */
  given?: readonly FabricChoice[];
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
  const kindOf = ({ linkLayer, address, iwarp }: FabricChoice): string =>
    linkLayer === 'ethernet'
      ? `${iwarp ? 'iWARP' : 'RoCE'} over ${address.includes(':') ? 'IPv6' : 'IPv4'}`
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
  given,
  pathPeersOf,
}: PlanningInputs): PlannedRun {
  const byId = new Map(introduced.map((member) => [member.id, member]));
  const chosen = given ? keepChoices(introduced, given) : chooseFabric(introduced);
  const choices = new Map(introduced.map(({ id }, index) => [id, chosen.choices[index] ?? null]));
  const positions = followers.map(({ id, host, group }) => ({ host, group, rail: choices.get(id)?.rail }));
  const older = new Set(followers.flatMap(({ id }) => (byId.get(id)?.planVersion ? [] : id)));
  const plan = planExperiment(experiment, older, positions);
  if (chosen.problems.length === 0) refuseUnfitShapes(plan);
  const parts = followers.map(({ id }) => plan.forFollower(id));
  const withChoices = introduced.flatMap((member) => {
    const choice = choices.get(member.id);
    return choice ? [{ ...member, choice, patterns: parts[member.id]?.patterns }] : [];
  });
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
  const named = launched ? followers.map(asFollower) : [];
  const peersOf = (id: number): Follower[] => {
    const inTraffic = parts[id]?.patterns.flatMap(({ queuePairs }) => queuePairs.map(({ peerId }) => peerId)) ?? [];
    const inClocks = clockGroups.map(({ referenceId }) => referenceId);
    return [...new Set([...inTraffic, ...inClocks, ...(pathPeers.get(id) ?? [])])].flatMap((peer) => named[peer] ?? []);
  };
  const leavesRail = ({ id }: { id: number }): boolean => {
    const rail = choices.get(id)?.rail;
    return (parts[id]?.patterns ?? []).some(({ queuePairs }) =>
      queuePairs.some(({ peerId }) => rail === undefined || choices.get(peerId)?.rail !== rail),
    );
  };
  const sharing = coreSharingOf(introduced, parts, choices);
  const assignments = new Map(
    introduced.map(({ id, planVersion }): [number, Assignment] => [
      id,
      {
        plan: (planVersion > 0 && parts[id]) || null,
        seed,
        choiceJson: JSON.stringify(choices.get(id)),
        probeOrdersJson: '',
        meetWhenConnected,
        pathPeerIds: pathPeers.get(id) ?? [],
        peers: peersOf(id),
        clockGroups: clockGroups.filter(({ memberIds }) => memberIds.includes(id)),
        ...(sharing.get(id) as CoreSharing),
      },
    ]),
  );
  return {
    plan,
    parts,
    choices,
    assignments,
    clockGroups,
    problems: [
      ...chosen.problems,
      ...flowsBetweenKinds(withChoices, parts),
      ...limits.problems,
      ...memoryProblems(
        introduced.filter(({ id }) => !parts[id]?.gpu),
        plan,
      ),
      ...unfitMemory(experiment.memory, parts, introduced),
    ],
    warnings: [
      ...chosen.warnings.filter(({ code }) => code !== 'rails-in-separate-subnets' || introduced.some(leavesRail)),
      ...chosen.passedOver,
      ...(given ? [] : preflightWarnings(withChoices)),
      ...limits.warnings,
    ],
  };
}
