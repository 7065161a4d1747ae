// Seeded campaigns in memory, for counting how often the gate is wrong.

import { verdictOn } from '../../src-main/findings/judge.ts';
import { differencesOf, observedMeans } from '../../src-main/results/analysis/differences.ts';
import { exitStatusOfVerdict } from '../../src-main/shells/cli/exit-status.ts';
import { needsTrial } from '../../src-main/studies/sweep/until-conclusive.ts';
import { answered } from '../../src-shared/model/runs/answers.ts';

/** One trial's figures. Throughput has 3% of normal noise, and the latencies 3% and 8% with a long upper tail. */
export function trialsFrom(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1) >>> 1 || 1;
  const uniform = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const timed = { patternId: null, measure: 'post-to-completion' };
  return (share = 1) => [
    { result: 'throughput', patternId: null, measure: null, value: 100 * (share + 0.03 * normal()) },
    { result: 'p50', ...timed, value: 2000 * Math.exp(0.03 * normal()) },
    { result: 'p99', ...timed, value: 5000 * Math.exp(0.08 * normal()) },
  ];
}

/** Old against new at each size, until conclusive. `share` is the new one's true throughput at the first size. */
export async function gated(seed: number, { share = 1, sizes = 1, maxTrials = 50 } = {}) {
  const trial = trialsFrom(seed);
  const budget = { firstTrials: 3, maxTrials, maxNs: null, spentNs: 0 };
  const subjects = Array.from({ length: 2 * sizes }, (_, index) => ({
    label: String(index),
    values: { fw: { text: index % 2 ? 'new' : 'old' }, size: { text: String(index >> 1) } },
    devices: [],
    sampleNoun: 'trial',
    samples: [],
    excuse: '',
  }));
  const baseline = { id: 'fw=old', own: { fw: 'old' }, devices: [], references: [] };
  const criteria = { thresholds: ['throughput>=97%', 'p99<=110%'], baseline };
  const look = () => verdictOn({ id: '', name: '', failure: null, subjects, budget }, criteria);
  let trials = 0;
  do {
    trials++;
    for (const [index, { samples }] of subjects.entries())
      samples.push({ figures: trial(index === 1 ? share : 1), followers: async () => [] });
  } while (trials < budget.firstTrials || (await needsTrial(budget, trials, look)));
  return { trials, status: exitStatusOfVerdict(await look()) };
}

/** How many of so many seeds end with each exit status, and the mean number of trials. */
export async function gateCounts(seeds: number, options = {}) {
  const counts = { 0: 0, 1: 0, 3: 0, trials: 0 };
  for (let seed = 0; seed < seeds; seed++) {
    const { status, trials } = await gated(seed, options);
    counts[status]++;
    counts.trials += trials / seeds;
  }
  return counts;
}

/** Two campaigns of so many trials, compared with the usual margins. `share` is as in `gated`. */
export function compared(seed: number, { share = 1, sizes = 1, trials = 25 } = {}) {
  const trial = trialsFrom(seed);
  const side = (own: number) => observedMeans(Array.from({ length: trials }, () => trial(own)).flat());
  const groups = Array.from({ length: sizes }, (_, size) => ({
    label: String(size),
    differences: differencesOf(side(1), side(size === 0 ? share : 1)),
  }));
  return answered({ basis: 'trials', groups });
}

export function answerCounts(seeds: number, options = {}) {
  const counts = { worse: 0, better: 0, equivalent: 0, 'needs-more-trials': 0 };
  for (let seed = 0; seed < seeds; seed++) counts[compared(seed, options).answer]++;
  return counts;
}
