// Faults that take a whole rail or a whole leaf, and so do not stand out against the majority as one host's do.
import { groupBy } from '../../../../src-shared/common/collections.ts';
import { listRanges } from '../../../../src-shared/common/many-hosts.ts';
import { counted } from '../../../../src-shared/common/units.ts';
import type { AcceptanceFinding } from '../../../../src-shared/model/acceptance/record.ts';
import { nameOfPort, whyNotCompute } from '../../../../src-shared/rdma/topology/left-out.ts';
import type { IdlePort } from '../../../../src-shared/rdma/topology/ports.ts';
import { modelOf, type Topology, type TopologyHost } from '../../../../src-shared/rdma/topology/topology.ts';
import { LEAST_ON_LEAF } from '../burn-in/verdict.ts';
import type { RailChoice } from './majority.ts';

/** The ports of one card are functions of one PCI device. */
const cardOf = ({ adapter }: Pick<IdlePort, 'adapter'>): string | undefined =>
  adapter.pcie?.address.replace(/\.\d+$/, '');

/**
 * A rail that is down or slow on every host is no compute rail, and leaves only cards like the others that nothing
 * tests. They may be meant for something else, which only the order can tell.
 */
export function untestedCards(
  { name, group, ports, idle, gaps }: TopologyHost,
  isChosen: RailChoice,
): AcceptanceFinding[] {
  const compute = ports.filter(({ rail }) => rail.isCompute);
  if (!compute.every(({ rail }) => isChosen(rail))) return [];
  const judged = [...ports.filter(({ rail }) => isChosen(rail)), ...gaps.flatMap((gap) => gap.idle ?? [])];
  const cards = new Set([undefined, ...judged.map(cardOf)]);
  const others = [
    ...ports.map((one) => ({ ...one, why: whyNotCompute(one) })),
    ...idle.filter(({ fault }) => fault.code !== 'other-namespace' && fault.code !== 'nvlink-port'),
  ].filter(
    (one) =>
      one.adapter.board &&
      !cards.has(cardOf(one)) &&
      compute.some((own) => modelOf(own) === modelOf(one) && (one.port ?? own.port).linkLayer === own.port.linkLayer),
  );
  if (others.length === 0) return [];
  const named = others.map((one) => `${nameOfPort(one)} (${one.why})`).join(', ');
  return [
    {
      subject: { host: name, group },
      code: 'adapter-untested',
      status: 'untested',
      message: `Adapters of the same model as its compute adapters were not tested: ${named}.`,
      remedy:
        "Look at their rail's switches and cables. If they are for something else, state adapters_per_host in a spec.",
      evidence: [],
    },
  ];
}

export interface DeadLeaf extends AcceptanceFinding {
  involves: string[];
}

/** The listed groups in which no host has a link on one rail. */
export function deadLeaves({ groups }: Topology, isChosen: RailChoice): DeadLeaf[] {
  return [...groups].flatMap(([group, hosts]) => {
    const down = hosts.flatMap(({ gaps }) => gaps.filter(({ rail, idle }) => isChosen(rail) && idle?.why === 'down'));
    const involves = hosts.map(({ name }) => name);
    return [...groupBy(down, ({ rail }) => rail)]
      .filter(([, { length }]) => length === hosts.length && length >= LEAST_ON_LEAF)
      .map(
        ([{ number, ports }]): DeadLeaf => ({
          subject: { group, rail: number },
          code: 'leaf-down',
          status: 'fail',
          message: `All ${hosts.length} links of ${group} on rail ${number} are down.`,
          remedy: 'Look at the power supply and the ports of that leaf.',
          evidence: [`Its hosts: ${listRanges(involves)}.`],
          expected: `an active port on rail ${number} in each host`,
          measured: 'none',
          control: `Other groups have ${counted(ports.length, 'active port')} on that rail.`,
          involves,
        }),
      );
  });
}
