// Apart from verdict.ts, whose schema a page must not load.
import type { Verdict } from '../model/verdict.ts';

export function describeVerdict({ checks, criteria: { baseline } }: Verdict): string {
  const missed = checks.filter(({ met }) => !met).length;
  const count = missed > 0 ? `${missed} of ${checks.length} missed` : `${checks.length} of ${checks.length} met`;
  return `Thresholds: ${count}${baseline ? `, with ${baseline.id} as the baseline` : ''}`;
}
