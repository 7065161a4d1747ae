// A host as the kernel and the verbs library would show it: a sysfs and procfs tree, and a list of adapters.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { takeInventory } from '../../agent/inventory/take-inventory.ts';
import { selectAdapters } from '../../src-main/hosts/device-selection.ts';
import type { Inventory } from '../../src-shared/model/hosts/inventory.ts';
import { parseAddress } from '../../src-shared/rdma/choice/addresses.ts';
import { topologyOf } from '../../src-shared/rdma/topology/topology.ts';
import { scratchFolder } from './cli.ts';

type Link = [gigatransfersPerSecond: number, lanes: number];

export interface MadeUpAdapter {
  name: string;
  /** With prefix lengths. Each gets a RoCE v1 and a RoCE v2 GID, after those of the link-local address. */
  addresses?: string[];
  infiniband?: boolean;
  gbps?: number;
  /** The index of the first GID after the link-local ones. */
  firstIndex?: number;
  /** Laid over the library's answers. */
  port?: object;
  adapter?: object;
  pcie?: Link;
  /** The link between a switch above the adapter and the processor. */
  uplink?: Link;
  /** In sysfs only. */
  unlisted?: boolean;
}

export interface MadeUpHost {
  adapters?: MadeUpAdapter[];
  /** Laid over the tree. Null leaves a file out. */
  files?: Record<string, string | null>;
  /** Interfaces that belong to no adapter. */
  interfaces?: Record<string, string[]>;
  libraryError?: Error;
  cores?: number[];
}

function gidTable({ addresses = [], firstIndex = 2, infiniband }: MadeUpAdapter, linkLocal: string) {
  if (infiniband) return [{ index: 0, raw: parseAddress(linkLocal), type: 'ib' }];
  return [linkLocal, ...addresses].flatMap((cidr, position) =>
    ['roce-v1', 'roce-v2'].map((type, version) => ({
      index: (position === 0 ? 0 : firstIndex + 2 * (position - 1)) + version,
      raw: parseAddress(cidr.split('/')[0]),
      type,
    })),
  );
}

/** Adapter n has the interface `eth<n>`, and is on NUMA node 1 with cores 2 and 3. */
export function madeUpInventory(hostname: string, host: MadeUpHost = {}) {
  const { adapters = [], libraryError, cores = [0, 1, 2, 3] } = host;
  const interfaces = { lo: ['127.0.0.1/8'], ...host.interfaces };
  const links = {};
  const files = {
    'proc/sys/kernel/hostname': hostname,
    'proc/sys/kernel/osrelease': '6.1.0',
    'proc/sys/kernel/random/boot_id': `boot-${hostname}`,
    'proc/self/limits': 'Max open files  1024  4096  files\nMax locked memory  unlimited  unlimited  bytes',
    'proc/self/status': 'CapEff:\t0000000000000000',
    'etc/os-release': 'NAME="Rocky"\nPRETTY_NAME="Rocky Linux 9.4"',
  };
  const listed = adapters.flatMap((adapter, n) => {
    const { name, addresses = [], infiniband, gbps = 100, pcie = [16, 16], uplink = [16, 16] } = adapter;
    const [folder, net] = [`sys/class/infiniband/${name}`, `eth${n}`];
    let device = 'sys/devices/pci0000:00';
    for (const [depth, [speed, lanes]] of [uplink, uplink, pcie, pcie].entries()) {
      device += `/0000:${n}${depth}:00.0`;
      links[`sys/bus/pci/devices/0000:${n}${depth}:00.0`] = device;
      files[`${device}/current_link_speed`] = `${speed.toFixed(1)} GT/s PCIe`;
      files[`${device}/current_link_width`] = String(lanes);
    }
    links[`${folder}/device`] = device;
    links[`${device}/driver`] = 'sys/bus/pci/drivers/mlx5_core';
    interfaces[net] = addresses;
    const gids = gidTable(adapter, `fe80::${hostname.replace(/\D/g, '') || 1}:${n + 1}`);
    for (const { index } of infiniband ? [] : gids) files[`${folder}/ports/1/gid_attrs/ndevs/${index}`] = net;
    for (const setting of ['arp_ignore', 'arp_announce', 'arp_filter', 'rp_filter']) {
      files[`proc/sys/net/ipv4/conf/${net}/${setting}`] = '0';
    }
    Object.assign(files, {
      [`${device}/max_link_speed`]: '16.0 GT/s PCIe',
      [`${device}/max_link_width`]: '16',
      [`${device}/numa_node`]: '1',
      [`${device}/local_cpulist`]: '2-3',
      [`${device}/net/${net}/uevent`]: '',
      [`${folder}/node_type`]: '1: CA',
      [`${folder}/ports/1/phys_state`]: '5: LinkUp',
      [`${folder}/ports/1/rate`]: `${gbps} Gb/sec (4X EDR)`,
      [`sys/class/net/${net}/dev_port`]: '0',
      [`sys/class/net/${net}/mtu`]: '9000',
      [`sys/class/net/${net}/flags`]: '0x1003',
      [`sys/class/net/${net}/speed`]: String(gbps * 1000),
      [`sys/class/infiniband_verbs/uverbs${n}/ibdev`]: name,
      [`dev/infiniband/uverbs${n}`]: '',
    });
    const port = {
      number: 1,
      state: 'active',
      linkLayer: infiniband ? 'infiniband' : 'ethernet',
      activeMtuBytes: 4096,
      maxMtuBytes: 4096,
      lid: infiniband ? n + 2 : 0,
      subnetManagerLid: infiniband ? 1 : 0,
      grhRequired: !infiniband,
      pkeyCount: infiniband ? 128 : 1,
      gids,
      ...adapter.port,
    };
    return adapter.unlisted ? [] : { name, firmware: '28.39.1002', limits: {}, ports: [port], ...adapter.adapter };
  });

  const root = scratchFolder();
  const place = (path: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  for (const [path, text] of Object.entries({ ...files, ...host.files })) {
    if (text !== null) writeFileSync(place(path), `${text}\n`, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
  for (const [path, target] of Object.entries(links)) symlinkSync(join(root, target), place(path));
  const table = Object.entries(interfaces).map(([name, cidrs]) => [
    name,
    cidrs.map((cidr) => ({ address: cidr.split('/')[0], cidr })),
  ]);
  return takeInventory(
    {
      listAdapters: () => (libraryError ? Promise.reject(libraryError) : Promise.resolve(listed)),
      allowedCores: () => cores,
    },
    { root, addresses: () => Object.fromEntries(table) },
  );
}

/** Hosts n1, n2 and so on, as members of a group. A list stands for a host with those adapters. */
export function madeUpMembers(hosts: (MadeUpAdapter[] | MadeUpHost)[], settings = {}) {
  return Promise.all(
    hosts.map(async (host, index) => {
      const alias = `n${index + 1}`;
      const inventory = await madeUpInventory(alias, Array.isArray(host) ? { adapters: host } : host);
      return { alias, inventory, settings: Array.isArray(settings) ? settings[index] : settings };
    }),
  );
}

export function roce(name: string, address: string | string[], more: Partial<MadeUpAdapter> = {}): MadeUpAdapter {
  return { name, addresses: [address].flat(), ...more };
}

export function infiniband(name: string, more: Partial<MadeUpAdapter> = {}): MadeUpAdapter {
  return { name, infiniband: true, ...more };
}

/** The adapters that `--device all` stands for on one host alone. */
export function activeAdapters(inventory: Inventory): string[] {
  const selected = selectAdapters(topologyOf([{ name: 'host', inventory }]), () => ({ device: 'all' }));
  return [...selected.values()].flatMap(({ adapters }) => adapters);
}
