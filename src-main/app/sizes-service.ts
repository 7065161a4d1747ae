import { runActivity } from '../../src-shared/api/screen-titles.ts';
import { standingOfRecord } from '../findings/findings.ts';
import { verdictOfRecord } from '../results/store/open-record.ts';
import { runOrSizesStudy } from '../studies/sizes/one-or-several.ts';
import type { Service } from './context.ts';
import { usableTargetOf } from './hosts/targets.ts';
import { placeFor, previewOf, testOf } from './runs/short-form.ts';
import type { Shared } from './shared.ts';

export function sizesService({ records, studies }: Shared): Service<'sizes'> {
  return {
    preview: previewOf,
    start({ tags, ...request }) {
      const test = testOf(request);
      return studies.start(runActivity(test.name), async () =>
        runOrSizesStudy({
          ...test,
          tags,
          probes: [],
          criteria: null,
          place: placeFor(request, await usableTargetOf(request.target)),
        }),
      );
    },
    async open({ id }) {
      const record = await records.open(id, ['sizes']);
      const verdict = await verdictOfRecord(record);
      const activity = studies.activityOf(record);
      return { sweep: record.sweep, verdict, standing: standingOfRecord(record, verdict), activity };
    },
    stop: ({ id }) => studies.stop('sizes', id),
  };
}
