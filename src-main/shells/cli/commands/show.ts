// Showing and exporting a record of any kind.

import { type Command, Option } from 'commander';
import type { Span } from '../../../../src-shared/common/time-spans.ts';
import { describeProblem, inputError, messageOf } from '../../../../src-shared/model/problem.ts';
import type { CsvTable, ExportFormat } from '../../../../src-shared/model/records.ts';
import { csvTables, exportFormats } from '../../../../src-shared/model/records.ts';
import type { ResultChoice } from '../../../../src-shared/model/runs/figures.ts';
import { rangeLabel } from '../../../../src-shared/model/runs/time-range.ts';
import type { Verdict } from '../../../../src-shared/model/verdict.ts';
import { parseChoice } from '../../../findings/threshold.ts';
import { exportRecord, recordJson } from '../../../reports/export-record.ts';
import { analyseRange } from '../../../results/analysis/analyse-range.ts';
import { suggestRange } from '../../../results/analysis/suggest-range.ts';
import { timelineOfRun } from '../../../results/analysis/timeline.ts';
import type { RecordOf, StoredRecord } from '../../../results/store/open-record.ts';
import { openRecord, verdictOfRecord } from '../../../results/store/open-record.ts';
import { collectWhere, RESULTS_ARGUMENT, timeRange } from '../options/history-options.ts';
import { formatFor, print, save } from '../options/output-file.ts';
import { nonEmpty } from '../options/run-options.ts';
import { timelineLines } from '../views/history-view.ts';
import { printJson, printLines } from '../views/judging-view.ts';
import { printRecord } from '../views/record-view.ts';
import { say } from '../views/terminal-text.ts';

interface NarrowingOptions {
  result?: ResultChoice[];
  where?: Record<string, string>;
}

function refuse<Options>(options: Options, names: readonly (keyof Options & string)[], fitting: string): void {
  const given = names.find((name) => options[name] !== undefined);
  if (given) throw inputError(`--${given} goes with ${fitting} only.`);
}

interface ShowOptions extends NarrowingOptions {
  json?: boolean;
  range?: Span | 'steady';
  journal?: boolean;
}

async function showRange(
  opened: RecordOf<'run'>,
  verdict: Verdict | null,
  { json, range: wanted = 'steady' }: ShowOptions,
): Promise<void> {
  const { run } = opened;
  const suggested = wanted === 'steady' ? await suggestRange(run) : null;
  const span = wanted === 'steady' ? suggested : wanted;
  if (!span) throw inputError(`Run ${run.record.id} has no stored seconds to analyse again.`);
  const { range: used, record } = await analyseRange(run, span);
  const range = { ...used, notes: [...(suggested?.notes ?? []), ...used.notes] };
  if (json) return printJson({ ...(await recordJson({ ...opened, run: { ...run, record } }, verdict)), range });
  printLines((paint) => [
    paint(
      'bold',
      `Figures for ${rangeLabel(range)} of the traffic only. Warnings, error counters and the verdict are of the whole run.`,
    ),
    ...range.notes,
    '',
  ]);
  await printRecord({ ...opened, run: { ...run, record } }, verdict);
}

export async function showRecord(record: StoredRecord, options: ShowOptions): Promise<void> {
  const { json, range, journal, result: choices, where } = options;
  if (record.kind !== 'campaign') refuse(options, ['result', 'where'], 'a campaign');
  if (record.kind !== 'run') refuse(options, ['range', 'journal'], 'a run');
  const verdict = await verdictOfRecord(record).catch((error: unknown) => {
    say(`warning: ${messageOf(error)}`);
    return null;
  });
  if (record.kind === 'run' && range) return showRange(record, verdict, options);
  if (record.kind === 'run' && journal) {
    const timeline = await timelineOfRun(record.run, verdict);
    if (timeline.moments.length === 0) throw inputError(`${record.path} has no journal.`);
    return json ? printJson(timeline) : printLines((paint) => timelineLines(timeline, paint));
  }
  if (json) printJson(await recordJson(record, verdict, { choices, where }));
  else await printRecord(record, verdict, { choices, where });
  for (const problem of record.kind === 'fabric' ? record.check.problems : []) say(describeProblem(problem));
}

interface ExportOptions extends NarrowingOptions {
  format?: ExportFormat;
  table?: CsvTable;
  against?: string;
  output?: string;
}

export async function exportTo(record: StoredRecord, options: ExportOptions): Promise<void> {
  const { table, against, result: choices, where, output } = options;
  const format = formatFor(options, exportFormats);
  if (table && format !== 'csv' && !(format === 'json' && table === 'probes')) {
    throw inputError('--table goes with --format csv only, and --table probes also with json.');
  }
  if (format !== 'html') refuse(options, ['against'], '--format html');
  if (format === 'record') refuse(options, ['result', 'where'], '--format csv, json, html or openmetrics');
  if (record.kind !== 'campaign') refuse(options, ['result', 'where', 'against'], 'a campaign');
  if (record.kind !== 'run' && table !== 'means') refuse(options, ['table'], 'a run');
  const pieces = await exportRecord(record, { format, table, against, choices, where });
  await (output === undefined || output === '-' ? print(pieces) : save(output, pieces, record.path));
}

function addNarrowingOptions(command: Command): Command {
  const collectChoice = (text: string, earlier: ResultChoice[] = []) => [...earlier, parseChoice(text)];
  return command
    .option(
      '--result <name>',
      'of a campaign, only this result, such as p99, pattern1.ops, merged.p99, fairness or probe.pauses.total; may be repeated',
      collectChoice,
    )
    .option('--where <parameter=value>', 'of a campaign, only these combinations; may be repeated', collectWhere);
}

export function addShowCommands(program: Command): void {
  addNarrowingOptions(program.command('show'))
    .description("print a record's results")
    .argument('<record>', RESULTS_ARGUMENT)
    .option(
      '--range <range>',
      'of a run, only this time: 2s..8s, or "steady" to leave out warm-up and shutdown',
      timeRange,
    )
    .addOption(new Option('--journal', "a run's phases and events, with the warnings in its logs").conflicts('range'))
    .option('--json', 'print it as JSON')
    .action(async (reference: string, options: ShowOptions) => showRecord(await openRecord(reference), options));
  addNarrowingOptions(program.command('export'))
    .description('write a record whole, or as a report or a table')
    .argument('<record>', RESULTS_ARGUMENT)
    .addOption(
      new Option(
        '--format <format>',
        "record is all of it as JSON, which opens again; json and textpb give a run's ResultReport, html one page to send, and openmetrics its figures for Prometheus (default: the output's ending)",
      ).choices(exportFormats),
    )
    .addOption(
      new Option(
        '--table <table>',
        "which of a run's tables, for csv; probes also for json (default: summary); means gives a campaign's means and intervals in place of its trials",
      ).choices(csvTables),
    )
    .option('--against <parameter>', "what a campaign's results are plotted against, for html")
    .option('--output <file>', 'where to write it (default: standard output)', nonEmpty)
    .action(async (reference: string, options: ExportOptions) => exportTo(await openRecord(reference), options));
}
