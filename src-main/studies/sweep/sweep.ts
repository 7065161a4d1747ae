// Runs a campaign's unfinished points, whether it is new or was cut short.

import type { CampaignPoint, CampaignState, StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import { describeProblem, type Problem, problemsOf, throwIfAny } from '../../../src-shared/model/problem.ts';
import { thresholdsWord } from '../../../src-shared/presentation/verdict-words.ts';
import { verdictOn } from '../../findings/judge.ts';
import { keepVerdict } from '../../findings/keep-verdict.ts';
import { judgedCampaign } from '../../findings/subjects.ts';
import { failEmptyPoints } from '../../results/campaigns/campaign-results.ts';
import { readPlan } from '../../results/campaigns/plan-file.ts';
import { isFinished, readStoredCampaign, runFolderOf, saveCampaign } from '../../results/campaigns/stored-campaign.ts';
import { claimOn } from '../../results/store/folders.ts';
import { asCampaignRecord } from '../../results/store/open-record.ts';
import { labelled, readVerdict } from '../../results/store/side-files.ts';
import { localMachine, workFolderOf } from '../../session/machines.ts';
import { claim, whileClaimed } from '../../storage/claims.ts';
import { judgeResult } from '../judge-result.ts';
import type { Conclusion, Planned, Study } from '../study.ts';
import { ask } from '../study.ts';
import { adoptEndedRuns, hasCrashed, tidyHosts } from './after-crash.ts';
import { forgetPrivateFiles, refuseIfPrivateFilesAreGone } from './create-campaign.ts';
import { Supplier } from './host-supply.ts';
import type { OnHosts } from './on-hosts.ts';
import { logOf, onHosts, planOn } from './on-hosts.ts';
import type { PointSetting } from './point.ts';
import { addTrial } from './until-conclusive.ts';

/** Between tries to reach hosts that were there before. */
const RETRY_MS = [2000, 15_000, 60_000, 240_000];

export interface SweepOptions {
  /** Asked before each point. If so, the campaign gives up its hosts and is `waiting` again. */
  makesWay?: () => Promise<boolean>;
  retriesFailed?: boolean;
}

/** The campaign is judged at its first miss, so that it shows while it runs, and after a pause or a crash. */
async function keepFirstMiss({ campaign, plan, tell }: PointSetting, point: CampaignPoint): Promise<void> {
  const runFolder = runFolderOf(campaign, point);
  if (!plan.criteria || runFolder === null || campaign.record.points.every(isFinished)) return;
  const hasMissed = async (folder: string) => thresholdsWord(await readVerdict(folder)) === 'missed';
  if ((await hasMissed(runFolder)) && !(await hasMissed(campaign.folder)))
    await judgeResult(campaign.folder, await judgedCampaign(campaign), plan.criteria, tell);
}

async function* runPoints(
  setting: PointSetting,
  { points, betweenPoints }: OnHosts,
  { makesWay }: SweepOptions,
): Study<void> {
  const { campaign, plan, signal } = setting;
  const budget = campaign.record.untilConclusive;
  let retryMs: number[] = [];
  do {
    for (const point of campaign.record.points.filter((one) => !isFinished(one))) {
      for (;;) {
        yield* ask('hold', null);
        if (signal.aborted || (await makesWay?.())) return;
        const beganMs = performance.now();
        const unreachable = yield* points.run(point);
        if (budget) budget.spentNs += Math.round((performance.now() - beganMs) * 1e6);
        if (unreachable.length === 0) break;
        const ms = retryMs.shift();
        if (ms === undefined || signal.aborted) return throwIfAny(unreachable);
        const message = `Trying the hosts again in ${ms / 1000} s.`;
        betweenPoints({ type: 'warning', warning: { kind: 'lost', code: 'retrying-hosts', message } });
        yield* ask('wait', { ms });
      }
      retryMs = [...RETRY_MS];
      await keepFirstMiss(setting, point);
    }
  } while (await addTrial(campaign, plan.criteria));
}

/** Returns what keeps the campaign from going on: hosts of its own that are still owed a tear-down. */
async function* recover(setting: PointSetting): Study<Problem[]> {
  const { campaign, plan, signal, tell } = setting;
  const problems = yield* tidyHosts(setting);
  const owed = campaign.record.points.find(({ state }) => state === 'running');
  if (owed && (!plan.hostSupply || signal.aborted)) return problems;
  if (owed) owed.state = 'interrupted';
  for (const warning of problems) tell({ type: 'run', event: { type: 'warning', warning } });
  await saveCampaign(campaign);
  return [];
}

async function* onSuppliedHosts(setting: PointSetting, options: SweepOptions): Study<Problem[]> {
  const { campaign, plan, signal } = setting;
  const supplier = plan.hostSupply && new Supplier(campaign, plan.hostSupply, logOf(campaign));
  const problems: Problem[] = [];
  const note = (error: unknown) => problems.push(...problemsOf(error));
  // What a crash left held goes back first.
  await supplier?.release().catch(note);
  // A crash may have come between the last point of a trial and the choice to add another.
  await addTrial(campaign, plan.criteria);
  if (problems.length > 0 || campaign.record.points.every(isFinished)) return problems;
  try {
    const hosts = await supplier?.acquire(signal);
    yield* onHosts({ ...setting, plan: planOn(plan, hosts) }, (given) => runPoints(setting, given, options));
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

/** `work` gets the campaign as it is once nobody else can change it, and returns what went wrong outside any point. */
function whileOwned(
  given: StoredCampaign,
  work: (setting: PointSetting) => Study<Problem[]>,
): Planned<Conclusion<'campaign'>> {
  return async function* (context) {
    const { folder } = given;
    const held = await claim(claimOn('campaign', given.record));
    try {
      const campaign = await readStoredCampaign(folder);
      const problems = yield* work({ ...context, campaign, plan: await readPlan(folder) });
      const record = asCampaignRecord({ folder, record: await labelled(folder, campaign.record) });
      return { record, verdict: await readVerdict(folder), problems };
    } finally {
      await held.release();
    }
  };
}

/** Their runs stay in the history. */
function reopenFailedPoints({ campaign: { record }, plan }: Pick<PointSetting, 'campaign' | 'plan'>): void {
  refuseIfPrivateFilesAreGone(record.id, plan);
  for (const point of record.points) if (point.state === 'failed') point.state = 'interrupted';
}

/** For a campaign that is to go on in the queue. */
export function reopenCampaign(given: StoredCampaign): Promise<void> {
  return whileClaimed(claimOn('campaign', given.record), async () => {
    const campaign = await failEmptyPoints(await readStoredCampaign(given.folder));
    reopenFailedPoints({ campaign, plan: await readPlan(given.folder) });
    await saveCampaign(campaign);
  });
}

/** A failed point is recorded, and the rest go on. It throws only if the campaign cannot be read, written or had. */
export function sweepStudy(given: StoredCampaign, options: SweepOptions = {}): Planned<Conclusion<'campaign'>> {
  return whileOwned(given, async function* (setting) {
    const { campaign, plan, signal, tell } = setting;
    const { folder, record } = campaign;
    if (options.retriesFailed) await failEmptyPoints(campaign);
    if (record.state === 'cancelled' || record.state === 'passed') return [];
    const crashed = hasCrashed(campaign);
    await adoptEndedRuns(campaign);
    if (options.retriesFailed) reopenFailedPoints(setting);
    Object.assign(record, { state: 'running', cause: null, causeProblem: undefined, endedAt: null });
    record.startedAt ??= new Date().toISOString();
    await saveCampaign(campaign);
    tell({ type: 'opened', record: { kind: 'campaign', id: record.id, folder } });
    const obstacles = crashed ? yield* recover(setting) : [];
    const problems = (obstacles.length > 0 ? obstacles : yield* onSuppliedHosts(setting, options)).filter(
      ({ kind }) => kind !== 'interrupted',
    );
    for (const problem of problems) logOf(campaign)(describeProblem(problem));
    record.state = stateAfter(campaign, problems, signal.aborted);
    record.cause = problems[0] ? describeProblem(problems[0]) : null;
    record.causeProblem = problems[0];
    if (record.state !== 'waiting') {
      record.endedAt = new Date().toISOString();
      // A verdict that was given while it was unfinished must not stand for the whole.
      const criteria = plan.criteria ?? (await readVerdict(folder))?.criteria;
      if (criteria) await keepVerdict(folder, await verdictOn(await judgedCampaign(campaign), criteria));
    }
    // Once it is saved as finished, nothing comes back for them.
    if (record.points.every(isFinished)) await forgetPrivateFiles(record.id);
    await saveCampaign(campaign);
    return problems;
  });
}

/**
 * Ends a campaign that is not running for good, and gives back what it holds. Its finished points stay.
 * The problems are those of a tear-down that a crash had skipped.
 */
export function abandonedSweep(given: StoredCampaign): Planned<Conclusion<'campaign'>> {
  return whileOwned(given, async function* (setting) {
    const { campaign, plan } = setting;
    const { record } = campaign;
    const crashed = hasCrashed(campaign);
    await adoptEndedRuns(campaign);
    const problems = crashed ? yield* tidyHosts(setting) : [];
    for (const point of record.points) if (point.state === 'running') point.state = 'interrupted';
    record.state = record.points.every(isFinished) ? stateAfter(campaign, [], false) : 'cancelled';
    record.endedAt = new Date().toISOString();
    await forgetPrivateFiles(record.id);
    await localMachine().removeFolder(workFolderOf(record.id));
    await saveCampaign(campaign);
    if (plan.hostSupply) await new Supplier(campaign, plan.hostSupply, logOf(campaign)).release();
    return problems;
  });
}
