// One point of a campaign, from set-up to tear-down, kept as a run.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { absentHostsOf } from '../../../src-shared/model/absent-hosts.ts';
import type { Procedure } from '../../../src-shared/model/campaigns/plan.ts';
import type { CampaignPoint, StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import { describeProblem, type Problem, problemsOf, throwIfAny } from '../../../src-shared/model/problem.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { pointFigures } from '../../../src-shared/presentation/point-figures.ts';
import { caveatsOf, leftOutOf, standingOfRun } from '../../../src-shared/presentation/standing.ts';
import type { Experiment } from '../../../src-shared/wire/generated/messages.ts';
import { loadConfigFile } from '../../experiment/config-file.ts';
import { createExperiment } from '../../experiment/experiment.ts';
import { criteriaAt } from '../../findings/criteria.ts';
import { judgedRun } from '../../findings/subjects.ts';
import { allOrProblems } from '../../hosts/all-or-problems.ts';
import { throwIfInterrupted } from '../../hosts/failures.ts';
import type { RunEnding } from '../../leader/run-events.ts';
import { type CampaignPlan, writeOrigin } from '../../results/campaigns/plan-file.ts';
import { isFinished, savePoint } from '../../results/campaigns/stored-campaign.ts';
import { MAX_SEED, type RunContext } from '../../results/record/recorded-run.ts';
import type { Machine } from '../../session/machines.ts';
import { workFolderOf } from '../../session/machines.ts';
import { damaged, isFullDisk } from '../../storage/files.ts';
import { judgeResult } from '../judge-result.ts';
import type { Study, StudyContext } from '../study.ts';
import { ask } from '../study.ts';
import { HostSteps, usesHosts } from './host-steps.ts';

export interface PointSetting extends StudyContext {
  campaign: StoredCampaign;
  plan: CampaignPlan;
}

interface Trial extends RunContext {
  point: CampaignPoint;
  experiment: Experiment;
  procedure: Procedure;
}

const PASSED: RunEnding = { outcome: 'passed', problems: [], burstTimes: {} };

function withProblems(ending: RunEnding, more: readonly Problem[]): RunEnding {
  if (more.length === 0) return ending;
  const problems = [...ending.problems, ...more];
  const wasStopped = ending.outcome === 'interrupted' || more.some(({ kind }) => kind === 'interrupted');
  return { ...ending, problems, outcome: wasStopped && ending.outcome !== 'failed' ? 'interrupted' : 'failed' };
}

/** A point that the leader's own disk cut short is run again. One that a signal to an agent interrupted has failed. */
export function stateOfPoint({ outcome, problems }: RunRecord, wasStopped: boolean): CampaignPoint['state'] {
  if (problems.some(isFullDisk)) return 'interrupted';
  return outcome === 'interrupted' && !wasStopped ? 'failed' : outcome;
}

function noteLeftOut(campaign: StoredCampaign['record'], run: RunRecord): void {
  const hosts = [...new Set([...(campaign.leftOutHosts ?? []), ...absentHostsOf(run)])];
  campaign.leftOut ??= leftOutOf(run);
  if (hosts.length > 0) campaign.leftOutHosts = hosts;
}

export class Points {
  private readonly folders = new Map<Procedure, string[]>();
  /** What went wrong in each set-up that has run. */
  private readonly setUps = new Map<Procedure, readonly Problem[]>();
  private mayHaveFolders = false;

  constructor(private readonly setting: PointSetting) {}

  /** Runs the tear-down that a crash skipped, if a point was under way, and leaves the folders to `cleanUp`. */
  async *tidyAfterCrash(point: CampaignPoint | undefined, onEvent: Trial['onEvent']): Study<Problem[]> {
    const { campaign, signal } = this.setting;
    const { machines } = yield* ask('connect', null);
    this.mayHaveFolders = true;
    const procedure = point && this.planOf(point).procedure;
    if (!point || !procedure?.tearDown.length) return [];
    const steps = await this.stepsFor({ point, procedure, onEvent }, machines);
    // The crash may have come before they were all there.
    const unsent = await steps.send(campaign.folder, signal).then(() => [], problemsOf);
    throwIfInterrupted(signal);
    return [...unsent, ...(await steps.tearDown())];
  }

  /** Returns the problems if the hosts could not be reached. That is not the point's failure, so it stays to be run. */
  async *run(point: CampaignPoint): Study<readonly Problem[]> {
    const { campaign, plan, signal } = this.setting;
    const { combination, procedure } = this.planOf(point);
    const { config: experiment, warnings } = combination.configFile
      ? await loadConfigFile(join(campaign.folder, combination.configFile))
      : { config: createExperiment({}), warnings: [] };
    const runFolder = plan.holdsRuns ? this.freeRunFolder(point) : null;
    const { id: campaignId, name, tags, target, trials, untilConclusive } = campaign.record;
    const origin = {
      campaignId,
      point: point.number,
      env: procedure.env,
      hasCommands: usesHosts(procedure),
      target: plan.hostSupply ? null : plan.target,
    };
    const unreachable: Problem[] = [];
    this.tellOf(point, `${point.label || name}${trials > 1 ? `, trial ${point.trial}` : ''}`, point.number);
    const { folder, record: run } = yield* ask('run', {
      request: {
        experiment,
        name,
        tags,
        target,
        warnings,
        description:
          [point.label, trials > 1 && `trial ${point.trial}${untilConclusive ? '' : ` of ${trials}`}`]
            .filter(Boolean)
            .join(', ') || undefined,
        folder: runFolder === null ? undefined : join(campaign.folder, runFolder),
        seed: plan.seed === null ? undefined : (plan.seed + point.trial - 1) % (MAX_SEED + 1),
        prepare: (first) => writeOrigin(first, origin),
      },
      study: (context) => this.begin({ ...context, point, experiment, procedure }, runFolder, unreachable),
    });
    if (unreachable.length === 0) {
      Object.assign(point, {
        state: stateOfPoint(run, signal.aborted),
        cause: run.cause,
        causeProblem: run.problems[0],
        runId: run.id,
        runFolder,
      });
      const caveats = run.outcome === 'passed' ? caveatsOf(run) : {};
      for (const name of ['doubt', 'straggler', 'slowPath'] as const)
        if (caveats[name]) campaign.record[name] ??= `Point ${point.number}: ${caveats[name]}`;
      noteLeftOut(campaign.record, run);
      await savePoint(campaign, point);
    }
    // So that the run does not read as a plain pass wherever it is shown without its campaign.
    const isJudged = point.kind === 'experiment' && run.outcome === 'passed';
    const criteria = isJudged && plan.criteria && criteriaAt(plan.criteria, point, trials);
    const verdict = criteria ? await judgeResult(folder, judgedRun(run, point), criteria, this.setting.tell) : null;
    const { status, text, detail } = standingOfRun(run, verdict);
    const figures = pointFigures(point, run).filter((figure) => figure !== null);
    this.tellOf(point, `${text.toLowerCase()}: ${run.cause ?? (status === 'pass' ? figures.join('  ') : detail)}`);
    // Going on would spend every point that is left on the same fault.
    throwIfAny(run.problems.filter(isFullDisk).slice(0, 1));
    return unreachable;
  }

  /** Removes the working folders, and the private files in them. */
  async *cleanUp(): Study<Problem[]> {
    if (!this.mayHaveFolders) return [];
    const machines = yield* ask('machines', null);
    const left = (why: string): Problem => ({
      kind: 'deploy',
      code: 'work-folder-left',
      message: `The commands' working folder, ${this.workFolder}, may be left on the hosts: ${why}`,
      remedy: '`verbslab hosts clean` removes it.',
    });
    if (machines.length === 0) return [left('they are out of reach.')];
    return await allOrProblems(machines.map((machine) => machine.removeFolder(this.workFolder))).then(
      () => [],
      (error: unknown) => [left(describeProblem(problemsOf(error)[0]))],
    );
  }

  private planOf(point: CampaignPoint) {
    const { campaign, plan } = this.setting;
    const combination = plan.combinations[point.combination - 1];
    const procedure = combination && plan.procedures[combination.procedure];
    if (!procedure) throw damaged(campaign.folder, `its plan has nothing for point ${point.number}`);
    return { combination, procedure };
  }

  private get workFolder(): string {
    return workFolderOf(this.setting.campaign.record.id);
  }

  private freeRunFolder({ number }: CampaignPoint): string {
    const { folder, record } = this.setting.campaign;
    const most = (record.points.length / record.trials) * (record.untilConclusive?.maxTrials ?? record.trials);
    const first = `runs/${String(number).padStart(String(most).length, '0')}`;
    let path = first;
    for (let attempt = 2; existsSync(join(folder, path)); attempt++) path = `${first}-attempt-${attempt}`;
    return path;
  }

  private tellOf({ number }: CampaignPoint, text: string, pointNumber?: number): void {
    const { points } = this.setting.campaign.record;
    const step = {
      activity: `[${number}/${points.length}] ${text}`,
      done: points.filter(isFinished).length,
      total: points.length,
    };
    this.setting.tell({ type: 'step', step, pointNumber });
  }

  private async stepsFor(
    { point, procedure, onEvent }: Pick<Trial, 'point' | 'procedure' | 'onEvent'>,
    machines: Machine[],
  ): Promise<HostSteps> {
    const { campaign, plan } = this.setting;
    this.mayHaveFolders = true;
    const own = (host: number) => `${this.workFolder}/${host}/${plan.procedures.indexOf(procedure)}`;
    const folders =
      this.folders.get(procedure) ?? (await allOrProblems(machines.map((one, host) => one.makeFolder(own(host)))));
    this.folders.set(procedure, folders);
    const env = {
      VERBSLAB_CAMPAIGN: campaign.record.id,
      VERBSLAB_CONFIGURATION: procedure.name,
      VERBSLAB_POINT: String(point.number),
      VERBSLAB_TRIAL: String(point.trial),
    };
    return new HostSteps({ machines, isLocal: !plan.target.remote, folders, procedure, env, onEvent });
  }

  private async setUp({ procedure, signal }: Trial, steps: HostSteps): Promise<void> {
    try {
      await steps.send(this.setting.campaign.folder, signal);
      await steps.inTurn('setUp', signal);
      this.setUps.set(procedure, []);
    } catch (error) {
      const problems = problemsOf(error);
      // After a lost connection it has not had its chance.
      if (!problems.some(({ kind }) => kind === 'lost' || kind === 'ssh')) this.setUps.set(procedure, problems);
      throw error;
    }
  }

  private async *begin(trial: Trial, runFolder: string | null, unreachable: Problem[]): Study<RunEnding> {
    let machines: Machine[];
    try {
      ({ machines } = yield* ask('connect', null));
    } catch (error) {
      unreachable.push(...problemsOf(error));
      throw error;
    }
    Object.assign(trial.point, {
      state: 'running',
      cause: null,
      causeProblem: undefined,
      runId: trial.id,
      runFolder,
      commandTimes: [],
    });
    await savePoint(this.setting.campaign, trial.point);
    return yield* this.perform(trial, machines);
  }

  private async *perform(trial: Trial, machines: Machine[]): Study<RunEnding> {
    const { point, experiment, procedure, signal } = trial;
    const measurement = { experiment, probes: this.setting.plan.probes, env: procedure.env };
    if (!usesHosts(procedure)) return yield* ask('measure', measurement);
    const setUpProblems = this.setUps.get(procedure);
    if (setUpProblems?.length) return withProblems(PASSED, setUpProblems);
    const steps = await this.stepsFor(trial, machines);
    let ending = PASSED;
    const note = (error: unknown) => (ending = withProblems(ending, problemsOf(error)));
    try {
      if (!setUpProblems) await this.setUp(trial, steps);
      await steps.inTurn('before', signal);
    } catch (error) {
      return withProblems(note(error), await steps.tearDown());
    }
    try {
      if (point.kind === 'experiment') ending = yield* ask('measure', measurement);
      else {
        point.commandTimes = await steps.time(signal);
        await savePoint(this.setting.campaign, point);
      }
      if (ending.outcome === 'passed') await steps.inTurn('after', signal);
    } catch (error) {
      note(error);
    }
    if (!signal.aborted) await steps.fetch(trial.folder, signal).catch(note);
    return withProblems(ending, await steps.tearDown());
  }
}
