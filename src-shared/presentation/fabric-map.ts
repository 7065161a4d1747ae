// A fabric check's heat map and its words, for the terminal, the app and the HTML report alike.
import { entryOf } from '../common/collections.ts';
import { formatGbps, formatNs } from '../common/units.ts';
import type { CheckMember, CheckPath, Direction, FabricCheck, Metric } from '../model/fabric/check.ts';
import { figureOf, figuresOf, formatFigure, keyOf, quantile, type Rail } from '../model/fabric/figures.ts';
import { TCP_DEVICE } from '../model/hosts/inventory.ts';
import { type Fact, localTime } from './run-facts.ts';
import { deviceLabel } from './run-labels.ts';

/** A colour of the map. */
export type Shade = 'usual' | 'off' | 'poor' | 'worst' | 'broken' | 'unmeasured';

const tint = (token: string, percent: number): string =>
  `color-mix(in srgb, var(--${token}) ${percent}%, var(--surface))`;

/** CSS colours, from tokens that the app and the report share. Worse is stronger, so the order survives without hues. */
export const shadePaints: Record<Shade, { fill: string; text: string }> = {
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

export function legendOf(metric: Metric): { shade: Shade; label: string }[] {
  return [...steps[metric], { shade: 'broken', label: 'broken' }, { shade: 'unmeasured', label: 'not measured' }];
}

export interface MapCell {
  shade: Shade;
  /** Short, and in the map's unit. */
  text: string;
}

export interface HeatMap {
  ids: number[];
  aliases: string[];
  /** Says what is shown, and in which unit. */
  caption: string;
  cellAt(direction: Direction): MapCell;
  describe(direction: Direction): string;
}

const unitSizes: Record<string, number> = {
  'b/s': 1e-9,
  'kb/s': 1e-6,
  'Mb/s': 1e-3,
  'Gb/s': 1,
  'Tb/s': 1e3,
  ns: 1,
  µs: 1e3,
  ms: 1e6,
  s: 1e9,
};

export function heatMapOf(members: readonly CheckMember[], rail: Rail, metric: Metric): HeatMap {
  const paths = new Map(rail.paths.map((path) => [keyOf(path), path]));
  // A few slow hosts can spoil more than half of the paths, and the median with them.
  const typical = quantile(figuresOf(rail.paths, metric), metric === 'bandwidth' ? 0.75 : 0.5);
  const unit = typical > 0 ? formatFigure(typical, metric).split(' ')[1] : undefined;
  const subject = metric === 'bandwidth' ? 'Bandwidth' : 'Half a round trip (median)';
  return {
    ids: rail.ids,
    aliases: rail.ids.map((id) => members[id]?.alias ?? ''),
    caption: `${subject}${unit ? ` in ${unit}` : ''}, from each row to each column`,
    cellAt(direction) {
      const path = paths.get(keyOf(direction));
      if (path && path.state !== 'ok') return { shade: 'broken', text: path.state === 'mtu' ? 'MTU' : path.state };
      const figure = path ? figureOf(path, metric) : null;
      if (figure === null) return { shade: 'unmeasured', text: '' };
      const worseBy = metric === 'bandwidth' ? typical / figure : figure / typical;
      const scaled = figure / (unitSizes[unit ?? ''] ?? 1);
      return {
        shade: steps[metric].find((step) => worseBy <= step.worseBy)?.shade ?? 'worst',
        text: scaled.toFixed(scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2),
      };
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

const MOST_WITH_FIGURES = 16;
const MOST_LABELS = 48;
const LONGEST_LABEL = 22;
const CHARACTER_WIDTH = 8;

export interface MapDrawing {
  width: number;
  height: number;
  /** Where the grid begins, and the size of a cell. */
  grid: { x: number; y: number; cellWidth: number; cellHeight: number };
  /** One SVG path for each colour, so that a thousand hosts draw as fast as eight. */
  layers: { shade: Shade; outline: string }[];
  figures: (MapCell & { x: number; y: number })[];
  labels: { id: number; text: string; transform: string; anchor: 'start' | 'middle' | 'end' }[];
}

export function drawingOf({ ids, aliases, ...map }: HeatMap): MapDrawing {
  const hasFigures = ids.length <= MOST_WITH_FIGURES;
  const [cellWidth, cellHeight] = hasFigures
    ? [52, 32]
    : (Array<number>(2).fill(Math.max(1, Math.floor(720 / ids.length))) as [number, number]);
  const gap = cellHeight < 8 ? 0 : hasFigures ? 2 : 1;
  const names = aliases.map((alias) => (alias.length > LONGEST_LABEL ? `…${alias.slice(1 - LONGEST_LABEL)}` : alias));
  const labelWidth = CHARACTER_WIDTH * names.reduce((longest, { length }) => Math.max(longest, length), 0);
  const isUpright = labelWidth >= cellWidth;
  const grid = { x: labelWidth + 12, y: isUpright ? labelWidth + 10 : 22, cellWidth, cellHeight };
  const outlines = new Map<Shade, string[]>();
  const drawing: MapDrawing = {
    width: grid.x + ids.length * cellWidth + 6,
    height: grid.y + ids.length * cellHeight + 6,
    grid,
    layers: [],
    figures: [],
    labels: [],
  };
  for (const [row, from] of ids.entries()) {
    const y = grid.y + row * cellHeight;
    const cells = ids.map((to) => (from === to ? undefined : map.cellAt({ from, to })));
    for (let column = 0, span = 1; column < ids.length; column += span) {
      const cell = cells[column];
      const x = grid.x + column * cellWidth;
      for (span = 1; gap === 0 && cell && cells[column + span]?.shade === cell.shade; ) span++;
      if (!cell) continue;
      const width = span * cellWidth - gap;
      entryOf(outlines, cell.shade, () => []).push(`M${x} ${y}h${width}v${cellHeight - gap}h-${width}z`);
      if (hasFigures && cell.text) drawing.figures.push({ ...cell, x: x + width / 2, y: y + (cellHeight - gap) / 2 });
    }
    if (row % Math.ceil(ids.length / MOST_LABELS) !== 0) continue;
    const label = { id: from, text: names[row] ?? '' };
    const x = grid.x + (row + 0.5) * cellWidth - gap / 2;
    drawing.labels.push(
      { ...label, anchor: 'end', transform: `translate(${grid.x - 8} ${y + (cellHeight - gap) / 2})` },
      isUpright
        ? { ...label, anchor: 'start', transform: `translate(${x} ${grid.y - 6}) rotate(-90)` }
        : { ...label, anchor: 'middle', transform: `translate(${x} ${grid.y - 11})` },
    );
  }
  drawing.layers = [...outlines].map(([shade, parts]) => ({ shade, outline: parts.join('') }));
  return drawing;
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
    ['Pairs', `${quick ? 'up to three rounds' : 'all'}, for ${formatNs(timeNs)} in each direction`],
    ['Name', name],
    ['Tags', tags.join(', ')],
    ['Note', note],
  ];
  return facts.filter(([, text]) => text !== '');
}
