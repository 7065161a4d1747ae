// Holds results against thresholds. Whatever was not measured does not meet them.

import { bestOf, groupBy, sumOf } from '../../src-shared/common/collections.ts';
import { listSome } from '../../src-shared/common/many-hosts.ts';
import { jointConfidence } from '../../src-shared/common/statistics.ts';
import { counted } from '../../src-shared/common/units.ts';
import { lookCountOf } from '../../src-shared/model/campaigns/looks.ts';
import {
  choicesOf,
  type Figure,
  figureKey,
  figureLabel,
  formatResult,
  isChoice,
  isSummed,
  type Measurable,
  unitOfResult,
} from '../../src-shared/model/runs/figures.ts';
import type { BaselineFigure, Check, Criteria, Verdict } from '../../src-shared/model/verdict.ts';
import { isWhere } from '../../src-shared/presentation/campaign-plot.ts';
import { observedMeans } from '../results/analysis/differences.ts';
import { againstBaseline, type Rigour } from './against-baseline.ts';
import { meansOf, partnersAmong, referenceFor } from './criteria.ts';
import { probeSuggestion } from './probe-thresholds.ts';
import type { Judged, Sample, Subject } from './subjects.ts';
import { holds, parseThreshold, type Threshold } from './threshold.ts';

const MOST_NAMED = 256;

/** Three digits may not show on which side of its limit a figure is. */
function written(kind: Measurable, value: number, limit: number): [value: string, limit: string] {
  const [ofValue, ofLimit] = [formatResult(kind, value), formatResult(kind, limit)];
  const exact = (amount: number) => `${Number(amount.toPrecision(9))} ${unitOfResult(kind)}`;
  return ofValue === ofLimit && value !== limit ? [exact(value), exact(limit)] : [ofValue, ofLimit];
}

const demands = { '>=': 'at least', '>': 'above', '<=': 'at most', '<': 'below' };

/** None if one latency measure lacks the result, as merged percentiles do without their histograms. */
function wholeFigures(figures: readonly Figure[], threshold: Threshold): Figure[] {
  const { probeUnit } = threshold;
  const own = figures.filter(
    (figure) => isChoice(figure, threshold) && (!probeUnit || probeUnit === figure.probe?.unit),
  );
  const timed = figures.filter(({ patternId, measure }) => measure && patternId === threshold.patternId);
  return own[0]?.measure && own.length < groupBy(timed, ({ measure }) => measure).size ? [] : own;
}

function deviceNote(ofBaseline: readonly string[], own: readonly string[]): string {
  const isUnlike = ofBaseline.length > 0 && !ofBaseline.some((device) => own.includes(device));
  return isUnlike ? ` The baseline ran on ${listSome(ofBaseline)}, and this on ${listSome(own)}.` : '';
}

/** Those to blame for `missing`, which are the samples that miss. `isOff` says whether a figure does. */
async function culpritsOf(
  threshold: Threshold,
  { sampleNoun }: Subject,
  missing: readonly Sample[],
  like: (figure: Figure) => boolean,
  isOff: (value: number) => boolean,
): Promise<Check['missedBy']> {
  const sign = threshold.operator.startsWith('>') ? 1 : -1;
  const groups: NonNullable<Check['missedBy']>[] = [];
  for (const sample of missing) {
    const all = (await sample.followers()).map(({ follower, figures }) => ({
      ...follower,
      value: figures.find(like)?.value ?? null,
    }));
    const measured = all.flatMap(({ value, ...follower }) => (value === null ? [] : { ...follower, value }));
    measured.sort((a, b) => sign * (a.value - b.value));
    if (sampleNoun === 'path') groups.push(all);
    else if (isSummed(threshold.result)) groups.push(sign > 0 ? measured.slice(0, 1) : []);
    else groups.push(measured.filter(({ value }) => isOff(value)));
  }
  const times = groupBy(groups.flat(), ({ alias }) => alias);
  const timesOf = ({ alias }: { alias: string }) => times.get(alias)?.length ?? 0;
  // A path is charged to the end that more of the missing paths share, and to both where they are level.
  const charged = groups.flatMap((ends) =>
    sampleNoun === 'path' ? ends.filter((end) => ends.every((other) => timesOf(end) >= timesOf(other))) : ends,
  );
  const worstFirst = charged.sort((a, b) => sign * ((a.value ?? 0) - (b.value ?? 0)));
  const named = [...groupBy(worstFirst, ({ alias }) => alias).values()].map(([worst]) => worst);
  return named.length > 0 ? named.slice(0, MOST_NAMED) : undefined;
}

/** One threshold on one subject. */
interface Test {
  threshold: Threshold;
  subject: Subject;
  /** The baseline's figures for that subject. */
  reference: readonly BaselineFigure[];
}

/** One for each latency measure, since each must hold by itself. */
async function checksOf(
  { threshold, subject, reference }: Test,
  { baseline }: Criteria,
  rigour: Rigour,
): Promise<Check[]> {
  const { text, result, patternId, operator, amount, isRelative } = threshold;
  const { samples, sampleNoun } = subject;
  const about = { subject: subject.label, threshold: text, result, ...(patternId !== null && { patternId }) };
  const unmet = { ...about, measure: null, value: null, limit: isRelative ? null : amount, met: false };
  // Trials repeat one measurement, where each path is a thing of its own.
  const isOfMeans = isRelative && sampleNoun === 'trial';
  const measured = samples.flatMap((sample) =>
    wholeFigures(sample.figures, threshold).map((figure) => ({ sample, figure })),
  );

  const checks: Check[] = [];
  for (const [measure, alike] of groupBy(measured, ({ figure }) => figure.measure)) {
    const { probe } = alike[0].figure;
    const label = figureLabel({ ...threshold, measure });
    const like = (figure: Figure) => figureKey(figure) === figureKey(alike[0].figure);
    const [mean] = isOfMeans ? observedMeans(alike.map(({ figure }) => figure)) : [];
    const { value } =
      mean ??
      (bestOf(alike, ({ figure }) => [operator.startsWith('>') ? -figure.value : figure.value]) ?? alike[0]).figure;
    const base = reference.find(like);
    if (isRelative && !base) {
      checks.push({
        ...unmet,
        measure,
        value,
        message: `${label} has no like figure in the baseline to be held against.`,
      });
      continue;
    }
    const limit = isRelative && base ? amount * base.value : amount;
    const [ofValue, ofLimit] = written({ result, probe }, value, limit);
    const among =
      alike.length > 1 ? ` ${mean ? 'as the mean' : 'in the worst'} of ${counted(alike.length, sampleNoun)}` : '';
    const source = isRelative && base ? `, from the baseline's ${formatResult(base, base.value)}` : '';
    const note = isRelative && baseline ? deviceNote(baseline.devices, subject.devices) : '';
    const message = `${label} was ${ofValue}${among}, and had to be ${demands[operator]} ${ofLimit}${source}.${note}`;
    const isOff = (figure: number) => !holds(threshold, figure, limit);
    const outcome = mean && base ? againstBaseline(threshold, mean, base, rigour) : { met: !isOff(value) };
    const isMissed = !outcome.met && !outcome.undecided;
    const missing = alike.filter(({ figure }) => isMissed && isOff(figure.value)).map(({ sample }) => sample);
    const missedBy = await culpritsOf(threshold, subject, missing, like, isOff);
    checks.push({
      ...about,
      ...(probe && { probe }),
      measure,
      value,
      limit,
      ...outcome,
      message,
      ...(missedBy && { missedBy }),
    });
  }

  const measuredSamples = new Set(measured.map(({ sample }) => sample));
  const lacking = samples.filter((sample) => !measuredSamples.has(sample));
  // A sure miss stays a miss, whatever became of the other samples.
  if (
    checks.some(({ met, conclusive }) => !met && conclusive !== false) ||
    (lacking.length === 0 && samples.length > 0)
  )
    return checks;
  const inUnit = threshold.probeUnit ? ` in ${threshold.probeUnit}` : '';
  const where = samples.length > 1 ? ` in ${lacking.length} of ${counted(samples.length, sampleNoun)}` : '';
  const missedBy =
    sampleNoun === 'path' &&
    measured.length > 0 &&
    (await culpritsOf(
      threshold,
      subject,
      lacking,
      () => false,
      () => true,
    ));
  return [
    {
      ...unmet,
      message: `${figureLabel(threshold)} was not measured${inUnit}${where}${subject.excuse}.${probeSuggestion(threshold, samples[0]?.figures ?? [])}`,
      ...(missedBy && { missedBy }),
    },
  ];
}

/** With no thresholds, the one test is that the work ran to its end. */
export const NO_CRITERIA: Criteria = { thresholds: [], baseline: null };

function testsOf(subjects: readonly Subject[], { thresholds: written, baseline }: Criteria): Test[] {
  const thresholds = written.map(parseThreshold);
  const own = baseline?.own;
  const isOnlyMerged = !own && !baseline?.byPattern;
  const partnerOf = own && partnersAmong(subjects, own);
  return subjects.flatMap((subject) => {
    const reference = partnerOf
      ? meansOf(partnerOf(subject)?.samples ?? [])
      : ((baseline && referenceFor(baseline, subject))?.figures ?? []);
    const figures = subject.sampleNoun === 'trial' ? subject.samples.flatMap((one) => one.figures) : [];
    return thresholds
      .filter(({ where, isRelative }) => isWhere(subject, where) && !(isRelative && own && isWhere(subject, own)))
      .flatMap((threshold) => {
        const choices = choicesOf(threshold, figures);
        return choices.length > 1 && threshold.isRelative && isOnlyMerged ? { ...threshold, isMerged: true } : choices;
      })
      .map((threshold) => ({ threshold, subject, reference }));
  });
}

/** Every sample must meet an absolute threshold, and the mean of a subject's trials one in %. */
export async function verdictOn({ subjects, budget, ...facts }: Judged, criteria: Criteria): Promise<Verdict> {
  const tests = testsOf(subjects, criteria);
  const intervals = sumOf(tests, ({ threshold, reference }) =>
    threshold.isRelative ? reference.filter((figure) => isChoice(figure, threshold)).length : 0,
  );
  const rigour = { confidence: jointConfidence(intervals * lookCountOf(budget)), mustConclude: budget !== undefined };
  const checks: Check[] = [];
  for (const test of tests) checks.push(...(await checksOf(test, criteria, rigour)));
  return { ...facts, judgedAt: new Date().toISOString(), criteria, met: checks.every(({ met }) => met), checks };
}
