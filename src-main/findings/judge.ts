// Holds results against thresholds. Whatever was not measured misses them.

import { bestOf, groupBy } from '../../src-shared/common/collections.ts';
import { listSome } from '../../src-shared/common/many-hosts.ts';
import { counted } from '../../src-shared/common/units.ts';
import {
  type CampaignResults,
  type CombinationResults,
  trialProblems,
} from '../../src-shared/model/campaigns/results.ts';
import {
  type Figure,
  figureLabel,
  figuresOf,
  formatResult,
  isChoice,
  resultKinds,
} from '../../src-shared/model/runs/figures.ts';
import type { RunRecord } from '../../src-shared/model/runs/record.ts';
import type { Check, Criteria, Verdict } from '../../src-shared/model/verdict.ts';
import { isWhere } from '../../src-shared/presentation/campaign-plot.ts';
import { referenceFor } from './criteria.ts';
import { holds, parseThreshold, type Threshold } from './threshold.ts';

interface Subject {
  label: string;
  values: CombinationResults['values'];
  devices: readonly string[];
  /** The figures of each trial. One that did not pass has none. */
  trials: Figure[][];
  /** Why a figure may be missing. */
  excuse: string;
}

/** Three digits may not show on which side of its limit a figure is. */
function written({ result }: Threshold, value: number, limit: number): [value: string, limit: string] {
  const [ofValue, ofLimit] = [formatResult(result, value), formatResult(result, limit)];
  const exact = (amount: number) => `${Number(amount.toPrecision(9))} ${resultKinds[result].unit}`;
  return ofValue === ofLimit && value !== limit ? [exact(value), exact(limit)] : [ofValue, ofLimit];
}

const demands = { '>=': 'at least', '>': 'above', '<=': 'at most', '<': 'below' };

/** None if one latency measure lacks the result, as merged percentiles do without their histograms. */
function wholeFigures(figures: readonly Figure[], threshold: Threshold): Figure[] {
  const own = figures.filter((figure) => isChoice(figure, threshold));
  const timed = figures.filter(({ patternId, measure }) => measure && patternId === threshold.patternId);
  return own[0]?.measure && own.length < groupBy(timed, ({ measure }) => measure).size ? [] : own;
}

function deviceNote(ofBaseline: readonly string[], own: readonly string[]): string {
  const isUnlike = ofBaseline.length > 0 && !ofBaseline.some((device) => own.includes(device));
  return isUnlike ? ` The baseline ran on ${listSome(ofBaseline)}, and this on ${listSome(own)}.` : '';
}

/** One for each latency measure, since each must hold by itself. */
function checksOf(threshold: Threshold, subject: Subject, { baseline }: Criteria): Check[] {
  const { text, result, operator, amount, isRelative } = threshold;
  const about = { subject: subject.label, threshold: text, result };
  const missed = { ...about, measure: null, value: null, limit: isRelative ? null : amount, met: false };
  const measured = subject.trials.map((figures) => wholeFigures(figures, threshold));
  const lacking = measured.filter((figures) => figures.length === 0).length;
  if (lacking > 0) {
    const where = measured.length > 1 ? ` in ${lacking} of ${counted(measured.length, 'trial')}` : '';
    return [{ ...missed, message: `${figureLabel(threshold)} was not measured${where}${subject.excuse}.` }];
  }
  const reference = baseline && referenceFor(baseline, subject);
  return [...groupBy(measured.flat(), ({ measure }) => measure)].map(([measure, alike]) => {
    const label = figureLabel(alike[0]);
    const { value } = bestOf(alike, (figure) => [operator.startsWith('>') ? -figure.value : figure.value]) ?? alike[0];
    const base = reference?.figures.find((figure) => isChoice(figure, threshold) && figure.measure === measure);
    if (isRelative && !base) {
      return { ...missed, measure, value, message: `${label} has no like figure in the baseline to be held against.` };
    }
    const limit = isRelative && base ? amount * base.value : amount;
    const [ofValue, ofLimit] = written(threshold, value, limit);
    const worst = alike.length > 1 ? ` in the worst of ${alike.length} trials` : '';
    const source = isRelative && base ? `, from the baseline's ${formatResult(result, base.value)}` : '';
    const note = isRelative && baseline ? deviceNote(baseline.devices, subject.devices) : '';
    const message = `${label} was ${ofValue}${worst}, and had to be ${demands[operator]} ${ofLimit}${source}.${note}`;
    return { ...about, measure, value, limit, met: holds(threshold, value, limit), message };
  });
}

function verdictOf(
  facts: Pick<Verdict, 'id' | 'name' | 'failure'>,
  subjects: readonly Subject[],
  criteria: Criteria,
): Verdict {
  const thresholds = criteria.thresholds.map(parseThreshold);
  const checks = subjects.flatMap((subject) =>
    thresholds.filter(({ where }) => isWhere(subject, where)).flatMap((one) => checksOf(one, subject, criteria)),
  );
  return { ...facts, judgedAt: new Date().toISOString(), criteria, met: checks.every(({ met }) => met), checks };
}

export function judgeRun(record: RunRecord, criteria: Criteria): Verdict {
  const { id, name, outcome, cause, devices } = record;
  const passed = outcome === 'passed';
  const subject = { label: '', values: {}, devices, trials: [passed ? figuresOf(record) : []] };
  const excuse = passed ? '' : ', because the run did not pass';
  return verdictOf(
    { id, name, failure: passed ? null : (cause ?? `The run is ${outcome}.`) },
    [{ ...subject, excuse }],
    criteria,
  );
}

/** Every trial of every combination must meet every threshold. */
export function judgeCampaign(results: CampaignResults, criteria: Criteria): Verdict {
  const { id, name, state, cause, combinations } = results;
  const subjects = combinations.map((one) => ({
    label: one.label,
    values: one.values,
    devices: results.devices,
    trials: one.trials.map(({ figures }) => figures),
    excuse: one.trials.every((trial) => trial.state === 'passed') ? '' : ', because not every trial passed',
  }));
  const failure = state === 'passed' ? null : (cause ?? trialProblems(results)[0] ?? `The campaign is ${state}.`);
  return verdictOf({ id, name, failure }, subjects, criteria);
}
