import type { JournalEntry, QueuePairRow } from '../../../src-shared/model/runs/history.ts';
import { LiveSeries, type PatternSchedule, type SeriesPoint } from '../../../src-shared/model/runs/live-series.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { extended, MOST_POINTS, NO_SERIES, type ThinSeries } from '../../../src-shared/model/runs/thin-series.ts';
import type { Pieces } from '../../storage/files.ts';
import { type Many, paced } from '../../storage/pace.ts';
import type { StoredProbe } from '../probes/probe-store.ts';
import type { FollowerInterval } from '../series-file.ts';
import type { SecondRow } from '../tables.ts';

/** A run's folder, or a bare ResultReport, opened for reading. What it does not hold reads as empty. */
export interface StoredRun {
  /** The folder, or the report's file. */
  path: string;
  record: RunRecord;
  configText(): Promise<string>;
  series(): Many<SeriesPoint>;
  seconds(): Many<SecondRow>;
  /** `flowsOf` turns these into sender-by-receiver flows. */
  queuePairs(): Many<QueuePairRow>;
  probes(): Many<StoredProbe>;
  journal(): Promise<JournalEntry[]>;
  logNames(): Promise<string[]>;
  log(name: string): Promise<string>;
  /** The ResultReport, as text format or ProtoJSON. */
  report(format: 'textpb' | 'json'): Pieces;
}

export async function* pointsOf(
  patterns: readonly PatternSchedule[],
  intervals: Many<FollowerInterval>,
): AsyncGenerator<SeriesPoint> {
  const series = new LiveSeries(patterns, Number.POSITIVE_INFINITY);
  for await (const { followerId, interval } of intervals) yield* series.add(followerId, [interval]);
  yield* series.finish();
}

export async function seriesOf(run: StoredRun): Promise<ThinSeries> {
  let series = NO_SERIES;
  const batch: SeriesPoint[] = [];
  for await (const point of paced(run.series())) {
    if (batch.push(point) === MOST_POINTS) series = extended(series, batch.splice(0));
  }
  return extended(series, batch);
}
