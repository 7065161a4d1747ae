// What a fabric check did not test, and why.
import { groupBy, sumOf } from '../../common/collections.ts';
import { hostsOf } from '../../common/many-hosts.ts';
import type { FabricCheck } from './check.ts';

export interface Untested {
  /** A host, or a port by its alias. */
  name: string;
  host: string;
  /** Undefined if it never took part. */
  memberId: number | undefined;
  cause: string;
}

export function untestedOf({ members, problems }: Pick<FabricCheck, 'members' | 'problems'>): Untested[] {
  const ids = new Map(members.map(({ alias }, id) => [alias, id]));
  const named = problems.flatMap((problem) =>
    hostsOf(problem).map((name): Untested => {
      // This one is about a port that the host lacks, whatever its others are called.
      const memberId = problem.code === 'rail-missing' ? undefined : ids.get(name);
      return {
        name,
        host: members[memberId ?? -1]?.host ?? name.replace(/\/.*/, ''),
        memberId,
        cause: problem.message,
      };
    }),
  );
  const unmeasured = members.flatMap(({ alias: name, host, untested: cause }, memberId) =>
    cause ? { name, host, memberId, cause } : [],
  );
  const distinct = groupBy([...named, ...unmeasured], ({ memberId, name, cause }) => memberId ?? `${name} ${cause}`);
  return [...distinct.values()].map(([first]) => first);
}

/** Of the paths within rails, how many were measured or found broken. */
export function coverageOf({ members, paths, pathCount }: Pick<FabricCheck, 'members' | 'paths' | 'pathCount'>): {
  measured: number;
  total: number;
} {
  const total = sumOf(groupBy(members, ({ rail }) => rail).values(), ({ length }) => length * (length - 1));
  return { measured: pathCount ?? paths.length, total };
}

export function whyPathsUntested({ state, quick }: Pick<FabricCheck, 'state' | 'quick'>): string {
  if (state !== 'finished') return 'The check did not finish.';
  return quick ? 'A quick check measures only some pairs.' : 'A host was lost, or its traffic fails.';
}
