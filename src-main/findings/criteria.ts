// Everything about thresholds that can be refused before anything runs.

import { listSome } from '../../src-shared/common/many-hosts.ts';
import type { CampaignPoint } from '../../src-shared/model/campaigns/record.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import { recordNouns } from '../../src-shared/model/records.ts';
import { choiceName, choicesOf, isChoice, kindOf } from '../../src-shared/model/runs/figures.ts';
import type { Criteria } from '../../src-shared/model/verdict.ts';
import { isWhere } from '../../src-shared/presentation/campaign-plot.ts';
import type { Experiment } from '../../src-shared/wire/generated/messages.ts';
import type { Expansion } from '../experiment/expand/expansion.ts';
import { storedExperiment } from '../experiment/experiment.ts';
import { observedMeans } from '../results/analysis/differences.ts';
import { campaignResults } from '../results/campaigns/campaign-results.ts';
import { valuesKey } from '../results/campaigns/compare-campaigns.ts';
import { figuresOfPath } from '../results/fabric/compare-checks.ts';
import { combinationOf } from '../results/sizes/stored-sizes.ts';
import type { StoredRecord } from '../results/store/open-record.ts';
import { openRecord } from '../results/store/open-record.ts';
import type { Candidate, Judged } from './subjects.ts';
import { judgedOf } from './subjects.ts';
import { checkThresholdCount, parseThreshold, type Threshold } from './threshold.ts';

type Baseline = NonNullable<Criteria['baseline']>;
type Values = Pick<CampaignPoint, 'values'>;

export interface CriteriaRequest {
  thresholds?: readonly string[];
  /** A record, as `openRecord` takes it. */
  baseline?: string;
}

async function baselineOf(reference: string, candidates: readonly Candidate[]): Promise<Baseline> {
  const record = await openRecord(reference);
  if (record.kind !== 'campaign') {
    const { id, failure, subjects } = await judgedOf(record);
    const why = record.kind === 'run' ? `its outcome is "${record.run.record.outcome}"` : `it is not whole: ${failure}`;
    if (failure !== null) throw inputError(`The ${recordNouns[record.kind]} ${id} cannot be a baseline, since ${why}.`);
    const references = subjects.map((subject) => ({
      values: valuesKey(subject) || null,
      figures: observedMeans(subject.samples.flatMap(({ figures }) => figures)).map((figure) => ({
        ...kindOf(figure),
        value: figure.value,
      })),
    }));
    return { id, devices: [...new Set(subjects.flatMap(({ devices }) => devices))], references };
  }
  const { id, devices, combinations } = await campaignResults(record.campaign);
  // A lone combination stands for all, as a run does, unless one of them gives its parameters other values.
  const agrees = ({ values: own }: Values): boolean =>
    candidates.every(({ values }) =>
      Object.entries(own).every(([name, { text }]) => (values[name]?.text ?? text) === text),
    );
  const references = combinations.map((one) => ({
    values: combinations.length === 1 && agrees(one) ? null : valuesKey(one),
    figures: one.estimates.map((estimate) => ({ ...kindOf(estimate), value: estimate.mean })),
  }));
  return { id, devices, references };
}

export function referenceFor(
  { references }: Baseline,
  combination: Values,
): Baseline['references'][number] | undefined {
  const key = valuesKey(combination);
  return references.find(({ values }) => values === null || values === key);
}

function checkApplies({ text, where, patternId }: Threshold, candidates: readonly Candidate[]): void {
  const chosen = candidates.filter((candidate) => isWhere(candidate, where));
  if (chosen.length === 0) {
    const known = listSome(candidates.flatMap((one) => valuesKey(one) || []).map((key) => `"${key}"`));
    const remedy = known ? `The combinations are ${known}.` : '"where" is for the parameters of a campaign.';
    throw inputError(`The threshold "${text}" applies to nothing.`, remedy);
  }
  if (patternId === null) return;
  const patternIds = chosen.map((one) => one.patternIds?.()).find((ids) => ids && !ids.includes(patternId));
  if (!patternIds) return;
  const known = listSome(patternIds.map(String), 12) || 'none';
  throw inputError(
    `The threshold "${text}" names pattern ${patternId}, which is not there.`,
    `The patterns are: ${known}.`,
  );
}

/** The baseline, cut down to the figures that these thresholds need of it. */
function neededOf(baseline: Baseline, relative: readonly Threshold[], candidates: readonly Candidate[]): Baseline {
  const needed = new Set<Baseline['references'][number]>();
  for (const candidate of candidates) {
    const reference = referenceFor(baseline, candidate);
    const key = valuesKey(candidate);
    for (const threshold of relative.filter(({ where }) => isWhere(candidate, where))) {
      if (!reference) {
        const why = key ? `has no combination "${key}"` : 'has several combinations, and one run is held against one';
        throw inputError(`The baseline ${baseline.id} ${why}.`);
      }
      const [first = threshold] = choicesOf(threshold, reference.figures);
      if (!reference.figures.some((figure) => isChoice(figure, first))) {
        throw inputError(
          `The baseline ${baseline.id} did not measure ${choiceName(threshold)}${key && ` for ${key}`}.`,
        );
      }
      needed.add(reference);
    }
  }
  const references = [...needed].map(({ values, figures }) => ({
    values,
    figures: figures.filter((figure) =>
      relative.some((threshold) => choicesOf(threshold, figures).some((one) => isChoice(figure, one))),
    ),
  }));
  return { ...baseline, references };
}

/** Null where there are no thresholds. */
export async function criteriaFor(
  { thresholds: written = [], baseline }: CriteriaRequest,
  candidates: readonly Candidate[],
): Promise<Criteria | null> {
  const thresholds = [...new Set(written.map((text) => text.trim()))];
  checkThresholdCount(thresholds);
  const parsed = thresholds.map(parseThreshold);
  for (const threshold of parsed) checkApplies(threshold, candidates);
  const relative = parsed.filter(({ isRelative }) => isRelative);
  if (baseline === undefined) {
    if (relative[0])
      throw inputError(
        `The threshold "${relative[0].text}" is relative, and needs a baseline.`,
        'Name one with --baseline.',
        'baseline-needed',
      );
    return thresholds.length === 0 ? null : { thresholds, baseline: null };
  }
  if (relative.length === 0)
    throw inputError('A baseline needs a threshold in %.', `Add one such as 'throughput>=95%'.`);
  return { thresholds, baseline: neededOf(await baselineOf(baseline, candidates), relative, candidates) };
}

/** The file's thresholds and the request's both hold. The request's baseline replaces the file's. */
export function criteriaForCampaign(expansion: Expansion, request: CriteriaRequest): Promise<Criteria | null> {
  const thresholds = [...(expansion.thresholds ?? []), ...(request.thresholds ?? [])];
  const candidates = expansion.combinations.map(({ values, configText }) => ({
    values,
    patternIds: () => candidateOf(storedExperiment(configText ?? '')).patternIds?.() ?? [],
  }));
  return criteriaFor({ thresholds, baseline: request.baseline ?? expansion.baseline }, candidates);
}

/** For one combination, so that a run's verdict does not carry the baseline of all the others. */
export function criteriaAt({ thresholds, baseline }: Criteria, combination: Values): Criteria {
  const reference = baseline && referenceFor(baseline, combination);
  return { thresholds, baseline: reference ? { ...baseline, references: [reference] } : null };
}

export function candidateOf({ trafficPatterns }: Experiment): Candidate {
  return { values: {}, patternIds: () => trafficPatterns.map(({ globalTrafficId }) => globalTrafficId) };
}

/** For a size sweep, whose every size is held to them. */
export function criteriaForSizes(
  sizes: readonly { sizeBytes: number; experiment: Experiment }[],
  request: CriteriaRequest,
  isSweep = sizes.length > 1,
): Promise<Criteria | null> {
  const candidates = sizes.map(({ sizeBytes, experiment }) => ({
    ...candidateOf(experiment),
    // In bw and lat, one size is an ordinary run.
    ...(isSweep && combinationOf(sizeBytes)),
  }));
  return criteriaFor(request, candidates);
}

/** For a fabric check, whose every path is held to them. */
export async function criteriaForCheck(request: CriteriaRequest): Promise<Criteria | null> {
  const measured = figuresOfPath({ gbps: 1, latencyNs: 1, latencyP99Ns: 1 }).map(({ result }) => result);
  const other = request.thresholds?.map(parseThreshold).find(({ result }) => !measured.includes(result));
  if (other)
    throw inputError(`A fabric check does not measure ${other.result}.`, `Its paths have ${measured.join(', ')}.`);
  return criteriaFor(request, [{ values: {}, patternIds: () => [] }]);
}

/** For an acceptance, whose every adapter is held to them. */
export async function criteriaForAcceptance(request: CriteriaRequest): Promise<Criteria | null> {
  const other = request.thresholds
    ?.map(parseThreshold)
    .find(({ result }) => result !== 'throughput' && result !== 'p50');
  if (other)
    throw inputError(`An acceptance does not measure ${other.result}.`, 'Its adapters have throughput and p50.');
  return criteriaFor(request, [{ values: {}, patternIds: () => [] }]);
}

/** For a record that has been made. */
export function criteriaForRecord(
  record: StoredRecord,
  { subjects }: Judged,
  request: CriteriaRequest,
): Promise<Criteria | null> {
  if (record.kind === 'acceptance') return criteriaForAcceptance(request);
  return record.kind === 'fabric' ? criteriaForCheck(request) : criteriaFor(request, subjects);
}
