// The flags that campaigns share.

import type { Command } from 'commander';
import { describeProblem } from '../../../../src-shared/model/problem.ts';
import { loadProbeFile } from '../../../experiment/probes/probe-file.ts';
import { type LoadedCampaign, loadCampaignFile } from '../../../studies/sweep/campaign-file.ts';
import type { CampaignRequest } from '../../../studies/sweep/create-campaign.ts';
import { printableLines } from '../views/terminal-text.ts';
import { addRunOptions, type RunOptions } from './run-options.ts';
import { addTargetOptions, type TargetOptions, targetFrom } from './target-options.ts';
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
