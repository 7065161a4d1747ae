import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { NS_PER_SECOND } from '../../../../src-shared/common/duration.ts';
import type { BufferSettings } from '../../../../src-shared/model/buffer-settings.ts';
import {
  type CheckExportFormat,
  checkExportFormats,
  MOST_OVERSUBSCRIPTION,
} from '../../../../src-shared/model/fabric/check.ts';
import { inputError } from '../../../../src-shared/model/problem.ts';
import { asProblems } from '../../../../src-shared/model/records.ts';
import { criteriaForCheck } from '../../../findings/criteria.ts';
import { leaveExports } from '../../../reports/export-record.ts';
import { fillEmptyFolder } from '../../../results/store/folders.ts';
import { listChecks } from '../../../results/store/history.ts';
import { openRecord } from '../../../results/store/open-record.ts';
import { fabricStudy } from '../../../studies/fabric/fabric-study.ts';
import type { Conclusion, Planned } from '../../../studies/study.ts';
import type { OutputOptions } from '../conclude.ts';
import { conclude, conductInTerminal } from '../conclude.ts';
import { formatFor } from '../options/output-file.ts';
import { addMemoryFlags, buffersFrom } from '../options/perftest-flags.ts';
import { collectTag, experimentTime, nonEmpty, seed } from '../options/run-options.ts';
import { addTargetOptions, type TargetOptions, usableTargetFrom } from '../options/target-options.ts';
import type { ThresholdOptions } from '../options/thresholds.ts';
import { addJunitOption, addThresholdOptions, checkJunitPath, criteriaRequestOf } from '../options/thresholds.ts';
import { checkListLines } from '../views/history-view.ts';
import { printLines } from '../views/judging-view.ts';
import { printableJson, say } from '../views/terminal-text.ts';
import { exportTo, showRecord } from './show.ts';

const CHECK_ARGUMENT = 'an id or its start, "last", a check\'s folder, or its JSON file';

interface CheckOptions extends TargetOptions, ThresholdOptions, BufferSettings {
  quick?: boolean;
  time?: number;
  seed?: number;
  oversubscription?: number;
  out?: string;
  tag?: string[];
  json?: boolean;
}

/** A check or an acceptance is always kept in the history. `out` is taken before it starts, and gets copies of its files. */
export async function concludeCheck(
  study: Planned<Conclusion>,
  { out, ...options }: OutputOptions & { out?: string },
  more: object = {},
  kind: 'fabric' | 'acceptance' = 'fabric',
): Promise<number> {
  if (out === undefined) return conclude(await conductInTerminal(study), options, more);
  const path = resolve(out);
  await fillEmptyFolder(path, kind, async () => {});
  const { record, verdict, problems } = await conductInTerminal(study);
  return conclude(
    { record: { ...record, path }, verdict, problems: [...problems, ...(await leaveExports(record, path))] },
    options,
    more,
  );
}

function oversubscription(text: string): number {
  const [, down, up = '1'] = /^(\d+(?:\.\d+)?)(?::(\d+(?:\.\d+)?))?$/.exec(text.trim()) ?? [];
  const ratio = Number((Number(down) / Number(up)).toPrecision(3));
  if (ratio >= 1 && ratio <= MOST_OVERSUBSCRIPTION) return ratio;
  throw new InvalidArgumentError(
    `Give the hosts' bandwidth against the uplinks', from 1:1 to ${MOST_OVERSUBSCRIPTION}:1.`,
  );
}

async function runCheck(options: CheckOptions): Promise<void> {
  await checkJunitPath(options);
  const study = fabricStudy({
    target: await usableTargetFrom(options),
    quick: options.quick ?? false,
    timeNs: options.time ?? NS_PER_SECOND,
    seed: options.seed,
    oversubscription: options.oversubscription,
    buffers: buffersFrom(options),
    tags: [...new Set(options.tag)],
    criteria: await criteriaForCheck(criteriaRequestOf(options)),
  });
  process.exitCode = await concludeCheck(study, options);
}

async function list(json: boolean | undefined): Promise<void> {
  const { checks, unreadable } = await listChecks();
  if (json) process.stdout.write(printableJson({ checks, unreadable: asProblems(unreadable) }));
  else if (checks.length > 0) printLines((paint) => checkListLines(checks, paint));
  else say('There are no fabric checks yet.');
  for (const { message } of unreadable) say(`warning: ${message}`);
}

export function addFabricCommand(program: Command): void {
  const command = program.command('fabric').description('test ports, hosts, uplinks and pairs, and name the suspects');
  const fabric = addMemoryFlags(addJunitOption(addThresholdOptions(addTargetOptions(command))))
    .option('--quick', 'test every port, host and group, and not every pair')
    .option(
      '--oversubscription <ratio>',
      "what the groups' uplinks are built for, such as 1:1 or 2:1",
      oversubscription,
    )
    .option('--seed <number>', "repeats an earlier check's flow labels and partners", seed)
    .option('--time <time>', 'how long to measure each direction of each pair (default: 1s)', experimentTime)
    .option('--out <folder>', 'a new or empty folder that gets the JSON, CSV and HTML files too', nonEmpty)
    .option('--tag <tag>', 'a word to find the check by; may be repeated', collectTag)
    .option('--json', 'print JSON in place of text')
    .action(runCheck);
  // Commander gives these flags to `fabric`, wherever they stand.
  const wantsJson = (): boolean | undefined => fabric.opts<CheckOptions>().json;
  fabric.hook('preSubcommand', (_fabric, named) => {
    const given = fabric.options.filter((option) => fabric.getOptionValueSource(option.attributeName()) === 'cli');
    const stray = given.find(({ long }) => long !== '--json' || named.name() === 'export');
    if (stray) throw inputError(`${stray.long} does not go with "verbslab fabric ${named.name()}".`);
  });
  fabric
    .command('list')
    .description('list earlier checks, newest first; takes --json')
    .action(() => list(wantsJson()));
  fabric
    .command('show')
    .description("print a check's verdict again; takes --json")
    .argument('<check>', CHECK_ARGUMENT, nonEmpty)
    .action(async (reference: string) => showRecord(await openRecord(reference, ['fabric']), { json: wantsJson() }));
  fabric
    .command('export')
    .description('write a check as JSON, CSV or HTML')
    .argument('<check>', CHECK_ARGUMENT, nonEmpty)
    .addOption(
      new Option('--format <format>', "which format (default: the output's ending)").choices(checkExportFormats),
    )
    .option('--output <file>', 'where to write it (default: standard output)', nonEmpty)
    .action(async (reference: string, options: { format?: CheckExportFormat; output?: string }) =>
      exportTo(await openRecord(reference, ['fabric']), { ...options, format: formatFor(options, checkExportFormats) }),
    );
}
