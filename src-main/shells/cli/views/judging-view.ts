// Campaigns' results, comparisons and verdicts, as lines for people.

import { counted } from '../../../../src-shared/common/units.ts';
import { type CampaignResults, trialProblems } from '../../../../src-shared/model/campaigns/results.ts';
import {
  basisNotes,
  type Change,
  type Comparison,
  differenceTexts,
  findingLabel,
  type Significance,
} from '../../../../src-shared/model/runs/comparison.ts';
import {
  figureLabel,
  formatResult,
  type ResultChoice,
  withoutRepeats,
} from '../../../../src-shared/model/runs/figures.ts';
import type { Verdict } from '../../../../src-shared/model/verdict.ts';
import { shownResults } from '../../../../src-shared/presentation/campaign-plot.ts';
import { devicesLabel } from '../../../../src-shared/presentation/run-labels.ts';
import { standingOf, standingOfCampaign } from '../../../../src-shared/presentation/standing.ts';
import {
  checksWith,
  describeCheck,
  describeVerdict,
  statusOfCheck,
  wordFor,
} from '../../../../src-shared/presentation/verdict-words.ts';
import { aboutCampaign, INTERVALS_NOTE, meansTable } from '../../../reports/campaign/campaign-tables.ts';
import {
  type Cell,
  type Column,
  type Paint,
  paintFor,
  printable,
  printableJson,
  type Style,
  statusStyles,
  table,
} from './terminal-text.ts';

const MOST_LISTED = 30;

export function printJson(value: object): void {
  process.stdout.write(printableJson(value));
}

export function printLines(linesFor: (paint: Paint) => string[]): void {
  process.stdout.write(`${linesFor(paintFor(process.stdout)).join('\n')}\n`);
}

export const apart = (blocks: string[][]): string[] =>
  blocks.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));

const leftOut = (count: number): string[] =>
  count > MOST_LISTED ? [`  ${count - MOST_LISTED} more, which --json gives.`] : [];

function listed(title: string, texts: readonly string[]): string[] {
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

const findingStyles: Partial<Record<Significance, Style>> = {
  better: 'green',
  worse: 'red',
  unknown: 'dim',
  'not-comparable': 'yellow',
};

function changeLines(title: string, changes: readonly Change[], paint: Paint): string[] {
  if (changes.length === 0) return [`${paint('bold', title)}: no difference is recorded.`];
  const rows = changes.slice(0, MOST_LISTED).map(({ what, a, b }) => [what, a ?? '-', b ?? '-']);
  return [
    ...table(
      [title, 'A', 'B'].map((text) => ({ title: text })),
      rows,
      paint,
    ),
    ...leftOut(changes.length),
  ];
}

export function comparisonLines(comparison: Comparison, paint: Paint): string[] {
  const { a, b, basis, groups, configChanges, hostChanges, warnings } = comparison;
  const columns: Column[] = [
    { title: 'Result' },
    ...['A', 'B', 'B − A', 'of A', '95% interval'].map((title): Column => ({ title, align: 'right' })),
    { title: '' },
  ];
  const groupLines = ({ label, differences }: Comparison['groups'][number]) => {
    const rows = withoutRepeats(differences).map((one): Cell[] => {
      const { difference, share, interval } = differenceTexts(one);
      const sides = [one.a, one.b].map((side) => side && formatResult(one.result, side.value));
      return [
        figureLabel(one),
        ...sides,
        difference,
        share,
        interval,
        { text: findingLabel(one.finding, basis), style: findingStyles[one.finding] },
      ];
    });
    return [
      ...(label ? [paint('bold', printable(label))] : []),
      ...(rows.length > 0 ? table(columns, rows, paint) : ['Neither has a figure to compare.']),
    ];
  };
  return apart([
    Object.entries({ A: a, B: b }).map(
      ([letter, side]) =>
        `${paint('bold', letter)}  ${printable(`${side.name || side.id}, ${side.id}, on ${devicesLabel(side)}`)}`,
    ),
    ...groups.map(groupLines),
    [basisNotes[basis]],
    changeLines('Config', configChanges, paint),
    changeLines('Hosts', hostChanges, paint),
    listed(paint('yellow', counted(warnings.length, 'warning')), warnings),
  ]);
}
