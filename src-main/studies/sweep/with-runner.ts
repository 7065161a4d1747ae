// Gives a piece of work a campaign's hosts, and clears up on them afterwards.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { stages } from '../../../src-shared/model/campaigns/plan.ts';
import type { StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { describeProblem } from '../../../src-shared/model/problem.ts';
import type { Prompter } from '../../hosts/ssh/prompter.ts';
import type { RunEvent } from '../../leader/run-events.ts';
import type { CampaignPlan } from '../../results/campaigns/plan-file.ts';
import { Site } from '../../session/session.ts';
import { type CampaignEvent, PointRunner } from './point-runner.ts';
import { launcherOn } from './target.ts';

export interface HostOptions {
  /** Stops the point that is running, after its tear-down. */
  signal: AbortSignal;
  prompter: Prompter;
  onEvent: (event: CampaignEvent) => void;
}

export interface RunnerOnSite {
  runner: PointRunner;
  site: Site;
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
  if (!target.remote) return Math.max(1, largest);
  const namesHosts = procedures.some((one) =>
    stages.some((stage) => one[stage].some(({ onHosts }) => onHosts.length > 0)),
  );
  return namesHosts || combinations.some(({ configFile }) => configFile === null) ? undefined : largest;
}

export async function withRunner<Result>(
  campaign: StoredCampaign,
  plan: CampaignPlan,
  { signal, prompter, onEvent }: HostOptions,
  work: (given: RunnerOnSite) => Promise<Result>,
): Promise<Result> {
  const log = logOf(campaign);
  const betweenPoints = (event: RunEvent): void => {
    if (event.type === 'log') return log(`${event.name}: ${event.text}`);
    if (event.type === 'warning') log(describeProblem(event.warning));
    onEvent({ type: 'run', event });
  };
  const site = new Site(await launcherOn(plan.target, prompter), {
    groupSize: followersNeeded(plan),
    remoteDir: plan.target.remote?.remoteDir,
    purpose: `the campaign ${campaign.record.name}`,
    signal,
    onEvent: (event) => (runner.listener ?? betweenPoints)(event),
  });
  const runner: PointRunner = new PointRunner({ campaign, plan, site, signal, onEvent });
  try {
    return await work({ runner, site, betweenPoints });
  } finally {
    for (const warning of await runner.cleanUp()) betweenPoints({ type: 'warning', warning });
    await site.close();
  }
}
