import './heat-map.css';
import { type PointerEvent, type ReactNode, type Ref, useMemo, useRef, useState } from 'react';
import { type HeatMap, layOutMap, type Pair } from '../../src-shared/presentation/heat-map.ts';
import { useSize } from './use-size.ts';

const MOST_ZOOM = 1.25;

interface HeatMapProps {
  map: HeatMap;
  /** For screen readers, in place of the caption. */
  label?: string;
  /** It fills its panel, and does not take the size that its cells need. */
  fills?: boolean;
  /** Pairs to put a frame around. */
  measuring?: readonly Pair[];
  /** Ids whose names stand out. */
  accused?: readonly number[];
  /** Pairs that are accused, and get a ring. */
  marked?: readonly Pair[];
  onPick?: (pair: Pair) => void;
  ref?: Ref<HTMLElement>;
}

export function HeatMapView({
  map,
  label = map.caption,
  fills,
  measuring,
  accused,
  marked,
  onPick,
  ref,
}: HeatMapProps): ReactNode {
  const plot = useRef<HTMLDivElement>(null);
  const size = useSize(plot);
  const room = fills ? size : undefined;
  const layout = useMemo(() => (room?.width === 0 ? undefined : layOutMap(map, room)), [map, room]);
  const [pointed, setPointed] = useState<Pair>();

  function point({ currentTarget, clientX, clientY }: PointerEvent<SVGSVGElement>): void {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(currentTarget.getScreenCTM()?.inverse());
    setPointed(layout?.pairAt(x, y));
  }

  function frame(pair: Pair, className: string): ReactNode {
    const box = layout?.boxOf(pair);
    return box && <rect key={`${pair.from} ${pair.to}`} className={className} {...box} />;
  }

  return (
    <figure ref={ref} className={fills ? 'heat-map fills' : 'heat-map'}>
      <figcaption className={pointed ? 'truncate' : 'truncate muted'}>
        {pointed ? map.describe(pointed) : map.caption}
      </figcaption>
      <div ref={plot}>
        {layout && (
          <svg
            role="img"
            aria-label={label}
            viewBox={`0 0 ${layout.width} ${layout.height}`}
            style={{ maxWidth: MOST_ZOOM * layout.width }}
            onPointerMove={point}
            onPointerDown={point}
            onClick={() => pointed && onPick?.(pointed)}
            cursor={onPick && pointed ? 'pointer' : undefined}
            onPointerLeave={() => setPointed(undefined)}
          >
            {layout.layers.map(({ fill, outline }) => (
              <path key={fill} d={outline} style={{ fill }} />
            ))}
            {layout.figures.map(({ x, y, text, shade, fill }) => (
              <text key={`${x} ${y}`} x={x} y={y} textAnchor="middle" data-shade={shade} style={{ fill }}>
                {text}
              </text>
            ))}
            {layout.labels.map(({ id, text, transform, anchor }) => (
              <text
                key={transform}
                transform={transform}
                textAnchor={anchor}
                className={accused?.includes(id) ? 'accused' : undefined}
              >
                {text}
              </text>
            ))}
            {measuring?.map((pair) => frame(pair, 'measuring'))}
            {marked?.map((pair) => frame(pair, 'marked'))}
            {pointed && frame(pointed, 'pointed')}
          </svg>
        )}
      </div>
      <ul>
        {map.legend.map(({ shades, label: meaning }) => (
          <li key={meaning}>
            {shades.map((shade) => (
              <i key={shade} style={{ background: map.paintOf(shade).fill }} />
            ))}
            <span>{meaning}</span>
          </li>
        ))}
      </ul>
    </figure>
  );
}

/** Copies a `HeatMapView` as it stands on the page, with the theme's colours. */
export function heatMapPicture(figure: HTMLElement, scale: number): HTMLCanvasElement {
  const { x, y, width, height } = figure.getBoundingClientRect();
  const canvas = Object.assign(document.createElement('canvas'), { width: width * scale, height: height * scale });
  const pen = canvas.getContext('2d');
  if (!pen) return canvas;
  const fromPage = new DOMMatrix().scale(scale).translate(-x, -y);
  pen.textBaseline = 'middle';
  for (const part of figure.querySelectorAll('path, text, figcaption, i, span')) {
    const style = getComputedStyle(part);
    pen.font = `${style.fontSize} ${style.fontFamily}`;
    pen.textAlign = style.textAnchor === 'middle' ? 'center' : (style.textAnchor as CanvasTextAlign);
    if (part instanceof SVGGraphicsElement) {
      pen.setTransform(fromPage.multiply(part.getScreenCTM() ?? undefined));
      pen.fillStyle = style.fill;
      pen.fill(new Path2D(part.getAttribute('d') ?? ''));
      pen.fillText(part.textContent, Number(part.getAttribute('x')), Number(part.getAttribute('y')));
    } else {
      const box = part.getBoundingClientRect();
      pen.setTransform(fromPage);
      pen.fillStyle = style.backgroundColor;
      pen.fillRect(box.x, box.y, box.width, box.height);
      pen.fillStyle = style.color;
      pen.fillText(part.textContent, box.x, box.y + box.height / 2);
    }
  }
  return canvas;
}
