// A campaign file's until_conclusive.

import { durationToNs } from '../../../src-shared/common/duration.ts';
import type { TrialBudget } from '../../../src-shared/model/campaigns/record.ts';
import type { UntilConclusive } from '../../../src-shared/wire/generated/messages.ts';
import { checkDuration } from '../checks/load.ts';
import type { Place } from '../checks/place.ts';

const FIRST_TRIALS = 3;
const MAX_TRIALS = 50;

/** `place` is the campaign's, and `trials` its field of that name. */
export function trialBudgetOf(place: Place, trials: number, asked: UntilConclusive): TrialBudget {
  const at = place.at('until_conclusive');
  const firstTrials = trials || Math.max(2, Math.min(FIRST_TRIALS, asked.maxTrials || FIRST_TRIALS));
  const maxTrials = asked.maxTrials || Math.max(MAX_TRIALS, firstTrials);
  if (trials === 1) place.at('trials').error('With until_conclusive, trials must be at least 2: one shows no noise.');
  if (maxTrials < firstTrials)
    at.at('max_trials').error(`max_trials must be at least ${firstTrials}, the trials that run in any case.`);
  const maxNs = asked.maxTime && checkDuration(at.at('max_time'), asked.maxTime) ? durationToNs(asked.maxTime) : null;
  if (maxNs === 0) at.at('max_time').error('max_time must be above 0.');
  return { firstTrials, maxTrials, maxNs, spentNs: 0 };
}
