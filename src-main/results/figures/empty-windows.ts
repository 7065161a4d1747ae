// A window in which nothing completed is no measurement of 0.
import { groupBy } from '../../../src-shared/common/collections.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { describeProblem } from '../../../src-shared/model/problem.ts';
import type { PartRecord, RunRecord } from '../../../src-shared/model/runs/record.ts';

/** A foreign follower may leave out its count and its rates, and still have timed its operations. */
function isEmpty({ operations, gbps, opsPerSecond, latencies }: PartRecord): boolean {
  return operations === 0 && !gbps && !opsPerSecond && latencies.length === 0;
}

function emptyWindowsIn({ patterns, parts, followers }: RunRecord): Problem[] {
  const partsOf = groupBy(parts, ({ patternId }) => patternId);
  const aliases = new Map(followers.map(({ id, alias }) => [id, alias]));
  const remedy =
    'Measure for longer, or with smaller messages or a higher load. If it was long enough, the path has stalled.';
  const problem = { kind: 'measurement', code: 'nothing-measured', remedy } as const;
  return patterns.flatMap(({ id, initiatorIds, measure }): Problem[] => {
    const own = partsOf.get(id) ?? [];
    const empty = own.filter(isEmpty);
    // On a schedule, one initiator of several may have had nothing due, or one operation at the very end.
    const isExcused = empty.length < own.length && measure.startsWith('due');
    const where = `completed nothing in the measured time of pattern ${id}.`;
    const named = empty
      .filter(({ neverPosted }) => !isExcused || (neverPosted ?? 0) > 1)
      .map(({ followerId }) => ({
        ...problem,
        message: where,
        followerId,
        host: aliases.get(followerId),
      }));
    return own.length > 0 || initiatorIds.length === 0 ? named : [{ ...problem, message: `Every initiator ${where}` }];
  });
}

/** A run that ended well, but measured nothing where it should have, has failed. */
export function failedIfEmpty(record: RunRecord): RunRecord {
  const problems = record.outcome === 'passed' ? emptyWindowsIn(record) : [];
  return problems[0] ? { ...record, outcome: 'failed', cause: describeProblem(problems[0]), problems } : record;
}
