// A comparison and its answer in words, for the terminal and the app. `letter` is what they call the second side.

import { groupBy } from '../common/collections.ts';
import { listRanges, listSome } from '../common/many-hosts.ts';
import { counted } from '../common/units.ts';
import type { Answer, AnsweredComparison, AnsweredDifference } from '../model/runs/answers.ts';
import type { Change, Comparison } from '../model/runs/comparison.ts';
import { figureLabel, formatResult, withoutRepeats } from '../model/runs/figures.ts';
import { aboutTrials } from './verdict-words.ts';

type Basis = Comparison['basis'];
type Row = AnsweredDifference & { label: string };

/** What cannot be said is never the colour of a pass. */
export const answerStatuses = {
  better: 'pass',
  equivalent: 'pass',
  worse: 'fail',
  'needs-more-trials': 'untested',
  'not-comparable': 'untested',
  differs: 'untested',
} as const satisfies Record<Answer, string>;

const JOINT = 'The intervals of all the rows that count hold together at 95%.';

export const basisNotes: Record<Basis, string> = {
  trials: `Each figure is a mean over trials. ${JOINT}`,
  paths: `Each figure is the mean over the paths that both checks measured. A host is listed only if its own paths seem to differ. ${JOINT}`,
  edges:
    'Throughput is the highest load that held, of all the senders. Its interval comes from how narrowly each search found its edge, and cannot see what changes from one search to the next.',
  seconds:
    "Intervals are over each run's seconds, allowing for autocorrelation. This is weaker than trials: it cannot see what changes from one run to the next. To decide, compare campaigns with several trials.",
};

/** Of two single runs it can only be said how they went, not how the next two would. */
export function answerLabel({ answer, trialsNeeded }: AnsweredDifference, basis: Basis): string {
  if (answer === 'not-comparable') return 'not comparable';
  if (answer !== 'needs-more-trials') return basis === 'trials' ? answer : `${answer} this time`;
  return trialsNeeded === undefined ? 'needs more trials' : `needs more trials (${aboutTrials(trialsNeeded)})`;
}

function signed(amount: number, format: (size: number) => string): string {
  return `${amount < 0 ? '−' : amount > 0 ? '+' : ''}${format(Math.abs(amount))}`;
}

export const marginText = (margin: number): string => `${Number((100 * margin).toPrecision(6))}%`;

export const comparedColumns = (letter = 'B'): string[] => ['A', letter, 'Change', 'Interval', 'Margin'];

/** Changes are shares of A, unless A is 0. */
export function comparedCells(row: AnsweredDifference): (string | null)[] {
  const { a, b, difference, jointInterval, margin } = row;
  const percent = (share: number) =>
    `${share < 1 ? Number(share.toPrecision(2)) : share.toFixed(share < 100 ? 1 : 0)}%`;
  const change = (amount: number) =>
    a?.value ? signed((100 * amount) / a.value, percent) : signed(amount, (size) => formatResult(row, size));
  return [
    ...[a, b].map((side) => side && formatResult(row, side.value)),
    difference === null ? null : change(difference),
    // No figure falls below 0.
    jointInterval && `${change(Math.max(jointInterval.low, -(a?.value ?? 0)))} to ${change(jointInterval.high)}`,
    `±${marginText(margin)}`,
  ];
}

export function shownRows(rows: readonly AnsweredDifference[], all: boolean): AnsweredDifference[] {
  const distinct = new Set(all ? withoutRepeats(rows) : []);
  return rows.filter((row) => row.counts || distinct.has(row));
}

/** One row for all the adapters, or ports, that changed alike: "mlx5_[0-7] firmware". */
export function acrossAdapters(hostChanges: readonly Change[]): Change[] {
  const split = hostChanges.map((change) => {
    const [, adapter = '', property = change.what] = /^(\S*\d\S*(?: port \d+)?) (.+)$/.exec(change.what) ?? [];
    return { change, adapter, property };
  });
  const alike = groupBy(split, ({ change, adapter, property }) =>
    JSON.stringify([!adapter, property, change.a, change.b]),
  );
  return [...alike.values()].map((same) => {
    const [{ change, property }] = same;
    return same.length === 1
      ? change
      : { ...change, what: `${listRanges(same.map(({ adapter }) => adapter))} ${property}` };
  });
}

function named(rows: readonly Row[]): string {
  const names = rows.map((row) => `${figureLabel(row)}${row.label && ` at ${row.label}`}`);
  return listSome(names, 3);
}

function trialsAdvice(open: readonly Row[], basis: Basis): string {
  if (basis === 'edges') return 'Search again with longer steps, or allow a wider margin.';
  if (basis === 'paths') return 'The paths are too few, or too unlike each other. A campaign repeats a path in trials.';
  const needs = open.flatMap(({ trialsNeeded }) => (trialsNeeded === undefined ? [] : [trialsNeeded]));
  if (needs.length === 0 && basis === 'seconds')
    return 'These runs are too short to show their noise. Measure for longer, or repeat them as trials of a campaign.';
  if (needs.length === 0) return 'A campaign needs at least 2 trials on each side to show its noise.';
  const most = needs.reduce((a, b) => (a === null || b === null ? null : Math.max(a, b)));
  return `It would take ${aboutTrials(most)} trials on each side, or a wider margin.`;
}

/** The answer in a few words, and the sentences that explain it. */
export function describeAnswer(
  { answer, basis, groups }: AnsweredComparison,
  letter = 'B',
): { headline: string; details: string[] } {
  const rows = groups.flatMap(({ label, differences }) =>
    shownRows(differences, true).map((row) => ({ ...row, label })),
  );
  const those = rows.filter((row) => row.counts && row.answer === answer);
  const is = (what: string) => (basis === 'trials' ? `${letter} is ${what}.` : `${letter} was ${what} this time.`);
  const where = `In ${counted(those.length, 'result')}: ${named(those)}.`;
  const words: Record<Answer, () => [string, string]> = {
    worse: () => [is('worse'), where],
    better: () => [is('better'), `${where} No other that counts differs by more than its margin.`],
    equivalent: () => [is('equivalent'), 'No result that counts differs by more than its margin.'],
    differs: () => [is('different'), `${where} Neither way is known to be better.`],
    'needs-more-trials': () => [
      'Needs more trials: there is no answer yet.',
      `Noise hides the answer for ${named(those)}. ${trialsAdvice(those, basis)}`,
    ],
    'not-comparable': () => [
      `No answer: not all of A and ${letter} can be compared.`,
      those.length > 0 ? `Only one side has ${named(those)}.` : 'Some figures are missing or in doubt.',
    ],
  };
  const [headline, detail] = words[answer]();
  const others = answer === 'worse' ? [] : rows.filter((row) => !row.counts && row.answer === 'worse');
  return {
    headline,
    details: [detail, ...(others.length > 0 ? [`Worse, though not counted: ${named(others)}.`] : [])],
  };
}
