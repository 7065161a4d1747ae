import type { Command } from 'commander';
import { formats } from '../../../../src-shared/model/formats.ts';
import { inputError } from '../../../../src-shared/model/problem.ts';
import { type Comparison } from '../../../../src-shared/model/runs/comparison.ts';
import type { Verdict } from '../../../../src-shared/model/verdict.ts';
import { criteriaFor } from '../../../findings/criteria.ts';
import { judgeCampaign, judgeRun } from '../../../findings/judge.ts';
import { readVerdict } from '../../../findings/verdict-file.ts';
import { compareRuns } from '../../../results/analysis/compare-runs.ts';
import { campaignResults } from '../../../results/campaigns/campaign-results.ts';
import { compareCampaigns } from '../../../results/campaigns/compare-campaigns.ts';
import { openResults, type Results } from '../../../results/history/open-results.ts';
import { collectWhere, RESULTS_ARGUMENT } from '../options/history-options.ts';
import {
  addJunitOption,
  addThresholdOptions,
  checkJunitPath,
  reportVerdict,
  type ThresholdOptions,
  tryToKeep,
} from '../options/thresholds.ts';
import { comparisonLines, printLines } from '../views/judging-view.ts';
import { printable, printableJson } from '../views/terminal-text.ts';

interface CompareOptions {
  json?: boolean;
  whereA?: Record<string, string>;
  whereB?: Record<string, string>;
}

function comparisonOf(a: Results, b: Results, { whereA, whereB }: CompareOptions): Promise<Comparison> {
  if (a.campaign && b.campaign)
    return compareCampaigns({ campaign: a.campaign, where: whereA }, { campaign: b.campaign, where: whereB });
  if (!a.run || !b.run)
    throw inputError('One is a run and the other a campaign.', 'Compare two runs, or two campaigns.');
  if (whereA || whereB) throw inputError('--where-a and --where-b go with campaigns only.');
  return compareRuns(a.run, b.run);
}

async function compare(a: string, b: string, options: CompareOptions): Promise<void> {
  const comparison = await comparisonOf(await openResults(a), await openResults(b), options);
  if (options.json) process.stdout.write(printableJson({ ...formats.comparison, ...comparison }));
  else printLines((paint) => comparisonLines(comparison, paint));
}

/** Null if no threshold is given. */
async function judgeAnew(
  { run, campaign }: Results,
  { threshold: thresholds, baseline }: ThresholdOptions,
): Promise<Verdict | null> {
  if (run) {
    const criteria = await criteriaFor({ thresholds, baseline }, [
      { values: {}, patternIds: () => run.record.patterns.map(({ id }) => id) },
    ]);
    return criteria && judgeRun(run.record, criteria);
  }
  const results = await campaignResults(campaign);
  const criteria = await criteriaFor({ thresholds, baseline }, results.combinations);
  return criteria && judgeCampaign(results, criteria);
}

async function judge(reference: string, options: ThresholdOptions & { json?: boolean }): Promise<void> {
  await checkJunitPath(options);
  const results = await openResults(reference);
  const { run, campaign } = results;
  const [path, state] = run ? [run.path, run.record.outcome] : [campaign.folder, campaign.record.state];
  if (state === 'running' || state === 'waiting')
    throw inputError(`${reference} is still ${state}.`, 'Judge it once it has ended.');
  const fresh = await judgeAnew(results, options);
  // A bare report has no folder to keep a verdict in.
  if (fresh && run?.record.verbslabVersion !== null) await tryToKeep(path, fresh);
  const verdict = fresh ?? (await readVerdict(path));
  if (!verdict)
    throw inputError(`${reference} has never been judged.`, `Give a threshold, such as --threshold 'p99<=20us'.`);
  const { id, name, failure } = verdict;
  const title = `${name || id}, ${run ? 'run' : 'campaign'} ${id}${failure === null ? '' : `, did not pass: ${failure}`}`;
  process.stdout.write(options.json ? printableJson(verdict) : `${printable(title)}\n`);
  process.exitCode = await reportVerdict(verdict, path, options);
}

export function addJudgingCommands(program: Command): void {
  program
    .command('compare')
    .description('say how B differs from A, and whether by more than the noise')
    .argument('<a>', RESULTS_ARGUMENT)
    .argument('<b>', 'another of the same kind')
    .option('--where-a <parameter=value>', "only these of A's combinations; may be repeated", collectWhere)
    .option('--where-b <parameter=value>', "only these of B's", collectWhere)
    .option('--json', 'print the comparison as JSON')
    .action(compare);
  addJunitOption(addThresholdOptions(program.command('judge')))
    .description('hold stored results against thresholds, or with none repeat their latest verdict')
    .argument('<run>', RESULTS_ARGUMENT)
    .option('--json', 'print the verdict as JSON')
    .action(judge);
}
