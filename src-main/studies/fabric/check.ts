// A fabric check from start to verdict: it enrols the ports, asks the questions, and fills in the record.

import { groupBy } from '../../../src-shared/common/collections.ts';
import { NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import { mergeProblems } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatSpan } from '../../../src-shared/common/units.ts';
import type { CheckProgress, Direction, FabricCheck } from '../../../src-shared/model/fabric/check.ts';
import { isDoubt } from '../../../src-shared/model/probes/port-checks.ts';
import { inputError, type Problem, ProblemError, problemsOf } from '../../../src-shared/model/problem.ts';
import type { CheckWriter } from '../../results/fabric/check-writer.ts';
import type { Survey } from '../../session/session.ts';
import type { SessionRequest, Study, StudyContext } from '../study.ts';
import { ask, inSession } from '../study.ts';
import type { Attendance } from './attendance.ts';
import { noteCounters } from './member-counters.ts';
import { type Enrolment, enrol, isSoftRoce } from './members.ts';
import { Questions } from './questions/ask-all.ts';
import { Fabric, USUAL_LIMITS } from './questions/fabric.ts';
import { planOf, refuseIfTooLarge } from './size.ts';
import { MOST_WARNINGS, Tester, type TesterSetting } from './tester.ts';
import { verdictOf } from './verdict.ts';

/** More are too small to draw. */
const MOST_SHOWN_FLOWS = 256;

type Followers = Enrolment['followers'];

export class Checking {
  private progress: CheckProgress = { activity: 'Starting the followers', done: 0, total: 0, measuring: [] };
  private readonly warnings = new Map<string, Problem>();
  private under: { fabric: Fabric; questions: Questions; attendance: Attendance } | undefined;
  private roundCount = 0;

  /** `record` is filled in as the check goes on. */
  constructor(
    private readonly record: FabricCheck,
    private readonly writer: CheckWriter,
    private readonly context: StudyContext,
  ) {
    for (const warning of record.warnings) this.warn(warning);
  }

  /** Never throws: whatever ended the check is in the record, beside what it had measured. */
  async *run(session: Pick<SessionRequest, 'place' | 'answersIn'>): Study<void> {
    const { record } = this;
    const { signal } = this.context;
    let state: FabricCheck['state'] = 'finished';
    let missed: number[] | undefined;
    try {
      this.report({});
      const needs = { groupSize: undefined, purpose: 'another run', skipsFailedHosts: true };
      missed = yield* inSession({ ...session, ...needs }, this.onHosts());
    } catch (error) {
      state = signal.aborted ? 'interrupted' : 'failed';
      if (!signal.aborted) record.problems.push(...problemsOf(error).filter((one) => !record.problems.includes(one)));
    }
    this.noteDropOuts(missed);
    record.problems = mergeProblems(record.problems);
    record.state = state === 'finished' && record.paths.length === 0 ? 'failed' : state;
    record.endedAt = new Date().toISOString();
    record.pathCount = record.paths.length;
    if (!this.under || record.paths.length === 0) return;
    const { fabric, questions } = this.under;
    const rails = fabric.rails.map(({ number }) => ({ rail: number, soundGbps: fabric.standards.get(number) ?? null }));
    Object.assign(record, { rails, load: questions.load, areGroupsInferred: fabric.areGroupsInferred });
    record.verdict = verdictOf(record, questions.answer);
  }

  /** Returns the members that missed a part of the check. */
  private async *onHosts(): Study<number[]> {
    const { record } = this;
    const followers = this.enrol(yield* ask('survey', null));
    const questions = this.prepare(followers);
    // A crash from here on leaves paths, which mean nothing without their members.
    await this.writer.save();
    const ports = followers.map(({ alias, choice }) => ({ alias, choice }));
    const before = yield* ask('counters', { ports, isBaseline: true });
    const missed = yield* questions.ask();
    noteCounters(record.members, before, yield* ask('counters', { ports, isBaseline: false }));
    return missed;
  }

  private prepare(followers: Followers): Questions {
    const { record, writer, context } = this;
    const { members, timeNs, quick, seed = 0, oversubscription = null } = record;
    const bench = new Tester({
      followers,
      timeNs,
      load: members.some(({ device }) => isSoftRoce(device)) ? 'softRoce' : 'usual',
      buffers: record.buffers,
      onGpu: (id, gpu) => Object.assign(members[id] ?? {}, { gpu }),
      signal: context.signal,
      onRound: (round) => this.beginRound(round),
      onWarning: (warning) => this.warn(warning),
    });
    const limits = { ...USUAL_LIMITS, oversubscription };
    const fabric = new Fabric({ members, bench, seed, limits, onPaths: (paths) => writer.append(paths) });
    const questions = new Questions(fabric, quick);
    this.under = { fabric, questions, attendance: bench.attendance };
    record.paths = fabric.paths;
    const { rounds, lengthNs } = planOf(fabric, quick, timeNs);
    record.plannedNs = Math.ceil(lengthNs / NS_PER_SECOND) * NS_PER_SECOND;
    const activity = `Checking ${counted(members.length, 'port')} in ${counted(rounds, 'round')}, which takes about ${formatSpan(record.plannedNs)}, and longer if anything has to be retested.`;
    this.progress = { ...this.progress, total: rounds };
    // Without the record, the terminal keeps the line and does not draw over it.
    context.tell({ type: 'step', step: { activity, done: 0, total: rounds } });
    this.report({ activity: "Reading the ports' counters" });
    return questions;
  }

  private beginRound({ activity, isExtra, flows }: Parameters<TesterSetting['onRound']>[0]): void {
    const measuring = flows.slice(0, MOST_SHOWN_FLOWS).map(({ from, to }): Direction => ({ from, to }));
    const done = isExtra ? this.roundCount : this.roundCount++;
    const total = Math.max(this.progress.total, this.roundCount);
    this.report({
      activity: isExtra ? activity : `Round ${done + 1} of ${total}: ${activity}`,
      done,
      total,
      measuring,
    });
  }

  private report(change: Partial<CheckProgress>): void {
    this.writer.progress = this.progress = { ...this.progress, ...change };
    const { measuring, ...step } = this.progress;
    this.context.tell({ type: 'step', step, check: { record: this.record, measuring } });
  }

  /** Rounds repeat their warnings, with other figures. */
  private warn(warning: Problem): void {
    const key = `${warning.host} ${warning.kind === 'fabric' ? warning.message : warning.code}`;
    const isFull = this.warnings.size >= (isDoubt(warning) ? 2 : 1) * MOST_WARNINGS;
    if (this.warnings.has(key) || isFull) return;
    this.record.warnings = mergeProblems([...this.warnings.set(key, warning).values()]);
  }

  /** One that came back, and then went through all that it had missed, is tested like any other. */
  private noteDropOuts(missed: readonly number[] | undefined): void {
    const { record } = this;
    const back: Problem[] = [];
    for (const [id, cause] of this.under?.attendance.causes ?? []) {
      if (missed?.includes(id) ?? true) record.problems.push(cause);
      else
        back.push({
          ...cause,
          code: 'dropped-out',
          message: `dropped out, and was tested once it was back: ${cause.message}`,
          remedy: undefined,
        });
    }
    record.warnings = [...mergeProblems(back), ...record.warnings];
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
    refuseIfTooLarge(
      [...groupBy(enrolment.members, ({ rail }) => rail).values()].map(({ length }) => length),
      record.quick,
    );
    record.members = enrolment.members;
    record.problems.push(...enrolment.problems);
    for (const warning of enrolment.warnings) this.warn(warning);
    if (record.members.length > 0) return enrolment.followers;
    const [cause] = record.problems;
    throw cause ? new ProblemError(cause) : inputError('A fabric check needs two hosts or more.', 'Name more hosts.');
  }
}
