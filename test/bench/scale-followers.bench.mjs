import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '../../scripts/lib/shell.mjs';
import { pattern, perSecondStatistics, ring, runArguments, savedRun } from '../support/experiments.mjs';
import { leadStandIns } from './lib/stand-ins.mjs';
import { megabytes, rowsAbout, watched } from './lib/usage.mjs';

export const name = 'scale-followers';
export const about =
  'the real leader and recorder, with per-second statistics from stand-ins that make an agent’s gRPC calls and send no traffic';

const seconds = 60;
/** What each stand-in claims. */
const OPERATIONS_A_SECOND = 100_000;

async function lead(groupSize, env, folder) {
  runArguments(folder, { groupSize, patterns: [pattern({ ...ring(groupSize), ...perSecondStatistics, seconds })] });
  await leadStandIns(folder, env);
  const endedMs = Date.now();

  const { record, result, folder: run } = savedRun(folder);
  const keptSeconds = result(0, groupSize - 1).perQueuePairResults[0].perOpTypeSizeResults[0].statisticsPerSecond;
  if (
    record.cluster.operations !== groupSize * seconds * OPERATIONS_A_SECOND ||
    keptSeconds.statistics.length !== seconds
  )
    throw new SetupError('The report does not hold what the stand-ins sent.');
  const journal = readFileSync(join(run, 'journal.ndjson'), 'utf8').trim().split('\n');
  const quorumMs = Date.parse(journal.map((line) => JSON.parse(line)).find(({ phase }) => phase === 'quorum').at);
  return { quorumMs, startMs: Date.parse(record.trafficStartedAt), endedMs };
}

async function rowsFor(groupSize, isFullSize) {
  const { result, leader } = await watched((env, folder) => lead(groupSize, env, folder));
  const { quorumMs, startMs, endedMs } = result;
  const during = leader.cpu.filter(({ atMs }) => atMs >= startMs && atMs <= startMs + seconds * 1000);
  const [first, last] = [during[0], during.at(-1)];
  const row = rowsAbout(`${groupSize.toLocaleString('en-US')} followers for ${seconds} s`, isFullSize);
  return [
    row('from calling the quorum to the start', 's', (startMs - quorumMs) / 1000, 5),
    row("the leader's peak memory", 'MB', megabytes(leader), 500),
    row(
      "the leader's CPU during traffic",
      'cores',
      ((last.seconds - first.seconds) * 1000) / (last.atMs - first.atMs),
      0.5,
    ),
    row('longest gap between heartbeats, which at 8 s is death', 's', leader.longestGapMs / 1000, 5),
    row('from the end of traffic to the report', 's', (endedMs - startMs) / 1000 - seconds),
  ];
}

export async function run() {
  return [...(await rowsFor(100, false)), ...(await rowsFor(1000, true))];
}
