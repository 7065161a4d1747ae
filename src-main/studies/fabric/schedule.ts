// Who meets whom, and when.
import type { Direction } from '../../../src-shared/model/fabric/check.ts';

const QUICK_ROUNDS = 3;

/**
 * Rounds of disjoint pairs, by the circle method. All of them hold every pair once: n − 1 rounds, or n for an
 * odd n. A quick check takes a few from around the circle, so that each member meets near and far ones.
 */
export function roundsOf(ids: readonly number[], quick: boolean): Direction[][] {
  if (ids.length < 2) return [];
  // The last place stays put. With an odd number it is empty, and whoever meets it rests.
  const turning = ids.length - 1 + (ids.length % 2);
  const count = quick ? Math.min(QUICK_ROUNDS, turning) : turning;
  return Array.from({ length: count }, (_, index) => {
    const round = Math.floor((index * turning) / count);
    return Array.from({ length: (turning + 1) / 2 }, (_pair, step) => ({
      from: ids[(round + step) % turning],
      to: ids[step === 0 ? turning : (round + turning - step) % turning],
    })).flatMap(({ from, to }) => (from === undefined || to === undefined ? [] : { from, to }));
  });
}
