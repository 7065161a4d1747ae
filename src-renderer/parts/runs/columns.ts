// Table columns for figures. One that was not measured is a dash, and sorts last.

import { formatNs } from '../../../src-shared/common/units.ts';
import type { Distribution } from '../../../src-shared/model/runs/record.ts';
import { type Timing, timingLabel } from '../../../src-shared/presentation/latencies.ts';
import { shown } from '../../../src-shared/presentation/run-facts.ts';
import type { Column } from '../../ui/table.tsx';

export const ABSENT = '–';

export function written(value: number | null | undefined, format: (value: number) => string): string {
  return shown(value, format) ?? ABSENT;
}

export function figureColumn<Row>(
  title: string,
  figure: (row: Row) => number | null | undefined,
  format: (value: number) => string,
  width = 'minmax(96px, 1fr)',
): Column<Row> {
  return {
    title,
    numeric: true,
    width,
    cell: (row) => written(figure(row), format),
    sortBy: (row) => figure(row) ?? null,
  };
}

export function textColumn<Row>(
  title: string,
  text: (row: Row) => string | null | undefined,
  width?: string,
): Column<Row> {
  return { title, width, cell: (row) => text(row) || ABSENT, sortBy: (row) => text(row) || null };
}

export function hostColumn<Row>(
  title: string,
  hostOf: (row: Row) => string | null | undefined,
  width = 'minmax(136px, 1.6fr)',
): Column<Row> {
  return { ...textColumn(title, hostOf, width), hostOf };
}

const latencyFigures = {
  min: 'minNs',
  mean: 'meanNs',
  p50: 'p50Ns',
  p99: 'p99Ns',
  'p99.9': 'p999Ns',
  max: 'maxNs',
} as const;

type Timed = Omit<Distribution, 'samples' | 'histogram'>;

export function percentileColumns<Row>(
  timed: (row: Row) => Timed | null | undefined,
  titles: readonly (keyof typeof latencyFigures)[],
): Column<Row>[] {
  return titles.map((title) =>
    figureColumn(title, (row: Row) => timed(row)?.[latencyFigures[title]], formatNs, 'minmax(72px, 0.8fr)'),
  );
}

/** What was timed, and then its figures. */
export function latencyColumns<Row>(
  latency: (row: Row) => (Timed & Timing) | null | undefined,
  titles: readonly (keyof typeof latencyFigures)[] = ['p50', 'p99', 'p99.9', 'max'],
  label = ({ measure }: Timing): string => timingLabel({ measure }),
): Column<Row>[] {
  const measure = (row: Row): string | null => {
    const timed = latency(row);
    return timed && (timed.p50Ns ?? timed.maxNs) !== null ? label(timed) : null;
  };
  return [
    { ...textColumn('Latency', measure, 'minmax(108px, 1fr)'), numeric: true },
    ...percentileColumns(latency, titles),
  ];
}
