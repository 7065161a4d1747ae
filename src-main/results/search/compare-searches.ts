// Two searches, by the highest load that held in each.

import { inputError } from '../../../src-shared/model/problem.ts';
import type { Comparison } from '../../../src-shared/model/runs/comparison.ts';
import type { BestLoad, LoadSearch } from '../../../src-shared/model/search.ts';
import { loadLabel, standingOfSearch } from '../../../src-shared/presentation/search-words.ts';
import { doubtOf } from '../../../src-shared/presentation/standing.ts';
import { configChanges, deviceWarnings, hostChanges } from '../analysis/changes.ts';
import { differencesOf, type Observed } from '../analysis/differences.ts';
import type { StoredRun } from '../history/stored-run.ts';
import { runOfStep, type StoredSearch } from './stored-search.ts';

const KNOWN_VARIANCE_FREEDOM = 1000;

async function bestRunOf({ folder, search }: StoredSearch): Promise<{ best: BestLoad; run: StoredRun }> {
  const { id, outcome, best, steps } = search;
  if (outcome === 'running') throw inputError(`${id} is still going on.`, 'Compare it once it has ended.');
  const run = best && (await runOfStep(folder, steps[best.step - 1]));
  if (!run) throw inputError(`${id} found no load that holds, so it has nothing to compare.`);
  return { best, run };
}

const bracketOf = ({ offeredLoadGbps, missedAtGbps }: BestLoad): string =>
  `${loadLabel(offeredLoadGbps)}${missedAtGbps === null ? '' : `, but not ${loadLabel(missedAtGbps)}`}`;

/** The edge is anywhere in its bracket, and further off if the load did not hold every time. */
function loadOf({ offeredLoadGbps, totalLoadGbps, missedAtGbps, timesHeld, timesMeasured }: BestLoad): Observed {
  const value = totalLoadGbps ?? offeredLoadGbps;
  const width = missedAtGbps && value * (missedAtGbps / offeredLoadGbps - 1);
  const isSteady = timesHeld === timesMeasured && timesHeld > 1;
  const uncertainty = width ? { variance: width ** 2 / (isSteady ? 12 : 1), freedom: KNOWN_VARIANCE_FREEDOM } : null;
  return { result: 'throughput', patternId: null, measure: null, value, count: timesMeasured, uncertainty };
}

export async function compareSearches(a: StoredSearch, b: StoredSearch): Promise<Comparison> {
  const [ofA, ofB] = [await bestRunOf(a), await bestRunOf(b)];
  const changes = await configChanges(ofA.run, ofB.run);
  const side = ({ id, name, devices }: LoadSearch): Comparison['a'] => ({ id, name, devices });
  const cautions = (letter: string, search: LoadSearch): string[] => {
    const { status, text, detail } = standingOfSearch(search);
    return status === 'pass' ? [] : [`${letter}: ${text}. ${detail ?? ''}`.trim()];
  };
  const [rulesA, rulesB] = [a, b].map(({ search }) => search.criteria.thresholds.toSorted().join(' and '));
  return {
    basis: 'edges',
    a: side(a.search),
    b: side(b.search),
    groups: [{ label: '', differences: differencesOf([loadOf(ofA.best)], [loadOf(ofB.best)]) }],
    configChanges: changes.filter(({ what }) => !/offered_?load_?gbps/i.test(what)),
    hostChanges: hostChanges(ofA.run.record, ofB.run.record),
    warnings: [
      `A held ${bracketOf(ofA.best)}. B held ${bracketOf(ofB.best)}.`,
      ...(rulesA === rulesB ? [] : [`The thresholds differ: A had ${rulesA}, and B had ${rulesB}.`]),
      ...cautions('A', a.search),
      ...cautions('B', b.search),
      ...deviceWarnings(a.search, b.search),
    ],
    // A looser threshold would hide a loss.
    isPartial: rulesA !== rulesB || [ofA, ofB].some(({ run }) => doubtOf(run.record) !== undefined),
  };
}
