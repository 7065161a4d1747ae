// A host of the model, as its kernel shows it.
import { sumOf } from '../../src-shared/common/collections.ts';
import type { CounterNames, CounterTable, Totals } from './boards.ts';
import { type Folder, Forbidden, LiveFolder, Program, put, Symlink } from './file-tree.ts';
import { addGpuFiles } from './gpus.ts';
import {
  type Adapter,
  gidsOf,
  type Host,
  hex,
  isUp,
  memberName,
  type Pcie,
  type PcieRoot,
  pciAddressOf,
} from './hardware.ts';
import { presentAdapters, rateOf } from './verbs-view.ts';

export type TotalsOf = (adapter: Adapter) => Totals;

const GPUS = { nvidia: [0x10de, 0x2330, 0x030200, 'nvidia'], amd: [0x1002, 0x74a1, 0x120000, 'amdgpu'] } as const;
const GID_TYPES = { ib: 'IB/RoCE v1', 'roce-v1': 'IB/RoCE v1', 'roce-v2': 'RoCE v2' };
const LINK_LAYERS = { infiniband: 'InfiniBand', ethernet: 'Ethernet', none: 'Unknown' };
/** InfiniBand's error counters stop at their highest value. */
const MOST_COUNTS = { symbol_error: 0xffff, port_rcv_errors: 0xffff, link_downed: 0xff };
const MEMORY_KIB = 2 ** 31;
export const AVAILABLE_KIB = MEMORY_KIB - 2 ** 24;
const PRIORITIES = ['0', '1', '2', '3', '4', '5', '6', '7'];
const LOSSLESS_PRIORITY = '3';
const PKEY_NAMES = Array.from({ length: 128 }, (_, index) => String(index));

const inFours = (digits: string) => digits.replace(/(.{4})(?=.)/g, '$1:');
const coresOf = ({ cores }: Host, node: number) => `${(node * cores) / 2}-${((node + 1) * cores) / 2 - 1}`;
const ownAdapters = (host: Host) =>
  presentAdapters(host).filter(({ elsewhere, interfaceName }) => interfaceName && !elsewhere);

export function counterNamesOf({ board, linkLayer, host: { counters, isPod } }: Adapter): CounterNames {
  const { port, hw, ethtool } = board.counters[linkLayer];
  const shown = (table?: CounterTable) =>
    table && counters
      ? Object.fromEntries(counters.flatMap((name) => (name in table ? [[name, table[name]]] : [])))
      : table;
  return { ethtool: shown(ethtool), ...(!isPod && { port: shown(port), hw: shown(hw) }) };
}

function countOf(table: CounterTable, name: string, totals: () => Totals, parts = 1): number {
  const source = table[name];
  return source ? Math.min(MOST_COUNTS[name] ?? 2 ** 53, Math.floor(totals()[source[0]] / source[1] / parts)) : 0;
}

/** A bond's master has none, and its members count equal parts. Undefined if the host has no such interface. */
export function ethtoolCounters(host: Host, interfaceName: string, totalsOf: TotalsOf): [string, number][] | undefined {
  for (const adapter of ownAdapters(host)) {
    const { members } = adapter;
    if (members.length > 1 && adapter.interfaceName === interfaceName) return [];
    if (!members.some((_cable, member) => memberName(adapter, member) === interfaceName)) continue;
    const table = counterNamesOf(adapter).ethtool ?? {};
    return Object.keys(table).map((name) => [name, countOf(table, name, () => totalsOf(adapter), members.length)]);
  }
  return interfaceName === 'eth0' ? [] : undefined;
}

/** As the PCI specification lays it out: a name, read-only fields with a checksum, and an end tag. */
function vitalProductData({ board, role, guid }: Adapter): Buffer {
  const resource = (tag: number, body: string) => String.fromCharCode(tag, body.length & 255, body.length >> 8) + body;
  const fields = {
    PN: board.boardId ?? board.title,
    SN: `SN${guid.slice(-8)}`,
    ...(role === 'nvlink' && { VA: 'SMDL=SW_MNG' }),
    RV: '\0',
  };
  const body = Object.entries(fields).map(([key, value]) => key + String.fromCharCode(value.length) + value);
  const bytes = Buffer.from(`${resource(0x82, board.title)}${resource(0x90, body.join(''))}\x78`, 'latin1');
  bytes[bytes.length - 2] = -sumOf(bytes.subarray(0, -1), (byte) => byte) & 255;
  return bytes;
}

class Sysfs {
  readonly top: Folder = {};
  private readonly dcb: Record<string, string> = {};
  private readonly interfaces: string[] = [];

  constructor(
    private readonly host: Host,
    private readonly totalsOf: TotalsOf,
  ) {
    this.addSystem();
    const above = new Map(host.roots.map((root) => [root, this.addRoot(root)]));
    for (const [index, adapter] of presentAdapters(host).entries())
      this.addAdapter(adapter, index, above.get(adapter.root) as string);
    addGpuFiles(this.top, host);
    this.addInterface('/sys/devices/virtual', 'eth0', { mtu: 1500, speed: 10_000, ...(host.isPod && { iflink: 77 }) });
    put(this.top, '/usr/sbin/dcb', new Program(this.dcb));
    const rows = this.interfaces.map((name) => `${name}: ${Array(16).fill(0).join(' ')}`);
    put(this.top, '/proc/net/dev', ['Inter-|   Receive |  Transmit', ' face |bytes |bytes', ...rows].join('\n'));
    for (const [path, text] of Object.entries(host.files)) put(this.top, path, text ?? undefined);
  }

  private addSystem(): void {
    const { host, top } = this;
    const boot = hex(host.index + 1, 12);
    put(top, '/proc/sys/kernel', {
      hostname: host.name,
      osrelease: '6.12.0',
      random: { boot_id: `00000000-0000-4000-8000-${boot}` },
    });
    put(
      top,
      '/proc/meminfo',
      ['MemTotal', 'MemFree', 'MemAvailable']
        .map((name, at) => `${name}: ${at ? AVAILABLE_KIB : MEMORY_KIB} kB`)
        .join('\n'),
    );
    put(top, '/proc/self', {
      limits: 'Max open files  1024  1048576  files\nMax locked memory  unlimited  unlimited  bytes',
      status: 'CapEff:\t0000000000000000',
      cgroup: '0::/',
    });
    put(top, '/etc/os-release', 'NAME="Ubuntu"\nPRETTY_NAME="Ubuntu 24.04.2 LTS"');
    put(top, '/sys/devices/system/cpu/online', `0-${host.cores - 1}`);
    put(top, '/sys/devices/system/node', {
      online: '0-1',
      node0: { cpulist: coresOf(host, 0) },
      node1: { cpulist: coresOf(host, 1) },
    });
    put(top, '/sys/fs/cgroup', {
      'cgroup.controllers': 'cpuset cpu memory',
      'cpuset.cpus.effective': `0-${host.cores - 1}`,
      ...(host.isPod && { 'cpu.max': '1600000 100000', 'memory.max': 64 * 2 ** 30, 'memory.current': 2 ** 28 }),
    });
  }

  /** Returns its path. Without `pcie` it is a virtual function, which has no link. */
  private addPciDevice(
    parent: string,
    address: string,
    root: PcieRoot,
    pcie: Pcie | undefined,
    ids: readonly [number, number, number, string],
  ): string {
    const [vendor, device, pciClass, driver] = ids;
    const path = `${parent}/${address}`;
    const speed = (link?: number[]) => (link ? `${link[0].toFixed(1)} GT/s PCIe` : 'Unknown');
    put(this.top, path, {
      vendor: `0x${hex(vendor, 4)}`,
      device: `0x${hex(device, 4)}`,
      class: `0x${hex(pciClass, 6)}`,
      current_link_speed: speed(pcie?.link),
      current_link_width: pcie?.link[1] ?? 0,
      max_link_speed: speed(pcie?.max),
      max_link_width: pcie?.max[1] ?? 0,
      numa_node: root.numaNode,
      local_cpulist: coresOf(this.host, root.numaNode),
      driver: new Symlink(`/sys/bus/pci/drivers/${driver}`),
    });
    put(this.top, `/sys/bus/pci/drivers/${driver}/${address}`, new Symlink(path));
    put(this.top, `/sys/bus/pci/devices/${address}`, new Symlink(path));
    return path;
  }

  private addBridge(parent: string, bus: number, slot: number, root: PcieRoot, pcie: Pcie): string {
    return this.addPciDevice(parent, `0000:${hex(bus, 2)}:${hex(slot, 2)}.0`, root, pcie, [
      0x1000,
      0xc030,
      0x060400,
      'pcieport',
    ]);
  }

  /** Returns the path of the root port, or of its switch. */
  private addRoot(root: PcieRoot): string {
    const { bus, switchUplink } = root;
    const { pcie } = this.host.adapters.find((adapter) => adapter.root === root) as Adapter;
    const port = this.addBridge(`/sys/devices/pci0000:${hex(bus, 2)}`, bus, 1, root, switchUplink ?? pcie);
    if (!switchUplink) return port;
    const upstream = this.addBridge(port, bus + 1, 0, root, switchUplink);
    for (const { address, slot } of this.host.gpus.filter((gpu) => gpu.root === root && !gpu.offBus)) {
      const link = { link: switchUplink.max, max: switchUplink.max } as Pcie;
      const downstream = this.addBridge(upstream, bus + 2, slot, root, link);
      this.addPciDevice(downstream, address, root, link, GPUS[this.host.gpu as keyof typeof GPUS]);
    }
    return upstream;
  }

  private addAdapter(adapter: Adapter, index: number, above: string): void {
    const { top } = this;
    const { root, board, pcie, members, virtualFunction } = adapter;
    const slot = Number.parseInt(adapter.pciSlot.slice(5, 7), 16) - root.bus - 3;
    const downstream = `${above}/0000:${hex(root.bus + 2, 2)}:${hex(slot, 2)}.0`;
    const slotLink = { link: pcie.link, max: adapter.slot ?? pcie.max } as Pcie;
    if (root.switchUplink && !virtualFunction) this.addBridge(above, root.bus + 2, slot, root, slotLink);
    const parent = root.switchUplink ? downstream : above;
    const ids = [
      board.vendorId,
      board.deviceId,
      adapter.linkLayer === 'infiniband' ? 0x020700 : 0x020000,
      board.driver,
    ] as const;
    const functions = members.map((_cable, member) =>
      this.addPciDevice(parent, pciAddressOf(adapter, member), root, virtualFunction ? undefined : pcie, ids),
    );
    const [device] = functions;
    if (virtualFunction) {
      put(top, `${device}/physfn`, new Symlink(`${parent}/${adapter.pciSlot}.0`));
      put(top, `${parent}/${adapter.pciSlot}.0/virtfn${virtualFunction - 1}`, new Symlink(device));
    } else if (adapter.linkLayer !== 'none') {
      put(top, `${device}/vpd`, this.host.readableVpd ? vitalProductData(adapter) : new Forbidden());
      put(top, `${device}/hwmon/hwmon${index}`, { name: board.driver, temp1_input: 55_000 });
    }
    this.addRdmaDevice(adapter, adapter.name, device);
    if (adapter.hasSmi) this.addRdmaDevice(adapter, `smi${adapter.place}`, device);
    put(top, `/sys/class/infiniband_verbs/uverbs${index}`, { ibdev: adapter.name, device: new Symlink(device) });
    put(top, `/dev/infiniband/uverbs${index}`, adapter.cannotOpen ? new Forbidden() : '');
    if (adapter.interfaceName && !adapter.elsewhere) this.addInterfacesOf(adapter, functions);
  }

  private addRdmaDevice(adapter: Adapter, name: string, device: string): void {
    const { linkLayer, pkeys } = adapter;
    const up = isUp(adapter);
    const gids = gidsOf(adapter);
    const gidFiles = (read: (gid: (typeof gids)[number]) => string) =>
      new LiveFolder(PKEY_NAMES.slice(0, gids.length), (index) => read(gids[index]));
    const counters = (table: CounterTable | undefined) =>
      table && new LiveFolder(Object.keys(table), (counter) => countOf(table, counter, () => this.totalsOf(adapter)));
    const { port, hw } = counterNamesOf(adapter);
    put(this.top, `${device}/infiniband/${name}`, {
      device: new Symlink(device),
      node_type: linkLayer === 'none' ? '7: unspecified' : adapter.iwarp ? '4: RNIC' : '1: CA',
      node_guid: inFours(adapter.guid),
      sys_image_guid: inFours(adapter.guid),
      fw_ver: adapter.firmware,
      board_id: adapter.board.boardId,
      ports: {
        1: {
          state: up ? '4: ACTIVE' : '1: DOWN',
          phys_state: up ? '5: LinkUp' : linkLayer === 'ethernet' ? '3: Disabled' : '2: Polling',
          rate: up ? rateOf(adapter).text : '10 Gb/sec (4X SDR)',
          link_layer: LINK_LAYERS[linkLayer],
          lid: `0x${hex(up ? adapter.lid : 0, 1)}`,
          sm_lid: linkLayer === 'infiniband' && up ? '0x1' : '0x0',
          pkeys: new LiveFolder(
            linkLayer === 'infiniband' ? PKEY_NAMES : ['0'],
            (index) => `0x${hex(pkeys[index] ?? 0, 4)}`,
          ),
          gids: gidFiles(({ raw }) => inFours(raw)),
          gid_attrs: {
            types: gidFiles(({ type }) => GID_TYPES[type]),
            ndevs: linkLayer === 'ethernet' ? gidFiles(() => adapter.interfaceName as string) : {},
          },
          counters: counters(port),
          hw_counters: counters(hw),
        },
      },
    });
    put(this.top, `/sys/class/infiniband/${name}`, new Symlink(`${device}/infiniband/${name}`));
  }

  /** Returns its path. */
  private addInterface(parent: string, name: string, files: Folder, up = true): string {
    const path = `${parent}/net/${name}`;
    const ifindex = this.interfaces.push(name) + 1;
    put(this.top, path, {
      ifindex,
      iflink: ifindex,
      dev_port: 0,
      flags: '0x1003',
      operstate: up ? 'up' : 'down',
      ...files,
    });
    put(this.top, `/sys/class/net/${name}`, new Symlink(path));
    put(this.top, `/proc/sys/net/ipv4/conf/${name}`, { arp_ignore: 1, arp_announce: 2, arp_filter: 0, rp_filter: 2 });
    return path;
  }

  private addInterfacesOf(adapter: Adapter, functions: string[]): void {
    const { members, linkLayer, board } = adapter;
    const mtu = linkLayer === 'infiniband' ? 2044 : adapter.mtuBytes === 4096 ? 9000 : 1500;
    const isLossless = linkLayer === 'ethernet' && adapter.role !== 'front-end';
    const everyPriority = { enable: new LiveFolder(PRIORITIES, () => 1) };
    const paths = members.map(({ up, gbps }, member) => {
      const name = memberName(adapter, member);
      if (linkLayer === 'ethernet') {
        const states = PRIORITIES.map((one) => `${one}:${isLossless && one === LOSSLESS_PRIORITY ? 'on' : 'off'}`);
        this.dcb[`pfc show dev ${name} prio-pfc`] = `prio-pfc ${states.join(' ')}`;
        this.dcb[`app show dev ${name} dscp-prio`] = isLossless ? `dscp-prio AF31:${LOSSLESS_PRIORITY} 48:6` : '';
      }
      const ecn =
        linkLayer === 'ethernet' && board.driver === 'mlx5_core'
          ? { roce_np: everyPriority, roce_rp: everyPriority }
          : undefined;
      const files = { mtu, speed: up ? gbps * 1000 : -1, device: new Symlink(functions[member]), ecn };
      return this.addInterface(functions[member], name, files, up);
    });
    if (members.length === 1) return;
    const speed = sumOf(members, ({ up, gbps }) => (up ? gbps * 1000 : 0)) || -1;
    const slaves = members.map((_cable, member) => memberName(adapter, member));
    const bonding = { slaves: slaves.join(' '), mode: '802.3ad 4', xmit_hash_policy: 'layer3+4 1' };
    const master = this.addInterface(
      '/sys/devices/virtual',
      adapter.interfaceName as string,
      { mtu, speed, bonding },
      isUp(adapter),
    );
    for (const [member, path] of paths.entries()) {
      put(this.top, `${path}/master`, new Symlink(master));
      put(this.top, `${path}/bonding_slave/mii_status`, members[member].up ? 'up' : 'down');
      put(this.top, `${master}/lower_${slaves[member]}`, new Symlink(path));
    }
  }
}

export const filesOf = (host: Host, totalsOf: TotalsOf): Folder => new Sysfs(host, totalsOf).top;
