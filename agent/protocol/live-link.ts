// A follower's one stream to a VerbsLab leader during a run. A call made over it costs both ends less than half of
// one that has a stream of its own, which decides how soon a thousand followers start.

import { formatBytes } from '../../src-shared/common/units.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { Init } from '../../src-shared/wire/codec.ts';
import type { CarriedAnswer, LiveReply, LiveSample } from '../../src-shared/wire/generated/messages.ts';
import { definitionOf, type ReplyOf, type RequestOf, type UnaryMethod } from '../../src-shared/wire/rpc.ts';
import { StatusCode } from '../../src-shared/wire/status.ts';
import { type Caller, CallFailed, type CallOptions, type LeaderLine, underLimits } from './client.ts';

const WHOM = 'the leader';
const MOST_HELD_BYTES = 256 * 2 ** 20;
const { requestSerialize: pack, requestDeserialize: unpack } = definitionOf('StreamLive');

const TOO_MUCH_HELD: Problem = {
  kind: 'lost',
  code: 'seconds-lost',
  message: `could hold no more than ${formatBytes(MOST_HELD_BYTES)} of statistics for a leader that was not taking them.`,
};

export class LiveLink implements Caller {
  private readonly stream;
  private readonly followerId: number;
  private readonly unanswered = new Map<number, (answer: CarriedAnswer | undefined) => void>();
  private lastId = 0;
  private isBroken = false;
  /** What waits for room in the stream, encoded, which takes less memory and can be counted. */
  private held: Buffer[] | undefined;
  private heldBytes = 0;

  constructor(
    leader: LeaderLine,
    followerId: number,
    nowNs: () => number,
    private readonly onOverflow: (reason: Problem) => void,
  ) {
    this.followerId = followerId;
    this.stream = leader.open('StreamLive');
    const onBroken = (): void => {
      this.isBroken = true;
      for (const settle of this.unanswered.values()) settle(undefined);
    };
    this.stream
      .on('error', onBroken)
      .on('end', onBroken)
      .on('drain', () => this.drain());
    this.stream.on('data', ({ answer, readClock }: LiveReply) => {
      if (readClock) this.send({ clock: { nowNs: nowNs() } });
      if (answer) this.unanswered.get(answer.id)?.(answer);
    });
  }

  send(sample: Init<Omit<LiveSample, 'followerId'>>): void {
    if (this.isBroken) return;
    const message = { ...sample, followerId: this.followerId };
    if (!this.held) {
      if (!this.stream.write(message)) this.held = [];
      return;
    }
    const bytes = pack(message);
    this.held.push(bytes);
    this.heldBytes += bytes.length;
    // A series with seconds missing would look whole.
    if (this.heldBytes > MOST_HELD_BYTES) this.onOverflow(TOO_MUCH_HELD);
  }

  private drain(): void {
    const held = this.held ?? [];
    for (let bytes = held.shift(); bytes; bytes = held.shift()) {
      this.heldBytes -= bytes.length;
      if (!this.stream.write(unpack(bytes))) return;
    }
    this.held = undefined;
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
