import type { RecordLink } from '../../src-shared/api/records.ts';
import { ACCEPT_ACTIVITY, FABRIC_ACTIVITY, runActivity } from '../../src-shared/api/screen-titles.ts';
import type { StoredCampaign } from '../../src-shared/model/campaigns/record.ts';
import { recordKinds } from '../../src-shared/model/records.ts';
import { NO_PLACE } from '../automation/earlier-target.ts';
import { deleteRecords } from '../automation/prune.ts';
import { resumeQueue } from '../automation/queue.ts';
import { copyCampaign, rerunOf } from '../automation/rerun.ts';
import { refuseUnlessResumable, resumptionOf, studyOf } from '../automation/resume.ts';
import type { StoredRecord } from '../results/store/open-record.ts';
import { labelOf, ownFolderOf } from '../results/store/open-record.ts';
import { changeLabel } from '../results/store/side-files.ts';
import type { Conclusion, Planned } from '../studies/study.ts';
import { reopenCampaign } from '../studies/sweep/sweep.ts';
import type { AppContext, Service } from './context.ts';
import { choiceOfTarget } from './hosts/targets.ts';
import { recordListing } from './record-listing.ts';
import type { Shared } from './shared.ts';

const activities: Partial<Record<StoredRecord['kind'], string>> = {
  fabric: FABRIC_ACTIVITY,
  acceptance: ACCEPT_ACTIVITY,
};

export function recordsService(context: AppContext, { records, studies, queue }: Shared): Service<'records'> {
  const open = (id: string) => records.open(id, recordKinds);
  /** A file from someone else may name any hosts, proxies and variables. */
  async function openOwn(id: string): Promise<StoredRecord> {
    const record = await open(id);
    ownFolderOf(record);
    return record;
  }
  const changed = (): void => {
    for (const name of ['records.changed', 'campaigns.changed', 'fabric.listChanged'] as const)
      context.emit(name, null);
  };

  /** The queue asks for consent to a campaign's commands, as it does for one that the command line has added. */
  async function queued({ record: { id } }: StoredCampaign): Promise<RecordLink> {
    await resumeQueue(id);
    changed();
    queue.wake();
    return { kind: 'campaign', id };
  }

  const begin = (record: StoredRecord, plan: () => Promise<Planned<Conclusion>>) =>
    studies.start(activities[record.kind] ?? runActivity(labelOf(record).name), plan);

  return {
    list: () => recordListing(records),
    openFile: (file) => records.openFile(file.name, context.readPicked(file)).finally(changed),
    async label({ id, ...change }) {
      const record = await open(id);
      await changeLabel(ownFolderOf(record), labelOf(record).tags, change);
      changed();
    },
    async delete({ ids, dryRun }) {
      const named = await Promise.all(ids.map(open));
      const planned = await deleteRecords(named, true);
      if (dryRun || planned.kept.length > 0) return planned;
      return deleteRecords(named, false).finally(changed);
    },
    target: async ({ id }) => choiceOfTarget(await openOwn(id)),
    async rerun({ id, exclude }) {
      const record = await openOwn(id);
      const request = { target: { ...NO_PLACE, exclude }, tags: [], keepsThresholds: true };
      return record.kind === 'campaign'
        ? queued(await copyCampaign(record, request))
        : begin(record, () => rerunOf(record, request));
    },
    async resume({ id }) {
      const record = await studyOf(await open(id));
      ownFolderOf(record);
      if (record.kind !== 'campaign') return begin(record, () => resumptionOf(record));
      refuseUnlessResumable(record.campaign);
      await reopenCampaign(record.campaign);
      return queued(record.campaign);
    },
    compare: (sides) => records.compare(sides, recordKinds),
    export: ({ id, ...request }) => records.download(id, recordKinds, request),
  };
}
