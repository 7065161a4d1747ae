// Compares the followers' clocks with the leader's, and names one instant at which they all start.
import { setImmediate } from 'node:timers/promises';
import { NS_PER_MS } from '../../src-shared/common/duration.ts';
import type { ClockGroup, Start } from '../../src-shared/wire/generated/messages.ts';

const ROUNDS = 4;
/** Only the worst clocks decide the skew, so each round reads the worst quarter of the last, or this many. */
const LEAST_READ_AGAIN = 64;
const LEAD_NS = 60 * NS_PER_MS;

/** Resolves to the time on a follower's clock. */
export type ClockReader = () => Promise<number>;

/** A follower's clock less the leader's, give or take the uncertainty. */
export interface ClockOffset {
  offsetNs: number;
  uncertaintyNs: number;
}

export interface Comparison {
  clocks: Map<number, ClockOffset>;
  tookNs: number;
}

const nowNs = (): number => performance.now() * NS_PER_MS;

/** The follower reads its clock between our two readings, so half of the round trip bounds the error. */
async function offsetOf(read: ClockReader): Promise<ClockOffset> {
  const askedNs = nowNs();
  const theirsNs = await read();
  const uncertaintyNs = (nowNs() - askedNs) / 2;
  return { offsetNs: theirsNs - askedNs - uncertaintyNs, uncertaintyNs };
}

/** Call it just before the start: nobody is busy then, and clocks have no time to drift. */
export async function compareClocks(readers: ReadonlyMap<number, ClockReader>): Promise<Comparison> {
  const beganNs = nowNs();
  const best = new Map<number, ClockOffset>();
  const errorOf = (id: number): number => best.get(id)?.uncertaintyNs ?? Number.MAX_VALUE;
  for (let round = 0; round < ROUNDS; round++) {
    const worstFirst = [...readers].sort(([a], [b]) => errorOf(b) - errorOf(a));
    const readings: Promise<unknown>[] = [];
    for (const [id, read] of worstFirst.slice(0, Math.max(LEAST_READ_AGAIN, readers.size / 4 ** round))) {
      readings.push(offsetOf(read).then((offset) => offset.uncertaintyNs < errorOf(id) && best.set(id, offset)));
      // Answers that waited in line here would look like long round trips.
      await setImmediate();
    }
    await Promise.all(readings);
  }
  return { clocks: best, tookNs: nowNs() - beganNs };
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

export function nameStartInstant({ clocks, tookNs }: Comparison, clockGroups: readonly ClockGroup[]): StartInstant {
  const skewBoundNs = worstPairNs([...clocks.values()].map(({ uncertaintyNs }) => uncertaintyNs));
  // Telling everyone is about as much work as comparing their clocks was, whatever the group, the link and the load.
  const leadNs = LEAD_NS + 1.5 * tookNs;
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
