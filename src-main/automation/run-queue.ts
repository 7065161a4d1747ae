// Works through the queue, heeding the changes that others make to it meanwhile.

import { lanes, type Queue, type QueueEntry } from '../../src-shared/model/campaigns/queue.ts';
import type { StoredCampaign } from '../../src-shared/model/campaigns/record.ts';
import { inputError, type Problem, problemsOf } from '../../src-shared/model/problem.ts';
import { isFinished } from '../results/campaigns/stored-campaign.ts';
import { findCampaign } from '../results/store/open-record.ts';
import { type Claimant, describeClaimant, whileClaimed } from '../storage/claims.ts';
import type { ConductOptions } from '../studies/conduct.ts';
import { conduct } from '../studies/conduct.ts';
import type { Conclusion } from '../studies/study.ts';
import { abandonedSweep, sweepStudy } from '../studies/sweep/sweep.ts';
import { editQueue, RUNNER_KEY, readQueue } from './queue.ts';

const WATCH_MS = 300;

export interface QueueOptions extends ConductOptions {
  /** Rejects to keep a campaign from running, which is then trouble. */
  admit?(campaign: StoredCampaign): Promise<void>;
  onCampaignStarted(campaign: StoredCampaign): void;
  /** Also when it makes way, and is `waiting` again. */
  onCampaignEnded(result: Conclusion<'campaign'>): void | Promise<void>;
  /** For a campaign that cannot be read or written. It is paused. */
  onTrouble(id: string, problems: readonly Problem[]): void;
}

function nextIn({ paused, entries }: Queue): QueueEntry | undefined {
  return paused ? undefined : entries.find((entry) => !entry.paused);
}

/** For a pause, or for a faster lane. Within its own lane it keeps the hosts that it has. */
function mustMakeWay(queue: Queue, id: string): boolean {
  const [own, next] = [queue.entries.find((entry) => entry.id === id), nextIn(queue)];
  return !own || own.paused || !next || lanes.indexOf(next.lane) < lanes.indexOf(own.lane);
}

/** Returns whether it is still in the queue. */
function settle(id: string, fate: 'stays' | 'pauses' | 'leaves'): Promise<boolean> {
  return editQueue((queue) => {
    const entry = queue.entries.find((one) => one.id === id);
    if (entry && fate === 'pauses') entry.paused = true;
    if (fate === 'leaves') queue.entries = queue.entries.filter((one) => one !== entry);
    return entry !== undefined;
  });
}

async function runEntry(id: string, options: QueueOptions): Promise<Conclusion<'campaign'>> {
  const campaign = await findCampaign(id);
  await options.admit?.(campaign);
  const cancelled = new AbortController();
  const watch = setInterval(() => {
    readQueue().then(
      ({ entries }) => entries.some((entry) => entry.id === id) || cancelled.abort(),
      // The look before the next point reports it.
      () => {},
    );
  }, WATCH_MS);
  options.onCampaignStarted(campaign);
  const study = sweepStudy(campaign, { makesWay: async () => mustMakeWay(await readQueue(), id) });
  const signal = AbortSignal.any([options.signal, cancelled.signal]);
  const result = await conduct(study, { ...options, signal }).finally(() => clearInterval(watch));
  const { state, points } = result.record.campaign.record;
  if (state === 'cancelled' || points.every(isFinished)) {
    await settle(id, 'leaves');
    return result;
  }
  // One that could not have its hosts is paused, so that it loses no points and holds up no other.
  const isQueued = await settle(id, state === 'failed' ? 'pauses' : 'stays');
  return isQueued ? result : { ...(await conduct(abandonedSweep(campaign), options)), problems: result.problems };
}

/** Ends when nothing is left that is not paused, or on the signal. One process runs the queue at a time. */
export function runQueue(options: QueueOptions): Promise<void> {
  const tooLate = (holder: Claimant) =>
    inputError(`The queue is being run already, by ${describeClaimant(holder)}.`, 'It takes up what is added.');
  return whileClaimed({ keys: [RUNNER_KEY], purpose: 'another VerbsLab', timeoutMs: 0, tooLate }, async () => {
    for (let entry = nextIn(await readQueue()); entry && !options.signal.aborted; entry = nextIn(await readQueue())) {
      const { id } = entry;
      const result = await runEntry(id, options).catch(async (error: unknown) => {
        options.onTrouble(id, problemsOf(error));
        await settle(id, 'pauses');
      });
      if (result) await options.onCampaignEnded(result);
    }
  });
}
