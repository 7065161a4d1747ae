// A retest: which hosts it takes, and its results laid over the earlier sheet.
import { groupBy } from '../../../src-shared/common/collections.ts';
import { acceptanceChecks } from '../../../src-shared/model/acceptance/checks.ts';
import type {
  Acceptance,
  AcceptanceFinding,
  AcceptedAdapter,
  AcceptedHost,
  AdapterIdentity,
} from '../../../src-shared/model/acceptance/record.ts';
import type { Ledger, Results } from './ledger.ts';

/** A port is accused only beside three partners and their controls. */
const LEAST_PARTNERS = 3;
/** A leaf is told from its partner's only beside a third. */
const PARTNER_GROUPS = 2;
/** Of the hosts around a fault of the fabric, the share that must take part again for it to count as retested. */
const ENOUGH = 0.75;
const STANDS = 'This is from an earlier acceptance. The check has not been made again with enough hosts around it.';

export function openFabricFindings({ findings }: Pick<Acceptance, 'findings'>): AcceptanceFinding[] {
  return findings.filter(
    ({ subject, status }) => subject.host === undefined && (status === 'fail' || status === 'untested'),
  );
}

/** Those of `names` that have not passed, those around a fault of the fabric, and hosts that passed as their partners. */
export function hostsToRetest(earlier: Acceptance, names: readonly string[]): string[] {
  const known = new Map(earlier.hosts.map((host) => [host.host, host]));
  const faults = openFabricFindings(earlier);
  const isGood = (name: string): boolean => known.get(name)?.status === 'pass';
  const groups = groupBy(names, (name) => known.get(name)?.group);
  // Without groups, no part of the fabric can be loaded by itself.
  if (
    faults.some(
      ({ involves, check }) =>
        !involves || (check === 'fabric' && (groups.has(undefined) || groups.size <= PARTNER_GROUPS)),
    )
  )
    return [...names];
  // A leaf's uplinks have not been tested if much of its rack sent nothing over them.
  const wasLoaded = (name: string): boolean =>
    Boolean(known.get(name)?.adapters.some(({ checks }) => checks.fabric.status !== 'untested'));
  const unloaded = [...groups].flatMap(([group, own]) =>
    group !== undefined && own.filter((name) => !wasLoaded(name)).length > Math.max(1, (1 - ENOUGH) * own.length)
      ? own
      : [],
  );
  const involved = new Set([...faults.flatMap(({ involves = [] }) => involves), ...unloaded]);
  const chosen = new Set(names.filter((name) => !isGood(name) || involved.has(name)));
  const take = (from: readonly string[], count: number): void => {
    for (const name of from.filter((one) => isGood(one) && !chosen.has(one)).slice(0, Math.max(0, count)))
      chosen.add(name);
  };
  const wanted = chosen.size;
  if (wanted === 0) return [];
  const isUsed = (own: readonly string[]): boolean => own.some((name) => chosen.has(name));
  // The sound must be the majority, or a rail that the others lack would not be missed.
  for (const own of [...groups.values()].filter(isUsed))
    take(own, Math.max(LEAST_PARTNERS, own.filter((name) => chosen.has(name)).length + 1));
  const isOfLeaf = unloaded.length > 0 || faults.some(({ check }) => check === 'fabric');
  const others = [...groups.values()].filter((own) => !own.some((name) => involved.has(name)));
  if (isOfLeaf) for (const own of others.slice(0, PARTNER_GROUPS)) take(own, own.length);
  // Their traffic must cross uplinks, as it did before.
  if ([...groups.values()].filter(isUsed).length < 2)
    take(others.find((own) => !isUsed(own) && own.some(isGood)) ?? [], LEAST_PARTNERS + 1);
  take(names, wanted + Math.max(LEAST_PARTNERS, wanted + 1) - chosen.size);
  return names.filter((name) => chosen.has(name));
}

export function isAnother(before: AdapterIdentity, now: AdapterIdentity): boolean {
  return (['guid', 'serialNumber'] as const).some((name) => before[name] && now[name] && before[name] !== now[name]);
}

/** An adapter keeps its history if it is moved or renamed, and a new one takes over that of its slot. */
function matched(
  before: readonly AcceptedAdapter[],
  now: readonly AcceptedAdapter[],
): Map<AcceptedAdapter, AcceptedAdapter> {
  const keys: ((one: AcceptedAdapter) => unknown)[] = [
    ({ identity }) => identity.guid,
    ({ identity }) => identity.pciAddress,
    ({ alias }) => alias,
    ({ rail }) => rail,
  ];
  const [left, pairs] = [new Set(before), new Map<AcceptedAdapter, AcceptedAdapter>()];
  for (const keyOf of keys) {
    for (const adapter of now.filter((one) => !pairs.has(one) && keyOf(one) !== undefined)) {
      const earlier = [...left].find((one) => keyOf(one) === keyOf(adapter));
      if (earlier && left.delete(earlier)) pairs.set(adapter, earlier);
    }
  }
  return pairs;
}

const isAbout = ({ subject: { device, rail } }: AcceptanceFinding, adapter: AcceptedAdapter): boolean =>
  device === undefined ? (rail ?? adapter.rail) === adapter.rail : device === adapter.device;

export class Retest {
  private readonly findingsOn: Map<string | undefined, AcceptanceFinding[]>;

  constructor(
    private readonly earlier: Acceptance,
    private readonly ledger: Ledger,
  ) {
    this.findingsOn = groupBy(earlier.findings, ({ subject }) => subject.host);
  }

  /** A partner keeps its earlier results, unless it now fails or is no longer the host that passed. */
  merged(isFinished: boolean): Results {
    const { earlier, ledger, findingsOn } = this;
    const fresh = groupBy(ledger.findings, ({ subject }) => subject.host);
    const known = new Set(earlier.hosts.map(({ host }) => host));
    const parts = earlier.hosts.map((before): Results => {
      const kept = { hosts: [before], findings: findingsOn.get(before.host) ?? [] };
      if (!ledger.has(before.host)) return kept;
      const [now, own] = [ledger.host(before.host), fresh.get(before.host) ?? []];
      const again = this.again(before, now, own);
      const hasChanged = again.findings.some(({ status, code }) => status === 'fail' || code === 'adapter-replaced');
      return before.status === 'pass' && !hasChanged ? kept : again;
    });
    const added = ledger.hosts.filter(({ host }) => !known.has(host));
    const open = new Set(openFabricFindings(earlier));
    const standing = (findingsOn.get(undefined) ?? [])
      .filter((one) => open.has(one) && !(isFinished && this.wasRetested(one)))
      .map((one) => (isFinished ? { ...one, evidence: [...new Set([...one.evidence, STANDS])] } : one));
    return {
      hosts: [...parts.flatMap(({ hosts }) => hosts), ...added],
      findings: [
        ...parts.flatMap(({ findings }) => findings),
        ...added.flatMap(({ host }) => fresh.get(host) ?? []),
        ...(fresh.get(undefined) ?? []),
        ...standing,
      ],
    };
  }

  /** Whether the same check has been made again where this was found, whatever it found now. */
  private wasRetested({ check, subject, involves }: AcceptanceFinding): boolean {
    const { earlier, ledger } = this;
    const names = involves ?? earlier.hosts.flatMap(({ host, adapters }) => (adapters.length > 0 ? host : []));
    const again = new Set(ledger.findings.flatMap((one) => (one.check === check ? (one.involves ?? []) : [])));
    const isTested = ({ rail, checks }: AcceptedAdapter): boolean =>
      (subject.rail ?? rail) === rail && (check === undefined || ['pass', 'fail'].includes(checks[check].status));
    const tookPart = (name: string): boolean => ledger.has(name) && ledger.host(name).adapters.some(isTested);
    const tested = names.filter((name) => again.has(name) || tookPart(name));
    if (tested.length === 0 || tested.length < ENOUGH * names.length) return false;
    if (check !== 'fabric' || tested.every((name) => again.has(name))) return true;
    // Uplinks fall short only under as much load as before, and beside other leaves.
    const around = new Set(names);
    const partners = earlier.hosts.filter(({ host, adapters }) => !around.has(host) && adapters.some(isTested));
    const present = earlier.hosts.filter(({ host }) => !around.has(host) && tookPart(host));
    const groupsOf = (hosts: readonly AcceptedHost[]): number => new Set(hosts.map(({ group }) => group)).size;
    return (
      present.length >= ENOUGH * Math.min(names.length, partners.length) &&
      groupsOf(present) >= Math.min(PARTNER_GROUPS, groupsOf(partners))
    );
  }

  /** A failure stands until the same check has been made again, or the adapter has been replaced. */
  private again(before: AcceptedHost, now: AcceptedHost, fresh: readonly AcceptanceFinding[]): Results {
    const { earlier, ledger } = this;
    const pairs = matched(before.adapters, now.adapters);
    const found = new Set(pairs.values());
    for (const gone of before.adapters.filter((one) => !found.has(one))) {
      const { device, alias, rail, identity } = gone;
      const row = ledger.blank({ device, alias, rail, identity });
      if (now.adapters.length > 0) ledger.markRest(row, 'It was there before, and has not been found again.');
      pairs.set(row, gone);
    }
    const failures = (this.findingsOn.get(before.host) ?? []).filter(({ status }) => status === 'fail');
    const carried = new Set(now.adapters.length === 0 ? failures : []);
    const notices: AcceptanceFinding[] = [];
    const adapters = [...new Set([...now.adapters, ...pairs.keys()])].map((adapter): AcceptedAdapter => {
      const was = pairs.get(adapter);
      if (!was) return adapter;
      const isReplaced = isAnother(was.identity, adapter.identity);
      const checks = { ...adapter.checks };
      const failed = acceptanceChecks.filter((check) => was.checks[check].status === 'fail');
      for (const check of isReplaced ? [] : failed.filter((one) => !['pass', 'fail'].includes(checks[one].status))) {
        checks[check] = was.checks[check];
        for (const failure of failures) if (failure.check === check && isAbout(failure, was)) carried.add(failure);
      }
      const attempt = {
        acceptanceId: before.testedIn,
        startedAt: before.testedAt,
        status: was.status,
        identity: was.identity,
        failures: failed.map((check) => ({ check, message: was.checks[check].note ?? '' })),
      };
      if (isReplaced) notices.push(replacement(now, adapter, was, earlier.id));
      return {
        ...adapter,
        checks,
        history: [...was.history, attempt],
        replaces: isReplaced ? was.identity : was.replaces,
      };
    });
    return {
      hosts: [{ ...now, group: now.group ?? before.group, adapters }],
      findings: [...fresh, ...carried, ...notices],
    };
  }
}

function replacement(
  { host, group }: AcceptedHost,
  now: AcceptedAdapter,
  was: AcceptedAdapter,
  since: string,
): AcceptanceFinding {
  const named = ({ guid, serialNumber }: AdapterIdentity): string =>
    [guid && `GUID ${guid}`, serialNumber && `serial number ${serialNumber}`].filter(Boolean).join(' and ');
  return {
    subject: { host, group, device: now.device, rail: now.rail },
    code: 'adapter-replaced',
    status: 'warn',
    message: `${now.device} has been replaced since ${since}: it had ${named(was.identity)}, and now has ${named(now.identity)}.`,
    remedy: null,
    evidence: [],
    identity: now.identity,
  };
}
