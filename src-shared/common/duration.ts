import type { Duration } from '../wire/generated/messages.ts';

export const NS_PER_MS = 1e6;
export const NS_PER_SECOND = 1e9;

/** An absent duration is 0. */
export function durationToNs(duration: Duration | null | undefined): number {
  return duration ? duration.seconds * NS_PER_SECOND + duration.nanos : 0;
}

export function nsToDuration(ns: number): Duration {
  const whole = Math.round(ns);
  return { seconds: Math.trunc(whole / NS_PER_SECOND), nanos: whole % NS_PER_SECOND };
}
