// One test at several sizes, in one session, kept as one record: begun or resumed, and saved after each size.

import { randomInt } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { inputError, type Problem } from '../../../src-shared/model/problem.ts';
import { isDisconnection } from '../../../src-shared/model/problem-codes.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import type { SizeRow, SizeSweep } from '../../../src-shared/model/sizes.ts';
import { isCutShort } from '../../../src-shared/model/study-of-runs.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import { ranLocally } from '../../../src-shared/presentation/run-facts.ts';
import { sizeLabel } from '../../../src-shared/presentation/size-table.ts';
import { standingOfRun } from '../../../src-shared/presentation/standing.ts';
import { loadConfigFile } from '../../experiment/config-file.ts';
import { type Experiment, experimentText } from '../../experiment/experiment.ts';
import { followersWanted } from '../../experiment/group.ts';
import type { ConfigOverrides } from '../../experiment/read-config.ts';
import { findingsOfRun } from '../../findings/findings.ts';
import { judgedOf } from '../../findings/subjects.ts';
import { MAX_SEED } from '../../results/record/recorded-run.ts';
import type { StoredSizes } from '../../results/sizes/stored-sizes.ts';
import { configFileOf, readSizes, saveSizes } from '../../results/sizes/stored-sizes.ts';
import { claimOn, createFolder, newRecordId } from '../../results/store/folders.ts';
import { asSizesRecord } from '../../results/store/open-record.ts';
import { labelled, readVerdict, writeTarget } from '../../results/store/side-files.ts';
import { claim } from '../../storage/claims.ts';
import { measureAndCompare } from '../gpu-comparison.ts';
import { judgeResult } from '../judge-result.ts';
import { begun, freeRunFolder, keptUpIn, linkOrWarn } from '../record-of-runs.ts';
import type { Conclusion, Planned, Study, StudyContext } from '../study.ts';
import { ask, inSession } from '../study.ts';
import { adaptersOfSize, sizeReaders } from './figures.ts';

export interface SizedExperiment {
  sizeBytes: number;
  experiment: Experiment;
  /** Found before the run, such as in the experiment. */
  warnings: readonly Problem[];
}

export interface SizesRequest extends Pick<SizeSweep, 'test' | 'name' | 'description' | 'probes' | 'criteria'> {
  place: Target;
  /** In the order of running. No two have one size, and all need the same followers. */
  sizes: readonly SizedExperiment[];
  tags: readonly string[];
  /** New or empty. By default, a new one in the history. */
  folder?: string;
  seed?: number;
}

function pendingRow(sizeBytes: number): SizeRow {
  return { sizeBytes, outcome: 'pending', runFolder: null, standing: null, findings: [] };
}

function addRun(sweep: SizeSweep, sizeBytes: number, runFolder: string, run: RunRecord): void {
  const outcome = run.outcome === 'running' ? 'interrupted' : run.outcome;
  const { figures, notes } = outcome === 'passed' ? sizeReaders[sweep.test](run) : { figures: {}, notes: [] };
  const [standing, findings] = [standingOfRun(run), findingsOfRun(run)];
  const adapters = outcome === 'passed' ? adaptersOfSize(run) : {};
  const row: SizeRow = { sizeBytes, outcome, ...figures, ...adapters, runFolder, standing, findings };
  const hosts = ranLocally(run) ? [] : run.hosts.map(({ name }) => name);
  sweep.sizes = sweep.sizes.map((one) => (one.sizeBytes === sizeBytes ? row : one));
  sweep.notes = [...new Set([...sweep.notes, ...notes])];
  sweep.devices = [...new Set([...sweep.devices, ...run.devices])];
  sweep.hosts = [...new Set([...sweep.hosts, ...hosts])];
  sweep.problems = run.problems;
}

/**
 * It stops at the first size that does not pass, since what broke that one would mostly break the rest.
 * One that a closed connection cut short gets a second run, on a new login.
 */
async function* measureEach(
  stored: StoredSizes,
  place: Target,
  sizes: readonly SizedExperiment[],
  { signal, tell }: StudyContext,
): Study<SizeSweep['outcome']> {
  const { folder, sweep } = stored;
  const { name, probes, seed, tags, target } = sweep;
  const largestBytes = Math.max(...sweep.sizes.map(({ sizeBytes }) => sizeBytes));
  const tellStep = (activity: string): void => {
    const done = sweep.sizes.filter(({ outcome }) => outcome === 'passed').length;
    tell({ type: 'step', step: { activity, done, total: sweep.sizes.length }, sweep });
  };
  const left = [...sizes];
  let repeated: SizedExperiment | undefined;
  for (let size = left.shift(); size; size = left.shift()) {
    const { sizeBytes, experiment, warnings } = size;
    if (signal.aborted) return 'interrupted';
    const [label, runFolder] = [sizeLabel(sizeBytes), freeRunFolder(folder, sizeBytes)];
    tellStep(`Measuring ${label}`);
    const { record } = yield* ask('run', {
      request: {
        experiment,
        warnings,
        seed,
        tags,
        target,
        name: `${name}, ${label}`,
        folder: join(folder, runFolder),
        isListed: false,
        prepare: (made) => writeTarget(made, place),
      },
      study: (run) =>
        sizeBytes === largestBytes
          ? measureAndCompare({ experiment, probes }, run)
          : ask('measure', { experiment, probes }),
    });
    addRun(sweep, sizeBytes, runFolder, record);
    tellStep(`Measured ${label}`);
    if (size !== repeated && record.problems[0] && isDisconnection(record.problems[0])) {
      repeated = size;
      left.unshift(size);
    } else if (record.outcome !== 'passed') return record.outcome;
    await saveSizes(stored);
  }
  return 'passed';
}

async function* sweepInto(
  stored: StoredSizes,
  place: Target,
  sizes: readonly SizedExperiment[],
  context: StudyContext,
): Study<Conclusion<'sizes'>> {
  const { folder, sweep } = stored;
  context.tell({ type: 'opened', record: { kind: 'sizes', id: sweep.id, folder } });
  const needs = { place, groupSize: sizes[0] && followersWanted(sizes[0].experiment, place), purpose: 'another run' };
  const work = inSession(needs, measureEach(stored, place, sizes, context));
  yield* keptUpIn({ kind: 'sizes', folder, record: sweep, save: () => saveSizes(stored) }, work);
  const record = asSizesRecord({ folder, sweep: await labelled(folder, sweep) });
  // A verdict that was given while it was unfinished must not stand for the whole.
  const criteria = sweep.criteria ?? (await readVerdict(folder))?.criteria;
  const verdict = criteria ? await judgeResult(folder, await judgedOf(record), criteria, context.tell) : null;
  return { record, verdict, problems: sweep.problems };
}

export function sizesStudy({ place, sizes, folder: out, ...request }: SizesRequest): Planned<Conclusion<'sizes'>> {
  return async function* (context) {
    const now = new Date();
    const { test, name, description, probes, criteria, seed = randomInt(MAX_SEED + 1) } = request;
    const sweep: SizeSweep = {
      id: newRecordId(now),
      test,
      name,
      description,
      tags: [...new Set(request.tags)],
      target: place.description,
      seed,
      probes,
      criteria,
      startedAt: now.toISOString(),
      ...begun(),
      hosts: [],
      devices: [],
      notes: [],
      sizes: sizes.map(({ sizeBytes }) => pendingRow(sizeBytes)),
    };
    const folder = await createFolder('sizes', { id: sweep.id, out }, async (first) => {
      for (const { sizeBytes, experiment } of sizes) {
        const path = join(first, configFileOf(sizeBytes));
        await mkdir(dirname(path), { recursive: true });
        await writeFile(path, experimentText(experiment));
      }
      await writeTarget(first, place);
      await saveSizes({ folder: first, sweep });
    });
    await linkOrWarn({ kind: 'sizes', id: sweep.id, folder }, context.tell);
    return yield* sweepInto({ folder, sweep }, place, sizes, context);
  };
}

/** The experiments of these sizes, from a sweep's folder. */
export function storedSizes(
  folder: string,
  rows: readonly SizeRow[],
  overrides: ConfigOverrides = {},
): Promise<SizedExperiment[]> {
  return Promise.all(
    rows.map(async ({ sizeBytes }) => {
      const { config, warnings } = await loadConfigFile(join(folder, configFileOf(sizeBytes)), overrides);
      return { sizeBytes, experiment: config, warnings };
    }),
  );
}

/** It keeps the sizes that passed, and measures the others. */
export function resumedSizesStudy(folder: string, place: Target): Planned<Conclusion<'sizes'>> {
  return async function* (context) {
    const held = await claim(claimOn('sizes', await readSizes(folder)));
    try {
      const earlier = await readSizes(folder);
      if (!isCutShort(earlier))
        throw inputError(`${earlier.id} ${earlier.outcome === 'running' ? 'is running' : 'has no size left to run'}.`);
      const left = earlier.sizes.filter(({ outcome }) => outcome !== 'passed');
      const sizes = await storedSizes(folder, left);
      const rows = earlier.sizes.map((row) => (left.includes(row) ? pendingRow(row.sizeBytes) : row));
      const stored = { folder, sweep: { ...earlier, ...begun(), sizes: rows } };
      await saveSizes(stored);
      return yield* sweepInto(stored, place, sizes, context);
    } finally {
      await held.release();
    }
  };
}
