import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { compiler, produce } from '../../scripts/lib/native.mjs';
import { cacheDir, SetupError } from '../../scripts/lib/shell.mjs';
import { quote } from '../lab/harness/guest.mjs';
import { durationNs, oneFlow, pattern } from '../support/experiments.mjs';
import { fakeMlx5Environment, fakeMlx5Packages } from '../support/fake-mlx5.mjs';
import { nullVerbsLibrary } from '../support/null-verbs-build.mjs';
import { accuracyRow, alternate, limitRow, ratioRow, repeat } from './lib/measure.mjs';
import { perftest, perftestOpsPerSecond, runLocally, thisMachine } from './lib/programs.mjs';

export const name = 'engine';
export const about =
  '64-byte operations on the real mlx5 provider over a made-up adapter, which measures the generator and no hardware';
export const packages = ['perftest', 'iproute2', ...fakeMlx5Packages];
export const obstacle = () => (availableParallelism() < 2 ? 'it needs two cores' : undefined);

const unit = 'M op/s';
/** What ib_write_bw may complete after its time is up, with 1,000 QPs. */
const MOST_IN_FLIGHT = 128_000;
const bareLoop = join(cacheDir, 'bare-loop');

/** Where the adapter works. `under` keeps a program off the core of the adapter's thread. */
const modes = {
  inPoll: { label: '', env: { FAKE_MLX5_IN_POLL: '1' }, under: '' },
  onThread: { label: 'Adapter on a thread: ', env: { FAKE_MLX5_CORE: '1' }, under: 'taskset -c 0' },
};

const sixtyFourTimed = {
  explicitTraffic: { flows: [{ initiator: 0, target: 1, repeat: 64 }] },
  outstanding: 1024,
};

/** `bare` is the bare loop's QPs, depth, batch and signal interval. The targets are for the adapter in the poll. */
const works = [
  { bw: '', perftest: '', bare: '1 128 32 32', atLeast: 3 },
  { bw: '-l 1 -Q 1', perftest: '-l 1 -Q 1', bare: '1 128 1 1', atLeast: 2, ofBare: 0.9 },
  { bw: '-l 16 -Q 16', perftest: '-l 16 -Q 16', bare: '1 128 16 16', atLeast: 1.25 },
  { bw: '-l 1 -Q 1 -q 1000', perftest: '-l 1 -Q 1 -q 1000', bare: '1000 128 1 1', atLeast: 1.25 },
  { config: sixtyFourTimed, perftest: '-q 64 -t 16 -Q 1', bare: '64 16 1 1', atLeast: 1 },
];

const environment = async (mode) => ({ ...(await fakeMlx5Environment()), ...mode.env });

const countIn = (text, what) =>
  [...text.matchAll(new RegExp(`${what} (\\d+)`, 'g'))].reduce((sum, [, count]) => sum + Number(count), 0);

function holdTo(rigs, counted, who) {
  if (counted !== rigs) throw new SetupError(`${who} counted ${counted} operations, and the rig ${rigs}.`);
}

const ours =
  (mode, { bw, config }) =>
  async () => {
    const what = config ? { patterns: [pattern(config)] } : ['bw', '-s', '64', ...bw.split(' ').filter(Boolean)];
    const saved = await runLocally(what, { device: 'mlx5_0', env: await environment(mode), under: mode.under });
    holdTo(countIn(saved.logs, 'fake-mlx5: completed'), Number(saved.result(0).numCompletions), 'The sender');
    const received = saved.result(0, 1).metrics?.find(({ description }) => description === 'messages received');
    holdTo(countIn(saved.logs, 'fake-mlx5: received'), received?.doubleValue ?? 0, 'The receiver');
    return saved.result(0).throughput.opsPerSecond / 1e6;
  };

const theirs = (mode, command) => async () => {
  const env = await environment(mode);
  const { output, columns } = await perftest(`${mode.under} ${command} -d mlx5_0 -s 64 -D 1 -f 0`, { env });
  const rate = perftestOpsPerSecond(columns);
  // It prints no exact count, and times itself by an estimate of the processor's frequency.
  const completed = countIn(output, 'fake-mlx5: completed');
  if (Math.abs(rate - completed) > completed / 10 + MOST_IN_FLIGHT) {
    throw new SetupError(`The rate that ${command} gives does not fit the rig's count:\n${output}`);
  }
  return rate / 1e6;
};

const bare = (mode, settings) => async () => {
  const command = `${mode.under} ${quote(bareLoop)} 0.5 ${settings} 2>&1`;
  const output = await thisMachine.output(command, { env: await environment(mode) });
  const [, count, seconds] = /bare-loop: (\d+) in (\S+)/.exec(output);
  holdTo(countIn(output, 'fake-mlx5: completed'), Number(count), 'The bare loop');
  return count / seconds / 1e6;
};

async function compare(mode, work) {
  const command = `ib_write_bw ${work.perftest}`.trim();
  const samples = await alternate({
    ours: ours(mode, work),
    peer: theirs(mode, command),
    limit: bare(mode, work.bare),
  });
  const { atLeast, ofBare } = mode === modes.inPoll ? work : {};
  const what = work.config ? '64 QPs, private CQs, each timed' : `bw -s 64 ${work.bw}`.trim();
  const sides = { work: mode.label + what, unit, ours: samples.ours };
  return [
    ratioRow({ ...sides, peer: samples.peer, peerName: command, atLeast }),
    ratioRow({ ...sides, peer: samples.limit, peerName: 'the bare loop', atLeast: ofBare }),
  ];
}

/** These keep two cores busy, which leaves none for an adapter's thread. */
async function onTwoCores() {
  const mode = modes.inPoll;
  const threads = await alternate({ ours: ours(mode, { bw: '--threads 2' }), peer: ours(mode, { bw: '' }) });
  const sends = await alternate({ ours: ours(mode, { bw: '--op send' }), peer: theirs(mode, 'ib_send_bw') });
  return [
    ratioRow({ work: 'bw -s 64 --threads 2', unit, ...threads, peerName: 'bw -s 64', atLeast: 1.7 }),
    ratioRow({ work: 'bw -s 64 --op send', unit, ...sends, peerName: 'ib_send_bw' }),
  ];
}

/** The null library's calls cost nothing, so any delay there is our own. */
async function timing() {
  const env = { VERBSLAB_LIBIBVERBS: await nullVerbsLibrary() };
  const runs = (load) =>
    repeat(() => runLocally({ patterns: [pattern({ ...oneFlow, ...load })] }, { device: 'null0', env }));
  const wanted = 1e6;
  const [paced, single] = [await runs({ opsPerSecond: wanted }), await runs({ outstanding: 1 })];
  for (const saved of [...paced, ...single])
    holdTo(countIn(saved.logs, 'nullverbs: posted'), Number(saved.result(0).numCompletions), 'The sender');
  const rates = paced.map((saved) => saved.result(0).throughput.opsPerSecond);
  const lateness = paced.map((saved) => saved.record.patterns[0].dueToPost.p50Ns);
  const added = single.map((saved) => durationNs(saved.result(0).latency.medianLatency));
  return [
    accuracyRow({ work: 'Null library: load of 1 M op/s', samples: rates, wanted, withinPercent: 0.1 }),
    limitRow({ work: 'Null library: its median lateness', unit: 'ns', samples: lateness, under: 200 }),
    limitRow({ work: 'Null library: median latency of one operation', unit: 'ns', samples: added, under: 50 }),
  ];
}

export async function run() {
  const source = join(import.meta.dirname, 'lib', 'bare-loop.c');
  await produce(bareLoop, compiler, ['-O2', '-Wall', '-Wextra', '-x', 'c', source, '-libverbs']);
  const rows = [];
  for (const work of works) rows.push(...(await compare(modes.inPoll, work)));
  rows.push(...(await onTwoCores()));
  for (const work of works) rows.push(...(await compare(modes.onThread, work)));
  return [...rows, ...(await timing())];
}
