// How many hosts or adapters had each value, when an acceptance took its inventory.
import { sumOf } from '../../common/collections.ts';
import { formatCount } from '../../common/units.ts';

/** The commonest first. Null counts those that do not show it. */
export type Tally = { value: string | null; count: number }[];

/** By item, such as `mtu` or `firmware of ConnectX-7 (MT_0000000838)`. */
export type Majority = Record<string, Tally>;

export function shownIn(tally: Tally = []): Tally {
  return tally.filter(({ value }) => value !== null);
}

/** The value of more than half of those that show one. A tie is no majority. */
export function usualIn(tally: Tally = []): string | undefined {
  const shown = shownIn(tally);
  const [first] = shown;
  return first && 2 * first.count > sumOf(shown, ({ count }) => count) ? (first.value ?? undefined) : undefined;
}

/** "4096 on 30, 1024 on 2". */
export function describeTally(tally: Tally = []): string {
  return tally.map(({ value, count }) => `${value ?? 'unreadable'} on ${formatCount(count)}`).join(', ');
}
