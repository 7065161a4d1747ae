// From the followers' inventories to what each is told before it sets up.

import { groupBy } from '../../src-shared/common/collections.ts';
import { listSome } from '../../src-shared/common/many-hosts.ts';
import type { FabricChoice, FabricSettings, Inventory } from '../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { chooseFabric } from '../../src-shared/rdma/choice/choose-fabric.ts';
import { isWriteIncast } from '../../src-shared/rdma/traffic/incast.ts';
import { consumesReceive, meanIntervalNs, operationMix } from '../../src-shared/rdma/traffic/operations.ts';
import type {
  Briefing,
  ClockGroup,
  PerFollowerTrafficPattern,
  ReadyResponse,
} from '../../src-shared/wire/generated/messages.ts';
import type { Plan } from '../experiment/plan.ts';
import { preflightWarnings } from '../hosts/diagnosis/preflight.ts';
import type { FollowerIdentity } from './run-events.ts';

/** A follower that has the VerbsLab service. */
export interface Introduced extends FollowerIdentity {
  version: string;
  inventory: Inventory;
  settings: FabricSettings;
}

export interface BriefingInputs {
  plan: Plan;
  /** By follower id. */
  parts: readonly ReadyResponse[];
  followers: readonly FollowerIdentity[];
  introduced: readonly Introduced[];
  seed: number;
  launched: boolean;
  pathPeersOf: ((followerId: number) => number[]) | undefined;
}

export interface Briefings {
  choices: Map<number, FabricChoice | null>;
  briefings: Map<number, Briefing>;
  clockGroups: ClockGroup[];
  problems: Problem[];
  warnings: Problem[];
}

/** Exact, where a plan has only whole nanoseconds. 0 in closed loop. */
export function exactIntervalNs(plan: Plan, part: PerFollowerTrafficPattern): number {
  const pattern = plan.config.trafficPatterns.find(
    ({ globalTrafficId }) => globalTrafficId === part.globalTrafficPatternId,
  );
  const load = pattern?.openLoopParameters?.offeredLoadGbps;
  // An incast's pace is the whole pattern's.
  const mix = operationMix(part.trafficCharacteristics, part.incastTraffic ? undefined : part.followerId);
  return load ? meanIntervalNs(mix, load) : 0;
}

function pinnedCoresOf(plan: ReadyResponse | undefined): number[] {
  return (plan?.perFollowerTrafficPatterns ?? []).flatMap(
    ({ threadAffinityInfo: cores, queuePairs, trafficCharacteristics }) => {
      if (!cores) return [];
      if (queuePairs.some(({ isInitiator }) => isInitiator)) return [cores.cpuToPinPoller, cores.cpuToPinPoster];
      return operationMix(trafficCharacteristics).some(({ op }) => consumesReceive(op)) ? [cores.cpuToPinPoller] : [];
    },
  );
}

function clockGroupsOf(parts: readonly ReadyResponse[]): ClockGroup[] {
  const incasts = parts.flatMap(({ perFollowerTrafficPatterns }) => perFollowerTrafficPatterns.filter(isWriteIncast));
  return [...groupBy(incasts, (part) => part.globalTrafficPatternId)].map(([patternId, members]) => {
    const memberIds = members.map(({ followerId }) => followerId);
    const referenceId =
      members[0].incastTraffic?.sinks.find((sink) => memberIds.includes(sink)) ?? members[0].followerId;
    return { patternId, referenceId, memberIds };
  });
}

export function brief({ plan, parts, followers, introduced, seed, launched, pathPeersOf }: BriefingInputs): Briefings {
  const chosen = chooseFabric(introduced);
  const choices = new Map(introduced.map(({ id }, index) => [id, chosen.choices[index] ?? null]));
  const withChoices = introduced.flatMap((member) => {
    const choice = choices.get(member.id);
    return choice ? [{ ...member, choice }] : [];
  });
  const problems = [...chosen.problems];
  const byId = new Map(introduced.map((member) => [member.id, member]));

  const clockGroups = clockGroupsOf(parts);
  for (const { patternId, memberIds } of clockGroups) {
    const plain = followers.filter(({ id }) => memberIds.includes(id) && !byId.has(id));
    if (plain.length === 0) continue;
    problems.push({
      kind: 'input',
      code: 'no-incast-barrier',
      message: `Pattern ${patternId} is a WRITE incast, whose barrier these followers do not have: ${listSome(plain.map(({ alias }) => alias))}.`,
      remedy: 'Use READ, or "verbslab follower".',
    });
  }

  // Within one host there is no path to go wrong.
  const distantPeersOf = (self: Introduced): number[] => {
    const peers = parts[self.id]?.perFollowerTrafficPatterns.flatMap(({ queuePairs }) =>
      queuePairs.map(({ peer }) => peer),
    );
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
  const briefings = new Map(
    introduced.map(({ id, inventory }): [number, Briefing] => {
      const paced = parts[id]?.perFollowerTrafficPatterns.filter(({ openLoopParameters }) => openLoopParameters) ?? [];
      return [
        id,
        {
          seed,
          choiceJson: JSON.stringify(choices.get(id)),
          probeOrdersJson: '',
          exchangeThroughLeader: launched,
          meetWhenConnected,
          pathPeerIds: pathPeers.get(id) ?? [],
          clockGroups: clockGroups.filter(({ memberIds }) => memberIds.includes(id)),
          meanIntervalNs: Object.fromEntries(
            paced.map((part) => [part.globalTrafficPatternId, exactIntervalNs(plan, part)]),
          ),
          followersOnHost: onMachine.get(inventory.machineId)?.length ?? 1,
          coresTakenOnHost: takenBeside(id, inventory),
        },
      ];
    }),
  );
  return {
    choices,
    briefings,
    clockGroups,
    problems,
    warnings: [...chosen.warnings, ...preflightWarnings(withChoices)],
  };
}
