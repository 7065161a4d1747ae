// Finds the ports of different hosts that are cabled alike: by subnet, then by PCI address.

import { groupBy } from '../../common/collections.ts';
import type { HostPort, IdlePort, SortedHost } from './ports.ts';

/** The ports of one rail, and all that is known of them so far. */
export class Line {
  readonly ports: [HostPort, ...HostPort[]];
  private readonly subnets = new Set<string>();
  private readonly slots = new Set<string | undefined>();
  private readonly names = new Set<string>();

  constructor(readonly first: HostPort) {
    this.ports = [first];
    this.learn(first);
  }

  add(one: HostPort): void {
    this.ports.push(one);
    this.learn(one);
  }

  private learn(one: HostPort): void {
    for (const subnet of one.subnets) this.subnets.add(subnet);
    this.slots.add(one.adapter.pcie?.address);
    this.names.add(one.adapter.name);
  }

  hasSubnetOf({ subnets }: HostPort): boolean {
    return subnets.some((subnet) => this.subnets.has(subnet));
  }

  hasNameOf({ adapter, port }: HostPort | IdlePort): boolean {
    return this.names.has(adapter.name) && (!port || port.number === this.first.port.number);
  }

  /** A software adapter has no PCI address, and nothing renumbers it. */
  hasSlotOf(one: HostPort | IdlePort): boolean {
    const { adapter, port } = one;
    if (!adapter.pcie) return (!port || this.slots.has(undefined)) && this.hasNameOf(one);
    return this.slots.has(adapter.pcie.address) && (!port || port.number === this.first.port.number);
  }
}

type Fits = (one: HostPort, line: Line) => boolean;

/** In the order in which they are tried. */
function rulesFor({ ports, idle }: SortedHost, lines: readonly Line[]): Fits[] {
  const bySubnet: Fits = (one, line) => line.hasSubnetOf(one);
  const byName: Fits = (one, line) => line.hasNameOf(one);
  const bySlot: Fits = (one, line) => line.hasSlotOf(one);
  const byRate: Fits = (one, line) => one.port.rateGbps === line.first.port.rateGbps;
  // The host's own port for this rail is down, and another must not stand in for it.
  const isVacant: Fits = (_one, line) => !idle.some((other) => line.hasSlotOf(other));
  const isAloneInSubnet: Fits = (one, line) =>
    bySubnet(one, line) && !ports.some((other) => other !== one && bySubnet(other, line));
  // A server of another build may reuse some addresses for other slots. It lacks nothing, so nothing is renumbered.
  const isOtherBuild = (): boolean =>
    ports.length === lines.length &&
    ports.every((one) => lines.some((line) => byName(one, line) && byRate(one, line))) &&
    lines.some((line) => isVacant(line.first, line) && !ports.some((one) => bySlot(one, line)));
  const byPlace = isOtherBuild() ? byName : bySlot;
  const all =
    (...rules: Fits[]): Fits =>
    (one, line) =>
      rules.every((fits) => fits(one, line));
  return [
    all(byPlace, bySubnet),
    // Separate InfiniBand fabrics can look like one subnet.
    all(isAloneInSubnet, (one, line) => one.port.linkLayer === 'ethernet' || isVacant(one, line)),
    byPlace,
    // What is left is in slots that no other host uses.
    all(bySubnet, byName, isVacant),
    all(bySubnet, isVacant),
    all(byRate, byName, isVacant),
    all(byRate, isVacant),
    all(() => ports.length === 1 && lines.length === 1, isVacant),
  ];
}

function addHost(host: SortedHost, lines: Line[]): void {
  const [unplaced, open] = [new Set(host.ports), new Set(lines)];
  const placed: [HostPort, Line][] = [];
  for (const fits of rulesFor(host, lines)) {
    for (const one of unplaced) {
      for (const line of open) {
        if (line.first.port.linkLayer !== one.port.linkLayer || !fits(one, line)) continue;
        placed.push([one, line]);
        unplaced.delete(one);
        open.delete(line);
        break;
      }
    }
  }
  for (const [one, line] of placed) line.add(one);
  lines.push(...[...unplaced].map((one) => new Line(one)));
}

/** Each has at most one port of a host. The commonest build of host goes first, so that it sets the pattern. */
export function lineUp(hosts: readonly SortedHost[]): Line[] {
  const buildOf = ({ ports }: SortedHost): string =>
    ports.map(({ adapter, port }) => `${adapter.name} ${adapter.pcie?.address} ${port.number}`).join();
  const builds = [...groupBy(hosts, buildOf).values()].sort(
    (a, b) => b.length - a.length || b[0].ports.length - a[0].ports.length,
  );
  const lines: Line[] = [];
  for (const host of builds.flat()) addHost(host, lines);
  return lines;
}
