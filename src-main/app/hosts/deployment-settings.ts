// What the command line takes as --remote-dir, --node-runtime, --known-hosts, --ssh-client and --grace, for every list.

import { isAbsolute, join } from 'node:path';
import { type DeploymentSettings, deploymentSettings } from '../../../src-shared/api/hosts.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import { expandHome } from '../../hosts/ssh/config-files.ts';
import { graceMs, withGrace } from '../../session/grace.ts';
import { dataFolder } from '../../storage/paths.ts';
import { StoredFile } from '../../storage/stored-json.ts';
import { isFile } from '../../studies/sweep/template.ts';

const file = () => new StoredFile(join(dataFolder(), 'deployment.json'), formats.deployment, deploymentSettings);

export async function readDeployment(): Promise<DeploymentSettings> {
  return (await file().read()) ?? deploymentSettings.parse({});
}

export async function keepDeployment(settings: DeploymentSettings): Promise<void> {
  const { nodeRuntime, knownHosts } = settings;
  const relative = [nodeRuntime, knownHosts].find((path) => path && !isAbsolute(expandHome(path)));
  if (relative) throw inputError(`${relative} is not a whole path.`, 'Begin it at the root, or with ~.');
  if (nodeRuntime && !(await isFile(expandHome(nodeRuntime))))
    throw inputError(`There is no file ${nodeRuntime} on the computer that runs VerbsLab.`);
  if (settings.grace) graceMs(settings.grace);
  await file().write(settings);
}

export async function withKeptGrace(target: Target): Promise<Target> {
  const { grace } = await readDeployment();
  return withGrace(target, grace ? graceMs(grace) : undefined);
}

export async function remoteOptions(): Promise<Omit<NonNullable<Target['remote']>, 'hosts'>> {
  const { remoteDir, nodeRuntime, knownHosts, sshClient } = await readDeployment();
  return {
    ssh: { knownHosts: expandHome(knownHosts) || undefined, client: sshClient },
    remoteDir: remoteDir || undefined,
    nodeRuntime: expandHome(nodeRuntime) || undefined,
  };
}
