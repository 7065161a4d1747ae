import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { compareClocks, nameStartInstant } from '../../src-main/leader/start-instant.ts';

const nowNs = () => performance.now() * 1e6;
const offsetOf = (id: number) => (id - 100) * 1e9;

test('each clock is found within its stated error, and a slow first answer is asked for again', async () => {
  const readings = Array.from({ length: 300 }, () => 0);
  const readerOf = (id: number) => async () => {
    if (++readings[id] === 1 && id === 299) await sleep(400);
    return nowNs() + offsetOf(id);
  };
  const comparison = await compareClocks(new Map(readings.map((_, id) => [id, readerOf(id)])));

  expect(comparison.clocks.size).toBe(300);
  for (const [id, { offsetNs, uncertaintyNs }] of comparison.clocks)
    expect(Math.abs(offsetNs - offsetOf(id))).toBeLessThanOrEqual(uncertaintyNs + 1);
  expect(readings[299]).toBeGreaterThan(1);
  expect(readings.reduce((sum, count) => sum + count)).toBe(300 + 75 + 64 + 64);

  const start = nameStartInstant(comparison, []);
  const [first, last] = [0, 299].map((id) => start.startFor(id).startNs - offsetOf(id));
  expect(Math.abs(first - last)).toBeLessThanOrEqual(start.skewBoundNs + 2);
});
