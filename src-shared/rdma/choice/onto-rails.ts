// Narrows each member's candidates to one rail, before any protocol or GID is chosen.

import { bestOf, groupBy, leastOf } from '../../common/collections.ts';
import { listSome } from '../../common/many-hosts.ts';
import { counted } from '../../common/units.ts';
import type { FabricSettings } from '../../model/hosts/inventory.ts';
import type { Problem } from '../../model/problem.ts';
import { describePassedOver, gapFault, nameOfPort, type PassedOver, whyNotCompute } from '../topology/left-out.ts';
import { hasAddress, type IdlePort } from '../topology/ports.ts';
import type { Gap, Rail, Topology, TopologyHost } from '../topology/topology.ts';
import { type Candidate, type Candidates, hostOf, type Member, refuse, refuseFor } from './candidates.ts';
import { noAdapterFault, noAddressFault } from './faults.ts';
import { rateOf } from './match.ts';

function isAt(candidate: Candidate, { adapter, port }: Pick<IdlePort, 'adapter' | 'port'>): boolean {
  return candidate.adapter.name === adapter.name && candidate.port.number === port?.number;
}

/** Its port is left to us. */
function isFree({ settings }: Member): boolean {
  return settings.device === undefined && settings.address === undefined;
}

function refuseGap(gap: Gap): never {
  const fault = gapFault(gap);
  refuseFor('port-not-ready', [fault], '', gap.idle ? [fault, gap.idle.fault] : [fault]);
}

export class RailChoice {
  private readonly defaultRail: Rail | undefined;

  /** `options` are each member's candidates. */
  constructor(
    private readonly topology: Topology,
    options: readonly Candidates[],
  ) {
    this.defaultRail = options.some(([{ member }]) => isFree(member)) ? this.bestRail(options) : undefined;
  }

  private hostOf({ member }: Candidate): TopologyHost {
    return this.topology.hosts.get(hostOf(member)) as TopologyHost;
  }

  /** A port that was asked for by name keeps its place even where the topology leaves it out. */
  railOf(candidate: Candidate): Rail | undefined {
    const { ports, gaps } = this.hostOf(candidate);
    const own = ports.find((one) => isAt(candidate, one));
    return own || isFree(candidate.member) ? own?.rail : gaps.find(({ idle }) => idle && isAt(candidate, idle))?.rail;
  }

  /** That of members whose port is given, or else the compute rail that is in the best state. */
  private bestRail(options: readonly Candidates[]): Rail | undefined {
    const onRails = groupBy(options.flat(), (candidate) => this.railOf(candidate));
    return bestOf(this.topology.rails, (rail) => {
      const candidates = onRails.get(rail) ?? [];
      const members = [...new Set(candidates.map(({ member }) => member))];
      const mostWithOne = (keyOf: (candidate: Candidate) => string): number => {
        const sharers = [...groupBy(candidates, keyOf).values()].map((same) => same.filter((one) => !one.linkLocal));
        return sharers.reduce((most, same) => Math.max(most, new Set(same.map(({ member }) => member)).size), 0);
      };
      return [
        members.filter((member) => !isFree(member)).length,
        Number(rail.isCompute && members.length > 0),
        members.length,
        mostWithOne(({ protocol }) => protocol),
        Number(mostWithOne(({ subnet }) => subnet) === options.length),
        leastOf(candidates.map(rateOf)),
      ];
    });
  }

  /** Throws a ProblemError for a member that would be left with the wrong kind of port. */
  narrow(candidates: Candidates): Candidates {
    const [first] = candidates;
    const where = (holds: (rail: Rail | undefined, candidate: Candidate) => unknown): Candidates | undefined => {
      const [kept, ...more] = candidates.filter((candidate) => holds(this.railOf(candidate), candidate));
      return kept && [kept, ...more];
    };
    const onLowest = (some: Candidates): Candidates => {
      const lowest = leastOf(some.map((candidate) => this.railOf(candidate)?.number ?? Number.POSITIVE_INFINITY));
      return where((rail) => rail?.number === lowest) ?? some;
    };
    const onDefault = this.defaultRail && where((rail) => rail === this.defaultRail);
    if (onDefault) return onDefault;
    if (!isFree(first.member)) return onLowest(candidates);
    const onCompute = where((rail) => rail?.isCompute);
    if (onCompute) return onLowest(onCompute);
    const { gaps, idle } = this.hostOf(first);
    // An index is given for the sake of one GID, which may well be link-local.
    const byIndex = first.member.settings.gidIndex !== undefined && where((_, { port }) => !hasAddress(port));
    if (byIndex) return byIndex;
    const lacking = gaps.find(({ rail }) => rail === this.defaultRail);
    // Of two hosts with unlike adapters, neither is at fault.
    if (lacking && (lacking.idle || 2 * lacking.rail.ports.length > this.topology.hosts.size)) refuseGap(lacking);
    return (
      where((rail) => rail) ??
      refuseFor(
        'no-usable-rdma',
        idle.map(({ fault }) => fault),
      )
    );
  }

  /** One list for each rail, or a single one if no host takes part with several ports. */
  apart(options: readonly Candidates[]): Map<number | undefined, Candidates[]> {
    const nameOf = ([first]: Candidates): string => nameOfPort(first);
    const hosts = [...groupBy(options, ([first]) => this.hostOf(first)).values()];
    if (hosts.every((own) => groupBy(own, nameOf).size === 1)) return new Map([[undefined, [...options]]]);
    const offRails = [...new Set(options.filter(([first]) => !this.railOf(first)).map(nameOf))];
    return groupBy(
      options,
      (some) => this.railOf(some[0])?.number ?? this.topology.rails.length + offRails.indexOf(nameOf(some)),
    );
  }

  /** Of the members whose port was left to us. */
  crossedWarnings(picks: readonly Candidate[]): Problem[] {
    return picks.flatMap((pick): Problem[] => {
      const rail = this.railOf(pick);
      if (!isFree(pick.member) || !rail?.isCompute || !this.defaultRail || rail === this.defaultRail) return [];
      const message = `is on rail ${rail.number} and the others on rail ${this.defaultRail.number}, because no rail has every host.`;
      const remedy =
        'Its traffic has to cross between rails. Check hosts on the Hosts screen, or `verbslab doctor`, says what each host lacks.';
      return [{ kind: 'fabric', code: 'rails-crossed', host: pick.member.alias, message, remedy }];
    });
  }

  /** The same members' other ports. */
  passedOver(picks: readonly Candidate[]): Problem[] {
    const byHost = groupBy(
      picks.filter(({ member }) => isFree(member)),
      (pick) => this.hostOf(pick),
    );
    const others = [...byHost].flatMap(([{ name: host, ports, idle }, own]): PassedOver[] =>
      [...ports, ...idle]
        .filter((one) => !own.some((pick) => isAt(pick, one)))
        .map((one) => ({
          host,
          name: nameOfPort(one),
          why: 'why' in one ? one.why : one.rail.isCompute ? 'on another compute rail' : whyNotCompute(one),
        })),
    );
    if (others.length === 0) return [];
    const count = this.topology.rails.filter(({ isCompute }) => isCompute).length;
    return [
      {
        kind: 'measurement',
        code: 'one-port-each',
        message: `Each host uses one port${count > 1 ? `, of ${counted(count, 'compute rail')}` : ''}. Passed over: ${describePassedOver(others, byHost.size)}.`,
        remedy: 'Use --device rails for every compute rail, or --device all for every adapter.',
        values: count > 1 ? { railCount: String(count) } : undefined,
      },
    ];
  }
}

/** One port without an address never moves the others of its rail to their link-local GIDs. */
export function refuseIfOddOneOut(rail: readonly Candidates[]): (candidates: Candidates) => Candidates {
  const isAddressed = (candidates: Candidates): boolean => candidates.some(({ linkLocal }) => !linkLocal);
  const mostAre = 2 * rail.filter(isAddressed).length >= rail.length;
  return (candidates) => {
    const [{ adapter, port }] = candidates;
    return mostAre && !hasAddress(port) ? refuseFor('port-not-ready', [noAddressFault(adapter, port)]) : candidates;
  };
}

/** For a host on which a selection of adapters stands for none. */
export function refuseEmptySelection(
  { inventory, ports, idle, gaps }: TopologyHost,
  { device }: FabricSettings,
): never {
  const faults = idle.map(({ fault }) => fault);
  if (ports.length === 0) refuseFor('no-usable-rdma', faults.length > 0 ? faults : [noAdapterFault(inventory)]);
  const [lacking] = gaps;
  if (lacking && !ports.some(({ rail }) => rail.isCompute)) refuseGap(lacking);
  const names = listSome(ports.map(nameOfPort), 12);
  refuse(
    'no-such-device',
    `the device "${device}" stands for none of its adapters.`,
    `Those that are ready: ${names}.`,
  );
}
