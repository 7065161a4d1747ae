import { z } from 'zod';
import type { Verdict } from '../campaigns/verdict.ts';
import type { Comparison } from '../runs/comparison.ts';
import type { Figure } from '../runs/figures.ts';
import type { ExplainedRange } from '../runs/time-range.ts';
import type { RunTimeline } from '../runs/timeline.ts';
import { call } from './define.ts';

/** As `runs.open` takes it. */
const id = z.string().min(1);

export const analysisApi = {
  timeline: call(z.object({ id })).returns<RunTimeline>(),
  /** Null for a run that has no stored seconds. */
  suggestRange: call(z.object({ id })).returns<ExplainedRange | null>(),
  range: call(z.object({ id, startNs: z.number(), endNs: z.number() })).returns<{
    range: ExplainedRange;
    figures: Figure[];
  }>(),
  compare: call(z.object({ a: id, b: id })).returns<Comparison>(),
  /** The latest, or null for a run that was never judged. */
  verdict: call(z.object({ id })).returns<Verdict | null>(),
};
