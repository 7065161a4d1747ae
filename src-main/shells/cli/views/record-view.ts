// Any record, as lines for people.

import type { Verdict } from '../../../../src-shared/model/verdict.ts';
import { campaignResults } from '../../../results/campaigns/campaign-results.ts';
import type { Narrowing } from '../../../results/campaigns/narrow-results.ts';
import { narrowed } from '../../../results/campaigns/narrow-results.ts';
import type { RecordOf, StoredRecord } from '../../../results/store/open-record.ts';
import { acceptanceLines } from './acceptance-view.ts';
import { checkLines } from './fabric-view.ts';
import { campaignResultLines, printLines } from './judging-view.ts';
import { summaryLines } from './run-summary.ts';
import { linesAfterSteps, stepTable } from './search-view.ts';
import { linesAfterSizes, sizeTable } from './sizes-view.ts';
import { textWidthOn } from './terminal-text.ts';

export function printAfterSizes({ sweep, path }: RecordOf<'sizes'>, verdict: Verdict | null): void {
  printLines((paint) => linesAfterSizes({ sweep, path, verdict }, paint, textWidthOn(process.stdout)));
}

export function printAfterSteps({ search, path }: RecordOf<'search'>, verdict: Verdict | null): void {
  printLines((paint) => linesAfterSteps({ search, path, verdict }, paint, textWidthOn(process.stdout)));
}

export async function printRecord(
  record: StoredRecord,
  verdict: Verdict | null,
  narrowing: Narrowing = {},
): Promise<void> {
  const width = textWidthOn(process.stdout);
  if (record.kind === 'search') {
    printLines((paint) => stepTable(paint, width)(record.search));
    return printAfterSteps(record, verdict);
  }
  if (record.kind === 'sizes') {
    printLines((paint) => sizeTable(paint, width)(record.sweep));
    return printAfterSizes(record, verdict);
  }
  if (record.kind === 'run')
    return printLines((paint) => summaryLines({ record: record.run.record, path: record.path, verdict }, paint, width));
  if (record.kind === 'acceptance') {
    const stored = { acceptance: record.acceptance, folder: record.isCopy ? null : record.path };
    return printLines((paint) => acceptanceLines(stored, verdict, paint, width));
  }
  if (record.kind === 'fabric')
    return printLines((paint) => checkLines({ check: record.check, folder: record.path }, verdict, paint, width));
  const results = narrowed(await campaignResults(record.campaign), narrowing);
  printLines((paint) => campaignResultLines({ ...results, folder: record.path }, narrowing.choices, verdict, paint));
}
