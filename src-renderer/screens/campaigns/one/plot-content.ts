// A plot as a chart: means as marks, intervals as whiskers, and ticks at the swept values themselves.

import { counted } from '../../../../src-shared/common/units.ts';
import { formatEstimate } from '../../../../src-shared/model/campaigns/results.ts';
import { formatResult } from '../../../../src-shared/model/runs/figures.ts';
import type { Plot, PlotPoint } from '../../../../src-shared/presentation/campaign-plot.ts';
import type { ChartContent, ChartSeries } from '../../../ui/chart-option.ts';
import { seriesPalette } from '../../../ui/theme.ts';

/** With the colours, they tell more lines apart. */
const SYMBOLS = ['circle', 'diamond', 'triangle', 'rect'];
/** Of the axis. Lines are set this far apart, so that their whiskers do not hide each other. */
const DODGE = 0.006;

function tooltipOf(plot: Plot, label: string, point: PlotPoint): HTMLElement {
  const lines = [
    [`${plot.x.title}=${point.x.text}`, label].filter(Boolean).join(' '),
    `${formatEstimate(plot, point)}, from ${counted(point.count, 'trial')}`,
  ];
  const box = document.createElement('div');
  box.append(...lines.map((textContent) => Object.assign(document.createElement('div'), { textContent })));
  return box;
}

export function plotContent(plot: Plot, isLog: boolean): ChartContent {
  const { x, lines, title } = plot;
  const isCategory = x.scale === 'category';
  const places = x.values.map(({ number }, index) =>
    isCategory || number === null ? index : x.scale === 'log' ? Math.log2(number) : number,
  );
  const [first = 0, last = 0] = [places[0], places.at(-1)];
  const margin = isCategory ? 0.5 : (last - first) * 0.05;
  const gap = isCategory ? Math.min(0.08, 0.5 / lines.length) : ((last - first) * DODGE) / Math.ceil(lines.length / 4);
  const means = lines.flatMap(({ points }) => points.map(({ mean }) => mean)).filter((mean) => mean > 0);
  const floor = isLog ? 10 ** Math.floor(Math.log10(Math.min(...means))) : 0;
  const palette = seriesPalette();

  const series = lines.flatMap(({ label, points }, index): ChartSeries[] => {
    const byText = new Map(points.map((point) => [point.x.text, point]));
    const shift = (index - (lines.length - 1) / 2) * gap;
    const marks = x.values.map(({ text }, at) => ({ place: (places[at] ?? 0) + shift, point: byText.get(text) }));
    const shared = { type: 'line', name: label, color: palette[index % palette.length], showSymbol: true } as const;
    const whiskers = marks.flatMap(({ place, point }) => {
      if (!point?.interval) return [];
      const { low, high } = point.interval;
      // An interval that leaves the axis has no cap there.
      const foot = low < floor ? { value: [place, floor], symbol: 'none' } : [place, low];
      return [foot, [place, high], [place, null]];
    });
    const formatter = ({ dataIndex }: { dataIndex: number }) => {
      const point = marks[dataIndex]?.point;
      return point ? tooltipOf(plot, label, point) : '';
    };
    return [
      {
        ...shared,
        symbol: SYMBOLS[Math.floor(index / palette.length) % SYMBOLS.length],
        symbolSize: 8,
        // Nothing lies between categories.
        lineStyle: isCategory ? { width: 0 } : {},
        data: marks.map(({ place, point }) => [place, point && (!isLog || point.mean > 0) ? point.mean : null]),
        tooltip: { formatter },
      },
      { ...shared, silent: true, symbol: 'rect', symbolSize: [9, 1.5], lineStyle: { width: 1.25 }, data: whiskers },
    ];
  });

  const textAt = (place: number): string => x.values[places.indexOf(place)]?.text ?? '';
  const hasLegend = lines.some(({ label }) => label);
  return {
    x: { title: x.title, format: textAt },
    y: { title, format: (value) => formatResult(plot, value), log: isLog, min: floor },
    series,
    extra: {
      grid: {
        left: 16,
        right: 20,
        top: hasLegend ? 36 : 16,
        bottom: 8,
        outerBoundsMode: 'same',
        outerBoundsContain: 'all',
      },
      legend: { show: hasLegend, type: 'scroll', top: 6, right: 16 },
      tooltip: { trigger: 'item', confine: true },
      xAxis: {
        type: 'value',
        name: x.scale === 'log' ? `${x.title} (logarithmic)` : x.title,
        nameLocation: 'middle',
        nameGap: 26,
        min: first - margin,
        max: last + margin,
        axisLine: { onZero: false },
        axisTick: { customValues: places },
        axisLabel: { customValues: places, formatter: textAt, width: 180, overflow: 'truncate' },
        splitLine: { show: false },
      },
      yAxis: {
        type: isLog ? 'log' : 'value',
        name: title,
        nameLocation: 'middle',
        nameGap: 64,
        min: floor,
        axisLine: { show: false, onZero: false },
        axisTick: { show: false },
        axisLabel: { formatter: (value: number) => formatResult(plot, value) },
      },
    },
  };
}
