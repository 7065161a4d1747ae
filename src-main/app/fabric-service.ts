import { FABRIC_ACTIVITY } from '../../src-shared/api/screen-titles.ts';
import { asProblems } from '../../src-shared/model/records.ts';
import { standingOf } from '../../src-shared/presentation/standing.ts';
import { standingOfRecord } from '../findings/findings.ts';
import { listChecks } from '../results/store/history.ts';
import { verdictOfRecord } from '../results/store/open-record.ts';
import { fabricStudy } from '../studies/fabric/fabric-study.ts';
import type { Service } from './context.ts';
import { usableTargetOf } from './hosts/targets.ts';
import type { Shared } from './shared.ts';

export function fabricService({ records, studies }: Shared): Service<'fabric'> {
  return {
    async start({ target, quick, timeNs }) {
      const plan = async () =>
        fabricStudy({ target: await usableTargetOf(target), quick, timeNs, tags: [], criteria: null });
      return (await studies.start(FABRIC_ACTIVITY, plan)).id;
    },
    stop: () => studies.stop('fabric'),
    async list() {
      const { checks, unreadable } = await listChecks();
      const { record } = studies.progress ?? {};
      return { checks, unreadable: asProblems(unreadable), runningId: record?.kind === 'fabric' ? record.id : null };
    },
    async open({ id }) {
      const { check, step, note } = studies.progress ?? {};
      if (check?.record.id === id && step) {
        const activity = note?.code === 'waiting-for-hosts' ? note.message : step.activity;
        return {
          check: check.record,
          thresholds: null,
          standing: standingOf('running'),
          progress: { ...step, activity, measuring: check.measuring },
        };
      }
      const record = await records.open(id, ['fabric']);
      const thresholds = await verdictOfRecord(record);
      return { check: record.check, thresholds, standing: standingOfRecord(record, thresholds), progress: null };
    },
    export: ({ id, format }) => records.download(id, ['fabric'], { format }),
  };
}
