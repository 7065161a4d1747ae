import { type Command, InvalidArgumentError } from 'commander';
import { readPercentage } from '../../../../src-shared/common/quantities.ts';
import { formats } from '../../../../src-shared/model/formats.ts';
import { isProbeResultName } from '../../../../src-shared/model/probes/results.ts';
import { inputError } from '../../../../src-shared/model/problem.ts';
import { answered, type Question, usualMargins } from '../../../../src-shared/model/runs/answers.ts';
import type { Comparison } from '../../../../src-shared/model/runs/comparison.ts';
import { choiceName, choicesOf, isChoice, type ResultChoice } from '../../../../src-shared/model/runs/figures.ts';
import { answerStatuses, marginText } from '../../../../src-shared/presentation/comparison-words.ts';
import { parseChoice } from '../../../findings/threshold.ts';
import { compareRecords } from '../../../results/store/compare-records.ts';
import { recordBefore } from '../../../results/store/earlier-record.ts';
import { openRecord } from '../../../results/store/open-record.ts';
import { ExitStatus } from '../exit-status.ts';
import { collectWhere, RESULTS_ARGUMENT } from '../options/history-options.ts';
import { comparisonLines } from '../views/comparison-view.ts';
import { printJson, printLines } from '../views/judging-view.ts';
import { say } from '../views/terminal-text.ts';

interface CompareOptions {
  json?: boolean;
  all?: boolean;
  failIfWorse?: boolean;
  margin?: Question['margins'];
  result?: ResultChoice[];
  whereA?: Record<string, string>;
  whereB?: Record<string, string>;
}

const gateStatuses = { pass: ExitStatus.passed, fail: ExitStatus.missedThreshold, untested: ExitStatus.failed };
/** Ids begin with the date and the time. */
const timeIn = (id: string): string => /^\d{8}-\d{6}/.exec(id)?.[0] ?? '';

function collectMargin(text: string, earlier: Question['margins']): Question['margins'] {
  const [, name, amount = ''] = /^(?:([^=]*)=)?(.*)$/s.exec(text) ?? [];
  const margin = amount.trim().endsWith('%') ? readPercentage(amount.trim()) : undefined;
  if (!margin) throw new InvalidArgumentError('Give a share above 0, such as 3% or p99=10%.');
  const choice = name === undefined ? undefined : parseChoice(name.trim());
  if (choice && choiceName(choice) !== choice.result)
    throw new InvalidArgumentError(`A margin holds for every pattern. Write ${choice.result}=${amount}.`);
  return { ...earlier, [choice?.result ?? 'all']: margin };
}

/** A result that is asked about and not there must not pass unseen. */
function checkMeasured({ groups }: Comparison, { results = [], margins = {} }: Question): void {
  const rows = groups.flatMap(({ differences }) => differences);
  const ofMargins = Object.keys(margins).filter(isProbeResultName).map(parseChoice);
  const absent = [...results, ...ofMargins].find(
    (choice) => ![choice, ...choicesOf(choice, rows)].some((meant) => rows.some((row) => isChoice(row, meant))),
  );
  if (absent) throw inputError(`Neither A nor B has measured ${choiceName(absent)}.`);
}

async function compare(first: string, second: string | undefined, options: CompareOptions): Promise<void> {
  const { whereA, whereB, margin: margins, result: results } = options;
  const named = await openRecord(first);
  const b = second === undefined ? named : await openRecord(second);
  const a = second !== undefined || (whereA && whereB) ? named : await recordBefore(b);
  const plain = await compareRecords({ record: a, where: whereA }, { record: b, where: whereB });
  checkMeasured(plain, { margins, results });
  const comparison = answered(plain, { margins, results });
  if (options.json) printJson({ ...formats.comparison, ...comparison });
  else printLines((paint) => comparisonLines(comparison, options.all ?? false, paint));
  if (!options.json && timeIn(b.id) && timeIn(a.id) > timeIn(b.id))
    say('The baseline, A, is the newer of the two. To ask whether the newer is worse, name the older first.');
  if (options.failIfWorse) process.exitCode = gateStatuses[answerStatuses[comparison.answer]];
}

export function addCompareCommand(program: Command): void {
  program
    .command('compare')
    .description('say whether B is better than A, worse, equivalent, or needs more trials')
    .argument('<a>', `the baseline: ${RESULTS_ARGUMENT}`)
    .argument(
      '[b]',
      'another of the same kind. Without it the one that is named is B, and A is the latest older record of that name that passed on the same hosts',
    )
    .option(
      '--margin <share>',
      `the least change that matters: 5% for every result, or p99=20% for one; may be repeated (default: ${marginText(usualMargins.other)}, but ${marginText(usualMargins.latency)} for latencies up to p50 and the mean, and ${marginText(usualMargins.tail)} for p99 and above and for probes)`,
      collectMargin,
    )
    .option(
      '--result <name>',
      'rest the answer on this result, in place of the main ones; may be repeated',
      (text, earlier?: ResultChoice[]) => [...(earlier ?? []), parseChoice(text)],
    )
    .option('--all', 'also show the results that the answer does not rest on')
    .option(
      '--fail-if-worse',
      'exit 3 if B is worse, 0 if it is equivalent or better, and 1 if that needs more trials or cannot be said',
    )
    .option(
      '--where-a <parameter=value>',
      "only these of A's combinations; may be repeated. With --where-b and one record, it is compared within itself",
      collectWhere,
    )
    .option('--where-b <parameter=value>', "only these of B's", collectWhere)
    .option('--json', 'print the comparison as JSON, with every result')
    .action(compare);
}
