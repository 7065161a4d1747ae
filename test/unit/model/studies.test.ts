import { expect, test } from 'vitest';
import { fabricStudy } from '../../../src-main/studies/fabric/fabric-study.ts';
import { modelCluster } from '../../model/cluster.ts';
import { conductOn } from '../../model/studies.ts';

test('a fabric check on the model names the slow port and its direction', async () => {
  const slow = { kind: 'slow-port', host: 'gpu03', device: 0, direction: 'send', share: 0.6 } as const;
  const model = modelCluster({ hosts: 4, rails: 1, noise: 0.02, counters: [], faults: [slow] });
  const { record, problems } = await conductOn(model, {}, (target) =>
    fabricStudy({ target, quick: false, timeNs: 1e8, tags: [], criteria: null }),
  );
  expect(problems).toEqual([]);
  expect(record.check.verdict?.suspects).toMatchObject([{ symptom: 'slow', follows: 'sending', members: [2] }]);
});
