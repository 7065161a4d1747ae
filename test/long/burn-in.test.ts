// Burn-ins that are wide, long or many. It prints what the first two cost.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { deriveSeed } from '../../src-shared/common/seeds.ts';
import { BURN_IN_COUNTERS, burnInOn } from '../model/burn-in.ts';
import { modelCluster } from '../model/cluster.ts';
import type { Fault } from '../model/faults.ts';

const HOSTS = Number(process.env.MODEL_HOSTS ?? 512);
const SEEDS = Number(process.env.BURN_IN_SEEDS ?? 15);
const usual = { noise: 0.02, counters: BURN_IN_COUNTERS };

setFlagsFromString('--expose-gc');
function heapMiB(): number {
  runInNewContext('gc')();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

test('of all the ports of a large cluster, only the one that flaps fails', { timeout: 900_000 }, async () => {
  const model = modelCluster({ ...usual, hosts: HOSTS, rails: 8, hostsPerLeaf: 32 });
  const host = model.hosts[2].name;
  let heap = 0;
  const at = {
    12: () => setTimeout(model.inject({ kind: 'port-down', host, device: 5 }), 1000),
    20: () => (heap = heapMiB()),
  };
  const { said, record, findings } = await burnInOn(model, { seconds: 15, listsGroups: true, at });
  expect([said, findings.length]).toEqual([[`${host}/mlx5_5 fail burn-in-flaps`], HOSTS * 8]);
  const bytes = JSON.stringify(record).length;
  console.log(`${HOSTS} x 8: a record of ${bytes} bytes, and ${Math.round(heap)} MiB of heap with the model`);
  expect(bytes / record.ports.length).toBeLessThan(500);
});

test('neither the record nor the heap grows while a link flaps for an hour', { timeout: 600_000 }, async () => {
  // The model remembers each change in a flow's rate, so the rail that stays up shares no port with the other.
  const model = modelCluster({ ...usual, hosts: 2, rails: 2 });
  const flap = () => {
    setTimeout(model.inject({ kind: 'port-down', host: 'gpu01', device: 0 }), 1000);
    // The rig's own.
    model.log.length = 0;
  };
  const at = Object.fromEntries(Array.from({ length: 359 }, (_, index) => [10 * (index + 1), flap]));
  const samples: { heap: number; bytes: number }[] = [];
  const onProgress = (record) => {
    if (record.elapsedNs > (samples.length + 1) * 1100e9)
      samples.push({ heap: heapMiB(), bytes: JSON.stringify(record).length });
  };
  const { said, record } = await burnInOn(model, { seconds: 3600, level: 'agents', at, onProgress });
  console.log(samples);
  expect([said, record.ports[0].flaps]).toEqual([
    ['gpu01/mlx5_0 fail burn-in-flaps', 'gpu02/mlx5_0 untested burn-in-short'],
    359,
  ]);
  expect(samples[2].bytes - samples[0].bytes).toBeLessThan(100);
  expect(samples[2].heap - samples[0].heap).toBeLessThan(1.5);
});

test.each(Array.from({ length: SEEDS }, (_, seed) => seed))(
  'five faults at once are each charged to their port (%i)',
  async (seed) => {
    const model = modelCluster({ ...usual, hosts: 15, rails: 2, hostsPerLeaf: 8, seed });
    const hosts = model.hosts.toSorted((a, b) => deriveSeed(seed, a.index) - deriveSeed(seed, b.index));
    const on = (place: number) => ({ host: hosts[place].name, device: deriveSeed(seed, 100, place) % 2 });
    const lost = hosts[4].name;
    const faults: [Fault, seconds: number][] = [
      [{ kind: 'port-down', ...on(0) }, 1 + (seed % 6)],
      [{ kind: 'slow-port', ...on(1), share: 0.75 }, 999],
      [{ kind: 'damaged-packets', ...on(2), perMillion: 1 }, 999],
      [{ kind: 'path-mtu', ...on(3), bytes: 1024 }, 999],
      [{ kind: 'host-down', host: lost }, 30],
    ];
    const at = Object.fromEntries(
      faults.map(([fault, seconds], place) => [
        25 + place + 5 * (deriveSeed(seed, 200, place) % 4),
        () => setTimeout(model.inject(fault), seconds * 1000),
      ]),
    );
    const { said } = await burnInOn(model, { seconds: 120, listsGroups: true, at });
    const port = (place: number) => `${on(place).host}/mlx5_${on(place).device}`;
    expect(said.toSorted()).toEqual(
      [
        ...['flaps', 'sag', 'errors', 'failures'].map((code, place) => `${port(place)} fail burn-in-${code}`),
        ...[0, 1].map((device) => `${lost}/mlx5_${device} untested burn-in-host-lost`),
      ].toSorted(),
    );
  },
);
