import { type Command, InvalidArgumentError } from 'commander';
import { searchStudy } from '../../../studies/search/search-study.ts';
import { conclude, conductInTerminal } from '../conclude.ts';
import { orExample } from '../options/example-path.ts';
import { addExperimentOptions, type ExperimentOptions } from '../options/experiment-options.ts';
import { addRunOptions, type RunOptions } from '../options/run-options.ts';
import { addTargetOptions, type TargetOptions, usableTargetFrom } from '../options/target-options.ts';
import { addJunitOption, addThresholdOptions, type ThresholdOptions } from '../options/thresholds.ts';
import { runRequestFrom } from './run.ts';

type SearchOptions = RunOptions & TargetOptions & ThresholdOptions & ExperimentOptions & { pattern?: number[] };

function collectPattern(text: string, earlier: number[] = []): number[] {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Give a pattern's global_traffic_id, such as 2.");
  return [...earlier, Number(text)];
}

async function search(file: string, options: SearchOptions): Promise<void> {
  const request = await runRequestFrom(file, options);
  const study = searchStudy({
    ...request,
    probes: [...(request.probes ?? [])],
    patternIds: options.pattern,
    place: await usableTargetFrom(options),
  });
  process.exitCode = await conclude(await conductInTerminal(study, options), options);
}

export function addSearchCommand(program: Command): void {
  const command = program
    .command('search')
    .description(
      'find the highest offered load that is achieved and at which the thresholds hold; exit 3 if there is none',
    )
    .argument('<config>', 'a config in text format or ProtoJSON, in open or closed loop', orExample)
    .option(
      '--pattern <id>',
      'the pattern whose load rises; may be repeated (default: the heaviest, leaving out any whose latency a threshold names)',
      collectPattern,
    );
  const timeHelp = "of each step; replaces each pattern's experiment_time: 500ms, 2s, 1m";
  addJunitOption(addThresholdOptions(addRunOptions(addExperimentOptions(addTargetOptions(command)), timeHelp))).action(
    search,
  );
}
