// Everything about thresholds that can be refused before anything runs.

import { existsSync } from 'node:fs';
import { listSome } from '../../src-shared/common/many-hosts.ts';
import type { CampaignPoint } from '../../src-shared/model/campaigns/record.ts';
import type { Probe } from '../../src-shared/model/probes/probes.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import { recordNouns } from '../../src-shared/model/records.ts';
import { choiceName, choicesOf, type Figure, isChoice } from '../../src-shared/model/runs/figures.ts';
import type { BaselineFigure, Criteria } from '../../src-shared/model/verdict.ts';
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
import { checkProbeThreshold } from './probe-thresholds.ts';
import type { Candidate, Judged } from './subjects.ts';
import { judgedOf } from './subjects.ts';
import { checkThresholdCount, parseThreshold, type Threshold } from './threshold.ts';

type Baseline = NonNullable<Criteria['baseline']>;
type Values = Pick<CampaignPoint, 'values'>;

export interface CriteriaRequest {
  thresholds?: readonly string[];
  /** A record, as `openRecord` takes it, or a value of one of the campaign's own parameters. */
  baseline?: string;
  /** Those that will run beside the default ones, where that is known. */
  probes?: readonly Probe[];
}

export function meansOf(samples: readonly { figures: Figure[] }[]): BaselineFigure[] {
  return observedMeans(samples.flatMap(({ figures }) => figures)).map(({ count: _count, uncertainty, ...figure }) => ({
    ...figure,
    ...(uncertainty && { uncertainty }),
  }));
}

/** `configuration=old`. */
export function ownValueIn(reference: string): Record<string, string> | null {
  const [, name, text] = /^([^\s=/\\]+)\s*=\s*([^/\\]+)$/.exec(reference) ?? [];
  return name && text ? { [name]: text } : null;
}

/** Finds the combination that differs from another only in having the baseline's value. */
export function partnersAmong<One extends Values>(
  all: readonly One[],
  own: Record<string, string>,
): (one: Values) => One | undefined {
  const keyOf = (one: Values) => valuesKey(one, Object.keys(own));
  const partners = new Map(all.filter((one) => isWhere(one, own)).map((one) => [keyOf(one), one]));
  return (one) => partners.get(keyOf(one));
}

function checkOwnBaseline(
  { id, own }: Required<Pick<Baseline, 'id' | 'own'>>,
  relative: readonly Threshold[],
  candidates: readonly Candidate[],
): void {
  if (!candidates.some((one) => isWhere(one, own)))
    throw inputError(
      `The baseline "${id}" is no record, and no combination has that value.`,
      combinationsIn(candidates),
    );
  const partnerOf = partnersAmong(candidates, own);
  for (const { text, where } of relative) {
    const held = candidates.filter((one) => isWhere(one, where) && !isWhere(one, own));
    if (held.length === 0) throw inputError(`The threshold "${text}" applies only to its own baseline, ${id}.`);
    const lonely = held.find((one) => !partnerOf(one));
    if (lonely) throw inputError(`The baseline ${id} has no combination to match "${valuesKey(lonely)}".`);
  }
}

function combinationsIn(candidates: readonly Candidate[]): string | undefined {
  const known = listSome([...new Set(candidates.flatMap((one) => valuesKey(one) || []))].map((key) => `"${key}"`));
  return known ? `The combinations are ${known}.` : undefined;
}

async function baselineOf(reference: string, candidates: readonly Candidate[]): Promise<Baseline> {
  const record = await openRecord(reference);
  if (record.kind !== 'campaign') {
    const { id, failure, subjects } = await judgedOf(record);
    const why = record.kind === 'run' ? `its outcome is "${record.run.record.outcome}"` : `it is not whole: ${failure}`;
    if (failure !== null) throw inputError(`The ${recordNouns[record.kind]} ${id} cannot be a baseline, since ${why}.`);
    const references = subjects.map((subject) => ({
      values: valuesKey(subject) || null,
      // Paths are not repeats of one measurement, so their spread is not its noise.
      figures: meansOf(subject.samples).map(({ uncertainty: _uncertainty, ...figure }) => figure),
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
    figures: meansOf(one.trials),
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
    const remedy = combinationsIn(candidates) ?? '"where" is for the parameters of a campaign.';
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
  return { ...baseline, byPattern: true, references };
}

/** Null where there are no thresholds. */
export async function criteriaFor(
  { thresholds: written = [], baseline, probes }: CriteriaRequest,
  candidates: readonly Candidate[],
): Promise<Criteria | null> {
  const thresholds = [...new Set(written.map((text) => text.trim()))];
  checkThresholdCount(thresholds);
  const parsed = thresholds.map(parseThreshold);
  for (const threshold of parsed) checkApplies(threshold, candidates);
  if (probes) for (const threshold of parsed) checkProbeThreshold(threshold, probes);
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
  const own = existsSync(baseline) ? null : ownValueIn(baseline);
  if (own) {
    checkOwnBaseline({ id: baseline, own }, relative, candidates);
    return { thresholds, baseline: { id: baseline, own, devices: [], references: [] } };
  }
  return { thresholds, baseline: neededOf(await baselineOf(baseline, candidates), relative, candidates) };
}

/** For a campaign with `until_conclusive`, which would otherwise spend its whole budget for nothing. */
export function checkCanConclude(criteria: Criteria | null): void {
  const baseline = criteria?.baseline;
  if (!baseline)
    throw inputError(
      'until_conclusive needs a threshold in % and a baseline.',
      'Add such lines as thresholds: "throughput >= 97%" and baseline: "configuration=old".',
    );
  if (baseline.references.some(({ figures }) => figures.some(({ uncertainty }) => !uncertainty)))
    throw inputError(
      `The baseline ${baseline.id} has a single trial, so nothing that is held against it can be conclusive.`,
      'With until_conclusive, the baseline is a campaign of several trials, or a value such as "configuration=old".',
    );
}

/** The file's thresholds and the request's both hold. The request's baseline replaces the file's. */
export async function criteriaForCampaign(expansion: Expansion, request: CriteriaRequest): Promise<Criteria | null> {
  const thresholds = [...(expansion.thresholds ?? []), ...(request.thresholds ?? [])];
  const candidates = expansion.combinations.map(({ values, configText }) => ({
    values,
    patternIds: () => candidateOf(storedExperiment(configText ?? '')).patternIds?.() ?? [],
  }));
  const criteria = await criteriaFor(
    { thresholds, baseline: request.baseline ?? expansion.baseline, probes: expansion.probes ?? [] },
    candidates,
  );
  if (expansion.untilConclusive) checkCanConclude(criteria);
  return criteria;
}

/** What one trial is held to, if anything. A threshold in % is for the mean, unless this trial is all there is of it. */
export function criteriaAt({ thresholds, baseline }: Criteria, combination: Values, trials: number): Criteria | null {
  const reference = baseline && trials === 1 && referenceFor(baseline, combination);
  if (reference) return { thresholds, baseline: { ...baseline, references: [reference] } };
  const absolute = thresholds.filter((text) => !parseThreshold(text).isRelative);
  return absolute.length > 0 ? { thresholds: absolute, baseline: null } : null;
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
