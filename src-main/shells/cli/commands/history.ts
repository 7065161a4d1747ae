import { type Command, Option } from 'commander';
import type { RecordKind } from '../../../../src-shared/model/records.ts';
import { recordKinds } from '../../../../src-shared/model/records.ts';
import { completenessNote, lastSuccesses, matchesFilter } from '../../../../src-shared/model/runs/history.ts';
import { listCampaigns, listRecords, listRuns } from '../../../results/store/history.ts';
import { addFilterOptions, type FilterOptions, filterFrom, instantMs } from '../options/history-options.ts';
import { collectTag } from '../options/run-options.ts';
import { campaignLines, recordLines, runLines } from '../views/history-view.ts';
import { printJson, printLines } from '../views/judging-view.ts';
import { say } from '../views/terminal-text.ts';

interface RunsOptions extends FilterOptions {
  json?: boolean;
  since?: number;
  until?: number;
  lastSuccess?: boolean;
}

async function runs(options: RunsOptions): Promise<void> {
  const listed = await listRuns();
  const filter = { ...filterFrom(options), sinceMs: options.since, untilMs: options.until };
  const matching = listed.runs.filter((run) => matchesFilter(run, filter));
  const chosen = options.lastSuccess ? lastSuccesses(matching) : matching;
  if (options.json) printJson({ ...listed, runs: chosen });
  else if (chosen.length > 0) printLines((paint) => runLines(chosen, paint));
  else say(listed.runs.length > 0 || listed.prunedAt ? 'No run matches.' : 'There are no runs yet.');
  for (const { message } of listed.unreadable) say(`warning: ${message}`);
  const completeness = !options.json && completenessNote(listed);
  if (completeness) say(completeness);
}

async function campaigns({ json }: { json?: boolean }): Promise<void> {
  const listed = await listCampaigns();
  if (json) printJson(listed);
  else if (listed.campaigns.length > 0) printLines((paint) => campaignLines(listed.campaigns, paint));
  else say('There are no campaigns yet.');
  for (const { message } of listed.unreadable) say(`warning: ${message}`);
}

async function history(
  options: Pick<RunsOptions, 'json' | 'tag' | 'since' | 'until'> & { kind?: RecordKind; points?: boolean },
): Promise<void> {
  const { records: all, unreadable } = await listRecords();
  const { kind, tag = [], since = Number.NEGATIVE_INFINITY, until = Number.POSITIVE_INFINITY } = options;
  const campaignIds = new Set(all.flatMap((one) => (one.kind === 'campaign' ? one.id : [])));
  const records = all.filter((one) => {
    const startedMs = Date.parse(one.startedAt ?? '');
    const isShown = options.points || !campaignIds.has(one.partOf ?? '');
    return (
      isShown &&
      (kind ?? one.kind) === one.kind &&
      tag.every((word) => one.tags.includes(word)) &&
      !(startedMs < since || startedMs >= until)
    );
  });
  if (options.json) printJson({ records, unreadable });
  else if (records.length > 0) printLines((paint) => recordLines(records, paint));
  else say(all.length > 0 ? 'No record matches.' : 'The history is empty.');
  for (const { message } of unreadable) say(`warning: ${message}`);
}

function addTimeOptions(command: Command): Command {
  return command
    .option('--since <when>', 'only those started since a date, a time, or an age such as 7d', (text) =>
      instantMs(text, 'start'),
    )
    .option('--until <when>', 'only those started until then', (text) => instantMs(text, 'end'));
}

export function addHistoryCommands(program: Command): void {
  addTimeOptions(program.command('history').description('list records of every kind, newest first'))
    .addOption(new Option('--kind <kind>', 'only records of this kind').choices(recordKinds))
    .option('--tag <tag>', 'only records with this tag; may be repeated', collectTag)
    .option('--points', "also the runs that are campaigns' points")
    .option('--json', 'print the list as JSON')
    .action(history);
  addTimeOptions(addFilterOptions(program.command('runs').description('list earlier runs, newest first')))
    .addOption(
      new Option('--last-success', "only each experiment's newest run that passed and missed no threshold").conflicts(
        'outcome',
      ),
    )
    .option('--json', 'print the list as JSON')
    .action(runs);
  program
    .command('campaigns')
    .description('list earlier campaigns, newest first')
    .option('--json', 'print the list as JSON')
    .action(campaigns);
}
