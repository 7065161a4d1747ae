import { type PointerEvent, type ReactNode, useMemo, useState } from 'react';
import type { Direction, Metric } from '../../../src-shared/model/fabric/check.ts';
import { keyOf } from '../../../src-shared/model/fabric/figures.ts';
import { drawingOf, type HeatMap, legendOf, shadePaints } from '../../../src-shared/presentation/fabric-map.ts';

const MOST_ZOOM = 1.25;

interface HeatMapProps {
  map: HeatMap;
  metric: Metric;
  measuring: readonly Direction[];
  accused: readonly number[];
}

export function HeatMapView({ map, metric, measuring, accused }: HeatMapProps): ReactNode {
  const { width, height, grid, layers, figures, labels } = useMemo(() => drawingOf(map), [map]);
  const [pointed, setPointed] = useState<Direction>();

  function point({ currentTarget, clientX, clientY }: PointerEvent<SVGSVGElement>): void {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(currentTarget.getScreenCTM()?.inverse());
    const from = map.ids[Math.floor((y - grid.y) / grid.cellHeight)];
    const to = map.ids[Math.floor((x - grid.x) / grid.cellWidth)];
    setPointed(from === undefined || to === undefined || from === to ? undefined : { from, to });
  }

  function frame(path: Direction, className: string): ReactNode {
    const [row, column] = [map.ids.indexOf(path.from), map.ids.indexOf(path.to)];
    if (row < 0) return null;
    const place = { x: grid.x + column * grid.cellWidth - 1, y: grid.y + row * grid.cellHeight - 1 };
    return <rect key={keyOf(path)} className={className} {...place} width={grid.cellWidth} height={grid.cellHeight} />;
  }

  return (
    <figure className="fabric-map">
      <figcaption className={pointed ? 'truncate' : 'truncate muted'}>
        {pointed ? map.describe(pointed) : map.caption}
      </figcaption>
      <svg
        role="img"
        aria-label={map.caption}
        viewBox={`0 0 ${width} ${height}`}
        style={{ maxWidth: MOST_ZOOM * width }}
        onPointerMove={point}
        onPointerLeave={() => setPointed(undefined)}
      >
        {layers.map(({ shade, outline }) => (
          <path key={shade} d={outline} style={{ fill: shadePaints[shade].fill }} />
        ))}
        {figures.map(({ x, y, text, shade }) => (
          <text
            key={`${x} ${y}`}
            x={x}
            y={y}
            textAnchor="middle"
            data-shade={shade}
            style={{ fill: shadePaints[shade].text }}
          >
            {text}
          </text>
        ))}
        {labels.map(({ id, text, transform, anchor }) => (
          <text
            key={transform}
            transform={transform}
            textAnchor={anchor}
            className={accused.includes(id) ? 'accused' : undefined}
          >
            {text}
          </text>
        ))}
        {measuring.map((path) => frame(path, 'measuring'))}
        {pointed && frame(pointed, 'pointed')}
      </svg>
      <ul>
        {legendOf(metric).map(({ shade, label }) => (
          <li key={shade}>
            <i style={{ background: shadePaints[shade].fill }} />
            {label}
          </li>
        ))}
      </ul>
    </figure>
  );
}
