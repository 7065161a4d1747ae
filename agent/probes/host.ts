import { type HostSource, THIS_HOST } from '../inventory/take-inventory.ts';

/** The part of the addon that probes need. */
export interface StatisticsReader {
  /** The driver's own statistics: names of 32 bytes each, and values of 64 bits. Rejects if it keeps none. */
  interfaceStatistics(interfaceName: string): Promise<{ names: Buffer; values: Buffer }>;
  /** How often the interface has lost its carrier. */
  carrierDowns(interfaceName: string): Promise<number>;
}

export interface ProbedHost extends HostSource {
  addon: StatisticsReader;
  nowNs(): number;
}

/** Not on the engines' clock, which is there only once a device is open. */
export function probedHost(addon: StatisticsReader): ProbedHost {
  return { ...THIS_HOST, addon, nowNs: () => performance.now() * 1e6 };
}
