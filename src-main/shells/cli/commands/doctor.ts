import type { Command } from 'commander';
import { doctorStudy } from '../../../studies/doctor.ts';
import { exitStatusFor } from '../exit-status.ts';
import { interruptSignal } from '../interrupt.ts';
import { addTargetOptions, type TargetOptions, usableTargetFrom } from '../options/target-options.ts';
import { terminalPrompter } from '../terminal-prompter.ts';
import { formatDiagnosis } from '../views/doctor-view.ts';
import { paintFor, printableJson } from '../views/terminal-text.ts';

const MAX_TEXT_COLUMNS = 120;

async function doctor(options: TargetOptions & { json?: boolean }): Promise<void> {
  const { stdout } = process;
  const study = doctorStudy(await usableTargetFrom(options));
  // Loaded only now, because gRPC is slow to start.
  const { conduct } = await import('../../../studies/conduct.ts');
  const diagnosis = await conduct(study, { signal: interruptSignal(), prompter: terminalPrompter(), onEvent() {} });
  // Without a terminal nothing is wrapped, so that each message can be searched for.
  const columns = stdout.isTTY
    ? Math.min(stdout.columns || MAX_TEXT_COLUMNS, MAX_TEXT_COLUMNS)
    : Number.POSITIVE_INFINITY;
  stdout.write(options.json ? printableJson(diagnosis) : formatDiagnosis(diagnosis, paintFor(stdout), columns));
  process.exitCode = exitStatusFor(diagnosis.problems);
}

export function addDoctorCommand(program: Command): void {
  addTargetOptions(program.command('doctor').description("show the hosts' RDMA adapters, and what would hinder a run"))
    .option('--json', 'print the inventories and findings as JSON')
    .action(doctor);
}
