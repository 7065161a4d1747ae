// Log-linear latency histograms, in nanoseconds. native/engine/histogram.h has the same buckets.
//
// Values under 128 have a bucket each. Above that every power of two is cut into 64 buckets, so a
// bucket's middle is within 1/128 (0.8%) of any value in it. Sum, minimum and maximum are exact.
import { nsToDuration } from '../../common/duration.ts';
import type { HistogramData, LatencyResult } from '../../wire/generated/messages.ts';

const SUB_BUCKETS = 64;

export function bucketOf(ns: number): number {
  if (ns < 2 * SUB_BUCKETS) return Math.floor(ns);
  let shift = 0;
  while (ns / 2 ** shift >= 2 * SUB_BUCKETS) shift++;
  return shift * SUB_BUCKETS + Math.floor(ns / 2 ** shift);
}

export function bucketMiddleNs(bucket: number): number {
  const shift = Math.max(0, Math.floor(bucket / SUB_BUCKETS) - 1);
  const width = 2 ** shift;
  return (bucket - shift * SUB_BUCKETS) * width + (width - 1) / 2;
}

export interface LatencySummary {
  samples: number;
  meanNs: number;
  minNs: number;
  p50Ns: number;
  p99Ns: number;
  p999Ns: number;
  p9999Ns: number;
  maxNs: number;
}

/** The first place at or after `from` that does not hold a lower bucket. */
function placeAmong(buckets: readonly number[], bucket: number, from: number): number {
  let low = from;
  let high = buckets.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((buckets[middle] ?? 0) < bucket) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Histogram {
  private readonly buckets: number[] = [];
  private readonly counts: number[] = [];
  private sumNs = 0;
  private minNs = Number.POSITIVE_INFINITY;
  private maxNs = 0;
  samples = 0;

  static of(...parts: readonly (HistogramData | null | undefined)[]): Histogram {
    const merged = new Histogram();
    for (const part of parts) merged.add(part);
    return merged;
  }

  record(ns: number): void {
    this.add({ buckets: [bucketOf(ns)], counts: [1], sumNs: ns, minNs: ns, maxNs: ns });
  }

  /** Adds bucket by bucket, which loses nothing. */
  add(part: HistogramData | null | undefined): void {
    if (!part || part.buckets.length === 0) return;
    const { buckets, counts } = this;
    const unplaced: number[] = [];
    const { buckets: theirs, counts: theirCounts } = part;
    let samples = 0;
    for (let index = 0, at = 0; index < theirs.length; index++) {
      const bucket = theirs[index] as number;
      const count = theirCounts[index] ?? 0;
      samples += count;
      // A long run adds a hundred million buckets, and nearly each is the next of ours.
      if (at === buckets.length || buckets[at] !== bucket) at = placeAmong(buckets, bucket, at);
      if (at < buckets.length && buckets[at] === bucket) (counts[at++] as number) += count;
      else unplaced.push(index);
    }
    this.samples += samples;
    if (unplaced.length > 0) this.insert(part, unplaced);
    this.sumNs += part.sumNs;
    this.minNs = Math.min(this.minNs, part.minNs);
    this.maxNs = Math.max(this.maxNs, part.maxNs);
  }

  /** Merges from the top down, so that each bucket moves only once. */
  private insert(part: HistogramData, indexes: number[]): void {
    const { buckets, counts } = this;
    let from = buckets.length - 1;
    for (let room = 0; room < indexes.length; room++) {
      buckets.push(0);
      counts.push(0);
    }
    for (let to = buckets.length - 1; to > from; to--) {
      const index = indexes[to - from - 1] ?? 0;
      const bucket = part.buckets[index] ?? 0;
      const isOwn = from >= 0 && (buckets[from] ?? 0) > bucket;
      buckets[to] = isOwn ? (buckets[from] ?? 0) : bucket;
      counts[to] = (isOwn ? counts[from--] : part.counts[index]) ?? 0;
    }
  }

  toData(): HistogramData {
    const minNs = this.samples > 0 ? this.minNs : 0;
    return { buckets: [...this.buckets], counts: [...this.counts], sumNs: this.sumNs, minNs, maxNs: this.maxNs };
  }

  summary(): LatencySummary | null {
    return summarise(this.toData());
  }
}

export function sampleCount(data: HistogramData | null | undefined): number {
  return data?.counts.reduce((sum, count) => sum + count, 0) ?? 0;
}

/** The smallest value that at least `fraction` of the samples do not exceed (the nearest rank). */
export function percentileNs(data: HistogramData, fraction: number): number {
  // The nudge keeps 0.99 x 100, which is a hair above 99 in binary, at rank 99.
  const rank = Math.max(1, Math.ceil(fraction * sampleCount(data) * (1 - 1e-14)));
  let seen = 0;
  const index = data.counts.findIndex((count) => {
    seen += count;
    return seen >= rank;
  });
  return Math.min(data.maxNs, Math.max(data.minNs, bucketMiddleNs(data.buckets[index] ?? 0)));
}

/** Null where nothing was timed: an absent figure is never shown as 0. */
export function summarise(data: HistogramData | null | undefined): LatencySummary | null {
  const samples = sampleCount(data);
  if (!data || samples === 0) return null;
  return {
    samples,
    meanNs: data.sumNs / samples,
    minNs: data.minNs,
    p50Ns: percentileNs(data, 0.5),
    p99Ns: percentileNs(data, 0.99),
    p999Ns: percentileNs(data, 0.999),
    p9999Ns: percentileNs(data, 0.9999),
    maxNs: data.maxNs,
  };
}

export function toLatencyResult(summary: LatencySummary | null): LatencyResult | null {
  if (!summary) return null;
  return {
    averageLatency: nsToDuration(summary.meanNs),
    medianLatency: nsToDuration(summary.p50Ns),
    p99Latency: nsToDuration(summary.p99Ns),
    p999Latency: nsToDuration(summary.p999Ns),
    p9999Latency: nsToDuration(summary.p9999Ns),
    minLatency: nsToDuration(summary.minNs),
    maxLatency: nsToDuration(summary.maxNs),
  };
}
