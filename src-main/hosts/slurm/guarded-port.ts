// The one port that a leader under Slurm listens on. Only those who have the run's token get past the handshake.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { createServer as createTlsServer, type TLSSocket } from 'node:tls';
import { type Deferred, deferred } from '../../../src-shared/common/waiting.ts';
import { messageOf, ProblemError } from '../../../src-shared/model/problem.ts';
import { LINK_TLS } from '../../../src-shared/wire/slurm-link.ts';

const TOKEN_BYTES = 32;
const BACKLOG = 4096;

export interface StrangerLimits {
  /** For the whole handshake, however it trickles. */
  handshakeMs: number;
  /** Beyond those who are expected. The one who has waited longest makes room. */
  mostWaiting: number;
}

const peerOf = ({ remoteAddress, remotePort }: Socket): string => `${remoteAddress} ${remotePort}`;

export class GuardedPort {
  readonly token = randomBytes(TOKEN_BYTES);
  readonly #limits: StrangerLimits;
  readonly #server = createServer({ noDelay: true }, (socket) => this.#greet(socket));
  readonly #tls = createTlsServer({ ...LINK_TLS, pskCallback: (socket, identity) => this.#keyFor(socket, identity) });
  readonly #claimed = new WeakMap<TLSSocket, string>();
  readonly #expected = new Map<string, Deferred<TLSSocket>>();
  /** By peer, the oldest first. */
  readonly #strangers = new Map<string, Socket>();
  readonly #sockets = new Set<Socket>();

  constructor(limits: StrangerLimits = { handshakeMs: 10_000, mostWaiting: 64 }) {
    this.#limits = limits;
    this.#tls.on('secureConnection', (socket) => this.#admit(socket));
  }

  /** On every address unless `host` is given, and on any free port if `port` is 0. Resolves to the port. */
  async listen(port: number, host?: string): Promise<number> {
    await once(this.#server.listen({ port, host, backlog: BACKLOG }), 'listening').catch((error: unknown) => {
      throw new ProblemError({
        kind: 'resources',
        code: 'cannot-listen',
        message: `Could not listen for the nodes: ${messageOf(error)}.`,
      });
    });
    // A connection that could not be accepted is missed by whoever expects it.
    this.#server.on('error', () => {});
    return (this.#server.address() as AddressInfo).port;
  }

  /** Lets one connection in under this name. */
  expect(identity: string): Promise<TLSSocket> {
    const arrival = deferred<TLSSocket>();
    this.#expected.set(identity, arrival);
    return arrival.promise;
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #greet(socket: Socket): void {
    const peer = peerOf(socket);
    const isStranger = (): boolean => this.#strangers.get(peer) === socket;
    const deadline = setTimeout(() => isStranger() && socket.destroy(), this.#limits.handshakeMs).unref();
    socket.on('error', () => {});
    socket.on('close', () => {
      clearTimeout(deadline);
      this.#sockets.delete(socket);
      if (isStranger()) this.#strangers.delete(peer);
    });
    this.#sockets.add(socket);
    this.#strangers.set(peer, socket);
    for (const [oldestPeer, oldest] of this.#strangers) {
      if (this.#strangers.size <= this.#limits.mostWaiting + this.#expected.size) break;
      this.#strangers.delete(oldestPeer);
      oldest.destroy();
    }
    this.#tls.emit('connection', socket);
  }

  // OpenSSL checks the peer's proof of the key, in constant time.
  #keyFor(socket: TLSSocket, identity: string): Buffer {
    this.#claimed.set(socket, identity);
    return this.token;
  }

  #admit(socket: TLSSocket): void {
    const identity = this.#claimed.get(socket) ?? '';
    const arrival = this.#expected.get(identity);
    socket.on('error', () => {});
    if (!arrival) return void socket.destroy();
    this.#expected.delete(identity);
    this.#strangers.delete(peerOf(socket));
    arrival.resolve(socket);
  }
}
