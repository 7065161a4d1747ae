// A verdict by thresholds in words. Apart from its schema, which a page must not load.
import { listSome } from '../common/many-hosts.ts';
import { MOST_TRIALS_ADVISED } from '../common/statistics.ts';
import { counted, formatCount, formatSpan } from '../common/units.ts';
import type { TrialBudget } from '../model/campaigns/record.ts';
import { formatResult, isSummed } from '../model/runs/figures.ts';
import type { Check, Verdict } from '../model/verdict.ts';

/** What was never measured, because the work failed or has not ended, has not been missed. */
export function statusOfCheck(
  { met, value, undecided }: Check,
  { failure }: Pick<Verdict, 'failure'>,
): 'pass' | 'fail' | 'untested' {
  if (met) return 'pass';
  return undecided || (value === null && failure !== null) ? 'untested' : 'fail';
}

export const checkWords = { pass: 'met', fail: 'missed', untested: 'untested' } as const;

export function wordFor(check: Check, verdict: Verdict): string {
  return check.undecided ? 'undecided' : checkWords[statusOfCheck(check, verdict)];
}

export function checksWith(status: keyof typeof checkWords, verdict: Verdict): Check[] {
  return verdict.checks.filter((check) => statusOfCheck(check, verdict) === status);
}

/** A miss outweighs what is untested. Null where nothing was held against a threshold. */
export function thresholdsWord(verdict: Verdict | null): (typeof checkWords)[keyof typeof checkWords] | null {
  const status = (['fail', 'untested', 'pass'] as const).find((one) => verdict && checksWith(one, verdict).length > 0);
  return status ? checkWords[status] : null;
}

/** Such as "Missed by gpu03, gpu07." Empty where no follower can be named. */
export function whoMissed({ missedBy = [], result }: Check): string {
  if (missedBy.length === 0) return '';
  const names = missedBy.map(({ alias, host }) => (alias.startsWith(host) ? alias : `${alias} on ${host}`));
  const isSum = isSummed(result) && missedBy[0]?.value !== null && missedBy.length === 1;
  return isSum ? `The slowest was ${names[0]}.` : `Missed by ${listSome(names)}.`;
}

/** Such as "about 12". */
export function aboutTrials(needed: number | null): string {
  return needed === null
    ? `over ${formatCount(MOST_TRIALS_ADVISED)}`
    : `about ${formatCount(Number(needed.toPrecision(2)))}`;
}

function howSure({ result, probe, conclusive, interval, trialsNeeded = null }: Check): string {
  if (conclusive === undefined) return '';
  if (!interval) return 'That is not conclusive without 2 trials or more on each side.';
  const span = [Math.max(0, interval.low), interval.high]
    .map((end) => formatResult({ result, probe }, end))
    .join(' to ');
  return conclusive
    ? `That is conclusive: the interval is ${span}.`
    : `That is not conclusive: the interval is ${span}, and it would take ${aboutTrials(trialsNeeded)} trials on each side.`;
}

export function describeCheck(check: Check): string {
  return [check.message, howSure(check), whoMissed(check)].filter(Boolean).join(' ');
}

export function describeVerdict(verdict: Verdict): string {
  const { checks, criteria } = verdict;
  const counts = ['missed', 'undecided', 'untested'].flatMap((word) => {
    const { length } = checks.filter((check) => wordFor(check, verdict) === word);
    return length > 0 ? `${length} of ${checks.length} ${word}` : [];
  });
  const unsure = checks.filter(({ conclusive, undecided }) => conclusive === false && !undecided).length;
  const count = counts.join(', ') || `${checks.length} of ${checks.length} met`;
  const baseline = criteria.baseline ? `, with ${criteria.baseline.id} as the baseline` : '';
  return `Thresholds: ${count}${baseline}${unsure > 0 ? ` (${unsure} not conclusive)` : ''}`;
}

export function describeBudget({ maxTrials, maxNs }: TrialBudget): string {
  const time = maxNs === null ? '' : ` or ${formatSpan(maxNs)}`;
  return `It goes on until its thresholds are conclusive, up to ${counted(maxTrials, 'trial')}${time}.`;
}
