// What an acceptance comes to, in a size that does not grow with the number of hosts.
import { groupBy } from '../../common/collections.ts';
import { byName, listRanges } from '../../common/many-hosts.ts';
import { counted, formatCount, formatSpan } from '../../common/units.ts';
import {
  type AcceptanceCheck,
  type AcceptanceStatus,
  acceptanceChecks,
  type CheckStatus,
} from '../../model/acceptance/checks.ts';
import type { Acceptance, AcceptanceFinding } from '../../model/acceptance/record.ts';
import { devicesOf, fabricFaultsOf, standingOfAcceptance } from '../../model/acceptance/standing.ts';
import { isSoftwareAdapter, TCP_DEVICE } from '../../model/hosts/inventory.ts';
import type { Fact } from '../run-facts.ts';
import { checkTexts, known, placeOf, utcTime } from './words.ts';

const MOST_SINGLE_ROWS = 30;
const MOST_REASONS = 6;

export function countsOf(all: readonly { status: AcceptanceStatus }[]): Record<AcceptanceStatus, number> {
  const count = (wanted: AcceptanceStatus): number => all.filter(({ status }) => status === wanted).length;
  return { pass: count('pass'), fail: count('fail'), untested: count('untested') };
}

export function hostsWith(wanted: AcceptanceStatus, { hosts }: Acceptance): string[] {
  return hosts.flatMap(({ host, status }) => (status === wanted ? host : []));
}

export function needsRetest(acceptance: Acceptance): boolean {
  return acceptance.state === 'finished' && standingOfAcceptance(acceptance).status !== 'pass';
}

export function basisOf({ specName }: Acceptance): string {
  if (specName === null)
    return 'No spec was given, so hosts were held to the majority and to their own ceilings. That does not show that they are what was ordered.';
  return `Hosts were held to the spec ${specName}, and where it is silent to the majority and to their own ceilings.`;
}

export function aboutAcceptance(acceptance: Acceptance): Fact[] {
  const { id, target, hosts, startedAt, endedAt, retestOf, tags } = acceptance;
  const adapters = counted(hosts.flatMap((host) => host.adapters).length, 'adapter');
  const took = endedAt && `, for ${formatSpan((Date.parse(endedAt) - Date.parse(startedAt)) * 1e6)}`;
  const retested = hosts.filter(({ testedIn }) => testedIn === id).length;
  const others = retested < hosts.length ? ' The others keep their results from then.' : '';
  return known([
    ['Hosts', `${target === 'local' ? 'This computer' : target}: ${counted(hosts.length, 'host')}, ${adapters}`],
    ['Started', `${utcTime(startedAt)}${took ?? ''}`],
    ['Id', id],
    ['Retest', retestOf.length > 0 && `Of ${counted(retested, 'host')}, after ${retestOf.join(', ')}.${others}`],
    ['Tags', tags.join(', ')],
  ]);
}

export interface CheckTally {
  check: AcceptanceCheck;
  /** Of adapters. */
  counts: Record<CheckStatus, number>;
  /** Those that are charged to no host. */
  fabricFaults: number;
}

export function checkTalliesOf({ hosts, findings }: Acceptance): CheckTally[] {
  const ofFabric = groupBy(fabricFaultsOf({ findings }), ({ check }) => check);
  return acceptanceChecks.map((check) => {
    const counts = { pass: 0, fail: 0, untested: 0, skipped: 0, 'not-applicable': 0 };
    for (const { adapters } of hosts) for (const { checks } of adapters) counts[checks[check].status]++;
    return { check, counts, fabricFaults: ofFabric.get(check)?.length ?? 0 };
  });
}

/** Why a check has no counts, if it has none. */
export function whyNotMade({ counts }: CheckTally): string | undefined {
  if (counts.pass + counts.fail + counts.untested > 0) return undefined;
  return counts.skipped > 0 ? 'left out' : 'not made';
}

export function describeFabricFaults({ fabricFaults }: CheckTally): string {
  return fabricFaults > 0 ? `and ${counted(fabricFaults, 'fault')} of the fabric` : '';
}

export interface FindingRow {
  /** A host and its adapter, a leaf, or the hosts of many like findings. Empty for a warning that names its own. */
  place: string;
  /** If it is about one host. */
  host?: string;
  check: string;
  text: string;
}

function rowOf({ subject, check, status, message, measured = '', expected }: AcceptanceFinding): FindingRow {
  const isPlaced = status !== 'warn' || Object.values(subject).some((part) => part !== undefined);
  const lacksFigure = /^[\d.]+ \S+$/.test(measured) && !message.includes(measured);
  return {
    place: isPlaced ? placeOf(subject) : '',
    host: subject.host,
    check: check ? checkTexts[check].title : '',
    text: lacksFigure ? `${message} Measured ${measured}${expected ? `; expected ${expected}` : ''}.` : message,
  };
}

export function describeRow({ place, text }: FindingRow): string {
  return place ? `${place}: ${text}` : text;
}

/** By host, the fabric's first. Beyond `most` rows, the commonest kinds of finding become one row each. */
export function findingRowsOf(findings: readonly AcceptanceFinding[], most = MOST_SINGLE_ROWS): FindingRow[] {
  const kindOf = ({ check, code, subject }: AcceptanceFinding): string =>
    `${check} ${code} ${subject.host === undefined}`;
  const kinds = groupBy(findings, kindOf);
  const folded = new Set<string>();
  let rows = findings.length;
  for (const [kind, same] of [...kinds].sort(([, a], [, b]) => b.length - a.length)) {
    if (rows <= most || same.length === 1) break;
    folded.add(kind);
    rows -= same.length - 1;
  }
  return findings
    .toSorted((a, b) => byName(a.subject.host ?? '', b.subject.host ?? ''))
    .flatMap((finding): FindingRow | [] => {
      const same = kinds.get(kindOf(finding)) ?? [];
      if (!folded.has(kindOf(finding))) return rowOf(finding);
      if (finding !== same[0]) return [];
      const places = [...new Set(same.map(({ subject }) => subject.host ?? placeOf(subject)))];
      const text = `${formatCount(same.length)} of this kind. One of them: ${describeRow(rowOf(finding))}`;
      return {
        ...rowOf(finding),
        place: listRanges(places),
        host: places.length === 1 ? finding.subject.host : undefined,
        text,
      };
    });
}

export function findingsWith(wanted: AcceptanceFinding['status'], { findings }: Acceptance): AcceptanceFinding[] {
  return findings.filter(({ status }) => status === wanted);
}

/** A measurement warns again, of all its ports at once, of what the inventory found on each host. */
export function warningRowsOf(acceptance: Acceptance, most: number): FindingRow[] {
  const all = findingsWith('warn', acceptance);
  const ofHosts = new Set(all.flatMap(({ check, code }) => (check === 'inventory' ? code : [])));
  return findingRowsOf(
    all.filter(({ subject, code }) => subject.host !== undefined || !ofHosts.has(code)),
    most,
  );
}

function bounded(lines: readonly string[]): string[] {
  if (lines.length <= MOST_REASONS + 1) return [...lines];
  return [
    ...lines.slice(0, MOST_REASONS),
    `There are ${lines.length - MOST_REASONS} more such lines. The CSV has them all.`,
  ];
}

const stop = (text: string): string => (/[.!?]$/.test(text) ? text : `${text}.`);
const titlesOf = (checks: readonly AcceptanceCheck[]): string => checks.map((one) => checkTexts[one].title).join(', ');

/** The checks that an adapter missed because it had failed another change no verdict, so they share one line. */
function afterFailureLines({ hosts }: Acceptance): string[] {
  const owners = hosts.flatMap(({ host, adapters }) =>
    adapters.flatMap(({ status, checks }) =>
      status === 'fail' && Object.values(checks).some((one) => one.status === 'untested') ? host : [],
    ),
  );
  const where = `${counted(owners.length, 'adapter')} of ${listRanges([...new Set(owners)])}`;
  return owners.length > 0 ? [`Some checks, on ${where} that failed another.`] : [];
}

/** Adapters that went without the same checks for the same reason share a line. */
function gapLines({ hosts }: Acceptance, wanted: CheckStatus): string[] {
  const gaps = hosts.flatMap(({ host, adapters }) =>
    adapters.flatMap(({ device, status, checks }) => {
      if (status === 'fail' && wanted === 'untested') return [];
      const missed = acceptanceChecks.filter((check) => checks[check].status === wanted);
      // Reasons that differ only in the adapter's name are one.
      const reasonOf = (check: AcceptanceCheck): string | undefined => checks[check].note?.replaceAll(device, '');
      return [...groupBy(missed, reasonOf)].map(([reason, same]) => ({
        host,
        device,
        what: titlesOf(same),
        reason,
        note: checks[same[0]].note,
      }));
    }),
  );
  const total = hosts.flatMap(({ adapters }) => adapters).length;
  const groups = [...groupBy(gaps, ({ what, reason }) => `${what}\n${reason}`).values()];
  return groups
    .sort((a, b) => b.length - a.length)
    .map((same) => {
      const [{ what, note, host, device }] = same;
      const many = `${counted(same.length, 'adapter')} of ${listRanges([...new Set(same.map((one) => one.host))])}`;
      const where = same.length === total ? '' : `, on ${same.length === 1 ? `${host} ${device}` : many}`;
      return stop(`${what}${where}${note ? `: ${note}` : ''}`);
    });
}

/** All that the verdict does not cover, each as a sentence. */
export function notTestedOf(acceptance: Acceptance): string[] {
  const { state, skipped, hosts, leftOut, spec } = acceptance;
  const hasIdleLimits = !spec.burnInNs && (spec.linkFlaps ?? spec.throughputSag) !== undefined;
  const absent = hosts.filter(({ adapters, status }) => adapters.length === 0 && status === 'untested');
  const reasonOf = ({ host, reason = '' }: (typeof absent)[number]): string => reason.replaceAll(host, '');
  const ofFabric = findingsWith('untested', acceptance).filter(({ subject }) => subject.host === undefined);
  const software = devicesOf(acceptance).filter((device) => device === TCP_DEVICE || isSoftwareAdapter(device));
  return [
    ...(state === 'finished' ? [] : [`The acceptance ${state === 'running' ? 'is still running' : 'did not finish'}.`]),
    ...(software.length > 0 ? [`RDMA hardware: the traffic of ${listRanges(software)} is made by software.`] : []),
    ...(skipped.length > 0 ? [`${titlesOf(skipped)}: left out on request.`] : []),
    ...(leftOut ? [`Left out by the choice of devices: ${leftOut}.`] : []),
    ...bounded(
      [...groupBy(absent, reasonOf).values()].map((same) =>
        stop(`Every check, on ${listRanges(same.map(({ host }) => host))}: ${same[0].reason ?? 'not reached'}`),
      ),
    ),
    ...bounded(ofFabric.map(({ message }) => message)),
    ...bounded(gapLines(acceptance, 'untested')),
    ...afterFailureLines(acceptance),
    ...bounded(gapLines(acceptance, 'not-applicable')),
    ...(hasIdleLimits ? ["The spec's limits on flaps and sag, which need a burn-in."] : []),
  ];
}
