// A run's figures second by second. The same charts show a run that is going on and one that is stored.
import { memo, type ReactNode, useState } from 'react';
import { entryOf, groupBy } from '../../../src-shared/common/collections.ts';
import { formatCount, formatGbps, formatNs } from '../../../src-shared/common/units.ts';
import type { SeriesPoint } from '../../../src-shared/model/runs/live-series.ts';
import type { LatencyMeasure, PatternRecord } from '../../../src-shared/model/runs/record.ts';
import type { ThinSeries } from '../../../src-shared/model/runs/thin-series.ts';
import { measureLabels } from '../../../src-shared/presentation/run-labels.ts';
import { ChartPanel } from '../../ui/chart.tsx';
import type { ChartAxis } from '../../ui/chart-option.ts';
import { Segmented, Select } from '../../ui/fields.tsx';
import { token, useTheme } from '../../ui/theme.ts';
import { type Line, lineOf, thinningNote, timeAxis, unmeasuredShading } from './time-axis.ts';

export interface SeriesProps {
  series: ThinSeries;
  /** Where the time axis ends. */
  endSecond: number;
  patterns: readonly Pick<PatternRecord, 'id' | 'traffic' | 'measure'>[];
  followers: readonly { id: number; alias: string }[];
  /** Begins the name of a saved picture. */
  runName: string;
}

const MOST_LINES = 8;
const SLOWEST_NAMED = 3;
const LOG_ABOVE_RATIO = 12;

export const throughputAxis: ChartAxis = { title: 'Throughput', format: formatGbps, min: 0, ticks: 4 };

/** Logarithmic only for lines that span decades. Within one, it would have no tick to read them by. */
export function latencyAxis(title: string, lines: readonly Line[]): ChartAxis {
  const values = lines.flatMap(({ data = [] }) => (data as [number, number | null][]).flatMap(([, ns]) => ns ?? []));
  const spansDecades = Math.max(...values) > LOG_ABOVE_RATIO * Math.min(...values);
  return { title, format: formatNs, ...(spansDecades ? { log: true } : { min: 0 }) };
}

export const patternName = ({ id, traffic }: SeriesProps['patterns'][number]): string =>
  traffic === 'unknown' ? `Pattern ${id}` : `Pattern ${id}: ${traffic}`;

/** A line for each member or, for too many, their spread and the slowest few. */
function memberLines(
  series: ThinSeries,
  names: ReadonlyMap<number, string>,
  ratesOf: (point: SeriesPoint) => Record<number, number | null | undefined>,
): Line[] {
  const sums = new Map<number, { gbps: number; seconds: number }>();
  const spreads = new Map<SeriesPoint, Float64Array>();
  for (const point of series.points) {
    const rates = ratesOf(point);
    const known: number[] = [];
    for (const id of names.keys()) {
      const gbps = rates[id] ?? null;
      if (gbps === null) continue;
      const sum = entryOf(sums, id, () => ({ gbps: 0, seconds: 0 }));
      sum.gbps += gbps;
      sum.seconds++;
      known.push(gbps);
    }
    spreads.set(point, Float64Array.from(known).sort());
  }
  const own = (id: number): Line => lineOf(names.get(id) ?? '', series, (point) => ratesOf(point)[id]);
  if (sums.size <= MOST_LINES) return [...names.keys()].filter((id) => sums.has(id)).map(own);
  const ranked = (name: string, share: number): Line => ({
    ...lineOf(name, series, (point) => {
      const spread = spreads.get(point) ?? [];
      return spread[Math.floor(share * (spread.length - 1))];
    }),
    lineStyle: { width: 1 },
  });
  const slowest = [...sums].sort(([, a], [, b]) => a.gbps / a.seconds - b.gbps / b.seconds).slice(0, SLOWEST_NAMED);
  return [ranked('highest', 1), ranked('median', 0.5), ranked('lowest', 0), ...slowest.map(([id]) => own(id))];
}

type Split = 'cluster' | 'follower' | 'pattern';

export const ThroughputChart = memo(function ThroughputChart(props: SeriesProps): ReactNode {
  const { series, endSecond, patterns, followers, runName } = props;
  const [split, setSplit] = useState<Split>('cluster');
  const lines: Record<Split, () => Line[]> = {
    cluster: () => [{ ...lineOf('Cluster', series, ({ gbps }) => gbps), areaStyle: { opacity: 0.1 } }],
    follower: () =>
      memberLines(series, new Map(followers.map(({ id, alias }) => [id, alias])), (point) => point.gbpsByFollower),
    pattern: () =>
      memberLines(series, new Map(patterns.map((pattern) => [pattern.id, patternName(pattern)])), ({ byPattern }) =>
        Object.fromEntries(Object.entries(byPattern).map(([id, { gbps }]) => [id, gbps])),
      ),
  };
  const options = [
    { value: 'cluster', label: 'Cluster' },
    { value: 'follower', label: 'Followers' },
    ...(patterns.length > 1 ? [{ value: 'pattern', label: 'Patterns' } as const] : []),
  ] as const;
  const shown = lines[split]();
  return (
    <ChartPanel
      title="Throughput"
      detail={<span className="truncate">{thinningNote(series) ?? (split === 'follower' && 'by initiator')}</span>}
      actions={<Segmented<Split> label="Throughput of" value={split} options={options} onChange={setSplit} />}
      pictureName={`${runName} throughput`}
      x={timeAxis(endSecond)}
      y={throughputAxis}
      series={[...shown, unmeasuredShading(series)]}
      extra={{ legend: { show: split !== 'cluster', type: 'scroll', top: 2, right: 12 } }}
      aligned
    />
  );
});

interface LatencySource {
  value: string;
  label: string;
  measure: LatencyMeasure;
  of: (point: SeriesPoint) => SeriesPoint['latencies'][number] | undefined;
}

/** Patterns are merged only when that is chosen, and only where they time the same thing. */
function latencySources(patterns: SeriesProps['patterns']): LatencySource[] {
  const shared = [...groupBy(patterns, ({ measure }) => measure)].filter(([, alike]) => alike.length > 1);
  return [
    ...patterns.map(
      (pattern): LatencySource => ({
        value: String(pattern.id),
        label: patternName(pattern),
        measure: pattern.measure,
        of: ({ byPattern }) => byPattern[pattern.id]?.latencies[0],
      }),
    ),
    ...shared.map(
      ([measure, alike]): LatencySource => ({
        value: measure,
        label:
          alike.length === patterns.length ? 'All patterns, merged' : `All "${measureLabels[measure].short}", merged`,
        measure,
        of: ({ latencies }) => latencies.find((latency) => latency.measure === measure),
      }),
    ),
  ];
}

function MeasureNote({ measure }: { measure: LatencyMeasure }): ReactNode {
  return (
    <span className="truncate" title={measureLabels[measure].long}>
      {measureLabels[measure].long}
    </span>
  );
}

export const LatencyChart = memo(function LatencyChart(props: SeriesProps & { isFinal: boolean }): ReactNode {
  const { series, endSecond, patterns, runName, isFinal } = props;
  const [chosen, setChosen] = useState('');
  const sources = latencySources(patterns);
  const isTimed = (source: LatencySource): boolean => series.points.some((point) => source.of(point));
  const source = sources.find(({ value }) => value === chosen) ?? sources.find(isTimed) ?? sources[0];
  if (!source) return null;
  const lines = (['p50Ns', 'p99Ns', 'p999Ns'] as const).map((figure, index) =>
    lineOf(['p50', 'p99', 'p99.9'][index] ?? '', series, (point) => source.of(point)?.[figure]),
  );
  const hasFigures = isTimed(source);
  return (
    <ChartPanel
      title="Latency"
      detail={<MeasureNote measure={source.measure} />}
      actions={
        sources.length > 1 && (
          <Select label="Latency of" hideLabel value={source.value} options={sources} onChange={setChosen} />
        )
      }
      pictureName={`${runName} latency`}
      instead={
        !hasFigures &&
        (isFinal || series.points.some(({ stage }) => stage === 'window')) &&
        'There are no percentiles second by second.'
      }
      x={timeAxis(endSecond)}
      y={latencyAxis(`Latency, ${measureLabels[source.measure].short}`, lines)}
      series={[...lines, unmeasuredShading(series)]}
      aligned
    />
  );
});

const countAxis = (title: string, max?: number): ChartAxis => ({
  title,
  format: formatCount,
  min: 0,
  max,
  whole: true,
  ticks: 3,
});

export const OutstandingChart = memo(function OutstandingChart({ series, endSecond, runName }: SeriesProps): ReactNode {
  return (
    <ChartPanel
      title="Outstanding"
      detail={<span className="truncate">posted, not yet completed</span>}
      pictureName={`${runName} outstanding`}
      x={timeAxis(endSecond)}
      y={countAxis('Operations')}
      series={[lineOf('Outstanding', series, ({ outstanding }) => outstanding), unmeasuredShading(series)]}
      aligned
    />
  );
});

export const ErrorsChart = memo(function ErrorsChart({ series, endSecond, runName }: SeriesProps): ReactNode {
  useTheme((state) => state.shown);
  const hasErrors = series.points.some(({ errors }) => errors > 0);
  return (
    <ChartPanel
      title="Errors"
      detail={<span className="truncate">operations that failed</span>}
      pictureName={`${runName} errors`}
      x={timeAxis(endSecond)}
      y={countAxis('Errors a second', hasErrors ? undefined : 1)}
      series={[{ ...lineOf('Errors', series, ({ errors }) => errors), color: token(hasErrors ? 'bad' : 'good') }]}
      aligned
    />
  );
});
