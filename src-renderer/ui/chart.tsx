import './chart.css';
import { BarChart, LineChart, ScatterChart } from 'echarts/charts';
import {
  DataZoomInsideComponent,
  GridComponent,
  LegendComponent,
  MarkAreaComponent,
  MarkLineComponent,
  TooltipComponent,
} from 'echarts/components';
import { type EChartsType, init, use as register } from 'echarts/core';
import { CanvasRenderer } from 'echarts/renderers';
import { type ReactNode, type Ref, useEffect, useImperativeHandle, useRef } from 'react';
import { download } from '../platform/api.ts';
import { Button } from './button.tsx';
import { type ChartContent, chartOption, chartTheme } from './chart-option.ts';
import { Panel } from './layout.tsx';
import { token, useTheme } from './theme.ts';
import { attempt } from './toasts.tsx';

register([
  BarChart,
  LineChart,
  ScatterChart,
  DataZoomInsideComponent,
  GridComponent,
  LegendComponent,
  MarkAreaComponent,
  MarkLineComponent,
  TooltipComponent,
  CanvasRenderer,
]);

/** Draws what is shown, with `scale` pixels for each of the page's. Null if nothing is shown yet. */
type Draw = (scale: number) => HTMLCanvasElement | null;

const PICTURE_SCALE = 2;
const CAPTION_PX = 30;

/** A PNG, in base64. A picture leaves the app, so it says what it is of. */
function pictureOf(draw: Draw, caption: string): string {
  const plot = draw(PICTURE_SCALE);
  if (!plot) return '';
  const size = { width: plot.width, height: plot.height + CAPTION_PX * PICTURE_SCALE };
  const canvas = Object.assign(document.createElement('canvas'), size);
  const pen = canvas.getContext('2d');
  if (!pen) return '';
  pen.fillStyle = token('surface');
  pen.fillRect(0, 0, size.width, size.height);
  pen.drawImage(plot, 0, CAPTION_PX * PICTURE_SCALE);
  pen.scale(PICTURE_SCALE, PICTURE_SCALE);
  pen.fillStyle = token('text');
  pen.font = `600 13px ${token('font')}`;
  pen.fillText(caption, 12, 22, plot.width / PICTURE_SCALE - 24);
  return canvas.toDataURL().split(',')[1] ?? '';
}

/** Fills the space that it is given, and follows the theme. `label` says what it shows, for screen readers. */
function Chart({
  label,
  x,
  y,
  series,
  aligned,
  extra,
  ref,
}: ChartContent & { label: string; ref?: Ref<Draw> }): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const chart = useRef<EChartsType>(null);
  const steps = useRef(0);
  const theme = useTheme((state) => state.shown);
  // A chart draws in a task of its own. Several in one would hold up the page.
  useEffect(() => {
    const box = element.current;
    if (!box) return undefined;
    let timer: number | undefined;
    const observer = new ResizeObserver(() => {
      clearTimeout(timer);
      timer = window.setTimeout(() => {
        const drawn = chart.current;
        if (drawn?.getWidth() !== box.clientWidth || drawn.getHeight() !== box.clientHeight) drawn?.resize();
      });
    });
    observer.observe(box);
    return () => {
      clearTimeout(timer);
      observer.disconnect();
      chart.current?.dispose();
      chart.current = null;
    };
  }, [theme]);
  useEffect(() => {
    const draw = (): void => {
      if (!element.current) return;
      // A page's first chart costs more than its data, so it is made in steps: the canvas, its model, its axes.
      const step = chart.current ? steps.current++ : -1;
      chart.current ??= init(element.current, chartTheme());
      if (step < 0) steps.current = 0;
      // Merging the rest keeps what the user has hidden in the legend while live data arrives.
      const replaceMerge = ['series', 'xAxis', 'yAxis'];
      const option = step > 0 ? chartOption({ x, y, series: step > 1 ? series : [], aligned, extra }) : {};
      if (step >= 0) chart.current.setOption(option, { replaceMerge });
      if (step < 2) timer = setTimeout(draw);
    };
    let timer = setTimeout(draw);
    return () => clearTimeout(timer);
  }, [x, y, series, aligned, extra, theme]);
  useImperativeHandle(ref, (): Draw => (pixelRatio) => chart.current?.renderToCanvas({ pixelRatio }) ?? null);
  return (
    <div className="chart" role="img" aria-label={label}>
      <div ref={element} />
    </div>
  );
}

interface PanelProps {
  title: string;
  detail?: ReactNode;
  actions?: ReactNode;
  className?: string;
  /** The saved picture's caption, and its name without the ending. */
  pictureName?: string;
  /** If given, it is shown in place of the chart: why there is nothing to draw. */
  instead?: ReactNode;
}

/** A drawing under a title, with a button that saves it as a picture. */
export function PicturePanel({
  title,
  detail,
  actions,
  className,
  pictureName = title,
  instead,
  draw,
  children,
}: PanelProps & { draw: Draw; children: ReactNode }): ReactNode {
  const save = (): Promise<boolean> =>
    download('app.file', {
      fileName: `${pictureName}.png`,
      content: pictureOf(draw, pictureName),
      encoding: 'base64',
    });
  const buttons = (
    <>
      {actions}
      <Button
        variant="quiet"
        icon="picture"
        disabled={Boolean(instead)}
        label={`Save ${title} as a picture`}
        onClick={() => attempt(save)}
      />
    </>
  );
  return (
    <Panel title={title} detail={detail} actions={buttons} className={className} flush>
      {instead ? <div className="state">{instead}</div> : children}
    </Panel>
  );
}

export function ChartPanel({ x, y, series, aligned, extra, ...panel }: PanelProps & ChartContent): ReactNode {
  const draw = useRef<Draw>(null);
  return (
    <PicturePanel {...panel} draw={(scale) => draw.current?.(scale) ?? null}>
      <Chart ref={draw} label={panel.title} {...{ x, y, series, aligned, extra }} />
    </PicturePanel>
  );
}
