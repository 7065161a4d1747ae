// How long a leader and the agents that it launched wait for each other.

export const DEFAULT_GRACE_MS = 60_000;
export const SHORTEST_GRACE_MS = 2000;
export const LONGEST_GRACE_MS = 24 * 3600 * 1000;

/** A host that has been heard from within this time counts as answering. It is asked at least every two seconds. */
export const HOST_ANSWER_MS = 3500;

/** How often the leader tells each agent that it is still there. */
export function keepAlivePeriodMs(graceMs: number): number {
  return Math.min(2500, graceMs / 4);
}
