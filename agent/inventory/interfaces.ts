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

/** dcb writes the values that have names by those: CS6, AF31, EF. */
function dscpNamed(name: string): number {
  const [, group, drop = 0] = /^(?:CS|AF)(\d)(\d)?$/.exec(name) ?? [];
  return group ? 8 * Number(group) + 2 * Number(drop) : name === 'EF' ? 46 : name === 'default' ? 0 : Number(name);
}

async function readClassification(
  files: HostFiles,
  name: string,
  driver: string,
): Promise<Pick<NetworkInterface, 'trust' | 'dscpPriorities'>> {
  const [setting = '', output] = await Promise.all([
    files.text(`/sys/class/net/${name}/qos/trust`),
    runDcb(files, ['app', 'show', 'dev', name, 'dscp-prio']),
  ]);
  const entries = [...(output ?? '').matchAll(/(\w+):(\d)/g)]
    .map(([, dscp = '', priority]) => [dscpNamed(dscp), Number(priority)] as const)
    .filter(([dscp]) => Number.isInteger(dscp));
  const dscpPriorities = entries.length > 0 ? Object.fromEntries(entries) : undefined;
  const stated = /pcp|dscp/.exec(setting)?.[0];
  if (stated === 'pcp' || stated === 'dscp') return { trust: stated, dscpPriorities };
  if (driver !== 'mlx5_core' || output === undefined) return { trust: undefined, dscpPriorities };
  // mlx5 trusts DSCP exactly while its table maps some DSCP value to a priority.
  return { trust: dscpPriorities ? 'dscp' : 'pcp', dscpPriorities };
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

/** A bond's master has none of this, so `names` are then its members. A priority counts if it is on in all of them. */
async function readCongestionControl(
  files: HostFiles,
  names: readonly string[],
  driver: string,
): Promise<Partial<NetworkInterface>> {
  const onAll = async (read: typeof readPfc): Promise<number[] | undefined> => {
    const lists = await Promise.all(names.map((name) => read(files, name)));
    return lists.includes(undefined)
      ? undefined
      : PRIORITIES.filter((one) => lists.every((list) => list?.includes(one)));
  };
  const [pfcPriorities, ecnPriorities, classification] = await Promise.all([
    onAll(readPfc),
    onAll(readEcn),
    readClassification(files, names[0] ?? '', driver),
  ]);
  return { pfcPriorities, ecnPriorities, ...classification };
}

export async function withAdapterSettings(
  files: HostFiles,
  addressed: readonly NetworkInterface[],
  adapters: readonly Adapter[],
): Promise<NetworkInterface[]> {
  const names = new Set<string>();
  // Only hardware that is up and runs RoCE is worth starting a program for.
  const roce = new Map<string, { driver: string; links: string[] }>();
  for (const { ports, driver } of adapters) {
    for (const port of ports) {
      for (const { interfaceName } of [port, ...port.gids]) if (interfaceName) names.add(interfaceName);
      if (driver && port.interfaceName && port.linkLayer === 'ethernet' && port.state === 'active') {
        roce.set(port.interfaceName, {
          driver,
          links: port.bondMembers?.map(({ name }) => name) ?? [port.interfaceName],
        });
      }
    }
  }
  const detailed = await Promise.all(
    [...names].map(async (name) => {
      const hardware = roce.get(name);
      const [settings, congestionControl] = await Promise.all([
        readSettings(files, name),
        hardware && readCongestionControl(files, hardware.links, hardware.driver),
      ]);
      const addresses = addressed.find((other) => other.name === name)?.addresses ?? [];
      return { name, addresses, ...settings, ...congestionControl };
    }),
  );
  return [...detailed, ...addressed.filter(({ name }) => !names.has(name))];
}
