// `bw` and `lat`: perftest's tests on all the hosts given, with no file.

import type { Command } from 'commander';
import { groupBy } from '../../../../src-shared/common/collections.ts';
import { formatCount } from '../../../../src-shared/common/units.ts';
import { isError } from '../../../../src-shared/model/experiment/diagnostic.ts';
import { inputError, throwIfAny } from '../../../../src-shared/model/problem.ts';
import { sizeLabel } from '../../../../src-shared/presentation/size-table.ts';
import { toProtoJson } from '../../../../src-shared/wire/reflection.ts';
import { completed, experimentText } from '../../../experiment/experiment.ts';
import type { PerftestName, PerftestPlan, PerftestRequest } from '../../../experiment/perftest.ts';
import { LARGEST_INT32, planPerftest, postingsOf, qpsOf } from '../../../experiment/perftest.ts';
import { loadProbeFile } from '../../../experiment/probes/probe-file.ts';
import { criteriaForSizes } from '../../../findings/criteria.ts';
import { runOrSizesStudy } from '../../../studies/sizes/one-or-several.ts';
import { conclude, conductInTerminal } from '../conclude.ts';
import {
  addPerftestAliases,
  addPerftestFlags,
  againstFlag,
  flagHints,
  flagsForBwIn,
  settingsFrom,
} from '../options/perftest-flags.ts';
import { addRunOptions, type RunOptions } from '../options/run-options.ts';
import { addTargetOptions, type TargetOptions, usableTargetFrom } from '../options/target-options.ts';
import {
  addJunitOption,
  addThresholdOptions,
  checkJunitPath,
  criteriaRequestOf,
  type ThresholdOptions,
} from '../options/thresholds.ts';
import { printJson } from '../views/judging-view.ts';
import { say } from '../views/terminal-text.ts';

type Options = RunOptions & TargetOptions & ThresholdOptions & { printConfig?: boolean };

const descriptions: Record<PerftestName, string> = {
  bw: 'measure bandwidth, as ib_write_bw does, between all the hosts given',
  lat: 'measure latency, as ib_write_lat does, between all the hosts given',
};

/** Refuses what is wrong with the flags, each mistake once however many sizes share it. */
function checkedPlan(request: PerftestRequest): PerftestPlan {
  const [misfit] = request.test === 'lat' ? flagsForBwIn(request) : [];
  if (misfit) throw inputError(`${misfit} goes with bw only: lat keeps one message in flight, on one QP.`);
  const { durationNs = Number.POSITIVE_INFINITY, marginNs = 0 } = request;
  if (2 * marginNs >= durationNs) throw inputError('-f must be under half of -D, which has a margin at each end.');
  if ((request.iterations ?? 0) * qpsOf(request) > LARGEST_INT32)
    throw inputError(
      `-n counts on each QP, and all of a sender's together may count ${formatCount(LARGEST_INT32)} at most.`,
    );
  const plan = planPerftest(request);
  const mistakes = groupBy(
    plan.sizes.flatMap(({ issues }) => issues.filter(isError)),
    ({ path }) => path.join('.'),
  );
  throwIfAny([...mistakes.values()].map(([first]) => againstFlag(first)));
  return plan;
}

export function printConfig(
  { sizes: [first, ...others] }: { sizes: Omit<PerftestPlan['sizes'][number], 'posting'>[] },
  json: boolean | undefined,
): void {
  if (!first) return;
  if (others.length > 0)
    say(`An experiment has one size, and this is the first of ${others.length + 1}: ${sizeLabel(first.sizeBytes)}.`);
  for (const issue of first.issues) say(`warning: ${againstFlag(issue).message}`);
  if (json) printJson(toProtoJson('Experiment', first.config));
  else process.stdout.write(experimentText(first.config));
}

function sayChoice({ postList, cqMod }: PerftestRequest, { sizes }: PerftestPlan): void {
  const chosen = postingsOf(sizes, (posting) =>
    [!postList && `-l ${posting.postList}`, !cqMod && `-Q ${posting.cqMod}`].filter(Boolean).join(' '),
  );
  if (chosen) say(`Chosen for you: ${chosen}`);
}

async function measure(test: PerftestName, options: Options): Promise<void> {
  const request = { ...settingsFrom(options), test, timeNs: options.time, mtuBytes: options.mtu };
  const plan = checkedPlan(request);
  if (options.printConfig) return printConfig(plan, options.json);
  const sizes = plan.sizes.map(({ sizeBytes, config, issues }) => ({
    sizeBytes,
    experiment: completed(config),
    warnings: issues.map(againstFlag),
  }));
  await checkJunitPath(options);
  const study = runOrSizesStudy({
    ...plan,
    sizes,
    probes: await loadProbeFile(options.probes),
    criteria: await criteriaForSizes(sizes, criteriaRequestOf(options)),
    place: await usableTargetFrom(options),
    tags: options.tag ?? [],
    folder: options.out,
    seed: options.seed,
  });
  sayChoice(request, plan);
  const ended = await conductInTerminal(study, options);
  process.exitCode = await conclude(ended, options);
  for (const hint of flagHints(ended.problems)) say(hint);
}

export function addPerftestCommands(program: Command): void {
  for (const test of ['bw', 'lat'] as const) {
    const command = addPerftestFlags(program.command(test).description(descriptions[test]), test);
    command.option('--print-config', 'print the experiment, for `run` or to grow from, and run nothing');
    const timeHelp = 'the measured time of each size (default: 1s)';
    addJunitOption(addThresholdOptions(addRunOptions(addTargetOptions(command), timeHelp)));
    addPerftestAliases(command).action((options: Options) => measure(test, options));
  }
}
