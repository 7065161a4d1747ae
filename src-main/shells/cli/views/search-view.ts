// A search as lines for people. Its columns have fixed widths, so that a row can be printed as it finishes.

import type { LoadSearch, SearchStep } from '../../../../src-shared/model/search.ts';
import type { Verdict } from '../../../../src-shared/model/verdict.ts';
import { aboutSearch, outcomeOfStep, stepColumnsOf } from '../../../../src-shared/presentation/search-table.ts';
import { findingsOfSearch, standingOfSearch } from '../../../../src-shared/presentation/search-words.ts';
import { findingTexts } from '../../../../src-shared/presentation/size-table.ts';
import { apart, verdictLines } from './judging-view.ts';
import { factLines, noticeLines } from './run-summary.ts';
import { type Paint, printable, statusStyles, wrap } from './terminal-text.ts';

/** The step, its purpose and three rates. Latencies follow. */
const WIDTHS = [4, 8, 10, 10, 10];
const LATENCY_WIDTH = 7;

/** Each call gives the lines that the calls before it have not: the heading, and the steps that have finished. */
export function stepTable(paint: Paint, width: number): (search: LoadSearch) => string[] {
  let printed = 0;
  return (search) => {
    if (search.steps.length === printed) return [];
    const columns = stepColumnsOf(search);
    const line = (cells: readonly (string | null)[]): string =>
      cells.map((cell, index) => (cell ?? '-').padStart(WIDTHS[index] ?? LATENCY_WIDTH)).join('  ');
    const rowLine = (step: SearchStep): string => {
      const outcome = step.reason ? paint('yellow', outcomeOfStep(step)) : outcomeOfStep(step);
      return `${line(columns.map(({ cell }) => cell(step)))}  ${outcome}`;
    };
    const heading = [
      paint('bold', printable(`${search.name}, load search ${search.id}`)),
      ...factLines(aboutSearch(search), paint, width),
      '',
      paint('dim', line(columns.map(({ title }) => title))),
    ];
    const lines = [...(printed === 0 ? heading : []), ...search.steps.slice(printed).map(rowLine)];
    printed = search.steps.length;
    return lines;
  };
}

/** What follows the table. */
export function linesAfterSteps(
  { search, path, verdict }: { search: LoadSearch; path: string; verdict: Verdict | null },
  paint: Paint,
  width: number,
): string[] {
  const findings = findingsOfSearch(search);
  const { status, text } = standingOfSearch(search, verdict);
  const wrapped = (texts: readonly string[]): string[] => texts.flatMap((one) => wrap(printable(one), width));
  const blocks = apart([
    wrapped(search.notes).map((line) => paint('dim', line)),
    wrapped(findingTexts(findings, 'pass')),
    noticeLines('Warnings', 'yellow', findingTexts(findings, 'warn'), paint, width),
    noticeLines('Not tested', 'yellow', findingTexts(findings, 'untested'), paint, width),
    noticeLines('Cause', 'red', findingTexts(findings, 'fail'), paint, width),
    verdictLines(verdict, paint),
    [`${paint('bold', paint(statusStyles[status], printable(text)))}. Results are in ${printable(path)}`],
  ]);
  return ['', ...blocks];
}
