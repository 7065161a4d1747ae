// The queue on disk. Any process may change it, also while another runs it.

import { join } from 'node:path';
import { listSome } from '../../src-shared/common/many-hosts.ts';
import { formatCount } from '../../src-shared/common/units.ts';
import {
  type Lane,
  lanes,
  type Queue,
  type QueueEntry,
  type QueueListing,
  queueSchema,
} from '../../src-shared/model/campaigns/queue.ts';
import type { StoredCampaign } from '../../src-shared/model/campaigns/record.ts';
import { formats, NewerFormatError } from '../../src-shared/model/formats.ts';
import { inputError, messageOf, ProblemError, problemsOf } from '../../src-shared/model/problem.ts';
import { campaignLimits } from '../experiment/limits.ts';
import { readPlan } from '../results/campaigns/plan-file.ts';
import { headingOfCampaign, isFinished } from '../results/campaigns/stored-campaign.ts';
import { recordKey } from '../results/store/folders.ts';
import { findCampaign } from '../results/store/open-record.ts';
import { type Claimant, describeClaimant, isClaimed, whileClaimed } from '../storage/claims.ts';
import { dataFolder } from '../storage/paths.ts';
import { readJson, writeJson } from '../storage/stored-json.ts';
import type { ConductOptions } from '../studies/conduct.ts';
import { conduct } from '../studies/conduct.ts';
import type { LoadedCampaign } from '../studies/sweep/campaign-file.ts';
import { type CampaignRequest, createCampaign, forgetPrivateFiles } from '../studies/sweep/create-campaign.ts';
import { abandonedSweep } from '../studies/sweep/sweep.ts';

export const RUNNER_KEY = 'queue runner';
const EDIT_TIMEOUT_MS = 90_000;

const queuePath = (): string => join(dataFolder(), 'queue.json');

export async function readQueue(): Promise<Queue> {
  return (await readJson(queuePath(), formats.queue, queueSchema)) ?? { paused: false, entries: [] };
}

export function editQueue<Result>(edit: (queue: Queue) => Result | Promise<Result>): Promise<Result> {
  const tooLate = (holder: Claimant) =>
    new ProblemError({
      kind: 'timeout',
      code: 'queue-held',
      message: `The queue is held by ${describeClaimant(holder)}.`,
    });
  return whileClaimed({ keys: ['queue'], purpose: 'a change to it', timeoutMs: EDIT_TIMEOUT_MS, tooLate }, async () => {
    const queue = await readQueue();
    const result = await edit(queue);
    queue.entries.sort((a, b) => lanes.indexOf(a.lane) - lanes.indexOf(b.lane));
    await writeJson(queuePath(), formats.queue, queue);
    return result;
  });
}

/** By an id or the start of one. */
function entryIn({ entries }: Queue, id: string): QueueEntry {
  const [only, ...more] = entries.filter((entry) => id !== '' && entry.id.startsWith(id));
  if (!only)
    throw inputError(`There is no campaign "${id}" in the queue.`, '`verbslab queue list` shows it.', 'not-in-queue');
  if (more.length === 0) return only;
  throw inputError(`"${id}" begins several campaigns' ids: ${listSome([only, ...more].map((one) => one.id))}.`);
}

function checkRoom({ entries }: Queue): void {
  if (entries.length >= campaignLimits.queued)
    throw inputError(`The queue is full: it holds ${formatCount(campaignLimits.queued)} campaigns.`);
}

/** The campaign gets its own copy of every file, so later changes to them do not reach it. */
export async function addToQueue(
  loaded: LoadedCampaign,
  { lane, ...request }: Omit<CampaignRequest, 'forLater'> & { lane: Lane },
): Promise<StoredCampaign> {
  checkRoom(await readQueue());
  const campaign = await createCampaign(loaded, { ...request, forLater: true });
  const { id } = campaign.record;
  await editQueue(({ entries }) => entries.push({ id, lane, paused: false })).catch((error: unknown) => {
    const remedy = `\`verbslab queue resume ${id}\` queues it.`;
    throw new ProblemError(...problemsOf(error), {
      kind: 'resources',
      code: 'not-queued',
      message: 'The campaign is saved, but not queued.',
      remedy,
    });
  });
  return campaign;
}

export async function listQueue(): Promise<QueueListing> {
  const { paused, entries } = await readQueue();
  const listing: QueueListing = { paused, running: await isClaimed(RUNNER_KEY), entries: [] };
  for (const entry of entries) {
    const facts = await findCampaign(entry.id).then(
      (campaign) => ({ campaign: headingOfCampaign(campaign), problem: null }),
      (error: unknown) => ({ campaign: null, problem: messageOf(error) }),
    );
    listing.entries.push({ ...entry, ...facts });
  }
  return listing;
}

/** `position` counts from 1 within the lane, and by default is its end. */
export function reorderInQueue(id: string, { lane, position }: { lane?: Lane; position?: number }): Promise<void> {
  return editQueue((queue) => {
    const entry = entryIn(queue, id);
    entry.lane = lane ?? entry.lane;
    const others = queue.entries.filter((other) => other !== entry);
    const next = position === undefined ? undefined : others.filter((other) => other.lane === entry.lane)[position - 1];
    queue.entries = others.toSpliced(next ? others.indexOf(next) : others.length, 0, entry);
  });
}

/** One campaign, or with no id the whole queue. A point that is running ends first. */
export function pauseQueue(id?: string): Promise<void> {
  return editQueue((queue) => {
    (id === undefined ? queue : entryIn(queue, id)).paused = true;
  });
}

/** Undoes a pause. It also puts a campaign that is not in the queue there, if it has points left to run. */
export function resumeQueue(id?: string): Promise<void> {
  return editQueue(async (queue) => {
    if (id === undefined) {
      queue.paused = false;
      return;
    }
    const { record } = await findCampaign(id);
    const entry = queue.entries.find((one) => one.id === record.id);
    if (entry) entry.paused = false;
    else if (record.state === 'running') throw inputError(`${record.id} is running.`);
    else if (record.state === 'cancelled') throw inputError(`${record.id} was cancelled.`, 'Add its file again.');
    else if (record.points.every(isFinished)) throw inputError(`${record.id} has no points left to run.`);
    else {
      checkRoom(queue);
      queue.entries.push({ id: record.id, lane: 'normal', paused: false });
    }
  });
}

/** Null for one that is damaged or gone, which can still leave the queue. A newer version's must stay. */
async function cancellable(id: string): Promise<StoredCampaign | null> {
  try {
    const campaign = await findCampaign(id);
    await readPlan(campaign.folder);
    return campaign;
  } catch (error) {
    if (error instanceof NewerFormatError) throw error;
    return null;
  }
}

/** Returns its whole id. One that was cut short outside the queue may hold hosts too, so it can be named as well. */
function takeOut(reference: string): Promise<string> {
  return editQueue(async (queue) => {
    const isQueued = (start: string) => queue.entries.some((entry) => entry.id.startsWith(start));
    const outside = isQueued(reference) ? undefined : (await findCampaign(reference)).record;
    if (outside && !isQueued(outside.id)) {
      const { id, state, points } = outside;
      if (state === 'running') throw inputError(`${id} is running outside the queue.`, 'Stop it there.');
      if (state !== 'interrupted' && points.every(isFinished)) throw inputError(`${id} has ended.`);
      await cancellable(id);
      return id;
    }
    const found = entryIn(queue, outside?.id ?? reference);
    await cancellable(found.id);
    queue.entries = queue.entries.filter((other) => other !== found);
    return found.id;
  });
}

/**
 * A point that is running is stopped by its runner, which tears down. After a crash, this tears down itself.
 * Returns the campaign's whole id, and rejects after cancelling if that tear-down fails.
 */
export async function cancelInQueue(reference: string, options: ConductOptions): Promise<string> {
  const id = await takeOut(reference);
  if (await isClaimed(recordKey('campaign', id))) return id;
  const campaign = await cancellable(id);
  if (!campaign) await forgetPrivateFiles(id);
  const problems = campaign ? (await conduct(abandonedSweep(campaign), options)).problems : [];
  if (problems.length === 0) return id;
  const message = `${id} is cancelled, but the hosts may be as its crash left them: tearing down did not succeed.`;
  throw new ProblemError({ kind: 'resources', code: 'tear-down-failed', message }, ...problems);
}
