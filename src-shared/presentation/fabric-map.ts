// A fabric check's heat map and its words, for the terminal, the app and the HTML report alike.

import { readGbps, readTimeNs } from '../common/quantities.ts';
import { formatGbps, formatNs } from '../common/units.ts';
import type { CheckMember, CheckPath, FabricCheck, Metric } from '../model/fabric/check.ts';
import { figureOf, figuresOf, formatFigure, keyOf, quantile, type Rail } from '../model/fabric/figures.ts';
import { TCP_DEVICE } from '../model/hosts/inventory.ts';
import { cellText, type HeatMap, type Paint, tint } from './heat-map.ts';
import { memoryOfCheck } from './memory-facts.ts';
import { type Fact, localTime } from './run-facts.ts';
import { deviceLabel } from './run-labels.ts';

/** A colour of the map. */
export type Shade = 'usual' | 'off' | 'poor' | 'worst' | 'broken' | 'unmeasured';

/** Worse is stronger, so the order survives without hues. */
const paints: Record<Shade, Paint> = {
  usual: { fill: tint('accent', 18), text: 'var(--text)' },
  off: { fill: 'color-mix(in srgb, #e69f00 42%, var(--surface))', text: 'var(--text)' },
  poor: { fill: tint('bad', 50), text: 'var(--text)' },
  worst: { fill: 'var(--bad)', text: 'var(--surface)' },
  broken: { fill: 'var(--text)', text: 'var(--surface)' },
  unmeasured: { fill: tint('text', 5), text: 'var(--text)' },
};

/** Steps, and not a gradient, so that noise is not painted as a pattern. A cell is in the first step that it meets. */
const steps: Record<Metric, { shade: Shade; worseBy: number; label: string }[]> = {
  bandwidth: [
    { shade: 'usual', worseBy: 1 / 0.85, label: '85% of the upper quartile or more' },
    { shade: 'off', worseBy: 1 / 0.7, label: '70 to 85%' },
    { shade: 'poor', worseBy: 2, label: '50 to 70%' },
    { shade: 'worst', worseBy: Infinity, label: 'under 50%' },
  ],
  latency: [
    { shade: 'usual', worseBy: 2, label: 'up to twice the median' },
    { shade: 'off', worseBy: 3, label: '2 to 3 times' },
    { shade: 'poor', worseBy: 10, label: '3 to 10 times' },
    { shade: 'worst', worseBy: Infinity, label: 'over 10 times' },
  ],
};

export const stateLabels: Record<CheckPath['state'], string> = {
  ok: 'works',
  dead: 'nothing gets through',
  mtu: 'MTU too small',
  fails: 'fails under load',
};

export const paintOf = (shade: Shade): Paint => paints[shade];

export function shadeOf(figure: number, usual: number, metric: Metric): Shade {
  const worseBy = metric === 'bandwidth' ? usual / figure : figure / usual;
  return steps[metric].find((step) => worseBy <= step.worseBy)?.shade ?? 'worst';
}

/** That in which `usual` is written. It has no name if nothing was measured. */
export function unitOf(usual: number, metric: Metric): { name: string; size: number } {
  const name = (usual > 0 && formatFigure(usual, metric).split(' ')[1]) || '';
  return { name, size: (name && (metric === 'bandwidth' ? readGbps : readTimeNs)(`1${name}`)) || 1 };
}

export function legendOf(metric: Metric): HeatMap<Shade>['legend'] {
  return [
    ...steps[metric].map(({ shade, label }) => ({ shades: [shade], label })),
    { shades: ['broken'], label: 'broken' },
    { shades: ['unmeasured'], label: 'not measured' },
  ];
}

export function heatMapOf(members: readonly CheckMember[], rail: Rail, metric: Metric): HeatMap<Shade> {
  const paths = new Map(rail.paths.map((path) => [keyOf(path), path]));
  // A few slow hosts can spoil more than half of the paths, and the median with them.
  const typical = quantile(figuresOf(rail.paths, metric), metric === 'bandwidth' ? 0.75 : 0.5);
  const unit = unitOf(typical, metric);
  const subject = metric === 'bandwidth' ? 'Bandwidth' : 'Half a round trip (median)';
  const headings = rail.ids.map((id) => ({ id, name: members[id]?.alias ?? '' }));
  return {
    rows: headings,
    columns: headings,
    caption: `${subject}${unit.name && ` in ${unit.name}`}, from each row to each column`,
    legend: legendOf(metric),
    paintOf,
    cellAt(direction) {
      if (direction.from === direction.to) return undefined;
      const path = paths.get(keyOf(direction));
      if (path && path.state !== 'ok') return { shade: 'broken', text: path.state === 'mtu' ? 'MTU' : path.state };
      const figure = path ? figureOf(path, metric) : null;
      if (figure === null) return { shade: 'unmeasured', text: '' };
      return { shade: shadeOf(figure, typical, metric), text: cellText(figure / unit.size) };
    },
    describe(direction) {
      const { state = 'ok', gbps = null, latencyNs = null } = paths.get(keyOf(direction)) ?? {};
      const parts = [
        state !== 'ok' && stateLabels[state],
        gbps !== null && formatGbps(gbps),
        latencyNs !== null && formatNs(latencyNs),
      ].filter(Boolean);
      return `${members[direction.from]?.alias} to ${members[direction.to]?.alias}: ${parts.join(', ') || 'not measured'}`;
    },
  };
}

export function headlineOf({ verdict, state }: Pick<FabricCheck, 'verdict' | 'state'>): string {
  if (verdict) return verdict.headline;
  return { running: 'Running.', failed: 'The check failed.' }[state as string] ?? 'The check was interrupted.';
}

export function devicesOf(members: readonly CheckMember[]): string {
  return [...new Set(members.map(({ device }) => deviceLabel(device)))].join(', ');
}

export function aboutCheck({
  id,
  startedAt,
  target,
  members,
  quick,
  timeNs,
  seed,
  oversubscription,
  buffers,
  state,
  name = '',
  note = '',
  tags,
}: FabricCheck): Fact[] {
  const distinct = (of: (member: CheckMember) => string | number): string => [...new Set(members.map(of))].join(', ');
  const settings = `MTU ${distinct((one) => one.mtuBytes)}; service level ${distinct((one) => one.serviceLevel)}; traffic class ${distinct((one) => one.trafficClass)}`;
  const facts: Fact[] = [
    ['Check', `${id}, ${state}`],
    ['Started', localTime(startedAt)],
    ['Hosts', target],
    ['Device', devicesOf(members)],
    ['Settings', members.some(({ device }) => device !== TCP_DEVICE) ? settings : ''],
    ['Pairs', `${quick ? 'some (quick)' : 'all'}, for ${formatNs(timeNs)} in each direction`],
    ['Memory', buffers ? memoryOfCheck({ buffers, members }) : ''],
    ['Uplinks', oversubscription ? `stated to be ${oversubscription}:1` : ''],
    ['Seed', String(seed ?? '')],
    ['Name', name],
    ['Tags', tags.join(', ')],
    ['Note', note],
  ];
  return facts.filter(([, text]) => text !== '');
}
