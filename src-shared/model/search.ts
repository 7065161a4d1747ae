// search.json: the highest load at which thresholds hold. Each step is a run of its own, inside this record's folder.

import * as z from 'zod';
import type { Labelled } from './records.ts';
import { innerRunFields, studyOfRunsFields } from './study-of-runs.ts';
import { criteriaSchema } from './verdict.ts';

const figure = z.number().nullable();

/** Every rate is of one sender of the patterns that rise, as `offered_load_gbps` is, unless it says otherwise. */
const step = z.object({
  number: z.number().int().positive(),
  /** A `curve` step only fills in the chart. */
  purpose: z.enum(['flat-out', 'bracket', 'narrow', 'repeat', 'curve']),
  /** Null in the closed loop that finds where to begin. */
  offeredLoadGbps: figure,
  /**
   * `measured` is a flat-out step, which is not judged. `too-low` missed only thresholds that ask for more traffic.
   * `broke` failed under its load. `failed` and `interrupted` say nothing of the load.
   */
  outcome: z.enum(['measured', 'held', 'too-low', 'missed', 'not-achieved', 'broke', 'failed', 'interrupted']),
  /** Why it did not hold, as sentences. */
  reason: z.string().nullable(),
  generatorLimited: z.boolean(),
  /** Whether or not its load was achieved. Absent where it was not judged. */
  thresholdsMet: z.boolean().optional(),
  senders: figure,
  /** The mean of the senders, and the least. */
  achievedGbps: figure,
  slowestGbps: figure,
  /** By result, such as `p99`, of the record's `latencyPatternId`. */
  latenciesNs: z.record(z.string(), z.number()),
  ...innerRunFields,
});

const best = z.object({
  offeredLoadGbps: z.number(),
  achievedGbps: figure,
  /** Of all the senders together. */
  totalLoadGbps: figure,
  /** The last step in which it held, and how often it did. */
  step: z.number(),
  timesHeld: z.number(),
  timesMeasured: z.number(),
  /** The lowest load above it that did not hold. */
  missedAtGbps: figure,
  /** What stood in the way there. `unknown` is where every load held. */
  limit: z.enum(['threshold', 'path', 'generator', 'unknown']),
});

export const loadSearchSchema = z.object({
  ...studyOfRunsFields,
  criteria: criteriaSchema,
  /** The patterns whose load rises. */
  patternIds: z.array(z.number()).min(1),
  /** Whose latency is drawn: the pattern that a threshold names, or else the first that rises. */
  latencyPatternId: z.number(),
  /** The thresholds on that latency. */
  latencyLimits: z.array(z.object({ result: z.string(), limitNs: z.number() })),
  /** Null until the search has come to its end, and where nothing holds. */
  best: best.nullable(),
  steps: z.array(step),
});

export type LoadSearch = z.infer<typeof loadSearchSchema> & Labelled;
export type SearchStep = z.infer<typeof step>;
export type BestLoad = z.infer<typeof best>;
