// A run's summary, as lines for people.

import { describeProblem } from '../../../../src-shared/model/problem.ts';
import type { RunRecord } from '../../../../src-shared/model/runs/record.ts';
import type { Verdict } from '../../../../src-shared/model/verdict.ts';
import { type CounterTable, portCheckSummary } from '../../../../src-shared/presentation/port-facts.ts';
import { errorSummary } from '../../../../src-shared/presentation/probe-facts.ts';
import { aboutRun, type Fact, legend } from '../../../../src-shared/presentation/run-facts.ts';
import { warningTexts } from '../../../../src-shared/presentation/run-labels.ts';
import { standingOfRun, withWarnings } from '../../../../src-shared/presentation/standing.ts';
import { figureSections, type Section } from '../../../reports/run/figure-sections.ts';
import { apart, verdictLines } from './judging-view.ts';
import { type Paint, printable, printableLines, type Style, statusStyles, table, wrap } from './terminal-text.ts';

const LABEL_WIDTH = 14;
const NOTICES_SHOWN = 12;
const ROOM = { patterns: 4, followers: 16, adapters: 32 };

function counterLines(summary: CounterTable | null, paint: Paint, width: number): string[] {
  if (!summary) return [];
  const { columns, rows, notes } = summary;
  const more = rows.length > NOTICES_SHOWN ? [`${rows.length - NOTICES_SHOWN} more rows, in run.json.`] : [];
  const lines = [
    ...(rows.length > 0 ? table(columns, rows.slice(0, NOTICES_SHOWN), paint) : []),
    ...[...more, ...notes].flatMap((note) => wrap(printable(note), width - 2)),
  ];
  return [paint('bold', summary.title), ...lines.map((line) => `  ${line}`)];
}

export function factLines(facts: readonly Fact[], paint: Paint, width: number): string[] {
  return facts.flatMap(([label, text]) =>
    wrap(printable(text), width - LABEL_WIDTH - 2).map(
      (line, index) => `  ${paint('dim', (index === 0 ? label : '').padEnd(LABEL_WIDTH))}${line}`,
    ),
  );
}

export function noticeLines(
  title: string,
  style: Style,
  texts: readonly string[],
  paint: Paint,
  width: number,
): string[] {
  const more = texts.length > NOTICES_SHOWN ? [`${texts.length - NOTICES_SHOWN} more, in run.json.`] : [];
  const items = [...texts.slice(0, NOTICES_SHOWN), ...more].flatMap((text) =>
    printableLines(text)
      .split('\n')
      .flatMap((line) => wrap(line, width - 4))
      .map((line, index) => `  ${index === 0 ? paint(style, '•') : ' '} ${line}`),
  );
  return items.length > 0 ? [paint('bold', paint(style, title)), ...items] : [];
}

export function summaryLines(
  { record, path, verdict }: { record: RunRecord; path: string; verdict: Verdict | null },
  paint: Paint,
  width: number,
): string[] {
  const sectionLines = ({ title, facts, tables }: Section) => {
    const drawn = tables.map(({ columns, rows }) => (rows.length > 0 ? table(columns, rows, paint) : []));
    const blocks = [factLines(facts, paint, width), ...drawn.map((lines) => lines.map((line) => `  ${line}`))];
    const filled = blocks.filter((lines) => lines.length > 0);
    return [paint('bold', printable(title)), ...filled.flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines))];
  };

  const { id, name, problems } = record;
  const warnings = warningTexts(record);
  const standing = standingOfRun(record, verdict);
  const style = statusStyles[standing.status];
  const title = name === '' || name === id ? id : `${name}, run ${id}`;
  const blocks = [
    [paint('bold', printable(title)), ...factLines(aboutRun(record), paint, width)],
    ...figureSections(record, ROOM).map(sectionLines),
    counterLines(portCheckSummary(record.portChecks), paint, width),
    counterLines(errorSummary(record.errorCounters), paint, width),
    legend(record).flatMap((note) => wrap(note, width).map((line) => paint('dim', line))),
    noticeLines('Warnings', 'yellow', warnings, paint, width),
    noticeLines('Cause', style, problems.map(describeProblem), paint, width),
    verdictLines(verdict, paint),
    [
      `${paint('bold', paint(style, printable(standing.text)))}${withWarnings(standing, warnings.length)}. Results are in ${printable(path)}`,
    ],
  ];
  return apart(blocks);
}
