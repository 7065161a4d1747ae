// Deliveries with planted faults, and what an acceptance must say of them. The seed chooses the faults and their places.
import { expect } from 'vitest';
import { type AcceptRequest, acceptStudy, newAcceptance } from '../../src-main/studies/accept/accept-study.ts';
import { Acceptor } from '../../src-main/studies/accept/acceptor.ts';
import { deriveSeed } from '../../src-shared/common/seeds.ts';
import type { Acceptance } from '../../src-shared/model/acceptance/record.ts';
import { standingOfAcceptance } from '../../src-shared/model/acceptance/standing.ts';
import type { Inventory } from '../../src-shared/model/hosts/inventory.ts';
import { type ModelCluster, modelCluster } from './cluster.ts';
import { type Fault, plant } from './faults.ts';
import { FluidSession } from './fluid-session.ts';
import type { Description } from './hardware.ts';
import { conductOn, rackOf } from './studies.ts';

export const DELIVERY: Description = { hosts: 64, layout: 'routed-roce', hostsPerLeaf: 16, noise: 0.02 };

type Request = Omit<AcceptRequest, 'target'> & { listsGroups?: boolean };

/** The acceptance's own code, on the fluid model. `sound` is as `FluidSession` takes it. */
export async function fluidAcceptance(
  model: ModelCluster,
  { listsGroups = true, ...request }: Request = {},
  sound?: Map<string, Inventory>,
) {
  const hosts = model.hosts.map(({ name, group }) => ({ name, ...(listsGroups && { group: rackOf(group) }) }));
  const target = { description: 'delivery', fabric: { device: 'rails' }, remote: { hosts, ssh: {} } };
  const record = newAcceptance({ seed: model.fabric.seed, ...request, target });
  const context = { signal: new AbortController().signal, tell() {} };
  await new FluidSession(model, sound).drive(
    new Acceptor(record, { target, earlier: request.retests, save: async () => {} }, context).run(),
  );
  return record;
}

/** The whole study, with its session, leader and store. */
export async function acceptanceOn(
  model: ModelCluster,
  { listsGroups = true, ...request }: Request = {},
  options: Parameters<typeof conductOn>[3] = {},
) {
  const plan = (target) => acceptStudy({ seed: model.fabric.seed, ...request, target });
  const { record } = await conductOn(model, { device: 'rails' }, plan, { level: 'stand-ins', listsGroups, ...options });
  return record.acceptance;
}

/** Whatever did not pass, each in a few words: "gpu03 rail 2 bandwidth", "gpu07 untested", "rack2 rail 1 fabric". */
export function namedIn({ hosts, findings, problems }: Acceptance): string[] {
  const ofHosts = hosts.flatMap(({ host, status, adapters }) => {
    if (status !== 'fail') return status === 'pass' ? [] : `${host} untested`;
    return adapters.flatMap(({ rail, checks }) => {
      const first = Object.entries(checks).find(([, result]) => result.status === 'fail');
      return first ? `${host} rail ${rail} ${first[0]}` : [];
    });
  });
  const ofFabric = findings
    .filter(({ subject, status }) => subject.host === undefined && (status === 'fail' || status === 'untested'))
    .map(({ subject: { group = 'fabric', rail }, check }) => `${group} rail ${rail} ${check}`);
  return [...new Set([...ofHosts, ...ofFabric, ...problems.map(({ message }) => message)])].sort();
}

/** Each plants one kind of fault, and returns the words that must name it. */
function planters(model: ModelCluster, pick: (count: number) => number) {
  const { rails = 8, hostsPerLeaf = 1 } = model.description;
  const free = model.hosts.map(({ name }) => name);
  const leaves = Array.from({ length: (free.length / hostsPerLeaf) * rails }, (_, index) => ({
    group: Math.floor(index / rails),
    rail: index % rails,
  }));
  const take = <Item>(items: Item[]) => items.splice(pick(items.length), 1)[0];
  const onPort = (check: string, fault: object | ((host: string, rail: number) => void)) => () => {
    const [host, device] = [take(free), pick(rails)];
    if (typeof fault === 'function') fault(host, device);
    else plant(model, { ...fault, host, device } as Fault);
    return [`${host} rail ${device} ${check}`];
  };
  const onLeaf = (fault: object) => () => {
    const leaf = take(leaves);
    plant(model, { ...fault, ...leaf } as Fault);
    return [`${rackOf(leaf.group)} rail ${leaf.rail} fabric`];
  };
  return {
    'a dead host'() {
      const host = take(free);
      plant(model, { kind: 'host-down', host });
      return [`${host} untested`];
    },
    'a missing adapter': onPort('inventory', { kind: 'adapter-off-bus' }),
    'a port that is down': onPort('inventory', { kind: 'port-down' }),
    'a narrow PCIe link': onPort('inventory', { kind: 'pcie-link', link: [32, 8] }),
    'other firmware': onPort('inventory', (host, rail) => {
      model.adapter(host, rail).firmware = '28.36.1010';
      model.host(host).version++;
    }),
    'a small MTU on the switch': onPort('reachability', { kind: 'path-mtu', bytes: 1024 }),
    'a port at 80%': onPort('bandwidth', { kind: 'slow-port', share: 0.8, direction: pick(2) ? 'send' : 'receive' }),
    'damaged packets': onPort('bandwidth', { kind: 'damaged-packets', perMillion: 1 }),
    'two adapters on one PCIe uplink'() {
      const [host, first] = [take(free), 2 * pick(rails / 2)];
      model.adapter(host, first + 1).root.switchUplink = model.adapter(host, first).root.switchUplink;
      return [first, first + 1].map((rail) => `${host} rail ${rail} bandwidth`);
    },
    '10 µs more latency': onPort('latency', { kind: 'latency', extraNs: 10_000 }),
    'a GPU path at 60%': onPort('gpu', { kind: 'slow-gpu-path', share: 0.6 }),
    'corrupted data': onPort('integrity', { kind: 'corrupts-data' }),
    'a leaf with half its uplinks': onLeaf({ kind: 'uplinks-down', count: hostsPerLeaf / 2 }),
    'one uplink at 25%': onLeaf({ kind: 'thin-uplink', uplink: pick(hostsPerLeaf), share: 0.25 }),
  };
}

/** With `count` different kinds of fault. */
export function delivery(seed: number, count: number, description: Partial<Description> = {}) {
  const model = modelCluster({ ...DELIVERY, seed, ...description });
  let draws = 0;
  const pick = (among: number) => deriveSeed(seed, 0xacce97, draws++) % among;
  const kinds = Object.values(planters(model, pick));
  const expected = Array.from({ length: count }, () => kinds.splice(pick(kinds.length), 1)[0]()).flat();
  return { model, expected: expected.sort() };
}

/** Those of these seeds in which the acceptance says anything but exactly what was planted. */
export async function wrongVerdicts(
  seeds: Iterable<number>,
  faultCount: number,
  description: Partial<Description> = {},
) {
  const [wrong, sound] = [[] as object[], new Map<string, Inventory>()];
  for (const seed of seeds) {
    const { model, expected } = delivery(seed, faultCount, description);
    const record = await fluidAcceptance(model, {}, sound);
    const [named, { status }] = [namedIn(record), standingOfAcceptance(record)];
    const [missed, extra] = [
      expected.filter((one) => !named.includes(one)),
      named.filter((one) => !expected.includes(one)),
    ];
    if (missed.length + extra.length > 0 || (status === 'pass') !== (faultCount === 0))
      wrong.push({ seed, missed, extra, status });
  }
  return wrong;
}

/** A long check. `least` is in 100 seeds, and ACCEPT_SEEDS sets their number. */
export async function expectRightIn(least: number, faultCount: number) {
  const seeds = Array.from({ length: Number(process.env.ACCEPT_SEEDS ?? 100) }, (_, index) => index + 1);
  const wrong = await wrongVerdicts(seeds, faultCount);
  console.log(
    `With ${faultCount} faults: right in ${seeds.length - wrong.length} of ${seeds.length} seeds`,
    JSON.stringify(wrong),
  );
  expect(wrong.length).toBeLessThanOrEqual(((100 - least) * seeds.length) / 100);
}
