import { realpath, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { NS_PER_MS } from '../../../../proto/duration.ts';
import { inputError, ProblemError } from '../../../../proto/problem.ts';
import { localTime, shown } from '../../../../proto/run-facts.ts';
import { matchesFilter, type RunHeading } from '../../../../proto/run-history.ts';
import { devicesLabel, measureLabels } from '../../../../proto/run-labels.ts';
import { type RunOutcome, runRecordSchema } from '../../../../proto/run-record.ts';
import { formatGbps, formatNs } from '../../../../proto/units.ts';
import { type CsvTable, csvTables, type ExportFormat, exportFormats, exportRun } from '../../../results/export-run.ts';
import { cannotWrite, codeOf, inBlocks, type Pieces, replaceFile } from '../../../results/files.ts';
import { listRuns } from '../../../results/history.ts';
import { openRun } from '../../../results/open-run.ts';
import { runFiles } from '../../../results/run-folder.ts';

import { collectTag, durationNsOf, nonEmpty } from '../run-options.ts';
import { outcomeStyles } from '../run-summary.ts';
import { printRecord, printSummary } from '../run-view.ts';
import { type Cell, type Column, paintFor, printable, printableJson, printableLines, table } from '../terminal-text.ts';

const RUN_ARGUMENT = 'an id or its start, "last", a run\'s folder, or a ResultReport file';
const DATE_AND_TIME = /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

/** A bare date is a local day, of which `edge` picks the start or the end. */
function instantMs(text: string, edge: 'start' | 'end'): number {
  const agoNs = durationNsOf(text);
  if (agoNs !== undefined) return Date.now() - agoNs / NS_PER_MS;
  const [, year, month, day, time, zone = ''] = DATE_AND_TIME.exec(text.trim()) ?? [];
  const dayAt = (later: number) => new Date(Number(year), Number(month) - 1, Number(day) + later);
  const ms = time ? Date.parse(`${year}-${month}-${day}T${time}${zone}`) : dayAt(edge === 'end' ? 1 : 0).getTime();
  if (Number.isNaN(ms) || dayAt(0).getMonth() !== Number(month) - 1) {
    throw new InvalidArgumentError(
      'Give a date such as 2026-03-14, a time such as "2026-03-14 09:30", or an age such as 2h or 7d.',
    );
  }
  return ms;
}

const columns: Column[] = [
  ...['Run', 'started', 'outcome', 'experiment', 'target', 'device'].map((title) => ({ title })),
  { title: 'throughput', align: 'right' },
  { title: 'p99 latency' },
  { title: 'tags' },
];

function rowOf(run: RunHeading): Cell[] {
  const tails = run.latencies.flatMap(({ measure, p99Ns }) =>
    p99Ns === null ? [] : `${formatNs(p99Ns)} (${measureLabels[measure].short})`,
  );
  const clipped = (text: string) => (text.length > 32 ? `${text.slice(0, 31)}…` : text) || null;
  return [
    run.id,
    run.startedAt && localTime(run.startedAt).slice(0, -3),
    { text: run.outcome, style: outcomeStyles[run.outcome] },
    clipped(run.name || run.description),
    clipped(run.target),
    run.devices.length > 0 ? clipped(devicesLabel(run)) : null,
    shown(run.gbps, (gbps) => `${run.partial ? '(partial) ' : ''}${formatGbps(gbps)}`),
    tails.join(', ') || null,
    run.tags.join(', ') || null,
  ];
}

interface RunsOptions {
  json?: boolean;
  tag?: string[];
  outcome?: RunOutcome;
  since?: number;
  until?: number;
}

async function runs({ json, tag: tags, outcome, since: sinceMs, until: untilMs }: RunsOptions): Promise<void> {
  const history = await listRuns();
  const chosen = history.runs.filter((run) => matchesFilter(run, { tags, outcome, sinceMs, untilMs }));
  if (json) process.stdout.write(printableJson({ ...history, runs: chosen }));
  else if (chosen.length > 0)
    process.stdout.write(`${table(columns, chosen.map(rowOf), paintFor(process.stdout)).join('\n')}\n`);
  else process.stderr.write(history.runs.length > 0 ? 'No run matches.\n' : 'There are no runs yet.\n');
  for (const { message } of history.unreadable) process.stderr.write(`warning: ${printable(message)}\n`);
}

async function show(reference: string, { json }: { json?: boolean }): Promise<void> {
  const { record, path } = await openRun(reference);
  (json ? printRecord : printSummary)(record, path);
}

async function print(pieces: Pieces): Promise<void> {
  for await (const block of inBlocks(pieces)) {
    const text = process.stdout.isTTY ? printableLines(block) : block;
    if (await new Promise((resolve) => process.stdout.write(text, resolve))) return;
  }
}

async function save(output: string, pieces: Pieces, runPath: string): Promise<void> {
  const [path, source] = await Promise.all([realpath(output).catch(() => resolve(output)), realpath(runPath)]);
  const isOwnFile = dirname(path) === source && Object.values<string>(runFiles).includes(basename(path));
  if (path === source || isOwnFile) throw inputError(`${output} is part of the run itself.`, 'Name another file.');
  const existing = await stat(output).catch(() => null);
  if (existing?.isDirectory()) throw inputError(`${output} is a folder.`, 'Name a file.');
  try {
    // A pipe or a device must be written to, not replaced.
    await (existing && !existing.isFile() ? writeFile(output, inBlocks(pieces)) : replaceFile(path, pieces));
  } catch (error) {
    if (codeOf(error) === 'ENOENT')
      throw inputError(`There is no folder ${dirname(path)} to write ${basename(path)} in.`);
    throw codeOf(error) ? new ProblemError(cannotWrite(output, error)) : error;
  }
}

interface ExportOptions {
  format: ExportFormat;
  table?: CsvTable;
  output?: string;
}

async function exportCommand(reference: string, { format, table: csvTable, output }: ExportOptions): Promise<void> {
  if (csvTable && format !== 'csv' && !(format === 'json' && csvTable === 'probes'))
    throw inputError('--table goes with --format csv only, and --table probes also with json.');
  const run = await openRun(reference);
  const pieces = exportRun(run, format, csvTable);
  await (output === undefined || output === '-' ? print(pieces) : save(output, pieces, run.path));
}

export function addHistoryCommands(program: Command): void {
  program
    .command('runs')
    .description('list earlier runs, newest first')
    .option('--tag <tag>', 'only runs with this tag; may be repeated', collectTag)
    .addOption(
      new Option('--outcome <outcome>', 'only runs that ended so').choices(runRecordSchema.shape.outcome.options),
    )
    .option('--since <when>', 'only runs started since a date, a time, or an age such as 7d', (text) =>
      instantMs(text, 'start'),
    )
    .option('--until <when>', 'only runs started until then', (text) => instantMs(text, 'end'))
    .option('--json', 'print the list as JSON')
    .action(runs);
  program
    .command('show')
    .description("print a run's summary")
    .argument('<run>', RUN_ARGUMENT)
    .option('--json', "print the run's record as JSON")
    .action(show);
  program
    .command('export')
    .description("write a run's report or one of its tables")
    .argument('<run>', RUN_ARGUMENT)
    .addOption(
      new Option('--format <format>', 'json and textpb give the ResultReport, and html one page to send')
        .choices(exportFormats)
        .makeOptionMandatory(),
    )
    .addOption(
      new Option('--table <table>', 'which table, for csv; probes also for json (default: summary)').choices(csvTables),
    )
    .option('--output <file>', 'where to write it (default: standard output)', nonEmpty)
    .action(exportCommand);
}
