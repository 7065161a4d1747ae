// From counts to rates and rises.

import { closestName } from '../../src-shared/common/closest-name.ts';
import { sumOf } from '../../src-shared/common/collections.ts';
import { NS_PER_SECOND } from '../../src-shared/common/duration.ts';
import {
  errorKindOf,
  movedAmong,
  type Rise,
  riseOf,
  TRANSMIT_WAITS,
  withoutRepeats,
} from '../../src-shared/model/probes/counters.ts';
import { errorMetric, namedMetrics } from '../../src-shared/model/probes/metrics.ts';
import { type CountedBytes, directions, type PortTraffic } from '../../src-shared/model/probes/port-checks.ts';
import type { ErrorCounts, Measured, Probe } from '../../src-shared/model/probes/probes.ts';
import type { Count, Moment } from './counters.ts';

export const ABSENT: Measured = { value: null, spanNs: 0, note: 'absent' };

/** Gives undefined while it needs another reading to have a value. */
export interface Meter {
  (moment: Moment): Promise<Measured | undefined>;
  /** Of a counter: its rise since the first reading, or null if that is not known exactly. */
  total?(moment: Moment): Promise<number | null>;
}

/** Each driver's, in order of preference. An adapter's RDMA traffic goes past its interface's counters. */
const linkCounters: Record<string, string[][]> = {
  'link.sent': [
    ['port.port_xmit_data'],
    ['hw.tx_bytes'],
    ['hw.sent_bytes'],
    ['hw.ip4OutOctets', 'hw.ip6OutOctets'],
    ['hw.tx_rdma_ucast_bytes'],
    ['hw.tx_bytes_cnt'],
    ['ethtool.tx_vport_rdma_unicast_bytes'],
    ['net.tx_bytes'],
  ],
  'link.received': [
    ['port.port_rcv_data'],
    ['hw.rx_bytes'],
    ['hw.rcvd_bytes'],
    ['hw.ip4InOctets', 'hw.ip6InOctets'],
    ['hw.rx_rdma_ucast_bytes'],
    ['hw.rx_bytes_cnt'],
    ['ethtool.rx_vport_rdma_unicast_bytes'],
    ['net.rx_bytes'],
  ],
};

/** The counters that add up to a metric, among those that the port has. */
export function countersFor(metric: string, names: readonly string[], isSoftware: boolean): string[] {
  const counts = (name: string): boolean => names.includes(name) && (isSoftware || !name.startsWith('net.'));
  const link = linkCounters[metric];
  if (link) return link.find((parts) => parts.every(counts)) ?? [];
  if (!metric.startsWith('errors.')) return names.filter((name) => name === metric);
  return names.filter((name) => {
    const kind = errorKindOf(name);
    return kind && errorMetric(kind) === metric;
  });
}

/** The port's counter that a driver's counter may be a misspelling of, perhaps in another family: `hw.` for `ethtool.`. */
export function closestCounter(metric: string, names: readonly string[]): string | undefined {
  if (namedMetrics.has(metric)) return undefined;
  const others = names.filter((name) => name !== metric);
  const bare = (name: string): string => name.slice(name.indexOf('.') + 1);
  const closest = closestName(bare(metric), others.map(bare));
  return others.find((name) => bare(name) === closest);
}

/** Follows one counter from reading to reading, so that it may wrap or be reset any number of times. */
class Follow {
  total: Rise = { rise: 0 };
  first: Count | undefined;
  last: Count | undefined;
  step: (Rise & { spanNs: number }) | undefined;

  constructor(readonly counter: string) {}

  /** Says whether it could be read. */
  async read(moment: Moment): Promise<boolean> {
    const now = await moment(this.counter);
    if (!now) return false;
    const { last } = this;
    this.step = last && { ...riseOf(this.counter, last.count, now.count), spanNs: now.atNs - last.atNs };
    this.total = { rise: this.total.rise + (this.step?.rise ?? 0), atLeast: this.step?.atLeast ?? this.total.atLeast };
    this.first ??= now;
    this.last = now;
    return true;
  }

  shown(as: Probe['counter']): (Rise & { spanNs: number }) | undefined {
    const { first, last, step } = this;
    if (!first || !last) return undefined;
    if (as === 'raw') return { ...riseOf(this.counter, 0n, last.count), spanNs: 0 };
    if (as === 'rise') return { ...this.total, spanNs: last.atNs - first.atNs };
    return step && step.spanNs > 0 ? { ...step, rise: (step.rise * NS_PER_SECOND) / step.spanNs } : undefined;
  }
}

async function readAll(follows: readonly Follow[], moment: Moment): Promise<Follow[]> {
  const read: Follow[] = [];
  for (const follow of follows) if (await follow.read(moment)) read.push(follow);
  return read;
}

export function counterMeter(counters: readonly string[], as: Probe['counter']): Meter {
  const follows = counters.map((counter) => new Follow(counter));
  let readAtFirst: number | undefined;
  const meter = async (moment: Moment, shownAs = as): Promise<Measured | undefined> => {
    const read = await readAll(follows, moment);
    readAtFirst ??= read.length;
    // A sum that lacks a counter which it had before would be too low.
    if (read.length === 0 || read.length < follows.filter(({ first }) => first).length) return ABSENT;
    const parts = withoutRepeats(
      read.flatMap((follow) => {
        const shown = follow.shown(shownAs);
        return shown ? { counter: follow.counter, ...shown } : [];
      }),
    );
    if (parts.length === 0) return undefined;
    const value = sumOf(parts, ({ rise }) => rise);
    const note = parts.find(({ atLeast }) => atLeast)?.atLeast;
    return { value: note && value === 0 ? null : value, spanNs: parts[0]?.spanNs ?? 0, note };
  };
  const total = async (moment: Moment): Promise<number | null> => {
    const rise = await meter(moment, 'rise');
    const isWhole = readAtFirst === follows.filter(({ first }) => first).length;
    return rise && !rise.note && isWhole ? rise.value : null;
  };
  return Object.assign((moment: Moment) => meter(moment), { total });
}

/** Every error counter, from before the set-up until after the traffic. */
export class ErrorWatch {
  private readonly follows: Follow[];

  constructor(names: readonly string[]) {
    this.follows = names.filter(errorKindOf).map((counter) => new Follow(counter));
  }

  async read(moment: Moment, isLast: boolean): Promise<ErrorCounts> {
    const read = await readAll(this.follows, moment);
    const watched = this.follows.filter(({ first }) => first);
    return {
      watched: watched.length,
      moved: movedAmong(watched.map(({ counter, total }) => ({ counter, ...total }))),
      complete: isLast && read.length === watched.length && read.every(({ step }) => step),
    };
  }
}

/** The port's byte counters, from before the set-up until after the traffic. */
export class TrafficWatch {
  private readonly bytes: Follow[][];
  private readonly waits = new Follow(TRANSMIT_WAITS);

  constructor(names: readonly string[], isSoftware: boolean) {
    this.bytes = directions.map((way) => countersFor(`link.${way}`, names, isSoftware).map((name) => new Follow(name)));
  }

  get counters(): string[] {
    return this.bytes.flat().map(({ counter }) => counter);
  }

  /** `isFresh`: the driver has had time to count all the traffic. */
  async read(moment: Moment, isFresh = false): Promise<PortTraffic> {
    const read = await readAll([...this.bytes.flat(), this.waits], moment);
    const isKnown = (follow: Follow): boolean => read.includes(follow) && follow.step !== undefined;
    const [sent, received] = this.bytes.map((follows): CountedBytes | undefined => {
      if (follows.length === 0 || !follows.every(isKnown)) return undefined;
      const atLeast = follows.find(({ total }) => total.atLeast)?.total.atLeast ?? (isFresh ? undefined : 'cached');
      return {
        counters: follows.map(({ counter }) => counter),
        rise: sumOf(follows, ({ total }) => total.rise),
        atLeast,
      };
    });
    const { rise, atLeast } = this.waits.total;
    return { sent, received, transmitWaits: isKnown(this.waits) && !atLeast ? rise : undefined };
  }
}
