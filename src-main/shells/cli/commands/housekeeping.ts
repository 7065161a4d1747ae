// Labelling records, and removing them.

import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import { groupBy } from '../../../../src-shared/common/collections.ts';
import { counted } from '../../../../src-shared/common/units.ts';
import { INTERRUPTED, inputError, ProblemError } from '../../../../src-shared/model/problem.ts';
import { recordNouns } from '../../../../src-shared/model/records.ts';
import { countedRemovals, type PruneReport } from '../../../../src-shared/model/runs/history.ts';
import { localTime } from '../../../../src-shared/presentation/run-facts.ts';
import { deleteRecords, prune } from '../../../automation/prune.ts';
import type { StoredRecord } from '../../../results/store/open-record.ts';
import { labelOf, openFolderOf, openRecord, ownFolderOf } from '../../../results/store/open-record.ts';
import { changeLabel } from '../../../results/store/side-files.ts';
import {
  addFilterOptions,
  type FilterOptions,
  filterFrom,
  instantMs,
  RESULTS_ARGUMENT,
} from '../options/history-options.ts';
import { collectTag } from '../options/run-options.ts';
import { printJson, printLines } from '../views/judging-view.ts';
import { printable, say } from '../views/terminal-text.ts';

interface PruneOptions extends FilterOptions {
  before?: number;
  campaigns?: boolean;
  checks?: boolean;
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
      ([reason, runs]) => `${keeps} ${counted(runs.length, 'record')}: ${reason}.`,
    ),
    ...(completeSince ? [`The history ${is} complete from ${localTime(completeSince)}.`] : []),
  ].map(printable);
}

const ANSWER_MS = 600_000;

function printReport(report: PruneReport, json: boolean | undefined): void {
  if (json) printJson(report);
  else printLines(() => reportLines(report));
}

async function openAll(references: readonly string[]): Promise<StoredRecord[]> {
  return Promise.all(references.map((reference) => openRecord(reference)));
}

/** What is named is removed whole, or nothing is. */
async function removable(records: readonly StoredRecord[]): Promise<PruneReport> {
  const report = await deleteRecords(records, true);
  const [kept] = report.kept;
  if (kept) throw inputError(`Nothing is removed, because ${kept.id} must stay: ${kept.reason}.`);
  return report;
}

async function pruneCommand(references: string[], { dryRun = false, json, ...options }: PruneOptions): Promise<void> {
  const { before: untilMs, campaigns = false, checks } = options;
  if (references.length > 0) {
    const [flag] = Object.keys(options);
    if (flag) throw inputError(`--${flag} does not go with records that are named.`);
    const records = await openAll(references);
    const planned = await removable(records);
    return printReport(dryRun ? planned : await deleteRecords(records, false), json);
  }
  if (untilMs === undefined)
    throw inputError('Say what to remove.', 'Give --before, such as --before 90d, or name records.');
  printReport(await prune({ ...filterFrom(options), untilMs, campaigns, checks, dryRun }), json);
}

async function confirm(report: PruneReport): Promise<void> {
  const what = countedRemovals(report);
  if (!process.stdin.isTTY || !process.stderr.isTTY)
    throw inputError(`This would remove ${what} for good, and there is no terminal to ask in.`, 'Add --yes.');
  say(reportLines({ ...report, completeSince: null }).join('\n'));
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new AbortController();
  reader.once('close', () => closed.abort());
  const signal = AbortSignal.any([closed.signal, AbortSignal.timeout(ANSWER_MS)]);
  const answer = await reader.question('Remove for good (yes/no)? ', { signal }).catch(() => '');
  reader.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new ProblemError({ ...INTERRUPTED, message: 'Nothing is removed.' });
}

async function deleteCommand(references: string[], { yes, json }: { yes?: boolean; json?: boolean }): Promise<void> {
  const records = await openAll(references);
  const planned = await removable(records);
  if (!yes) await confirm(planned);
  printReport(await deleteRecords(records, false), json);
}

interface LabelOptions {
  name?: string;
  note?: string;
  tag?: string[];
  untag?: string[];
  json?: boolean;
}

async function label(reference: string, { json, ...options }: LabelOptions): Promise<void> {
  let record = await openRecord(reference);
  if (Object.keys(options).length > 0) {
    const folder = ownFolderOf(record);
    await changeLabel(folder, labelOf(record).tags, { ...options, addTags: options.tag, removeTags: options.untag });
    record = await openFolderOf(record.kind, folder);
  }
  const { name, note = '', tags } = labelOf(record);
  if (json) return printJson({ kind: record.kind, id: record.id, name, note, tags });
  const facts = Object.entries({ Name: name, Note: note, Tags: tags.join(', ') }).filter(([, text]) => text !== '');
  printLines(() =>
    [`${recordNouns[record.kind]} ${record.id}`, ...facts.map(([title, text]) => `  ${title}  ${text}`)].map(printable),
  );
}

export function addHousekeepingCommands(program: Command): void {
  program
    .command('label')
    .description("change a record's name, note or tags, or with no flag show them")
    .argument('<record>', RESULTS_ARGUMENT)
    .option('--name <name>', 'its name; empty text brings back the first')
    .option('--note <text>', 'its note; empty text removes it')
    .option('--tag <tag>', 'a tag to add; may be repeated', collectTag)
    .option('--untag <tag>', 'a tag to remove; may be repeated', collectTag)
    .option('--json', 'print the label as JSON')
    .action(label);
  program
    .command('delete')
    .description('remove records for good, and with a campaign its runs')
    .argument('<record...>', RESULTS_ARGUMENT)
    .option('--yes', 'do not ask first')
    .option('--json', 'print what is removed as JSON')
    .action(deleteCommand);
  const command = program
    .command('prune')
    .description('remove old records from the history, for good')
    .argument('[record...]', 'these records, in place of --before')
    .option(
      '--before <when>',
      'runs, size sweeps and searches started before a date, a time, or an age such as 90d',
      (text) => instantMs(text, 'start'),
    );
  addFilterOptions(command)
    .option('--campaigns', 'also whole campaigns, all of whose runs match')
    .option('--checks', 'also fabric checks')
    .option('--dry-run', 'only say what would be removed')
    .option('--json', 'print what is removed and kept as JSON')
    .action(pruneCommand);
}
