import { createReadStream, existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { messageOf, type Problem } from '../../../src-shared/model/problem.ts';
import type { QueuePairRow } from '../../../src-shared/model/runs/history.ts';
import { stageNames } from '../../../src-shared/model/runs/live-series.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { operationNames } from '../../../src-shared/rdma/traffic/operations.ts';
import { fromText } from '../../../src-shared/wire/reflection.ts';
import { cannotRead, damaged } from '../../storage/files.ts';
import { leaderLives } from '../../storage/leader-life.ts';
import type { Many } from '../../storage/pace.ts';
import { readLines } from '../../storage/stored-json.ts';
import { Measurements } from '../figures/measurements.ts';
import { distributionOf } from '../figures/totals.ts';
import { WarningFold } from '../figures/warnings.ts';
import { readJournal } from '../journal.ts';
import { readKeptCharts, scheduleOf } from '../kept-charts.ts';
import { listLogs, readLog } from '../logs.ts';
import { readStoredProbes } from '../probes/probe-store.ts';
import { asJson, asText } from '../record/message-stream.ts';
import { endedWith } from '../record/record-builder.ts';
import { reportOf } from '../record/report.ts';
import { readStoredRecord } from '../record-file.ts';
import { runFiles } from '../run-folder.ts';
import { type FollowerInterval, readIntervalBatches, readIntervals } from '../series-file.ts';
import type { SecondRow } from '../tables.ts';
import { pointsOf, type StoredRun } from './stored-run.ts';

const LEADER_GONE: Problem = {
  kind: 'lost',
  code: 'leader-gone',
  message: 'The leader ended without finishing this run: it was killed, or its computer stopped, or its disk failed.',
};

/** The folder is left as it is: the leader may only be asleep, and a copy may be read-only. */
async function recovered(folder: string, stored: RunRecord): Promise<RunRecord> {
  const warnings = new WarningFold();
  for (const entry of await readJournal(folder)) if (entry.kind === 'warning') warnings.add(entry.warning);
  const record = endedWith(
    { ...stored, warnings: warnings.list() },
    { outcome: 'interrupted', problems: [LEADER_GONE] },
  );
  if (record.cluster) return record;
  const measurements = new Measurements(record.patterns);
  for await (const { followerId, interval } of readIntervals(folder)) measurements.addInterval(followerId, interval);
  return measurements.addUp(record, {});
}

/** A run's record. If its leader is gone, it is interrupted, with the totals that its series add up to. */
export async function readRecord(folder: string): Promise<RunRecord> {
  const stored = await readStoredRecord(folder);
  if (stored.outcome !== 'running') return stored;
  if (await leaderLives(stored.leader, (await stat(join(folder, runFiles.record))).mtimeMs)) return stored;
  // The leader may have finished and left since the first look.
  const last = await readStoredRecord(folder);
  return last.outcome === 'running' ? recovered(folder, last) : last;
}

async function* secondsIn(record: RunRecord, intervals: Many<FollowerInterval>): AsyncGenerator<SecondRow> {
  const measures = new Map(record.patterns.map(({ id, measure }) => [id, measure]));
  for await (const { followerId, interval } of intervals) {
    const { patternId, stage, index: second, startNs, lengthNs, tallies, outstanding, errors } = interval;
    const when = { followerId, patternId, queuePairId: null, stage: stageNames[stage], second, startNs, lengthNs };
    // A second in which nothing completed is the most telling of all, so it keeps a row.
    for (const tally of tallies.length > 0 ? tallies : [undefined]) {
      const operations = tally?.operations ?? 0;
      const timed = distributionOf(tally?.latency);
      yield {
        ...when,
        operation: tally ? operationNames[tally.op] : null,
        sizeBytes: tally?.sizeBytes ?? null,
        operations,
        gbps: lengthNs > 0 ? (operations * (tally?.sizeBytes ?? 0) * 8) / lengthNs : null,
        opsPerSecond: lengthNs > 0 ? (operations * NS_PER_SECOND) / lengthNs : null,
        latency: timed && { measure: measures.get(patternId) ?? 'unstated', ...timed },
        outstanding,
        errors,
      };
    }
  }
}

export async function openFolder(folder: string): Promise<StoredRun> {
  return runIn(folder, await readRecord(folder));
}

export function runIn(folder: string, record: RunRecord): StoredRun {
  const configPath = join(folder, runFiles.config);
  const configText = () => readFile(configPath, 'utf8').catch((error) => Promise.reject(cannotRead(configPath, error)));
  const readConfig = async () => {
    const text = await configText();
    try {
      return fromText('Experiment', text);
    } catch (error) {
      throw damaged(configPath, messageOf(error));
    }
  };
  /** A run that did not pass may lack any file but its record. */
  const has = (name: string) => {
    const found = existsSync(join(folder, name));
    if (!found && record.outcome === 'passed') throw damaged(folder, `its ${name} is missing`);
    return found;
  };
  const intervals = () => (has(runFiles.series) ? readIntervals(folder) : []);
  return {
    path: folder,
    record,
    configText,
    sourceText: () => readFile(join(folder, runFiles.source), 'utf8').catch(() => null),
    series: () => pointsOf(scheduleOf(record), has(runFiles.series) ? readIntervalBatches(folder) : []),
    keptCharts: () => readKeptCharts(folder),
    seconds: () => secondsIn(record, intervals()),
    async *queuePairs() {
      if (!has(runFiles.queuePairs)) return;
      for await (const line of readLines(join(folder, runFiles.queuePairs), formats.queuePairs)) {
        if (!('format' in line)) yield line as QueuePairRow;
      }
    },
    probes: () => readStoredProbes(folder),
    journal: () => readJournal(folder),
    logNames: () => listLogs(folder),
    log: (name) => readLog(folder, name),
    async *report(format) {
      const name = format === 'json' ? runFiles.jsonReport : runFiles.textReport;
      if (!has(name)) {
        yield* (format === 'json' ? asJson : asText)(reportOf(record, await readConfig()));
        return;
      }
      try {
        yield* createReadStream(join(folder, name), 'utf8') as AsyncIterable<string>;
      } catch (error) {
        throw cannotRead(join(folder, name), error);
      }
    },
  };
}
