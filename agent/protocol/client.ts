// Typed calls to a leader, or to a peer's ConnectionCoordinator.
import { type ChannelCredentials, Client, type ClientDuplexStream, Metadata } from '@grpc/grpc-js';
import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import type { Init } from '../../src-shared/wire/codec.ts';
import { TICKET_KEY } from '../../src-shared/wire/commands.ts';
import {
  channelOptions,
  definitionOf,
  type ReplyOf,
  type RequestOf,
  type StreamMethod,
  type UnaryMethod,
} from '../../src-shared/wire/rpc.ts';
import { StatusCode } from '../../src-shared/wire/status.ts';

/** For calls that the leader holds until everyone has made them. Its own deadlines end those far sooner. */
export const HELD_CALL_MS = 20 * 24 * 3600 * 1000;
export const QUICK_CALL_MS = 30_000;
/** Finds a leader whose host vanished during a held call. gRPC servers refuse pings under five minutes apart. */
const KEEP_ALIVE_MS = 360_000;

function problemOfCall(status: number, message: string, details: string): Problem {
  if (status === StatusCode.ABORTED || status === StatusCode.CANCELLED)
    return { kind: 'interrupted', code: 'run-ended', message: details };
  if (status === StatusCode.UNAVAILABLE) return { kind: 'lost', code: 'call-cut-off', message };
  return {
    kind: 'protocol',
    code: status === StatusCode.DEADLINE_EXCEEDED ? 'call-unanswered' : 'call-refused',
    message,
  };
}

export class CallFailed extends ProblemError {
  readonly status: number;

  constructor(status: number, whom: string, method: string, details: string) {
    super(problemOfCall(status, `${method} failed at ${whom}: ${details}`, details));
    this.status = status;
  }
}

export interface CallOptions {
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface Caller {
  call<Name extends UnaryMethod>(
    name: Name,
    request: Init<RequestOf<Name>>,
    options: CallOptions,
  ): Promise<ReplyOf<Name>>;
}

/** `begin` makes a call and returns the way to cancel it. Our timer costs far less than a gRPC deadline. */
export function underLimits<Reply>(
  whom: string,
  name: string,
  { timeoutMs, signal }: CallOptions,
  begin: (resolve: (reply: Reply) => void, reject: (error: CallFailed) => void) => () => void,
): Promise<Reply> {
  let tidy = (): void => {};
  return new Promise<Reply>((resolve, reject) => {
    signal?.throwIfAborted();
    const cancel = begin(resolve, reject);
    const giveUp = (): void => {
      const late = `no answer within ${timeoutMs / 1000} s.`;
      reject(signal?.aborted ? signal.reason : new CallFailed(StatusCode.DEADLINE_EXCEEDED, whom, name, late));
      cancel();
    };
    const deadline = setTimeout(giveUp, timeoutMs);
    signal?.addEventListener('abort', giveUp);
    tidy = () => {
      clearTimeout(deadline);
      signal?.removeEventListener('abort', giveUp);
    };
  }).finally(() => tidy());
}

/** What a run needs of the connection to its leader. */
export type LeaderLine = Pick<RpcClient, 'call' | 'open'>;

/** For one of several runs that go on at once. */
export function withTicket(line: LeaderLine, ticket: number): LeaderLine {
  const metadata = new Metadata();
  metadata.set(TICKET_KEY, String(ticket));
  return {
    call: (name, request, options) => line.call(name, request, options, metadata),
    open: (name) => line.open(name, metadata),
  };
}

export class RpcClient implements Caller {
  private readonly client: Client;
  private readonly whom: string;

  /** `whom` names the server in errors. */
  constructor(target: string, credentials: ChannelCredentials, whom: string) {
    this.client = new Client(target, credentials, {
      ...channelOptions,
      'grpc.use_local_subchannel_pool': 1,
      'grpc.keepalive_time_ms': KEEP_ALIVE_MS,
    });
    this.whom = whom;
  }

  /** Says whether the server could be reached in time. */
  reach(timeoutMs: number): Promise<boolean> {
    return new Promise((resolve) => this.client.waitForReady(Date.now() + timeoutMs, (error) => resolve(!error)));
  }

  call<Name extends UnaryMethod>(
    name: Name,
    request: Init<RequestOf<Name>>,
    options: CallOptions,
    metadata: Metadata = new Metadata(),
  ): Promise<ReplyOf<Name>> {
    const { path, requestSerialize, responseDeserialize } = definitionOf(name);
    return underLimits(this.whom, name, options, (resolve, reject) => {
      const call = this.client.makeUnaryRequest(
        path,
        requestSerialize,
        responseDeserialize,
        request,
        metadata,
        (error, reply) =>
          reply
            ? resolve(reply)
            : reject(new CallFailed(error?.code ?? StatusCode.INTERNAL, this.whom, name, error?.details ?? '')),
      );
      return () => call.cancel();
    });
  }

  open<Name extends StreamMethod>(
    name: Name,
    metadata: Metadata = new Metadata(),
  ): ClientDuplexStream<Init<RequestOf<Name>>, ReplyOf<Name>> {
    const { path, requestSerialize, responseDeserialize } = definitionOf(name);
    return this.client.makeBidiStreamRequest(path, requestSerialize, responseDeserialize, metadata);
  }

  close(): void {
    this.client.close();
  }
}
