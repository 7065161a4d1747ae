// A run inside a size sweep or a search has no verdict in its own folder, so it is judged by what holds it.
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import type { Criteria, Verdict } from '../../../src-shared/model/verdict.ts';
import { criteriaAgain } from '../../findings/criteria-again.ts';
import { verdictOn } from '../../findings/judge.ts';
import { judgedRun } from '../../findings/subjects.ts';
import { combinationOf } from '../../results/sizes/stored-sizes.ts';
import { type RecordOf, verdictOfRecord } from '../../results/store/open-record.ts';

type Holder = RecordOf<'sizes' | 'search'>;

async function criteriaWithin(holder: Holder, key: number): Promise<Criteria | null> {
  if (holder.kind === 'sizes') return criteriaAgain(await verdictOfRecord(holder), combinationOf(key));
  return holder.search.steps[key - 1]?.purpose === 'flat-out' ? null : holder.search.criteria;
}

/** `key` is the run's size in bytes, or the number of its step. */
export async function verdictWithin(holder: Holder, key: number, run: RunRecord): Promise<Verdict | null> {
  const criteria = await criteriaWithin(holder, key);
  return criteria && verdictOn(judgedRun(run), criteria);
}
