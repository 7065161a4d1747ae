// Does what the death of a campaign's process left undone, whether the campaign then goes on or is cancelled.

import type { StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import { describeProblem, type Problem, problemsOf } from '../../../src-shared/model/problem.ts';
import { runFolderOf } from '../../results/campaigns/stored-campaign.ts';
import { readStoredRecord } from '../../results/record-file.ts';
import type { Study } from '../study.ts';
import { usesHosts } from './host-steps.ts';
import { Supplier } from './host-supply.ts';
import { logOf, onHosts, planOn } from './on-hosts.ts';
import type { PointSetting } from './point.ts';
import { stateOfPoint } from './point.ts';

/** Of a campaign as it was stored, which nobody is running. */
export function hasCrashed({ record }: StoredCampaign): boolean {
  return [record, ...record.points].some(({ state }) => state === 'running');
}

/** A crash may have come between a run's end and the campaign's note of it. */
export async function adoptEndedRuns(campaign: StoredCampaign): Promise<void> {
  for (const point of campaign.record.points.filter(({ state }) => state === 'running')) {
    const run = await readStoredRecord(runFolderOf(campaign, point) ?? '').catch(() => null);
    if (run && run.outcome !== 'running')
      Object.assign(point, { state: stateOfPoint(run, true), cause: run.cause, causeProblem: run.problems[0] });
  }
}

/**
 * Runs the tear-down of the point that was cut short, and removes the working folders. Returns what went wrong.
 * If the hosts are out of reach, the point stays `running`, so that its tear-down is still owed.
 */
export async function* tidyHosts(setting: PointSetting): Study<Problem[]> {
  const { campaign, plan } = setting;
  const point = campaign.record.points.find(({ state }) => state === 'running');
  const supplied = plan.hostSupply && new Supplier(campaign, plan.hostSupply, logOf(campaign));
  let problems: Problem[] = [];
  try {
    // With no point under way, supplied hosts may have been given back already.
    const hosts = supplied && point ? await supplied.heldHosts() : undefined;
    if (plan.procedures.some(usesHosts) && (!supplied || hosts)) {
      problems = yield* onHosts({ ...setting, plan: planOn(plan, hosts) }, ({ points, betweenPoints }) =>
        points.tidyAfterCrash(point, betweenPoints),
      );
    }
    if (point) point.state = 'interrupted';
  } catch (error) {
    problems = [...problemsOf(error)];
  }
  for (const problem of problems) logOf(campaign)(`After a crash: ${describeProblem(problem)}`);
  return problems;
}
