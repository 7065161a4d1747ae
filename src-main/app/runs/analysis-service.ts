import { figuresOf } from '../../../src-shared/model/runs/figures.ts';
import { readVerdict } from '../../findings/verdict-file.ts';
import { analyseRange } from '../../results/analysis/analyse-range.ts';
import { compareRuns } from '../../results/analysis/compare-runs.ts';
import { suggestRange } from '../../results/analysis/suggest-range.ts';
import { timelineOfRun } from '../../results/analysis/timeline.ts';
import type { Service } from '../context.ts';
import { type OpenReports, runOpener } from './runs-service.ts';

const PARTIAL = 'Figures are left out where an initiator did not report all of this range.';

export function analysisService(reports: OpenReports): Service<'analysis'> {
  const open = runOpener(reports);
  return {
    timeline: async ({ id }) => timelineOfRun(await open(id)),
    suggestRange: async ({ id }) => suggestRange(await open(id)),
    async range({ id, ...span }) {
      const { range, record } = await analyseRange(await open(id), span);
      const notes = record.cluster?.partial ? [PARTIAL, ...range.notes] : range.notes;
      return { range: { ...range, notes }, figures: figuresOf(record) };
    },
    compare: async ({ a, b }) => compareRuns(await open(a), await open(b)),
    verdict: async ({ id }) => (reports.has(id) ? null : readVerdict((await open(id)).path)),
  };
}
