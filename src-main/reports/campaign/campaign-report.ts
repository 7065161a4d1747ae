// A campaign as one page: its plots, its means and its verdict.

import { type CampaignResults, trialProblems } from '../../../src-shared/model/campaigns/results.ts';
import { TCP_DEVICE } from '../../../src-shared/model/hosts/inventory.ts';
import { formatResult, type ResultChoice } from '../../../src-shared/model/runs/figures.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import {
  measuredResults,
  type Plot,
  plotOf,
  shownResults,
  sweptParameters,
} from '../../../src-shared/presentation/campaign-plot.ts';
import { measureLabels } from '../../../src-shared/presentation/run-labels.ts';
import { standingOfCampaign } from '../../../src-shared/presentation/standing.ts';
import { checkWhere } from '../../results/campaigns/narrow-results.ts';
import { type Axis, lineChart, MOST_LINES } from '../html/line-chart.ts';
import type { Content } from '../html/markup.ts';
import { charts, facts, type Heading, note, notice, page, section, table } from '../html/page.ts';
import { badgeOf, missedNotice, verdictSection } from '../html/verdict.ts';
import { aboutCampaign, INTERVALS_NOTE, meansTable } from './campaign-tables.ts';

const MOST_CHARTS = 48;
const AXIS_CHARACTERS = 72;
const LONGEST_TICK = 24;

export interface ReportOptions {
  /** The parameter along the plots. By default, the one that makes the best axis. */
  against?: string;
  /** By default, the headline results. */
  choices?: readonly ResultChoice[];
}

/** Its ticks are the swept values themselves, as many as have room. A point's x is its value's index. */
function axisOf({ title, scale, values }: Plot['x']): Axis {
  const places = values.map(({ number }, index) =>
    scale === 'category' || number === null ? index : scale === 'log' ? Math.log(number) : number,
  );
  const [first = 0, last = 0] = [places[0], places.at(-1)];
  const labels = values.map(({ text }) => (text.length > LONGEST_TICK ? `${text.slice(0, LONGEST_TICK - 1)}…` : text));
  const margin = scale === 'category' ? 0.5 / values.length : 0.04;
  const shareOf = (index: number) => margin + (1 - 2 * margin) * (((places[index] ?? 0) - first) / (last - first) || 0);
  const ticks: number[] = [];
  for (const [index, label] of labels.entries()) {
    const before = ticks.at(-1);
    const needed = (label.length + (labels[before ?? 0]?.length ?? 0)) / 2 + 1;
    if (before === undefined || (shareOf(index) - shareOf(before)) * AXIS_CHARACTERS >= needed) ticks.push(index);
  }
  return {
    title: scale === 'log' ? `${title} (logarithmic)` : title,
    format: (index) => labels[index] ?? '',
    scale: { ticks, shareOf },
  };
}

/** More lines than can be told apart are spread over several charts. */
function chartsOf(plot: Plot): Content[] {
  const { title, x, lines } = plot;
  const indexOf = new Map(x.values.map(({ text }, index) => [text, index]));
  const all = lines.map(({ label, points }) => {
    const means = new Map(points.map((point) => [point.x.text, point.mean]));
    return {
      name: label || 'mean of the trials',
      points: x.values.map(({ text }, index) => [index, means.get(text) ?? null] as const),
      bars: points.flatMap(({ x: { text }, interval }) => (interval ? { x: indexOf.get(text) ?? 0, ...interval } : [])),
    };
  });
  const hasBars = all.some(({ bars }) => bars.length > 0);
  return Array.from({ length: Math.ceil(all.length / MOST_LINES) }, (_, part) =>
    lineChart({
      title,
      detail: hasBars ? 'Means, with 95% intervals over the trials' : 'One trial a point, so no intervals',
      x: axisOf(x),
      y: { title: '', format: (value) => formatResult(plot, value) },
      lines: all.slice(part * MOST_LINES, (part + 1) * MOST_LINES),
    }),
  );
}

function headingOf(results: CampaignResults, verdict: Verdict | null): Heading {
  const { name, id, devices } = results;
  const badges = [badgeOf(standingOfCampaign(results, verdict))];
  if (devices.includes(TCP_DEVICE)) badges.push({ text: 'tcp, not RDMA', tone: 'warning' });
  return { title: name, subtitle: `Campaign ${id}`, badges };
}

export function campaignReport(results: CampaignResults, verdict: Verdict | null, options: ReportOptions): string {
  const { against = sweptParameters(results)[0] } = options;
  const choices = shownResults(results, options.choices);
  if (against !== undefined) checkWhere(results, { [against]: undefined });
  // Combinations that lack the parameter, such as another configuration's, get plots of their own.
  const others = results.combinations.filter(({ values }) => against === undefined || !values[against]);
  const figures = choices.flatMap((choice) => [
    ...(against === undefined ? [] : chartsOf(plotOf(results, { ...choice, x: against }))),
    ...chartsOf(plotOf({ ...results, combinations: others }, { ...choice, x: null })),
  ]);
  const patternIds = new Set(
    options.choices ? [] : measuredResults(results).flatMap(({ patternId }) => patternId ?? []),
  );
  const measures = new Set(
    results.combinations.flatMap(({ estimates }) => estimates.flatMap(({ measure }) => measure ?? [])),
  );
  const legend = [...measures].map((one) => `Latency "${measureLabels[one].short}": ${measureLabels[one].long}.`);
  return page(headingOf(results, verdict), [
    notice('Problems', 'bad', [...(results.cause ? [results.cause] : []), ...trialProblems(results)]),
    missedNotice(verdict),
    charts(figures.slice(0, MOST_CHARTS)),
    figures.length > MOST_CHARTS &&
      note(`Left out: ${figures.length - MOST_CHARTS} more plots. Narrow the export with --where.`),
    verdictSection(verdict),
    section('Results', table(meansTable(results, choices)), note([INTERVALS_NOTE, ...legend].join(' '))),
    [...patternIds].map((patternId) =>
      section(
        `Pattern ${patternId}`,
        table(
          meansTable(
            results,
            [...new Set(choices.map(({ result }) => result))].map((result) => ({ result, patternId })),
          ),
        ),
      ),
    ),
    section('About this campaign', facts(aboutCampaign(results))),
  ]);
}
