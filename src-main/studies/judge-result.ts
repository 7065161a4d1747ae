import { problemsOf } from '../../src-shared/model/problem.ts';
import type { Criteria, Verdict } from '../../src-shared/model/verdict.ts';
import { verdictOn } from '../findings/judge.ts';
import { keepVerdict } from '../findings/keep-verdict.ts';
import type { Judged } from '../findings/subjects.ts';
import type { StudyContext } from './study.ts';

/** Judges a record that has just been made. The verdict holds even where it cannot be kept. */
export async function judgeResult(
  folder: string,
  judged: Judged,
  criteria: Criteria,
  tell: StudyContext['tell'],
): Promise<Verdict> {
  const verdict = await verdictOn(judged, criteria);
  await keepVerdict(folder, verdict).catch((error: unknown) => {
    const [problem] = problemsOf(error);
    const warning = { ...problem, message: `The verdict is not kept with the results. ${problem.message}` };
    tell({ type: 'run', event: { type: 'warning', warning } });
  });
  return verdict;
}
