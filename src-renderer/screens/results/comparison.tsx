// Several runs side by side. The oldest is the baseline, unless another is chosen.

import { type ReactNode, useState } from 'react';
import type { ResultOf } from '../../../src-shared/api/api.ts';
import { formatGbps, formatNs, formatOpsPerSecond } from '../../../src-shared/common/units.ts';
import type { SeriesPoint } from '../../../src-shared/model/runs/live-series.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { endSecondOf } from '../../../src-shared/model/runs/thin-series.ts';
import {
  latenciesOfPoint,
  latenciesOfRun,
  type Timing,
  timingLabel,
} from '../../../src-shared/presentation/latencies.ts';
import { MakeBaseline, useBaselineFirst } from '../../parts/analysis/baseline.tsx';
import { Changes, RunDifferences } from '../../parts/analysis/comparison-view.tsx';
import { DeviceBadge, markedName, StandingBadge, targetName } from '../../parts/runs/badges.tsx';
import { written } from '../../parts/runs/columns.ts';
import { timeOf, titleOf } from '../../parts/runs/run-columns.tsx';
import { latencyAxis, throughputAxis } from '../../parts/runs/series-charts.tsx';
import { lineOf, timeAxis } from '../../parts/runs/time-axis.ts';
import { Warnings } from '../../parts/runs/troubles.tsx';
import { useQuery } from '../../platform/hooks.ts';
import { hrefTo } from '../../state/router.ts';
import { ChartPanel } from '../../ui/chart.tsx';
import { Select } from '../../ui/fields.tsx';
import { Screen } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';
import { seriesColour, seriesPalette, useTheme } from '../../ui/theme.ts';
import { PercentileChart } from './charts/percentile-chart.tsx';
import { UnderResults } from './crumbs.tsx';

type Runs = ResultOf<'runs.compare'>['runs'];

interface Figure {
  label: string;
  of: (record: RunRecord) => number | null | undefined;
  format: (value: number) => string;
}

const letterOf = (index: number): string => String.fromCharCode(65 + index);
const nameOf = ({ record }: Runs[number], index: number): string => `${letterOf(index)}: ${titleOf(record)}`;
const timedAs = <Timed extends Timing>(latencies: readonly Timed[], timing?: string) =>
  latencies.find((latency) => timingLabel(latency) === timing);

function timingsOf(runs: Runs): string[] {
  return [...new Set(runs.flatMap(({ record }) => latenciesOfRun(record).map(timingLabel)))];
}

/** A latency is set only beside one that timed the same thing. */
function figuresOf(runs: Runs): Figure[] {
  const percentiles = Object.entries({ p50: 'p50Ns', p99: 'p99Ns', 'p99.9': 'p999Ns' } as const);
  return [
    { label: 'Throughput', of: ({ cluster }) => cluster?.gbps, format: formatGbps },
    { label: 'Worst second', of: ({ cluster }) => cluster?.worstSecond?.gbps, format: formatGbps },
    { label: 'Operations', of: ({ cluster }) => cluster?.opsPerSecond, format: formatOpsPerSecond },
    ...timingsOf(runs).flatMap((timing) =>
      percentiles.map(
        ([name, field]): Figure => ({
          label: `Latency ${name}, ${timing}`,
          of: (record) => timedAs(latenciesOfRun(record), timing)?.[field],
          format: formatNs,
        }),
      ),
    ),
  ];
}

function change(value: number | null | undefined, baseline: number | null | undefined): string {
  if (value === null || value === undefined || !baseline) return '';
  const ratio = value / baseline;
  if (ratio >= 3) return `${Number(ratio.toPrecision(3))}×`;
  return `${ratio < 1 ? '−' : '+'}${(Math.abs(ratio - 1) * 100).toFixed(1)}%`;
}

function RunHeading({ run: { id, record, standing }, index }: { run: Runs[number]; index: number }): ReactNode {
  return (
    <th scope="col" style={{ boxShadow: `inset 0 -2px ${seriesColour(index)}` }}>
      <a className="truncate" href={hrefTo('results', { path: [id] })}>
        {letterOf(index)}: {titleOf(record)}
      </a>
      <span className="muted truncate" title={record.description}>
        {record.description}
      </span>
      <span className="muted">
        {[timeOf(record), targetName(record.target), ...record.tags].filter(Boolean).join(' · ')}
      </span>
      <span className="row">
        <StandingBadge standing={standing} />
        <DeviceBadge devices={record.devices} />
      </span>
      <span className="row baseline-choice">
        {index > 0 ? <MakeBaseline id={id} letter={letterOf(index)} /> : <span className="muted">The baseline</span>}
      </span>
    </th>
  );
}

function Figures({ runs }: { runs: Runs }): ReactNode {
  const valueIn = (record: RunRecord | undefined, { of }: Figure) => (record ? of(record) : null);
  return (
    <div className="panel comparison">
      <table aria-label="Figures">
        <thead>
          <tr>
            <td className="muted">A is the baseline. Whether a change is more than noise is answered below.</td>
            {runs.map((run, index) => (
              <RunHeading key={index} run={run} index={index} />
            ))}
          </tr>
        </thead>
        <tbody>
          {figuresOf(runs).map((figure) => (
            <tr key={figure.label}>
              <th scope="row">{figure.label}</th>
              {runs.map(({ record }, index) => (
                <td key={index}>
                  <strong>{written(valueIn(record, figure), figure.format)}</strong>{' '}
                  <span className="muted">
                    {index > 0 && change(valueIn(record, figure), valueIn(runs[0]?.record, figure))}
                  </span>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Overlays({ runs }: { runs: Runs }): ReactNode {
  useTheme((state) => state.shown);
  const [chosen, setChosen] = useState<string>();
  const timings = timingsOf(runs);
  const timing = timings.find((one) => one === chosen) ?? timings[0];
  const devices = runs.flatMap(({ record }) => record.devices);
  const runName = markedName('Comparison', devices);
  const palette = seriesPalette();
  const x = timeAxis(Math.max(...runs.map(({ series }) => endSecondOf(series))));
  const overlay = (figure: (point: SeriesPoint, record: RunRecord) => number | null | undefined) => ({
    x,
    series: runs.map((run, index) => lineOf(nameOf(run, index), run.series, (point) => figure(point, run.record))),
    instead:
      !runs.some(({ series, record }) => series.points.some((point) => typeof figure(point, record) === 'number')) &&
      'None of these runs has it second by second.',
    aligned: true,
  });
  const tails = overlay((point, { patterns }) => timedAs(latenciesOfPoint(point, patterns.length), timing)?.p99Ns);
  const curves = runs.flatMap((run, index) => {
    const distribution = timedAs(latenciesOfRun(run.record), timing);
    return distribution ? [{ name: nameOf(run, index), distribution, colour: palette[index] }] : [];
  });
  const options = timings.map((value) => ({ value, label: value }));
  const choice = timing && timings.length > 1 && (
    <Select label="What was timed" hideLabel value={timing} options={options} onChange={setChosen} />
  );
  return (
    <>
      <ChartPanel
        title="Throughput"
        pictureName={`${runName} throughput`}
        y={throughputAxis}
        {...overlay(({ gbps }) => gbps)}
      />
      <PercentileChart curves={curves} measure={timing} actions={choice} runName={runName} />
      <ChartPanel
        title="Latency p99"
        pictureName={`${runName} latency`}
        detail={timing}
        y={latencyAxis(`p99, ${timing}`, tails.series)}
        {...tails}
      />
    </>
  );
}

function cautionsFor(runs: Runs): string[] {
  const mixesDevices =
    runs.some(({ record }) => record.rdma === false) && runs.some(({ record }) => record.rdma !== false);
  return [
    ...(mixesDevices ? ['Some of these runs are on tcp, which is not RDMA, and some are not.'] : []),
    ...runs.flatMap(({ standing: { status, detail } }, index) =>
      status !== 'pass' && detail ? `${letterOf(index)}: ${detail}` : [],
    ),
    ...runs.flatMap(({ record }, index) =>
      record.cluster?.partial ? `The figures of ${letterOf(index)} are partial.` : [],
    ),
  ];
}

function SideBySide({ runs: given, differences }: ResultOf<'runs.compare'>): ReactNode {
  const runs = useBaselineFirst(given, ({ record }) => record.startedAt);
  const [baseline, ...others] = runs;
  const configRows = differences.map(({ label, path, texts }) => ({
    label,
    path,
    texts: runs.map((run) => texts[given.indexOf(run)] ?? null),
  }));
  return (
    <>
      <Changes of="configs" sides={runs.map(nameOf)} rows={configRows} />
      <Warnings texts={cautionsFor(runs)} />
      <Figures runs={runs} />
      {others.map(({ id }, index) => (
        <RunDifferences key={index} a={baseline?.id ?? ''} b={id} letter={letterOf(index + 1)} />
      ))}
      <div className="chart-grid overlays">
        <Overlays runs={runs} />
      </div>
    </>
  );
}

export function Comparison({ ids }: { ids: string[] }): ReactNode {
  return (
    <Screen title={<UnderResults>Comparing {ids.length} runs</UnderResults>}>
      <Loaded query={useQuery('runs.compare', { ids })}>{(compared) => <SideBySide {...compared} />}</Loaded>
    </Screen>
  );
}
