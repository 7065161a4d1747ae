import { expect, test } from 'vitest';
import { modelCluster } from '../../model/cluster.ts';
import { betweenPairs, openCluster, runOn } from '../../model/runs.ts';

test('an inventory is read once for a host and its runs, and again when it changes', async () => {
  const model = modelCluster({ hosts: 2, rails: 2, counters: [] });
  const cluster = await openCluster(model.launcher({ device: 'all' }));
  const experiment = betweenPairs([
    [0, 2],
    [1, 3],
  ]);
  const inventories = async () =>
    (await runOn(cluster, { experiment })).eventsOf('inspected').map(({ inventory }) => inventory);
  const [first, second] = [await inventories(), await inventories()];
  expect(new Set([...first, ...second]).size).toBe(2);
  model.inject({ kind: 'link-rate', host: 'gpu02', device: 0, gbps: 200 });
  const third = await inventories();
  expect(third[0]).toBe(first[0]);
  expect(third[2].adapters[0].ports[0].rateGbps).toBe(200);
});
