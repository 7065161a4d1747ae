import { Command } from 'commander';
import { VERSION } from '../../../src-shared/model/version.ts';
import { addAcceptCommand } from './commands/accept.ts';
import { addAppCommands } from './commands/app.ts';
import { addCollectiveCommand } from './commands/collective.ts';
import { addCompareCommand } from './commands/compare.ts';
import { addConfigCommands } from './commands/config.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addFabricCommand } from './commands/fabric.ts';
import { addHistoryCommands } from './commands/history.ts';
import { addHostsCommands } from './commands/hosts.ts';
import { addHousekeepingCommands } from './commands/housekeeping.ts';
import { addJudgeCommand } from './commands/judging.ts';
import { addPerftestCommands } from './commands/perftest.ts';
import { addQueueCommands } from './commands/queue.ts';
import { addReferenceCommand } from './commands/reference.ts';
import { addRerunCommands } from './commands/rerun.ts';
import { addRoleCommands } from './commands/roles.ts';
import { addRunCommand } from './commands/run.ts';
import { addSearchCommand } from './commands/search.ts';
import { addShowCommands } from './commands/show.ts';
import { addSweepCommand } from './commands/sweep.ts';
import { addMetricsOptions } from './options/metrics-option.ts';

const FIRST_STEPS = `
First steps:
  verbslab bw --local
  verbslab bw --hosts ops@gpu01,ops@gpu02
  verbslab accept --hosts 'ops@gpu[01-16]'
  verbslab export last --output sheet.html`;

function hintFor(mistake: string): string {
  if (mistake.includes('too many arguments') && process.argv.includes('--hosts'))
    return '(Several hosts go in one word: --hosts gpu01,gpu02)\n';
  if (/too many arguments for '(bw|lat)'/.test(mistake))
    return '(There is no server to start. Name both ends: --hosts gpu01,gpu02)\n';
  return mistake.includes('Did you mean') ? '' : '(--help says more.)\n';
}

/** Every command and flag. A mistake in their use is thrown as a CommanderError. */
export function defineProgram(): Command {
  const program = new Command('verbslab')
    .description('Test RDMA clusters. With no command, opens the app.')
    .version(VERSION)
    .helpCommand(true)
    .configureOutput({ outputError: (text, write) => write(text + hintFor(text)) })
    .addHelpText('after', FIRST_STEPS)
    .exitOverride();
  addAppCommands(program);
  addReferenceCommand(program);
  program.commandsGroup('Experiments:');
  addPerftestCommands(program);
  addCollectiveCommand(program);
  addRunCommand(program);
  addSweepCommand(program);
  addSearchCommand(program);
  addQueueCommands(program);
  addRerunCommands(program);
  addConfigCommands(program);
  program.commandsGroup('Hosts:');
  addHostsCommands(program);
  addDoctorCommand(program);
  addFabricCommand(program);
  addAcceptCommand(program);
  program.commandsGroup('Results:');
  addHistoryCommands(program);
  addShowCommands(program);
  addCompareCommand(program);
  addJudgeCommand(program);
  addHousekeepingCommands(program);
  program.commandsGroup('Roles started by hand:');
  addRoleCommands(program);
  addMetricsOptions(program);
  return program;
}
