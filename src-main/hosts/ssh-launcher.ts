import { setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import { sumOf } from '../../proto/collections.ts';
import { ALL_DEVICES, type HostEntry } from '../../proto/host-list.ts';
import type { FabricSettings } from '../../proto/inventory.ts';
import { inputError, ProblemError, problemsOf } from '../../proto/problem.ts';
import { counted } from '../../proto/units.ts';
import type { WantedHost } from '../campaigns/host-claims.ts';
import type { Agent, HostProgress, LaunchContext, Seat, SeatedAgent } from '../leader/launcher.ts';
import { allOrProblems } from './all-or-problems.ts';
import { Deployer } from './deploy/deployer.ts';
import { loadRelease } from './deploy/payload.ts';
import { type RemoteAgent, startRemoteAgent } from './deploy/remote-agent.ts';
import { RemoteFolder } from './deploy/remote-folder.ts';
import { DEFAULT_REMOTE_DIR } from './deploy/scripts.ts';
import { adaptersOf, type HostLauncher } from './launching.ts';
import { fabricSettingsFor, followerCountOf, seatsOn } from './seating.ts';
import type { ConnectedHost } from './ssh/connected-host.ts';
import { Connector } from './ssh/connector.ts';
import { throwIfInterrupted } from './ssh/failures.ts';
import type { Prompter } from './ssh/prompter.ts';
import { Router, type SshSettings } from './ssh/route.ts';

/** Until one has told, hosts with the device `all` are thought to have this many, so that few are woken in vain. */
const USUAL_MOST_ADAPTERS = 8;

export interface SshLauncherOptions {
  description: string;
  hosts: readonly HostEntry[];
  /** Only what was given. It replaces the hosts' own settings. */
  fabric: FabricSettings;
  ssh: SshSettings;
  prompter: Prompter;
  remoteDir?: string;
  /** A Node binary, or an archive of one, for hosts that have none. */
  nodeRuntime?: string;
}

export interface SshLauncher extends HostLauncher {
  /** The hosts that have followers, by name and in order, from the end of `launch` until `close`. */
  readonly connectedHosts: ReadonlyMap<string, ConnectedHost>;
}

/** A host whose first agent is running. */
interface Woken {
  host: ConnectedHost;
  first: Agent;
  seats: Seat[];
}

function tooFew(groupSize: number, hostCount: number, seatCount: number): ProblemError {
  const places = seatCount === hostCount ? '' : `, with ${counted(seatCount, 'follower')} in all`;
  return inputError(
    `The config's group_size is ${groupSize}, but the list has only ${counted(hostCount, 'host')}${places}.`,
    'Add hosts, give hosts more followers, or lower group_size.',
  );
}

/** One use of the launcher. */
class Launch {
  readonly #options: SshLauncherOptions;
  readonly #context: LaunchContext;
  readonly #connector: Connector;
  readonly #release = loadRelease();
  readonly #deployer: Deployer;
  readonly #remoteDir: string;

  constructor(options: SshLauncherOptions, context: LaunchContext, connector: Connector) {
    this.#options = options;
    this.#context = context;
    this.#connector = connector;
    this.#deployer = new Deployer(this.#release, options.nodeRuntime, context.signal);
    this.#remoteDir = options.remoteDir ?? DEFAULT_REMOTE_DIR;
  }

  async run(connectedHosts: Map<string, ConnectedHost>): Promise<SeatedAgent[]> {
    const woken = await this.#wakeEnough();
    let wanted = this.#context.groupSize ?? Number.POSITIVE_INFINITY;
    const filling = woken.map((one) => {
      const seats = one.seats.slice(0, wanted);
      wanted -= seats.length;
      if (seats.length > 0) connectedHosts.set(one.host.name, one.host);
      return this.#onHost(one.host.name, this.#fill({ ...one, seats }));
    });
    const seated = (await allOrProblems(filling)).flatMap((seats) => seats ?? []);
    if (this.#context.groupSize !== undefined) this.#noteSurplus(seated, woken, connectedHosts.size);
    return seated;
  }

  #noteSurplus(seated: readonly Seat[], woken: readonly Woken[], usedHosts: number): void {
    const { hosts } = this.#options;
    const seatCount = sumOf(woken, ({ seats }) => seats.length);
    if (usedHosts === hosts.length && seated.length === seatCount) return;
    const aliases = seated.map(({ alias }) => alias);
    const shown = aliases.length > 4 ? `${aliases[0]} to ${aliases.at(-1)}` : aliases.join(', ');
    const used =
      usedHosts < hosts.length
        ? `${usedHosts} of ${counted(hosts.length, 'host')}`
        : `${seated.length} of ${counted(seatCount, 'follower')}`;
    this.#context.onWarning({
      kind: 'input',
      message: `Using the first ${used} (${shown}), because group_size is ${seated.length}.`,
    });
  }

  /** Hosts past those that are needed are left alone. */
  async #wakeEnough(): Promise<Woken[]> {
    const { hosts, fabric } = this.#options;
    const { groupSize } = this.#context;
    const counts = hosts.map((host) => followerCountOf(host, fabric));
    const most = sumOf(counts, (count) => count ?? Number.POSITIVE_INFINITY);
    if (groupSize !== undefined && most < groupSize) throw tooFew(groupSize, hosts.length, most);

    const wanted = groupSize ?? Number.POSITIVE_INFINITY;
    const woken: Woken[] = [];
    let [seatCount, next, guess] = [0, 0, USUAL_MOST_ADAPTERS];
    while (seatCount < wanted && next < hosts.length) {
      const first = next;
      for (let expected = seatCount; expected < wanted && next < hosts.length; next++)
        expected += counts[next] ?? guess;
      const waking = hosts.slice(first, next).map((host) => this.#onHost(host.name, this.#wake(host)));
      for (const [index, one] of (await allOrProblems(waking)).entries()) {
        if (!one) continue;
        woken.push(one);
        seatCount += one.seats.length;
        if (counts[first + index] === undefined) guess = one.seats.length;
      }
    }
    if (groupSize !== undefined && seatCount < groupSize) throw tooFew(groupSize, hosts.length, seatCount);
    return woken;
  }

  /** Puts the host's name to a failure. Undefined if it failed and the caller wants to go on without it. */
  async #onHost<Result>(host: string, work: Promise<Result>): Promise<Result | undefined> {
    try {
      return await work;
    } catch (error) {
      const [first, ...rest] = problemsOf(error);
      const isElsewhere = first.host !== undefined && first.host !== host;
      const own = { ...first, host, message: isElsewhere ? `${first.host}: ${first.message}` : first.message };
      this.#context.onProgress({ host, step: 'failed', detail: own.message });
      throwIfInterrupted(this.#context.signal);
      // A jump host's failure keeps that name, so that it is told once and not for every host behind it.
      if (!this.#context.onHostFailed) throw new ProblemError(isElsewhere ? first : own, ...rest);
      this.#context.onHostFailed([own, ...rest]);
      return undefined;
    }
  }

  async #wake(entry: HostEntry): Promise<Woken> {
    const { fabric } = this.#options;
    const report = (progress: Omit<HostProgress, 'host'>): void =>
      this.#context.onProgress({ host: entry.name, ...progress });
    const logName = (entry.followers ?? 1) === 1 ? entry.name : `${entry.name}/0`;
    report({ step: 'connecting' });
    const host = await this.#connector.connect(entry);
    const adopt = async (remote: RemoteAgent): Promise<{ first: Agent; sshAddress: string | undefined }> => {
      report({ step: 'starting' });
      return { first: await this.#context.adopt(remote.process, logName), sshAddress: remote.address };
    };

    const warm = await this.#tryToStart(host);
    // What worked last time may have stopped working, as when the host's Node was changed.
    let started = warm && (await adopt(warm).catch(() => undefined));
    if (!started) {
      await this.#deployer.deploy(new RemoteFolder(host, this.#remoteDir, this.#context.signal), report);
      started = await adopt(await this.start(host));
    }
    const { first, sshAddress } = started;
    const wantsAll = fabricSettingsFor(entry, fabric).device === ALL_DEVICES;
    const adapters = wantsAll ? await adaptersOf(first, entry.name, this.#context) : undefined;
    return { host, first, seats: seatsOn(entry, fabric, { adapters, sshAddress }) };
  }

  async #fill({ host, first, seats }: Woken): Promise<SeatedAgent[]> {
    if (seats.length === 0) await first.dismiss();
    const seated = await allOrProblems(
      seats.map(async (seat, index) => ({
        ...seat,
        agent: index === 0 ? first : await this.#context.adopt((await this.start(host)).process, seat.alias),
      })),
    );
    this.#context.onProgress({ host: host.name, step: 'ready', ...(seats.length === 0 && { detail: 'not needed' }) });
    return seated;
  }

  #tryToStart(host: ConnectedHost, env = {}, signal = this.#context.signal): Promise<RemoteAgent | undefined> {
    return startRemoteAgent(host, this.#remoteDir, this.#release.id, signal, env);
  }

  async start(host: ConnectedHost, env = {}, signal = this.#context.signal): Promise<RemoteAgent> {
    const remote = await this.#tryToStart(host, env, signal);
    if (remote) return remote;
    throw new ProblemError({
      kind: 'deploy',
      host: host.name,
      message: `the agent vanished from ${this.#remoteDir} before it could start.`,
    });
  }
}

/** The first hosts that are sure to have enough followers. One with no route is left for the launch to report. */
function wantedHosts({ hosts, fabric, ssh }: SshLauncherOptions, groupSize = Number.POSITIVE_INFINITY): WantedHost[] {
  const router = new Router(ssh);
  let seatCount = 0;
  return hosts.flatMap((host) => {
    if (seatCount >= groupSize) return [];
    seatCount += followerCountOf(host, fabric) ?? 1;
    try {
      const { hostname, port, via, proxyCommand } = router.routeTo(host);
      return [{ name: host.name, ssh: { hostname, port, direct: !via && !proxyCommand } }];
    } catch {
      return [];
    }
  });
}

/** Followers on other hosts, deployed and started over SSH. */
export function sshLauncher(options: SshLauncherOptions): SshLauncher {
  if (options.nodeRuntime !== undefined && !existsSync(options.nodeRuntime))
    throw inputError(`There is no file ${options.nodeRuntime}.`);
  const connectedHosts = new Map<string, ConnectedHost>();
  let connector: Connector | undefined;
  let launch: Launch | undefined;
  return {
    description: options.description,
    connectedHosts,
    async launch(context) {
      throwIfInterrupted(context.signal);
      setMaxListeners(0, context.signal);
      const opened = new Connector(options.ssh, options.prompter, (warning) => context.onWarning(warning));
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
    wantedHosts: (groupSize) => wantedHosts(options, groupSize),
    async startAgent(name, env, signal) {
      const host = connectedHosts.get(name);
      if (!launch || !host) throw new Error(`${name} is not connected.`);
      return (await launch.start(host, env, signal)).process;
    },
    async close() {
      connector?.close();
      connectedHosts.clear();
    },
  };
}
