import { describe, expect, test } from 'vitest';
import { lacksSshd } from '../support/sshd.ts';
import { type Holdings, watchedLeader } from './leaks/leader.ts';

const TEN_KINDS = [
  'over SSH',
  'stopped at once',
  'stopped in traffic',
  'agent killed in traffic',
  'no such device',
  ...Array(5).fill('plain'),
];

// Over 800 runs, these are 2.6 kB and 84 kB a run. The compiler's own data and the allocator's slack need the room.
const ALLOWED: Partial<Holdings> = { heapBytes: 2 * 2 ** 20, residentBytes: 64 * 2 ** 20 };

function leaksBetween(before: Holdings, after: Holdings): string[] {
  return Object.keys(after).filter((name) => after[name] - before[name] > (ALLOWED[name] ?? 0));
}

describe.skipIf(lacksSshd())('one leader', () => {
  test('is caught when a leak of each kind is planted in it', async () => {
    const leader = await watchedLeader('planted-leak.cjs');
    await leader.visit(['plain'], 2);
    const before = await leader.holdings();
    await leader.visit([], 40);
    expect(leaksBetween(before, await leader.holdings())).toEqual(Object.keys(before));
  });

  test('holds no more after 1,000 runs than after 200', async () => {
    const leader = await watchedLeader();
    const counts = new Map<number, Holdings>();
    for (let runs = 100; runs <= 1000; runs += 100) {
      expect(await leader.visit(Array(5).fill(TEN_KINDS).flat(), 50)).toBe(runs);
      if (runs % 200 !== 0) continue;
      counts.set(runs, await leader.holdings());
      console.log(`After ${runs} runs: ${JSON.stringify(counts.get(runs))}`);
    }
    expect(leaksBetween(counts.get(200), counts.get(1000))).toEqual([]);
    expect(counts.get(1000)).toMatchObject({ temporaryFiles: 0, processes: 0 });
  });
});
