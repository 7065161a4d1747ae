// The counters of one adapter port and of its network interface.

import { sumOf } from '../../src-shared/common/collections.ts';
import { TCP_DEVICE } from '../../src-shared/model/hosts/inventory.ts';
import {
  CARRIER_DOWNS,
  type CounterPlace,
  type CounterReading,
  errorKindOf,
  type PortHealth,
} from '../../src-shared/model/probes/counters.ts';
import { interfaceCounters } from '../../src-shared/model/probes/metrics.ts';
import { addressedInterfaces, isNamesake } from '../inventory/interfaces.ts';
import { addressesOf } from '../inventory/take-inventory.ts';
import type { ProbedHost } from './host.ts';
import { inTurn, PolledFiles } from './polled-files.ts';

const PORT_FOLDERS = { port: 'counters', hw: 'hw_counters' };
const DRIVER_NAME_BYTES = 32;
/** bnxt's firmware, like that of some others, writes its statistics to the host once a second. */
const FIRMWARE_PERIOD_MS = 1100;

/** A port that is down has no GID or address that leads to its interface, whose counters then matter most. */
const knownInterfaces = new WeakMap<ProbedHost, Map<string, string>>();

/** One read, which may give many counters. */
type Table = () => Promise<(counter: string) => bigint | undefined>;

export interface Count {
  count: bigint;
  atNs: number;
}

/** Reads each file at most once, however many probes ask. */
export type Moment = (counter: string) => Promise<Count | undefined>;

function countIn(text: string | undefined): bigint | undefined {
  return text !== undefined && /^\d+$/.test(text) ? BigInt(text) : undefined;
}

function interfaceWith(address: string, host: ProbedHost): string | undefined {
  if (address.startsWith('127.') || address === '::1') return 'lo';
  const owner = Object.entries(addressesOf(host)).find(([, own]) => own?.some((one) => one.address === address));
  return owner?.[0].replace(/:.*/, '');
}

export class PortCounters {
  /** Where the adapter's sensors are. */
  deviceFolder = '';
  private readonly tables = new Map<string, Table>();
  private portFolder = '';
  private interfaceName: string | undefined;

  private constructor(
    private readonly files: PolledFiles,
    private readonly host: ProbedHost,
  ) {}

  static async find(files: PolledFiles, place: CounterPlace, host: ProbedHost): Promise<PortCounters> {
    const counters = new PortCounters(files, host);
    const known = knownInterfaces.get(host) ?? new Map<string, string>();
    const key = `${place.device} ${place.ibPort} ${place.address}`;
    const found = await (place.device === TCP_DEVICE ? counters.addTcp(place) : counters.addAdapter(place));
    const interfaceName = found ?? known.get(key);
    if (interfaceName) {
      knownInterfaces.set(host, known.set(key, interfaceName));
      counters.interfaceName = interfaceName;
      counters.addInterface(interfaceName);
      // A bond's master has no statistics of its own.
      const members = (await files.text(`/sys/class/net/${interfaceName}/bonding/slaves`))?.match(/\S+/g);
      await counters.addDrivers(members ?? [interfaceName]);
      await counters.addCarriers(members ?? [interfaceName]);
    }
    return counters;
  }

  /** One that is listed may still be unreadable. */
  get names(): string[] {
    return [...this.tables.keys()];
  }

  /** How long after an event these counters may still not show it. */
  async lagMs(counters: readonly string[]): Promise<number> {
    const [name = ''] = counters;
    if (name.startsWith('hw.')) {
      const keptMs = (await this.files.number(`${this.portFolder}/hw_counters/lifespan`)) ?? 0;
      return keptMs + (name === 'hw.sent_bytes' ? 0 : FIRMWARE_PERIOD_MS);
    }
    if (!name.startsWith('net.')) return 0;
    const device = await this.files.text(`/sys/class/net/${this.interfaceName}/device/uevent`);
    return device && !device.includes('DRIVER=virtio_net') ? FIRMWARE_PERIOD_MS : 0;
  }

  moment(): Moment {
    const read = new Map<Table, { countOf: Awaited<ReturnType<Table>>; atNs: number }>();
    return async (counter) => {
      const table = this.tables.get(counter);
      if (!table) return undefined;
      const known = read.get(table) ?? { countOf: await table(), atNs: this.host.nowNs() };
      read.set(table, known);
      const count = known.countOf(counter);
      return count === undefined ? undefined : { count, atNs: known.atNs };
    };
  }

  private async addAdapter({ device, ibPort, gidIndex, address }: CounterPlace): Promise<string | undefined> {
    const adapter = `/sys/class/infiniband/${device}`;
    const port = `${adapter}/ports/${ibPort}`;
    this.deviceFolder = `${adapter}/device`;
    this.portFolder = port;
    // Some drivers count for the whole adapter.
    for (const owner of [adapter, port]) {
      for (const [family, folder] of Object.entries(PORT_FOLDERS)) {
        for (const name of await this.files.list(`${owner}/${folder}`)) {
          if (name === 'lifespan') continue;
          this.tables.set(`${family}.${name}`, async () => {
            // Some drivers write "N/A" for a counter that they do not have.
            const count = countIn(await this.files.text(`${owner}/${folder}/${name}`));
            return () => count;
          });
        }
      }
    }
    // The first GID belongs to the port's own interface, where the chosen one may belong to a VLAN on it.
    const interfaceAt = (index: number) => this.files.text(`${port}/gid_attrs/ndevs/${index}`);
    const [own, chosen] = [await interfaceAt(0), await interfaceAt(gidIndex)];
    if (chosen && isNamesake(chosen, address, addressedInterfaces(addressesOf(this.host)))) return undefined;
    if (!own || !chosen || own === chosen) return own || chosen;
    // Where a pod shares the node's adapter, that name is the node's. Here it is missing, or is one end of a veth.
    const [index, linked] = await Promise.all(
      ['ifindex', 'iflink'].map((file) => this.files.number(`/sys/class/net/${own}/${file}`)),
    );
    return index !== undefined && index === linked ? own : chosen;
  }

  private async addTcp({ address }: CounterPlace): Promise<string | undefined> {
    this.tables.set('tcp.RetransSegs', async () => {
      const lines = (await this.files.text('/proc/net/snmp'))?.match(/^Tcp:.*/gm) ?? [];
      const [names = [], values = []] = lines.map((line) => line.split(' '));
      return () => countIn(values[names.indexOf('RetransSegs')]);
    });
    const name = interfaceWith(address, this.host);
    this.deviceFolder = `/sys/class/net/${name}/device`;
    return name;
  }

  /** Unlike /sys/class/net, this file always shows the reader's own network namespace. */
  private addInterface(name: string): void {
    const table: Table = async () => {
      const lines = (await this.files.text('/proc/net/dev'))?.split('\n') ?? [];
      const row = lines.find((line) => line.trimStart().startsWith(`${name}:`));
      const columns = row?.trim().split(/[:\s]+/) ?? [];
      return (counter) => countIn(columns[interfaceCounters.indexOf(counter) + 1]);
    };
    for (const counter of interfaceCounters) this.tables.set(counter, table);
  }

  private async addCarriers(interfaceNames: readonly string[]): Promise<void> {
    const table: Table = async () => {
      const counts = await inTurn(() => Promise.all(interfaceNames.map((name) => this.host.addon.carrierDowns(name))));
      return () => counts && BigInt(sumOf(counts, (count) => count));
    };
    const hasCable = !interfaceNames.includes('lo');
    if (hasCable && (await table())(CARRIER_DOWNS) !== undefined) this.tables.set(CARRIER_DOWNS, table);
  }

  /** Each counter is the sum over the interfaces, and is absent while any of them lacks it. */
  private async addDrivers(interfaceNames: readonly string[]): Promise<void> {
    const drivers = interfaceNames.map((name) => new DriverStatistics(name, this.host));
    const table: Table = async () => {
      const readings = await Promise.all(drivers.map((driver) => driver.read()));
      return (counter) => {
        const counts = readings.map((countOf) => countOf(counter));
        return counts.every((count) => count !== undefined) ? counts.reduce((sum, count) => sum + count) : undefined;
      };
    };
    await table();
    for (const counter of drivers[0]?.indexes.keys() ?? []) this.tables.set(counter, table);
  }
}

/** What `ethtool -S` shows. */
class DriverStatistics {
  indexes = new Map<string, number>();
  private names: Buffer = Buffer.alloc(0);

  constructor(
    private readonly interfaceName: string,
    private readonly host: ProbedHost,
  ) {}

  async read(): ReturnType<Table> {
    const read = await inTurn(() => this.host.addon.interfaceStatistics(this.interfaceName));
    if (!read) return () => undefined;
    // A large adapter has thousands, and they change only with its number of queues.
    if (!read.names.equals(this.names)) {
      this.names = read.names;
      this.indexes = new Map();
      for (let at = 0; at < read.names.length; at += DRIVER_NAME_BYTES) {
        const [own = ''] = read.names.toString('latin1', at, at + DRIVER_NAME_BYTES).split('\0', 1);
        this.indexes.set(`ethtool.${own.trim()}`, at / DRIVER_NAME_BYTES);
      }
    }
    const { indexes } = this;
    return (counter) => {
      const index = indexes.get(counter);
      return index === undefined ? undefined : read.values.readBigUInt64LE(index * 8);
    };
  }
}

/** Every counter that is wanted, once. */
export async function readCounters(
  place: CounterPlace,
  host: ProbedHost,
  isWanted: (counter: string) => unknown = () => true,
): Promise<CounterReading> {
  const files = new PolledFiles(host);
  const counters = await PortCounters.find(files, place, host);
  const moment = counters.moment();
  const reading: CounterReading = {};
  for (const counter of counters.names.filter(isWanted)) {
    const read = await moment(counter);
    if (read) reading[counter] = String(read.count);
  }
  files.close();
  return reading;
}

export async function readHealth(place: CounterPlace, host: ProbedHost): Promise<PortHealth> {
  const files = new PolledFiles(host);
  const bootId = await files.text('/proc/sys/kernel/random/boot_id');
  files.close();
  return { counters: await readCounters(place, host, errorKindOf), bootId };
}
