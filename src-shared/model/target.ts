// Where followers run. A record keeps it, with the hosts themselves, so that it outlives a change to their list.

import { z } from 'zod';
import { LONGEST_GRACE_MS, SHORTEST_GRACE_MS } from '../wire/grace.ts';
import type { HostEntry } from './hosts/host-list.ts';
import type { FabricSettings } from './hosts/inventory.ts';

export const sshClients = ['auto', 'builtin', 'system'] as const;
export type SshClient = (typeof sshClients)[number];

/** What holds for every host of a run. */
const sshSettings = z.object({
  sshConfig: z.string().optional(),
  identityFiles: z.array(z.string()).optional(),
  knownHosts: z.string().optional(),
  acceptNewHostKeys: z.boolean().optional(),
  client: z.enum(sshClients).optional(),
});
export type SshSettings = z.infer<typeof sshSettings>;

const podSelection = z.object({
  selector: z.string(),
  namespace: z.string().optional(),
  container: z.string().optional(),
  /** kubectl's, when the pods were first looked for. */
  context: z.string().optional(),
});
export type PodSelection = z.infer<typeof podSelection>;

export const targetSchema = z.object({
  /** For people: `local`, or the hosts as the user named them. A list may be called `local` too. */
  description: z.string(),
  fabric: z.looseObject({}) as unknown as z.ZodType<FabricSettings>,
  /** On the allocation that the campaign is run or resumed in. `remote` is then null. */
  slurm: z.boolean().optional(),
  /** How long a silent management network or leader is waited for, where that is not the default. */
  graceMs: z.number().min(SHORTEST_GRACE_MS).max(LONGEST_GRACE_MS).optional(),
  /** How many to start on this computer, for an experiment that does not say. */
  followers: z.number().optional(),
  /** Hosts to go without, by name. They stay in `remote.hosts`. */
  exclude: z.array(z.string()).optional(),
  /** Go on without the hosts that cannot be reached, or have no adapter to use. */
  skipFailedHosts: z.boolean().optional(),
  /** Null for this computer. */
  remote: z
    .object({
      /** Empty where they come from a command. Every path here is absolute. */
      hosts: z.array(z.looseObject({ name: z.string() }) as unknown as z.ZodType<HostEntry>),
      ssh: sshSettings,
      /** The hosts are then the nodes of these pods, and are reached through `kubectl exec`. */
      pods: podSelection.optional(),
      remoteDir: z.string().optional(),
      nodeRuntime: z.string().optional(),
    })
    .nullable(),
});

export type Target = z.infer<typeof targetSchema>;
