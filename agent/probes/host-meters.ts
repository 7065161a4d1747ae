// CPU, memory, temperature and power.
import { sumOf } from '../../src-shared/common/collections.ts';
import type { HostMetric } from '../../src-shared/model/probes/metrics.ts';
import { ABSENT, type Meter } from './counter-meters.ts';
import type { PolledFiles } from './polled-files.ts';

export interface Sensors {
  files: PolledFiles;
  /** The adapter's own folder in sysfs. */
  deviceFolder: string;
  nowNs: () => number;
}

const HWMON = '/sys/class/hwmon';
const POWERCAP = '/sys/class/powercap';
const CPU_COLUMNS = ['user', 'nice', 'system', 'idle', 'iowait', 'irq', 'softirq', 'steal'] as const;

function level(read: () => Promise<number | undefined>): Meter {
  return async () => {
    const value = await read();
    return value === undefined ? ABSENT : { value, spanNs: 0 };
  };
}

/** Where `between` finds too little to go by, the earlier reading is kept for the next time. */
function mean<Reading>(
  { nowNs }: Sensors,
  read: () => Promise<Reading | undefined>,
  between: (before: Reading, after: Reading, spanNs: number) => number | undefined,
): Meter {
  let last: { reading: Reading; atNs: number } | undefined;
  return async () => {
    const reading = await read();
    if (reading === undefined) return ABSENT;
    const atNs = nowNs();
    const spanNs = atNs - (last?.atNs ?? atNs);
    const value = last && spanNs > 0 ? between(last.reading, reading, spanNs) : undefined;
    if (!last || value !== undefined) last = { reading, atNs };
    return value === undefined ? undefined : { value, spanNs };
  };
}

function cpuShare(sensors: Sensors, counted: readonly (typeof CPU_COLUMNS)[number][]): Meter {
  const read = async () => /^cpu +([\d ]+)/.exec((await sensors.files.text('/proc/stat')) ?? '')?.[1]?.split(' ');
  return mean(sensors, read, (before, after) => {
    // The kernel's iowait can go backwards.
    const ticksIn = (column: (typeof CPU_COLUMNS)[number]): number => {
      const index = CPU_COLUMNS.indexOf(column);
      return Math.max(0, Number(after[index] ?? 0) - Number(before[index] ?? 0));
    };
    const ticks = sumOf(CPU_COLUMNS, ticksIn);
    return ticks > 0 ? (100 * sumOf(counted, ticksIn)) / ticks : undefined;
  });
}

function memory({ files }: Sensors, bytesOf: (total: number, available: number) => number): Meter {
  return level(async () => {
    const text = (await files.text('/proc/meminfo')) ?? '';
    const [total, available] = [/^MemTotal: +(\d+)/m, /^MemAvailable: +(\d+)/m].map((line) => line.exec(text)?.[1]);
    return total && available ? bytesOf(Number(total) * 1024, Number(available) * 1024) : undefined;
  });
}

async function foldersIn(files: PolledFiles, parent: string, name?: RegExp): Promise<string[]> {
  const folders: string[] = [];
  for (const entry of await files.list(parent)) {
    const folder = `${parent}/${entry}`;
    if (!name || name.test((await files.text(`${folder}/name`)) ?? '')) folders.push(folder);
  }
  return folders;
}

async function filesIn(files: PolledFiles, folders: readonly string[], name: RegExp): Promise<string[]> {
  const lists = await Promise.all(folders.map((folder) => files.list(folder)));
  return folders.flatMap(
    (folder, index) => lists[index]?.filter((one) => name.test(one)).map((one) => `${folder}/${one}`) ?? [],
  );
}

/** The highest of the sensors that answer. */
function highest(files: PolledFiles, paths: readonly string[], perUnit: number): Meter {
  return level(async () => {
    const values = (await Promise.all(paths.map((path) => files.number(path)))).flatMap((value) => value ?? []);
    return values.length > 0 ? Math.max(...values) / perUnit : undefined;
  });
}

async function temperature(files: PolledFiles, chips: readonly string[]): Promise<Meter> {
  return highest(files, await filesIn(files, chips, /^temp\d+_input$/), 1000);
}

async function cpuPower(sensors: Sensors): Promise<Meter> {
  const { files } = sensors;
  // The zones inside a package, and its twin on another bus, would count twice.
  const zones = (await foldersIn(files, POWERCAP, /^package-/)).filter((zone) => /\/intel-rapl:\d+$/.test(zone));
  const readAll = async (name: string): Promise<number[] | undefined> => {
    const values = await Promise.all(zones.map((zone) => files.number(`${zone}/${name}`)));
    return values.length > 0 && values.every((value) => value !== undefined) ? values : undefined;
  };
  const ranges = await readAll('max_energy_range_uj');
  if (!ranges) return async () => ABSENT;
  return mean(
    sensors,
    () => readAll('energy_uj'),
    (before, after, spanNs) => {
      const microjoules = sumOf(ranges.entries(), ([zone, range]) => {
        const step = (after[zone] ?? 0) - (before[zone] ?? 0);
        return step < 0 ? step + range : step;
      });
      return (microjoules * 1000) / spanNs;
    },
  );
}

async function hostPower({ files }: Sensors): Promise<Meter> {
  const chips = await foldersIn(files, HWMON, /^power_meter$/);
  const folders = chips.flatMap((chip) => [chip, `${chip}/device`]);
  return highest(files, await filesIn(files, folders, /^power1_(average|input)$/), 1e6);
}

export const hostMeters: Record<HostMetric, (sensors: Sensors) => Meter | Promise<Meter>> = {
  'cpu.busy': (sensors) => cpuShare(sensors, ['user', 'nice', 'system', 'irq', 'softirq', 'steal']),
  'cpu.kernel': (sensors) => cpuShare(sensors, ['system', 'irq', 'softirq']),
  'cpu.steal': (sensors) => cpuShare(sensors, ['steal']),
  'memory.used': (sensors) => memory(sensors, (total, available) => total - available),
  'memory.available': (sensors) => memory(sensors, (_total, available) => available),
  'temperature.adapter': async ({ files, deviceFolder }) =>
    temperature(files, await foldersIn(files, `${deviceFolder}/hwmon`)),
  'temperature.cpu': async ({ files }) =>
    temperature(files, await foldersIn(files, HWMON, /^(coretemp|k10temp|zenpower|cpu_thermal)$/)),
  'power.cpu': cpuPower,
  'power.host': hostPower,
};
