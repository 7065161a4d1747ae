// The places at which one member could join the fabric, once its own settings have been applied and checked.

import { byName, listSome } from '../../common/many-hosts.ts';
import type { Adapter, FabricSettings, Inventory, Port, PortGid } from '../../model/hosts/inventory.ts';
import { ProblemError } from '../../model/problem.ts';
import type { ProblemCode } from '../../model/problem-codes.ts';
import { EMPTY_INFINIBAND_GID, formatAddress, isIpv4, isLinkLocal, parseAddress, subnetOfGid } from './addresses.ts';
import type { Fault } from './faults.ts';
import {
  adapterFault,
  faultsTold,
  isUsable,
  noAdapterFault,
  portFault,
  portName,
  tellFaults,
  unusableAdapters,
} from './faults.ts';

export interface Member {
  alias: string;
  /** Its host's name in the list, if there is one. */
  host?: string;
  inventory: Inventory;
  settings: FabricSettings;
}

export function hostOf({ host, inventory }: Member): string {
  return host ?? inventory.machineId;
}

interface Place {
  adapter: Adapter;
  port: Port;
}

export interface Candidate extends Place {
  member: Member;
  /** An InfiniBand port can do without. */
  gid: PortGid | undefined;
  /** Only ends with one protocol can connect: "InfiniBand", "RoCE v2 over IPv4". */
  protocol: string;
  subnet: string;
  linkLocal: boolean;
}

/** One member's. */
export type Candidates = [Candidate, ...Candidate[]];

const MTUS_BYTES = [256, 512, 1024, 2048, 4096];
export const GID_TYPE_NAMES = {
  ib: 'InfiniBand',
  'roce-v1': 'RoCE v1',
  'roce-v2': 'RoCE v2',
  iwarp: 'iWARP',
  unknown: 'type unknown',
};

export function refuse(code: ProblemCode, message: string, remedy?: string): never {
  throw new ProblemError({ kind: 'device', code, message, remedy });
}

/** `code` says whether the member is left with no RDMA at all, or only without the port that was asked for. */
export function refuseFor(
  code: 'no-usable-rdma' | 'port-not-ready',
  faults: readonly Fault[],
  lead = '',
  told = faults,
): never {
  const message = lead + tellFaults(faults);
  const advice = [...new Set(faults.map((fault) => fault.remedy))].join(' ');
  const remedy = code === 'no-usable-rdma' ? `${advice} To test without RDMA, use --device tcp.` : advice;
  throw new ProblemError({ kind: 'device', code, message, remedy, values: { advice, ...faultsTold(...told) } });
}

function describeGid({ index, address, type }: PortGid): string {
  return `${index} = ${address} (${GID_TYPE_NAMES[type]})`;
}

/** Checks what is wrong on any device. */
export function checkRanges({ mtuBytes, serviceLevel, trafficClass, address }: FabricSettings): void {
  if (mtuBytes !== undefined && !MTUS_BYTES.includes(mtuBytes)) {
    refuse('bad-fabric-setting', `${mtuBytes} is not an RDMA MTU.`, `Use one of ${MTUS_BYTES.join(', ')}.`);
  }
  const ranges = [['service level', serviceLevel, 15] as const, ['traffic class', trafficClass, 255] as const];
  for (const [name, value = 0, most] of ranges) {
    if (!Number.isInteger(value) || value < 0 || value > most)
      refuse('bad-fabric-setting', `there is no ${name} ${value}.`, `Use 0 to ${most}.`);
  }
  if (address !== undefined && !parseAddress(address))
    refuse('bad-fabric-setting', `the fabric address "${address}" is not an IP address.`);
}

function adaptersFor({ inventory, settings: { device } }: Member): Adapter[] {
  const usable = inventory.adapters.filter(isUsable);
  const wanted = ({ name }: { name: string }): boolean => device === undefined || name === device;
  if (usable.some(wanted)) return usable.filter(wanted).sort((a, b) => byName(a.name, b.name));
  const unusable = unusableAdapters(inventory);
  if (unusable.some(wanted)) refuseFor('no-usable-rdma', unusable.filter(wanted).map(adapterFault));
  const names = [...usable, ...unusable].map(({ name }) => name);
  if (names.length > 0)
    refuse('no-such-device', `there is no device "${device}".`, `The devices are ${names.join(', ')} and tcp.`);
  refuseFor('no-usable-rdma', [noAdapterFault(inventory)], device && `there is no device "${device}": `);
}

/** Keeps the items that pass, and refuses in the given words if none does. */
function narrow<Item>(items: Item[], passes: (item: Item) => boolean, otherwise: () => never): Item[] {
  const kept = items.filter(passes);
  return kept.length > 0 ? kept : otherwise();
}

function placesFor(member: Member): Place[] {
  const { device, ibPort } = member.settings;
  const all = adaptersFor(member).flatMap((adapter) => adapter.ports.map((port) => ({ adapter, port })));
  const names = all.map(({ adapter, port }) => portName(adapter, port)).join(', ') || 'none';
  const numbered = narrow(
    all,
    ({ port }) => ibPort === undefined || port.number === ibPort,
    () => refuse('no-such-port', `there is no port ${ibPort ?? 'to use'}.`, `The ports are: ${names}.`),
  );
  const faultOf = ({ adapter, port }: Place): Fault | undefined => portFault(member.inventory, adapter, port);
  return narrow(
    numbered,
    (place) => !faultOf(place),
    () =>
      refuseFor(
        device === undefined ? 'no-usable-rdma' : 'port-not-ready',
        numbered.flatMap((place) => faultOf(place) ?? []),
      ),
  );
}

export function networkOf(port: Port, gid: PortGid | undefined): Pick<Candidate, 'protocol' | 'subnet' | 'linkLocal'> {
  if (!gid || port.linkLayer === 'infiniband') {
    // Separate fabrics usually keep the default prefix, but the ports of one fabric all name the same manager.
    const prefix = formatAddress((gid?.raw ?? EMPTY_INFINIBAND_GID).slice(0, 16).padEnd(32, '0'));
    const subnet = `${prefix} (subnet manager at LID ${port.subnetManagerLid})`;
    return { protocol: 'InfiniBand', subnet, linkLocal: false };
  }
  const protocol = `${GID_TYPE_NAMES[gid.type === 'roce-v1' || gid.type === 'iwarp' ? gid.type : 'roce-v2']} over ${isIpv4(gid.raw) ? 'IPv4' : 'IPv6'}`;
  const linkLocal = isLinkLocal(gid.raw);
  return { protocol, subnet: linkLocal ? 'link-local' : subnetOfGid(gid), linkLocal };
}

function candidateAt(member: Member, { adapter, port }: Place, gid: PortGid | undefined): Candidate {
  return { member, adapter, port, gid, ...networkOf(port, gid) };
}

/** On InfiniBand, IP addresses are on the port's IPoIB interface and its partitions, and not among the GIDs. */
export function ipoibAddresses({ interfaces = [] }: Inventory, { linkLayer, interfaceName }: Port): string[] {
  if (linkLayer !== 'infiniband') return [];
  return interfaces
    .filter(({ name }) => name.split('.')[0] === interfaceName)
    .flatMap(({ addresses }) => addresses.map(({ address }) => address));
}

/** Never empty: throws a ProblemError that says what there is instead. */
export function candidatesFor(member: Member): Candidates {
  const { address, gidIndex } = member.settings;
  const places = placesFor(member);
  const gidTable = ({ adapter, port }: Place): string => {
    const entries = [...port.gids.map(describeGid), ...ipoibAddresses(member.inventory, port)];
    return `${portName(adapter, port)} has ${listSome(entries, 12) || 'none'}`;
  };
  const gidTables = (): string => places.map(gidTable).join('; ');
  let candidates = places.flatMap((place) =>
    (place.port.gids.length > 0 ? place.port.gids : [undefined]).map((gid) => candidateAt(member, place, gid)),
  );
  const keep = (passes: (candidate: Candidate) => boolean, otherwise: () => never): void => {
    candidates = narrow(candidates, passes, otherwise);
  };
  if (address !== undefined) {
    const raw = parseAddress(address);
    keep(
      ({ port, gid }) => gid?.raw === raw || ipoibAddresses(member.inventory, port).map(parseAddress).includes(raw),
      () =>
        refuse(
          'no-such-address',
          `no active port has the address ${address}: ${gidTables()}.`,
          'Correct the fabric address.',
        ),
    );
  }
  if (gidIndex !== undefined) {
    const wanted = address === undefined ? `${gidIndex}` : `${gidIndex} with the address ${address}`;
    keep(
      ({ gid }) => gid?.index === gidIndex,
      () =>
        refuse(
          'no-such-gid',
          `there is no GID at index ${wanted}: ${gidTables()}.`,
          'Leave out --gid-index to have it chosen.',
        ),
    );
  }
  return candidates as Candidates;
}

/** Checked after the choice, so that these settings never move a run to another, slower port unseen. */
export function checkPortSettings({ member: { settings }, adapter, port }: Candidate): void {
  const { pkeyIndex = 0, mtuBytes = 0 } = settings;
  if (pkeyIndex !== 0 && !(pkeyIndex > 0 && pkeyIndex < port.pkeyCount)) {
    const indexes = port.pkeyCount > 1 ? `0 to ${port.pkeyCount - 1}` : 'only 0';
    refuse('no-such-pkey', `there is no P_Key index ${pkeyIndex}: ${portName(adapter, port)} has ${indexes}.`);
  }
  if (mtuBytes > port.activeMtuBytes) {
    refuse(
      'mtu-too-large',
      `an MTU of ${mtuBytes} is too large: ${portName(adapter, port)} runs at ${port.activeMtuBytes}.`,
      "Lower --mtu, or raise the link's MTU. On Ethernet, 4096 needs an interface MTU of 4200.",
    );
  }
}
