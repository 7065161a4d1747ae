// search.json: the highest load at which thresholds hold. Each step is a run of its own, inside this record's folder.

import * as z from 'zod';
import type { Finding } from './finding.ts';
import type { Probe } from './probes/probes.ts';
import type { Problem } from './problem.ts';
import type { Labelled, Standing } from './records.ts';
import { criteriaSchema } from './verdict.ts';

const figure = z.number().nullable();
const having = <T>(fields: z.ZodRawShape): z.ZodType<T> => z.looseObject(fields) as unknown as z.ZodType<T>;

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
  /** From the record's folder. Null if the load could not even be scheduled. */
  runFolder: z
    .string()
    .regex(/^runs\/[\d-]+$/)
    .nullable(),
  /** These two are its run's. */
  standing: having<Standing>({ status: z.string(), text: z.string() }).nullable(),
  findings: z.array(
    having<Finding>({ subject: z.looseObject({}), message: z.string(), evidence: z.array(z.string()) }),
  ),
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
  verbslabVersion: z.string(),
  id: z.string(),
  name: z.string(),
  description: z.string(),
  tags: z.array(z.string()),
  target: z.string(),
  seed: z.number(),
  probes: z.array(having<Probe>({})),
  criteria: criteriaSchema,
  /** The patterns whose load rises. */
  patternIds: z.array(z.number()).min(1),
  /** Whose latency is drawn: the pattern that a threshold names, or else the first that rises. */
  latencyPatternId: z.number(),
  /** The thresholds on that latency. */
  latencyLimits: z.array(z.object({ result: z.string(), limitNs: z.number() })),
  /** `passed` is a search that came to its end, whatever it found. */
  outcome: z.enum(['running', 'passed', 'failed', 'interrupted']),
  problems: z.array(having<Problem>({ kind: z.string(), message: z.string() })),
  startedAt: z.iso.datetime(),
  endedAt: z.iso.datetime().nullable(),
  leader: z.object({ hostname: z.string(), pid: z.number() }),
  hosts: z.array(z.string()),
  devices: z.array(z.string()),
  /** What was varied and what was kept, each as a sentence. */
  notes: z.array(z.string()),
  /** Null until the search has come to its end, and where nothing holds. */
  best: best.nullable(),
  steps: z.array(step),
});

export type LoadSearch = z.infer<typeof loadSearchSchema> & Labelled;
export type SearchStep = z.infer<typeof step>;
export type BestLoad = z.infer<typeof best>;
