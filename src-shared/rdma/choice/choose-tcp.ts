// The `tcp` device needs only an address at which the other members can reach each one.

import { bestOf, groupBy } from '../../common/collections.ts';
import { describeSplit, listSome } from '../../common/many-hosts.ts';
import type { FabricChoice } from '../../model/hosts/inventory.ts';
import { TCP_DEVICE } from '../../model/hosts/inventory.ts';
import type { Problem } from '../../model/problem.ts';
import { formatAddress, isIpv4, isLoopback, parseAddress, subnetOf } from './addresses.ts';
import type { Member } from './candidates.ts';
import { refuse } from './candidates.ts';
import { withoutEffect } from './choice-warnings.ts';

export interface TcpAddress {
  member: Member;
  raw: string;
  subnet: string;
  onAdapter: boolean;
}

function stackOf({ inventory }: Member): string {
  return `${inventory.machineId} ${inventory.networkNamespace}`;
}

/** The member's addresses, or only the given one. Throws a ProblemError if the host does not have that. */
export function tcpAddressesFor(member: Member): TcpAddress[] {
  const { inventory, settings } = member;
  const adapterInterfaces = inventory.adapters.flatMap(({ ports }) => ports.map((port) => port.interfaceName));
  const own = (inventory.interfaces ?? []).flatMap(({ name, addresses }) =>
    addresses.flatMap(({ address, prefixLength }) => {
      const raw = parseAddress(address);
      if (!raw || isLoopback(raw)) return [];
      return { member, raw, subnet: subnetOf(raw, prefixLength), onAdapter: adapterInterfaces.includes(name) };
    }),
  );
  const given = parseAddress(settings.address ?? '');
  if (!given) return own;
  const found = own.find(({ raw }) => raw === given);
  if (!found && inventory.interfaces && !isLoopback(given)) {
    const addresses =
      listSome(
        own.map(({ raw }) => formatAddress(raw)),
        12,
      ) || 'only loopback';
    refuse(
      'no-such-address',
      `no interface that is up has the address ${settings.address}.`,
      `The host has ${addresses}.`,
    );
  }
  return [found ?? { member, raw: given, subnet: subnetOf(given), onAdapter: false }];
}

function bestSharedSubnet(options: ReadonlyMap<Member, TcpAddress[]>): TcpAddress[] | undefined {
  const shared = [...groupBy([...options.values()].flat(), ({ subnet }) => subnet).values()].filter((addresses) => {
    // A container bridge has the same address on every host, and leads to none of the others.
    const owners = [...groupBy(addresses, ({ raw }) => raw).values()];
    const unique = owners.every((same) => same.every(({ member }) => stackOf(member) === stackOf(same[0].member)));
    return unique && new Set(addresses.map(({ member }) => member)).size === options.size;
  });
  return bestOf(shared, (addresses) => [
    Number(addresses.every(({ onAdapter }) => onAdapter)),
    Number(isIpv4(addresses[0].raw)),
  ]);
}

/** Throws a ProblemError if some member needs an address and no subnet is shared. */
export function chooseTcp(options: ReadonlyMap<Member, TcpAddress[]>): Map<Member, FabricChoice> {
  const members = [...options.keys()];
  const together = groupBy(members, stackOf).size === 1;
  const shared = groupBy(bestSharedSubnet(options) ?? [], ({ member }) => member);
  const addressOf = (member: Member): string => {
    const isGiven = member.settings.address !== undefined;
    if (together && !isGiven) return '127.0.0.1';
    const found = (isGiven ? options : shared).get(member)?.[0];
    if (found) return formatAddress(found.raw);
    const subnets = [...options].map(([{ alias }, addresses]) => ({
      alias,
      value: listSome([...new Set(addresses.map(({ subnet }) => subnet))]) || 'no address',
    }));
    refuse(
      'no-tcp-subnet',
      `The hosts share no subnet for the tcp device: ${describeSplit(subnets)}.`,
      'Give each host its fabric address in the host list.',
    );
  };
  const fixed = {
    device: TCP_DEVICE,
    linkLayer: 'tcp',
    ibPort: 1,
    gidIndex: 0,
    serviceLevel: 0,
    pkeyIndex: 0,
  } as const;
  return new Map(
    members.map((member) => [
      member,
      { ...fixed, address: addressOf(member), mtuBytes: member.settings.mtuBytes ?? 4096 },
    ]),
  );
}

export function tcpWarnings(member: Member): Problem[] {
  return withoutEffect(
    member,
    ['ibPort', 'gidIndex', 'serviceLevel', 'pkeyIndex', 'trafficClass', 'expectedGbps'],
    'on the tcp device',
  );
}
