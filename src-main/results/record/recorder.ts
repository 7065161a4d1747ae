// Writes one run's folder from its events.

import { randomBytes } from 'node:crypto';
import { appendFile, mkdir, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { formats } from '../../../src-shared/model/formats.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import type { FollowerDetail } from '../../../src-shared/wire/generated/messages.ts';
import type { Experiment } from '../../experiment/experiment.ts';
import type { Plan } from '../../experiment/plan.ts';
import { configForReport } from '../../experiment/ready-response.ts';
import type { RunEnding, RunEvent } from '../../leader/run-events.ts';
import { cannotWrite, type Pieces, replaceFile } from '../../storage/files.ts';
import { SIGN_OF_LIFE_MS } from '../../storage/leader-life.ts';
import { pace } from '../../storage/pace.ts';
import { jsonLine } from '../../storage/stored-json.ts';
import { stragglerWarnings } from '../collective/figures.ts';
import { type CsvColumns, csvHeader, csvLines } from '../csv.ts';
import { AdapterRows, apartWarnings } from '../figures/adapter-rows.ts';
import { Fairness } from '../figures/fairness.ts';
import { PortLoads, queuePairRows } from '../figures/queue-pairs.ts';
import { lossWarnings } from '../figures/warnings.ts';
import { Journal } from '../journal.ts';
import { ChartKeeper, LONG_RUN_NS } from '../kept-charts.ts';
import { LogWriter } from '../logs.ts';
import { keepProbeEvent } from '../probes/probe-store.ts';
import { writeRecord } from '../record-file.ts';
import { runFiles } from '../run-folder.ts';
import { seriesLine } from '../series-file.ts';
import { burstColumns, summaryCsv, traceColumns } from '../tables.ts';
import { FolderWriter } from './folder-writer.ts';
import { asJson, asText } from './message-stream.ts';
import { endedWith, type RecordBuilder } from './record-builder.ts';
import { reportOf } from './report.ts';
import { Spool } from './spool.ts';

// Given back at the end, so that even a full disk has room for a run.json that says what happened.
const RESERVE_BYTES = 256 * 1024;
const TRACE_ROWS_AT_ONCE = 500;

export class Recorder {
  private readonly failure = new AbortController();
  /** Aborts if the folder cannot be written. */
  readonly signal = this.failure.signal;
  private readonly writer: FolderWriter;
  private readonly journal: Journal;
  private readonly logs: LogWriter;
  private readonly spool: Spool;
  private readonly charts: ChartKeeper | undefined;
  private readonly begunTables = new Set<string>();
  private readonly signOfLife: NodeJS.Timeout;
  private tracesWritten = Promise.resolve();
  private open = true;
  private plan: Plan | undefined;

  constructor(
    private readonly folder: string,
    private readonly experiment: Experiment,
    private readonly builder: RecordBuilder,
  ) {
    this.writer = new FolderWriter(folder, () => this.failure.abort());
    this.logs = new LogWriter(this.writer);
    this.spool = new Spool(this.writer);
    this.journal = new Journal(this.writer, builder.outline().id);
    if (builder.outline().plannedNs >= LONG_RUN_NS) this.charts = new ChartKeeper(() => builder.outline());
    this.writer.append(runFiles.series, jsonLine(formats.series));
    this.writer.enqueue(() => mkdir(join(folder, runFiles.logs)));
    this.writer.enqueue(() => appendFile(join(folder, runFiles.reserve), randomBytes(RESERVE_BYTES)));
    // A missed touch is harmless, and a real fault shows in the next write.
    const touch = () => void utimes(join(folder, runFiles.record), new Date(), new Date()).catch(() => {});
    this.signOfLife = setInterval(touch, SIGN_OF_LIFE_MS).unref();
  }

  flushed(): Promise<void> {
    return this.writer.flushed();
  }

  add(event: RunEvent): void {
    if (!this.open) return;
    this.journal.note(event);
    this.fold(event);
    keepProbeEvent(this.writer, event);
    this.charts?.add(event);
    switch (event.type) {
      case 'log':
        return this.logs.add(event.name, event.text);
      case 'planned':
        this.plan = event.plan;
        return;
      case 'start':
        return this.saveOutline();
      case 'intervals':
        return this.writer.append(
          runFiles.series,
          event.intervals.map((one) => seriesLine(event.followerId, one)).join(''),
        );
      case 'bursts': {
        const rows = event.bursts.map((burst) => ({ patternId: event.patternId, ...burst }));
        return this.appendRows(runFiles.bursts, burstColumns, rows);
      }
      case 'seconds':
        return this.spool.addSeconds(event.followerId, event.stats);
      case 'result':
        return this.spool.addResult(event.result);
      case 'detail':
        this.tracesWritten = this.tracesWritten.then(() => this.writeTraces(event.detail));
        return;
      default:
    }
  }

  /** Writes the reports and the final run.json. What cannot be written fails the run, whose record says so. */
  async finish(ending: RunEnding): Promise<RunRecord> {
    this.open = false;
    try {
      this.logs.close();
      await this.tracesWritten;
      await this.flushed();
      const stoppedByDisk = this.signal.aborted;
      const added = await this.builder.finish(this.overruled(ending, stoppedByDisk), new Date().toISOString());
      for (const warning of added.patterns.flatMap((pattern) => [
        ...stragglerWarnings(pattern),
        ...lossWarnings(pattern),
      ]))
        this.fold({ type: 'warning', warning });
      const measured = { ...added, warnings: this.builder.outline().warnings };
      const [loads, adapters, fairness] = [new PortLoads(measured), new AdapterRows(measured), new Fairness(measured)];
      // With these totals saved, being killed during a long report loses only the report.
      await this.unlessFailed(() => writeRecord(this.folder, { ...measured, outcome: 'running' }));
      await this.write(runFiles.queuePairs, this.queuePairLines(measured, [loads, adapters], fairness));
      const rows = adapters.rows();
      for (const warning of apartWarnings(rows)) this.fold({ type: 'warning', warning });
      const ranked = rows.length > 0 && { adapters: rows, warnings: this.builder.outline().warnings };
      const experiment = this.plan ? configForReport(this.plan) : this.experiment;
      await this.write(runFiles.textReport, asText(reportOf(measured, experiment, this.spool)));
      await this.write(runFiles.jsonReport, asJson(reportOf(measured, experiment, this.spool)));
      await this.write(runFiles.summary, summaryCsv(measured));
      // A run is whole without it.
      await this.unlessFailed(async () => this.charts?.save(this.folder).catch(() => {}));

      this.writer.enqueue(() => this.removeScratch());
      await this.flushed();
      // Only the totals show that a run which ended well measured nothing.
      const isEmpty = ending.outcome === 'passed' && !stoppedByDisk && added.outcome === 'failed';
      const last: RunEnding = isEmpty ? { ...ending, outcome: 'failed', problems: added.problems } : ending;
      const whole = { ...loads.applied(), ...ranked, patterns: fairness.patterns() };
      return await this.seal(whole, this.overruled(last, stoppedByDisk));
    } finally {
      clearInterval(this.signOfLife);
      this.spool.close();
    }
  }

  /** run.json alone decides the outcome, so the journal follows it, and what is returned agrees with it. */
  private async seal(measured: RunRecord, ending: RunEnding): Promise<RunRecord> {
    const record = endedWith(measured, ending);
    try {
      await writeRecord(this.folder, record);
    } catch (error) {
      // This process may live on, but the run must no longer read as running.
      clearInterval(this.signOfLife);
      await utimes(join(this.folder, runFiles.record), 0, 0).catch(() => {});
      const problems = this.writer.problem ? record.problems : [...record.problems, cannotWrite(this.folder, error)];
      return endedWith(record, { outcome: 'failed', problems });
    }
    this.journal.add({ kind: 'run-ended', outcome: ending.outcome, problems: ending.problems });
    await this.flushed();
    return record;
  }

  /** The ending, once a failure to write is taken into account. */
  private overruled(ending: RunEnding, stoppedByDisk: boolean): RunEnding {
    const { problem } = this.writer;
    if (!problem) return ending;
    const others = ending.problems.filter(({ kind }) => !stoppedByDisk || kind !== 'interrupted');
    return { ...ending, outcome: 'failed', problems: [...others, problem] };
  }

  private fold(event: RunEvent): void {
    for (const warning of this.builder.add(event)) this.journal.add({ kind: 'warning', warning });
  }

  private saveOutline(): void {
    this.writer.enqueue(() => writeRecord(this.folder, this.builder.outline()));
  }

  private async unlessFailed(write: () => Promise<void>): Promise<void> {
    if (!this.signal.aborted) this.writer.enqueue(write);
    await this.flushed();
  }

  private write(name: string, pieces: Pieces): Promise<void> {
    return this.unlessFailed(() => replaceFile(join(this.folder, name), pieces));
  }

  private async removeScratch(): Promise<void> {
    this.spool.close();
    for (const name of [runFiles.spool, runFiles.reserve]) await rm(join(this.folder, name), { force: true });
  }

  private appendRows<Row>(name: string, columns: CsvColumns<Row>, rows: readonly Row[]): void {
    this.writer.append(name, (this.begunTables.has(name) ? '' : csvHeader(columns)) + csvLines(columns, rows));
    this.begunTables.add(name);
  }

  private async writeTraces({ followerId, patterns }: FollowerDetail): Promise<void> {
    for (const { patternId, trace } of patterns) {
      for (let from = 0; from < trace.length; from += TRACE_ROWS_AT_ONCE) {
        const rows = trace.slice(from, from + TRACE_ROWS_AT_ONCE).map((row) => ({ followerId, patternId, ...row }));
        this.appendRows(runFiles.trace, traceColumns, rows);
        await pace();
      }
    }
  }

  private *queuePairLines(
    record: RunRecord,
    readers: readonly (PortLoads | AdapterRows)[],
    fairness: Fairness,
  ): Generator<string> {
    yield jsonLine(formats.queuePairs);
    const { plan } = this;
    if (!plan) return;
    const source = {
      queuePairs: this.spool.queuePairs.bind(this.spool),
      patternsOf(id: number) {
        const { patterns } = plan.forFollower(id);
        fairness.expect(id, patterns);
        return patterns;
      },
    };
    for (const row of queuePairRows(record, source)) {
      for (const reader of readers) reader.add(row);
      fairness.add(row);
      yield jsonLine(row);
    }
  }
}
