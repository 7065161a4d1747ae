// What a probe can measure.
import { CARRIER_DOWNS, type ErrorKind, errorKindLabels, errorKinds, isDataCounter } from './counters.ts';
import type { Probe, ProbeUnit } from './probes.ts';

export interface Metric {
  title: string;
  /** Followers that share this would all read the same, so only one of them reports. */
  scope: 'host' | 'port';
  /** A `mean` is taken between two readings. */
  nature: 'counter' | 'level' | 'mean';
  unit: ProbeUnit;
}

function counter(title: string, unit: ProbeUnit = 'count'): Metric {
  return { title, scope: 'port', nature: 'counter', unit };
}

const hostMetrics = {
  'cpu.busy': { title: 'CPU busy', scope: 'host', nature: 'mean', unit: '%' },
  'cpu.kernel': { title: 'CPU in the kernel', scope: 'host', nature: 'mean', unit: '%' },
  'cpu.steal': { title: 'CPU taken by the hypervisor', scope: 'host', nature: 'mean', unit: '%' },
  'memory.used': { title: 'Memory used', scope: 'host', nature: 'level', unit: 'bytes' },
  'memory.available': { title: 'Memory available', scope: 'host', nature: 'level', unit: 'bytes' },
  'temperature.adapter': { title: 'Adapter temperature', scope: 'port', nature: 'level', unit: 'celsius' },
  'temperature.cpu': { title: 'CPU temperature', scope: 'host', nature: 'level', unit: 'celsius' },
  'power.cpu': { title: 'CPU power', scope: 'host', nature: 'mean', unit: 'watts' },
  'power.host': { title: 'Host power', scope: 'host', nature: 'level', unit: 'watts' },
} as const satisfies Record<string, Metric>;

export type HostMetric = keyof typeof hostMetrics;

export const errorMetric = (kind: ErrorKind): string => `errors.${kind}`;

export const namedMetrics: ReadonlyMap<string, Metric> = new Map<string, Metric>([
  ['link.sent', counter('Sent by the port', 'bytes')],
  ['link.received', counter('Received by the port', 'bytes')],
  ...errorKinds.map((kind): [string, Metric] => [
    errorMetric(kind),
    counter(errorKindLabels[kind].replace(/^./, (first) => first.toUpperCase())),
  ]),
  ...Object.entries(hostMetrics),
  [CARRIER_DOWNS, counter('Times that the link went down')],
  ['tcp.RetransSegs', { ...counter('TCP segments sent again'), scope: 'host' }],
]);

/** The columns of /proc/net/dev. */
export const interfaceCounters = [
  ...'bytes packets errors dropped fifo_errors frame_errors compressed multicast'
    .split(' ')
    .map((one) => `net.rx_${one}`),
  ...'bytes packets errors dropped fifo_errors collisions carrier_errors compressed'
    .split(' ')
    .map((one) => `net.tx_${one}`),
];

/** Undefined if no host could have it. Drivers name their own counters, so any such name is taken. */
export function metricOf(name: string): Metric | undefined {
  const named = namedMetrics.get(name);
  if (named || !(interfaceCounters.includes(name) || /^(port|hw|ethtool)\.[\w .:[\]-]{1,64}$/.test(name))) return named;
  return counter(name, isDataCounter(name) || /bytes|octets/i.test(name) ? 'bytes' : 'count');
}

export function unitOf({ metric, counter: shown }: Pick<Probe, 'metric' | 'counter'>): ProbeUnit {
  const unit = metricOf(metric)?.unit ?? 'count';
  if (shown !== 'rate') return unit;
  return unit === 'bytes' ? 'bytes/s' : '1/s';
}
