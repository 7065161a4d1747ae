// A run's journal, laid out in time. Every instant is in milliseconds from the journal's first entry.

import { formatBytes, formatNs } from '../../common/units.ts';
import type { ProblemKind } from '../problem.ts';
import type { Phase, PhaseState } from './state.ts';

export interface PhaseSpan {
  phase: Phase;
  /** `started` never ended: it goes on, or the leader died in it. */
  state: PhaseState;
  startMs: number;
  endMs: number;
  sentBytes: number | null;
  receivedBytes: number | null;
  waitedMs: number | null;
  errorClass: ProblemKind | null;
}

export interface Moment {
  /** Null for a log's line that has no time, or whose host's clock puts it outside the run. */
  atMs: number | null;
  level: 'info' | 'warning' | 'error';
  /** The log that it was found in. Null for the journal's own. */
  log: string | null;
  text: string;
}

export interface RunTimeline {
  lengthMs: number;
  phases: PhaseSpan[];
  /** In order, with those that have no time last. */
  moments: Moment[];
  /** How many more there were than are kept. */
  leftOut: number;
}

export function formatMs(ms: number): string {
  return ms === 0 ? '0 ms' : formatNs(ms * 1e6);
}

export function formatInstant(ms: number): string {
  return `${(ms / 1000).toFixed(3)} s`;
}

/** Such as "failed (fabric) after 2 s, sent 1 KiB, received 3 KiB, waited 20 ms". */
export function describePhase({
  state,
  errorClass,
  startMs,
  endMs,
  sentBytes,
  receivedBytes,
  waitedMs,
}: PhaseSpan): string {
  if (state === 'started') return 'did not end';
  return [
    `${state}${errorClass && state === 'failed' ? ` (${errorClass})` : ''} after ${formatMs(endMs - startMs)}`,
    ...(sentBytes === null ? [] : [`sent ${formatBytes(sentBytes)}`]),
    ...(receivedBytes === null ? [] : [`received ${formatBytes(receivedBytes)}`]),
    ...(waitedMs === null ? [] : [`waited ${formatMs(waitedMs)}`]),
  ].join(', ');
}
