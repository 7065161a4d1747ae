// Network interfaces: addresses for all, and for an adapter's own the settings that bear on RoCE.
import type { NetworkInterfaceInfo } from 'node:os';
import type { Adapter, NetworkInterface } from '../../src-shared/model/hosts/inventory.ts';
import { isLinkLocal, isLoopback, parseAddress } from '../../src-shared/rdma/choice/addresses.ts';
import type { HostFiles } from './host-files.ts';

export type AddressTable = NodeJS.Dict<Pick<NetworkInterfaceInfo, 'address' | 'cidr'>[]>;

const PRIORITIES = [0, 1, 2, 3, 4, 5, 6, 7];
const IFF_UP = 1;

/** Leaves out interfaces with nothing but link-local addresses, of which a container host has hundreds. */
export function addressedInterfaces(table: AddressTable): NetworkInterface[] {
  const interfaces = new Map<string, NetworkInterface>();
  for (const [label, entries = []] of Object.entries(table)) {
    const name = label.replace(/:.*/, '');
    for (const { address, cidr } of entries) {
      const raw = parseAddress(address);
      if (!raw || !cidr || isLinkLocal(raw) || isLoopback(raw)) continue;
      const found = interfaces.get(name) ?? { name, addresses: [] };
      found.addresses.push({ address, prefixLength: Number(cidr.split('/')[1]) });
      interfaces.set(name, found);
    }
  }
  return [...interfaces.values()];
}

/**
 * A pod sees the GIDs of other network namespaces. They name interfaces that it lacks, or that it has only by name.
 * Nothing is known of a link-local address, or where the host's addresses cannot be read.
 */
export function isNamesake(name: string, gidAddress: string, addressed: readonly NetworkInterface[]): boolean {
  const raw = parseAddress(gidAddress);
  if (!raw || isLinkLocal(raw) || isLoopback(raw) || addressed.length === 0) return false;
  const addresses = addressed.find((one) => one.name === name)?.addresses ?? [];
  return !addresses.some(({ address }) => parseAddress(address) === raw);
}

async function runDcb(files: HostFiles, args: string[]): Promise<string | undefined> {
  // An ordinary user's PATH seldom has the sbin folders.
  for (const path of ['/usr/sbin/dcb', '/sbin/dcb', '/usr/bin/dcb']) {
    if (await files.allows(path)) return files.output(path, args);
  }
  return undefined;
}

async function readPfc(files: HostFiles, name: string): Promise<number[] | undefined> {
  const output = await runDcb(files, ['pfc', 'show', 'dev', name, 'prio-pfc']);
  return output?.includes('prio-pfc') ? PRIORITIES.filter((priority) => output.includes(`${priority}:on`)) : undefined;
}

async function readEcn(files: HostFiles, name: string): Promise<number[] | undefined> {
  const folder = `/sys/class/net/${name}/ecn`;
  if (!(await files.allows(folder))) return undefined;
  const switches = await Promise.all(
    PRIORITIES.map((priority) =>
      Promise.all(['roce_np', 'roce_rp'].map((role) => files.number(`${folder}/${role}/enable/${priority}`))),
    ),
  );
  if (switches.flat().includes(undefined)) return undefined;
  return PRIORITIES.filter((priority) => switches[priority]?.every((value) => value === 1));
}

async function readTrust(
  files: HostFiles,
  name: string,
  driver: string | undefined,
): Promise<NetworkInterface['trust']> {
  const stated = /pcp|dscp/.exec((await files.text(`/sys/class/net/${name}/qos/trust`)) ?? '')?.[0];
  if (stated === 'pcp' || stated === 'dscp') return stated;
  if (driver !== 'mlx5_core') return undefined;
  // mlx5 trusts DSCP exactly while its table maps some DSCP value to a priority.
  const output = await runDcb(files, ['app', 'show', 'dev', name, 'dscp-prio']);
  if (output === undefined) return undefined;
  return /:\d/.test(output) ? 'dscp' : 'pcp';
}

async function readSettings(files: HostFiles, name: string): Promise<Partial<NetworkInterface>> {
  const inForce = async (setting: string): Promise<number | undefined> => {
    const read = (scope: string): Promise<number | undefined> =>
      files.number(`/proc/sys/net/ipv4/conf/${scope}/${setting}`);
    const [own, all = 0] = await Promise.all([read(name), read('all')]);
    return own === undefined ? undefined : Math.max(own, all);
  };
  const [mtuBytes, flags, arpIgnore, arpAnnounce, arpFilter, rpFilter] = await Promise.all([
    files.number(`/sys/class/net/${name}/mtu`),
    files.text(`/sys/class/net/${name}/flags`),
    inForce('arp_ignore'),
    inForce('arp_announce'),
    inForce('arp_filter'),
    inForce('rp_filter'),
  ]);
  const enabled = flags === undefined ? undefined : (Number(flags) & IFF_UP) !== 0;
  return { mtuBytes, enabled, arpIgnore, arpAnnounce, arpFilter, rpFilter };
}

async function readCongestionControl(
  files: HostFiles,
  name: string,
  driver: string,
): Promise<Partial<NetworkInterface>> {
  const [pfcPriorities, ecnPriorities, trust] = await Promise.all([
    readPfc(files, name),
    readEcn(files, name),
    readTrust(files, name, driver),
  ]);
  return { pfcPriorities, ecnPriorities, trust };
}

export async function withAdapterSettings(
  files: HostFiles,
  addressed: readonly NetworkInterface[],
  adapters: readonly Adapter[],
): Promise<NetworkInterface[]> {
  const names = new Set<string>();
  // Only hardware that is up and runs RoCE is worth starting a program for.
  const roceDrivers = new Map<string, string>();
  for (const { ports, driver } of adapters) {
    for (const port of ports) {
      for (const { interfaceName } of [port, ...port.gids]) if (interfaceName) names.add(interfaceName);
      if (driver && port.interfaceName && port.linkLayer === 'ethernet' && port.state === 'active') {
        roceDrivers.set(port.interfaceName, driver);
      }
    }
  }
  const detailed = await Promise.all(
    [...names].map(async (name) => {
      const driver = roceDrivers.get(name);
      const [settings, congestionControl] = await Promise.all([
        readSettings(files, name),
        driver === undefined ? undefined : readCongestionControl(files, name, driver),
      ]);
      const addresses = addressed.find((other) => other.name === name)?.addresses ?? [];
      return { name, addresses, ...settings, ...congestionControl };
    }),
  );
  return [...detailed, ...addressed.filter(({ name }) => !names.has(name))];
}
