import { type Content, html, type Markup } from './markup.ts';
import { type Captioned, figure } from './page.ts';

const MOST_PLACES = 48;
const MOST_LABELS = 12;
const MOST_LABEL_LENGTH = 14;
const plot = { left: 104, top: 8, width: 360, height: 200 };
// So that a flow of nothing can be told from a pair with no flow.
const FAINTEST = 0.1;

export interface HeatCell {
  senderId: number;
  receiverId: number;
  value: number;
}

export interface HeatMap extends Captioned {
  cells: readonly HeatCell[];
  nameOf: (id: number) => string;
  /** With the unit. */
  format: (value: number) => string;
  /** Where pairs must share a cell, it shows the worst of them, so that none is hidden in a mean. */
  worst: 'lowest' | 'highest';
}

interface Side {
  placeOf: Map<number, number>;
  names: string[];
  /** How many share a place. */
  stride: number;
  sizePx: number;
}

function sideOf(ids: readonly number[], nameOf: HeatMap['nameOf'], lengthPx: number): Side {
  const sorted = [...new Set(ids)].sort((a, b) => a - b);
  const stride = Math.ceil(sorted.length / MOST_PLACES);
  const names = sorted.filter((_, index) => index % stride === 0).map(nameOf);
  const placeOf = new Map(sorted.map((id, index) => [id, Math.floor(index / stride)]));
  return { placeOf, names, stride, sizePx: lengthPx / names.length };
}

const px = (value: number): number => Number(value.toFixed(1));

/** Hosts' names differ at their end, so that is what is kept. */
function labels({ names, sizePx }: Side, draw: (middlePx: number, name: string) => Markup): Content {
  const every = Math.ceil(names.length / MOST_LABELS);
  const short = (name: string): string =>
    name.length > MOST_LABEL_LENGTH ? `…${name.slice(1 - MOST_LABEL_LENGTH)}` : name;
  return names.map((name, place) => place % every === 0 && draw((place + 0.5) * sizePx, short(name)));
}

function key(most: string, least: string): Markup {
  const steps = Array.from({ length: 10 }, (_, step) => {
    const opacity = (1 - (step / 9) * (1 - FAINTEST)).toFixed(2);
    return html`<rect x="502" y="${48 + 12 * step}" width="12" height="12" opacity="${opacity}"/>`;
  });
  return html`<g class="heat">${steps}</g><text x="508" y="42">${most}</text><text x="508" y="182">${least}</text>`;
}

/** Senders down the side, receivers along the foot. Its scale starts at zero. Nothing, if there are no cells. */
export function heatMap({ cells, nameOf, format, worst, title, detail = '' }: HeatMap): Content {
  if (cells.length === 0) return null;
  const rows = sideOf(
    cells.map(({ senderId }) => senderId),
    nameOf,
    plot.height,
  );
  const columns = sideOf(
    cells.map(({ receiverId }) => receiverId),
    nameOf,
    plot.width,
  );
  const shown = new Map<number, HeatCell>();
  for (const cell of cells) {
    const place = (rows.placeOf.get(cell.senderId) ?? 0) * MOST_PLACES + (columns.placeOf.get(cell.receiverId) ?? 0);
    const other = shown.get(place);
    if (!other || (worst === 'lowest' ? cell.value < other.value : cell.value > other.value)) shown.set(place, cell);
  }
  const most = Math.max(...[...shown.values()].map(({ value }) => value));
  const isWritten = columns.sizePx >= 60 && rows.sizePx >= 16;
  const gapPx = Math.min(columns.sizePx, rows.sizePx) >= 8 ? 1 : 0.3;
  const drawn = [...shown].map(([place, { senderId, receiverId, value }]) => {
    const x = plot.left + (place % MOST_PLACES) * columns.sizePx;
    const y = plot.top + Math.floor(place / MOST_PLACES) * rows.sizePx;
    const opacity = (FAINTEST + (most > 0 ? value / most : 0) * (1 - FAINTEST)).toFixed(2);
    const tip = html`<title>${nameOf(senderId)} → ${nameOf(receiverId)}: ${format(value)}</title>`;
    const text =
      isWritten &&
      html`<text class="${Number(opacity) > 0.7 ? 'on-strong' : 'on-faint'}" x="${px(x + columns.sizePx / 2)}" y="${px(y + rows.sizePx / 2 + 4)}">${format(value)}</text>`;
    return html`<path d="M${px(x)} ${px(y)}h${px(columns.sizePx - gapPx)}v${px(rows.sizePx - gapPx)}H${px(x)}" opacity="${opacity}">${tip}</path>${text}`;
  });
  const footPx = plot.top + plot.height;
  const isSlanted = columns.sizePx < 88;
  const senders = labels(
    rows,
    (at, name) => html`<text x="${plot.left - 6}" y="${px(plot.top + at + 4)}" text-anchor="end">${name}</text>`,
  );
  const receivers = labels(columns, (at, name) => {
    const [degrees, anchor] = isSlanted ? [-30, 'end'] : [0, 'middle'];
    return html`<text transform="translate(${px(plot.left + at)} ${footPx + 13}) rotate(${degrees})" text-anchor="${anchor}">${name}</text>`;
  });
  const heightPx = footPx + (isSlanted ? 72 : 36);
  const sharing = rows.stride * columns.stride;
  return figure(
    { title, detail: sharing > 1 ? `${detail} Each cell is the ${worst} of up to ${sharing} pairs.` : detail },
    html`<svg viewBox="0 0 550 ${heightPx}" role="img" aria-label="${title}" text-anchor="middle"><g class="heat">${drawn}</g>
${senders}${receivers}${key(format(most), format(0))}
<text x="${plot.left + plot.width / 2}" y="${heightPx - 4}">Receiver</text>
<text transform="translate(10 ${plot.top + plot.height / 2}) rotate(-90)">Sender</text></svg>`,
  );
}
