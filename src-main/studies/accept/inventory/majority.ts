// What most hosts and adapters have, which stands in for whatever a spec leaves out.
import { groupBy } from '../../../../src-shared/common/collections.ts';
import type { Majority, Tally } from '../../../../src-shared/model/acceptance/majority.ts';
import type { Rail, RailPort, Topology, TopologyHost } from '../../../../src-shared/rdma/topology/topology.ts';
import { mainGpus } from '../../../hosts/diagnosis/gpus.ts';
import { allItems, type Fitted, type Item } from './items.ts';

export type RailChoice = (rail: Rail) => boolean;

export const computeRails: RailChoice = ({ isCompute }) => isCompute;

export function fittedOn({ ports, inventory }: TopologyHost, isChosen: RailChoice): (RailPort & Fitted)[] {
  return ports.filter(({ rail }) => isChosen(rail)).map((port) => ({ ...port, inventory }));
}

/** An adapter whose port is down is still there. Choosing a few rails does not make the others missing. */
export function adapterCountOf({ ports, gaps }: TopologyHost, isChosen: RailChoice): number {
  return [...ports, ...gaps.filter(({ idle }) => idle)].filter(({ rail }) => rail.isCompute || isChosen(rail)).length;
}

export function gpuCountOf({ inventory: { gpus } }: TopologyHost): number | undefined {
  return gpus === undefined ? undefined : gpus ? mainGpus(gpus).length : 0;
}

export function tallyName(name: string, item: Item, fitted: Fitted): string {
  const kind = item.kindOf?.(fitted);
  return kind === undefined ? name : `${name} of ${kind}`;
}

function tallyOf(values: readonly (string | number | undefined)[]): Tally {
  const counts = [...groupBy(values, (value) => value)].map(([value, same]) => ({
    value: value === undefined ? null : String(value),
    count: same.length,
  }));
  return counts.sort((a, b) => b.count - a.count);
}

export function majorityOf(topology: Topology, isChosen = computeRails): Majority {
  const hosts = [...topology.hosts.values()];
  const fitted = hosts.flatMap((host) => fittedOn(host, isChosen));
  return {
    adaptersPerHost: tallyOf(hosts.map((host) => adapterCountOf(host, isChosen))),
    gpusPerHost: tallyOf(hosts.map(gpuCountOf)),
    ...Object.fromEntries(
      allItems.flatMap(([name, item]) =>
        [...groupBy(fitted, (one) => tallyName(name, item, one))].map(([key, same]) => [
          key,
          tallyOf(same.map(item.valueOf)),
        ]),
      ),
    ),
  };
}
