// A collective's figures in run.json. Bandwidths are as nccl-tests defines them, and are those of one adapter.
import * as z from 'zod';
import { collectiveNames } from '../../rdma/traffic/collectives.ts';
import type { Finding } from '../finding.ts';

const figures = z.object({
  ranks: z.number(),
  iterations: z.number(),
  /** The mean of one collective, over iterations and ranks. The next four are its spread over them. */
  timeNs: z.number(),
  minNs: z.number(),
  p50Ns: z.number(),
  p99Ns: z.number(),
  maxNs: z.number(),
  algorithmGbps: z.number(),
  busGbps: z.number(),
});

const rail = z.object({
  /** Null on a device that has no rails. */
  rail: z.number().nullable(),
  /** In the order of their ranks. */
  followerIds: z.array(z.number()),
  /** Null, like the next, unless every rank finished. */
  figures: figures.nullable(),
  /** By rank: how long it had nothing to send in a mean iteration, because the step before had not arrived. */
  waitedNs: z.array(z.number()).nullable(),
});

export const collectiveSchema = z.object({
  operation: z.enum(collectiveNames),
  sizeBytes: z.number(),
  rails: z.array(rail),
  /** Those of the rail with the lowest bus bandwidth. Null unless every rail has its own. */
  figures: figures.nullable(),
  /** Those that were compared byte by byte inside the window, over all ranks. */
  validatedChunks: z.number().nullable(),
  findings: z.array(z.looseObject({ code: z.string(), message: z.string() }) as unknown as z.ZodType<Finding>),
});

export type CollectiveRecord = z.infer<typeof collectiveSchema>;
export type CollectiveRail = z.infer<typeof rail>;
export type CollectiveFigures = z.infer<typeof figures>;
