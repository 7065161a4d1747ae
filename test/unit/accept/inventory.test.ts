import { describe, expect, test } from 'vitest';
import { checkInventory } from '../../../src-main/studies/accept/inventory/check-inventory.ts';
import { draftSpec } from '../../../src-main/studies/accept/spec/draft-spec.ts';
import { specFrom } from '../../../src-main/studies/accept/spec/read-spec.ts';
import { topologyOf } from '../../../src-shared/rdma/topology/topology.ts';
import { modelCluster } from '../../model/cluster.ts';
import type { Fault } from '../../model/faults.ts';
import type { Description } from '../../model/hardware.ts';

async function delivery(description: Partial<Description> = {}) {
  const model = modelCluster({ hosts: 3, rails: 2, layout: 'routed-roce', counters: [], ...description });
  return topologyOf(
    await Promise.all(model.hosts.map(async ({ name }) => ({ name, inventory: await model.inventoryOf(name) }))),
  );
}

const judged = (topology, spec = '', options = {}) =>
  checkInventory(topology, spec ? specFrom(spec, 'spec') : {}, options)
    .findings.filter(({ status }) => status !== 'warn')
    .map(({ status, code, subject }) => [status, code, subject.host, subject.rail].join(' ').trim());
const kinds = (lines: string[]) => [...new Set(lines.map((line) => line.split(' ', 2).join(' ')))];
const onSecond = (change) => (host) => host.name === 'gpu02' && change(host.adapters[1], host);
const oldFirmware = onSecond((adapter) => (adapter.firmware = '28.9.1000'));

describe('with no spec', () => {
  test.each([
    'routed-roce',
    'infiniband-with-storage',
    'hgx-b200',
    'bonded-broadcom',
    'pollara-ipv6',
    'pod-with-vfs',
  ] as const)('sound %s hosts pass, also against the spec that is drafted from them', async (layout) => {
    const topology = await delivery({ layout, hosts: 2 });
    expect(judged(topology)).toEqual([]);
    expect(judged(topology, draftSpec(topology))).toEqual([]);
  });

  const on = { host: 'gpu02', device: 1 };
  test.each<[Fault, string]>([
    [{ kind: 'port-down', ...on }, 'fail rail-missing gpu02 1'],
    [{ kind: 'adapter-off-bus', host: 'gpu02', device: 0 }, 'fail rail-missing gpu02 0'],
    [{ kind: 'link-rate', gbps: 200, ...on }, 'fail wrong-link-rate gpu02 1'],
    [{ kind: 'pcie-link', link: [32, 8], ...on }, 'fail wrong-pcie-link gpu02 1'],
    [{ kind: 'pcie-uplink', link: [16, 16], ...on }, 'fail wrong-pcie-link gpu02 1'],
    [{ kind: 'gpu-off-bus', ...on }, 'fail wrong-gpu-count gpu02'],
  ])('%j is named once', async (fault, expected) => {
    expect(judged(await delivery({ faults: [fault] }))).toEqual([expected]);
  });

  test('the odd firmware fails, and a tie is no majority', async () => {
    const { findings, limits } = checkInventory(await delivery({ change: oldFirmware }), {});
    expect(findings.filter(({ status }) => status !== 'warn')).toMatchObject([
      { expected: 'firmware 28.43.1014 (the majority)', measured: 'firmware 28.9.1000' },
    ]);
    expect(new Set(limits.map(({ source }) => source))).toEqual(new Set(['majority']));

    const change = (host) => host.name === 'gpu02' && host.adapters.map((one) => (one.firmware = '28.9.1000'));
    const tied = await delivery({ hosts: 2, change });
    expect(kinds(judged(tied))).toEqual(['untested no-majority']);
    expect(judged(tied)).toHaveLength(4);
    expect(draftSpec(tied)).toMatch(/no majority.*\n# firmware: /);
    expect(judged(tied, 'firmware: >=28.10')).toEqual(['fail wrong-firmware gpu02 0', 'fail wrong-firmware gpu02 1']);
    // A retest keeps the whole delivery's majority.
    const { majority } = checkInventory(await delivery(), {});
    expect(judged(tied, '', { majority })).toEqual(['fail wrong-firmware gpu02 0', 'fail wrong-firmware gpu02 1']);
  });

  test('of two hosts with unlike numbers of adapters, neither passes', async () => {
    const topology = await delivery({ hosts: 2, faults: [{ kind: 'adapter-off-bus', ...on }] });
    expect(judged(topology)).toEqual(['untested no-majority gpu01', 'untested no-majority gpu02']);
    expect(judged(topology, 'adapters_per_host: 2')).toEqual(['fail rail-missing gpu02 1']);
  });

  test('links that are all narrow fail their own ceilings', async () => {
    const faults = ['gpu01', 'gpu02'].map((host): Fault => ({ kind: 'pcie-link', link: [32, 8], host, device: 0 }));
    const topology = await delivery({ hosts: 2, rails: 1, faults });
    expect(judged(topology)).toEqual(['fail pcie-limits-link gpu01 0', 'fail pcie-limits-link gpu02 0']);
    expect(judged(topology, 'pcie: Gen5 x8')).toEqual([]);
  });

  test('a rail that was not chosen is not judged', async () => {
    const topology = await delivery({ faults: [{ kind: 'adapter-off-bus', ...on }] });
    expect(judged(topology, '', { isChosen: ({ number }) => number === 0 })).toEqual([]);
  });
});

describe('against a spec', () => {
  test('each item can fail', async () => {
    const topology = await delivery();
    for (const [met, missed, code] of [
      ['adapters_per_host: 2', 'adapters_per_host: 3', 'wrong-adapter-count'],
      ['gpus_per_host: 2', 'gpus_per_host: 8', 'wrong-gpu-count'],
      ['model: [ConnectX-8, "NVIDIA CX7"]', 'model: ConnectX-8', 'wrong-model'],
      ['model: MT_0000000838', 'model: MT_0000000839', 'wrong-model'],
      ['firmware: 28.43.1014', 'firmware: 28.43.101', 'wrong-firmware'],
      ['firmware: >=28.5', 'firmware: >=28.100', 'wrong-firmware'],
      ['link_rate: 400G', 'link_rate: 800G', 'wrong-link-rate'],
      ['pcie: Gen5 x16', 'pcie: Gen6 x16', 'wrong-pcie-link'],
      ['mtu: 4096', 'mtu: 2048', 'wrong-mtu'],
      ['lossless_priority: 3', 'lossless_priority: 0', 'wrong-lossless-priority'],
    ]) {
      expect([met, judged(topology, met)]).toEqual([met, []]);
      expect([missed, kinds(judged(topology, missed))]).toEqual([missed, [`fail ${code}`]]);
    }
  });

  test.each<[string, Partial<Description>]>([
    ['lossless_priority: 3', { change: (host) => (host.files['/usr/sbin/dcb'] = null) }],
    ['lossless_priority: 3', { layout: 'plain-infiniband' }],
    ['model: ConnectX-7', { layout: 'pod-with-vfs' }],
    ['firmware: 28.43.1014', { change: (host) => host.adapters.map((one) => (one.firmware = '')) }],
  ])('%s is untested where a host cannot show it', async (spec, description) => {
    const topology = await delivery({ hosts: 2, rails: 1, ...description });
    expect(judged(topology)).toEqual([]);
    expect(judged(topology, spec)).toEqual(['untested value-unreadable gpu01 0', 'untested value-unreadable gpu02 0']);
  });
});

test('a draft states the majority, says who differs, and its examples are valid', async () => {
  const draft = draftSpec(await delivery({ change: oldFirmware }));
  expect(draft).toContain('# Of 6 adapters: 28.43.1014 on 5, 28.9.1000 on 1.\nfirmware: "28.43.1014"');
  expect(specFrom(draft, 'draft')).toEqual({
    adaptersPerHost: 2,
    gpusPerHost: 2,
    models: ['MT_0000000838'],
    firmware: ['28.43.1014'],
    linkRateGbps: 400,
    pcie: { gigatransfersPerSecond: 32, lanes: 16 },
    mtuBytes: 4096,
    losslessPriority: 3,
    memory: ['host', 'cuda'],
  });
  expect(Object.keys(specFrom(draft.replace(/^# (?=\w+(:| \{))/gm, ''), 'draft'))).toHaveLength(16);
});
