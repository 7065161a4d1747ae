// The queue on disk. Any process may change it, also while another runs it.
import { join } from 'node:path';
import {
  type Lane,
  lanes,
  QUEUE_FORMAT,
  type Queue,
  type QueueEntry,
  type QueueListing,
  queueSchema,
} from '../../proto/campaign-queue.ts';
import type { StoredCampaign } from '../../proto/campaign-record.ts';
import { listSome } from '../../proto/fabric/groups.ts';
import { inputError, messageOf, ProblemError } from '../../proto/problem.ts';
import { formatCount } from '../../proto/units.ts';
import { dataFolder } from '../paths.ts';
import type { LoadedCampaign } from './campaign-file.ts';
import { type Claimant, describeClaimant, isClaimed, whileClaimed } from './claims.ts';
import { type CampaignRequest, createCampaign, forgetPrivateFiles } from './create-campaign.ts';
import { abandonCampaign } from './run-campaign.ts';
import { campaignKey, findCampaign, headingOfCampaign, isFinished } from './store.ts';
import { readJson, writeJson } from './stored-json.ts';

export const RUNNER_KEY = 'queue runner';
const MOST_ENTRIES = 1000;
const EDIT_TIMEOUT_MS = 90_000;

const queuePath = (): string => join(dataFolder(), 'queue.json');

export async function readQueue(): Promise<Queue> {
  return (await readJson(queuePath(), QUEUE_FORMAT, queueSchema)) ?? { paused: false, entries: [] };
}

export function editQueue<Result>(edit: (queue: Queue) => Result | Promise<Result>): Promise<Result> {
  const tooLate = (holder: Claimant) =>
    new ProblemError({ kind: 'timeout', message: `The queue is held by ${describeClaimant(holder)}.` });
  return whileClaimed({ keys: ['queue'], purpose: 'a change to it', timeoutMs: EDIT_TIMEOUT_MS, tooLate }, async () => {
    const queue = await readQueue();
    const result = await edit(queue);
    queue.entries.sort((a, b) => lanes.indexOf(a.lane) - lanes.indexOf(b.lane));
    await writeJson(queuePath(), QUEUE_FORMAT, queue);
    return result;
  });
}

/** By an id or the start of one. */
function entryIn({ entries }: Queue, id: string): QueueEntry {
  const [only, ...more] = entries.filter((entry) => id !== '' && entry.id.startsWith(id));
  if (!only) throw inputError(`There is no campaign "${id}" in the queue.`, '`verbslab queue list` shows it.');
  if (more.length === 0) return only;
  throw inputError(`"${id}" begins several campaigns' ids: ${listSome([only, ...more].map((one) => one.id))}.`);
}

function checkRoom({ entries }: Queue): void {
  if (entries.length >= MOST_ENTRIES)
    throw inputError(`The queue is full: it holds ${formatCount(MOST_ENTRIES)} campaigns.`);
}

/** The campaign gets its own copy of every file, so later changes to them do not reach it. */
export async function addToQueue(
  loaded: LoadedCampaign,
  { lane, ...request }: Omit<CampaignRequest, 'forLater'> & { lane: Lane },
): Promise<StoredCampaign> {
  checkRoom(await readQueue());
  const campaign = await createCampaign(loaded, { ...request, forLater: true });
  await editQueue(({ entries }) => entries.push({ id: campaign.record.id, lane, paused: false }));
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

/** A point that is running is stopped by its runner, which tears down. Returns the campaign's whole id. */
export async function cancelInQueue(id: string): Promise<string> {
  const entry = await editQueue((queue) => {
    const found = entryIn(queue, id);
    queue.entries = queue.entries.filter((other) => other !== found);
    return found;
  });
  if (await isClaimed(campaignKey(entry.id))) return entry.id;
  const campaign = await findCampaign(entry.id).catch(() => null);
  await (campaign ? abandonCampaign(campaign) : forgetPrivateFiles(entry.id));
  return entry.id;
}
