// sizes.json: one test at several message sizes. Each size is a run of its own, inside this record's folder.

import * as z from 'zod';
import type { Finding } from './finding.ts';
import type { Probe } from './probes/probes.ts';
import type { Problem } from './problem.ts';
import type { Labelled, Standing } from './records.ts';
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

const having = <T>(fields: z.ZodRawShape): z.ZodType<T> => z.looseObject(fields) as unknown as z.ZodType<T>;

const row = z.object({
  sizeBytes: z.number().int().nonnegative(),
  outcome: z.enum(['pending', 'passed', 'failed', 'interrupted']),
  ...figures.shape,
  /** Aliases, where a shape has more than one flow. The partner is given if it has only one, and so may be the cause. */
  slowestAdapter: z.string().optional(),
  slowestPartner: z.string().optional(),
  /** The adapters that stand apart, or are on a flow that does. */
  apart: z.array(z.string()).optional(),
  /** Of its latest run, from the record's folder. */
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

export const sizeSweepSchema = z.object({
  verbslabVersion: z.string(),
  id: z.string(),
  test: z.enum(sizeTests),
  name: z.string(),
  /** What is the same at every size. */
  description: z.string(),
  tags: z.array(z.string()),
  target: z.string(),
  seed: z.number(),
  probes: z.array(having<Probe>({})),
  criteria: criteriaSchema.nullable(),
  outcome: z.enum(['running', 'passed', 'failed', 'interrupted']),
  problems: z.array(having<Problem>({ kind: z.string(), message: z.string() })),
  startedAt: z.iso.datetime(),
  endedAt: z.iso.datetime().nullable(),
  leader: z.object({ hostname: z.string(), pid: z.number() }),
  hosts: z.array(z.string()),
  devices: z.array(z.string()),
  /** What the table's figures mean, each as a sentence. */
  notes: z.array(z.string()),
  sizes: z.array(row).min(1),
});

export type SizeSweep = z.infer<typeof sizeSweepSchema> & Labelled;
export type SizeRow = z.infer<typeof row>;
export type SizeFigures = z.infer<typeof figures>;
