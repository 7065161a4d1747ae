// Why an adapter or a port cannot carry traffic, in words that the choice and the diagnosis share.
import { groupBy } from '../../common/collections.ts';
import { listRanges } from '../../common/many-hosts.ts';
import type { HostNote } from '../../model/hosts/diagnosis.ts';
import type {
  Adapter,
  Inventory,
  NetworkInterface,
  Obstacle,
  Port,
  PortGid,
  UnlistedAdapter,
} from '../../model/hosts/inventory.ts';
import type { Problem, ProblemValues } from '../../model/problem.ts';
import { isIpv4, isLinkLocal, subnetOfGid } from './addresses.ts';

export type Fault = Omit<HostNote, 'severity'>;

function keyOf({ code, device, ibPort }: Fault): string {
  return [code, device, ibPort].filter((part) => part !== undefined).join('/');
}

/** For the `values` of a problem that tells these faults, so that the diagnosis need not repeat them. */
export function faultsTold(...faults: Fault[]): ProblemValues {
  return { faults: faults.map(keyOf).join(' ') };
}

export function tellsFault({ values }: Problem, fault: Fault): boolean {
  return values?.faults?.split(' ').includes(keyOf(fault)) ?? false;
}

/** The same for faults that differ only in the names of their adapter and interface. */
export function likenessOf({ code, message, device = '' }: Fault): string {
  return `${code} ${message.replaceAll(device, '').replace(/\b(?:en|eth|ib|bond|net)\w*\d\w*/g, '')}`;
}

/** Eight adapters with one fault are told of once. */
export function tellFaults(faults: readonly Fault[]): string {
  const sentences = [...groupBy(faults, likenessOf).values()].map(([{ message }, ...others]) => {
    const names = listRanges(others.flatMap(({ device }) => device ?? []));
    return names ? `${message} The same goes for ${names}.` : message;
  });
  return sentences.join(' ');
}

const INSTALL_LIBRARY = 'Install libibverbs1 and ibverbs-providers (on Red Hat, libibverbs).';

const OBSTACLES: Record<Obstacle, [cause: string, remedy: string]> = {
  'no-library': ['the verbs library could not be loaded', INSTALL_LIBRARY],
  'no-uverbs': ['the kernel does not offer it to programs', 'Load the module: modprobe ib_uverbs.'],
  'no-device-file': [
    'its file in /dev/infiniband is missing',
    'In a container, pass /dev/infiniband in. Otherwise check udev.',
  ],
  'no-permission': [
    'this user may not open its file in /dev/infiniband',
    'Give the user read and write access to /dev/infiniband/uverbs*.',
  ],
  'no-provider': [
    'the verbs library has no provider for it',
    "Install ibverbs-providers, or the vendor's provider that matches the kernel driver.",
  ],
  iwarp: ['it runs iWARP, which connects only through RDMA CM', 'Use a version of VerbsLab that has that.'],
  efa: [
    'it is an AWS Elastic Fabric Adapter (EFA), which has no RC queue pairs and is not supported',
    "Test EFA with libfabric's fabtests, or with perftest over SRD.",
  ],
  'no-rc': ['it is neither InfiniBand nor RoCE, and has no RC queue pairs', 'Use an InfiniBand or RoCE adapter.'],
};

export function isUsable(adapter: Adapter): boolean {
  return adapter.error === undefined && adapter.obstacle === undefined;
}

export function unusableAdapters({ adapters, unlistedAdapters = [] }: Inventory): (Adapter | UnlistedAdapter)[] {
  return [...adapters.filter((adapter) => !isUsable(adapter)), ...unlistedAdapters];
}

export function adapterFault({ name, obstacle, error }: { name: string; obstacle?: Obstacle; error?: string }): Fault {
  const which = { code: 'adapter-unusable', device: name } as const;
  if (!obstacle) {
    const message = `${name} could not be opened: ${error?.replace(/\.$/, '')}.`;
    return { ...which, message, remedy: "Look for the driver's messages in dmesg." };
  }
  const [cause, remedy] = OBSTACLES[obstacle];
  return { ...which, message: `${name} cannot be used, because ${cause}.`, remedy };
}

/** For a list, where the adapter is already named. */
export function whyUnusable({ obstacle, error }: { obstacle?: Obstacle; error?: string }): string {
  return obstacle ? OBSTACLES[obstacle][0] : `it could not be opened: ${error?.replace(/\.$/, '')}`;
}

/** For a host on which neither the library nor sysfs shows an adapter. */
export function noAdapterFault({ verbsFailure }: Inventory): Fault {
  const loadDriver = 'If one is fitted (see lspci), load its driver and ib_uverbs.';
  if (verbsFailure?.cause === 'no-library') {
    const detail = verbsFailure.detail.replace(/\.$/, '');
    return {
      code: 'no-adapter',
      message: `no RDMA adapter was found, and no verbs library (${detail}).`,
      remedy: INSTALL_LIBRARY,
    };
  }
  const cause = verbsFailure ? ': the kernel has no RDMA support loaded' : '';
  return { code: 'no-adapter', message: `no RDMA adapter was found${cause}.`, remedy: loadDriver };
}

export function portName(adapter: Adapter, port: Port): string {
  return `${adapter.name} port ${port.number}`;
}

export function interfaceNamed(inventory: Inventory, name: string | undefined): NetworkInterface | undefined {
  return inventory.interfaces?.find((candidate) => candidate.name === name);
}

function whyNotReady(
  inventory: Inventory,
  adapter: Adapter,
  port: Port,
): Pick<Fault, 'message' | 'remedy'> | undefined {
  const name = portName(adapter, port);
  const isInfiniband = port.linkLayer === 'infiniband';
  if (port.state === 'active') {
    if (port.gids.length > 0 || (isInfiniband && !port.grhRequired)) return undefined;
    return { message: `${name} has no GID.`, remedy: `Give ${port.interfaceName ?? 'its interface'} an IP address.` };
  }
  if (isInfiniband && (port.state === 'init' || port.state === 'armed')) {
    return {
      message: `${name} has a link, but no subnet manager has made it active.`,
      remedy: 'Start opensm on one host, or the subnet manager of a switch.',
    };
  }
  if (!isInfiniband && interfaceNamed(inventory, port.interfaceName)?.enabled === false) {
    return {
      message: `${name} is down, because ${port.interfaceName} is switched off.`,
      remedy: `Switch it on: ip link set ${port.interfaceName} up.`,
    };
  }
  if (isInfiniband && port.physicalState === 'Disabled') {
    return {
      message: `${name} is down: it is disabled, or has no cable.`,
      remedy: 'Check the cable, and enable the port with ibportstate.',
    };
  }
  return {
    message: `${name} is down: it has no link${isInfiniband && port.physicalState ? ` (${port.physicalState})` : ''}.`,
    remedy: 'Check the cable, the transceiver and the switch port.',
  };
}

/** Undefined if the port is ready for traffic. */
export function portFault(inventory: Inventory, adapter: Adapter, port: Port): Fault | undefined {
  if (port.inOtherNamespace) {
    const message = `${portName(adapter, port)} belongs to another network namespace, such as the node's or another pod's.`;
    const remedy = 'Use an adapter whose interface is in this one.';
    return { code: 'other-namespace', message, remedy, device: adapter.name, ibPort: port.number };
  }
  const words = whyNotReady(inventory, adapter, port);
  return words && { code: 'port-not-ready', ...words, device: adapter.name, ibPort: port.number };
}

export function noAddressFault(adapter: Adapter, port: Port): Fault {
  return {
    code: 'link-local-only',
    device: adapter.name,
    ibPort: port.number,
    message: `${portName(adapter, port)} has only link-local GIDs, which cross no router and often do not connect.`,
    remedy: `Give ${port.interfaceName ?? 'its interface'} an IPv4 or a routable IPv6 address.`,
  };
}

function answersOnlyForItself({ arpIgnore = 0, arpFilter = 0, rpFilter }: NetworkInterface): boolean {
  // arp_filter works only with a routing table for each interface, which also satisfies a strict rp_filter.
  return arpFilter > 0 || (arpIgnore > 0 && rpFilter !== 1);
}

/** By default Linux answers ARP for any of its addresses on any interface, so packets reach the wrong adapter. */
export function sharedSubnetFault(
  inventory: Inventory,
  { name: device }: Adapter,
  port: Port,
  gid: PortGid,
): Fault | undefined {
  if (port.linkLayer !== 'ethernet' || !isIpv4(gid.raw) || isLinkLocal(gid.raw)) return undefined;
  const subnet = subnetOfGid(gid);
  const sharers = inventory.adapters.flatMap((adapter) =>
    adapter.ports.flatMap((other) => {
      const found = other.gids.find((one) => subnetOfGid(one) === subnet);
      if (!found || other.state !== 'active') return [];
      return { name: portName(adapter, other), raw: found.raw, link: interfaceNamed(inventory, found.interfaceName) };
    }),
  );
  if (sharers.every(({ raw }) => raw === gid.raw)) return undefined;
  if (sharers.every(({ link }) => link && answersOnlyForItself(link))) return undefined;
  return {
    code: 'shared-subnet',
    device,
    ibPort: port.number,
    message: `${sharers.map(({ name }) => name).join(' and ')} are in one subnet, ${subnet}, so ARP and routing may send one's packets to another.`,
    remedy:
      'Give each its own subnet, or set arp_ignore=1, arp_announce=2 and rp_filter=2 and add a routing rule for each source address.',
  };
}
