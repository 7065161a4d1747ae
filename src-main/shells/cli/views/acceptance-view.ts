// An acceptance, as lines for people. The verdict comes last, where the eye is.
import { join } from 'node:path';
import { groupBy } from '../../../../src-shared/common/collections.ts';
import { formatCount } from '../../../../src-shared/common/units.ts';
import { acceptanceStatuses } from '../../../../src-shared/model/acceptance/checks.ts';
import type { Acceptance } from '../../../../src-shared/model/acceptance/record.ts';
import { standingOfAcceptance } from '../../../../src-shared/model/acceptance/standing.ts';
import type { Verdict } from '../../../../src-shared/model/verdict.ts';
import {
  aboutAcceptance,
  basisOf,
  checkTalliesOf,
  describeFabricFaults,
  describeRow,
  findingRowsOf,
  findingsWith,
  needsRetest,
  notTestedOf,
  warningRowsOf,
  whyNotMade,
} from '../../../../src-shared/presentation/acceptance/summary.ts';
import {
  describeCounters,
  describeIdentity,
  foldAlike,
  known,
  sentenceOf,
} from '../../../../src-shared/presentation/acceptance/words.ts';
import { judgedStanding } from '../../../../src-shared/presentation/standing.ts';
import { apart, verdictLines } from './judging-view.ts';
import { hanging, type Paint, printable, statusStyles, table } from './terminal-text.ts';

const MOST_IN_FULL = 15;
const MOST_WARNINGS = 5;

function checkLines(acceptance: Acceptance, paint: Paint): string[] {
  const rows = checkTalliesOf(acceptance).map((tally) => {
    const absent = whyNotMade(tally);
    const counts = acceptanceStatuses.map((status) => {
      const count = tally.counts[status];
      return absent ? '' : { text: formatCount(count), style: count > 0 ? statusStyles[status] : undefined };
    });
    return [tally.check, ...counts, absent ?? describeFabricFaults(tally)];
  });
  const columns = acceptanceStatuses.map((title) => ({ title, align: 'right' as const }));
  return table([{ title: 'adapters' }, ...columns, { title: '' }], rows, paint);
}

function failureBlocks(acceptance: Acceptance, paint: Paint, width: number): string[][] {
  const text = hanging(paint, width);
  const failures = findingsWith('fail', acceptance);
  const folded = [...groupBy(failures, ({ subject }) => subject.host).values()].flatMap(foldAlike);
  if (folded.length > MOST_IN_FULL) {
    const rows = findingRowsOf(failures).flatMap((row) => text(describeRow(row), '- '));
    return [[paint('bold', 'Failed'), ...rows]];
  }
  return folded.map(({ finding, alsoOn }, index) => [
    ...text(sentenceOf(finding), `${index + 1}. `, 'bold'),
    ...known([
      ['Also on', alsoOn],
      ['Expected', finding.expected],
      ['Measured', finding.measured],
      ['Control', finding.control],
      ['Counters', finding.counters?.length ? describeCounters(finding.counters) : null],
      ['Adapter', describeIdentity(finding.identity)],
    ]).flatMap(([label, said]) => text(said, `   ${label.padEnd(10)}`)),
    // Unwrapped, so that it can be pasted.
    ...(finding.command ? [`   Reproduce ${printable(finding.command)}`] : []),
  ]);
}

/** `folder` holds its sheet, and is null for one that was opened from a file. */
export function acceptanceLines(
  { acceptance, folder }: { acceptance: Acceptance; folder: string | null },
  verdict: Verdict | null,
  paint: Paint,
  width: number,
): string[] {
  const text = hanging(paint, width);
  const listed = (title: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [paint('bold', title), ...lines.flatMap((line) => text(line, '- '))] : [];
  const { status, text: word, detail } = judgedStanding(standingOfAcceptance(acceptance), verdict);
  const warnings = warningRowsOf(acceptance, MOST_WARNINGS);
  const mayRetest = folder !== null && needsRetest(acceptance);
  const labelled = (facts: readonly (readonly string[])[]): string[] =>
    facts.map(([label = '', value = '']) => `${paint('dim', label.padEnd(9))}${printable(value)}`);
  return apart([
    [...labelled(aboutAcceptance(acceptance)), ...text(basisOf(acceptance))],
    checkLines(acceptance, paint),
    listed('Warnings', warnings.map(describeRow)),
    ...failureBlocks(acceptance, paint, width),
    listed('Not tested', notTestedOf(acceptance)),
    verdictLines(verdict, paint),
    [
      ...text(`${word}. ${detail ?? ''}`, '', statusStyles[status]),
      ...labelled(
        known([
          ['Sheet', folder !== null && acceptance.endedAt && join(folder, 'acceptance.html')],
          ['Retest', mayRetest && `verbslab accept --retest ${acceptance.id}`],
        ]),
      ),
    ],
  ]);
}
