import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { NS_PER_SECOND } from '../../../../src-shared/common/duration.ts';
import {
  type CheckExportFormat,
  checkExportFormats,
  type FabricCheck,
} from '../../../../src-shared/model/fabric/check.ts';
import { formats } from '../../../../src-shared/model/formats.ts';
import { describeProblem, inputError } from '../../../../src-shared/model/problem.ts';
import { localTime } from '../../../../src-shared/presentation/run-facts.ts';
import { exportCheck } from '../../../reports/fabric/export-check.ts';
import { listChecks, openCheck, type StoredCheck } from '../../../results/fabric-store.ts';
import { ExitStatus, exitStatusFor } from '../exit-status.ts';
import { interruptSignal } from '../interrupt.ts';
import { formatFor, print as printAll, save } from '../options/output-file.ts';
import { experimentTime, nonEmpty } from '../options/run-options.ts';
import { addTargetOptions, launcherFor, type TargetOptions } from '../options/target-options.ts';
import { checkView, formatCheck, statusStyles } from '../views/fabric-view.ts';
import { paintFor, printable, printableJson, printableLines, table } from '../views/terminal-text.ts';

const CHECK_ARGUMENT = 'an id or its start, "last", a check\'s folder, or its JSON file';

interface CheckOptions extends TargetOptions {
  quick?: boolean;
  time?: number;
  out?: string;
  json?: boolean;
}

function print(stored: StoredCheck, json: boolean | undefined): void {
  const { stdout, stderr } = process;
  const { check, folder } = stored;
  const width = stdout.isTTY ? Math.min(stdout.columns || 80, 120) : Number.POSITIVE_INFINITY;
  stdout.write(
    json ? printableJson({ ...formats.fabricCheck, folder, ...check }) : formatCheck(stored, paintFor(stdout), width),
  );
  for (const problem of check.problems) stderr.write(`${printableLines(describeProblem(problem))}\n`);
}

function statusOf({ state, verdict, problems }: FabricCheck): number {
  if (state === 'interrupted') return ExitStatus.interrupted;
  return verdict?.status === 'suspects' ? ExitStatus.missedThreshold : exitStatusFor(problems);
}

async function runCheck(options: CheckOptions): Promise<void> {
  // Loaded only now, because gRPC is slow to start.
  const { startCheck } = await import('../../../studies/fabric/recorded-check.ts');
  const view = checkView();
  const { ended } = await startCheck({
    launcher: await launcherFor(options),
    quick: options.quick ?? false,
    timeNs: options.time ?? NS_PER_SECOND,
    out: options.out,
    signal: interruptSignal(),
    onChange: (progress, check) => view.show(progress, check),
  });
  const stored = await ended;
  view.close();
  print(stored, options.json);
  process.exitCode = statusOf(stored.check);
}

async function list(json: boolean | undefined): Promise<void> {
  const history = await listChecks();
  const columns = ['Check', 'started', 'target', 'hosts', 'pairs', 'verdict'].map((title) => ({ title }));
  const rows = history.checks.map(({ id, startedAt, target, hostCount, quick, status, headline }) => [
    id,
    localTime(startedAt),
    target,
    String(hostCount),
    quick ? 'quick' : 'all',
    { text: headline, style: status ? statusStyles[status] : undefined },
  ]);
  if (json) process.stdout.write(printableJson(history));
  else if (rows.length > 0) process.stdout.write(`${table(columns, rows, paintFor(process.stdout)).join('\n')}\n`);
  else process.stderr.write('There are no fabric checks yet.\n');
  for (const { message } of history.unreadable) process.stderr.write(`warning: ${printable(message)}\n`);
}

async function exportTo(reference: string, options: { format?: CheckExportFormat; output?: string }): Promise<void> {
  const { output } = options;
  const format = formatFor(options, checkExportFormats);
  const { check, folder } = await openCheck(reference);
  const pieces = exportCheck(check, format);
  await (output === undefined || output === '-'
    ? printAll(pieces)
    : save(output, pieces, existsSync(reference) ? reference : folder));
}

export function addFabricCommand(program: Command): void {
  const fabric = addTargetOptions(
    program.command('fabric').description('test all pairs of hosts, and name the suspects'),
  )
    .option('--quick', 'measure a few rounds of pairs, and not all')
    .option('--time <time>', 'how long to measure each direction of each pair (default: 1s)', experimentTime)
    .option('--out <folder>', 'a new or empty folder that gets the JSON, CSV and HTML files too', nonEmpty)
    .option('--json', 'print JSON in place of text')
    .action(runCheck);
  // Commander gives these flags to `fabric`, wherever they stand.
  const wantsJson = (): boolean | undefined => fabric.opts<CheckOptions>().json;
  fabric.hook('preSubcommand', (_fabric, command) => {
    const given = fabric.options.filter((option) => fabric.getOptionValueSource(option.attributeName()) === 'cli');
    const stray = given.find(({ long }) => long !== '--json' || command.name() === 'export');
    if (stray) throw inputError(`${stray.long} does not go with "verbslab fabric ${command.name()}".`);
  });
  fabric
    .command('list')
    .description('list earlier checks, newest first; takes --json')
    .action(() => list(wantsJson()));
  fabric
    .command('show')
    .description("print a check's verdict again; takes --json")
    .argument('<check>', CHECK_ARGUMENT, nonEmpty)
    .action(async (reference: string) => print(await openCheck(reference), wantsJson()));
  fabric
    .command('export')
    .description('write a check as JSON, CSV or HTML')
    .argument('<check>', CHECK_ARGUMENT, nonEmpty)
    .addOption(
      new Option('--format <format>', "which format (default: the output's ending)").choices(checkExportFormats),
    )
    .option('--output <file>', 'where to write it (default: standard output)', nonEmpty)
    .action(exportTo);
}
