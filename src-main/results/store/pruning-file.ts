// What the history remembers of having been pruned.

import { join } from 'node:path';
import * as z from 'zod';
import { formats } from '../../../src-shared/model/formats.ts';
import { readJson, writeJson } from '../../storage/stored-json.ts';
import { homeOf } from './folders.ts';

const schema = z.object({ completeSince: z.iso.datetime(), prunedAt: z.iso.datetime() });

export type Pruning = z.infer<typeof schema>;

export const pruningPath = (): string => join(homeOf('run'), 'pruned.json');

/** Null if it never was. */
export function readPruning(): Promise<Pruning | null> {
  return readJson(pruningPath(), formats.pruning, schema);
}

export function writePruning(pruning: Pruning): Promise<void> {
  return writeJson(pruningPath(), formats.pruning, pruning);
}
