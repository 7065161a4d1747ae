// The history, as lines for people.

import { counted, formatGbps } from '../../../../src-shared/common/units.ts';
import type { CampaignHistory } from '../../../../src-shared/model/campaigns/record.ts';
import type { RecordHeading } from '../../../../src-shared/model/records.ts';
import { recordNouns } from '../../../../src-shared/model/records.ts';
import type { RunHeading } from '../../../../src-shared/model/runs/history.ts';
import { describePhase, formatInstant, type RunTimeline } from '../../../../src-shared/model/runs/timeline.ts';
import { latenciesInBrief, latenciesOfHeading, nsOrNull } from '../../../../src-shared/presentation/latencies.ts';
import { localTime, shown } from '../../../../src-shared/presentation/run-facts.ts';
import { devicesLabel } from '../../../../src-shared/presentation/run-labels.ts';
import { listChecks } from '../../../results/store/history.ts';
import { type Cell, type Column, type Paint, roomOn, standingCell, statusStyles, table } from './terminal-text.ts';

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

const clipped = (text: string) => (text.length > 32 ? `${text.slice(0, 31)}…` : text) || null;

function rowOf(run: RunHeading): Cell[] {
  const tails = latenciesInBrief(latenciesOfHeading(run), ({ p99Ns }) => nsOrNull(p99Ns));
  return [
    run.id,
    run.startedAt && localTime(run.startedAt).slice(0, -3),
    standingCell(run.standing),
    run.thresholds && run.outcome === 'passed'
      ? { text: run.thresholds, style: statusStyles[run.standing.status] }
      : null,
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

export function campaignLines(campaigns: CampaignHistory['campaigns'], paint: Paint): string[] {
  const rows = campaigns.map(({ id, createdAt, standing, name, target, passedCount, pointCount, tags }) => [
    id,
    localTime(createdAt).slice(0, -3),
    standingCell(standing),
    name,
    target,
    `${passedCount} of ${pointCount}`,
    tags.join(', ') || null,
  ]);
  return table(titled('Campaign', 'made', 'state', 'name', 'target', 'points measured', 'tags'), rows, paint);
}

export function checkListLines(checks: Awaited<ReturnType<typeof listChecks>>['checks'], paint: Paint): string[] {
  const rows = checks.map(({ id, startedAt, target, hostCount, quick, headline, standing }) => [
    id,
    localTime(startedAt),
    target,
    String(hostCount),
    quick ? 'quick' : 'all',
    { text: standing.detail ?? headline, style: statusStyles[standing.status] },
  ]);
  return table(titled('Check', 'started', 'target', 'hosts', 'pairs', 'verdict'), rows, paint);
}

export function recordLines(records: readonly RecordHeading[], paint: Paint): string[] {
  const rows = records.map(({ id, startedAt, kind, standing, name, target, devices, tags, note }) => [
    id,
    startedAt && localTime(startedAt).slice(0, -3),
    recordNouns[kind],
    standingCell(standing),
    clipped(name),
    clipped(target),
    devices.length > 0 ? clipped(devicesLabel({ devices })) : null,
    tags.join(', ') || null,
    clipped(note ?? ''),
  ]);
  const own = [
    { title: 'Id' },
    { title: 'started', spare: 1 },
    ...titled('kind', 'outcome', 'name'),
    { title: 'target', spare: 4 },
    { title: 'device' },
    { title: 'tags', spare: 3 },
    { title: 'note', spare: 2 },
  ];
  return table(own, rows, paint, roomOn(process.stdout));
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
