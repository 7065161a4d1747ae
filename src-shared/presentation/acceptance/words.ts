// An acceptance's checks, statuses and evidence in words, the same in the terminal, the sheet and the app.
import { groupBy } from '../../common/collections.ts';
import { listRanges } from '../../common/many-hosts.ts';
import { formatGbps, formatNs } from '../../common/units.ts';
import type { AcceptanceCheck, CheckStatus } from '../../model/acceptance/checks.ts';
import type {
  AcceptanceFinding,
  AcceptanceLimit,
  AcceptedAdapter,
  AdapterIdentity,
} from '../../model/acceptance/record.ts';
import { describeMoved } from '../../model/probes/counters.ts';
import type { Fact } from '../run-facts.ts';

export const checkTexts: Record<AcceptanceCheck, { title: string; covers: string }> = {
  inventory: { title: 'Inventory', covers: 'Adapters, GPUs, firmware and links' },
  reachability: { title: 'Reachability', covers: 'Small and full-size packets get through' },
  bandwidth: { title: 'Bandwidth', covers: "Each port alone, then all of a host's together" },
  latency: { title: 'Latency', covers: 'Half the round trip of a small message' },
  gpu: { title: 'GPU', covers: "Bandwidth to and from the GPUs' memory" },
  integrity: { title: 'Integrity', covers: 'Data arrives as it was sent' },
  fabric: { title: 'Fabric', covers: 'Leaves and uplinks under load' },
  collective: { title: 'Collective', covers: 'No host holds up an all-reduce' },
  'burn-in': { title: 'Burn-in', covers: 'Every port loaded for a long time' },
};

export const statusWords: Record<CheckStatus, string> = {
  pass: 'pass',
  fail: 'fail',
  untested: 'untested',
  skipped: 'left out',
  'not-applicable': 'n/a',
};

export const limitSources: Record<AcceptanceLimit['source'], string> = {
  spec: 'the spec',
  majority: 'the majority',
  ceiling: 'its own ceiling',
  default: 'the default',
};

/** A sheet is read in other time zones, and held against switches' logs. */
export function utcTime(iso: string): string {
  return `${iso.slice(0, 19).replace('T', ' ')} UTC`;
}

export function known(facts: readonly (readonly [string, string | false | null | undefined])[]): Fact[] {
  return facts.flatMap(([label, text]): Fact[] => (text ? [[label, text]] : []));
}

export function identityFacts({ model, guid, pciAddress, firmware, serialNumber }: AdapterIdentity = {}): Fact[] {
  return known([
    ['Model', model],
    ['GUID', guid],
    ['PCI address', pciAddress],
    ['Firmware', firmware],
    ['Serial number', serialNumber],
  ]);
}

export function describeIdentity(identity: AdapterIdentity | undefined): string {
  const parts = identityFacts(identity).map(
    ([label, text]) => `${label.replace(/^[A-Z][a-z]/, (start) => start.toLowerCase())} ${text}`,
  );
  return parts.join(', ');
}

export function describeCounters(counters: AcceptanceFinding['counters']): string | undefined {
  return counters && (counters.map(describeMoved).join(', ') || 'none moved');
}

/** "gpu03 mlx5_2", "rack2, rail 3" or "The fabric". */
export function placeOf({ host, device, group, rail }: AcceptanceFinding['subject']): string {
  const onRail = rail === undefined ? undefined : `rail ${rail}`;
  if (host !== undefined) return [host, device ?? onRail].filter(Boolean).join(' ');
  return [group, onRail].filter(Boolean).join(', ') || 'The fabric';
}

/** Some messages read on from their host's name, and others name it themselves. */
export function sentenceOf({ subject: { host }, message }: Pick<AcceptanceFinding, 'subject' | 'message'>): string {
  return host === undefined || message.includes(host) ? message : `${host}: ${message}`;
}

export function evidenceOf(finding: AcceptanceFinding): Fact[] {
  return known([
    ['Expected', finding.expected],
    ['Measured', finding.measured],
    ['Control', finding.control],
    ['Counters', describeCounters(finding.counters)],
    ['Hosts', listRanges(finding.involves ?? [])],
    ['Adapter', describeIdentity(finding.identity)],
    ...finding.evidence.map((line, index) => [index === 0 ? 'Evidence' : '', line] as const),
  ]);
}

/** A finding that names no adapter and no rail is about all of its host's. */
export function isAbout(
  { subject }: AcceptanceFinding,
  { device, rail }: Pick<AcceptedAdapter, 'device' | 'rail'>,
): boolean {
  const isOnRail = subject.rail === undefined || rail === undefined || subject.rail === rail;
  return isOnRail && (subject.device ?? device) === device;
}

/** One host's findings, with those that say the same of several adapters as one. */
export function foldAlike(findings: readonly AcceptanceFinding[]): { finding: AcceptanceFinding; alsoOn?: string }[] {
  const keyOf = ({ subject: { device }, message, expected, measured, control, counters }: AcceptanceFinding): string =>
    JSON.stringify([device ? message.replaceAll(device, '') : message, expected, measured, control, counters]);
  return [...groupBy(findings, keyOf).values()].map(([finding, ...others]) => ({
    finding,
    alsoOn: listRanges(others.flatMap(({ subject }) => subject.device ?? [])) || undefined,
  }));
}

/** The slower direction, which is what limits a port. */
export function slowerOf(send: number | undefined, receive: number | undefined): number | undefined {
  return send === undefined || receive === undefined ? undefined : Math.min(send, receive);
}

export function figuresOf({ figures, ceilingGbps }: AcceptedAdapter): [title: string, text: string | null][] {
  const rate = (gbps: number | undefined): string | null => (gbps === undefined ? null : formatGbps(gbps));
  return [
    ['Ceiling', rate(ceilingGbps)],
    ['Sends', rate(figures.sendGbps)],
    ['Receives', rate(figures.receiveGbps)],
    ['All at once', rate(slowerOf(figures.sendTogetherGbps, figures.receiveTogetherGbps))],
    ['GPU memory', rate(figures.gpuGbps)],
    ['Latency', figures.latencyNs === undefined ? null : formatNs(figures.latencyNs)],
  ];
}

/** Oldest first, and empty for an adapter that has been tested once. */
export function historyOf({ history, replaces, identity }: AcceptedAdapter): string[] {
  const earlier = history.map(({ acceptanceId, startedAt, status, failures }) =>
    [`${utcTime(startedAt)}, ${acceptanceId}: ${status}.`, ...failures.map(({ message }) => message)].join(' '),
  );
  if (!replaces) return earlier;
  return [...earlier, `Replaced. It was: ${describeIdentity(replaces)}. It is now: ${describeIdentity(identity)}.`];
}
