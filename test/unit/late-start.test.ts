import { expect, test } from 'vitest';
import { type PatternParts, PatternRun } from '../../agent/traffic/pattern-run.ts';
import { Traffic, type TrafficContext } from '../../agent/traffic/traffic.ts';
import { Stage } from '../../src-shared/wire/generated/messages.ts';

test('a follower that hears of the start late reports its window where it really was', async () => {
  let startNs = Number.NaN;
  const engine = {
    status: () => ({ hasIntervals: true, lateStartNs: 0 }),
    start: (atNs: number) => (startNs = atNs),
    takeIntervals: () => [{ stage: Stage.STAGE_WINDOW, startNs, endNs: startNs + 1e9, tallies: new Float64Array() }],
  };
  const run = new PatternRun({
    connected: { pattern: { delayNs: 0, operations: [] }, ends: [] },
    spec: {},
    engine,
  } as unknown as PatternParts);
  const traffic = new Traffic({ nowNs: () => 7.498e9 } as TrafficContext, [run]);
  traffic.start({ startNs: 7e9, referenceStartNs: {} });

  expect(startNs).toBe(7.5e9);
  expect((await run.harvest()).intervals).toMatchObject([{ startNs: 0.5e9, lengthNs: 1e9 }]);
});
