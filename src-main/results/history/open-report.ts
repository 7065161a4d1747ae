// A bare ResultReport, such as upstream VerbsMarks writes, read as a run.

import { basename } from 'node:path';
import { entryOf, sumOf } from '../../../src-shared/common/collections.ts';
import { NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import { formatCount } from '../../../src-shared/common/units.ts';
import { inputError, messageOf, type Problem } from '../../../src-shared/model/problem.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { operationNames } from '../../../src-shared/rdma/traffic/operations.ts';
import { create, decode } from '../../../src-shared/wire/codec.ts';
import { type Experiment, type ResultReport, Stage, TrafficType } from '../../../src-shared/wire/generated/messages.ts';
import { fromProtoJson, fromText, toProtoJson, toText, typeOf } from '../../../src-shared/wire/reflection.ts';
import { experimentText } from '../../experiment/experiment.ts';
import { limits } from '../../experiment/limits.ts';
import { patternIds } from '../../experiment/pattern.ts';
import { planExperiment } from '../../experiment/plan.ts';
import { readConfig } from '../../experiment/read-config.ts';
import { resultNamer } from '../../experiment/unnamed-results.ts';
import { fromLeaderConfig } from '../../experiment/verbsmarks.ts';
import { decodeText } from '../../storage/decode-text.ts';
import { fileLimits, tooLarge } from '../../storage/user-file.ts';
import { reportedLatency, reportedRates } from '../figures/parts.ts';
import { foreignMeasure } from '../figures/patterns.ts';
import { PortLoads, type QueuePairSource, queuePairRows } from '../figures/queue-pairs.ts';
import { RecordBuilder } from '../record/record-builder.ts';
import type { FollowerInterval } from '../series-file.ts';
import type { SecondRow } from '../tables.ts';
import { withFieldsNamed } from './numbered-fields.ts';
import { pointsOf, type StoredRun } from './stored-run.ts';

function parseReport(path: string, bytes: Uint8Array): ResultReport {
  const refusal = (why: string) => inputError(`${path} is not a ResultReport in text, JSON or binary form: ${why}.`);
  if (bytes.length > fileLimits.reportBytes) throw tooLarge(path, fileLimits.reportBytes);
  const text = decodeText(bytes);
  let report: ResultReport;
  try {
    // oxlint-disable-next-line no-control-regex -- control characters are what tells a binary file
    if (/[\0-\x08\x0e-\x19]/.test(text)) report = decode('ResultReport', bytes);
    else if (text.trimStart().startsWith('{')) report = fromProtoJson('ResultReport', JSON.parse(text));
    else report = fromText('ResultReport', withFieldsNamed(text.replace(/\r\n?/g, '\n'), typeOf('ResultReport')));
  } catch (error) {
    throw refusal(messageOf(error).slice(0, 200));
  }
  if (report.followerResults.length === 0 && report.followers.length === 0) throw refusal('it has no followers');
  return report;
}

function checkSize(path: string, { followers, followerResults }: ResultReport, config: Experiment): void {
  const { groupSize, trafficPatterns } = config;
  const check = (count: number, limit: number, what: string): void => {
    if (count > limit) throw inputError(`${path} has more than ${formatCount(limit)} ${what}, which is the limit.`);
  };
  check(Math.max(groupSize, followers.length, followerResults.length), limits.followers, 'followers');
  check(trafficPatterns.length, limits.patterns, 'patterns');
  // In these, every participant has a queue pair at the least.
  const spread = trafficPatterns.filter((pattern) => pattern.uniformRandomTraffic ?? pattern.incastTraffic);
  const least = sumOf(spread, ({ participants }) => (participants?.specificFollowers ? 0 : groupSize));
  check(least, limits.queuePairsInGroup, 'queue pairs');
}

/** The report's config, with a pattern for every id that its results name. */
function configOf(report: ResultReport): Experiment {
  const config = fromLeaderConfig(report.config);
  const ids = patternIds(config.trafficPatterns);
  const named = report.followerResults.flatMap((result) => result.perTrafficResults.map((one) => one.globalTrafficId));
  const unlisted = [...new Set(named)].filter((id) => !ids.includes(id));
  const trafficPatterns = [
    ...config.trafficPatterns.map((pattern, index) => ({ ...pattern, globalTrafficId: ids[index] ?? 0 })),
    ...unlisted.map((globalTrafficId) => create('TrafficPattern', { globalTrafficId })),
  ];
  return { ...config, trafficPatterns };
}

function problemsIn(report: ResultReport, followerIds: readonly number[]): Problem[] {
  const results = new Map(report.followerResults.map((result) => [result.followerId, result]));
  return followerIds.flatMap((followerId): Problem[] => {
    const result = results.get(followerId);
    if (!result) return [{ kind: 'lost', code: 'no-result', followerId, message: 'has no result in this report.' }];
    const failure = [result, ...result.perTrafficResults].find(({ status }) => status?.code)?.status;
    if (!failure) return [];
    return [
      {
        kind: 'protocol',
        code: 'unstated',
        followerId,
        message: failure.message || `reported status ${failure.code}.`,
      },
    ];
  });
}

async function recordOf(report: ResultReport, name: string, configText: string): Promise<RunRecord> {
  const facts = { id: name, name, description: report.description || (report.config?.description ?? '') };
  const unknown = { verbslabVersion: null, target: '', seed: null, startedAt: null, leader: null };
  const builder = new RecordBuilder({ ...facts, tags: report.tags, ...unknown }, configOf(report), configText);
  const named = new Map([...report.followerResults, ...report.followers].map((one) => [one.followerId, one]));
  const followers = [...named].map(([id, one]) => {
    const address = 'httpServerAddress' in one ? one.httpServerAddress : '';
    const alias = one.followerAlias || String(id);
    return { id, alias, host: address.replace(/:\d+$/, '').replace(/^\[|\]$/g, '') || alias, address };
  });
  builder.add({ type: 'quorum', followers });
  for (const result of report.followerResults) builder.add({ type: 'result', result });
  const problems = problemsIn(report, [...named.keys()]);
  const ended = new Date((report.endTimestamp?.seconds ?? Number.NaN) * 1000);
  const endedAt = Number.isNaN(ended.getTime()) ? null : ended.toISOString();
  return builder.finish({ outcome: problems.length > 0 ? 'failed' : 'passed', problems, burstTimes: {} }, endedAt);
}

function sourceOf(report: ResultReport, configText: string): QueuePairSource {
  const { config } = readConfig(configText);
  const plan = config && planExperiment(config);
  const results = new Map(report.followerResults.map((result) => [result.followerId, result.perTrafficResults]));
  return {
    queuePairs: (followerId, patternId) =>
      results.get(followerId)?.find(({ globalTrafficId }) => globalTrafficId === patternId)?.perQueuePairResults ?? [],
    // Only listed flows are numbered alike by every leader.
    patternsOf: (followerId) =>
      (plan?.forFollower(followerId).patterns ?? []).filter(
        (pattern) => pattern.trafficType !== TrafficType.TRAFFIC_TYPE_UNIFORM_RANDOM && !pattern.incast,
      ),
  };
}

function* rowsOverTime(record: RunRecord, source: QueuePairSource) {
  for (const { followerId, patternId } of record.parts) {
    const pattern = record.patterns.find(({ id }) => id === patternId);
    if (!pattern) continue;
    for (const { queuePairId, perOpTypeSizeResults } of source.queuePairs(followerId, patternId)) {
      for (const row of perOpTypeSizeResults) {
        for (const statistics of row.statisticsPerSecond?.statistics ?? []) {
          const second = statistics.throughput?.secondsFromStart ?? 0;
          yield { followerId, pattern, queuePairId, row, second, statistics };
        }
      }
    }
  }
}

function* secondsIn(record: RunRecord, source: QueuePairSource): Generator<SecondRow> {
  for (const { followerId, pattern, queuePairId, row, second, statistics } of rowsOverTime(record, source)) {
    yield {
      followerId,
      patternId: pattern.id,
      queuePairId,
      stage: 'window',
      second,
      startNs: null,
      lengthNs: null,
      operation: operationNames[row.opCode] ?? 'UNKNOWN',
      sizeBytes: row.opSize,
      operations: null,
      ...reportedRates(statistics.throughput, 0),
      latency: { measure: foreignMeasure(pattern), ...reportedLatency(statistics.latency) },
      outstanding: statistics.outstandingOps,
      errors: null,
    };
  }
}

/** Each follower's seconds over all its queue pairs. Their percentiles cannot be merged, and are left out. */
function intervalsIn(record: RunRecord, source: QueuePairSource): FollowerInterval[] {
  const intervals = new Map<string, FollowerInterval>();
  for (const { followerId, pattern, row, second, statistics } of rowsOverTime(record, source)) {
    const { interval } = entryOf(intervals, `${followerId}/${pattern.id}/${second}`, () => {
      const time = { index: second, startNs: pattern.windowStartNs + second * NS_PER_SECOND, lengthNs: NS_PER_SECOND };
      return {
        followerId,
        interval: create('Interval', { patternId: pattern.id, stage: Stage.STAGE_WINDOW, ...time }),
      };
    });
    const operations = statistics.throughput?.opsPerSecond ?? 0;
    interval.tallies.push({ op: row.opCode, sizeBytes: row.opSize, operations, latency: null });
    interval.outstanding += statistics.outstandingOps;
  }
  return [...intervals.values()].sort((a, b) => a.interval.startNs - b.interval.startNs);
}

/** `path` is only used to name it. */
export async function openReport(path: string, bytes: Uint8Array): Promise<StoredRun> {
  const given = parseReport(path, bytes);
  const experiment = configOf(given);
  checkSize(path, given, experiment);
  const report = { ...given, followerResults: given.followerResults.map(resultNamer(experiment)) };
  const configText = experimentText(fromLeaderConfig(report.config));
  const measured = await recordOf(report, basename(path), configText);
  const source = sourceOf(report, configText);
  const loads = new PortLoads(measured);
  for (const row of queuePairRows(measured, source)) loads.add(row);
  const record = loads.applied();
  return {
    path,
    record,
    configText: async () => configText,
    series: () => pointsOf(record.patterns, [intervalsIn(record, source)]),
    seconds: () => secondsIn(record, source),
    queuePairs: () => queuePairRows(record, source),
    probes: () => [],
    journal: async () => [],
    logNames: async () => [],
    log: async () => '',
    report: (format) => [
      format === 'json'
        ? `${JSON.stringify(toProtoJson('ResultReport', report), null, 2)}\n`
        : toText('ResultReport', report),
    ],
  };
}
