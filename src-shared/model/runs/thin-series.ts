// Bounds a series of any length. Averaging would hide a bad second and make up percentiles, so real seconds are kept.
import { bestOf, groupBy } from '../../common/collections.ts';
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

/** Each second's figure at that second's middle. Null breaks the line: where there is no figure, or was no traffic. */
export function figuresOverTime(
  { points, strideSeconds }: ThinSeries,
  figure: (point: SeriesPoint) => number | null | undefined,
): [second: number, figure: number | null][] {
  return points.flatMap((point, index): [number, number | null][] => {
    const own: [number, number | null] = [point.second + 0.5, figure(point) ?? null];
    const isAfterGap = point.second - (points[index - 1] ?? point).second >= 2 * strideSeconds;
    return isAfterGap ? [[point.second, null], own] : [own];
  });
}

/** The warm-ups and cool-downs, which no total counts. */
export function unmeasuredStretches({ points }: ThinSeries): { name: string; from: number; until: number }[] {
  const stretches: ReturnType<typeof unmeasuredStretches> = [];
  for (const { stage, second } of points) {
    const last = stretches.at(-1);
    if (last?.name === stage) last.until = second + 1;
    else stretches.push({ name: stage, from: second, until: second + 1 });
  }
  return stretches.filter(({ name }) => name !== 'window');
}
