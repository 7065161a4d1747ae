// What the history remembers of having been pruned.
import { join } from 'node:path';
import * as z from 'zod';
import { readJson, writeJson } from '../campaigns/stored-json.ts';
import { runsFolder } from './run-folder.ts';

const FORMAT = { format: 'verbslab-pruning', version: 1 };
const schema = z.object({ completeSince: z.iso.datetime(), prunedAt: z.iso.datetime() });

export type Pruning = z.infer<typeof schema>;

export const pruningPath = (): string => join(runsFolder(), 'pruned.json');

/** Null if it never was. */
export function readPruning(): Promise<Pruning | null> {
  return readJson(pruningPath(), FORMAT, schema);
}

export function writePruning(pruning: Pruning): Promise<void> {
  return writeJson(pruningPath(), FORMAT, pruning);
}
