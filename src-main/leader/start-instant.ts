// Names one instant at which all followers start, each on its own clock.
import { NS_PER_MS } from '../../proto/duration.ts';
import type { ClockGroup, Readiness, Start } from '../../proto/generated/messages.ts';

const LEAD_NS = 30 * NS_PER_MS;
/** The leader answers one follower at a time. */
const LEAD_PER_FOLLOWER_NS = NS_PER_MS;

export function leaderNowNs(): number {
  return performance.now() * NS_PER_MS;
}

/** How far apart any two clocks can be, when each is within its own error of a third. */
export function worstPairNs(errorsNs: readonly number[]): number {
  if (errorsNs.length < 2) return 0;
  const [worst = 0, next = 0] = [...errorsNs].sort((a, b) => b - a);
  return worst + next;
}

export interface StartInstant {
  epochMs: number;
  skewBoundNs: number;
  startFor(followerId: number): Start;
}

export function nameStartInstant(
  readiness: ReadonlyMap<number, Readiness>,
  clockGroups: readonly ClockGroup[],
): StartInstant {
  const errorsNs = [...readiness.values()].map(({ clockUncertaintyNs }) => clockUncertaintyNs);
  // An error is half a round trip, which is also how long the answer takes to get there.
  const leadNs = LEAD_NS + LEAD_PER_FOLLOWER_NS * readiness.size + 2 * worstPairNs(errorsNs);
  const startNs = leaderNowNs() + leadNs;
  const onClockOf = (followerId: number): number => startNs + (readiness.get(followerId)?.clockOffsetNs ?? 0);
  const referenceStartNs = Object.fromEntries(
    clockGroups.map(({ patternId, referenceId }) => [patternId, onClockOf(referenceId)]),
  );
  return {
    epochMs: Date.now() + leadNs / NS_PER_MS,
    skewBoundNs: worstPairNs(errorsNs),
    startFor: (followerId) => ({ startNs: onClockOf(followerId), referenceStartNs }),
  };
}
