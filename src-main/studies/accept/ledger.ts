// What is known of each host and adapter. A result only ever gets worse, and every check begins as untested.
import { groupBy } from '../../../src-shared/common/collections.ts';
import {
  type AcceptanceCheck,
  type AcceptanceStatus,
  acceptanceChecks,
  type CheckStatus,
} from '../../../src-shared/model/acceptance/checks.ts';
import type {
  Acceptance,
  AcceptanceFinding,
  AcceptedAdapter,
  AcceptedHost,
  CheckResult,
} from '../../../src-shared/model/acceptance/record.ts';

const severity: Record<CheckStatus, number> = { 'not-applicable': 0, pass: 1, untested: 2, fail: 3, skipped: 4 };
const MOST_COUNTERS = 8;
const NOT_REACHED = 'The acceptance did not get to it.';

export type Results = Pick<Acceptance, 'hosts' | 'findings'>;

const isPending = ({ status, note }: CheckResult): boolean => status === 'untested' && note === undefined;

export function worstOf(statuses: readonly (CheckStatus | 'warn')[]): AcceptanceStatus {
  return statuses.includes('fail') ? 'fail' : statuses.includes('untested') ? 'untested' : 'pass';
}

export class Ledger implements Results {
  readonly hosts: AcceptedHost[] = [];
  readonly findings: AcceptanceFinding[] = [];
  private readonly byName = new Map<string, AcceptedHost>();

  constructor(private readonly asked: Pick<Acceptance, 'id' | 'startedAt' | 'skipped' | 'spec'>) {}

  host(name: string, group?: string): AcceptedHost {
    const known = this.byName.get(name);
    if (known) return known;
    const { id: testedIn, startedAt: testedAt } = this.asked;
    const host: AcceptedHost = { host: name, group, status: 'untested', testedIn, testedAt, adapters: [] };
    this.byName.set(name, host);
    this.hosts.push(host);
    return host;
  }

  has(name: string): boolean {
    return this.byName.has(name);
  }

  /** An adapter to which nothing has been done yet. */
  blank(about: Pick<AcceptedAdapter, 'device' | 'alias' | 'rail' | 'identity' | 'ceilingGbps'>): AcceptedAdapter {
    const { skipped, spec } = this.asked;
    const resultOf = (check: AcceptanceCheck): CheckResult =>
      skipped.includes(check)
        ? { status: 'skipped' }
        : check === 'burn-in' && !spec.burnInNs
          ? { status: 'not-applicable', note: 'None was asked for.' }
          : { status: 'untested' };
    const checks = Object.fromEntries(acceptanceChecks.map((check) => [check, resultOf(check)]));
    return { ...about, status: 'untested', checks: checks as AcceptedAdapter['checks'], figures: {}, history: [] };
  }

  mark({ checks }: AcceptedAdapter, check: AcceptanceCheck, result: Required<CheckResult>): void {
    if (isPending(checks[check]) || severity[result.status] > severity[checks[check].status]) checks[check] = result;
  }

  /** Says why each check that has no result yet will have none. */
  markRest({ checks }: AcceptedAdapter, note: string): void {
    for (const check of acceptanceChecks) if (isPending(checks[check])) checks[check] = { status: 'untested', note };
  }

  /** What turns up in a check that was left out is told, and held against nobody. */
  add(finding: AcceptanceFinding, adapters: readonly AcceptedAdapter[] = []): void {
    const { check, status, message } = finding;
    const isSkipped = check !== undefined && this.asked.skipped.includes(check);
    if (isSkipped && status !== 'fail') return;
    this.findings.push(isSkipped ? { ...finding, status: 'warn' } : finding);
    if (check && (status === 'fail' || status === 'untested'))
      for (const adapter of adapters) this.mark(adapter, check, { status, note: message });
  }

  /** Gives each finding about one adapter that adapter's identity, and the counters that have moved so far. */
  addEvidence(): void {
    for (const finding of this.findings) {
      const { host = '', device, rail } = finding.subject;
      const adapters = this.byName.get(host)?.adapters ?? [];
      const own = adapters.find((one) =>
        device === undefined ? rail !== undefined && one.rail === rail : one.device === device,
      );
      if (!own || finding.status !== 'fail') continue;
      finding.identity = own.identity;
      if (finding.check !== 'burn-in') finding.counters = own.counters?.slice(0, MOST_COUNTERS);
    }
  }
}

/** Why a check has no result on this adapter, where an earlier one explains it. */
export function earlierCause({ checks }: AcceptedAdapter): string | undefined {
  const failed = acceptanceChecks.find((check) => check !== 'inventory' && checks[check].status === 'fail');
  if (failed) return `Not tested, since it failed the ${failed} check.`;
  const open = (['reachability', 'bandwidth'] as const).find(
    (check) => checks[check].status === 'untested' && !isPending(checks[check]),
  );
  return open && `Not tested, since the ${open} check did not clear it.`;
}

/**
 * Gives each host and adapter its status, and each untested host a finding. Nothing passes before the end, since a
 * later check can still fail it.
 */
export function settled({ hosts, findings }: Results, { id, state }: Pick<Acceptance, 'id' | 'state'>): Results {
  const about = groupBy(findings, ({ subject }) => subject.host);
  const added: AcceptanceFinding[] = [];
  for (const host of hosts) {
    if (host.testedIn !== id) continue;
    const unfinished: AcceptanceStatus[] = state === 'finished' ? [] : ['untested'];
    const results = host.adapters.flatMap((adapter) =>
      acceptanceChecks.map((check) => ({ adapter, check, ...adapter.checks[check] })),
    );
    for (const adapter of host.adapters) {
      const statuses = Object.values(adapter.checks).map(({ status }) => status);
      // Checks that all had nothing to test make no pass.
      adapter.status = worstOf([...statuses, ...unfinished, statuses.includes('pass') ? 'pass' : 'untested']);
    }
    const own = about.get(host.host) ?? [];
    const parts = [...host.adapters, ...own].map(({ status }) => status);
    host.status = worstOf([...parts, host.adapters.length > 0 ? 'pass' : 'untested']);
    const said = own.find(({ status }) => status === host.status)?.message;
    const result = results.find(({ status, note }) => status === host.status && note);
    const otherwise = state === 'finished' ? 'No check had anything to test on it.' : NOT_REACHED;
    const reason = said ?? (result ? `${result.adapter.device}: ${result.note}` : otherwise);
    host.reason = host.status === 'pass' || (state === 'running' && !said && !result) ? undefined : reason;
    if (host.status === 'untested' && !said && state !== 'running') {
      const subject = { host: host.host, group: host.group };
      const rest = { code: 'port-untested', status: 'untested', remedy: null } as const;
      added.push({ subject, ...rest, check: result?.check, message: reason, evidence: [] });
    }
  }
  return { hosts, findings: [...findings, ...added] };
}
