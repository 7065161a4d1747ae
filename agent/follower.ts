// One run, as a follower sees it: its steps in their order, and what happens when one fails.
import { settlesWithin } from '../src-shared/common/waiting.ts';
import type { FabricSettings } from '../src-shared/model/hosts/inventory.ts';
import type { ProbeOrders } from '../src-shared/model/probes/probes.ts';
import { describeProblem, type Problem, ProblemError, problemsOf } from '../src-shared/model/problem.ts';
import { accountName } from '../src-shared/wire/account.ts';
import { openPort, type Port } from './connect/port.ts';
import { faultsFor } from './faults.ts';
import type { AgentHost } from './host.ts';
import { log } from './log.ts';
import { LONGEST_SETTLING_MS, ProbeRunner } from './probes/probe-runner.ts';
import { type CallOptions, HELD_CALL_MS, type LeaderLine } from './protocol/client.ts';
import type { Leader, Orders, QuorumMember } from './protocol/leader.ts';
import { throwIfRefused } from './protocol/verbsmarks-calls.ts';
import { setUp } from './traffic/set-up.ts';
import { Traffic } from './traffic/traffic.ts';

/** After a failure the leader waits only briefly for what was measured. */
const LAST_WORDS_MS = 4000;
const LAST_PROBES_MS = 2000;

export interface FollowerContext {
  host: AgentHost;
  client: LeaderLine;
  /** Called once, when the quorum has formed. */
  leaderFor(member: QuorumMember): Leader | Promise<Leader>;
  alias: string;
  /** host:port. A follower finds its own id by it. */
  address: string;
  settings: FabricSettings;
  /** The digest of the inventory that the leader has. */
  knownInventory?: string;
  /** Who leads the run, as user@computer, if that is known. */
  ledBy?: string;
  /** How many times max_op_size a VerbsMarks initiator may span. */
  foreignSlots?: number;
  ignoreOutstanding?: boolean;
}

export class FollowerRun {
  private readonly context: FollowerContext;
  private readonly stopper = new AbortController();
  private readonly held = { timeoutMs: HELD_CALL_MS, signal: this.stopper.signal };
  private readonly warnings: Problem[] = [];
  private port: Port | undefined;
  private traffic: Traffic | undefined;
  private probes: ProbeRunner | undefined;
  private changedProbes: ProbeOrders | undefined;
  private hasReported = false;
  private endUse: (() => void) | undefined;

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
    let leader: Leader | undefined;
    try {
      const member = await this.join();
      leader = await this.context.leaderFor(member);
      await this.takePart(member, leader);
      log('finished');
      return undefined;
    } catch (error) {
      await this.traffic?.stop().catch(() => {});
      const [cause] = problemsOf(this.stopper.signal.aborted ? this.stopper.signal.reason : error);
      // Told to stop because a peer failed, this end may still have its own side of the story.
      const problem = (cause.kind === 'interrupted' && this.traffic?.findProblem()) || cause;
      log(problem.kind === 'internal' && error instanceof Error ? String(error.stack) : describeProblem(problem));
      if (leader) await settlesWithin(this.reportFailure(leader, problem), LAST_WORDS_MS);
      return problem;
    } finally {
      this.abort({ kind: 'interrupted', code: 'run-ended', message: 'The run is over.' });
      this.probes?.close();
      leader?.close();
      this.endUse?.();
      await this.port?.device.close();
    }
  }

  private readonly warn = (warning: Problem): void => {
    log(`warning: ${describeProblem(warning)}`);
    this.warnings.push(warning);
  };

  private async join(): Promise<QuorumMember> {
    const { host, client, alias, address, settings, knownInventory, foreignSlots = 0 } = this.context;
    const { held, warnings, warn } = this;
    const request = { httpServerAddress: address, followerAlias: alias };
    const { status, followers: group } = await client.call('SeekQuorum', request, held);
    throwIfRefused(status);
    const self = group.find(({ httpServerAddress }) => httpServerAddress === address);
    if (!self) {
      const message = `The leader's quorum has no follower at ${address}.`;
      throw new ProblemError({ kind: 'protocol', code: 'not-in-quorum', message });
    }
    log(`joined as follower ${self.followerId}`);
    return {
      client,
      self,
      group,
      settings,
      inventory: host.takeInventory(),
      knownInventory,
      memory: { availableBytes: host.availableMemoryBytes(), foreignSlots },
      held,
      warnings,
      nowNs: () => host.addon.nowNs(),
      warn,
      abort: (reason) => this.abort(reason),
    };
  }

  private async takePart(member: QuorumMember, leader: Leader): Promise<void> {
    const { host, ignoreOutstanding = false } = this.context;
    const { warn, held } = this;
    const {
      nowNs,
      memory: { foreignSlots },
    } = member;
    const orders = await leader.orders();
    await this.beginProbes(leader, orders);
    const port = await this.openPort(member, orders);
    const { runs, readiness } = await setUp({ host, port, leader, orders, foreignSlots, warn, signal: held.signal });
    const start = await leader.awaitStart(readiness);

    const traffic = new Traffic(
      {
        port,
        nowNs,
        warn,
        ignoreOutstanding,
        onLive: (sample) => leader.sendLive(sample),
        onSeconds: (seconds) => leader.heartbeat.carry(seconds),
      },
      runs,
    );
    this.traffic = traffic;
    const startNs = traffic.start(start);
    this.probes?.startIn(startNs - nowNs());
    await leader.awaitEnd(traffic);
    traffic.checkRequiredCompletions();
    await traffic.watchDuring(this.report(leader, undefined, held), held.signal);
  }

  private async beginProbes(leader: Leader, { choice, probes }: Orders): Promise<void> {
    if (!probes) return;
    this.probes = new ProbeRunner(choice, this.context.host, (batch) =>
      leader.sendLive({ probeBatchJson: JSON.stringify(batch) }),
    );
    await this.probes.begin(this.changedProbes ?? probes);
  }

  private async openPort(
    { self: { followerId }, group, inventory }: QuorumMember,
    { choice, peers }: Orders,
  ): Promise<Port> {
    const { host, settings, ledBy } = this.context;
    if (ledBy) this.endUse = await host.announceUse?.(choice, { account: accountName(), leader: ledBy }, this.warn);
    const faults = faultsFor(followerId);
    if (faults) {
      const message = 'ran with faults injected through VERBSLAB_FAULTS, so its figures say nothing about the fabric.';
      this.warn({ kind: 'measurement', code: 'faults-injected', message });
    }
    this.port = await openPort(
      host.addon,
      { choice, inventory: await inventory, followerId, group: [...group, ...peers] },
      settings,
      faults,
    );
    log(
      `using ${choice.device} port ${choice.ibPort}, GID ${choice.gidIndex} (${choice.address}), MTU ${choice.mtuBytes}`,
    );
    return this.port;
  }

  private async report(leader: Leader, problem: Problem | undefined, wait: CallOptions): Promise<void> {
    const measured = this.traffic?.report();
    for (const warning of measured?.warnings ?? []) this.warn(warning);
    this.hasReported = true;
    // A latency test is not worth holding up for its few bytes.
    const mayWait = !problem && this.traffic?.hasStreams === true;
    if (this.probes)
      await settlesWithin(this.probes.finish(mayWait), LAST_PROBES_MS + (mayWait ? LONGEST_SETTLING_MS : 0));
    this.probes?.close();
    await leader.report(measured, problem, wait);
  }

  private reportFailure(leader: Leader, problem: Problem): Promise<void> {
    leader.heartbeat.problem = problem;
    return this.hasReported ? leader.heartbeat.flush() : this.report(leader, problem, { timeoutMs: LAST_WORDS_MS });
  }
}
