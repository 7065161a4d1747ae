// Cuts a run's stored intervals at any instants.
import { entryOf, leastOf, sumOf } from '../../../src-shared/common/collections.ts';
import { NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import type { Span } from '../../../src-shared/common/time-spans.ts';
import type { LatencyMeasure, PartRecord } from '../../../src-shared/model/runs/record.ts';
import { Histogram } from '../../../src-shared/rdma/traffic/histogram.ts';
import { type Interval, Stage } from '../../../src-shared/wire/generated/messages.ts';
import type { Many } from '../../storage/pace.ts';
import type { StoredRun } from '../history/stored-run.ts';
import { type FollowerInterval, readIntervals } from '../series-file.ts';

/** Instants this close are one and the same: users write milliseconds, and followers' clocks round. */
export const SLACK_NS = 1e6;
const MOST_SECTIONS = 600;

/** A bare report has none. */
export function intervalsOf({ path, record }: StoredRun): Many<FollowerInterval> {
  return record.verbslabVersion === null ? [] : readIntervals(path);
}

export function overlapNs(a: Span, b: Span): number {
  return Math.max(0, Math.min(a.endNs, b.endNs) - Math.max(a.startNs, b.startNs));
}

export function spanOfPart({ windowStartNs, windowNs }: PartRecord): Span {
  return { startNs: windowStartNs, endNs: windowStartNs + (windowNs ?? 0) };
}

/** From the first start to the last end. */
export function hullOf(spans: readonly Span[]): Span {
  return { startNs: leastOf(spans.map(({ startNs }) => startNs)), endNs: -leastOf(spans.map(({ endNs }) => -endNs)) };
}

/** What lies inside `span`: the operations by their share of the time, and the latencies if the middle does. */
export function cutTo(interval: Interval, span: Span): Interval | null {
  const { startNs, lengthNs, tallies } = interval;
  const insideNs = overlapNs({ startNs, endNs: startNs + lengthNs }, span);
  if (insideNs <= Math.min(SLACK_NS, lengthNs / 2)) return null;
  if (insideNs >= lengthNs - SLACK_NS) return interval;
  const middleNs = startNs + lengthNs / 2;
  const isTimed = middleNs >= span.startNs && middleNs < span.endNs;
  return {
    ...interval,
    startNs: Math.max(startNs, span.startNs),
    lengthNs: insideNs,
    tallies: tallies.map((tally) => ({
      ...tally,
      operations: Math.round((tally.operations * insideNs) / lengthNs),
      latency: isTimed ? tally.latency : null,
    })),
  };
}

export interface Section extends Span {
  gbps: number;
  opsPerSecond: number;
  latencies: Map<LatencyMeasure, Histogram>;
}

export interface Scope extends Span {
  /** Null is the cluster. */
  patternId: number | null;
}

function emptySections({ startNs, endNs }: Span): Section[] {
  const seconds = Math.max(0, Math.floor((endNs - startNs + SLACK_NS) / NS_PER_SECOND));
  const each = Math.max(1, Math.ceil(seconds / MOST_SECTIONS));
  return Array.from({ length: Math.floor(seconds / each) }, (_, index) => ({
    startNs: startNs + index * each * NS_PER_SECOND,
    endNs: startNs + (index + 1) * each * NS_PER_SECOND,
    gbps: 0,
    opsPerSecond: 0,
    latencies: new Map(),
  }));
}

function addTo(sections: readonly Section[], interval: Interval, measure: LatencyMeasure): void {
  const [first] = sections;
  if (!first) return;
  const widthNs = first.endNs - first.startNs;
  const indexAt = (ns: number) => Math.max(0, Math.floor((ns - first.startNs) / widthNs));
  for (const section of sections.slice(indexAt(interval.startNs), indexAt(interval.startNs + interval.lengthNs) + 1)) {
    const tallies = cutTo(interval, section)?.tallies ?? [];
    section.gbps += (sumOf(tallies, ({ operations, sizeBytes }) => operations * sizeBytes) * 8) / widthNs;
    section.opsPerSecond += (sumOf(tallies, ({ operations }) => operations) * NS_PER_SECOND) / widthNs;
    for (const { latency } of tallies) entryOf(section.latencies, measure, () => new Histogram()).add(latency);
  }
}

/**
 * For each scope, its measured traffic second by second, or in a long run several seconds at a time.
 * A scope has none unless the stored intervals cover the whole window of each of its initiators.
 */
export async function sectionsOf(run: StoredRun, scopes: readonly Scope[]): Promise<Section[][]> {
  const { patterns, parts } = run.record;
  const measures = new Map(patterns.map(({ id, measure }) => [id, measure]));
  const sections = new Map(scopes.map((scope) => [scope.patternId, emptySections(scope)]));
  const coveredNs = new Map<string, number>();
  for await (const { followerId, interval } of intervalsOf(run)) {
    const { patternId, stage, lengthNs } = interval;
    if (stage !== Stage.STAGE_WINDOW) continue;
    const key = `${followerId}/${patternId}`;
    coveredNs.set(key, (coveredNs.get(key) ?? 0) + lengthNs);
    for (const id of [null, patternId]) addTo(sections.get(id) ?? [], interval, measures.get(patternId) ?? 'unstated');
  }
  const lacking = parts.filter(
    ({ followerId, patternId, windowNs }) =>
      (coveredNs.get(`${followerId}/${patternId}`) ?? Number.NEGATIVE_INFINITY) < (windowNs ?? 0) - SLACK_NS,
  );
  return scopes.map(({ patternId }) =>
    lacking.some((part) => (patternId ?? part.patternId) === part.patternId) ? [] : (sections.get(patternId) ?? []),
  );
}
