// Campaigns' results and verdicts, as lines for people.

import { type CampaignResults, trialProblems } from '../../../../src-shared/model/campaigns/results.ts';
import type { ResultChoice } from '../../../../src-shared/model/runs/figures.ts';
import type { Verdict } from '../../../../src-shared/model/verdict.ts';
import { shownResults } from '../../../../src-shared/presentation/campaign-plot.ts';
import { standingOf, standingOfCampaign } from '../../../../src-shared/presentation/standing.ts';
import {
  checksWith,
  describeCheck,
  describeVerdict,
  statusOfCheck,
  wordFor,
} from '../../../../src-shared/presentation/verdict-words.ts';
import { aboutCampaign, INTERVALS_NOTE, meansTable } from '../../../reports/campaign/campaign-tables.ts';
import { type Cell, type Paint, paintFor, printable, printableJson, statusStyles, table } from './terminal-text.ts';

export const MOST_LISTED = 30;

export function printJson(value: object): void {
  process.stdout.write(printableJson(value));
}

export function printLines(linesFor: (paint: Paint) => string[]): void {
  process.stdout.write(`${linesFor(paintFor(process.stdout)).join('\n')}\n`);
}

export const apart = (blocks: string[][]): string[] =>
  blocks.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));

export const leftOut = (count: number): string[] =>
  count > MOST_LISTED ? [`  ${count - MOST_LISTED} more, which --json gives.`] : [];

export function listed(title: string, texts: readonly string[]): string[] {
  const items = texts.slice(0, MOST_LISTED).map((text) => `  • ${printable(text)}`);
  return texts.length > 0 ? [title, ...items, ...leftOut(texts.length)] : [];
}

export function campaignResultLines(
  results: CampaignResults,
  choices: readonly ResultChoice[] | undefined,
  verdict: Verdict | null,
  paint: Paint,
): string[] {
  const { name, id, cause, folder } = results;
  const { columns, rows } = meansTable(results, shownResults(results, choices));
  return apart([
    [
      paint('bold', printable(`${name}, campaign ${id}`)),
      ...aboutCampaign(results).map(([label, text]) => `  ${paint('dim', label.padEnd(14))}${printable(text)}`),
    ],
    table(columns, rows, paint),
    [paint('dim', INTERVALS_NOTE)],
    listed(paint('red', 'Problems'), [...(cause ? [cause] : []), ...trialProblems(results)]),
    verdictLines(verdict, paint),
    [`${standingOfCampaign(results, verdict).text}. Results are in ${printable(folder)}`],
  ]);
}

export function verdictLines(verdict: Verdict | null, paint: Paint): string[] {
  if (!verdict?.checks.length) return [];
  const { checks } = verdict;
  const told =
    checks.length > MOST_LISTED ? [...checksWith('fail', verdict), ...checksWith('untested', verdict)] : checks;
  const rows = told.slice(0, MOST_LISTED).map((check): Cell[] => {
    const status = statusOfCheck(check, verdict);
    const text = status === 'fail' ? 'MISSED' : wordFor(check, verdict);
    return [{ text, style: statusStyles[status] }, check.subject || null, check.threshold, describeCheck(check)];
  });
  const columns = ['', '', '', ''].map((title) => ({ title }));
  return [
    paint('bold', paint(statusStyles[standingOf('passed', verdict).status], printable(describeVerdict(verdict)))),
    ...table(columns, rows, paint)
      .slice(1)
      .map((line) => `  ${line}`),
    ...leftOut(told.length),
  ];
}
