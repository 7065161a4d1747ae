// One leader and 4,096 agents of the model cluster. It prints what each step costs.
import { expect, test } from 'vitest';
import { modelCluster } from '../model/cluster.ts';
import { betweenPairs, openCluster, runOn } from '../model/runs.ts';

/** An even number, from 4 to 998. */
const HOSTS = Number(process.env.MODEL_HOSTS ?? 512);
const RAILS = 8;

async function costed<Result>(step: string, work: () => Result | Promise<Result>): Promise<Result> {
  const before = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(before);
  const megabytes = Math.round(process.resourceUsage().maxRSS / 1024);
  process.stdout.write(`${step}: ${((user + system) / 1e6).toFixed(2)} s of CPU, ${megabytes} MiB at most so far\n`);
  return result;
}

test('finds the one slow port when every rail of every host is measured at once', async () => {
  const slow = {
    kind: 'slow-port',
    host: HOSTS < 100 ? 'gpu03' : 'gpu003',
    device: 5,
    direction: 'send',
    share: 0.5,
  } as const;
  const counters = ['port_xmit_data', 'port_rcv_data'];
  const model = modelCluster({ hosts: HOSTS, rails: RAILS, hostsPerLeaf: 32, noise: 0.02, counters, faults: [slow] });
  // Each even host sends to the next, which is on its leaves.
  const ids = Array.from({ length: HOSTS * RAILS }, (_, id) => id);
  const pairs = ids.filter((id) => Math.floor(id / RAILS) % 2 === 0).map((id) => [id, id + RAILS]);
  const adapters = model.hosts.flatMap((host) => host.adapters);
  const ends = pairs.map(([from, to]) => ({ from: adapters[from], to: adapters[to], labels: ids.slice(0, 8) }));
  const slowAmong = (rates: number[]) => pairs.filter((_pair, index) => rates[index] < 300).map(([from]) => from);
  expect(slowAmong(await costed('the fluid model alone', () => model.fabric.measure(ends)))).toEqual([2 * RAILS + 5]);

  const cluster = await costed('starting the agents', () => openCluster(model.launcher({ device: 'all' })));
  const experiment = betweenPairs(pairs, { queuePairs: 8 });
  const { problems, gbpsOf, eventsOf } = await costed('a run of 1 s', () => runOn(cluster, { experiment }));
  for (const { phase, traffic } of eventsOf('phase')) {
    if (traffic)
      process.stdout.write(`${phase}: the leader got ${traffic.receivedBytes} bytes and sent ${traffic.sentBytes}\n`);
  }
  expect(problems).toEqual([]);
  expect(slowAmong(pairs.map(([from]) => gbpsOf(from)))).toEqual([2 * RAILS + 5]);
});
