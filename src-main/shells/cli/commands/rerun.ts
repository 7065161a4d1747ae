import type { Command } from 'commander';
import { prepareRepeat, type Rerun, rerun } from '../../../automation/rerun.ts';
import { loadProbeFile } from '../../../experiment/probes/probe-file.ts';
import { openRun } from '../../../results/history/open-run.ts';
import { interruptSignal } from '../interrupt.ts';
import { type CampaignFlags, targetFrom } from '../options/campaign-options.ts';
import { addRunOptions } from '../options/run-options.ts';
import { addTargetOptions } from '../options/target-options.ts';
import { addJunitOption, addThresholdOptions, judgedConclusion } from '../options/thresholds.ts';
import { terminalPrompter } from '../terminal-prompter.ts';
import { progressView } from '../views/run-view.ts';
import { paintFor, printable, table } from '../views/terminal-text.ts';

function changeLines(earlierId: string, { changes }: Rerun): string[] {
  const since = `since run ${printable(earlierId)}`;
  if (!changes)
    return [`What has changed ${since} is not known: one of the two ended before its hosts were inspected.`];
  if (changes.length === 0) return [`Nothing that VerbsLab records has changed on the hosts ${since}.`];
  const columns = ['Where', 'what', 'then', 'now'].map((title) => ({ title }));
  const rows = changes.map(({ subject, property, before, after }) => [subject, property, before, after]);
  return [`Changed on the hosts ${since}:`, ...table(columns, rows, paintFor(process.stdout))];
}

async function repeatRun(reference: string, options: CampaignFlags): Promise<void> {
  const repeat = await prepareRepeat(await openRun(reference), { experimentTimeNs: options.time });
  const probes = await loadProbeFile(options.probes, {
    groupSize: repeat.plan.config.groupSize,
    beside: repeat.probes,
  });
  const conclude = await judgedConclusion(options, repeat.plan);
  const target = await targetFrom(options);
  const view = progressView(repeat.plan);
  const result = await rerun(
    { ...repeat, probes },
    {
      target,
      folder: options.out,
      tags: options.tag ?? [],
      seed: options.seed,
      prompter: terminalPrompter(),
      signal: interruptSignal(),
      onEvent: view.onEvent,
    },
  ).finally(view.close);
  const { id } = repeat.earlier;
  const record = options.json ? { ...result.record, rerunOf: id, changes: result.changes } : result.record;
  await conclude({ ...result, record });
  if (!options.json) process.stdout.write(`\n${changeLines(id, result).join('\n')}\n`);
}

export function addRerunCommand(program: Command): void {
  const command = program
    .command('rerun')
    .description('repeat a run with its config, seed, hosts and devices, and say what has changed on the hosts')
    .argument('<run>', 'an id or its start, "last", or a run\'s folder');
  addJunitOption(addThresholdOptions(addRunOptions(addTargetOptions(command)))).action(repeatRun);
}
