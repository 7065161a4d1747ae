// Does every port reach every other of its rail, with a small message and with a full-size one?
import { groupBy } from '../../../../src-shared/common/collections.ts';
import { counted } from '../../../../src-shared/common/units.ts';
import type { Direction, Suspect } from '../../../../src-shared/model/fabric/check.ts';
import type { Study } from '../../study.ts';
import { type Breakage, breakagesOn } from './broken.ts';
import { type Fabric, SIDES } from './fabric.ts';
import { onRail, placeOf } from './words.ts';

/** The leader passes on the attributes of every QP of a round, so this bounds its memory. */
const MOST_QUEUE_PAIRS = 131_072;
/** A fabric that is broken all over would otherwise keep millions of like messages. */
const MOST_ERRORS_KEPT = 10_000;

const remedies: Record<Breakage['symptom'], string> = {
  dead: 'Check addresses, routes, VLANs or partitions, and firewalls on the way, and then the cabling.',
  mtu: 'Raise the MTU on the switches and routers on the way, or run with a smaller one (--mtu, or MTU on the Hosts screen).',
  fails: 'Look for packet loss on the way: error counters, flow control, and a bad cable or transceiver.',
};

/** A round pairs each port with those that are so many places before and after it. */
function slicesOf({ members, rails }: Fabric): { count: number; width: number } {
  const width = Math.max(1, Math.floor(MOST_QUEUE_PAIRS / (2 * members.length)));
  return { width, count: Math.ceil(Math.max(...rails.map(({ ids }) => ids.length >> 1)) / width) };
}

export const reachRoundCount = (fabric: Fabric): number => slicesOf(fabric).count;

/** Only the pairs with a port that has not been tested. */
export async function* testReach(fabric: Fabric): Study<void> {
  const { bench, members, rails } = fabric;
  const { count, width } = slicesOf(fabric);
  const lossesBefore = members.map((_member, id) => (bench.has(id) ? bench.lossesOf(id) : -1));
  for (let slice = 0; slice < count; slice++) {
    const pairs: Direction[] = [];
    for (const { ids } of rails) {
      for (let by = 1 + slice * width; by <= Math.min((slice + 1) * width, ids.length / 2); by++) {
        for (const [place, from] of ids.slice(0, 2 * by === ids.length ? by : undefined).entries()) {
          const to = ids[(place + by) % ids.length] as number;
          if (!fabric.port(from).reachTested || !fabric.port(to).reachTested) pairs.push({ from, to });
        }
      }
    }
    const activity = `Testing that every pair is reachable${count > 1 ? `, part ${slice + 1} of ${count}` : ''}`;
    for (const { state, error, ...path } of pairs.length > 0 ? yield* bench.reach(activity, pairs) : [])
      fabric.note(path, { state, error: fabric.paths.length < MOST_ERRORS_KEPT ? error : null });
    await fabric.keepPaths();
  }
  for (const [id, member] of members.entries()) member.reachTested ||= bench.lossesOf(id) === lossesBefore[id];
  const broken = fabric.paths.filter(({ state }) => state !== 'ok');
  const [out, into] = SIDES.map((side) => groupBy(broken, (path) => path[side]));
  for (const { ids } of rails) {
    const partners = ids.filter((id) => fabric.port(id).reachTested).length - 1;
    for (const id of ids)
      if ([out, into].every((paths) => (paths?.get(id)?.length ?? 0) >= Math.max(1, partners))) fabric.cutOff.add(id);
  }
}

export function brokenSuspect({ symptom, follows, members, paths }: Breakage, place: string): Suspect {
  const headline = {
    dead: `Nothing gets through ${place}.`,
    mtu: `The MTU is too small ${place}: small messages arrive, and full-size ones do not.`,
    fails: `Traffic ${place} fails under load, although single messages arrive.`,
  }[symptom];
  const error = paths.find((path) => path.error)?.error;
  const evidence = [
    `${counted(paths.length, 'direction')} failed, and failed again when retested.`,
    ...(error ? [error] : []),
  ];
  return { question: 'reach', symptom, follows, members, headline, evidence, remedy: remedies[symptom], retests: [] };
}

/** What the broken paths have in common. Any round can add to them, so this is asked last. */
export function brokenSuspects(fabric: Fabric): Suspect[] {
  const pathsOn = groupBy(fabric.paths, ({ from }) => fabric.port(from).rail);
  return fabric.rails.flatMap(({ number, ids }) =>
    breakagesOn(
      pathsOn.get(number) ?? [],
      ids.filter((id) => fabric.port(id).reachTested),
    ).map((breakage) => ({
      ...brokenSuspect(
        breakage,
        placeOf(fabric, breakage) + (breakage.follows === 'fabric' ? onRail(fabric, number) : ''),
      ),
      rail: number,
    })),
  );
}
