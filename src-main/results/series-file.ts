// series.ndjson: a header, then a line for each interval as it came.
import { join } from 'node:path';
import { formats } from '../../src-shared/model/formats.ts';
import { stageNames } from '../../src-shared/model/runs/live-series.ts';
import { operationNames } from '../../src-shared/rdma/traffic/operations.ts';
import { type Interval, Opcode, Stage } from '../../src-shared/wire/generated/messages.ts';
import { damaged } from '../storage/files.ts';
import { jsonLine, readLineBatches } from '../storage/stored-json.ts';
import { runFiles } from './run-folder.ts';

export interface FollowerInterval {
  followerId: number;
  interval: Interval;
}

interface SeriesLine extends Omit<Interval, 'stage' | 'tallies'> {
  followerId: number;
  stage: string;
  tallies: (Omit<Interval['tallies'][number], 'op'> & { operation: string })[];
}

const stages = new Map<string, Stage>(Object.values(Stage).map((stage) => [stageNames[stage], stage]));
const ops = new Map(Object.values(Opcode).map((op) => [operationNames[op], op]));

export function seriesLine(followerId: number, { stage, tallies, ...rest }: Interval): string {
  const named = tallies.map(({ op, ...tally }) => ({ operation: operationNames[op], ...tally }));
  return jsonLine({ followerId, stage: stageNames[stage], ...rest, tallies: named } satisfies SeriesLine);
}

function intervalOf(path: string, line: SeriesLine): FollowerInterval {
  // Each field by name, since a rest pattern costs several times as much and a day has millions of lines.
  const { followerId, patternId, index, startNs, lengthNs, outstanding, errors } = line;
  if (!Array.isArray(line.tallies) || !Number.isFinite(startNs + lengthNs)) {
    throw damaged(path, 'it has a line that is not an interval');
  }
  const stage = stages.get(line.stage) ?? Stage.STAGE_UNKNOWN;
  const tallies = line.tallies.map(({ operation, sizeBytes, operations, latency }) => ({
    op: ops.get(operation) ?? Opcode.RDMA_OP_UNKNOWN,
    sizeBytes,
    operations,
    latency,
  }));
  return { followerId, interval: { patternId, stage, index, startNs, lengthNs, tallies, outstanding, errors } };
}

export async function* readIntervalBatches(folder: string): AsyncGenerator<FollowerInterval[]> {
  const path = join(folder, runFiles.series);
  for await (const lines of readLineBatches(path, formats.series))
    yield lines.filter((line) => !('format' in line)).map((line) => intervalOf(path, line as SeriesLine));
}

export async function* readIntervals(folder: string): AsyncGenerator<FollowerInterval> {
  for await (const batch of readIntervalBatches(folder)) yield* batch;
}
