// A stretch of a run that is chosen afterwards. Instants count from the start of the traffic.
import { NS_PER_SECOND } from '../../common/duration.ts';
import type { Span } from '../../common/time-spans.ts';

export interface ExplainedRange extends Span {
  /** Sentences on how it was chosen, or on how far its figures can be trusted. */
  notes: string[];
}

export function secondsOf(ns: number): number {
  return Number((ns / NS_PER_SECOND).toFixed(3));
}

export function rangeLabel({ startNs, endNs }: Span): string {
  return `${secondsOf(startNs)} s to ${secondsOf(endNs)} s`;
}
