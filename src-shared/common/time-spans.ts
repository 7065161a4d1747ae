export interface Span {
  startNs: number;
  endNs: number;
}

/** How long at least one of the spans lasts. */
export function unionNs(spans: readonly Span[]): number {
  let totalNs = 0;
  let reachedNs = Number.NEGATIVE_INFINITY;
  for (const { startNs, endNs } of spans.toSorted((a, b) => a.startNs - b.startNs)) {
    totalNs += Math.max(0, endNs - Math.max(startNs, reachedNs));
    reachedNs = Math.max(reachedNs, endNs);
  }
  return totalNs;
}
