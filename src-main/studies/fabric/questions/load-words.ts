// The suspects of the load rounds.
import { groupBy, sumOf } from '../../../../src-shared/common/collections.ts';
import { listSome } from '../../../../src-shared/common/many-hosts.ts';
import { medianOf } from '../../../../src-shared/common/statistics.ts';
import { counted, formatGbps } from '../../../../src-shared/common/units.ts';
import type { Suspect } from '../../../../src-shared/model/fabric/check.ts';
import { percentOf } from '../../../../src-shared/model/fabric/figures.ts';
import { type Fabric, otherSide } from './fabric.ts';
import { AFTER_HASHING, type Leaf, leavesOf, type Shortfall, type Uplinks } from './leaves.ts';
import type { LowPorts } from './load.ts';
import { flowOnly } from './retests.ts';
import type { ThinUplink } from './thin-uplinks.ts';
import { hostNamesOf, measuresOf, onRail } from './words.ts';

const UPLINKS =
  'Its ports are sound, so look at the uplinks of its switch, and not at the hosts: their number, rate and error counters.';
const EITHER =
  'Look at the uplinks of both switches. A third group, or routes between the rails, would show which is at fault.';
const ABOUT = { question: 'load', symptom: 'slow', follows: 'group' } as const;

function nameOf(fabric: Fabric, { group, rail, ids }: Leaf): string {
  if (group === undefined) return `rail ${rail}`;
  return `${group}${onRail(fabric, rail)}${fabric.areGroupsInferred ? ` (inferred: ${hostNamesOf(fabric, ids)})` : ''}`;
}

function subjectOf(
  fabric: Fabric,
  leaves: readonly Leaf[],
): Pick<Suspect, 'members' | 'group' | 'rail' | 'isInferred'> {
  const only = <Value>(values: Value[]): Value | undefined => (new Set(values).size === 1 ? values[0] : undefined);
  return {
    members: leaves.flatMap(({ ids }) => ids),
    group: only(leaves.map(({ group }) => group)),
    rail: only(leaves.map(({ rail }) => rail)),
    ...(fabric.areGroupsInferred && { isInferred: true }),
  };
}

/** `sound` are its partners' uplinks that carried their load with others. */
function shortOf(
  fabric: Fabric,
  leaves: readonly Leaf[],
  parts: readonly Shortfall[],
  sound: readonly Uplinks[],
): Suspect {
  const worst = parts.toSorted(
    (a, b) => a.carriedGbps / a.expectedGbps - b.carriedGbps / b.expectedGbps,
  )[0] as Shortfall;
  const names = leaves.map((leaf) => nameOf(fabric, leaf));
  const share = percentOf(worst.carriedGbps, worst.expectedGbps);
  const control = sound.length > 0 ? medianOf(sound.map(({ carriedGbps }) => carriedGbps)) : null;
  const partners = listSome([...new Set(sound.map(({ leaf }) => nameOf(fabric, leaf)))]);
  return {
    ...ABOUT,
    ...subjectOf(fabric, leaves),
    headline:
      leaves.length > 1
        ? `The uplinks between ${listSome(names).replace(/, (?!.*, )/, ' and ')} carry only ${share} of what they should.`
        : `The uplinks of ${names[0]} carry only ${share} of what they should.`,
    evidence: [
      ...parts
        .slice(0, 4)
        .map(
          ({ leaf, side, carriedGbps, offeredGbps, expectedGbps, roundCount }) =>
            `${side === 'from' ? 'Out of' : 'Into'} ${leaves.length > 1 ? nameOf(fabric, leaf) : 'it'}, in the best of ${counted(roundCount, 'round')}: ${formatGbps(carriedGbps)} of the ${formatGbps(offeredGbps)} that its hosts offered, where ${formatGbps(expectedGbps)} was expected.`,
        ),
      ...(control === null ? [] : [`Its partners (${partners}) carried ${formatGbps(control)} with others.`]),
    ],
    remedy: leaves.length > 1 ? EITHER : UPLINKS,
    figures: { expected: worst.expectedGbps, measured: worst.carriedGbps, control },
    flows: worst.flows.map(flowOnly),
    retests: [],
  };
}

function thinOf(fabric: Fabric, leaves: readonly Leaf[], { slow }: ThinUplink): Suspect {
  const names = leaves.map((leaf) => nameOf(fabric, leaf));
  const [measured, control] = [medianOf(slow.map((one) => one.measured)), medianOf(slow.map((one) => one.control))];
  return {
    ...ABOUT,
    ...subjectOf(fabric, leaves),
    headline: `One uplink ${leaves.length > 1 ? `between ${names.join(' and ')}` : `of ${names[0]}`} is slow: the flows that take it get ${percentOf(measured, control)} of what others do.`,
    evidence: [
      `${counted(slow.length, 'QP')} that stood out under load gave ${formatGbps(measured)} alone, twice, with the same flow label. Other labels between the same switches gave ${formatGbps(control)}.`,
    ],
    remedy:
      leaves.length > 1
        ? EITHER
        : `${UPLINKS} While one of the flows runs, the switch's counters show which uplink it takes.`,
    ...measuresOf(control, slow),
  };
}

export function leafSuspects(
  fabric: Fabric,
  all: readonly Uplinks[],
  low: readonly Shortfall[],
  thin: readonly ThinUplink[],
): Suspect[] {
  const leaves = leavesOf(fabric);
  const lowKeys = new Set(low.map(({ leaf, side }) => `${leaf.key} ${side}`));
  const soundPartnersOf = ({ partners, side }: Shortfall): Uplinks[] =>
    all.filter(
      (one) =>
        one.side === otherSide(side) && partners.has(one.leaf.key) && !lowKeys.has(`${one.leaf.key} ${one.side}`),
    );
  const blamed = groupBy(
    low.filter((one) => soundPartnersOf(one).length > 0),
    ({ leaf }) => leaf.key,
  );
  // One whose partners are all low was only held back by them, if they are blamed. Otherwise either end may be at fault.
  const tied = low.filter(
    ({ leaf, partners }) => !blamed.has(leaf.key) && [...partners].some((key) => !blamed.has(key)),
  );
  const found = new Map<string, Suspect>();
  for (const [key, parts] of blamed)
    found.set(key, shortOf(fabric, [parts[0].leaf], parts, parts.flatMap(soundPartnersOf)));
  for (const parts of groupBy(tied, ({ leaf }) => leaf.rail).values()) {
    const keys = [...new Set(parts.map(({ leaf }) => leaf.key))].sort();
    found.set(
      keys.join('\n'),
      shortOf(
        fabric,
        keys.map((key) => leaves.get(key) as Leaf),
        parts,
        [],
      ),
    );
  }
  for (const one of thin) {
    const keys = one.leaves.some((key) => blamed.has(key))
      ? one.leaves.filter((key) => blamed.has(key)).slice(0, 1)
      : one.leaves.toSorted();
    const [own, earlier] = [
      thinOf(
        fabric,
        keys.map((key) => leaves.get(key) as Leaf),
        one,
      ),
      found.get(keys.join('\n')),
    ];
    found.set(keys.join('\n'), earlier ? { ...own, evidence: [...own.evidence, ...earlier.evidence] } : own);
  }
  return [...found.values()];
}

export function unlistedGroup(fabric: Fabric, { ids, flows, share, usualShare }: LowPorts): Suspect {
  const { rail } = fabric.port(ids[0] as number);
  const offeredGbps = sumOf(ids, (id) => fabric.standardOf(id) ?? 0);
  return {
    ...ABOUT,
    members: ids,
    rail,
    isInferred: true,
    headline: `Traffic under load is slow between a group${onRail(fabric, rail)} (inferred: ${hostNamesOf(fabric, ids)}) and the rest.`,
    evidence: [
      `Their ports are sound. With every port busy, they carried at best ${percentOf(share, 1)} of that, whoever their partners were, and the others ${percentOf(usualShare, 1)}.`,
    ],
    remedy:
      'See whether they share a switch, and look at its uplinks. A rack column in the host list lets the check compare groups.',
    figures: { expected: usualShare * offeredGbps, measured: share * offeredGbps, control: null },
    flows: flows.map(flowOnly),
    retests: [],
  };
}

export function oversubscribed(share: number, stated: number): Suspect {
  return {
    ...ABOUT,
    follows: 'fabric',
    members: [],
    headline: `The fabric carries ${percentOf(share, 1)} of line rate between groups, too little for the stated ${stated}:1.`,
    evidence: [
      `${stated}:1 allows ${percentOf(1, stated)}. Flows collide on the uplinks by chance, so ${percentOf(AFTER_HASHING, stated)} would have passed.`,
    ],
    remedy:
      'No one group is to blame. Look at the number and rate of the uplinks, at the spines, and at how the switches spread flows.',
    retests: [],
  };
}
