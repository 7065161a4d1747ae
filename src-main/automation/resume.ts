// Goes on with a study that was cut short, or that has failed points.

import { formatCount } from '../../src-shared/common/units.ts';
import type { StoredCampaign } from '../../src-shared/model/campaigns/record.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import { readOrigin } from '../results/campaigns/plan-file.ts';
import { listRecords } from '../results/store/history.ts';
import type { StoredRecord } from '../results/store/open-record.ts';
import { findRecord, openFolderOf, ownFolderOf } from '../results/store/open-record.ts';
import { readTarget } from '../results/store/side-files.ts';
import { resumedAcceptStudy } from '../studies/accept/accept-study.ts';
import { resumedFabricStudy } from '../studies/fabric/fabric-study.ts';
import { resumedSearchStudy } from '../studies/search/search-study.ts';
import { resumedSizesStudy } from '../studies/sizes/sizes-study.ts';
import type { Conclusion, Planned } from '../studies/study.ts';
import { sweepStudy } from '../studies/sweep/sweep.ts';
import { earlierTarget, NO_PLACE, targetForRepeat } from './earlier-target.ts';
import { rerunOf } from './rerun.ts';

/** The study that a record belongs to: a point's campaign, or else the record itself. */
export async function studyOf(record: StoredRecord): Promise<StoredRecord> {
  const origin = record.kind === 'run' ? await readOrigin(ownFolderOf(record)) : null;
  return origin && !origin.isRepeat ? findRecord(origin.campaignId, ['campaign']) : record;
}

export async function latestStudy(): Promise<StoredRecord> {
  const { records } = await listRecords();
  // A campaign's points say when it last ran, which may be long after it was made.
  const [newest] = records;
  if (!newest) throw inputError('The history is empty.');
  return studyOf(await openFolderOf(newest.kind, newest.folder));
}

export function refuseUnlessResumable({ record: { id, state, points } }: StoredCampaign): void {
  if (state === 'running') throw inputError(`${id} is running.`);
  if (state === 'cancelled') throw inputError(`${id} was cancelled.`, 'Run it again from its start.');
  if (state === 'passed')
    throw inputError(`${id} has no points left to run: all ${formatCount(points.length)} passed.`);
}

export async function resumptionOf(record: StoredRecord): Promise<Planned<Conclusion>> {
  const folder = ownFolderOf(record);
  if (record.kind === 'campaign') {
    refuseUnlessResumable(record.campaign);
    return sweepStudy(record.campaign, { retriesFailed: true });
  }
  if (record.kind === 'search') return resumedSearchStudy(folder, await targetForRepeat(record, NO_PLACE));
  if (record.kind === 'sizes') return resumedSizesStudy(folder, await targetForRepeat(record, NO_PLACE));
  if (record.kind === 'acceptance') return resumedAcceptStudy(folder, await earlierTarget(record));
  if (record.kind === 'fabric') {
    const target = await readTarget(folder);
    if (target) return resumedFabricStudy(folder, target);
    throw inputError(
      `${record.id} was made by an earlier VerbsLab, which kept too little to go on from.`,
      'Run it again from its start.',
    );
  }
  const { outcome } = record.run.record;
  if (outcome === 'running' || outcome === 'passed')
    throw inputError(
      `Run ${record.id} ${outcome === 'running' ? 'is running' : 'ran to its end, so there is nothing to resume'}.`,
    );
  // A run is one measurement, and half of one cannot be added to.
  return rerunOf(record, { target: NO_PLACE, tags: [], keepsThresholds: true });
}
