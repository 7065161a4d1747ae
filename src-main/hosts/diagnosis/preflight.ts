// The part of the diagnosis that bears on a run over the chosen ports.

import { groupBy } from '../../../src-shared/common/collections.ts';
import { describeSplit, mergeProblems } from '../../../src-shared/common/many-hosts.ts';
import { counted } from '../../../src-shared/common/units.ts';
import type { Adapter, FabricChoice, Inventory, Port } from '../../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { onUnevenRails } from '../../../src-shared/rdma/choice/choice-warnings.ts';
import { interfaceNamed } from '../../../src-shared/rdma/choice/faults.ts';
import type { PatternPlan } from '../../../src-shared/wire/generated/messages.ts';
import { runFindingsFor } from './findings.ts';
import { priorityWarning } from './priority.ts';
import { portProperties } from './properties.ts';

interface ChosenMember {
  alias: string;
  inventory: Inventory;
  choice: FabricChoice;
  /** Its id and its part, where there is a plan. */
  id?: number;
  patterns?: readonly PatternPlan[];
}

const MUST_AGREE: Record<string, string> = {
  rate: 'A connection is no faster than its slower end: check the cables and switch ports of the slower hosts.',
  PFC: 'Set the same priorities on every host and switch.',
  ECN: 'Set the same priorities on every host.',
  trust: 'Set the same trust mode on every host and switch.',
};

/** Leaves out members on the tcp device. */
function chosenPorts(members: readonly ChosenMember[]): (ChosenMember & { adapter: Adapter; port: Port })[] {
  return members.flatMap((member) => {
    const adapter = member.inventory.adapters.find(({ name }) => name === member.choice.device);
    const port = adapter?.ports.find(({ number }) => number === member.choice.ibPort);
    return adapter && port ? { ...member, adapter, port } : [];
  });
}

/** Where the chosen ports disagree on something that shapes the result. */
function mismatchWarnings(members: readonly ChosenMember[]): Problem[] {
  const described = chosenPorts(members).map(({ alias, inventory, port, choice }) => ({
    alias,
    rail: choice.rail,
    properties: portProperties(port, interfaceNamed(inventory, port.interfaceName)),
  }));
  return Object.entries(MUST_AGREE).flatMap(([property, remedy]): Problem[] => {
    const stated = described.flatMap(({ properties: { [property]: value }, ...end }) =>
      value ? { ...end, value } : [],
    );
    const values = onUnevenRails(stated, ({ value }) => value);
    if (values.length === 0) return [];
    return [
      {
        kind: 'measurement',
        code: 'ports-differ',
        message: `The chosen ports differ in ${property}: ${describeSplit(values)}.`,
        remedy,
      },
    ];
  });
}

function priorityWarnings(members: readonly ChosenMember[]): Problem[] {
  return chosenPorts(members).flatMap(({ alias, inventory, port, choice, patterns }) => {
    const link = interfaceNamed(inventory, port.interfaceName);
    const classes = new Set(patterns?.map(({ trafficClass }) => trafficClass) ?? [0]);
    return [...classes].flatMap((own) => {
      const warning = link && priorityWarning(link, port, choice, choice.trafficClass ?? own);
      return warning ? { ...warning, host: alias } : [];
    });
  });
}

/** With fewer, the hash leaves one link of two idle in over 1% of runs, at one end or the other. */
const QPS_FOR_EACH_LINK = 4;

/** A bond hashes each QP to one of its links. Only traffic that goes as fast as it can is held back by that. */
function bondWarnings(members: readonly ChosenMember[]): Problem[] {
  const machines = new Map(members.map(({ id, inventory }) => [id, inventory.machineId]));
  const bonded = chosenPorts(members).filter(({ port }) => port.bondMembers);
  const byPort = groupBy(
    bonded,
    ({ inventory, adapter, port }) => `${inventory.machineId} ${adapter.name} ${port.number}`,
  );
  return [...byPort.values()].flatMap((sharers): Problem | [] => {
    const [{ alias, inventory, port }] = sharers;
    const links = port.bondMembers?.filter(({ state }) => state === 'active').length ?? 0;
    const qps = sharers
      .flatMap(({ patterns = [] }) => patterns.filter(({ pingPong, openLoop }) => !pingPong && !openLoop))
      .flatMap(({ queuePairs }) => queuePairs.filter(({ peerId }) => machines.get(peerId) !== inventory.machineId));
    const count = Math.max(qps.filter((qp) => qp.isInitiator).length, qps.filter((qp) => qp.isTarget).length);
    if (links < 2 || count === 0 || count >= QPS_FOR_EACH_LINK * links) return [];
    const effect = count < links ? 'cannot fill it' : 'may leave a link idle';
    return {
      kind: 'measurement',
      code: 'bond-few-qps',
      host: alias,
      message: `its port is a bond of ${links} links, and each QP uses only one, so ${counted(count, 'QP')} ${effect}.`,
      remedy: `Use ${QPS_FOR_EACH_LINK * links} QPs or more, such as with a flow's repeat.`,
    };
  });
}

/** What follows from the chosen ports and settings together. */
export function groupWarnings(members: readonly ChosenMember[]): Problem[] {
  return [...mismatchWarnings(members), ...mergeProblems([...priorityWarnings(members), ...bondWarnings(members)])];
}

export function preflightWarnings(members: readonly ChosenMember[]): Problem[] {
  const own = chosenPorts(members).flatMap(({ alias, inventory, adapter, port }) =>
    runFindingsFor(inventory, adapter, port).map(({ code, message, remedy }): Problem => {
      return { kind: code === 'locked-memory' ? 'resources' : 'measurement', code, message, remedy, host: alias };
    }),
  );
  return [...mergeProblems(own), ...groupWarnings(members)];
}
