// Thresholds, and whether results met them. Within one format version, fields are only ever added.
import * as z from 'zod';
import { probeUnits } from './probes/probes.ts';
import { isResultName, type ResultName } from './runs/figures.ts';
import { latencyMeasure } from './runs/record.ts';

const probeOrigin = z.object({ metric: z.string(), unit: z.enum(probeUnits) }).optional();
const resultName = z.custom<ResultName>(isResultName);

const figure = z.object({
  result: resultName,
  patternId: z.number().nullable(),
  measure: latencyMeasure.nullable(),
  probe: probeOrigin,
  value: z.number(),
  /** Of a mean over several trials. */
  uncertainty: z.object({ variance: z.number(), freedom: z.number() }).optional(),
});

/** A baseline's figures are copied in, so that pruning it later changes no verdict. */
export const criteriaSchema = z.object({
  /** As the user wrote them. */
  thresholds: z.array(z.string()),
  baseline: z
    .object({
      id: z.string(),
      /** The baseline is the campaign's own combinations with these values, and `references` is empty. */
      own: z.record(z.string(), z.string()).optional(),
      /** 0.1.0 did not write it, and of several patterns kept only the merged latency. */
      byPattern: z.boolean().optional(),
      devices: z.array(z.string()).default([]),
      /** A run has one, whose `values` is null and stands for every combination. */
      references: z.array(z.object({ values: z.string().nullable(), figures: z.array(figure) })),
    })
    .nullable(),
});

const check = z.object({
  /** The combination, and empty for a run. */
  subject: z.string(),
  threshold: z.string(),
  result: resultName,
  /** Only of one pattern's result, and of a probe's. */
  patternId: z.number().optional(),
  probe: probeOrigin,
  measure: latencyMeasure.nullable(),
  /** In the result's unit. `value` is what was held to `limit`: the worst trial's, or for a threshold in % their mean. Null was not measured. */
  value: z.number().nullable(),
  limit: z.number().nullable(),
  met: z.boolean(),
  /** Of a threshold in %: whether all of `interval` is on one side of the limit. */
  conclusive: z.boolean().optional(),
  /** About `value`, for the noise of both sides. A verdict's intervals hold together at 95%. Null without 2 trials a side. */
  interval: z.object({ low: z.number(), high: z.number() }).nullable().optional(),
  /** About how many on each side would make it conclusive. Null is over 1,000. */
  trialsNeeded: z.number().nullable().optional(),
  /** A campaign that was to be conclusive has neither met it nor missed it. */
  undecided: z.boolean().optional(),
  /** The finding as a sentence. */
  message: z.string(),
  /** Of a missed one, worst first: those whose own figure misses, or for a sum over followers the slowest. */
  missedBy: z
    .array(
      z.object({ alias: z.string(), host: z.string(), device: z.string().optional(), value: z.number().nullable() }),
    )
    .optional(),
});

export const verdictSchema = z.object({
  /** Of the record. */
  id: z.string(),
  name: z.string(),
  judgedAt: z.iso.datetime(),
  criteria: criteriaSchema,
  /** Why the record did not pass, if it did not. */
  failure: z.string().nullable(),
  /** Every check was met. */
  met: z.boolean(),
  checks: z.array(check),
});

export type Criteria = z.infer<typeof criteriaSchema>;
export type BaselineFigure = z.infer<typeof figure>;
export type Check = z.infer<typeof check>;
export type Verdict = z.infer<typeof verdictSchema>;
