// A problem as it is stored. Apart from its type, because a page must not load zod.
import * as z from 'zod';
import { type Problem, problemKinds } from './problem.ts';
import type { ProblemCode } from './problem-codes.ts';

export const problemSchema: z.ZodType<Problem> = z.looseObject({
  kind: z.enum(problemKinds).catch('internal'),
  code: z.custom<ProblemCode>((code) => typeof code === 'string').default('unstated'),
  message: z.string(),
  remedy: z.string().optional(),
  host: z.string().optional(),
});
