// A fabric check from start to verdict: reachability, the rounds, and the retests that the judgement asks for.
import { hostname } from 'node:os';
import { entryOf, groupBy } from '../../../src-shared/common/collections.ts';
import { mergeProblems } from '../../../src-shared/common/many-hosts.ts';
import type {
  CheckPath,
  CheckProgress,
  Direction,
  FabricCheck,
  Metric,
} from '../../../src-shared/model/fabric/check.ts';
import { keyOf, railsIn, reversed } from '../../../src-shared/model/fabric/figures.ts';
import { type CounterReading, movedErrorCounters } from '../../../src-shared/model/probes/counters.ts';
import { inputError, type Problem, ProblemError, problemsOf } from '../../../src-shared/model/problem.ts';
import { VERSION } from '../../../src-shared/model/version.ts';
import type { Launcher, Member } from '../../hosts/launcher.ts';
import { inventoryOf } from '../../hosts/launching.ts';
import { Cluster } from '../../leader/cluster.ts';
import type { RunEvent } from '../../leader/run-events.ts';
import { newRunId } from '../../results/run-folder.ts';
import { judge, type RailFindings } from './judge/judge.ts';
import { verdictOf } from './judge/verdict.ts';
import { type Enrolment, enrol, isSoftRoce } from './members.ts';
import { roundsOf } from './schedule.ts';
import { NOT_MEASURED, Tester } from './tester.ts';

const COUNTERS_TIMEOUT_MS = 10_000;
const MOST_WARNINGS = 100;

export interface CheckRequest {
  launcher: Launcher;
  quick: boolean;
  timeNs: number;
  signal: AbortSignal;
  /** The record or the progress has changed. */
  onChange(progress: CheckProgress, check: FabricCheck): void;
}

type Enrolled = Enrolment<Member>['seats'];

/** Undefined for a member that does not answer, or shows none. */
function readCounters(seats: Enrolled): Promise<(CounterReading | undefined)[]> {
  return Promise.all(
    seats.map(async ({ agent, choice }) => {
      const reading = await agent.ask('counters', choice, COUNTERS_TIMEOUT_MS).catch(() => ({}));
      return Object.keys(reading).length > 0 ? reading : undefined;
    }),
  );
}

export class Checking {
  readonly record: FabricCheck;
  progress: CheckProgress = { activity: 'Starting the followers', done: 0, total: 0, measuring: [] };
  private readonly request: CheckRequest;
  private readonly paths = new Map<string, CheckPath>();
  private readonly warnings = new Map<string, Problem>();

  constructor(request: CheckRequest) {
    const now = new Date();
    this.request = request;
    this.record = {
      id: newRunId(now),
      verbslabVersion: VERSION,
      startedAt: now.toISOString(),
      endedAt: null,
      leader: { hostname: hostname(), pid: process.pid },
      target: request.launcher.description,
      quick: request.quick,
      timeNs: request.timeNs,
      state: 'running',
      verdict: null,
      problems: [],
      warnings: [],
      members: [],
      paths: [],
    };
  }

  /** Never rejects: whatever ended the check is in the record, beside what it had measured. */
  async run(): Promise<void> {
    const { record } = this;
    const { signal } = this.request;
    let cluster: Cluster | undefined;
    let findings: RailFindings[] | undefined;
    let state: FabricCheck['state'] = 'finished';
    try {
      this.report({});
      cluster = await this.open();
      const seats = await this.enrol(cluster.members);
      const before = await readCounters(seats);
      findings = await this.test(cluster, seats);
      for (const [id, after] of (await readCounters(seats)).entries()) {
        const [member, first] = [record.members[id], before[id]];
        if (member && first && after)
          member.errorCounters = movedErrorCounters(first, after).map(({ counter, rise, atLeast }) => ({
            counter,
            rise,
            atLeast,
          }));
      }
    } catch (error) {
      state = signal.aborted ? 'interrupted' : 'failed';
      if (!signal.aborted) record.problems.push(...problemsOf(error).filter((one) => !record.problems.includes(one)));
      // What is broken needs no retest, so that much can still be said.
      findings = await this.judge(undefined);
    }
    await cluster?.close();
    record.problems = mergeProblems(record.problems);
    record.state = state === 'finished' && record.paths.length === 0 ? 'failed' : state;
    record.endedAt = new Date().toISOString();
    record.verdict = record.paths.length > 0 ? verdictOf(record, findings) : null;
  }

  private report(change: Partial<CheckProgress>): void {
    this.progress = { ...this.progress, measuring: [], ...change };
    this.request.onChange(this.progress, this.record);
  }

  /** Rounds repeat their warnings, with other figures. */
  private warn(warning: Problem): void {
    const key = `${warning.host} ${warning.kind === 'fabric' ? warning.message : warning.message.replace(/[\d.,]+/g, '')}`;
    if (this.warnings.has(key) || this.warnings.size >= MOST_WARNINGS) return;
    this.record.warnings = mergeProblems([...this.warnings.set(key, warning).values()]);
  }

  private open(): Promise<Cluster> {
    const { launcher, signal } = this.request;
    const onHostFailed = (problems: readonly Problem[]): void => void this.record.problems.push(...problems);
    const tolerant: Launcher = { ...launcher, launch: (context) => launcher.launch({ ...context, onHostFailed }) };
    const onEvent = (event: RunEvent): void => {
      if (event.type === 'warning') this.warn(event.warning);
      if (event.type === 'host' && event.progress.step === 'waiting' && event.progress.detail)
        this.report({ activity: `Waiting for ${event.progress.host}: ${event.progress.detail}` });
    };
    return Cluster.open(tolerant, { groupSize: undefined, signal, onEvent });
  }

  private async enrol(seats: readonly Member[]): Promise<Enrolled> {
    const { record } = this;
    const inspecting = [...groupBy(seats, ({ host }) => host)].map(async ([host, own]) => {
      try {
        const inventory = await inventoryOf(own[0].agent);
        return own.map((seat) => ({ seat, inventory }));
      } catch (error) {
        record.problems.push({ ...problemsOf(error)[0], host });
        return [];
      }
    });
    const enrolment = enrol((await Promise.all(inspecting)).flat());
    record.members = enrolment.members;
    record.problems.push(...enrolment.problems);
    for (const warning of enrolment.warnings) this.warn(warning);
    if (record.members.length > 0) return enrolment.seats;
    const [cause] = record.problems;
    throw cause ? new ProblemError(cause) : inputError('A fabric check needs two hosts or more.', 'Name more hosts.');
  }

  private async test(cluster: Cluster, seats: readonly Member[]): Promise<RailFindings[]> {
    const { record } = this;
    const { timeNs, signal, quick } = this.request;
    const tester = new Tester({
      cluster,
      seats,
      timeNs,
      load: record.members.some(({ device }) => isSoftRoce(device)) ? 'softRoce' : 'usual',
      signal,
      onLeftOut: (problem) => record.problems.push(problem),
      onWarning: (warning) => this.warn(warning),
    });
    const rails = railsIn(record).map((rail) => ({ ...rail, rounds: roundsOf(rail.ids, quick) }));
    const onRail = (number: number): string => (rails.length > 1 ? ` on rail ${number}` : '');
    this.progress.total = rails.flatMap(({ rounds }) => rounds).length;
    for (const { number, ids } of rails) {
      this.report({ activity: `Testing that every pair is reachable${onRail(number)}` });
      for (const path of await tester.brokenPaths(ids)) Object.assign(this.pathAt(path), path);
      for (const id of ids) Object.assign(record.members[id] ?? {}, { reachTested: tester.has(id) });
    }
    for (const { number, rounds } of rails) {
      for (const [index, pairs] of rounds.entries()) {
        const activity = `Round ${index + 1} of ${rounds.length}${onRail(number)}`;
        for (const metric of ['bandwidth', 'latency'] as const) {
          for (const paths of [pairs, pairs.map(reversed)]) await this.measure(tester, paths, metric, activity);
        }
        this.progress.done++;
      }
    }
    return this.judge(tester);
  }

  private pathAt({ from, to }: Direction): CheckPath {
    return entryOf(this.paths, keyOf({ from, to }), () => {
      const path: CheckPath = { from, to, state: 'ok', error: null, ...NOT_MEASURED };
      this.record.paths.push(path);
      return path;
    });
  }

  private async measure(tester: Tester, wanted: Direction[], metric: Metric, activity: string): Promise<void> {
    const works = (path: Direction): boolean => (this.paths.get(keyOf(path))?.state ?? 'ok') === 'ok';
    // A ping-pong needs the way back too.
    const measuring = wanted.filter((path) => works(path) && (metric === 'bandwidth' || works(reversed(path))));
    this.report({ activity, measuring });
    for (const { reading, error, ...direction } of await tester.measure(measuring, metric)) {
      if (error) Object.assign(this.pathAt(direction), { state: 'fails', error });
      else if (reading)
        Object.assign(this.pathAt(direction), { ...reading, gbps: reading.gbps ?? this.pathAt(direction).gbps });
    }
  }

  /** With no tester, every doubt stays open. */
  private async judge(tester: Tester | undefined): Promise<RailFindings[]> {
    const { members } = this.record;
    const inquiry = judge(
      this.record,
      [...members.keys()].filter((id) => tester && !tester.has(id)),
    );
    let step = inquiry.next();
    while (!step.done) {
      const { from, to, metric } = step.value;
      const activity = `Retesting ${members[from]?.alias} to ${members[to]?.alias} alone`;
      if (tester) this.report({ activity, measuring: [{ from, to }] });
      const [outcome] = (await tester?.measure([{ from, to }], metric)) ?? [];
      if (outcome?.error) Object.assign(this.pathAt({ from, to }), { state: 'fails', error: outcome.error });
      step = inquiry.next(outcome?.reading);
    }
    return step.value;
  }
}
