// Sorts each host's ports into those that can lead to other hosts, and those that cannot.

import { groupBy } from '../../common/collections.ts';
import { byName } from '../../common/many-hosts.ts';
import type { Adapter, Inventory, Port } from '../../model/hosts/inventory.ts';
import { isLinkLocal } from '../choice/addresses.ts';
import { networkOf } from '../choice/candidates.ts';
import type { Fault } from '../choice/faults.ts';
import {
  adapterFault,
  isUsable,
  noAddressFault,
  portFault,
  portName,
  unusableAdapters,
  whyUnusable,
} from '../choice/faults.ts';

export interface ListedHost {
  name: string;
  /** Its rack or leaf, from the host list. */
  group?: string;
  inventory: Inventory;
}

export interface HostPort {
  host: string;
  adapter: Adapter;
  port: Port;
  /** None for an Ethernet port with only link-local GIDs. */
  subnets: string[];
}

/** A port that is on no rail, or an adapter that shows no ports because it cannot be opened. */
export interface IdlePort {
  adapter: Pick<Adapter, 'name' | 'driver' | 'board' | 'pcie'>;
  port?: Port;
  /** For a list: "down", "no IP address". */
  why: string;
  fault: Fault;
}

export interface SortedHost extends ListedHost {
  ports: HostPort[];
  idle: IdlePort[];
}

/** The bridges to the NVLink switches on the HGX B200 and B300 baseboards. */
const NVLINK_BOARDS = new Set(['MT_0000001121', 'NVD0000000079']);

export function hasAddress({ linkLayer, gids }: Port): boolean {
  return linkLayer === 'infiniband' || gids.some(({ raw }) => !isLinkLocal(raw));
}

export function managesNvlink({ managesNvlink: saidByVpd, board = '' }: Adapter): boolean {
  return saidByVpd ?? NVLINK_BOARDS.has(board);
}

function nvlinkPort(adapter: Adapter, port?: Port): IdlePort {
  const message = `${port ? portName(adapter, port) : adapter.name} manages this host's NVLink switches, and leads to no other host.`;
  const fault = { message, remedy: 'Use another adapter.', device: adapter.name, ibPort: port?.number };
  return {
    adapter,
    port,
    why: 'NVLink management, leading to no other host',
    fault: { code: 'nvlink-port', ...fault },
  };
}

function sortAlone(host: ListedHost): SortedHost {
  const { name, inventory } = host;
  const ports: HostPort[] = [];
  const idle = unusableAdapters(inventory).map(
    (adapter): IdlePort =>
      'ports' in adapter && managesNvlink(adapter)
        ? nvlinkPort(adapter)
        : { adapter, why: whyUnusable(adapter), fault: adapterFault(adapter) },
  );
  for (const adapter of inventory.adapters.filter(isUsable).sort((a, b) => byName(a.name, b.name))) {
    for (const port of adapter.ports) {
      const fault = portFault(inventory, adapter, port);
      if (managesNvlink(adapter)) idle.push(nvlinkPort(adapter, port));
      else if (fault && port.inOtherNamespace) idle.push({ adapter, port, why: 'in another network namespace', fault });
      else if (fault) idle.push({ adapter, port, why: port.state === 'down' ? 'down' : 'not ready', fault });
      else {
        const networks = (port.gids.length > 0 ? port.gids : [undefined]).map((gid) => networkOf(port, gid));
        const subnets = new Set(networks.flatMap(({ linkLocal, subnet }) => (linkLocal ? [] : subnet)));
        ports.push({ host: name, adapter, port, subnets: [...subnets] });
      }
    }
  }
  return { ...host, ports, idle };
}

/**
 * Only root can read the VPD, and new boards keep coming. But a LID is unique in its subnet, so a slower port that has
 * the same LID on most hosts is in a subnet of each host's own.
 */
function portsWithinHosts(hosts: readonly SortedHost[]): Set<HostPort> {
  const machineCount = new Set(hosts.map(({ inventory }) => inventory.machineId)).size;
  const slower = hosts.flatMap(({ ports, inventory: { machineId } }) => {
    const fastestGbps = Math.max(...ports.map(({ port }) => port.rateGbps ?? 0));
    return ports
      .filter(({ port }) => port.linkLayer === 'infiniband' && (port.rateGbps ?? fastestGbps) < fastestGbps)
      .map((one) => ({ one, machineId }));
  });
  const sameLid = [...groupBy(slower, ({ one }) => `${one.subnets[0]} ${one.port.lid}`).values()];
  const isOnMost = (same: typeof slower): boolean =>
    new Set(same.map(({ machineId }) => machineId)).size > Math.max(1, machineCount / 2);
  return new Set(sameLid.filter(isOnMost).flatMap((same) => same.map(({ one }) => one)));
}

function setAside(hosts: readonly SortedHost[], asIdle: (one: HostPort) => IdlePort | false): SortedHost[] {
  return hosts.map((host) => {
    const verdicts = host.ports.map(asIdle);
    const idle = [...host.idle, ...verdicts.filter((verdict) => verdict !== false)];
    return { ...host, ports: host.ports.filter((_, index) => !verdicts[index]), idle };
  });
}

export function sortPorts(listed: readonly ListedHost[]): SortedHost[] {
  const alone = listed.map(sortAlone);
  const within = portsWithinHosts(alone);
  const hosts = setAside(alone, (one) => within.has(one) && nvlinkPort(one.adapter, one.port));
  // Link-local GIDs serve only where most hosts have nothing else.
  const cabled = hosts.filter(({ ports }) => ports.length > 0);
  if (2 * cabled.filter(({ ports }) => ports.some(({ port }) => hasAddress(port))).length < cabled.length) return hosts;
  return setAside(
    hosts,
    ({ adapter, port }) =>
      !hasAddress(port) && { adapter, port, why: 'no IP address', fault: noAddressFault(adapter, port) },
  );
}
