import { CommanderError } from 'commander';
import { ProblemError } from '../../../src-shared/model/problem.ts';
import { ExitStatus, exitStatusFor } from './exit-status.ts';
import { withRoleCommand } from './options/role-options.ts';
import { defineProgram } from './program.ts';
import { printableLines } from './views/terminal-text.ts';

async function main(): Promise<void> {
  await defineProgram().parseAsync(withRoleCommand(process.argv.slice(2)), { from: 'user' });
}

// A reader that has seen enough, such as `head`, is no error.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (!['EPIPE', 'EIO', 'EOF'].includes(error.code ?? '')) throw error;
  });
}

main().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? ExitStatus.passed : ExitStatus.badInput;
  } else if (error instanceof ProblemError) {
    process.stderr.write(`${printableLines(error.message)}\n`);
    process.exitCode = exitStatusFor(error.problems);
  } else {
    console.error(error);
    process.exitCode = ExitStatus.failed;
  }
});
