import { type ReactNode, useMemo } from 'react';
import { ChartPanel } from '../../../ui/chart.tsx';
import type { ChartContent } from '../../../ui/chart-option.ts';
import { token, useTheme } from '../../../ui/theme.ts';

const MOST_WRITTEN_COLUMNS = 4;
const MOST_SPACED_COLUMNS = 40;
const MOST_IN_SQUARE = 8;
const CELLS_A_FRAME = 1500;

type Cell = readonly [senderId: number, receiverId: number, value: number];

interface HeatMapProps {
  title: string;
  detail?: ReactNode;
  actions?: ReactNode;
  instead?: ReactNode;
  pictureName: string;
  /** A pair without a cell stays blank. */
  cells: readonly Cell[];
  names: ReadonlyMap<number, string>;
  format: (value: number) => string;
}

function contentOf(
  { cells, names, format }: Pick<HeatMapProps, 'cells' | 'names' | 'format'>,
  gapColour: string,
): ChartContent {
  const idsAt = (end: 0 | 1): number[] => [...new Set(cells.map((cell) => cell[end]))];
  const placesOf = (ids: number[]): Map<number, number> =>
    new Map(ids.toSorted((a, b) => a - b).map((id, place) => [id, place]));
  const everyone = [...new Set([...idsAt(0), ...idsAt(1)])];
  // A large incast would be one thin column of a square.
  const isSquare = everyone.length <= MOST_IN_SQUARE;
  const [rows, columns] = [placesOf(isSquare ? everyone : idsAt(0)), placesOf(isSquare ? everyone : idsAt(1))];
  const nameOf = (id: number): string => names.get(id) ?? `follower ${id}`;
  const most = cells.reduce((greatest, cell) => Math.max(greatest, cell[2]), 0);
  const describe = (index: number): string => {
    const [sender = 0, receiver = 0, value = 0] = cells[index] ?? [];
    return `${nameOf(sender)} → ${nameOf(receiver)}: ${format(value)}`;
  };
  return {
    x: { title: 'Receiver', categories: [...columns.keys()].map(nameOf) },
    y: { title: 'Sender', categories: [...rows.keys()].map(nameOf), inverse: true },
    series: [
      {
        type: 'heatmap',
        data: cells.map(([sender, receiver, value]) => [columns.get(receiver) ?? 0, rows.get(sender) ?? 0, value]),
        progressive: CELLS_A_FRAME,
        progressiveThreshold: CELLS_A_FRAME,
        itemStyle: columns.size <= MOST_SPACED_COLUMNS ? { borderColor: gapColour, borderWidth: 1 } : {},
        label: {
          show: columns.size <= MOST_WRITTEN_COLUMNS && rows.size <= 2 * MOST_WRITTEN_COLUMNS,
          formatter: ({ dataIndex }) => format(cells[dataIndex]?.[2] ?? 0),
        },
      },
    ],
    extra: {
      grid: { left: 8, right: 84, top: 12, bottom: 6, outerBoundsMode: 'same', outerBoundsContain: 'all' },
      // From zero, so that a difference of a few percent does not look like a fault.
      visualMap: {
        min: 0,
        max: most,
        text: [format(most), format(0)],
        formatter: (value) => format(Number(value)),
        right: 8,
        top: 'middle',
        itemWidth: 10,
        itemHeight: 110,
      },
      tooltip: {
        trigger: 'item',
        confine: true,
        // An element, because a string would be taken as HTML.
        formatter: (hit) =>
          Object.assign(document.createElement('span'), { textContent: describe([hit].flat()[0]?.dataIndex ?? 0) }),
      },
    },
  };
}

/** Senders down the side, receivers along the foot. */
export function HeatMap({ cells, names, format, ...panel }: HeatMapProps): ReactNode {
  const gapColour = useTheme(() => token('surface'));
  const content = useMemo(() => contentOf({ cells, names, format }, gapColour), [cells, names, format, gapColour]);
  return <ChartPanel {...panel} {...content} />;
}
