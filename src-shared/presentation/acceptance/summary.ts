// What an acceptance comes to, in a size that does not grow with the number of hosts.
import { groupBy } from '../../common/collections.ts';
import { listRanges } from '../../common/many-hosts.ts';
import { counted, formatCount, formatSpan } from '../../common/units.ts';
import {
  type AcceptanceCheck,
  type AcceptanceStatus,
  acceptanceChecks,
  type CheckStatus,
} from '../../model/acceptance/checks.ts';
import type { Acceptance, AcceptanceFinding } from '../../model/acceptance/record.ts';
import { devicesOf, standingOfAcceptance } from '../../model/acceptance/standing.ts';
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
  return specName === null
    ? 'No spec was given, so hosts were held to the majority and to their own ceilings. That does not show that they are what was ordered.'
    : `Hosts were held to the spec ${specName}, and where it is silent to the majority and to their own ceilings.`;
}

export function aboutAcceptance(acceptance: Acceptance): Fact[] {
  const { id, target, hosts, startedAt, endedAt, retestOf, tags } = acceptance;
  const adapters = counted(hosts.flatMap((host) => host.adapters).length, 'adapter');
  const took = endedAt && `, for ${formatSpan((Date.parse(endedAt) - Date.parse(startedAt)) * 1e6)}`;
  const retested = counted(hosts.filter(({ testedIn }) => testedIn === id).length, 'host');
  return known([
    ['Hosts', `${target === 'local' ? 'This computer' : target}: ${counted(hosts.length, 'host')}, ${adapters}`],
    ['Started', `${utcTime(startedAt)}${took ?? ''}`],
    ['Id', id],
    ['Retest', retestOf.length > 0 && `${retested} tested again. The other results are from ${retestOf.join(', ')}.`],
    ['Tags', tags.join(', ')],
  ]);
}

export interface CheckTally {
  check: AcceptanceCheck;
  /** Of adapters. */
  counts: Record<CheckStatus, number>;
}

export function checkTalliesOf({ hosts }: Acceptance): CheckTally[] {
  return acceptanceChecks.map((check) => {
    const counts = { pass: 0, fail: 0, untested: 0, skipped: 0, 'not-applicable': 0 };
    for (const { adapters } of hosts) for (const { checks } of adapters) counts[checks[check].status]++;
    return { check, counts };
  });
}

/** Why a check has no counts, if it has none. */
export function whyNotMade({ counts }: CheckTally): string | undefined {
  if (counts.pass + counts.fail + counts.untested > 0) return undefined;
  return counts.skipped > 0 ? 'left out' : 'not made';
}

export interface FindingRow {
  /** A host and its adapter, a leaf, or the hosts of many like findings. */
  place: string;
  /** If it is about one host. */
  host?: string;
  check: string;
  text: string;
}

function rowOf({ subject, check, message }: AcceptanceFinding): FindingRow {
  return { place: placeOf(subject), host: subject.host, check: check ? checkTexts[check].title : '', text: message };
}

/** The fabric's first. Beyond `most` rows, the commonest kinds of finding become one row each. */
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
    .toSorted((a, b) => Number(a.subject.host !== undefined) - Number(b.subject.host !== undefined))
    .flatMap((finding): FindingRow | [] => {
      const same = kinds.get(kindOf(finding)) ?? [];
      if (!folded.has(kindOf(finding))) return rowOf(finding);
      if (finding !== same[0]) return [];
      const places = [...new Set(same.map(({ subject }) => subject.host ?? placeOf(subject)))];
      const text = `${formatCount(same.length)} of this kind. The first, on ${placeOf(finding.subject)}: ${finding.message}`;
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

function bounded(lines: readonly string[]): string[] {
  if (lines.length <= MOST_REASONS + 1) return [...lines];
  return [
    ...lines.slice(0, MOST_REASONS),
    `There are ${lines.length - MOST_REASONS} more such lines. The CSV has them all.`,
  ];
}

const stop = (text: string): string => (/[.!?]$/.test(text) ? text : `${text}.`);
const titlesOf = (checks: readonly AcceptanceCheck[]): string => checks.map((one) => checkTexts[one].title).join(', ');

/** Adapters that went without the same checks for the same reason share a line. */
function gapLines({ hosts }: Acceptance, wanted: CheckStatus): string[] {
  const gaps = hosts.flatMap(({ host, adapters }) =>
    adapters.flatMap(({ device, checks }) => {
      const missed = acceptanceChecks.filter((check) => checks[check].status === wanted);
      return [...groupBy(missed, (check) => checks[check].note)].map(([note, same]) => ({
        host,
        device,
        what: titlesOf(same),
        note,
      }));
    }),
  );
  const total = hosts.flatMap(({ adapters }) => adapters).length;
  const groups = [...groupBy(gaps, ({ what, note }) => `${what}\n${note}`).values()];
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
  const { state, skipped, hosts } = acceptance;
  const absent = hosts.filter(({ adapters, status }) => adapters.length === 0 && status === 'untested');
  const reasonOf = ({ host, reason = '' }: (typeof absent)[number]): string => reason.replaceAll(host, '');
  const ofFabric = findingsWith('untested', acceptance).filter(({ subject }) => subject.host === undefined);
  const software = devicesOf(acceptance).filter((device) => device === TCP_DEVICE || isSoftwareAdapter(device));
  return [
    ...(state === 'finished' ? [] : [`The acceptance ${state === 'running' ? 'is still running' : 'did not finish'}.`]),
    ...(software.length > 0 ? [`RDMA hardware: the traffic of ${listRanges(software)} is made by software.`] : []),
    ...(skipped.length > 0 ? [`${titlesOf(skipped)}: left out on request.`] : []),
    ...bounded(
      [...groupBy(absent, reasonOf).values()].map((same) =>
        stop(`Every check, on ${listRanges(same.map(({ host }) => host))}: ${same[0].reason ?? 'not reached'}`),
      ),
    ),
    ...bounded(ofFabric.map(({ message }) => message)),
    ...bounded(gapLines(acceptance, 'untested')),
    ...bounded(gapLines(acceptance, 'not-applicable')),
  ];
}
