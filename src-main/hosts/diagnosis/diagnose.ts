import { groupBy } from '../../../src-shared/common/collections.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import type { Diagnosis } from '../../../src-shared/model/hosts/diagnosis.ts';
import type { FabricSettings, Inventory } from '../../../src-shared/model/hosts/inventory.ts';
import { chooseFabric } from '../../../src-shared/rdma/choice/choose-fabric.ts';
import { differencesAmong } from './differences.ts';
import { findingsFor } from './findings.ts';
import { groupWarnings } from './preflight.ts';

export interface InspectedHost {
  host: string;
  inventory: Inventory;
  followers: readonly { alias: string; settings: FabricSettings }[];
}

/** A host's followers with equal settings get equal choices, so one stands for all. */
function membersOf({
  host,
  inventory,
  followers,
}: InspectedHost): (InspectedHost['followers'][number] & { inventory: Inventory })[] {
  const alike = [...groupBy(followers, ({ settings }) => JSON.stringify(settings)).values()];
  return alike.map(([{ alias, settings }]) => ({
    alias: alike.length === 1 ? host : alias,
    host,
    settings,
    inventory,
  }));
}

/** Judges hosts from their inventories alone. */
export function diagnose(inspected: readonly InspectedHost[]): Omit<Diagnosis, 'findings'> {
  const hosts = inspected.map((host) => ({ ...host, members: membersOf(host) }));
  const members = hosts.flatMap((host) => host.members);
  const { choices, problems, warnings } = chooseFabric(members);
  const choiceOf = new Map(members.map((member, index) => [member, choices[index]]));
  const chosen = [...choiceOf].flatMap(([member, choice]) => (choice ? { ...member, choice } : []));
  return {
    ...formats.diagnosis,
    hosts: hosts.map(({ host, inventory, members: own }) => ({
      host,
      inventory,
      findings: findingsFor(inventory),
      followers: own.map((member) => ({ alias: member.alias, choice: choiceOf.get(member) ?? null })),
    })),
    differences: differencesAmong(inspected),
    problems,
    warnings: [...warnings, ...groupWarnings(chosen)],
  };
}
