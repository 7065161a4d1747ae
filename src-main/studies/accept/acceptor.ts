// An acceptance from the first login to its verdict. It fills in the record as it goes.

import { isDeepStrictEqual } from 'node:util';
import { hostsOf } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatSpan } from '../../../src-shared/common/units.ts';
import type { BurnIn } from '../../../src-shared/model/acceptance/burn-in.ts';
import { type AcceptanceCheck, acceptanceChecks } from '../../../src-shared/model/acceptance/checks.ts';
import type { Acceptance, AcceptedAdapter } from '../../../src-shared/model/acceptance/record.ts';
import { isDoubt } from '../../../src-shared/model/probes/port-checks.ts';
import { describeProblem, type Problem, problemsOf } from '../../../src-shared/model/problem.ts';
import type { ProblemCode } from '../../../src-shared/model/problem-codes.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import { refuseIfTooLarge } from '../fabric/size.ts';
import { MOST_WARNINGS } from '../fabric/tester.ts';
import { ask, inSession, type Study, type StudyContext } from '../study.ts';
import { checkBurnIn } from './checks/burn-in.ts';
import { findingOf, Roll } from './enrol.ts';
import { Ledger, settled } from './ledger.ts';
import { limitsOf } from './limits.ts';
import { Commands } from './reproduce.ts';
import { hostsToRetest, isAnother, Retest } from './retest.ts';
import { Testbed } from './testbed.ts';
import { TrafficChecks, trafficChecks } from './traffic.ts';

/** The sheet says these in its own way. */
const TOLD_OTHERWISE = new Set<ProblemCode>([
  'rail-missing',
  'no-partner',
  'host-excluded',
  'host-skipped',
  'hosts-left-over',
  'waiting-for-hosts',
]);

export interface AcceptorSetting {
  target: Target;
  /** The acceptance that this one retests. */
  earlier?: Acceptance | undefined;
  /** This acceptance as it was when it was cut short. */
  cutShort?: Acceptance | undefined;
  /** Where its answers are kept, for a resumption. */
  answersIn?: string;
  /** Keeps the record now. */
  save: () => Promise<void>;
}

export class Acceptor {
  private readonly ledger: Ledger;
  private readonly commands: Commands;
  private readonly retest: Retest | undefined;
  /** In a retest, the hosts that take part. */
  private readonly only: string[] | undefined;
  private readonly checks: AcceptanceCheck[];
  private readonly warned = new Set<string>();
  private readonly notes: string[] = [];
  private bed: Testbed | undefined;

  constructor(
    private readonly record: Acceptance,
    private readonly setting: AcceptorSetting,
    private readonly context: StudyContext,
  ) {
    const { target, earlier } = setting;
    const { exclude = [], remote } = target;
    const ledger = (this.ledger = new Ledger(record));
    const listed = remote?.hosts.map(({ name }) => name) ?? [];
    this.commands = new Commands(target, record, () =>
      listed.length > 0 ? listed : record.hosts.map(({ host }) => host),
    );
    this.retest = earlier && new Retest(earlier, ledger);
    this.only =
      earlier && listed.length > 0
        ? hostsToRetest(
            earlier,
            listed.filter((name) => !exclude.includes(name)),
          )
        : undefined;
    this.checks = acceptanceChecks.filter(
      (check) => !record.skipped.includes(check) && (check !== 'burn-in' || record.spec.burnInNs),
    );
    const taken = new Set(this.only ?? listed);
    for (const { name, group } of remote?.hosts ?? []) if (taken.has(name)) ledger.host(name, group);
    for (const host of earlier ? [] : exclude) {
      const about = {
        code: 'host-excluded',
        status: 'untested',
        message: 'was excluded from this acceptance.',
      } as const;
      ledger.add({ subject: { host, group: ledger.host(host).group }, ...about, remedy: null, evidence: [] });
    }
    this.publish();
  }

  /** Never throws: whatever ended the acceptance is in the record, beside what it had found. */
  async *run(): Study<void> {
    const { record, only } = this;
    const { signal } = this.context;
    const { target: place, answersIn } = this.setting;
    try {
      this.report(null, 'Starting the followers');
      const needs = {
        groupSize: undefined,
        purpose: 'an acceptance',
        skipsFailedHosts: true,
        readsSerialNumbers: true,
        only,
      };
      // A host that fails to start is untested, and is never just left out.
      yield* inSession({ place: { ...place, skipFailedHosts: undefined }, answersIn, ...needs }, this.onHosts());
      signal.throwIfAborted();
      record.state = 'finished';
    } catch (error) {
      record.state = signal.aborted ? 'interrupted' : 'failed';
      if (!signal.aborted) record.problems.push(...problemsOf(error));
    }
    [record.endedAt, record.progress] = [new Date().toISOString(), null];
    this.publish();
  }

  private async *onHosts(): Study<void> {
    const { record, ledger, commands } = this;
    const { target, earlier, cutShort, save } = this.setting;
    const roll = new Roll(yield* ask('survey', null), ledger, commands, !target.remote && !target.slurm);
    const { members, ports } = roll.enrolled;
    refuseIfTooLarge([members.length], true);
    this.report('inventory', "Reading the hosts' inventories");
    roll.noteAbsent();
    roll.noteDeadLeaves(this.checks[0] as AcceptanceCheck);
    if (this.checks.includes('inventory')) record.majority = roll.checkInventory(record);
    const first = trafficChecks.map(([check]) => check).find((check) => this.checks.includes(check));
    roll.noteUnusable(this.checks.find((check) => check !== 'inventory'));
    const hasGpus = ports.some(({ gpuKind }) => gpuKind);
    const isHostOnly = hasGpus && this.checks.includes('gpu') && record.spec.memory?.every((kind) => kind === 'host');
    // A retest's few hosts do not show what the whole delivery left out.
    const before = earlier?.hosts.some(({ status }) => status === 'pass') ? earlier.leftOut : undefined;
    record.leftOut = before ?? ([roll.leftOut, isHostOnly && 'GPU memory'].filter(Boolean).join(' and ') || undefined);
    record.limits = limitsOf(record, first, hasGpus);
    for (const warning of roll.warnings) this.warn(warning);
    if (cutShort) this.goOnFrom(cutShort);
    this.publish();
    await save();
    if (members.length === 0) return;
    const { spec, timeNs, seed, skipped } = record;
    const bed = (this.bed = new Testbed({
      ...roll.enrolled,
      ledger,
      commands,
      spec,
      thresholds: record.criteria?.thresholds ?? [],
      passedBefore: earlier?.hosts.flatMap(({ adapters }) => adapters.filter(({ status }) => status === 'pass')) ?? [],
      timeNs,
      seed,
      signal: this.context.signal,
      onActivity: (activity) => this.report(bed.check, activity),
      onWarning: (warning) => this.warn(warning),
    }));
    yield* new TrafficChecks(bed, skipped, () => this.publish()).run();
    this.publish();
    if (!spec.burnInNs || skipped.includes('burn-in')) return;
    // A retest shows the earlier burn-in until its own has begun.
    const soFar = record.burnIn && record.burnIn.startedAt !== earlier?.burnIn?.startedAt ? record.burnIn : null;
    yield* checkBurnIn(bed, { timeNs: spec.burnInNs, soFar, onProgress: (burnIn) => this.noteBurnIn(burnIn) });
  }

  /** It is kept at once, so that a leader which dies loses no event. The last write reports what goes wrong. */
  private async noteBurnIn(burnIn: BurnIn): Promise<void> {
    const { elapsedNs, askedNs, events, eventsLeftOut } = (this.record.burnIn = burnIn);
    const wholeMinutesNs = elapsedNs < askedNs ? elapsedNs - (elapsedNs % 60e9) : 0;
    const done = wholeMinutesNs > 0 ? `${formatSpan(wholeMinutesNs)} of ` : '';
    const count = events.length + eventsLeftOut;
    const last = events.at(-1);
    const news = last
      ? ` ${counted(count, 'event')}, the last: ${last.host ? `${last.host}/${last.device} ` : ''}${last.message}`
      : '';
    this.report('burn-in', `Every port is under load, for ${done}${formatSpan(askedNs)}.${news}`);
    await this.setting.save().catch(() => {});
  }

  /** What is not replayed: hours of burn-in that another adapter had are dropped, and a link that went down is kept. */
  private goOnFrom({ hosts, findings }: Acceptance): void {
    const { ledger, record } = this;
    const { earlier } = this.setting;
    const before = new Map(hosts.flatMap(({ adapters }) => adapters.map((one) => [one.alias, one.identity] as const)));
    const isReplaced = ({ alias, identity }: AcceptedAdapter): boolean => isAnother(before.get(alias) ?? {}, identity);
    if (ledger.hosts.some(({ adapters }) => adapters.some(isReplaced))) record.burnIn = earlier?.burnIn ?? null;
    for (const finding of findings.filter(({ code }) => code === 'link-went-down' || code === 'device-event')) {
      const { host = '', device } = finding.subject;
      if (!ledger.has(host) || earlier?.findings.some((one) => isDeepStrictEqual(one, finding))) continue;
      const own = ledger.host(host).adapters.filter((one) => one.device === device && !isReplaced(one));
      if (own.length > 0) ledger.add(finding, own);
    }
  }

  /** Rounds repeat their warnings, with other figures. Figures that a port's own counters contradict are no pass. */
  private warn(warning: Problem): void {
    const { ledger, warned, bed } = this;
    const names = hostsOf(warning);
    const id = bed?.fabric.members.findIndex(({ alias }) => alias === warning.host) ?? -1;
    const key = `${warning.host} ${warning.kind === 'fabric' ? warning.message : warning.code}`;
    if (TOLD_OTHERWISE.has(warning.code) || warned.has(key) || (warned.size >= MOST_WARNINGS && !isDoubt(warning)))
      return;
    warned.add(key);
    const finding = findingOf(warning, {}, 'warn');
    const { code, message, remedy } = finding;
    const [host = '', device] = names[0]?.split('/') ?? [];
    const isSaid = ledger.findings.some(
      (one) => one.subject.host === host && [one.message, ...one.evidence].includes(message),
    );
    if (code === 'ports-passed-over') this.notes.push(message);
    else if (bed && id >= 0)
      bed.charge([id], { code, message, remedy, evidence: [] }, bed.check, isDoubt(warning) ? 'untested' : 'warn');
    else if (isSaid) return;
    else if (names.length > 1 || !ledger.has(host))
      ledger.add({ ...finding, message: describeProblem({ ...warning, remedy: undefined }) });
    else ledger.add({ ...finding, subject: { host, device } });
  }

  private publish(): void {
    const { record, ledger, retest, bed } = this;
    ledger.addEvidence();
    Object.assign(record, settled(retest?.merged(record.state === 'finished') ?? ledger, record));
    const { earlier } = this.setting;
    for (const part of bed?.leftOut ?? [])
      if (!record.leftOut?.includes(part)) record.leftOut = [record.leftOut, part].filter(Boolean).join(' and ');
    const ofRetest = (bed?.notes ?? []).map((note) => (earlier ? `In retest ${record.id}: ${note}` : note));
    const resumptions = (record.resumedAt ?? []).map(
      (at) => `It was cut short, and went on at ${at.slice(0, 16).replace('T', ' ')} UTC from what it had measured.`,
    );
    record.notes = [...new Set([...(earlier?.notes ?? []), ...this.notes, ...ofRetest, ...resumptions])];
  }

  private report(check: AcceptanceCheck | null, activity: string): void {
    const { record, checks } = this;
    const done =
      check === null
        ? 0
        : checks.filter((one) => acceptanceChecks.indexOf(one) < acceptanceChecks.indexOf(check)).length;
    record.progress = { check, activity };
    const step = {
      activity: check === null ? activity : `${check}: ${activity.charAt(0).toUpperCase()}${activity.slice(1)}`,
      done,
      total: checks.length,
    };
    this.context.tell({ type: 'step', step, acceptance: record });
  }
}
