import fc from 'fast-check';
import { expect, it } from 'vitest';
import { WorstSecond } from '../../../src-main/results/figures/worst-second.ts';
import { pointLog } from '../../../src-main/shells/cli/views/progress-lines.ts';
import { RunProgress } from '../../../src-main/studies/run-progress.ts';
import { LiveSeries } from '../../../src-shared/model/runs/live-series.ts';
import {
  extended,
  figuresOverTime,
  NO_SERIES,
  unmeasuredStretches,
} from '../../../src-shared/model/runs/thin-series.ts';
import { Stage } from '../../../src-shared/wire/generated/messages.ts';
import { flows, interval, planOf, SECOND } from '../../support/made-up-run.ts';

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

/** What one initiator stores: each stage is cut into seconds from its own start. `load` is in Mb/s, by stage and index. */
function stored(startSeconds, [warmUp, window, coolDown], load) {
  let at = startSeconds;
  const stages = [
    [Stage.STAGE_WARM_UP, warmUp],
    [Stage.STAGE_WINDOW, window],
    [Stage.STAGE_COOL_DOWN, coolDown],
  ];
  return stages.flatMap(([stage, length]) =>
    Array.from({ length: Math.ceil(length) }, (_, index) => {
      const seconds = Math.min(1, length - index);
      const one = interval(at, 0, { seconds, stage });
      one.tallies[0].operations = load(stage, index) * seconds;
      at += seconds;
      return one;
    }),
  );
}

function drawn(initiators, [warmUp, window, coolDown]) {
  const pattern = schedule(0, [...initiators.keys()], 0, warmUp + window + coolDown);
  const series = new LiveSeries([{ ...pattern, windowEndNs: (warmUp + window) * SECOND }]);
  const worst = new WorstSecond();
  const reports = initiators.flatMap((own, id) => own.map((one) => ({ id, one })));
  const points = reports
    .sort((a, b) => a.one.startNs - b.one.startNs)
    .flatMap(({ id, one }) => {
      if (one.stage === Stage.STAGE_WINDOW) worst.add(one);
      return series.add(id, [one]);
    });
  return { series: extended(NO_SERIES, [...points, ...series.finish()]), worst: worst.among(initiators.length) };
}

it('draws the stored seconds after a 250 ms warm-up, with the dip at its full depth', () => {
  const times = [0.25, 3, 0.25];
  const load = (stage, index) => (stage === Stage.STAGE_WINDOW ? [8000, 1000, 8000][index] : 500);
  const { series, worst } = drawn([stored(0, times, load)], times);
  expect(figuresOverTime(series, ({ gbps }) => gbps)).toEqual([
    [0.125, 0.5],
    [0.75, 8],
    [1.75, 1],
    [2.75, 8],
    [3.375, 0.5],
  ]);
  expect(worst).toMatchObject({ gbps: 1, startNs: 1.25 * SECOND });
  expect(unmeasuredStretches(series)).toEqual([
    { name: 'warm-up', from: 0, until: 0.25 },
    { name: 'cool-down', from: 3.25, until: 3.5 },
  ]);
});

it('has the worst second as its lowest measured point, with late starts and after thinning', () => {
  const buffer = fc.constantFrom(0, 0.01, 0.25, 1, 2.5);
  const run = fc.record({
    times: fc.tuple(
      buffer,
      fc.oneof({ arbitrary: fc.integer({ min: 1, max: 9 }), weight: 30 }, fc.constant(700)),
      buffer,
    ),
    lateSeconds: fc.constantFrom(0, 0.3),
    lagsMs: fc.array(fc.integer({ min: 0, max: 45 }), { minLength: 1, maxLength: 3 }),
    loads: fc.array(fc.integer({ min: 100, max: 9000 }), { minLength: 7, maxLength: 7 }),
    dipAt: fc.nat(8),
  });
  let thinned = 0;
  const holds = fc.property(run, ({ times, lateSeconds, lagsMs, loads, dipAt }) => {
    const load = (id) => (stage, index) =>
      stage !== Stage.STAGE_WINDOW ? 1 : index === dipAt ? 50 : loads[(index + id) % 7];
    const { series, worst } = drawn(
      lagsMs.map((lagMs, id) => stored(lateSeconds + lagMs / 1000, times, load(id))),
      times,
    );
    const measured = series.points.filter(({ stage }) => stage === 'window');
    expect(measured.every(({ isWhole }) => isWhole)).toBe(true);
    expect(Math.min(...measured.map(({ gbps }) => gbps))).toBeCloseTo(worst.gbps, 9);
    expect(figuresOverTime(series, () => 1).every(([, value]) => value === 1)).toBe(true);
    if (series.strideSeconds > 1) thinned++;
    else expect(measured).toHaveLength(times[1]);
  });
  fc.assert(holds, { seed: 12, numRuns: 100 });
  expect(thinned).toBeGreaterThan(0);
});

it("keeps another pattern's warm-up out of a measured point, but not its errors", () => {
  const series = new LiveSeries([schedule(0, [0], 0, 2), schedule(1, [0], 0.5, 1.5)]);
  const warmUp = interval(0.5, 4000, { patternId: 1, seconds: 0.5, stage: Stage.STAGE_WARM_UP, errors: 2 });
  expect(
    series.add(0, [interval(0, 1000), warmUp, interval(1, 1000), interval(1, 2000, { patternId: 1 })]),
  ).toMatchObject([
    { stage: 'window', gbps: 1, errors: 2, isWhole: false },
    { stage: 'window', gbps: 3, errors: 0, isWhole: true },
  ]);
});

it('draws a window of a few milliseconds, and a last part of a second, as they were', () => {
  const load = (stage, index) => (stage === Stage.STAGE_WINDOW ? 2000 / (index + 1) : 500);
  const figures = (times) =>
    drawn([stored(0, times, load)], times).series.points.map(({ gbps, isWhole }) => [gbps, isWhole]);
  expect(figures([0.25, 1 / 64, 0.25])).toEqual([
    [0.5, false],
    [2, false],
    [0.5, false],
  ]);
  expect(figures([0, 1.5, 0])).toEqual([
    [2, true],
    [1, false],
  ]);
});

it('goes on without a silent follower, and still counts the errors that it reports late', () => {
  const series = new LiveSeries([schedule(0, [0, 1], 0, 60)]);
  const points = Array.from({ length: 8 }, (_, second) => series.add(0, [interval(second, 1000)]));
  expect(points.map(({ length }) => length)).toEqual([0, 0, 0, 0, 0, 0, 7, 1]);
  const late = Array.from({ length: 9 }, (_, second) => interval(second, 2000, { errors: Number(second === 3) }));
  expect(series.add(1, late)).toEqual([]);
  expect(series.add(0, [interval(8, 1000)])).toMatchObject([{ second: 8, gbps: 3, errors: 1 }]);
});

it("logs the worst second in a terminal, although only a long run's every tenth second is logged", () => {
  const progress = new RunProgress({ id: '', name: '', target: '' }, planOf(2, flows([0, 1])).config);
  progress.add({ type: 'inspected', followerId: 0 });
  progress.add({ type: 'start', epochMs: 0 });
  const list = stored(0, [0.25, 20, 0], (stage, index) =>
    stage !== Stage.STAGE_WINDOW ? 500 : index === 13 ? 1000 : 8000,
  );
  progress.add({ type: 'intervals', followerId: 0, intervals: list });
  const lines = progress.takePoints().flatMap(pointLog());
  expect(lines[0]).toMatch(/0:00 +500 Mb\/s.*warm-up, not measured/);
  expect(lines.slice(-3).map((line) => /\S+ +\S+ Gb\/s/.exec(line)[0])).toEqual([
    '0:10  8 Gb/s',
    '0:14  1 Gb/s',
    '0:20  8 Gb/s',
  ]);
});
