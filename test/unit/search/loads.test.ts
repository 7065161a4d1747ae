import { expect, test } from 'vitest';
import { checkConfig } from '../../../src-main/experiment/check-config.ts';
import { loadConfigFile } from '../../../src-main/experiment/config-file.ts';
import { withOverrides } from '../../../src-main/experiment/read-config.ts';
import { atLoad, overlapWarnings, rangeOf, risingIds } from '../../../src-main/studies/search/loads.ts';
import { isError } from '../../../src-shared/model/experiment/diagnostic.ts';
import { projectRoot } from '../../support/cli.ts';

const example = async (name: string) => (await loadConfigFile(`${projectRoot}/examples/${name}.textpb`)).config;

test('the heaviest pattern rises, unless it is the victim or another is asked for', async () => {
  const experiment = await example('latency-under-load');
  expect(risingIds(experiment, [], [])).toEqual([2]);
  expect(risingIds(experiment, [], [1, 2])).toEqual([2]);
  expect(risingIds(experiment, [], [2])).toEqual([1]);
  expect(risingIds(experiment, [1, 2], [1])).toEqual([1, 2]);
  expect(atLoad(experiment, [2], 50).trafficPatterns[0]).toEqual(experiment.trafficPatterns[0]);
});

test('a victim that is measured partly without the load gets a warning, and wholly without it a refusal', async () => {
  const experiment = await example('latency-under-load');
  expect(overlapWarnings(experiment, [2], [2])).toEqual([]);
  expect(overlapWarnings(experiment, [2], [1, 2])).toMatchObject([{ message: expect.stringContaining('only 33%') }]);
  const shortened = withOverrides(experiment, { experimentTimeNs: 1e9 });
  expect(() => overlapWarnings(shortened, [2], [1])).toThrow('Pattern 1 is measured while the load is off');
});

test.for(['quickstart', 'bandwidth', 'datagrams', 'uniform-random', 'incast-write', 'incast-read', 'all-to-all'])(
  'the first step and the lowest of %s are sound experiments',
  async (name) => {
    const experiment = await example(name);
    const ids = risingIds(experiment, [], []);
    const { firstGbps, leastGbps } = rangeOf(experiment, ids);
    expect(firstGbps === null).toBe(!name.startsWith('incast'));
    for (const gbps of [firstGbps, leastGbps])
      expect(checkConfig(atLoad(experiment, ids, gbps)).filter(isError)).toEqual([]);
  },
);
