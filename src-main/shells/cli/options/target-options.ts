// The flags that say where followers run.

import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { MOST_LOCAL_FOLLOWERS } from '../../../../src-shared/api/limits.ts';
import type { FabricNumber, HostListReading } from '../../../../src-shared/model/hosts/host-list.ts';
import type { FabricSettings } from '../../../../src-shared/model/hosts/inventory.ts';
import { inputError, messageOf } from '../../../../src-shared/model/problem.ts';
import { type SshClient, sshClients, type Target } from '../../../../src-shared/model/target.ts';
import { namesPlace } from '../../../automation/earlier-target.ts';
import { withoutExcluded } from '../../../hosts/absent-hosts.ts';
import { deviceSetting, expectedRate, fabricNumber } from '../../../hosts/field-values.ts';
import type { ReadOptions } from '../../../hosts/lists/read-host-list.ts';
import type { FoundPods } from '../../../hosts/pods/list-pods.ts';
import type { RemoteLauncherOptions } from '../../../hosts/remote-launcher.ts';
import { readAllocation, slurmTarget } from '../../../hosts/slurm/allocation.ts';
import { graceMs, withGrace } from '../../../session/grace.ts';
import { absencesOf, localTarget, usable } from '../../../session/launchers.ts';
import { terminalPrompter } from '../terminal-prompter.ts';
import { printable } from '../views/terminal-text.ts';

export interface FabricOptions {
  device?: string;
  ibPort?: number;
  gidIndex?: number;
  mtu?: number;
  serviceLevel?: number;
  pkeyIndex?: number;
  trafficClass?: number;
  expectedRate?: number;
}

export interface SshOptions {
  sshConfig?: string;
  identity?: string[];
  knownHosts?: string;
  acceptNewHostKeys?: boolean;
  sshClient?: SshClient;
  remoteDir?: string;
}

export interface PodOptions {
  pods?: string;
  namespace?: string;
  container?: string;
}

export interface AbsenceOptions {
  /** Each as HOSTS. */
  exclude?: string[];
  skipFailedHosts?: boolean;
}

export interface TargetOptions extends FabricOptions, SshOptions, PodOptions, AbsenceOptions {
  followers?: number;
  local?: boolean;
  slurm?: boolean;
  hosts?: string;
  nodeRuntime?: string;
  /** In milliseconds. */
  grace?: number;
}

const SSH_ONLY = ['hosts', 'sshConfig', 'identity', 'knownHosts', 'acceptNewHostKeys', 'sshClient'];

/** Each is a process. */

export const HOSTS_HELP = "a saved list's name, a file, or a range such as ops@gpu[01-16]";

export function flagValue<Value>(read: (text: string) => Value): (text: string) => Value {
  return (text) => {
    try {
      return read(text);
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  };
}

function addFabricOptions(command: Command): Command {
  const number = (name: FabricNumber) => flagValue((text) => fabricNumber(name, text));
  return command
    .optionsGroup('Fabric, chosen for you unless given:')
    .option(
      '--device <name>',
      'an RDMA adapter, or "tcp"; for a follower on each of several: "rails", "all", a,b, mlx5_[0-7] or ^mlx5_8',
      flagValue(deviceSetting),
    )
    .option('--ib-port <number>', "the adapter's port", number('ibPort'))
    .option('--gid-index <number>', "the entry in the port's GID table", number('gidIndex'))
    .option('--mtu <bytes>', 'the path MTU: 256, 512, 1024, 2048 or 4096', number('mtuBytes'))
    .option('--service-level <number>', 'the service level, 0 to 15', number('serviceLevel'))
    .option('--pkey-index <number>', "the entry in the port's partition table", number('pkeyIndex'))
    .option('--traffic-class <number>', "replaces every pattern's traffic_class", number('trafficClass'))
    .option(
      '--expected-rate <rate>',
      "a limit below the link's rate, such as a virtual function's 100Gb/s",
      flagValue(expectedRate),
    )
    .optionsGroup('Options:');
}

/** Only the settings that were given, so that the result can be laid over others. */
export function fabricSettingsOf(options: FabricOptions): FabricSettings {
  const { device, ibPort, gidIndex, mtu: mtuBytes, serviceLevel, pkeyIndex, trafficClass } = options;
  const settings = {
    device,
    ibPort,
    gidIndex,
    mtuBytes,
    serviceLevel,
    pkeyIndex,
    trafficClass,
    expectedGbps: options.expectedRate,
  };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

export function addSshOptions(command: Command): Command {
  const collect = (path: string, earlier: string[] = []): string[] => [...earlier, path];
  return command
    .optionsGroup('SSH:')
    .option('--ssh-config <file>', "read this in place of ~/.ssh/config and the system's")
    .option('--identity <file>', 'a private key to log in with (may be repeated)', collect)
    .option('--known-hosts <file>', 'use this in place of ~/.ssh/known_hosts')
    .option('--accept-new-host-keys', 'trust and remember the keys of hosts not seen before')
    .addOption(
      new Option(
        '--ssh-client <client>',
        "the built-in one, or the system's ssh (default: that where a host needs it)",
      ).choices(sshClients),
    )
    .option('--remote-dir <folder>', "where the agent's folder goes on each host (default: ~/.cache)")
    .optionsGroup('Options:');
}

export function sshOptionsOf(options: SshOptions): Pick<RemoteLauncherOptions, 'ssh' | 'prompter' | 'remoteDir'> {
  const { sshConfig, identity: identityFiles, knownHosts, acceptNewHostKeys, sshClient: client, remoteDir } = options;
  if (remoteDir !== undefined && !/^\P{Cc}+$/u.test(remoteDir))
    throw inputError('--remote-dir needs a path on one line.');
  return {
    ssh: { sshConfig, identityFiles, knownHosts, acceptNewHostKeys, client },
    prompter: terminalPrompter(),
    remoteDir,
  };
}

export function addPodOptions(command: Command): Command {
  const word = flagValue((text) => {
    if (/^[^\s-]\P{Cc}*$/u.test(text)) return text;
    throw new Error('It cannot be empty, or begin with a space or "-".');
  });
  return command
    .optionsGroup('Kubernetes:')
    .addOption(
      new Option('--pods <selector>', 'use the running pods with these labels, such as app=verbslab')
        .argParser(word)
        .conflicts(SSH_ONLY),
    )
    .option('--namespace <name>', "the pods' namespace (default: kubectl's)", word)
    .option('--container <name>', "the container in each pod (default: the pod's)", word)
    .optionsGroup('Options:');
}

/** Undefined without --pods. */
export async function podsFrom({ pods: selector, namespace, container }: PodOptions): Promise<FoundPods | undefined> {
  if (selector !== undefined)
    return (await import('../../../hosts/pods/list-pods.ts')).findPods({ selector, namespace, container });
  if ((namespace ?? container) !== undefined) throw inputError('--namespace and --container go with --pods.');
  return undefined;
}

export function addAbsenceOptions(command: Command): Command {
  const collect = (hosts: string, earlier: string[] = []): string[] => [...earlier, hosts];
  return command
    .addOption(
      new Option('--exclude <hosts>', 'leave these hosts out, and keep the list as it is; may be repeated')
        .argParser(collect)
        .conflicts('local'),
    )
    .addOption(new Option('--skip-failed-hosts', 'go on without the hosts that fail to start').conflicts('local'));
}

export async function absencesFrom({
  exclude = [],
  skipFailedHosts,
}: AbsenceOptions): Promise<Pick<Target, 'exclude' | 'skipFailedHosts'>> {
  const readings = await Promise.all(exclude.map((text) => hostsFrom(text)));
  return absencesOf({ exclude: readings.flatMap(({ hosts }) => hosts.map(({ name }) => name)), skipFailedHosts });
}

function followerCount(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 2 && Number(text) <= MOST_LOCAL_FOLLOWERS) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 2 to ${MOST_LOCAL_FOLLOWERS}.`);
}

export function addTargetOptions(command: Command): Command {
  const overSsh = [...SSH_ONLY, 'remoteDir', 'nodeRuntime', 'pods', 'namespace', 'container'];
  command
    .addOption(new Option('--local', 'run the followers on this computer (on tcp, unless --device)').conflicts(overSsh))
    .option('--followers <number>', 'how many, with --local', followerCount)
    .option('--hosts <hosts>', `run them over SSH: ${HOSTS_HELP}`)
    .addOption(
      new Option('--slurm', 'run them on the nodes of this Slurm allocation').conflicts([...overSsh, 'local']),
    );
  command.option(
    '--grace <time>',
    'how long to wait for a silent management network or leader (default: 60s)',
    flagValue(graceMs),
  );
  return addSshOptions(addPodOptions(addFabricOptions(addAbsenceOptions(command)))).addOption(
    new Option('--node-runtime <file>', 'a Linux Node binary or archive, for hosts that have no Node').helpGroup(
      'SSH:',
    ),
  );
}

/** Also tells the user how the text was read, where that was not plain. */
export async function hostsFrom(
  text: string,
  options?: Pick<ReadOptions, 'format' | 'group'>,
): Promise<HostListReading> {
  const { resolveHosts } = await import('../../../hosts/lists/resolve-hosts.ts');
  const reading = await resolveHosts(text, options);
  for (const note of reading.notes) process.stderr.write(`Note: ${printable(note)}\n`);
  return reading;
}

async function placeFrom(options: TargetOptions): Promise<Target> {
  const fabric = fabricSettingsOf(options);
  if (options.local) return localTarget(fabric);
  if (options.slurm)
    return { description: slurmTarget(readAllocation(process.env)), fabric, remote: null, slurm: true };
  const { ssh, remoteDir } = sshOptionsOf(options);
  const absolute = (path: string | undefined) => path && resolve(path);
  const found = await podsFrom(options);
  return {
    description: found ? `pods ${found.pods.selector}` : (options.hosts ?? ''),
    fabric,
    remote: {
      hosts: options.hosts === undefined ? [] : (await hostsFrom(options.hosts)).hosts,
      ssh: {
        ...ssh,
        sshConfig: absolute(ssh.sshConfig),
        knownHosts: absolute(ssh.knownHosts),
        identityFiles: ssh.identityFiles?.map((path) => resolve(path)),
      },
      ...found,
      remoteDir,
      nodeRuntime: absolute(options.nodeRuntime),
    },
  };
}

/** With neither --local nor --hosts, a remote target that has no hosts yet. Its paths hold from any folder. */
export async function targetFrom(options: TargetOptions): Promise<Target> {
  const { followers } = options;
  if (followers && !options.local)
    throw inputError(
      '--followers goes with --local.',
      'On hosts, the list and --device say how many followers there are.',
    );
  const target = { ...(await placeFrom(options)), ...(await absencesFrom(options)), ...(followers && { followers }) };
  if (target.remote?.hosts.length) withoutExcluded(target.remote.hosts, target.exclude);
  return withGrace(target, options.grace);
}

/** Refuses now what would keep any agent from starting. */
export async function usableTargetFrom(options: TargetOptions): Promise<Target> {
  const target = await targetFrom(options);
  if (!namesPlace(target))
    throw inputError(
      'Say where the followers run.',
      'Add --local, or --hosts HOSTS. In a Slurm allocation, add --slurm, and for Kubernetes, --pods SELECTOR.',
    );
  return usable(target);
}
