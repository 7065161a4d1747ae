// What a plan asks that VerbsMarks' followers, or ours of an older version, cannot do.
import { groupBy } from '../../src-shared/common/collections.ts';
import { listSome } from '../../src-shared/common/many-hosts.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { isWriteIncast } from '../../src-shared/rdma/traffic/incast.ts';
import type { PatternPlan } from '../../src-shared/wire/generated/messages.ts';

const NOTABLE_LOAD_ERROR = 0.005;

export interface PlannedFollower {
  alias: string;
  /** Undefined for a follower that has only the VerbsMarks service. */
  planVersion: number | undefined;
  patterns: readonly PatternPlan[];
}

/** A ReadyResponse has only whole nanoseconds, which are coarse at high rates. */
function losesItsPace({ openLoop, incast, queuePairs }: PatternPlan): boolean {
  if (!openLoop || incast?.restNs || !queuePairs.some(({ isInitiator }) => isInitiator)) return false;
  return Math.abs(openLoop.meanIntervalNs / Math.round(openLoop.meanIntervalNs) - 1) > NOTABLE_LOAD_ERROR;
}

function sharesOneWindow({ maxOutstanding, overrideDepth, queuePairs }: PatternPlan): boolean {
  const posting = queuePairs.filter(({ isInitiator }) => isInitiator);
  return maxOutstanding !== undefined && overrideDepth === 0 && posting.length > 1;
}

/** Each pattern of which the test holds for some of the followers, with their names. */
function patternsWhere(
  followers: readonly PlannedFollower[],
  test: (part: PatternPlan) => boolean,
): [number, string][] {
  const found = followers.flatMap(({ alias, patterns }) =>
    patterns.filter(test).map(({ patternId }) => ({ alias, patternId })),
  );
  return [...groupBy(found, ({ patternId }) => patternId)].map(([id, some]) => [
    id,
    listSome(some.map(({ alias }) => alias)),
  ]);
}

/** `lacking` is what the experiment uses and a ReadyResponse has no place for. */
function beyondReadyResponse(lacking: readonly string[], followers: readonly PlannedFollower[]): Problem[] {
  const names = followers.filter(({ patterns }) => patterns.length > 0).map(({ alias }) => alias);
  if (lacking.length === 0 || names.length === 0) return [];
  const message = `The experiment uses ${lacking.join(', ')}, which these followers do not have: ${listSome(names)}.`;
  return [{ kind: 'input', code: 'beyond-verbsmarks', message, remedy: 'Use this version\'s "verbslab follower".' }];
}

export function limitsOfFollowers(
  lacking: readonly string[],
  followers: readonly PlannedFollower[],
): { problems: Problem[]; warnings: Problem[] } {
  const foreign = followers.filter(({ planVersion }) => planVersion === undefined);
  const older = followers.filter(({ planVersion }) => planVersion === 0);
  const readingReadyResponse = followers.filter(({ planVersion }) => !planVersion);
  return {
    problems: [
      ...beyondReadyResponse(lacking, readingReadyResponse),
      ...patternsWhere(foreign, isWriteIncast).map(
        ([patternId, names]): Problem => ({
          kind: 'input',
          code: 'no-incast-barrier',
          message: `Pattern ${patternId} is a WRITE incast, whose barrier these followers do not have: ${names}.`,
          remedy: 'Use READ, or "verbslab follower".',
        }),
      ),
    ],
    warnings: [
      ...patternsWhere(readingReadyResponse, losesItsPace).map(
        ([patternId, names]): Problem => ({
          kind: 'measurement',
          code: 'interval-rounded',
          message: `The load of pattern ${patternId} is off by more than ${NOTABLE_LOAD_ERROR * 100}% on these followers, which take the time between operations in whole nanoseconds: ${names}.`,
          remedy: 'Use larger messages, or this version\'s "verbslab follower".',
        }),
      ),
      ...patternsWhere(older, sharesOneWindow).map(
        ([patternId, names]): Problem => ({
          kind: 'measurement',
          code: 'window-shared',
          message: `In pattern ${patternId} the slowest queue pair may set the pace of all on these followers, whose version lets each hold the whole closed-loop limit: ${names}.`,
          remedy: 'Set override_queue_depth, or use this version\'s "verbslab follower".',
        }),
      ),
    ],
  };
}
