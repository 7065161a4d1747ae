// A follower's one stream to a VerbsLab leader during a run. A message on it costs the leader a fraction of a call.
import type { Init } from '../../proto/codec.ts';
import type { HeartbeatRequest, HeartbeatResponse, LiveReply, LiveSample } from '../../proto/generated/messages.ts';
import { ProblemError } from '../../proto/problem.ts';
import { type Deferred, deferred } from '../../proto/waiting.ts';
import type { RpcClient } from './client.ts';

export class LiveLink {
  private readonly stream;
  private readonly followerId: number;
  /** The leader answers heartbeats in their order. */
  private readonly unanswered: Deferred<HeartbeatResponse>[] = [];
  private breakage: ProblemError | undefined;

  constructor(leader: RpcClient, followerId: number, nowNs: () => number) {
    this.followerId = followerId;
    this.stream = leader.open('StreamLive');
    const onBroken = (): void => {
      this.breakage ??= new ProblemError({ kind: 'lost', message: 'The connection to the leader ended.' });
      for (const answer of this.unanswered.splice(0)) answer.reject(this.breakage);
    };
    this.stream.on('error', onBroken).on('end', onBroken);
    this.stream.on('data', ({ heartbeat, readClock }: LiveReply) => {
      if (readClock) this.send({ clock: { nowNs: nowNs() } });
      if (heartbeat) this.unanswered.shift()?.resolve(heartbeat);
    });
    // Tells the leader whose stream this is.
    this.send({});
  }

  send(sample: Init<Omit<LiveSample, 'followerId'>>): void {
    if (!this.breakage) this.stream.write({ ...sample, followerId: this.followerId });
  }

  /** Its answer also shows that the leader has read all that was sent before. */
  beat(heartbeat: Init<HeartbeatRequest> = { followerId: this.followerId }): Promise<HeartbeatResponse> {
    if (this.breakage) return Promise.reject(this.breakage);
    const answer = deferred<HeartbeatResponse>();
    this.unanswered.push(answer);
    this.send({ heartbeat });
    return answer.promise;
  }

  close(): void {
    this.stream.cancel();
  }
}
