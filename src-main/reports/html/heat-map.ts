import {
  type HeatLayout,
  type HeatMap,
  layOutMap,
  outlineOf,
  type Size,
} from '../../../src-shared/presentation/heat-map.ts';
import { type Content, html } from './markup.ts';
import { type Captioned, figure } from './page.ts';

const MOST_ZOOM = 1.2;
const SWATCH_PX = 10;

interface MapFigure extends Captioned {
  room?: Size;
  /** Gives each cell a tip. That takes an element for each, so the map must be small. */
  withTips?: boolean;
}

function tips(map: HeatMap, layout: HeatLayout): Content {
  const pairs = map.rows.flatMap(({ id: from }) => map.columns.map(({ id: to }) => ({ from, to })));
  const paths = pairs.map((pair) => {
    const box = map.cellAt(pair) && layout.boxOf(pair);
    return box && html`<path d="${outlineOf(box)}"><title>${map.describe(pair)}</title></path>`;
  });
  return html`<g class="heat" fill-opacity="0">${paths}</g>`;
}

function key(map: HeatMap): Content {
  return map.legend.map(({ shades, label }) => {
    const swatches = shades.map(
      (shade, index) =>
        html`<rect x="${index * SWATCH_PX}" width="${SWATCH_PX}" height="${SWATCH_PX}" fill="${map.paintOf(shade).fill}"/>`,
    );
    return html`<span><svg width="${shades.length * SWATCH_PX}" height="${SWATCH_PX}">${swatches}</svg> ${label}</span>`;
  });
}

export function heatMap(map: HeatMap, { title, detail, room, withTips }: MapFigure): Content {
  const layout = layOutMap(map, room);
  const { width, height, layers, figures, labels } = layout;
  const parts = [
    layers.map(({ fill, outline }) => html`<path d="${outline}" fill="${fill}" shape-rendering="crispEdges"/>`),
    figures.map(
      ({ x, y, text, fill }) => html`<text x="${x}" y="${y}" text-anchor="middle" fill="${fill}">${text}</text>`,
    ),
    labels.map(
      ({ text, transform, anchor }) => html`<text transform="${transform}" text-anchor="${anchor}">${text}</text>`,
    ),
    withTips && tips(map, layout),
  ];
  return figure(
    { title, detail: detail ? `${map.caption}. ${detail}` : map.caption },
    html`<svg viewBox="0 0 ${width} ${height}" style="max-width: ${Math.round(MOST_ZOOM * width)}px; font-size: 12px" role="img" aria-label="${map.caption}" dominant-baseline="central">${parts}</svg><p class="key muted">${key(map)}</p>`,
  );
}
