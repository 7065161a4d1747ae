import type { BarSeriesOption, LineSeriesOption, ScatterSeriesOption } from 'echarts/charts';
import type {
  DataZoomComponentOption,
  GridComponentOption,
  LegendComponentOption,
  TooltipComponentOption,
} from 'echarts/components';
import type { ComposeOption } from 'echarts/core';
import { seriesPalette, token } from './theme.ts';

export type ChartSeries = LineSeriesOption | BarSeriesOption | ScatterSeriesOption;
export type ChartOption = ComposeOption<
  ChartSeries | DataZoomComponentOption | GridComponentOption | LegendComponentOption | TooltipComponentOption
>;

/** An axis cannot be made without saying what its numbers are in: a `unit`, or a `format` that writes one. */
export type ChartAxis = {
  title: string;
  log?: boolean;
  min?: number;
  max?: number;
  /** The distance between ticks. */
  interval?: number;
  /** Ticks only at whole numbers. */
  whole?: boolean;
  /** About how many. */
  ticks?: number;
} & ({ unit: string } | { format: (value: number) => string });

export interface ChartContent {
  x: ChartAxis;
  y: ChartAxis;
  series: ChartSeries[];
  /** Gives the plot fixed margins, so that charts above one another share their time axis. */
  aligned?: boolean;
  /** Any other ECharts settings. Each replaces the one of the same name. */
  extra?: ChartOption;
}

function written(axis: ChartAxis, value: unknown): string {
  if (typeof value !== 'number' || Number.isNaN(value)) return typeof value === 'string' ? value : '–';
  if ('format' in axis) return axis.format(value);
  return `${Number(value.toPrecision(4))} ${axis.unit}`;
}

function axisOption(axis: ChartAxis, nameGap: number): object {
  const { title, log, min, max, interval, whole, ticks } = axis;
  const common = {
    name: 'unit' in axis ? `${title} (${axis.unit})` : title,
    nameLocation: 'middle',
    nameGap,
    min,
    max,
    interval,
    minInterval: whole ? 1 : undefined,
    ...(ticks && { splitNumber: ticks }),
  };
  return {
    ...common,
    type: log ? 'log' : 'value',
    axisLabel: 'format' in axis ? { formatter: (value: number) => axis.format(value) } : {},
    axisPointer: { label: { formatter: ({ value }: { value: number }) => written(axis, value) } },
  };
}

export function chartOption({ x, y, series, aligned, extra }: ChartContent): ChartOption {
  const hasLegend = series.filter(({ name }) => name).length > 1;
  return {
    animation: false,
    grid: aligned
      ? { left: 86, right: 22, top: 28, bottom: 38, outerBoundsMode: 'none' }
      : {
          left: 8,
          right: 16,
          top: hasLegend ? 32 : 12,
          bottom: 6,
          outerBoundsMode: 'same',
          outerBoundsContain: 'all',
        },
    legend: { show: hasLegend, type: 'scroll', top: 2, right: 12 },
    tooltip: {
      trigger: 'axis',
      confine: true,
      valueFormatter: (value) => written(y, value),
    },
    xAxis: axisOption(x, aligned ? 21 : 24),
    yAxis: axisOption(y, aligned ? 62 : 36),
    series,
    ...extra,
  };
}

/** The present theme's tokens, as ECharts takes them. */
export function chartTheme(): Record<string, unknown> {
  const [text, muted, line, strong, surface] = ['text', 'muted', 'line', 'line-strong', 'surface'].map(token);
  const small = { color: muted, fontSize: 11 };
  const axis = {
    axisLine: { lineStyle: { color: strong } },
    axisTick: { lineStyle: { color: strong } },
    axisLabel: { ...small, hideOverlap: true },
    splitLine: { lineStyle: { color: line } },
    nameTextStyle: small,
  };
  return {
    color: seriesPalette(),
    textStyle: { fontFamily: token('font'), color: text },
    valueAxis: axis,
    logAxis: axis,
    categoryAxis: axis,
    line: { showSymbol: false, symbol: 'circle', lineStyle: { width: 1.75 } },
    legend: {
      textStyle: { ...small, color: text },
      pageTextStyle: small,
      pageIconColor: muted,
      pageIconInactiveColor: line,
      inactiveColor: strong,
      itemWidth: 16,
      itemHeight: 8,
    },
    tooltip: {
      backgroundColor: surface,
      borderColor: strong,
      padding: [6, 10],
      textStyle: { color: text, fontSize: 12 },
    },
  };
}
