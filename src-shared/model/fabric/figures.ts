// The arithmetic that a fabric check's judgement and its pictures share.
import { groupBy } from '../../common/collections.ts';
import { formatGbps, formatNs } from '../../common/units.ts';
import type { CheckMember, CheckPath, Direction, Metric, Reading } from './check.ts';

/** A check with more keeps its paths in a file of their own, and a page gets them one port at a time. */
export const MOST_INLINE_PATHS = 20_000;

/** Interpolated. NaN if there are no values. */
export function quantile(values: readonly number[], fraction: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * fraction;
  const below = sorted[Math.floor(place)] ?? Number.NaN;
  const above = sorted[Math.ceil(place)] ?? below;
  return below + (above - below) * (place % 1);
}

export function figureOf(reading: Reading, metric: Metric): number | null {
  return metric === 'bandwidth' ? reading.gbps : reading.latencyNs;
}

export function figuresOf(readings: readonly Reading[], metric: Metric): number[] {
  return readings.flatMap((reading) => figureOf(reading, metric) ?? []);
}

export function formatFigure(figure: number, metric: Metric): string {
  return metric === 'bandwidth' ? formatGbps(figure) : formatNs(figure);
}

export function keyOf({ from, to }: Direction): string {
  return `${from}>${to}`;
}

export function reversed({ from, to }: Direction): Direction {
  return { from: to, to: from };
}

export interface Rail {
  number: number;
  ids: number[];
  paths: CheckPath[];
  /** That of its middle member, so that neither a few slow links nor a few fast ones set the standard. */
  ceilingGbps: number | undefined;
}

export function railsIn({ members, paths }: { members: readonly CheckMember[]; paths: readonly CheckPath[] }): Rail[] {
  const pathsByRail = groupBy(paths, ({ from }) => members[from]?.rail);
  return [...groupBy(members.entries(), ([, { rail }]) => rail)]
    .map(([number, entries]) => {
      const ceilings = entries.flatMap(([, { ceilingGbps }]) => ceilingGbps ?? []).sort((a, b) => a - b);
      return {
        number,
        ids: entries.map(([id]) => id),
        paths: pathsByRail.get(number) ?? [],
        ceilingGbps: ceilings[Math.floor((ceilings.length - 1) / 2)],
      };
    })
    .sort((a, b) => a.number - b.number);
}

export function percentOf(part: number, whole: number): string {
  return `${Math.round((100 * part) / whole)}%`;
}
