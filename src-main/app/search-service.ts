import { runActivity } from '../../src-shared/api/screen-titles.ts';
import { candidateOf, criteriaFor } from '../findings/criteria.ts';
import { standingOfRecord } from '../findings/findings.ts';
import { verdictOfRecord } from '../results/store/open-record.ts';
import { searchStudy } from '../studies/search/search-study.ts';
import type { Service } from './context.ts';
import { usableTargetOf } from './hosts/targets.ts';
import { experimentIn } from './runs/runs-service.ts';
import type { Shared } from './shared.ts';

export function searchService({ records, studies }: Shared): Service<'search'> {
  return {
    start(request) {
      const { name, text: source, tags, target, thresholds, patternIds } = request;
      return studies.start(runActivity(name), async () => {
        const configured = experimentIn(request);
        const criteria = await criteriaFor({ thresholds, probes: [] }, [candidateOf(configured.experiment)]);
        const place = await usableTargetOf(target);
        return searchStudy({ ...configured, source, name, tags, probes: [], criteria, patternIds, place });
      });
    },
    async open({ id }) {
      const record = await records.open(id, ['search']);
      const verdict = await verdictOfRecord(record);
      const activity = studies.activityOf(record);
      return { search: record.search, verdict, standing: standingOfRecord(record, verdict), activity };
    },
    stop: ({ id }) => studies.stop('search', id),
  };
}
