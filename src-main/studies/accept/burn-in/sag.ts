// Holds each port's rate, window by window, to what it began with, or to what it should have begun with.
import { entryOf, groupBy, sumOf } from '../../../../src-shared/common/collections.ts';
import { medianOf } from '../../../../src-shared/common/statistics.ts';
import { formatGbps } from '../../../../src-shared/common/units.ts';
import type { Sag } from '../../../../src-shared/model/acceptance/burn-in.ts';
import { DEFAULT_THROUGHPUT_SAG } from '../../../../src-shared/model/acceptance/spec-limits.ts';
import { upperMedian } from '../../fabric/questions/leaves.ts';
import { addTo, type Journal } from './journal.ts';
import type { Pair } from './pair.ts';
import type { Port, Way } from './port.ts';
import type { BurnInLimits, PortToLoad } from './setting.ts';

export const WINDOW_MS = 5000;
const FIRST_WINDOWS = 3;
/** A low window adds 1 to a port's score. A sound one takes less away, so that a rate that comes and goes is caught. */
const SCORE = { doubt: 2, sag: 3, most: 4, relief: 0.5 };
/** Where the processor plays the adapter, the rate follows whatever else the host does. */
const SOFTWARE_SAG = 0.5;
const LEAST_CONTROLS = 2;
/** Sound ports differ by so much in what is left of their rate when they are loaded both ways. */
const LEAST_OF_USUAL_START = 0.9;
const ways = ['sending', 'receiving'] as const;

type Rates = Record<Way, number>;

const opposite = (way: Way): Way => (way === 'sending' ? 'receiving' : 'sending');
const rounded = (gbps: number): number => Number(gbps.toPrecision(5));

export function allowedSag({ member }: PortToLoad, { throughputSag }: BurnInLimits): number {
  return throughputSag ?? (member.ceilingGbps === null ? SOFTWARE_SAG : DEFAULT_THROUGHPUT_SAG);
}

export function describeSag({ way, lowestGbps, leastGbps }: Sag): string {
  return `It ${way === 'sending' ? 'sent' : 'received'} as little as ${formatGbps(lowestGbps)}, where ${formatGbps(leastGbps)} is the least allowed`;
}

function worse(known: Sag | undefined, { seconds, ...now }: Sag): Sag {
  const { way, lowestGbps, leastGbps } = known && known.lowestGbps < now.lowestGbps ? known : now;
  return { way, lowestGbps, leastGbps, seconds: rounded((known?.seconds ?? 0) + seconds) };
}

export class SagWatch {
  private readonly states = new Map<Port, { first: Rates[]; score: number; isTold: boolean }>();
  /** By ceiling, the share of their earlier rate with which ports usually began. */
  private usualStarts = new Map<number | null, number>();
  private openedMs = performance.now();

  constructor(
    private readonly limits: BurnInLimits,
    private readonly journal: Journal,
  ) {}

  /** Closes the window if it is due. */
  tick(pairs: Iterable<Pair>): void {
    const { openedMs } = this;
    if (performance.now() - openedMs < WINDOW_MS) return;
    this.openedMs = performance.now();
    const rates = new Map<Port, Rates>();
    const partners = new Map<Port, Port[]>();
    for (const pair of pairs) {
      const sent = pair.takeRates();
      for (const [id, port] of pair.isFlowing ? pair.ends.entries() : []) {
        const own = entryOf(rates, port, () => ({ sending: 0, receiving: 0 }));
        own.sending += sent[id] ?? Number.NaN;
        own.receiving += sent[1 - id] ?? Number.NaN;
        entryOf(partners, port, () => []).push(pair.ends[1 - id] as Port);
      }
    }
    for (const [port, { sending, receiving }] of rates)
      if (Number.isNaN(sending + receiving) || port.unsteadyUntilMs > openedMs) rates.delete(port);
    // A port can be full only if none of its partners is shared among more ports than it is.
    const judged = [...rates].filter(([port]) =>
      partners
        .get(port)
        ?.every((other, _index, own) => rates.has(other) && (partners.get(other) ?? []).length <= own.length),
    );
    for (const [port, own] of judged) this.count(port, own);
    this.compareStarts();
    for (const [port] of judged) this.judge(port, partners.get(port) ?? [], rates, openedMs);
  }

  private stateOf(port: Port): { first: Rates[]; score: number; isTold: boolean } {
    return entryOf(this.states, port, () => ({ first: [], score: 0, isTold: false }));
  }

  private count(port: Port, rates: Rates): void {
    const { record } = port;
    record.meanGbps = ((record.meanGbps ?? 0) * record.windows + rates.sending) / ++record.windows;
    const { first } = this.stateOf(port);
    if (record.startGbps || first.push(rates) < FIRST_WINDOWS) return;
    const median = (way: Way): number => rounded(medianOf(first.map((one) => one[way])));
    record.startGbps = { sending: median('sending'), receiving: median('receiving') };
  }

  /** A port that slows within the first windows would otherwise be held only to that. */
  private compareStarts(): void {
    const starts = [...this.states.keys()].flatMap(({ record: { startGbps }, given: { earlierGbps, member } }) =>
      startGbps && earlierGbps && member.ceilingGbps
        ? { ceilingGbps: member.ceilingGbps, share: startGbps.sending / earlierGbps }
        : [],
    );
    const alike = [...groupBy(starts, ({ ceilingGbps }) => ceilingGbps)];
    this.usualStarts = new Map(alike.map(([gbps, own]) => [gbps, upperMedian(own.map(({ share }) => share))]));
  }

  private floorOf({ record, given }: Port, way: Way): number {
    const share = LEAST_OF_USUAL_START * (this.usualStarts.get(given.member.ceilingGbps) ?? 0);
    const usualGbps = Math.max(record.startGbps?.[way] ?? 0, given.leastGbps ?? 0, share * (given.earlierGbps ?? 0));
    return usualGbps * (1 - allowedSag(given, this.limits));
  }

  private judge(port: Port, partners: readonly Port[], rates: ReadonlyMap<Port, Rates>, atMs: number): void {
    const [{ record }, state] = [port, this.stateOf(port)];
    const gbpsOf = (one: Port, way: Way): number => rates.get(one)?.[way] ?? Number.NaN;
    // It cannot carry more than its partners can.
    const leastOf = (way: Way): number =>
      Math.min(
        this.floorOf(port, way),
        sumOf(partners, (partner) => this.floorOf(partner, opposite(way))),
      );
    const way = ways.find((one) => gbpsOf(port, one) < leastOf(one));
    state.score = Math.max(0, Math.min(SCORE.most, state.score + (way ? 1 : -SCORE.relief)));
    if (state.score === 0) state.isTold = false;
    if (!way) return;
    if (state.score >= SCORE.doubt) port.hasSagged = true;
    if (state.score < SCORE.sag) return;

    const [lowestGbps, leastGbps] = [rounded(gbpsOf(port, way)), rounded(leastOf(way))];
    const now = { way, lowestGbps, leastGbps, seconds: WINDOW_MS / 1000 };
    // With a partner on another leaf, an uplink could be what is slow.
    const controls = partners.filter((partner) => {
      const floor = this.floorOf(partner, opposite(way));
      return partner.group === port.group && floor > 0 && gbpsOf(partner, opposite(way)) >= floor;
    });
    if (controls.length < LEAST_CONTROLS) {
      const others = record.sharedSag?.with ?? [];
      for (const { place } of partners) addTo(others, place);
      record.sharedSag = { ...worse(record.sharedSag, now), with: others };
    } else {
      const kept = controls.map((one) => `${one.record.alias} ${formatGbps(gbpsOf(one, opposite(way)))}`);
      const control = `In the same seconds its partners ${way === 'sending' ? 'received' : 'sent'} in all: ${kept.join(', ')}.`;
      record.sag = { ...worse(record.sag, now), control: record.sag?.control ?? control };
    }
    const shared =
      controls.length < LEAST_CONTROLS ? ', and so far nothing shows whether it or a partner is the cause' : '';
    if (!state.isTold) this.journal.note('sag', record, `${describeSag(now)}${shared}.`, atMs);
    state.isTold = true;
  }
}
