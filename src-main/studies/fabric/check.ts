// A fabric check from start to verdict: reachability, the rounds, and the retests that the judgement asks for.

import { entryOf } from '../../../src-shared/common/collections.ts';
import { mergeProblems } from '../../../src-shared/common/many-hosts.ts';
import type { CheckPath, Direction, FabricCheck, Metric } from '../../../src-shared/model/fabric/check.ts';
import { keyOf, railsIn, reversed } from '../../../src-shared/model/fabric/figures.ts';
import { isDoubt } from '../../../src-shared/model/probes/port-checks.ts';
import { inputError, type Problem, ProblemError, problemsOf } from '../../../src-shared/model/problem.ts';
import type { Survey } from '../../session/session.ts';
import type { SessionRequest, Study, StudyContext, StudyStep } from '../study.ts';
import { ask, inSession } from '../study.ts';
import { judge, type RailFindings } from './judge/judge.ts';
import { verdictOf } from './judge/verdict.ts';
import { noteCounters } from './member-counters.ts';
import { type Enrolment, enrol, isSoftRoce } from './members.ts';
import { roundsOf } from './schedule.ts';
import { NOT_MEASURED, Tester } from './tester.ts';

const MOST_WARNINGS = 100;

type Followers = Enrolment['followers'];

export class Checking {
  private step: StudyStep = { activity: 'Starting the followers', done: 0, total: 0 };
  private readonly paths = new Map<string, CheckPath>();
  private readonly warnings = new Map<string, Problem>();

  /** `record` is filled in as the check goes on. */
  constructor(
    private readonly record: FabricCheck,
    private readonly context: StudyContext,
  ) {
    for (const warning of record.warnings) this.warn(warning);
  }

  /** Never throws: whatever ended the check is in the record, beside what it had measured. */
  async *run(session: Pick<SessionRequest, 'place' | 'answersIn'>): Study<void> {
    const { record } = this;
    const { signal } = this.context;
    let findings: RailFindings[];
    let state: FabricCheck['state'] = 'finished';
    try {
      this.report({});
      const needs = { groupSize: undefined, purpose: 'another run', skipsFailedHosts: true };
      findings = yield* inSession({ ...session, ...needs }, this.onHosts());
    } catch (error) {
      state = signal.aborted ? 'interrupted' : 'failed';
      if (!signal.aborted) record.problems.push(...problemsOf(error).filter((one) => !record.problems.includes(one)));
      // What is broken needs no retest, so that much can still be said.
      findings = yield* this.judge(undefined);
    }
    record.problems = mergeProblems(record.problems);
    record.state = state === 'finished' && record.paths.length === 0 ? 'failed' : state;
    record.endedAt = new Date().toISOString();
    record.verdict = record.paths.length > 0 ? verdictOf(record, findings) : null;
  }

  private async *onHosts(): Study<RailFindings[]> {
    const followers = this.enrol(yield* ask('survey', null));
    const ports = followers.map(({ alias, choice }) => ({ alias, choice }));
    const before = yield* ask('counters', { ports, isBaseline: true });
    const findings = yield* this.test(followers);
    noteCounters(this.record.members, before, yield* ask('counters', { ports, isBaseline: false }));
    return findings;
  }

  private report({ measuring = [], ...change }: Partial<StudyStep> & { measuring?: Direction[] }): void {
    this.step = { ...this.step, ...change };
    this.context.tell({ type: 'step', step: this.step, check: { record: this.record, measuring } });
  }

  /** Rounds repeat their warnings, with other figures. */
  private warn(warning: Problem): void {
    const key = `${warning.host} ${warning.kind === 'fabric' ? warning.message : warning.code}`;
    if (this.warnings.has(key) || (this.warnings.size >= MOST_WARNINGS && !isDoubt(warning))) return;
    this.record.warnings = mergeProblems([...this.warnings.set(key, warning).values()]);
  }

  private enrol({ hosts, problems, warnings }: Survey): Followers {
    const { record } = this;
    record.problems.push(...problems);
    for (const warning of warnings) {
      // A host with fewer ports than the others must not pass for a sound one.
      if (warning.code === 'rail-missing') record.problems.push(warning);
      else this.warn(warning);
    }
    const enrolment = enrol(
      hosts.flatMap(({ inventory, followers }) => followers.map((follower) => ({ follower, inventory }))),
    );
    record.members = enrolment.members;
    record.problems.push(...enrolment.problems);
    for (const warning of enrolment.warnings) this.warn(warning);
    if (record.members.length > 0) return enrolment.followers;
    const [cause] = record.problems;
    throw cause ? new ProblemError(cause) : inputError('A fabric check needs two hosts or more.', 'Name more hosts.');
  }

  private async *test(followers: Followers): Study<RailFindings[]> {
    const { record } = this;
    const { timeNs, quick } = record;
    const tester = new Tester({
      followers: followers.map(({ choice: _choice, ...spec }) => spec),
      timeNs,
      load: record.members.some(({ device }) => isSoftRoce(device)) ? 'softRoce' : 'usual',
      signal: this.context.signal,
      onLeftOut: (problem) => record.problems.push(problem),
      onWarning: (warning) => this.warn(warning),
    });
    const rails = railsIn(record).map((rail) => ({ ...rail, rounds: roundsOf(rail.ids, quick) }));
    const onRail = (number: number): string => (rails.length > 1 ? ` on rail ${number}` : '');
    this.step.total = rails.flatMap(({ rounds }) => rounds).length;
    for (const { number, ids } of rails) {
      this.report({ activity: `Testing that every pair is reachable${onRail(number)}` });
      for (const path of yield* tester.brokenPaths(ids)) Object.assign(this.pathAt(path), path);
      for (const id of ids) Object.assign(record.members[id] ?? {}, { reachTested: tester.has(id) });
    }
    for (const { number, rounds } of rails) {
      for (const [index, pairs] of rounds.entries()) {
        const activity = `Round ${index + 1} of ${rounds.length}${onRail(number)}`;
        for (const metric of ['bandwidth', 'latency'] as const) {
          for (const paths of [pairs, pairs.map(reversed)]) yield* this.measure(tester, paths, metric, activity);
        }
        this.step.done++;
      }
    }
    return yield* this.judge(tester);
  }

  private pathAt({ from, to }: Direction): CheckPath {
    return entryOf(this.paths, keyOf({ from, to }), () => {
      const path: CheckPath = { from, to, state: 'ok', error: null, ...NOT_MEASURED };
      this.record.paths.push(path);
      return path;
    });
  }

  private async *measure(tester: Tester, wanted: Direction[], metric: Metric, activity: string): Study<void> {
    const works = (path: Direction): boolean => (this.paths.get(keyOf(path))?.state ?? 'ok') === 'ok';
    // A ping-pong needs the way back too.
    const measuring = wanted.filter((path) => works(path) && (metric === 'bandwidth' || works(reversed(path))));
    this.report({ activity, measuring });
    for (const { reading, error, ...direction } of yield* tester.measure(measuring, metric)) {
      if (error) Object.assign(this.pathAt(direction), { state: 'fails', error });
      else if (reading)
        Object.assign(this.pathAt(direction), { ...reading, gbps: reading.gbps ?? this.pathAt(direction).gbps });
    }
  }

  /** With no tester, every outlier stays open. */
  private async *judge(tester: Tester | undefined): Study<RailFindings[]> {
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
      const [outcome] = tester ? yield* tester.measure([{ from, to }], metric) : [];
      if (outcome?.error) Object.assign(this.pathAt({ from, to }), { state: 'fails', error: outcome.error });
      step = inquiry.next(outcome?.reading);
    }
    return step.value;
  }
}
