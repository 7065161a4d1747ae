// The flags that campaigns share, and the target that they stand for.
import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { CampaignTarget } from '../../../../src-shared/model/campaigns/plan.ts';
import { describeProblem } from '../../../../src-shared/model/problem.ts';
import { loadProbeFile } from '../../../experiment/probes/probe-file.ts';
import { readAllocation, slurmTarget } from '../../../hosts/slurm/allocation.ts';
import { type LoadedCampaign, loadCampaignFile } from '../../../studies/sweep/campaign-file.ts';
import type { CampaignRequest } from '../../../studies/sweep/create-campaign.ts';
import { printableLines } from '../views/terminal-text.ts';
import { addRunOptions, type RunOptions } from './run-options.ts';
import { addTargetOptions, fabricSettingsOf, hostsFrom, sshOptionsOf, type TargetOptions } from './target-options.ts';
import { addThresholdOptions, type ThresholdOptions } from './thresholds.ts';

export type CampaignFlags = RunOptions & TargetOptions & ThresholdOptions;

const meanings: Record<string, string> = {
  '--out': 'a folder for the campaign and its runs, new or empty (default: the history)',
  '--seed': "the first trial's seed; each further trial takes the next number",
  '--json': "print the campaign's record as JSON",
};

export function addCampaignOptions(command: Command): Command {
  for (const option of addThresholdOptions(addRunOptions(addTargetOptions(command))).options) {
    option.description = meanings[option.long ?? ''] ?? option.description;
  }
  return command;
}

/** With neither --local nor --hosts, a remote target that has no hosts yet. It may be used from another folder. */
export async function targetFrom(options: TargetOptions): Promise<CampaignTarget> {
  const fabric = fabricSettingsOf(options);
  if (options.local) return { description: 'local', fabric, remote: null };
  if (options.slurm)
    return { description: slurmTarget(readAllocation(process.env)), fabric, remote: null, slurm: true };
  const { ssh, remoteDir } = sshOptionsOf(options);
  const absolute = (path: string | undefined) => path && resolve(path);
  return {
    description: options.hosts ?? '',
    fabric,
    remote: {
      hosts: options.hosts === undefined ? [] : (await hostsFrom(options.hosts)).hosts,
      ssh: {
        ...ssh,
        sshConfig: absolute(ssh.sshConfig),
        knownHosts: absolute(ssh.knownHosts),
        identityFiles: ssh.identityFiles?.map((path) => resolve(path)),
      },
      remoteDir,
      nodeRuntime: absolute(options.nodeRuntime),
    },
  };
}

export async function requestFrom(options: CampaignFlags): Promise<CampaignRequest> {
  return {
    target: await targetFrom(options),
    tags: options.tag,
    seed: options.seed,
    folder: options.out,
    thresholds: options.threshold,
    baseline: options.baseline,
  };
}

/** Also prints its warnings. */
export async function loadWithFlags(
  file: string,
  { time, probes }: CampaignFlags,
  orConfig = false,
): Promise<LoadedCampaign> {
  const loaded = await loadCampaignFile(file, { experimentTimeNs: time, orConfig });
  for (const warning of loaded.warnings) process.stderr.write(`warning: ${printableLines(describeProblem(warning))}\n`);
  const { expansion } = loaded;
  return { ...loaded, expansion: { ...expansion, probes: await loadProbeFile(probes, { beside: expansion.probes }) } };
}
