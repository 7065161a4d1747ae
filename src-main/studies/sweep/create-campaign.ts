// Makes a campaign's folder, with everything in it that running it will need.

import { existsSync } from 'node:fs';
import { copyFile, mkdir, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { HostSupply, LocalCall, Procedure } from '../../../src-shared/model/campaigns/plan.ts';
import type { CampaignRecord } from '../../../src-shared/model/campaigns/record.ts';
import { type CampaignPoint, type StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError, messageOf } from '../../../src-shared/model/problem.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import { VERSION } from '../../../src-shared/model/version.ts';
import { configFileName, configFilesOf, type Expansion } from '../../experiment/expand/expansion.ts';
import { type CriteriaRequest, criteriaForCampaign } from '../../findings/criteria.ts';
import { type CampaignPlan, writePlan } from '../../results/campaigns/plan-file.ts';
import { saveCampaign } from '../../results/campaigns/stored-campaign.ts';
import { createFolder, linkFolder, newRecordId } from '../../results/store/folders.ts';
import { dataFolder } from '../../storage/paths.ts';
import { readTextFile } from '../../storage/user-file.ts';
import type { LoadedCampaign } from './campaign-file.ts';
import { checkTarget, withFileHosts } from './check-target.ts';
import { isFile } from './template.ts';

export const SOURCE_FILE = 'source.textpb';

export interface CampaignRequest extends CriteriaRequest {
  /** A remote one with no hosts takes the file's own. */
  target: Target;
  /** Beside the file's. */
  tags?: readonly string[];
  seed?: number;
  /** New or empty. It then holds the runs too. By default, a new one in the data folder. */
  folder?: string;
  /** Copies the private files too, to a place of their own, until `forgetPrivateFiles`. */
  forLater?: boolean;
}

const privateFolder = (id: string): string => join(dataFolder(), 'private', id);

export function forgetPrivateFiles(id: string): Promise<void> {
  return rm(privateFolder(id), { recursive: true, force: true });
}

/** They are not kept with the results. */
export function refuseIfPrivateFilesAreGone(id: string, { procedures }: CampaignPlan): void {
  const gone = procedures.flatMap(({ send }) => send).find((file) => file.private && !existsSync(file.from));
  if (gone)
    throw inputError(
      `Campaign ${id} needs its private file ${gone.from}, which is gone.`,
      "Start from the campaign's own file.",
    );
}

/** Trial by trial, so that whatever drifts falls on every combination. */
function pointsOf({ combinations, trials }: Expansion): CampaignPoint[] {
  return Array.from({ length: trials }, (_, trial) =>
    combinations.map(
      ({ label, values, configText, plannedNs }, index): CampaignPoint => ({
        number: trial * combinations.length + index + 1,
        combination: index + 1,
        trial: trial + 1,
        label,
        values,
        kind: configText === null ? 'command' : 'experiment',
        plannedNs,
        state: 'pending',
        cause: null,
        runId: null,
        runFolder: null,
        commandTimes: [],
      }),
    ),
  ).flat();
}

/** Copies each of the user's files once, and says where the copy is. */
function keeper(
  folder: string,
  privateCopies: string | undefined,
): (from: string, isPrivate: boolean) => Promise<string> {
  const copies = new Map<string, string>();
  return async (from, isPrivate) => {
    const key = `${isPrivate} ${from}`;
    const known = copies.get(key) ?? (isPrivate && !privateCopies ? from : undefined);
    if (known) return known;
    const name = `${copies.size + 1}/${basename(from)}`;
    const path = isPrivate && privateCopies ? join(privateCopies, name) : `files/${name}`;
    await mkdir(dirname(resolve(folder, path)), { recursive: true, mode: isPrivate ? 0o700 : undefined });
    await copyFile(from, resolve(folder, path));
    copies.set(key, path);
    return path;
  };
}

async function planFor(
  expansion: Expansion,
  { seed, folder: own, target }: CampaignRequest,
  keep: ReturnType<typeof keeper>,
): Promise<Omit<CampaignPlan, 'criteria'>> {
  const procedures: Procedure[] = structuredClone(expansion.procedures);
  for (const file of procedures.flatMap(({ send }) => send)) file.from = await keep(file.from, file.private);
  const hostSupply: HostSupply | null =
    target.remote?.hosts.length === 0 ? structuredClone(expansion.hostSupply) : null;
  const calls: LocalCall[] = hostSupply ? [hostSupply.acquire, hostSupply.release] : [];
  for (const { args } of calls) {
    // A script that travels with the file is part of the campaign.
    if (isAbsolute(args[0]) || !/[\\/]/.test(args[0])) continue;
    const script = resolve(hostSupply?.folder ?? '', args[0]);
    if (!(await isFile(script)))
      throw inputError(`The hosts' command ${args[0]} is missing: there is no file ${script}.`);
    args[0] = await keep(script, false);
  }
  const combinations = expansion.combinations.map((combination, index) => ({
    procedure: combination.procedure,
    configFile: combination.configText === null ? null : `configs/${configFileName(index + 1, combination)}`,
    groupSize: combination.groupSize,
    takesAll: combination.takesAll,
  }));
  return {
    target,
    hostSupply,
    seed: seed ?? null,
    holdsRuns: own !== undefined,
    procedures,
    combinations,
    probes: expansion.probes ?? [],
  };
}

type Made = Pick<
  CampaignRecord,
  'name' | 'description' | 'tags' | 'target' | 'trials' | 'untilConclusive' | 'parameters' | 'points'
>;

/** `fill` writes all but campaign.json. Nothing runs until `sweepStudy`. */
export async function storeCampaign(
  made: Made,
  out: string | undefined,
  fill: (folder: string, id: string) => Promise<void>,
): Promise<StoredCampaign> {
  const now = new Date();
  const id = newRecordId(now);
  const { points, ...facts } = made;
  const times = { createdAt: now.toISOString(), startedAt: null, endedAt: null };
  const record: CampaignRecord = {
    ...formats.campaign,
    verbslabVersion: VERSION,
    id,
    ...facts,
    state: 'waiting',
    cause: null,
    ...times,
    points,
  };
  try {
    const folder = await createFolder('campaign', { id, out }, async (first) => {
      await mkdir(join(first, 'configs'));
      await fill(first, id);
      await saveCampaign({ folder: first, record });
      if (out !== undefined) await linkFolder('campaign', id, first);
    });
    return { folder, record };
  } catch (error) {
    await forgetPrivateFiles(id).catch(() => {});
    throw error;
  }
}

export async function createCampaign(
  { expansion, source }: LoadedCampaign,
  request: CampaignRequest,
): Promise<StoredCampaign> {
  const target = withFileHosts(request.target, expansion);
  checkTarget(target, expansion);
  const criteria = await criteriaForCampaign(expansion, request);
  const { name, description, trials, untilConclusive, parameters } = expansion;
  const tags = [...new Set([...expansion.tags, ...(request.tags ?? [])])];
  const made = { name, description, tags, target: target.description, trials, parameters, points: pointsOf(expansion) };
  return storeCampaign({ ...made, untilConclusive }, request.folder, async (folder, id) => {
    await writeFile(join(folder, SOURCE_FILE), source);
    const plan = await planFor(
      expansion,
      { ...request, target },
      keeper(folder, request.forLater ? privateFolder(id) : undefined),
    );
    for (const [index, { configFile }] of plan.combinations.entries()) {
      if (configFile) await writeFile(join(folder, configFile), expansion.combinations[index]?.configText ?? '');
    }
    await writePlan(folder, { ...plan, criteria });
  });
}

/** Writes only the configs, and returns their paths. No file with other contents is written over. */
export async function writeConfigs(expansion: Expansion, folder: string): Promise<string[]> {
  const files = configFilesOf(expansion).map(({ name, text }) => ({ path: join(folder, name), text }));
  if (files.length === 0) throw inputError('There are no configs to write: every configuration is a timed command.');
  for (const { path, text } of files) {
    const present = existsSync(path) ? readTextFile(path) : text;
    if (present !== text) throw inputError(`${path} is there already, and differs.`, 'Name a new or empty folder.');
  }
  try {
    await mkdir(folder, { recursive: true });
    for (const { path, text } of files) await writeFile(path, text);
  } catch (error) {
    throw inputError(`${folder} cannot be written: ${messageOf(error)}.`);
  }
  return files.map(({ path }) => path);
}
