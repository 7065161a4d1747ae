// Every record as findings. They are worked out when read, so records of any release have them.

import { hostsOf } from '../../src-shared/common/many-hosts.ts';
import { counted, formatCount } from '../../src-shared/common/units.ts';
import { isAbsence } from '../../src-shared/model/absent-hosts.ts';
import { standingOfAcceptance } from '../../src-shared/model/acceptance/standing.ts';
import type { CampaignRecord } from '../../src-shared/model/campaigns/record.ts';
import type { CheckMember, FabricCheck, Suspect } from '../../src-shared/model/fabric/check.ts';
import { coverageOf, whyPathsUntested } from '../../src-shared/model/fabric/coverage.ts';
import type { Finding } from '../../src-shared/model/finding.ts';
import type { PortCheck } from '../../src-shared/model/probes/port-checks.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { Standing } from '../../src-shared/model/records.ts';
import { formatResult } from '../../src-shared/model/runs/figures.ts';
import type { RunRecord } from '../../src-shared/model/runs/record.ts';
import type { Verdict } from '../../src-shared/model/verdict.ts';
import { isStraggling } from '../../src-shared/presentation/collective-facts.ts';
import { headlineOf } from '../../src-shared/presentation/fabric-map.ts';
import { whyUnchecked } from '../../src-shared/presentation/port-facts.ts';
import { findingsOfSearch, standingOfSearch } from '../../src-shared/presentation/search-words.ts';
import { findingsOfSizes, standingOfSizes } from '../../src-shared/presentation/size-table.ts';
import {
  judgedStanding,
  standingOfCampaign,
  standingOfCheck,
  standingOfRun,
} from '../../src-shared/presentation/standing.ts';
import { statusOfCheck } from '../../src-shared/presentation/verdict-words.ts';
import { isFinished } from '../results/campaigns/stored-campaign.ts';
import { headingOfCheck } from '../results/fabric/stored-check.ts';
import type { StoredRecord } from '../results/store/open-record.ts';

function fromProblem(status: Finding['status'], { code, host, hosts, message, remedy }: Problem): Finding[] {
  const subjects = hosts?.length ? hosts.map((one) => ({ host: one })) : [{ host }];
  return subjects.map((subject) => ({ subject, code, status, message, remedy: remedy ?? null, evidence: [] }));
}

function fromWarning(warning: Problem): Finding[] {
  return fromProblem(isAbsence(warning) || warning.code === 'no-partner' ? 'untested' : 'warn', warning);
}

/** Problems name followers by their aliases, and findings name the host and its adapter. */
function placed(
  findings: Finding[],
  followers: readonly { alias: string; host: string; device?: string; rail?: number }[],
): Finding[] {
  const places = new Map(followers.map(({ alias, host, device, rail }) => [alias, { host, device, rail }]));
  return findings.map((one) => ({ ...one, subject: places.get(one.subject.host ?? '') ?? one.subject }));
}

export function findingsOfVerdict(verdict: Verdict | null): Finding[] {
  if (!verdict) return [];
  return verdict.checks.flatMap((check): Finding | Finding[] => {
    const { threshold, subject, message, missedBy } = check;
    const whole = { code: 'threshold', status: statusOfCheck(check, verdict), remedy: null } as const;
    const text = `${threshold}${subject && ` at ${subject}`}: ${message}`;
    if (!missedBy) return { subject: {}, ...whole, message: text, evidence: [] };
    return missedBy.map(({ alias, host, device, value }) => ({
      subject: { host, device },
      ...whole,
      message: text,
      evidence: value === null ? [] : [`${alias} had ${formatResult(check, value)}.`],
    }));
  });
}

function uncheckedPorts(ports: readonly PortCheck[]): Finding[] {
  const about = { subject: {}, code: 'payload-not-checked', status: 'untested', remedy: null } as const;
  return whyUnchecked(ports).map((message) => ({ ...about, message, evidence: [] }));
}

export function findingsOfRun({ problems, warnings, followers, portChecks, patterns }: RunRecord): Finding[] {
  const ofCollectives = patterns.flatMap(({ collective }) => collective?.findings ?? []);
  const findings = [
    ...problems.flatMap((problem) => fromProblem(problem.kind === 'interrupted' ? 'untested' : 'fail', problem)),
    ...warnings.filter((warning) => !isStraggling(warning)).flatMap(fromWarning),
    ...uncheckedPorts(portChecks),
  ];
  const places = followers.map(({ alias, host, choice }) => ({ alias, host, device: choice?.device }));
  return [...ofCollectives, ...placed(findings, places)];
}

function findingsOfCampaign({ points, cause, doubt, straggler }: CampaignRecord): Finding[] {
  const about = { subject: {}, remedy: null, evidence: [] };
  const left = points.filter((point) => !isFinished(point)).length;
  return [
    ...points.flatMap(({ number, label, state, cause: why }): Finding[] =>
      state === 'failed'
        ? [
            {
              ...about,
              code: 'point-failed',
              status: 'fail',
              message: `Point ${number}${label && ` (${label})`}: ${why}`,
            },
          ]
        : [],
    ),
    ...(cause ? [{ ...about, code: 'campaign-failed', status: 'fail', message: cause } as const] : []),
    ...(doubt ? [{ ...about, code: 'point-in-doubt', status: 'warn', message: doubt } as const] : []),
    ...(straggler ? [{ ...about, code: 'straggler', status: 'warn', message: straggler } as const] : []),
    ...(left > 0
      ? [
          {
            ...about,
            code: 'points-not-run',
            status: 'untested',
            message: `${left} of ${counted(points.length, 'point')} did not run.`,
          } as const,
        ]
      : []),
  ];
}

/** A fault of a group is charged to the group, and not to its hosts. */
export function findingsOfSuspect(suspect: Suspect, members: readonly CheckMember[]): Finding[] {
  const { question, symptom, rail, group, headline: message, evidence, remedy } = suspect;
  const about = { status: 'fail', message, remedy, evidence } as const;
  const ports = suspect.members.flatMap((id) => members[id] ?? []);
  if (question === 'load') return [{ subject: { group, rail }, code: 'uplinks-slow', ...about }];
  if (question === 'host') return [{ subject: { host: ports[0]?.host }, code: 'host-slow', ...about }];
  const subjects = ports.map(({ host, device, rail: own }) => ({ host, device, rail: own }));
  return (subjects.length > 0 ? subjects : [{ rail }]).map((subject) => ({
    subject,
    code: `path-${symptom}`,
    ...about,
  }));
}

export function findingsOfCheck(check: FabricCheck): Finding[] {
  const { members, verdict, problems, warnings } = check;
  const suspects = (verdict?.suspects ?? []).flatMap((suspect) => findingsOfSuspect(suspect, members));
  const isHealthy = verdict?.status === 'healthy';
  const whole: Finding = {
    subject: {},
    code: isHealthy ? 'fabric-healthy' : 'fabric-inconclusive',
    status: isHealthy ? 'pass' : 'untested',
    message: headlineOf(check),
    remedy: null,
    evidence: verdict?.notes ?? [],
  };
  const untested = { status: 'untested', remedy: null, evidence: [] as string[] } as const;
  const { measured, total } = coverageOf(check);
  const message = `${formatCount(total - measured)} of ${counted(total, 'path')} were not measured. ${whyPathsUntested(check)}`;
  const named = new Set(problems.flatMap(hostsOf));
  const others = [
    ...problems.flatMap((problem) => fromProblem('untested', problem)),
    ...members.flatMap(({ alias, untested: cause }): Finding | [] =>
      cause && !named.has(alias)
        ? { subject: { host: alias }, code: 'port-untested', message: cause, ...untested }
        : [],
    ),
    ...(verdict && measured < total ? [{ subject: {}, code: 'paths-untested', message, ...untested } as const] : []),
    ...warnings.flatMap(fromWarning),
  ];
  return [...(suspects.length > 0 ? suspects : [whole]), ...placed(others, members)];
}

export function findingsOf(record: StoredRecord, verdict: Verdict | null): Finding[] {
  if (record.kind === 'acceptance') {
    const { findings } = record.acceptance;
    // Those that it was made with have been charged to its adapters.
    const later = verdict && {
      ...verdict,
      checks: verdict.checks.filter(({ threshold }) => !findings.some(({ expected }) => expected === threshold)),
    };
    return [...findings, ...findingsOfVerdict(later)];
  }
  if (record.kind === 'search') return [...findingsOfSearch(record.search), ...findingsOfVerdict(verdict)];
  const own =
    record.kind === 'run'
      ? findingsOfRun(record.run.record)
      : record.kind === 'campaign'
        ? findingsOfCampaign(record.campaign.record)
        : record.kind === 'sizes'
          ? findingsOfSizes(record.sweep)
          : findingsOfCheck(record.check);
  return [...own, ...findingsOfVerdict(verdict)];
}

export function standingOfRecord(record: StoredRecord, verdict: Verdict | null): Standing {
  if (record.kind === 'acceptance') return judgedStanding(standingOfAcceptance(record.acceptance), verdict);
  if (record.kind === 'fabric') return judgedStanding(standingOfCheck(headingOfCheck(record.check)), verdict);
  if (record.kind === 'search') return standingOfSearch(record.search, verdict);
  if (record.kind === 'sizes') return judgedStanding(standingOfSizes(record.sweep), verdict);
  if (record.kind === 'run') return standingOfRun(record.run.record, verdict);
  return standingOfCampaign(record.campaign.record, verdict);
}
