import type { RunTarget } from '../../../src-shared/api/hosts.ts';
import type { FabricSettings } from '../../../src-shared/model/hosts/inventory.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { deviceName, fabricNumber, quoted } from '../../hosts/field-values.ts';
import type { Launcher } from '../../hosts/launcher.ts';
import { loadHostList } from '../../hosts/lists/store.ts';
import { localLauncher } from '../../hosts/local-launcher.ts';
import type { SshLauncher } from '../../hosts/ssh-launcher.ts';
import type { AppContext } from '../context.ts';
import { remoteOptions } from './deployment-settings.ts';
import { prompterOf } from './page-prompter.ts';

/** Only the settings that were given, so that the result can be laid over the hosts' own. */
export function fabricOf({ fabric = {} }: RunTarget): FabricSettings {
  if (fabric.device !== undefined) deviceName(fabric.device);
  if (fabric.mtuBytes !== undefined) fabricNumber('mtuBytes', String(fabric.mtuBytes));
  return Object.fromEntries(Object.entries(fabric).filter(([, value]) => value !== undefined));
}

export async function listToRunOn(name: string): ReturnType<typeof loadHostList> {
  const list = await loadHostList(name);
  if (list.hosts.length > 0) return list;
  throw inputError(`The list ${quoted(list.name)} has no hosts.`, 'Add some on the Hosts screen.');
}

/** Logins ask their questions through the page. */
export async function launcherForTarget(context: AppContext, target: RunTarget): Promise<Launcher | SshLauncher> {
  const fabric = fabricOf(target);
  if (target.kind === 'local') return localLauncher(fabric);
  const { name, hosts } = await listToRunOn(target.name);
  // Loaded only now, because the SSH library is slow to start.
  const { sshLauncher } = await import('../../hosts/ssh-launcher.ts');
  return sshLauncher({ description: name, hosts, fabric, prompter: prompterOf(context), ...(await remoteOptions()) });
}
