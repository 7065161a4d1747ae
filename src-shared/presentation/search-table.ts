// A search's table and chart, the same in the terminal, the app and reports.

import { groupBy } from '../common/collections.ts';
import { meanOf } from '../common/statistics.ts';
import { formatGbps, formatNs } from '../common/units.ts';
import type { LoadSearch, SearchStep } from '../model/search.ts';
import { type Fact, shown } from './run-facts.ts';
import { isJudged, loadLabel } from './search-words.ts';
import { aboutSizes } from './size-table.ts';

const LOG_ABOVE_RATIO = 20;

const outcomeWords: Record<SearchStep['outcome'], string> = {
  measured: 'not judged',
  held: 'held',
  'too-low': 'too low',
  missed: 'missed',
  'not-achieved': 'not achieved',
  broke: 'failed under load',
  failed: 'failed',
  interrupted: 'interrupted',
};

export function outcomeOfStep({ outcome, generatorLimited }: SearchStep): string {
  return `${outcomeWords[outcome]}${generatorLimited ? ', limited by the generator' : ''}`;
}

export function shownLatencies({ latencyLimits }: LoadSearch): string[] {
  return [...new Set(['p50', 'p99', ...latencyLimits.map(({ result }) => result)])];
}

export interface StepColumn {
  title: string;
  cell: (step: SearchStep) => string | null;
}

/** The outcome follows these. */
export function stepColumnsOf(search: LoadSearch): StepColumn[] {
  return [
    { title: 'Step', cell: ({ number }) => String(number) },
    { title: 'purpose', cell: ({ purpose }) => purpose },
    { title: 'offered', cell: ({ offeredLoadGbps }) => shown(offeredLoadGbps, loadLabel) },
    { title: 'achieved', cell: ({ achievedGbps }) => shown(achievedGbps || null, loadLabel) },
    { title: 'slowest', cell: ({ slowestGbps }) => shown(slowestGbps || null, loadLabel) },
    ...shownLatencies(search).map((title) => ({
      title,
      cell: ({ latenciesNs }: SearchStep) => shown(latenciesNs[title], formatNs),
    })),
  ];
}

export interface SearchChart {
  title: string;
  x: { title: string; format: (gbps: number) => string };
  y: { title: string; format: (ns: number) => string; log: boolean };
  /** A load that was repeated has the mean of its measurements. */
  lines: { name: string; points: [gbps: number, ns: number][] }[];
  /** Upright at the highest load that held, and level at each threshold. */
  marks: { name: string; axis: 'x' | 'y'; at: number }[];
}

export function searchChartOf(search: LoadSearch): SearchChart {
  const { steps, best, latencyLimits, latencyPatternId, patternIds } = search;
  const loads = [...groupBy(steps.filter(isJudged), (step) => step.offeredLoadGbps)].sort(([a], [b]) => a - b);
  const lines = shownLatencies(search).map((name) => ({
    name,
    points: loads.flatMap(([gbps, alike]): [number, number][] => {
      const values = alike.flatMap(({ latenciesNs }) => latenciesNs[name] || []);
      return values.length > 0 ? [[gbps, meanOf(values)]] : [];
    }),
  }));
  const heights = lines.flatMap(({ points }) => points.map(([, ns]) => ns));
  // A threshold far above every figure would flatten the curve.
  const limits = latencyLimits.filter(
    ({ limitNs }) => limitNs > 0 && limitNs <= LOG_ABOVE_RATIO * Math.max(...heights),
  );
  heights.push(...limits.map(({ limitNs }) => limitNs));
  const whose = patternIds.includes(latencyPatternId) ? '' : ` of pattern ${latencyPatternId}`;
  return {
    title: `Latency${whose} against load`,
    x: { title: 'Load offered by each sender', format: formatGbps },
    y: { title: 'Latency', format: formatNs, log: Math.max(...heights) > LOG_ABOVE_RATIO * Math.min(...heights) },
    lines,
    marks: [
      ...(best
        ? [{ name: `knee, ${loadLabel(best.offeredLoadGbps)}`, axis: 'x', at: best.offeredLoadGbps } as const]
        : []),
      ...limits.map(
        ({ result, limitNs }) => ({ name: `${result} limit, ${formatNs(limitNs)}`, axis: 'y', at: limitNs }) as const,
      ),
    ],
  };
}

export function aboutSearch(search: LoadSearch): Fact[] {
  return [['Thresholds', search.criteria.thresholds.join(' and ')], ...aboutSizes(search)];
}
