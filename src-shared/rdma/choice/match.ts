// Picks one candidate for each member, so that all can reach each other. Linear in the number of candidates.

import { bestOf, groupBy, leastOf } from '../../common/collections.ts';
import { isIpv4 } from './addresses.ts';
import type { Candidate, Candidates } from './candidates.ts';

type Options = readonly (readonly Candidate[])[];

export function rateOf({ port }: Candidate): number {
  return port.rateGbps ?? 0;
}

interface Tally {
  members: number;
  /** The rate of the member that is slowest here. */
  slowestGbps: number;
  order: number;
}

function tally(options: Options, keyOf: (candidate: Candidate) => string): Map<string, Tally> {
  const tallies = new Map<string, Tally>();
  for (const candidates of options) {
    for (const [key, same] of groupBy(candidates, keyOf)) {
      const seen = tallies.get(key) ?? { members: 0, slowestGbps: Number.POSITIVE_INFINITY, order: tallies.size };
      const slowestGbps = Math.min(seen.slowestGbps, Math.max(...same.map(rateOf)));
      tallies.set(key, { members: seen.members + 1, slowestGbps, order: seen.order });
    }
  }
  return tallies;
}

/** Ties are broken by what the whole group has, so that members who choose alone still agree. */
function pickWithinProtocol(options: Options): Candidate[] {
  const nameInSubnet = ({ subnet, adapter, port }: Candidate): string => `${subnet} ${adapter.name} ${port.number}`;
  const subnets = tally(options, ({ subnet }) => subnet);
  const names = tally(options, nameInSubnet);
  const scoresOf = (candidate: Candidate): number[] => {
    const { members = 0, slowestGbps = 0, order = 0 } = subnets.get(candidate.subnet) ?? {};
    const sharedByAll = members === options.length;
    return [
      Number(!candidate.linkLocal),
      Number(sharedByAll),
      sharedByAll ? slowestGbps : rateOf(candidate),
      members,
      -order,
      rateOf(candidate),
      names.get(nameInSubnet(candidate))?.members ?? 0,
      Number(candidate.gid?.type !== 'unknown'),
    ];
  };
  return options.flatMap((candidates) => bestOf(candidates, scoresOf) ?? []);
}

function scoreProtocol(picks: readonly Candidate[]): number[] {
  const subnets = groupBy(picks, ({ subnet }) => subnet);
  const all = (holds: (pick: Candidate) => boolean): number => Number(picks.every(holds));
  return [
    all(({ linkLocal }) => !linkLocal),
    all(({ gid }) => gid?.type !== 'roce-v1'),
    Number(subnets.size === 1),
    leastOf(picks.map(rateOf)),
    -subnets.size,
    all(({ port }) => port.linkLayer === 'infiniband'),
    all(({ gid }) => gid !== undefined && isIpv4(gid.raw)),
  ];
}

/** In the order of `options`. Undefined if the members have no protocol in common. */
export function matchCandidates(options: Options): Candidate[] | undefined {
  const common = [...tally(options, ({ protocol }) => protocol)].filter(
    ([, { members }]) => members === options.length,
  );
  const picksByProtocol = common.map(([name]) =>
    pickWithinProtocol(options.map((candidates) => candidates.filter(({ protocol }) => protocol === name))),
  );
  return bestOf(picksByProtocol, scoreProtocol);
}

/** What a member would take if it were alone. */
export function favouriteOf(candidates: readonly Candidate[]): Candidate[] {
  return matchCandidates([candidates]) ?? [];
}

/** Flows may cross rails, so rails of one link layer keep to the protocols that serve them all as well as any. */
export function keepCommonProtocols(options: readonly Candidates[]): (candidates: Candidates) => Candidate[] {
  const isGood = ({ linkLocal, gid }: Candidate): boolean => !linkLocal && gid?.type !== 'roce-v1';
  const ethernet = options.filter(([{ port }]) => port.linkLayer === 'ethernet').map((some) => some.filter(isGood));
  const tallies = tally(ethernet, ({ protocol }) => protocol);
  return (candidates) => {
    const kept = candidates.filter(({ protocol }) => tallies.get(protocol)?.members === ethernet.length);
    return kept.length > 0 ? kept : candidates;
  };
}
