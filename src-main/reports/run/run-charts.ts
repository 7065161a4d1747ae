import { groupBy } from '../../../src-shared/common/collections.ts';
import { formatBytes, formatCount, formatGbps, formatNs } from '../../../src-shared/common/units.ts';
import type { Flow } from '../../../src-shared/model/runs/history.ts';
import type { SeriesPoint } from '../../../src-shared/model/runs/live-series.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { figuresOverTime, type ThinSeries, unmeasuredStretches } from '../../../src-shared/model/runs/thin-series.ts';
import { flowMapOf } from '../../../src-shared/presentation/flow-map.ts';
import { latenciesOfPoint, latenciesOfRun, timingLabel } from '../../../src-shared/presentation/latencies.ts';
import { percentileCurve, percentileLabel } from '../../../src-shared/presentation/percentile-curve.ts';
import { measureLabels } from '../../../src-shared/presentation/run-labels.ts';
import { heatMap } from '../html/heat-map.ts';
import { type Axis, type Line, lineChart, MOST_LINES } from '../html/line-chart.ts';
import type { Content } from '../html/markup.ts';
import { note, section, table } from '../html/page.ts';
import { right } from './figure-sections.ts';

const MOST_MAP_PLACES = 48;
const MAP_ROOM = { width: 550, height: 260 };
const MOST_HEAT_MAPS = 4;
const SLOWEST_FLOWS = 10;

const latencyAxis: Axis = { title: 'Latency', format: formatNs, kind: 'log' };
const percentiles = { p50: 'p50Ns', p99: 'p99Ns', 'p99.9': 'p999Ns' } as const;

export function seriesCharts({ patterns }: RunRecord, series: ThinSeries): Content[] {
  const line = (name: string, figure: (point: SeriesPoint) => number | null | undefined): Line => ({
    name,
    points: figuresOverTime(series, figure),
  });
  const seconds = series.strideSeconds > 1 ? `The extreme seconds of each ${series.strideSeconds} s` : 'Each second';
  const overTime = {
    x: { title: 'Time', format: (second) => `${formatCount(second)} s`, kind: 'whole' } satisfies Axis,
    shaded: unmeasuredStretches(series),
  };
  const apart = patterns.length > 1 && patterns.length < MOST_LINES ? patterns : [];
  const timedIn = (point: SeriesPoint) => latenciesOfPoint(point, patterns.length);
  const timings = [...groupBy(series.points.flatMap(timedIn), timingLabel)];
  return [
    lineChart({
      ...overTime,
      title: 'Throughput over time',
      detail: `${seconds}.${overTime.shaded.length > 0 ? ' No total counts what is shaded.' : ''}`,
      y: { title: 'Throughput', format: formatGbps },
      lines: [
        line('cluster', ({ gbps }) => gbps),
        ...apart.map(({ id }) => line(`pattern ${id}`, ({ byPattern }) => byPattern[id]?.gbps)),
      ],
    }),
    ...timings.slice(0, MOST_LINES).map(([label, [{ measure }]]) =>
      lineChart({
        ...overTime,
        title: `Latency over time${timings.length > 1 ? `, ${label}` : ''}`,
        detail: `${seconds}: ${measureLabels[measure].long}.`,
        y: latencyAxis,
        lines: Object.entries(percentiles).map(([name, field]) =>
          line(name, (point) => timedIn(point).find((one) => timingLabel(one) === label)?.[field]),
        ),
      }),
    ),
  ];
}

export function percentileChart(record: RunRecord): Content {
  const all = latenciesOfRun(record);
  const timed = all.slice(0, MOST_LINES);
  return lineChart({
    title: `Latency by percentile${timed.length < all.length ? `, of the first ${timed.length} patterns` : ''}`,
    detail: timed.every(({ histogram }) => histogram)
      ? 'As far into the tail as the samples can tell.'
      : 'Only the marked percentiles were reported. Nothing is known between them.',
    x: { title: 'Percentile', format: percentileLabel, kind: 'whole' },
    y: latencyAxis,
    lines: timed
      .map((latency) => ({
        name: `${latency.patternId === undefined ? 'cluster, ' : ''}${timingLabel(latency)}`,
        points: percentileCurve(latency),
      }))
      .filter(({ points }) => points.length > 1),
  });
}

function namer({ followers }: RunRecord): (id: number) => string {
  const aliases = new Map(followers.map(({ id, alias }) => [id, alias]));
  return (id) => aliases.get(id) || `follower ${id}`;
}

/** A single flow makes no map. */
function mapped(flows: readonly Flow[]): [patternId: number, flows: Flow[]][] {
  return [...groupBy(flows, ({ patternId }) => patternId)].filter(([, own]) => own.length > 1);
}

export function flowMaps(record: RunRecord, flows: readonly Flow[]): Content[] {
  return mapped(flows)
    .slice(0, MOST_HEAT_MAPS)
    .map(([patternId, own]) =>
      heatMap(
        flowMapOf(
          own.map(({ senderId, receiverId, gbps }) => [senderId, receiverId, gbps]),
          namer(record),
          MOST_MAP_PLACES,
        ),
        {
          title: `Throughput by sender and receiver${record.patterns.length > 1 ? `, pattern ${patternId}` : ''}`,
          detail: 'A READ counts for its target, which sends the payload. A blank pair has no flow.',
          room: MAP_ROOM,
          withTips: true,
        },
      ),
    );
}

/** Flows of different patterns are not meant to be alike, so each pattern has its own slowest. */
export function slowestFlows(record: RunRecord, flows: readonly Flow[]): Content {
  const nameOf = namer(record);
  const patterns = mapped(flows);
  const rows = patterns.flatMap(([patternId, own]) =>
    own
      .toSorted((a, b) => a.gbps - b.gbps)
      .slice(0, SLOWEST_FLOWS)
      .map(({ senderId, receiverId, gbps, bytes }) => [
        record.patterns.length > 1 ? String(patternId) : null,
        nameOf(senderId),
        nameOf(receiverId),
        formatGbps(gbps),
        formatBytes(bytes),
      ]),
  );
  const columns = [{ title: 'pattern' }, { title: 'sender' }, { title: 'receiver' }, ...right('throughput', 'payload')];
  const unmapped =
    patterns.length > MOST_HEAT_MAPS && note(`Only the first ${MOST_HEAT_MAPS} of these patterns have a heat map.`);
  return rows.length > 0 && section('Slowest flows', table({ columns, rows }, 20 * SLOWEST_FLOWS), unmapped);
}
