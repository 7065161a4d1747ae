import type { Command } from 'commander';
import { counted } from '../../../../src-shared/common/units.ts';
import { type Diagnostic, describeDiagnostic, isError } from '../../../../src-shared/model/experiment/diagnostic.ts';
import { ProblemError } from '../../../../src-shared/model/problem.ts';
import { toProtoJson } from '../../../../src-shared/wire/reflection.ts';
import { readSourceFile } from '../../../experiment/config-file.ts';
import { kindByNames, topNamesOf } from '../../../experiment/file-kind.ts';
import { atUsualSize } from '../../../experiment/group.ts';
import { planExperiment } from '../../../experiment/plan.ts';
import { laidOver } from '../../../experiment/probes/defaults.ts';
import { readProbeFile } from '../../../experiment/probes/probe-file.ts';
import { readConfig } from '../../../experiment/read-config.ts';
import { readyResponseOf } from '../../../experiment/ready-response.ts';
import { readSpec } from '../../../studies/accept/spec/read-spec.ts';
import { readCampaignFile } from '../../../studies/sweep/campaign-file.ts';
import { ExitStatus } from '../exit-status.ts';
import { orExample } from '../options/example-path.ts';
import { printable, printableJson } from '../views/terminal-text.ts';

interface CheckedFile {
  file: string;
  ok: boolean;
  /** Why the file could not be opened. */
  error?: string;
  diagnostics: Diagnostic[];
}

async function readByKind(file: string, source: Uint8Array): Promise<{ diagnostics: Diagnostic[] }> {
  const names = topNamesOf(source);
  if (names.length > 0 && names.every((name) => name === 'probes'))
    return readProbeFile(source, { beside: laidOver([]) });
  const kind = kindByNames(names);
  if (kind === 'spec') return readSpec(source);
  return kind === 'config' ? readConfig(source) : readCampaignFile(file, source);
}

async function checkFile(file: string): Promise<CheckedFile> {
  try {
    const { diagnostics } = await readByKind(file, await readSourceFile(file));
    return { file, ok: !diagnostics.some(isError), diagnostics };
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    return { file, ok: false, error: error.message, diagnostics: [] };
  }
}

function linesFor({ file, ok, error, diagnostics }: CheckedFile): string[] {
  if (error) return [error];
  const lines = diagnostics.map((diagnostic) => describeDiagnostic(file, diagnostic));
  const warnings = diagnostics.filter((diagnostic) => !isError(diagnostic)).length;
  return ok ? [...lines, `${file}: ok${warnings > 0 ? `, with ${counted(warnings, 'warning')}` : ''}`] : lines;
}

async function check(files: string[], { json }: { json?: boolean }): Promise<void> {
  const checked: CheckedFile[] = [];
  for (const file of files) checked.push(await checkFile(orExample(file)));
  const lines = checked.flatMap(linesFor).map((line) => `${printable(line)}\n`);
  process.stdout.write(json ? printableJson({ files: checked }) : lines.join(''));
  if (!checked.every(({ ok }) => ok)) process.exitCode = ExitStatus.badInput;
}

/** Resolves to false once the reader has gone. */
function print(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

/** Prints a follower at a time, since a large group's plans do not fit in one string. */
async function printPlan(file: string): Promise<void> {
  const { config, diagnostics } = readConfig(await readSourceFile(file));
  for (const diagnostic of diagnostics) process.stderr.write(`${printable(describeDiagnostic(file, diagnostic))}\n`);
  if (!config) {
    process.exitCode = ExitStatus.badInput;
    return;
  }
  const plan = planExperiment(atUsualSize(config));
  for (let id = 0; id < plan.config.groupSize; id++) {
    const json = JSON.stringify(toProtoJson('ReadyResponse', readyResponseOf(plan, id)), null, 2);
    if (!(await print(`${id === 0 ? '{' : ','}\n  "${id}": ${json.replaceAll('\n', '\n  ')}`))) return;
  }
  await print('\n}\n');
}

export function addConfigCommands(program: Command): void {
  program
    .command('check')
    .description(
      'check configs, sweeps, campaigns, probes and specs, and list every problem as file:line:column: message',
    )
    .argument('<file...>', 'files in text format or ProtoJSON')
    .option('--json', 'print the problems as JSON')
    .action(check);
  program
    .command('plan')
    .description('print what each follower will be told to do, as JSON')
    .argument('<config>', 'a config in text format or ProtoJSON', orExample)
    .action(printPlan);
}
