// A size sweep as lines for people. Its columns have fixed widths, so that a row can be printed as it finishes.

import type { SizeRow, SizeSweep } from '../../../../src-shared/model/sizes.ts';
import type { Verdict } from '../../../../src-shared/model/verdict.ts';
import {
  aboutSizes,
  findingsOfSizes,
  findingTexts,
  namesSlowest,
  notesOfSizes,
  remarkOnSize,
  SLOWEST_TITLE,
  sizeCells,
  sizeColumnsOf,
  sizeLabel,
  slowestOfSize,
  standingOfSizes,
} from '../../../../src-shared/presentation/size-table.ts';
import { judgedStanding, withWarnings } from '../../../../src-shared/presentation/standing.ts';
import { apart, verdictLines } from './judging-view.ts';
import { factLines, noticeLines } from './run-summary.ts';
import { type Paint, printable, statusStyles, wrap } from './terminal-text.ts';

/** Figures have three digits and a unit. Counts are longer. */
const [FIGURE_WIDTH, COUNT_WIDTH] = [8, 13];

/** Each call gives the lines that the calls before it have not: the heading, and the rows that have finished. */
export function sizeTable(paint: Paint, width: number): (sweep: SizeSweep) => string[] {
  const printed = new Set<number>();
  return (sweep) => {
    const rows = sweep.sizes.filter(({ outcome, sizeBytes }) => outcome !== 'pending' && !printed.has(sizeBytes));
    if (rows.length === 0) return [];
    const columns = sizeColumnsOf(sweep);
    const titles = ['Size', ...columns.map(({ title }) => title)];
    const widths = [
      FIGURE_WIDTH,
      ...columns.map(({ key, title }) => (key === 'operations' ? COUNT_WIDTH : Math.max(FIGURE_WIDTH, title.length))),
    ];
    const line = (cells: readonly (string | null)[], slowest: string): string =>
      [
        ...cells.map((cell, index) => (cell ?? '-').padStart(widths[index] ?? 0)),
        ...(namesSlowest(sweep) ? [printable(slowest)] : []),
      ].join('  ');
    const rowLine = (row: SizeRow): string => {
      const remark = printable(remarkOnSize(row));
      const figures = line([sizeLabel(row.sizeBytes), ...sizeCells(row, columns)], slowestOfSize(row));
      return remark ? `${figures}  ${paint(row.outcome === 'failed' ? 'red' : 'yellow', remark)}` : figures;
    };
    const heading = [
      paint('bold', printable(`${sweep.name}, size sweep ${sweep.id}`)),
      ...factLines(aboutSizes(sweep), paint, width),
      '',
      paint('dim', line(titles, SLOWEST_TITLE)),
    ];
    const lines = [...(printed.size === 0 ? heading : []), ...rows.map(rowLine)];
    for (const { sizeBytes } of rows) printed.add(sizeBytes);
    return lines;
  };
}

/** What follows the table. */
export function linesAfterSizes(
  { sweep, path, verdict }: { sweep: SizeSweep; path: string; verdict: Verdict | null },
  paint: Paint,
  width: number,
): string[] {
  const findings = findingsOfSizes(sweep);
  const warnings = findingTexts(findings, 'warn');
  const standing = judgedStanding(standingOfSizes(sweep), verdict);
  const { status, text } = standing;
  const cautioned = withWarnings(standing, warnings.length);
  const blocks = apart([
    notesOfSizes(sweep).flatMap((note) => wrap(printable(note), width).map((line) => paint('dim', line))),
    noticeLines('Warnings', 'yellow', warnings, paint, width),
    noticeLines('Not tested', 'yellow', findingTexts(findings, 'untested'), paint, width),
    noticeLines('Cause', 'red', findingTexts(findings, 'fail'), paint, width),
    verdictLines(verdict, paint),
    [`${paint('bold', paint(statusStyles[status], printable(text)))}${cautioned}. Results are in ${printable(path)}`],
  ]);
  return ['', ...blocks];
}
