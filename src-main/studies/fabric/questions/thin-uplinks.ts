// Finds one bad uplink among many. It hardly lowers a leaf's sum, but the QPs that hash to it are the slowest under
// load, and stay slow alone with the same flow label.
import { entryOf, groupBy } from '../../../../src-shared/common/collections.ts';
import { medianOf } from '../../../../src-shared/common/statistics.ts';
import type { Flow } from '../../../../src-shared/model/fabric/check.ts';
import { flowLabelAt } from '../../../../src-shared/rdma/traffic/flow-labels.ts';
import type { Study } from '../../study.ts';
import { type Fabric, SIDES } from './fabric.ts';
import type { LoadedFlow } from './leaves.ts';
import { retestOf, type Settled, sparsely, type Trial } from './retests.ts';

/** Of the median QP of its leaf in the same round. */
const SLOW_UNDER_LOAD = 0.6;
/** Of what other labels give. */
const SLOW_ALONE = 0.7;
const TRIED_WITH_OTHER_LEAVES = 3;
const MOST_PASSES = 3;
const RETESTING = { activity: 'Retesting single flow labels', metric: 'bandwidth' } as const;

/** One QP of a load round. */
interface Candidate extends Flow {
  share: number;
  leaves: [string, string];
}

export interface ThinUplink {
  /** Two where the measurements cannot tell which end of a route is at fault. */
  leaves: string[];
  slow: Settled[];
}

/** The slowest first. Those of slow ports say nothing of an uplink. */
function candidatesIn(fabric: Fabric, rounds: readonly LoadedFlow[][]): Candidate[] {
  const candidates = rounds.flatMap((round) => {
    const flows = round.filter(
      (flow) =>
        fabric.leafOf(flow.from) !== fabric.leafOf(flow.to) &&
        !SIDES.some((side) => fabric.slowAlone[side].has(flow[side])),
    );
    return [...groupBy(flows, ({ from }) => fabric.leafOf(from)).values()].flatMap((own) => {
      const usual = medianOf(own.flatMap(({ queuePairGbps = [] }) => queuePairGbps));
      return own.flatMap(({ from, to, label, queuePairGbps = [] }) =>
        queuePairGbps.flatMap((gbps, index): Candidate | [] => {
          if (gbps >= SLOW_UNDER_LOAD * usual) return [];
          const leaves: Candidate['leaves'] = [fabric.leafOf(from), fabric.leafOf(to)];
          return { from, to, queuePairs: 1, label: flowLabelAt(label, index), share: gbps / usual, leaves };
        }),
      );
    });
  });
  return candidates.sort((a, b) => a.share - b.share);
}

/** The controls have other labels, and one has other hosts too, since InfiniBand routes by the destination alone. */
function* retest(fabric: Fabric, { from, to, label }: Candidate): Trial<Settled | undefined> {
  const flow = { from, to, label, queuePairs: 1 };
  const cables = Math.max(fabric.port(from).cables ?? 1, fabric.port(to).cables ?? 1);
  const own = yield [flow];
  if ((own[0]?.figure ?? Number.POSITIVE_INFINITY) >= (SLOW_ALONE * (fabric.standardOf(from) ?? 0)) / cables)
    return undefined;
  const beside = fabric
    .usable(fabric.railOf(to).ids)
    .find((id) => id !== to && fabric.leafOf(id) === fabric.leafOf(to) && fabric.hostOf(id) !== fabric.hostOf(from));
  const controls: typeof own = [];
  const best = (flows: typeof own): number => Math.max(0, ...flows.map(({ figure }) => figure ?? 0));
  for (const other of [to, beside ?? to, to, to]) {
    if (best(own) < SLOW_ALONE * best(controls)) break;
    controls.push(...(yield [{ ...fabric.flow({ from, to: other }), queuePairs: 1 }]));
  }
  if (best(own) < SLOW_ALONE * best(controls)) own.push(...(yield [flow]));
  if (own.some(({ figure }) => figure === null) || best(own) >= SLOW_ALONE * best(controls)) return undefined;
  const retests = [
    ...own.map((one) => retestOf(one, 'suspect', 'bandwidth')),
    ...controls.map((one) => retestOf(one, 'control', 'bandwidth')),
  ];
  return { outcome: 'confirmed', measured: best(own), control: best(controls), retests, flows: [flow] };
}

/** `short` are the leaves that are known to carry too little, and so may lack the very uplink that is sought. */
export async function* findThinUplinks(
  fabric: Fabric,
  rounds: readonly LoadedFlow[][],
  short: ReadonlySet<string>,
): Study<ThinUplink[]> {
  const results = new Map<Candidate, Settled | undefined>();
  async function* confirm(wanted: readonly Candidate[]): Study<Candidate[]> {
    const fresh = [...new Set(wanted)].filter((one) => !results.has(one));
    const settled = yield* sparsely(
      fabric,
      RETESTING,
      fresh.map((one) => retest(fabric, one)),
    );
    for (const [index, one] of fresh.entries()) results.set(one, settled[index]);
    return [...new Set(wanted)].filter((one) => results.get(one));
  }
  const partners = new Map<string, Set<string>>();
  for (const flow of rounds.flat()) {
    const [from, to] = [fabric.leafOf(flow.from), fabric.leafOf(flow.to)];
    entryOf(partners, from, () => new Set()).add(to);
    entryOf(partners, to, () => new Set()).add(from);
  }
  const found: ThinUplink[] = [];
  let candidates = candidatesIn(fabric, rounds);
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    const byLeaf = groupBy(
      candidates.flatMap((one) => one.leaves.map((leaf) => ({ leaf, one }))),
      ({ leaf }) => leaf,
    );
    const leads = yield* confirm([...byLeaf.values()].map(([{ one }]) => one));
    if (leads.length === 0) break;
    // The end that is at fault is slow with other leaves too.
    const further = leads.flatMap(({ leaves }) =>
      leaves.flatMap((leaf) =>
        (byLeaf.get(leaf) ?? [])
          .map(({ one }) => one)
          .filter((one) => !leaves.every((end) => one.leaves.includes(end)))
          .slice(0, TRIED_WITH_OTHER_LEAVES),
      ),
    );
    let slow = yield* confirm([...leads, ...further]);
    while (slow.length > 0) {
      const leaves = culpritsOf(slow, (leaf, other) =>
        [...(partners.get(leaf) ?? [])].some((one) => one !== other && one !== leaf && !short.has(one)),
      );
      const isExplained = (one: Candidate): boolean => leaves.some((leaf) => one.leaves.includes(leaf));
      found.push({ leaves, slow: slow.filter(isExplained).map((one) => results.get(one) as Settled) });
      slow = slow.filter((one) => !isExplained(one));
      candidates = candidates.filter((one) => !isExplained(one));
    }
  }
  return found;
}

/** The leaf that slow flows join to most others. If they join only two, it is the one that no third has cleared. */
function culpritsOf(slow: readonly Candidate[], isCleared: (leaf: string, other: string) => boolean): string[] {
  const ends = slow.flatMap(({ leaves: [a, b] }) => [[a, b] as const, [b, a] as const]);
  const [[leaf, others]] = [...groupBy(ends, ([end]) => end)]
    .map(([end, own]) => [end, [...new Set(own.map(([, other]) => other))]] as const)
    .sort(([, a], [, b]) => b.length - a.length) as [readonly [string, [string, ...string[]]]];
  if (others.length > 1) return [leaf];
  const uncleared = [[leaf, others[0]] as const, [others[0], leaf] as const].filter(
    ([end, other]) => !isCleared(end, other),
  );
  return uncleared.length === 1 ? uncleared.map(([end]) => end) : [leaf, others[0]];
}
