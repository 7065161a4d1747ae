// The agents that a launcher started, kept for as many runs as the caller likes.

import { Server, ServerCredentials } from '@grpc/grpc-js';
import { settlesWithin } from '../../src-shared/common/waiting.ts';
import { INTERRUPTED, ProblemError, problemsOf } from '../../src-shared/model/problem.ts';
import type { AgentMessage } from '../../src-shared/wire/generated/messages.ts';
import { channelOptions } from '../../src-shared/wire/rpc.ts';
import { type Meter, type ServiceTable, serve } from '../../src-shared/wire/rpc-server.ts';
import { sizedFor } from '../experiment/group.ts';
import type { Agent, AgentProcess, Launcher, Member } from '../hosts/launcher.ts';
import { AgentSession, type AttachStream } from './agent-session.ts';
import { DeployPhase } from './deploy-phase.ts';
import { assignIds, type NumberedMember } from './follower-ids.ts';
import { KnownInventories } from './known-inventories.ts';
import type { RunEnding, RunEvent } from './run-events.ts';
import { driveRun } from './run-machine.ts';
import { type RunRequest, RunState } from './run-state.ts';
import { addLeaderServices } from './services.ts';

const KEEP_ALIVE_MS = 2500;
/** The run's own deadlines bound a join. */
const JOIN_MS = 2 ** 31 - 1;
/** Freeing many queue pairs takes a real adapter a while. */
const FREE_MS = 120_000;

export interface ClusterOptions {
  /** Resolves once no other run has the hosts. The wait counts as part of deploying. */
  holdHosts?: () => Promise<void>;
  groupSize: number | undefined;
  signal: AbortSignal;
  onEvent: (event: RunEvent) => void;
}

/** What a session needs of its agents. */
export type OpenCluster = (
  launcher: Launcher,
  options: ClusterOptions,
) => Promise<Pick<Cluster, 'members' | 'run' | 'close'>>;

export class Cluster {
  members: Member[] = [];
  private readonly server = new Server(channelOptions);
  private readonly injector = this.server.createConnectionInjector(ServerCredentials.createInsecure());
  private readonly meter: Meter = { sentBytes: 0, receivedBytes: 0 };
  private readonly sessions = new Map<Agent, AgentSession>();
  private readonly inventories = new KnownInventories();
  private readonly awaitingHello = new Map<string, AgentSession>();
  private readonly keepAlive = setInterval(
    () => this.sessions.forEach((session) => session.keepAlive()),
    KEEP_ALIVE_MS,
  );
  private readonly launcher: Launcher;
  private readonly onEvent: ClusterOptions['onEvent'];
  private current: RunState | undefined;
  private lastJoins: Promise<unknown> = Promise.resolve();

  private closing: Promise<void> | undefined;

  private constructor(launcher: Launcher, onEvent: ClusterOptions['onEvent']) {
    this.launcher = launcher;
    this.onEvent = onEvent;
    this.addServices(this.server);
  }

  /** Rejects with a ProblemError, after cleaning up. */
  static async open(launcher: Launcher, { groupSize, signal, onEvent, holdHosts }: ClusterOptions): Promise<Cluster> {
    const cluster = new Cluster(launcher, onEvent);
    const deployment = new DeployPhase(cluster.meter, onEvent);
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

  /** One at a time. It takes the first group_size of `members`, or those that follower_alias_to_id names. Never rejects. */
  async run(request: RunRequest & { members?: readonly Member[] }): Promise<RunEnding> {
    try {
      const members = request.members ?? this.members;
      const experiment = sizedFor(request.experiment, members.length);
      const numbered = assignIds(experiment, members, this.launcher.isLocal ?? false);
      await settlesWithin(this.lastJoins, FREE_MS);
      this.current = new RunState(
        { ...request, experiment },
        {
          launched: numbered.map(({ identity }) => identity),
          heartbeats: true,
          inventories: this.inventories,
          hostAnswers: (id) => numbered[id] && this.sessions.get(numbered[id].member.agent)?.hostAnswers,
        },
      );
      return await this.drive(this.current, numbered);
    } catch (error) {
      return { outcome: 'failed', problems: [...problemsOf(error)], burstTimes: {} };
    } finally {
      this.current = undefined;
    }
  }

  /** The agents' logs are complete once this resolves. */
  close(): Promise<void> {
    this.closing ??= (async () => {
      clearInterval(this.keepAlive);
      // An agent that is cut off before it has heard the run's verdict would log a failure.
      await settlesWithin(this.lastJoins, 1000);
      await Promise.all([...this.sessions.values()].map((session) => session.dismiss()));
      this.injector.destroy();
      this.server.forceShutdown();
      await this.launcher.close();
    })();
    return this.closing;
  }

  private async drive(run: RunState, numbered: readonly NumberedMember[]): Promise<RunEnding> {
    const followers = numbered.map(({ member, identity }) => ({
      ...identity,
      member,
      session: this.sessions.get(member.agent),
    }));
    const stopListening = followers.map(({ id, session }) => session?.whenEnded((ending) => run.lose(id, ending)));
    const joins = followers.map(({ id, alias, address, member }) =>
      member.agent
        .ask(
          'join',
          { alias, address, settings: member.settings, knownInventory: this.inventories.digestOf(alias) },
          JOIN_MS,
        )
        .then(
          () => run.gates.reported.awaits(id) && run.hasFailed && run.gates.reported.excuse(id),
          (error: unknown) => this.current === run && run.lose(id, problemsOf(error)[0]),
        ),
    );
    // A follower that does not answer is the watchdog's to report.
    run.probes.onOrders = (id, orders) =>
      void followers[id]?.member.agent.ask('probes', orders, KEEP_ALIVE_MS).catch(() => {});
    void run.failed.then(() => {
      for (const { member } of followers) member.agent.ask('abort', {}, KEEP_ALIVE_MS).catch(() => {});
    });
    const ending = await driveRun(run, this.meter);
    for (const stop of stopListening) stop?.();
    this.lastJoins = Promise.all(joins.filter((_join, id) => !run.lostIds.has(id)));
    for (const { id, session } of followers) {
      if (!session || !run.lostIds.has(id)) continue;
      // It may be frozen with its traffic still flowing.
      session.unresponsive = true;
      void session.dismiss();
    }
    return ending;
  }

  private async adopt(process: AgentProcess, logName: string): Promise<Agent> {
    const session = new AgentSession(process, (text) =>
      (this.current?.request.onEvent ?? this.onEvent)({ type: 'log', name: logName, text }),
    );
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
    addLeaderServices(table, () => this.current, this.meter);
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
