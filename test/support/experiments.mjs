// Configs in ProtoJSON and their run folders, for the lab and the benchmark. It runs on plain Node.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const oneFlow = { explicitTraffic: { flows: [{ initiator: 0, target: 1 }] } };
export const ring = (size) => ({
  explicitTraffic: { flows: Array.from({ length: size }, (_, id) => ({ initiator: id, target: (id + 1) % size })) },
});
export const perSecondStatistics = { metricsCollection: { enablePerSecondStats: true } };
export const bandwidth = (more = {}) => ({ bandwidthTraffic: { initiator: 0, target: 1, ...more } });
export const pingPong = (more = {}) => ({ pingpongTraffic: { initiator: 0, target: 1, ...more } });

/** One traffic pattern. `ops` are names such as 'WRITE', `tuning` goes into its characteristics, and the rest into it. */
export function pattern({
  ops = ['WRITE'],
  sizeBytes = 64,
  seconds = 1,
  outstanding = 8,
  opsPerSecond,
  tuning,
  ...rest
}) {
  const openLoopParameters = {
    offeredLoadGbps: (opsPerSecond * sizeBytes * 8) / 1e9,
    arrivalTimeDistributionType: 'ARRIVAL_TIME_DISTRIBUTION_FIXED',
  };
  return {
    participants: { all: true },
    connectionType: 'CONNECTION_TYPE_RC',
    trafficCharacteristics: {
      opRatio: ops.map((op) => ({ opCode: `RDMA_OP_${op}`, ratio: 1 })),
      messageSizeDistributionType: 'MESSAGE_SIZE_DISTRIBUTION_FIXED',
      sizeDistributionParamsInBytes: { mean: sizeBytes },
      experimentTime: `${seconds}s`,
      ...tuning,
    },
    ...(opsPerSecond ? { openLoopParameters } : { closedLoopMaxOutstanding: outstanding }),
    ...rest,
  };
}

/** Writes the config into a folder, and returns the arguments that run it. Patterns get the ids 0, 1, 2... */
export function runArguments(folder, { patterns, groupSize = 2, ...rest }) {
  const file = join(folder, 'experiment.json');
  writeFileSync(file, JSON.stringify({ groupSize, trafficPatterns: patterns, ...rest }));
  return ['run', file, '--out', join(folder, 'run')];
}

/** What the run that `runArguments` described has saved. A file that it did not write is undefined. */
export function savedRun(folder) {
  const path = (...names) => join(folder, 'run', ...names);
  const json = (name) => (existsSync(path(name)) ? JSON.parse(readFileSync(path(name), 'utf8')) : undefined);
  const logFiles = existsSync(path('logs')) ? readdirSync(path('logs')) : [];
  const report = json('report.json');
  return {
    folder: path(),
    record: json('run.json'),
    report,
    logs: logFiles.map((name) => readFileSync(path('logs', name), 'utf8')).join(''),
    /** One follower's PerTrafficResult for one pattern. ProtoJSON leaves zeros out. */
    result: (patternId, followerId = 0) =>
      report.followerResults
        .find((result) => (result.followerId ?? 0) === followerId)
        .perTrafficResults.find((result) => (result.globalTrafficId ?? 0) === patternId),
  };
}

export const durationNs = (duration) => Math.round(Number.parseFloat(duration) * 1e9);
