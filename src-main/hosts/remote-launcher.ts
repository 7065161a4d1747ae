import { setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import type { HostEntry } from '../../src-shared/model/hosts/host-list.ts';
import type { FabricSettings } from '../../src-shared/model/hosts/inventory.ts';
import { inputError, ProblemError } from '../../src-shared/model/problem.ts';
import { Deployer } from './deploy/deployer.ts';
import { loadRelease } from './deploy/payload.ts';
import { type RemoteAgent, startRemoteAgent } from './deploy/remote-agent.ts';
import { RemoteFolder } from './deploy/remote-folder.ts';
import { DEFAULT_REMOTE_DIR } from './deploy/scripts.ts';
import { throwIfInterrupted } from './failures.ts';
import { followerCountOf } from './follower-specs.ts';
import type { LaunchContext, Member, WantedHost } from './launcher.ts';
import type { HostLauncher } from './launching.ts';
import type { ConnectedHost, HostConnector } from './remote/connected-host.ts';
import { type AccessOptions, type RemoteAccess, remoteAccess } from './remote-access.ts';
import { type FirstAgent, type HostSource, type Report, refuseIfTooFew, startFollowers } from './start-followers.ts';

const SOURCE: HostSource = {
  name: 'the list',
  unit: 'host',
  remedy: 'Add hosts, give hosts more followers, or lower group_size.',
};

const POD_SOURCE: HostSource = {
  name: 'the selector',
  unit: 'pod',
  remedy: 'Select more pods, use --device all for a follower on each adapter, or lower group_size.',
};

export interface RemoteLauncherOptions extends AccessOptions {
  description: string;
  hosts: readonly HostEntry[];
  /** Only what was given. It replaces the hosts' own settings. */
  fabric: FabricSettings;
  remoteDir?: string;
  /** A Node binary, or an archive of one, for hosts that have none. */
  nodeRuntime?: string;
}

export interface RemoteLauncher extends HostLauncher {
  /** The hosts that have followers, by name and in order, from the end of `launch` until `close`. */
  readonly connectedHosts: ReadonlyMap<string, ConnectedHost>;
}

/** One use of the launcher. */
class Launch {
  readonly #options: RemoteLauncherOptions;
  readonly #context: LaunchContext;
  readonly #connector: HostConnector;
  readonly #release = loadRelease();
  readonly #deployer: Deployer;
  readonly #remoteDir: string;

  constructor(options: RemoteLauncherOptions, context: LaunchContext, connector: HostConnector) {
    this.#options = options;
    this.#context = context;
    this.#connector = connector;
    this.#deployer = new Deployer(this.#release, options.nodeRuntime, context.signal);
    this.#remoteDir = options.remoteDir ?? DEFAULT_REMOTE_DIR;
  }

  async run(connectedHosts: Map<string, ConnectedHost>): Promise<Member[]> {
    const { hosts, fabric } = this.#options;
    const place = { hosts, fabric, source: this.#options.pods ? POD_SOURCE : SOURCE };
    refuseIfTooFew(place, this.#context.groupSize);
    const reached = new Map<string, ConnectedHost>();
    const hostNamed = (name: string): ConnectedHost => reached.get(name) as ConnectedHost;
    const members = await startFollowers(place, this.#context, {
      first: async (entry, logName, report) => {
        reached.set(entry.name, await this.#connector.connect(entry));
        return this.#wake(hostNamed(entry.name), logName, report);
      },
      another: async (name) => (await this.#start(hostNamed(name))).process,
    });
    for (const { host } of members) connectedHosts.set(host, hostNamed(host));
    return members;
  }

  async #wake(host: ConnectedHost, logName: string, report: Report): Promise<FirstAgent> {
    const adopt = async ({ process, address }: RemoteAgent): Promise<FirstAgent> => {
      report({ step: 'starting' });
      return { agent: await this.#context.adopt(process, logName), address };
    };
    const warm = await this.#tryToStart(host);
    // What worked last time may have stopped working, as when the host's Node was changed.
    const started = warm && (await adopt(warm).catch(() => undefined));
    if (started) return started;
    await this.#deployer.deploy(new RemoteFolder(host, this.#remoteDir, this.#context.signal), report);
    return adopt(await this.#start(host));
  }

  #tryToStart(host: ConnectedHost, env = {}, signal = this.#context.signal): Promise<RemoteAgent | undefined> {
    return startRemoteAgent(host, this.#remoteDir, this.#release.id, signal, env);
  }

  /** A pod's successor, or a host that has been restarted, may no longer have the agent. */
  async startLater(
    host: ConnectedHost,
    env: Readonly<Record<string, string>>,
    signal: AbortSignal,
  ): Promise<RemoteAgent> {
    const remote = await this.#tryToStart(host, env, signal);
    if (remote) return remote;
    await this.#deployer.deploy(new RemoteFolder(host, this.#remoteDir, signal), () => {});
    return this.#start(host, env, signal);
  }

  async #start(host: ConnectedHost, env = {}, signal = this.#context.signal): Promise<RemoteAgent> {
    const remote = await this.#tryToStart(host, env, signal);
    if (remote) return remote;
    throw new ProblemError({
      kind: 'deploy',
      code: 'agent-vanished',
      host: host.name,
      message: `the agent vanished from ${this.#remoteDir} before it could start.`,
    });
  }
}

/** The first hosts that are sure to have enough followers. One with no route is left for the launch to report. */
async function wantedHosts(
  access: RemoteAccess,
  { hosts, fabric }: RemoteLauncherOptions,
  signal: AbortSignal | undefined,
  groupSize = Number.POSITIVE_INFINITY,
): Promise<WantedHost[]> {
  if (signal) setMaxListeners(0, signal);
  let followerCount = 0;
  const locating = hosts.flatMap((host) => {
    if (followerCount >= groupSize) return [];
    followerCount += followerCountOf(host, fabric) ?? 1;
    return access.locate(host, signal).catch(() => []);
  });
  return (await Promise.all(locating)).flat();
}

/** Followers on other hosts, deployed and started over SSH or through `kubectl exec`. */
export function remoteLauncher(options: RemoteLauncherOptions): RemoteLauncher {
  if (options.nodeRuntime !== undefined && !existsSync(options.nodeRuntime))
    throw inputError(`There is no file ${options.nodeRuntime}.`);
  const connectedHosts = new Map<string, ConnectedHost>();
  let access: RemoteAccess | undefined;
  // Made late, so that a bad ssh_config or key file fails the launch, which leaves a record.
  const accessNow = (): RemoteAccess => (access ??= remoteAccess(options));
  let connector: HostConnector | undefined;
  let launch: Launch | undefined;
  return {
    description: options.description,
    connectedHosts,
    async launch(context) {
      throwIfInterrupted(context.signal);
      setMaxListeners(0, context.signal);
      const opened = accessNow().newConnector((warning) => context.onWarning(warning));
      connector = opened;
      const stop = (): void => opened.stopConnecting();
      context.signal.addEventListener('abort', stop);
      try {
        launch = new Launch(options, context, opened);
        return await launch.run(connectedHosts);
      } finally {
        context.signal.removeEventListener('abort', stop);
      }
    },
    wantedHosts: (groupSize, signal) => wantedHosts(accessNow(), options, signal, groupSize),
    async startAgent(name, env, signal) {
      const host = connectedHosts.get(name);
      if (!launch || !host) throw new Error(`${name} is not connected.`);
      return (await launch.startLater(host, env, signal)).process;
    },
    async close() {
      await connector?.close();
      connectedHosts.clear();
    },
  };
}
