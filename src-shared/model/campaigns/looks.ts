// When a campaign that goes on until it is conclusive looks at its results.
import type { TrialBudget } from './record.ts';

/** Every look widens the intervals, so there are few: each after half as many trials again. */
const GROWTH = 1.5;

/** The numbers of trials after which it may stop. They are fixed before anything is measured. */
export function looksOf({ firstTrials, maxTrials }: TrialBudget): number[] {
  const looks: number[] = [];
  for (let trials = firstTrials; trials < maxTrials; trials = Math.ceil(trials * GROWTH)) looks.push(trials);
  return [...looks, maxTrials];
}

/** How many looks share the risk of a wrong conclusion. Time may run out between two, which makes one more. */
export function lookCountOf(budget: TrialBudget | undefined): number {
  return budget ? looksOf(budget).length + (budget.maxNs === null ? 0 : 1) : 1;
}
