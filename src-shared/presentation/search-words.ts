// What a search found, in words that are the same in the terminal, the app and reports.

import { bestOf } from '../common/collections.ts';
import { counted, formatGbps } from '../common/units.ts';
import type { Finding } from '../model/finding.ts';
import type { ProblemCode } from '../model/problem-codes.ts';
import type { Standing } from '../model/records.ts';
import type { BestLoad, LoadSearch, SearchStep } from '../model/search.ts';
import type { Verdict } from '../model/verdict.ts';
import { judgedStanding, standingOf } from './standing.ts';

/** The share by which the highest load that held may be below the lowest that did not. */
export const SEARCH_RESOLUTION = 0.02;

/** Loads have three or four digits, and two of them may differ only in the last. */
export function loadLabel(gbps: number): string {
  const [rounded = '', unit] = formatGbps(gbps).split(' ');
  const scale = 1000 ** Math.round(Math.log10(Number(rounded) / gbps) / 3);
  return `${Number((gbps * scale).toPrecision(4))} ${unit}`;
}

export const isJudged = (step: SearchStep): step is SearchStep & { offeredLoadGbps: number } =>
  step.offeredLoadGbps !== null && step.outcome !== 'failed' && step.outcome !== 'interrupted';

/** The step that stands for the search: the best or, where nothing holds, the one that came nearest. */
export function decidingStep({ outcome, best, steps }: LoadSearch): SearchStep | undefined {
  if (outcome !== 'passed') return undefined;
  if (best) return steps[best.step - 1];
  return bestOf(
    steps.filter(isJudged).filter((step) => step.outcome !== 'held'),
    (step) => (step.outcome === 'too-low' ? [1, step.offeredLoadGbps] : [0, -step.offeredLoadGbps]),
  );
}

function finding(code: ProblemCode, status: Finding['status'], message: string, remedy?: string): Finding {
  return { subject: {}, code, status, message, remedy: remedy ?? null, evidence: [] };
}

function missAbove({ steps }: LoadSearch, { missedAtGbps }: BestLoad): SearchStep | undefined {
  return steps.filter(isJudged).findLast((step) => step.offeredLoadGbps === missedAtGbps && step.outcome !== 'held');
}

function answerOf(search: LoadSearch, best: BestLoad): Finding {
  const { offeredLoadGbps, totalLoadGbps, missedAtGbps } = best;
  const senders = search.steps[best.step - 1]?.senders ?? 1;
  const all =
    senders > 1 && totalLoadGbps !== null && ` from each of ${senders} senders, ${loadLabel(totalLoadGbps)} in all`;
  const held = `The thresholds held at ${loadLabel(offeredLoadGbps)}${all || ''}.`;
  if (missedAtGbps === null) return finding('load-found', 'pass', `${held} No higher load was tried.`);
  const why = missAbove(search, best)?.thresholdsMet ? ' They were not the limit.' : '';
  return finding(
    'load-found',
    'pass',
    `${held}${why} At ${loadLabel(missedAtGbps)}: ${missAbove(search, best)?.reason}`,
  );
}

const GENERATOR_REMEDY = 'Give the pattern more threads, a larger batch_size or larger messages, on an idle host.';

/** Why the answer may not be the fabric's edge, each with a few words for the standing. */
function cautionsOf({ steps }: LoadSearch, best: BestLoad): { text: string; finding: Finding }[] {
  const { offeredLoadGbps, missedAtGbps, timesHeld, timesMeasured, limit } = best;
  const load = loadLabel(offeredLoadGbps);
  const below = steps.filter(isJudged).filter((step) => step.offeredLoadGbps < offeredLoadGbps);
  const odd = below.filter(({ outcome }) => outcome !== 'held' && outcome !== 'too-low');
  const broken = steps.filter(isJudged).find(({ outcome }) => outcome === 'broke');
  const longer = 'Measure each step for longer.';
  const cautions: (false | undefined | [text: string, code: ProblemCode, message: string, remedy?: string])[] = [
    limit === 'generator' && [
      'the generator was the limit',
      'generator-was-the-limit',
      `The generator was the limit above ${load}, so the fabric may carry more.`,
      GENERATOR_REMEDY,
    ],
    broken && [
      'traffic failed under load',
      'failed-under-load',
      `At ${loadLabel(broken.offeredLoadGbps)} the traffic failed: ${broken.reason}`,
    ],
    (missedAtGbps === null || missedAtGbps > offeredLoadGbps * (1 + SEARCH_RESOLUTION)) && [
      'the edge was not found',
      'edge-not-found',
      `After ${counted(steps.length, 'measurement')}, the edge is only known to be ${missedAtGbps === null ? `above ${load}` : `between ${load} and ${loadLabel(missedAtGbps)}`}.`,
      missedAtGbps === null ? 'Begin from a higher offered_load_gbps.' : longer,
    ],
    timesMeasured === 1 && [
      'it was measured only once',
      'edge-unsteady',
      `No measurement was left to repeat ${load}.`,
      longer,
    ],
    timesHeld < timesMeasured && [
      `it held in ${timesHeld} of ${counted(timesMeasured, 'measurement')}`,
      'edge-unsteady',
      `${load} held in ${timesHeld} of ${counted(timesMeasured, 'measurement')}.`,
      longer,
    ],
    odd.length > 0 && [
      'a lower load missed',
      'lower-load-missed',
      `A lower load missed in ${counted(odd.length, 'measurement')}. At ${loadLabel(odd[0]?.offeredLoadGbps ?? 0)}: ${odd[0]?.reason}`,
      longer,
    ],
  ];
  return cautions.flatMap((one) => (one ? { text: one[0], finding: finding(one[1], 'warn', one[2], one[3]) } : []));
}

function nothingHolds(step: SearchStep | undefined): Finding {
  const which = step?.outcome === 'too-low' ? 'highest load that was otherwise sound' : 'lowest load tried';
  const where = step?.offeredLoadGbps ? ` At ${loadLabel(step.offeredLoadGbps)}, the ${which}: ${step.reason}` : '';
  const message = `No load was found at which the thresholds hold.${where}`;
  return step?.generatorLimited
    ? finding('no-load-holds', 'fail', `${message} The generator was the limit there.`, GENERATOR_REMEDY)
    : finding('no-load-holds', 'fail', message);
}

/** The answer comes first. A run's own findings are those of the deciding step: higher loads are meant to go badly. */
export function findingsOfSearch(search: LoadSearch): Finding[] {
  const { outcome, best, steps, problems } = search;
  if (outcome === 'running') return [];
  if (outcome !== 'passed') {
    const message = `The search did not come to its end, after ${counted(steps.length, 'measurement')}.`;
    const causes = problems.filter(({ kind }) => kind !== 'interrupted');
    return [
      finding('search-unfinished', 'untested', message),
      ...causes.map((one) => ({ ...finding(one.code, 'fail', one.message, one.remedy), subject: { host: one.host } })),
    ];
  }
  const step = decidingStep(search);
  const own = best
    ? [answerOf(search, best), ...cautionsOf(search, best).map((one) => one.finding)]
    : [nothingHolds(step)];
  return [...own, ...(step?.findings ?? [])];
}

/** It stands no better than the run in which its load held. */
function ownStanding(search: LoadSearch): Standing {
  const { outcome, best } = search;
  if (outcome !== 'passed') return standingOf(outcome);
  const step = decidingStep(search);
  if (!best) return { status: 'fail', text: 'Nothing holds', detail: nothingHolds(step).message };
  const [caution] = cautionsOf(search, best);
  const text = `Holds at ${loadLabel(best.offeredLoadGbps)}${caution ? `, but ${caution.text}` : ''}`;
  const own: Standing = { status: caution ? 'warn' : 'pass', text, detail: answerOf(search, best).message };
  const plain = standingOf('passed').text;
  if (!step?.standing || step.standing.text === plain) return own;
  return step.standing.status === 'pass'
    ? { ...own, text: step.standing.text.replace(plain, text) }
    : { ...step.standing, text: `${step.standing.text} at ${loadLabel(best.offeredLoadGbps)}` };
}

/** A verdict adds to it only where a load was found, which later thresholds may then miss. */
export function standingOfSearch(search: LoadSearch, verdict?: Verdict | null): Standing {
  return judgedStanding(ownStanding(search), search.best && verdict);
}
