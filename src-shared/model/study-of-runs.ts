// What the records of a size sweep and a search have in common. Each holds runs of its own, inside its folder.

import * as z from 'zod';
import type { Finding } from './finding.ts';
import type { Probe } from './probes/probes.ts';
import type { Problem } from './problem.ts';
import type { Standing } from './records.ts';

const having = <T>(fields: z.ZodRawShape): z.ZodType<T> => z.looseObject(fields) as unknown as z.ZodType<T>;

export const innerRunFields = {
  /** Of its latest run, from the record's folder. Null if it has had none. */
  runFolder: z
    .string()
    .regex(/^runs\/[\d-]+$/)
    .nullable(),
  /** These two are its run's. */
  standing: having<Standing>({ status: z.string(), text: z.string() }).nullable(),
  findings: z.array(
    having<Finding>({ subject: z.looseObject({}), message: z.string(), evidence: z.array(z.string()) }),
  ),
};

export const studyOfRunsFields = {
  verbslabVersion: z.string(),
  id: z.string(),
  name: z.string(),
  /** What is the same in every run. */
  description: z.string(),
  tags: z.array(z.string()),
  target: z.string(),
  seed: z.number(),
  probes: z.array(having<Probe>({})),
  /** `passed` is one that came to its end, whatever it found. */
  outcome: z.enum(['running', 'passed', 'failed', 'interrupted']),
  problems: z.array(having<Problem>({ kind: z.string(), message: z.string() })),
  startedAt: z.iso.datetime(),
  endedAt: z.iso.datetime().nullable(),
  leader: z.object({ hostname: z.string(), pid: z.number() }),
  hosts: z.array(z.string()),
  devices: z.array(z.string()),
  /** What was measured and what its figures mean, each as a sentence. */
  notes: z.array(z.string()),
};

export const isCutShort = ({ outcome }: { outcome: z.infer<typeof studyOfRunsFields.outcome> }): boolean =>
  outcome === 'failed' || outcome === 'interrupted';
