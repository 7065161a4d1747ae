// Makes a campaign's folder, with everything in it that running it will need.
import { existsSync } from 'node:fs';
import { copyFile, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { CampaignTarget, HostSupply, LocalCall, Procedure } from '../../../src-shared/model/campaigns/plan.ts';
import { type CampaignPoint, type StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError, messageOf, ProblemError } from '../../../src-shared/model/problem.ts';
import { VERSION } from '../../../src-shared/model/version.ts';
import { configFileName, configFilesOf, type Expansion } from '../../experiment/expand/expansion.ts';
import { type CriteriaRequest, criteriaForCampaign } from '../../findings/criteria.ts';
import { type CampaignPlan, writePlan } from '../../results/campaigns/plan-file.ts';
import { campaignsFolder, linkCampaign, saveCampaign } from '../../results/campaigns/store.ts';
import { newRunId } from '../../results/run-folder.ts';
import { cannotWrite, isFullDisk } from '../../storage/files.ts';
import { dataFolder } from '../../storage/paths.ts';
import { moveIntoPlace } from '../../storage/platform.ts';
import { unfinishedNameOf } from '../../storage/unfinished-folder.ts';
import { readTextFile } from '../../storage/user-file.ts';
import type { LoadedCampaign } from './campaign-file.ts';
import { checkTarget, withFileHosts } from './target.ts';
import { isFile } from './template.ts';

const SOURCE_FILE = 'source.textpb';

export interface CampaignRequest extends CriteriaRequest {
  /** A remote one with no hosts takes the file's own. */
  target: CampaignTarget;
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

/** Only one process can make the source's file there. */
async function takeFolder(folder: string): Promise<void> {
  const remedy = 'Name a new or empty folder for the campaign.';
  try {
    await mkdir(folder, { recursive: true });
    if ((await readdir(folder)).length > 0) throw inputError(`${folder} is not empty.`, remedy);
    await writeFile(join(folder, SOURCE_FILE), '', { flag: 'wx' });
  } catch (error) {
    if (error instanceof ProblemError) throw error;
    const problem = cannotWrite(folder, error);
    throw isFullDisk(problem)
      ? new ProblemError(problem)
      : inputError(`${folder} cannot be written: ${messageOf(error)}.`, remedy);
  }
}

/** Nothing runs until `runCampaign`. */
export async function createCampaign(
  { expansion, source }: LoadedCampaign,
  request: CampaignRequest,
): Promise<StoredCampaign> {
  const target = withFileHosts(request.target, expansion);
  checkTarget(target, expansion);
  const criteria = await criteriaForCampaign(expansion, request);
  const now = new Date();
  const id = newRunId(now);
  const folder = request.folder === undefined ? join(campaignsFolder(), id) : resolve(request.folder);
  const { name, description, trials, parameters } = expansion;
  const campaign: StoredCampaign = {
    folder,
    record: {
      ...formats.campaign,
      verbslabVersion: VERSION,
      id,
      name,
      description,
      tags: [...new Set([...expansion.tags, ...(request.tags ?? [])])],
      target: target.description,
      trials,
      parameters,
      state: 'waiting',
      cause: null,
      createdAt: now.toISOString(),
      startedAt: null,
      endedAt: null,
      points: pointsOf(expansion),
    },
  };
  const first = request.folder === undefined ? unfinishedNameOf(folder) : folder;
  await takeFolder(first);
  try {
    await writeFile(join(first, SOURCE_FILE), source);
    const keep = keeper(first, request.forLater ? privateFolder(id) : undefined);
    const plan = await planFor(expansion, { ...request, target }, keep);
    await mkdir(join(first, 'configs'));
    for (const [index, { configFile }] of plan.combinations.entries()) {
      if (configFile) await writeFile(join(first, configFile), expansion.combinations[index]?.configText ?? '');
    }
    await writePlan(first, { ...plan, criteria });
    await saveCampaign({ ...campaign, folder: first });
    if (first !== folder) await moveIntoPlace(first, folder);
    if (dirname(folder) !== campaignsFolder()) await linkCampaign(campaign);
    return campaign;
  } catch (error) {
    const made = first === folder ? (await readdir(folder)).map((one) => join(folder, one)) : [first];
    for (const path of [...made, privateFolder(id)]) await rm(path, { recursive: true, force: true }).catch(() => {});
    throw error instanceof ProblemError ? error : new ProblemError(cannotWrite(folder, error));
  }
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
