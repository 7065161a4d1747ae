import { expect, test } from 'vitest';
import { configDifferences } from '../../../src-main/results/analysis/config-differences.ts';
import { differencesOf, observedMeans } from '../../../src-main/results/analysis/differences.ts';
import { compareCampaigns } from '../../../src-main/results/campaigns/compare-campaigns.ts';
import { answered } from '../../../src-shared/model/runs/answers.ts';
import { describeAnswer } from '../../../src-shared/presentation/comparison-words.ts';
import { storedCampaign } from '../../support/made-up-results.ts';
import { useScratchHome } from '../../support/made-up-run.ts';
import { answerCounts, compared } from '../../support/noisy-trials.ts';
import { configText, fixedSize, op, openLoop, patternText, UD } from '../experiment/configs.ts';

useScratchHome();

const means = (trials: Record<string, number[]>) =>
  observedMeans(
    Object.entries(trials).flatMap(([result, values]) =>
      values.map((value) => ({ result, patternId: null, measure: null, value })),
    ),
  );
const answerOf = (a, b, question = {}) =>
  answered({ basis: 'trials', groups: [{ label: '', differences: differencesOf(means(a), means(b)) }] }, question);
const about = (mean: number, noise = 0.1) => [mean - noise, mean, mean + noise];

test.each([
  ['throughput', about(100), about(90), 'worse'],
  ['throughput', about(100), about(110), 'better'],
  ['throughput', about(100), about(98), 'equivalent'],
  ['throughput', about(100, 9), about(100, 9), 'needs-more-trials'],
  ['throughput', [100], [10], 'needs-more-trials'],
  ['throughput', about(100), [], 'not-comparable'],
  ['p99', about(100), about(107), 'equivalent'],
  ['p99', about(100), about(120), 'worse'],
  ['lost-datagrams', [0, 0], [0, 0], 'equivalent'],
  ['lost-datagrams', [0, 0, 0], about(50), 'worse'],
])('%s of %j and then %j is %s', (result, a, b, answer) => {
  expect(answerOf({ [result]: a }, { [result]: b }).answer).toBe(answer);
});

test('a loss of 18% that noise hides does not read as a pass, and says how many trials would show it', () => {
  const comparison = answerOf({ throughput: about(100, 10) }, { throughput: about(82, 10) });
  expect(comparison.groups[0].differences).toMatchObject([{ finding: 'within-noise', trialsNeeded: 6 }]);
  expect(describeAnswer(comparison)).toEqual({
    headline: 'Needs more trials: there is no answer yet.',
    details: [expect.stringContaining('about 6 trials on each side')],
  });
});

test('a result that does not count is named when it is worse, and counts when it is asked for', () => {
  const sides = [100, 200].map((tail) => ({ throughput: about(100), 'p99.9': about(tail) }));
  expect(describeAnswer(answerOf(...sides))).toMatchObject({
    headline: 'B is equivalent.',
    details: [expect.anything(), 'Worse, though not counted: p99.9 latency.'],
  });
  expect(answerOf(...sides, { results: [{ result: 'p99.9', patternId: null }] }).answer).toBe('worse');
});

test('a failed trial or a missing combination leaves no answer, unless the rest is worse', async () => {
  const steady = (size: number) => [{ size }, [10, 10]];
  const a = { campaign: await storedCampaign([steady(1), steady(2)]) };
  const against = async (...b) => answered(await compareCampaigns(a, { campaign: await storedCampaign(b) })).answer;
  expect(await against(steady(1), steady(2), steady(3))).toBe('equivalent');
  expect(await against(steady(1), steady(3))).toBe('not-comparable');
  expect(await against(steady(1), [{ size: 2 }, [10, 10, null]])).toBe('not-comparable');
  expect(await against([{ size: 1 }, [5, 5]], steady(3))).toBe('worse');
});

test('with no change, at most 5 comparisons in 100 find any of their 24 rows worse, though many would row by row', () => {
  const all = Array.from({ length: 100 }, (_, seed) => compared(seed, { sizes: 8, trials: 5 }));
  const alarms = (isAlarm) => all.filter(({ groups }) => groups.some((one) => one.differences.some(isAlarm))).length;
  expect(alarms(({ answer }) => answer === 'worse')).toBeLessThanOrEqual(5);
  expect(alarms(({ finding }) => finding === 'worse')).toBeGreaterThan(20);
});

test('25 trials a side find a 5% loss under 3% noise in 95 of 100', () => {
  expect(answerCounts(100, { share: 0.95 })).toMatchObject({ worse: expect.toSatisfy((n) => n >= 95), equivalent: 0 });
});

test('configs differ in words and units', () => {
  const told = (a, b) => configDifferences([configText(a), configText(b)]).map(({ label, texts }) => [label, ...texts]);
  expect(
    told(
      { size: fixedSize(65536), load: openLoop(0.5) },
      {
        size: fixedSize(1024),
        load: openLoop(20, 'POISSON'),
        ops: op('SEND_RECEIVE'),
        connection: UD,
        time: 'experiment_time { seconds: 90 }',
      },
    ).sort(([a], [b]) => a.localeCompare(b)),
  ).toEqual([
    ['Arrivals', 'fixed', 'poisson'],
    ['Load of each initiator', '500 Mb/s', '20 Gb/s'],
    ['Measured time', '1 s', '1 min 30 s'],
    ['Message size', '64 KiB', '1 KiB'],
    ['Operation', 'WRITE', 'SEND RECEIVE'],
    ['Transport', 'RC', 'UD'],
  ]);
  const top = patternText();
  expect(
    told({ size: fixedSize(65536), top }, { size: fixedSize(65537), top, pattern: 'shared_receive_queue: true' }),
  ).toEqual([
    ['Pattern 0, message size', '65536 B', '65537 B'],
    ['Pattern 0, shared receive queue', 'not set', 'yes'],
  ]);
});

test('fairness counts only where it varies or has moved', () => {
  const counts = (a: number[], b: number[]) =>
    answerOf({ fairness: a }, { fairness: b }).groups[0].differences[0].counts;
  expect([counts([1, 1], [1, 1]), counts([0.99], [0.98])]).toEqual([false, false]);
  expect([counts([0.99, 0.98], [0.99, 0.98]), counts([0.99], [0.5])]).toEqual([true, true]);
});
