// Probes as they run: their definitions, a follower's orders, and the values that come back.

import type { MovedCounter, Rise } from './counters.ts';
import type { PortTraffic } from './port-checks.ts';

export type ProbePhase = 'connect' | 'traffic' | 'collect';

export type Trigger =
  | { kind: 'once' }
  | { kind: 'period'; periodNs: number }
  | { kind: 'phase'; phase: ProbePhase }
  | { kind: 'produced' | 'forwarded'; probe: string };

/** In the order of their numbers in probes.proto. */
export const aggregations = ['none', 'sum', 'mean', 'min', 'max'] as const;
export type Aggregation = (typeof aggregations)[number];

export interface Probe {
  name: string;
  metric: string;
  /** Empty means all. */
  hosts: string[];
  triggers: Trigger[];
  /** Null for a metric that is not a counter. */
  counter: 'rate' | 'rise' | 'raw' | null;
  ewmaWeight: number | null;
  filter: { above?: number; below?: number; changed?: boolean };
  aggregation: Aggregation;
}

export function periodsNsOf({ triggers }: Pick<Probe, 'triggers'>): number[] {
  return triggers.flatMap((trigger) => (trigger.kind === 'period' ? trigger.periodNs : []));
}

/** The names of the probes that trigger this one. */
export function causesOf({ triggers }: Pick<Probe, 'triggers'>): string[] {
  return triggers.flatMap((trigger) => ('probe' in trigger ? trigger.probe : []));
}

export function isFiltered({ filter }: Pick<Probe, 'filter'>): boolean {
  return filter.above !== undefined || filter.below !== undefined || filter.changed === true;
}

export interface ProbeOrder {
  probe: Probe;
  /** When it begins. Like every instant here, it counts from the start of the traffic. */
  fromNs: number;
  /** False where another follower of the host reports it, and it runs here only to trigger others. */
  reports: boolean;
}

/** All that one follower is to measure. Later orders replace earlier ones. */
export interface ProbeOrders {
  orders: ProbeOrder[];
  /** Of the followers that share a port, one watches its error counters. */
  watchesErrors: boolean;
  /** Of a host's followers, one counts in the counters that belong to no port. */
  isFirstOnHost: boolean;
}

/** What was due when a reading was taken. It is the same on every host, so values are aggregated by it. */
export type Occasion = number | 'connect' | 'collect';

export interface Measured {
  /** Null where it is not known, which is never written as 0. */
  value: number | null;
  /** The stretch before the reading that the value covers. 0 for a level, such as a temperature. */
  spanNs: number;
  /** `absent`: the host lacks the metric, until its next value. `partial`: an aggregate lacks some hosts. */
  note?: Rise['atLeast'] | 'absent' | 'partial';
}

export interface ProbeReading extends Measured {
  probe: string;
  occasion: Occasion;
  timeNs: number;
}

export interface ErrorCounts {
  /** How many error counters the port and its interface have. */
  watched: number;
  moved: MovedCounter[];
  /** They were all read again after the traffic. */
  complete: boolean;
}

/** One probe on one source over the whole run, whatever its filter let through. Null was not read, or not always. */
export interface ProbeTally {
  probe: string;
  /** A counter's rise since the probe began. */
  total: number | null;
  /** Its highest value. Left out if nothing triggered it. */
  max?: number | null;
}

export interface LackingMetric {
  probe: string;
  /** The counter of this port that the metric may be a misspelling of. */
  closest?: string;
}

/** What one follower has to say in one tick. */
export interface ProbeBatch {
  /** Nothing more will come that was due up to here. Null in the last batch. */
  throughNs: number | null;
  readings: ProbeReading[];
  /** Since before the set-up. Left out while unchanged. */
  errors?: ErrorCounts;
  /** Only in the last batch of the follower that watches the port. */
  traffic?: PortTraffic;
  /** The probes that have begun since the last batch, and whose metric was not there. */
  lacking?: LackingMetric[];
  /** Only in the last batch. */
  tallies?: ProbeTally[];
}

/** A value as it is kept. */
export interface ProbeValue extends Measured {
  timeNs: number;
  /** Null for an aggregate. */
  followerId: number | null;
  /** How many values went into an aggregate. */
  count?: number;
}

/** A follower that speaks for its host, or for a port of it. */
export interface ProbeSource {
  followerId: number;
  /** The host's name, or the follower's alias where the host takes part with several ports. */
  label: string;
}

export const probeUnits = ['count', '1/s', 'bytes', 'bytes/s', '%', 'celsius', 'watts'] as const;
export type ProbeUnit = (typeof probeUnits)[number];

/** A probe in one run. */
export interface ProbeRecord extends Probe {
  /** From 1, in the order in which they were added. */
  number: number;
  unit: ProbeUnit;
  sources: ProbeSource[];
  fromNs: number;
}

export type PortErrors = ProbeSource & ErrorCounts;
