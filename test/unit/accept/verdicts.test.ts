// What an acceptance says of each host, on the fluid model.
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Measured } from '../../../src-main/session/measured.ts';
import type { Acceptance } from '../../../src-shared/model/acceptance/record.ts';
import { standingOfAcceptance } from '../../../src-shared/model/acceptance/standing.ts';
import { modelCluster } from '../../model/cluster.ts';
import { delivery, fluidAcceptance, namedIn, wrongVerdicts } from '../../model/deliveries.ts';
import type { Fault } from '../../model/faults.ts';
import { FluidSession } from '../../model/fluid-session.ts';
import type { Description } from '../../model/hardware.ts';

const cluster = (faults: Fault[] = [], more: Partial<Description> = {}) =>
  modelCluster({ hosts: 6, rails: 2, layout: 'routed-roce', noise: 0.02, faults, ...more });
const slow = (host: string, share = 0.8): Fault => ({ kind: 'slow-port', host, device: 0, share });
const hostsFrom = (first: number, last: number) =>
  Array.from({ length: last - first + 1 }, (_, index) => `gpu${String(first + index).padStart(2, '0')}`);
const onRail1 = (hosts: string[], fault: object) => hosts.map((host) => ({ ...fault, host, device: 1 }) as Fault);
const failuresIn = ({ findings }: Acceptance) => findings.filter(({ status }) => status === 'fail');
const lineOf = (record: Acceptance) => Object.values(standingOfAcceptance(record)).join(' | ');
const hostIn = ({ hosts }: Acceptance, name: string) => hosts.filter(({ host }) => host === name)[0];

test('64 × 8 with ten different faults names all ten and no sound host', async () => {
  expect(await wrongVerdicts([1], 10)).toEqual([]);
});

test('every failure says what was expected, what was measured, and how to see it again', async () => {
  const { model, expected } = delivery(2, 14, { hosts: 24, rails: 2, hostsPerLeaf: 8 });
  const record = await fluidAcceptance(model);
  expect(namedIn(record)).toEqual(expected);
  for (const finding of failuresIn(record)) {
    const words = expect.stringMatching(/\w/);
    expect(finding).toMatchObject({ expected: words, measured: words, command: expect.stringMatching(/^verbslab /) });
    if (finding.check !== 'inventory') expect(finding.control, finding.message).toEqual(words);
    if (finding.subject.device)
      expect(finding.identity).toMatchObject({ guid: words, pciAddress: words, firmware: words });
  }
});

describe('a sound delivery is accepted', () => {
  test.each<[string, Partial<Description>]>([
    ['two hosts', { hosts: 2 }],
    ['three hosts', { hosts: 3 }],
    ['bonds', { layout: 'bonded-broadcom' }],
    ['InfiniBand beside storage ports', { layout: 'infiniband-with-storage' }],
    ['rails that do not reach each other', { separateRails: true }],
    ['a large rack and a small one', { hosts: 12, rails: 1, hostsPerLeaf: 10 }],
    ['racks at 2:1', { hosts: 12, hostsPerLeaf: 4, uplinks: 2 }],
  ])('of %s', async (_name, description) => {
    expect(lineOf(await fluidAcceptance(cluster([], description)))).toMatch(
      /^pass \| Accepted \| (\d+) of \1 hosts passed\.$/,
    );
  });
});

test('without racks in the list, a host that is alone on its leaf passes', async () => {
  const record = await fluidAcceptance(cluster([], { hosts: 5, hostsPerLeaf: 2 }), { listsGroups: false });
  expect(lineOf(record)).toBe('pass | Accepted | 5 of 5 hosts passed.');
});

describe('nothing untested is a pass', () => {
  test.each([{ kind: 'port-down' }, { kind: 'no-address' }, { kind: 'link-rate', gbps: 200 }])(
    'a rail on which every host has %o leaves them untested, unless a spec counts the adapters',
    async (fault) => {
      const model = cluster(onRail1(hostsFrom(1, 3), fault), { hosts: 3 });
      const first = await fluidAcceptance(model);
      expect(lineOf(first)).toMatch(/^untested \| Incomplete \| 0 of 3/);
      expect(first.hosts[0].reason).toContain('not tested: mlx5_1 (');
      const mended = await fluidAcceptance(cluster([], { hosts: 3 }), { retests: { ...first, leftOut: '3 ports' } });
      expect(lineOf(mended)).toBe('pass | Accepted | 3 of 3 hosts passed.');
      expect(mended.hosts[0].adapters).toHaveLength(2);
      expect(namedIn(await fluidAcceptance(model, { spec: { name: 'a', limits: { adaptersPerHost: 1 } } }))).toEqual(
        [],
      );
    },
  );

  test('a check that is left out is in the same line', async () => {
    const record = await fluidAcceptance(cluster([slow('gpu02')]), { skipped: ['bandwidth', 'collective'] });
    expect(lineOf(record)).toBe('pass | Accepted, leaving out bandwidth, collective | 6 of 6 hosts passed.');
    expect(record.findings).toMatchObject([{ status: 'warn' }, { status: 'warn', code: 'path-slow' }]);
  });

  test.each([
    [1, ['gpu02 rail 0 gpu']],
    [Infinity, ['gpu01 untested', 'gpu02 untested']],
  ])('a slow GPU does not pass on %d low figures with host memory', async (lowCount, named) => {
    const model = cluster([{ kind: 'slow-gpu-path', host: 'gpu02', device: 0, share: 0.5 }]);
    const session = FluidSession.prototype as unknown as { measure: (given: unknown) => Measured };
    const { measure } = session;
    // Counted from each measurement with GPU memory.
    let since = Number.NaN;
    const spy = vi.spyOn(session, 'measure').mockImplementation(function (this: unknown, given) {
      const measured = measure.call(this, given);
      since = measured.gpuEnds?.length ? 0 : since + 1;
      const [part] = since > 0 && since <= lowCount ? measured.parts : [];
      if (part) for (const one of [part, ...(part.targets ?? [])]) one.bytes /= 2;
      return measured;
    });
    onTestFinished(() => spy.mockRestore());
    expect(namedIn(await fluidAcceptance(model, { skipped: ['integrity', 'fabric', 'collective'] }))).toEqual(named);
  });

  test('rails that are apart, where others are routed, are in the same line', async () => {
    const model = cluster([], { rails: 3, hostsPerLeaf: 3 });
    for (const { adapters } of model.hosts) adapters[2].network += ' apart';
    expect(lineOf(await fluidAcceptance(model))).toMatch(/^pass \| Accepted, leaving out the routes between rails /);
  });

  test('a slow port in each of two racks of three is named, and no leaf or rail', async () => {
    const faults: Fault[] = [
      { kind: 'slow-port', host: 'gpu02', device: 1, share: 0.6 },
      { kind: 'link-rate', host: 'gpu05', device: 1, gbps: 200 },
    ];
    const named = namedIn(await fluidAcceptance(cluster(faults, { hosts: 6, rails: 2, hostsPerLeaf: 3 })));
    expect(named).toEqual(['gpu02 rail 1 bandwidth', 'gpu05 rail 1 inventory']);
  });

  test('a host with no partner is untested', async () => {
    const record = await fluidAcceptance(cluster([{ kind: 'host-down', host: 'gpu02' }], { hosts: 2 }));
    expect(lineOf(record)).toBe('untested | Incomplete | 0 of 2 hosts passed; 2 untested (gpu01, gpu02).');
    expect(record.hosts[0].reason).toContain('No other host');
  });

  test('neither end of a path that alone is dead is charged or passed', async () => {
    const record = await fluidAcceptance(cluster([{ kind: 'dead-path', host: 'gpu02', peer: 'gpu05' }]));
    expect(namedIn(record)).toEqual([
      'fabric rail 0 reachability',
      'fabric rail 1 reachability',
      'gpu02 untested',
      'gpu05 untested',
    ]);
  });

  test.each<[Fault, string]>([
    [slow('gpu02', 0.5), 'bandwidth'],
    [{ kind: 'corrupts-data', host: 'gpu02', device: 0 }, 'integrity'],
  ])('two hosts cannot show which has %o', async (fault, check) => {
    const record = await fluidAcceptance(cluster([fault], { hosts: 2 }));
    expect(namedIn(record)).toEqual([`fabric rail 0 ${check}`, 'gpu01 untested', 'gpu02 untested']);
    expect(lineOf(record)).toMatch(/^fail \| Not accepted/);
  });

  test('a rail on which every path corrupts data is one fault, and clears no host', async () => {
    const hosts = ['gpu01', 'gpu02', 'gpu03', 'gpu04'];
    const faults = hosts.map((host): Fault => ({ kind: 'corrupts-data', host, device: 0 }));
    const record = await fluidAcceptance(cluster(faults, { hosts: 4 }));
    expect(namedIn(record)).toEqual(['fabric rail 0 integrity', ...hosts.map((host) => `${host} untested`)]);
    expect(lineOf(record)).toContain('the fabric has 1 fault');
  });

  test.each([
    [{ kind: 'corrupts-data' }, 'integrity'],
    [{ kind: 'slow-port', share: 0.5 }, 'bandwidth'],
    [{ kind: 'slow-port', share: 0.5, direction: 'send' }, 'bandwidth'],
    [{ kind: 'latency', extraNs: 20_000 }, 'latency'],
  ])('three hosts can, whichever has %o', async (fault, check) => {
    for (const host of ['gpu01', 'gpu02', 'gpu03']) {
      const record = await fluidAcceptance(cluster([{ ...fault, host, device: 0 } as Fault], { hosts: 3 }));
      expect(namedIn(record)).toEqual([`${host} rail 0 ${check}`]);
    }
  });

  test.each<[Fault, string]>([
    [{ kind: 'latency', host: 'gpu01', device: 0, extraNs: 20_000 }, 'latency'],
    [{ kind: 'port-down', host: 'gpu01', device: 0 }, 'inventory'],
  ])('in racks of two, %o is named and spoils no neighbour', async (fault, check) => {
    expect(namedIn(await fluidAcceptance(cluster([fault], { hosts: 4, hostsPerLeaf: 2 })))).toEqual([
      `gpu01 rail 0 ${check}`,
    ]);
  });

  test('a limit on counters that a port does not have is not met', async () => {
    const record = await fluidAcceptance(cluster(), { spec: { name: 'a', limits: { errorCounters: { pauses: 0 } } } });
    expect(record.hosts.map(({ status }) => status)).toEqual(Array(6).fill('untested'));
    expect(record.hosts[0].reason).toContain('it shows none for pause frames');
  });
});

describe('faults that the other checks would name', () => {
  test('a dead path shows under traffic when reachability is left out', async () => {
    const model = cluster([{ kind: 'path-mtu', host: 'gpu04', device: 1, bytes: 1024 }]);
    expect(namedIn(await fluidAcceptance(model, { skipped: ['reachability'] }))).toEqual(['gpu04 rail 1 bandwidth']);
  });

  test('a port that is down fails when inventory is left out', async () => {
    const model = cluster([{ kind: 'port-down', host: 'gpu04', device: 1 }]);
    expect(namedIn(await fluidAcceptance(model, { skipped: ['inventory'] }))).toEqual(['gpu04 rail 1 reachability']);
  });

  test('the collective names a straggler by itself', async () => {
    const record = await fluidAcceptance(cluster([slow('gpu03', 0.6)]), { skipped: ['bandwidth', 'fabric'] });
    expect(namedIn(record)).toEqual(['gpu03 rail 0 collective']);
  });

  test('an adapter that gives no QPs fails, and stops nobody', async () => {
    const record = await fluidAcceptance(cluster([{ kind: 'out-of-queue-pairs', host: 'gpu01', device: 0 }]));
    expect(namedIn(record)).toEqual(['gpu01 rail 0 reachability']);
  });

  test('link errors fail although the check in which they began is made only for a later one', async () => {
    const model = cluster([{ kind: 'damaged-packets', host: 'gpu02', device: 0, perMillion: 1 }]);
    expect(namedIn(await fluidAcceptance(model, { skipped: ['bandwidth'] }))).toEqual(['gpu02 rail 0 latency']);
  });

  test('a leaf whose links are all down is charged to no host, until only one stays down', async () => {
    const downOn = (hosts: string[]) => cluster(onRail1(hosts, { kind: 'port-down' }), { hosts: 9, hostsPerLeaf: 3 });
    const untested = ['gpu01 untested', 'gpu02 untested', 'gpu03 untested'];
    const first = await fluidAcceptance(downOn(hostsFrom(1, 3)));
    const second = await fluidAcceptance(downOn(hostsFrom(1, 3)), { retests: first });
    for (const record of [first, second]) {
      expect(namedIn(record)).toEqual([...untested, 'rack1 rail 1 inventory']);
      expect(failuresIn(record)).toHaveLength(1);
    }
    expect(namedIn(await fluidAcceptance(downOn(['gpu02']), { retests: second }))).toEqual(['gpu02 rail 1 inventory']);
    const dark = hostsFrom(1, 3).map((host): Fault => ({ kind: 'port-down', host, device: 0 }));
    const oneRail = await fluidAcceptance(cluster(dark, { hosts: 9, rails: 1, hostsPerLeaf: 3 }));
    expect(namedIn(oneRail)).toEqual([...untested, 'rack1 rail 0 inventory']);
    const skipping = await fluidAcceptance(downOn(hostsFrom(1, 3)), { skipped: ['inventory'] });
    expect(namedIn(skipping)).toEqual([...untested, 'rack1 rail 1 reachability']);
  });

  test('a leaf with no uplinks is charged to no host, and clears none of its own', async () => {
    const model = cluster([{ kind: 'uplinks-down', group: 2, rail: 0, count: 3 }], { hosts: 9, hostsPerLeaf: 3 });
    const named = ['gpu07 untested', 'gpu08 untested', 'gpu09 untested', 'rack3 rail 0 reachability'];
    expect(namedIn(await fluidAcceptance(model))).toEqual(named);
  });
});

describe('the spec', () => {
  const heldTo = (limits: object, faults: Fault[] = [], more = {}) =>
    fluidAcceptance(cluster(faults, more), { spec: { name: 'a', limits } });

  test('fails a port that the majority would pass', async () => {
    expect(namedIn(await fluidAcceptance(cluster([slow('gpu03', 0.94)], { noise: 0.005 })))).toEqual([]);
    const record = await heldTo({ lineRateShare: 0.95 }, [slow('gpu03', 0.94)], { noise: 0.005 });
    expect(namedIn(record)).toEqual(['gpu03 rail 0 bandwidth']);
    expect(failuresIn(record)).toMatchObject([
      { code: 'below-spec', expected: expect.stringContaining('380 Gb/s'), control: expect.any(String) },
    ]);
  });

  test('passes one that the majority would fail, with a warning', async () => {
    const record = await heldTo({ lineRateShare: 0.7 }, [slow('gpu03')]);
    expect(namedIn(record)).toEqual([]);
    expect(record.findings.at(-1)).toMatchObject({
      status: 'warn',
      message: expect.stringContaining('within the spec'),
    });
  });

  test('fails every port where all miss it alike', async () => {
    const record = await heldTo({ latencyNs: 1000 });
    expect(record.hosts.map(({ status }) => status)).toEqual(Array(6).fill('fail'));
    expect(failuresIn(record)[0]).toMatchObject({ check: 'latency', control: undefined });
    expect(namedIn(await heldTo({ latencyNs: 1000 }, [], { hosts: 2, rails: 1 }))).toEqual([
      'fabric rail 0 latency',
      'gpu01 untested',
      'gpu02 untested',
    ]);
  });

  test('holds the fabric to its oversubscription, and charges no host', async () => {
    const record = await heldTo({ oversubscription: 1 }, [], { hosts: 12, hostsPerLeaf: 4, uplinks: 1 });
    expect(lineOf(record)).toBe('fail | Not accepted | 12 of 12 hosts passed; the fabric has 1 fault.');
  });

  test('fails hosts without the memory that it asks for', async () => {
    const record = await heldTo({ memory: ['host', 'rocm'] }, [], { hosts: 2 });
    expect(failuresIn(record)).toMatchObject([
      { check: 'gpu', measured: 'no AMD GPU' },
      { subject: { host: 'gpu02' } },
    ]);
  });
});

describe('a retest', () => {
  const RACKS = { hosts: 20, hostsPerLeaf: 5 };
  const retested = ({ id, hosts }: Acceptance) => hosts.flatMap(({ host, testedIn }) => (testedIn === id ? host : []));

  test('takes only what did not pass, and keeps the history of each adapter', async () => {
    const first = await fluidAcceptance(
      cluster([slow('gpu02'), slow('gpu03'), { kind: 'host-down', host: 'gpu07' }], RACKS),
    );
    const second = await fluidAcceptance(cluster([slow('gpu03')], RACKS), { retests: first });
    expect(retested(second)).toEqual(['gpu02', 'gpu03', 'gpu07']);
    expect(namedIn(second)).toEqual(['gpu03 rail 0 bandwidth']);
    const third = await fluidAcceptance(cluster([], RACKS), { retests: second });
    expect(retested(third)).toEqual(['gpu03']);
    expect(lineOf(third)).toBe('pass | Accepted | 20 of 20 hosts passed.');
    expect(third.retestOf).toEqual([first.id, second.id]);
    const failures = [{ check: 'bandwidth', message: expect.stringContaining('is slow') }];
    expect(hostIn(third, 'gpu03').adapters[0].history).toMatchObject(
      [first, second].map(({ id }) => ({ acceptanceId: id, status: 'fail', failures })),
    );
    expect(hostIn(third, 'gpu02').adapters[0].history).toHaveLength(1);
    await expect(fluidAcceptance(cluster([], RACKS), { retests: third })).rejects.toThrow('nothing to retest');
  });

  test('notices a replaced adapter, also on a partner, and one that is fitted where none was', async () => {
    const first = await fluidAcceptance(
      cluster([slow('gpu02'), { kind: 'adapter-off-bus', host: 'gpu06', device: 0 }]),
    );
    const mended = cluster();
    for (const host of ['gpu01', 'gpu02']) mended.adapter(host, 0).guid = `b83fd2030000000${host.at(-1)}`;
    const second = await fluidAcceptance(mended, { retests: first });
    expect(namedIn(second)).toEqual([]);
    expect(retested(second)).toEqual(['gpu01', 'gpu02', 'gpu06']);
    expect(hostIn(second, 'gpu02').adapters).toMatchObject([
      { identity: { guid: 'b83f:d203:0000:0002' }, replaces: hostIn(first, 'gpu02').adapters[0].identity },
      { replaces: undefined },
    ]);
    expect(hostIn(second, 'gpu06').adapters).toMatchObject([
      { device: 'mlx5_0', history: [{ status: 'fail' }] },
      { device: 'mlx5_1', history: [{ status: 'pass' }] },
    ]);
    expect(second.findings.filter(({ code }) => code === 'adapter-replaced')).toHaveLength(2);
  });

  test('lets no failure go that it did not test again', async () => {
    const first = await fluidAcceptance(cluster([slow('gpu02')]));
    const skipping = await fluidAcceptance(cluster(), { retests: first, skipped: ['bandwidth'] });
    const unreached = await fluidAcceptance(cluster([{ kind: 'host-down', host: 'gpu02' }]), { retests: first });
    for (const record of [skipping, unreached]) {
      expect(namedIn(record)).toEqual(['gpu02 rail 0 bandwidth']);
      expect(failuresIn(record)).toEqual(failuresIn(first));
    }
    const spec = { name: 'milder', limits: { lineRateShare: 0.5 } };
    await expect(fluidAcceptance(cluster(), { retests: first, spec })).rejects.toThrow('held to another spec');
  });

  test.each<[Fault, string]>([
    [slow('gpu02', 0.85), 'bandwidth'],
    [{ kind: 'latency', host: 'gpu02', device: 0, extraNs: 20_000 }, 'latency'],
  ])('holds %o to the whole delivery, although only one partner answers', async (fault, check) => {
    const first = await fluidAcceptance(cluster([fault], { hosts: 4, rails: 1 }));
    const away = hostsFrom(3, 4).map((host): Fault => ({ kind: 'host-down', host }));
    const retest = (faults: Fault[]) =>
      fluidAcceptance(cluster([...faults, ...away], { hosts: 4, rails: 1 }), { retests: first });
    expect(namedIn(await retest([fault]))).toEqual([`fabric rail 0 ${check}`, `gpu02 rail 0 ${check}`]);
    expect(namedIn(await retest([]))).toEqual([]);
  });

  test('fails a partner that has gone bad, and keeps the pass of one that is only away', async () => {
    const first = await fluidAcceptance(cluster([slow('gpu02')]));
    const model = cluster([
      { kind: 'corrupts-data', host: 'gpu01', device: 1 },
      { kind: 'host-down', host: 'gpu03' },
    ]);
    expect(namedIn(await fluidAcceptance(model, { retests: first }))).toEqual(['gpu01 rail 1 integrity']);
  });

  test('holds hosts that are all odd to the majority of the whole delivery', async () => {
    const change = (host) =>
      ['gpu01', 'gpu02'].includes(host.name) && void (host.adapters[0].firmware = host.adapters[1].firmware = '1.0');
    const first = await fluidAcceptance(cluster([], { change }));
    const away: Fault[] = ['gpu03', 'gpu04', 'gpu05'].map((host) => ({ kind: 'host-down', host }));
    expect(namedIn(await fluidAcceptance(cluster(away, { change }), { retests: first }))).toEqual(namedIn(first));
  });

  test.each([
    ['no other rack', hostsFrom(1, 12)],
    ['one host of each other rack', hostsFrom(1, 12).filter((_host, index) => index % 4 > 0)],
  ])('does not clear a leaf beside %s', async (_name, away) => {
    const [leaf, racks] = [
      { kind: 'uplinks-down', group: 3, rail: 1, count: 3 } as Fault,
      { hosts: 16, hostsPerLeaf: 4 },
    ];
    const first = await fluidAcceptance(cluster([leaf], racks));
    const down = away.map((host): Fault => ({ kind: 'host-down', host }));
    const second = await fluidAcceptance(cluster([leaf, ...down], racks), { retests: first });
    expect(namedIn(second)).toEqual(['rack4 rail 1 fabric']);
    expect(failuresIn(second)[0].evidence.at(-1)).toContain('earlier acceptance');
  });

  test('loads a faulty leaf again, and one whose rack was down', async () => {
    const leaf: Fault = { kind: 'uplinks-down', group: 3, rail: 1, count: 4 };
    const down: Fault[] = [16, 17, 18, 19, 20].map((number) => ({ kind: 'host-down', host: `gpu${number}` }));
    const first = await fluidAcceptance(cluster([leaf, ...down], RACKS));
    const second = await fluidAcceptance(cluster([leaf], RACKS), { retests: first });
    const third = await fluidAcceptance(cluster([leaf], RACKS), { retests: second });
    for (const record of [second, third]) {
      expect(namedIn(record)).toEqual(['rack4 rail 1 fabric']);
      expect(failuresIn(record)).toHaveLength(1);
    }
    expect(lineOf(await fluidAcceptance(cluster([], RACKS), { retests: third, skipped: ['fabric'] }))).toMatch(/^fail/);
    expect(lineOf(await fluidAcceptance(cluster([], RACKS), { retests: third }))).toMatch(/^pass \| Accepted \|/);
  });
});
