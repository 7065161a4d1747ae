// A heat map of senders by receivers, and its layout. The app and the HTML reports draw the same one.
import { entryOf } from '../common/collections.ts';
import { hostShortener } from './short-names.ts';

/** By the ids of a row and a column. */
export interface Pair {
  from: number;
  to: number;
}

export interface HeatCell<Shade extends string = string> {
  shade: Shade;
  /** Short, and in the map's unit. */
  text: string;
}

/** CSS colours, from tokens that the app and the reports share. */
export interface Paint {
  fill: string;
  text: string;
}

export interface Heading {
  id: number;
  name: string;
}

export interface HeatMap<Shade extends string = string> {
  rows: readonly Heading[];
  columns: readonly Heading[];
  /** Says what is shown, and in which unit. */
  caption: string;
  legend: readonly { shades: readonly Shade[]; label: string }[];
  paintOf(shade: Shade): Paint;
  /** Undefined leaves the cell blank. */
  cellAt(pair: Pair): HeatCell<Shade> | undefined;
  describe(pair: Pair): string;
  /** For a map that is no plain grid. */
  layOut?(): HeatLayout;
}

export function tint(token: string, percent: number): string {
  return `color-mix(in srgb, var(--${token}) ${percent}%, var(--surface))`;
}

/** A figure as a multiple of the map's unit, in at most four characters where it is under 10,000. */
export function cellText(multiple: number): string {
  return multiple.toFixed(multiple >= 99.95 ? 0 : multiple >= 9.995 ? 1 : 2);
}

export interface Size {
  width: number;
  height: number;
}

export interface Box extends Size {
  x: number;
  y: number;
}

export interface HeatLayout extends Size {
  /** One SVG path for each colour, so that a thousand hosts draw as fast as eight. */
  layers: { fill: string; outline: string }[];
  figures: (HeatCell & { x: number; y: number; fill: string })[];
  labels: { id: number; text: string; transform: string; anchor: 'start' | 'middle' | 'end' }[];
  /** Undefined for a pair that is not on the map. */
  boxOf(pair: Pair): Box | undefined;
  /** Undefined outside the grid, and over a blank cell. */
  pairAt(x: number, y: number): Pair | undefined;
}

const USUAL_CELL: Size = { width: 52, height: 32 };
const LEAST_WRITTEN_CELL: Size = { width: 36, height: 18 };
const MOST_USUAL_CELLS = 16;
const LARGE_SIDE = 720;
const LONGEST_LABEL = 22;
const CHARACTER_WIDTH = 8;
const LINE_HEIGHT = 15;
const MARGIN = 6;

const px = (value: number): number => Math.round(value * 10) / 10;

export function outlineOf({ x, y, width, height }: Box): string {
  return `M${x} ${y}h${width}v${height}h-${width}z`;
}

/** Without their domain, hosts' names differ at their end, so that is what is kept. */
function shortened(headings: readonly Heading[], mostPx: number): { names: string[]; lengthPx: number } {
  const most = Math.max(4, Math.min(LONGEST_LABEL, Math.floor(mostPx / CHARACTER_WIDTH)));
  const shorten = hostShortener(headings.map(({ name }) => name));
  const names = headings
    .map(({ name }) => shorten(name))
    .map((name) => (name.length > most ? `…${name.slice(1 - most)}` : name));
  // An ellipsis is wide.
  const lengths = names.map((name) => name.length + (name.startsWith('…') ? 1.5 : 0));
  return { names, lengthPx: CHARACTER_WIDTH * lengths.reduce((longest, length) => Math.max(longest, length), 0) };
}

/** Where the grid begins, the size of a cell with its gap, and the names as they fit. */
function gridOf({ rows, columns }: HeatMap, room: Size | undefined) {
  const most = Math.max(rows.length, columns.length);
  const side = Math.max(1, Math.floor(LARGE_SIDE / most));
  const own = most <= MOST_USUAL_CELLS ? USUAL_CELL : { width: side, height: side };
  const left = shortened(rows, (room?.width ?? Infinity) / 4);
  const x = left.lengthPx + 12;
  const width = room ? Math.max(0, room.width - x - MARGIN) / columns.length : own.width;
  const level = shortened(columns, Infinity);
  const isUpright = level.lengthPx >= width;
  const top = isUpright ? shortened(columns, (room?.height ?? Infinity) / 3) : level;
  const y = isUpright ? top.lengthPx + 10 : 22;
  const height = room ? Math.max(0, room.height - y - MARGIN) / rows.length : own.height;
  return { x, y, width, height, isUpright, rowNames: left.names, columnNames: top.names };
}

/** The map fills `room`. Without one, it takes the size that its cells need. */
export function layOutMap(map: HeatMap, room?: Size): HeatLayout {
  if (map.layOut) return map.layOut();
  const { rows, columns } = map;
  const grid = gridOf(map, room);
  const hasFigures = grid.height >= LEAST_WRITTEN_CELL.height && grid.width >= LEAST_WRITTEN_CELL.width;
  const gap = Math.min(grid.width, grid.height) < 8 ? 0 : hasFigures ? 2 : 1;
  const boxAt = (row: number, column: number, span = 1): Box => {
    const [x, y] = [px(grid.x + column * grid.width), px(grid.y + row * grid.height)];
    const [right, foot] = [px(grid.x + (column + span) * grid.width), px(grid.y + (row + 1) * grid.height)];
    return { x, y, width: px(right - x - gap), height: px(foot - y - gap) };
  };
  const middleOf = ({ x, y, width, height }: Box) => ({ x: px(x + width / 2), y: px(y + height / 2) });

  const outlines = new Map<string, string[]>();
  const figures: HeatLayout['figures'] = [];
  for (const [row, { id: from }] of rows.entries()) {
    const cells = columns.map(({ id: to }) => map.cellAt({ from, to }));
    for (let column = 0, span = 1; column < cells.length; column += span) {
      const cell = cells[column];
      for (span = 1; gap === 0 && cell && cells[column + span]?.shade === cell.shade; ) span++;
      if (!cell) continue;
      const box = boxAt(row, column, span);
      entryOf(outlines, cell.shade, () => []).push(outlineOf(box));
      if (hasFigures && cell.text) figures.push({ ...cell, ...middleOf(box), fill: map.paintOf(cell.shade).text });
    }
  }

  const labels: HeatLayout['labels'] = [];
  for (const [row, { id }] of rows.entries()) {
    if (row % Math.ceil(LINE_HEIGHT / grid.height) !== 0) continue;
    const transform = `translate(${grid.x - 8} ${middleOf(boxAt(row, 0)).y})`;
    labels.push({ id, text: grid.rowNames[row] ?? '', anchor: 'end', transform });
  }
  for (const [column, { id }] of columns.entries()) {
    if (column % Math.ceil(LINE_HEIGHT / grid.width) !== 0) continue;
    const [text, { x }] = [grid.columnNames[column] ?? '', middleOf(boxAt(0, column))];
    labels.push(
      grid.isUpright
        ? { id, text, anchor: 'start', transform: `translate(${x} ${grid.y - 6}) rotate(-90)` }
        : { id, text, anchor: 'middle', transform: `translate(${x} ${grid.y - 11})` },
    );
  }

  return {
    width: px(grid.x + columns.length * grid.width + MARGIN),
    height: px(grid.y + rows.length * grid.height + MARGIN),
    layers: [...outlines].map(([shade, parts]) => ({ fill: map.paintOf(shade).fill, outline: parts.join('') })),
    figures,
    labels,
    boxOf({ from, to }) {
      const [row, column] = [rows.findIndex(({ id }) => id === from), columns.findIndex(({ id }) => id === to)];
      return row < 0 || column < 0 ? undefined : boxAt(row, column);
    },
    pairAt(x, y) {
      const row = rows[Math.floor((y - grid.y) / grid.height)];
      const column = columns[Math.floor((x - grid.x) / grid.width)];
      const pair = row && column && { from: row.id, to: column.id };
      return pair && map.cellAt(pair) && pair;
    },
  };
}
