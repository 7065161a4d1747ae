import { z } from 'zod';
import type { Comparison } from '../model/runs/comparison.ts';
import type { Figure } from '../model/runs/figures.ts';
import type { ExplainedRange } from '../model/runs/time-range.ts';
import type { RunTimeline } from '../model/runs/timeline.ts';
import type { Verdict } from '../model/verdict.ts';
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
