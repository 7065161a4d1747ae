// charts.json: what a long run's charts show, folded while it ran. Without it they take a reading of every second.
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { NS_PER_SECOND } from '../../src-shared/common/duration.ts';
import { formats } from '../../src-shared/model/formats.ts';
import { LiveSeries, type PatternSchedule, scheduleFor } from '../../src-shared/model/runs/live-series.ts';
import type { RunRecord } from '../../src-shared/model/runs/record.ts';
import { SeriesThinner, type ThinSeries } from '../../src-shared/model/runs/thin-series.ts';
import { type ProbeChart, ProbeChartBuilder } from '../../src-shared/presentation/probe-charts.ts';
import type { RunEvent } from '../leader/run-events.ts';
import { readJson, writeJson } from '../storage/stored-json.ts';
import { runFiles } from './run-folder.ts';

/** A shorter run is quick to read. */
export const LONG_RUN_NS = 300 * NS_PER_SECOND;

export interface KeptCharts {
  series: ThinSeries;
  probes: ProbeChart[];
}

const schema = z.object({
  sourceBytes: z.number(),
  series: z.object({ points: z.array(z.looseObject({})), strideSeconds: z.number() }),
  probes: z.array(z.looseObject({})),
}) as unknown as z.ZodType<KeptCharts & { sourceBytes: number }>;

/** The patterns, without the followers that send no intervals. */
export function scheduleOf({ patterns, followers }: Pick<RunRecord, 'patterns' | 'followers'>): PatternSchedule[] {
  return scheduleFor(
    patterns,
    new Set(followers.flatMap(({ id, verbslabVersion }) => (verbslabVersion === null ? [] : id))),
  );
}

/** The size of the files that the charts stand for. */
async function sourceBytesIn(folder: string): Promise<number> {
  const probes = await readdir(join(folder, runFiles.probes)).catch(() => []);
  let bytes = 0;
  for (const name of [runFiles.series, ...probes.map((probe) => join(runFiles.probes, probe))])
    bytes += (await stat(join(folder, name))).size;
  return bytes;
}

/** Null if it is missing, cannot be read, or no longer matches the run's files. Those are then read in its place. */
export async function readKeptCharts(folder: string): Promise<KeptCharts | null> {
  try {
    const kept = await readJson(join(folder, runFiles.charts), formats.charts, schema);
    return kept && kept.sourceBytes === (await sourceBytesIn(folder)) ? kept : null;
  } catch {
    return null;
  }
}

export class ChartKeeper {
  private readonly thinner = new SeriesThinner();
  private readonly probes = new Map<number, ProbeChartBuilder>();
  private series: LiveSeries | undefined;

  constructor(private readonly outline: () => RunRecord) {}

  add(event: RunEvent): void {
    if (event.type === 'start') this.series = new LiveSeries(scheduleOf(this.outline()), Number.POSITIVE_INFINITY);
    if (event.type === 'intervals') this.thinner.add(this.series?.add(event.followerId, event.intervals) ?? []);
    if (event.type === 'probe-added') this.probes.set(event.probe.number, new ProbeChartBuilder(event.probe));
    const builder = 'probe' in event ? this.probes.get(event.probe.number) : undefined;
    if (builder && event.type === 'probe-removed') builder.isRemoved = true;
    if (builder && event.type === 'probe-values') for (const value of event.values) builder.add(value);
  }

  /** Once the series and the probes' files are complete. */
  async save(folder: string): Promise<void> {
    if (!this.series) return;
    this.thinner.add(this.series.finish());
    const probes = [...this.probes.values()].map((builder) => builder.chart());
    const kept = { sourceBytes: await sourceBytesIn(folder), series: this.thinner.finish(), probes };
    await writeJson(join(folder, runFiles.charts), formats.charts, kept);
  }
}
