import { groupBy } from '../../../src-shared/common/collections.ts';
import { hostsOf, mergeProblems } from '../../../src-shared/common/many-hosts.ts';
import { isAbsence } from '../../../src-shared/model/absent-hosts.ts';
import type { Finding } from '../../../src-shared/model/finding.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import type {
  Diagnosis,
  HostFinding,
  HostNote,
  PortPlace,
  RailSummary,
} from '../../../src-shared/model/hosts/diagnosis.ts';
import type { FabricChoice, Inventory } from '../../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import type { Member } from '../../../src-shared/rdma/choice/candidates.ts';
import { chooseFabric } from '../../../src-shared/rdma/choice/choose-fabric.ts';
import { tellsFault } from '../../../src-shared/rdma/choice/faults.ts';
import { gapFault, gapProblem, whyNotCompute } from '../../../src-shared/rdma/topology/left-out.ts';
import { type Rail, type TopologyHost, topologyOf } from '../../../src-shared/rdma/topology/topology.ts';
import type { FollowerSpec } from '../launcher.ts';
import { differencesAmong, withUsualNames } from './differences.ts';
import { findingsFor } from './findings.ts';
import { gpuFindings } from './gpus.ts';
import { groupWarnings } from './preflight.ts';

export interface InspectedHost {
  host: string;
  inventory: Inventory;
  followers: readonly Pick<FollowerSpec, 'alias' | 'settings' | 'group'>[];
}

/** What came of reaching the hosts. The problems are of those that were not inspected. */
type Reaching = Pick<Diagnosis, 'problems' | 'warnings'>;

/** A host's followers with equal settings get equal choices, so one stands for all. */
function membersOf({ host, inventory, followers }: InspectedHost): (Member & { host: string })[] {
  const alike = [...groupBy(followers, ({ settings }) => JSON.stringify(settings)).values()];
  return alike.map(([{ alias, settings }]) => ({
    alias: alike.length === 1 ? host : alias,
    host,
    settings,
    inventory,
  }));
}

function subjectOn({ name, group, ports }: TopologyHost, device?: string, ibPort?: number): Finding['subject'] {
  const own = ports.find(({ adapter, port }) => adapter.name === device && (ibPort ?? port.number) === port.number);
  return { host: name, device, group, rail: own?.rail.number };
}

export function hostFindings(host: TopologyHost): HostFinding[] {
  // Nothing is expected of them, so their narrow PCIe link, or their being down, is no fault.
  const forNvlink = new Set(host.idle.flatMap(({ fault }) => (fault.code === 'nvlink-port' ? [fault.device] : [])));
  const computing = new Set(host.ports.flatMap(({ adapter, rail }) => (rail.isCompute ? adapter.name : [])));
  return [...findingsFor(host.inventory), ...gpuFindings(host.inventory, [...computing])]
    .filter(({ device }) => !forNvlink.has(device))
    .map(({ device, ...note }) => ({
      subject: subjectOn(host, device, note.ibPort),
      status: 'warn',
      ...note,
      evidence: [],
    }));
}

function noteOf({ subject: { device }, code, severity, message, remedy, ibPort }: HostFinding): HostNote {
  return { code, severity, message, remedy, device, ibPort };
}

export function gapFindings(host: TopologyHost, hostCount: number): Finding[] {
  return host.gaps.map((gap) => {
    const { code, device, message, remedy } = gapFault(gap);
    const subject = { ...subjectOn(host, device), rail: gap.rail.number };
    const evidence = [`${gap.rail.ports.length} of ${hostCount} hosts have a port on this rail.`];
    return { subject, code, status: 'fail', message, remedy, evidence };
  });
}

function placesOn({ ports, idle }: TopologyHost): PortPlace[] {
  return [...ports, ...idle].map((one) => ({
    device: one.adapter.name,
    ibPort: one.port?.number ?? null,
    ...('why' in one
      ? { rail: null, passedOver: one.why }
      : { rail: one.rail.number, passedOver: one.rail.isCompute ? null : whyNotCompute(one) }),
  }));
}

function summaryOf({ number, isCompute, linkLayer, rateGbps, ports }: Rail): RailSummary {
  const subnets = [...new Set(ports.flatMap((port) => port.subnets))];
  return { number, isCompute, linkLayer, rateGbps: rateGbps ?? null, subnets };
}

/** Judges hosts from their inventories alone. */
export function diagnose(
  inspected: readonly InspectedHost[],
  reaching: Reaching = { problems: [], warnings: [] },
): Diagnosis {
  const topology = topologyOf(
    inspected.map(({ host, inventory, followers }) => ({ name: host, group: followers[0]?.group, inventory })),
  );
  const members = inspected.flatMap(membersOf);
  const choice = chooseFabric(members, topology);
  const followers = members.map((member, index) => ({ ...member, choice: choice.choices[index] ?? null }));
  const chosen = followers.filter((one): one is typeof one & { choice: FabricChoice } => one.choice !== null);
  // What the launcher says of the ports that it left out is said here of all ports, whatever the device.
  const warnings = [
    ...reaching.warnings.filter(({ code }) => code !== 'rail-missing' && code !== 'ports-passed-over'),
    // The rails are shown with their subnets.
    ...choice.warnings.filter(({ code }) => code !== 'rails-in-separate-subnets'),
    ...groupWarnings(chosen),
  ];

  const byAlias = new Map(followers.map((follower) => [follower.alias, follower]));
  const spread = (problems: readonly Problem[], status: Finding['status']): { problem: Problem; finding: Finding }[] =>
    problems.flatMap((problem) => {
      const { code, message, remedy = null } = problem;
      return (problem.host === undefined ? [undefined] : hostsOf(problem)).map((name) => {
        const follower = byAlias.get(name ?? '');
        const host = topology.hosts.get(follower?.host ?? name ?? '');
        const subject = host ? subjectOn(host, follower?.choice?.device, follower?.choice?.ibPort) : { host: name };
        return { problem, finding: { subject, code, status, message, remedy, evidence: [] } };
      });
    });
  const told = [
    ...spread(reaching.problems, 'untested'),
    ...spread(choice.problems, 'fail'),
    ...spread(warnings.filter(isAbsence), 'untested'),
    ...spread(
      warnings.filter((warning) => !isAbsence(warning)),
      'warn',
    ),
  ];
  const toldOn = groupBy(told, ({ finding }) => finding.subject.host);
  const followersOn = groupBy(followers, ({ host }) => host);

  const hosts = [...topology.hosts.values()].map((host) => {
    const said = (toldOn.get(host.name) ?? []).map(({ problem }) => problem);
    const refusals = said.filter((problem) => choice.problems.includes(problem));
    // A host that cannot run at all has had its cause told.
    const isRefused = followersOn.get(host.name)?.every((follower) => !follower.choice) && refusals.length > 0;
    const gaps = host.gaps.filter(
      ({ idle }) =>
        !(isRefused && !host.ports.some(({ rail }) => rail.isCompute)) &&
        !(idle && refusals.some((problem) => tellsFault(problem, idle.fault))),
    );
    const gapWarnings = gaps.map((gap) => gapProblem(host.name, gap));
    const own = hostFindings(host);
    const untold = own.filter((one) => ![...said, ...gapWarnings].some((problem) => tellsFault(problem, noteOf(one))));
    const findings = [...gapFindings({ ...host, gaps }, inspected.length), ...untold];
    const isSound =
      said.length + gaps.length === 0 &&
      own.every(({ severity }) => severity === 'note') &&
      followersOn.get(host.name)?.every((follower) => follower.choice);
    const message = 'shows nothing that would hinder a run. No traffic was sent.';
    if (isSound)
      findings.push({
        subject: subjectOn(host),
        code: 'host-ready',
        status: 'pass',
        message,
        remedy: null,
        evidence: [],
      });
    return { host, own, findings, gapWarnings };
  });

  return {
    ...formats.diagnosis,
    hosts: hosts.map(({ host, own }) => ({
      host: host.name,
      group: host.group ?? null,
      inventory: host.inventory,
      ports: placesOn(host),
      missingRails: host.gaps.map(({ rail }) => rail.number),
      findings: own.map(noteOf),
      followers: (followersOn.get(host.name) ?? []).map((one) => ({ alias: one.alias, choice: one.choice })),
    })),
    rails: topology.rails.map(summaryOf),
    differences: differencesAmong(
      hosts.map(({ host }) => ({ host: host.name, inventory: host.inventory, renamed: withUsualNames(host) })),
    ),
    problems: [...reaching.problems, ...choice.problems],
    warnings: [...mergeProblems(hosts.flatMap(({ gapWarnings }) => gapWarnings)), ...warnings],
    findings: [...told.map(({ finding }) => finding), ...hosts.flatMap(({ findings }) => findings)],
  };
}
