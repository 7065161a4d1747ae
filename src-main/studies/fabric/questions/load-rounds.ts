// The rounds that load the uplinks: every port sends to one outside its group, and receives from another.
import { groupBy } from '../../../../src-shared/common/collections.ts';
import { listSome } from '../../../../src-shared/common/many-hosts.ts';
import type { CheckPath, Direction } from '../../../../src-shared/model/fabric/check.ts';
import { keyOf, reversed } from '../../../../src-shared/model/fabric/figures.ts';
import type { Study } from '../../study.ts';
import { shifted, shuffled } from '../schedule.ts';
import type { Breakage } from './broken.ts';
import type { Answer, Fabric } from './fabric.ts';
import { brokenSuspect } from './reach.ts';
import { namesOf } from './words.ts';

const QUICK_ROUNDS = 3;
/** With more groups than this, even a check of all pairs loads each with only a few others. */
const MOST_FULLY_PAIRED_GROUPS = 33;
const LEAST_UNGROUPED_PORTS = 4;

type Rail = Fabric['rails'][number];

export function groupCountOf({ members }: Fabric): number {
  return new Set(members.flatMap(({ group }) => group ?? [])).size;
}

/** Group by group, in an order that the seed gives. Where some hosts have groups, the others take no part. */
function inOrder(fabric: Fabric, { ids }: Rail, seed = fabric.draw()): number[][] {
  if (groupCountOf(fabric) === 0) return [fabric.usable(ids)];
  const grouped = fabric.usable(ids).filter((id) => fabric.port(id).group !== undefined);
  return [...groupBy(grouped, (id) => fabric.port(id).group).values()].map((own) => shuffled(own, seed));
}

/** `reach` runs from 0, the next group, to 1, the one before. */
function shiftAmong(groups: readonly number[][], reach: number): number {
  const count = groups.flat().length;
  const largest = groups.length > 1 ? Math.max(...groups.map(({ length }) => length)) : Math.ceil(count / 3);
  if (2 * largest >= count) return count >> 1;
  const steps = Math.max(1, groups.length - 2);
  return (
    largest + Math.round(((count - 2 * largest) * (groups.length > 1 ? Math.round(reach * steps) : reach)) / steps)
  );
}

export function withinRailsCount(fabric: Fabric, quick: boolean): number {
  const groups = groupCountOf(fabric);
  if (groups === 0) return fabric.rails.some(({ ids }) => ids.length >= LEAST_UNGROUPED_PORTS) ? QUICK_ROUNDS : 0;
  if (groups === 1) return 0;
  return quick || fabric.areGroupsInferred || groups > MOST_FULLY_PAIRED_GROUPS
    ? QUICK_ROUNDS
    : Math.max(QUICK_ROUNDS, groups - 1);
}

/** Without groups, partners are a third to two thirds of the list apart. */
export function withinRails(fabric: Fabric, reach: number): Direction[] {
  return fabric.rails.flatMap((rail) => {
    const groups = inOrder(fabric, rail);
    const ids = groups.flat();
    const paths = shifted(ids, ids, shiftAmong(groups, reach));
    return paths.filter((path) => path.from !== path.to && !fabric.isInOneGroup(path) && fabric.works(path));
  });
}

/** The sets of rails that are alike, and so may be routed to each other. */
export function likeRails(fabric: Fabric): Rail[][] {
  const kinds = groupBy(
    fabric.rails,
    ({ ids, ceilingGbps }) => `${fabric.port(ids[0] as number).network} ${ceilingGbps}`,
  );
  return [...kinds.values()];
}

export function acrossRailsCount(fabric: Fabric): number {
  return likeRails(fabric).some(({ length }) => length > 1) ? 2 : 0;
}

/** Always to another group, where there is one: a group's rails may share a switch. */
function acrossRails(fabric: Fabric, rails: readonly Rail[], step: 1 | -1): Direction[] {
  return rails.flatMap((rail, place) => {
    // Hosts are in one order on both rails, so that the shift gives none itself.
    const seed = fabric.draw();
    const [senders, receivers] = [rail, rails.at((place + step) % rails.length) as Rail].map((one) =>
      inOrder(fabric, one, seed),
    ) as [number[][], number[][]];
    return shifted(senders.flat(), receivers.flat(), shiftAmong(receivers, step === 1 ? 0 : 1)).filter(
      (path) =>
        fabric.hostOf(path.from) !== fabric.hostOf(path.to) && (receivers.length === 1 || !fabric.isInOneGroup(path)),
    );
  });
}

/** The rounds between rails that reach each other. Rails that do not may be so by design, and are no fault. */
export async function* routedRounds(fabric: Fabric, answer: Answer): Study<Direction[][]> {
  const sets = likeRails(fabric).filter(({ length }) => length > 1);
  const rounds = ([1, -1] as const).map((step) => sets.flatMap((rails) => acrossRails(fabric, rails, step)));
  const ordered = rounds.flat().map((path) => (path.from < path.to ? path : reversed(path)));
  const pairs = [...new Map(ordered.map((pair) => [keyOf(pair), pair])).values()];
  if (pairs.length === 0) return [];
  const broken = yield* fabric.bench.reach('Testing whether rails reach each other', pairs);
  const railsOf = ({ from, to }: Direction): string =>
    [from, to]
      .map((id) => fabric.port(id).rail)
      .sort((a, b) => a - b)
      .join(' and ');
  const tried = [...groupBy(pairs, railsOf)];
  const mostly = (state: CheckPath['state']): Set<string> => {
    const brokenOn = groupBy(
      broken.filter((path) => path.state === state),
      railsOf,
    );
    // Each pair is two paths, so this is more than half.
    return new Set(tried.flatMap(([rails, own]) => ((brokenOn.get(rails)?.length ?? 0) > own.length ? rails : [])));
  };
  // Where small messages arrive, the rails are routed, so the loss of full-size ones is a fault.
  const [apart, narrow] = [mostly('dead'), mostly('mtu')];
  if (apart.size > 0)
    answer.notes.push(
      `${apart.size === tried.length ? 'The rails' : `Rails ${listSome([...apart])}`} do not reach each other, so no traffic crossed between them.`,
    );
  if (apart.size > 0 && apart.size < tried.length)
    answer.leftOut.push(`the routes between rails ${listSome([...apart])} (not reachable)`);
  const isNarrow = (path: CheckPath): boolean => path.state === 'mtu' && narrow.has(railsOf(path));
  if (narrow.size > 0) {
    const breakage: Breakage = { symptom: 'mtu', follows: 'fabric', members: [], paths: broken.filter(isNarrow) };
    answer.suspects.push(brokenSuspect(breakage, `between rails ${listSome([...narrow])}`));
  }
  const faulty = broken.filter((path) => !apart.has(railsOf(path)) && !isNarrow(path));
  for (const [symptom, paths] of groupBy(faulty, ({ state }) => (state === 'mtu' ? 'mtu' : 'dead'))) {
    const ends = groupBy(
      paths.flatMap(({ from, to }) => [from, to]),
      (id) => id,
    );
    const most = Math.max(...[...ends.values()].map(({ length }) => length));
    const members = [...ends].filter(([, own]) => 2 * own.length > most).map(([id]) => id);
    const place = `between ${namesOf(fabric, members)} and other rails, which the rest do reach`;
    answer.suspects.push(brokenSuspect({ symptom, follows: 'host', members, paths }, place));
  }
  const dead = new Set(broken.map(keyOf));
  return rounds
    .map((paths) => paths.filter((path) => !apart.has(railsOf(path)) && !dead.has(keyOf(path))))
    .filter(({ length }) => length > 0);
}
