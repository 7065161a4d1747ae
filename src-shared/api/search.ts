// Searches for the highest load that holds. What all records share is in records.ts.

import { z } from 'zod';
import type { Standing } from '../model/records.ts';
import type { LoadSearch } from '../model/search.ts';
import type { Verdict } from '../model/verdict.ts';
import { call } from './define.ts';
import type { RecordLink } from './records.ts';
import { runRequest } from './runs.ts';

const record = z.object({ id: z.string().min(1) });

export interface OpenedSearch {
  search: LoadSearch;
  verdict: Verdict | null;
  standing: Standing;
  /** What it is doing, while this app runs it. */
  activity: string | null;
}

export const searchApi = {
  /** Answers as soon as there is a record. With no `patternIds`, the heaviest pattern's load rises. */
  start: call(
    runRequest
      .omit({ criteria: true })
      .extend({ thresholds: z.array(z.string()), patternIds: z.array(z.number().int()).optional() }),
  ).returns<RecordLink>(),
  open: call(record).returns<OpenedSearch>(),
  stop: call(record).returns(),
};
