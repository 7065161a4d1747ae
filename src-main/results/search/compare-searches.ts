// Two searches, by the highest load that held in each.

import { inputError } from '../../../src-shared/model/problem.ts';
import type { Comparison } from '../../../src-shared/model/runs/comparison.ts';
import type { BestLoad, LoadSearch } from '../../../src-shared/model/search.ts';
import { loadLabel, standingOfSearch } from '../../../src-shared/presentation/search-words.ts';
import { compareRuns } from '../analysis/compare-runs.ts';
import type { StoredRun } from '../history/stored-run.ts';
import { runOfStep, type StoredSearch } from './stored-search.ts';

async function bestRunOf({ folder, search }: StoredSearch): Promise<{ best: BestLoad; run: StoredRun }> {
  const { id, outcome, best, steps } = search;
  if (outcome === 'running') throw inputError(`${id} is still going on.`, 'Compare it once it has ended.');
  const run = best && (await runOfStep(folder, steps[best.step - 1]));
  if (!run) throw inputError(`${id} found no load that holds, so it has nothing to compare.`);
  return { best, run };
}

const bracketOf = ({ offeredLoadGbps, missedAtGbps }: BestLoad): string =>
  `${loadLabel(offeredLoadGbps)}${missedAtGbps === null ? '' : `, but not ${loadLabel(missedAtGbps)}`}`;

export async function compareSearches(a: StoredSearch, b: StoredSearch): Promise<Comparison> {
  const [ofA, ofB] = [await bestRunOf(a), await bestRunOf(b)];
  const runs = await compareRuns(ofA.run, ofB.run);
  const side = ({ id, name, devices }: LoadSearch): Comparison['a'] => ({ id, name, devices });
  const cautions = (letter: string, search: LoadSearch): string[] => {
    const { status, text, detail } = standingOfSearch(search);
    return status === 'pass' ? [] : [`${letter}: ${text}. ${detail ?? ''}`.trim()];
  };
  const [rulesA, rulesB] = [a, b].map(({ search }) => search.criteria.thresholds.join(' and '));
  return {
    ...runs,
    a: side(a.search),
    b: side(b.search),
    warnings: [
      `A held ${bracketOf(ofA.best)}. B held ${bracketOf(ofB.best)}. Each figure is at its own side's load.`,
      ...(rulesA === rulesB ? [] : [`The thresholds differ: A had ${rulesA}, and B had ${rulesB}.`]),
      ...cautions('A', a.search),
      ...cautions('B', b.search),
      ...runs.warnings,
    ],
  };
}
