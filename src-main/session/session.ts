// The hosts and agents of a campaign, kept from point to point.
import { allOrProblems } from '../hosts/all-or-problems.ts';
import type { Launcher } from '../hosts/launcher.ts';
import type { HostLauncher } from '../hosts/launching.ts';
import type { SshLauncher } from '../hosts/ssh-launcher.ts';
import { Cluster, type ClusterOptions } from '../leader/cluster.ts';
import type { RunEnding } from '../leader/run-events.ts';
import type { RunRequest } from '../leader/run-state.ts';
import type { Claim } from '../storage/claims.ts';
import { claimHosts } from './host-claims.ts';
import { localMachine, type Machine, remoteMachine } from './machines.ts';

export interface SiteOptions extends ClusterOptions {
  remoteDir?: string;
  /** For whoever has to wait for the hosts. */
  purpose: string;
}

interface Agents {
  cluster: Cluster;
  /** False once an agent has ended, or has failed in a way that leaves its state in doubt. */
  isSound: boolean;
}

const LEAVES_DOUBT = new Set(['lost', 'timeout', 'protocol', 'internal']);

export class Site {
  /** In the order of the list. Empty while no host is connected. */
  machines: Machine[] = [];
  private claim: Claim | undefined;
  private plain: Agents | undefined;
  /** A process's environment is fixed when it starts, so one that has its own gets agents of its own. */
  private special: (Agents & { envKey: string }) | undefined;

  constructor(
    private readonly launcher: HostLauncher | SshLauncher,
    private readonly options: SiteOptions,
  ) {}

  /** Waits until no other run has the hosts, and keeps them until `close`. */
  async hold(): Promise<void> {
    if (this.claim?.isHeld()) return;
    await this.claim?.release();
    this.claim = await claimHosts(this.launcher.wantedHosts(this.options.groupSize), this.options);
  }

  /** Connects and deploys, unless the agents are there and well. */
  async open(): Promise<void> {
    if (this.plain?.isSound) return;
    await this.dismiss();
    const { launcher, options } = this;
    this.plain = await this.agentsFrom(
      (context) => launcher.launch(context),
      () => launcher.close(),
    );
    this.machines =
      'connectedHosts' in launcher
        ? [...launcher.connectedHosts.values()].map((host) => remoteMachine(host, options.remoteDir))
        : [localMachine()];
  }

  async run(request: RunRequest, env: Readonly<Record<string, string>>): Promise<RunEnding> {
    const agents = await this.agentsWith(env);
    const ending = await agents.cluster.run(request);
    if (ending.problems.some(({ kind }) => LEAVES_DOUBT.has(kind))) agents.isSound = false;
    return ending;
  }

  async close(): Promise<void> {
    await this.dismiss();
    await this.claim?.release();
  }

  private async agentsWith(env: Readonly<Record<string, string>>): Promise<Agents> {
    if (!this.plain) throw new Error('The site is not open.');
    const pairs = Object.entries(env);
    if (pairs.length === 0) return this.plain;
    const envKey = JSON.stringify(pairs);
    if (this.special?.envKey === envKey && this.special.isSound) return this.special;
    await this.special?.cluster.close();
    this.special = undefined;
    const { members: seats } = this.plain.cluster;
    const agents = await this.agentsFrom((context) =>
      allOrProblems(
        seats.map(async (seat) => {
          const process = await this.launcher.startAgent(seat.host, env, context.signal);
          return { ...seat, agent: await context.adopt(process, seat.alias) };
        }),
      ),
    );
    this.special = Object.assign(agents, { envKey });
    return agents;
  }

  /** Its launcher wants no hosts, because the site has them already. */
  private async agentsFrom(launch: Launcher['launch'], close: Launcher['close'] = async () => {}): Promise<Agents> {
    const cluster = await Cluster.open({ description: this.launcher.description, launch, close }, this.options);
    const agents = { cluster, isSound: true };
    for (const { agent } of cluster.members) void agent.ended.then(() => (agents.isSound = false));
    return agents;
  }

  private async dismiss(): Promise<void> {
    const { special, plain } = this;
    [this.special, this.plain, this.machines] = [undefined, undefined, []];
    await special?.cluster.close();
    await plain?.cluster.close();
  }
}
