// The counters of one adapter port and of its network interface.
import { TCP_DEVICE } from '../../proto/inventory.ts';
import type { CounterPlace, CounterReading } from '../../proto/probe-counters.ts';
import { type HostSource, THIS_HOST } from '../inventory/take-inventory.ts';
import { PolledFiles } from './polled-files.ts';

export type Counts = Map<string, bigint>;

const PORT_FOLDERS = { port: 'counters', hw: 'hw_counters' };
const NET_COLUMNS = [
  ...['bytes', 'packets', 'errors', 'dropped', 'fifo_errors', 'frame_errors', 'compressed', 'multicast'].map(
    (name) => `net.rx_${name}`,
  ),
  ...['bytes', 'packets', 'errors', 'dropped', 'fifo_errors', 'collisions', 'carrier_errors', 'compressed'].map(
    (name) => `net.tx_${name}`,
  ),
];

function paired(names: readonly string[], values: readonly string[]): [string, bigint][] {
  return names.flatMap((name, index) =>
    /^\d+$/.test(values[index] ?? '') ? [[name, BigInt(values[index] ?? 0)]] : [],
  );
}

function interfaceWith(address: string, source: HostSource): string | undefined {
  if (address.startsWith('127.') || address === '::1') return 'lo';
  try {
    const owner = Object.entries(source.addresses()).find(([, own]) => own?.some((one) => one.address === address));
    return owner?.[0].replace(/:.*/, '');
  } catch {
    return undefined;
  }
}

export class PortCounters {
  private constructor(
    private readonly files: PolledFiles,
    /** The file of each counter that has its own. */
    private readonly paths: ReadonlyMap<string, string>,
    readonly interfaceName: string | undefined,
    private readonly isTcp: boolean,
  ) {}

  static async find(files: PolledFiles, place: CounterPlace, source: HostSource): Promise<PortCounters> {
    if (place.device === TCP_DEVICE)
      return new PortCounters(files, new Map(), interfaceWith(place.address, source), true);
    const adapter = `/sys/class/infiniband/${place.device}`;
    const port = `${adapter}/ports/${place.ibPort}`;
    const paths = new Map<string, string>();
    // Some drivers count for the whole adapter.
    for (const owner of [adapter, port]) {
      for (const [family, folder] of Object.entries(PORT_FOLDERS)) {
        for (const name of await files.list(`${owner}/${folder}`)) {
          if (name !== 'lifespan') paths.set(`${family}.${name}`, `${owner}/${folder}/${name}`);
        }
      }
    }
    // The first GID belongs to the port's own interface, where the chosen one may belong to a VLAN on it.
    const interfaceAt = (index: number) => files.text(`${port}/gid_attrs/ndevs/${index}`);
    return new PortCounters(files, paths, (await interfaceAt(0)) || (await interfaceAt(place.gidIndex)), false);
  }

  async read(isWanted: (counter: string) => boolean): Promise<Counts> {
    const counts: Counts = new Map();
    for (const [counter, path] of this.paths) {
      const count = isWanted(counter) ? await this.files.integer(path) : undefined;
      if (count !== undefined && count >= 0n) counts.set(counter, count);
    }
    const tables = [
      NET_COLUMNS.some(isWanted) ? await this.readInterface() : [],
      this.isTcp && isWanted('tcp.RetransSegs') ? await this.readTcp() : [],
    ];
    for (const [counter, count] of tables.flat()) if (isWanted(counter)) counts.set(counter, count);
    return counts;
  }

  /** Unlike /sys/class/net, this file always shows the reader's own network namespace. */
  private async readInterface(): Promise<[string, bigint][]> {
    if (!this.interfaceName) return [];
    const rows = (await this.files.text('/proc/net/dev'))?.split('\n').map((line) => line.trim().split(/[:\s]+/));
    return paired(NET_COLUMNS, rows?.find(([name]) => name === this.interfaceName)?.slice(1) ?? []);
  }

  private async readTcp(): Promise<[string, bigint][]> {
    const lines = (await this.files.text('/proc/net/snmp'))?.match(/^Tcp:.*/gm) ?? [];
    const [names = [], values = []] = lines.map((line) => line.split(' '));
    return paired(['tcp.RetransSegs'], [values[names.indexOf('RetransSegs')] ?? '']);
  }
}

/** Every counter, once. */
export async function readCounters(place: CounterPlace, source: HostSource = THIS_HOST): Promise<CounterReading> {
  const files = new PolledFiles(source.root);
  const counts = await (await PortCounters.find(files, place, source)).read(() => true);
  files.close();
  return Object.fromEntries([...counts].map(([counter, count]) => [counter, String(count)]));
}
