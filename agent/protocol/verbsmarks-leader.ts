// A leader that has only the VerbsMarks service. What ours would decide, the follower decides alone.
import { randomInt } from 'node:crypto';
import type { FabricChoice } from '../../src-shared/model/hosts/inventory.ts';
import { type Problem, ProblemError, throwIfAny } from '../../src-shared/model/problem.ts';
import { chooseFabric } from '../../src-shared/rdma/choice/choose-fabric.ts';
import { isWriteIncast } from '../../src-shared/rdma/traffic/incast.ts';
import type { Endpoint } from '../../src-shared/wire/generated/messages.ts';
import type { Traffic, TrafficReport } from '../traffic/traffic.ts';
import type { CallOptions } from './client.ts';
import type { Coordinator } from './coordinator.ts';
import type { Heartbeat } from './heartbeat.ts';
import type { Leader, Orders, QuorumMember } from './leader.ts';
import { VerbsMarksCalls } from './verbsmarks-calls.ts';

function noBarrier(patternId: number): ProblemError {
  return new ProblemError({
    kind: 'input',
    code: 'no-incast-barrier',
    message: `pattern ${patternId} is a WRITE incast, which needs a barrier that this leader does not have.`,
    remedy: 'Use READ, or "verbslab leader".',
  });
}

export class VerbsMarksLeader implements Leader {
  readonly heartbeat: Heartbeat;
  private readonly member: QuorumMember;
  private readonly coordinator: Coordinator;
  private readonly calls: VerbsMarksCalls;
  private stage: 'setting up' | 'starting' | 'running' = 'setting up';

  constructor(member: QuorumMember, coordinator: Coordinator) {
    this.member = member;
    this.coordinator = coordinator;
    this.calls = new VerbsMarksCalls(member, member.client);
    this.heartbeat = this.calls.heartbeat;
  }

  async orders(): Promise<Orders> {
    const { self, settings, inventory } = this.member;
    // Even a follower with no usable device fetches its plan: this leader hears of failures only after that.
    const plan = await this.calls.getReady();
    const { choices, problems, warnings } = chooseFabric([
      { alias: self.followerAlias, inventory: await inventory, settings },
    ]);
    throwIfAny(problems);
    for (const warning of warnings) this.member.warn(warning);
    const incast = plan.patterns.find(isWriteIncast);
    if (incast) throw noBarrier(incast.patternId);
    return {
      plan,
      choice: choices[0] as FabricChoice,
      seed: randomInt(2 ** 32),
      scheduleSeed: 0,
      probes: undefined,
      pathPeerIds: [],
      peers: [],
      clockGroups: [],
      followersOnHost: 1,
      coresTakenOnHost: [],
      busyThreads: null,
    };
  }

  exchange(own: Endpoint[]): Promise<Endpoint[]> {
    return this.coordinator.exchange(this.member, own);
  }

  /** Its orders have no path test and no clock. */
  async meetConnected(): Promise<void> {}

  grantBursts(patternId: number): Promise<never> {
    return Promise.reject(noBarrier(patternId));
  }

  async awaitStart(): Promise<undefined> {
    this.stage = 'starting';
    await this.calls.startExperiment(undefined, this.member.held);
    this.stage = 'running';
  }

  /** It has no live view. */
  sendLive(): void {}

  /** It does not say when the peers have finished, so the engines go on receiving until it has the results. */
  awaitEnd(traffic: Traffic): Promise<void> {
    return traffic.watchUntil(() => traffic.hasDrained && traffic.peersAreDue, this.member.held.signal);
  }

  async report(measured: TrafficReport | undefined, problem: Problem | undefined, wait: CallOptions): Promise<void> {
    // A failure before the start goes in StartExperiment, which is called only once.
    if (this.stage === 'setting up') return this.calls.startExperiment(problem, wait);
    if (this.stage === 'starting') return;
    await this.heartbeat.flush();
    await this.calls.finishExperiment(measured, problem, wait);
  }

  close(): void {
    this.heartbeat.stop();
  }
}
