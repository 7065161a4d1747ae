// The agents that a launcher started, kept for as many runs as the caller likes.

import { hostname } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { settlesWithin } from '../../src-shared/common/waiting.ts';
import { INTERRUPTED, ProblemError, problemsOf } from '../../src-shared/model/problem.ts';
import { accountName } from '../../src-shared/wire/account.ts';
import { TICKET_KEY } from '../../src-shared/wire/commands.ts';
import type { AgentMessage } from '../../src-shared/wire/generated/messages.ts';
import { DEFAULT_GRACE_MS } from '../../src-shared/wire/grace.ts';
import { channelOptions } from '../../src-shared/wire/rpc.ts';
import { type Meter, type ServiceTable, serve } from '../../src-shared/wire/rpc-server.ts';
import type { Agent, AgentProcess, Launcher, Member } from '../hosts/launcher.ts';
import { AgentSession, type AttachStream } from './agent-session.ts';
import { DeployPhase } from './deploy-phase.ts';
import { formGroup, type NumberedMember } from './follower-ids.ts';
import { KnownInventories } from './known-inventories.ts';
import { LinkWatch } from './link-watch.ts';
import type { RunEnding, RunEvent } from './run-events.ts';
import { driveRun } from './run-machine.ts';
import { type CurrentRun, type RunRequest, RunState } from './run-state.ts';
import { addLeaderServices } from './services.ts';
import type { Links } from './watchdog.ts';

/** For commands whose answer changes nothing. */
const COMMAND_MS = 2500;
/** The run's own deadlines bound a join. */
const JOIN_MS = 2 ** 31 - 1;
/** Freeing many queue pairs takes a real adapter a while. */
const FREE_MS = 120_000;
const MANY_FOLLOWERS = 1024;

export interface ClusterOptions {
  /** Resolves once no other run has the hosts. The wait counts as part of deploying. */
  holdHosts?: () => Promise<void>;
  groupSize: number | undefined;
  /** How long a silent host or leader is waited for. */
  graceMs?: number;
  signal: AbortSignal;
  onEvent: (event: RunEvent) => void;
}

/** What a session needs of its agents. */
export type OpenCluster = (
  launcher: Launcher,
  options: ClusterOptions,
) => Promise<Pick<Cluster, 'members' | 'run' | 'replace' | 'close'>>;

export class Cluster {
  members: Member[] = [];
  private readonly server = new Server(channelOptions);
  private readonly injector = this.server.createConnectionInjector(ServerCredentials.createInsecure());
  private readonly meter: Meter = { sentBytes: 0, receivedBytes: 0 };
  private readonly sessions = new Map<Agent, AgentSession>();
  private readonly inventories = new KnownInventories();
  private readonly awaitingHello = new Map<string, AgentSession>();
  private readonly graceMs: number;
  private readonly links: LinkWatch;
  private readonly launcher: Launcher;
  private readonly onEvent: ClusterOptions['onEvent'];
  /** By ticket. A run that has the cluster to itself has none. */
  private readonly runs = new Map<number | undefined, RunState>();
  private lastTicket = 0;
  private lastJoins: Promise<unknown> = Promise.resolve();

  private closing: Promise<void> | undefined;

  private constructor(launcher: Launcher, { onEvent, graceMs = DEFAULT_GRACE_MS }: ClusterOptions) {
    this.launcher = launcher;
    this.onEvent = onEvent;
    this.graceMs = graceMs;
    this.links = new LinkWatch(graceMs, (warning) => onEvent({ type: 'warning', warning }));
    this.addServices(this.server);
  }

  /** Rejects with a ProblemError, after cleaning up. */
  static async open(launcher: Launcher, options: ClusterOptions): Promise<Cluster> {
    const { groupSize, signal, onEvent, holdHosts } = options;
    const cluster = new Cluster(launcher, options);
    const deployment = new DeployPhase(cluster.meter, onEvent, signal);
    const dismissAll = (): void => cluster.sessions.forEach((session) => void session.dismiss());
    signal.addEventListener('abort', dismissAll);
    try {
      signal.throwIfAborted();
      if (holdHosts) await deployment.waitingFor(holdHosts());
      cluster.members = await launcher.launch({
        groupSize,
        signal,
        adopt: (process, logName) => cluster.adopt(process, logName),
        onProgress: (progress) => deployment.report(progress),
        onWarning: (warning) => onEvent({ type: 'warning', warning }),
      });
      signal.throwIfAborted();
      // V8 lets garbage grow to several times what is live, which with thousands of followers is most of a gigabyte.
      if (cluster.members.length > MANY_FOLLOWERS) setFlagsFromString('--heap-growing-percent=25');
      deployment.end(undefined);
      return cluster;
    } catch (error) {
      const reason: unknown = signal.reason;
      const problems =
        !signal.aborted || reason instanceof ProblemError ? problemsOf(reason ?? error) : ([INTERRUPTED] as const);
      deployment.end(problems[0]);
      await cluster.close();
      throw new ProblemError(...problems);
    } finally {
      signal.removeEventListener('abort', dismissAll);
    }
  }

  /** One at a time, unless all are `isAlongside`. It takes the first group_size of `members`, or those that follower_alias_to_id names. Never rejects. */
  async run(request: RunRequest & { members?: readonly Member[] }): Promise<RunEnding> {
    const ticket = request.isAlongside ? ++this.lastTicket : undefined;
    try {
      const members = request.members ?? this.members;
      const isLocal = this.launcher.isLocal ?? false;
      const { experiment, numbered } = formGroup(request.experiment, members, isLocal);
      const used = new Set(numbered.map(({ member }) => member));
      const spare = isLocal ? [] : members.filter((member) => !used.has(member));
      if (!request.isAlongside) await settlesWithin(this.lastJoins, FREE_MS);
      const run = new RunState(
        { ...request, experiment },
        {
          launched: numbered.map(({ identity }) => identity),
          heartbeats: true,
          inventories: this.inventories,
          links: this.linksTo(numbered),
          isLocal,
          spare,
        },
      );
      this.runs.set(ticket, run);
      return await this.drive(run, ticket, numbered);
    } catch (error) {
      return { outcome: 'failed', problems: [...problemsOf(error)], burstTimes: {} };
    } finally {
      this.runs.delete(ticket);
    }
  }

  /** Puts a newly started agent in the place of a member's that has ended. */
  async replace(member: Member, process: AgentProcess): Promise<void> {
    const former = member.agent;
    member.agent = await this.adopt(process, member.alias);
    void former.dismiss().then(() => this.sessions.delete(former));
  }

  /** The agents' logs are complete once this resolves. */
  close(): Promise<void> {
    this.closing ??= (async () => {
      this.links.stop();
      // An agent that is cut off before it has heard the run's verdict would log a failure.
      await settlesWithin(this.lastJoins, 1000);
      await Promise.all([...this.sessions.values()].map((session) => session.dismiss()));
      this.injector.destroy();
      this.server.forceShutdown();
      await this.launcher.close();
    })();
    return this.closing;
  }

  private tell(event: RunEvent): void {
    (this.runs.get(undefined)?.request.onEvent ?? this.onEvent)(event);
  }

  private linksTo(numbered: readonly NumberedMember[]): Links {
    const sessions = numbered.map(({ member }) => this.sessions.get(member.agent));
    return {
      graceMs: this.graceMs,
      hostAnswers: (id) => sessions[id]?.hostAnswers,
      explain: (problem) => {
        const session = sessions[problem.followerId ?? -1];
        return session ? this.links.explain(session, problem) : problem;
      },
    };
  }

  private async drive(
    run: RunState,
    ticket: number | undefined,
    numbered: readonly NumberedMember[],
  ): Promise<RunEnding> {
    const followers = numbered.map(({ member, identity }) => ({
      ...identity,
      member,
      session: this.sessions.get(member.agent),
    }));
    const stopListening = followers.map(({ id, session }) => session?.whenEnded((ending) => run.lose(id, ending)));
    const ledBy = `${accountName()}@${hostname()}`;
    const joins = followers.map(({ id, alias, address, member }) =>
      member.agent
        .ask(
          'join',
          {
            alias,
            address,
            settings: member.settings,
            knownInventory: this.inventories.digestOf(alias),
            ledBy,
            ticket,
          },
          JOIN_MS,
        )
        .then(
          () => run.gates.reported.awaits(id) && run.hasFailed && run.gates.reported.excuse(id),
          (error: unknown) => this.runs.get(ticket) === run && run.lose(id, problemsOf(error)[0]),
        ),
    );
    // A follower that does not answer is the watchdog's to report.
    run.probes.onOrders = (id, orders) =>
      void followers[id]?.member.agent.ask('probes', orders, COMMAND_MS).catch(() => {});
    void run.failed.then(() => {
      for (const { member } of followers) member.agent.ask('abort', { ticket }, COMMAND_MS).catch(() => {});
    });
    const ending = await driveRun(run, this.meter);
    for (const stop of stopListening) stop?.();
    // Agents leave a leader that stood still for too long, though their ends may not have been read yet.
    const standstill = ending.problems.find(({ code }) => code === 'leader-stood-still');
    const freeing = joins.filter((_join, id) => !run.losses.has(id));
    this.lastJoins = Promise.all(run.request.isAlongside ? [this.lastJoins, ...freeing] : freeing).then(() => {});
    for (const { id, session } of followers) {
      const loss = run.losses.get(id) ?? standstill;
      if (loss) session?.abandon(loss);
    }
    return ending;
  }

  private async adopt(process: AgentProcess, logName: string): Promise<Agent> {
    const session: AgentSession = new AgentSession(process, {
      graceMs: this.graceMs,
      onLog: (text) => this.tell({ type: 'log', name: logName, text }),
      explain: (ending) => this.links.explain(session, ending),
    });
    this.links.add(session, logName);
    void session.ended.then(() => this.links.remove(session));
    this.sessions.set(session, session);
    if (this.closing) void session.dismiss();
    try {
      await session.open({
        expect: (name) => this.awaitingHello.set(name, session),
        inject: (connection) => this.injector.injectConnection(connection),
        addServices: (table) => this.addServices(table),
      });
    } catch (error) {
      throw new ProblemError({ host: logName, ...problemsOf(error)[0] });
    }
    return session;
  }

  private addServices(table: ServiceTable): void {
    const runFor: CurrentRun = ({ metadata }) => {
      const [ticket] = metadata?.get(TICKET_KEY) ?? [];
      return this.runs.get(ticket === undefined ? undefined : Number(ticket));
    };
    addLeaderServices(table, runFor, this.meter);
    serve(table, 'Attach', (stream: AttachStream) => this.onAttach(stream), this.meter);
  }

  private onAttach(stream: AttachStream): void {
    stream.on('error', () => {});
    stream.once('data', ({ hello }: AgentMessage) => {
      const session = hello && this.awaitingHello.get(hello.name);
      if (!hello || !session) return stream.end();
      this.awaitingHello.delete(hello.name);
      return session.attach(stream, hello);
    });
  }
}
