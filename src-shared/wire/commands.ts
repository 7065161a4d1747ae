// What a leader can ask of an agent that it launched. Both travel as JSON on the Attach stream.
import type { FabricSettings, Inventory } from '../model/hosts/inventory.ts';
import type { CounterPlace, CounterReading, PortHealth } from '../model/probes/counters.ts';
import type { ProbeOrders } from '../model/probes/probes.ts';

export interface AgentCommands {
  inventory: { arguments: { readsSerialNumbers?: boolean }; result: Inventory };
  /** Every counter of a port and its interface, read once. It may be asked during a run. */
  counters: { arguments: CounterPlace; result: CounterReading };
  health: { arguments: CounterPlace; result: PortHealth };
  /**
   * Take part in the leader's current run, or in the one with this `ticket`, beside any others. Answered once the run's resources are freed. `knownInventory` is the digest
   * of the inventory that this follower last sent, and `ledBy` is user@computer.
   */
  join: {
    arguments: {
      alias: string;
      address: string;
      settings: FabricSettings;
      knownInventory?: string;
      ledBy?: string;
      ticket?: number;
    };
    result: null;
  };
  /** Replaces the current run's probes. */
  probes: { arguments: ProbeOrders; result: null };
  /** Stop the current run's traffic, and hand in what was measured. */
  abort: { arguments: { ticket?: number }; result: null };
}

/** The key of the metadata by which a follower's calls say which run they are for. */
export const TICKET_KEY = 'verbslab-run';

export type CommandName = keyof AgentCommands;
export type CommandArguments<Name extends CommandName> = AgentCommands[Name]['arguments'];
export type CommandResult<Name extends CommandName> = AgentCommands[Name]['result'];

/**
 * The first thing that an agent writes to standard output. Its name and then gRPC follow it, and
 * whatever came before it is a login script's noise.
 */
export const AGENT_GREETING = '\n--verbslab-agent-stream--\n';
export const AGENT_NAME_LENGTH = 32;
