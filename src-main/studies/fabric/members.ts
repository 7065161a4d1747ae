// Which followers take part in a check, on which rail, and what is known about each. Pure.

import { groupBy } from '../../../src-shared/common/collections.ts';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import type { CheckMember } from '../../../src-shared/model/fabric/check.ts';
import type { FabricChoice, FabricSettings, Inventory } from '../../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { chooseFabric } from '../../../src-shared/rdma/choice/choose-fabric.ts';
import { interfaceNamed } from '../../../src-shared/rdma/choice/faults.ts';
import { pciePayloadGbps } from '../../../src-shared/rdma/choice/rates.ts';
import { countPorts } from '../../../src-shared/rdma/topology/left-out.ts';
import { topologyOf } from '../../../src-shared/rdma/topology/topology.ts';
import { preflightWarnings } from '../../hosts/diagnosis/preflight.ts';
import { adapterProperties, portProperties, systemProperties } from '../../hosts/diagnosis/properties.ts';
import type { FollowerSpec } from '../../hosts/launcher.ts';

/** Of a PCIe link's upper bound, what adapters reach with the usual payload size. */
const USUAL_PCIE_SHARE = 0.9;

export interface Enrolment {
  /** By member id, like the next. */
  followers: (FollowerSpec & { choice: FabricChoice })[];
  members: CheckMember[];
  problems: Problem[];
  warnings: Problem[];
}

export function isSoftRoce(device: string): boolean {
  return device.startsWith('rxe');
}

/** A follower whose port has changed is chosen for anew, and must not come to another than the whole group chose. */
function pinned(
  settings: FabricSettings,
  { device, linkLayer, ibPort, address, pkeyIndex }: FabricChoice,
): FabricSettings {
  if (linkLayer === 'tcp') return { ...settings, address };
  return { ...settings, device, ibPort, ...(linkLayer === 'ethernet' ? { address } : { pkeyIndex }) };
}

function memberOf(
  { alias, host, group }: FollowerSpec,
  inventory: Inventory,
  choice: FabricChoice,
  { rail, isCompute, others }: { rail: number; isCompute: boolean; others: readonly FabricChoice[] },
): CheckMember {
  const adapter = inventory.adapters.find(({ name }) => name === choice.device);
  const port = adapter?.ports.find(({ number }) => number === choice.ibPort);
  const facts = Object.entries({
    ...(port && portProperties(port, interfaceNamed(inventory, port.interfaceName))),
    ...(adapter && adapterProperties(adapter)),
    ...systemProperties(inventory),
  });
  // Soft-RoCE is as fast as the CPU, whatever the link is sold as.
  const isSoftware = !adapter?.driver || isSoftRoce(adapter.name);
  const cables = port?.bondMembers?.filter(({ state }) => state === 'active').length ?? 1;
  // The ports of one card are functions of one PCI device.
  const cardOf = (device: string) =>
    inventory.adapters.find(({ name }) => name === device)?.pcie?.address.split('.')[0];
  const sharers = others.filter(({ device }) => cardOf(device) === cardOf(choice.device)).length;
  return {
    alias,
    host,
    rail,
    device: choice.device,
    address: choice.address,
    mtuBytes: choice.mtuBytes,
    serviceLevel: choice.serviceLevel,
    trafficClass: choice.trafficClass ?? 0,
    ceilingGbps: isSoftware && choice.expectedGbps === undefined ? null : (choice.ceilingGbps ?? null),
    facts: Object.fromEntries(facts.flatMap(([name, value]) => (value === undefined ? [] : [[name, value]]))),
    errorCounters: null,
    reachTested: false,
    group,
    network: [choice.linkLayer, choice.address.includes(':') && 'IPv6', isCompute && 'compute']
      .filter(Boolean)
      .join(' '),
    cables: cables > 1 ? cables : undefined,
    slotShareGbps:
      adapter?.pcie && sharers > 1 ? (USUAL_PCIE_SHARE * pciePayloadGbps(adapter.pcie)) / sharers : undefined,
  };
}

export function enrol(inspected: readonly { follower: FollowerSpec; inventory: Inventory }[]): Enrolment {
  const byHost = groupBy(inspected, ({ follower }) => follower.host);
  const topology = topologyOf([...byHost].map(([name, [{ inventory }]]) => ({ name, inventory })));
  const { choices, problems, warnings, passedOver } = chooseFabric(
    inspected.map(({ follower, inventory }) => ({ ...follower, inventory })),
    topology,
  );
  const able = inspected.flatMap((one, index) => (choices[index] ? [{ ...one, choice: choices[index] }] : []));
  // On a single host there is nothing to test but its followers against each other.
  const isOneHost = byHost.size === 1;
  const railOf = ({ choice }: { choice: FabricChoice }): number => (isOneHost ? 0 : (choice.rail ?? 0));
  const ports = isOneHost
    ? able
    : [...groupBy(able, (one) => `${railOf(one)} ${one.follower.host}`).values()].map(([first]) => first);
  const rails = [...groupBy(ports, railOf).values()];
  const lone = rails.filter((rail) => rail.length === 1).map(([{ follower }]) => follower);
  const alone = lone.map(({ alias }) => alias);
  const taken = rails.filter((rail) => rail.length > 1).flat();
  const takenOn = groupBy(taken, ({ follower }) => follower.host);
  const lonely: Problem = {
    kind: 'measurement',
    code: 'no-partner',
    host: listSome(alone),
    hosts: alone,
    message: 'has no partner on its rail, so it is not tested.',
    values: { leftOut: countPorts(lone) },
  };
  return {
    followers: taken.map(({ follower, choice }) => ({
      ...follower,
      choice,
      settings: pinned(follower.settings, choice),
    })),
    members: taken.map((one) => {
      const others = isOneHost ? [] : (takenOn.get(one.follower.host) ?? []).map(({ choice }) => choice);
      const isCompute = topology.rails[railOf(one)]?.isCompute ?? false;
      return memberOf(one.follower, one.inventory, one.choice, { rail: railOf(one), isCompute, others });
    }),
    problems,
    warnings: [
      // A check keeps each flow within one rail.
      ...warnings.filter(({ code }) => code !== 'rails-in-separate-subnets' || isOneHost),
      ...passedOver,
      ...preflightWarnings(taken.map(({ follower, ...rest }) => ({ alias: follower.alias, ...rest }))),
      ...(alone.length > 0 && taken.length > 0 ? [lonely] : []),
    ],
  };
}
