// A run's throughput by sender and receiver, as a heat map.
import type { FlowCell } from '../api/runs.ts';
import { readGbps } from '../common/quantities.ts';
import { formatGbps } from '../common/units.ts';
import { cellText, type Heading, type HeatMap, type Pair, tint } from './heat-map.ts';

const MOST_IN_SQUARE = 8;
// A shade is the accent's percentage. The faintest still shows, so that a flow of nothing can be told from no flow.
const shades = Array.from({ length: 19 }, (_, step) => String(10 + 5 * step));

interface Side {
  /** Where followers share a place, it is named after the first. Its id is its index. */
  headings: Heading[];
  placeOf: Map<number, number>;
  /** How many share a place. */
  stride: number;
}

function sideOf(ids: ReadonlySet<number>, nameOf: (id: number) => string, mostPlaces: number): Side {
  const sorted = [...ids].sort((a, b) => a - b);
  const stride = Math.ceil(sorted.length / mostPlaces);
  return {
    headings: sorted.filter((_, index) => index % stride === 0).map((id, place) => ({ id: place, name: nameOf(id) })),
    placeOf: new Map(sorted.map((id, index) => [id, Math.floor(index / stride)])),
    stride,
  };
}

/**
 * The scale starts at zero, so that a difference of a few percent does not look like a fault. Beyond `mostPlaces`
 * rows or columns, pairs share a cell. It shows the slowest of them, so that none is hidden in a mean.
 */
export function flowMapOf(flows: readonly FlowCell[], nameOf: (id: number) => string, mostPlaces: number): HeatMap {
  const [senders, receivers] = [new Set(flows.map((flow) => flow[0])), new Set(flows.map((flow) => flow[1]))];
  const everyone = new Set([...senders, ...receivers]);
  // A large incast would be one thin column of a square.
  const isSquare = everyone.size <= MOST_IN_SQUARE;
  const rows = sideOf(isSquare ? everyone : senders, nameOf, mostPlaces);
  const columns = sideOf(isSquare ? everyone : receivers, nameOf, mostPlaces);
  const keyOf = ({ from, to }: Pair): number => from * mostPlaces + to;
  const slowest = new Map<number, FlowCell>();
  for (const flow of flows) {
    const key = keyOf({ from: rows.placeOf.get(flow[0]) ?? 0, to: columns.placeOf.get(flow[1]) ?? 0 });
    if (flow[2] < (slowest.get(key)?.[2] ?? Infinity)) slowest.set(key, flow);
  }
  const most = [...slowest.values()].reduce((greatest, flow) => Math.max(greatest, flow[2]), 0);
  const unit = formatGbps(most).split(' ')[1];
  const unitGbps = readGbps(`1${unit}`) ?? 1;
  const sharing = rows.stride * columns.stride;
  return {
    rows: rows.headings,
    columns: columns.headings,
    caption: `Throughput in ${unit}, from each row to each column${sharing > 1 ? ` (the slowest of up to ${sharing} pairs)` : ''}`,
    legend: [{ shades, label: `0 to ${formatGbps(most)}` }],
    paintOf: (shade) => ({
      fill: tint('accent', Number(shade)),
      text: `var(--${Number(shade) > 65 ? 'surface' : 'text'})`,
    }),
    cellAt(pair) {
      const gbps = slowest.get(keyOf(pair))?.[2];
      if (gbps === undefined) return undefined;
      const step = most > 0 ? Math.round((gbps / most) * (shades.length - 1)) : 0;
      return { shade: shades[step] ?? '', text: cellText(gbps / unitGbps) };
    },
    describe(pair) {
      const flow = slowest.get(keyOf(pair));
      return flow ? `${nameOf(flow[0])} → ${nameOf(flow[1])}: ${formatGbps(flow[2])}` : 'No flow';
    },
  };
}
