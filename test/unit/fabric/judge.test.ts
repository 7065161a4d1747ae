import { describe, expect, test } from 'vitest';
import { judge } from '../../../src-main/studies/fabric/judge/judge.ts';
import { verdictOf } from '../../../src-main/studies/fabric/judge/verdict.ts';
import { roundsOf } from '../../../src-main/studies/fabric/schedule.ts';
import type { Direction } from '../../../src-shared/model/fabric/check.ts';
import { judged, type Truth } from './made-up-fabric.ts';

const SEEDS = Array.from({ length: 300 }, (_, seed) => seed);
const touches = (path: Direction, ...ids: number[]) => ids.includes(path.from) || ids.includes(path.to);
const joins = (path: Direction, a: number, b: number) => touches(path, a) && touches(path, b);
const slowIf = (isSlow: boolean, share = 0.8) => 92 * (isSlow ? share : 1);

/** At most 1 in 100 of the seeds may give another answer. They are listed if there are more. */
function expectNearlyAlways(truth: Truth, accused: string[]) {
  const wrong = SEEDS.map((seed) => ({ seed, accused: judged({ ...truth, seed }).accused })).filter(
    (one) => one.accused.join() !== accused.join(),
  );
  expect(wrong.length, JSON.stringify(wrong.slice(0, 10))).toBeLessThanOrEqual(SEEDS.length / 100);
}

describe.each([
  { hosts: 4, quick: false },
  { hosts: 8, quick: false },
  { hosts: 15, quick: true },
])('with 5% noise among $hosts hosts (quick: $quick)', (fabric) => {
  test('a healthy fabric is accused in at most 1 of 100', () => expectNearlyAlways(fabric, []));

  test('a host that sends 20% slower is named, and nobody else, in 99 of 100', () =>
    expectNearlyAlways({ ...fabric, gbps: ({ from }) => slowIf(from === 2) }, ['slow sending 2']));

  test('so is one that receives 20% slower', () =>
    expectNearlyAlways({ ...fabric, gbps: ({ to }) => slowIf(to === 3) }, ['slow receiving 3']));

  test('so is one that is 20% slow both ways', () =>
    expectNearlyAlways({ ...fabric, gbps: (path) => slowIf(touches(path, 0)) }, ['slow host 0']));
});

describe('the judgement', () => {
  test('accuses nobody in a fabric with 20% noise', () => expectNearlyAlways({ noise: 0.2 }, []));

  test('blames a pair, and neither of its hosts', () => {
    expectNearlyAlways({ gbps: (path) => slowIf(joins(path, 1, 6), 0.6) }, ['slow pair 1 6']);
    expect(judged({ gbps: ({ from, to }) => slowIf(from === 6 && to === 1, 0.6) }).accused).toEqual([
      'slow direction 6 1',
    ]);
  });

  test('finds three slow hosts of eight, although they spoil most paths', () => {
    const { accused } = judged({ gbps: (path) => slowIf(touches(path, 1, 2, 5), 0.5) });
    expect(accused).toEqual(['slow host 1', 'slow host 2', 'slow host 5']);
  });

  test("finds a slow majority by the link's rate", () => {
    const { accused } = judged({
      hosts: 7,
      gbps: (path) => slowIf(touches(path, 0, 1, 2, 3), 0.5),
      member: () => ({ ceilingGbps: 97 }),
    });
    expect(accused).toEqual(['slow host 0', 'slow host 1', 'slow host 2', 'slow host 3']);
  });

  test.each([
    { hosts: 8, quick: false, leaf: [5, 6] },
    { hosts: 8, quick: false, leaf: [0, 1, 2] },
    { hosts: 32, quick: true, leaf: [8, 9, 10, 11] },
  ])('blames a slow uplink, and none of the hosts $leaf behind it (quick: $quick)', ({ leaf, ...fabric }) => {
    const gbps = ({ from, to }: Direction) => slowIf(leaf.includes(from) !== leaf.includes(to), 0.5);
    const culprits = SEEDS.slice(0, 30).map((seed) => judged({ ...fabric, seed, gbps }).accused.join());
    expect(new Set(culprits)).toEqual(new Set([`slow group ${leaf.join(' ')}`]));
  });

  test('does not hold a few faster links against the rest', () => {
    const { status } = judged({
      gbps: ({ from, to }) => (from < 3 && to < 3 ? 190 : 94),
      member: (id) => ({ ceilingGbps: id < 3 ? 195 : 97 }),
    });
    expect(status).toBe('healthy');
  });

  test('clears a host that is slow only beside other traffic, and says so', () => {
    const { status, notes } = judged({ gbps: ({ from }, alone) => slowIf(from === 4 && !alone, 0.5) });
    expect(status).toBe('healthy');
    expect(notes.join()).toMatch(/not when tested alone.*bandwidth from h4/);
  });

  test('clears a host when everything is slow during its retest', () => {
    expect(judged({ gbps: ({ from }, alone) => slowIf(from === 4 || alone, 0.5) }).accused).toEqual([]);
  });

  test('bounds its retests, and does not call the fabric healthy while outliers remain', () => {
    const congested = ({ from, to }: Direction, alone: boolean) => slowIf((from + to) % 5 === 0 && !alone, 0.4);
    const { status, retests } = judged({ hosts: 64, gbps: congested });
    expect(status).toBe('inconclusive');
    expect(retests).toBeLessThan(100);
  });

  test('does not call the fabric healthy if a path gave no figure', () => {
    const { members, paths, status } = judged({ noise: 0 });
    paths[0].latencyNs = null;
    const check = { members, paths, quick: false, state: 'finished' as const, problems: [], warnings: [] };
    expect([status, verdictOf(check, []).status]).toEqual(['healthy', 'inconclusive']);
  });

  test('names a path that the rounds left out, and that fails in a retest', () => {
    const { members, paths } = judged({ hosts: 15, quick: true, noise: 0, gbps: ({ from }) => slowIf(from === 2) });
    const inquiry = judge({ members, paths });
    let step = inquiry.next();
    const { from, to } = step.value as Direction;
    expect(paths.some((path) => path.from === from && path.to === to)).toBe(false);
    paths.push({ from, to, state: 'fails', error: 'made up', gbps: null, latencyNs: null, latencyP99Ns: null });
    while (!step.done) step = inquiry.next(undefined);
    expect(step.value[0].breakages).toMatchObject([{ symptom: 'fails', members: [from, to] }]);
  });

  test('blames no host where every path is far below what the links allow', () => {
    const { suspects, accused } = judged({ noise: 0, gbps: () => 48.5, member: () => ({ ceilingGbps: 97 }) });
    expect(accused).toEqual(['slow fabric']);
    expect(suspects[0].headline).toContain('50% of the 97 Gb/s');
  });

  test('does not choose between two hosts', () => {
    const { accused, suspects } = judged({ hosts: 2, gbps: ({ from }) => slowIf(from === 1, 0.5) });
    expect(accused).toEqual(['slow direction 1 0']);
    expect(suspects[0].remedy).toContain('a third');
  });

  test('names high latency, but not that of a longer route', () => {
    expect(judged({ latencyNs: (path) => (touches(path, 3) ? 15_000 : 1500) }).accused).toEqual(['latency host 3']);
    expect(judged({ latencyNs: (path) => (joins(path, 3, 5) ? 15_000 : 1500) }).accused).toEqual(['latency pair 3 5']);
    expect(judged({ latencyNs: (path) => (touches(path, 3) ? 3000 : 1500) }).status).toBe('healthy');
  });

  test('shows what sets a suspect apart, and leaves out what does not', () => {
    const { suspects } = judged({
      gbps: (path) => slowIf(touches(path, 2), 0.5),
      member: (id) => ({
        facts: { PCIe: id === 2 ? '16 GT/s x4' : '16 GT/s x16', firmware: '22.39.1002' },
        errorCounters: id === 2 ? [{ counter: 'port.symbol_error', rise: 1204 }] : [],
      }),
    });
    expect(suspects[0].evidence.slice(-2)).toEqual([
      'h2 differs in PCIe: 16 GT/s x4, where the others have 16 GT/s x16.',
      "Error counter on h2: port.symbol_error +1,204 (others' median +0).",
    ]);
    expect(suspects[0].evidence.join()).not.toContain('firmware');
  });

  test.each<[string, Truth['state'], string[]]>([
    ['a dead pair', (path) => (joins(path, 2, 6) ? 'dead' : 'ok'), ['dead pair 2 6']],
    ['two dead hosts', (path) => (touches(path, 2, 6) ? 'dead' : 'ok'), ['dead host 2', 'dead host 6']],
    ['a small MTU towards a host', ({ to }) => (to === 1 ? 'mtu' : 'ok'), ['mtu receiving 1']],
    ['traffic that fails from a host', ({ from }) => (from === 1 ? 'fails' : 'ok'), ['fails sending 1']],
    ['a split', ({ from, to }) => (from < 5 !== to < 5 ? 'dead' : 'ok'), ['dead group 5 6 7']],
    ['a dead fabric', () => 'dead', ['dead fabric']],
    [
      'a dead host beside one with a small MTU',
      (path) => (touches(path, 0) ? 'dead' : touches(path, 4) ? 'mtu' : 'ok'),
      ['dead host 0', 'mtu host 4'],
    ],
  ])('says what broken paths have in common: %s', (_name, state, accused) => {
    expect(judged({ state }).accused).toEqual(accused);
  });
});

describe('the rounds', () => {
  test.each([2, 3, 4, 7, 8, 33])('hold each pair of %i once, and nobody twice in a round', (count) => {
    const ids = Array.from({ length: count }, (_, index) => 10 + index);
    const rounds = roundsOf(ids, false);
    expect(rounds).toHaveLength(count % 2 === 1 ? count : count - 1);
    for (const round of rounds)
      expect(new Set(round.flatMap(({ from, to }) => [from, to])).size).toBe(2 * round.length);
    const pairs = rounds.flat().map(({ from, to }) => `${Math.min(from, to)} ${Math.max(from, to)}`);
    expect([pairs.length, new Set(pairs).size]).toEqual(Array(2).fill((count * (count - 1)) / 2));
    expect(roundsOf(ids, true)).toHaveLength(Math.min(3, rounds.length));
  });
});
