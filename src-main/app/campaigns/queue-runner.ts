// Runs the queue whenever it has work and the app has none, and keeps every page up with it.

import type { LiveCampaign } from '../../../src-shared/api/campaigns.ts';
import { QUEUE_ACTIVITY } from '../../../src-shared/api/screen-titles.ts';
import type { StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import { describeProblem, inputError, type Problem, problemsOf } from '../../../src-shared/model/problem.ts';
import { RUNNER_KEY, readQueue } from '../../automation/queue.ts';
import { runQueue } from '../../automation/run-queue.ts';
import { isClaimed } from '../../storage/claims.ts';
import { StudyProgress } from '../../studies/progress.ts';
import type { StudyEvent } from '../../studies/study.ts';
import type { AppContext } from '../context.ts';
import { prompterOf } from '../hosts/page-prompter.ts';
import { consentOwed } from './campaign-consent.ts';

/** Also finds what was left by the last start, and what the command line adds. */
const LOOK_MS = 2000;

export class QueueRunner {
  #current: { id: string; progress: StudyProgress } | null = null;
  /** Why a campaign was paused, by its id. Under the empty id, why the queue itself stopped. */
  readonly troubles = new Map<string, readonly Problem[]>();
  #isBusy = false;
  #hasQuit = false;
  #held: Promise<unknown> = Promise.resolve();

  constructor(private readonly context: AppContext) {
    const timer = setInterval(() => this.wake(), LOOK_MS).unref();
    context.onQuit(() => {
      this.#hasQuit = true;
      clearInterval(timer);
    });
  }

  get live(): LiveCampaign | null {
    if (!this.#current) return null;
    const { pointNumber = null, phase = null, note } = this.#current.progress;
    return {
      id: this.#current.id,
      pointNumber,
      phase,
      note: note ? describeProblem(note) : null,
      problem: note ?? null,
    };
  }

  /** Two pieces of work at once would each spoil the other's figures. */
  waitsFor(): string | null {
    return this.context.activities().find((activity) => activity !== QUEUE_ACTIVITY) ?? null;
  }

  /** No campaign starts until the work has ended. */
  holding<Result>(work: Promise<Result>): Promise<Result> {
    this.#held = Promise.allSettled([this.#held, work]).then(() => {});
    return work;
  }

  wake(): void {
    if (this.#isBusy) return;
    this.#isBusy = true;
    void this.#runIfDue()
      .then(
        () => this.troubles.delete(''),
        (error: unknown) => this.troubles.set('', problemsOf(error)),
      )
      .finally(() => {
        this.#isBusy = false;
      });
  }

  async #runIfDue(): Promise<void> {
    const { paused, entries } = await readQueue();
    if (paused || entries.every((entry) => entry.paused) || (await isClaimed(RUNNER_KEY))) return;
    if (this.#hasQuit || this.waitsFor() !== null) return;
    await this.context.during(QUEUE_ACTIVITY, (signal) =>
      runQueue({
        signal,
        prompter: prompterOf(this.context),
        admit: (campaign) => this.#admit(campaign),
        onCampaignStarted: ({ record: { id } }) => this.#turnTo({ id, progress: new StudyProgress() }),
        onEvent: (event) => this.#follow(event),
        onCampaignEnded: () => this.#turnTo(null),
        onTrouble: (id, problems) => {
          this.troubles.set(id, problems);
          this.#turnTo(null);
        },
      }).finally(() => this.#turnTo(null)),
    );
  }

  async #admit(campaign: StoredCampaign): Promise<void> {
    await this.#held;
    this.troubles.delete(campaign.record.id);
    if (await consentOwed(campaign)) throw inputError('Its commands have not been agreed to.');
  }

  #turnTo(current: { id: string; progress: StudyProgress } | null): void {
    this.#current = current;
    this.context.emit('campaigns.progress', null);
    this.context.emit('campaigns.changed', null);
  }

  #follow(event: StudyEvent): void {
    this.#current?.progress.add(event);
    if (event.type === 'step') this.#turnTo(this.#current);
    else if (event.type === 'run' && (event.event.type === 'phase' || event.event.type === 'warning'))
      this.context.emit('campaigns.progress', null);
  }
}
