// A probe as a result of its run: its total, its rate and its maximum, by name.
import { formatBytes, formatCount, formatGbps } from '../../common/units.ts';
import { errorKindOf } from './counters.ts';
import type { Probe, ProbeUnit } from './probes.ts';

export const probeStatistics = ['total', 'rate', 'max'] as const;
export type ProbeStatistic = (typeof probeStatistics)[number];
export type ProbeResultName = `probe.${string}.${ProbeStatistic}`;

/**
 * `total` is a counter's rise from before the set-up until after the traffic, and `rate` is that over the length of the
 * traffic. `max` is the probe's highest value. Null was not read, or is only a lower bound.
 */
export type ProbeFigures = Record<ProbeStatistic, number | null>;

/** One probe over a whole run. A figure is null unless every one of its sources gave it. */
export interface ProbeResult extends ProbeFigures, Pick<Probe, 'name' | 'metric'> {
  /** Of its values, and so of `max`. */
  unit: ProbeUnit;
  /** The few sources with the greatest figures. */
  highest: (ProbeFigures & { followerId: number })[];
}

/** What a result's name does not say. */
export interface ProbeOrigin {
  metric: string;
  /** Of the result. */
  unit: ProbeUnit;
}

export function probeResultName(probe: string, statistic: ProbeStatistic): ProbeResultName {
  return `probe.${probe}.${statistic}`;
}

export function readProbeResultName(name: string): { probe: string; statistic: ProbeStatistic } | undefined {
  const [, probe, last] = /^probe\.([A-Za-z0-9][\w.-]{0,63})\.(\w+)$/.exec(name) ?? [];
  const statistic = probeStatistics.find((one) => one === last);
  return probe && statistic ? { probe, statistic } : undefined;
}

export function isProbeResultName(name: unknown): name is ProbeResultName {
  return typeof name === 'string' && readProbeResultName(name) !== undefined;
}

export function unitOfStatistic(ofValues: ProbeUnit, statistic: ProbeStatistic): ProbeUnit {
  if (statistic === 'max') return ofValues;
  if (ofValues.startsWith('bytes')) return statistic === 'rate' ? 'bytes/s' : 'bytes';
  return statistic === 'rate' ? '1/s' : 'count';
}

/** Whether it tells of trouble, so that less is better. More packets or more heat may only mean more traffic. */
export function countsTrouble(metric: string): boolean {
  return metric.startsWith('errors.') || errorKindOf(metric) !== undefined;
}

export function formatProbeValue(value: number, unit: ProbeUnit): string {
  if (unit === 'bytes') return formatBytes(value);
  if (unit === 'bytes/s') return formatGbps((value * 8) / 1e9);
  const figure = formatCount(Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
  return figure + { count: '', '1/s': '/s', '%': '%', celsius: ' °C', watts: ' W' }[unit];
}
