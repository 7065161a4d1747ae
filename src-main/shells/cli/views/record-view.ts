// Any record, as lines for people.

import type { Verdict } from '../../../../src-shared/model/verdict.ts';
import { campaignResults } from '../../../results/campaigns/campaign-results.ts';
import type { Narrowing } from '../../../results/campaigns/narrow-results.ts';
import { narrowed } from '../../../results/campaigns/narrow-results.ts';
import type { StoredRecord } from '../../../results/store/open-record.ts';
import { checkLines } from './fabric-view.ts';
import { campaignResultLines, printLines } from './judging-view.ts';
import { summaryLines } from './run-summary.ts';

export async function printRecord(
  record: StoredRecord,
  verdict: Verdict | null,
  narrowing: Narrowing = {},
): Promise<void> {
  const { stdout } = process;
  const width = stdout.isTTY ? Math.min(stdout.columns || 80, 120) : Number.POSITIVE_INFINITY;
  if (record.kind === 'run')
    return printLines((paint) => summaryLines({ record: record.run.record, path: record.path, verdict }, paint, width));
  if (record.kind === 'fabric')
    return printLines((paint) => checkLines({ check: record.check, folder: record.path }, verdict, paint, width));
  const results = narrowed(await campaignResults(record.campaign), narrowing);
  printLines((paint) => campaignResultLines({ ...results, folder: record.path }, narrowing.choices, verdict, paint));
}
