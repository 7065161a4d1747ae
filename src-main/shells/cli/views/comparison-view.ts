// A comparison for a terminal: what was changed, what came of it, and the answer.

import { counted } from '../../../../src-shared/common/units.ts';
import type { AnsweredComparison } from '../../../../src-shared/model/runs/answers.ts';
import type { Change } from '../../../../src-shared/model/runs/comparison.ts';
import { figureLabel } from '../../../../src-shared/model/runs/figures.ts';
import {
  acrossAdapters,
  answerLabel,
  answerStatuses,
  basisNotes,
  comparedCells,
  comparedColumns,
  describeAnswer,
  shownRows,
} from '../../../../src-shared/presentation/comparison-words.ts';
import { devicesLabel } from '../../../../src-shared/presentation/run-labels.ts';
import { apart, leftOut, listed, MOST_LISTED } from './judging-view.ts';
import { type Cell, type Column, type Paint, printable, statusStyles, table } from './terminal-text.ts';

function changeLines(title: string, changes: readonly Change[], paint: Paint): string[] {
  if (changes.length === 0) return [`${paint('bold', title)}: no difference is recorded.`];
  const rows = changes
    .slice(0, MOST_LISTED)
    .map((change) => change.words ?? change)
    .map(({ what, a, b }) => [what, a ?? '-', b ?? '-']);
  const columns = [title, 'A', 'B'].map((text) => ({ title: text }));
  return [...table(columns, rows, paint), ...leftOut(changes.length)];
}

/** With `all`, also the results that do not count. */
export function comparisonLines(comparison: AnsweredComparison, all: boolean, paint: Paint): string[] {
  const { a, b, basis, answer, groups, configChanges, hostChanges, warnings } = comparison;
  const columns: Column[] = [
    { title: '' },
    { title: 'Result' },
    ...comparedColumns().map((title): Column => ({ title, align: 'right' })),
    { title: 'B is' },
  ];
  const rows = groups.flatMap(({ label, differences }): Cell[][] => {
    const shown = shownRows(differences, all);
    if (shown.length === 0) return [[label || null, 'No figure to compare']];
    return shown.map((row, index) => [
      label ? (index === 0 ? label : '') : null,
      figureLabel(row),
      ...comparedCells(row),
      { text: answerLabel(row, basis), style: row.counts ? statusStyles[answerStatuses[row.answer]] : 'dim' },
    ]);
  });
  const { headline, details } = describeAnswer(comparison);
  const hint = all ? 'Only the main results count, unless --result names others.' : '--all shows the other results.';
  return apart([
    Object.entries({ A: a, B: b }).map(
      ([letter, side]) =>
        `${paint('bold', letter)}  ${printable(`${side.name || side.id}, ${side.id}, on ${devicesLabel(side)}`)}`,
    ),
    changeLines('Config', configChanges, paint),
    changeLines('Hosts', acrossAdapters(hostChanges), paint),
    table(columns, rows, paint),
    [paint('dim', `${basisNotes[basis]} ${hint}`)],
    listed(paint('yellow', counted(warnings.length, 'warning')), warnings),
    [paint('bold', paint(statusStyles[answerStatuses[answer]], headline)), ...details.map(printable)],
  ]);
}
