// A campaign's results as tables: tidy for programs, and of means for people.

import { groupBy } from '../../../src-shared/common/collections.ts';
import { counted } from '../../../src-shared/common/units.ts';
import {
  type CampaignResults,
  type CombinationResults,
  formatEstimate,
  type TrialResults,
} from '../../../src-shared/model/campaigns/results.ts';
import { TCP_DEVICE } from '../../../src-shared/model/hosts/inventory.ts';
import {
  type Figure,
  figureKey,
  figureLabel,
  isChoice,
  type ResultChoice,
  unitOfResult,
} from '../../../src-shared/model/runs/figures.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { measuredResults, shownResults } from '../../../src-shared/presentation/campaign-plot.ts';
import { type Fact, localTime } from '../../../src-shared/presentation/run-facts.ts';
import { devicesLabel } from '../../../src-shared/presentation/run-labels.ts';
import { describeBudget } from '../../../src-shared/presentation/verdict-words.ts';
import { type CsvColumns, csvTable } from '../../results/csv.ts';
import { absenceColumns, verdictColumns } from '../../results/tables.ts';
import type { Pieces } from '../../storage/files.ts';

export const INTERVALS_NOTE =
  "Each figure is the mean over the trials that measured it, ± its 95% interval by Student's t. One trial gives no interval.";

interface TidyRow {
  of: CombinationResults;
  trial: TrialResults;
  figure: Figure | null;
}

function* tidyRows({ combinations }: CampaignResults): Generator<TidyRow> {
  for (const of of combinations) {
    for (const trial of of.trials) {
      for (const figure of trial.figures.length > 0 ? trial.figures : [null]) yield { of, trial, figure };
    }
  }
}

function addParameters<Row extends Pick<TidyRow, 'of'>>(
  { parameters }: CampaignResults,
  head: CsvColumns<Row>,
  tail: CsvColumns<Row>,
): void {
  for (const { name } of parameters) {
    // A name of the user's must not take another column's place, or begin like a formula.
    let title = /^\p{L}/u.test(name) ? name : `parameter_${name}`;
    while (title in head || title in tail) title = `parameter_${title}`;
    head[title] = ({ of }) => of.values[name]?.text ?? null;
  }
}

/** What the plots draw: a row for each result of each combination. One that measured nothing keeps one row. */
export function meansCsv(results: CampaignResults, choices?: readonly ResultChoice[]): Pieces {
  type Row = Pick<TidyRow, 'of'> & { estimate: CombinationResults['estimates'][number] | undefined };
  const wanted = choices ? shownResults(results, choices) : measuredResults(results);
  const rows = results.combinations.flatMap((of): Row[] => {
    const own = of.estimates.filter((one) => wanted.some((choice) => isChoice(one, choice)));
    return (own.length > 0 ? own : [undefined]).map((estimate) => ({ of, estimate }));
  });
  const head: CsvColumns<Row> = { campaign_id: () => results.id, combination: ({ of }) => of.combination };
  const tail: CsvColumns<Row> = {
    device: ({ of }) => [...new Set(of.trials.flatMap(({ devices }) => devices))].join(' ') || null,
    pattern_id: ({ estimate }) => estimate?.patternId ?? null,
    result: ({ estimate }) => estimate?.result ?? null,
    latency_measure: ({ estimate }) => estimate?.measure ?? null,
    mean: ({ estimate }) => estimate?.mean ?? null,
    low_95: ({ estimate }) => estimate?.interval?.low ?? null,
    high_95: ({ estimate }) => estimate?.interval?.high ?? null,
    unit: ({ estimate }) => (estimate ? unitOfResult(estimate) : null),
    trials_measured: ({ estimate }) => estimate?.count ?? 0,
    trials: ({ of }) => of.trials.length,
    ...absenceColumns(results.leftOutHosts),
  };
  addParameters(results, head, tail);
  return csvTable({ ...head, ...tail }, rows);
}

/** A row for each figure of each trial. A trial without figures keeps one row, which says what became of it. */
export function tidyCsv(results: CampaignResults, verdict: Verdict | null): Pieces {
  const head: CsvColumns<TidyRow> = { campaign_id: () => results.id, combination: ({ of }) => of.combination };
  const tail: CsvColumns<TidyRow> = {
    trial: ({ trial }) => trial.trial,
    run_id: ({ trial }) => trial.runId,
    state: ({ trial }) => trial.state,
    device: ({ trial }) => trial.devices.join(' ') || null,
    rdma: ({ trial }) => (trial.devices.length === 0 ? null : !trial.devices.includes(TCP_DEVICE)),
    scope: ({ figure }) => figure && (figure.patternId === null ? 'cluster' : 'pattern'),
    pattern_id: ({ figure }) => figure?.patternId ?? null,
    result: ({ figure }) => figure?.result ?? null,
    latency_measure: ({ figure }) => figure?.measure ?? null,
    value: ({ figure }) => figure?.value ?? null,
    unit: ({ figure }) => figure && unitOfResult(figure),
  };
  addParameters(results, head, tail);
  const checksOf = groupBy(verdict?.checks ?? [], ({ subject }) => subject);
  const judged = verdictColumns(({ of }: TidyRow) => verdict && { ...verdict, checks: checksOf.get(of.label) ?? [] });
  // These came later, so a parameter of the same name keeps its column.
  for (const [title, cell] of Object.entries({ ...judged, ...absenceColumns(results.leftOutHosts) }))
    tail[title in head ? `verdict_${title}` : title] = cell;
  return csvTable({ ...head, ...tail }, tidyRows(results));
}

/** A row for each combination, and a column for each result and latency measure. */
export function meansTable(
  { parameters, combinations }: CampaignResults,
  choices: readonly ResultChoice[],
): { columns: { title: string; align?: 'right' }[]; rows: (string | null)[][] } {
  const all = combinations.flatMap(({ estimates }) => estimates);
  const kinds = choices.flatMap((choice) =>
    [
      ...groupBy(
        all.filter((one) => isChoice(one, choice)),
        figureKey,
      ).values(),
    ].map(([first]) => ({ ...first, isMerged: choice.isMerged })),
  );
  const columns = [
    ...parameters.map(({ name }) => ({ title: name })),
    ...['Trials', ...kinds.map(figureLabel)].map((title) => ({ title, align: 'right' as const })),
  ];
  const rows = combinations.map(({ values, trials, estimates }) => {
    const passed = trials.filter(({ state }) => state === 'passed').length;
    return [
      ...parameters.map(({ name }) => values[name]?.text ?? null),
      passed === trials.length ? String(passed) : `${passed} of ${trials.length}`,
      ...kinds.map((kind) => {
        const estimate = estimates.find((one) => figureKey(one) === figureKey(kind));
        if (!estimate) return null;
        return formatEstimate(kind, estimate) + (estimate.count < passed ? ` (of ${estimate.count})` : '');
      }),
    ];
  });
  return { columns, rows };
}

export function aboutCampaign(results: CampaignResults): Fact[] {
  const { description, devices, target, startedAt, endedAt, tags, combinations, trials } = results;
  const warned = combinations.flatMap((one) => one.trials).filter(({ warningCount }) => warningCount > 0);
  const facts: Fact[] = [
    ['Description', description],
    ['Device', devices.length > 0 ? devicesLabel(results) : ''],
    ['Target', target],
    ['Size', `${counted(combinations.length, 'combination')}, ${counted(trials, 'trial')} of each`],
    ['Budget', results.untilConclusive ? describeBudget(results.untilConclusive) : ''],
    ['Started', startedAt ? localTime(startedAt) : ''],
    ['Ended', endedAt ? localTime(endedAt) : ''],
    ['Tags', tags.join(', ')],
    ['Note', results.note ?? ''],
    ['Warnings', warned.length > 0 ? `in ${counted(warned.length, 'run')}, such as ${warned[0]?.runId}` : ''],
  ];
  return facts.filter(([, text]) => text !== '');
}
