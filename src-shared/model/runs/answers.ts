// Is B better, worse or equivalent, or does it take more trials to say? A pure function of a comparison and a margin.

import { sumOf } from '../../common/collections.ts';
import { type Bounds, jointConfidence, trialsNeeded, welchMargin } from '../../common/statistics.ts';
import type { ComparedGroup, ComparedSide, Comparison, Difference } from './comparison.ts';
import {
  betterOf,
  choicesOf,
  isChoice,
  type ResultChoice,
  type ResultName,
  resolutionOf,
  withoutRepeats,
} from './figures.ts';

/**
 * Each outweighs those after it. `not-comparable` lacks a side. `differs` is for a result of which neither more nor
 * less is better, such as a temperature.
 */
const answers = ['worse', 'not-comparable', 'needs-more-trials', 'differs', 'better', 'equivalent'] as const;
export type Answer = (typeof answers)[number];

export interface Question {
  /** The least change that matters, as a share of A: for the result of that name, or with `all` for every other. */
  margins?: Partial<Record<ResultName | 'all', number>>;
  /** What the answer rests on. By default, the main results. */
  results?: readonly ResultChoice[];
}

export interface AnsweredDifference extends Difference {
  answer: Answer;
  /** As a share of A. */
  margin: number;
  /** Whether the comparison's own answer rests on it. */
  counts: boolean;
  /** Of B − A. It is wider than `interval`, so that those of all the rows that count hold together at 95%. */
  jointInterval: Bounds | null;
  /** About how many on each side would give another answer than `needs-more-trials`. Null is over 1,000. */
  trialsNeeded?: number | null;
}

export interface AnsweredComparison extends Omit<Comparison, 'groups'> {
  answer: Answer;
  groups: { label: string; differences: AnsweredDifference[] }[];
}

/** The others mostly repeat these, or are extremes that vary too much to decide anything. */
const MAIN_RESULTS: readonly ResultName[] = [
  'throughput',
  'fairness',
  'p50',
  'p99',
  'burst-p99',
  'bus-bandwidth',
  'lost-datagrams',
  'command-time',
];
/** Two percentiles are known to within 1.6% at best, and tails and counters vary more than medians do. */
export const usualMargins = { other: 0.03, latency: 0.05, tail: 0.1 } as const;

function marginOf(result: ResultName, { margins }: Question): number {
  const kind = /^(probe\.|(burst-)?p99|max$)/.test(result)
    ? 'tail'
    : /^(min|mean|(burst-)?p50)$/.test(result)
      ? 'latency'
      : 'other';
  return margins?.[result] ?? margins?.all ?? usualMargins[kind];
}

/** One flow is always fair, and a single run's fairness has no interval, so it would only stand in the way of an answer. */
function tellsOfFairness({ a, b }: Difference, question: Question): boolean {
  if (!a || !b) return false;
  const hasMoved = Math.abs(b.value - a.value) > marginOf('fairness', question) * a.value;
  return hasMoved || Boolean(a.uncertainty?.variance || b.uncertainty?.variance);
}

function countedIn({ differences }: ComparedGroup, question: Question): Difference[] {
  const { results } = question;
  if (!results)
    return withoutRepeats(differences).filter(
      (row) =>
        row.a && MAIN_RESULTS.includes(row.result) && (row.result !== 'fairness' || tellsOfFairness(row, question)),
    );
  const choices = results.flatMap((choice) => choicesOf(choice, differences));
  return differences.filter((one) => choices.some((choice) => isChoice(one, choice)));
}

function answerTo(
  row: Difference,
  margin: number,
  confidence: number,
  basis: Comparison['basis'],
): Pick<AnsweredDifference, 'answer' | 'jointInterval' | 'trialsNeeded'> {
  const { a, b } = row;
  if (!a || !b) return { answer: 'not-comparable', jointInterval: null };
  if (!a.uncertainty || !b.uncertainty) return { answer: 'needs-more-trials', jointInterval: null };
  const rounding = resolutionOf(row.result) * (a.value + b.value);
  const noise = welchMargin(a.uncertainty, b.uncertainty, confidence) + rounding;
  const change = b.value - a.value;
  const [size, matters] = [Math.abs(change), margin * Math.abs(a.value)];
  const jointInterval = { low: change - noise, high: change + noise };
  if (size + noise <= matters) return { answer: 'equivalent', jointInterval };
  if (size > noise && size > matters) {
    const better = betterOf(row);
    return { answer: better ? (change > 0 === (better === 'higher') ? 'better' : 'worse') : 'differs', jointInterval };
  }
  if (basis === 'paths' || basis === 'edges') return { answer: 'needs-more-trials', jointInterval };
  // A single run is one trial, however many seconds it has.
  const trialsOf = ({ count }: ComparedSide) => (basis === 'trials' ? count : 1);
  const perTrial = a.uncertainty.variance * trialsOf(a) + b.uncertainty.variance * trialsOf(b);
  // A change that seems to be just at the margin will not stay there as the trials go on.
  const gap = size > matters ? size : Math.max(matters - size, Math.min(matters, noise) / 2);
  const done = Math.min(trialsOf(a), trialsOf(b));
  return {
    answer: 'needs-more-trials',
    jointInterval,
    trialsNeeded: trialsNeeded(perTrial, gap - rounding, confidence, done),
  };
}

export function answered(comparison: Comparison, question: Question = {}): AnsweredComparison {
  const { basis, looks = 1, isPartial } = comparison;
  const counted = new Set(comparison.groups.flatMap((group) => countedIn(group, question)));
  const rowCount = sumOf(comparison.groups, ({ differences }) => differences.length);
  const groups = comparison.groups.map(({ label, differences }) => ({
    label,
    differences: differences.map((row): AnsweredDifference => {
      const [counts, margin] = [counted.has(row), marginOf(row.result, question)];
      const confidence = jointConfidence(looks * (counts ? counted.size : rowCount));
      return { ...row, margin, counts, ...answerTo(row, margin, confidence, basis) };
    }),
  }));
  const given = new Set(
    groups.flatMap(({ differences }) => differences.flatMap((one) => (one.counts ? one.answer : []))),
  );
  if (isPartial) given.add('not-comparable');
  return { ...comparison, groups, answer: answers.find((one) => given.has(one)) ?? 'not-comparable' };
}
