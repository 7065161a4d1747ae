import { FABRIC_ACTIVITY } from '../../src-shared/api/screen-titles.ts';
import { MOST_INLINE_PATHS } from '../../src-shared/model/fabric/figures.ts';
import { asProblems } from '../../src-shared/model/records.ts';
import { standingOf } from '../../src-shared/presentation/standing.ts';
import { pathsOf } from '../results/fabric/stored-check.ts';
import { listChecks } from '../results/store/history.ts';
import { fabricStudy } from '../studies/fabric/fabric-study.ts';
import type { Service } from './context.ts';
import { usableTargetOf } from './hosts/targets.ts';
import type { Shared } from './shared.ts';

export function fabricService({ records, studies }: Shared): Service<'fabric'> {
  return {
    async start({ target, ...request }) {
      const plan = async () =>
        fabricStudy({ target: await usableTargetOf(target), ...request, tags: [], criteria: null });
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
          check:
            check.record.paths.length > MOST_INLINE_PATHS
              ? { ...check.record, paths: [], pathsApart: true }
              : check.record,
          thresholds: null,
          standing: standingOf('running'),
          progress: { ...step, activity, measuring: check.measuring },
        };
      }
      return records.reading('check')({ id });
    },
    async paths({ id, memberId }) {
      const check = studies.progress?.check?.record;
      return check?.id === id
        ? pathsOf({ folder: null, check }, memberId)
        : records.reading('checkPaths')({ id, memberId });
    },
    export: ({ id, format }) => records.download(id, ['fabric'], { format }),
  };
}
