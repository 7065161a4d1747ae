import { Command, CommanderError } from 'commander';
import { ProblemError } from '../../../proto/problem.ts';
import { VERSION } from '../../../proto/version.ts';
import { addAppCommands } from './commands/app.ts';
import { addConfigCommands } from './commands/config.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addFabricCommand } from './commands/fabric.ts';
import { addHistoryCommands } from './commands/history.ts';
import { addHostsCommands } from './commands/hosts.ts';
import { addJudgingCommands } from './commands/judging.ts';
import { addPruneCommand } from './commands/prune.ts';
import { addQueueCommands } from './commands/queue.ts';
import { addRerunCommand } from './commands/rerun.ts';
import { addRoleCommands } from './commands/roles.ts';
import { addRunCommand } from './commands/run.ts';
import { addSweepCommand } from './commands/sweep.ts';
import { ExitStatus, exitStatusFor } from './exit-status.ts';
import { withRoleCommand } from './role-options.ts';
import { printableLines } from './terminal-text.ts';

async function main(): Promise<void> {
  const program = new Command('verbslab')
    .description('Test RDMA clusters. With no command, opens the app.')
    .version(VERSION)
    .exitOverride();
  addAppCommands(program);
  addConfigCommands(program);
  addRunCommand(program);
  addSweepCommand(program);
  addQueueCommands(program);
  addRerunCommand(program);
  addHistoryCommands(program);
  addJudgingCommands(program);
  addPruneCommand(program);
  addHostsCommands(program);
  addDoctorCommand(program);
  addFabricCommand(program);
  addRoleCommands(program);
  await program.parseAsync(withRoleCommand(process.argv.slice(2)), { from: 'user' });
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
