// How a record stands, the same in every report.

import type { Standing } from '../../../src-shared/model/records.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { tones } from '../../../src-shared/presentation/standing.ts';
import { checksWith, describeCheck, describeVerdict, wordFor } from '../../../src-shared/presentation/verdict-words.ts';
import type { Content } from './markup.ts';
import type { Heading } from './page.ts';
import { notice, section, table } from './page.ts';

export function badgeOf({ text, status }: Standing): Heading['badges'][number] {
  return { text, tone: tones[status] };
}

export function missedNotice(verdict: Verdict | null): Content {
  const missed = verdict ? checksWith('fail', verdict) : [];
  return notice(
    'Missed thresholds',
    'bad',
    missed.map((check) => `${check.threshold}${check.subject && ` at ${check.subject}`}: ${describeCheck(check)}`),
  );
}

export function verdictSection(verdict: Verdict | null): Content {
  if (!verdict) return null;
  const columns = ['', 'Combination', 'Threshold', 'Finding'].map((title) => ({ title }));
  const rows = verdict.checks
    .toSorted((a, b) => Number(a.met) - Number(b.met))
    .map((check) => [
      check.met ? 'met' : { text: wordFor(check, verdict), style: 'yellow' as const },
      check.subject || null,
      check.threshold,
      describeCheck(check),
    ]);
  return section(describeVerdict(verdict), table({ columns, rows }));
}
