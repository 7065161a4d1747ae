import { NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import { errorKinds } from '../../../src-shared/model/probes/counters.ts';
import { errorMetric } from '../../../src-shared/model/probes/metrics.ts';
import type { Probe } from '../../../src-shared/model/probes/probes.ts';

function every(seconds: number, name: string, metric: string, counter: Probe['counter'] = null): Probe {
  const triggers = [{ kind: 'period', periodNs: seconds * NS_PER_SECOND } as const];
  return { name, metric, hosts: [], triggers, counter, ewmaWeight: null, filter: {}, aggregation: 'none' };
}

export const defaultProbes: readonly Probe[] = [
  every(1, 'sent', 'link.sent', 'rate'),
  every(1, 'received', 'link.received', 'rate'),
  every(1, 'cpu', 'cpu.busy'),
  every(5, 'memory', 'memory.used'),
  every(5, 'temperature', 'temperature.adapter'),
  // A healthy fabric then costs no room, however large it is.
  ...errorKinds.map((kind) => ({ ...every(1, kind, errorMetric(kind), 'rate'), filter: { above: 0 } })),
];

export function isDefaultProbe({ name, metric }: Pick<Probe, 'name' | 'metric'>): boolean {
  return defaultProbes.some((probe) => probe.name === name && probe.metric === metric);
}

/** `own` come first, and replace those of `others` that have their names. */
export function laidOver(own: readonly Probe[], others: readonly Probe[] = defaultProbes): Probe[] {
  return [...own, ...others.filter(({ name }) => !own.some((probe) => probe.name === name))];
}
