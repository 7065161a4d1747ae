import type { Command } from 'commander';
import { describeProblem, inputError, problemsOf } from '../../../../src-shared/model/problem.ts';
import { recordNouns } from '../../../../src-shared/model/records.ts';
import type { Criteria, Verdict } from '../../../../src-shared/model/verdict.ts';
import { criteriaForRecord } from '../../../findings/criteria.ts';
import { standingOfRecord } from '../../../findings/findings.ts';
import { NO_CRITERIA, verdictOn } from '../../../findings/judge.ts';
import { keepVerdict } from '../../../findings/keep-verdict.ts';
import type { Judged } from '../../../findings/subjects.ts';
import { judgedOf } from '../../../findings/subjects.ts';
import { judgementOf, leaveExports } from '../../../reports/export-record.ts';
import type { StoredRecord } from '../../../results/store/open-record.ts';
import { openRecord, ownFolderOf, verdictOfRecord } from '../../../results/store/open-record.ts';
import { writeJunit } from '../conclude.ts';
import { ExitStatus, exitStatusOfAcceptance, exitStatusOfVerdict } from '../exit-status.ts';
import { RESULTS_ARGUMENT } from '../options/history-options.ts';
import {
  addJunitOption,
  addThresholdOptions,
  checkJunitPath,
  criteriaRequestOf,
  type ThresholdOptions,
} from '../options/thresholds.ts';
import { apart, printJson, printLines, verdictLines } from '../views/judging-view.ts';
import { printable, say } from '../views/terminal-text.ts';

/** A verdict holds even where it cannot be kept, as with a read-only copy of a record. */
async function judgeAnew(record: StoredRecord, judged: Judged, criteria: Criteria): Promise<Verdict> {
  const verdict = await verdictOn(judged, criteria);
  if (record.isCopy) return verdict;
  const problems = await keepVerdict(ownFolderOf(record), verdict).then(() => leaveExports(record), problemsOf);
  for (const problem of problems) say(`warning: The verdict is not kept with the results. ${describeProblem(problem)}`);
  return verdict;
}

async function judge(reference: string, options: ThresholdOptions & { json?: boolean }): Promise<void> {
  await checkJunitPath(options);
  const record = await openRecord(reference);
  const isWaiting = record.kind === 'campaign' && record.campaign.record.state === 'waiting';
  if (isWaiting || standingOfRecord(record, null).status === 'running')
    throw inputError(`${reference} is still ${isWaiting ? 'waiting' : 'running'}.`, 'Judge it once it has ended.');
  const judged = await judgedOf(record);
  const criteria = await criteriaForRecord(record, judged, criteriaRequestOf(options));
  const latest = criteria ? await judgeAnew(record, judged, criteria) : await verdictOfRecord(record);
  // How the record ended is asked anew, since a stored verdict may be from before its end. A check judges itself.
  const verdict = latest
    ? { ...latest, failure: judged.failure }
    : record.kind === 'fabric' || record.kind === 'acceptance'
      ? await verdictOn(judged, NO_CRITERIA)
      : null;
  if (!verdict)
    throw inputError(`${reference} has never been judged.`, `Give a threshold, such as --threshold 'p99<=20us'.`);
  const { id, name, failure } = verdict;
  const own = record.kind === 'fabric' ? record.check.verdict : null;
  const title = `${name || id}, ${recordNouns[record.kind]} ${id}${failure === null ? '' : `, did not pass: ${failure}`}`;
  const ownLines = own ? [own.headline, ...own.suspects.map(({ headline }) => `  ${headline}`)] : [];
  if (record.kind === 'acceptance' || record.kind === 'search') {
    const { text, detail } = standingOfRecord(record, null);
    ownLines.push(`${text}. ${detail ?? ''}`);
  }
  if (options.json) printJson({ ...verdict, ...judgementOf(record, verdict) });
  else printLines((paint) => apart([[title, ...ownLines].map(printable), verdictLines(verdict, paint)]));
  if (options.junit !== undefined) await writeJunit(options.junit, record, verdict);
  if (record.kind === 'acceptance') {
    process.exitCode = exitStatusOfAcceptance(record.acceptance, verdict);
    return;
  }
  if (record.kind === 'search' && record.search.outcome === 'passed' && !record.search.best) {
    process.exitCode = ExitStatus.missedThreshold;
    return;
  }
  const ofCheck = own?.status === 'inconclusive' ? ExitStatus.failed : ExitStatus.passed;
  process.exitCode = own?.status === 'suspects' ? ExitStatus.missedThreshold : exitStatusOfVerdict(verdict) || ofCheck;
}

export function addJudgeCommand(program: Command): void {
  addJunitOption(addThresholdOptions(program.command('judge')))
    .description('hold stored results against thresholds, or with none repeat their latest verdict')
    .argument('<record>', RESULTS_ARGUMENT)
    .option('--json', 'print the verdict as JSON')
    .action(judge);
}
