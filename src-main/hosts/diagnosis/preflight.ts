// The part of the diagnosis that bears on a run over the chosen ports.

import { describeSplit, mergeProblems } from '../../../src-shared/common/many-hosts.ts';
import type { Adapter, FabricChoice, Inventory, Port } from '../../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { onUnevenRails } from '../../../src-shared/rdma/choice/choice-warnings.ts';
import { interfaceNamed } from '../../../src-shared/rdma/choice/faults.ts';
import { runFindingsFor } from './findings.ts';
import { portProperties } from './properties.ts';

interface ChosenMember {
  alias: string;
  inventory: Inventory;
  choice: FabricChoice;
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
export function mismatchWarnings(members: readonly ChosenMember[]): Problem[] {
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

export function preflightWarnings(members: readonly ChosenMember[]): Problem[] {
  const own = chosenPorts(members).flatMap(({ alias, inventory, adapter, port }) =>
    runFindingsFor(inventory, adapter, port).map(({ code, message, remedy }): Problem => {
      return { kind: code === 'locked-memory' ? 'resources' : 'measurement', code, message, remedy, host: alias };
    }),
  );
  return [...mergeProblems(own), ...mismatchWarnings(members)];
}
