// What `bw`, `lat` and `collective` share: from a plan of sizes to the request for its study.

import type { Command } from 'commander';
import { groupBy } from '../../../../src-shared/common/collections.ts';
import { type FieldIssue, isError } from '../../../../src-shared/model/experiment/diagnostic.ts';
import { inputError, type Problem, throwIfAny } from '../../../../src-shared/model/problem.ts';
import { sizeLabel } from '../../../../src-shared/presentation/size-table.ts';
import { toProtoJson } from '../../../../src-shared/wire/reflection.ts';
import { checkConfig } from '../../../experiment/check-config.ts';
import { withDefaults } from '../../../experiment/defaults.ts';
import { completed, type Experiment, experimentText } from '../../../experiment/experiment.ts';
import { loadProbeFile } from '../../../experiment/probes/probe-file.ts';
import { type FlagChange, withOverrides } from '../../../experiment/read-config.ts';
import { criteriaForSizes } from '../../../findings/criteria.ts';
import type { SizesRequest } from '../../../studies/sizes/sizes-study.ts';
import { addSetOption, changesFor } from '../options/experiment-options.ts';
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

export type ShortTestOptions = RunOptions &
  TargetOptions &
  ThresholdOptions & { printConfig?: boolean; set?: string[] };

interface Plan extends Pick<SizesRequest, 'test' | 'name' | 'description'> {
  sizes: { sizeBytes: number; config: Experiment; issues: FieldIssue[] }[];
}

/** What a record's name and rows say of an experiment. */
function labelledPartOf({ trafficPatterns }: Experiment): string {
  return JSON.stringify(
    trafficPatterns.map(({ collectiveTraffic: collective, shapedTraffic, trafficCharacteristics: traffic }) => [
      collective && [collective.operation, collective.sizeBytes],
      shapedTraffic?.pingPong,
      traffic?.opRatio.map(({ opCode }) => opCode),
      traffic?.sizeDistributionParamsInBytes,
    ]),
  );
}

function changed(plan: Plan, changes: readonly FlagChange[]): Plan {
  if (changes.length === 0) return plan;
  const flags = changes.map(({ flag }) => flag).join(' ');
  const sizes = plan.sizes.map(({ sizeBytes, config: planned }) => {
    const before = withDefaults({ ...planned, description: `${planned.description}; then ${flags}` });
    const config = withOverrides(before, { changes });
    if (labelledPartOf(config) !== labelledPartOf(before)) {
      throw inputError(
        `${flags}: The size and the operation name the results, so --set cannot change them.`,
        `Use -s${plan.test === 'collective' ? '' : ' and --op'}, or give what --print-config prints to \`run\`.`,
      );
    }
    return { sizeBytes, config, issues: checkConfig(config) };
  });
  return { ...plan, description: `${plan.description}; then ${flags}`, sizes };
}

function printConfig({ sizes: [first, ...others] }: Plan, told: (issue: FieldIssue) => Problem, json?: boolean): void {
  if (!first) return;
  if (others.length > 0)
    say(`An experiment has one size, and this is the first of ${others.length + 1}: ${sizeLabel(first.sizeBytes)}.`);
  for (const issue of first.issues) say(`warning: ${told(issue).message}`);
  if (json) printJson(toProtoJson('Experiment', first.config));
  else process.stdout.write(experimentText(first.config));
}

/** Refuses each mistake once, however many sizes share it. Undefined if the config was only to be printed. */
export async function requestFor(
  planned: Plan,
  options: ShortTestOptions,
  againstFlag: (issue: FieldIssue) => Problem,
): Promise<SizesRequest | undefined> {
  const changes = changesFor({ set: options.set });
  const plan = changed(planned, changes);
  function told(issue: FieldIssue): Problem {
    const cause = changes.findLast(({ fields }) => fields.some((name) => issue.path.includes(name)));
    return cause
      ? { kind: 'input', code: 'bad-input', message: `${cause.flag}: ${issue.message}` }
      : againstFlag(issue);
  }
  const mistakes = groupBy(
    plan.sizes.flatMap(({ issues }) => issues.filter(isError)),
    ({ path }) => path.join('.'),
  );
  throwIfAny([...mistakes.values()].map(([first]) => told(first)));
  if (options.printConfig) {
    printConfig(plan, told, options.json);
    return undefined;
  }
  const sizes = plan.sizes.map(({ sizeBytes, config, issues }) => ({
    sizeBytes,
    experiment: completed(config),
    warnings: issues.map(told),
  }));
  await checkJunitPath(options);
  const probes = await loadProbeFile(options.probes);
  return {
    ...plan,
    sizes,
    probes,
    criteria: await criteriaForSizes(
      sizes,
      { ...criteriaRequestOf(options), probes },
      plan.test === 'collective' || undefined,
    ),
    place: await usableTargetFrom(options),
    tags: options.tag ?? [],
    folder: options.out,
    seed: options.seed,
  };
}

export function addShortTestOptions(command: Command): Command {
  addSetOption(command).option('--print-config', 'print the experiment, for `run` or to grow from, and run nothing');
  const timeHelp = 'the measured time of each size (default: 1s)';
  return addJunitOption(addThresholdOptions(addRunOptions(addTargetOptions(command), timeHelp)));
}
