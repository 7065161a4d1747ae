// What sets a suspect apart from the rest of its rail, besides its figures.

import { groupBy } from '../../../src-shared/common/collections.ts';
import { medianOf } from '../../../src-shared/common/statistics.ts';
import { formatCount } from '../../../src-shared/common/units.ts';
import type { CheckMember } from '../../../src-shared/model/fabric/check.ts';
import { describeMoved, TRANSMIT_WAITS } from '../../../src-shared/model/probes/counters.ts';

const MOST_COUNTERS = 6;
/** Pauses, marks and retransmits rise on every host under full load. */
const NOTABLE_FACTOR = 3;

function oddFacts(member: CheckMember, others: readonly CheckMember[]): string[] {
  return Object.entries(member.facts).flatMap(([name, value]) => {
    const theirs = others.flatMap(({ facts }) => facts[name] ?? []);
    const [usual] = [...groupBy(theirs, String).values()].sort((a, b) => b.length - a.length);
    if (!usual || usual[0] === value || usual.length <= theirs.length / 2) return [];
    const whose =
      usual.length < others.length
        ? `${usual.length} of the ${others.length} others have`
        : others.length > 1
          ? 'the others have'
          : `${others[0]?.alias} has`;
    return `${member.alias} differs in ${name}: ${value}, where ${whose} ${usual[0]}.`;
  });
}

function risenCounters({ alias, errorCounters }: CheckMember, others: readonly CheckMember[], when: string): string[] {
  const lines = (errorCounters ?? []).flatMap((moved) => {
    const theirs = others.flatMap(({ errorCounters: own }) =>
      own ? (own.find(({ counter }) => counter === moved.counter)?.rise ?? 0) : [],
    );
    // The others' is not kept, since it rises on every port.
    if (moved.counter === TRANSMIT_WAITS)
      return `${alias} waited for credit far longer than the others: ${describeMoved(moved)}.`;
    const middle = theirs.length > 0 ? medianOf(theirs) : 0;
    if (!moved.atLeast && moved.rise <= NOTABLE_FACTOR * middle) return [];
    const usual = theirs.length > 0 ? ` (others' median +${formatCount(Math.round(middle))})` : '';
    return `Error counter on ${alias}${when}: ${describeMoved(moved)}${usual}.`;
  });
  return lines.slice(0, MOST_COUNTERS);
}

/** `when` says when the counters were read, if they go on counting. */
export function whatSetsApart(suspects: readonly CheckMember[], rail: readonly CheckMember[], when = ''): string[] {
  const lines = suspects.flatMap((member) => {
    const others = rail.filter((other) => other !== member && other.rail === member.rail);
    return [...oddFacts(member, others), ...risenCounters(member, others, when)];
  });
  if (lines.length > 0 || suspects.length !== 1) return lines;
  return [`Nothing in its inventory${suspects[0]?.errorCounters ? ' or its error counters' : ''} sets it apart.`];
}
