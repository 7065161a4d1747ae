import type { Command } from 'commander';
import { groupBy } from '../../../../src-shared/common/collections.ts';
import { counted } from '../../../../src-shared/common/units.ts';
import { countedRemovals, type PruneReport } from '../../../../src-shared/model/runs/history.ts';
import { localTime } from '../../../../src-shared/presentation/run-facts.ts';
import { prune } from '../../../automation/prune.ts';
import { addFilterOptions, type FilterOptions, filterFrom, instantMs } from '../options/history-options.ts';
import { printLines } from '../views/judging-view.ts';
import { printable, printableJson } from '../views/terminal-text.ts';

interface PruneOptions extends FilterOptions {
  before: number;
  campaigns?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

function reportLines(report: PruneReport): string[] {
  const { dryRun, removed, kept, completeSince } = report;
  const [removes, keeps, is] = dryRun ? ['Would remove', 'Would keep', 'would be'] : ['Removed', 'Kept', 'is'];
  return [
    ...removed.map(
      ({ kind, id, name, folder, isLinked }) =>
        `${kind} ${id}  ${name}${isLinked ? `  (only from the history: ${folder} stays)` : ''}`,
    ),
    `${removes} ${countedRemovals(report)}.`,
    ...[...groupBy(kept, ({ reason }) => reason)].map(
      ([reason, runs]) => `${keeps} ${counted(runs.length, 'run')}: ${reason}.`,
    ),
    ...(completeSince ? [`The history ${is} complete from ${localTime(completeSince)}.`] : []),
  ].map(printable);
}

async function pruneCommand(options: PruneOptions): Promise<void> {
  const { before: untilMs, campaigns = false, dryRun = false } = options;
  const report = await prune({ ...filterFrom(options), untilMs, campaigns, dryRun });
  if (options.json) process.stdout.write(printableJson(report));
  else printLines(() => reportLines(report));
}

export function addPruneCommand(program: Command): void {
  const command = program
    .command('prune')
    .description('remove old runs from the history, for good')
    .requiredOption('--before <when>', 'runs started before a date, a time, or an age such as 90d', (text) =>
      instantMs(text, 'start'),
    );
  addFilterOptions(command)
    .option('--campaigns', 'also whole campaigns, all of whose runs match')
    .option('--dry-run', 'only say what would be removed')
    .option('--json', 'print what is removed and kept as JSON')
    .action(pruneCommand);
}
