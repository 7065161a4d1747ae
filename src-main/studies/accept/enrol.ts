// From a survey of the hosts to the ledger's adapters, and the inventory check of them.
import { groupBy } from '../../../src-shared/common/collections.ts';
import { hostsOf } from '../../../src-shared/common/many-hosts.ts';
import { counted } from '../../../src-shared/common/units.ts';
import type { AcceptanceCheck } from '../../../src-shared/model/acceptance/checks.ts';
import type { Majority } from '../../../src-shared/model/acceptance/majority.ts';
import type {
  Acceptance,
  AcceptanceFinding,
  AcceptedAdapter,
  AdapterIdentity,
} from '../../../src-shared/model/acceptance/record.ts';
import type { GpuKind } from '../../../src-shared/model/hosts/gpus.ts';
import { isSelection } from '../../../src-shared/model/hosts/host-list.ts';
import { type Adapter, TCP_DEVICE } from '../../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { gapProblem } from '../../../src-shared/rdma/topology/left-out.ts';
import { type Topology, topologyOf } from '../../../src-shared/rdma/topology/topology.ts';
import { mainGpus } from '../../hosts/diagnosis/gpus.ts';
import type { Survey } from '../../session/session.ts';
import { type Enrolment, enrol } from '../fabric/members.ts';
import { checkInventory } from './inventory/check-inventory.ts';
import { inventoryLimits } from './inventory/limits.ts';
import type { RailChoice } from './inventory/majority.ts';
import { type DeadLeaf, deadLeaves } from './inventory/whole-rails.ts';
import type { Ledger } from './ledger.ts';
import type { Commands } from './reproduce.ts';

/** A port that can be sent traffic. */
export interface Port {
  adapter: AcceptedAdapter;
  /** Its link's rate, or the one that it is expected to keep to. Undefined where the CPU plays the adapter. */
  linkGbps: number | undefined;
  gpuKind: GpuKind | undefined;
}

export interface Enrolled extends Pick<Enrolment, 'followers' | 'members'> {
  /** By member id. */
  ports: Port[];
}

const NO_PARTNER = 'No other host has a port on its rail to test it with.';

function identityOf(adapter: Adapter | undefined): AdapterIdentity {
  const { guid, serialNumber, pcie, firmware, board: model } = adapter ?? {};
  return { guid, serialNumber, pciAddress: pcie?.address, firmware: firmware || undefined, model };
}

export function findingOf(
  problem: Problem,
  subject: AcceptanceFinding['subject'],
  status: AcceptanceFinding['status'],
): AcceptanceFinding {
  return {
    subject,
    code: problem.code,
    status,
    message: problem.message,
    remedy: problem.remedy ?? null,
    evidence: [],
  };
}

/** The hosts that answered, and the rails on which any of them has a follower. */
export function layoutOf({ hosts }: Survey): { topology: Topology; isChosen: RailChoice } {
  const topology = topologyOf(
    hosts.map(({ host: name, inventory, followers }) => ({ name, inventory, group: followers[0]?.group })),
  );
  const chosen = new Set(
    hosts.flatMap(({ host, followers }) =>
      (topology.hosts.get(host)?.ports ?? [])
        .filter(({ adapter, port, rail }) =>
          followers.some(({ settings: { device, ibPort = port.number } }) =>
            device === undefined ? rail.isCompute : device === adapter.name && ibPort === port.number,
          ),
        )
        .map(({ rail }) => rail),
    ),
  );
  return { topology, isChosen: (rail) => chosen.has(rail) };
}

export class Roll {
  readonly enrolled: Enrolled;
  readonly warnings: Problem[];
  private readonly topology: Topology;
  private readonly isChosen: RailChoice;
  /** Why each adapter that can be sent no traffic cannot. */
  private readonly idle = new Map<AcceptedAdapter, { host: string; problem: Problem | undefined }>();
  private readonly problems: Problem[];
  private readonly deadLeaves: DeadLeaf[];

  /** On this computer, its followers stand in for hosts. Elsewhere, a host is tested only with others. */
  constructor(
    private readonly survey: Survey,
    private readonly ledger: Ledger,
    private readonly commands: Commands,
    isLocal: boolean,
  ) {
    ({ topology: this.topology, isChosen: this.isChosen } = layoutOf(survey));
    this.deadLeaves = deadLeaves(this.topology, this.isChosen);
    const inspected = survey.hosts.flatMap(({ inventory, followers }) =>
      followers.map((follower) => ({ follower, inventory })),
    );
    const found = enrol(inspected);
    const { followers, members } = isLocal || survey.hosts.length > 1 ? found : { followers: [], members: [] };
    const ids = new Map(found.members.map(({ alias }, id) => [alias, id]));
    const refusals = new Map(
      found.problems.flatMap((problem) => hostsOf(problem).map((alias) => [alias, problem] as const)),
    );
    const ports: Port[] = [];
    // Those that can take part come first, since of several followers on one adapter only one stands for it.
    for (const { follower, inventory } of inspected.toSorted(
      (a, b) => +ids.has(b.follower.alias) - +ids.has(a.follower.alias),
    )) {
      const { alias, host, group, settings } = follower;
      const id = ids.get(alias) ?? -1;
      const [choice, { adapters }] = [found.followers[id]?.choice, ledger.host(host, group)];
      const name = choice?.device ?? settings.device;
      if (name === undefined || isSelection(name) || (!members[id] && adapters.some(({ device }) => device === name)))
        continue;
      const fitted = inventory.adapters.find((one) => one.name === name);
      const onHost = this.topology.hosts.get(host);
      const place = onHost?.ports.find(({ adapter, rail }) => adapter === fitted && this.isChosen(rail));
      const rail = (place ?? onHost?.gaps.find(({ idle }) => idle?.adapter.name === name))?.rail.number;
      const ceilingGbps = found.members[id]?.ceilingGbps ?? undefined;
      const adapter = ledger.blank({ device: name, alias, rail, identity: identityOf(fitted), ceilingGbps });
      adapters.push(adapter);
      const gpuKind = inventory.gpus ? mainGpus(inventory.gpus)[0]?.kind : undefined;
      const rateGbps = fitted?.ports.find(({ number }) => number === choice?.ibPort)?.rateGbps;
      if (members[id]) ports[id] = { adapter, linkGbps: ceilingGbps && (choice?.expectedGbps ?? rateGbps), gpuKind };
      else this.idle.set(adapter, { host, problem: refusals.get(alias) });
      refusals.delete(alias);
    }
    this.addGaps();
    const hostOf = new Map(inspected.map(({ follower }) => [follower.alias, follower.host]));
    this.problems = [
      ...[...refusals].map(([alias, problem]) => ({ ...problem, host: hostOf.get(alias) ?? alias })),
      ...found.problems.filter((problem) => hostsOf(problem).length === 0),
    ];
    this.warnings = [...survey.warnings, ...found.warnings];
    this.enrolled = { followers, members, ports };
  }

  /** The ports that the choice of devices leaves out, for the verdict's own line. */
  get leftOut(): string | undefined {
    const rails = this.topology.rails.filter(({ isCompute }) => isCompute);
    const used = new Set(this.ledger.hosts.flatMap(({ adapters }) => adapters.map(({ rail }) => rail)));
    const unused = rails.filter(({ number }) => !used.has(number)).length;
    const parts = [
      unused > 0 && `${unused} of ${counted(rails.length, 'compute rail')}`,
      this.warnings.find(({ code }) => code === 'ports-passed-over')?.values?.leftOut,
    ];
    return parts.filter(Boolean).join(' and ') || undefined;
  }

  /** `majority` is that of the whole delivery, where only some of it is here. Returns the one that was used. */
  checkInventory({ spec, majority: given }: Pick<Acceptance, 'spec' | 'majority'>): Majority | undefined {
    const { ledger, topology, isChosen } = this;
    const adapters = ledger.hosts.flatMap((host) => host.adapters);
    if (adapters.length > 0 && adapters.every(({ device }) => device === TCP_DEVICE)) {
      // What a spec demands of the hardware has then not been shown.
      const status = inventoryLimits(spec, {}).length > 0 ? 'untested' : 'not-applicable';
      for (const one of adapters) ledger.mark(one, 'inventory', { status, note: 'The tcp device uses no adapter.' });
      return undefined;
    }
    const { findings, majority } = checkInventory(topology, spec, { isChosen, majority: given });
    const faulty = new Set(findings.flatMap(({ status, subject }) => (status === 'warn' ? [] : subject.host)));
    // Three sound hosts are a majority, so the command passes once this one is mended.
    const sound = [...topology.hosts.keys()].filter((name) => !faulty.has(name)).slice(0, 3);
    const commandFor = (host: string): string =>
      this.commands.ofCheck('inventory', [], sound.length === 3 ? [host, ...sound] : undefined);
    for (const { expected, measured, ...finding } of findings) {
      const { host = '', rail, device } = finding.subject;
      if (this.deadLeafOver(host, rail)) continue;
      const own = ledger
        .host(host)
        .adapters.filter((one) => (rail === undefined ? (device ?? one.device) === one.device : one.rail === rail));
      const more = {
        expected: expected ?? undefined,
        measured: measured ?? undefined,
        ...(finding.status === 'fail' && { command: commandFor(host) }),
      };
      ledger.add({ ...finding, check: 'inventory', ...more }, own);
    }
    for (const one of adapters) ledger.mark(one, 'inventory', { status: 'pass', note: 'As expected.' });
    return majority;
  }

  /** Before any check, the `first` of which they fail. Their ports are not charged, and not cleared. */
  noteDeadLeaves(first: AcceptanceCheck): void {
    const { ledger, commands } = this;
    for (const leaf of this.deadLeaves) ledger.add({ ...leaf, check: first, command: commands.ofCheck('inventory') });
    for (const [adapter, { host }] of this.idle) {
      const leaf = this.deadLeafOver(host, adapter.rail);
      if (leaf) ledger.markRest(adapter, `Not cleared, and not shown to be the cause: ${leaf.message}`);
    }
  }

  private deadLeafOver(host: string, rail: number | undefined): DeadLeaf | undefined {
    return this.deadLeaves.find(({ subject, involves }) => subject.rail === rail && involves.includes(host));
  }

  /** After the inventory check, which may have said the same. A port that cannot be used fails `first`, the next check. */
  noteUnusable(first: AcceptanceCheck | undefined): void {
    const { ledger, commands } = this;
    const tell = (problem: Problem, subject: AcceptanceFinding['subject'], adapter?: AcceptedAdapter): void => {
      const status = problem.kind === 'device' && subject.host !== undefined ? 'fail' : 'untested';
      const command = commands.of(['doctor'], { hosts: subject.host === undefined ? undefined : [subject.host] });
      const figures = status === 'fail' && { expected: 'a port that can be used', measured: 'none' };
      if (first)
        ledger.add({ ...findingOf(problem, subject, status), check: first, ...figures, command }, adapter && [adapter]);
    };
    const failed = new Set(ledger.findings.flatMap(({ status, subject }) => (status === 'fail' ? subject.host : [])));
    for (const [adapter, { host, problem }] of this.idle) {
      if (problem && adapter.checks.inventory.status !== 'fail' && !this.deadLeafOver(host, adapter.rail))
        tell(problem, { host, device: adapter.device, rail: adapter.rail }, adapter);
      ledger.markRest(adapter, problem ? `It cannot be sent traffic: ${problem.message}` : NO_PARTNER);
    }
    const isExplained = ({ host, code }: Problem): boolean =>
      failed.has(host) ||
      (code === 'port-not-ready' && this.deadLeaves.some(({ involves }) => involves.includes(host ?? '')));
    for (const problem of this.problems) if (!isExplained(problem)) tell(problem, { host: problem.host });
  }

  /** A host that could not be reached is untested: nothing is known against its adapters. */
  noteAbsent(): void {
    const { ledger, commands, survey } = this;
    for (const [host, problems] of groupBy(survey.problems, (problem) => problem.host)) {
      if (host === undefined) continue;
      const [first, ...rest] = problems;
      ledger.add({
        ...findingOf(first, { host, group: ledger.host(host).group }, 'untested'),
        evidence: rest.map(({ message }) => message),
        command: commands.of(['doctor'], { hosts: [host] }),
      });
    }
  }

  /** A rail that a host should be on has a row, so that its absence shows beside the others. */
  private addGaps(): void {
    const railCount = this.topology.rails.length;
    for (const { name: host, gaps, inventory } of this.topology.hosts.values()) {
      const { adapters } = this.ledger.host(host);
      for (const gap of gaps.filter(
        ({ rail }) => this.isChosen(rail) && !adapters.some((one) => one.rail === rail.number),
      )) {
        const { rail, idle } = gap;
        // The name that it would have may have gone to the adapter after it.
        const device = idle?.adapter.name ?? `missing-${rail.number}`;
        const identity = idle
          ? identityOf(inventory.adapters.find(({ name }) => name === device))
          : { pciAddress: rail.ports[0].adapter.pcie?.address };
        const adapter = this.ledger.blank({ device, alias: `${host}/${device}`, rail: rail.number, identity });
        adapters.push(adapter);
        this.idle.set(adapter, { host, problem: gapProblem(host, gap) });
      }
      adapters.sort((a, b) => (a.rail ?? railCount) - (b.rail ?? railCount));
    }
  }
}
