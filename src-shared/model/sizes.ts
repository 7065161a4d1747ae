// sizes.json: one test at several message sizes. Each size is a run of its own, inside this record's folder.

import * as z from 'zod';
import type { Labelled } from './records.ts';
import { innerRunFields, studyOfRunsFields } from './study-of-runs.ts';
import { criteriaSchema } from './verdict.ts';

/** Each has its columns in `presentation/size-table.ts`, and its figures in `studies/sizes/figures.ts`. */
export const sizeTests = ['bw', 'lat', 'collective'] as const;

export type SizeTest = (typeof sizeTests)[number];

/** Absent where the size's test has no such figure, or did not pass. */
const figure = z.number().nullish();

const figures = z.object({
  operations: figure,
  gbps: figure,
  opsPerSecond: figure,
  /** Of the slowest sender, where there are several. */
  slowestGbps: figure,
  /** Of a collective, whose minNs, p50Ns, p99Ns and maxNs are the spread of that mean time. */
  timeNs: figure,
  algorithmGbps: figure,
  busGbps: figure,
  minNs: figure,
  meanNs: figure,
  p50Ns: figure,
  p99Ns: figure,
  p999Ns: figure,
  maxNs: figure,
});

const row = z.object({
  sizeBytes: z.number().int().nonnegative(),
  outcome: z.enum(['pending', 'passed', 'failed', 'interrupted']),
  ...figures.shape,
  /** Aliases, where a shape has more than one flow. The partner is given if it has only one, and so may be the cause. */
  slowestAdapter: z.string().optional(),
  slowestPartner: z.string().optional(),
  /** The adapters that stand apart, or are on a flow that does. */
  apart: z.array(z.string()).optional(),
  ...innerRunFields,
});

export const sizeSweepSchema = z.object({
  ...studyOfRunsFields,
  test: z.enum(sizeTests),
  criteria: criteriaSchema.nullable(),
  sizes: z.array(row).min(1),
});

export type SizeSweep = z.infer<typeof sizeSweepSchema> & Labelled;
export type SizeRow = z.infer<typeof row>;
export type SizeFigures = z.infer<typeof figures>;
