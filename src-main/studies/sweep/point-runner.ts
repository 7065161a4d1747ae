// One point of a campaign, from set-up to tear-down, kept as a run.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Procedure } from '../../../src-shared/model/campaigns/plan.ts';
import type { CampaignPoint, StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import { describeProblem, type Problem, problemsOf, throwIfAny } from '../../../src-shared/model/problem.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { create } from '../../../src-shared/wire/codec.ts';
import { loadConfigFile } from '../../experiment/config-file.ts';
import { type Plan, planExperiment } from '../../experiment/plan.ts';
import { allOrProblems } from '../../hosts/all-or-problems.ts';
import { throwIfInterrupted } from '../../hosts/ssh/failures.ts';
import type { RunEnding, RunEvent } from '../../leader/run-events.ts';
import { type CampaignPlan, writeOrigin } from '../../results/campaigns/plan-file.ts';
import { saveCampaign } from '../../results/campaigns/store.ts';
import { MAX_SEED, type RunContext, recordRun } from '../../results/record/recorded-run.ts';
import { workFolderOf } from '../../session/machines.ts';
import type { Site } from '../../session/session.ts';
import { damaged, isFullDisk } from '../../storage/files.ts';
import { HostSteps, usesHosts } from './host-steps.ts';

export type CampaignEvent =
  /** A timed command has a plan with no traffic. */
  | { type: 'point-started'; point: CampaignPoint; plan: Plan }
  /** Of the point that has started. Between points, a wait for hosts or a warning. */
  | { type: 'run'; event: RunEvent }
  | { type: 'point-ended'; point: CampaignPoint; run: RunRecord };

export interface PointSetting {
  campaign: StoredCampaign;
  plan: CampaignPlan;
  site: Site;
  signal: AbortSignal;
  onEvent: (event: CampaignEvent) => void;
}

interface Trial extends RunContext {
  point: CampaignPoint;
  plan: Plan;
  procedure: Procedure;
  folder: string;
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

export class PointRunner {
  /** Takes the agents' events while a point runs. */
  listener: ((event: RunEvent) => void) | undefined;
  private readonly folders = new Map<Procedure, string[]>();
  /** What went wrong in each set-up that has run. */
  private readonly setUps = new Map<Procedure, readonly Problem[]>();
  private mayHaveFolders = false;

  constructor(private readonly setting: PointSetting) {}

  /** Runs the tear-down that a crash skipped, if a point was under way, and leaves the folders to `cleanUp`. */
  async tidyAfterCrash(point: CampaignPoint | undefined, onEvent: Trial['onEvent']): Promise<Problem[]> {
    const { campaign, site, signal } = this.setting;
    await site.hold();
    await site.open();
    this.mayHaveFolders = true;
    const procedure = point && this.planOf(point).procedure;
    if (!point || !procedure?.tearDown.length) return [];
    const steps = await this.stepsFor({ point, procedure, onEvent });
    // The crash may have come before they were all there.
    const unsent = await steps.send(campaign.folder, signal).then(() => [], problemsOf);
    throwIfInterrupted(signal);
    return [...unsent, ...(await steps.tearDown())];
  }

  /** Returns the problems if the hosts could not be reached. That is not the point's failure, so it stays to be run. */
  async run(point: CampaignPoint): Promise<readonly Problem[]> {
    const { campaign, plan: stored, site, signal, onEvent } = this.setting;
    const { combination, procedure } = this.planOf(point);
    const { config, warnings } = combination.configFile
      ? await loadConfigFile(join(campaign.folder, combination.configFile))
      : { config: create('LeaderConfig', {}), warnings: [] };
    const plan = planExperiment(config);
    const runFolder = stored.holdsRuns ? this.freeRunFolder(point) : null;
    const { name, tags, target, trials } = campaign.record;
    let opened = { id: '', folder: '' };
    let unreachable: readonly Problem[] = [];

    onEvent({ type: 'point-started', point, plan });
    const { record: run } = await recordRun(
      {
        experiment: plan.config,
        name,
        tags,
        target,
        warnings,
        description:
          [point.label, trials > 1 && `trial ${point.trial} of ${trials}`].filter(Boolean).join(', ') || undefined,
        folder: runFolder === null ? undefined : join(campaign.folder, runFolder),
        seed: stored.seed === null ? undefined : (stored.seed + point.trial - 1) % (MAX_SEED + 1),
        onOpened: (where) => (opened = where),
        onEvent: (event) => onEvent({ type: 'run', event }),
      },
      async (context) => {
        this.listener = context.onEvent;
        try {
          await site.open().catch((error: unknown) => {
            unreachable = problemsOf(error);
            throw error;
          });
          Object.assign(point, { state: 'running', cause: null, runId: opened.id, runFolder, commandTimes: [] });
          await allOrProblems([saveCampaign(campaign), this.noteOrigin(opened.folder, point, procedure)]);
          const either = AbortSignal.any([signal, context.signal]);
          return await this.perform({ ...context, signal: either, point, plan, procedure, folder: opened.folder });
        } finally {
          this.listener = undefined;
        }
      },
    );
    if (unreachable.length === 0) {
      Object.assign(point, { state: stateOfPoint(run, signal.aborted), cause: run.cause, runId: run.id, runFolder });
      await saveCampaign(campaign);
    }
    onEvent({ type: 'point-ended', point, run });
    // Going on would spend every point that is left on the same fault.
    throwIfAny(run.problems.filter(isFullDisk).slice(0, 1));
    return unreachable;
  }

  /** Removes the working folders, and the private files in them. */
  async cleanUp(): Promise<Problem[]> {
    if (!this.mayHaveFolders) return [];
    const { machines } = this.setting.site;
    const left = (why: string): Problem => ({
      kind: 'deploy',
      code: 'work-folder-left',
      message: `The commands' working folder, ${this.workFolder}, may be left on the hosts: ${why}`,
      remedy: '`verbslab hosts clean` removes it.',
    });
    if (machines.length === 0) return [left('they are out of reach.')];
    return allOrProblems(machines.map((machine) => machine.removeFolder(this.workFolder))).then(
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
    const first = `runs/${String(number).padStart(String(record.points.length).length, '0')}`;
    let path = first;
    for (let attempt = 2; existsSync(join(folder, path)); attempt++) path = `${first}-attempt-${attempt}`;
    return path;
  }

  private noteOrigin(runFolder: string, point: CampaignPoint, procedure: Procedure): Promise<void> {
    const { campaign, plan } = this.setting;
    return writeOrigin(runFolder, {
      campaignId: campaign.record.id,
      point: point.number,
      env: procedure.env,
      hasCommands: usesHosts(procedure),
      target: plan.hostSupply ? null : plan.target,
    });
  }

  private async stepsFor({
    point,
    procedure,
    onEvent,
  }: Pick<Trial, 'point' | 'procedure' | 'onEvent'>): Promise<HostSteps> {
    const { campaign, plan, site } = this.setting;
    const { machines } = site;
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

  private async perform(trial: Trial): Promise<RunEnding> {
    const { point, plan, procedure, seed, signal, onEvent } = trial;
    const experiment = () =>
      this.setting.site.run(
        { experiment: plan.config, seed, signal, onEvent, probes: this.setting.plan.probes },
        procedure.env,
      );
    if (!usesHosts(procedure)) return experiment();
    const setUpProblems = this.setUps.get(procedure);
    if (setUpProblems?.length) return withProblems(PASSED, setUpProblems);

    const steps = await this.stepsFor(trial);
    let ending = PASSED;
    const attempt = (work: () => Promise<unknown>) =>
      work().catch((error: unknown) => (ending = withProblems(ending, problemsOf(error))));
    await attempt(async () => {
      if (!setUpProblems) await this.setUp(trial, steps);
      await steps.inTurn('before', signal);
    });
    if (ending.outcome === 'passed') {
      await attempt(async () => {
        if (point.kind === 'experiment') ending = await experiment();
        else {
          point.commandTimes = await steps.time(signal);
          await saveCampaign(this.setting.campaign);
        }
        if (ending.outcome === 'passed') await steps.inTurn('after', signal);
      });
      if (!signal.aborted) await attempt(() => steps.fetch(trial.folder, signal));
    }
    return withProblems(ending, await steps.tearDown());
  }
}
