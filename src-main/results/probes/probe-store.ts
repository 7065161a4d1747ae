// probes/ in a run's folder: a file for each probe, with its definition and then a line for each value.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { byName } from '../../../src-shared/common/many-hosts.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import type { Probe, ProbeRecord, ProbeValue } from '../../../src-shared/model/probes/probes.ts';
import { probeRecordSchema, probeSchema } from '../../experiment/probes/probe-schema.ts';
import type { RunEvent } from '../../leader/run-events.ts';
import { cannotRead, codeOf, damaged } from '../../storage/files.ts';
import { jsonLine, readLineBatches, readLines } from '../../storage/stored-json.ts';
import type { FolderWriter } from '../record/folder-writer.ts';
import { runFiles } from '../run-folder.ts';

/** The number keeps apart names that differ only in case, and those that Windows reserves. */
function pathOf({ number, name }: ProbeRecord): string {
  return join(runFiles.probes, `${String(number).padStart(3, '0')}-${name}.ndjson`);
}

export function keepProbeEvent(writer: FolderWriter, event: RunEvent): void {
  if (event.type === 'probe-added') writer.append(pathOf(event.probe), jsonLine({ ...formats.probe, ...event.probe }));
  else if (event.type === 'probe-values') writer.append(pathOf(event.probe), event.values.map(jsonLine).join(''));
  else if (event.type === 'probe-removed') writer.append(pathOf(event.probe), jsonLine({ removedNs: event.timeNs }));
}

export type ProbeLine = ProbeValue | { removedNs: number };

export interface StoredProbe {
  probe: ProbeRecord;
  /** Its lines, many at a time. */
  batches: () => AsyncIterable<ProbeLine[]>;
}

function isWhole(line: ProbeLine): boolean {
  if ('removedNs' in line) return true;
  const { timeNs, spanNs, value } = line;
  return Number.isFinite(timeNs) && Number.isFinite(spanNs) && (value === null || Number.isFinite(value));
}

async function* batchesIn(path: string): AsyncGenerator<ProbeLine[]> {
  for await (const batch of readLineBatches(path, formats.probe)) {
    const lines = batch.filter((line) => !('format' in line)) as ProbeLine[];
    if (!lines.every(isWhole)) throw damaged(path, 'it has a line that is not a value');
    yield lines;
  }
}

/** In the order in which they were added. */
export async function* readStoredProbes(folder: string): AsyncGenerator<StoredProbe> {
  const parent = join(folder, runFiles.probes);
  const files = await readdir(parent).catch((error: unknown) =>
    codeOf(error) === 'ENOENT' ? [] : Promise.reject(cannotRead(parent, error)),
  );
  for (const file of files.filter((name) => /^\d+-.*\.ndjson$/.test(name)).sort(byName)) {
    const path = join(parent, file);
    for await (const first of readLines(path, formats.probe)) {
      const { data: probe } = probeRecordSchema.safeParse(first);
      if (!probe) throw damaged(path, 'it does not begin with a probe');
      yield { probe, batches: () => batchesIn(path) };
      break;
    }
  }
}

/** The probes that a run had from its start. */
export async function startingProbesOf(folder: string): Promise<Probe[]> {
  const probes: Probe[] = [];
  for await (const { probe } of readStoredProbes(folder)) if (probe.fromNs === 0) probes.push(probeSchema.parse(probe));
  return probes;
}
