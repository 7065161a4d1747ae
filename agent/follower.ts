// One run, as a follower sees it: the calls to the leader in their order, and what happens when one fails.
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { settlesWithin } from '../src-shared/common/waiting.ts';
import type { FabricChoice, FabricSettings, Inventory } from '../src-shared/model/hosts/inventory.ts';
import type { ProbeOrders } from '../src-shared/model/probes/probes.ts';
import { describeProblem, type Problem, ProblemError, problemsOf, throwIfAny } from '../src-shared/model/problem.ts';
import { VERSION } from '../src-shared/model/version.ts';
import { chooseFabric } from '../src-shared/rdma/choice/choose-fabric.ts';
import {
  type Briefing,
  type Endpoint,
  type Follower,
  MeetingPoint,
  type Status,
} from '../src-shared/wire/generated/messages.ts';
import { fromStatus, StatusCode, toStatus, toWire } from '../src-shared/wire/status.ts';
import { faultsFor } from './faults.ts';
import type { AgentHost } from './host.ts';
import { log } from './log.ts';
import { ProbeRunner } from './probes/probe-runner.ts';
import {
  type Caller,
  CallFailed,
  type CallOptions,
  HELD_CALL_MS,
  QUICK_CALL_MS,
  type RpcClient,
} from './protocol/client.ts';
import type { Coordinator } from './protocol/coordinator.ts';
import { Heartbeat } from './protocol/heartbeat.ts';
import { LiveLink } from './protocol/live-link.ts';
import { openPort, type Port } from './resources/port.ts';
import { setUp } from './set-up.ts';
import { Traffic } from './traffic/traffic.ts';

/** Time for the last datagrams to arrive, since nothing acknowledges them. */
const DATAGRAM_SETTLE_MS = 200;
/** After a failure the leader waits only briefly for what was measured. */
const LAST_WORDS_MS = 4000;
const LAST_PROBES_MS = 2000;

export interface FollowerContext {
  host: AgentHost;
  leader: RpcClient;
  alias: string;
  /** host:port. A follower finds its own id by it. */
  address: string;
  settings: FabricSettings;
  /** The rest are for followers that were started by hand. */
  coordinator?: Coordinator;
  foreignSlots?: number;
  ignoreOutstanding?: boolean;
}

function throwIfRefused(status: Status | null): void {
  const refusal = fromStatus(status);
  if (refusal)
    throw new ProblemError({
      kind: 'interrupted',
      code: 'run-ended',
      message: `The leader ended the run: ${refusal.message}`,
    });
}

export class FollowerRun {
  private readonly context: FollowerContext;
  private readonly stopper = new AbortController();
  private readonly held: CallOptions = { timeoutMs: HELD_CALL_MS, signal: this.stopper.signal };
  private warnings: Problem[] = [];
  private briefing: Briefing | undefined;
  private port: Port | undefined;
  private traffic: Traffic | undefined;
  private live: LiveLink | undefined;
  /** For all but the results, which may be large enough to hold heartbeats up. */
  private readonly leader: Caller = { call: (...call) => (this.live ?? this.context.leader).call(...call) };
  private probes: ProbeRunner | undefined;
  private changedProbes: ProbeOrders | undefined;
  private stage: 'setting up' | 'starting' | 'running' | 'reported' = 'setting up';

  constructor(context: FollowerContext) {
    this.context = context;
  }

  abort(reason: Problem): void {
    this.stopper.abort(new ProblemError(reason));
  }

  changeProbes(orders: ProbeOrders): void {
    this.changedProbes = orders;
    void this.probes?.change(orders);
  }

  /** Resolves to what went wrong, if anything did, once everything is freed. */
  async run(): Promise<Problem | undefined> {
    const { leader, alias, address } = this.context;
    let member: { self: Follower; heartbeat: Heartbeat } | undefined;
    try {
      const { status, followers } = await leader.call(
        'SeekQuorum',
        { httpServerAddress: address, followerAlias: alias },
        this.held,
      );
      throwIfRefused(status);
      const self = followers.find(({ httpServerAddress }) => httpServerAddress === address);
      if (!self)
        throw new ProblemError({
          kind: 'protocol',
          code: 'not-in-quorum',
          message: `The leader's quorum has no follower at ${address}.`,
        });
      log(`joined as follower ${self.followerId} of ${followers.length}`);
      member = { self, heartbeat: new Heartbeat(this.leader, self.followerId, (reason) => this.abort(reason)) };
      await this.takePart(self, followers, member.heartbeat);
      log('finished');
      return undefined;
    } catch (error) {
      await this.traffic?.stop().catch(() => {});
      const [cause] = problemsOf(this.stopper.signal.aborted ? this.stopper.signal.reason : error);
      // Told to stop because a peer failed, this end may still have its own side of the story.
      const problem = (cause.kind === 'interrupted' && this.traffic?.findProblem()) || cause;
      log(problem.kind === 'internal' && error instanceof Error ? String(error.stack) : describeProblem(problem));
      if (member) await settlesWithin(this.reportFailure(member.self, member.heartbeat, problem), LAST_WORDS_MS);
      return problem;
    } finally {
      this.abort({ kind: 'interrupted', code: 'run-ended', message: 'The run is over.' });
      member?.heartbeat.stop();
      this.probes?.close();
      this.live?.close();
      await this.port?.device.close();
    }
  }

  private warn(warning: Problem): void {
    log(`warning: ${describeProblem(warning)}`);
    this.warnings.push(warning);
  }

  private takeWarnings(): ReturnType<typeof toWire>[] {
    return this.warnings.splice(0).map(toWire);
  }

  private async introduce(followerId: number, inventory: Inventory): Promise<FabricChoice> {
    const { alias, settings } = this.context;
    const introduction = {
      followerId,
      version: VERSION,
      inventoryJson: JSON.stringify(inventory),
      settingsJson: JSON.stringify(settings),
    };
    try {
      this.briefing = await this.leader.call('Introduce', introduction, this.held);
      return JSON.parse(this.briefing.choiceJson) as FabricChoice;
    } catch (error) {
      if (!(error instanceof CallFailed) || error.status !== StatusCode.UNIMPLEMENTED) throw error;
    }
    log('the leader has only the VerbsMarks service');
    const { choices, problems, warnings } = chooseFabric([{ alias, inventory, settings }]);
    throwIfAny(problems);
    for (const warning of warnings) this.warn(warning);
    return choices[0] as FabricChoice;
  }

  private async beginProbes(choice: FabricChoice, ordersJson: string): Promise<void> {
    this.probes = new ProbeRunner(choice, this.context.host, (batch) =>
      this.live?.send({ probeBatchJson: JSON.stringify(batch) }),
    );
    await this.probes.begin(this.changedProbes ?? (JSON.parse(ordersJson) as ProbeOrders));
  }

  private async takePart(self: Follower, group: Follower[], heartbeat: Heartbeat): Promise<void> {
    const { host, settings, coordinator } = this.context;
    const { addon } = host;
    const { leader } = this;
    const { followerId } = self;
    const { signal } = this.stopper;
    const nowNs = (): number => addon.nowNs();
    const goLive = (): void => {
      this.live ??= new LiveLink(this.context.leader, followerId, nowNs);
      heartbeat.start();
    };
    // Our own leader watches over the set-up too. Another expects no heartbeat before the start.
    if (!coordinator) goLive();
    const inventory = await host.takeInventory();
    const choosing = this.introduce(followerId, inventory);
    // Even a follower with no usable device fetches its plan: another leader hears of failures only after that.
    await choosing.catch((error: unknown) =>
      this.briefing || error instanceof CallFailed ? Promise.reject(error) : undefined,
    );
    const { briefing } = this;
    if (briefing) goLive();
    const plan = await leader.call('GetReady', { followerId }, this.held);
    throwIfRefused(plan.status);
    const choice = await choosing;
    if (briefing?.probeOrdersJson) await this.beginProbes(choice, briefing.probeOrdersJson);

    const faults = faultsFor(followerId);
    if (faults)
      this.warn({
        kind: 'measurement',
        code: 'faults-injected',
        message: 'ran with faults injected through VERBSLAB_FAULTS, so its figures say nothing about the fabric.',
      });
    const port = await openPort(addon, { choice, inventory, followerId, group }, settings, faults);
    this.port = port;
    log(
      `using ${choice.device} port ${choice.ibPort}, GID ${choice.gidIndex} (${choice.address}), MTU ${choice.mtuBytes}`,
    );
    const exchange = async (endpoints: Endpoint[]): Promise<Endpoint[]> =>
      coordinator && !briefing?.exchangeThroughLeader
        ? coordinator.exchange(self, group, endpoints, signal)
        : (await leader.call('ExchangeEndpoints', { followerId, endpoints }, this.held)).endpoints;
    const warn = (warning: Problem): void => this.warn(warning);
    const seed = briefing?.seed ?? randomInt(2 ** 32);
    const foreignSlots = this.context.foreignSlots ?? 0;
    const { runs, readiness } = await setUp(
      { port, leader, briefing, seed, foreignSlots, exchange, warn, signal },
      plan,
    );

    this.stage = 'starting';
    const [start, go] = await Promise.all([
      briefing && leader.call('AwaitStart', { ...readiness, followerId, warnings: this.takeWarnings() }, this.held),
      leader.call('StartExperiment', { followerId, status: toStatus(undefined) }, this.held),
    ]);
    throwIfRefused(go.status);
    if (go.enableHeartbeats) heartbeat.start();
    else heartbeat.stop();

    this.traffic = new Traffic(
      {
        port,
        nowNs,
        warn,
        ignoreOutstanding: this.context.ignoreOutstanding ?? false,
        onLive: (sample) => this.live?.send(sample),
        onSeconds: (seconds) => {
          if (heartbeat.isBeating) heartbeat.carry(seconds);
          return heartbeat.isBeating;
        },
      },
      runs,
    );
    this.stage = 'running';
    this.traffic.start(start);
    if (start) this.probes?.startIn(start.startNs - nowNs());
    await this.finish(self, heartbeat, this.traffic);
  }

  private async finish(self: Follower, heartbeat: Heartbeat, traffic: Traffic): Promise<void> {
    const { signal } = this.stopper;
    // A target goes on receiving, and so may yet find a fault, while it waits for the leader.
    const watchDuring = async <Reply>(call: Promise<Reply>): Promise<Reply> => {
      let settled = false;
      const settling = call.catch(() => {}).then(() => (settled = true));
      await traffic.watchUntil(() => settled, signal, settling);
      return call;
    };
    await traffic.watchUntil(() => traffic.hasDrained && (this.briefing !== undefined || traffic.peersAreDue), signal);
    if (this.briefing) {
      await watchDuring(
        this.leader.call('Meet', { followerId: self.followerId, point: MeetingPoint.POINT_SENT }, this.held),
      );
      if (traffic.hasDatagrams) await sleep(DATAGRAM_SETTLE_MS);
      await traffic.stop();
    }
    traffic.checkRequiredCompletions();
    throwIfRefused(await watchDuring(this.report(self, heartbeat, undefined, this.held)));
  }

  private async report(
    { followerId, followerAlias }: Follower,
    heartbeat: Heartbeat,
    problem: Problem | undefined,
    wait: CallOptions,
  ): Promise<Status | null> {
    const { leader } = this.context;
    const { result, patterns, warnings = [] } = this.traffic?.report() ?? {};
    for (const warning of warnings) this.warn(warning);
    this.stage = 'reported';
    if (this.probes) await settlesWithin(this.probes.finish(), LAST_PROBES_MS);
    this.probes?.close();
    // The results must not overtake the last samples.
    await Promise.all([heartbeat.flush(), this.live?.call('Heartbeat', { followerId }, { timeoutMs: QUICK_CALL_MS })]);
    if (this.briefing && patterns) {
      await leader.call(
        'ReportDetail',
        { followerId, patterns, lateStartNs: this.traffic?.lateStartNs, warnings: this.takeWarnings() },
        wait,
      );
    }
    return (
      await leader.call('FinishExperiment', { ...result, followerId, followerAlias, status: toStatus(problem) }, wait)
    ).status;
  }

  private async reportFailure(self: Follower, heartbeat: Heartbeat, problem: Problem): Promise<void> {
    const wait = { timeoutMs: LAST_WORDS_MS };
    if (this.briefing || !this.context.coordinator || this.stage === 'running' || this.stage === 'reported') {
      heartbeat.problem = problem;
      await (this.stage === 'reported' ? heartbeat.flush() : this.report(self, heartbeat, problem, wait));
    } else if (this.stage === 'setting up') {
      await this.context.leader.call(
        'StartExperiment',
        { followerId: self.followerId, status: toStatus(problem) },
        wait,
      );
    }
  }
}
