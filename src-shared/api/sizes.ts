// The tests that need no config, and the size sweeps that they make. What all records share is in records.ts.

import { z } from 'zod';
import { memoryName } from '../model/buffer-settings.ts';
import type { Standing } from '../model/records.ts';
import type { SizeSweep } from '../model/sizes.ts';
import type { Verdict } from '../model/verdict.ts';
import { collectiveNames } from '../rdma/traffic/collectives.ts';
import { type ShapePreview, shapeNames } from '../rdma/traffic/shapes.ts';
import { call } from './define.ts';
import { studyTarget } from './hosts.ts';
import type { RecordLink } from './records.ts';

const record = z.object({ id: z.string().min(1) });

const testRequest = z.object({
  test: z.enum(['bw', 'lat', ...collectiveNames]),
  /** As `-s` takes them. Empty text is the test's default. */
  sizes: z.string().max(10_000),
  /** A collective has its own. */
  shape: z.enum(shapeNames),
  memory: memoryName.optional(),
  target: studyTarget,
  timeNs: z.number().positive().optional(),
});

export type TestRequest = z.infer<typeof testRequest>;

export interface TestPreview {
  /** What is wrong, by the part of the request that it is wrong with. With any, the test cannot start. */
  mistakes: Partial<Record<keyof TestRequest, string>>;
  description: string;
  sizeCount: number;
  plannedNs: number;
  /** Hosts, or on one host its followers. The shape's numbers count into these. */
  ends: string[];
  shape: ShapePreview;
  /** Each host takes part with several adapters. */
  hasRails: boolean;
}

export interface OpenedSizes {
  sweep: SizeSweep;
  verdict: Verdict | null;
  standing: Standing;
  /** What it is doing, while this app runs it. */
  activity: string | null;
}

export const sizesApi = {
  preview: call(testRequest).returns<TestPreview>(),
  /** Answers as soon as there is a record: a run for one size, and a size sweep for several. */
  start: call(testRequest.extend({ tags: z.array(z.string().trim().min(1)) })).returns<RecordLink>(),
  open: call(record).returns<OpenedSizes>(),
  stop: call(record).returns(),
};
