// The calls of the VerbsMarks service that follow SeekQuorum, which every leader has.
import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import type { FollowerPlan, Status } from '../../src-shared/wire/generated/messages.ts';
import { fromStatus, toStatus } from '../../src-shared/wire/status.ts';
import type { TrafficReport } from '../traffic/traffic.ts';
import type { Caller, CallOptions } from './client.ts';
import { Heartbeat } from './heartbeat.ts';
import type { QuorumMember } from './leader.ts';
import { planFrom } from './ready-response.ts';

export function throwIfRefused(status: Status | null): void {
  const refusal = fromStatus(status);
  if (!refusal) return;
  throw new ProblemError({
    kind: 'interrupted',
    code: 'run-ended',
    message: `The leader ended the run: ${refusal.message}`,
  });
}

export class VerbsMarksCalls {
  readonly heartbeat: Heartbeat;
  private readonly member: QuorumMember;
  private readonly caller: Caller;

  constructor(member: QuorumMember, caller: Caller, isLaunched = false) {
    this.member = member;
    this.caller = caller;
    this.heartbeat = new Heartbeat(caller, member.self.followerId, isLaunched, (reason) => member.abort(reason));
  }

  async getReady(): Promise<FollowerPlan> {
    const { self, group, held } = this.member;
    const response = await this.caller.call('GetReady', { followerId: self.followerId }, held);
    throwIfRefused(response.status);
    return planFrom(
      response,
      group.map(({ followerId }) => followerId),
    );
  }

  async startExperiment(problem: Problem | undefined, wait: CallOptions): Promise<void> {
    const request = { followerId: this.member.self.followerId, status: toStatus(problem) };
    const { status, enableHeartbeats } = await this.caller.call('StartExperiment', request, wait);
    throwIfRefused(status);
    if (enableHeartbeats) this.heartbeat.start();
    else this.heartbeat.stop();
  }

  /** On a stream of its own, since results may be large enough to hold heartbeats up. */
  async finishExperiment(
    measured: TrafficReport | undefined,
    problem: Problem | undefined,
    wait: CallOptions,
  ): Promise<void> {
    const { followerId, followerAlias } = this.member.self;
    const result = { ...measured?.result, followerId, followerAlias, status: toStatus(problem) };
    throwIfRefused((await this.member.client.call('FinishExperiment', result, wait)).status);
  }
}
