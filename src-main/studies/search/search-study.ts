// The highest load at which thresholds hold, in one session, kept as one record: begun or resumed, and saved after each step.

import { randomInt } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { groupBy } from '../../../src-shared/common/collections.ts';
import { isError } from '../../../src-shared/model/experiment/diagnostic.ts';
import { inputError, type Problem } from '../../../src-shared/model/problem.ts';
import { isDisconnection } from '../../../src-shared/model/problem-codes.ts';
import { latencyFields } from '../../../src-shared/model/runs/figures.ts';
import type { LoadSearch, SearchStep } from '../../../src-shared/model/search.ts';
import { isCutShort } from '../../../src-shared/model/study-of-runs.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import type { Check, Criteria } from '../../../src-shared/model/verdict.ts';
import { ranLocally } from '../../../src-shared/presentation/run-facts.ts';
import { loadLabel } from '../../../src-shared/presentation/search-words.ts';
import { checkConfig } from '../../experiment/check-config.ts';
import { loadConfigFile } from '../../experiment/config-file.ts';
import { type Experiment, experimentText } from '../../experiment/experiment.ts';
import { followersWanted, onlyNamedIn } from '../../experiment/group.ts';
import { judgedOf } from '../../findings/subjects.ts';
import { parseThreshold } from '../../findings/threshold.ts';
import { MAX_SEED } from '../../results/record/recorded-run.ts';
import { runFiles } from '../../results/run-folder.ts';
import { readSearch, type StoredSearch, saveSearch } from '../../results/search/stored-search.ts';
import { claimOn, createFolder, newRecordId } from '../../results/store/folders.ts';
import { asSearchRecord } from '../../results/store/open-record.ts';
import { labelled, writeTarget } from '../../results/store/side-files.ts';
import { claim } from '../../storage/claims.ts';
import { judgeResult } from '../judge-result.ts';
import { begun, freeRunFolder, keptUpIn, linkOrWarn } from '../record-of-runs.ts';
import type { Conclusion, Planned, Study, StudyContext } from '../study.ts';
import { ask, inSession } from '../study.ts';
import { judgeStep } from './judge-step.ts';
import { atLoad, notesOn, overlapWarnings, rangeOf, risingIds } from './loads.ts';
import { bestLoadOf, type NextStep, nextStep } from './next-load.ts';

interface Configured {
  experiment: Experiment;
  /** Found before the search, such as in the experiment. */
  warnings: readonly Problem[];
  /** The config's own text, whose comments each step's run keeps. */
  source?: string;
}

export interface SearchRequest extends Configured, Pick<LoadSearch, 'probes'> {
  place: Target;
  name?: string;
  criteria: Criteria | null;
  /** Whose load rises. By default, the heaviest's. */
  patternIds?: readonly number[];
  tags: readonly string[];
  /** New or empty. By default, a new one in the history. */
  folder?: string;
  seed?: number;
}

/** A load that the checks refuse, such as bursts too close together, is beyond the generator. */
function unscheduled(next: NextStep, number: number, reason: string): SearchStep {
  const unmeasured = { senders: null, achievedGbps: null, slowestGbps: null, latenciesNs: {}, standing: null };
  return {
    number,
    ...next,
    outcome: 'not-achieved',
    reason,
    generatorLimited: true,
    ...unmeasured,
    findings: [],
    runFolder: null,
  };
}

/** A threshold in % that names no pattern has another limit for each, and is not drawn. */
function latencyLimitsIn({ latencyPatternId }: LoadSearch, checks: readonly Check[]): LoadSearch['latencyLimits'] {
  return [...groupBy(checks, ({ threshold }) => threshold).values()].flatMap(
    ([{ threshold, result, limit }, ...others]) => {
      const isDrawn =
        (parseThreshold(threshold).patternId ?? latencyPatternId) === latencyPatternId &&
        others.every((other) => other.limit === limit);
      return isDrawn && result in latencyFields && limit !== null ? { result, limitNs: limit } : [];
    },
  );
}

/** A threshold that names no pattern is about them all. */
function overlapIn(
  experiment: Experiment,
  { criteria, patternIds }: Pick<LoadSearch, 'criteria' | 'patternIds'>,
): Problem[] {
  const all = experiment.trafficPatterns.map(({ globalTrafficId }) => globalTrafficId);
  const judgedIds = criteria.thresholds.flatMap((text) => parseThreshold(text).patternId ?? all);
  return overlapWarnings(experiment, patternIds, judgedIds);
}

/** A step that a closed connection cut short is made once more, on a new login. */
async function* measureSteps(
  stored: StoredSearch,
  place: Target,
  given: Configured,
  { signal, tell }: StudyContext,
): Study<LoadSearch['outcome']> {
  const { folder, search } = stored;
  const { name, probes, seed, tags, target, patternIds, steps } = search;
  const range = rangeOf(given.experiment, patternIds);
  const tellStep = (activity: string): void =>
    tell({ type: 'step', step: { activity, done: steps.length, total: 0 }, search });
  const warnings = [...given.warnings, ...overlapIn(given.experiment, search)];
  let wasCutOff = false;
  for (let next = nextStep(steps, range); next; next = nextStep(steps, range)) {
    if (signal.aborted) return 'interrupted';
    const [number, gbps] = [steps.length + 1, next.offeredLoadGbps];
    const experiment = atLoad(given.experiment, patternIds, gbps);
    const refusal = checkConfig(experiment).find(isError);
    if (refusal) {
      if (!steps.some(({ purpose }) => purpose === 'bracket'))
        throw inputError(`Step ${number} cannot run. ${refusal.message}`);
      steps.push(unscheduled(next, number, refusal.message));
      continue;
    }
    const label = gbps === null ? 'flat out' : `at ${loadLabel(gbps)}`;
    tellStep(`Step ${number}: measuring ${label}`);
    const runFolder = freeRunFolder(folder, number);
    const { record } = yield* ask('run', {
      request: {
        experiment,
        warnings,
        source: given.source,
        seed: (seed + number) % (MAX_SEED + 1),
        tags,
        target,
        name: `${name}, ${label}`,
        folder: join(folder, runFolder),
        isListed: false,
        prepare: (made) => writeTarget(made, place),
      },
      study: () => ask('measure', { experiment, probes }),
    });
    const { result, checks, problem } = await judgeStep(search, experiment, record);
    steps.push({ number, ...next, ...result, runFolder });
    if (checks.length > 0) search.latencyLimits = latencyLimitsIn(search, checks);
    search.devices = [...new Set([...search.devices, ...record.devices])];
    if (!ranLocally(record)) search.hosts = [...new Set([...search.hosts, ...record.hosts.map((host) => host.name)])];
    tellStep(`Step ${number}: measured ${label}`);
    wasCutOff = !wasCutOff && record.problems[0] !== undefined && isDisconnection(record.problems[0]);
    if (!wasCutOff && (result.outcome === 'failed' || result.outcome === 'interrupted')) {
      search.problems = problem ? [problem] : record.problems;
      return result.outcome;
    }
    await saveSearch(stored);
  }
  search.best = bestLoadOf(steps);
  return 'passed';
}

async function* searchInto(
  stored: StoredSearch,
  place: Target,
  given: Configured,
  context: StudyContext,
): Study<Conclusion<'search'>> {
  const { folder, search } = stored;
  const { experiment } = given;
  const needs = {
    place,
    groupSize: followersWanted(experiment, place),
    only: onlyNamedIn(experiment),
    purpose: 'a load search',
  };
  context.tell({ type: 'opened', record: { kind: 'search', id: search.id, folder } });
  const work = inSession(needs, measureSteps(stored, place, given, context));
  yield* keptUpIn({ kind: 'search', folder, record: search, save: () => saveSearch(stored) }, work);
  const record = asSearchRecord({ folder, search: await labelled(folder, search) });
  const verdict = await judgeResult(folder, await judgedOf(record), search.criteria, context.tell);
  return { record, verdict, problems: search.problems };
}

/** Throws an 'input' ProblemError for what cannot be searched. */
export function searchStudy({
  place,
  experiment,
  warnings,
  source,
  criteria,
  ...request
}: SearchRequest): Planned<Conclusion<'search'>> {
  if (!criteria)
    throw inputError(
      'A search needs a threshold to hold.',
      `Give one such as --threshold 'p99<=20us'.`,
      'threshold-needed',
    );
  const victims = criteria.thresholds
    .map(parseThreshold)
    .flatMap(({ result, patternId }) => (result in latencyFields && patternId !== null ? patternId : []));
  const patternIds = risingIds(experiment, request.patternIds ?? [], victims);
  // For its refusal, before there is a record.
  overlapIn(experiment, { criteria, patternIds });
  return async function* (context) {
    const now = new Date();
    const { name = '', probes, seed = randomInt(MAX_SEED + 1) } = request;
    const search: LoadSearch = {
      id: newRecordId(now),
      name,
      description: experiment.description,
      tags: [...new Set(request.tags)],
      target: place.description,
      seed,
      probes,
      criteria,
      patternIds,
      latencyPatternId: [...victims, ...patternIds][0] ?? 0,
      latencyLimits: [],
      startedAt: now.toISOString(),
      ...begun(),
      hosts: [],
      devices: [],
      notes: notesOn(experiment, patternIds),
      best: null,
      steps: [],
    };
    const folder = await createFolder('search', { id: search.id, out: request.folder }, async (first) => {
      await writeFile(join(first, runFiles.config), experimentText(experiment));
      if (source !== undefined) await writeFile(join(first, runFiles.source), source);
      await writeTarget(first, place);
      await saveSearch({ folder: first, search });
    });
    await linkOrWarn({ kind: 'search', id: search.id, folder }, context.tell);
    return yield* searchInto({ folder, search }, place, { experiment, warnings, source }, context);
  };
}

/** The experiment as the search was given it. */
export async function storedExperimentOf(folder: string, experimentTimeNs?: number): Promise<Configured> {
  const { config, warnings } = await loadConfigFile(join(folder, runFiles.config), { experimentTimeNs });
  const path = join(folder, runFiles.source);
  return { experiment: config, warnings, source: existsSync(path) ? await readFile(path, 'utf8') : undefined };
}

/** It keeps the steps that were made, and goes on from them. */
export function resumedSearchStudy(folder: string, place: Target): Planned<Conclusion<'search'>> {
  return async function* (context) {
    const held = await claim(claimOn('search', await readSearch(folder)));
    try {
      const earlier = await readSearch(folder);
      if (!isCutShort(earlier))
        throw inputError(
          `${earlier.id} ${earlier.outcome === 'running' ? 'is running' : 'came to its end, so there is nothing to resume'}.`,
        );
      const given = await storedExperimentOf(folder);
      const stored = { folder, search: { ...earlier, ...begun(), best: null } };
      await saveSearch(stored);
      return yield* searchInto(stored, place, given, context);
    } finally {
      await held.release();
    }
  };
}
