// From a target to the launcher that starts agents there.

import { existsSync } from 'node:fs';
import type { FabricSettings } from '../../src-shared/model/hosts/inventory.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import type { Target } from '../../src-shared/model/target.ts';
import type { HostLauncher } from '../hosts/launching.ts';
import { localLauncher } from '../hosts/local-launcher.ts';
import type { Prompter } from '../hosts/ssh/prompter.ts';
import type { SshLauncher } from '../hosts/ssh-launcher.ts';
import { refuseUnlessLinux } from '../storage/platform.ts';

export function localTarget(fabric: FabricSettings = {}): Target {
  return { description: 'local', fabric, remote: null };
}

/** Throws what can be told without reaching any host, so that it leaves no failed record. */
export function usable(target: Target): Target {
  const { remote, slurm } = target;
  if (!remote && !slurm) refuseUnlessLinux('Running followers on this computer');
  if (remote?.nodeRuntime !== undefined && !existsSync(remote.nodeRuntime))
    throw inputError(`There is no file ${remote.nodeRuntime}.`);
  return target;
}

export async function launcherOn(
  { description, fabric, remote, slurm, graceMs }: Target,
  prompter: Prompter,
): Promise<HostLauncher | SshLauncher> {
  if (slurm) return (await import('../hosts/slurm/launcher.ts')).slurmLauncher(fabric, graceMs);
  if (!remote) return localLauncher(fabric);
  // Loaded only now, because the SSH library is slow to start.
  const { sshLauncher } = await import('../hosts/ssh-launcher.ts');
  return sshLauncher({ description, fabric, prompter, ...remote });
}
