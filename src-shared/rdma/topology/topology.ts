// Hosts, their ports, and the rails and groups that those form. Doctor, runs and checks all go by it.

import { bestOf, groupBy, sumOf } from '../../common/collections.ts';
import { byName } from '../../common/many-hosts.ts';
import { formatGbps } from '../../common/units.ts';
import type { Port } from '../../model/hosts/inventory.ts';
import { type Line, lineUp } from './line-up.ts';
import { type HostPort, type IdlePort, type ListedHost, type SortedHost, sortPorts } from './ports.ts';

/** Ports that are meant to reach each other, at most one on each host. */
export interface Rail {
  /** From 0, the compute rails first. */
  number: number;
  /** It is among the like rails that together carry most. The others are for storage, or the front end. */
  isCompute: boolean;
  linkLayer: Port['linkLayer'];
  /** What most of its ports run at. */
  rateGbps: number | undefined;
  /** The first is on a host of the commonest build. */
  ports: [HostPort, ...HostPort[]];
}

export interface RailPort extends HostPort {
  rail: Rail;
}

/** A rail that a host should be on, and is not. */
export interface Gap {
  rail: Rail;
  /** What the host has in that slot. Undefined if it has nothing there. */
  idle: IdlePort | undefined;
}

export interface TopologyHost extends SortedHost {
  /** By their adapters' names. */
  ports: RailPort[];
  gaps: Gap[];
}

export interface Topology {
  /** By name, in the order given. */
  hosts: Map<string, TopologyHost>;
  rails: Rail[];
  /** The hosts of each rack or leaf that the host list names. */
  groups: Map<string, TopologyHost[]>;
}

/** "400 Gb/s InfiniBand". */
export function describeKind({ linkLayer, rateGbps }: Pick<Port, 'linkLayer' | 'rateGbps'>): string {
  const layer = linkLayer === 'infiniband' ? 'InfiniBand' : 'Ethernet';
  return rateGbps === undefined ? layer : `${formatGbps(rateGbps)} ${layer}`;
}

export function modelOf({ adapter }: Pick<IdlePort, 'adapter'>): string {
  return `${adapter.driver} ${adapter.board}`;
}

function usualRate({ ports }: Line): number | undefined {
  return bestOf(
    groupBy(ports, ({ port }) => port.rateGbps),
    ([rateGbps = 0, same]) => [same.length, rateGbps],
  )?.[0];
}

function idleOn(line: Line, { idle }: SortedHost): IdlePort | undefined {
  const inSlot = idle.filter((one) => line.hasSlotOf(one));
  return inSlot.find((one) => line.hasNameOf(one)) ?? inSlot[0];
}

/** Rails are alike if they have one link layer, rate and model of adapter. */
function computeLines(lines: readonly Line[], hosts: readonly SortedHost[]): Set<Line> {
  const described = lines.map((line) => {
    const models = [...groupBy(line.ports, modelOf)].filter(([, same], _, all) =>
      all.every(([, other]) => other.length <= same.length),
    );
    const { linkLayer } = line.first.port;
    return { line, linkLayer, rateGbps: usualRate(line), models: models.map(([model]) => model) };
  });
  const kinds = groupBy(
    described.flatMap((one) => one.models.map((model) => ({ ...one, model }))),
    ({ linkLayer, rateGbps, model }) => `${linkLayer} ${rateGbps} ${model}`,
  );
  const best = bestOf(kinds.values(), (kind) => {
    const [{ linkLayer, rateGbps = 0 }] = kind;
    const on = new Set(kind.flatMap(({ line }) => line.ports.map(({ host }) => host)));
    const fitted = hosts.filter((host) => on.has(host.name) || kind.some(({ line }) => idleOn(line, host)));
    const portCount = sumOf(kind, ({ line }) => line.ports.length);
    return [
      Number(2 * fitted.length > hosts.length),
      portCount * rateGbps,
      rateGbps,
      portCount,
      Number(linkLayer === 'infiniband'),
    ];
  });
  return new Set(best?.map(({ line }) => line));
}

/** By subnet where each has its own, and otherwise by their adapters' usual names. */
function inOrder(lines: readonly Line[]): Line[] {
  const subnetOf = ({ first, ports }: Line): string | undefined =>
    first.subnets.find((subnet) => ports.every(({ subnets }) => subnets.includes(subnet)));
  const subnets = new Map(lines.map((line) => [line, subnetOf(line)]));
  const areApart = new Set([...subnets.values(), undefined]).size > lines.length;
  const keyOf = (line: Line): string =>
    (areApart && subnets.get(line)) || `${line.first.adapter.name} ${line.first.port.number}`;
  return lines.toSorted((a, b) => byName(keyOf(a), keyOf(b)));
}

export function topologyOf(listed: readonly ListedHost[]): Topology {
  const sorted = sortPorts(listed);
  const lines = lineUp(sorted);
  const compute = computeLines(lines, sorted);
  const rails = [...inOrder([...compute]), ...inOrder(lines.filter((line) => !compute.has(line)))].map(
    (line, number) => {
      const { ports, first } = line;
      const rail = { number, isCompute: compute.has(line), linkLayer: first.port.linkLayer, ports };
      return { line, rail: { ...rail, rateGbps: usualRate(line) } };
    },
  );
  const portsOn = groupBy(
    rails.flatMap(({ rail }) => rail.ports.map((one): RailPort => ({ ...one, rail }))),
    ({ host }) => host,
  );
  const hosts = sorted.map((host): TopologyHost => {
    const ports = (portsOn.get(host.name) ?? []).toSorted(
      (a, b) => byName(a.adapter.name, b.adapter.name) || a.port.number - b.port.number,
    );
    const own = new Set(ports.map(({ rail }) => rail));
    const gaps = rails.flatMap(({ line, rail }): Gap[] => {
      if (own.has(rail)) return [];
      const idle = idleOn(line, host);
      const lead = 2 * rail.ports.length - sorted.length;
      const isExpected = lead > 0 || (rail.isCompute && (lead === 0 || idle)) || (lead === 0 && idle);
      return isExpected ? [{ rail, idle }] : [];
    });
    return { ...host, ports, gaps };
  });
  const grouped = hosts.flatMap((host) => (host.group === undefined ? [] : [{ group: host.group, host }]));
  return {
    hosts: new Map(hosts.map((host) => [host.name, host])),
    rails: rails.map(({ rail }) => rail),
    groups: new Map(
      [...groupBy(grouped, ({ group }) => group)].map(([group, same]) => [group, same.map(({ host }) => host)]),
    ),
  };
}
