// Makes a record of any kind again, from its own folder.

import { existsSync } from 'node:fs';
import { cp, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { absentHostsOf } from '../../src-shared/model/absent-hosts.ts';
import type { CampaignPoint, StoredCampaign } from '../../src-shared/model/campaigns/record.ts';
import type { FabricSettings } from '../../src-shared/model/hosts/inventory.ts';
import { TCP_DEVICE } from '../../src-shared/model/hosts/inventory.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import type { RunRecord } from '../../src-shared/model/runs/record.ts';
import type { Target } from '../../src-shared/model/target.ts';
import { ranLocally } from '../../src-shared/presentation/run-facts.ts';
import { chooseFabric } from '../../src-shared/rdma/choice/choose-fabric.ts';
import type { Experiment } from '../../src-shared/wire/generated/messages.ts';
import { loadConfigFile } from '../experiment/config-file.ts';
import { createExperiment, experimentText, plannedNsOf } from '../experiment/experiment.ts';
import { loadProbeFile } from '../experiment/probes/probe-file.ts';
import type { CriteriaRequest } from '../findings/criteria.ts';
import {
  candidateOf,
  checkCanConclude,
  criteriaFor,
  criteriaForAcceptance,
  criteriaForCheck,
  criteriaForSizes,
} from '../findings/criteria.ts';
import { criteriaAgain } from '../findings/criteria-again.ts';
import type { FollowerSpec } from '../hosts/launcher.ts';
import { readOrigin, readPlan, writeOrigin, writePlan } from '../results/campaigns/plan-file.ts';
import { startingProbesOf } from '../results/probes/probe-store.ts';
import { runFiles } from '../results/run-folder.ts';
import type { RecordOf, StoredRecord } from '../results/store/open-record.ts';
import { readVerdict } from '../results/store/side-files.ts';
import { acceptStudy } from '../studies/accept/accept-study.ts';
import { fabricStudy } from '../studies/fabric/fabric-study.ts';
import { runStudy } from '../studies/run.ts';
import { searchStudy, storedExperimentOf } from '../studies/search/search-study.ts';
import { sizesStudy, storedSizes } from '../studies/sizes/sizes-study.ts';
import type { Conclusion, Planned } from '../studies/study.ts';
import { refuseIfPrivateFilesAreGone, SOURCE_FILE, storeCampaign } from '../studies/sweep/create-campaign.ts';
import { sweepStudy } from '../studies/sweep/sweep.ts';
import { unrun } from '../studies/sweep/until-conclusive.ts';
import { namesPlace, targetForRepeat } from './earlier-target.ts';

export interface RerunRequest extends CriteriaRequest {
  /** What is laid over the earlier target. */
  target: Target;
  tags: readonly string[];
  folder?: string;
  seed?: number;
  timeNs?: number;
  /** A probe file, for beside the earlier probes. */
  probesFile?: string;
  /** A run is judged as it was before, as the other kinds always are. */
  keepsThresholds?: boolean;
}

/** Each follower's device, and whatever else differs from what would have been chosen, and so must have been given. */
function settingsOf({ followers, hosts }: RunRecord): FabricSettings[] {
  const members = followers.flatMap(({ alias, host, choice }) => {
    const inventory = hosts.find(({ name }) => name === host)?.inventory;
    if (!choice || !inventory) return [];
    const settings = { device: choice.device, ...(choice.device !== TCP_DEVICE && { ibPort: choice.ibPort }) };
    return { alias, inventory, choice, settings };
  });
  if (members.length < followers.length) return [];
  const unasked = chooseFabric(members).choices;
  return members.map(({ choice, settings }, index) => {
    const names = ['gidIndex', 'mtuBytes', 'serviceLevel', 'pkeyIndex', 'trafficClass', 'expectedGbps'] as const;
    const given = names.filter(
      (name) => choice[name] !== undefined && unasked[index] && choice[name] !== unasked[index][name],
    );
    return { ...settings, ...Object.fromEntries(given.map((name) => [name, choice[name]])) };
  });
}

async function repeatedRun(record: RecordOf<'run'>, request: RerunRequest): Promise<Planned<Conclusion>> {
  const {
    folder,
    run: { record: earlier },
  } = record;
  if (folder === null)
    throw inputError(`${record.path} is a report, which does not say where or how it ran.`, "Name a run's folder.");
  if (earlier.patterns.length === 0)
    throw inputError(
      `Run ${earlier.id} timed a command, so it has no experiment to repeat.`,
      'Run its campaign again.',
    );
  const origin = await readOrigin(folder);
  const { config: experiment, warnings } = await loadConfigFile(join(folder, runFiles.config), {
    experimentTimeNs: request.timeNs,
  });
  if (origin?.hasCommands) {
    const message = `The earlier run was point ${origin.point} of campaign ${origin.campaignId}, whose commands and files are not repeated.`;
    warnings.push({ kind: 'measurement', code: 'commands-not-repeated', message });
  }
  const probes = await loadProbeFile(request.probesFile, {
    groupSize: experiment.groupSize || undefined,
    beside: await startingProbesOf(folder),
  });
  const heldTo = criteriaAgain(await readVerdict(folder));
  const criteria = request.keepsThresholds
    ? heldTo
    : await criteriaFor({ ...request, probes }, [candidateOf(experiment)]);
  if (heldTo && !criteria) {
    const message = `The earlier run was held to ${heldTo.thresholds.join(' and ')}, and this one is held to no threshold.`;
    warnings.push({ kind: 'measurement', code: 'thresholds-not-repeated', message });
  }

  const given = request.target;
  const named = await targetForRepeat(record, given);
  const isSamePlace =
    !namesPlace(given) ||
    (given.description === earlier.target && ranLocally(earlier) === (!given.remote && !given.slurm));
  const settings = isSamePlace && given.fabric.device === undefined ? settingsOf(earlier) : [];
  // The launcher adds the address that tcp listens on.
  const isTcp = settings[0]?.device === TCP_DEVICE;
  const place = isTcp ? { ...named, fabric: { ...named.fabric, device: TCP_DEVICE } } : named;
  const wereAbsent = new Set(absentHostsOf(earlier));
  const asBefore = (member: FollowerSpec, index: number): FollowerSpec => {
    const id = earlier.followers.findIndex(({ alias }) => alias === member.alias);
    const own = settings[id < 0 ? index : id];
    if (!own || wereAbsent.has(member.host)) return member;
    const { address, ...rest } = member.settings;
    return {
      ...member,
      settings: { ...rest, ...(rest.device !== TCP_DEVICE || isTcp ? { address } : {}), ...own, ...given.fabric },
    };
  };
  return runStudy({
    place,
    experiment,
    source: (await record.run.sourceText?.()) ?? undefined,
    probes,
    warnings,
    criteria,
    name: earlier.originalName ?? earlier.name,
    description: earlier.description,
    tags: [...earlier.tags, ...request.tags],
    folder: request.folder,
    seed: request.seed ?? earlier.seed ?? undefined,
    env: origin?.env,
    adjust: (members) => members.map(asBefore),
    prepare: origin
      ? (made) => writeOrigin(made, { ...origin, hasCommands: false, isRepeat: true, target: place })
      : undefined,
  });
}

async function repeatedCheck(record: RecordOf<'fabric'>, request: RerunRequest): Promise<Planned<Conclusion>> {
  const { quick, timeNs, tags, criteria, seed, oversubscription, buffers } = record.check;
  if (request.probesFile !== undefined) throw inputError('A fabric check takes no probes.');
  return fabricStudy({
    target: await targetForRepeat(record, request.target),
    quick,
    seed: request.seed ?? seed,
    oversubscription,
    buffers,
    timeNs: request.timeNs ?? timeNs,
    tags: [...new Set([...tags, ...request.tags])],
    criteria: (await criteriaForCheck(request)) ?? criteria,
  });
}

/** Of all its hosts, even if it was a retest. */
async function repeatedAcceptance(record: RecordOf<'acceptance'>, request: RerunRequest): Promise<Planned<Conclusion>> {
  const { spec, specName, skipped, timeNs, seed, tags, criteria } = record.acceptance;
  if (request.probesFile !== undefined) throw inputError('An acceptance takes no probes.');
  return acceptStudy({
    target: await targetForRepeat(record, request.target),
    spec: { name: specName, limits: spec },
    skipped,
    timeNs: request.timeNs ?? timeNs,
    seed: request.seed ?? seed,
    tags: [...tags, ...request.tags],
    criteria: (await criteriaForAcceptance(request)) ?? criteria,
  });
}

async function repeatedSizes(record: RecordOf<'sizes'>, request: RerunRequest): Promise<Planned<Conclusion>> {
  const { sweep: earlier } = record;
  const sizes = await storedSizes(record.folder, earlier.sizes, { experimentTimeNs: request.timeNs });
  const groupSize = sizes[0]?.experiment.groupSize || undefined;
  const probes = await loadProbeFile(request.probesFile, { groupSize, beside: earlier.probes });
  return sizesStudy({
    sizes,
    test: earlier.test,
    name: earlier.originalName ?? earlier.name,
    description: earlier.description,
    probes,
    criteria: (await criteriaForSizes(sizes, { ...request, probes })) ?? earlier.criteria,
    place: await targetForRepeat(record, request.target),
    tags: [...earlier.tags, ...request.tags],
    folder: request.folder,
    seed: request.seed ?? earlier.seed,
  });
}

async function repeatedSearch(record: RecordOf<'search'>, request: RerunRequest): Promise<Planned<Conclusion>> {
  const { search: earlier } = record;
  const { experiment, warnings, source } = await storedExperimentOf(record.folder, request.timeNs);
  const groupSize = experiment.groupSize || undefined;
  const probes = await loadProbeFile(request.probesFile, { groupSize, beside: earlier.probes });
  return searchStudy({
    experiment,
    warnings,
    name: earlier.originalName ?? earlier.name,
    source,
    patternIds: earlier.patternIds,
    probes,
    criteria: (await criteriaFor({ ...request, probes }, [candidateOf(experiment)])) ?? earlier.criteria,
    place: await targetForRepeat(record, request.target),
    tags: [...earlier.tags, ...request.tags],
    folder: request.folder,
    seed: request.seed ?? earlier.seed,
  });
}

/** A new campaign with the earlier one's configs, commands and files. Thresholds that are given replace its own. */
export async function copyCampaign(record: RecordOf<'campaign'>, request: RerunRequest): Promise<StoredCampaign> {
  const { folder: from, record: earlier } = record.campaign;
  const plan = await readPlan(from);
  refuseIfPrivateFilesAreGone(earlier.id, plan);
  const target = await targetForRepeat(record, request.target);
  const experiments = new Map<string, Experiment>();
  for (const { configFile } of plan.combinations) {
    if (configFile)
      experiments.set(
        configFile,
        (await loadConfigFile(join(from, configFile), { experimentTimeNs: request.timeNs })).config,
      );
  }
  const experimentOf = ({ combination }: CampaignPoint) =>
    experiments.get(plan.combinations[combination - 1]?.configFile ?? '');
  const untilConclusive = earlier.untilConclusive && { ...earlier.untilConclusive, spentNs: 0 };
  const trials = untilConclusive?.firstTrials ?? earlier.trials;
  const points = earlier.points
    .filter(({ trial }) => trial <= trials)
    .map((point): CampaignPoint => {
      const experiment = experimentOf(point);
      return { ...unrun(point), plannedNs: experiment ? plannedNsOf(experiment) : point.plannedNs };
    });
  const candidates = points.map((point) => ({
    ...candidateOf(experimentOf(point) ?? createExperiment({})),
    values: point.values,
  }));
  const probes = await loadProbeFile(request.probesFile, { beside: plan.probes });
  const criteria = (await criteriaFor({ ...request, probes }, candidates)) ?? plan.criteria;
  if (untilConclusive) checkCanConclude(criteria);
  const { description, parameters } = earlier;
  const tags = [...new Set([...earlier.tags, ...request.tags])];
  const made = {
    name: earlier.originalName ?? earlier.name,
    description,
    tags,
    target: target.description,
    trials,
    untilConclusive,
    parameters,
    points,
  };
  return storeCampaign(made, request.folder, async (folder) => {
    for (const name of [SOURCE_FILE, 'files'])
      if (existsSync(join(from, name))) await cp(join(from, name), join(folder, name), { recursive: true });
    for (const [path, experiment] of experiments)
      await writeFile(join(folder, 'configs', basename(path)), experimentText(experiment));
    const hostSupply = namesPlace(request.target) ? null : plan.hostSupply;
    await writePlan(folder, {
      ...plan,
      target,
      hostSupply,
      criteria,
      probes,
      seed: request.seed ?? plan.seed,
      holdsRuns: request.folder !== undefined,
    });
  });
}

export async function rerunOf(record: StoredRecord, request: RerunRequest): Promise<Planned<Conclusion>> {
  if (record.kind === 'acceptance') return repeatedAcceptance(record, request);
  if (record.kind === 'campaign') return sweepStudy(await copyCampaign(record, request));
  if (record.kind === 'search') return repeatedSearch(record, request);
  if (record.kind === 'sizes') return repeatedSizes(record, request);
  return record.kind === 'run' ? repeatedRun(record, request) : repeatedCheck(record, request);
}
