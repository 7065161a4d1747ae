import { expect, test } from 'vitest';
import { readListedCheck } from '../../../src-main/results/fabric/stored-check.ts';
import { fabricStudy } from '../../../src-main/studies/fabric/fabric-study.ts';
import { standingOfCheck } from '../../../src-shared/presentation/standing.ts';
import { modelCluster } from '../../model/cluster.ts';
import { conductOn } from '../../model/studies.ts';

test('the history says what a healthy check left out', async () => {
  const plan = (target) =>
    fabricStudy({
      target: { ...target, exclude: ['gpu02'] },
      quick: true,
      timeNs: 1e8,
      seed: 1,
      tags: [],
      criteria: null,
    });
  const model = modelCluster({ hosts: 4, rails: 1 });
  const { record } = await conductOn(model, { device: 'rails' }, plan, { level: 'stand-ins' });
  expect(standingOfCheck(await readListedCheck(record.folder)).text).toBe('Healthy, leaving out gpu02');
});
