import { z } from 'zod';
import { bufferSettings } from '../model/buffer-settings.ts';
import {
  type CheckHeading,
  type CheckPath,
  type CheckProgress,
  checkExportFormats,
  type FabricCheck,
  MOST_OVERSUBSCRIPTION,
} from '../model/fabric/check.ts';
import type { Problem } from '../model/problem.ts';
import type { Labelled, Standing } from '../model/records.ts';
import type { Verdict } from '../model/verdict.ts';
import { call, download, event, noArgs } from './define.ts';
import { studyTarget } from './hosts.ts';

const id = z.string().min(1);

export const fabricApi = {
  /** One at a time. Returns the check's id. */
  start: call(
    z.object({
      target: studyTarget,
      quick: z.boolean(),
      buffers: bufferSettings.optional(),
      timeNs: z.number().max(60e9),
      oversubscription: z.number().min(1).max(MOST_OVERSUBSCRIPTION).optional(),
    }),
  ).returns<string>(),
  stop: call(noArgs).returns(),
  /** The newest first. `runningId` is the check that this app is running. */
  list: call(noArgs).returns<{
    checks: (CheckHeading & Labelled & { standing: Standing })[];
    unreadable: Problem[];
    runningId: string | null;
  }>(),
  listChanged: event<null>(),
  /** `progress` is null unless it is running. A large check comes with `pathsApart`, and without its paths. */
  open: call(z.object({ id })).returns<{
    check: FabricCheck;
    thresholds: Verdict | null;
    standing: Standing;
    progress: CheckProgress | null;
  }>(),
  /** Those to and from one member. */
  paths: call(z.object({ id, memberId: z.int().min(0) })).returns<CheckPath[]>(),
  checkChanged: event<{ id: string }>(),
  export: download(z.object({ id, format: z.enum(checkExportFormats) })),
};
