// One probe on one follower: when it is due, and what becomes of a reading.
import {
  type Measured,
  type Occasion,
  type ProbeOrder,
  type ProbeTally,
  periodsNsOf,
} from '../../src-shared/model/probes/probes.ts';
import type { Meter } from './counter-meters.ts';
import type { Moment } from './counters.ts';

/** A shorter last stretch would give a rate that is mostly noise. */
const SHORTEST_LAST_SHARE = 0.25;

export interface Outcome {
  produced: boolean;
  forwarded: boolean;
  /** What the leader is to hear. */
  news?: Measured;
}

export class RunningProbe {
  private average: number | undefined;
  private lastForwarded: number | undefined;
  private lastGap: Measured['note'];
  private max: ProbeTally['max'];
  private hasBegun = false;

  constructor(
    readonly order: ProbeOrder,
    private readonly meter: Meter,
  ) {}

  /** The first instant after `afterNs` at which it is due. Periods count from the start, so that hosts keep in step. */
  nextDueNs(afterNs: number): number {
    const { probe, fromNs } = this.order;
    if (!this.hasBegun && this.beginsWithReading) return fromNs;
    const periodsNs = periodsNsOf(probe);
    return Math.min(...periodsNs.map((periodNs) => (Math.floor(Math.max(afterNs, fromNs) / periodNs) + 1) * periodNs));
  }

  /** Of a probe that has fallen behind, only the latest of the readings that it missed is taken. */
  dueBetween(afterNs: number, nowNs: number): number | undefined {
    const dueNs = this.nextDueNs(afterNs);
    if (dueNs > nowNs) return undefined;
    if (!this.hasBegun && this.beginsWithReading) return dueNs;
    return Math.max(...periodsNsOf(this.order.probe).map((periodNs) => Math.floor(nowNs / periodNs) * periodNs));
  }

  isDueAt(phase: 'connect' | 'collect', nowNs: number): boolean {
    const { probe } = this.order;
    if (probe.triggers.some((trigger) => trigger.kind === 'phase' && trigger.phase === phase)) return true;
    const periodNs = Math.min(...periodsNsOf(probe));
    if (phase === 'connect' || !this.hasBegun || !Number.isFinite(periodNs)) return false;
    return nowNs < periodNs || nowNs % periodNs >= SHORTEST_LAST_SHARE * periodNs;
  }

  /** The reading that rates and rises count from. Says whether the host has the metric. */
  async prime(moment: Moment): Promise<boolean> {
    return (await this.meter(moment))?.note !== 'absent';
  }

  /** Takes the last reading. */
  async tally(moment: Moment): Promise<ProbeTally> {
    return { probe: this.order.probe.name, total: (await this.meter.total?.(moment)) ?? null, max: this.max };
  }

  async read(moment: Moment, occasion: Occasion): Promise<Outcome> {
    const { probe, fromNs } = this.order;
    const measured = await this.meter(moment);
    const opensPeriod = occasion === fromNs && !this.wantsFirstValue;
    if (occasion === fromNs) this.hasBegun = true;
    // What it covers lies before the first period.
    if (!measured || (opensPeriod && measured.spanNs > 0 && probe.counter !== 'rise'))
      return { produced: false, forwarded: false };
    // The highest value may be the one that was missed.
    if (measured.value === null || measured.note) this.max = null;
    if (measured.value === null) {
      const isNews = measured.note !== this.lastGap;
      this.lastGap = measured.note;
      return { produced: false, forwarded: false, news: isNews ? measured : undefined };
    }
    this.lastGap = undefined;
    const weight = probe.ewmaWeight ?? 1;
    const value = weight * measured.value + (1 - weight) * (this.average ?? measured.value);
    this.average = value;
    if (this.max !== null) this.max = Math.max(value, this.max ?? value);
    const { above = -Infinity, below = Infinity, changed } = probe.filter;
    if (value <= above || value >= below || (changed && value === this.lastForwarded))
      return { produced: true, forwarded: false };
    this.lastForwarded = value;
    return { produced: true, forwarded: true, news: { ...measured, value } };
  }

  private get wantsFirstValue(): boolean {
    return this.order.probe.triggers.some(
      (trigger) => trigger.kind === 'once' || (trigger.kind === 'phase' && trigger.phase === 'traffic'),
    );
  }

  private get beginsWithReading(): boolean {
    return this.wantsFirstValue || periodsNsOf(this.order.probe).length > 0;
  }
}
