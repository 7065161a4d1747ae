import { z } from 'zod';
import type { CampaignOverview } from '../model/campaigns/plan.ts';
import { lanes, type QueueListing } from '../model/campaigns/queue.ts';
import type { CampaignHistory } from '../model/campaigns/record.ts';
import type { CampaignResults } from '../model/campaigns/results.ts';
import type { Diagnostic } from '../model/experiment/diagnostic.ts';
import type { Problem } from '../model/problem.ts';
import type { Standing } from '../model/records.ts';
import type { Comparison } from '../model/runs/comparison.ts';
import type { Phase } from '../model/runs/state.ts';
import type { Verdict } from '../model/verdict.ts';
import type { Campaign } from '../wire/generated/messages.ts';
import { call, download, event, noArgs, pickedFile } from './define.ts';
import { editRequest, replaces, someText, textDraft } from './drafts.ts';
import { studyTarget } from './hosts.ts';

const id = z.string().min(1);
const lane = z.enum(lanes);
/** The digest of a `ConsentRequest` that the user has agreed to. */
const consent = z.string().optional();

/** Its name is the campaign's, unless the text gives one. */
export const campaignDraft = textDraft.extend({
  /** On the leader's computer: where the text's relative paths start. Empty if that is not known. */
  folder: z.string(),
});
export type CampaignDraft = z.infer<typeof campaignDraft>;

const proposal = campaignDraft.omit({ keptText: true }).extend({
  target: studyTarget,
  /** The file's hosts replace the target's, whose fabric settings still hold. */
  onOwnHosts: z.boolean(),
  timeNs: z.number().positive().optional(),
});
export type Proposal = z.infer<typeof proposal>;

/** Something that a campaign does besides its experiments. */
export interface Step {
  /** "On this computer", or "On the hosts, for tuned". */
  place: string;
  /** Its field in a campaign file. */
  field: string;
  text: string;
  sudo: boolean;
  notes: string[];
}

export interface ConsentRequest {
  digest: string;
  name: string;
  target: string;
  steps: Step[];
}

/** What the form shows. It is quick, where a preview checks every point. */
export interface CampaignAnalysis {
  /** Null if the text is not a campaign that can be read whole. */
  values: Campaign | null;
  kind: 'campaign' | 'sweep' | 'config';
}

export interface CampaignPreview {
  diagnostics: Diagnostic[];
  /** Null if the text has errors. */
  overview: CampaignOverview | null;
  steps: Step[];
  /** Why it cannot run on this target. */
  problems: readonly Problem[];
}

/** What this app's queue is doing now. */
export interface LiveCampaign {
  id: string;
  /** Null between points. */
  pointNumber: number | null;
  phase: Phase | null;
  /** A wait for hosts, or the latest warning. */
  note: string | null;
  /** What `note` tells. */
  problem: Problem | null;
}

export type ListedCampaign = CampaignHistory['campaigns'][number];

export interface Campaigns extends CampaignHistory {
  queue: QueueListing;
  /** The ids of paused campaigns whose steps have yet to be agreed to. */
  awaitingConsent: string[];
  /** Why this app paused a campaign, by its id. */
  troubles: Record<string, readonly Problem[]>;
  /** Other work of the app's, which the queue lets end first. */
  waitsFor: string | null;
  problems: Problem[];
}

export interface OpenedCampaign {
  /** Of each trial's own figures, only a few of the cluster's. */
  results: CampaignResults;
  verdict: Verdict | null;
  /** The trials that missed a threshold, by their runs' ids. */
  misses: Record<string, Standing>;
}

const values = z.record(z.string(), z.string());

export const campaignsApi = {
  examples: call(noArgs).returns<(CampaignDraft & { title: string; description: string })[]>(),
  draft: call(noArgs).returns<CampaignDraft | null>(),
  keepDraft: call(campaignDraft.extend({ replaces })).returns(),
  /** Every page's, the latest first. */
  unsavedDrafts: call(noArgs).returns<CampaignDraft[]>(),
  forgetDraft: call(someText).returns(),
  analyse: call(someText).returns<CampaignAnalysis>(),
  /** Applies a form's edits, and keeps the comments. */
  edit: call(editRequest).returns<{ text: string; analysis: CampaignAnalysis }>(),
  /** Copies a config to the leader's computer, for a text to name as its base. Returns its path there. */
  keepBase: call(pickedFile).returns<string>(),
  preview: call(proposal).returns<CampaignPreview>(),
  /** Returns the new campaign's id. With steps that `consent` does not cover, it adds nothing and asks. */
  add: call(proposal.extend({ lane, tags: z.array(z.string().min(1)), consent })).returns<string | ConsentRequest>(),
  list: call(noArgs).returns<Campaigns>(),
  live: call(noArgs).returns<LiveCampaign | null>(),
  /** `position` counts from 1 within the lane. */
  reorder: call(z.object({ id, lane: lane.optional(), position: z.int().positive().optional() })).returns(),
  /** With no id, the whole queue. */
  pause: call(z.object({ id: id.optional() })).returns(),
  /** Asks as `add` does. */
  resume: call(z.object({ id: id.optional(), consent })).returns<ConsentRequest | null>(),
  cancel: call(z.object({ id })).returns(),
  open: call(z.object({ id })).returns<OpenedCampaign>(),
  /** `whereA` and `whereB` take only the combinations with those values, so a campaign can be compared within itself. */
  compare: call(z.object({ a: id, b: id, whereA: values.optional(), whereB: values.optional() })).returns<Comparison>(),
  /** The text that it was made from. */
  source: call(z.object({ id })).returns<string>(),
  export: download(z.object({ id, format: z.enum(['csv', 'json', 'html']), against: z.string().optional() })),
  /** The queue or a campaign's record has changed. */
  changed: event<null>(),
  progress: event<null>(),
};
