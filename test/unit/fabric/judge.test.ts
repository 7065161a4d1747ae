// What the fabric check's questions make of fabrics whose truth is known.
import { describe, expect, test } from 'vitest';
import { headingOfCheck } from '../../../src-main/results/fabric/stored-check.ts';
import { circleRound, roundCountOf } from '../../../src-main/studies/fabric/schedule.ts';
import { deriveSeed } from '../../../src-shared/common/seeds.ts';
import type { Direction } from '../../../src-shared/model/fabric/check.ts';
import { standingOfCheck } from '../../../src-shared/presentation/standing.ts';
import { modelCluster } from '../../model/cluster.ts';
import { cases, fabrics, wrongAnswers } from '../../model/fabric-table.ts';
import type { Fault } from '../../model/faults.ts';
import { accusedIn, type FluidOptions, fluidCheck } from '../../model/fluid-check.ts';
import type { Description } from '../../model/hardware.ts';

const touches = (path: Direction, ...ids: number[]) => ids.includes(path.from) || ids.includes(path.to);
const joins = (path: Direction, a: number, b: number) => touches(path, a) && touches(path, b);
const port = (id: number) => `gpu${String(id + 1).padStart(2, '0')}/mlx5_0`;
const slowPort = (id: number, share: number): Fault => ({
  kind: 'slow-port',
  host: port(id).slice(0, 5),
  device: 0,
  share,
});
const RACKS = { hosts: 32, hostsPerLeaf: 8 };
const SOFTWARE = { member: () => ({ ceilingGbps: null }) };

/** Eight hosts with one port each, on one switch, unless more is said. */
async function judged(description: Partial<Description> = {}, options: FluidOptions & { isShuffled?: boolean } = {}) {
  const model = modelCluster({ hosts: 8, rails: 1, noise: 0.02, ...description });
  const order = ({ index }) => deriveSeed(7, options.isShuffled ? index : 0);
  const hosts = model.hosts.toSorted((a, b) => order(a) - order(b));
  const check = await fluidCheck(model, { listsGroups: 'hostsPerLeaf' in description, hosts, ...options });
  return { ...check, ...check.verdict, accused: accusedIn(check), model };
}

/** Scales the bandwidth of some flows. */
const scaled = (share: (flow: Direction, isAlone: boolean) => number): FluidOptions => ({
  distort: (flow, figure, { metric, isAlone }) => (metric === 'bandwidth' ? figure * share(flow, isAlone) : figure),
});

describe.each(Object.keys(fabrics).filter((name) => !fabrics[name].quick))('%s', (fabric) => {
  test.each(Object.keys(cases))('%s', async (name) => expect(await wrongAnswers(fabric, name, 2)).toEqual([]));
});

describe('with noise both ways, and no link rate to go by', () => {
  const SEEDS = Array.from({ length: 100 }, (_, seed) => seed);
  async function wrongSeeds(noise: number, share: (flow: Direction) => number, expected: string[]) {
    const wrong: object[] = [];
    for (const seed of SEEDS) {
      let draws = 0;
      const uniform = () => (deriveSeed(seed, draws++, 77) + 0.5) / 2 ** 32;
      const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
      const { accused } = await judged(
        { hosts: 6, noise: 0 },
        { ...SOFTWARE, ...scaled((flow) => share(flow) * Math.exp(noise * normal())) },
      );
      if (accused.join() !== expected.join()) wrong.push({ seed, accused });
    }
    return wrong;
  }

  test.each([0.05, 0.2])('of %d, a healthy fabric is accused in at most 3 of 100', async (noise) => {
    const wrong = await wrongSeeds(noise, () => 1, []);
    expect(wrong.length, JSON.stringify(wrong)).toBeLessThanOrEqual(3);
  });

  test('of 5%, a host that sends 25% slower is named, and nobody else, in 97 of 100', async () => {
    const wrong = await wrongSeeds(0.05, ({ from }) => (from === 2 ? 0.75 : 1), [`slow sending ${port(2)}`]);
    expect(wrong.length, JSON.stringify(wrong)).toBeLessThanOrEqual(3);
  });
});

describe('ports', () => {
  test('are named with what was expected, what was measured, the control and the flows', async () => {
    const [suspect] = (await judged({ noise: 0, faults: [slowPort(2, 0.5)] })).suspects;
    expect(suspect).toMatchObject({ question: 'port', follows: 'host', members: [2], rail: 0 });
    expect(suspect.figures).toEqual({
      expected: expect.closeTo(392, 0),
      measured: expect.closeTo(196, 0),
      control: expect.closeTo(392, 0),
    });
    expect(suspect.evidence.at(-1)).toMatch(
      /^Flows that reproduce it: gpu03\/mlx5_0 to gpu\d\d\/mlx5_0 \(8 QPs from flow label \d+\)/,
    );
  });

  test.each([
    ['three of eight, although they spoil most paths', 8, [1, 2, 5], SOFTWARE],
    ["a majority, by the link's rate", 7, [0, 1, 2, 3], {}],
  ])('that are slow are all named: %s', async (_name, hosts, ids, options) => {
    const { accused } = await judged({ hosts, faults: ids.map((id) => slowPort(id, 0.5)) }, options);
    expect(accused).toEqual(ids.map((id) => `slow host ${port(id)}`));
  });

  test('with a few faster links among them are healthy', async () => {
    const change = (host) => host.index < 3 && (host.adapters[0].members[0].gbps = 400);
    expect((await judged({ gbps: 200, change })).status).toBe('healthy');
  });

  test('are cleared if they are slow only beside other traffic', async () => {
    expect(
      (
        await judged(
          {},
          scaled(({ from }, isAlone) => (from === 4 && !isAlone ? 0.5 : 1)),
        )
      ).status,
    ).toBe('healthy');
  });

  test('are neither accused nor passed when everything is slow during their retests', async () => {
    const slowed = scaled(({ from }, isAlone) => (from === 4 || isAlone ? 0.5 : 1));
    expect((await judged({}, slowed)).status).toBe('inconclusive');
  });

  test('are not blamed where every path is far below what the links allow', async () => {
    const { accused, suspects } = await judged(
      { noise: 0 },
      scaled(() => 0.5),
    );
    expect(accused).toEqual(['slow fabric']);
    expect(suspects[0].headline).toContain('50% of the 392 Gb/s');
  });

  test('are named in a 4:1 fabric whose list is in no order, with or without a link rate', async () => {
    for (const options of [{}, SOFTWARE]) {
      const description = { ...RACKS, uplinks: 2, faults: [slowPort(9, 0.8)] };
      const { accused } = await judged(description, { ...options, listsGroups: false, isShuffled: true, quick: true });
      expect(accused).toEqual([`slow host ${port(9)}`]);
    }
  });

  test('with high latency are named, but a longer route is not', async () => {
    const late = (extraNs) => judged({ faults: [{ kind: 'latency', host: 'gpu04', device: 0, extraNs }] });
    expect((await late(15_000)).accused).toEqual([`latency host ${port(3)}`]);
    expect((await late(1500)).status).toBe('healthy');
  });

  test('show what sets them apart, and leave out what does not', async () => {
    const member = (id: number) => ({
      facts: { PCIe: id === 2 ? '16 GT/s x4' : '16 GT/s x16', firmware: '22.39.1002' },
      errorCounters: id === 2 ? [{ counter: 'port.symbol_error', rise: 1204 }] : [],
    });
    const [{ evidence }] = (await judged({ faults: [slowPort(2, 0.5)] }, { member })).suspects;
    expect(evidence.slice(-3, -1)).toEqual([
      `${port(2)} differs in PCIe: 16 GT/s x4, where the others have 16 GT/s x16.`,
      `Error counter on ${port(2)}: port.symbol_error +1,204 (others' median +0).`,
    ]);
    expect(evidence.join()).not.toContain('firmware');
  });
});

describe('hosts', () => {
  test('that are all too narrow alike are one finding, and no port is blamed', async () => {
    const { accused, suspects } = await judged({ rails: 4, adaptersPerPcieSwitch: 2 });
    expect(accused).toEqual(['host']);
    expect(suspects[0].headline).toMatch(/^No pair of hosts fills all its adapters at once: they carry 5\d%/);
  });

  test("are held only to their card's PCIe link where two ports share it", async () => {
    const { status } = await judged({ rails: 2, adaptersPerPcieSwitch: 2 }, { member: () => ({ slotShareGbps: 217 }) });
    expect(status).toBe('healthy');
  });
});

describe('under load', () => {
  const half: Fault = { kind: 'uplinks-down', group: 1, rail: 0, count: 4 };
  const SECOND_RACK = 'gpu09 gpu10 gpu11 gpu12 gpu13 gpu14 gpu15 gpu16';

  test('contention by design is a figure, and a fault only against a stated oversubscription', async () => {
    const at = (oversubscription?: number) => judged({ ...RACKS, uplinks: 4 }, { oversubscription, quick: true });
    const { status, load, notes } = await at();
    expect([status, load?.rails[0].bisectionShare]).toEqual(['healthy', expect.closeTo(0.49, 1)]);
    expect(notes.join()).toMatch(/Bisection.* (49|50)% of line rate/);
    expect((await at(2)).status).toBe('healthy');
    expect((await at(1)).suspects).toMatchObject([
      { follows: 'fabric', headline: expect.stringContaining('stated 1:1') },
    ]);
  });

  test('a stated oversubscription that could not be tested is no pass', async () => {
    expect((await judged({ hostsPerLeaf: 8 }, { oversubscription: 2 })).status).toBe('inconclusive');
  });

  test('a short last rack with the same uplinks is healthy', async () => {
    expect((await judged({ hosts: 27, hostsPerLeaf: 8, uplinks: 4 }, { quick: true })).status).toBe('healthy');
  });

  test.each([false, true])('groups are inferred, and said to be (list in no order: %s)', async (isShuffled) => {
    const { accused, suspects, notes } = await judged(
      { ...RACKS, faults: [half] },
      { listsGroups: false, isShuffled, quick: true },
    );
    expect(accused).toEqual([`uplinks ${SECOND_RACK} rail 0`]);
    expect([suspects[0].headline, notes.join()]).toMatchObject([
      expect.stringContaining('inferred'),
      expect.stringContaining('4 groups were inferred'),
    ]);
  });

  test.each([
    ['under load', 0.25],
    ['even alone', 0.06],
  ])('where latency shows no groups, hosts that are slow together %s are one', async (_name, share) => {
    const faults = [0, 1, 2, 3, 4, 5, 6, 7].map(
      (uplink): Fault => ({ kind: 'thin-uplink', group: 1, rail: 0, uplink, share }),
    );
    const { accused } = await judged({ ...RACKS, faults }, { ...SOFTWARE, listsGroups: false, quick: true });
    expect(accused).toEqual([`uplinks ${SECOND_RACK} rail 0`]);
  });

  test('of two groups on rails that are apart, neither is chosen', async () => {
    const { suspects, notes } = await judged(
      { hosts: 16, hostsPerLeaf: 8, rails: 2, separateRails: true, faults: [half] },
      { quick: true },
    );
    expect(suspects.map(({ headline }) => headline)).toEqual([
      expect.stringMatching(/^The uplinks between rack1 on rail 0 and rack2 on rail 0/),
    ]);
    expect(notes.join()).toContain('do not reach each other');
  });

  test.each<[string, FluidOptions]>([
    ['the uplinks of gpu09 (in no group)', { member: (id) => (id >= 24 ? { group: undefined } : {}) }],
    [
      'the routes between rails 1 and 2, 0 and 2 (not reachable)',
      { state: ({ from, to }) => ((from % 3 === 2) === (to % 3 === 2) ? 'ok' : 'dead') },
    ],
  ])('a healthy verdict says that it left out %s', async (leftOut, options) => {
    const check = await judged({ hosts: 9, hostsPerLeaf: 4, rails: 3 }, options);
    expect(check.headline).toBe(`No fault found among 9 hosts, leaving out ${leftOut}.`);
    expect(standingOfCheck(headingOfCheck(check as never)).text).toBe(`Healthy, leaving out ${leftOut}`);
  });

  test('a port that alone lacks a route to other rails is named', async () => {
    const state = ({ from, to }: Direction) => (touches({ from, to }, 5) && from % 2 !== to % 2 ? 'dead' : 'ok');
    expect((await judged({ rails: 2 }, { state })).accused).toEqual(['dead host gpu03/mlx5_1']);
  });

  test('routers that drop full-size packets do not pass for rails that are apart', async () => {
    const state = ({ from, to }: Direction) => (from % 2 !== to % 2 ? 'mtu' : 'ok');
    const { suspects, notes } = await judged({ rails: 2 }, { state });
    expect(suspects).toMatchObject([
      {
        follows: 'fabric',
        members: [],
        headline: expect.stringMatching(/^The MTU is too small between rails 0 and 1:/),
      },
    ]);
    expect(notes.join()).not.toContain('do not reach each other');
  });

  test("a bad uplink's flows do reproduce it", async () => {
    const thin: Fault = { kind: 'thin-uplink', group: 2, rail: 0, uplink: 5, share: 0.25 };
    const { suspects, model } = await judged({ ...RACKS, faults: [thin] }, { quick: true });
    expect(suspects).toMatchObject([{ group: 'rack3', headline: expect.stringMatching(/^One uplink of rack3/) }]);
    expect(suspects[0].flows?.length).toBeGreaterThan(1);
    for (const { from, to, label } of suspects[0].flows ?? []) {
      const ends = { from: model.hosts[from].adapters[0], to: model.hosts[to].adapters[0] };
      expect(model.fabric.measure([{ ...ends, labels: [label] }])[0]).toBeLessThan(100);
    }
  });

  test('a quick check of four times the hosts takes under half as many rounds again', async () => {
    const roundsOn = async (hosts) => (await judged({ hosts, hostsPerLeaf: 8 }, { quick: true })).rounds.length;
    expect(await roundsOn(128)).toBeLessThan(1.5 * (await roundsOn(32)));
  });
});

describe('paths', () => {
  test('that are slow are blamed, and neither of their hosts', async () => {
    expect(
      (
        await judged(
          {},
          scaled((flow) => (joins(flow, 1, 6) ? 0.6 : 1)),
        )
      ).accused,
    ).toEqual([`slow pair ${port(1)} ${port(6)}`]);
    expect(
      (
        await judged(
          {},
          scaled(({ from, to }) => (from === 2 && to === 1 ? 0.6 : 1)),
        )
      ).accused,
    ).toEqual([`slow direction ${port(2)} ${port(1)}`]);
    const distort = (flow, figure, { metric }) => (metric === 'latency' && joins(flow, 3, 5) ? 15_000 : figure);
    expect((await judged({}, { distort })).accused).toEqual([`latency pair ${port(3)} ${port(5)}`]);
  });

  test('between two hosts do not show which is to blame', async () => {
    for (const options of [{}, SOFTWARE]) {
      const { accused, suspects } = await judged(
        { hosts: 2 },
        { ...options, ...scaled(({ from }) => (from === 1 ? 0.5 : 1)) },
      );
      expect(accused).toEqual([`slow direction ${port(1)} ${port(0)}`]);
      expect(suspects[0].remedy).toContain('a third');
    }
  });

  test('that stand out on one switch, and are too many to retest, leave the check inconclusive', async () => {
    const congested = scaled(({ from, to }, isAlone) => ((from + to) % 5 === 0 && !isAlone ? 0.4 : 1));
    const { status, rounds } = await judged({ hosts: 24, hostsPerLeaf: 24 }, congested);
    expect(status).toBe('inconclusive');
    expect(rounds.filter((activity) => activity.startsWith('Retesting')).length).toBeLessThan(50);
  });

  test('without a figure keep the fabric from being healthy', async () => {
    const distort = (flow, figure, { metric }) =>
      metric === 'latency' && joins(flow, 1, 6) ? { figure: null } : figure;
    expect((await judged({}, { distort })).headline).toBe(
      'No suspect, but too little completed in time to measure 2 paths.',
    );
  });

  test('that a quick check leaves out are in its headline', async () => {
    expect((await judged({}, { quick: true })).headline).toBe(
      'No fault found among 8 hosts, in a quick check that left 40 of 56 paths untested.',
    );
  });

  test.each<[string, FluidOptions['state'], string[]]>([
    ['a dead pair', (path) => (joins(path, 2, 6) ? 'dead' : 'ok'), ['dead pair 3 7']],
    ['two dead hosts', (path) => (touches(path, 2, 6) ? 'dead' : 'ok'), ['dead host 3', 'dead host 7']],
    ['a small MTU towards a host', ({ to }) => (to === 1 ? 'mtu' : 'ok'), ['mtu receiving 2']],
    ['traffic that fails from a host', ({ from }) => (from === 1 ? 'fails' : 'ok'), ['fails sending 2']],
    ['a split', ({ from, to }) => (from < 5 !== to < 5 ? 'dead' : 'ok'), ['dead group 6 7 8']],
    ['a dead fabric', () => 'dead', ['dead fabric']],
    [
      'a dead host beside one with a small MTU',
      (path) => (touches(path, 0) ? 'dead' : touches(path, 4) ? 'mtu' : 'ok'),
      ['dead host 1', 'mtu host 5'],
    ],
  ])('that are broken are named by what they have in common: %s', async (_name, state, expected) => {
    for (const quick of [false, true]) {
      const { accused } = await judged({}, { state, quick });
      expect(accused.map((words) => words.replace(/gpu0|\/mlx5_0/g, ''))).toEqual(expected);
    }
  });
});

test.each([2, 3, 4, 7, 8, 33])('the rounds hold each pair of %i once, and nobody twice in a round', (count) => {
  const ids = Array.from({ length: count }, (_, index) => 10 + index);
  const rounds = Array.from({ length: roundCountOf(count) }, (_, round) => circleRound(ids, round));
  for (const round of rounds) expect(new Set(round.flatMap(({ from, to }) => [from, to])).size).toBe(2 * round.length);
  const pairs = rounds.flat().map(({ from, to }) => `${Math.min(from, to)} ${Math.max(from, to)}`);
  expect([pairs.length, new Set(pairs).size]).toEqual(Array(2).fill((count * (count - 1)) / 2));
});
