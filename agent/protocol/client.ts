// Typed calls to a leader, or to a peer's ConnectionCoordinator.
import { type ChannelCredentials, Client, type ClientDuplexStream } from '@grpc/grpc-js';
import type { Init } from '../../proto/codec.ts';
import { ProblemError } from '../../proto/problem.ts';
import {
  channelOptions,
  definitionOf,
  type ReplyOf,
  type RequestOf,
  type StreamMethod,
  type UnaryMethod,
} from '../../proto/rpc.ts';
import { StatusCode } from '../../proto/status.ts';

/** For calls that the leader holds until everyone has made them. Its own deadlines end those far sooner. */
export const HELD_CALL_MS = 20 * 24 * 3600 * 1000;
export const QUICK_CALL_MS = 30_000;
/** Finds a leader whose host vanished during a held call. gRPC servers refuse pings under five minutes apart. */
const KEEP_ALIVE_MS = 360_000;

export class CallFailed extends ProblemError {
  readonly code: number;

  constructor(code: number, whom: string, method: string, details: string) {
    const aborted = code === StatusCode.ABORTED || code === StatusCode.CANCELLED;
    super(
      aborted
        ? { kind: 'interrupted', message: details }
        : {
            kind: code === StatusCode.UNAVAILABLE ? 'lost' : 'protocol',
            message: `${method} failed at ${whom}: ${details}`,
          },
    );
    this.code = code;
  }
}

export interface CallOptions {
  timeoutMs: number;
  signal?: AbortSignal;
}

export class RpcClient {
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
    { timeoutMs, signal }: CallOptions,
  ): Promise<ReplyOf<Name>> {
    const { path, requestSerialize, responseDeserialize } = definitionOf(name);
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const cancel = (): void => call.cancel();
      // A timer of our own costs far less than gRPC's deadline, which both ends would keep.
      const deadline = setTimeout(() => {
        reject(
          new CallFailed(StatusCode.DEADLINE_EXCEEDED, this.whom, name, `no answer within ${timeoutMs / 1000} s.`),
        );
        cancel();
      }, timeoutMs);
      const call = this.client.makeUnaryRequest(
        path,
        requestSerialize,
        responseDeserialize,
        request,
        (error, reply) => {
          clearTimeout(deadline);
          signal?.removeEventListener('abort', cancel);
          if (reply) resolve(reply);
          else if (signal?.aborted) reject(signal.reason);
          else reject(new CallFailed(error?.code ?? StatusCode.INTERNAL, this.whom, name, error?.details ?? ''));
        },
      );
      signal?.addEventListener('abort', cancel);
    });
  }

  open<Name extends StreamMethod>(name: Name): ClientDuplexStream<Init<RequestOf<Name>>, ReplyOf<Name>> {
    const { path, requestSerialize, responseDeserialize } = definitionOf(name);
    return this.client.makeBidiStreamRequest(path, requestSerialize, responseDeserialize);
  }

  close(): void {
    this.client.close();
  }
}
