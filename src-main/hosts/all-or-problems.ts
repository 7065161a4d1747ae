import { problemsOf, throwIfAny } from '../../src-shared/model/problem.ts';

/** Like Promise.all, but waits for every task, and then rejects with all of their problems, each once. */
export async function allOrProblems<Result>(tasks: readonly Promise<Result>[]): Promise<Result[]> {
  const outcomes = await Promise.allSettled(tasks);
  const problems = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? problemsOf(outcome.reason) : []));
  throwIfAny([...new Map(problems.map((problem) => [JSON.stringify(problem), problem])).values()]);
  return outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? [outcome.value] : []));
}
