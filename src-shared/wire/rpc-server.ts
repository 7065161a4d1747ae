// Serving the typed methods of rpc.ts with grpc-js.
import {
  type handleUnaryCall,
  type Metadata,
  type Server,
  type ServerUnaryCall,
  type UntypedHandleCall,
} from '@grpc/grpc-js';
import { settlesWithin } from '../common/waiting.ts';
import { messageOf, ProblemError } from '../model/problem.ts';
import { joinHostPort, type Security, serverCredentials } from './by-hand.ts';
import type { Init } from './codec.ts';
import { definitionOf, type Method, type ReplyOf, type RequestOf, type UnaryMethod } from './rpc.ts';
import { StatusCode } from './status.ts';

/** Fails the call itself, with this code. */
export class CallRefused extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** Counts the bytes of messages. */
export interface Meter {
  sentBytes: number;
  receivedBytes: number;
}

/** What methods are served on. */
export type ServiceTable = Pick<Server, 'addService'>;

const sharedBytes = new WeakMap<object, Buffer>();

/** Marks a reply that many callers get, so that it is encoded only once. */
export function sharedReply<Name extends UnaryMethod>(name: Name, reply: Init<ReplyOf<Name>>): Init<ReplyOf<Name>> {
  sharedBytes.set(reply as object, definitionOf(name).responseSerialize(reply));
  return reply;
}

export function serve(server: ServiceTable, name: Method, handler: UntypedHandleCall, meter?: Meter): void {
  const definition = definitionOf(name);
  const metered: typeof definition = {
    ...definition,
    requestDeserialize: (bytes) => {
      if (meter) meter.receivedBytes += bytes.length;
      return definition.requestDeserialize(bytes);
    },
    responseSerialize: (message) => {
      const bytes = sharedBytes.get(message as object) ?? definition.responseSerialize(message);
      if (meter) meter.sentBytes += bytes.length;
      return bytes;
    },
  };
  server.addService({ [name]: metered }, { [name]: handler });
}

export type ServedCall = Pick<ServerUnaryCall<unknown, unknown>, 'cancelled'> & { metadata?: Metadata | undefined };

export type UnaryHandler<Name extends UnaryMethod> = (
  request: RequestOf<Name>,
  call: ServedCall,
) => Promise<Init<ReplyOf<Name>>> | Init<ReplyOf<Name>>;

export function statusOfFailure(error: unknown): { code: number; details: string } {
  return { code: error instanceof CallRefused ? error.code : StatusCode.INTERNAL, details: messageOf(error) };
}

export function serveUnary<Name extends UnaryMethod>(
  server: ServiceTable,
  name: Name,
  handler: UnaryHandler<Name>,
  meter?: Meter,
): void {
  const answer: handleUnaryCall<RequestOf<Name>, Init<ReplyOf<Name>>> = (call, respond) => {
    (async () => handler(call.request, call))().then(
      (reply) => respond(null, reply),
      (error: unknown) => respond(statusOfFailure(error)),
    );
  };
  serve(server, name, answer, meter);
}

/** Listens on `host`, or else on every address that the security mode allows. Resolves to the port. */
export async function listen(
  server: Server,
  host: string | undefined,
  port: number,
  security: Security,
): Promise<number> {
  const credentials = serverCredentials(security);
  const bind = (address: string): Promise<number> =>
    new Promise((resolve, reject) =>
      server.bindAsync(address, credentials, (error, bound) => (error ? reject(error) : resolve(bound))),
    );
  try {
    if (host || security.mode === 'local') return await bind(joinHostPort(host ?? 'localhost', port));
    return await bind(`[::]:${port}`).catch(() => bind(`0.0.0.0:${port}`));
  } catch (error) {
    const taken = messageOf(error).includes('EADDRINUSE');
    throw new ProblemError({
      kind: 'resources',
      code: 'cannot-listen',
      message: `Could not listen on ${host ? joinHostPort(host, port) : `port ${port}`}: ${taken ? 'it is in use' : messageOf(error)}.`,
      remedy: taken ? 'Choose another port.' : undefined,
    });
  }
}

/** Lets the last replies go out first. */
export async function shutDown(server: Server): Promise<void> {
  await settlesWithin(new Promise((resolve) => server.tryShutdown(resolve)), 1000);
  server.forceShutdown();
}
