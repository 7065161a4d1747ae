// Making a record again, and going on with one.

import type { Command } from 'commander';
import { recordNouns } from '../../../../src-shared/model/records.ts';
import { rerunOf } from '../../../automation/rerun.ts';
import { latestStudy, resumptionOf, studyOf } from '../../../automation/resume.ts';
import type { HostChange } from '../../../results/analysis/host-changes.ts';
import { changesBetween } from '../../../results/analysis/host-changes.ts';
import { openRecord } from '../../../results/store/open-record.ts';
import type { OutputOptions } from '../conclude.ts';
import { conclude, conductInTerminal } from '../conclude.ts';
import type { CampaignFlags } from '../options/campaign-options.ts';
import { RESULTS_ARGUMENT } from '../options/history-options.ts';
import { addRunOptions } from '../options/run-options.ts';
import { addTargetOptions, targetFrom } from '../options/target-options.ts';
import { addJunitOption, addThresholdOptions, checkJunitPath, criteriaRequestOf } from '../options/thresholds.ts';
import { printLines } from '../views/judging-view.ts';
import { paintFor, printable, say, table } from '../views/terminal-text.ts';
import { concludeCheck } from './fabric.ts';

function changeLines(earlierId: string, changes: HostChange[] | null): string[] {
  const since = `since run ${printable(earlierId)}`;
  if (!changes)
    return [`What has changed ${since} is not known: one of the two ended before its hosts were inspected.`];
  if (changes.length === 0) return [`Nothing that VerbsLab records has changed on the hosts ${since}.`];
  const columns = ['Where', 'what', 'then', 'now'].map((title) => ({ title }));
  const rows = changes.map(({ subject, property, before, after }) => [subject, property, before, after]);
  return [`Changed on the hosts ${since}:`, ...table(columns, rows, paintFor(process.stdout))];
}

async function rerun(reference: string, options: CampaignFlags): Promise<void> {
  const earlier = await openRecord(reference);
  await checkJunitPath(options);
  const study = await rerunOf(earlier, {
    ...criteriaRequestOf(options),
    target: await targetFrom(options),
    tags: options.tag ?? [],
    folder: options.out,
    seed: options.seed,
    timeNs: options.time,
    probesFile: options.probes,
  });
  const more = { rerunOf: earlier.id };
  if (earlier.kind === 'fabric' || earlier.kind === 'acceptance') {
    process.exitCode = await concludeCheck(study, options, more, earlier.kind);
    return;
  }
  const ended = await conductInTerminal(study, options);
  const changes =
    earlier.kind === 'run' && ended.record.kind === 'run'
      ? changesBetween(earlier.run.record, ended.record.run.record)
      : undefined;
  process.exitCode = await conclude(ended, options, { ...more, changes });
  if (!options.json && changes !== undefined) printLines(() => ['', ...changeLines(earlier.id, changes)]);
}

async function resume(reference: string, options: OutputOptions): Promise<void> {
  await checkJunitPath(options);
  const record = reference === 'last' ? await latestStudy() : await studyOf(await openRecord(reference));
  const study = await resumptionOf(record);
  const again = record.kind === 'run' ? 'A run is one measurement, so it is made again, as a new run.' : '';
  say(`Resuming ${recordNouns[record.kind]} ${record.id}. ${again}`.trim());
  process.exitCode = await conclude(await conductInTerminal(study, options), options);
}

export function addRerunCommands(program: Command): void {
  const command = program
    .command('rerun')
    .description('make a record again, with its experiments, seed, hosts and devices')
    .argument('<record>', RESULTS_ARGUMENT);
  addJunitOption(addThresholdOptions(addRunOptions(addTargetOptions(command)))).action(rerun);
  addJunitOption(program.command('resume'))
    .description('go on with a study that was cut short, or run its failed points again')
    .argument('<record>', 'its id or the start of it, its folder, or "last" for the latest of any kind')
    .option('--json', 'print its record as JSON')
    .action(resume);
}
