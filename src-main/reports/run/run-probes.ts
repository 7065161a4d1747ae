// What the probes saw, in a run's report.

import { groupBy } from '../../../src-shared/common/collections.ts';
import { formatCount } from '../../../src-shared/common/units.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { endSecondOf, type ThinSeries, unmeasuredStretches } from '../../../src-shared/model/runs/thin-series.ts';
import { portCheckSummary } from '../../../src-shared/presentation/port-facts.ts';
import { type ProbeChart, plotOf, whyEmpty } from '../../../src-shared/presentation/probe-charts.ts';
import { describeProbe, errorSummary } from '../../../src-shared/presentation/probe-facts.ts';
import { lineChart } from '../html/line-chart.ts';
import type { Content } from '../html/markup.ts';
import { charts, note, section, table } from '../html/page.ts';

export function counterSections({ portChecks, errorCounters }: RunRecord): Content {
  return [portCheckSummary(portChecks), errorSummary(errorCounters)].map(
    (summary) => summary && section(summary.title, table(summary), summary.notes.map(note)),
  );
}

export function probeFigures(all: readonly ProbeChart[], series: ThinSeries): Content {
  const drawn = all.map((chart) => {
    const { probe, isSparse, notes } = chart;
    const { lines, format } = plotOf(chart);
    return lineChart({
      title: `Probe ${probe.name}`,
      detail: [`${describeProbe(probe)}.`, ...notes].join(' '),
      x: { title: 'Time', format: (second) => `${formatCount(second)} s`, kind: 'whole' },
      y: { title: probe.metric, format },
      shaded: unmeasuredStretches(series),
      // A gap after each point leaves only dots, and the last one takes the axis to the throughput's end.
      lines: lines.map(({ name, points }) => ({
        name,
        points: [
          ...(isSparse ? points.flatMap((point) => [point, [point[0], null] as const]) : points),
          [endSecondOf(series), null],
        ],
      })),
    });
  });
  const empty = [
    ...groupBy(
      all.filter(({ lines }) => lines.length === 0),
      whyEmpty,
    ),
  ].map(([why, own]) => note(`${own.map(({ probe }) => probe.name).join(', ')}: ${why}.`));
  return [charts(drawn), empty.length > 0 && section('Probes with no chart', empty)];
}
