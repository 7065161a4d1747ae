// A size sweep's table, chart and words, the same in the terminal, the app and reports.

import { groupBy } from '../common/collections.ts';
import { listSome } from '../common/many-hosts.ts';
import { counted, formatBytes, formatCount, formatGbps, formatNs, formatOpsPerSecond } from '../common/units.ts';
import type { Finding } from '../model/finding.ts';
import type { Standing } from '../model/records.ts';
import type { SizeFigures, SizeRow, SizeSweep, SizeTest } from '../model/sizes.ts';
import { isStraggling } from './collective-facts.ts';
import { type Fact, localTime, shown } from './run-facts.ts';
import { devicesLabel } from './run-labels.ts';
import { standingOf } from './standing.ts';

export interface SizeColumn {
  key: keyof SizeFigures;
  title: string;
  format: (value: number) => string;
  /** It is a line of the chart. All of a test's lines share one unit. */
  isPlotted?: boolean;
}

const operations: SizeColumn = { key: 'operations', title: 'iterations', format: formatCount };

const tables: Record<SizeTest, { axis: string; columns: SizeColumn[] }> = {
  bw: {
    axis: 'Throughput',
    columns: [
      operations,
      { key: 'gbps', title: 'throughput', format: formatGbps, isPlotted: true },
      { key: 'opsPerSecond', title: 'message rate', format: formatOpsPerSecond },
      { key: 'slowestGbps', title: 'slowest sender', format: formatGbps },
    ],
  },
  collective: {
    axis: 'Bandwidth',
    columns: [
      operations,
      { key: 'timeNs', title: 'time', format: formatNs },
      { key: 'algorithmGbps', title: 'algorithm bw', format: formatGbps, isPlotted: true },
      { key: 'busGbps', title: 'bus bandwidth', format: formatGbps, isPlotted: true },
      { key: 'minNs', title: 'min', format: formatNs },
      { key: 'p99Ns', title: 'p99', format: formatNs },
      { key: 'maxNs', title: 'max', format: formatNs },
    ],
  },
  lat: {
    axis: 'Latency',
    columns: [
      operations,
      { key: 'minNs', title: 'min', format: formatNs },
      { key: 'meanNs', title: 'mean', format: formatNs },
      { key: 'p50Ns', title: 'p50', format: formatNs, isPlotted: true },
      { key: 'p99Ns', title: 'p99', format: formatNs, isPlotted: true },
      { key: 'p999Ns', title: 'p99.9', format: formatNs },
      { key: 'maxNs', title: 'max', format: formatNs },
    ],
  },
};

/** As flags and thresholds take it: 512, 64K, 8M. */
export function sizeText(bytes: number): string {
  const power = [3, 2, 1].find((one) => bytes > 0 && bytes % 1024 ** one === 0) ?? 0;
  return `${bytes / 1024 ** power}${['', 'K', 'M', 'G'][power]}`;
}

/** Never rounded, since two sizes may be a byte apart. */
export function sizeLabel(bytes: number): string {
  const [, digits, prefix] = /^(\d+)(\D?)$/.exec(sizeText(bytes)) ?? [];
  return `${digits} ${prefix && `${prefix}i`}B`;
}

export function allSizeColumns(test: SizeTest): SizeColumn[] {
  return tables[test].columns;
}

/** Those in which some size has a figure. */
export function sizeColumnsOf({ test, sizes }: SizeSweep): SizeColumn[] {
  return allSizeColumns(test).filter(({ key }) => sizes.some((row) => typeof row[key] === 'number'));
}

export function sizeCells(row: SizeRow, columns: readonly SizeColumn[]): (string | null)[] {
  return columns.map(({ key, format }) => shown(row[key], format));
}

export const SLOWEST_TITLE = 'slowest adapter';

export function namesSlowest({ sizes }: SizeSweep): boolean {
  return sizes.some(({ slowestAdapter }) => slowestAdapter !== undefined);
}

export function slowestOfSize({ slowestAdapter = '', slowestPartner }: SizeRow): string {
  return slowestPartner ? `${slowestAdapter} with ${slowestPartner}` : slowestAdapter;
}

/** Empty for a size that passed, with no adapter apart. */
export function remarkOnSize({ standing, apart = [] }: SizeRow): string {
  if (!standing) return 'not run';
  const own = standing.status === 'pass' ? '' : standing.text.toLowerCase();
  return [own, apart.length > 0 && `apart: ${listSome(apart)}`].filter(Boolean).join('; ');
}

export interface SizeChart {
  title: string;
  /** The x axis is the size's logarithm to base 2, so that its ticks are at powers of two. */
  x: { title: string; format: (power: number) => string; min: number; max: number; interval: number };
  y: { title: string; format: (value: number) => string; log: boolean };
  lines: { name: string; points: [power: number, value: number | null][] }[];
}

const MOST_TICKS = 8;
const LOG_ABOVE_RATIO = 20;

export function sizeChartOf({ test, sizes }: SizeSweep): SizeChart {
  const { axis, columns } = tables[test];
  const plotted = columns.filter(({ isPlotted }) => isPlotted);
  const placed = sizes
    .map((row) => ({ row, power: Math.log2(Math.max(1, row.sizeBytes)) }))
    .sort((a, b) => a.power - b.power);
  const values = sizes.flatMap((row) => plotted.flatMap(({ key }) => row[key] ?? []));
  // Latency grows with the size, and a linear axis would flatten the small ones.
  const log = test === 'lat' && Math.max(...values) > LOG_ABOVE_RATIO * Math.min(...values);
  const min = Math.floor(placed[0]?.power ?? 0);
  const span = Math.max(1, Math.ceil(placed.at(-1)?.power ?? 0) - min);
  const interval = Math.ceil(span / MOST_TICKS);
  const max = min + Math.ceil(span / interval) * interval;
  return {
    title: `${axis} by message size`,
    x: { title: 'Message size', format: (power) => formatBytes(2 ** power), min, max, interval },
    y: { title: axis, format: plotted[0]?.format ?? formatCount, log },
    lines: plotted.map(({ key, title }) => ({
      name: title,
      points: placed.map(({ row, power }) => [power, row[key] ?? null]),
    })),
  };
}

export function aboutSizes(sweep: Omit<SizeSweep, 'test' | 'sizes'>): Fact[] {
  const { description, devices, hosts, target, startedAt, seed, tags, note = '' } = sweep;
  const facts: Fact[] = [
    ['Description', description],
    ['Device', devices.length > 0 ? devicesLabel(sweep) : ''],
    ['Hosts', listSome(hosts) || (devices.length > 0 ? 'this computer' : target)],
    ['Started', `${localTime(startedAt)}, seed ${seed}`],
    ['Tags', tags.join(', ')],
    ['Note', note],
  ];
  return facts.filter(([, text]) => text !== '');
}

const labelsOf = (rows: readonly SizeRow[]): string => listSome(rows.map(({ sizeBytes }) => sizeLabel(sizeBytes)));

/** Before any threshold. It stands no better than its worst size. */
export function standingOfSizes({ outcome, sizes }: SizeSweep): Standing {
  if (outcome !== 'passed') {
    const left = sizes.filter((row) => row.outcome !== 'passed');
    const detail = `${left.length} of ${counted(sizes.length, 'size')} not measured: ${labelsOf(left)}.`;
    return { ...standingOf(outcome), detail: outcome === 'running' || left.length === 0 ? null : detail };
  }
  const gravest = (['fail', 'untested', 'warn', 'pass'] as const).flatMap((status) =>
    sizes.filter(({ standing }) => standing?.status === status),
  );
  const plain = standingOf(outcome);
  // A pass that left out hosts is not a plain one.
  const standing = gravest.find((row) => row.standing?.text !== plain.text)?.standing ?? plain;
  const alike = sizes.filter((row) => row.standing?.text === standing.text);
  return alike.length === sizes.length ? standing : { ...standing, text: `${standing.text} at ${labelsOf(alike)}` };
}

/** One that several sizes share is given once, in the words of the first. */
export function findingsOfSizes({ sizes }: SizeSweep): Finding[] {
  const all = sizes.flatMap((row) => row.findings.map((finding) => ({ row, finding })));
  const kindOf = ({ finding: { subject, code, status, message } }: (typeof all)[number]): string =>
    JSON.stringify([subject, code, status, message]);
  const measured = sizes.filter(({ outcome }) => outcome !== 'pending');
  const folded = [...groupBy(all, kindOf).values()].map((alike): Finding => {
    const { finding } = alike[0];
    const rows = [...new Set(alike.map(({ row }) => row))];
    const isGeneral = rows.length === measured.length && finding.status !== 'fail';
    return isGeneral ? finding : { ...finding, message: `At ${labelsOf(rows)}: ${finding.message}` };
  });
  const left = sizes.filter(({ outcome }) => outcome === 'pending');
  if (left.length === 0) return folded;
  const message = `${left.length} of ${counted(sizes.length, 'size')} did not run: ${labelsOf(left)}.`;
  return [...folded, { subject: {}, code: 'sizes-not-run', status: 'untested', message, remedy: null, evidence: [] }];
}

/** Its words differ from size to size, and the last size is mostly the largest. */
function stragglerText(alike: readonly [Finding, ...Finding[]]): string {
  const { message, evidence, remedy } = alike.at(-1) ?? alike[0];
  const more = alike.length > 1 && `(And ${formatCount(alike.length - 1)} more like it.)`;
  return [message, ...evidence, remedy, more].filter(Boolean).join(' ');
}

/** What goes beneath the table. */
export function notesOfSizes(sweep: SizeSweep): string[] {
  return [...sweep.notes, ...findingTexts(findingsOfSizes(sweep), 'pass')];
}

/** Sentences for people. Of the findings with one code, the first is told, and the others are counted. */
export function findingTexts(findings: readonly Finding[], status: Finding['status']): string[] {
  const chosen = findings.filter((one) => one.status === status);
  const kindOf = (one: Finding): string => JSON.stringify([one.code, isStraggling(one) && one.subject]);
  return [...groupBy(chosen, kindOf).values()].map((alike) => {
    if (isStraggling(alike[0])) return stragglerText(alike);
    const [{ message, remedy }] = alike;
    const same = alike.filter((one) => one.message === message);
    const hosts = listSome([...new Set(same.flatMap(({ subject }) => subject.host ?? []))]);
    const others = alike.length - same.length;
    const all = [...new Set(alike.flatMap(({ subject }) => subject.host ?? []))];
    const elsewhere = all.filter((host) => !same.some(({ subject }) => subject.host === host));
    const also = elsewhere.length > 0 ? `, also on ${listSome(elsewhere)}` : '';
    const more = others > 0 && `(And ${formatCount(others)} more like it${also}.)`;
    return [hosts && `${hosts}:`, message, remedy, more].filter(Boolean).join(' ');
  });
}
