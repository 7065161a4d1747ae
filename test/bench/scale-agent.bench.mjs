import { SetupError } from '../../scripts/lib/shell.mjs';
import { pattern, perSecondStatistics } from '../support/experiments.mjs';
import { nullVerbsLibrary } from '../support/null-verbs-build.mjs';
import { runLocally } from './lib/programs.mjs';
import { megabytes, rowsAbout, watched } from './lib/usage.mjs';

export const name = 'scale-agent';
export const about = 'many queue pairs and long runs, with per-second statistics, on the null verbs library';

/** Heartbeats are a second apart, and a follower is given up after five. */
const LATE_SECONDS = 2;
/** What the garbage collector's timing alone can make of two peaks. */
const SAME_PERCENT = 10;

async function measure(queuePairs, seconds) {
  const library = { VERBSLAB_LIBIBVERBS: await nullVerbsLibrary() };
  const explicitTraffic = { flows: [{ initiator: 0, target: 1, repeat: queuePairs }] };
  const patterns = [pattern({ explicitTraffic, ...perSecondStatistics, seconds, outstanding: 128 })];
  const { result, leader, agents } = await watched((env) =>
    runLocally({ patterns }, { device: 'null0', env: { ...env, ...library } }),
  );
  const reported = result.result(0).perQueuePairResults.map(({ perOpTypeSizeResults: [only] }) => only);
  const whole = reported.filter(({ statisticsPerSecond }) => statisticsPerSecond.statistics.length === seconds);
  if (whole.length !== queuePairs)
    throw new SetupError(`${whole.length} of ${queuePairs} queue pairs have every second.`);
  const [agent] = agents.toSorted((a, b) => b.peakBytes - a.peakBytes);
  const { bufferBytes } = result.record.followers[0].setUp;
  return { leader, agent, bufferBytes, beyondSeconds: result.wallSeconds - seconds };
}

async function queuePairRows() {
  const alone = await measure(1, 5);
  const rows = [];
  for (const count of [1000, 10_000]) {
    const { leader, agent, bufferBytes, beyondSeconds } = await measure(count, 5);
    const row = rowsAbout(`${count.toLocaleString('en-US')} queue pairs`, count === 10_000);
    rows.push(
      row(
        "the agent's peak memory for each, with verbs objects and without buffers",
        'KiB',
        (agent.peakBytes - alone.agent.peakBytes - bufferBytes) / 1024 / count,
        32,
      ),
      row('longest gap between heartbeats', 's', leader.longestGapMs / 1000, LATE_SECONDS),
      row("the leader's peak memory", 'MB', megabytes(leader)),
      row('time beyond a 5 s experiment', 's', beyondSeconds),
    );
  }
  return rows;
}

async function longRunRows() {
  const [short, long] = [await measure(100, 6), await measure(100, 60)];
  const row = rowsAbout('100 queue pairs', true);
  return ['leader', 'agent'].flatMap((role) => [
    row(`the ${role}'s peak memory in 6 s`, 'MB', megabytes(short[role])),
    row(`the ${role}'s peak memory in 60 s`, 'MB', megabytes(long[role])),
    row(`the ${role}'s growth`, '%', (long[role].peakBytes / short[role].peakBytes - 1) * 100, SAME_PERCENT),
  ]);
}

export async function run() {
  return [...(await queuePairRows()), ...(await longRunRows())];
}
