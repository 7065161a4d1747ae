import { expect, test } from 'vitest';
import { criteriaFor } from '../../../src-main/findings/criteria.ts';
import { verdictOn } from '../../../src-main/findings/judge.ts';
import { junitXml } from '../../../src-main/findings/junit.ts';
import { judgedCampaign, judgedRun } from '../../../src-main/findings/subjects.ts';
import { campaignResults } from '../../../src-main/results/campaigns/campaign-results.ts';
import { exitStatusOfVerdict } from '../../../src-main/shells/cli/exit-status.ts';
import { standingOf } from '../../../src-shared/presentation/standing.ts';
import { describeCheck } from '../../../src-shared/presentation/verdict-words.ts';
import { storedCampaign, storedRun } from '../../support/made-up-results.ts';
import { lost, useScratchHome } from '../../support/made-up-run.ts';

useScratchHome();

const oneRun = [{ values: {}, patternIds: () => [0] }];
const judged = async (run, thresholds, baseline) =>
  verdictOn(judgedRun(run.record), await criteriaFor({ thresholds, baseline }, oneRun));
const outcomes = ({ checks }) => Object.fromEntries(checks.map(({ threshold, met }) => [threshold, met]));

test('a threshold holds by its unit and its operator, and never for a figure that was not measured', async () => {
  const expected = {
    'throughput>=90Gb/s': true,
    'throughput > 90 Gb/s': false,
    'throughput>=90001Mb/s': false,
    'pattern0.worst-second>=85Gbps': false,
    'ops>=90kop/s': true,
    'p99.9<=0.1us': true,
    'max<100ns': false,
    'lost-datagrams<=0': false,
    'burst-p99<=1s': false,
    'p99<=1m30s': true,
    'p99 >= 1 min 30 s': false,
  };
  const verdict = await judged(await storedRun([80, 100]), Object.keys(expected));
  expect(outcomes(verdict)).toEqual(expected);
  expect(verdict.checks[2].message).toBe('Throughput was 90 Gb/s, and had to be at least 90.001 Gb/s.');
  expect(verdict.checks[7]).toMatchObject({ value: null, message: 'Lost datagrams was not measured.' });
});

test('a relative threshold is held against the like figure of the baseline, or missed', async () => {
  const { path } = await storedRun([100]);
  const expected = { 'throughput>=95%': true, 'throughput>=97%': false, 'p50<=500%': false };
  const verdict = await judged(await storedRun([96], { openLoop: true }), Object.keys(expected), path);
  expect(outcomes(verdict)).toEqual(expected);
  expect(verdict.checks[2].message).toContain('no like figure in the baseline');
});

test('a verdict says when its baseline ran on another device', async () => {
  const [{ path }, run] = [await storedRun([100]), await storedRun([96])];
  const message = async () => (await judged(run, ['throughput>=95%'], path)).checks[0].message;
  expect(await message()).not.toContain('ran on');
  run.record.devices = ['tcp'];
  expect(await message()).toContain('The baseline ran on mlx5_0, and this on tcp.');
});

test('a run that failed leaves every threshold untested, is an error in JUnit, and is no baseline', async () => {
  const run = await storedRun([100], { ending: lost(1), name: 'a<b>&"\u0001' });
  const xml = junitXml(await judged(run, ['throughput>=1Gb/s']));
  expect(xml).toContain('name="a&#60;b&#62;&#38;&#34; " tests="2" failures="0" errors="1" skipped="1"');
  expect(xml).toContain('was killed by SIGKILL.</error>');
  await expect(judged(run, ['ops>=1%'], run.path)).rejects.toThrow('cannot be a baseline');
});

test.each([
  ['throughput', 'in quotes for the shell'],
  ['througput>=1Gb/s', 'Did you mean throughput?'],
  ['throughput>=90', 'needs a unit'],
  ['throughput>=9GB/s', 'does not fit'],
  ['throughput>=1,5Gb/s', 'does not fit'],
  ['p99<=-1us', 'is not a threshold'],
  ['p99<=110%', 'needs a baseline'],
  ['pattern7.p99<=1us', 'names pattern 7'],
  ['p99<=1us where size=64', 'applies to nothing'],
  ['p99<=1us where size', 'PARAMETER=VALUE'],
])('%s is refused', async (threshold, why) => {
  await expect(criteriaFor({ thresholds: [threshold] }, oneRun)).rejects.toThrow(why);
});

test("every trial must meet an absolute threshold, and their mean one in %, against the same values' mean", async () => {
  const baseline = await storedCampaign([
    [{ size: 3 }, [1]],
    [{ size: 2 }, [99, 101]],
    [{ size: 1 }, [9, 11]],
  ]);
  const campaign = await storedCampaign([
    [{ size: 1 }, [10, 12]],
    [{ size: 2 }, [120, 94]],
    [{ size: 3 }, [5, null]],
  ]);
  const results = await campaignResults(campaign);
  const thresholds = ['throughput>=95%', 'throughput>=50Gb/s where size=2'];
  const { checks, failure } = await verdictOn(
    await judgedCampaign(campaign),
    await criteriaFor({ thresholds, baseline: baseline.record.id }, results.combinations),
  );
  expect(checks.map(({ subject, value, limit, met }) => [subject, value, limit, met])).toEqual([
    ['size=1', 11, 9.5, true],
    ['size=2', 107, 95, true],
    ['size=2', 94, 50, true],
    ['size=3', null, null, false],
  ]);
  expect(failure).toContain('was killed');
  const other = [{ values: { size: { text: '9' } } }];
  await expect(criteriaFor({ thresholds: ['ops>=1%'], baseline: baseline.folder }, other)).rejects.toThrow(
    'no combination "size=9"',
  );
});

test('a baseline of one combination is not held against other values of its parameters', async () => {
  const request = { thresholds: ['throughput>=95%'], baseline: (await storedCampaign([[{ size: 1 }, [10]]])).folder };
  const sized = (text: string) => [{ values: { size: { text, number: Number(text) } } }];
  await expect(criteriaFor(request, sized('9'))).rejects.toThrow('no combination "size=9"');
  for (const candidates of [sized('1'), oneRun])
    expect((await criteriaFor(request, candidates)).baseline.references).toMatchObject([{ figures: [{ value: 10 }] }]);
});

test('a percentile misses its threshold if one of several latency measures lacks it', async () => {
  const run = await storedRun([100]);
  const { latencies } = run.record.cluster;
  latencies.push({ ...latencies[0], measure: 'unstated', p99Ns: null });
  const expected = { 'p99<=1s': false, 'max<=1s': true, 'pattern0.p99<=1s': true, 'throughput>=1Gb/s': true };
  expect(outcomes(await judged(run, Object.keys(expected)))).toEqual(expected);
});

test('a campaign that is judged against itself meets its thresholds, and says whether that is conclusive', async () => {
  const campaign = await storedCampaign([
    [{ size: 1 }, [90, 100, 110]],
    [{ size: 2 }, [99.9, 100, 100.1]],
  ]);
  const own = await judgedCampaign(campaign);
  const criteria = await criteriaFor({ thresholds: ['throughput>=97%'], baseline: campaign.folder }, own.subjects);
  const verdict = await verdictOn(own, criteria);
  expect(verdict.checks).toMatchObject([
    { met: true, conclusive: false, value: 100, limit: 97 },
    { met: true, conclusive: true },
  ]);
  expect(describeCheck(verdict.checks[0])).toMatch(/the mean of 3 trials.* not conclusive.* about 210 trials on each/);
  expect(standingOf('passed', verdict).text).toBe('Passed, but not conclusively');
  expect(exitStatusOfVerdict(verdict)).toBe(0);

  const budget = { firstTrials: 3, maxTrials: 3, maxNs: null, spentNs: 0 };
  const spent = await verdictOn({ ...own, budget }, criteria);
  expect([spent.met, exitStatusOfVerdict(spent), standingOf('passed', spent).text]).toEqual([false, 1, 'Inconclusive']);
  expect(junitXml(spent)).toContain('tests="3" failures="0" errors="1" skipped="0"');
});

test("a value of the campaign's own is the baseline of its other values", async () => {
  const own = await judgedCampaign(
    await storedCampaign([
      [{ fw: 'old', size: 1 }, [10, 10.01]],
      [{ fw: 'old', size: 2 }, [20, 20.01]],
      [{ fw: 'new', size: 2 }, [10, 10.01]],
      [{ fw: 'new', size: 1 }, [10, 10.01]],
    ]),
  );
  const criteria = (baseline, threshold = 'ops>=90%', subjects = own.subjects) =>
    criteriaFor({ thresholds: [threshold], baseline }, subjects);
  expect((await verdictOn(own, await criteria('fw=old'))).checks).toMatchObject([
    { subject: 'fw=new size=2', met: false, conclusive: true },
    { subject: 'fw=new size=1', met: true, conclusive: true },
  ]);
  await expect(criteria('fw=olde')).rejects.toThrow('no combination has that value');
  await expect(criteria('fw=old', 'ops>=9% where fw=old')).rejects.toThrow('only to its own baseline');
  await expect(criteria('fw=old', 'ops>=9%', own.subjects.slice(1))).rejects.toThrow('to match "fw=new size=1"');
});
