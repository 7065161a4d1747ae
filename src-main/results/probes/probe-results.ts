// Adds up the followers' tallies into each probe's results.
import { entryOf, sumOf } from '../../../src-shared/common/collections.ts';
import { NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import type { ProbeRecord, ProbeTally } from '../../../src-shared/model/probes/probes.ts';
import type { ProbeResult } from '../../../src-shared/model/probes/results.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import type { RunEvent } from '../../leader/run-events.ts';

const MOST_NAMED = 8;

interface Gathered {
  probe: ProbeRecord;
  tallies: Map<number, ProbeTally>;
  highestAggregate?: number;
}

const greatestOf = (values: readonly number[]): number | null =>
  values.length === 0 ? null : values.reduce((a, b) => Math.max(a, b));

/** From the first pattern's start to the last one's end, with warm-up and cool-down, which the counters see too. */
function trafficNsOf({ patterns, parts }: RunRecord): number {
  const planned = new Map(patterns.map(({ id, endNs }) => [id, endNs]));
  const ends = parts.map(({ patternId, windowEnd, windowStartNs, windowNs }) =>
    Math.max(windowEnd === 'time' ? (planned.get(patternId) ?? 0) : 0, windowStartNs + (windowNs ?? 0)),
  );
  return (greatestOf(ends) ?? 0) - Math.min(...patterns.map(({ startNs }) => startNs));
}

function maxOf({ probe, highestAggregate }: Gathered, tallies: readonly ProbeTally[]): number | null {
  if (tallies.some(({ max }) => max === null)) return null;
  const ofSources = greatestOf(tallies.flatMap(({ max }) => max ?? []));
  if (probe.aggregation === 'mean' || probe.aggregation === 'min') return highestAggregate ?? null;
  // A filter may have kept back every value, and then there is no aggregate.
  return ofSources === null ? null : Math.max(ofSources, highestAggregate ?? ofSources);
}

export class ProbeResults {
  private readonly byName = new Map<string, Gathered>();

  add(event: RunEvent): void {
    // One that came or went in the middle covers only a part of the run.
    if (event.type === 'probe-added' && event.probe.fromNs === 0)
      entryOf(this.byName, event.probe.name, () => ({ probe: event.probe, tallies: new Map() }));
    else if (event.type === 'probe-removed') this.byName.delete(event.probe.name);
    else if (event.type === 'probe-tallies')
      for (const tally of event.tallies) this.byName.get(tally.probe)?.tallies.set(event.followerId, tally);
    else if (event.type === 'probe-values') {
      const gathered = this.byName.get(event.probe.name);
      for (const { followerId, value } of event.values)
        if (gathered && followerId === null && value !== null)
          gathered.highestAggregate = Math.max(value, gathered.highestAggregate ?? value);
    }
  }

  of(record: RunRecord): ProbeResult[] {
    const trafficNs = trafficNsOf(record);
    const rateOf = (total: number | null): number | null =>
      total === null || !(trafficNs > 0) ? null : (total * NS_PER_SECOND) / trafficNs;
    // Another program's follower runs no probes.
    const isEveryoneProbed = record.followers.every(({ choice }) => choice !== null);
    return [...this.byName.values()].map((gathered) => {
      const { name, metric, unit, sources, hosts } = gathered.probe;
      const tallies = sources.flatMap(({ followerId }) => {
        const tally = gathered.tallies.get(followerId);
        return tally ? { followerId, ...tally } : [];
      });
      const isWhole = tallies.length > 0 && tallies.length === sources.length && (hosts.length > 0 || isEveryoneProbed);
      const isCounted = isWhole && tallies.every(({ total }) => total !== null);
      const total = isCounted ? sumOf(tallies, (one) => one.total ?? 0) : null;
      const highest = tallies
        .filter((one) => one.total || one.max)
        .sort((a, b) => (b.total ?? 0) - (a.total ?? 0) || (b.max ?? 0) - (a.max ?? 0))
        .slice(0, MOST_NAMED)
        .map((one) => ({
          followerId: one.followerId,
          total: one.total,
          rate: rateOf(one.total),
          max: one.max ?? null,
        }));
      const max = isWhole ? maxOf(gathered, tallies) : null;
      return { name, metric, unit, total, rate: rateOf(total), max, highest };
    });
  }
}
