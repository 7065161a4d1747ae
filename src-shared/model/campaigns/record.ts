// campaign.json: a campaign's points, and how far it has come. The figures are in each point's run.

import * as z from 'zod';
import { formats } from '../formats.ts';
import { problemSchema } from '../problem-schema.ts';
import type { Labelled, Standing, Unreadable } from '../records.ts';

/** The parameter whose values are the names of a campaign file's configurations. */
export const CONFIGURATION_PARAMETER = 'configuration';

/** `text` tells values apart and labels them. `number` places one on an axis: a duration is in seconds. */
const parameterValue = z.object({ text: z.string(), number: z.number().nullable() });

const commandTime = z.object({
  /** Counts the configuration's timed commands, from 0. */
  command: z.number(),
  host: z.string(),
  elapsedNs: z.number(),
});

/** One trial of one combination of values. */
const point = z.object({
  /** From 1, in the order of running. */
  number: z.number(),
  /** From 1, in the order of expansion. The trials of one combination share it. */
  combination: z.number(),
  /** From 1. */
  trial: z.number(),
  /** The combination in words: "message_sizes=4096 op_ratio_configs=write-1". */
  label: z.string(),
  /** By parameter. One that belongs to another configuration is absent. */
  values: z.record(z.string(), parameterValue),
  /** A timed command's run has logs and a journal, but no figures: those are `commandTimes`. */
  kind: z.enum(['experiment', 'command']),
  /** For a timed command, its time limit. */
  plannedNs: z.number(),
  /** `passed` and `failed` are final. An interrupted point runs again when the campaign goes on. */
  state: z.enum(['pending', 'running', 'passed', 'failed', 'interrupted']),
  cause: z.string().nullable(),
  /** What `cause` tells. */
  causeProblem: problemSchema.optional(),
  runId: z.string().nullable(),
  /** From the campaign's folder, with forward slashes. Null where the run is in the history's own folder. */
  runFolder: z.string().nullable(),
  /** Of the commands that succeeded. */
  commandTimes: z.array(commandTime),
});

/** Of a campaign that goes on until its thresholds are conclusive. */
const trialBudget = z.object({
  /** Of each combination. These run in any case. */
  firstTrials: z.number(),
  maxTrials: z.number(),
  maxNs: z.number().nullable(),
  /** On its points so far, with their commands. */
  spentNs: z.number(),
});

export const campaignRecordSchema = z.object({
  format: z.literal(formats.campaign.format),
  version: z.number(),
  verbslabVersion: z.string(),
  id: z.string(),
  name: z.string(),
  description: z.string(),
  tags: z.array(z.string()),
  /** `local`, or the hosts as the user named them. */
  target: z.string(),
  /** With `untilConclusive` it grows, as do the points. */
  trials: z.number(),
  untilConclusive: trialBudget.optional(),
  /** Slowest first. A parameter may have just one value. */
  parameters: z.array(z.string()),
  /** `waiting` has not begun, or has made way in the queue. `failed` has a failed point, or a `cause`. */
  state: z.enum(['waiting', 'running', 'passed', 'failed', 'interrupted', 'cancelled']),
  /** What went wrong outside any point, such as hosts that could not be had. */
  cause: z.string().nullable(),
  /** What `cause` tells. */
  causeProblem: problemSchema.optional(),
  /** Why the figures of one of its points cannot be right. */
  doubt: z.string().optional(),
  /** What held up the collective of one of its points. */
  straggler: z.string().optional(),
  /** What stood apart in the shape of one of its points. */
  slowPath: z.string().optional(),
  /** What the first point that left out anything left out, in words. */
  leftOut: z.string().optional(),
  /** Those that were excluded or skipped in any point. */
  leftOutHosts: z.array(z.string()).optional(),
  createdAt: z.iso.datetime(),
  startedAt: z.iso.datetime().nullable(),
  endedAt: z.iso.datetime().nullable(),
  points: z.array(point),
});

/** A line of progress.ndjson. */
export const progressSchema = z.object({ point });

export type CampaignRecord = z.infer<typeof campaignRecordSchema> & Labelled;
export type CampaignState = CampaignRecord['state'];
export type CampaignPoint = z.infer<typeof point>;
export type ParameterValue = z.infer<typeof parameterValue>;
export type TrialBudget = z.infer<typeof trialBudget>;
export type CommandTime = z.infer<typeof commandTime>;

export interface StoredCampaign {
  folder: string;
  record: CampaignRecord;
}

export interface CampaignHeading extends Omit<CampaignRecord, 'points' | 'format' | 'version'> {
  folder: string;
  pointCount: number;
  passedCount: number;
  failedCount: number;
  /** The planned time of the points that are still to run. */
  remainingNs: number;
}

export interface CampaignHistory {
  /** Newest first. */
  campaigns: (CampaignHeading & { standing: Standing; missedThresholds: boolean })[];
  /** Folders that are damaged, or from a newer version. */
  unreadable: Unreadable[];
}
