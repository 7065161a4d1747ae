// Bounds a series of any length. Averaging would hide a bad second and make up percentiles, so real seconds are kept.
import { bestOf, groupBy } from './fabric/groups.ts';
import type { SeriesPoint } from './live-series.ts';

export interface ThinSeries {
  points: SeriesPoint[];
  /** Above 1, only the seconds that stand out are kept of each stretch of this length. */
  strideSeconds: number;
}

export const MOST_POINTS = 640;
export const NO_SERIES: ThinSeries = { points: [], strideSeconds: 1 };

const standouts: ((point: SeriesPoint) => number)[] = [
  ({ gbps }) => -(gbps ?? Number.POSITIVE_INFINITY),
  ({ gbps }) => gbps ?? -1,
  ({ latencies }) => Math.max(0, ...latencies.map(({ p999Ns }) => p999Ns)),
  ({ errors }) => errors,
];

function standoutsOf(stretch: readonly SeriesPoint[]): SeriesPoint[] {
  const kept = new Set(standouts.map((score) => bestOf(stretch, (point) => [score(point)])));
  return stretch.filter((point) => kept.has(point));
}

/** The series with later points added. */
export function extended(series: ThinSeries, later: readonly SeriesPoint[]): ThinSeries {
  if (later.length === 0) return series;
  let { strideSeconds } = series;
  let points = [...series.points, ...later];
  const thinned = (): SeriesPoint[] =>
    [...groupBy(points, ({ second }) => Math.floor(second / strideSeconds)).values()].flatMap(standoutsOf);
  if (points.length > MOST_POINTS) points = thinned();
  while (points.length > MOST_POINTS) {
    strideSeconds *= 2;
    points = thinned();
  }
  return { points, strideSeconds };
}
