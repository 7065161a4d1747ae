// Findings in plain words.

import { groupBy } from '../../../../src-shared/common/collections.ts';
import { listSome } from '../../../../src-shared/common/many-hosts.ts';
import { medianOf } from '../../../../src-shared/common/statistics.ts';
import { counted, formatGbps, formatNs } from '../../../../src-shared/common/units.ts';
import type {
  CheckMember,
  FabricCheck,
  FabricVerdict,
  Retest,
  Suspect,
} from '../../../../src-shared/model/fabric/check.ts';
import {
  figuresOf,
  formatFigure,
  percentOf,
  type Rail,
  typicalOf,
} from '../../../../src-shared/model/fabric/figures.ts';
import { isDoubt } from '../../../../src-shared/model/probes/port-checks.ts';
import { leftOutOf } from '../../../../src-shared/presentation/standing.ts';
import type { Breakage } from './broken.ts';
import { whatSetsApart } from './evidence.ts';
import type { RailFindings } from './judge.ts';
import type { Slowness } from './slow.ts';

type Judged = Pick<FabricCheck, 'members' | 'paths' | 'quick' | 'state' | 'problems' | 'warnings'>;

const HOST_REMEDY = "Look at this host's cable, switch port, adapter and PCIe slot, and swap one at a time.";
const PATH_REMEDY = 'Look at the switches and links between them, and at the route that this pair takes.';
const sharedRemedies: Partial<Record<Suspect['follows'], string>> = {
  group: 'They are fast with each other, so look at the uplinks of their switch, and not at the hosts.',
  fabric:
    'No one host is to blame. Look at what they share: uplinks, flow control, traffic class, MTU, IOMMU and BIOS.',
};
const breakageRemedies: Record<Breakage['symptom'], string> = {
  dead: 'Check addresses, routes, VLANs or partitions, and firewalls on the way, and then the cabling.',
  mtu: 'Raise the MTU on the switches and routers on the way, or run with a smaller one (--mtu, or MTU on the Hosts screen).',
  fails: 'Look for packet loss on the way: error counters, flow control, and a bad cable or transceiver.',
};

class Wording {
  private readonly members: readonly CheckMember[];
  private readonly rail: Rail;
  /** Empty unless there are several rails. */
  private readonly onRail: string;

  constructor(members: readonly CheckMember[], rail: Rail, several: boolean) {
    this.members = members;
    this.rail = rail;
    this.onRail = several ? ` on rail ${rail.number}` : '';
  }

  private names(ids: readonly number[]): string[] {
    return ids.map((id) => this.members[id]?.alias ?? '');
  }

  private apart(ids: readonly number[]): string[] {
    const of = (some: readonly number[]): CheckMember[] => some.flatMap((id) => this.members[id] ?? []);
    return ids.length > 2 ? [] : whatSetsApart(of(ids), of(this.rail.ids));
  }

  /** Reads on from "the path" or "the paths". */
  place({ follows, members }: Pick<Suspect, 'follows' | 'members'>): string {
    const [first, second] = this.names(members);
    return {
      sending: `from ${first}`,
      receiving: `to ${first}`,
      host: `to and from ${first}`,
      direction: `from ${first} to ${second}`,
      pair: `between ${first} and ${second}`,
      group: `between a group (${listSome(this.names(members))}) and the rest`,
      fabric: `between all hosts${this.onRail}`,
    }[follows];
  }

  broken({ symptom, follows, members, paths }: Breakage): Suspect {
    const place = this.place({ follows, members });
    const headline = {
      dead: `Nothing gets through ${place}.`,
      mtu: `The MTU is too small ${place}: small messages arrive, and full-size ones do not.`,
      fails: `Traffic ${place} fails under load, although single messages arrive.`,
    }[symptom];
    const evidence = [
      `${counted(paths.length, 'direction')} failed, and failed again when retested.`,
      paths[0]?.error ?? '',
    ];
    return {
      symptom,
      follows,
      members,
      headline,
      evidence: [...evidence, ...this.apart(members)],
      remedy: breakageRemedies[symptom],
      retests: [],
    };
  }

  private figuresFor({ metric, follows, members, figure, typical, retests }: Slowness): string[] {
    const shown = (value: number): string => formatFigure(value, metric);
    const middle = (role: Retest['role']): number =>
      medianOf(
        figuresOf(
          retests.filter((one) => one.role === role),
          metric,
        ),
      );
    const own = retests.filter(({ role }) => role === 'suspect');
    const { ceilingGbps } = this.rail;
    const allowed =
      metric === 'bandwidth' && ceilingGbps
        ? `, and ${percentOf(middle('suspect'), ceilingGbps)} of the ${formatGbps(ceilingGbps)} that the usual link allows`
        : '';
    if (follows === 'fabric')
      return [`Typical paths, retested alone, gave ${figuresOf(own, metric).map(shown).join(', ')}.`];
    const partners = [...new Set(own.flatMap(({ from, to }) => [from, to]))].filter((id) => !members.includes(id));
    const share =
      metric === 'bandwidth'
        ? `${percentOf(middle('suspect'), middle('control'))} of`
        : `${(middle('suspect') / middle('control')).toFixed(1)} times`;
    const control =
      follows === 'group' ? 'paths inside the group' : this.rail.ids.length > 2 ? 'sound paths' : 'the other direction';
    const way = members.includes(own[0]?.from ?? -1) ? 'out of the group' : 'into the group';
    return [
      `In the rounds, ${follows === 'group' ? way : this.place({ follows, members })}: ${shown(figure)}, against a typical ${shown(typical)}.`,
      `Retested alone ${own.length} times${partners.length > 0 ? `, with ${listSome(this.names(partners))}` : ''}: ${shown(middle('suspect'))}. That is ${share} the ${shown(middle('control'))} that ${control} gave in between${allowed}.`,
    ];
  }

  /** One finding, or the two directions of one host or pair. */
  slow([first, second]: readonly [Slowness, ...Slowness[]]): Suspect {
    const { metric } = first;
    const follows = !second || first.follows === 'group' ? first.follows : first.members.length === 1 ? 'host' : 'pair';
    const members = follows === 'pair' ? first.members.toSorted((a, b) => a - b) : first.members;
    const [name] = this.names(members);
    const place = this.place({ follows, members });
    const { ceilingGbps = 0, ids } = this.rail;
    const slowHeadlines: Partial<Record<Suspect['follows'], string>> = {
      sending: `${name} is slow at sending.`,
      receiving: `${name} is slow at receiving.`,
      host: `${name} is slow at both sending and receiving.`,
      group: `Traffic is slow ${place}.`,
      fabric: `Most paths${this.onRail} are slow: typically ${formatGbps(first.typical)}, ${percentOf(first.typical, ceilingGbps)} of the ${formatGbps(ceilingGbps)} that the links allow.`,
    };
    const pairRemedy =
      ids.length > 2 ? PATH_REMEDY : 'Two hosts cannot show which end is to blame. Check again with a third.';
    const remedy = sharedRemedies[follows] ?? (members.length === 1 ? HOST_REMEDY : pairRemedy);
    const parts = second ? [first, second] : [first];
    return {
      symptom: metric === 'bandwidth' ? 'slow' : 'latency',
      follows,
      members,
      headline:
        metric === 'latency' ? `Latency is high ${place}.` : (slowHeadlines[follows] ?? `The path ${place} is slow.`),
      evidence: [
        ...parts.flatMap((part) => this.figuresFor(part)),
        ...(follows === 'group' ? [] : this.apart(members)),
      ],
      remedy,
      retests: parts.flatMap(({ retests }) => retests),
    };
  }

  notes(slowness: readonly Slowness[]): string[] {
    const [gbps, latencyNs] = [typicalOf(this.rail, 'bandwidth'), typicalOf(this.rail, 'latency')];
    if (gbps === undefined) return [];
    const { ceilingGbps, ids } = this.rail;
    const share = ceilingGbps
      ? ` (${percentOf(gbps, ceilingGbps)} of the ${formatGbps(ceilingGbps)} that the links allow)`
      : '';
    const listed = (outcome: Slowness['outcome'], words: string): string[] => {
      const outliers = slowness
        .filter((one) => one.outcome === outcome)
        .map((one) => `${one.metric} ${this.place(one)} (${formatFigure(one.figure, one.metric)})`);
      return outliers.length > 0 ? [`${words}: ${listSome(outliers)}.`] : [];
    };
    return [
      `The median path${this.onRail} carries ${formatGbps(gbps)}${share}${latencyNs === undefined ? '' : `, with half a round trip of ${formatNs(latencyNs)}`}.`,
      ...(ceilingGbps
        ? []
        : [
            `No link rate applies${this.onRail}, so paths were compared only with each other${ids.length === 2 ? ', and two hosts have only two' : ''}.`,
          ]),
      ...listed(
        'cleared',
        'Stood out in the rounds but not when tested alone, which points to noise or to congestion between pairs',
      ),
      ...listed('open', 'Stood out in the rounds, and was neither confirmed nor cleared, so it is not accused'),
    ];
  }
}

export function verdictOf(check: Judged, findings: readonly RailFindings[]): FabricVerdict {
  const suspects: Suspect[] = [];
  const notes: string[] = [];
  for (const { rail, breakages, slowness } of findings) {
    const wording = new Wording(check.members, rail, findings.length > 1);
    const confirmed = slowness.filter(({ outcome }) => outcome === 'confirmed');
    const byCulprit = groupBy(
      confirmed,
      ({ metric, members }) => `${metric} ${members.toSorted((a, b) => a - b).join()}`,
    );
    for (const breakage of breakages) suspects.push(wording.broken(breakage));
    for (const parts of byCulprit.values()) suspects.push(wording.slow(parts));
    notes.push(...wording.notes(slowness));
  }
  if (check.quick && findings.some(({ rail }) => rail.ids.length > 4))
    notes.push('A quick check measures only some pairs. It finds a slow host, and can miss one slow pair.');
  if (suspects.length > 0) {
    const headline = `${counted(suspects.length, 'suspect')} found.`;
    return { status: 'suspects', headline, suspects, notes };
  }
  const inconclusive = (why: string): FabricVerdict => ({
    status: 'inconclusive',
    headline: `No suspect, but ${why}.`,
    suspects,
    notes,
  });
  if (check.state !== 'finished') return inconclusive('the check did not finish');
  if (check.problems.length > 0) {
    const ports =
      check.problems.every(({ code }) => code === 'rail-missing') && leftOutOf({ warnings: check.problems });
    return inconclusive(`${ports || 'some hosts'} could not be tested`);
  }
  if (check.warnings.some(isDoubt)) return inconclusive("the ports' counters or ceilings contradict some figures");
  if (findings.some(({ slowness }) => slowness.some(({ outcome }) => outcome === 'open')))
    return inconclusive('some results stood out and could not be settled');
  const unmeasured = check.paths.filter(({ gbps, latencyNs }) => !gbps || latencyNs === null);
  if (unmeasured.length > 0)
    return inconclusive(`too little completed in time to measure ${counted(unmeasured.length, 'path')}`);
  const hosts = groupBy(check.members, ({ host }) => host).size;
  const among = hosts > 1 ? counted(hosts, 'host') : counted(check.members.length, 'follower');
  const railCount = check.warnings.find(({ code }) => code === 'one-port-each')?.values?.railCount;
  const leftOut = leftOutOf(check);
  const limits = `${railCount ? `, on one of ${railCount} compute rails` : ''}${leftOut ? `, leaving out ${leftOut}` : ''}`;
  return { status: 'healthy', headline: `No fault found among ${among}${limits}.`, suspects, notes };
}
