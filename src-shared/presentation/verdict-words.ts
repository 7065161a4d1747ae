// A verdict by thresholds in words. Apart from its schema, which a page must not load.
import { listSome } from '../common/many-hosts.ts';
import { isSummed } from '../model/runs/figures.ts';
import type { Check, Verdict } from '../model/verdict.ts';

/** What was never measured, because the work failed or has not ended, has not been missed. */
export function statusOfCheck(
  { met, value }: Check,
  { failure }: Pick<Verdict, 'failure'>,
): 'pass' | 'fail' | 'untested' {
  if (met) return 'pass';
  return value === null && failure !== null ? 'untested' : 'fail';
}

export const checkWords = { pass: 'met', fail: 'missed', untested: 'untested' } as const;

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

export function describeCheck(check: Check): string {
  return `${check.message} ${whoMissed(check)}`.trim();
}

export function describeVerdict(verdict: Verdict): string {
  const { checks, criteria } = verdict;
  const counts = (['fail', 'untested'] as const).flatMap((status) => {
    const { length } = checksWith(status, verdict);
    return length > 0 ? `${length} of ${checks.length} ${checkWords[status]}` : [];
  });
  const count = counts.join(', ') || `${checks.length} of ${checks.length} met`;
  return `Thresholds: ${count}${criteria.baseline ? `, with ${criteria.baseline.id} as the baseline` : ''}`;
}
