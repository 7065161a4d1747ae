// One role at a time, for quorums that are started by hand, by a scheduler, or beside VerbsMarks' own programs.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { access, constants } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { Command } from 'commander';
import { counted } from '../../../../src-shared/common/units.ts';
import { inputError, messageOf, ProblemError } from '../../../../src-shared/model/problem.ts';
import { type FollowerOptions, joinHostPort } from '../../../../src-shared/wire/by-hand.ts';
import { atUsualSize } from '../../../experiment/group.ts';
import { runFiles } from '../../../results/run-folder.ts';
import { cannotWrite, replaceFile } from '../../../storage/files.ts';
import { shippedPath } from '../../../storage/paths.ts';
import { refuseUnlessLinux } from '../../../storage/platform.ts';
import { runStudy } from '../../../studies/run.ts';
import { conclude, conductInTerminal } from '../conclude.ts';
import { ExitStatus } from '../exit-status.ts';
import { interruptSignal } from '../interrupt.ts';
import { addRoleOptions, type RoleOptions, securityOf } from '../options/role-options.ts';
import { addRunOptions, type RunOptions } from '../options/run-options.ts';
import type { ThresholdOptions } from '../options/thresholds.ts';
import { addJunitOption, addThresholdOptions } from '../options/thresholds.ts';
import { say } from '../views/terminal-text.ts';
import { runRequestFrom } from './run.ts';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[?::1\]?)$/;

function refuseUnlessLoopback(options: RoleOptions, ...hosts: (string | undefined)[]): void {
  const distant = hosts.find((host) => host && !LOOPBACK.test(host));
  if (options.grpc_creds === 'GRPC_CRED_LOCAL' && distant)
    throw inputError(`GRPC_CRED_LOCAL works on loopback only, and ${distant} is not.`);
}

/** Before the run, so that its result is not lost to a mistyped path. */
async function refuseUnlessWritable(path: string | undefined): Promise<void> {
  if (!path) return;
  await access(dirname(resolve(path)), constants.W_OK).catch((error: unknown) => {
    throw inputError(`Cannot write ${path}: ${messageOf(error)}`);
  });
}

async function lead(options: RoleOptions & RunOptions & ThresholdOptions): Promise<void> {
  const { result_file_name: resultFile, periodic_result_file_name_template: template, ip } = options;
  if (!options.leader_config_file) throw inputError('A leader needs --leader_config_file.');
  const security = securityOf(options);
  refuseUnlessLoopback(options, ip);
  const path = join(options.leader_config_file_path ?? '', options.leader_config_file);
  const read = await runRequestFrom(path, options);
  const request = { ...read, experiment: atUsualSize(read.experiment) };
  const { experiment: config, warnings } = request;
  for (const output of [resultFile, template]) await refuseUnlessWritable(output);
  const perSecond = config.trafficPatterns.some(({ metricsCollection }) => metricsCollection?.enablePerSecondStats);
  if (template && !(perSecond && options.enable_heartbeats)) {
    warnings.push({
      kind: 'input',
      code: 'bad-input',
      message: 'No periodic report is written: those need heartbeats, and enable_per_second_stats in a pattern.',
    });
  }

  const onListening = (port: number): void =>
    say(`Waiting on port ${port} for ${counted(config.groupSize, 'follower')}.`);
  const listen = {
    host: ip || undefined,
    port: options.leader_port,
    security,
    heartbeats: options.enable_heartbeats,
    onListening,
    periodicTemplate: template,
  };
  const ended = await conductInTerminal(
    runStudy({ ...request, name: basename(path), description: options.description || undefined, place: { listen } }),
  );
  process.exitCode = await conclude(ended, options);
  if (!resultFile) return;
  await replaceFile(resultFile, createReadStream(join(ended.record.path, runFiles.textReport), 'utf8')).catch(
    (error: unknown) => {
      throw new ProblemError(cannotWrite(resultFile, error));
    },
  );
}

async function follow(options: RoleOptions): Promise<void> {
  refuseUnlessLinux('A follower');
  refuseUnlessLoopback(options, options.leader_address, options.follower_address);
  const given = (value: number | undefined): number | undefined => (Number.isNaN(value) ? undefined : value);
  const follower: FollowerOptions = {
    leaderAddress: joinHostPort(options.leader_address, options.leader_port),
    host: options.follower_address || undefined,
    port: options.follower_port,
    alias: options.follower_alias ?? '',
    security: securityOf(options),
    settings: {
      device: options.device_name || undefined,
      gidIndex: given(options.ibverb_gid_override),
      mtuBytes: given(options.ibverb_mtu_override),
      initiatorReadDepth: options.max_rd_atomic,
      responderReadDepth: options.max_dest_rd_atomic,
    },
    foreignSlots: options.qp_memory_space_slots,
    ignoreOutstanding: options.ignore_outstanding_ops_at_cutoff ?? false,
  };
  // The agent leaves when its input ends, which it does even if this process is killed.
  const agent = spawn(
    process.execPath,
    [shippedPath('dist', 'agent', 'agent.cjs'), '--follow', JSON.stringify(follower)],
    {
      stdio: ['pipe', 'inherit', 'inherit'],
      env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
    },
  );
  interruptSignal().addEventListener('abort', () => agent.kill('SIGINT'));
  const [status] = (await once(agent, 'exit')) as [number | null];
  process.exitCode = status ?? ExitStatus.failed;
}

export function addRoleCommands(program: Command): void {
  addJunitOption(addThresholdOptions(addRunOptions(addRoleOptions(program.command('leader'), 'leader'))))
    .description("lead followers that are started by hand, with VerbsMarks' flags")
    .action(lead);
  addRoleOptions(program.command('follower'), 'follower')
    .description("follow a leader that is started by hand, with VerbsMarks' flags")
    .action(follow);
}
