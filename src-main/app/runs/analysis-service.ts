import { figuresOf } from '../../../src-shared/model/runs/figures.ts';
import { analyseRange } from '../../results/analysis/analyse-range.ts';
import { compareRuns } from '../../results/analysis/compare-runs.ts';
import { suggestRange } from '../../results/analysis/suggest-range.ts';
import { timelineOfRun } from '../../results/analysis/timeline.ts';
import { verdictOfRecord } from '../../results/store/open-record.ts';
import type { Service } from '../context.ts';
import type { Shared } from '../shared.ts';

const PARTIAL = 'Figures are left out where an initiator did not report all of this range.';

export function analysisService({ records }: Shared): Service<'analysis'> {
  const open = (id: string) => records.run(id);
  const verdict = async ({ id }: { id: string }) => verdictOfRecord(await records.open(id, ['run']));
  return {
    timeline: async ({ id }) => timelineOfRun(await open(id), await verdict({ id }).catch(() => null)),
    suggestRange: async ({ id }) => suggestRange(await open(id)),
    async range({ id, ...span }) {
      const { range, record } = await analyseRange(await open(id), span);
      const notes = record.cluster?.partial ? [PARTIAL, ...range.notes] : range.notes;
      return { range: { ...range, notes }, figures: figuresOf(record) };
    },
    compare: async ({ a, b }) => compareRuns(await open(a), await open(b)),
    verdict,
  };
}
