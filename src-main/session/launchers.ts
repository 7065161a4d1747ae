// From a target to the launcher that starts agents there.

import { existsSync } from 'node:fs';
import type { FabricSettings } from '../../src-shared/model/hosts/inventory.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import type { Target } from '../../src-shared/model/target.ts';
import { withoutExcluded } from '../hosts/absent-hosts.ts';
import type { HostLauncher } from '../hosts/launching.ts';
import { localLauncher } from '../hosts/local-launcher.ts';
import type { RemoteLauncher } from '../hosts/remote-launcher.ts';
import type { Prompter } from '../hosts/ssh/prompter.ts';
import { refuseUnlessLinux } from '../storage/platform.ts';

type Absences = Pick<Target, 'exclude' | 'skipFailedHosts'>;

export function localTarget(fabric: FabricSettings = {}): Target {
  return { description: 'local', fabric, remote: null };
}

/** Only those that are set, so that a target without them is stored as it always was. */
export function absencesOf({ exclude = [], skipFailedHosts }: Absences): Absences {
  return { ...(exclude.length > 0 && { exclude: [...new Set(exclude)] }), ...(skipFailedHosts && { skipFailedHosts }) };
}

/** Throws what can be told without reaching any host, so that it leaves no failed record. */
export function usable(target: Target): Target {
  const { remote, slurm } = target;
  if (!remote && !slurm) refuseUnlessLinux('Running followers on this computer');
  if (remote?.nodeRuntime !== undefined && !existsSync(remote.nodeRuntime))
    throw inputError(`There is no file ${remote.nodeRuntime}.`);
  if (remote?.hosts.length) withoutExcluded(remote.hosts, target.exclude);
  return target;
}

export async function launcherOn(
  { description, fabric, remote, slurm, graceMs, followers }: Target,
  prompter: Prompter,
): Promise<HostLauncher | RemoteLauncher> {
  if (slurm) return (await import('../hosts/slurm/launcher.ts')).slurmLauncher(fabric, graceMs);
  if (!remote) return localLauncher(fabric, followers);
  // Loaded only now, because the SSH library is slow to start.
  const { remoteLauncher } = await import('../hosts/remote-launcher.ts');
  return remoteLauncher({ description, fabric, prompter, graceMs, ...remote });
}
