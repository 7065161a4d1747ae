// All the followers of one run, played by one loop that brings them to the leader's gates together.
import { setTimeout as sleep } from 'node:timers/promises';
import { PATIENCE } from '../../agent/connect/path-test.ts';
import { eventProblem } from '../../agent/traffic/problems.ts';
import { Traffic } from '../../agent/traffic/traffic.ts';
import type { PlannedRun } from '../../src-main/leader/assignments.ts';
import type { RunState } from '../../src-main/leader/run-state.ts';
import { handlersFor } from '../../src-main/leader/services.ts';
import { sumOf } from '../../src-shared/common/collections.ts';
import { NS_PER_MS } from '../../src-shared/common/duration.ts';
import type { FabricChoice, FabricSettings, Inventory } from '../../src-shared/model/hosts/inventory.ts';
import { type Problem, problemsOf } from '../../src-shared/model/problem.ts';
import { VERSION } from '../../src-shared/model/version.ts';
import { create, type Init } from '../../src-shared/wire/codec.ts';
import type { PathResult, Start } from '../../src-shared/wire/generated/messages.ts';
import { PLAN_VERSION, type RequestOf, type UnaryMethod } from '../../src-shared/wire/rpc.ts';
import { toStatus, toWire } from '../../src-shared/wire/status.ts';
import { COST_MS, type Network, PORT_EVENTS } from './addon.ts';
import type { ModelAgent } from './agent.ts';
import { nowNs } from './fabric.ts';
import { type ModelQp, patienceNs } from './queue-pair.ts';
import { refusalAt, StandInPort } from './stand-in-port.ts';

const TICK_MS = 50;
const TICKS_A_SECOND = 1000 / TICK_MS;
/** Engines are looked at once a second, and at every tick for this long after the hardware has changed. */
const ALERT_NS = 3e9;
const RUN_ENDED: Problem = { kind: 'interrupted', code: 'run-ended', message: 'The leader ended the run.' };
const NEVER = new AbortController().signal;
const CALL = { cancelled: false };

export class StandInRun {
  private readonly handlers = handlersFor(() => this.run);
  /** By follower id, like the traffic. */
  private readonly ports: StandInPort[] = [];
  private readonly traffic = new Map<number, Traffic>();
  private readonly heartbeats = setInterval(() => this.beat(), 1000);
  /** Of the follower that has the most, counting those of path tests. */
  private mostQueuePairs = 0;
  private isOver = false;

  constructor(
    private readonly run: RunState,
    private readonly followers: readonly { agent: ModelAgent; settings: FabricSettings }[],
    private readonly network: Network,
  ) {}

  async play(): Promise<void> {
    const { run } = this;
    try {
      await this.introduce();
      await this.connect();
      await this.send();
    } catch (error) {
      if (!run.hasFailed) run.fail(problemsOf(error)[0]);
    }
    await Promise.all([...this.traffic.values()].map((traffic) => traffic.stop()));
    this.each((id) => this.report(id));
  }

  /** Frees the QPs. */
  async end(): Promise<void> {
    this.isOver = true;
    clearInterval(this.heartbeats);
    await sleep(COST_MS.queuePair * this.mostQueuePairs);
  }

  /** A frozen follower does it when it thaws, and a dead one never does. */
  private each(work: (id: number) => unknown): void {
    for (const [id, { agent }] of this.followers.entries())
      agent.whenThawed(() => {
        if (agent.isAlive && !this.isOver) work(id);
      });
  }

  /** The leader's answers say nothing that the run's state does not. */
  private tell<Name extends UnaryMethod>(name: Name, request: Init<RequestOf<Name>>): void {
    Promise.resolve(this.handlers.get(name)?.(request as never, CALL)).catch((error: unknown) => {
      if (!this.run.hasFailed) this.run.fail(problemsOf(error)[0]);
    });
  }

  private beat(): void {
    for (const [id, { agent }] of this.followers.entries()) if (!agent.isFrozen) this.run.watchdog.heardFrom(id);
  }

  private async introduce(): Promise<void> {
    const { run } = this;
    this.each((id) => {
      const { address, alias } = run.followers[id];
      this.tell('SeekQuorum', { httpServerAddress: address, followerAlias: alias });
    });
    await run.roster.formed;
    this.each(async (id) => {
      const { agent, settings } = this.followers[id];
      const inventory = await agent.agentHost.takeInventory();
      const memory = { availableBytes: agent.agentHost.availableMemoryBytes(), foreignSlots: 0 };
      run.introduced.set(id, {
        version: VERSION,
        planVersion: PLAN_VERSION,
        inventory,
        settings,
        memory,
        ...run.followers[id],
      });
      run.gates.introduced.excuse(id);
    });
    await run.gates.introduced.opened;
  }

  private async connect(): Promise<void> {
    const { run, ports, network } = this;
    const { plan, parts, choices, assignments } = run.planned as PlannedRun;
    const group = run.followers.map(({ id, alias }) => ({
      followerId: id,
      followerAlias: alias,
      httpServerAddress: '',
    }));
    const pathPeersOf = (id: number) => assignments.get(id)?.pathPeerIds ?? [];
    const refusals: Promise<void>[] = [];
    for (const [id, { agent }] of this.followers.entries()) {
      const inventory = run.introduced.get(id)?.inventory as Inventory;
      const place = { choice: choices.get(id) as FabricChoice, inventory, followerId: id, group };
      const count = sumOf(parts[id].patterns, ({ queuePairs }) => queuePairs.length) + pathPeersOf(id).length;
      this.mostQueuePairs = Math.max(this.mostQueuePairs, count);
      const port = StandInPort.of(agent, place, network);
      if (port) ports[id] = port;
      else refusals.push(refusalAt(agent, place, count).catch((error: unknown) => run.hear(id, problemsOf(error)[0])));
      for (const pattern of parts[id].patterns) port?.createQueuePairs(pattern);
      const { gpu } = parts[id];
      if (!port || !gpu) continue;
      refusals.push(
        port.takeGpu(agent, gpu, plan.bufferBytesOf(id)).then(
          (warnings) => warnings.forEach((warning) => run.warn(run.about(id, warning))),
          (error: unknown) => run.hear(id, problemsOf(error)[0]),
        ),
      );
    }
    await Promise.all(refusals);
    if (run.hasFailed) return;
    await this.pause(COST_MS.open + 2 * COST_MS.queuePair * this.mostQueuePairs);

    const paths = ports.map((port, id) => pathPeersOf(id).map((peerId) => port.testPathTo(ports[peerId])));
    // A follower waits for its small WRITEs, and then for its full-size ones.
    const waitsOf = (own: PathResult[]) =>
      new Set(own.filter(({ problem }) => problem).map((one) => one.smallArrived)).size;
    const waits = Math.max(...paths.map(waitsOf));
    if (waits > 0) await this.pause((waits * patienceNs(PATIENCE as ModelQp)) / NS_PER_MS);
    if (run.hasFailed) return;
    const blank = create('Readiness', {});
    this.each((id) => {
      try {
        const granted = this.prepare(id, paths[id]);
        run.gates.exchanged.excuse(id);
        this.tell('AwaitStart', { ...blank, followerId: id, paths: paths[id], granted, gpu: ports[id].gpu });
        void run.arriveReady(id, 'StartExperiment');
      } catch (error) {
        run.hear(id, problemsOf(error)[0]);
      }
    });
  }

  private prepare(id: number, paths: readonly PathResult[]) {
    const { request, planned } = this.run;
    const { patterns } = (planned as PlannedRun).parts[id];
    if (patterns.length === 0) return [];
    const reached = new Set(paths.filter(({ smallArrived }) => smallArrived).map(({ peerId }) => peerId));
    const runs = patterns.flatMap((pattern) => this.ports[id].runOf(pattern, this.ports, request.seed, reached) ?? []);
    if (runs.length === 0) return [];
    const context: ConstructorParameters<typeof Traffic>[0] = {
      port: this.ports[id].port,
      nowNs,
      ignoreOutstanding: false,
      warn: (warning) => this.run.warn(this.run.about(id, warning)),
      onSeconds: () => false,
      onLive: ({ intervals }) => {
        if (!this.followers[id].agent.isFrozen) request.onEvent({ type: 'intervals', followerId: id, intervals });
      },
    };
    this.traffic.set(id, new Traffic(context, runs));
    return runs.map(({ granted }) => granted);
  }

  private async send(): Promise<void> {
    const { run, network } = this;
    await run.gates.ready.opened;
    const start = run.start?.startFor(0) as Start;
    for (const traffic of this.traffic.values()) traffic.start(start);
    const { parts, plan } = run.planned as PlannedRun;
    const isCounted = parts.some(({ patterns }) => patterns.some((one) => one.iterations || one.maxOperations));
    const mayEndNs = start.startNs + (isCounted ? 0 : plan.plannedNs);
    const all = [...this.traffic.values()];
    for (let tick = 1; !run.hasFailed && !all.every(({ hasDrained }) => hasDrained); tick++) {
      await this.pause(TICK_MS);
      const isAlert = nowNs() < network.fabric.changedAtNs + ALERT_NS;
      if (isAlert || tick % TICKS_A_SECOND === 0 || nowNs() > mayEndNs) await this.look();
    }
    this.each((id) => run.gates.sent.excuse(id));
    await run.gates.sent.opened;
    for (const [id, traffic] of this.traffic) {
      try {
        traffic.checkRequiredCompletions();
      } catch (error) {
        this.hear(id, problemsOf(error)[0]);
      }
    }
  }

  private async look(): Promise<void> {
    for (const [id, { adapter, port, totalsAtStart }] of this.ports.entries()) {
      if (adapter.linkDowns === totalsAtStart.linkDowns) continue;
      this.hear(id, eventProblem({ type: PORT_EVENTS.error, port: 1 }, port.choice.device)?.problem);
    }
    for (const [id, traffic] of this.traffic)
      await traffic.watchUntil(() => true, NEVER).catch((error: unknown) => this.hear(id, problemsOf(error)[0]));
  }

  private hear(id: number, problem: Problem | undefined): void {
    if (!this.followers[id].agent.isFrozen) this.run.hear(id, problem);
  }

  private report(followerId: number): void {
    const { run } = this;
    const traffic = run.start && this.traffic.get(followerId);
    const { patterns = [], lateStartNs = 0, warnings = [], result } = traffic?.report() ?? {};
    const problem = run.hasFailed ? (traffic?.findProblem() ?? RUN_ENDED) : undefined;
    if (run.start) {
      run.probes.take(followerId, { throughNs: null, readings: [], traffic: this.ports[followerId].countedBytes() });
      this.tell('ReportDetail', { followerId, patterns, lateStartNs, warnings: warnings.map(toWire) });
    }
    this.tell('FinishExperiment', { followerId, status: toStatus(problem), perTrafficResults: [], ...result });
  }

  private async pause(ms: number): Promise<void> {
    await Promise.race([sleep(ms), this.run.failed]);
  }
}
