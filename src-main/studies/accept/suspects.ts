// The fabric questions' suspects as an acceptance's findings: who is charged, with what figures, and by which command.
import { bestOf } from '../../../src-shared/common/collections.ts';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatCount, formatGbps, formatNs } from '../../../src-shared/common/units.ts';
import type { AcceptanceCheck } from '../../../src-shared/model/acceptance/checks.ts';
import type { CheckPath, Flow, Suspect } from '../../../src-shared/model/fabric/check.ts';
import { percentOf } from '../../../src-shared/model/fabric/figures.ts';
import type { Finding } from '../../../src-shared/model/finding.ts';
import { findingsOfSuspect } from '../../findings/findings.ts';
import { type Answer, SIDES, togetherFigure } from '../fabric/questions/fabric.ts';
import { latencyMargin } from '../fabric/questions/latency.ts';
import { withEvidence } from '../fabric/verdict.ts';
import { atLeast } from './reproduce.ts';
import type { Fault, Testbed } from './testbed.ts';

type Measures = Pick<Fault, 'expected' | 'measured' | 'control' | 'command'>;

/** One without members is about its whole rail, or about every port. */
function portsOf({ fabric, ids }: Testbed, { members, rail }: Suspect): number[] {
  return members.length > 0 ? members : ids.filter((id) => (rail ?? fabric.port(id).rail) === fabric.port(id).rail);
}

function isCharged({ fabric }: Testbed, { follows, members }: Suspect): boolean {
  const hosts = new Set(members.map((id) => fabric.hostOf(id)));
  return (follows === 'sending' || follows === 'receiving' || follows === 'host') && hosts.size === 1;
}

/** Of a suspect's flows, the one that did worst when it was retested. */
function worstFlow({ flows = [], retests }: Suspect): Flow | undefined {
  return bestOf(flows, ({ from, to }) => {
    const own = retests.findLast((one) => one.role === 'suspect' && one.from === from && one.to === to);
    return [own?.latencyNs ?? -(own?.gbps ?? 0)];
  });
}

export function specFigure(bed: Testbed, id: number): string | undefined {
  const [gbps, share] = [bed.leastGbps(id), bed.setting.spec.lineRateShare];
  return gbps && share
    ? `at least ${formatGbps(gbps)}, ${percentOf(share, 1)} of its link's rate (the spec)`
    : undefined;
}

function brokenMeasures(bed: Testbed, suspect: Suspect, broken: readonly CheckPath[]): Measures {
  const { fabric } = bed;
  const ids = new Set(portsOf(bed, suspect));
  const isInside = suspect.follows === 'pair' || suspect.follows === 'direction';
  const own = broken.filter(
    ({ from, to, state }) =>
      state === suspect.symptom && (isInside ? ids.has(from) && ids.has(to) : ids.has(from) || ids.has(to)),
  );
  const ends = [...new Set(own.flatMap(({ from, to }) => [from, to]))].filter((id) => !ids.has(id));
  const partners = ends.filter((id) => !fabric.cutOff.has(id));
  const isTelling = ({ from, to }: CheckPath): number[] => [+[from, to].some((id) => id === partners[0])];
  const flow = suspect.flows?.[0] ?? bestOf(own, isTelling);
  const what = { dead: 'carried nothing', mtu: 'carried only small messages', fails: 'failed under load' };
  const count = own.length > 0 ? counted(own.length, 'direction') : 'Paths to other rails';
  return {
    expected: 'every path carries small and full-size messages, and traffic',
    measured: `${count} ${what[suspect.symptom as keyof typeof what]}`,
    control: partners.length > 1 ? `Its ${formatCount(partners.length)} partners work with other ports.` : undefined,
    command: flow && bed.bandwidthCommand([fabric.flow(flow)]),
  };
}

function latencyMeasures(
  bed: Testbed,
  suspect: Suspect,
  { expected, measured, control }: NonNullable<Suspect['figures']>,
): Measures {
  const [stated, flow] = [bed.setting.spec.latencyNs, worstFlow(suspect)];
  const mostNs = stated ?? expected * latencyMargin(bed.fabric, expected);
  return {
    expected: `at most ${formatNs(mostNs)} (${stated ? 'the spec' : `most ports take ${formatNs(expected)}`})`,
    measured: formatNs(measured),
    control: control === null ? undefined : `Other ports took ${formatNs(control)} with the same partners.`,
    command: flow && bed.latencyCommand(flow, mostNs),
  };
}

function bandwidthMeasures(
  bed: Testbed,
  suspect: Suspect,
  { expected, measured, control }: NonNullable<Suspect['figures']>,
): Measures {
  const { question, members, flows = [], retests, follows } = suspect;
  const { leastShare, leastShareOfCeiling } = bed.fabric.limits;
  if (question === 'host' || (question === 'load' && retests.length === 0)) {
    const [whose, others] =
      question === 'host'
        ? ['its adapters carry one by one', 'Sound hosts']
        : ['its uplinks should carry', 'Sound leaves'];
    return {
      expected: `about ${formatGbps(expected)}, which ${whose}`,
      measured: formatGbps(measured),
      control: control === null ? undefined : `${others} carried ${formatGbps(control)} with the same partners.`,
      // Of a sum, only the middle tells a fault from a sound run whichever flows are short.
      command:
        flows.length > 0 ? bed.bandwidthCommand(flows, atLeast('throughput', (expected + measured) / 2)) : undefined,
    };
  }
  const [flow, id = -1] = [worstFlow(suspect), members[0]];
  const [share, basis] =
    follows === 'fabric'
      ? [leastShareOfCeiling, 'the links allow']
      : [leastShare, question === 'load' ? 'other flows carry' : 'a sound port carries'];
  const stated = question === 'load' || id < 0 ? undefined : bed.leastGbps(id);
  const leastGbps = stated ?? share * expected;
  const others =
    question === 'load'
      ? 'Other flow labels between the same leaves carried'
      : question === 'path'
        ? 'With other partners, its ends carried'
        : 'With the same partners, sound ports carried';
  return {
    expected: stated
      ? specFigure(bed, id)
      : `at least ${formatGbps(leastGbps)}, ${percentOf(share, 1)} of the ${formatGbps(expected)} that ${basis}`,
    measured: formatGbps(measured),
    control: control === null ? undefined : `${others} ${formatGbps(control)}.`,
    command: flow && bed.bandwidthCommand([flow], atLeast('throughput', leastGbps)),
  };
}

/** A port that is slower than the rest, and within the spec, is no failure. A slow rail's ports are each held to it. */
export function meetsSpec(bed: Testbed, suspect: Suspect): boolean {
  const { question, symptom, figures, follows } = suspect;
  const { latencyNs = 0, lineRateShare } = bed.setting.spec;
  if (!figures || question === 'load') return false;
  if (symptom === 'latency') return figures.measured <= latencyNs;
  if (question === 'port' && follows === 'fabric') return lineRateShare !== undefined;
  return portsOf(bed, suspect).every((id) => {
    const together = SIDES.map((side) => bed.fabric.figuresOf(id)[togetherFigure[side]] ?? 0);
    return (
      (question === 'host' ? Math.min(...together) : figures.measured) >=
      (bed.leastGbps(id) ?? Number.POSITIVE_INFINITY)
    );
  });
}

export function accuse(bed: Testbed, suspect: Suspect, broken: readonly CheckPath[] = []): void {
  const { question, symptom, figures, rail, members, follows } = suspect;
  const [only, other] = new Set(follows === 'group' ? members.map((id) => bed.fabric.port(id).group) : []);
  const group = suspect.group ?? (other === undefined ? only : undefined);
  const check: AcceptanceCheck = question === 'path' ? (symptom === 'latency' ? 'latency' : 'bandwidth') : bed.check;
  const told = withEvidence({ ...suspect, flows: undefined }, bed.fabric.members, ', by the end of this check');
  const { code, message, remedy, evidence } = findingsOfSuspect(told, bed.fabric.members)[0] as Finding;
  const measures = figures
    ? (symptom === 'latency' ? latencyMeasures : bandwidthMeasures)(bed, suspect, figures)
    : question === 'reach'
      ? brokenMeasures(bed, suspect, broken)
      : { expected: `what ${bed.setting.spec.oversubscription}:1 allows (the spec)`, measured: message };
  const fault = {
    code,
    message,
    remedy,
    evidence,
    ...measures,
    command: measures.command ?? bed.setting.commands.ofCheck(check),
  };
  if (meetsSpec(bed, suspect)) {
    const warning = {
      ...fault,
      command: undefined,
      message: members.length > 0 ? `${message} That is within the spec.` : message,
    };
    if (isCharged(bed, suspect)) bed.charge(members, warning, check, 'warn');
    else bed.setting.ledger.add({ ...warning, subject: { rail }, status: 'warn', check });
  } else if (isCharged(bed, suspect)) {
    const identities = members.length > 1 ? members.map((id) => describeAdapter(bed, id)) : [];
    bed.charge(members, { ...fault, evidence: [...evidence, ...identities] }, check);
  } else {
    if (question === 'load' && members.length > 0) bed.faultyLeaves.push(members);
    bed.chargeFabric(
      portsOf(bed, suspect),
      { ...fault, subject: { group, rail } },
      { check, areCleared: question === 'load' },
    );
  }
}

function describeAdapter(bed: Testbed, id: number): string {
  const { device, identity } = bed.port(id).adapter;
  const { guid, pciAddress, firmware, serialNumber } = identity;
  const facts = Object.entries({ GUID: guid, 'PCI address': pciAddress, firmware, 'serial number': serialNumber });
  const known = facts.flatMap(([name, value]) => (value ? `${name} ${value}` : []));
  return `${device}: ${listSome(known) || 'its identity cannot be read'}.`;
}

/** What stood out and was not settled leaves its ports untested. */
export function takeAnswer(bed: Testbed, { suspects, unsettled, notes, leftOut }: Answer, check = bed.check): void {
  const { ledger } = bed.setting;
  for (const suspect of suspects) {
    // A port that does not reach its own rail reaches no other, and has been named for that.
    const members = suspect.members.filter((id) => suspect.question !== 'reach' || bed.isSound(id));
    if (members.length > 0 || suspect.members.length === 0) accuse(bed, { ...suspect, members });
  }
  for (const { what, members } of unsettled) {
    const message = `Neither confirmed as a fault nor cleared: ${what}.`;
    for (const id of members) ledger.mark(bed.port(id).adapter, check, { status: 'untested', note: message });
    if (members.length === 0)
      ledger.add({ subject: {}, code: 'not-settled', status: 'untested', check, message, remedy: null, evidence: [] });
  }
  bed.notes.push(...notes);
  bed.leftOut.push(...leftOut);
}
