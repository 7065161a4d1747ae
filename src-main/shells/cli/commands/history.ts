import { type Command, Option } from 'commander';
import type { Span } from '../../../../src-shared/common/time-spans.ts';
import type { StoredCampaign } from '../../../../src-shared/model/campaigns/record.ts';
import type { CampaignResults } from '../../../../src-shared/model/campaigns/results.ts';
import { inputError } from '../../../../src-shared/model/problem.ts';
import type { ResultChoice } from '../../../../src-shared/model/runs/figures.ts';
import { completenessNote, lastSuccesses, matchesFilter } from '../../../../src-shared/model/runs/history.ts';
import { rangeLabel } from '../../../../src-shared/model/runs/time-range.ts';
import { parseChoice } from '../../../findings/threshold.ts';
import { readVerdict } from '../../../findings/verdict-file.ts';
import { campaignJson, exportCampaign } from '../../../reports/campaign/export-campaign.ts';
import {
  type CsvTable,
  csvTables,
  type ExportFormat,
  exportFormats,
  exportRun,
} from '../../../reports/run/export-run.ts';
import { analyseRange } from '../../../results/analysis/analyse-range.ts';
import { suggestRange } from '../../../results/analysis/suggest-range.ts';
import { timelineOfRun } from '../../../results/analysis/timeline.ts';
import { campaignResults } from '../../../results/campaigns/campaign-results.ts';
import { narrowed } from '../../../results/campaigns/narrow-results.ts';
import { listCampaigns } from '../../../results/campaigns/store.ts';
import { listRuns } from '../../../results/history/history.ts';
import { openResults } from '../../../results/history/open-results.ts';
import type { StoredRun } from '../../../results/history/stored-run.ts';
import type { Pieces } from '../../../storage/files.ts';
import {
  addFilterOptions,
  collectWhere,
  type FilterOptions,
  filterFrom,
  instantMs,
  RESULTS_ARGUMENT,
  timeRange,
} from '../options/history-options.ts';
import { formatFor, print, save } from '../options/output-file.ts';
import { nonEmpty } from '../options/run-options.ts';
import { campaignLines, runLines, timelineLines } from '../views/history-view.ts';
import { campaignResultLines, printLines, verdictLines } from '../views/judging-view.ts';
import { printSummary } from '../views/run-view.ts';
import { printable, printableJson } from '../views/terminal-text.ts';

const printJson = (value: object): void => void process.stdout.write(printableJson(value));
const note = (text: string): void => void process.stderr.write(`${printable(text)}\n`);

interface RunsOptions extends FilterOptions {
  json?: boolean;
  since?: number;
  until?: number;
  lastSuccess?: boolean;
}

async function runs(options: RunsOptions): Promise<void> {
  const history = await listRuns();
  const filter = { ...filterFrom(options), sinceMs: options.since, untilMs: options.until };
  const matching = history.runs.filter((run) => matchesFilter(run, filter));
  const chosen = options.lastSuccess ? lastSuccesses(matching) : matching;
  if (options.json) printJson({ ...history, runs: chosen });
  else if (chosen.length > 0) printLines((paint) => runLines(chosen, paint));
  else note(history.runs.length > 0 || history.prunedAt ? 'No run matches.' : 'There are no runs yet.');
  for (const { message } of history.unreadable) note(`warning: ${message}`);
  const completeness = !options.json && completenessNote(history);
  if (completeness) note(completeness);
}

async function campaigns({ json }: { json?: boolean }): Promise<void> {
  const history = await listCampaigns();
  if (json) printJson(history);
  else if (history.campaigns.length > 0) printLines((paint) => campaignLines(history.campaigns, paint));
  else note('There are no campaigns yet.');
  for (const { message } of history.unreadable) note(`warning: ${message}`);
}

interface NarrowingOptions {
  result?: ResultChoice[];
  where?: Record<string, string>;
}

function refuse<Options>(options: Options, names: readonly (keyof Options & string)[], fitting: string): void {
  const given = names.find((name) => options[name] !== undefined);
  if (given) throw inputError(`--${given} goes with ${fitting} only.`);
}

async function resultsOf(campaign: StoredCampaign, { result, where }: NarrowingOptions): Promise<CampaignResults> {
  return narrowed(await campaignResults(campaign), { choices: result, where });
}

interface ShowOptions extends NarrowingOptions {
  json?: boolean;
  range?: Span | 'steady';
  journal?: boolean;
}

async function showRange(run: StoredRun, wanted: Span | 'steady', json: boolean | undefined): Promise<void> {
  const suggested = wanted === 'steady' ? await suggestRange(run) : null;
  const span = wanted === 'steady' ? suggested : wanted;
  if (!span) throw inputError(`Run ${run.record.id} has no stored seconds to analyse again.`);
  const { range: used, record } = await analyseRange(run, span);
  const range = { ...used, notes: [...(suggested?.notes ?? []), ...used.notes] };
  if (json) return printJson({ folder: run.path, ...record, range });
  printLines((paint) => [
    paint(
      'bold',
      `Figures for ${rangeLabel(range)} of the traffic only. Warnings and error counters are of the whole run.`,
    ),
    ...range.notes,
    '',
  ]);
  printSummary(record, run.path);
}

async function showRun(run: StoredRun, { json, range, journal }: ShowOptions): Promise<void> {
  if (range) return showRange(run, range, json);
  if (journal) {
    const timeline = await timelineOfRun(run);
    if (timeline.moments.length === 0) throw inputError(`${run.path} has no journal.`);
    return json ? printJson(timeline) : printLines((paint) => timelineLines(timeline, paint));
  }
  const verdict = await readVerdict(run.path).catch((error: Error) => note(`warning: ${error.message}`));
  if (json) return printJson({ folder: run.path, ...run.record, ...(verdict && { verdict }) });
  printSummary(run.record, run.path);
  if (verdict) printLines((paint) => ['', ...verdictLines(verdict, paint)]);
}

async function show(reference: string, options: ShowOptions): Promise<void> {
  const { run, campaign } = await openResults(reference);
  if (run) {
    refuse(options, ['result', 'where'], 'a campaign');
    return showRun(run, options);
  }
  refuse(options, ['range', 'journal'], 'a run');
  const results = await resultsOf(campaign, options);
  if (options.json) return printJson(await campaignJson(results));
  const verdict = await readVerdict(campaign.folder);
  printLines((paint) => [
    ...campaignResultLines(results, options.result, paint),
    ...(verdict ? ['', ...verdictLines(verdict, paint)] : []),
  ]);
}

interface ExportOptions extends NarrowingOptions {
  format?: ExportFormat;
  table?: CsvTable;
  against?: string;
  output?: string;
}

async function exportCommand(reference: string, options: ExportOptions): Promise<void> {
  const { table, against, result: choices, output } = options;
  const format = formatFor(options, exportFormats);
  if (table && format !== 'csv' && !(format === 'json' && table === 'probes')) {
    throw inputError('--table goes with --format csv only, and --table probes also with json.');
  }
  if (format !== 'html') refuse(options, ['against'], '--format html');
  const deliver = (pieces: Pieces, source: string) =>
    output === undefined || output === '-' ? print(pieces) : save(output, pieces, source);
  const { run, campaign } = await openResults(reference);
  if (run) {
    refuse(options, ['result', 'where', 'against'], 'a campaign');
    return deliver(exportRun(run, format, table), run.path);
  }
  refuse(options, ['table'], 'a run');
  if (format === 'textpb') throw inputError('A campaign has no ResultReport.', 'Export it as csv, json or html.');
  return deliver(
    await exportCampaign(await resultsOf(campaign, options), format, { against, choices }),
    campaign.folder,
  );
}

function addNarrowingOptions(command: Command): Command {
  const collectChoice = (text: string, earlier: ResultChoice[] = []) => [...earlier, parseChoice(text)];
  return command
    .option(
      '--result <name>',
      'of a campaign, only this result, such as p99 or pattern1.ops; may be repeated',
      collectChoice,
    )
    .option('--where <parameter=value>', 'of a campaign, only these combinations; may be repeated', collectWhere);
}

export function addHistoryCommands(program: Command): void {
  addFilterOptions(program.command('runs').description('list earlier runs, newest first'))
    .option('--since <when>', 'only runs started since a date, a time, or an age such as 7d', (text) =>
      instantMs(text, 'start'),
    )
    .option('--until <when>', 'only runs started until then', (text) => instantMs(text, 'end'))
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
  addNarrowingOptions(program.command('show'))
    .description("print a run's or a campaign's results")
    .argument('<run>', RESULTS_ARGUMENT)
    .option(
      '--range <range>',
      'of a run, only this time: 2s..8s, or "steady" to leave out warm-up and shutdown',
      timeRange,
    )
    .addOption(new Option('--journal', "a run's phases and events, with the warnings in its logs").conflicts('range'))
    .option('--json', 'print it as JSON')
    .action(show);
  addNarrowingOptions(program.command('export'))
    .description("write a run's report or one of its tables, or a campaign's results")
    .argument('<run>', RESULTS_ARGUMENT)
    .addOption(
      new Option(
        '--format <format>',
        "json and textpb give a run's ResultReport, and html one page to send (default: the output's ending)",
      ).choices(exportFormats),
    )
    .addOption(
      new Option(
        '--table <table>',
        "which of a run's tables, for csv; probes also for json (default: summary)",
      ).choices(csvTables),
    )
    .option('--against <parameter>', "what a campaign's results are plotted against, for html")
    .option('--output <file>', 'where to write it (default: standard output)', nonEmpty)
    .action(exportCommand);
}
