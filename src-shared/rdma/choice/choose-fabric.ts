// Chooses each member's adapter, port and GID for the whole group at once, from inventories alone.

import { groupBy } from '../../common/collections.ts';
import { describeSplit, listSome, mergeProblems } from '../../common/many-hosts.ts';
import { isSelection } from '../../model/hosts/host-list.ts';
import type { FabricChoice } from '../../model/hosts/inventory.ts';
import { TCP_DEVICE } from '../../model/hosts/inventory.ts';
import type { Problem } from '../../model/problem.ts';
import { ProblemError } from '../../model/problem.ts';
import { type Topology, type TopologyHost, topologyOf } from '../topology/topology.ts';
import type { Candidate, Candidates, Member } from './candidates.ts';
import { candidatesFor, checkPortSettings, checkRanges, hostOf, refuse } from './candidates.ts';
import { choiceWarnings, unequalMtuWarnings, withoutEffect } from './choice-warnings.ts';
import { chooseTcp, tcpAddressesFor, tcpWarnings } from './choose-tcp.ts';
import { portName } from './faults.ts';
import { favouriteOf, keepCommonProtocols, matchCandidates } from './match.ts';
import { allowedNearCores } from './near-cores.ts';
import { RailChoice, refuseEmptySelection, refuseIfOddOneOut } from './onto-rails.ts';
import { choosePkeys } from './pkeys.ts';
import { ceilingOf } from './rates.ts';

export interface FabricDecision {
  /** In the members' order. Null for one that cannot take part, and then there are problems. */
  choices: (FabricChoice | null)[];
  problems: Problem[];
  warnings: Problem[];
  /** Names the other ports of members whose port was not given. */
  passedOver: Problem[];
}

function addressOf({ gid, port }: Candidate): string {
  return gid?.address ?? `LID ${port.lid}`;
}

function mtuOf({ member, port }: Candidate): number {
  return member.settings.mtuBytes ?? port.activeMtuBytes;
}

function refuseUnmatched(options: readonly Candidate[][]): never {
  const favourites = options.flatMap(favouriteOf);
  const sides = [...groupBy(favourites, ({ protocol }) => protocol)].map(([protocol, ends]) => {
    const named = ends.map((end) => `${end.member.alias} (${portName(end.adapter, end.port)}, ${addressOf(end)})`);
    return `${protocol} on ${listSome(named)}`;
  });
  const has = (layer: string): boolean => options.every((some) => some.some(({ port }) => port.linkLayer === layer));
  if (!has('ethernet')) {
    refuse(
      'link-layers-differ',
      `InfiniBand and Ethernet ports cannot reach each other: ${sides.join('; ')}.`,
      'Use hosts and ports of one link layer.',
    );
  }
  const message = `The followers have no kind of GID in common: ${sides.join('; ')}.`;
  if (favourites.some(({ member }) => member.settings.gidIndex !== undefined)) {
    refuse(
      'gid-index-differs',
      message,
      'One index can mean different things on different hosts: leave out --gid-index to have it chosen.',
    );
  }
  refuse('no-common-fabric', message, 'Give every port an address of one family, and enable RoCE v2 on all.');
}

function choiceAt(pick: Candidate, peerMtuBytes: number, rail: number | undefined, chosenPkeyIndex = 0): FabricChoice {
  const { member, adapter, port, gid } = pick;
  const { serviceLevel = 0, pkeyIndex = chosenPkeyIndex, trafficClass, expectedGbps } = member.settings;
  const nearCores = allowedNearCores(member.inventory, adapter);
  return {
    device: adapter.name,
    linkLayer: port.linkLayer,
    ibPort: port.number,
    gidIndex: gid?.index ?? 0,
    address: addressOf(pick),
    mtuBytes: mtuOf(pick),
    serviceLevel,
    pkeyIndex,
    trafficClass,
    iwarp: pick.gid?.type === 'iwarp' || undefined,
    numaNode: adapter.numaNode,
    nearCores: nearCores?.length ? nearCores : undefined,
    ...ceilingOf(pick, Math.min(mtuOf(pick), peerMtuBytes), expectedGbps),
    rail,
  };
}

/** Collects refusals, so that one bad host does not hide the others. */
class Remarks {
  readonly problems: Problem[] = [];
  readonly warnings: Problem[] = [];
  readonly passedOver: Problem[] = [];

  attempt<Result>(step: () => Result, host?: string): Result[] {
    try {
      return [step()];
    } catch (error) {
      if (!(error instanceof ProblemError)) throw error;
      this.problems.push({ ...error.problems[0], host });
      return [];
    }
  }
}

/** Rails come first, and then a protocol and GIDs for each. */
function chooseRdma(topology: Topology, all: readonly Candidates[], remarks: Remarks): Map<Member, FabricChoice> {
  const each = (options: readonly Candidates[], step: (candidates: Candidates) => Candidates): Candidates[] =>
    options.flatMap((candidates) => remarks.attempt(() => step(candidates), candidates[0].member.alias));
  const railChoice = new RailChoice(topology, all);
  const narrowed = each(all, (candidates) => railChoice.narrow(candidates));
  const rails = [...railChoice.apart(narrowed)].map(([rail, options]) => ({
    rail,
    options: each(options, refuseIfOddOneOut(options)),
  }));
  const inCommon = keepCommonProtocols(rails.flatMap(({ options }) => options));
  const chosen = rails.flatMap(({ rail, options }) => {
    if (options.length === 0) return [];
    const match = (): Candidate[] => matchCandidates(options.map(inCommon)) ?? refuseUnmatched(options);
    return remarks.attempt(() => ({ rail, picks: match() }));
  });
  const allPicks = chosen.flatMap(({ picks }) => picks);
  const onRails = chosen.map(({ picks }) => picks);
  remarks.warnings.push(...choiceWarnings(onRails, all), ...railChoice.crossedWarnings(allPicks));
  remarks.passedOver.push(...railChoice.passedOver(allPicks));
  // No connection can have a larger MTU than the second largest in the group.
  const [largest = 0, peerMtuBytes = largest] = allPicks.map(mtuOf).sort((a, b) => b - a);
  return new Map(
    chosen.flatMap(({ rail, picks }) => {
      const pkeys = choosePkeys(picks);
      remarks.warnings.push(...pkeys.warnings);
      const entryFor = (pick: Candidate): [Member, FabricChoice] => {
        checkPortSettings(pick);
        const refusal = pkeys.refusals.get(pick);
        if (refusal) throw new ProblemError(refusal);
        const choice = choiceAt(pick, peerMtuBytes, rail, pkeys.indexes.get(pick));
        if (choice.expectedGbps === undefined)
          remarks.warnings.push(...withoutEffect(pick.member, ['expectedGbps'], 'on a port that cannot go faster'));
        return [pick.member, choice];
      };
      return picks.flatMap((pick) => remarks.attempt(() => entryFor(pick), pick.member.alias));
    }),
  );
}

function choose(members: readonly Member[], remarks: Remarks, known: Topology | undefined): Map<Member, FabricChoice> {
  const optionsOf = <Options>(find: (member: Member) => Options): Map<Member, Options> => {
    const entryFor = (member: Member): [Member, Options] => {
      checkRanges(member.settings);
      return [member, find(member)];
    };
    return new Map(members.flatMap((member) => remarks.attempt(() => entryFor(member), member.alias)));
  };
  const onTcp = ({ settings }: Member): boolean => settings.device === TCP_DEVICE;
  if (!members.some(onTcp)) {
    const hosts = [...groupBy(members, hostOf)].map(([name, [{ inventory }]]) => ({ name, inventory }));
    const topology = known ?? topologyOf(hosts);
    const find = (member: Member): Candidates =>
      isSelection(member.settings.device)
        ? refuseEmptySelection(topology.hosts.get(hostOf(member)) as TopologyHost, member.settings)
        : candidatesFor(member);
    return chooseRdma(topology, [...optionsOf(find).values()], remarks);
  }
  if (!members.every(onTcp)) {
    const split = describeSplit(members.map((one) => ({ alias: one.alias, value: onTcp(one) ? 'tcp' : 'RDMA' })));
    refuse(
      'tcp-and-rdma-mixed',
      `The tcp device cannot reach an RDMA adapter: ${split}.`,
      'Use --device tcp on every host or on none.',
    );
  }
  remarks.warnings.push(...members.flatMap(tcpWarnings));
  return chooseTcp(optionsOf(tcpAddressesFor));
}

/** `topology` is that of the members' hosts, for a caller that already has it. */
export function chooseFabric(members: readonly Member[], topology?: Topology): FabricDecision {
  const remarks = new Remarks();
  const [chosen] = remarks.attempt(() => choose(members, remarks, topology));
  const ends = [...(chosen ?? [])].map(([{ alias }, { mtuBytes, rail }]) => ({ alias, mtuBytes, rail }));
  return {
    choices: members.map((member) => chosen?.get(member) ?? null),
    problems: mergeProblems(remarks.problems),
    warnings: mergeProblems([...remarks.warnings, ...unequalMtuWarnings(ends)]),
    passedOver: remarks.passedOver,
  };
}
