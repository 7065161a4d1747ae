import { expect, test } from 'vitest';
import { bestLoadOf, nextStep, type Range } from '../../../src-main/studies/search/next-load.ts';
import { deriveSeed } from '../../../src-shared/common/seeds.ts';
import type { SearchStep } from '../../../src-shared/model/search.ts';
import { loadLabel } from '../../../src-shared/presentation/search-words.ts';

const FLAT_OUT = 100;

/** `outcomeAt` is asked for each load, with the number of the step. */
function searched(outcomeAt: (gbps: number, number: number) => SearchStep['outcome'], range: Partial<Range> = {}) {
  const steps: SearchStep[] = [];
  const whole = { firstGbps: null, leastGbps: 0.01, ...range };
  for (let next = nextStep(steps, whole); next; next = nextStep(steps, whole)) {
    const [gbps, number] = [next.offeredLoadGbps, steps.length + 1];
    const outcome = gbps === null ? 'measured' : outcomeAt(gbps, number);
    steps.push({ ...next, number, outcome, achievedGbps: gbps ?? FLAT_OUT, senders: 1 } as SearchStep);
  }
  return { steps, best: bestLoadOf(steps) };
}

const edgeAt = (edge: number) => (gbps: number) => (gbps <= edge ? 'held' : 'missed');

test('finds an edge from 3% to 115% of the flat-out rate to 2% in about 12 measurements, with both ends repeated', () => {
  for (let edge = 3; edge < 115; edge *= 1.013) {
    const { steps, best } = searched(edgeAt(edge));
    const timesAt = (gbps?: number | null) => steps.filter(({ offeredLoadGbps }) => offeredLoadGbps === gbps).length;
    expect(best?.offeredLoadGbps, `${edge}`).toBeLessThanOrEqual(edge);
    expect(best?.missedAtGbps).toBeLessThanOrEqual(1.02 * Number(best?.offeredLoadGbps));
    expect([timesAt(best?.offeredLoadGbps), timesAt(best?.missedAtGbps)]).toEqual([2, 2]);
    expect(steps.length, `${edge}`).toBeLessThanOrEqual(edge > 31 ? 12 : edge > 9.6 ? 13 : 14);
  }
});

test('finds an edge far below the flat-out rate, or far from a guess, in a few more', () => {
  for (const [edge, firstGbps] of [
    [1.5, null],
    [30, 10],
    [200, 10],
    [4, 10],
  ] as const) {
    const { steps, best } = searched(edgeAt(edge), { firstGbps });
    expect(best?.offeredLoadGbps).toBeLessThanOrEqual(edge);
    expect(best?.offeredLoadGbps).toBeGreaterThan(edge / 1.02);
    expect(steps.length).toBeLessThanOrEqual(15);
  }
});

test('one stray miss does not send it to a lower load, and one stray pass is never the answer', () => {
  for (const edge of [60, 77, 90])
    for (let stray = 2; stray <= 8; stray++) {
      const flipped = (gbps: number, number: number) => (gbps <= edge !== (number === stray) ? 'held' : 'missed');
      const { best } = searched(flipped);
      expect(best?.offeredLoadGbps, `${edge}, step ${stray}`).toBeLessThanOrEqual(edge);
      expect(best?.missedAtGbps, `${edge}, step ${stray}`).toBeGreaterThan(edge);
      expect(best?.offeredLoadGbps, `${edge}, step ${stray}`).toBeGreaterThan(0.88 * edge);
    }
});

test('where the edge wanders by 2%, it lands within 5% of it in 95 of 100 searches, in 13 measurements on average', () => {
  const all = Array.from({ length: 300 }, (_, seed) => {
    let drawn = 0;
    const random = () => deriveSeed(seed, drawn++) / 2 ** 32;
    const edge = 55 + 40 * random();
    const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
    const { steps, best } = searched((gbps) => edgeAt(edge * (1 + 0.02 * normal()))(gbps));
    return { count: steps.length, isNear: Math.abs(Number(best?.offeredLoadGbps) / edge - 1) < 0.05 };
  });
  expect(all.filter(({ isNear }) => isNear).length).toBeGreaterThanOrEqual(285);
  expect(all.reduce((sum, { count }) => sum + count, 0) / all.length).toBeLessThan(13);
  expect(Math.max(...all.map(({ count }) => count))).toBeLessThanOrEqual(15);
});

test('where nothing holds, it tries the least load twice and stops', () => {
  const { steps, best } = searched(() => 'missed');
  expect(best).toBeNull();
  expect(steps.slice(-2).map(({ offeredLoadGbps }) => offeredLoadGbps)).toEqual([0.01, 0.01]);
  expect(steps.length).toBeLessThan(10);
});

test('where every load holds, it stops and names no limit', () => {
  const { steps, best } = searched(() => 'held', { firstGbps: 1 });
  expect(best).toMatchObject({ missedAtGbps: null, limit: 'unknown', timesHeld: 2 });
  expect(steps.length).toBeLessThanOrEqual(15);
});

test('a load that is too low for a threshold sends it up, and is never the answer', () => {
  const between = (least: number) => (gbps: number) => (gbps > 80 ? 'missed' : gbps < least ? 'too-low' : 'held');
  expect(searched(between(70)).best?.offeredLoadGbps).toBeGreaterThan(78);
  expect(searched(between(90)).best).toBeNull();
});

test('writes loads with four digits', () => {
  expect([0.0005123, 0.9997, 1.018, 391.26, 1234.6].map(loadLabel)).toEqual([
    '512.3 kb/s',
    '0.9997 Gb/s',
    '1.018 Gb/s',
    '391.3 Gb/s',
    '1.235 Tb/s',
  ]);
});
