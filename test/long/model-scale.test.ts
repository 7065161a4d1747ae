// Studies on 512 hosts with 8 adapters each. It prints what each costs.
import { expect, test } from 'vitest';
import { doctorStudy } from '../../src-main/studies/doctor.ts';
import { fabricStudy } from '../../src-main/studies/fabric/fabric-study.ts';
import { runStudy } from '../../src-main/studies/run.ts';
import { modelCluster } from '../model/cluster.ts';
import type { Fault } from '../model/faults.ts';
import { accusedIn } from '../model/fluid-check.ts';
import { betweenPairs } from '../model/runs.ts';
import { conductOn } from '../model/studies.ts';

/** A multiple of 4, from 16 to 512. */
const HOSTS = Number(process.env.MODEL_HOSTS ?? 512);
const RAILS = 8;
const ALL = { device: 'all' };
const FAST = { level: 'stand-ins' } as const;
const BAD_HOST = HOSTS < 100 ? 'gpu03' : 'gpu003';
const BAD_PORT = `${BAD_HOST}/mlx5_5`;
const SLOW: Fault = { kind: 'slow-port', host: BAD_HOST, device: 5, direction: 'send', share: 0.5 };
// Each even host sends to the next, which is on its leaves.
const ids = Array.from({ length: HOSTS * RAILS }, (_, id) => id);
const pairs = ids.filter((id) => Math.floor(id / RAILS) % 2 === 0).map((id) => [id, id + RAILS]);

function modelWith(fault: Fault, hostsPerLeaf = 32) {
  const counters = ['port_xmit_data', 'port_rcv_data'];
  return modelCluster({ hosts: HOSTS, rails: RAILS, hostsPerLeaf, noise: 0.02, counters, faults: [fault] });
}

async function costed<Result>(step: string, work: () => Result | Promise<Result>): Promise<Result> {
  const before = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(before);
  const megabytes = Math.round(process.resourceUsage().maxRSS / 1024);
  process.stdout.write(`${step}: ${((user + system) / 1e6).toFixed(2)} s of CPU, ${megabytes} MiB at most so far\n`);
  return result;
}

async function expectRunToFindSlowPort(level: 'agents' | 'stand-ins') {
  const model = modelWith(SLOW);
  const request = { experiment: betweenPairs(pairs, { queuePairs: 8 }), criteria: null, tags: [], warnings: [] };
  const { record, problems } = await costed(`a kept run on ${level}`, () =>
    conductOn(model, ALL, (place) => runStudy({ place, ...request }), { level }),
  );
  const senders = record.run.record.followers.filter(({ totals }) => totals);
  expect(problems).toEqual([]);
  expect(senders).toHaveLength(pairs.length);
  expect(senders.filter(({ totals }) => Number(totals?.gbps) < 300).map(({ alias }) => alias)).toEqual([BAD_PORT]);
}

test('the fluid model alone finds the slow port', async () => {
  const model = modelWith(SLOW);
  const adapters = model.hosts.flatMap((host) => host.adapters);
  const ends = pairs.map(([from, to]) => ({ from: adapters[from], to: adapters[to], labels: ids.slice(0, 8) }));
  const rates = await costed('the fluid model alone', () => model.fabric.measure(ends));
  expect(pairs.filter((_pair, index) => rates[index] < 300).map(([from]) => from)).toEqual([2 * RAILS + 5]);
});

test('doctor names the host with a port down', async () => {
  const model = modelWith({ kind: 'port-down', host: BAD_HOST, device: 5 });
  const { findings } = await costed('doctor on stand-ins', () => conductOn(model, ALL, doctorStudy, FAST));
  expect(findings.filter(({ code }) => code === 'rail-missing').map(({ subject }) => subject.host)).toEqual([BAD_HOST]);
});

test('a run on stand-ins finds the slow port', () => expectRunToFindSlowPort('stand-ins'));

test('a quick fabric check names a slow port and a thin uplink, in under ten minutes', async () => {
  const model = modelWith(SLOW, Math.min(32, HOSTS / 4));
  model.inject({ kind: 'thin-uplink', group: 1, rail: 2, uplink: 0, share: 0.25 });
  const beganMs = model.clock.nowMs;
  const { record, problems } = await costed('fabric --quick on stand-ins', () =>
    conductOn(
      model,
      ALL,
      (target) => fabricStudy({ target, quick: true, timeNs: 1e9, seed: 1, tags: [], criteria: null }),
      { ...FAST, listsGroups: true },
    ),
  );
  const seconds = Math.round((model.clock.nowMs - beganMs) / 1000);
  process.stdout.write(`It took ${seconds} s on the model's clock.\n`);
  expect(problems).toEqual([]);
  expect(accusedIn(record.check)).toEqual([`slow sending ${BAD_PORT}`, 'uplinks rack2 rail 2']);
  expect(seconds).toBeLessThan(600);
});

test('a run on whole agents finds the slow port', () => expectRunToFindSlowPort('agents'));
