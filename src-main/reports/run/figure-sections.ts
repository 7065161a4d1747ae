// A run's figures as facts and tables, the same in the terminal and in the HTML report.

import { groupBy } from '../../../src-shared/common/collections.ts';
import { formatCount, formatGbps, formatNs, formatOpsPerSecond } from '../../../src-shared/common/units.ts';
import type { CollectiveRecord } from '../../../src-shared/model/runs/collective.ts';
import type {
  AdapterRow,
  Distribution,
  FollowerRecord,
  PatternRecord,
  RunRecord,
  Totals,
} from '../../../src-shared/model/runs/record.ts';
import { ADAPTER_ROWS_TITLE, apartLabel, hostLabel } from '../../../src-shared/presentation/adapter-rows.ts';
import {
  collectiveFacts,
  collectiveTitle,
  railColumns,
  railRows,
} from '../../../src-shared/presentation/collective-facts.ts';
import { latenciesOfFollowers, timingLabel } from '../../../src-shared/presentation/latencies.ts';
import { probeResultsTable } from '../../../src-shared/presentation/probe-facts.ts';
import {
  type Fact,
  grantedFacts,
  operationLabel,
  patternLabel,
  patternNotes,
  percent,
  present,
  shown,
  throughputFacts,
} from '../../../src-shared/presentation/run-facts.ts';
import { deviceLabel, measureLabels } from '../../../src-shared/presentation/run-labels.ts';
import { isDefaultProbe } from '../../experiment/probes/defaults.ts';

export interface Column {
  title: string;
  align?: 'right';
}

/** Null is an absent figure. */
export type Cell = string | null | { text: string; style: 'yellow' };

export interface Table {
  columns: readonly Column[];
  rows: readonly (readonly Cell[])[];
}

export interface Section {
  title: string;
  facts: Fact[];
  /** One without rows is not shown. */
  tables: Table[];
}

/** Beyond these, tables take the place of sections, and only the followers that stand out are listed. */
export interface Room {
  patterns: number;
  followers: number;
  adapters: number;
}

const STANDOUTS = 5;

export const right = (...titles: string[]): Column[] => titles.map((title) => ({ title, align: 'right' }));

function latencyTable(rows: readonly [string, Distribution | null][]): Table {
  const cells = rows.flatMap(([label, timed]) => {
    if (!timed) return [];
    const figures = [timed.minNs, timed.meanNs, timed.p50Ns, timed.p99Ns, timed.p999Ns, timed.maxNs];
    return [[label, ...figures.map((ns) => shown(ns, formatNs)), shown(timed.samples, formatCount)]];
  });
  const columns = [{ title: 'Latency' }, ...right('min', 'mean', 'p50', 'p99', 'p99.9', 'max', 'samples')];
  return { columns, rows: cells };
}

function latencyRows(totals: Totals | null): [string, Distribution][] {
  return (totals?.latencies ?? []).map((latency) => [measureLabels[latency.measure].short, latency]);
}

const rateColumns = right('throughput', 'operations', 'p50', 'p99');
const totalsColumns = [...right('throughput', 'worst second', 'p50', 'p99'), { title: 'latency' }];

function percentileCells(timed: Pick<Distribution, 'p50Ns' | 'p99Ns'> | null | undefined): Cell[] {
  return [shown(timed?.p50Ns, formatNs), shown(timed?.p99Ns, formatNs)];
}

/** A row for each latency, since unlike ones share no figure. */
function totalsRows(head: Cell[], totals: Totals | null, tail: Cell[], latencies = totals?.latencies ?? []): Cell[][] {
  const [first, ...others] = latencies;
  const measure = (latency: typeof first) => (latency ? timingLabel(latency) : null);
  const rates = [totals?.gbps, totals?.worstSecond?.gbps].map((gbps) => shown(gbps, formatGbps));
  const blank = (cells: Cell[]) => cells.map((cell) => cell && '');
  const partial: Cell = totals?.partial ? { text: 'partial', style: 'yellow' } : null;
  return [
    [...head, ...rates, ...percentileCells(first), measure(first), ...tail, partial],
    ...others.map((latency) => [
      ...blank(head),
      ...blank(rates),
      ...percentileCells(latency),
      measure(latency),
      ...blank(tail),
      ...blank([partial]),
    ]),
  ];
}

function patternSection(record: RunRecord, pattern: PatternRecord): Section {
  const { totals, byOperation } = pattern;
  const latencies = latencyTable([
    ...latencyRows(totals),
    ['  due to post', pattern.dueToPost],
    ['  post to completion', pattern.postToCompletion],
    ['whole burst, from due', pattern.burstTimes],
  ]);
  const rows = byOperation.map((row) => [
    operationLabel(row),
    shown(row.gbps, formatGbps),
    shown(row.opsPerSecond, formatOpsPerSecond),
    ...percentileCells(row.latency),
  ]);
  const skew = shown(pattern.fabricSkewNs, formatNs);
  return {
    title: present(`Pattern ${pattern.id}`, patternLabel(pattern)).replace(',', ':'),
    facts: [
      ...(totals ? throughputFacts(totals, false) : [['', 'Nothing was measured.'] satisfies Fact]),
      ...patternNotes(record, pattern),
      ...grantedFacts(record, pattern),
      ...(skew ? [['Clocks', `within ${skew} of each other, over the fabric`] satisfies Fact] : []),
    ],
    tables: [latencies, { columns: [{ title: 'Operation' }, ...rateColumns], rows: rows.length > 1 ? rows : [] }],
  };
}

function collectiveSection(record: RunRecord, collective: CollectiveRecord): Section {
  const columns = railColumns.map((title): Column => (title === 'by' ? { title } : { title, align: 'right' }));
  return {
    title: collectiveTitle(collective),
    facts: collectiveFacts(collective),
    tables: [{ columns, rows: railRows(record, collective) }],
  };
}

function patternsInBrief(record: RunRecord): Section {
  const rows = record.patterns.flatMap((pattern) =>
    totalsRows([String(pattern.id), patternLabel(pattern)], pattern.totals, []),
  );
  const columns = [{ title: 'Id' }, { title: 'traffic' }, ...totalsColumns, { title: '' }];
  const facts = record.patterns.flatMap((pattern) => {
    const load = pattern.totals ? throughputFacts(pattern.totals, false).filter(([label]) => label === 'Load') : [];
    const notes = [...load, ...patternNotes(record, pattern)];
    return notes.map(([label, text]): Fact => [label, `pattern ${pattern.id}: ${text}`]);
  });
  return { title: 'Patterns', facts, tables: [{ columns, rows }] };
}

function standouts(followers: readonly FollowerRecord[]): FollowerRecord[] {
  const initiators = followers.filter(({ totals }) => totals);
  const top = (some: readonly FollowerRecord[], figure: (follower: FollowerRecord) => number, count: number) =>
    some.toSorted((a, b) => figure(b) - figure(a)).slice(0, count);
  const chosen = new Set([
    ...top(initiators, ({ totals }) => -(totals?.gbps ?? 0), STANDOUTS),
    ...top(initiators, ({ totals }) => totals?.latencies[0]?.p99Ns ?? 0, STANDOUTS),
    ...top(initiators, ({ totals }) => totals?.gbps ?? 0, 1),
    ...top(followers, ({ receivedGbps }) => receivedGbps ?? 0, 1),
  ]);
  return followers.filter((follower) => chosen.has(follower));
}

function followersSection(record: RunRecord, room: Room): Section {
  const { followers, devices } = record;
  const latencies = latenciesOfFollowers(record);
  const listed = followers.length > room.followers ? standouts(followers) : followers;
  const rows = listed.flatMap(({ id, alias, choice, totals, receivedGbps, ceilingShare }) => {
    const device = devices.length > 1 && choice ? deviceLabel(choice.device) : null;
    return totalsRows(
      [String(id), alias, device],
      totals,
      [shown(receivedGbps || null, formatGbps), shown(ceilingShare, percent)],
      latencies.get(id),
    );
  });
  const columns = [
    { title: 'Id' },
    { title: 'follower' },
    { title: 'device' },
    ...totalsColumns,
    ...right('receives', 'of ceiling'),
    { title: '' },
  ];
  const some = `${listed.length} of ${formatCount(followers.length)}: the slowest, the fastest and the busiest receiver`;
  return {
    title: `Followers${listed.length < followers.length ? ` (${some})` : ''}`,
    facts: [],
    tables: [{ columns, rows }],
  };
}

/** Beyond the room: the slowest, as many as fit of the others that stand apart, and the fastest. */
function adaptersSection(all: readonly AdapterRow[], room: Room, ofPattern: string): Section {
  const slowest = all.slice(0, room.adapters - 1);
  const apart = all.slice(slowest.length, -1).filter((row) => row.apart);
  const listed = all.length > room.adapters ? [...slowest, ...apart.slice(0, room.adapters), ...all.slice(-1)] : all;
  const rows = listed.map((row): Cell[] => {
    const rates = [row.sentGbps, row.receivedGbps].map((gbps) =>
      row.rankedBy === 'rate' ? shown(gbps, formatGbps) : null,
    );
    const note = apartLabel(row);
    return [
      hostLabel(row),
      row.device,
      ...rates,
      ...percentileCells(row),
      shown(row.shareOfUsual, percent),
      row.partners.join(', ') || null,
      note === null ? null : { text: note, style: 'yellow' },
    ];
  });
  const columns = [
    { title: 'Host' },
    { title: 'adapter' },
    ...right('sends', 'receives', 'p50', 'p99', 'of usual'),
    { title: 'partners' },
    { title: '' },
  ];
  const some =
    listed.length < all.length ? ` (${listed.length} of ${formatCount(all.length)}, ending with the fastest)` : '';
  return { title: `${ADAPTER_ROWS_TITLE}${ofPattern}${some}`, facts: [], tables: [{ columns, rows }] };
}

/** The default ones are told of by the error counters and the ports' bytes. */
function ownProbesSection({ probes = [] }: RunRecord): Section[] {
  const { title, columns, rows } = probeResultsTable(probes.filter((probe) => !isDefaultProbe(probe)));
  return rows.length > 0 ? [{ title, facts: [], tables: [{ columns, rows }] }] : [];
}

export function figureSections(record: RunRecord, room: Room): Section[] {
  const { cluster, patterns } = record;
  if (!cluster) return [];
  // One pair has nothing to rank.
  const ranked = groupBy(record.followers.length > 2 ? (record.adapters ?? []) : [], ({ patternId }) => patternId);
  // It has no latency, which would merge a victim's with its aggressors'.
  const whole = { title: 'Cluster', facts: throughputFacts(cluster, true), tables: [] };
  return [
    ...patterns.flatMap(({ collective }) => (collective ? collectiveSection(record, collective) : [])),
    ...(patterns.length > room.patterns
      ? [patternsInBrief(record)]
      : patterns.map((pattern) => patternSection(record, pattern))),
    ...(patterns.length > 1 ? [whole] : []),
    ...[...ranked]
      .slice(0, room.patterns)
      .map(([id, rows]) => adaptersSection(rows, room, patterns.length > 1 ? `, in pattern ${id}` : '')),
    ...(ranked.size === patterns.length && ranked.size <= room.patterns ? [] : [followersSection(record, room)]),
    ...ownProbesSection(record),
  ];
}
