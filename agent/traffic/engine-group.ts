// A pattern with several threads: an engine for each share of its QPs, which together behave as one.

import { leastOf, sumOf } from '../../src-shared/common/collections.ts';
import { deriveSeed } from '../../src-shared/common/seeds.ts';
import { type BurstParts, WindowEnd } from '../../src-shared/wire/generated/messages.ts';
import type { Device, Engine, EngineInterval, EngineSpec, EngineStatus } from '../addon.ts';
import { TALLY_FIELDS } from './measurements.ts';

/** A share of the QPs, by their places in the whole pattern's spec, and among those that initiate. */
interface Share {
  places: number[];
  senders: number[];
}

interface Member extends Share {
  engine: Engine;
  /** Fetched, and waiting for the other threads' intervals of the same second. */
  intervals: EngineInterval[];
  /** It will make no further interval. */
  isDone: boolean;
}

function sharesOf({ qps }: EngineSpec, threadOfQp: readonly number[]): Share[] {
  const shares: Share[] = [];
  let sender = 0;
  for (const [place, thread] of threadOfQp.entries()) {
    const share = (shares[thread] ??= { places: [], senders: [] });
    share.places.push(place);
    if (qps[place]?.sendDepth) share.senders.push(sender++);
  }
  return shares;
}

/** In proportion to the QPs that each thread posts on, and at least `least` each. 0, which means no limit, stays 0. */
function divide(total: number, shares: readonly Share[], least: number): number[] {
  let [left, qpsLeft] = [total, sumOf(shares, ({ senders }) => senders.length)];
  let threadsLeft = shares.filter(({ senders }) => senders.length > 0).length;
  return shares.map(({ senders }) => {
    if (total === 0 || senders.length === 0) return 0;
    const fair = Math.round((left * senders.length) / qpsLeft);
    const part = Math.max(least, Math.min(fair, left - least * --threadsLeft));
    left -= part;
    qpsLeft -= senders.length;
    return part;
  });
}

function specsOf(spec: EngineSpec, shares: readonly Share[]): EngineSpec[] {
  const senders = sumOf(shares, (share) => share.senders.length);
  const [windows, iterations, maxOperations] = [
    divide(spec.maxOutstanding, shares, spec.batch),
    divide(spec.iterations, shares, 1),
    divide(spec.maxOperations, shares, 1),
  ];
  return shares.map((share, thread) => ({
    ...spec,
    qps: share.places.flatMap((place) => spec.qps[place] ?? []),
    meanIntervalNs: (spec.meanIntervalNs * senders) / Math.max(1, share.senders.length),
    maxOutstanding: windows[thread] ?? 0,
    iterations: iterations[thread] ?? 0,
    maxOperations: maxOperations[thread] ?? 0,
    seed: deriveSeed(spec.seed, thread),
    traceCount: thread === 0 ? spec.traceCount : 0,
  }));
}

const inOrder = (a: EngineInterval, b: EngineInterval): number => a.stage - b.stage || a.index - b.index;

function joined<Items extends Float64Array | Uint16Array | Uint32Array>(
  Kind: new (length: number) => Items,
  parts: readonly Items[],
): Items {
  const whole = new Kind(sumOf(parts, ({ length }) => length));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

class EngineGroup implements Engine {
  readonly threads: number;
  private readonly members: readonly Member[];
  private readonly posting: readonly Member[];
  private readonly kinds: number;
  private last: EngineInterval | undefined;
  /** So that intervals are taken by one caller at a time. */
  private taking: Promise<unknown> = Promise.resolve();

  constructor(members: readonly Member[], kinds: number) {
    this.members = members;
    this.posting = members.filter(({ senders }) => senders.length > 0);
    this.kinds = kinds;
    this.threads = sumOf(members, ({ engine }) => engine.threads);
  }

  pin(thread: number, cores: number[]): number {
    return this.members.filter(({ engine }) => engine.threads > 0)[thread]?.engine.pin(0, cores) ?? 0;
  }

  start(startNs: number): void {
    for (const { engine } of this.members) engine.start(startNs);
  }

  status(): EngineStatus {
    const all = this.members.map((member) => ({ member, ...member.engine.status() }));
    const sum = (count: (status: EngineStatus) => number): number => sumOf(all, count);
    const ends = all.filter(({ member }) => member.senders.length > 0).map(({ windowEnd }) => windowEnd);
    const { WINDOW_END_UNKNOWN, WINDOW_END_STOPPED, WINDOW_END_TIME, WINDOW_END_COUNT } = WindowEnd;
    const ranked = [WINDOW_END_UNKNOWN, WINDOW_END_STOPPED, WINDOW_END_TIME, WINDOW_END_COUNT];
    return {
      windowEnd: ranked.find((end) => ends.includes(end)) ?? WINDOW_END_UNKNOWN,
      hasIntervals: all.some(({ member, hasIntervals }) => hasIntervals || member.intervals.length > 0),
      completed: sum(({ completed }) => completed),
      outstanding: sum(({ outstanding }) => outstanding),
      neverPosted: sum(({ neverPosted }) => neverPosted),
      validated: sum(({ validated }) => validated),
      lateStartNs: Math.max(...all.map(({ lateStartNs }) => lateStartNs)),
      saturation: Math.max(...all.map(({ saturation }) => saturation)),
      failedPosts: sum(({ failedPosts }) => failedPosts),
      failedPolls: sum(({ failedPolls }) => failedPolls),
      failure: all.find(({ failure }) => failure)?.failure,
    };
  }

  received(): number[] {
    return this.byQp((engine) => engine.received());
  }

  atomicsApplied(): number[] {
    return this.byQp((engine) => engine.atomicsApplied());
  }

  private byQp(countsOf: (engine: Engine) => number[]): number[] {
    const counts: number[] = [];
    for (const { engine, places } of this.members) {
      for (const [own, count] of countsOf(engine).entries()) counts[places[own] ?? 0] = count;
    }
    return counts;
  }

  takeIntervals(): Promise<EngineInterval[]> {
    const taken = this.taking.then(async () => {
      await Promise.all(this.posting.map((member) => this.fetch(member)));
      return [...this.wholeIntervals()];
    });
    this.taking = taken.catch(() => {});
    return taken;
  }

  /** Also renumbers the engine's series as the whole pattern's. */
  private async fetch(member: Member): Promise<void> {
    const { engine, senders } = member;
    const hasEnded = engine.status().windowEnd !== WindowEnd.WINDOW_END_UNKNOWN;
    const othersSeries = (sumOf(this.posting, (each) => each.senders.length) - senders.length) * this.kinds;
    for (const interval of await engine.takeIntervals()) {
      for (let at = 0; at < interval.tallies.length; at += TALLY_FIELDS) {
        const series = interval.tallies[at] ?? 0;
        const sender = senders[Math.floor(series / this.kinds)];
        interval.tallies[at] =
          sender === undefined ? series + othersSeries : sender * this.kinds + (series % this.kinds);
      }
      member.intervals.push(interval);
    }
    member.isDone = hasEnded;
  }

  /** With a count, threads begin and end at instants of their own. A stage then spans all of theirs. */
  private *wholeIntervals(): Generator<EngineInterval> {
    while (this.posting.every(({ intervals, isDone }) => isDone || intervals.length > 0)) {
      const [first] = this.posting.flatMap(({ intervals }) => intervals.slice(0, 1)).sort(inOrder);
      if (!first) return;
      const parts = this.posting.flatMap(({ intervals }) =>
        intervals[0] && inOrder(intervals[0], first) === 0 ? intervals.splice(0, 1) : [],
      );
      const startNs = this.last?.stage === first.stage ? this.last.endNs : leastOf(parts.map((part) => part.startNs));
      const all = <Key extends keyof EngineInterval>(key: Key): EngineInterval[Key][] => parts.map((part) => part[key]);
      this.last = {
        ...first,
        startNs,
        endNs: Math.max(startNs, ...all('endNs')),
        tallies: joined(Float64Array, all('tallies')),
        buckets: joined(Uint16Array, all('buckets')),
        counts: joined(Uint32Array, all('counts')),
      };
      yield this.last;
    }
  }

  /** The first thread's. */
  keepsakes(): ReturnType<Engine['keepsakes']> {
    const [first] = this.posting;
    const trace = first?.engine.keepsakes().trace ?? [];
    return { trace: trace.map((entry) => ({ ...entry, qpIndex: first?.senders[entry.qpIndex] ?? 0 })), samplesNs: [] };
  }

  async stop(): Promise<void> {
    await Promise.all(this.members.map(({ engine }) => engine.stop()));
  }

  // An incast has one thread, like a collective, so nothing below is asked of a group.

  collectiveResult(): never {
    throw new Error('a group of engines runs no collective');
  }

  orderBursts(): number {
    throw new Error('a group of engines has no bursts');
  }

  takeBurstParts(): BurstParts {
    throw new Error('a group of engines has no bursts');
  }

  correctClock(): void {
    throw new Error('a group of engines has no bursts');
  }
}

export async function createEngines(
  device: Pick<Device, 'createEngine'>,
  spec: EngineSpec,
  threadOfQp: readonly number[],
): Promise<Engine> {
  const shares = sharesOf(spec, threadOfQp);
  if (shares.length <= 1) return device.createEngine(spec);
  const members: Member[] = [];
  for (const [thread, own] of specsOf(spec, shares).entries()) {
    const engine = await device.createEngine(own);
    members.push({ ...(shares[thread] as Share), engine, intervals: [], isDone: false });
  }
  return new EngineGroup(members, spec.kinds.length);
}
