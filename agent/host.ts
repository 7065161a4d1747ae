import { freemem } from 'node:os';
import type { Inventory } from '../src-shared/model/hosts/inventory.ts';
import type { CommandArguments } from '../src-shared/wire/commands.ts';
import type { Addon } from './addon.ts';
import { announceUse } from './connect/adapter-users.ts';
import { takeInventory, withSerialNumbers } from './inventory/take-inventory.ts';
import { type ProbedHost, probedHost } from './probes/host.ts';

/** The computer that an agent runs on: its adapters, its files and its addresses. */
export interface AgentHost extends ProbedHost {
  addon: Addon;
  takeInventory(): Promise<Inventory>;
  availableMemoryBytes(): number;
  /** Resolves to the way to say that the port is free again. */
  announceUse?: typeof announceUse;
}

export async function inventoryAsked(host: AgentHost, asked: CommandArguments<'inventory'>): Promise<Inventory> {
  const inventory = await host.takeInventory();
  return asked.readsSerialNumbers ? withSerialNumbers(inventory, host) : inventory;
}

export function thisHost(addon: Addon): AgentHost {
  return {
    ...probedHost(addon),
    addon,
    takeInventory: () => takeInventory(addon),
    availableMemoryBytes: freemem,
    announceUse,
  };
}
