// Drawn here and not by a chart library, so that the page's own style colours it, on screen and on paper.

import { linearScale, logScale, type Scale } from '../../../src-shared/presentation/scales.ts';
import { type Content, html, type Markup } from './markup.ts';
import { type Captioned, figure } from './page.ts';

export const MOST_LINES = 8;
const TALLEST_BAR = 1.5;
const MOST_DOTTED_POINTS = 40;
const plot = { left: 78, right: 520, top: 10, bottom: 206 };
// Lines differ in their dashes too, for grey print.
const DASHES = ['none', '7 3', '2 2', '8 3 2 3'];

export interface Axis {
  title: string;
  /** With the unit. */
  format: (value: number) => string;
  /** `whole` is linear, with ticks only at whole numbers. */
  kind?: 'whole' | 'log';
  /** In place of one that is fitted to the values. */
  scale?: Scale;
}

export interface Line {
  name: string;
  /** Null breaks the line. */
  points: readonly (readonly [x: number, y: number | null])[];
  /** Error bars. */
  bars?: readonly { x: number; low: number; high: number }[];
}

export interface LineChart extends Captioned {
  x: Axis;
  y: Axis;
  /** The first MOST_LINES are drawn. */
  lines: readonly Line[];
  shaded?: readonly { name: string; from: number; until: number }[];
  /** Named lines across the plot: upright at a value of x, or level at one of y. */
  marks?: readonly { name: string; axis: 'x' | 'y'; at: number }[];
}

function scaleOf({ kind, scale }: Axis, values: readonly number[]): Scale {
  if (scale) return scale;
  const most = Math.max(...values);
  return kind === 'log' ? logScale(Math.min(...values), most) : linearScale(most, kind === 'whole' ? 1 : 0);
}

function stroked(index: number, path: string, dots = '', bars = ''): Markup {
  const dashes = DASHES[index % DASHES.length];
  return html`<g style="stroke:var(--s${index})"><path class="line" stroke-dasharray="${dashes}" d="${path}"/><path class="dots" d="${dots}"/>${bars && html`<path class="bars" d="${bars}"/>`}</g>`;
}

/** Nothing, if no line has a point. */
export function lineChart({ x, y, lines: all, shaded = [], marks = [], ...caption }: LineChart): Content {
  const lines = all.filter(({ points }) => points.some(([, value]) => value !== null)).slice(0, MOST_LINES);
  if (lines.length === 0) return null;
  const everyPoint = lines.flatMap(({ points }) => points);
  const across = scaleOf(x, [...everyPoint.map(([at]) => at), ...shaded.map(({ until }) => until)]);
  const heights = everyPoint.flatMap(([, value]) => value ?? []);
  // A wide interval of few trials must not flatten the lines. It runs off the plot instead, without its cap.
  const tallest = TALLEST_BAR * Math.max(...heights);
  const barTops = lines.flatMap(({ bars = [] }) => bars.map(({ high }) => Math.min(high, tallest)));
  const up = scaleOf(y, [...heights, ...barTops, ...marks.flatMap(({ axis, at }) => (axis === 'y' ? at : []))]);
  const between = (from: number, to: number, share: number): number => Number((from + share * (to - from)).toFixed(1));
  const xOf = (value: number): number => between(plot.left, plot.right, across.shareOf(value));
  const yOf = (value: number): number => between(plot.bottom, plot.top, up.shareOf(value));

  const barOf = ({ x: along, low, high }: NonNullable<Line['bars']>[number], index: number): string => {
    // Side by side, so that one line's bar does not hide another's.
    const at = xOf(along) + 1.5 * (index - (lines.length - 1) / 2);
    const [from, to] = [Math.min(yOf(low), plot.bottom), Math.max(yOf(high), plot.top)];
    const caps = [yOf(low), yOf(high)].filter((end) => end === from || end === to);
    return `M${at} ${from}V${to}${caps.map((end) => `M${at} ${end}m-3 0h6`).join('')}`;
  };
  const drawn = lines.map(({ points, bars = [] }, index) => {
    const isGap = (at: number): boolean => (points[at]?.[1] ?? null) === null;
    let [path, dots] = ['', ''];
    for (const [at, [along, value]] of points.entries()) {
      if (value === null) continue;
      const place = `${xOf(along)} ${yOf(value)}`;
      path += `${isGap(at - 1) ? 'M' : 'L'}${place}`;
      if (points.length <= MOST_DOTTED_POINTS || (isGap(at - 1) && isGap(at + 1))) dots += `M${place}h0`;
    }
    return stroked(index, path, dots, bars.map((bar) => barOf(bar, index)).join(''));
  });
  const shades = shaded.map(({ name, from, until }) => {
    const width = Number((xOf(until) - xOf(from)).toFixed(1));
    const label =
      width > 6 * name.length && html`<text x="${xOf((from + until) / 2)}" y="${plot.bottom - 5}">${name}</text>`;
    return html`<rect class="shade" x="${xOf(from)}" y="${plot.top}" width="${width}" height="${plot.bottom - plot.top}"/>${label}`;
  });
  const marked = marks.map(({ name, axis, at }) => {
    if (axis === 'y')
      return html`<path class="mark" d="M${plot.left} ${yOf(at)}H${plot.right}"/><text x="${plot.left + 4}" y="${yOf(at) - 4}" text-anchor="start">${name}</text>`;
    const [shift, anchor] = xOf(at) > (plot.left + plot.right) / 2 ? [-4, 'end'] : [4, 'start'];
    return html`<path class="mark" d="M${xOf(at)} ${plot.top}V${plot.bottom}"/><text x="${xOf(at) + shift}" y="${plot.top + 12}" text-anchor="${anchor}">${name}</text>`;
  });
  const yTicks = up.ticks.map(
    (tick) =>
      html`<path class="grid" d="M${plot.left} ${yOf(tick)}H${plot.right}"/><text x="${plot.left - 6}" y="${yOf(tick) + 4}" text-anchor="end">${y.format(tick)}</text>`,
  );
  const xTicks = across.ticks.map(
    (tick) =>
      html`<path class="grid" d="M${xOf(tick)} ${plot.bottom}v4"/><text x="${xOf(tick)}" y="${plot.bottom + 17}">${x.format(tick)}</text>`,
  );
  const key = lines.map(
    ({ name }, index) =>
      html`<span><svg width="24" height="9" aria-hidden="true">${stroked(index, 'M0 4h22')}</svg> ${name}</span>`,
  );
  return figure(
    caption,
    html`<svg viewBox="0 0 550 244" role="img" aria-label="${caption.title}" text-anchor="middle">${shades}${yTicks}${xTicks}${marked}${drawn}
<text x="${(plot.left + plot.right) / 2}" y="240">${x.title}</text>
<text transform="translate(10 ${(plot.top + plot.bottom) / 2}) rotate(-90)">${y.title}</text></svg>`,
    html`<p class="key">${key}</p>`,
  );
}
