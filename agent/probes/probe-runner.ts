// A follower's probes, from before the set-up until after the traffic. They run on the event loop and its
// pool, one step at a time, and nothing that goes wrong with them fails the run.
import { setTimeout as sleep } from 'node:timers/promises';
import { NS_PER_MS, NS_PER_SECOND } from '../../src-shared/common/duration.ts';
import { isSoftwareAdapter, TCP_DEVICE } from '../../src-shared/model/hosts/inventory.ts';
import type { CounterPlace } from '../../src-shared/model/probes/counters.ts';
import type { HostMetric } from '../../src-shared/model/probes/metrics.ts';
import type { PortTraffic } from '../../src-shared/model/probes/port-checks.ts';
import type {
  ErrorCounts,
  LackingMetric,
  Occasion,
  Probe,
  ProbeBatch,
  ProbeOrders,
  ProbeReading,
  ProbeTally,
} from '../../src-shared/model/probes/probes.ts';
import { messageOf } from '../../src-shared/model/problem.ts';
import { log } from '../log.ts';
import { closestCounter, counterMeter, countersFor, ErrorWatch, type Meter, TrafficWatch } from './counter-meters.ts';
import { type Moment, PortCounters } from './counters.ts';
import type { ProbedHost } from './host.ts';
import { hostMeters } from './host-meters.ts';
import { PolledFiles } from './polled-files.ts';
import { RunningProbe } from './running-probe.ts';

const TICK_NS = NS_PER_SECOND;
/** The longest that the end of a run waits for a driver to refresh its counters. */
export const LONGEST_SETTLING_MS = 1500;

export class ProbeRunner {
  private readonly files: PolledFiles;
  private readonly counters: Promise<PortCounters>;
  private readonly probes = new Map<string, RunningProbe>();
  private errorWatch: ErrorWatch | undefined;
  private trafficWatch: TrafficWatch | undefined;
  private sentErrors = '';
  /** Their times are on this host's clock until they are sent. */
  private readings: ProbeReading[] = [];
  private readonly lacking: LackingMetric[] = [];
  private steps: Promise<void> = Promise.resolve();
  private startNs: number | undefined;
  private throughNs = -1;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    private readonly place: CounterPlace,
    private readonly host: ProbedHost,
    private readonly send: (batch: ProbeBatch) => void,
  ) {
    this.files = new PolledFiles(host);
    this.counters = PortCounters.find(this.files, place, host);
  }

  /** Takes the first readings. */
  begin(orders: ProbeOrders): Promise<void> {
    return this.step(async (moment) => {
      if (orders.watchesErrors) this.errorWatch = new ErrorWatch(await this.counterNames(orders));
      if (orders.watchesErrors && this.place.device !== TCP_DEVICE)
        this.trafficWatch = new TrafficWatch((await this.counters).names, this.isSoftware);
      await this.errorWatch?.read(moment, false);
      await this.trafficWatch?.read(moment);
      await this.obey(orders, moment);
      await this.fireAt('connect', moment);
    });
  }

  change(orders: ProbeOrders): Promise<void> {
    return this.step((moment) => this.obey(orders, moment));
  }

  /** Says how far off the traffic's start instant is. */
  startIn(waitNs: number): void {
    this.startNs = this.host.nowNs() + waitNs;
    this.schedule();
  }

  /** Takes the last readings, and sends the last batch. With `mayWait`, counters that lag get time to catch up. */
  finish(mayWait = false): Promise<void> {
    return this.step(async (moment) => {
      await this.fireAt('collect', moment);
      const errors = await this.errorWatch?.read(moment, true);
      const { traffic, settled = moment } = await this.lastTraffic(mayWait);
      const tallies: ProbeTally[] = [];
      for (const probe of this.probes.values()) if (probe.order.reports) tallies.push(await probe.tally(settled));
      this.sendBatch(null, errors, { traffic, tallies });
      this.close();
    });
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    this.files.close();
  }

  private get isSoftware(): boolean {
    return this.place.device === TCP_DEVICE || isSoftwareAdapter(this.place.device);
  }

  /** `settled` is the later moment, if it waited for one. */
  private async lastTraffic(mayWait: boolean): Promise<{ traffic?: PortTraffic; settled?: Moment }> {
    if (!this.trafficWatch) return {};
    const counters = await this.counters;
    const lagMs = await counters.lagMs(this.trafficWatch.counters);
    const isFresh = lagMs <= (mayWait ? LONGEST_SETTLING_MS : 0);
    const waits = isFresh && lagMs > 0;
    if (waits) await sleep(lagMs);
    const moment = counters.moment();
    return { traffic: await this.trafficWatch.read(moment, isFresh), settled: waits ? moment : undefined };
  }

  private get nowNs(): number {
    return this.host.nowNs() - (this.startNs ?? 0);
  }

  private step(work: (moment: Moment) => Promise<void>): Promise<void> {
    this.steps = this.steps
      .then(async () => (this.isClosed ? undefined : work((await this.counters).moment())))
      .catch((error: unknown) => log(`probes: ${messageOf(error)}`))
      .then(() => this.schedule());
    return this.steps;
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (this.isClosed || this.startNs === undefined) return;
    const dueNs = Math.min(
      this.nextTickNs,
      ...[...this.probes.values()].map((probe) => probe.nextDueNs(this.throughNs)),
    );
    const waitMs = Math.max(0, Math.ceil((dueNs - this.nowNs) / NS_PER_MS));
    this.timer = setTimeout(() => void this.step((moment) => this.takeDue(moment)), waitMs);
  }

  private get nextTickNs(): number {
    return (Math.floor(this.throughNs / TICK_NS) + 1) * TICK_NS;
  }

  private async takeDue(moment: Moment): Promise<void> {
    const { nowNs, throughNs, nextTickNs } = this;
    this.throughNs = Math.max(throughNs, nowNs);
    const fired = new Set<RunningProbe>();
    for (const probe of this.probes.values()) {
      const dueNs = probe.dueBetween(throughNs, nowNs);
      if (dueNs !== undefined) await this.fire(probe, dueNs, moment, fired);
    }
    if (nowNs < nextTickNs) return;
    // Often enough to notice a reset, and the wrap of a narrow counter.
    await this.trafficWatch?.read(moment);
    this.sendBatch(nowNs, await this.errorWatch?.read(moment, false));
  }

  private async fireAt(phase: 'connect' | 'collect', moment: Moment): Promise<void> {
    const { nowNs } = this;
    const fired = new Set<RunningProbe>();
    for (const probe of this.probes.values())
      if (probe.isDueAt(phase, nowNs)) await this.fire(probe, phase, moment, fired);
  }

  /** A probe that several triggers ask for at once is read once. */
  private async fire(
    running: RunningProbe,
    occasion: Occasion,
    moment: Moment,
    fired: Set<RunningProbe>,
  ): Promise<void> {
    if (fired.has(running)) return;
    fired.add(running);
    const { probe, reports } = running.order;
    const outcome = await running.read(moment, occasion);
    if (outcome.news && reports)
      this.readings.push({ probe: probe.name, occasion, timeNs: this.host.nowNs(), ...outcome.news });
    for (const other of this.probes.values()) {
      const follows = other.order.probe.triggers.some(
        (trigger) => 'probe' in trigger && trigger.probe === probe.name && outcome[trigger.kind],
      );
      if (follows) await this.fire(other, occasion, moment, fired);
    }
  }

  private sendBatch(
    throughNs: number | null,
    errors: ErrorCounts | undefined,
    last?: Pick<ProbeBatch, 'traffic' | 'tallies'>,
  ): void {
    if (this.isClosed) return;
    const { startNs } = this;
    // A run that never started has no time axis to put them on.
    const readings =
      startNs === undefined ? [] : this.readings.map((one) => ({ ...one, timeNs: Math.round(one.timeNs - startNs) }));
    this.readings = [];
    const errorsText = JSON.stringify(errors);
    const lacking = this.lacking.length > 0 ? this.lacking.splice(0) : undefined;
    this.send({ throughNs, readings, errors: errorsText === this.sentErrors ? undefined : errors, lacking, ...last });
    this.sentErrors = errorsText;
  }

  private async obey(orders: ProbeOrders, moment: Moment): Promise<void> {
    const wanted = new Set(orders.orders.map(({ probe }) => probe.name));
    for (const name of this.probes.keys()) if (!wanted.has(name)) this.probes.delete(name);
    for (const order of orders.orders) {
      if (this.probes.has(order.probe.name)) continue;
      const running = new RunningProbe(order, await this.meterFor(order.probe, orders));
      const { name, metric } = order.probe;
      if (!(await running.prime(moment)) && order.reports)
        this.lacking.push({ probe: name, closest: closestCounter(metric, (await this.counters).names) });
      this.probes.set(order.probe.name, running);
    }
  }

  private async counterNames({ isFirstOnHost }: ProbeOrders): Promise<string[]> {
    return (await this.counters).names.filter((name) => isFirstOnHost || !name.startsWith('tcp.'));
  }

  private async meterFor({ metric, counter }: Probe, orders: ProbeOrders): Promise<Meter> {
    const { deviceFolder, names } = await this.counters;
    if (counter === null)
      return hostMeters[metric as HostMetric]({ files: this.files, deviceFolder, nowNs: () => this.host.nowNs() });
    const among = metric.startsWith('errors.') ? await this.counterNames(orders) : names;
    return counterMeter(countersFor(metric, among, this.isSoftware), counter);
  }
}
