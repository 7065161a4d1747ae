import { SetupError } from '../../scripts/lib/shell.mjs';
import { quote } from '../lab/harness/guest.mjs';
import { bandwidth, durationNs, oneFlow, pattern } from '../support/experiments.mjs';
import { nullVerbsLibrary } from '../support/null-verbs-build.mjs';
import { accuracyRow, alternate, limitRow, ratioRow, repeat } from './lib/measure.mjs';
import { perftest, perftestOpsPerSecond, runLocally } from './lib/programs.mjs';

export const name = 'engine';
export const about =
  '64-byte WRITEs from one thread on the null verbs library, which measures the generator and no adapter';
export const packages = ['perftest', 'iproute2'];

const seconds = 2;

const postedIn = (text) =>
  [...text.matchAll(/nullverbs: posted (\d+)/g)].reduce((sum, [, count]) => sum + Number(count), 0);

async function runOnNull(settings) {
  const env = { VERBSLAB_LIBIBVERBS: await nullVerbsLibrary() };
  const patterns = [pattern({ seconds, outstanding: 128, ...settings })];
  const saved = await runLocally({ patterns }, { device: 'null0', env });
  const [counted, posted] = [Number(saved.result(0).numCompletions), postedIn(saved.logs)];
  if (counted !== posted) throw new SetupError(`We counted ${counted} operations, and the library ${posted}.`);
  return saved;
}

const ours = (settings) => async () => (await runOnNull(settings)).result(0).throughput.opsPerSecond / 1e6;

// Its server sleeps on a socket throughout, so each side has one busy thread.
const writeBw = (flags) => async () => {
  const preload = `env LD_PRELOAD=${quote(await nullVerbsLibrary())}`;
  const command = `${preload} ib_write_bw -d null0 --use_old_post_send -s 64 -t 128 -D ${seconds} -f 0 ${flags}`;
  const { output, columns } = await perftest(command);
  const rate = perftestOpsPerSecond(columns);
  // It times itself by an estimate of the processor's frequency.
  if (Math.abs((rate * seconds) / postedIn(output) - 1) > 0.1) {
    throw new SetupError(`The rate that ib_write_bw gives does not fit the library's count:\n${output}`);
  }
  return rate / 1e6;
};

const thousandQueuePairs = (policy) => ({
  explicitTraffic: { flows: [{ initiator: 0, target: 1, repeat: 1000 }] },
  completionQueuePolicy: `COMPLETION_QUEUE_POLICY_${policy}_CQ`,
});

/** By the flags of the ib_write_bw run that they stand beside: the work, its settings and the ratio to reach. */
const comparisons = {
  '-Q 1': [
    ['Bandwidth, each operation signalled', bandwidth(), 2],
    ['Explicit, each operation timed', oneFlow, 0.7],
  ],
  '-l 16 -Q 16': [
    ['Bandwidth, batches of 16', { ...bandwidth(), tuning: { batchSize: 16, signalOnlyLastOpInBatch: true } }, 1],
  ],
  '-q 1000 -Q 1': [
    ['1,000 queue pairs timed, private CQs', thousandQueuePairs('PRIVATE'), 1.5],
    ['1,000 queue pairs timed, shared CQ', thousandQueuePairs('SHARED'), 1.5],
  ],
};

async function compare(flags, works) {
  const measurements = Object.fromEntries(works.map(([work, settings]) => [work, ours(settings)]));
  const { peer, ...samples } = await alternate({ ...measurements, peer: writeBw(flags) });
  return works.map(([work, , atLeast]) =>
    ratioRow({ work, unit: 'M op/s', ours: samples[work], peer, peerName: `ib_write_bw ${flags}`, atLeast }),
  );
}

async function openLoop() {
  const wanted = 1e6;
  const runs = await repeat(() => runOnNull({ ...oneFlow, opsPerSecond: wanted }));
  const rates = runs.map((saved) => saved.result(0).throughput.opsPerSecond);
  const lateness = runs.map((saved) => saved.record.patterns[0].dueToPost.p50Ns);
  return [
    accuracyRow({ work: 'Open loop at 1 M op/s: load', samples: rates, wanted, withinPercent: 0.1 }),
    limitRow({ work: 'Open loop at 1 M op/s: median lateness', unit: 'ns', samples: lateness, under: 200 }),
  ];
}

async function addedLatency() {
  const runs = await repeat(() => runOnNull({ ...oneFlow, outstanding: 1 }));
  const samples = runs.map((saved) => durationNs(saved.result(0).latency.medianLatency));
  return limitRow({ work: 'Median latency added to one operation', unit: 'ns', samples, under: 50 });
}

export async function run() {
  const rows = [];
  for (const [flags, works] of Object.entries(comparisons)) rows.push(...(await compare(flags, works)));
  return [...rows, ...(await openLoop()), await addedLatency()];
}
