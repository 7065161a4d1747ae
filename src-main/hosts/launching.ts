// What the launchers have in common.

import { hostsOf } from '../../src-shared/common/many-hosts.ts';
import type { FabricSettings } from '../../src-shared/model/hosts/inventory.ts';
import { type Problem, throwIfAny } from '../../src-shared/model/problem.ts';
import { chooseFabric } from '../../src-shared/rdma/choice/choose-fabric.ts';
import type { ListedHost } from '../../src-shared/rdma/topology/ports.ts';
import { topologyOf } from '../../src-shared/rdma/topology/topology.ts';
import type { CommandResult } from '../../src-shared/wire/commands.ts';
import { type SelectedAdapters, selectAdapters } from './device-selection.ts';
import type { Agent, AgentProcess, LaunchContext, Launcher, WantedHost } from './launcher.ts';

const INVENTORY_TIMEOUT_MS = 30_000;

/** A launcher that starts the agents itself. */
export interface HostLauncher extends Launcher {
  /** The hosts that `launch` may use. A session first waits until no other run has them. */
  wantedHosts(groupSize: number | undefined, signal?: AbortSignal): WantedHost[] | Promise<WantedHost[]>;
  /** Starts one more agent, with these environment variables, on a host that `launch` has reached. */
  startAgent(host: string, env: Readonly<Record<string, string>>, signal: AbortSignal): Promise<AgentProcess>;
}

/** How a process ended: one of the two is null. */
export interface Exit {
  status: number | null;
  signal: string | null;
}

export function describeExit({ status, signal }: Exit): string {
  return signal ? `was killed by ${signal}.` : `exited with status ${status}.`;
}

/** An agent that ended when it had not been asked to. */
export function lostAgent(exit: Exit): Problem {
  const remedy =
    exit.signal === 'SIGKILL'
      ? "Look in the host's dmesg for the out-of-memory killer, and for a watchdog or a person that ends processes."
      : "Read the end of this follower's log, and the host's dmesg.";
  return { kind: 'lost', code: 'agent-exited', message: describeExit(exit), remedy };
}

export function inventoryOf(agent: Agent, readsSerialNumbers?: boolean): Promise<CommandResult<'inventory'>> {
  return agent.ask('inventory', { readsSerialNumbers }, INVENTORY_TIMEOUT_MS);
}

export interface InspectedForSelection extends ListedHost {
  /** Their device is a selection. */
  settings: FabricSettings;
}

/** What each host's selection stands for. It is empty on some host only for a caller that goes on without bad hosts. */
export function adaptersOf(
  hosts: readonly InspectedForSelection[],
  context: LaunchContext,
): Map<string, SelectedAdapters> {
  const topology = topologyOf(hosts);
  const settings = new Map(hosts.map(({ name, settings: own }) => [name, own]));
  const selected = selectAdapters(topology, (name) => settings.get(name) as FabricSettings);
  if (context.onHostFailed || context.skipFailedHosts) return selected;
  const empty = hosts.filter(({ name }) => selected.get(name)?.adapters.length === 0);
  const { problems } = chooseFabric(
    empty.map((host) => ({ ...host, alias: host.name, host: host.name })),
    topology,
  );
  for (const problem of problems) {
    for (const host of hostsOf(problem)) context.onProgress({ host, step: 'failed', detail: problem.message });
  }
  throwIfAny(problems);
  return selected;
}
