// paths.ndjson: a check's paths, a line for each round. A path that comes again replaces the earlier one.
import * as z from 'zod';
import { type CheckPath, pathStates } from '../../../src-shared/model/fabric/check.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { damaged } from '../../storage/files.ts';
import { jsonLine, readLines } from '../../storage/stored-json.ts';

export const PATHS_FILE = 'paths.ndjson';

const [id, figure] = [z.int().min(0), z.number().nullable()];
const lineSchema = z.object({
  paths: z.array(z.tuple([id, id, z.enum(pathStates), figure, figure, figure, z.string().nullable()])),
});

export function pathsLine(paths: readonly CheckPath[]): string {
  const rows = paths.map((one) => [one.from, one.to, one.state, one.gbps, one.latencyNs, one.latencyP99Ns, one.error]);
  return jsonLine({ paths: rows });
}

/** With `memberId`, only that member's. */
export async function readPaths(file: string, memberCount: number, memberId?: number): Promise<CheckPath[]> {
  const paths = new Map<number, CheckPath>();
  for await (const line of readLines(file, formats.fabricPaths)) {
    if (!('paths' in line)) continue;
    const isWanted = (row: unknown): boolean =>
      memberId === undefined || !Array.isArray(row) || row[0] === memberId || row[1] === memberId;
    const rows = lineSchema.safeParse({ paths: Array.isArray(line.paths) && line.paths.filter(isWanted) }).data?.paths;
    if (!rows?.every(([from, to]) => Math.max(from, to) < memberCount))
      throw damaged(file, 'it holds something that is no path of this check');
    for (const [from, to, state, gbps, latencyNs, latencyP99Ns, error] of rows)
      paths.set(from * memberCount + to, { from, to, state, error, gbps, latencyNs, latencyP99Ns });
  }
  return [...paths.values()];
}
