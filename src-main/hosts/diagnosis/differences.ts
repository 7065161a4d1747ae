// Where hosts that ought to be alike are not.

import { groupBy } from '../../../src-shared/common/collections.ts';
import type { Difference } from '../../../src-shared/model/hosts/diagnosis.ts';
import type { Adapter, Inventory } from '../../../src-shared/model/hosts/inventory.ts';
import { interfaceNamed, isUsable, portName } from '../../../src-shared/rdma/choice/faults.ts';
import type { TopologyHost } from '../../../src-shared/rdma/topology/topology.ts';
import { gpuProperties } from './gpus.ts';
import type { Properties } from './properties.ts';
import { adapterProperties, portProperties, systemProperties } from './properties.ts';

type Fact = [property: string, value: string | undefined];

/** Where an adapter is lost, those after it are renumbered. Each is compared with the others of its rail instead. */
export function withUsualNames({ ports, gaps }: TopologyHost): Adapter[] | undefined {
  if (gaps.every(({ idle }) => idle)) return undefined;
  const adapters = ports.map(({ adapter, rail }) => ({ ...adapter, name: rail.ports[0].adapter.name }));
  return [...groupBy(adapters, ({ name }) => name).values()].map(([first]) => first);
}

export function factsOf(inventory: Inventory, renamed?: readonly Adapter[]): Fact[] {
  const about = (subject: string, properties: Properties): Fact[] =>
    Object.entries(properties).map(([property, value]) => [`${subject} ${property}`, value]);
  const usable = inventory.adapters.filter(isUsable);
  return [
    ...Object.entries(systemProperties(inventory)),
    ...Object.entries(gpuProperties(inventory)),
    ['usable adapters', usable.map(({ name }) => name).join(' ') || 'none'],
    ...(renamed ?? usable).flatMap((adapter) => [
      ...about(adapter.name, adapterProperties(adapter)),
      ...adapter.ports.flatMap((port) =>
        about(portName(adapter, port), portProperties(port, interfaceNamed(inventory, port.interfaceName))),
      ),
    ]),
  ];
}

/** A host that does not show a property is left out of that comparison. */
export function differencesAmong(
  hosts: readonly { host: string; inventory: Inventory; renamed?: Adapter[] }[],
): Difference[] {
  const facts = hosts.flatMap(({ host, inventory, renamed }) =>
    factsOf(inventory, renamed).flatMap(([property, value]) => (value === undefined ? [] : { host, property, value })),
  );
  return [...groupBy(facts, ({ property }) => property)].flatMap(([property, stated]) => {
    const groups = [...groupBy(stated, ({ value }) => value)]
      .map(([value, same]) => ({ value, hosts: same.map(({ host }) => host) }))
      .sort((a, b) => b.hosts.length - a.hosts.length);
    const [largest, second] = groups;
    if (!largest || !second) return [];
    return { property, groups: groups.map((group) => ({ ...group, odd: group.hosts.length < largest.hosts.length })) };
  });
}
