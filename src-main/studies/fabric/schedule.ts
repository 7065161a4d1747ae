// Who meets whom, and when.
import { deriveSeed } from '../../../src-shared/common/seeds.ts';
import type { Direction } from '../../../src-shared/model/fabric/check.ts';

/** All pairs take n − 1 rounds, or n for an odd n. */
export function roundCountOf(size: number): number {
  return size < 2 ? 0 : size - 1 + (size % 2);
}

/** One round of disjoint pairs, by the circle method. The last place stays put, and with an odd number it is empty. */
export function circleRound(ids: readonly number[], round: number): Direction[] {
  const turning = roundCountOf(ids.length);
  return Array.from({ length: round < turning ? (turning + 1) / 2 : 0 }, (_pair, step) => ({
    from: ids[(round + step) % turning],
    to: ids[step === 0 ? turning : (round + turning - step) % turning],
  })).flatMap(({ from, to }) => (from === undefined || to === undefined ? [] : { from, to }));
}

/** Each with the next, from the first or from the second. Between them, the two make a chain or a ring. */
export function neighbourPairs<Item>(items: readonly Item[], start: 0 | 1): [Item, Item][] {
  const pairs: [Item, Item][] = [];
  for (let place = start; pairs.length < items.length >> 1; place += 2)
    pairs.push([items[place] as Item, items[(place + 1) % items.length] as Item]);
  return pairs;
}

/** Each sender to the receiver that is `by` places on. */
export function shifted(senders: readonly number[], receivers: readonly number[], by: number): Direction[] {
  return senders
    .slice(0, receivers.length)
    .map((from, place) => ({ from, to: receivers[(place + by) % receivers.length] as number }));
}

/** Lists of one length get the same order. */
export function shuffled(ids: readonly number[], seed: number): number[] {
  return [...ids.entries()].sort(([a], [b]) => deriveSeed(seed, a) - deriveSeed(seed, b)).map(([, id]) => id);
}
