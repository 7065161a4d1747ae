// Runs a campaign's unfinished points, whether it is new or was cut short.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stages } from '../../proto/campaign-plan.ts';
import type { CampaignState, StoredCampaign } from '../../proto/campaign-record.ts';
import { describeProblem, inputError, type Problem, problemsOf, throwIfAny } from '../../proto/problem.ts';
import type { Prompter } from '../hosts/ssh/prompter.ts';
import type { RunEvent } from '../leader/run-events.ts';
import { readStoredRecord } from '../results/record-file.ts';
import { type ClaimRequest, describeClaimant, whileClaimed } from './claims.ts';
import { forgetPrivateFiles } from './create-campaign.ts';
import { Supplier } from './host-supply.ts';
import { campaignResults } from './judge/campaign-results.ts';
import { judgeCampaign } from './judge/judge.ts';
import { keepVerdict } from './judge/verdict-file.ts';
import { localMachine, workFolderOf } from './machines.ts';
import { type CampaignPlan, readPlan } from './plan-file.ts';
import { type CampaignEvent, PointRunner } from './point-runner.ts';
import { Site } from './site.ts';
import { campaignKey, isFinished, readStoredCampaign, runFolderOf, saveCampaign } from './store.ts';
import { launcherOn } from './target.ts';

/** Between tries to reach hosts that were there before. */
const RETRY_MS = [2000, 15_000, 60_000, 240_000];

export interface CampaignOptions {
  /** Stops the point that is running, after its tear-down. */
  signal: AbortSignal;
  prompter: Prompter;
  onEvent: (event: CampaignEvent) => void;
  /** Asked before each point. If so, the campaign gives up its hosts and is `waiting` again. */
  makesWay?(): Promise<boolean>;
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

/** For what belongs to no point. A campaign does not fail for want of it. */
function logOf({ folder }: StoredCampaign): (text: string) => void {
  return (text) => {
    try {
      appendFileSync(join(folder, 'campaign.log'), `${new Date().toISOString()} ${text.trimEnd()}\n`);
    } catch {
      // A full disk shows in the next write that matters.
    }
  };
}

/** A crash may have come between a run's end and the campaign's note of it. */
async function adoptEndedRuns(campaign: StoredCampaign): Promise<void> {
  for (const point of campaign.record.points.filter(({ state }) => state === 'running')) {
    const run = await readStoredRecord(runFolderOf(campaign, point) ?? '').catch(() => null);
    if (run && run.outcome !== 'running') Object.assign(point, { state: run.outcome, cause: run.cause });
  }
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

async function runPoints(campaign: StoredCampaign, plan: CampaignPlan, options: CampaignOptions): Promise<void> {
  const { signal, onEvent } = options;
  const log = logOf(campaign);
  const betweenPoints = (event: RunEvent): void => {
    if (event.type === 'log') return log(`${event.name}: ${event.text}`);
    if (event.type === 'warning') log(describeProblem(event.warning));
    onEvent({ type: 'run', event });
  };
  const site = new Site(await launcherOn(plan.target, options.prompter), {
    groupSize: followersNeeded(plan),
    remoteDir: plan.target.remote?.remoteDir,
    purpose: `the campaign ${campaign.record.name}`,
    signal,
    onEvent: (event) => (runner.listener ?? betweenPoints)(event),
  });
  const runner: PointRunner = new PointRunner({ campaign, plan, site, signal, onEvent });
  let retryMs: number[] = [];
  try {
    for (const point of campaign.record.points.filter((one) => !isFinished(one))) {
      if (point.state === 'running' && !plan.hostSupply) runner.tearDownBefore(point);
      for (;;) {
        await site.hold();
        if (signal.aborted || (await options.makesWay?.())) return;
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
  } finally {
    for (const warning of await runner.cleanUp()) betweenPoints({ type: 'warning', warning });
    await site.close();
  }
}

async function onHosts(campaign: StoredCampaign, plan: CampaignPlan, options: CampaignOptions): Promise<Problem[]> {
  const { target, hostSupply } = plan;
  const supplier = hostSupply && new Supplier(campaign, hostSupply, logOf(campaign));
  const problems: Problem[] = [];
  const note = (error: unknown) => problems.push(...problemsOf(error));
  // What a crash left held goes back first.
  await supplier?.release().catch(note);
  if (problems.length > 0 || campaign.record.points.every(isFinished)) return problems;
  try {
    const hosts = await supplier?.acquire(options.signal);
    const remote = target.remote && { ...target.remote, hosts: hosts ?? target.remote.hosts };
    await runPoints(campaign, { ...plan, target: { ...target, remote } }, options);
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
    await adoptEndedRuns(campaign);
    Object.assign(record, { state: 'running', cause: null, endedAt: null });
    record.startedAt ??= new Date().toISOString();
    await saveCampaign(campaign);

    const problems = (await onHosts(campaign, plan, options)).filter(({ kind }) => kind !== 'interrupted');
    for (const problem of problems) logOf(campaign)(describeProblem(problem));
    record.state = stateAfter(campaign, problems, options.signal.aborted);
    record.cause = problems[0] ? describeProblem(problems[0]) : null;
    if (record.state !== 'waiting') record.endedAt = new Date().toISOString();
    if (record.state !== 'waiting' && plan.criteria) {
      await keepVerdict(campaign.folder, judgeCampaign(await campaignResults(campaign), plan.criteria));
    }
    await saveCampaign(campaign);
    if (record.points.every(isFinished)) await forgetPrivateFiles(record.id);
    return { ...campaign, problems };
  });
}

/** Ends a campaign that is not running for good, and gives back what it holds. Its finished points stay. */
export function abandonCampaign(given: StoredCampaign): Promise<StoredCampaign> {
  return whileClaimed(claimOn(given), async () => {
    const campaign = await readStoredCampaign(given.folder);
    const { record } = campaign;
    await adoptEndedRuns(campaign);
    for (const point of record.points) if (point.state === 'running') point.state = 'interrupted';
    record.state = record.points.every(isFinished) ? stateAfter(campaign, [], false) : 'cancelled';
    record.endedAt = new Date().toISOString();
    await saveCampaign(campaign);
    await forgetPrivateFiles(record.id);
    await localMachine().removeFolder(workFolderOf(record.id));
    const { hostSupply } = await readPlan(campaign.folder);
    if (hostSupply) await new Supplier(campaign, hostSupply, logOf(campaign)).release();
    return campaign;
  });
}
