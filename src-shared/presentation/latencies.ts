// Which latencies are shown. Those of several patterns stay apart, since one may be the victim of the others.
import { groupBy } from '../common/collections.ts';
import { formatNs } from '../common/units.ts';
import type { RunHeading } from '../model/runs/history.ts';
import type { LiveFigures, SeriesPoint } from '../model/runs/live-series.ts';
import type { Latency, LatencyMeasure, RunRecord } from '../model/runs/record.ts';
import { measureLabels } from './run-labels.ts';

export interface Timing {
  measure: LatencyMeasure;
  /** Left out where there is only one pattern. */
  patternId?: number;
}

/** Of a line or a cell. The run's own page has them all. */
const MOST_IN_BRIEF = 3;
export const MOST_HEADLINED = 4;

export function timingLabel({ measure, patternId }: Timing): string {
  return `${patternId === undefined ? '' : `pattern ${patternId}, `}${measureLabels[measure].short}`;
}

export function latenciesOfRun({ cluster, patterns }: RunRecord): (Latency & Timing)[] {
  if (patterns.length < 2) return cluster?.latencies ?? [];
  return patterns.flatMap(({ id, totals }) => (totals?.latencies ?? []).map((one) => ({ ...one, patternId: id })));
}

/** By follower id. */
export function latenciesOfFollowers({ followers, patterns, parts }: RunRecord): Map<number, (Latency & Timing)[]> {
  const partsOf = groupBy(parts, ({ followerId }) => followerId);
  const apart = (id: number): (Latency & Timing)[] =>
    (partsOf.get(id) ?? []).flatMap(({ patternId, latencies }) => latencies.map((one) => ({ ...one, patternId })));
  return new Map(followers.map(({ id, totals }) => [id, patterns.length < 2 ? (totals?.latencies ?? []) : apart(id)]));
}

/** `patternCount` is the run's: a second may hold only one of several. */
export function latenciesOfPoint(
  { latencies, byPattern }: SeriesPoint,
  patternCount = Object.keys(byPattern).length,
): (LiveFigures['latencies'][number] & Timing)[] {
  if (patternCount < 2) return latencies;
  return Object.entries(byPattern).flatMap(([id, own]) =>
    own.latencies.map((one) => ({ ...one, patternId: Number(id) })),
  );
}

export function latenciesOfHeading(
  run: Pick<RunHeading, 'latencies' | 'patternLatencies'>,
): (RunHeading['latencies'][number] & Timing)[] {
  return run.patternLatencies ?? run.latencies;
}

/** Such as "4.1 µs (pattern 1, from due)". */
export function latenciesInBrief<One extends Timing>(
  latencies: readonly One[],
  write: (one: One) => string | null,
): string[] {
  const all = latencies.flatMap((one) => {
    const figure = write(one);
    return figure === null ? [] : `${figure} (${timingLabel(one)})`;
  });
  return all.length > MOST_IN_BRIEF ? [...all.slice(0, MOST_IN_BRIEF), `${all.length - MOST_IN_BRIEF} more`] : all;
}

export const nsOrNull = (ns: number | null): string | null => (ns === null ? null : formatNs(ns));
