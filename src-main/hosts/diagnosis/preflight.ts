// The part of the diagnosis that bears on a run over the chosen ports.
import type { FindingCode } from '../../../proto/diagnosis.ts';
import { interfaceNamed } from '../../../proto/fabric/faults.ts';
import { describeSplit, mergeProblems } from '../../../proto/fabric/groups.ts';
import type { FabricChoice, Inventory } from '../../../proto/inventory.ts';
import type { Problem, ProblemKind } from '../../../proto/problem.ts';
import { findingsFor } from './findings.ts';
import { portProperties } from './properties.ts';

interface ChosenMember {
  alias: string;
  inventory: Inventory;
  choice: FabricChoice;
}

// chooseFabric has already spoken of addresses, subnets and MTUs.
const RUN_FINDINGS: Partial<Record<FindingCode, ProblemKind>> = {
  'pcie-limits-link': 'measurement',
  'far-cores': 'measurement',
  'cpu-governor': 'measurement',
  'locked-memory': 'resources',
};

const MUST_AGREE: Record<string, string> = {
  rate: 'A connection is no faster than its slower end: check the cables and switch ports of the slower hosts.',
  PFC: 'Set the same priorities on every host and switch.',
  ECN: 'Set the same priorities on every host.',
  trust: 'Set the same trust mode on every host and switch.',
};

function ownWarnings({ alias, inventory, choice }: ChosenMember): Problem[] {
  return findingsFor(inventory).flatMap(({ code, message, remedy, device = choice.device, ibPort = choice.ibPort }) => {
    const kind = RUN_FINDINGS[code];
    return kind && device === choice.device && ibPort === choice.ibPort ? { kind, message, remedy, host: alias } : [];
  });
}

/** Where the chosen ports disagree on something that shapes the result. */
export function mismatchWarnings(members: readonly ChosenMember[]): Problem[] {
  const described = members.flatMap(({ alias, inventory, choice }) => {
    const adapter = inventory.adapters.find(({ name }) => name === choice.device);
    const port = adapter?.ports.find(({ number }) => number === choice.ibPort);
    return port ? { alias, properties: portProperties(port, interfaceNamed(inventory, port.interfaceName)) } : [];
  });
  return Object.entries(MUST_AGREE).flatMap(([property, remedy]): Problem[] => {
    const values = described.flatMap(({ alias, properties: { [property]: value } }) => (value ? { alias, value } : []));
    if (values.every(({ value }) => value === values[0]?.value)) return [];
    return [
      { kind: 'measurement', message: `The chosen ports differ in ${property}: ${describeSplit(values)}.`, remedy },
    ];
  });
}

export function preflightWarnings(members: readonly ChosenMember[]): Problem[] {
  const onRdma = members.filter(({ choice }) => choice.linkLayer !== 'tcp');
  return [...mergeProblems(onRdma.flatMap(ownWarnings)), ...mismatchWarnings(onRdma)];
}
