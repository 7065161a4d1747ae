import fc from 'fast-check';
import { expect, it } from 'vitest';
import { LiveSeries } from '../../../src-shared/model/runs/live-series.ts';
import { Stage } from '../../../src-shared/wire/generated/messages.ts';
import { interval, SECOND } from '../../support/made-up-run.ts';

function schedule(id, initiatorIds, startSeconds, seconds, measure = 'post-to-completion') {
  const endNs = (startSeconds + seconds) * SECOND;
  return { id, measure, initiatorIds, startNs: startSeconds * SECOND, windowEndNs: endNs, endNs };
}

it('hands out a second once every initiator has reported it, with merged percentiles', () => {
  const series = new LiveSeries([schedule(0, [0, 1], 0, 3)]);
  expect(series.add(0, [interval(0, 1000, { latenciesNs: [10, 10, 10], outstanding: 8 })])).toEqual([]);
  expect(series.add(1, [interval(0, 2000, { latenciesNs: [90], outstanding: 4, errors: 1 })])).toMatchObject([
    {
      second: 0,
      stage: 'window',
      gbps: 3,
      outstanding: 12,
      errors: 1,
      latencies: [{ p50Ns: 10, p99Ns: 90 }],
      gbpsByFollower: { 0: 1, 1: 2 },
    },
  ]);
});

it('shows a steady load as steady, whatever the delay, the length and the order of the reports', () => {
  const tenths = (min, max) => fc.integer({ min, max }).map((value) => value / 10);
  const lags = fc.array(tenths(0, 40), { minLength: 3, maxLength: 3 });
  const steady = fc.property(tenths(0, 25), tenths(1, 60), lags, (delay, seconds, lagOf) => {
    const reports = [0, 1, 2].flatMap((id) =>
      Array.from({ length: Math.ceil(seconds) }, (_, index) => {
        const length = Math.min(1, seconds - index);
        const one = { ...interval(delay + index, 0, { seconds: length }) };
        one.tallies[0].operations = 1000 * length;
        return { id, one, at: index + length + lagOf[id] };
      }),
    );
    const series = new LiveSeries([schedule(0, [0, 1, 2], delay, seconds)]);
    const points = reports.sort((a, b) => a.at - b.at).flatMap(({ id, one }) => series.add(id, [one]));
    expect(series.finish()).toEqual([]);
    expect(points.length).toBeGreaterThanOrEqual(Math.ceil(seconds));
    for (const { gbps } of points) expect(gbps).toBeCloseTo(3, 6);
  });
  fc.assert(steady, { seed: 20, numRuns: 300 });
});

it('waits for a pattern that begins in mid-second, but not for one that begins later', () => {
  const series = new LiveSeries([schedule(0, [0], 0, 9), schedule(1, [0], 1.5, 2, 'half-round-trip')]);
  expect(series.add(0, [interval(0, 1000)])).toHaveLength(1);
  expect(series.add(0, [interval(1, 1000, { latenciesNs: [100] })])).toEqual([]);
  expect(series.add(0, [interval(1.5, 2000, { patternId: 1 })])).toMatchObject([
    { second: 1, gbps: 2, byPattern: { 0: { gbps: 1 }, 1: { gbps: 2 } } },
  ]);
});

it('does not wait for an initiator that has reached its count', () => {
  const series = new LiveSeries([schedule(0, [0, 1], 0, 60)]);
  series.add(0, [interval(0, 100, { seconds: 0.1 })]);
  expect(series.add(1, [interval(0, 1000), interval(1, 1000)]).map(({ gbps }) => gbps)).toEqual([1.1, 1]);
});

it('leaves the throughput absent, not low, for seconds that a lost follower never reported', () => {
  const series = new LiveSeries([schedule(0, [0, 1], 0, 60)]);
  series.add(1, [interval(0, 1000)]);
  const points = [...series.add(0, [interval(0, 1000), interval(1, 1000)]), ...series.finish()];
  expect(points).toMatchObject([{ gbps: 2 }, { gbps: null, gbpsByFollower: { 0: 1 } }]);
});

it('shows a real stall as 0, and the drain not at all', () => {
  const series = new LiveSeries([schedule(0, [0], 0, 2)]);
  const drain = interval(2, 8, { seconds: 0.002, stage: Stage.STAGE_COOL_DOWN });
  const points = [...series.add(0, [interval(0, 1000), interval(1, 0), drain]), ...series.finish()];
  expect(points.map(({ gbps }) => gbps)).toEqual([1, 0]);
});
