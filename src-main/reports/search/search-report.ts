// A search as a CSV table, and as one HTML file.

import { latencyFields } from '../../../src-shared/model/runs/figures.ts';
import type { LoadSearch, SearchStep } from '../../../src-shared/model/search.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import {
  aboutSearch,
  outcomeOfStep,
  searchChartOf,
  stepColumnsOf,
} from '../../../src-shared/presentation/search-table.ts';
import { findingsOfSearch, standingOfSearch } from '../../../src-shared/presentation/search-words.ts';
import { findingTexts } from '../../../src-shared/presentation/size-table.ts';
import { type CsvColumns, csvTable } from '../../results/csv.ts';
import type { Pieces } from '../../storage/files.ts';
import { lineChart } from '../html/line-chart.ts';
import { charts, facts, note, notice, page, section, table } from '../html/page.ts';
import { badgeOf, verdictSection } from '../html/verdict.ts';
import { right } from '../run/figure-sections.ts';

export function searchCsv({ steps, best, devices, latencyPatternId }: LoadSearch): Pieces {
  const latencies = Object.keys(latencyFields).map((result): [string, CsvColumns<SearchStep>[string]] => [
    `${result.replace('.', '')}_ns`,
    ({ latenciesNs }) => latenciesNs[result] ?? null,
  ]);
  const columns: CsvColumns<SearchStep> = {
    step: ({ number }) => number,
    purpose: ({ purpose }) => purpose,
    offered_load_gbps: ({ offeredLoadGbps }) => offeredLoadGbps,
    outcome: ({ outcome }) => outcome,
    best: ({ number }) => number === best?.step,
    generator_limited: ({ generatorLimited }) => generatorLimited,
    senders: ({ senders }) => senders,
    achieved_gbps: ({ achievedGbps }) => achievedGbps,
    slowest_gbps: ({ slowestGbps }) => slowestGbps,
    latency_pattern: () => latencyPatternId,
    ...Object.fromEntries(latencies),
    devices: () => devices.join(' ') || null,
    standing: ({ standing }) => standing?.text ?? null,
    reason: ({ reason }) => reason,
  };
  return csvTable(columns, steps);
}

export function searchReport(search: LoadSearch, verdict: Verdict | null): string {
  const [columns, findings] = [stepColumnsOf(search), findingsOfSearch(search)];
  const rows = search.steps.map((step) => {
    const text = [outcomeOfStep(step), step.reason].filter(Boolean).join(': ');
    return [...columns.map(({ cell }) => cell(step)), step.reason ? { text, style: 'yellow' as const } : text];
  });
  const { y, ...chart } = searchChartOf(search);
  const badges = [badgeOf(standingOfSearch(search, verdict))];
  return page({ title: search.name, subtitle: `Load search ${search.id}.`, badges }, [
    notice('Highest load', 'good', findingTexts(findings, 'pass')),
    notice('Cause', 'bad', findingTexts(findings, 'fail')),
    notice('Warnings', 'warning', findingTexts(findings, 'warn')),
    charts([lineChart({ ...chart, y: { ...y, kind: y.log ? 'log' : undefined } })]),
    section(
      'Steps',
      table({ columns: [...right(...columns.map(({ title }) => title)), { title: 'outcome' }], rows }),
      search.notes.map(note),
    ),
    verdictSection(verdict),
    notice('Not tested', 'warning', findingTexts(findings, 'untested')),
    section('About this search', facts(aboutSearch(search))),
  ]);
}
