// Turns followers' intervals into points, which begin and end where the intervals do.
//
// A point is handed out only once every initiator has reported it, so that a late report never looks like a dip.
// An interval that is out of step with the others, as a pattern with another delay has, straddles two points. It gives
// each its share of the payload, and its latencies to the one that holds its middle.
import { bestOf, entryOf, groupBy, leastOf, sumOf } from '../../common/collections.ts';
import { NS_PER_SECOND } from '../../common/duration.ts';
import { type Span, unionNs } from '../../common/time-spans.ts';
import { Histogram } from '../../rdma/traffic/histogram.ts';
import { type Interval, Stage } from '../../wire/generated/messages.ts';
import type { LatencyMeasure, PatternRecord } from './record.ts';

export type PatternSchedule = Pick<
  PatternRecord,
  'id' | 'measure' | 'initiatorIds' | 'startNs' | 'windowEndNs' | 'endNs'
>;

export const stageNames = {
  [Stage.STAGE_UNKNOWN]: 'warm-up',
  [Stage.STAGE_WARM_UP]: 'warm-up',
  [Stage.STAGE_WINDOW]: 'window',
  [Stage.STAGE_COOL_DOWN]: 'cool-down',
} as const;

export interface LiveFigures {
  /** Null where an initiator never reported this second. */
  gbps: number | null;
  opsPerSecond: number | null;
  /** One for each measure. */
  latencies: { measure: LatencyMeasure; p50Ns: number; p99Ns: number; p999Ns: number }[];
  outstanding: number;
  errors: number;
}

/** At most a second, from the start of the traffic. Time without any traffic has no point. */
export interface SeriesPoint extends LiveFigures, Span {
  /** The second that holds its middle: 0 is the first. A short warm-up shares one with the point after it. */
  second: number;
  /** A point of the window holds nothing of any warm-up or cool-down, except their errors. */
  stage: (typeof stageNames)[Stage];
  /** Every initiator measured a whole second here, so it may be the run's worst second. */
  isWhole: boolean;
  byPattern: Record<number, LiveFigures>;
  /** What each initiator moved, in Gb/s. */
  gbpsByFollower: Record<number, number>;
}

/** Initiators' seconds count as the same one if they begin within this of the first to be reported. */
export const ALIGNMENT_NS = 0.05 * NS_PER_SECOND;
export const WHOLE_SECOND_NS = 0.999 * NS_PER_SECOND;
const IN_STEP_NS = 2 * ALIGNMENT_NS;
const LEAST_PATIENCE_NS = 7 * NS_PER_SECOND;
/** Bounds the memory that the others' intervals take while one stream is waited for. */
const MOST_HELD_INTERVALS = 300_000;
// Less than this at a pattern's end is its drain, whose rate means nothing.
const SLIVER_NS = 0.05 * NS_PER_SECOND;
const ROUNDING_NS = 1e6;

/** One initiator in one pattern. */
interface Stream {
  followerId: number;
  pattern: PatternSchedule;
  reportedUntilNs: number;
  ended: boolean;
  /** What is in no point yet, in order. */
  pending: Share[];
}

/** An interval, or a part of one. */
interface Share extends Span {
  stream: Stream;
  interval: Interval;
  errors: number;
}

/** The time of the next point. What begins or ends within `slackNs` of its end is not split there. */
interface Slot extends Span {
  slackNs: number;
}

const lengthOf = ({ startNs, endNs }: Span): number => endNs - startNs;
const isMeasured = ({ interval }: Share): boolean => interval.stage === Stage.STAGE_WINDOW;

/** The shares of each stream, which stand together. */
function byStream(shares: readonly Share[]): Share[][] {
  const groups: Share[][] = [];
  let own: Share[] | undefined;
  for (const share of shares) {
    if (own?.[0]?.stream === share.stream) own.push(share);
    else groups.push((own = [share]));
  }
  return groups;
}

function rateOf(shares: readonly Share[], amountOf: (tally: Interval['tallies'][number]) => number): number {
  let rate = 0;
  let spanNs = 0;
  for (const own of byStream(shares)) {
    let amount = 0;
    let ownNs = 0;
    for (const share of own) {
      amount += sumOf(share.interval.tallies, amountOf) * (lengthOf(share) / share.interval.lengthNs);
      ownNs += lengthOf(share);
    }
    // Whole seconds that are a little apart add up as their rates, as they do in the worst second.
    rate += amount / (ownNs >= WHOLE_SECOND_NS ? ownNs : (spanNs ||= unionNs(shares)));
  }
  return rate;
}

const gbpsOf = (shares: readonly Share[]): number => rateOf(shares, (tally) => 8 * tally.operations * tally.sizeBytes);

function holdsMiddle({ startNs, endNs, interval }: Share): boolean {
  const middleNs = interval.startNs + interval.lengthNs / 2;
  return startNs <= middleNs && middleNs < endNs;
}

function figuresOf(shares: readonly Share[], complete: boolean): Omit<LiveFigures, 'errors'> {
  const known = complete && shares.length > 0;
  const timed = groupBy(shares.filter(holdsMiddle), ({ stream }) => stream.pattern.measure);
  return {
    gbps: known ? gbpsOf(shares) : null,
    opsPerSecond: known ? rateOf(shares, ({ operations }) => operations * NS_PER_SECOND) : null,
    latencies: [...timed].flatMap(([measure, alike]) => {
      const histogram = new Histogram();
      for (const { interval } of alike) for (const { latency } of interval.tallies) histogram.add(latency);
      const merged = histogram.summary();
      return merged ? [{ measure, p50Ns: merged.p50Ns, p99Ns: merged.p99Ns, p999Ns: merged.p999Ns }] : [];
    }),
    outstanding: sumOf(byStream(shares), (own) => Math.max(...own.map(({ interval }) => interval.outstanding))),
  };
}

function owes({ ended, reportedUntilNs }: Stream, { endNs, slackNs }: Slot): boolean {
  return !ended && reportedUntilNs < endNs - slackNs;
}

/** Removes from the stream what belongs to the slot. */
function sharesIn({ pending }: Stream, { endNs, slackNs }: Slot): Share[] {
  const later = pending.findIndex(({ startNs }) => startNs >= endNs - slackNs);
  const shares = pending.splice(0, later < 0 ? pending.length : later);
  const last = shares.at(-1);
  if (last && last.endNs > endNs + slackNs) {
    pending.unshift({ ...last, startNs: endNs, errors: 0 });
    last.endNs = endNs;
  }
  return shares;
}

/** The patterns without the followers that send no intervals, which would be waited for in vain. */
export function scheduleFor(patterns: readonly PatternSchedule[], reporting: ReadonlySet<number>): PatternSchedule[] {
  return patterns.map((pattern) => ({
    ...pattern,
    initiatorIds: pattern.initiatorIds.filter((id) => reporting.has(id)),
  }));
}

export class LiveSeries {
  private readonly patterns: Map<number, PatternSchedule>;
  private readonly streams: Stream[] = [];
  private readonly streamsByPattern = new Map<number, Map<number, Stream>>();
  private readonly measuredPatternIds = new Set<number>();
  /** Those that the next point waits for, so that a report need not look at every stream. */
  private awaited = new Set<Stream>();
  private awaitedUntilNs = 0;
  private shownUntilNs = 0;
  private newestNs = 0;
  private readonly patienceNs: number;

  /** A stream that falls further behind than `graceNs` is left out of the points meanwhile. */
  constructor(patterns: readonly PatternSchedule[], graceNs = 0) {
    this.patterns = new Map(patterns.map((pattern) => [pattern.id, pattern]));
    for (const pattern of patterns) for (const id of pattern.initiatorIds) this.streamOf(id, pattern);
    const affordableNs = (MOST_HELD_INTERVALS / this.streams.length) * NS_PER_SECOND;
    this.patienceNs = LEAST_PATIENCE_NS + Math.min(graceNs, affordableNs);
  }

  /** Returns the points that these intervals complete, in order. */
  add(followerId: number, intervals: readonly Interval[]): SeriesPoint[] {
    for (const interval of intervals) {
      const pattern = this.patterns.get(interval.patternId);
      if (pattern) this.take(this.streamOf(followerId, pattern), interval);
    }
    if (this.awaited.size > 0 && this.newestNs < this.awaitedUntilNs) return [];
    return this.release((slot) => this.isDue(slot));
  }

  /** Returns the points that are left when no more intervals will come. */
  finish(): SeriesPoint[] {
    return this.release(() => true);
  }

  private streamOf(followerId: number, pattern: PatternSchedule): Stream {
    return entryOf(
      entryOf(this.streamsByPattern, pattern.id, () => new Map()),
      followerId,
      () => {
        const stream = { followerId, pattern, reportedUntilNs: pattern.startNs, ended: false, pending: [] };
        this.streams.push(stream);
        return stream;
      },
    );
  }

  private take(stream: Stream, interval: Interval): void {
    const { stage, lengthNs, errors } = interval;
    const { pattern } = stream;
    const endNs = interval.startNs + lengthNs;
    if (!Number.isFinite(endNs)) return;
    const short = lengthNs < NS_PER_SECOND - ROUNDING_NS;
    const coolDownFollows = stage === Stage.STAGE_WINDOW && endNs >= pattern.windowEndNs - ROUNDING_NS;
    stream.ended = endNs >= pattern.endNs - ROUNDING_NS || (short && stage !== Stage.STAGE_WARM_UP && !coolDownFollows);
    stream.reportedUntilNs = Math.max(stream.reportedUntilNs, endNs);
    this.newestNs = Math.max(this.newestNs, endNs);
    this.awaited.delete(stream);

    // Of time that was handed out without this stream, only the errors still count.
    const startNs = interval.startNs < this.shownUntilNs - IN_STEP_NS ? this.shownUntilNs : interval.startNs;
    if (endNs > startNs || errors > 0) {
      stream.pending.push({ stream, interval, startNs, endNs: Math.max(startNs, endNs), errors });
    }
  }

  /** It ends with one of the intervals that begin it, a measured one if there is any. */
  private nextSlot(): Slot | undefined {
    const { streams } = this;
    const firsts = streams.map(({ pending }) => pending[0]).filter((share) => share !== undefined);
    const startNs = leastOf(firsts.map((share) => share.startNs));
    const leading = bestOf(
      firsts.filter((share) => share.startNs <= startNs + IN_STEP_NS),
      (share) => [Number(isMeasured(share)), share.endNs],
    );
    if (!leading) return undefined;
    const windows = isMeasured(leading) ? [] : streams.flatMap(({ pending }) => pending.find(isMeasured) ?? []);
    const endNs = Math.max(startNs + ROUNDING_NS, leastOf([leading.endNs, ...windows.map((share) => share.startNs)]));
    return { startNs, endNs, slackNs: Math.min(IN_STEP_NS, (endNs - startNs) / 2) };
  }

  private isDue(slot: Slot): boolean {
    const isWorthWaiting = (stream: Stream): boolean => this.newestNs < stream.reportedUntilNs + this.patienceNs;
    this.awaited = new Set(this.streams.filter((stream) => owes(stream, slot) && isWorthWaiting(stream)));
    this.awaitedUntilNs = leastOf([...this.awaited].map(({ reportedUntilNs }) => reportedUntilNs + this.patienceNs));
    return this.awaited.size === 0;
  }

  private release(isDue: (slot: Slot) => boolean): SeriesPoint[] {
    const points: SeriesPoint[] = [];
    for (let slot = this.nextSlot(); slot && isDue(slot); slot = this.nextSlot()) {
      this.shownUntilNs = slot.endNs;
      const point = this.pointOf(slot);
      if (point) points.push(point);
    }
    return points;
  }

  private pointOf(slot: Slot): SeriesPoint | undefined {
    const { streams } = this;
    const all: Share[] = [];
    for (const stream of streams) for (const share of sharesIn(stream, slot)) all.push(share);
    const lasting = all.filter((share) => lengthOf(share) > 0);
    const isWindow = lasting.some(isMeasured);
    const parts = [...groupBy(all, ({ stream }) => stream.pattern.id)].flatMap(([id, own]) => {
      const shares = own.filter((share) => lengthOf(share) > 0 && isMeasured(share) === isWindow);
      const errors = sumOf(own, (share) => share.errors);
      // However short a window is, it is drawn.
      const opensWindow = isWindow && shares.length > 0 && !this.measuredPatternIds.has(id);
      if (opensWindow) this.measuredPatternIds.add(id);
      return errors > 0 || opensWindow || unionNs(shares) >= SLIVER_NS ? { id, shares, errors } : [];
    });
    const shares: Share[] = [];
    for (const part of parts) for (const share of part.shares) shares.push(share);
    const first = shares[0] ?? all[0];
    if (!first || parts.length === 0) return undefined;

    const incomplete = new Set(streams.filter((stream) => owes(stream, slot)).map(({ pattern }) => pattern.id));
    const startNs = leastOf((shares.length > 0 ? shares : all).map((share) => share.startNs));
    const figures = figuresOf(shares, incomplete.size === 0);
    // Merging histograms is most of the work, and a lone pattern's figures are the point's.
    const isLone = this.patterns.size === 1;
    return {
      startNs,
      endNs: slot.endNs,
      second: Math.floor((startNs + slot.endNs) / 2 / NS_PER_SECOND),
      stage: stageNames[first.interval.stage],
      isWhole: isWindow && shares.filter((share) => lengthOf(share) >= WHOLE_SECOND_NS).length === streams.length,
      ...figures,
      errors: sumOf(parts, ({ errors }) => errors),
      byPattern: Object.fromEntries(
        parts.map(({ id, shares: own, errors }) => [
          id,
          { ...(isLone ? figures : figuresOf(own, !incomplete.has(id))), errors },
        ]),
      ),
      gbpsByFollower: Object.fromEntries(
        [...groupBy(shares, ({ stream }) => stream.followerId)].map(([id, own]) => [id, gbpsOf(own)]),
      ),
    };
  }
}
