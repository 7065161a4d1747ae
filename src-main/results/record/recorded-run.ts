import { randomInt } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { messageOf, type Problem, problemsOf } from '../../../src-shared/model/problem.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { VERSION } from '../../../src-shared/model/version.ts';
import { type Experiment, experimentText } from '../../experiment/experiment.ts';
import type { RunEnding, RunEvent } from '../../leader/run-events.ts';
import { writeRecord } from '../record-file.ts';
import { runFiles } from '../run-folder.ts';
import { createFolder, linkFolder, newRecordId } from '../store/folders.ts';
import { RecordBuilder } from './record-builder.ts';
import { Recorder } from './recorder.ts';

export const MAX_SEED = 2 ** 32 - 1;

export interface RecordingRequest {
  experiment: Experiment;
  /** The run's folder itself, new or empty. By default, a new one in the history. */
  folder?: string;
  /** False for a run inside another record's folder, which has no line of its own in the history. */
  isListed?: boolean;
  /** The experiment's name, such as its file's. */
  name?: string;
  /** The text that the experiment was read from, which is kept for its comments. */
  source?: string;
  /** By default, the config's. */
  description?: string;
  tags: readonly string[];
  /** `local`, or the hosts as the user named them. */
  target: string;
  /** By default, a random one. */
  seed?: number;
  /** Found before the run, such as in the config. */
  warnings: readonly Problem[];
  /** Writes whatever else the folder must have before it appears. */
  prepare?(folder: string): Promise<void>;
  /** Called once the folder is there, before any event. */
  onOpened?(run: { id: string; folder: string }): void;
  onEvent?(event: RunEvent): void;
}

export interface RunContext {
  id: string;
  folder: string;
  seed: number;
  onEvent: (event: RunEvent) => void;
  /** Aborts if the folder cannot be written. */
  signal: AbortSignal;
}

export interface RecordedRun {
  folder: string;
  record: RunRecord;
}

function endingAfter(error: unknown): RunEnding {
  const problems = [...problemsOf(error)];
  const interrupted = problems.some(({ kind }) => kind === 'interrupted');
  return { outcome: interrupted ? 'interrupted' : 'failed', problems, burstTimes: {} };
}

/**
 * Keeps whatever `perform` does as one run, also if it fails or rejects. Rejects only if
 * the folder cannot be had, and then before `perform` is called.
 */
export async function recordRun(
  request: RecordingRequest,
  perform: (context: RunContext) => Promise<RunEnding>,
): Promise<RecordedRun> {
  const {
    experiment,
    target,
    name = '',
    description = experiment.description,
    seed = randomInt(MAX_SEED + 1),
  } = request;
  const now = new Date();
  const id = newRecordId(now);
  const configText = experimentText(experiment);
  const facts = { id, name, description, tags: [...new Set(request.tags)], target, seed };
  const origin = {
    verbslabVersion: VERSION,
    startedAt: now.toISOString(),
    leader: { hostname: hostname(), pid: process.pid },
  };
  const builder = new RecordBuilder({ ...facts, ...origin }, experiment, configText);
  const folder = await createFolder('run', { id, out: request.folder }, async (first) => {
    await writeFile(join(first, runFiles.config), configText);
    if (request.source !== undefined) await writeFile(join(first, runFiles.source), request.source);
    await request.prepare?.(first);
    await writeRecord(first, builder.outline());
  });
  const recorder = new Recorder(folder, experiment, builder);
  const onEvent = (event: RunEvent) => {
    recorder.add(event);
    request.onEvent?.(event);
  };

  let ending: RunEnding;
  try {
    await recorder.flushed();
    request.onOpened?.({ id, folder });
    for (const warning of request.warnings) onEvent({ type: 'warning', warning });
    const linking = request.isListed === false ? undefined : linkFolder('run', id, folder);
    await linking?.catch((error: unknown) => {
      const message = `This run is not in the history, which could not be written: ${messageOf(error)}.`;
      onEvent({ type: 'warning', warning: { kind: 'resources', code: 'not-in-history', message } });
    });
    ending = recorder.signal.aborted
      ? { outcome: 'failed', problems: [], burstTimes: {} }
      : await perform({ id, folder, seed, onEvent, signal: recorder.signal });
  } catch (error) {
    ending = endingAfter(error);
  }
  return { folder, record: await recorder.finish(ending) };
}
