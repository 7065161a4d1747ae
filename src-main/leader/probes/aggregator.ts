// Brings together the values that one probe's hosts took on the same occasion.
import { entryOf } from '../../../src-shared/common/collections.ts';
import {
  causesOf,
  isFiltered,
  type Measured,
  type Occasion,
  type ProbeReading,
  type ProbeRecord,
  type ProbeValue,
} from '../../../src-shared/model/probes/probes.ts';

interface Group extends Pick<Measured, 'note'> {
  count: number;
  sum: number;
  min: number;
  max: number;
  sumOfTimesNs: number;
  sumOfSpansNs: number;
}

function dueNsOf(occasion: Occasion): number {
  if (typeof occasion === 'number') return occasion;
  return occasion === 'connect' ? 0 : Infinity;
}

export class Aggregator {
  private readonly groups = new Map<Occasion, Group>();
  private readonly answered = new Set<number>();
  /** Those that never had the metric. Nothing is missing without them. */
  private readonly lacking = new Set<number>();

  constructor(private readonly probe: ProbeRecord) {}

  get isWaiting(): boolean {
    return this.groups.size > 0;
  }

  add(followerId: number, { occasion, value, note, timeNs, spanNs }: ProbeReading): void {
    if (value === null) {
      if (note === 'absent' && !this.answered.has(followerId)) this.lacking.add(followerId);
      return;
    }
    this.answered.add(followerId);
    this.lacking.delete(followerId);
    const empty = () => ({ count: 0, sum: 0, min: value, max: value, sumOfTimesNs: 0, sumOfSpansNs: 0 });
    const group = entryOf(this.groups, occasion, empty);
    group.count++;
    group.sum += value;
    group.min = Math.min(group.min, value);
    group.max = Math.max(group.max, value);
    group.sumOfTimesNs += timeNs;
    group.sumOfSpansNs += spanNs;
    group.note ??= note;
  }

  /** The aggregates of everything that was due up to `throughNs`. */
  take(throughNs: number): ProbeValue[] {
    const { probe } = this;
    const alwaysAnswers = !isFiltered(probe) && causesOf(probe).length === 0;
    const expected = alwaysAnswers ? probe.sources.length - this.lacking.size : 0;
    const values: ProbeValue[] = [];
    for (const [occasion, { count, sum, min, max, sumOfTimesNs, sumOfSpansNs, note }] of this.groups) {
      if (dueNsOf(occasion) > throughNs) continue;
      this.groups.delete(occasion);
      values.push({
        timeNs: Math.round(sumOfTimesNs / count),
        spanNs: Math.round(sumOfSpansNs / count),
        followerId: null,
        value: { none: null, sum, mean: sum / count, min, max }[probe.aggregation],
        note: count < expected ? 'partial' : note,
        count,
      });
    }
    return values.sort((a, b) => a.timeNs - b.timeNs);
  }
}
