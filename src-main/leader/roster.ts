// Who is in the quorum, and under which id.

import { deferred } from '../../src-shared/common/waiting.ts';
import { hostOf } from '../../src-shared/wire/by-hand.ts';
import type { Init } from '../../src-shared/wire/codec.ts';
import type { Experiment, Follower, QuorumRequest, QuorumResponse } from '../../src-shared/wire/generated/messages.ts';
import { CallRefused, sharedReply } from '../../src-shared/wire/rpc-server.ts';
import { OK, StatusCode } from '../../src-shared/wire/status.ts';
import type { FollowerIdentity } from './run-events.ts';

interface Seeker {
  request: QuorumRequest;
  call: { readonly cancelled: boolean };
}

/** One that gave up, or was restarted, holds no place. */
const holdsPlace = (seeker: Seeker | undefined): boolean => seeker?.call.cancelled === false;

export function asFollower({ id, address, alias }: FollowerIdentity): Follower {
  return { followerId: id, httpServerAddress: address, followerAlias: alias };
}

export class Roster {
  /** By `performance.now`. */
  lastJoinMs = Number.NEGATIVE_INFINITY;
  /** By address, in the order of joining. */
  private readonly seekers = new Map<string, Seeker>();
  private readonly byAlias = new Map<string, Seeker>();
  /** By address. */
  private readonly launched: ReadonlyMap<string, FollowerIdentity>;
  private readonly complete = deferred<FollowerIdentity[]>();
  private answer: Promise<Init<QuorumResponse>> | undefined;
  private closed = false;
  private firstJoinMs: number | undefined;
  private readonly config: Experiment;
  private readonly expected: readonly FollowerIdentity[] | undefined;

  /** With `expected`, the leader launched the followers and has numbered them already. */
  constructor(config: Experiment, expected: readonly FollowerIdentity[] | undefined) {
    this.config = config;
    this.expected = expected;
    this.launched = new Map(expected?.map((identity) => [identity.address, identity]));
  }

  /** In id order. */
  get formed(): Promise<FollowerIdentity[]> {
    return this.complete.promise;
  }

  /**
   * A launched follower learns only its own place, and its peers with its plan: naming everyone to everyone is
   * quadratic. The others all get one reply, which is encoded once.
   */
  replyTo({ httpServerAddress }: QuorumRequest): Promise<Init<QuorumResponse>> {
    const self = this.launched.get(httpServerAddress);
    if (self) return this.formed.then(() => ({ status: OK, followers: [asFollower(self)] }));
    this.answer ??= this.formed.then((all) =>
      sharedReply('SeekQuorum', { status: OK, followers: all.map(asFollower) }),
    );
    return this.answer;
  }

  get joined(): number {
    return [...this.seekers.values()].filter(holdsPlace).length;
  }

  /** Since the first follower joined. */
  get waitedMs(): number {
    return this.firstJoinMs === undefined ? 0 : performance.now() - this.firstJoinMs;
  }

  /** The aliases of those known to be missing. */
  get absent(): string[] {
    const wanted = this.expected?.map(({ alias }) => alias) ?? Object.keys(this.config.followerAliasToId);
    return wanted.filter((alias) => !holdsPlace(this.byAlias.get(alias)));
  }

  /** Throws CallRefused for a follower that has no place. */
  admit(request: QuorumRequest, call: Seeker['call']): void {
    const { httpServerAddress: address, followerAlias: alias } = request;
    const refuse = (message: string): never => {
      throw new CallRefused(StatusCode.INVALID_ARGUMENT, message);
    };
    if (this.closed) {
      throw new CallRefused(StatusCode.RESOURCE_EXHAUSTED, `The group of ${this.config.groupSize} is already full.`);
    }
    if (address === '') refuse('A follower must give its address.');
    if (holdsPlace(this.seekers.get(address))) refuse(`Another follower has joined from ${address}.`);
    if (this.expected) {
      if (!this.launched.has(address)) refuse(`No follower was launched as ${address}.`);
    } else if (this.hasAliasMap) {
      if (!Object.hasOwn(this.config.followerAliasToId, alias))
        refuse(`The alias "${alias}" is not in follower_alias_to_id.`);
      if (holdsPlace(this.byAlias.get(alias))) refuse(`Another follower has joined as "${alias}".`);
    }
    this.lastJoinMs = performance.now();
    this.firstJoinMs ??= this.lastJoinMs;
    this.seekers.delete(address);
    this.seekers.set(address, { request, call });
    this.byAlias.set(alias, { request, call });
    if (this.seekers.size < this.config.groupSize) return;
    for (const [from, seeker] of this.seekers) if (!holdsPlace(seeker)) this.seekers.delete(from);
    if (this.seekers.size < this.config.groupSize) return;
    this.closed = true;
    this.complete.resolve([...(this.expected ?? this.number())].sort((a, b) => a.id - b.id));
  }

  /** Those who wait, and those who come later, get this error. */
  abandon(error: Error): void {
    this.complete.reject(error);
  }

  private get hasAliasMap(): boolean {
    return Object.keys(this.config.followerAliasToId).length > 0;
  }

  private number(): FollowerIdentity[] {
    return [...this.seekers.values()].map(({ request: { httpServerAddress: address, followerAlias } }, place) => {
      const id = this.hasAliasMap ? (this.config.followerAliasToId[followerAlias] ?? place) : place;
      return { id, alias: followerAlias || String(id), host: hostOf(address), address };
    });
  }
}
