// Everything about thresholds that can be refused before anything runs.

import { listSome } from '../../src-shared/common/many-hosts.ts';
import type { CampaignPoint } from '../../src-shared/model/campaigns/record.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import { choiceName, figuresOf, isChoice } from '../../src-shared/model/runs/figures.ts';
import type { Criteria } from '../../src-shared/model/verdict.ts';
import { isWhere } from '../../src-shared/presentation/campaign-plot.ts';
import { fromText } from '../../src-shared/wire/reflection.ts';
import type { Expansion } from '../experiment/expand/expansion.ts';
import { campaignResults } from '../results/campaigns/campaign-results.ts';
import { valuesKey } from '../results/campaigns/compare-campaigns.ts';
import { openResults } from '../results/history/open-results.ts';
import { checkThresholdCount, parseThreshold, type Threshold } from './threshold.ts';

type Baseline = NonNullable<Criteria['baseline']>;
type Values = Pick<CampaignPoint, 'values'>;

export interface CriteriaRequest {
  thresholds?: readonly string[];
  /** A run or a campaign, as `openResults` takes it. */
  baseline?: string;
}

/** What is to be judged. A run is one combination, without values. */
export interface Candidate extends Values {
  /** Asked only if a threshold names a pattern. Left out where they are not known. */
  patternIds?(): readonly number[];
}

async function baselineOf(reference: string, candidates: readonly Candidate[]): Promise<Baseline> {
  const { run, campaign } = await openResults(reference);
  if (run) {
    const { id, outcome, devices } = run.record;
    if (outcome !== 'passed') throw inputError(`Run ${id} cannot be a baseline, since its outcome is "${outcome}".`);
    return { id, devices, references: [{ values: null, figures: figuresOf(run.record) }] };
  }
  const { id, devices, combinations } = await campaignResults(campaign);
  // A lone combination stands for all, as a run does, unless one of them gives its parameters other values.
  const agrees = ({ values: own }: Values): boolean =>
    candidates.every(({ values }) =>
      Object.entries(own).every(([name, { text }]) => (values[name]?.text ?? text) === text),
    );
  const references = combinations.map((one) => ({
    values: combinations.length === 1 && agrees(one) ? null : valuesKey(one),
    figures: one.estimates.map(({ result, patternId, measure, mean }) => ({ result, patternId, measure, value: mean })),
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
      if (!reference.figures.some((figure) => isChoice(figure, threshold))) {
        throw inputError(
          `The baseline ${baseline.id} did not measure ${choiceName(threshold)}${key && ` for ${key}`}.`,
        );
      }
      needed.add(reference);
    }
  }
  const references = [...needed].map(({ values, figures }) => ({
    values,
    figures: figures.filter((figure) => relative.some((threshold) => isChoice(figure, threshold))),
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
    patternIds: () =>
      fromText('LeaderConfig', configText ?? '').trafficPatterns.map(({ globalTrafficId }) => globalTrafficId),
  }));
  return criteriaFor({ thresholds, baseline: request.baseline ?? expansion.baseline }, candidates);
}
