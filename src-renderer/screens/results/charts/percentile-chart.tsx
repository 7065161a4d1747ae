import type { ReactNode } from 'react';
import type { Distribution } from '../../../../src-shared/model/runs/record.ts';
import { percentileCurve, percentileLabel } from '../../../../src-shared/presentation/percentile-curve.ts';
import { latencyAxis } from '../../../parts/runs/series-charts.tsx';
import type { Line } from '../../../parts/runs/time-axis.ts';
import { ChartPanel } from '../../../ui/chart.tsx';

export interface Curve {
  name: string;
  distribution: Distribution;
  /** Which of the theme's series colours it has, if not the next. */
  colour?: string;
}

interface PercentileProps {
  curves: readonly Curve[];
  /** What was timed, in a few words. */
  measure?: string;
  actions?: ReactNode;
  runName: string;
}

export function PercentileChart({ curves, measure, actions, runName }: PercentileProps): ReactNode {
  const drawn = curves
    .map((curve) => ({ ...curve, data: percentileCurve(curve.distribution) }))
    .filter(({ data }) => data.length > 0);
  const mostNines = Math.max(2, ...drawn.map(({ data }) => Math.ceil(data.at(-1)?.[0] ?? 0)));
  const lines = drawn.map(
    ({ name, data, colour, distribution }): Line => ({
      type: 'line',
      name,
      data,
      color: colour,
      // Between reported percentiles nothing is known.
      ...(!distribution.histogram && { showSymbol: true, symbolSize: 6, lineStyle: { type: 'dotted' } }),
    }),
  );
  return (
    <ChartPanel
      title="Latency by percentile"
      detail={<span className="truncate">{measure}</span>}
      actions={actions}
      pictureName={`${runName} percentiles`}
      instead={drawn.length === 0 && 'No latency percentiles were recorded.'}
      x={{ title: 'Percentile', format: percentileLabel, min: 0, max: mostNines, interval: 1 }}
      y={latencyAxis(measure ? `Latency, ${measure}` : 'Latency', lines)}
      series={lines}
      extra={{ legend: { show: true, type: 'scroll', top: 2, right: 12 } }}
      aligned
    />
  );
}
