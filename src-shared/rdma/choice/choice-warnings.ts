// What the user should know about a choice that can run.

import { bestOf, groupBy, leastOf } from '../../common/collections.ts';
import { describeSplit } from '../../common/many-hosts.ts';
import { formatCount, formatGbps } from '../../common/units.ts';
import { type HostField, hostFields } from '../../model/hosts/host-list.ts';
import type { FabricSettings } from '../../model/hosts/inventory.ts';
import type { Problem } from '../../model/problem.ts';
import type { Candidate, Candidates, Member } from './candidates.ts';
import { faultsTold, portFault, portName, sharedSubnetFault } from './faults.ts';
import { rateOf } from './match.ts';

export function withoutEffect(
  { alias, settings }: Member,
  fields: readonly (HostField & keyof FabricSettings)[],
  where: string,
): Problem[] {
  return fields
    .filter((field) => settings[field] !== undefined)
    .map((field) => ({
      kind: 'device',
      code: 'setting-without-effect',
      host: alias,
      message: `the setting "${hostFields[field].title}" has no effect ${where}.`,
      remedy: `Leave out --${hostFields[field].key}.`,
    }));
}

/** The ends on rails whose ports disagree. One rail may well differ from another. */
export function onUnevenRails<End extends { rail?: number }>(
  ends: readonly End[],
  valueOf: (end: End) => unknown,
): End[] {
  return [...groupBy(ends, ({ rail }) => rail).values()].filter((same) => groupBy(same, valueOf).size > 1).flat();
}

export function unequalMtuWarnings(all: readonly { alias: string; mtuBytes: number; rail?: number }[]): Problem[] {
  const ends = onUnevenRails(all, ({ mtuBytes }) => mtuBytes);
  if (ends.length === 0) return [];
  const smallest = leastOf(ends.map(({ mtuBytes }) => mtuBytes));
  const split = describeSplit(ends.map(({ alias, mtuBytes }) => ({ alias, value: String(mtuBytes) })));
  return [
    {
      kind: 'device',
      code: 'mtus-differ',
      message: `The MTUs differ: ${split}. Each connection takes the smaller of its ends', as low as ${smallest} bytes.`,
      remedy: 'Give every port the same MTU. On Ethernet, 4096 needs an interface MTU of 4200.',
    },
  ];
}

function ownWarnings({ member, adapter, port, gid, linkLocal }: Candidate): Problem[] {
  const { gidIndex, trafficClass } = member.settings;
  if (!gid || port.linkLayer === 'infiniband') {
    // A traffic class travels in the global header, and so brings the GID into use.
    if (port.grhRequired || trafficClass) return [];
    return withoutEffect(member, ['gidIndex'], 'on an InfiniBand port that addresses by LID');
  }
  const warn = (words: Omit<Problem, 'kind'>): Problem[] => [{ kind: 'device', host: member.alias, ...words }];
  if (linkLocal) {
    const message = `${portName(adapter, port)} is used with a link-local GID, which crosses no router and often does not connect.`;
    const remedy = `Give ${gid.interfaceName ?? 'its interface'} an IPv4 or a routable IPv6 address on every host.`;
    return gidIndex === undefined
      ? warn({ code: 'link-local-gid', message, remedy })
      : warn({ code: 'link-local-gid-index', message, remedy: 'Leave out --gid-index to have it chosen.' });
  }
  const fault = sharedSubnetFault(member.inventory, adapter, port, gid);
  if (!fault) return [];
  return warn({
    code: fault.code,
    message: fault.message,
    remedy: fault.remedy,
    values: faultsTold(fault),
  });
}

/** A rail in more subnets than this is plainly meant to be routed. */
const FEW_SUBNETS = 4;

function describeSubnets(picks: readonly Candidate[]): string {
  return describeSplit(picks.map(({ member, subnet }) => ({ alias: member.alias, value: subnet })));
}

function withinRailWarnings(picks: readonly Candidate[], isOnlyRail: boolean): Problem[] {
  const subnets = [...groupBy(picks, ({ subnet }) => subnet).values()];
  if (subnets.length < 2) return [];
  const apart = { kind: 'fabric', message: `The followers share no subnet: ${describeSubnets(picks)}.` } as const;
  if (!picks.every(({ protocol }) => /^(RoCE v2|iWARP)/.test(protocol))) {
    const remedy = 'Traffic is unlikely to cross between them. Pick ports of one fabric with --device.';
    return [{ ...apart, code: 'subnets-unroutable', remedy }];
  }
  const hasOddOnes = subnets.some((same) => same.length > 0.75 * picks.length);
  if (!hasOddOnes && (subnets.length > FEW_SUBNETS || !isOnlyRail)) return [];
  const remedy = 'Traffic needs a route between them. If there is none, pick the ports with --device.';
  return [{ ...apart, code: 'subnets-need-route', remedy }];
}

function subnetWarnings(rails: readonly Candidate[][]): Problem[] {
  const within = rails.flatMap((picks) => withinRailWarnings(picks, rails.length === 1));
  const count = groupBy(rails.flat(), ({ subnet }) => subnet).size;
  if (rails.length < 2 || count < 2) return within;
  const which = count > FEW_SUBNETS ? `${formatCount(count)} in all` : describeSubnets(rails.flat());
  const message = `The followers are on rails with separate subnets: ${which}.`;
  const remedy = 'Unless the rails are routed, keep each flow within one rail.';
  return [...within, { kind: 'fabric', code: 'rails-in-separate-subnets', message, remedy }];
}

/** Measuring the management network by mistake gives a true number for the wrong thing. */
function passedOverWarnings(picks: readonly Candidate[], options: readonly Candidates[]): Problem[] {
  const optionsOf = new Map(options.map((candidates) => [candidates[0].member, candidates]));
  const passedOver = picks.flatMap((pick) => {
    const fastest = bestOf(optionsOf.get(pick.member) ?? [], (candidate) => [rateOf(candidate)]);
    if (!fastest || pick.port.rateGbps === undefined || rateOf(fastest) <= rateOf(pick)) return [];
    const named = (end: Candidate): string => `${portName(end.adapter, end.port)} (${formatGbps(rateOf(end))})`;
    return { alias: pick.member.alias, value: `${named(pick)} instead of ${named(fastest)}` };
  });
  if (passedOver.length * 2 < picks.length || passedOver.length === 0) return [];
  return [
    {
      kind: 'measurement',
      code: 'slower-port-chosen',
      message: `A slower port is used, because the faster one has no address, or is on no compute rail: ${describeSplit(passedOver)}.`,
      remedy: 'To test the faster port, name it with --device.',
    },
  ];
}

/** A port that waits for its subnet manager already shows its rate. */
function unreadyPortWarnings(pick: Candidate): Problem[] {
  const { alias, inventory, settings } = pick.member;
  if (settings.device !== undefined || settings.address !== undefined) return [];
  return inventory.adapters.flatMap((adapter) =>
    adapter.ports.flatMap((port): Problem[] => {
      const fault = (port.rateGbps ?? 0) > rateOf(pick) && portFault(inventory, adapter, port);
      if (!fault) return [];
      const message = `the slower ${portName(pick.adapter, pick.port)} is used, because ${fault.message}`;
      return [
        {
          kind: 'measurement',
          code: 'faster-port-not-ready',
          host: alias,
          message,
          remedy: fault.remedy,
          values: faultsTold(fault),
        },
      ];
    }),
  );
}

/** `rails` has the picks of each rail, and `options` all that each member could have used. */
export function choiceWarnings(rails: readonly Candidate[][], options: readonly Candidates[]): Problem[] {
  const picks = rails.flat();
  return [
    ...picks.flatMap(ownWarnings),
    ...subnetWarnings(rails),
    ...passedOverWarnings(picks, options),
    ...picks.flatMap(unreadyPortWarnings),
  ];
}
