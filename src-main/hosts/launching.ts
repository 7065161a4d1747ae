// What the launchers have in common.

import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import { activeAdapters } from '../../src-shared/rdma/choice/choose-fabric.ts';
import type { CommandResult } from '../../src-shared/wire/commands.ts';
import type { Agent, AgentProcess, LaunchContext, Launcher, WantedHost } from './launcher.ts';

const INVENTORY_TIMEOUT_MS = 30_000;

/** A launcher that starts the agents itself. */
export interface HostLauncher extends Launcher {
  /** The hosts that `launch` may use. A session first waits until no other run has them. */
  wantedHosts(groupSize: number | undefined): WantedHost[];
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

export function inventoryOf(agent: Agent): Promise<CommandResult<'inventory'>> {
  return agent.ask('inventory', {}, INVENTORY_TIMEOUT_MS);
}

/** The adapters that `--device all` stands for on the agent's host. Empty only for a caller that diagnoses hosts. */
export async function adaptersOf(agent: Agent, host: string, context: LaunchContext): Promise<string[]> {
  const adapters = activeAdapters(await inventoryOf(agent));
  if (adapters.length > 0 || context.onHostFailed) return adapters;
  throw new ProblemError({
    kind: 'device',
    code: 'no-active-adapter',
    host,
    message: 'has no RDMA adapter with an active port, so the device "all" stands for none.',
    remedy: 'Run `verbslab doctor` to see why.',
  });
}
