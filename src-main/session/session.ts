// The one owner of a target's hosts and agents: it claims the hosts, starts the agents, and starts them again.

import { once } from 'node:events';
import { groupBy } from '../../src-shared/common/collections.ts';
import { isAliasOn, mergeProblems } from '../../src-shared/common/many-hosts.ts';
import type { FabricChoice, Inventory } from '../../src-shared/model/hosts/inventory.ts';
import type { CounterReading, PortHealth } from '../../src-shared/model/probes/counters.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { problemsOf } from '../../src-shared/model/problem.ts';
import { isDisconnection } from '../../src-shared/model/problem-codes.ts';
import { DEFAULT_GRACE_MS } from '../../src-shared/wire/grace.ts';
import { allOrProblems } from '../hosts/all-or-problems.ts';
import { throwIfInterrupted } from '../hosts/failures.ts';
import type { FollowerSpec, HostChoice, Launcher, Member } from '../hosts/launcher.ts';
import type { HostLauncher } from '../hosts/launching.ts';
import { inventoryOf } from '../hosts/launching.ts';
import type { RemoteLauncher } from '../hosts/remote-launcher.ts';
import { Cluster, type OpenCluster } from '../leader/cluster.ts';
import type { RunEnding, RunEvent } from '../leader/run-events.ts';
import type { RunRequest } from '../leader/run-state.ts';
import type { Claim } from '../storage/claims.ts';
import { claimHosts } from './host-claims.ts';
import { keepTrying } from './log-in-again.ts';
import type { Machine } from './machines.ts';
import { localMachine, remoteMachine } from './machines.ts';

const COUNTERS_TIMEOUT_MS = 10_000;
/** It is read under full load, which on Soft-RoCE leaves an agent little of the processor. */
const HEALTH_TIMEOUT_MS = 30_000;
const LEAVE_AGENTS_UNSOUND = new Set(['lost', 'timeout', 'protocol', 'internal']);

export interface SessionNeeds {
  /** Undefined means all that the hosts have. */
  groupSize: number | undefined;
  /** The hosts or aliases that an experiment names, if it needs no others. */
  only?: readonly string[] | undefined;
  /** For whoever has to wait for the hosts. Null claims none, for work that sends no traffic. */
  purpose: string | null;
  /** A host that fails to start is a problem of the survey, and the others go on. */
  skipsFailedHosts?: boolean;
  /** In the survey. They are slow to read. */
  readsSerialNumbers?: boolean;
}

export interface Listener {
  signal: AbortSignal;
  onEvent: (event: RunEvent) => void;
}

export interface Measurement extends Pick<RunRequest, 'experiment' | 'probes' | 'choices'> {
  /** In the order of their ids, each by its alias and with the settings to use. By default, the first of the session's. */
  members?: readonly FollowerSpec[];
  /** By follower id: see `RunRequest.pathPeersOf`. */
  pathPeers?: readonly number[][];
  /** Inside a kept run, it is no part of that run. */
  isUnrecorded?: boolean;
  /** Asks for what each QP moved. */
  perQueuePair?: boolean;
  /** Asks for what each initiator moved with each of its targets. */
  perTarget?: boolean;
  /**
   * It goes on beside others of its kind, until it ends or this signal, and no other, stops it. The study hears it as it happens,
   * and brings lost followers back itself. It is never replayed.
   */
  alongside?: Listener;
  /** For the agents. */
  env?: Readonly<Record<string, string>>;
}

export type MeasureOptions = Listener & Pick<RunRequest, 'seed' | 'onProbesOpen'>;

export interface Survey {
  hosts: { host: string; inventory: Inventory; followers: FollowerSpec[] }[];
  /** Of the hosts that are not among them. */
  problems: Problem[];
  warnings: Problem[];
}

interface Agents {
  cluster: Awaited<ReturnType<OpenCluster>>;
  byAlias: Map<string, Member>;
  /** False once an agent has ended, or has failed in a way that leaves its state unknown. */
  isSound: boolean;
  /** Those whose connection has closed, and why. */
  disconnected: Map<Member, Problem>;
}

const specOf = ({ agent: _agent, ...spec }: Member): FollowerSpec => spec;

export class Session {
  /** In the order of the list. Empty while no host is connected. */
  machines: Machine[] = [];
  /** What the latest start of the agents left out. It holds for every run that they make. */
  leftOut: Problem[] = [];
  private claim: Claim | undefined;
  private plain: Agents | undefined;
  /** A process's environment is fixed when it starts, so one that has its own gets agents of its own. */
  private special: (Agents & { envKey: string }) | undefined;
  private failedHosts: Problem[] = [];
  private readonly warnings: Problem[] = [];
  private readonly options: SessionNeeds & Listener & HostChoice & { remoteDir?: string; graceMs?: number };

  constructor(
    private readonly launcher: HostLauncher | RemoteLauncher,
    options: Session['options'],
    private readonly openCluster: OpenCluster = (...given) => Cluster.open(...given),
  ) {
    const onEvent = (event: RunEvent): void => {
      if (event.type === 'warning') this.warnings.push(event.warning);
      if (event.type === 'warning' && event.warning.values?.leftOut) this.leftOut.push(event.warning);
      options.onEvent(event);
    };
    this.options = { ...options, onEvent };
  }

  /** Waits until no other run has the hosts, and keeps them until `close`. */
  async hold(): Promise<void> {
    const { groupSize, purpose, exclude = [], skipFailedHosts, only } = this.options;
    if (purpose === null || this.claim?.isHeld()) return;
    await this.claim?.release();
    // Hosts further down the list take the place of those that are left out.
    const reach = skipFailedHosts || exclude.length > 0 ? undefined : groupSize;
    const wanted = (await this.launcher.wantedHosts(reach, this.options.signal)).filter(
      ({ name }) => !exclude.includes(name),
    );
    const named = wanted.filter(({ name }) => only?.some((alias) => isAliasOn(name, alias)));
    this.claim = await claimHosts(named.length > 0 ? named : wanted, { ...this.options, purpose });
  }

  /** Logs in and deploys, unless the agents are there and well. */
  async connect(): Promise<FollowerSpec[]> {
    if (!this.plain?.isSound) {
      await this.dismiss();
      const { launcher, options } = this;
      [this.failedHosts, this.leftOut] = [[], []];
      const { exclude, skipFailedHosts, only } = options;
      const onHostFailed = options.skipsFailedHosts
        ? (problems: readonly Problem[]) => void this.failedHosts.push(...problems)
        : undefined;
      this.plain = await this.agentsFrom({
        launch: (context) => launcher.launch({ ...context, onHostFailed, exclude, skipFailedHosts, only }),
        close: () => launcher.close(),
      });
      this.machines =
        'connectedHosts' in launcher
          ? [...launcher.connectedHosts.values()].map((host) => remoteMachine(host, options.remoteDir))
          : [localMachine()];
    }
    return this.plain.cluster.members.map(specOf);
  }

  /** Connects, and takes each host's inventory. */
  async survey(): Promise<Survey> {
    await this.connect();
    const problems = [...this.failedHosts];
    const asking = [...groupBy(this.members, ({ host }) => host)].map(([host, own]) =>
      inventoryOf(own[0].agent, this.options.readsSerialNumbers).then(
        (inventory) => [{ host, inventory, followers: own.map(specOf) }],
        (error: unknown) => {
          problems.push(...problemsOf(error).map((problem) => ({ ...problem, host })));
          return [];
        },
      ),
    );
    const { signal } = this.options;
    const hosts = await Promise.race([Promise.all(asking), signal.aborted ? [] : once(signal, 'abort').then(() => [])]);
    throwIfInterrupted(signal);
    return { hosts: hosts.flat(), problems, warnings: this.warnings.splice(0) };
  }

  /** Null for a port whose agent does not answer, or that shows none. */
  counters(ports: readonly { alias: string; choice: FabricChoice }[]): Promise<(CounterReading | null)[]> {
    return Promise.all(
      ports.map(async ({ alias, choice }) => {
        const reading = await this.plain?.byAlias
          .get(alias)
          ?.agent.ask('counters', choice, COUNTERS_TIMEOUT_MS)
          .catch(() => undefined);
        return reading && Object.keys(reading).length > 0 ? reading : null;
      }),
    );
  }

  /** Rejects if the agent is gone, or does not answer. */
  async health({ alias, choice }: { alias: string; choice: FabricChoice }): Promise<PortHealth> {
    const member = this.plain?.byAlias.get(alias);
    if (!member) throw new Error(`${alias} is no member of the session.`);
    return member.agent.ask('health', choice, HEALTH_TIMEOUT_MS);
  }

  /**
   * Logs in again wherever a connection has closed, and says whether every such follower is back. One that is not
   * stays lost until `connect`, like an agent that died, since a study may go on without it.
   */
  async reconnect(signal = this.options.signal): Promise<boolean> {
    const agents = this.plain;
    if (!agents?.disconnected.size || signal.aborted) return false;
    const lost = [...agents.disconnected];
    agents.disconnected.clear();
    const news = await Promise.all(lost.map(([member, loss]) => this.bringBack(agents, member, loss, signal)));
    if (!signal.aborted) for (const warning of mergeProblems(news)) this.options.onEvent({ type: 'warning', warning });
    return news.every(({ code }) => code === 'logged-in-again');
  }

  /** Gives these followers new agents, in one try, and leaves the rest alone. Resolves to those that have one. */
  async restart(aliases: readonly string[]): Promise<string[]> {
    const { plain: agents, options } = this;
    const restarting = aliases.map(async (alias) => {
      const member = agents?.byAlias.get(alias);
      if (!agents || !member) return [];
      agents.disconnected.delete(member);
      return this.startAgain(agents, member, 0, options.signal).then(
        () => [alias],
        () => [],
      );
    });
    return (await Promise.all(restarting)).flat();
  }

  /** It connects if nothing has yet, and logs in again where a connection has closed. */
  async measure(
    { members: wanted, pathPeers, alongside, env = {}, ...request }: Measurement,
    options: MeasureOptions,
  ): Promise<RunEnding> {
    const plain = this.plain ?? (await this.connect().then(() => this.plain));
    if (!plain) throw new Error('The session has no agents.');
    if (!alongside) await this.reconnect(options.signal);
    const agents = await this.agentsWith(plain, env);
    const members = wanted?.map((spec) => {
      const agent = agents.byAlias.get(spec.alias)?.agent;
      if (!agent) throw new Error(`${spec.alias} is no member of the session.`);
      return { ...spec, agent };
    });
    const pathPeersOf = pathPeers && ((id: number) => pathPeers[id] ?? []);
    const ending = await agents.cluster.run({ ...request, ...options, members, pathPeersOf, isAlongside: !!alongside });
    if (ending.problems.some(({ kind }) => LEAVE_AGENTS_UNSOUND.has(kind))) agents.isSound = false;
    return ending;
  }

  async close(): Promise<void> {
    await this.dismiss();
    await this.claim?.release();
  }

  private get members(): Member[] {
    return this.plain?.cluster.members ?? [];
  }

  private watch(agents: Agents, member: Member): void {
    void member.agent.ended.then((ending) => {
      agents.isSound = false;
      if (isDisconnection(ending)) agents.disconnected.set(member, ending);
    });
  }

  private async startAgain(agents: Agents, member: Member, forMs: number, signal: AbortSignal): Promise<void> {
    await member.agent.dismiss();
    const start = async () => agents.cluster.replace(member, await this.launcher.startAgent(member.host, {}, signal));
    await keepTrying(start, forMs, signal);
    this.watch(agents, member);
  }

  /** Resolves to a warning that says how it went. */
  private async bringBack(agents: Agents, member: Member, loss: Problem, signal: AbortSignal): Promise<Problem> {
    const { host } = member;
    const isOurs = loss.code === 'leader-stood-still';
    // A host that was cut off has had its grace.
    const forMs = loss.code === 'follower-cut-off' ? 0 : (this.options.graceMs ?? DEFAULT_GRACE_MS);
    try {
      await this.startAgain(agents, member, forMs, signal);
      const message = `${loss.message} Logged in again.`;
      return { kind: 'lost', code: 'logged-in-again', message, ...(!isOurs && { host }) };
    } catch (error) {
      const message = `could not be logged in to again: ${problemsOf(error)[0].message}`;
      return { kind: 'lost', code: 'not-logged-in-again', host, message };
    }
  }

  private async agentsWith(plain: Agents, env: Readonly<Record<string, string>>): Promise<Agents> {
    const pairs = Object.entries(env);
    if (pairs.length === 0) return plain;
    const envKey = JSON.stringify(pairs);
    if (this.special?.envKey === envKey && this.special.isSound) return this.special;
    await this.special?.cluster.close();
    this.special = undefined;
    const launch: Launcher['launch'] = (context) =>
      allOrProblems(
        plain.cluster.members.map(async (member) => {
          const process = await this.launcher.startAgent(member.host, env, context.signal);
          return { ...member, agent: await context.adopt(process, member.alias) };
        }),
      );
    this.special = Object.assign(await this.agentsFrom({ launch, close: async () => {} }), { envKey });
    return this.special;
  }

  private async agentsFrom(starter: Pick<Launcher, 'launch' | 'close'>): Promise<Agents> {
    const cluster = await this.openCluster(
      { ...this.launcher, ...starter },
      { ...this.options, holdHosts: () => this.hold() },
    );
    const byAlias = new Map(cluster.members.map((member) => [member.alias, member]));
    const agents: Agents = { cluster, byAlias, isSound: true, disconnected: new Map() };
    for (const member of cluster.members) this.watch(agents, member);
    return agents;
  }

  private async dismiss(): Promise<void> {
    const { special, plain } = this;
    [this.special, this.plain, this.machines] = [undefined, undefined, []];
    await special?.cluster.close();
    await plain?.cluster.close();
  }
}
