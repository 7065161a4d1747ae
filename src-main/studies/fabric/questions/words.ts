// What the questions' findings have in common, in plain words.
import { listSome } from '../../../../src-shared/common/many-hosts.ts';
import { formatGbps } from '../../../../src-shared/common/units.ts';
import type { Metric, Suspect } from '../../../../src-shared/model/fabric/check.ts';
import { formatFigure, percentOf } from '../../../../src-shared/model/fabric/figures.ts';
import type { Fabric } from './fabric.ts';
import type { Settled } from './retests.ts';

export const PORT_REMEDY = "Look at this host's cable, switch port, adapter and PCIe slot, and swap one at a time.";
export const PATH_REMEDY = 'Look at the switches and links between them, and at the route that this pair takes.';

export function namesOf(fabric: Fabric, ids: readonly number[]): string {
  return listSome(ids.map((id) => fabric.port(id).alias));
}

export function hostNamesOf(fabric: Fabric, ids: readonly number[]): string {
  return listSome([...new Set(ids.map((id) => fabric.hostOf(id)))]);
}

/** Empty unless there are several rails. */
export function onRail(fabric: Fabric, rail: number): string {
  return fabric.rails.length > 1 ? ` on rail ${rail}` : '';
}

/** Reads on from "the path" or "the paths". */
export function placeOf(fabric: Fabric, { follows, members }: Pick<Suspect, 'follows' | 'members'>): string {
  const [first, second] = members.map((id) => fabric.port(id).alias);
  return {
    sending: `from ${first}`,
    receiving: `to ${first}`,
    host: `to and from ${first}`,
    direction: `from ${first} to ${second}`,
    pair: `between ${first} and ${second}`,
    group: `between a group (${namesOf(fabric, members)}) and the rest`,
    fabric: 'between all hosts',
  }[follows];
}

/** Of a port or a path that a retest has confirmed. */
export function describeRetests(fabric: Fabric, members: readonly number[], metric: Metric, settled: Settled): string {
  const { measured, control, retests } = settled;
  const own = retests.filter(({ role }) => role === 'suspect');
  const partners = [...new Set(own.flatMap(({ from, to }) => [from, to]))].filter((id) => !members.includes(id));
  const { ceilingGbps, ids } = fabric.railOf(members[0] as number);
  const share =
    metric === 'bandwidth' ? `${percentOf(measured, control)} of` : `${(measured / control).toFixed(1)} times`;
  const controls =
    partners.length > 0
      ? 'sound ports gave with the same partners'
      : ids.length > 2
        ? 'its ends gave with other partners'
        : 'the other direction gave';
  const allowed =
    metric === 'bandwidth' && ceilingGbps
      ? `, and ${percentOf(measured, ceilingGbps)} of the ${formatGbps(ceilingGbps)} that the usual link allows`
      : '';
  return `Retested alone ${own.length} times${partners.length > 0 ? `, with ${namesOf(fabric, partners)}` : ''}: ${formatFigure(measured, metric)}. That is ${share} the ${formatFigure(control, metric)} that ${controls}${allowed}.`;
}

/** The figures of a suspect, from the worst of its retests. */
export function measuresOf(expected: number, all: readonly Settled[]): Pick<Suspect, 'figures' | 'flows' | 'retests'> {
  const [{ measured, control }] = all.toSorted((a, b) => a.measured - b.measured) as [Settled];
  return {
    figures: { expected, measured, control },
    flows: all.flatMap(({ flows }) => flows),
    retests: all.flatMap(({ retests }) => retests),
  };
}
