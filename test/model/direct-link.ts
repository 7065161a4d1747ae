// An agent's connection to the leader, without HTTP/2. Messages are still encoded, so the two share no object.
import { EventEmitter } from 'node:events';
import { CallFailed, type CallOptions, underLimits } from '../../agent/protocol/client.ts';
import { definitionOf, type StreamMethod, type UnaryMethod } from '../../src-shared/wire/rpc.ts';
import type { ServiceTable } from '../../src-shared/wire/rpc-server.ts';

/** Every follower is sent the same list of all of them. Real ones decode it side by side, and these only once. */
const decodedReplies = new WeakMap<Buffer, unknown>();

/** The leader's table of services on one side, and the agent's RpcClient on the other. */
export class DirectLink implements ServiceTable {
  /** Calls for which this is true never reach the leader. */
  loses: (method: string) => boolean = () => false;
  private readonly served = new Map();
  private readonly serverCalls = new Set<{ cancelled: boolean }>();
  private inTransit: (() => void)[] = [];
  private state: 'open' | 'held' | 'cut' = 'open';

  addService(definitions, handlers): void {
    for (const name of Object.keys(definitions))
      this.served.set(name, { ...definitions[name], handle: handlers[name] });
  }

  /** Nothing passes either way until `release`. */
  hold(): void {
    if (this.state === 'open') this.state = 'held';
  }

  release(): void {
    if (this.state !== 'held') return;
    this.state = 'open';
    this.deliver();
  }

  cut(): void {
    this.state = 'cut';
    for (const call of this.serverCalls) call.cancelled = true;
  }

  call(name: UnaryMethod, request, options: CallOptions, metadata) {
    const { requestSerialize, requestDeserialize, responseSerialize, handle } = this.served.get(name);
    return underLimits('the leader', name, options, (resolve, reject) => {
      const bytes = requestSerialize(request);
      const call = { cancelled: false, request: undefined, metadata };
      const respond = (error, reply) => {
        this.serverCalls.delete(call);
        if (error) return this.send(() => reject(new CallFailed(error.code, 'the leader', name, error.details)));
        const answer = responseSerialize(reply);
        if (!decodedReplies.has(answer)) decodedReplies.set(answer, definitionOf(name).responseDeserialize(answer));
        this.send(() => resolve(decodedReplies.get(answer)));
      };
      this.serverCalls.add(call);
      if (!this.loses(name))
        this.send(() => handle(Object.assign(call, { request: requestDeserialize(bytes) }), respond));
      return () => this.send(() => (call.cancelled = true));
    });
  }

  open(name: StreamMethod, metadata) {
    const { requestSerialize, requestDeserialize, responseSerialize, handle } = this.served.get(name);
    const { responseDeserialize } = definitionOf(name);
    const server = Object.assign(new EventEmitter(), {
      cancelled: false,
      metadata,
      write: (reply) => {
        const bytes = responseSerialize(reply);
        this.send(() => server.cancelled || client.emit('data', responseDeserialize(bytes)));
      },
      end: () => this.send(() => client.emit('end')),
    });
    const client = Object.assign(new EventEmitter(), {
      write: (message) => {
        if (message.call && this.loses(message.call.method)) return true;
        const bytes = requestSerialize(message);
        this.send(() => server.emit('data', requestDeserialize(bytes)));
        if (this.state !== 'held') return true;
        this.send(() => client.emit('drain'));
        return false;
      },
      cancel: () => {
        this.send(() => {
          server.cancelled = true;
          this.serverCalls.delete(server);
        });
        client.emit('error', new Error('Cancelled on client'));
      },
    });
    this.serverCalls.add(server);
    this.send(() => handle(server));
    return client;
  }

  /** In order, in a later turn of the event loop, and in no time on the model's clock. */
  private send(arrive: () => void): void {
    if (this.state !== 'cut' && this.inTransit.push(arrive) === 1) this.deliver();
  }

  private deliver(): void {
    setImmediate(() => {
      if (this.state === 'open') for (const arrive of this.inTransit.splice(0)) arrive();
    });
  }
}
