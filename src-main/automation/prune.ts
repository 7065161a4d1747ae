// Removes old runs. Only entries of the history's own folders are ever removed, never what a link points to.
import { readdir, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { StoredCampaign } from '../../src-shared/model/campaigns/record.ts';
import { inputError, messageOf, ProblemError } from '../../src-shared/model/problem.ts';
import {
  matchesFilter,
  type PrunedItem,
  type PruneReport,
  type RunFilter,
  type RunHeading,
} from '../../src-shared/model/runs/history.ts';
import { readVerdict } from '../findings/verdict-file.ts';
import { campaignsFolder, listCampaigns, readCampaign } from '../results/campaigns/store.ts';
import { historyEntries, listRuns } from '../results/history/history.ts';
import { readPruning, writePruning } from '../results/history/pruning-file.ts';
import { isRunId, LINK_SUFFIX, runsFolder } from '../results/run-folder.ts';
import { cannotWrite } from '../storage/files.ts';
import { moveIntoPlace } from '../storage/platform.ts';
import { abandonedIn } from '../storage/unfinished-folder.ts';
import { forgetPrivateFiles } from '../studies/sweep/create-campaign.ts';
import { readQueue } from './queue.ts';

const NEEDED = { code: 'needed-by-campaign', reason: 'needs it (--campaigns prunes whole campaigns)' } as const;

const DOOMED_PREFIX = '.pruning-';

export interface PruneRequest extends RunFilter {
  untilMs: number;
  /** Also campaigns, each with all of its runs or not at all. */
  campaigns: boolean;
  dryRun: boolean;
}

const homes = { run: runsFolder, campaign: campaignsFolder };

function itemOf(kind: PrunedItem['kind'], { id, name }: { id: string; name: string }, folder: string): PrunedItem {
  return { kind, id, name, folder, isLinked: dirname(folder) !== homes[kind]() };
}

/** A folder leaves the history in one step, so that a crash leaves no half of a run in it. */
async function remove({ kind, id, folder, isLinked }: PrunedItem): Promise<void> {
  const name = isLinked ? basename(id + LINK_SUFFIX) : basename(folder);
  const [path, doomed] = [join(homes[kind](), name), join(runsFolder(), `${DOOMED_PREFIX}${kind}-${name}`)];
  await moveIntoPlace(path, doomed).catch((error: unknown) => {
    throw new ProblemError(cannotWrite(path, error));
  });
}

/** Also what a crash left of runs and campaigns that never came to be. */
async function emptyDoomed(): Promise<void> {
  const names = (await readdir(runsFolder()).catch(() => [])).filter((name) => name.startsWith(DOOMED_PREFIX));
  const abandoned = [...(await abandonedIn(runsFolder())), ...(await abandonedIn(campaignsFolder()))];
  for (const { id } of abandoned) if (isRunId(id)) await forgetPrivateFiles(id);
  for (const path of [...names.map((name) => join(runsFolder(), name)), ...abandoned.map((one) => one.path)]) {
    await rm(path, { recursive: true, force: true }).catch((error: unknown) => {
      throw new ProblemError(cannotWrite(path, error));
    });
  }
}

async function allCampaigns(): Promise<StoredCampaign[]> {
  const { campaigns, unreadable } = await listCampaigns();
  if (unreadable[0]) {
    const message = `Nothing is pruned while a campaign cannot be read, since its runs are not known. ${unreadable[0].message}`;
    throw inputError(message, `Mend or remove ${unreadable[0].folder}.`);
  }
  const all: StoredCampaign[] = [];
  for (const { folder } of campaigns) all.push(await readCampaign(folder));
  return all;
}

/** A newer version may have judged what this one made. */
function faultIn(folder: string): Promise<string | false> {
  return readVerdict(folder).then(
    () => false,
    (error: unknown) => messageOf(error),
  );
}

export async function prune(request: PruneRequest): Promise<PruneReport> {
  const { dryRun, untilMs } = request;
  const [earlier, history] = [await readPruning(), await listRuns()];
  const matching = history.runs.filter((run) => matchesFilter(run, request));
  const reasons = new Map(
    matching.flatMap(({ id, outcome }) => (outcome === 'running' ? [[id, 'it is running']] : [])),
  );
  for (const { id, folder } of matching) {
    const fault = await faultIn(folder);
    if (fault) reasons.set(id, fault);
  }
  const free = new Set(matching.flatMap(({ id }) => (reasons.has(id) ? [] : id)));
  const listed = new Set(history.runs.map(({ id }) => id));
  const unlisted = new Set((await historyEntries()).flatMap(({ id }) => (listed.has(id) ? [] : id)));
  const queued = new Set((await readQueue()).entries.map(({ id }) => id));
  const removed: PrunedItem[] = [];
  const needed = new Set<string>();
  for (const { folder, record } of await allCampaigns()) {
    const runIds = record.points.flatMap(({ runId }) => (runId !== null && listed.has(runId) ? runId : []));
    const reason = [
      (record.state === 'running' || record.state === 'waiting' || queued.has(record.id)) && 'is running or queued',
      !request.campaigns && NEEDED.reason,
      (record.points.some(({ runId }) => unlisted.has(runId ?? '')) || (await faultIn(folder)) !== false) &&
        'has results that cannot be read',
      !runIds.every((id) => free.has(id)) && 'has other runs that do not match',
    ].find((text) => text !== false);
    const isChosen =
      !request.tags?.length && !request.outcome && !request.experiment && Date.parse(record.createdAt) < untilMs;
    if (reason === NEEDED.reason) for (const id of runIds) needed.add(id);
    if (reason) for (const id of runIds) reasons.set(id, `campaign ${record.id} ${reason}`);
    else if (runIds.length > 0 || isChosen) removed.push(itemOf('campaign', record, folder));
  }
  const going: RunHeading[] = matching.filter(({ id }) => !reasons.has(id));
  removed.push(...going.map((run) => itemOf('run', run, run.folder)));
  const kept = matching.flatMap(({ id }) =>
    reasons.has(id) ? { id, reason: reasons.get(id) ?? '', ...(needed.has(id) && { code: NEEDED.code }) } : [],
  );

  const newest = going[0]?.startedAt;
  const sinceMs = Math.max(newest ? Date.parse(newest) + 1 : 0, earlier ? Date.parse(earlier.completeSince) : 0);
  const completeSince = newest ? new Date(sinceMs).toISOString() : history.completeSince;
  if (!dryRun) {
    // First, so that after a crash the history never claims more than it holds.
    if (newest && completeSince) await writePruning({ completeSince, prunedAt: new Date().toISOString() });
    for (const item of removed) await remove(item);
    await emptyDoomed();
  }
  return { dryRun, removed, kept, completeSince };
}
