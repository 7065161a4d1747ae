// Any result against any parameter. Only trials of one combination are ever averaged.

import { groupBy, leastOf } from '../common/collections.ts';
import { readBytes } from '../common/quantities.ts';
import type { Estimate } from '../common/statistics.ts';
import type { ParameterValue } from '../model/campaigns/record.ts';
import type { CampaignResults, CombinationResults } from '../model/campaigns/results.ts';
import { isProbeResultName } from '../model/probes/results.ts';
import {
  choiceName,
  figureLabel,
  isChoice,
  type ResultChoice,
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

export interface Plot extends ResultChoice {
  title: string;
  /** `values` are in the order of the axis. Unless `scale` is `category`, each has a number of its own. */
  x: { title: string; scale: 'category' | 'linear' | 'log'; values: ParameterValue[] };
  lines: PlotLine[];
}

const LOG_SCALE_RATIO = 30;

/** The results that some combination measured, the cluster's first. */
export function measuredResults({ combinations }: CampaignResults): ResultChoice[] {
  const all = combinations.flatMap(({ estimates }) => estimates);
  const choices = [...groupBy(all, choiceName).values()].map(([{ result, patternId }]) => ({ result, patternId }));
  const placeOf = ({ result }: ResultChoice): number =>
    isProbeResultName(result) ? resultNames.length : resultNames.indexOf(result);
  return withoutRepeats(choices).sort((a, b) => (a.patternId ?? -1) - (b.patternId ?? -1) || placeOf(a) - placeOf(b));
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
  return { ...choice, title, x: { title: x ?? 'combination', scale, values }, lines };
}
