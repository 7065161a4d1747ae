import type { JournalEntry, QueuePairRow } from '../../../src-shared/model/runs/history.ts';
import { LiveSeries, type PatternSchedule, type SeriesPoint } from '../../../src-shared/model/runs/live-series.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { SeriesThinner, type ThinSeries } from '../../../src-shared/model/runs/thin-series.ts';
import type { Pieces } from '../../storage/files.ts';
import { type Many, paced } from '../../storage/pace.ts';
import type { KeptCharts } from '../kept-charts.ts';
import type { StoredProbe } from '../probes/probe-store.ts';
import type { FollowerInterval } from '../series-file.ts';
import type { SecondRow } from '../tables.ts';

/** A run's folder, or a bare ResultReport, opened for reading. What it does not hold reads as empty. */
export interface StoredRun {
  /** The folder, or the report's file. */
  path: string;
  record: RunRecord;
  configText(): Promise<string>;
  /** Null if the run was not made from a text, or kept none. */
  sourceText?(): Promise<string | null>;
  series(): Many<SeriesPoint>;
  keptCharts?(): Promise<KeptCharts | null>;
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
  batches: Many<Iterable<FollowerInterval>>,
): AsyncGenerator<SeriesPoint> {
  const series = new LiveSeries(patterns, Number.POSITIVE_INFINITY);
  for await (const batch of batches) {
    for (const { followerId, interval } of batch) for (const point of series.add(followerId, [interval])) yield point;
  }
  yield* series.finish();
}

export async function seriesOf(run: StoredRun): Promise<ThinSeries> {
  const kept = await run.keptCharts?.();
  if (kept) return kept.series;
  const thinner = new SeriesThinner();
  for await (const point of paced(run.series())) thinner.add([point]);
  return thinner.finish();
}
