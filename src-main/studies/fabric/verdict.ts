// The questions' answers as one verdict, which says in its headline what it does not cover.

import { groupBy } from '../../../src-shared/common/collections.ts';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { medianOf } from '../../../src-shared/common/statistics.ts';
import { counted, formatCount, formatGbps, formatNs } from '../../../src-shared/common/units.ts';
import type { CheckMember, FabricCheck, FabricVerdict, Suspect } from '../../../src-shared/model/fabric/check.ts';
import { coverageOf, untestedOf } from '../../../src-shared/model/fabric/coverage.ts';
import { percentOf, railsIn } from '../../../src-shared/model/fabric/figures.ts';
import { TCP_DEVICE } from '../../../src-shared/model/hosts/inventory.ts';
import { isDoubt } from '../../../src-shared/model/probes/port-checks.ts';
import { leftOutOf } from '../../../src-shared/presentation/standing.ts';
import { countPorts } from '../../../src-shared/rdma/topology/left-out.ts';
import { whatSetsApart } from './evidence.ts';
import type { Answer } from './questions/fabric.ts';

const MOST_FLOWS_TOLD = 4;
const LONGEST_CAUSE = 120;

export type Judged = Pick<
  FabricCheck,
  'members' | 'paths' | 'pathCount' | 'quick' | 'state' | 'problems' | 'warnings' | 'rails' | 'load'
>;

function describeFlows({ flows = [], symptom }: Suspect, members: readonly CheckMember[]): string[] {
  const told = flows.slice(0, MOST_FLOWS_TOLD).map(({ from, to, queuePairs, label }) => {
    const labels =
      queuePairs > 1 && symptom === 'slow' ? `${queuePairs} QPs from flow label ${label}` : `flow label ${label}`;
    return `${members[from]?.alias} to ${members[to]?.alias}${members[from]?.device === TCP_DEVICE ? '' : ` (${labels})`}`;
  });
  const more = flows.length > told.length ? `, and ${flows.length - told.length} more in the JSON` : '';
  return told.length > 0 ? [`Flows that reproduce it: ${told.join(', ')}${more}.`] : [];
}

/** Adds what its inventory and counters say, which are known only at the end, and its flows. */
export function withEvidence(suspect: Suspect, members: readonly CheckMember[], when?: string): Suspect {
  const own =
    suspect.follows === 'group' || suspect.members.length > 2 ? [] : suspect.members.flatMap((id) => members[id] ?? []);
  const peers = members.filter(({ rail }) => own.some((one) => one.rail === rail));
  return {
    ...suspect,
    evidence: [...suspect.evidence, ...whatSetsApart(own, peers, when), ...describeFlows(suspect, members)],
  };
}

/** "392 Gb/s", or "380 Gb/s to 392 Gb/s". */
function span(values: readonly number[], format: (value: number) => string): string {
  return [...new Set([Math.min(...values), Math.max(...values)].map(format))].join(' to ');
}

function notesOn({ members, rails = [], load, quick }: Judged): string[] {
  const ceilings = new Map(railsIn({ members, paths: [] }).map(({ number, ceilingGbps }) => [number, ceilingGbps]));
  const known = rails.flatMap(({ rail, soundGbps }) => (soundGbps === null ? [] : { rail, soundGbps }));
  const ofPorts = [...groupBy(known, ({ rail }) => ceilings.get(rail))].map(([ceilingGbps, same]) => {
    const which =
      same.length < known.length
        ? ` on rail ${listSome(
            same.map(({ rail }) => String(rail)),
            8,
          )}`
        : '';
    const figures = same.map(({ soundGbps }) => soundGbps);
    const latencies = members.flatMap(
      ({ rail, figures: own }) => (same.some((one) => one.rail === rail) && own?.latencyNs) || [],
    );
    const share = ceilingGbps
      ? ` (${percentOf(medianOf(figures), ceilingGbps)} of the ${formatGbps(ceilingGbps)} that the links allow)`
      : '';
    const latency = latencies.length > 0 ? `, with half a round trip of ${formatNs(medianOf(latencies))}` : '';
    const basis = ceilingGbps ? '' : ' No link rate applies, so ports were compared only with each other.';
    return `A sound port${which} carries ${span(figures, formatGbps)}${share}${latency}.${basis}`;
  });
  const shares = (name: 'bisectionShare' | 'crossRailShare'): string | undefined => {
    const all = load?.rails.flatMap((rail) => rail[name] ?? []) ?? [];
    return all.length > 0 ? span(all, (share) => percentOf(share, 1)) : undefined;
  };
  const [bisection, crossing] = [shares('bisectionShare'), shares('crossRailShare')];
  const isContended = load?.rails.some(({ bisectionShare }) => (bisectionShare ?? 1) < 0.8);
  return [
    ...ofPorts,
    ...(bisection
      ? [`Bisection: with every port sending across the fabric, it carries ${bisection} of line rate.`]
      : []),
    ...(crossing ? [`From each rail to another, it carries ${crossing} of line rate.`] : []),
    ...(isContended && !quick
      ? ['Paths between groups shared their uplinks, so one that is slow by less than that does not stand out.']
      : []),
  ];
}

/** Such as "2 hosts could not be tested (gpu07: does not answer)". */
function describeUntested(check: Judged): string | undefined {
  const untested = untestedOf(check);
  const [first] = untested;
  if (!first) return undefined;
  const portsOn = groupBy(check.members, ({ host }) => host);
  const byHost = [...groupBy(untested, ({ host }) => host)];
  const isWhole = ([host, own]: (typeof byHost)[number]): boolean =>
    own.filter(({ memberId }) => memberId !== undefined).length >= (portsOn.get(host)?.length ?? 0);
  const [hosts, ports] = [byHost.filter(isWhole), byHost.filter((one) => !isWhole(one)).flatMap(([, own]) => own)];
  const what = [hosts.length > 0 && counted(hosts.length, 'host'), ports.length > 0 && countPorts(ports)].filter(
    Boolean,
  );
  const cause = first.cause.replace(/\.(\s.*)?$/s, '');
  return `${what.join(' and ')} could not be tested (${hosts.some(([host]) => host === first.host) ? first.host : first.name}: ${cause.length > LONGEST_CAUSE ? `${cause.slice(0, LONGEST_CAUSE)}...` : cause})`;
}

/** Where only some hosts have groups, the others take no part in the load. */
function unloadedUplinks({ members }: Judged): string[] {
  const strays = members.filter(({ group }) => group === undefined);
  if (strays.length === 0 || strays.length === members.length) return [];
  return [`the uplinks of ${listSome([...new Set(strays.map(({ host }) => host))])} (in no group)`];
}

/** A port that is neither accused nor known to be lost must have a figure in each direction. */
function markUnmeasured({ members, state }: Judged, suspects: readonly Suspect[]): void {
  const accused = new Set(suspects.flatMap((suspect) => (suspect.question === 'reach' ? suspect.members : [])));
  const isAllBroken = (rail: number): boolean =>
    suspects.some((one) => one.question === 'reach' && one.follows === 'fabric' && one.rail === rail);
  for (const [id, member] of members.entries()) {
    if ((member.figures?.sendGbps && member.figures.receiveGbps) || accused.has(id) || isAllBroken(member.rail))
      continue;
    member.untested =
      state === 'finished' ? 'too little completed in time to measure it.' : 'the check did not get to it.';
  }
}

export function verdictOf(check: Judged, answer: Answer): FabricVerdict {
  const { members, state, quick } = check;
  const suspects = answer.suspects.map((suspect) => withEvidence(suspect, members));
  markUnmeasured(check, suspects);
  const { measured, total } = coverageOf(check);
  const notes = [
    ...notesOn(check),
    ...answer.notes,
    ...(quick && measured < total
      ? ['A quick check tests every port, host and group, and can miss one slow pair.']
      : []),
    ...(answer.unsettled.length > 0
      ? [
          `Stood out, and was neither confirmed nor cleared, so it is not accused: ${listSome(answer.unsettled.map(({ what }) => what))}.`,
        ]
      : []),
  ];
  const untested = state === 'finished' ? describeUntested(check) : 'the check did not finish';
  if (suspects.length > 0) {
    const headline = `${counted(suspects.length, 'suspect')} found${untested ? `, and ${untested}` : ''}.`;
    return { status: 'suspects', headline, suspects, notes };
  }
  const empty =
    check.paths.filter(({ gbps, latencyNs }) => !gbps || latencyNs === null).length + (quick ? 0 : total - measured);
  const doubts = [
    untested,
    check.problems.length > 0 && 'a part of it could not be done',
    check.warnings.some(isDoubt) && "the ports' counters or ceilings contradict some figures",
    answer.unsettled.length > 0 && 'some results stood out and could not be settled',
    empty > 0 && `too little completed in time to measure ${counted(empty, 'path')}`,
  ];
  const doubt = doubts.find(Boolean);
  if (doubt) return { status: 'inconclusive', headline: `No suspect, but ${doubt}.`, suspects, notes };
  const hosts = groupBy(members, ({ host }) => host).size;
  const railCount = check.warnings.find(({ code }) => code === 'one-port-each')?.values?.railCount;
  const leftOut = [leftOutOf(check) ?? [], unloadedUplinks(check), answer.leftOut].flat().join(' and ') || undefined;
  const parts = [
    `No fault found among ${hosts > 1 ? counted(hosts, 'host') : counted(members.length, 'follower')}`,
    railCount && `on one of ${railCount} compute rails`,
    leftOut && `leaving out ${leftOut}`,
    measured < total &&
      `in a quick check that left ${formatCount(total - measured)} of ${counted(total, 'path')} untested`,
  ];
  return { status: 'healthy', headline: `${parts.filter(Boolean).join(', ')}.`, suspects, notes, leftOut };
}
