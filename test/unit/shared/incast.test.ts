import fc from 'fast-check';
import { expect, it } from 'vitest';
import { planExperiment } from '../../../src-main/experiment/plan.ts';
import { burstsOf } from '../../../src-shared/rdma/traffic/incast.ts';
import { configFrom, configText, openLoop } from '../experiment/configs.ts';

/** When the bursts of one second are due, where three sources take turns to write two at a time. */
function instants(opsPerSecond: number) {
  const flows = 'incast_traffic { sinks: 0 degree: 2 sources { all: true } }';
  const plan = planExperiment(configFrom(configText({ flows, load: openLoop(0.001) })));
  const [part] = plan.forFollower(1).patterns;
  const pace = { ...part.openLoop, meanIntervalNs: 1e9 / opsPerSecond };
  return [...burstsOf({ ...part, openLoop: pace }, 1)].map(({ dueNs }) => dueNs);
}

it('schedules no burst at the instant when posting ends, though the gaps are not whole nanoseconds', () => {
  expect(instants(10)).toHaveLength(15);
});

it('gives each burst the nearest nanosecond, so that rounding never adds up', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 1000 }), (half) => {
      const due = instants(2 * half);
      expect(due).toHaveLength(3 * half);
      expect(due.every(Number.isInteger)).toBe(true);
      expect(Math.max(...due.map((ns, cycle) => Math.abs(ns - (cycle * 1e9) / (3 * half))))).toBeLessThan(0.501);
    }),
    { seed: 1, numRuns: 40 },
  );
});
