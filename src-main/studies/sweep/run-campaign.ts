// Runs a campaign's unfinished points, whether it is new or was cut short.
import { setTimeout as sleep } from 'node:timers/promises';
import type { CampaignState, StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import {
  describeProblem,
  inputError,
  type Problem,
  problemsOf,
  throwIfAny,
} from '../../../src-shared/model/problem.ts';
import { judgeCampaign } from '../../findings/judge.ts';
import { keepVerdict } from '../../findings/verdict-file.ts';
import { campaignResults } from '../../results/campaigns/campaign-results.ts';
import { type CampaignPlan, readPlan } from '../../results/campaigns/plan-file.ts';
import { campaignKey, isFinished, readStoredCampaign, saveCampaign } from '../../results/campaigns/store.ts';
import { localMachine, workFolderOf } from '../../session/machines.ts';
import { type ClaimRequest, describeClaimant, whileClaimed } from '../../storage/claims.ts';
import { adoptEndedRuns, hasCrashed, tidyHosts } from './after-crash.ts';
import { forgetPrivateFiles } from './create-campaign.ts';
import { Supplier } from './host-supply.ts';
import { type HostOptions, logOf, planOn, type RunnerOnSite, withRunner } from './with-runner.ts';

/** Between tries to reach hosts that were there before. */
const RETRY_MS = [2000, 15_000, 60_000, 240_000];

export interface CampaignOptions extends HostOptions {
  /** Asked before each point. If so, the campaign gives up its hosts and is `waiting` again. */
  makesWay?: () => Promise<boolean>;
}

export interface CampaignResult extends StoredCampaign {
  /** What went wrong outside any point. */
  problems: Problem[];
}

function claimOn({ record }: StoredCampaign): ClaimRequest {
  return {
    keys: [campaignKey(record.id)],
    purpose: `the campaign ${record.name}`,
    timeoutMs: 1000,
    tooLate: (holder) => inputError(`${record.id} is running already, as ${describeClaimant(holder)}.`),
  };
}

async function runPoints(
  campaign: StoredCampaign,
  { runner, site, betweenPoints }: RunnerOnSite,
  { signal, makesWay }: CampaignOptions,
): Promise<void> {
  let retryMs: number[] = [];
  for (const point of campaign.record.points.filter((one) => !isFinished(one))) {
    for (;;) {
      await site.hold();
      if (signal.aborted || (await makesWay?.())) return;
      const unreachable = await runner.run(point);
      if (unreachable.length === 0) break;
      const waitMs = retryMs.shift();
      if (waitMs === undefined || signal.aborted) return throwIfAny(unreachable);
      betweenPoints({
        type: 'warning',
        warning: { kind: 'lost', message: `Trying the hosts again in ${waitMs / 1000} s.` },
      });
      await sleep(waitMs, undefined, { signal }).catch(() => {});
    }
    retryMs = [...RETRY_MS];
  }
}

/** Returns what keeps the campaign from going on: hosts of its own that are still owed a tear-down. */
async function recover(campaign: StoredCampaign, plan: CampaignPlan, options: CampaignOptions): Promise<Problem[]> {
  const problems = await tidyHosts(campaign, plan, options);
  const owed = campaign.record.points.find(({ state }) => state === 'running');
  if (owed && (!plan.hostSupply || options.signal.aborted)) return problems;
  if (owed) owed.state = 'interrupted';
  for (const warning of problems) options.onEvent({ type: 'run', event: { type: 'warning', warning } });
  await saveCampaign(campaign);
  return [];
}

async function onHosts(campaign: StoredCampaign, plan: CampaignPlan, options: CampaignOptions): Promise<Problem[]> {
  const { hostSupply } = plan;
  const supplier = hostSupply && new Supplier(campaign, hostSupply, logOf(campaign));
  const problems: Problem[] = [];
  const note = (error: unknown) => problems.push(...problemsOf(error));
  // What a crash left held goes back first.
  await supplier?.release().catch(note);
  if (problems.length > 0 || campaign.record.points.every(isFinished)) return problems;
  try {
    const hosts = await supplier?.acquire(options.signal);
    await withRunner(campaign, planOn(plan, hosts), options, (given) => runPoints(campaign, given, options));
  } catch (error) {
    note(error);
  }
  await supplier?.release().catch(note);
  return problems;
}

function stateAfter(
  { record: { points } }: StoredCampaign,
  faults: readonly Problem[],
  wasStopped: boolean,
): CampaignState {
  if (points.every(isFinished))
    return faults.length === 0 && points.every(({ state }) => state === 'passed') ? 'passed' : 'failed';
  if (wasStopped) return 'interrupted';
  return faults.length > 0 ? 'failed' : 'waiting';
}

/** A failed point is recorded, and the rest go on. Rejects only if the campaign cannot be read, written or had. */
export async function runCampaign(given: StoredCampaign, options: CampaignOptions): Promise<CampaignResult> {
  return whileClaimed(claimOn(given), async () => {
    const campaign = await readStoredCampaign(given.folder);
    const { record } = campaign;
    if (record.state === 'cancelled' || record.state === 'passed') return { ...campaign, problems: [] };
    const plan = await readPlan(campaign.folder);
    const crashed = hasCrashed(campaign);
    await adoptEndedRuns(campaign);
    Object.assign(record, { state: 'running', cause: null, endedAt: null });
    record.startedAt ??= new Date().toISOString();
    await saveCampaign(campaign);

    const obstacles = crashed ? await recover(campaign, plan, options) : [];
    const problems = (obstacles.length > 0 ? obstacles : await onHosts(campaign, plan, options)).filter(
      ({ kind }) => kind !== 'interrupted',
    );
    for (const problem of problems) logOf(campaign)(describeProblem(problem));
    record.state = stateAfter(campaign, problems, options.signal.aborted);
    record.cause = problems[0] ? describeProblem(problems[0]) : null;
    if (record.state !== 'waiting') record.endedAt = new Date().toISOString();
    if (record.state !== 'waiting' && plan.criteria) {
      await keepVerdict(campaign.folder, judgeCampaign(await campaignResults(campaign), plan.criteria));
    }
    // Once it is saved as finished, nothing comes back for them.
    if (record.points.every(isFinished)) await forgetPrivateFiles(record.id);
    await saveCampaign(campaign);
    return { ...campaign, problems };
  });
}

/**
 * Ends a campaign that is not running for good, and gives back what it holds. Its finished points stay.
 * The problems are those of a tear-down that a crash had skipped.
 */
export function abandonCampaign(given: StoredCampaign, options: HostOptions): Promise<CampaignResult> {
  return whileClaimed(claimOn(given), async () => {
    const campaign = await readStoredCampaign(given.folder);
    const { record } = campaign;
    const plan = await readPlan(campaign.folder);
    const crashed = hasCrashed(campaign);
    await adoptEndedRuns(campaign);
    const problems = crashed ? await tidyHosts(campaign, plan, options) : [];
    for (const point of record.points) if (point.state === 'running') point.state = 'interrupted';
    record.state = record.points.every(isFinished) ? stateAfter(campaign, [], false) : 'cancelled';
    record.endedAt = new Date().toISOString();
    await forgetPrivateFiles(record.id);
    await localMachine().removeFolder(workFolderOf(record.id));
    await saveCampaign(campaign);
    if (plan.hostSupply) await new Supplier(campaign, plan.hostSupply, logOf(campaign)).release();
    return { ...campaign, problems };
  });
}
