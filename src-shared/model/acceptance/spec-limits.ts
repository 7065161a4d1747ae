// The limits that hold where a spec states none, and how those on error counters apply.
import { groupBy, sumOf } from '../../common/collections.ts';
import { type ErrorKind, errorKindLabels, errorKinds, type MovedCounter } from '../probes/counters.ts';
import type { AcceptanceSpec } from './spec.ts';

export const DEFAULT_LINK_FLAPS = 0;
export const DEFAULT_THROUGHPUT_SAG = 0.1;

/** Only link errors tell of a fault whatever the load. The other kinds rise under congestion too. */
export function counterLimitsOf({ errorCounters }: AcceptanceSpec): Partial<Record<ErrorKind, number>> {
  return { ...errorCounters, link: errorCounters?.link ?? 0 };
}

/** Why a port that shows only these kinds cannot be held to the limits that the spec states. */
export function lackingCounters(shown: readonly ErrorKind[], { errorCounters }: AcceptanceSpec): string | undefined {
  const lacking = errorKinds.filter((kind) => errorCounters?.[kind] !== undefined && !shown.includes(kind));
  return lacking.length > 0 ? `shows none for ${lacking.map((kind) => errorKindLabels[kind]).join(' or ')}` : undefined;
}

export const LACKING_COUNTERS_REMEDY = 'Take that limit out of the spec, and read those counters on the switch.';

export interface CounterExcess {
  kind: ErrorKind;
  limit: number;
  rise: number;
  counters: MovedCounter[];
}

/** The kinds whose counters on one port together rose by more than the spec allows. */
export function countersOverLimit(moved: readonly MovedCounter[], spec: AcceptanceSpec): CounterExcess[] {
  const limits = counterLimitsOf(spec);
  return [...groupBy(moved, ({ kind }) => kind)].flatMap(([kind, counters]) => {
    const [limit, rise] = [limits[kind], sumOf(counters, (one) => one.rise)];
    return limit !== undefined && rise > limit ? { kind, limit, rise, counters } : [];
  });
}
