// Adds trials to a campaign until its thresholds are conclusive, or its budget is spent.

import { looksOf } from '../../../src-shared/model/campaigns/looks.ts';
import type { CampaignPoint, StoredCampaign, TrialBudget } from '../../../src-shared/model/campaigns/record.ts';
import type { Criteria, Verdict } from '../../../src-shared/model/verdict.ts';
import { verdictOn } from '../../findings/judge.ts';
import { judgedCampaign } from '../../findings/subjects.ts';
import { saveCampaign } from '../../results/campaigns/stored-campaign.ts';

/** One conclusive miss settles it. A pass needs every check. */
function isSettled({ checks }: Verdict): boolean {
  const sure = checks.filter(({ conclusive }) => conclusive !== false);
  return sure.length === checks.length || sure.some(({ met }) => !met);
}

/** It depends only on what is stored, so a campaign that is resumed decides as it would have. */
export async function needsTrial(budget: TrialBudget, trials: number, look: () => Promise<Verdict>): Promise<boolean> {
  const { maxTrials, maxNs, spentNs } = budget;
  if (trials >= maxTrials || (maxNs !== null && spentNs + spentNs / trials > maxNs)) return false;
  return !looksOf(budget).includes(trials) || !isSettled(await look());
}

export function unrun(point: CampaignPoint): CampaignPoint {
  const blank = { cause: null, causeProblem: undefined, runId: null, runFolder: null, commandTimes: [] };
  return { ...point, ...blank, state: 'pending' };
}

/** Adds one trial of every combination, if all so far have passed and more are needed. Tells whether it did. */
export async function addTrial(campaign: StoredCampaign, criteria: Criteria | null): Promise<boolean> {
  const { record } = campaign;
  const { untilConclusive: budget, points, trials } = record;
  if (!budget || !criteria || record.doubt || points.some(({ state }) => state !== 'passed')) return false;
  const look = async () => verdictOn(await judgedCampaign(campaign), criteria);
  if (!(await needsTrial(budget, trials, look))) return false;
  const first = points.filter(({ trial }) => trial === 1);
  points.push(...first.map((one, index) => ({ ...unrun(one), number: points.length + index + 1, trial: trials + 1 })));
  record.trials++;
  await saveCampaign(campaign);
  return true;
}
