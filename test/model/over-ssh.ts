// A few hosts of the model as real processes: each is an sshd that sees a made-up sysfs and verbs library.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sumOf } from '../../src-shared/common/collections.ts';
import { cli } from '../support/cli.ts';
import { standInLibrary } from '../support/null-verbs-build.mjs';
import { freePort, sshLab } from '../support/sshd.ts';
import { NO_TOTALS } from './boards.ts';
import { plant } from './faults.ts';
import { writeToDisk } from './file-tree.ts';
import { type Adapter, type Description, gidsOf, Hardware, type Host, memberName } from './hardware.ts';
import { crossesRouter } from './queue-pair.ts';
import { canReach, overheadOf } from './routes.ts';
import { counterNamesOf, filesOf } from './sysfs.ts';
import { addressesOf, listedAdapter, presentAdapters } from './verbs-view.ts';

const MOVING_TOTALS = ['sentBytes', 'receivedBytes', 'sentPackets', 'receivedPackets'];
const GID_TYPES = ['ib', 'roce-v1', 'roce-v2'];
const LINK_LAYERS = ['none', 'infiniband', 'ethernet'];
/** These need the fluid model, or data that really moves. */
const IN_MEMORY_ONLY = [
  'driver-stuck',
  'corrupts-data',
  'latency',
  'damaged-packets',
  'thin-uplink',
  'uplinks-down',
  'slow-gpu-path',
];

// sshd starts itself anew by its path, and it and the login's shell need a few devices.
const ENTER = `set -e; cd "$1"; shift
for file in usr/sbin/sshd dev/null dev/zero dev/urandom dev/tty; do touch $file; mount --bind /$file $file; done
ln -s /proc/self/fd dev/fd
for path in sys usr/sbin etc/os-release proc/meminfo proc/driver proc/sys/net proc/sys/kernel/hostname proc/sys/kernel/osrelease \\
  proc/sys/kernel/random/boot_id dev; do mount --rbind $path /$path; done
cd /; exec "$@"`;

const portFolder = (root: string, { name }: Adapter) => join(root, 'sys/class/infiniband', name, 'ports/1');

/** As made-up-verbs.c reads them. */
function linesOf(adapter: Adapter, all: readonly Adapter[], root: string): (string | number)[][] {
  const { firmware, limits, ports } = listedAdapter({ ...adapter, cannotOpen: false });
  const [port] = ports;
  const { members, pcie, linkLayer } = adapter;
  const gbps = (way: 'send' | 'receive') =>
    Math.min(
      sumOf(members, (cable) => (cable.up ? cable[way].gbps : 0)),
      pcie.gbps,
      adapter.root.switchUplink?.gbps ?? pcie.gbps,
    );
  const reach = all.map((other) => (!canReach(adapter, other) ? 0 : crossesRouter(adapter, other) ? 1 : 2)).join('');
  const { wireBytes, countedBytes } = overheadOf(adapter);
  const names = counterNamesOf(adapter);
  const files = Object.entries({ counters: names.port, hw_counters: names.hw }).flatMap(([folder, table]) =>
    Object.entries(table ?? {}).flatMap(([name, source]) => {
      const total = MOVING_TOTALS.indexOf(source?.[0] ?? '');
      return source && total >= 0
        ? [['counter', total, source[1], '-', join(portFolder(root, adapter), folder, name)]]
        : [];
    }),
  );
  const statistics = (adapter.elsewhere ? [] : members).flatMap((_cable, member) =>
    Object.entries(names.ethtool ?? {}).map(([name, source]) => {
      const unit = (source?.[1] ?? 1) * members.length;
      return ['counter', MOVING_TOTALS.indexOf(source?.[0] ?? ''), unit, memberName(adapter, member), name];
    }),
  );
  const abilities = [!adapter.cannotOpen, !adapter.outOfQueuePairs, adapter.elsewhere === true].map(Number);
  const link = [port.state === 'active' ? 4 : 1, LINK_LAYERS.indexOf(linkLayer), Math.log2(port.activeMtuBytes / 128)];
  return [
    ['adapter', adapter.host.index, adapter.name],
    ['device', linkLayer === 'none' ? 7 : 1, ...abilities, firmware],
    ['limits', ...Object.values(limits)],
    ['port', ...link, port.maxMessageBytes, port.speedCode, port.lid, port.subnetManagerLid, port.pkeyCount],
    [
      'wire',
      gbps('send'),
      gbps('receive'),
      adapter.pathMtuBytes ?? 4096,
      wireBytes,
      countedBytes,
      adapter.countedShare ?? 1,
      reach,
    ],
    ...gidsOf(adapter).map(({ raw, type }) => ['gid', GID_TYPES.indexOf(type), raw.replace(/(.{4})(?=.)/g, '$1:')]),
    ...adapter.pkeys.map((pkey) => ['pkey', pkey]),
    ...files,
    ...statistics,
  ];
}

/** Its servers stop when the test ends. Describe slow cables, such as `gbps: 1`, or traffic is limited by the processor. */
export async function modelOverSsh(description: Description) {
  const hardware = new Hardware(description);
  for (const fault of description.faults ?? []) {
    if (IN_MEMORY_ONLY.includes(fault.kind)) throw new Error(`The fault ${fault.kind} needs the model in memory.`);
    plant(hardware, fault);
  }
  const { hosts } = hardware;
  const lab = sshLab();
  const rootOf = ({ name }: Host) => join(lab.folder, name, 'root');
  const adapters = hosts.flatMap(presentAdapters);
  const addresses = hosts.flatMap((host) =>
    Object.entries(addressesOf(host)).flatMap(([name, cidrs]) =>
      cidrs.map((cidr) => ['address', host.index, name, ...cidr.split('/')]),
    ),
  );
  const lines = [
    ...addresses.reverse(),
    ...adapters.flatMap((adapter) => linesOf(adapter, adapters, rootOf(adapter.host))),
  ];
  const clusterFile = join(lab.folder, 'cluster');
  writeFileSync(clusterFile, lines.map((words) => `${words.join(' ')}\n`).join(''));
  const library = await standInLibrary(join(import.meta.dirname, 'made-up-verbs.c'));

  const start = async (host: Host) => {
    if (host.down) return lab.configure(`Host ${host.name}\n HostName 127.0.0.1\n Port ${await freePort()}`);
    writeToDisk(
      filesOf(host, ({ linkDowns }) => ({ ...NO_TOTALS, linkDowns })),
      rootOf(host),
    );
    await lab.addHost(host.name, {
      // As on a cluster with shared homes, so that the agent is deployed once.
      home: join(lab.folder, 'home'),
      enter: ['unshare', '-rm', 'sh', '-c', ENTER, 'sh', rootOf(host)],
      env: {
        LD_PRELOAD: library,
        VERBSLAB_LIBIBVERBS: library,
        MADE_UP_CLUSTER: clusterFile,
        MADE_UP_HOST: host.index,
      },
    });
  };
  await Promise.all(hosts.map(start));
  const target = ['--hosts', hosts.map(({ name }) => name).join(), '--ssh-config', lab.sshConfig];
  return {
    hardware,
    lab,
    /** The flags that name all the hosts. */
    target,
    /** Runs the built program on all the hosts. */
    cli: (...args: string[]) => cli([...args, ...target], { env: lab.env }),
    /** `file` is such as `counters/port_xmit_data`. */
    counter(host: string, device: string | number, file: string): number {
      const adapter = hardware.adapter(host, device);
      return Number(readFileSync(join(portFolder(rootOf(adapter.host), adapter), file), 'utf8'));
    },
  };
}
