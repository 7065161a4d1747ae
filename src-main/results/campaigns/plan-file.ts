// plan.json: all that running a campaign takes, so that it needs none of the user's files again.

import { join } from 'node:path';
import * as z from 'zod';
import { hostSourceSchema, procedureSchema } from '../../../src-shared/model/campaigns/plan.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { targetSchema } from '../../../src-shared/model/target.ts';
import { criteriaSchema } from '../../../src-shared/model/verdict.ts';
import { probeSchema } from '../../experiment/probes/probe-schema.ts';
import { readJson, writeJson } from '../../storage/stored-json.ts';
import { runFiles } from '../run-folder.ts';

export const PLAN_FILE = 'plan.json';

/** Relative paths are from the campaign's folder. */
const planSchema = z.object({
  target: targetSchema,
  hostSupply: hostSourceSchema.nullable(),
  /** Of the first trial. Each further trial takes the next number. */
  seed: z.number().nullable(),
  /** Whether the runs are inside the campaign's folder. */
  holdsRuns: z.boolean(),
  procedures: z.array(procedureSchema),
  probes: z.array(probeSchema).default([]),
  criteria: criteriaSchema.nullable().default(null),
  combinations: z.array(
    z.object({
      procedure: z.number(),
      configFile: z.string().nullable(),
      groupSize: z.number(),
      takesAll: z.boolean().optional(),
    }),
  ),
});

/** In the folder of a run that is a campaign's point, so that the folder alone is enough to repeat it. */
const originSchema = z.object({
  campaignId: z.string(),
  point: z.number(),
  env: z.record(z.string(), z.string()),
  hasCommands: z.boolean(),
  /** It repeats that point, and is no part of the campaign. */
  isRepeat: z.boolean().optional(),
  /** Null for hosts that were acquired, and have been given back. */
  target: targetSchema.nullable(),
});

export type CampaignPlan = z.infer<typeof planSchema>;
export type PointOrigin = z.infer<typeof originSchema>;

export function writePlan(folder: string, plan: CampaignPlan): Promise<void> {
  return writeJson(join(folder, PLAN_FILE), formats.campaignPlan, plan);
}

export async function readPlan(folder: string): Promise<CampaignPlan> {
  const plan = await readJson(join(folder, PLAN_FILE), formats.campaignPlan, planSchema);
  if (!plan) throw inputError(`${folder} cannot be run: it has no ${PLAN_FILE}.`);
  return plan;
}

export function writeOrigin(runFolder: string, origin: PointOrigin): Promise<void> {
  return writeJson(join(runFolder, runFiles.origin), formats.campaignPoint, origin);
}

/** Null for a run that stands alone. */
export function readOrigin(runFolder: string): Promise<PointOrigin | null> {
  return readJson(join(runFolder, runFiles.origin), formats.campaignPoint, originSchema);
}
