// What a campaign measured: each combination of values, its trials, and their means.

import type { Estimate } from '../../common/statistics.ts';
import { type Figure, type FigureKind, formatResult, type Measurable, type ResultName } from '../runs/figures.ts';
import type { CampaignPoint, CampaignRecord, ParameterValue } from './record.ts';

export interface TrialResults extends Pick<CampaignPoint, 'trial' | 'cause' | 'causeProblem' | 'runId'> {
  /** `unreadable` passed, but its run is damaged or gone. */
  state: CampaignPoint['state'] | 'unreadable';
  devices: string[];
  warningCount: number;
  doubt?: string;
  straggler?: string;
  /** Empty unless it passed. */
  figures: Figure[];
}

export interface CombinationResults extends Pick<CampaignPoint, 'combination' | 'label' | 'values'> {
  trials: TrialResults[];
  /** Over the trials that measured each, with its 95% interval. */
  estimates: (FigureKind & Estimate)[];
}

export interface CampaignResults extends Omit<CampaignRecord, 'format' | 'version' | 'points' | 'parameters'> {
  folder: string;
  devices: string[];
  /** Slowest first, each with its values in the order written. */
  parameters: { name: string; values: ParameterValue[] }[];
  combinations: CombinationResults[];
}

/** "93.4 Gb/s ± 210 Mb/s", or the bare figure of a single trial. */
export function formatEstimate(of: ResultName | Measurable, { mean, interval }: Estimate): string {
  return formatResult(of, mean) + (interval ? ` ± ${formatResult(of, interval.high - mean)}` : '');
}

/** Why trials are missing from the means, each as a sentence. Those still to run are not among them. */
export function trialProblems({ combinations }: CampaignResults): string[] {
  return combinations.flatMap(({ label, trials }) =>
    trials.flatMap(({ trial, state, cause }) =>
      state === 'failed' || state === 'unreadable' ? `${label && `${label}, `}trial ${trial}: ${cause ?? state}` : [],
    ),
  );
}
