import { inputError } from '../../../src-shared/model/problem.ts';
import { recordNouns } from '../../../src-shared/model/records.ts';
import type { Comparison } from '../../../src-shared/model/runs/comparison.ts';
import { compareRuns } from '../analysis/compare-runs.ts';
import { compareCampaigns } from '../campaigns/compare-campaigns.ts';
import { compareChecks } from '../fabric/compare-checks.ts';
import { withAllPaths } from '../fabric/stored-check.ts';
import { compareSearches } from '../search/compare-searches.ts';
import { compareSizes } from '../sizes/compare-sizes.ts';
import type { StoredRecord } from './open-record.ts';

export interface ComparedRecord {
  record: StoredRecord;
  /** Of a campaign, only the combinations with these values. */
  where?: Record<string, string>;
}

export async function compareRecords(
  { record: a, where: whereA }: ComparedRecord,
  { record: b, where: whereB }: ComparedRecord,
): Promise<Comparison> {
  if (a.kind === 'campaign' && b.kind === 'campaign')
    return compareCampaigns({ campaign: a.campaign, where: whereA }, { campaign: b.campaign, where: whereB });
  if (a.kind === b.kind && (whereA || whereB))
    throw inputError('Only a campaign can be narrowed to some values of its parameters.');
  if (a.kind === 'acceptance' && b.kind === 'acceptance')
    throw inputError(
      'An acceptance is a verdict on each host, and two are not compared.',
      "A retest shows each adapter's history, and two fabric checks compare the figures.",
    );
  if (a.kind === 'run' && b.kind === 'run') return compareRuns(a.run, b.run);
  if (a.kind === 'fabric' && b.kind === 'fabric') return compareChecks(await withAllPaths(a), await withAllPaths(b));
  if (a.kind === 'search' && b.kind === 'search') return compareSearches(a, b);
  if (a.kind === 'sizes' && b.kind === 'sizes') return compareSizes(a, b);
  throw inputError(
    `One is a ${recordNouns[a.kind]} and the other a ${recordNouns[b.kind]}.`,
    'Compare two of one kind.',
  );
}
