// Our own leader. It watches over the whole run, so heartbeats begin at once.
import { setTimeout as sleep } from 'node:timers/promises';
import type { FabricChoice } from '../../src-shared/model/hosts/inventory.ts';
import type { ProbeOrders } from '../../src-shared/model/probes/probes.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { VERSION } from '../../src-shared/model/version.ts';
import type { Init } from '../../src-shared/wire/codec.ts';
import {
  type Assignment,
  type Burst,
  type Endpoint,
  type LiveSample,
  MeetingPoint,
  type Readiness,
  type Start,
  type WireProblem,
} from '../../src-shared/wire/generated/messages.ts';
import { inventoryDigest } from '../../src-shared/wire/inventory-digest.ts';
import { PLAN_VERSION } from '../../src-shared/wire/rpc.ts';
import { toWire } from '../../src-shared/wire/status.ts';
import type { Traffic, TrafficReport } from '../traffic/traffic.ts';
import { type Caller, type CallOptions, QUICK_CALL_MS } from './client.ts';
import type { Heartbeat } from './heartbeat.ts';
import type { Leader, Orders, QuorumMember } from './leader.ts';
import { LiveLink } from './live-link.ts';
import { VerbsMarksCalls } from './verbsmarks-calls.ts';

/** Time for the last messages on UC and UD to arrive, since nothing acknowledges them. */
const SETTLE_MS = 200;

/** What depends on how the follower was started. */
interface Steps {
  isLaunched?: boolean;
  introduce(live: Caller): Promise<Assignment>;
  exchange(own: Endpoint[], live: Caller): Promise<Endpoint[]>;
}

export async function introduce(
  { self, inventory, knownInventory, settings, memory, held }: QuorumMember,
  caller: Caller,
): Promise<Assignment> {
  const inventoryJson = JSON.stringify(await inventory);
  const introduction = {
    followerId: self.followerId,
    version: VERSION,
    planVersion: PLAN_VERSION,
    inventoryJson: knownInventory && knownInventory === inventoryDigest(inventoryJson) ? '' : inventoryJson,
    settingsJson: JSON.stringify(settings),
    memory,
  };
  return caller.call('Introduce', introduction, held);
}

export class VerbsLabLeader implements Leader {
  readonly heartbeat: Heartbeat;
  private readonly member: QuorumMember;
  private readonly steps: Steps;
  private readonly followerId: number;
  private readonly live: LiveLink;
  private readonly calls: VerbsMarksCalls;
  private meetsWhenConnected = false;

  constructor(member: QuorumMember, steps: Steps) {
    this.member = member;
    this.steps = steps;
    this.followerId = member.self.followerId;
    this.live = new LiveLink(member.client, this.followerId, member.nowNs, (reason) => member.abort(reason));
    this.calls = new VerbsMarksCalls(member, this.live, steps.isLaunched);
    this.heartbeat = this.calls.heartbeat;
    this.heartbeat.start();
  }

  async orders(): Promise<Orders> {
    const { plan, choiceJson, probeOrdersJson, meetWhenConnected, ...rest } = await this.steps.introduce(this.live);
    this.meetsWhenConnected = meetWhenConnected;
    return {
      ...rest,
      // A leader of an older version sends none.
      plan: plan ?? (await this.calls.getReady()),
      choice: JSON.parse(choiceJson) as FabricChoice,
      scheduleSeed: rest.seed,
      schedulesOwnBursts: this.steps.isLaunched,
      probes: probeOrdersJson ? (JSON.parse(probeOrdersJson) as ProbeOrders) : undefined,
    };
  }

  exchange(own: Endpoint[]): Promise<Endpoint[]> {
    return this.steps.exchange(own, this.live);
  }

  async meetConnected(): Promise<void> {
    if (this.meetsWhenConnected) await this.meet(MeetingPoint.POINT_CONNECTED);
  }

  async grantBursts(patternId: number, untilNs: number): Promise<Burst[]> {
    const request = { followerId: this.followerId, patternId, untilNs };
    return (await this.live.call('GrantBursts', request, { ...this.member.held, timeoutMs: QUICK_CALL_MS })).bursts;
  }

  async awaitStart(readiness: Init<Readiness>): Promise<Start> {
    const { held } = this.member;
    const [start] = await Promise.all([
      this.live.call('AwaitStart', { ...readiness, followerId: this.followerId, warnings: this.takeWarnings() }, held),
      this.calls.startExperiment(undefined, held),
    ]);
    return start;
  }

  sendLive(sample: Init<Omit<LiveSample, 'followerId'>>): void {
    this.live.send(sample);
  }

  async awaitEnd(traffic: Traffic): Promise<void> {
    const { signal } = this.member.held;
    await traffic.watchUntil(() => traffic.hasDrained, signal);
    await traffic.watchDuring(this.meet(MeetingPoint.POINT_SENT), signal);
    if (traffic.isLossy) await sleep(SETTLE_MS);
    await traffic.stop();
  }

  async report(measured: TrafficReport | undefined, problem: Problem | undefined, wait: CallOptions): Promise<void> {
    const { followerId } = this;
    // The results must not overtake the last samples.
    await Promise.all([
      this.heartbeat.flush(),
      this.live.call('Heartbeat', { followerId }, { timeoutMs: this.heartbeat.timeoutMs }),
    ]);
    if (measured) {
      const { patterns, lateStartNs } = measured;
      const detail = { followerId, patterns, lateStartNs, warnings: this.takeWarnings() };
      await this.member.client.call('ReportDetail', detail, wait);
    }
    await this.calls.finishExperiment(measured, problem, wait);
  }

  close(): void {
    this.heartbeat.stop();
    this.live.close();
  }

  private meet(point: MeetingPoint): Promise<unknown> {
    return this.live.call('Meet', { followerId: this.followerId, point }, this.member.held);
  }

  private takeWarnings(): WireProblem[] {
    return this.member.warnings.splice(0).map(toWire);
  }
}

/** The leader that launched this agent. The agent listens nowhere, so that leader passes the endpoints on. */
export function launchingLeader(member: QuorumMember): Leader {
  const { self, held } = member;
  return new VerbsLabLeader(member, {
    isLaunched: true,
    introduce: (live) => introduce(member, live),
    exchange: async (endpoints, live) =>
      (await live.call('ExchangeEndpoints', { followerId: self.followerId, endpoints }, held)).endpoints,
  });
}
