// Removes records. Only entries of the history's own folders are ever removed, never what a link points to.

import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { CampaignRecord, StoredCampaign } from '../../src-shared/model/campaigns/record.ts';
import type { CheckHeading } from '../../src-shared/model/fabric/check.ts';
import { inputError, messageOf, ProblemError } from '../../src-shared/model/problem.ts';
import type { Labelled, RecordHeading, RecordKind } from '../../src-shared/model/records.ts';
import { recordKinds } from '../../src-shared/model/records.ts';
import {
  matchesFilter,
  type PrunedItem,
  type PruneReport,
  type RunFilter,
  type RunHeading,
} from '../../src-shared/model/runs/history.ts';
import { readCampaign } from '../results/campaigns/stored-campaign.ts';
import { entriesOf, homeOf, isLinked, isRecordId, LINK_SUFFIX } from '../results/store/folders.ts';
import {
  listAcceptances,
  listChecks,
  listKind,
  listRecords,
  listRuns,
  listSizeSweeps,
} from '../results/store/history.ts';
import type { StoredRecord } from '../results/store/open-record.ts';
import { ownFolderOf } from '../results/store/open-record.ts';
import { readPruning, writePruning } from '../results/store/pruning-file.ts';
import { readVerdict } from '../results/store/side-files.ts';
import { cannotWrite } from '../storage/files.ts';
import { moveIntoPlace } from '../storage/platform.ts';
import { abandonedIn } from '../storage/unfinished-folder.ts';
import { forgetPrivateFiles } from '../studies/sweep/create-campaign.ts';
import { HELD_FILE } from '../studies/sweep/host-supply.ts';
import { readQueue } from './queue.ts';

const DOOMED_PREFIX = '.pruning-';
const NEEDED = { code: 'needed-by-campaign', reason: 'needs it (--campaigns prunes whole campaigns)' } as const;

export interface PruneRequest extends RunFilter {
  untilMs: number;
  /** Also campaigns, each with all of its runs or not at all. */
  campaigns: boolean;
  /** Also fabric checks. */
  checks?: boolean;
  dryRun: boolean;
}

/** Which records are asked for. */
interface Choice {
  /** Whatever was named and stays is reported, even a campaign with no runs. */
  isByName?: boolean;
  run(heading: RunHeading): boolean;
  /** `runIds` are those of its runs that are in the history. A text says why its runs must stay. */
  campaign(record: CampaignRecord, runIds: readonly string[]): boolean | string;
  /** A text says why it must stay. */
  acceptance(heading: RecordHeading): boolean | string;
  check(heading: CheckHeading & Labelled): boolean;
  /** Also of searches. */
  sizes(heading: Awaited<ReturnType<typeof listSizeSweeps>>['sweeps'][number]): boolean;
}

function itemOf(kind: RecordKind, { id, name }: { id: string; name: string }, folder: string): PrunedItem {
  return { kind, id, name, folder, isLinked: isLinked(kind, folder) };
}

/** A folder leaves the history in one step, so that a crash leaves no half of a run in it. */
async function remove({ kind, id, folder, isLinked: hasOwnFolder }: PrunedItem): Promise<void> {
  const name = hasOwnFolder ? basename(id + LINK_SUFFIX) : basename(folder);
  const [path, doomed] = [join(homeOf(kind), name), join(homeOf(kind), `${DOOMED_PREFIX}${kind}-${name}`)];
  await moveIntoPlace(path, doomed).catch((error: unknown) => {
    throw new ProblemError(cannotWrite(path, error));
  });
}

/** Also what a crash left of records that never came to be. */
async function emptyDoomed(home: string): Promise<void> {
  const names = (await readdir(home).catch(() => [])).filter((name) => name.startsWith(DOOMED_PREFIX));
  const abandoned = await abandonedIn(home);
  for (const { id } of abandoned) if (isRecordId(id)) await forgetPrivateFiles(id);
  for (const path of [...names.map((name) => join(home, name)), ...abandoned.map((one) => one.path)]) {
    await rm(path, { recursive: true, force: true }).catch((error: unknown) => {
      throw new ProblemError(cannotWrite(path, error));
    });
  }
}

async function allCampaigns(): Promise<StoredCampaign[]> {
  const { listed, unreadable: faults } = await listKind('campaign');
  // A campaign whose verdict or label alone is damaged still says which runs it has.
  const unreadable = faults.filter(({ folder }) => !listed.some((one) => one.folder === dirname(folder)));
  if (unreadable[0]) {
    const message = `Nothing is pruned while a campaign cannot be read, since its runs are not known. ${unreadable[0].message}`;
    throw inputError(message, `Mend or remove ${unreadable[0].folder}.`);
  }
  const all: StoredCampaign[] = [];
  for (const { folder } of listed) all.push(await readCampaign(folder));
  return all;
}

/** A newer version may have judged what this one made. */
function faultIn(folder: string): Promise<string | false> {
  return readVerdict(folder).then(
    () => false,
    (error: unknown) => messageOf(error),
  );
}

async function removeChosen(choice: Choice, dryRun: boolean): Promise<PruneReport> {
  const [earlier, history] = [await readPruning(), await listRuns()];
  const matching = history.runs.filter((run) => choice.run(run));
  const reasons = new Map(
    matching.flatMap(({ id, outcome }) => (outcome === 'running' ? [[id, 'it is running']] : [])),
  );
  for (const { id, folder } of matching) {
    const fault = await faultIn(folder);
    if (fault) reasons.set(id, fault);
  }
  const free = new Set(matching.flatMap(({ id }) => (reasons.has(id) ? [] : id)));
  const listed = new Set(history.runs.map(({ id }) => id));
  const unlisted = new Set((await entriesOf('run')).flatMap(({ id }) => (listed.has(id) ? [] : id)));
  const queued = new Set((await readQueue()).entries.map(({ id }) => id));
  const removed: PrunedItem[] = [];
  const kept: PruneReport['kept'] = [];
  const needed = new Set<string>();
  for (const { folder, record } of await allCampaigns()) {
    const runIds = record.points.flatMap(({ runId }) => (runId !== null && listed.has(runId) ? runId : []));
    const chosen = choice.campaign(record, runIds);
    const reason = [
      (record.state === 'running' || record.state === 'waiting' || queued.has(record.id)) && 'is running or queued',
      typeof chosen === 'string' && chosen,
      (record.points.some(({ runId }) => unlisted.has(runId ?? '')) || (await faultIn(folder)) !== false) &&
        'has results that cannot be read',
      !runIds.every((id) => free.has(id)) && 'has other runs that do not match',
    ].find((text) => text !== false);
    if (!reason && chosen) removed.push(itemOf('campaign', record, folder));
    if (!reason) continue;
    if (reason === chosen) for (const id of runIds) needed.add(id);
    for (const id of runIds) reasons.set(id, `campaign ${record.id} ${reason}`);
    if (choice.isByName && chosen === true && runIds.length === 0) kept.push({ id: record.id, reason: `it ${reason}` });
  }
  for (const one of (await listAcceptances()).records) {
    const chosen = choice.acceptance(one);
    if (!chosen) continue;
    const reason =
      chosen !== true ? chosen : one.standing.status === 'running' ? 'it is running' : await faultIn(one.folder);
    if (reason) kept.push({ id: one.id, reason });
    else removed.push(itemOf('acceptance', one, one.folder));
  }
  for (const check of (await listChecks()).checks.filter((one) => choice.check(one))) {
    const reason = check.state === 'running' ? 'it is running' : await faultIn(check.folder);
    if (reason) kept.push({ id: check.id, reason });
    else removed.push(itemOf('fabric', check, check.folder));
  }
  for (const kind of ['sizes', 'search'] as const) {
    for (const sweep of (await listSizeSweeps(kind)).sweeps.filter((one) => choice.sizes(one))) {
      const reason = sweep.outcome === 'running' ? 'it is running' : await faultIn(sweep.folder);
      if (reason) kept.push({ id: sweep.id, reason });
      else removed.push(itemOf(kind, sweep, sweep.folder));
    }
  }
  const going: RunHeading[] = matching.filter(({ id }) => !reasons.has(id));
  removed.push(...going.map((run) => itemOf('run', run, run.folder)));
  kept.unshift(
    ...matching.flatMap(({ id }) =>
      reasons.has(id) ? { id, reason: reasons.get(id) ?? '', ...(needed.has(id) && { code: NEEDED.code }) } : [],
    ),
  );

  const newest = going[0]?.startedAt;
  const sinceMs = Math.max(newest ? Date.parse(newest) + 1 : 0, earlier ? Date.parse(earlier.completeSince) : 0);
  const completeSince = newest ? new Date(sinceMs).toISOString() : history.completeSince;
  if (!dryRun) {
    // First, so that after a crash the history never claims more than it holds.
    if (newest && completeSince) await writePruning({ completeSince, prunedAt: new Date().toISOString() });
    for (const item of removed) await remove(item);
    for (const { kind, id } of removed) if (kind === 'campaign') await forgetPrivateFiles(id);
    for (const kind of recordKinds) await emptyDoomed(homeOf(kind));
  }
  return { dryRun, removed, kept, completeSince };
}

/** By age, and by what the runs were. */
export function prune(request: PruneRequest): Promise<PruneReport> {
  const { untilMs, tags = [], outcome, experiment } = request;
  const isOld = (iso: string) => !outcome && !experiment && Date.parse(iso) < untilMs;
  return removeChosen(
    {
      run: (run) => matchesFilter(run, request),
      sizes: (sweep) => matchesFilter(sweep, request),
      campaign(record, runIds) {
        if (!request.campaigns) return NEEDED.reason;
        return runIds.length > 0 || (tags.length === 0 && isOld(record.createdAt));
      },
      acceptance: ({ startedAt, tags: own }) =>
        isOld(startedAt ?? '') &&
        tags.every((tag) => own.includes(tag)) &&
        'someone may have signed this acceptance, so it is only deleted by name',
      check: (check) =>
        request.checks === true && isOld(check.startedAt) && tags.every((tag) => check.tags.includes(tag)),
    },
    request.dryRun,
  );
}

/** These records, and with a campaign its runs. */
export async function deleteRecords(records: readonly StoredRecord[], dryRun: boolean): Promise<PruneReport> {
  const { records: listed } = await listRecords();
  // A copy has the id of the record in the history, which is not the one that was named.
  const stranger = records.find(
    (one) => !listed.some(({ id, folder }) => id === one.id && folder === ownFolderOf(one)),
  );
  if (stranger)
    throw inputError(`${stranger.path} is not in the history.`, 'VerbsLab leaves such a folder for you to remove.');
  const holder = records.find(({ path }) => existsSync(join(path, HELD_FILE)));
  if (holder)
    throw inputError(
      `Campaign ${holder.id} still holds the hosts that it acquired.`,
      'Resume it or cancel it, so that they are released.',
    );
  const ids = new Set(records.map(({ id }) => id));
  const pointIds = new Set(
    records.flatMap((one) => (one.kind === 'campaign' ? one.campaign.record.points.map(({ runId }) => runId) : [])),
  );
  return removeChosen(
    {
      isByName: true,
      run: ({ id, partOf }) => ids.has(id) || pointIds.has(id) || ids.has(partOf ?? ''),
      campaign: ({ id }) => ids.has(id) || 'needs it, and can only be removed whole',
      acceptance: ({ id }) => ids.has(id),
      check: ({ id }) => ids.has(id),
      sizes: ({ id }) => ids.has(id),
    },
    dryRun,
  );
}
