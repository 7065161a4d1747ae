// Turns followers' intervals into one point for each second of the run's clock.
//
// A second is handed out only once every initiator has reported it, so that a late report never looks like a dip.
// An interval that straddles two seconds gives each its share of the payload, and its latencies to the nearer one.
import { entryOf, groupBy, sumOf } from '../../common/collections.ts';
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

/** Seconds without any traffic have no point. */
export interface SeriesPoint extends LiveFigures {
  /** From the start of the traffic: 0 is the first second. */
  second: number;
  /** `window` if any of it is measured. */
  stage: (typeof stageNames)[Stage];
  byPattern: Record<number, LiveFigures>;
  /** What each initiator moved, in Gb/s. */
  gbpsByFollower: Record<number, number>;
}

// A follower that is silent for five seconds ends the run, so none is waited for much longer.
const PATIENCE_NS = 7 * NS_PER_SECOND;
// Less than this at a pattern's end is its drain, whose rate means nothing.
const SLIVER_NS = 0.05 * NS_PER_SECOND;
const ROUNDING_NS = 1e6;

/** One initiator in one pattern. */
interface Stream {
  followerId: number;
  pattern: PatternSchedule;
  reportedUntilNs: number | undefined;
  ended: boolean;
}

interface Share extends Span {
  followerId: number;
  stage: Stage;
  bytes: number;
  operations: number;
}

interface PatternSecond {
  pattern: PatternSchedule;
  shares: Share[];
  latency: Histogram;
  outstandingByFollower: Map<number, number>;
  errors: number;
}

function gbpsOf(shares: readonly Share[]): number {
  return (sumOf(shares, ({ bytes }) => bytes) * 8) / unionNs(shares);
}

function figuresOf(parts: readonly PatternSecond[], complete: boolean): LiveFigures {
  const shares = parts.flatMap((part) => part.shares);
  const known = complete && shares.length > 0;
  return {
    gbps: known ? gbpsOf(shares) : null,
    opsPerSecond: known ? (sumOf(shares, ({ operations }) => operations) * NS_PER_SECOND) / unionNs(shares) : null,
    latencies: [...groupBy(parts, ({ pattern }) => pattern.measure)].flatMap(([measure, alike]) => {
      const merged = Histogram.of(...alike.map(({ latency }) => latency.toData())).summary();
      return merged ? [{ measure, p50Ns: merged.p50Ns, p99Ns: merged.p99Ns, p999Ns: merged.p999Ns }] : [];
    }),
    outstanding: sumOf(parts, (part) => sumOf(part.outstandingByFollower.values(), (count) => count)),
    errors: sumOf(parts, ({ errors }) => errors),
  };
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
  private readonly streams = new Map<string, Stream>();
  private readonly open = new Map<number, Map<number, PatternSecond>>();
  private readonly shownPatternIds = new Set<number>();
  private nextSecond = 0;
  private newestNs = 0;

  constructor(patterns: readonly PatternSchedule[]) {
    this.patterns = new Map(patterns.map((pattern) => [pattern.id, pattern]));
    for (const pattern of patterns) for (const id of pattern.initiatorIds) this.streamOf(id, pattern);
  }

  /** Returns the points that these intervals complete, in order. */
  add(followerId: number, intervals: readonly Interval[]): SeriesPoint[] {
    for (const interval of intervals) {
      const pattern = this.patterns.get(interval.patternId);
      if (pattern) this.take(this.streamOf(followerId, pattern), interval);
    }
    return this.release((second) => this.isDue(second));
  }

  /** Returns the points that are left when no more intervals will come. */
  finish(): SeriesPoint[] {
    return this.release(() => true);
  }

  private streamOf(followerId: number, pattern: PatternSchedule): Stream {
    const make = () => ({ followerId, pattern, reportedUntilNs: undefined, ended: false });
    return entryOf(this.streams, `${followerId}/${pattern.id}`, make);
  }

  private partAt(second: number, pattern: PatternSchedule): PatternSecond {
    const parts = entryOf(this.open, second, () => new Map());
    const make = () => ({ pattern, shares: [], latency: new Histogram(), outstandingByFollower: new Map(), errors: 0 });
    return entryOf(parts, pattern.id, make);
  }

  private take(stream: Stream, { stage, startNs, lengthNs, tallies, outstanding, errors }: Interval): void {
    const { followerId, pattern } = stream;
    const endNs = startNs + lengthNs;
    const short = lengthNs < NS_PER_SECOND - ROUNDING_NS;
    const coolDownFollows = stage === Stage.STAGE_WINDOW && endNs >= pattern.windowEndNs - ROUNDING_NS;
    stream.ended = endNs >= pattern.endNs - ROUNDING_NS || (short && stage !== Stage.STAGE_WARM_UP && !coolDownFollows);
    stream.reportedUntilNs = Math.max(stream.reportedUntilNs ?? 0, endNs);
    this.newestNs = Math.max(this.newestNs, endNs);

    const operations = sumOf(tallies, (tally) => tally.operations);
    const bytes = sumOf(tallies, (tally) => tally.operations * tally.sizeBytes);
    const first = Math.max(this.nextSecond, Math.floor(startNs / NS_PER_SECOND));
    for (let second = first; lengthNs > 0 && second * NS_PER_SECOND < endNs; second++) {
      const fromNs = Math.max(startNs, second * NS_PER_SECOND);
      const untilNs = Math.min(endNs, (second + 1) * NS_PER_SECOND);
      const fraction = (untilNs - fromNs) / lengthNs;
      const part = this.partAt(second, pattern);
      const amounts = { bytes: bytes * fraction, operations: operations * fraction };
      part.shares.push({ followerId, stage, startNs: fromNs, endNs: untilNs, ...amounts });
      part.outstandingByFollower.set(
        followerId,
        Math.max(outstanding, part.outstandingByFollower.get(followerId) ?? 0),
      );
    }

    const nearest = Math.floor((startNs + lengthNs / 2) / NS_PER_SECOND);
    if (errors > 0) this.partAt(Math.max(this.nextSecond, nearest), pattern).errors += errors;
    if (nearest < this.nextSecond || lengthNs <= 0) return;
    for (const { latency } of tallies) this.partAt(nearest, pattern).latency.add(latency);
  }

  private owes(stream: Stream, second: number): boolean {
    const untilNs = stream.reportedUntilNs ?? stream.pattern.startNs;
    return !stream.ended && untilNs < (second + 1) * NS_PER_SECOND - ROUNDING_NS;
  }

  private isDue(second: number): boolean {
    if (this.newestNs >= (second + 1) * NS_PER_SECOND + PATIENCE_NS) return true;
    for (const stream of this.streams.values()) {
      const givenUp = this.newestNs >= (stream.reportedUntilNs ?? stream.pattern.startNs) + PATIENCE_NS;
      if (!givenUp && this.owes(stream, second)) return false;
    }
    return true;
  }

  private release(isDue: (second: number) => boolean): SeriesPoint[] {
    const points: SeriesPoint[] = [];
    for (const [second, byPattern] of [...this.open].sort(([a], [b]) => a - b)) {
      if (!isDue(second)) break;
      this.open.delete(second);
      this.nextSecond = second + 1;
      const parts = [...byPattern.values()].filter(
        ({ pattern, shares, errors }) =>
          errors > 0 || unionNs(shares) >= SLIVER_NS || !this.shownPatternIds.has(pattern.id),
      );
      for (const { pattern } of parts) this.shownPatternIds.add(pattern.id);
      if (parts.length > 0) points.push(this.pointOf(second, parts));
    }
    return points;
  }

  private pointOf(second: number, parts: readonly PatternSecond[]): SeriesPoint {
    const owing = [...this.streams.values()].filter((stream) => this.owes(stream, second));
    const incomplete = new Set(owing.map(({ pattern }) => pattern.id));
    const shares = parts.flatMap((part) => part.shares);
    const stages = shares.map(({ stage }) => stageNames[stage]);
    return {
      second,
      stage: stages.includes('window') ? 'window' : (stages[0] ?? 'window'),
      ...figuresOf(parts, incomplete.size === 0),
      byPattern: Object.fromEntries(
        parts.map((part) => [part.pattern.id, figuresOf([part], !incomplete.has(part.pattern.id))]),
      ),
      gbpsByFollower: Object.fromEntries(
        [...groupBy(shares, ({ followerId }) => followerId)].map(([id, own]) => [id, gbpsOf(own)]),
      ),
    };
  }
}
