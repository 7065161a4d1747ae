// Bounds a series of any length. Averaging would hide a bad second and make up percentiles, so real seconds are kept.
import { bestOf, groupBy } from '../../common/collections.ts';
import { NS_PER_SECOND } from '../../common/duration.ts';
import type { SeriesPoint } from './live-series.ts';

export interface ThinSeries {
  points: SeriesPoint[];
  /** Above 1, only the seconds that stand out are kept of each stretch of this length. */
  strideSeconds: number;
}

export const MOST_POINTS = 640;
export const NO_SERIES: ThinSeries = { points: [], strideSeconds: 1 };

type Score = (point: SeriesPoint) => number[];

const lowness = ({ gbps }: SeriesPoint): number => -(gbps ?? Number.POSITIVE_INFINITY);
const standouts: Score[] = [
  (point) => [lowness(point)],
  // The worst second, which a part of a second may be lower than.
  (point) => [Number(point.isWhole), lowness(point)],
  ({ gbps }) => [gbps ?? -1],
  ({ latencies }) => [Math.max(0, ...latencies.map(({ p999Ns }) => p999Ns))],
  ({ errors }) => [errors],
];
/** These keep the shading where it was. */
const edges: Score[] = [({ startNs }) => [-startNs], ({ endNs }) => [endNs]];

/** Each stage is thinned apart, so that a slow warm-up does not stand in for a measured dip. */
function thinned(points: readonly SeriesPoint[], strideSeconds: number): SeriesPoint[] {
  const stretches = groupBy(points, ({ second, stage }) => `${Math.floor(second / strideSeconds)} ${stage}`);
  const kept = new Set(
    [...stretches.values()].flatMap((stretch) =>
      [...standouts, ...(stretch[0].stage === 'window' ? [] : edges)].map((score) => bestOf(stretch, score)),
    ),
  );
  return points.filter((point) => kept.has(point));
}

/** The series with later points added. */
export function extended(series: ThinSeries, later: readonly SeriesPoint[]): ThinSeries {
  if (later.length === 0) return series;
  let { strideSeconds } = series;
  let points = [...series.points, ...later];
  if (points.length > MOST_POINTS) points = thinned(points, strideSeconds);
  while (points.length > MOST_POINTS) {
    strideSeconds *= 2;
    points = thinned(points, strideSeconds);
  }
  return { points, strideSeconds };
}

/** Takes a whole series, a few points at a time. Thinning at each would cost far more. */
export class SeriesThinner {
  private series = NO_SERIES;
  private readonly batch: SeriesPoint[] = [];

  add(points: readonly SeriesPoint[]): void {
    for (const point of points) if (this.batch.push(point) === MOST_POINTS) this.finish();
  }

  finish(): ThinSeries {
    this.series = extended(this.series, this.batch.splice(0));
    return this.series;
  }
}

/** Where a time axis ends. A few milliseconds past a whole second do not add one. */
export function endSecondOf({ points }: ThinSeries): number {
  return Math.max(1, Math.ceil((points.at(-1)?.endNs ?? 0) / NS_PER_SECOND - 0.01));
}

/** Each point's figure at its middle. Null breaks the line: where there is no figure, or was no traffic. */
export function figuresOverTime(
  { points, strideSeconds }: ThinSeries,
  figure: (point: SeriesPoint) => number | null | undefined,
): [second: number, figure: number | null][] {
  return points.flatMap((point, index): [number, number | null][] => {
    const own: [number, number | null] = [(point.startNs + point.endNs) / 2 / NS_PER_SECOND, figure(point) ?? null];
    // Thinning alone leaves up to two strides, less the two points' own seconds.
    const gapSeconds = (point.startNs - (points[index - 1] ?? point).endNs) / NS_PER_SECOND;
    return gapSeconds > 2 * strideSeconds - 1.5 ? [[point.startNs / NS_PER_SECOND, null], own] : [own];
  });
}

/** The warm-ups and cool-downs, which no total counts. */
export function unmeasuredStretches({ points }: ThinSeries): { name: string; from: number; until: number }[] {
  const stretches: ReturnType<typeof unmeasuredStretches> = [];
  for (const { stage, startNs, endNs } of points) {
    const until = endNs / NS_PER_SECOND;
    const last = stretches.at(-1);
    if (last?.name === stage) last.until = until;
    else stretches.push({ name: stage, from: startNs / NS_PER_SECOND, until });
  }
  return stretches.filter(({ name }) => name !== 'window');
}
