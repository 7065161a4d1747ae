import type { Service } from '../context.ts';
import type { Shared } from '../shared.ts';

export function analysisService({ records }: Shared): Service<'analysis'> {
  return {
    timeline: records.reading('timeline'),
    suggestRange: records.reading('suggestRange'),
    range: records.reading('range'),
    compare: (sides) => records.compare(sides, ['run']),
    verdict: records.reading('verdict'),
  };
}
