// A follower's one stream to a VerbsLab leader during a run. A call made over it costs both ends less than half of
// one that has a stream of its own, which decides how soon a thousand followers start.

import type { Init } from '../../src-shared/wire/codec.ts';
import type { CarriedAnswer, LiveReply, LiveSample } from '../../src-shared/wire/generated/messages.ts';
import { definitionOf, type ReplyOf, type RequestOf, type UnaryMethod } from '../../src-shared/wire/rpc.ts';
import { StatusCode } from '../../src-shared/wire/status.ts';
import { type Caller, CallFailed, type CallOptions, type RpcClient, underLimits } from './client.ts';

const WHOM = 'the leader';

export class LiveLink implements Caller {
  private readonly stream;
  private readonly followerId: number;
  private readonly unanswered = new Map<number, (answer: CarriedAnswer | undefined) => void>();
  private lastId = 0;
  private isBroken = false;

  constructor(leader: RpcClient, followerId: number, nowNs: () => number) {
    this.followerId = followerId;
    this.stream = leader.open('StreamLive');
    const onBroken = (): void => {
      this.isBroken = true;
      for (const settle of this.unanswered.values()) settle(undefined);
    };
    this.stream.on('error', onBroken).on('end', onBroken);
    this.stream.on('data', ({ answer, readClock }: LiveReply) => {
      if (readClock) this.send({ clock: { nowNs: nowNs() } });
      if (answer) this.unanswered.get(answer.id)?.(answer);
    });
  }

  send(sample: Init<Omit<LiveSample, 'followerId'>>): void {
    if (!this.isBroken) this.stream.write({ ...sample, followerId: this.followerId });
  }

  /** Its answer also shows that the leader has read all that was sent before. */
  call<Name extends UnaryMethod>(
    name: Name,
    request: Init<RequestOf<Name>>,
    options: CallOptions,
  ): Promise<ReplyOf<Name>> {
    const { requestSerialize, responseDeserialize } = definitionOf(name);
    const id = ++this.lastId;
    return underLimits<Uint8Array>(WHOM, name, options, (resolve, reject) => {
      const settle = (answer: CarriedAnswer | undefined): void => {
        this.unanswered.delete(id);
        if (!answer) reject(new CallFailed(StatusCode.UNAVAILABLE, WHOM, name, 'the connection ended.'));
        else if (answer.code === StatusCode.OK) resolve(answer.reply);
        else reject(new CallFailed(answer.code, WHOM, name, answer.details));
      };
      this.unanswered.set(id, settle);
      this.send({ call: { id, method: name, request: requestSerialize(request) } });
      if (this.isBroken) settle(undefined);
      return () => this.unanswered.delete(id);
    }).then(responseDeserialize);
  }

  close(): void {
    this.stream.cancel();
  }
}
