import { parse } from 'node:path';
import type { Command } from 'commander';
import { loadConfigFile } from '../../../experiment/config-file.ts';
import { planExperiment } from '../../../experiment/plan.ts';
import { loadProbeFile } from '../../../experiment/probes/probe-file.ts';
import { runExperiment } from '../../../studies/run-experiment.ts';
import { interruptSignal } from '../interrupt.ts';
import { orExample } from '../options/example-path.ts';
import { addRunOptions, type RunOptions } from '../options/run-options.ts';
import { addTargetOptions, launcherFor, type TargetOptions } from '../options/target-options.ts';
import { addJunitOption, addThresholdOptions, judgedConclusion, type ThresholdOptions } from '../options/thresholds.ts';
import { progressView } from '../views/run-view.ts';

async function run(file: string, options: RunOptions & TargetOptions & ThresholdOptions): Promise<void> {
  const { config, warnings } = await loadConfigFile(file, { experimentTimeNs: options.time });
  const plan = planExperiment(config);
  const probes = await loadProbeFile(options.probes, { groupSize: plan.config.groupSize });
  const conclude = await judgedConclusion(options, plan);
  const launcher = await launcherFor(options);
  const view = progressView(plan);
  const recorded = await runExperiment({
    experiment: plan.config,
    probes,
    launcher,
    warnings,
    name: parse(file).name,
    folder: options.out,
    tags: options.tag ?? [],
    seed: options.seed,
    signal: interruptSignal(),
    onEvent: view.onEvent,
  }).finally(view.close);
  await conclude(recorded);
}

export function addRunCommand(program: Command): void {
  const command = program
    .command('run')
    .description('run an experiment, and keep its results')
    .argument('<config>', 'a config in text format or ProtoJSON', orExample);
  addJunitOption(addThresholdOptions(addRunOptions(addTargetOptions(command)))).action(run);
}
