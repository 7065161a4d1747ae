// Any result against any parameter. Only trials of one combination are ever averaged.

import { groupBy, leastOf } from '../common/collections.ts';
import { readBytes } from '../common/quantities.ts';
import type { Estimate } from '../common/statistics.ts';
import type { ParameterValue } from '../model/campaigns/record.ts';
import type { CampaignResults, CombinationResults } from '../model/campaigns/results.ts';
import { isProbeResultName } from '../model/probes/results.ts';
import {
  betterOf,
  choiceName,
  choicesOf,
  figureLabel,
  isChoice,
  latencyFields,
  type Measurable,
  type ResultChoice,
  type ResultName,
  resultNames,
  withoutRepeats,
} from '../model/runs/figures.ts';
import type { LatencyMeasure } from '../model/runs/record.ts';
import { measureLabels } from './run-labels.ts';

export interface PlotRequest extends ResultChoice {
  /** A parameter. With null, each combination is a category. */
  x: string | null;
  /** Holds parameters at one value's text. Every other one that varies gets a line for each of its values. */
  where?: Record<string, string>;
}

export interface PlotPoint extends Estimate {
  x: ParameterValue;
  combination: number;
}

export interface PlotLine {
  /** Empty where there is nothing to tell lines apart by. */
  label: string;
  measure: LatencyMeasure | null;
  /** In the order of the axis. A combination that measured nothing has no point. */
  points: PlotPoint[];
}

export interface Plot extends ResultChoice, Measurable {
  title: string;
  /** `values` are in the order of the axis. Unless `scale` is `category`, each has a number of its own. */
  x: { title: string; scale: 'category' | 'linear' | 'log'; values: ParameterValue[] };
  lines: PlotLine[];
}

const LOG_SCALE_RATIO = 30;
const HEADLINES: readonly ResultName[] = ['bus-bandwidth', 'throughput', 'ops', 'p50', 'p99', 'command-time'];
/** Beyond so many patterns, a summary would be too wide. */
const MOST_HEADLINED_PATTERNS = 4;

/** The results that some combination measured, the cluster's first and the probes' last. */
export function measuredResults({ combinations }: CampaignResults): ResultChoice[] {
  const all = combinations.flatMap(({ estimates }) => estimates);
  const choices = [...groupBy(all, choiceName).values()].map(([{ result, patternId }]) => ({ result, patternId }));
  const placeOf = ({ result }: ResultChoice): number =>
    isProbeResultName(result) ? resultNames.length : resultNames.indexOf(result);
  const scopeOf = ({ result, patternId }: ResultChoice): number =>
    isProbeResultName(result) ? Number.MAX_SAFE_INTEGER : (patternId ?? -1);
  return withoutRepeats(choices).sort((a, b) => scopeOf(a) - scopeOf(b) || placeOf(a) - placeOf(b));
}

/** With the latencies of all patterns together, where there are several. */
export function plottableResults(results: CampaignResults): ResultChoice[] {
  const measured = measuredResults(results);
  const apart = new Set(
    measured.flatMap(({ result, patternId }) => (patternId !== null && result in latencyFields ? result : [])),
  );
  return [...measured, ...[...apart].map((result) => ({ result, patternId: null, isMerged: true }))];
}

/**
 * The results to show for these choices, with each pattern's latency by itself. With no choices: the main figures, a
 * fairness that is less than perfect, and the probes of trouble that counted any.
 */
export function shownResults({ combinations }: CampaignResults, choices?: readonly ResultChoice[]): ResultChoice[] {
  const all = combinations.flatMap(({ estimates }) => estimates);
  if (choices) return choices.flatMap((choice) => choicesOf(choice, all));
  const among = (kinds: typeof all, results: readonly ResultName[]): ResultChoice[] =>
    results.flatMap((result) =>
      choicesOf({ result, patternId: null }, all)
        .filter((choice) => kinds.some((one) => isChoice(one, choice)))
        .slice(0, MOST_HEADLINED_PATTERNS),
    );
  const troubles = all.filter((one) => one.probe && one.result.endsWith('.total') && betterOf(one) && one.mean > 0);
  return [
    ...among(all, HEADLINES),
    ...among(
      all.filter(({ result, mean }) => result === 'fairness' && mean < 1),
      ['fairness'],
    ),
    ...among(troubles, [...new Set(troubles.map(({ result }) => result))]),
  ];
}

/** The names of the parameters with several values. The one that makes the best axis is first. */
export function sweptParameters({ parameters }: CampaignResults): string[] {
  const merit = (values: readonly ParameterValue[]) => values.length * (scaleOf(values) === 'category' ? 1 : 1000);
  const swept = parameters.filter(({ values }) => values.length > 1);
  return swept.sort((a, b) => merit(b.values) - merit(a.values)).map(({ name }) => name);
}

function scaleOf(values: readonly ParameterValue[]): Plot['x']['scale'] {
  const numbers = [...new Set(values.flatMap(({ number }) => number ?? []))];
  if (numbers.length < Math.max(2, values.length)) return 'category';
  const least = leastOf(numbers);
  return least > 0 && numbers.some((number) => number >= LOG_SCALE_RATIO * least) ? 'log' : 'linear';
}

export function isWhere({ values }: Pick<CombinationResults, 'values'>, where: Record<string, string>): boolean {
  // 64K and 65536 are one size.
  const isSameSize = (name: string, text: string) => name === 'size' && values.size?.number === (readBytes(text) ?? -1);
  return Object.entries(where).every(([name, text]) => values[name]?.text === text || isSameSize(name, text));
}

export function plotOf(results: CampaignResults, { x, where = {}, ...choice }: PlotRequest): Plot {
  const held = Object.fromEntries(Object.entries(where).filter(([name]) => name !== x));
  const placed = results.combinations.flatMap((one) => {
    const place = x === null ? { text: one.label || results.name, number: null } : one.values[x];
    return place && isWhere(one, held) ? { ...one, place } : [];
  });
  const values = [...groupBy(placed, ({ place }) => place.text).values()].map(([{ place }]) => place);
  const scale = scaleOf(values);
  if (scale !== 'category') values.sort((a, b) => (a.number ?? 0) - (b.number ?? 0));
  const order = new Map(values.map(({ text }, index) => [text, index]));

  const varies = (name: string) => new Set(placed.map((one) => one.values[name]?.text)).size > 1;
  const lineBy = x === null ? [] : results.parameters.map(({ name }) => name).filter((one) => one !== x && varies(one));
  const marks = placed.flatMap(({ estimates, ...one }) =>
    estimates.filter((estimate) => isChoice(estimate, choice)).map((estimate) => ({ ...one, estimate })),
  );
  const measures = [...new Set(marks.map(({ estimate }) => estimate.measure))];
  const labelOf = ({ values: own, estimate: { measure } }: (typeof marks)[number]) =>
    [
      ...lineBy.flatMap((name) => (own[name] ? `${name}=${own[name].text}` : [])),
      ...(measure && measures.length > 1 ? [`(${measureLabels[measure].short})`] : []),
    ].join(' ');
  const lines = [...groupBy(marks, labelOf)].map(([label, own]) => ({
    label,
    measure: own[0].estimate.measure,
    points: own
      .map(({ place, combination, estimate: { mean, count, interval } }) => ({
        x: place,
        combination,
        mean,
        count,
        interval,
      }))
      .sort((a, b) => (order.get(a.x.text) ?? 0) - (order.get(b.x.text) ?? 0)),
  }));
  const title = figureLabel({ ...choice, measure: measures.length === 1 ? measures[0] : null });
  return { ...choice, probe: marks[0]?.estimate.probe, title, x: { title: x ?? 'combination', scale, values }, lines };
}
