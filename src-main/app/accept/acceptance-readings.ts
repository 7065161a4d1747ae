// What pages are sent of an acceptance, whether it is stored or going on.
import type { HostEvidence, OpenedAcceptance } from '../../../src-shared/api/accept.ts';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import type { Acceptance } from '../../../src-shared/model/acceptance/record.ts';
import { fabricFaultsOf, standingOfAcceptance } from '../../../src-shared/model/acceptance/standing.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { gridOf } from '../../../src-shared/presentation/acceptance/grid.ts';
import {
  aboutAcceptance,
  basisOf,
  checkTalliesOf,
  countsOf,
  findingRowsOf,
  findingsWith,
  needsRetest,
  notTestedOf,
  warningRowsOf,
} from '../../../src-shared/presentation/acceptance/summary.ts';
import { judgedStanding } from '../../../src-shared/presentation/standing.ts';

const MOST_EVENTS = 50;
const MOST_WARNINGS = 10;

export function openedAcceptance(acceptance: Acceptance, verdict: Verdict | null, isOwn: boolean): OpenedAcceptance {
  const { id, name, note, state, progress, limits, notes, problems, burnIn } = acceptance;
  return {
    id,
    name,
    note,
    state,
    progress,
    limits,
    notes,
    problems,
    verdict,
    standing: judgedStanding(standingOfAcceptance(acceptance), verdict),
    activity: null,
    canRetest: isOwn && needsRetest(acceptance),
    about: aboutAcceptance(acceptance),
    basis: basisOf(acceptance),
    hosts: countsOf(acceptance.hosts),
    tallies: checkTalliesOf(acceptance),
    grid: gridOf(acceptance),
    fabricFaults: fabricFaultsOf(acceptance),
    failures: findingRowsOf(findingsWith('fail', acceptance).filter(({ subject }) => subject.host !== undefined)),
    warnings: warningRowsOf(acceptance, MOST_WARNINGS),
    notTested: state === 'running' ? [] : notTestedOf(acceptance),
    events: burnIn?.events.slice(-MOST_EVENTS) ?? [],
  };
}

export function hostEvidence({ hosts, findings, burnIn }: Acceptance, name: string): HostEvidence {
  const host = hosts.find((one) => one.host === name);
  if (!host) throw inputError(`This acceptance has no host ${quotedName(name)}.`);
  return {
    host,
    findings: findings.filter(({ subject }) => subject.host === name),
    events: burnIn?.events.filter((event) => event.host === name).slice(-MOST_EVENTS) ?? [],
  };
}
