// What a run was held to. One inside a size sweep or a search has no verdict in its own folder.
import type { Criteria, Verdict } from '../../../src-shared/model/verdict.ts';
import { criteriaAgain } from '../../findings/criteria-again.ts';
import { verdictOn } from '../../findings/judge.ts';
import { judgedRun } from '../../findings/subjects.ts';
import { combinationOf } from '../../results/sizes/stored-sizes.ts';
import { type RecordOf, verdictOfRecord } from '../../results/store/open-record.ts';
import { openSource, type RecordSource } from './record-source.ts';

export async function criteriaOfRun(source: RecordSource): Promise<Criteria | null> {
  if (source.from !== 'holder') return criteriaAgain(await verdictOfRecord(await openSource(source, ['run'])));
  const holder = await openSource(source.holder, ['sizes', 'search']);
  if (holder.kind === 'sizes') return criteriaAgain(await verdictOfRecord(holder), combinationOf(source.key));
  return holder.search.steps[source.key - 1]?.purpose === 'flat-out' ? null : holder.search.criteria;
}

/** `stored` is the source's record. */
export async function verdictOfRun(source: RecordSource, stored: RecordOf<'run'>): Promise<Verdict | null> {
  if (source.from !== 'holder') return verdictOfRecord(stored);
  const criteria = await criteriaOfRun(source);
  return criteria && verdictOn(judgedRun(stored.run.record), criteria);
}
