// Compares the followers' clocks with the leader's, and names one instant at which they all start.
import { setImmediate } from 'node:timers/promises';
import { NS_PER_MS } from '../../proto/duration.ts';
import type { ClockGroup, Start } from '../../proto/generated/messages.ts';

const READINGS = 4;
const LEAD_NS = 30 * NS_PER_MS;
/** The leader answers one follower at a time. */
const LEAD_PER_FOLLOWER_NS = NS_PER_MS;

/** Resolves to the time on a follower's clock. */
export type ClockReader = () => Promise<number>;

/** A follower's clock less the leader's, give or take the uncertainty. */
export interface ClockOffset {
  offsetNs: number;
  uncertaintyNs: number;
}

const nowNs = (): number => performance.now() * NS_PER_MS;

/** The follower reads its clock between our two readings, so half of the quickest round trip bounds the error. */
async function offsetOf(read: ClockReader): Promise<ClockOffset> {
  let best = { offsetNs: 0, uncertaintyNs: Number.POSITIVE_INFINITY };
  for (let reading = 0; reading < READINGS; reading++) {
    const askedNs = nowNs();
    const theirsNs = await read();
    const uncertaintyNs = (nowNs() - askedNs) / 2;
    if (uncertaintyNs < best.uncertaintyNs) best = { offsetNs: theirsNs - askedNs - uncertaintyNs, uncertaintyNs };
  }
  return best;
}

/** Call it just before the start: nobody is busy then, and clocks have no time to drift. */
export async function compareClocks(readers: ReadonlyMap<number, ClockReader>): Promise<Map<number, ClockOffset>> {
  const offsets: Promise<[number, ClockOffset]>[] = [];
  for (const [id, read] of readers) {
    offsets.push(offsetOf(read).then((offset) => [id, offset]));
    // Answers that waited in line here would look like long round trips.
    await setImmediate();
  }
  return new Map(await Promise.all(offsets));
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
  clocks: ReadonlyMap<number, ClockOffset>,
  clockGroups: readonly ClockGroup[],
): StartInstant {
  const skewBoundNs = worstPairNs([...clocks.values()].map(({ uncertaintyNs }) => uncertaintyNs));
  // An error is half a round trip, which is also how long the answer takes to get there.
  const leadNs = LEAD_NS + LEAD_PER_FOLLOWER_NS * clocks.size + 2 * skewBoundNs;
  const startNs = nowNs() + leadNs;
  const onClockOf = (followerId: number): number => startNs + (clocks.get(followerId)?.offsetNs ?? 0);
  const referenceStartNs = Object.fromEntries(
    clockGroups.map(({ patternId, referenceId }) => [patternId, onClockOf(referenceId)]),
  );
  return {
    epochMs: Date.now() + leadNs / NS_PER_MS,
    skewBoundNs,
    startFor: (followerId) => ({ startNs: onClockOf(followerId), referenceStartNs }),
  };
}
