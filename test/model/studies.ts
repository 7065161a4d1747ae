// Whole studies on a model cluster, kept in a data folder of the test's own.
import { vi } from 'vitest';
import { type ConductOptions, conduct } from '../../src-main/studies/conduct.ts';
import type { Planned } from '../../src-main/studies/study.ts';
import type { FabricSettings } from '../../src-shared/model/hosts/inventory.ts';
import type { Target } from '../../src-shared/model/target.ts';
import { scratchFolder } from '../support/cli.ts';
import type { ModelCluster } from './cluster.ts';
import { standInsOn } from './stand-ins.ts';

/** The product's whole agents, or stand-ins that only ask the fluid model. */
export type Level = 'agents' | 'stand-ins';

export const rackOf = (group: number) => `rack${group + 1}`;

const nobodyToAsk = () => Promise.reject(new Error('The model cluster has no logins.'));

/** `plan` gets a target with all the model's hosts. `fabric` is what the flags would give. */
export function conductOn<Result>(
  model: ModelCluster,
  fabric: FabricSettings,
  plan: (target: Target) => Planned<Result>,
  {
    level = 'agents',
    listsGroups,
    ...options
  }: { level?: Level; listsGroups?: boolean } & Partial<ConductOptions> = {},
) {
  vi.stubEnv('VERBSLAB_HOME', scratchFolder());
  const hosts = model.hosts.map(({ name, group }) => ({ name, ...(listsGroups && { group: rackOf(group) }) }));
  const remote = { hosts, ssh: {} };
  return conduct(plan({ description: 'model', fabric, remote }), {
    launcher: model.launcher(fabric, hosts),
    openCluster: level === 'stand-ins' ? standInsOn(model.network) : undefined,
    signal: new AbortController().signal,
    prompter: { trustHostKeys: nobodyToAsk, ask: nobodyToAsk },
    onEvent() {},
    ...options,
  });
}
