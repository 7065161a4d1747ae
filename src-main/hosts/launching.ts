// What the launchers have in common.
import { ProblemError } from '../../proto/problem.ts';
import type { Agent } from '../leader/launcher.ts';

const INVENTORY_TIMEOUT_MS = 30_000;

/** How a process ended: one of the two is null. */
export interface Exit {
  status: number | null;
  signal: string | null;
}

export function describeExit({ status, signal }: Exit): string {
  return signal ? `was killed by ${signal}.` : `exited with status ${status}.`;
}

/** The adapters that `--device all` stands for on the agent's host. Never empty. */
export async function adaptersOf(agent: Agent, host: string): Promise<string[]> {
  const inventory = await agent.ask('inventory', {}, INVENTORY_TIMEOUT_MS);
  const adapters = inventory.adapters
    .filter(({ ports }) => ports.some(({ state }) => state === 'active'))
    .map(({ name }) => name);
  if (adapters.length > 0) return adapters;
  throw new ProblemError({
    kind: 'device',
    host,
    message: 'has no RDMA adapter with an active port, so the device "all" stands for none.',
    remedy: 'Run `verbslab doctor` to see why.',
  });
}
