// For a study that makes many runs on ports that it has chosen once: only a port that has changed is looked at anew.
import type { FabricChoice, Inventory } from '../../model/hosts/inventory.ts';
import type { Member } from './candidates.ts';
import { chooseFabric, type FabricDecision } from './choose-fabric.ts';

function stillHolds(
  { device, ibPort, gidIndex, address, linkLayer, mtuBytes }: FabricChoice,
  { adapters }: Inventory,
): boolean {
  if (linkLayer === 'tcp') return true;
  const port = adapters.find(({ name }) => name === device)?.ports.find(({ number }) => number === ibPort);
  if (port?.state !== 'active' || port.activeMtuBytes < mtuBytes) return false;
  return linkLayer === 'infiniband' || port.gids.some((gid) => gid.index === gidIndex && gid.address === address);
}

/** `given` are in the members' order. */
export function keepChoices(members: readonly Member[], given: readonly FabricChoice[]): FabricDecision {
  const decision: FabricDecision = { choices: [], problems: [], warnings: [], passedOver: [] };
  for (const [index, member] of members.entries()) {
    const choice = given[index];
    const anew = choice && stillHolds(choice, member.inventory) ? undefined : chooseFabric([member]);
    decision.choices.push((anew ? anew.choices[0] : choice) ?? null);
    decision.problems.push(...(anew?.problems ?? []).map((problem) => ({ ...problem, host: member.alias })));
  }
  return decision;
}
