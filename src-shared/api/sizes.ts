// Size sweeps. What all records share is in records.ts.

import { z } from 'zod';
import type { Standing } from '../model/records.ts';
import type { SizeSweep } from '../model/sizes.ts';
import type { Verdict } from '../model/verdict.ts';
import { call } from './define.ts';

const record = z.object({ id: z.string().min(1) });

export interface OpenedSizes {
  sweep: SizeSweep;
  verdict: Verdict | null;
  standing: Standing;
  /** What it is doing, while this app runs it. */
  activity: string | null;
}

export const sizesApi = {
  open: call(record).returns<OpenedSizes>(),
  stop: call(record).returns(),
};
