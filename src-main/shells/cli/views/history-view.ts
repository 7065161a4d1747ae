// The history, as lines for people.

import { counted, formatGbps, formatNs } from '../../../../src-shared/common/units.ts';
import type { CampaignHeading } from '../../../../src-shared/model/campaigns/record.ts';
import type { RunHeading } from '../../../../src-shared/model/runs/history.ts';
import { describePhase, formatInstant, type RunTimeline } from '../../../../src-shared/model/runs/timeline.ts';
import { localTime, shown } from '../../../../src-shared/presentation/run-facts.ts';
import { devicesLabel, measureLabels } from '../../../../src-shared/presentation/run-labels.ts';
import { outcomeStyles } from './run-summary.ts';
import { type Cell, type Column, type Paint, roomOn, table } from './terminal-text.ts';

const columns: Column[] = [
  { title: 'Run' },
  { title: 'started', spare: 1 },
  ...['outcome', 'thresholds', 'experiment'].map((title) => ({ title })),
  { title: 'target', spare: 3 },
  { title: 'device' },
  { title: 'throughput', align: 'right' },
  { title: 'p99 latency', spare: 4 },
  { title: 'tags', spare: 2 },
];

function rowOf(run: RunHeading): Cell[] {
  const tails = run.latencies.flatMap(({ measure, p99Ns }) =>
    p99Ns === null ? [] : `${formatNs(p99Ns)} (${measureLabels[measure].short})`,
  );
  const clipped = (text: string) => (text.length > 32 ? `${text.slice(0, 31)}…` : text) || null;
  return [
    run.id,
    run.startedAt && localTime(run.startedAt).slice(0, -3),
    { text: run.outcome, style: outcomeStyles[run.outcome] },
    run.thresholds ? { text: run.thresholds, style: run.thresholds === 'met' ? 'green' : 'red' } : null,
    clipped(run.name || run.description),
    clipped(run.target),
    run.devices.length > 0 ? clipped(devicesLabel(run)) : null,
    shown(run.gbps, (gbps) => `${run.partial ? '(partial) ' : ''}${formatGbps(gbps)}`),
    tails.join(', ') || null,
    run.tags.join(', ') || null,
  ];
}

export function runLines(runs: readonly RunHeading[], paint: Paint): string[] {
  return table(columns, runs.map(rowOf), paint, roomOn(process.stdout));
}

const titled = (...titles: string[]): Column[] => titles.map((title) => ({ title }));

export function campaignLines(campaigns: readonly CampaignHeading[], paint: Paint): string[] {
  const rows = campaigns.map(({ id, createdAt, state, name, target, passedCount, pointCount, tags }) => [
    id,
    localTime(createdAt).slice(0, -3),
    state,
    name,
    target,
    `${passedCount} of ${pointCount}`,
    tags.join(', ') || null,
  ]);
  return table(titled('Campaign', 'made', 'state', 'name', 'target', 'points passed', 'tags'), rows, paint);
}

export function timelineLines({ phases, moments, leftOut }: RunTimeline, paint: Paint): string[] {
  const at = (ms: number | null) => shown(ms, formatInstant);
  const time: Column = { title: 'At', align: 'right' };
  const styles = { info: undefined, warning: 'yellow', error: 'red' } as const;
  const events = moments.map(({ atMs, level, log, text }): Cell[] => [
    at(atMs),
    { text: level, style: styles[level] },
    log === null ? 'journal' : `log of ${log}`,
    text,
  ]);
  return [
    ...table(
      [time, ...titled('phase', '')],
      phases.map((span) => [at(span.startMs), span.phase, describePhase(span)]),
      paint,
    ),
    '',
    ...table([time, ...titled('level', 'from', 'event')], events, paint),
    ...(leftOut > 0 ? [`${counted(leftOut, 'more line')}, in journal.ndjson and logs/.`] : []),
  ];
}
