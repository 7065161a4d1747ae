import { parse } from 'node:path';
import type { Command } from 'commander';
import type { Problem } from '../../../../src-shared/model/problem.ts';
import { loadConfigFile } from '../../../experiment/config-file.ts';
import { loadProbeFile } from '../../../experiment/probes/probe-file.ts';
import { candidateOf, criteriaFor } from '../../../findings/criteria.ts';
import type { RunStudy } from '../../../studies/run.ts';
import { runStudy } from '../../../studies/run.ts';
import { conclude, conductInTerminal } from '../conclude.ts';
import { orExample } from '../options/example-path.ts';
import { addExperimentOptions, changesFor, type ExperimentOptions } from '../options/experiment-options.ts';
import { addRunOptions, type RunOptions } from '../options/run-options.ts';
import { addTargetOptions, type TargetOptions, usableTargetFrom } from '../options/target-options.ts';
import {
  addJunitOption,
  addThresholdOptions,
  checkJunitPath,
  criteriaRequestOf,
  type ThresholdOptions,
} from '../options/thresholds.ts';

/** Refuses bad flags before anything runs. */
export async function runRequestFrom(
  file: string,
  options: RunOptions & ThresholdOptions & ExperimentOptions,
): Promise<Omit<RunStudy, 'place'> & { warnings: Problem[] }> {
  const {
    config: experiment,
    warnings,
    source,
  } = await loadConfigFile(file, {
    experimentTimeNs: options.time,
    changes: changesFor(options),
  });
  const probes = await loadProbeFile(options.probes, { groupSize: experiment.groupSize || undefined });
  await checkJunitPath(options);
  const criteria = await criteriaFor({ ...criteriaRequestOf(options), probes: probes ?? [] }, [
    candidateOf(experiment),
  ]);
  const { out: folder, tag: tags = [], seed } = options;
  return { experiment, source, warnings, probes, criteria, name: parse(file).name, folder, tags, seed };
}

async function run(
  file: string,
  options: RunOptions & TargetOptions & ThresholdOptions & ExperimentOptions,
): Promise<void> {
  const study = runStudy({ ...(await runRequestFrom(file, options)), place: await usableTargetFrom(options) });
  process.exitCode = await conclude(await conductInTerminal(study), options);
}

export function addRunCommand(program: Command): void {
  const command = program
    .command('run')
    .description('run an experiment, and keep its results')
    .argument('<config>', 'a config in text format or ProtoJSON', orExample);
  addJunitOption(addThresholdOptions(addRunOptions(addExperimentOptions(addTargetOptions(command))))).action(run);
}
