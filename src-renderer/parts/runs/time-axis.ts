// What every chart over a run's time shares. A second's figure is drawn at that second's middle.
import { formatClock } from '../../../src-shared/common/units.ts';
import type { SeriesPoint } from '../../../src-shared/model/runs/live-series.ts';
import { figuresOverTime, type ThinSeries, unmeasuredStretches } from '../../../src-shared/model/runs/thin-series.ts';
import type { ChartAxis, ChartSeries } from '../../ui/chart-option.ts';

const MOST_DOTTED_POINTS = 40;
const LONGEST_IN_SECONDS = 300;
const MOST_TICKS = 6;
const TICK_MINUTES = [1, 2, 5, 10, 30, 60, 120, 360, 720, 1440];

export type Line = Extract<ChartSeries, { type?: 'line' }>;

export function timeAxis(endSecond: number): ChartAxis {
  const span = { min: 0, max: endSecond };
  if (endSecond <= LONGEST_IN_SECONDS) return { title: 'Time', unit: 's', whole: true, ...span };
  const minutes = TICK_MINUTES.find((step) => endSecond <= step * 60 * MOST_TICKS);
  return {
    title: endSecond < 3600 ? 'Time (min:s)' : 'Time (h:min:s)',
    format: formatClock,
    interval: minutes && minutes * 60,
    ...span,
  };
}

/** It breaks where there is no figure, and across seconds without traffic. */
export function lineOf(
  name: string,
  series: ThinSeries,
  figure: (point: SeriesPoint) => number | null | undefined,
): Line {
  const data = figuresOverTime(series, figure);
  const isAlone = data.every(([, value], index) => value === null || (data[index + 1]?.[1] ?? null) === null);
  return { type: 'line', name, data, showSymbol: series.points.length <= MOST_DOTTED_POINTS || isAlone, symbolSize: 5 };
}

/** Shades the warm-up and cool-down, which no total counts. */
export function unmeasuredShading(series: ThinSeries): Line {
  return {
    type: 'line',
    data: [],
    markArea: {
      silent: true,
      itemStyle: { color: 'rgba(128, 140, 155, 0.13)' },
      label: { color: '#808c9b', fontSize: 11 },
      data: unmeasuredStretches(series).map(({ name, from, until }) => [
        // A label is often wider than its stretch, and must not run over the axis.
        { name, xAxis: from, label: { position: name === 'warm-up' ? 'insideTopLeft' : 'insideTopRight' } },
        { xAxis: until },
      ]),
    },
  };
}

export function thinningNote({ strideSeconds }: ThinSeries): string | undefined {
  return strideSeconds > 1 ? `the extremes of each ${strideSeconds} s` : undefined;
}
