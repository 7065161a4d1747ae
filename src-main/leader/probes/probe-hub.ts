// One run's probes, on the leader: hands out the orders, and turns the followers' batches into events.

import { groupBy } from '../../../src-shared/common/collections.ts';
import { NS_PER_MS, NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { formatClock } from '../../../src-shared/common/units.ts';
import { countsFlaps } from '../../../src-shared/model/probes/counters.ts';
import { unitOf } from '../../../src-shared/model/probes/metrics.ts';
import {
  causesOf,
  type ErrorCounts,
  type Probe,
  type ProbeBatch,
  type ProbeOrders,
  type ProbeRecord,
  type ProbeValue,
} from '../../../src-shared/model/probes/probes.ts';
import { inputError, type Problem, throwIfAny } from '../../../src-shared/model/problem.ts';
import { defaultProbes, laidOver } from '../../experiment/probes/defaults.ts';
import { MOST_PROBES } from '../../experiment/probes/definitions.ts';
import { quoted } from '../../experiment/syntax/wording.ts';
import type { RunEvent } from '../run-events.ts';
import { Aggregator } from './aggregator.ts';
import { LackingProbes } from './lacking.ts';
import { Placement, type ProbedFollower, type SharedPort } from './placement.ts';
import { SelfCheck } from './self-check.ts';

/** Time for new orders to reach every host, so that all begin together. */
const ORDER_LEAD_NS = 250 * NS_PER_MS;
/** An aggregate waits no longer than this, and the grace, for a host that has fallen behind. */
const PATIENCE_NS = 10 * NS_PER_SECOND;

/** Changes the probes of a run that is going on. Each throws an input ProblemError, and then changes nothing. */
export interface ProbeControl {
  readonly running: readonly Probe[];
  add(probes: readonly Probe[]): void;
  remove(name: string): void;
}

export class ProbeHub implements ProbeControl {
  /** Set by whoever can reach the followers during the run. */
  onOrders: ((followerId: number, orders: ProbeOrders) => void) | undefined;
  private placement = new Placement([]);
  selfCheck = new SelfCheck(this.placement);
  /** Also those that were removed, whose last values may still come. */
  private readonly known = new Map<string, { record: ProbeRecord; aggregator: Aggregator | undefined }>();
  private readonly active = new Map<string, ProbeRecord>();
  private readonly throughNs = new Map<number, number>();
  private readonly flapped = new Set<number>();
  private readonly lacking = new LackingProbes();
  private latestNs = 0;
  private startMs: number | undefined;
  private isOver = false;

  constructor(
    private readonly onEvent: (event: RunEvent) => void,
    private readonly graceNs = 0,
  ) {}

  get running(): Probe[] {
    return [...this.active.values()];
  }

  /** Once the followers' ports are chosen. */
  open(followers: readonly ProbedFollower[], own: readonly Probe[]): void {
    this.placement = new Placement(followers);
    this.selfCheck = new SelfCheck(this.placement);
    for (const { id } of followers) this.throughNs.set(id, -1);
    if (followers.length === 0) return;
    const { records, problems } = this.place(laidOver(own), 0);
    for (const warning of problems) this.onEvent({ type: 'warning', warning });
    this.begin(records);
  }

  start(epochMs: number): void {
    this.startMs = performance.now() + epochMs - Date.now();
  }

  ordersFor(followerId: number): ProbeOrders {
    return this.placement.ordersFor(followerId, this.active);
  }

  add(probes: readonly Probe[]): void {
    this.refuseIfOver();
    if (this.known.size + probes.length > MOST_PROBES + defaultProbes.length)
      throw inputError(`A run takes at most ${MOST_PROBES} probes, counting those that were removed.`);
    for (const { name, triggers } of probes) {
      if (this.known.has(name)) throw inputError(`This run has had a probe ${quoted(name)}.`, 'Choose another name.');
      for (const trigger of triggers) {
        const phase = trigger.kind === 'phase' ? trigger.phase : undefined;
        if (phase === 'connect' || (phase === 'traffic' && this.startMs !== undefined))
          throw inputError(`Probe ${quoted(name)} waits for the ${phase} phase, which has already begun.`);
      }
    }
    const { records, problems } = this.place(probes, this.startMs === undefined ? 0 : this.nowNs + ORDER_LEAD_NS);
    throwIfAny(problems);
    this.begin(records);
    this.sendOrders();
  }

  remove(name: string): void {
    this.refuseIfOver();
    const record = this.active.get(name);
    if (!record) throw inputError(`No probe ${quoted(name)} is running.`);
    const waiting = this.running.find((other) => causesOf(other).includes(name));
    if (waiting) throw inputError(`Probe ${quoted(name)} triggers ${quoted(waiting.name)}.`, 'Remove that one first.');
    this.active.delete(name);
    this.onEvent({ type: 'probe-removed', probe: record, timeNs: this.nowNs });
    this.sendOrders();
  }

  take(followerId: number, { throughNs, readings, errors, traffic, lacking = [], tallies }: ProbeBatch): void {
    if (this.isOver) return;
    const port = this.placement.portOf(followerId);
    if (errors && port?.followerId === followerId)
      this.onEvent({ type: 'error-counters', port: { followerId, label: port.label, ...errors } });
    if (errors && port?.followerId === followerId) this.nameFlap(port, errors);
    if (traffic) this.selfCheck.takeTraffic(followerId, traffic);
    if (tallies) this.onEvent({ type: 'probe-tallies', followerId, tallies });
    for (const one of lacking) {
      const record = this.known.get(one.probe)?.record;
      for (const warning of record ? this.lacking.add(record, followerId, one) : [])
        this.onEvent({ type: 'warning', warning });
    }
    for (const [name, own] of groupBy(readings, ({ probe }) => probe)) {
      const { record, aggregator } = this.known.get(name) ?? {};
      for (const reading of own) aggregator?.add(followerId, reading);
      const kept = own.filter(({ value }) => !aggregator || value === null);
      const values = kept.map(({ timeNs, spanNs, value, note }) => ({
        timeNs,
        spanNs: Math.round(spanNs),
        followerId,
        value,
        note,
      }));
      if (record) this.publish(record, values);
    }
    this.throughNs.set(followerId, throughNs ?? Infinity);
    this.latestNs = Math.max(this.latestNs, throughNs ?? 0);
    if ([...this.known.values()].some(({ aggregator }) => aggregator?.isWaiting))
      this.aggregate(Math.max(Math.min(...this.throughNs.values()), this.latestNs - PATIENCE_NS - this.graceNs));
  }

  close(): void {
    this.aggregate(Infinity);
    for (const warning of this.isOver ? [] : this.lacking.rest()) this.onEvent({ type: 'warning', warning });
    this.isOver = true;
  }

  private get nowNs(): number {
    return Math.max(0, Math.round((performance.now() - (this.startMs ?? Infinity)) * NS_PER_MS));
  }

  /** Traffic can outlive a short one, and then nothing else would say why a second is low. */
  private nameFlap({ followerId, alias, choice }: SharedPort, { moved }: ErrorCounts): void {
    const counter = moved.find((one) => countsFlaps(one.counter) && one.rise > 0)?.counter;
    if (!counter || this.flapped.has(followerId)) return;
    this.flapped.add(followerId);
    const when =
      this.nowNs < NS_PER_SECOND ? 'as the run began' : `about ${formatClock(this.nowNs / NS_PER_SECOND)} into the run`;
    const message = `the link of ${choice.device} (${choice.address}) went down ${when}, by ${counter}.`;
    const remedy = 'Check the cable and the switch port.';
    const warning: Problem = { kind: 'device', code: 'link-flapped', host: alias, followerId, message, remedy };
    this.onEvent({ type: 'warning', warning });
  }

  private refuseIfOver(): void {
    if (this.isOver) throw inputError('The run is over.');
  }

  private place(probes: readonly Probe[], fromNs: number): { records: ProbeRecord[]; problems: Problem[] } {
    const messages: string[] = [];
    const records = probes.map((probe, index): ProbeRecord => {
      const { sources, unmatched } = this.placement.sourcesFor(probe);
      if (unmatched.length > 0)
        messages.push(
          `Probe ${quoted(probe.name)} names hosts that are not in this run: ${listSome(unmatched.map(quoted))}.`,
        );
      return { ...probe, number: this.known.size + index + 1, unit: unitOf(probe), sources, fromNs };
    });
    for (const record of records) {
      for (const cause of [...records, ...this.active.values()].filter(({ name }) => causesOf(record).includes(name))) {
        const idle = record.sources.filter(({ followerId }) => !this.placement.runsOnHostOf(cause, followerId));
        if (idle.length === 0) continue;
        const where = listSome(idle.map(({ label }) => label));
        messages.push(`Probe ${quoted(record.name)} waits for ${quoted(cause.name)}, which does not run on ${where}.`);
      }
    }
    return { records, problems: messages.map((message) => ({ kind: 'input', code: 'bad-input', message })) };
  }

  private begin(records: readonly ProbeRecord[]): void {
    for (const record of records) {
      const aggregator = record.aggregation === 'none' ? undefined : new Aggregator(record);
      this.known.set(record.name, { record, aggregator });
      this.active.set(record.name, record);
      this.onEvent({ type: 'probe-added', probe: record });
    }
  }

  private sendOrders(): void {
    for (const { id } of this.placement.followers) this.onOrders?.(id, this.ordersFor(id));
  }

  private aggregate(throughNs: number): void {
    for (const { record, aggregator } of this.known.values()) this.publish(record, aggregator?.take(throughNs) ?? []);
  }

  private publish(probe: ProbeRecord, values: ProbeValue[]): void {
    if (values.length > 0) this.onEvent({ type: 'probe-values', probe, values });
  }
}
