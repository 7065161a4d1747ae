// The `inventory` check: hosts against the spec, and against the majority where it is silent. It sends no traffic.
import { sumOf } from '../../../../src-shared/common/collections.ts';
import { counted } from '../../../../src-shared/common/units.ts';
import {
  describeTally,
  type Majority,
  shownIn,
  type Tally,
  usualIn,
} from '../../../../src-shared/model/acceptance/majority.ts';
import type { AcceptanceFinding, AcceptanceLimit } from '../../../../src-shared/model/acceptance/record.ts';
import type { AcceptanceSpec } from '../../../../src-shared/model/acceptance/spec.ts';
import type { HostFinding } from '../../../../src-shared/model/hosts/diagnosis.ts';
import type { DiagnosisCode, InventoryCode } from '../../../../src-shared/model/problem-codes.ts';
import { pcieGbps } from '../../../../src-shared/rdma/choice/rates.ts';
import { nameOfPort } from '../../../../src-shared/rdma/topology/left-out.ts';
import type { RailPort, Topology, TopologyHost } from '../../../../src-shared/rdma/topology/topology.ts';
import { gapFindings, hostFindings } from '../../../hosts/diagnosis/diagnose.ts';
import { differencesAmong } from '../../../hosts/diagnosis/differences.ts';
import { allItems, type Demand, type Fitted, type Item } from './items.ts';
import { inventoryLimits } from './limits.ts';
import {
  adapterCountOf,
  computeRails,
  fittedOn,
  gpuCountOf,
  majorityOf,
  type RailChoice,
  tallyName,
} from './majority.ts';
import { untestedCards } from './whole-rails.ts';

export interface InventoryOptions {
  /** The rails that are being accepted. By default, the compute rails. */
  isChosen?: RailChoice;
  /** That of the whole delivery, for a retest of a few hosts, which may well be the odd ones. */
  majority?: Majority;
}

interface Standard {
  spec: AcceptanceSpec;
  majority: Majority;
  isChosen: RailChoice;
  hostCount: number;
}

const BY_SPEC = 'the spec';
const BY_MAJORITY = 'the majority';
const COMPARED_SOFTWARE = new Set(['OS', 'kernel', 'GPU driver']);
/** Doctor's other notes are often as intended. */
const NOTES_THAT_COUNT = new Set<DiagnosisCode>(['pcie-degraded', 'small-mtu', 'no-counters']);
/** Doctor's findings that say more of the same fault. */
const explains: Partial<Record<DiagnosisCode, InventoryCode>> = {
  'pcie-limits-link': 'wrong-pcie-link',
  'pcie-degraded': 'wrong-pcie-link',
  'bond-member-down': 'wrong-link-rate',
  'small-mtu': 'wrong-mtu',
};

type Said = Omit<AcceptanceFinding, 'subject'>;

function noMajority(what: string, field: string, measured: string, tally: Tally | undefined): Said {
  return {
    code: 'no-majority',
    status: 'untested',
    message: `${what} is ${measured}, and there is no majority to hold it to.`,
    remedy: `State ${field} in a spec.`,
    evidence: [`Found: ${describeTally(tally)}.`],
    measured,
  };
}

function unreadable(what: string, expected: string, why = 'the host does not show it'): Said {
  return {
    code: 'value-unreadable',
    status: 'untested',
    message: `${what} could not be checked: ${why}.`,
    remedy: "Check it with the vendor's tools.",
    evidence: [],
    expected,
  };
}

function demandOf(item: Item, usual: string): Demand {
  const isMetBy = (fitted: Fitted): boolean | undefined => {
    const value = item.valueOf(fitted);
    return value === undefined ? undefined : value === usual;
  };
  return item.atLeast?.(usual) ?? { expected: usual, isMetBy };
}

function judgeItem(name: string, item: Item, fitted: Fitted, { spec, majority }: Standard): Said | undefined {
  const what = `${nameOfPort(fitted)}'s ${item.title}`;
  const measured = item.valueOf(fitted);
  const tally = majority[tallyName(name, item, fitted)];
  const [stated, usual] = [item.bySpec(spec), usualIn(tally)];
  const demand = stated ?? (usual === undefined ? undefined : demandOf(item, usual));
  if (!demand) return measured !== undefined && tally ? noMajority(what, item.field, measured, tally) : undefined;
  const isMet = demand.isMetBy(fitted);
  if (isMet) return undefined;
  const source = stated ? BY_SPEC : BY_MAJORITY;
  const expected = `${item.title} ${demand.expected} (${source})`;
  if (isMet === undefined) {
    const count = (all: Tally = []): number => sumOf(all, (one) => one.count);
    // Where most do not show it, there is nothing to expect.
    if (!stated && 2 * count(shownIn(tally)) <= count(tally)) return undefined;
    return unreadable(what, expected, item.whyAbsent?.(fitted) ?? (measured && `the host shows only ${measured}`));
  }
  return {
    code: item.code,
    status: 'fail',
    message: `${what} is ${measured}, where ${source} has ${demand.expected}.`,
    remedy: item.remedy,
    evidence: stated ? [] : [`Found among the adapters: ${describeTally(tally)}.`],
    expected,
    measured: `${item.title} ${measured}`,
  };
}

interface Count {
  noun: string;
  field: string;
  code: InventoryCode;
  count: number | undefined;
  stated: number | undefined;
  tally: Tally | undefined;
  evidence: string[];
}

function judgeCount({ noun, field, code, count, stated, tally, evidence }: Count): Said | undefined {
  const what = `its number of ${noun}s`;
  const usual = usualIn(tally);
  const wanted = stated ?? (usual === undefined ? undefined : Number(usual));
  if (wanted === undefined) return count === undefined ? undefined : noMajority(what, field, String(count), tally);
  const source = stated === undefined ? BY_MAJORITY : BY_SPEC;
  const expected = `${counted(wanted, noun)} (${source})`;
  if (count === undefined) return unreadable(what, expected);
  if (count === wanted) return undefined;
  return {
    code,
    status: count < wanted ? 'fail' : 'warn',
    message: `has ${counted(count, noun)}, where ${source} has ${wanted}.`,
    remedy: count < wanted ? `Look for the missing ${noun}s in lspci and dmesg.` : null,
    evidence,
    expected,
    measured: counted(count, noun),
  };
}

function countFindings(host: TopologyHost, missing: number, { spec, majority, isChosen }: Standard): Said[] {
  const adapters = judgeCount({
    noun: 'compute adapter',
    field: 'adapters_per_host',
    code: 'wrong-adapter-count',
    // Those that are missing from a rail have findings of their own, if that rail was chosen.
    count: adapterCountOf(host, isChosen) + missing,
    stated: spec.adaptersPerHost,
    tally: majority.adaptersPerHost,
    evidence: host.idle.filter(({ fault }) => fault.code !== 'nvlink-port').map(({ fault }) => fault.message),
  });
  const gpus = judgeCount({
    noun: 'GPU',
    field: 'gpus_per_host',
    code: 'wrong-gpu-count',
    count: gpuCountOf(host),
    stated: spec.gpusPerHost,
    tally: majority.gpusPerHost,
    evidence: host.inventory.gpus
      ? [`Found: ${host.inventory.gpus.devices.map((gpu) => gpu.address).join(', ')}.`]
      : [],
  });
  // A host with the usual number and a gap has a port on the wrong network, and no adapter too many.
  return [missing > 0 && adapters?.status === 'warn' ? undefined : adapters, gpus].filter((one) => one !== undefined);
}

/** Doctor only warns. Hardware that runs below what it can do fails, even if all of it does. */
function failsOwnCeiling({ code }: HostFinding, { adapter: { pcie } }: RailPort, spec: AcceptanceSpec): boolean {
  if (code === 'bond-member-down' || code === 'gpu-link-narrow') return true;
  if (code !== 'pcie-limits-link' || !pcie || spec.pcie) return false;
  return pcieGbps(pcie.bridge ?? pcie.current) < pcieGbps(pcie.max ?? pcie.current);
}

function withDoctors(
  found: AcceptanceFinding[],
  host: TopologyHost,
  { spec, isChosen }: Standard,
): AcceptanceFinding[] {
  const all = [...found];
  for (const note of hostFindings(host)) {
    const { subject, code, message, remedy, severity } = note;
    const own = host.ports.find(({ rail }) => rail.number === subject.rail);
    const isGap = host.gaps.some(({ idle }) => idle && idle.adapter.name === subject.device);
    if (isGap || (own && !isChosen(own.rail))) continue;
    const same = found.find((one) => one.code === explains[code] && one.subject.rail === subject.rail);
    const fails = own ? failsOwnCeiling(note, own, spec) : code === 'no-adapter';
    if (same) same.evidence.push(message);
    else if (fails || severity === 'warning' || NOTES_THAT_COUNT.has(code)) {
      const status = fails ? 'fail' : 'warn';
      const expected = fails && own ? 'every link at its full speed and width (its own ceiling)' : undefined;
      all.push({ subject, code, status, message, remedy, evidence: [], expected, measured: expected && message });
    }
  }
  return all;
}

function checkHost(host: TopologyHost, standard: Standard): AcceptanceFinding[] {
  const { isChosen, hostCount, majority, spec } = standard;
  const place = { host: host.name, group: host.group };
  const wanted = spec.adaptersPerHost ?? Number(usualIn(majority.adaptersPerHost) ?? 0);
  const isShort = adapterCountOf(host, isChosen) < wanted;
  // A rail that only half of the hosts have may be the others' extra one.
  const gaps = host.gaps.filter(
    ({ rail, idle }) => (rail.isCompute || isChosen(rail)) && (idle || isShort || 2 * rail.ports.length > hostCount),
  );
  const chosenGaps = gaps.filter(({ rail }) => isChosen(rail));
  const ofGaps = gapFindings({ ...host, gaps: chosenGaps }, hostCount).map((finding, index) => ({
    ...finding,
    expected: `an active port on rail ${finding.subject.rail}`,
    measured: chosenGaps[index]?.idle?.why ?? 'no adapter',
  }));
  const ofCounts = countFindings(host, gaps.filter(({ idle }) => !idle).length, standard);
  const ofAdapters = fittedOn(host, isChosen).flatMap((fitted) =>
    allItems.flatMap(([name, item]) => {
      const said = judgeItem(name, item, fitted, standard);
      return said ? { subject: { ...place, device: fitted.adapter.name, rail: fitted.rail.number }, ...said } : [];
    }),
  );
  const ofCards = spec.adaptersPerHost === undefined ? untestedCards(host, isChosen) : [];
  return withDoctors(
    [...ofGaps, ...ofCounts.map((said) => ({ subject: place, ...said })), ...ofCards, ...ofAdapters],
    host,
    standard,
  );
}

function softwareWarnings({ hosts }: Topology): AcceptanceFinding[] {
  const compared = [...hosts.values()].map(({ name, inventory }) => ({ host: name, inventory, renamed: [] }));
  return differencesAmong(compared)
    .filter(({ property }) => COMPARED_SOFTWARE.has(property))
    .flatMap(({ property, groups }) =>
      groups
        .filter(({ odd }) => odd)
        .flatMap(({ value, hosts: names }) =>
          names.map(
            (host): AcceptanceFinding => ({
              subject: { host, group: hosts.get(host)?.group },
              code: 'software-differs',
              status: 'warn',
              message: `its ${property} is ${value}, where the commonest is ${groups[0]?.value}.`,
              remedy: null,
              evidence: [],
              expected: groups[0]?.value,
              measured: value,
            }),
          ),
        ),
    );
}

/**
 * A finding with a rail is about that host's adapter on that rail, and one without is about the whole host. An adapter
 * passes if none that fails or is untested is about it. A retest needs `majority` again.
 */
export function checkInventory(
  topology: Topology,
  spec: AcceptanceSpec,
  { isChosen = computeRails, majority = majorityOf(topology, isChosen) }: InventoryOptions = {},
): { findings: AcceptanceFinding[]; limits: AcceptanceLimit[]; majority: Majority } {
  const standard = { spec, majority, isChosen, hostCount: topology.hosts.size };
  const findings = [
    ...[...topology.hosts.values()].flatMap((host) => checkHost(host, standard)),
    ...softwareWarnings(topology),
  ];
  return {
    findings: findings.map((finding) => ({ ...finding, check: 'inventory' })),
    limits: inventoryLimits(spec, majority),
    majority,
  };
}
