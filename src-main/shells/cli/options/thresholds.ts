// The flags that judge a run or a campaign, and what becomes of the verdict.
import { existsSync } from 'node:fs';
import { access, constants, mkdir, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import { inputError, messageOf } from '../../../../src-shared/model/problem.ts';
import type { Criteria, Verdict } from '../../../../src-shared/model/verdict.ts';
import type { Plan } from '../../../experiment/plan.ts';
import { criteriaFor } from '../../../findings/criteria.ts';
import { judgeRun } from '../../../findings/judge.ts';
import { junitXml } from '../../../findings/junit.ts';
import { keepVerdict } from '../../../findings/verdict-file.ts';
import type { RecordedRun } from '../../../results/record/recorded-run.ts';
import { ExitStatus } from '../exit-status.ts';
import { printLines, verdictLines } from '../views/judging-view.ts';
import { concludeRun } from '../views/run-view.ts';
import { printable } from '../views/terminal-text.ts';
import { save } from './output-file.ts';
import { nonEmpty } from './run-options.ts';

export interface ThresholdOptions {
  threshold?: string[];
  baseline?: string;
  junit?: string;
}

/** With only --junit, the one test is that it ran to its end. */
export const NO_CRITERIA: Criteria = { thresholds: [], baseline: null };

export function addThresholdOptions(command: Command): Command {
  const collect = (text: string, earlier: string[] = []) => [...earlier, text];
  return command
    .option('--threshold <rule>', "exit 3 unless it holds: 'throughput>=90Gb/s', 'p99<=110%'; may be repeated", collect)
    .option('--baseline <run>', 'the run or campaign that thresholds in % are relative to', nonEmpty);
}

export function addJunitOption(command: Command): Command {
  return command.option('--junit <file>', 'write the verdict as JUnit XML', nonEmpty);
}

/** So that a night's run does not end in a report that cannot be written. */
export async function checkJunitPath({ junit }: ThresholdOptions): Promise<void> {
  if (junit === undefined) return;
  let nearest = resolve(junit);
  while (!existsSync(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  const isFolder = (await stat(nearest)).isDirectory();
  if (isFolder === (nearest === resolve(junit))) {
    throw inputError(`--junit ${junit}: ${nearest} is ${isFolder ? 'a folder' : 'not a folder'}.`);
  }
  await access(nearest, constants.W_OK).catch(() => {
    throw inputError(`--junit ${junit}: you may not write to ${nearest}.`);
  });
}

/** A verdict holds even where it cannot be kept, as with a read-only copy of a run. */
export async function tryToKeep(folder: string, verdict: Verdict): Promise<void> {
  if (verdict.checks.length === 0) return;
  await keepVerdict(folder, verdict).catch((error: unknown) => {
    process.stderr.write(`warning: The verdict is not kept with the results. ${printable(messageOf(error))}\n`);
  });
}

/** Prints it and writes its JUnit file. Returns the exit status, in which a failure outweighs a missed threshold. */
export async function reportVerdict(
  verdict: Verdict,
  source: string,
  { json, junit }: { json?: boolean; junit?: string },
): Promise<number> {
  if (!json && verdict.checks.length > 0) printLines((paint) => ['', ...verdictLines(verdict, paint)]);
  if (junit !== undefined) {
    // If this fails, so does the write, which says why.
    await mkdir(dirname(junit), { recursive: true }).catch(() => {});
    await save(junit, [junitXml(verdict)], source);
  }
  if (verdict.failure !== null) return ExitStatus.failed;
  return verdict.met ? ExitStatus.passed : ExitStatus.missedThreshold;
}

/** Refuses bad flags now, and returns what prints the run, judges it and sets the exit status once it has ended. */
export async function judgedConclusion(
  options: ThresholdOptions & { json?: boolean },
  { config }: Plan,
): Promise<(run: RecordedRun) => Promise<void>> {
  await checkJunitPath(options);
  const patternIds = () => config.trafficPatterns.map(({ globalTrafficId }) => globalTrafficId);
  const criteria = await criteriaFor({ thresholds: options.threshold, baseline: options.baseline }, [
    { values: {}, patternIds },
  ]);
  return async ({ folder, record }) => {
    const verdict = judgeRun(record, criteria ?? NO_CRITERIA);
    await tryToKeep(folder, verdict);
    concludeRun({ folder, record: { ...record, ...(criteria && { verdict }) } }, options);
    const status = await reportVerdict(verdict, folder, options);
    process.exitCode ||= status;
  };
}
