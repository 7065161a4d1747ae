// The arithmetic of groups: rates over the union of the windows, and latencies from merged histograms.
import { groupBy, sumOf } from '../../../src-shared/common/collections.ts';
import { unionNs } from '../../../src-shared/common/time-spans.ts';
import type {
  Distribution,
  Latency,
  OperationTotals,
  PartRecord,
  Totals,
} from '../../../src-shared/model/runs/record.ts';
import { Histogram, summarise } from '../../../src-shared/rdma/traffic/histogram.ts';
import type { HistogramData } from '../../../src-shared/wire/generated/messages.ts';
import { pace } from '../../storage/pace.ts';

// Windows that are one and the same still differ by what the followers' clocks do.
const COINCIDING_SHARE = 0.995;

export function distributionOf(histogram: HistogramData | null | undefined): Distribution | null {
  const summary = summarise(histogram);
  return summary && histogram ? { ...summary, histogram } : null;
}

/** The sum of the figures that are there. Null if none is. */
export function sumKnown<Item>(items: readonly Item[], figure: (item: Item) => number | null): number | null {
  const known = items.map(figure).filter((value) => value !== null);
  return known.length === 0 ? null : sumOf(known, (value) => value);
}

/** Null unless every figure is there: a sum with a term missing would read as a low one. */
export function sumWhole<Item>(items: readonly Item[], figure: (item: Item) => number | null): number | null {
  return items.some((item) => figure(item) === null) ? null : sumKnown(items, figure);
}

/** Percentiles cannot be merged, so without every histogram only what is exact remains. */
export async function mergeDistributions(all: readonly (Distribution | null)[]): Promise<Distribution | null> {
  const parts = all.filter((part) => part !== null);
  if (parts.length <= 1) return parts[0] ?? null;
  if (parts.every(({ histogram }) => histogram)) {
    const merged = new Histogram();
    for (const { histogram } of parts) {
      merged.add(histogram);
      await pace();
    }
    return distributionOf(merged.toData());
  }
  const fold = (figure: (part: Distribution) => number | null, join: (a: number, b: number) => number) =>
    parts.map(figure).reduce((a, b) => (a === null || b === null ? null : join(a, b)));
  const add = (a: number, b: number) => a + b;
  const samples = fold((part) => part.samples, add);
  const sumNs = fold(
    (part) => (part.meanNs === null || part.samples === null ? null : part.meanNs * part.samples),
    add,
  );
  return {
    samples,
    meanNs: samples && sumNs !== null ? sumNs / samples : null,
    minNs: fold((part) => part.minNs, Math.min),
    p50Ns: null,
    p99Ns: null,
    p999Ns: null,
    p9999Ns: null,
    maxNs: fold((part) => part.maxNs, Math.max),
    histogram: null,
  };
}

/** One for each measure. */
async function mergeLatencies(all: readonly (Latency | null)[]): Promise<Latency[]> {
  const timed = all.filter((latency) => latency !== null);
  const merged: Latency[] = [];
  for (const [measure, alike] of groupBy(timed, (latency) => latency.measure)) {
    const distribution = await mergeDistributions(alike);
    if (distribution) merged.push({ measure, ...distribution });
  }
  return merged;
}

/** The time that a group's rates are taken over. 0 if none of its windows is known. */
export function windowOf(parts: readonly PartRecord[]): { windowNs: number; coincide: boolean } {
  const windows = parts.flatMap(({ windowStartNs: startNs, windowNs }) =>
    windowNs ? [{ startNs, endNs: startNs + windowNs, windowNs }] : [],
  );
  const wholeNs = unionNs(windows);
  const coincide = windows.every(({ windowNs }) => windowNs >= COINCIDING_SHARE * wholeNs);
  const longestNs = windows.reduce((longest, { windowNs }) => Math.max(longest, windowNs), 0);
  return { windowNs: coincide ? longestNs : wholeNs, coincide };
}

/** What a rate over one part's window adds to the rate over `groupNs`. */
function spread(rate: number | null, part: PartRecord, groupNs: number): number | null {
  return rate === null || !part.windowNs ? rate : rate * (part.windowNs / groupNs);
}

export async function totalsOf(
  parts: readonly PartRecord[],
  { worstSecond, someMissing }: { worstSecond: Totals['worstSecond']; someMissing: boolean },
): Promise<Totals | null> {
  if (parts.length === 0) return null;
  const { windowNs, coincide } = windowOf(parts);
  const rate = (figure: (part: PartRecord) => number | null) =>
    sumWhole(parts, (part) => spread(figure(part), part, windowNs));
  return {
    partial: someMissing || parts.some(({ partial }) => partial),
    operations: sumWhole(parts, ({ operations }) => operations),
    bytes: sumWhole(parts, ({ bytes }) => bytes),
    windowNs: windowNs || null,
    windowsCoincide: coincide,
    gbps: rate(({ gbps }) => gbps),
    opsPerSecond: rate(({ opsPerSecond }) => opsPerSecond),
    worstSecond: someMissing ? null : worstSecond,
    offeredGbps: rate(({ offeredGbps }) => offeredGbps),
    latencies: await mergeLatencies(parts.flatMap(({ latencies }) => latencies)),
    validatedOperations: sumKnown(parts, ({ validatedOperations }) => validatedOperations),
  };
}

/** One pattern's parts, by operation and size. The rates add up to the pattern's, so there are none if a part gives no split. */
export async function operationTotalsOf(parts: readonly PartRecord[]): Promise<OperationTotals[]> {
  if (parts.some(({ byOperation, gbps }) => byOperation.length === 0 && gbps)) return [];
  const { windowNs } = windowOf(parts);
  const rows = parts.flatMap((part) => part.byOperation.map((row) => ({ part, row })));
  const totals: OperationTotals[] = [];
  for (const alike of groupBy(rows, ({ row }) => `${row.operation}/${row.sizeBytes}`).values()) {
    const [latency = null, ...unlike] = await mergeLatencies(alike.map(({ row }) => row.latency));
    totals.push({
      operation: alike[0].row.operation,
      sizeBytes: alike[0].row.sizeBytes,
      operations: sumWhole(alike, ({ row }) => row.operations),
      gbps: sumWhole(alike, ({ part, row }) => spread(row.gbps, part, windowNs)),
      opsPerSecond: sumWhole(alike, ({ part, row }) => spread(row.opsPerSecond, part, windowNs)),
      latency: unlike.length === 0 ? latency : null,
    });
  }
  return totals;
}
