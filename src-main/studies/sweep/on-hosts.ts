// Gives a piece of work a campaign's hosts, and clears up on them afterwards.

import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { stages } from '../../../src-shared/model/campaigns/plan.ts';
import type { StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import { type HostEntry, isSelection } from '../../../src-shared/model/hosts/host-list.ts';
import { describeProblem } from '../../../src-shared/model/problem.ts';
import type { RunEvent } from '../../leader/run-events.ts';
import type { CampaignPlan } from '../../results/campaigns/plan-file.ts';
import type { Study } from '../study.ts';
import { inSession } from '../study.ts';
import type { PointSetting } from './point.ts';
import { Points } from './point.ts';

export interface OnHosts {
  points: Points;
  betweenPoints: (event: RunEvent) => void;
}

/** For what belongs to no point. A campaign does not fail for want of it. */
export function logOf({ folder }: StoredCampaign): (text: string) => void {
  return (text) => {
    try {
      appendFileSync(join(folder, 'campaign.log'), `${new Date().toISOString()} ${text.trimEnd()}\n`);
    } catch {
      // A full disk shows in the next write that matters.
    }
  };
}

/** With the hosts that a command supplied, if any, in place of its own. */
export function planOn(plan: CampaignPlan, hosts: HostEntry[] | undefined): CampaignPlan {
  const { remote } = plan.target;
  return remote && hosts ? { ...plan, target: { ...plan.target, remote: { ...remote, hosts } } } : plan;
}

/** Undefined, which is every host, where commands may need more hosts than the experiments do. */
function followersNeeded({ combinations, procedures, target }: CampaignPlan): number | undefined {
  const largest = Math.max(...combinations.map(({ groupSize }) => groupSize));
  const isLocal = !target.remote && !target.slurm;
  const isOpen = !isLocal || target.followers !== undefined || isSelection(target.fabric.device);
  if (isOpen && combinations.some(({ takesAll }) => takesAll)) return undefined;
  if (!target.remote) return Math.max(1, largest);
  const namesHosts = procedures.some((one) =>
    stages.some((stage) => one[stage].some(({ onHosts }) => onHosts.length > 0)),
  );
  return namesHosts || combinations.some(({ configFile }) => configFile === null) ? undefined : largest;
}

export function onHosts<Result>(setting: PointSetting, work: (given: OnHosts) => Study<Result>): Study<Result> {
  const { campaign, plan, tell } = setting;
  const log = logOf(campaign);
  const onEvent = (event: RunEvent): void => {
    if (event.type === 'log') log(`${event.name}: ${event.text}`);
    if (event.type === 'warning') log(describeProblem(event.warning));
  };
  const betweenPoints = (event: RunEvent): void => {
    onEvent(event);
    tell({ type: 'run', event });
  };
  async function* workAndCleanUp(): Study<Result> {
    const points = new Points(setting);
    try {
      return yield* work({ points, betweenPoints });
    } finally {
      for (const warning of yield* points.cleanUp()) betweenPoints({ type: 'warning', warning });
    }
  }
  const needs = { groupSize: followersNeeded(plan), purpose: `the campaign ${campaign.record.name}` };
  return inSession({ place: plan.target, ...needs, onEvent }, workAndCleanUp());
}
