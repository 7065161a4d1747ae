// Which adapters `all`, `rails`, a list, a range or an exclusion stands for on each host. Pure.

import { groupBy } from '../../src-shared/common/collections.ts';
import { byName, listSome, mergeProblems } from '../../src-shared/common/many-hosts.ts';
import { ALL_DEVICES } from '../../src-shared/model/hosts/host-list.ts';
import type { FabricSettings } from '../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { PassedOver } from '../../src-shared/rdma/topology/left-out.ts';
import {
  countPorts,
  describePassedOver,
  gapProblem,
  nameOfPort,
  whyNotCompute,
} from '../../src-shared/rdma/topology/left-out.ts';
import type { IdlePort } from '../../src-shared/rdma/topology/ports.ts';
import type { Gap, Topology, TopologyHost } from '../../src-shared/rdma/topology/topology.ts';
import { modelOf } from '../../src-shared/rdma/topology/topology.ts';
import { deviceSelection } from './field-values.ts';

export interface SelectedAdapters {
  host: string;
  /** In the order of the followers. */
  adapters: string[];
  /** The rails that were asked for, and that the host is not on. */
  gaps: Gap[];
  /** `wasAskedFor` where the user would take it for tested. */
  passedOver: (PassedOver & { wasAskedFor: boolean })[];
  /** Names that were to be left out, and that no adapter of the host has. */
  unknownExclusions: string[];
}

function selectOn(host: TopologyHost, settings: FabricSettings, computeModels: ReadonlySet<string>): SelectedAdapters {
  const { names, takes, excluded } = deviceSelection(settings.device ?? ALL_DEVICES);
  const isAllowed = ({ adapter, port }: Pick<IdlePort, 'adapter' | 'port'>): boolean =>
    !excluded.includes(adapter.name) && (!port || (settings.ibPort ?? port.number) === port.number);
  const known = new Set([...host.ports, ...host.idle].map(({ adapter }) => adapter.name));
  const about = { host: host.name, unknownExclusions: excluded.filter((name) => !known.has(name)) };
  // A named adapter gets its follower whatever its state, and the choice of ports then says what is wrong with it.
  if (!takes) return { ...about, adapters: names.filter((name) => !excluded.includes(name)), gaps: [], passedOver: [] };

  const isWanted = ({ rail }: Pick<Gap, 'rail'>): boolean => takes === ALL_DEVICES || rail.isCompute;
  const allowed = host.ports.filter(isAllowed);
  const byRail = allowed.filter(isWanted).sort((a, b) => a.rail.number - b.rail.number);
  const taken = [...groupBy(byRail, ({ adapter }) => adapter.name).values()].map(([first]) => first);
  const gaps = host.gaps.filter((gap) => isWanted(gap) && isAllowed(gap.idle ?? gap.rail.ports[0]));
  const unused = allowed
    .filter((one) => !taken.includes(one))
    .map((one) => ({
      one,
      why: isWanted(one) ? 'an adapter takes part with one port' : whyNotCompute(one),
      wasAskedFor: isWanted(one),
    }));
  const idle = host.idle
    .filter((one) => isAllowed(one) && !gaps.some((gap) => gap.idle === one))
    .map((one) => {
      const isActive = one.fault.code === 'link-local-only' || one.fault.code === 'adapter-unusable';
      const isForOthers = one.fault.code === 'nvlink-port' || one.fault.code === 'other-namespace';
      const isLikeCompute = !isForOthers && computeModels.has(modelOf(one));
      return { one, why: one.why, wasAskedFor: isLikeCompute || (isActive && takes === ALL_DEVICES) };
    });
  return {
    ...about,
    adapters: taken.map(({ adapter }) => adapter.name).sort(byName),
    gaps,
    passedOver: [...unused, ...idle].map(({ one, ...rest }) => ({ host: host.name, name: nameOfPort(one), ...rest })),
  };
}

/** `settingsOf` gives each host's settings, whose device is a selection. */
export function selectAdapters(
  { hosts, rails }: Topology,
  settingsOf: (host: string) => FabricSettings,
): Map<string, SelectedAdapters> {
  const computeModels = new Set(rails.flatMap(({ isCompute, ports }) => (isCompute ? modelOf(ports[0]) : [])));
  return new Map([...hosts].map(([name, host]) => [name, selectOn(host, settingsOf(name), computeModels)]));
}

function passedOverWarning(selected: readonly SelectedAdapters[]): Problem[] {
  const ports = selected.flatMap(({ passedOver }) => passedOver);
  if (ports.length === 0) return [];
  const askedFor = ports.filter(({ wasAskedFor }) => wasAskedFor);
  const message = `Passed over: ${describePassedOver(ports, selected.length)}.`;
  const values = askedFor.length > 0 ? { leftOut: countPorts(askedFor) } : undefined;
  return [{ kind: 'measurement', code: 'ports-passed-over', message, values }];
}

/** What the user should know of the ports that get no follower. A host with none at all is refused later. */
export function selectionWarnings(selected: readonly SelectedAdapters[]): Problem[] {
  const used = selected.filter(({ adapters }) => adapters.length > 0);
  const gaps = used.flatMap(({ host, gaps: own }) => own.map((gap) => gapProblem(host, gap)));
  const leftOut = countPorts(used.flatMap(({ host, gaps: own }) => own.map(() => ({ host }))));
  const typos = (used[0]?.unknownExclusions ?? []).filter((name) =>
    used.every(({ unknownExclusions }) => unknownExclusions.includes(name)),
  );
  const typo: Problem = {
    kind: 'input',
    code: 'unknown-exclusion',
    message: `No host has an adapter ${listSome(typos)} to leave out.`,
  };
  return [
    ...mergeProblems(gaps).map((problem) => ({ ...problem, values: { ...problem.values, leftOut } })),
    ...passedOverWarning(used),
    ...(typos.length > 0 ? [typo] : []),
  ];
}
