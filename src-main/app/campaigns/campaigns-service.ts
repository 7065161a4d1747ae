import { type Campaigns, campaignDraft } from '../../../src-shared/api/campaigns.ts';
import type { QueueListing } from '../../../src-shared/model/campaigns/queue.ts';
import { describeDiagnostic, isError } from '../../../src-shared/model/experiment/diagnostic.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { describeProblem, inputError, type Problem, problemsOf } from '../../../src-shared/model/problem.ts';
import {
  addToQueue,
  cancelInQueue,
  listQueue,
  pauseQueue,
  reorderInQueue,
  resumeQueue,
} from '../../automation/queue.ts';
import { listCampaigns } from '../../results/store/history.ts';
import { findCampaign } from '../../results/store/open-record.ts';
import { withFileHosts } from '../../studies/sweep/check-target.ts';
import type { AppContext, Service } from '../context.ts';
import { draftCalls } from '../draft-file.ts';
import { prompterOf } from '../hosts/page-prompter.ts';
import type { Shared } from '../shared.ts';
import { consentOwed, consentRequest, keepConsent } from './campaign-consent.ts';
import { campaignExamples, keepBase, proposedTarget, workOf } from './campaign-drafts.ts';
import { QueueRunner } from './queue-runner.ts';

/** A queue that cannot be read hides no results. */
async function list(runner: QueueRunner): Promise<Campaigns> {
  let problems: Problem[] = [...(runner.troubles.get('') ?? [])];
  const queue = await listQueue().catch((error: unknown): QueueListing => {
    problems = [...problemsOf(error)];
    return { paused: false, running: false, entries: [] };
  });
  const awaitingConsent: string[] = [];
  const troubles = Object.fromEntries(runner.troubles);
  for (const entry of queue.entries.filter(({ paused }) => paused)) {
    const owed = await findCampaign(entry.id)
      .then(consentOwed)
      .catch(() => null);
    if (owed) awaitingConsent.push(entry.id);
    else entry.problem ??= runner.troubles.get(entry.id)?.map(describeProblem).join(' ') ?? null;
  }
  return { ...(await listCampaigns()), queue, awaitingConsent, troubles, waitsFor: runner.waitsFor(), problems };
}

export function campaignsService(
  context: AppContext,
  { reader, records, queue: runner }: Shared,
): Service<'campaigns'> {
  async function changing<Result>(change: Promise<Result>): Promise<Result> {
    const result = await change;
    context.emit('campaigns.changed', null);
    runner.wake();
    return result;
  }

  return {
    examples: campaignExamples,
    ...draftCalls(context, 'campaign-draft.json', formats.campaignDraft, campaignDraft),
    analyse: (request) => reader.ask('analyseCampaign', request),
    edit: (request) => reader.ask('editCampaign', request),
    keepBase: (file) => keepBase(file.name, context.readPicked(file)),
    preview: (proposal) => reader.ask('previewOf', proposal),
    async add({ lane, tags, consent, ...proposal }) {
      const { expansion, diagnostics } = await reader.ask('readProposal', proposal);
      if (!expansion) {
        const errors = diagnostics.filter(isError).map((one) => describeDiagnostic(proposal.name, one));
        throw inputError(errors.slice(0, 5).join('\n'));
      }
      const target = await proposedTarget(proposal, expansion);
      const request = consentRequest(expansion.name, withFileHosts(target, expansion), workOf(proposal, expansion));
      if (request && request.digest !== consent) return request;
      const add = async (): Promise<string> => {
        const campaign = await addToQueue({ expansion, source: proposal.text, warnings: [] }, { target, tags, lane });
        if (request) await keepConsent(campaign);
        return campaign.record.id;
      };
      return changing(runner.holding(add()));
    },
    list: () => list(runner),
    live: () => runner.live,
    reorder: ({ id, ...place }) => changing(reorderInQueue(id, place)),
    pause: ({ id }) => changing(pauseQueue(id)),
    async resume({ id, consent }) {
      if (id !== undefined) {
        const campaign = await findCampaign(id);
        const request = await consentOwed(campaign);
        if (request && request.digest !== consent) return request;
        if (request) await keepConsent(campaign);
        runner.troubles.delete(campaign.record.id);
      }
      await changing(resumeQueue(id));
      return null;
    },
    async cancel({ id }) {
      const cancel = (signal: AbortSignal) =>
        cancelInQueue(id, { signal, prompter: prompterOf(context), onEvent() {} });
      // It has left the queue even if its tear-down fails.
      await context.during('A campaign is being cancelled.', cancel).finally(() => changing(Promise.resolve()));
    },
    open: records.reading('campaign'),
    source: records.reading('campaignSource'),
    compare: (sides) => records.compare(sides, ['campaign']),
    export: ({ id, ...request }) => records.download(id, ['campaign'], request),
  };
}
