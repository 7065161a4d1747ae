// How error counters and probes are put into words, in the terminal, the app and reports.

import { groupBy, sumOf } from '../common/collections.ts';
import { listSome } from '../common/many-hosts.ts';
import { counted, formatNs } from '../common/units.ts';
import { describeMoved, type ErrorKind, errorKindLabels, errorKinds } from '../model/probes/counters.ts';
import { metricOf } from '../model/probes/metrics.ts';
import type { PortErrors, Probe, ProbeUnit, Trigger } from '../model/probes/probes.ts';
import { formatProbeValue, type ProbeResult, probeStatistics, unitOfStatistic } from '../model/probes/results.ts';
import type { CounterTable } from './port-facts.ts';

const columns = ['Host', 'what', 'counters'].map((title) => ({ title }));

export interface ErrorSummary extends CounterTable {
  /** The hosts with the most errors first. */
  rows: [host: string, kind: string, counters: string][];
}

const advice: Partial<Record<ErrorKind, string>> = {
  rnr: 'Receiver not ready: a SEND found no receive posted, and had to wait. Raise num_prepost_receive_ops.',
  sequence: 'Sequence errors mean that packets were lost or came out of order. They show at both ends of a bad path.',
  link: 'Symbol and link errors point to a cable, a transceiver or a port.',
};

/** Null if the run has no readings. */
export function errorSummary(ports: readonly PortErrors[]): ErrorSummary | null {
  if (ports.length === 0) return null;
  const rows = ports
    .toSorted((a, b) => sumOf(b.moved, ({ rise }) => rise) - sumOf(a.moved, ({ rise }) => rise))
    .flatMap(({ label, moved }) =>
      [...groupBy(moved, ({ kind }) => kind)].map(([kind, own]): ErrorSummary['rows'][number] => [
        label,
        errorKindLabels[kind] ?? kind,
        own.map(describeMoved).join(', '),
      ]),
    );
  const all = ports.flatMap(({ moved }) => moved);
  const some = (chosen: PortErrors[], sentence: (names: string) => string): string[] =>
    chosen.length > 0 ? [sentence(listSome(chosen.map(({ label }) => label)))] : [];
  const read = ports.filter(({ watched }) => watched > 0);
  const quiet = read.filter(({ moved }) => moved.length === 0);
  const watched = counted(
    sumOf(quiet, (port) => port.watched),
    'error counter',
  );
  const notes = [
    ...some(quiet, (names) => `None moved on ${names} (${watched} read).`),
    ...some(
      ports.filter((port) => port.watched === 0),
      (names) => `No error counters could be read on ${names}.`,
    ),
    ...some(
      read.filter(({ complete }) => !complete),
      (names) => `The last reading is missing for ${names}, so more may have moved.`,
    ),
    ...errorKinds.flatMap((kind) => (all.some((one) => one.kind === kind && one.rise > 0) ? (advice[kind] ?? []) : [])),
    ...(all.length > 0
      ? [
          `These count any other traffic on the same ${all.some(({ counter }) => counter.startsWith('tcp.')) ? 'host' : 'port'} too.`,
        ]
      : []),
  ];
  return { title: rows.length > 0 ? 'Error counters that moved' : 'Error counters', columns, rows, notes };
}

export function probeResultsTable(results: readonly ProbeResult[]): CounterTable {
  const rows = results.map((one) => [
    one.name,
    one.metric,
    ...probeStatistics.map((statistic) => {
      const value = one[statistic];
      if (value !== null) return formatProbeValue(value, unitOfStatistic(one.unit, statistic));
      return statistic === 'max' || metricOf(one.metric)?.nature === 'counter' ? 'not read' : '';
    }),
  ]);
  const columns = [
    { title: 'Probe' },
    { title: 'metric' },
    ...probeStatistics.map((title) => ({ title, align: 'right' as const })),
  ];
  return { title: 'Probe results', columns, rows, notes: [] };
}

function describeTrigger(trigger: Trigger): string {
  if (trigger.kind === 'once') return 'once';
  if (trigger.kind === 'period') return `every ${formatNs(trigger.periodNs)}`;
  if (trigger.kind === 'phase') return `at the ${trigger.phase} phase`;
  return `when ${trigger.probe} ${trigger.kind === 'produced' ? 'has' : 'forwards'} a value`;
}

/** Such as "cpu.busy, every 1 s, above 50%, mean of hosts". */
export function describeProbe(probe: Probe & { unit: ProbeUnit }): string {
  const { metric, triggers, counter, ewmaWeight, filter, aggregation, unit } = probe;
  return [
    metric,
    counter === 'rise' && 'rise',
    triggers.map(describeTrigger).join(' and '),
    ewmaWeight !== null && `moving average (${ewmaWeight})`,
    filter.above !== undefined && `above ${formatProbeValue(filter.above, unit)}`,
    filter.below !== undefined && `below ${formatProbeValue(filter.below, unit)}`,
    filter.changed && 'changes only',
    aggregation !== 'none' && `${aggregation} of hosts`,
  ]
    .filter(Boolean)
    .join(', ');
}
