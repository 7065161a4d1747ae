import { setMaxListeners } from 'node:events';
import pLimit, { type LimitFunction } from 'p-limit';
import { entryOf } from '../../../src-shared/common/collections.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { type Problem, ProblemError, problemsOf } from '../../../src-shared/model/problem.ts';
import { ConnectedHost } from './connected-host.ts';
import { Connection, openConnection } from './connection.ts';
import { throwIfInterrupted } from './failures.ts';
import { HostKeys } from './host-keys.ts';
import { Identities } from './identities.ts';
import type { Credentials } from './log-in.ts';
import { Passwords } from './passwords.ts';
import type { Prompter } from './prompter.ts';
import { type Route, Router, type SshSettings } from './route.ts';

const HANDSHAKES = 64;
/** sshd starts to drop connections at ten that have not logged in. */
const HANDSHAKES_PER_SERVER = 6;

function serverKey(route: Route): string {
  return `${route.via ? serverKey(route.via) : route.proxyCommand} > ${route.user}@${route.hostname}:${route.port}`;
}

function oneQuestionAtATime(prompter: Prompter): Prompter {
  const turn = pLimit(1);
  return {
    trustHostKeys: (keys, signal) => turn(async () => !signal.aborted && prompter.trustHostKeys(keys, signal)),
    ask: (question, signal) => turn(async () => (signal.aborted ? null : prompter.ask(question, signal))),
  };
}

/** Connects to the hosts of one run. They share its jump hosts, its secrets and its questions to the user. */
export class Connector {
  readonly #router: Router;
  readonly #hostKeys: HostKeys;
  readonly #credentials: Credentials;
  readonly #closing = new AbortController();
  readonly #handshakes = pLimit(HANDSHAKES);
  readonly #servers = new Map<string, LimitFunction>();
  readonly #jumps = new Map<string, Promise<Connection>>();
  readonly #connections = new Set<Connection>();
  #handshakesLeft = 0;

  constructor(settings: SshSettings, userPrompter: Prompter, onWarning: (warning: Problem) => void) {
    const { signal } = this.#closing;
    setMaxListeners(0, signal);
    const prompter = oneQuestionAtATime(userPrompter);
    this.#router = new Router(settings);
    this.#hostKeys = new HostKeys(onWarning);
    this.#credentials = {
      identities: new Identities(prompter, signal),
      passwords: new Passwords(prompter, signal),
      prompter,
      signal,
    };
  }

  /** Call it for all hosts at once, so that the user is asked about their keys together. */
  async connect(entry: HostEntry): Promise<ConnectedHost> {
    const route = this.#routeTo(entry);
    return new ConnectedHost(entry.name, await this.#open(route), () => this.#open(route));
  }

  /** Ends every handshake and question. Open connections stay, so that what runs on them can be stopped. */
  stopConnecting(): void {
    this.#closing.abort();
  }

  close(): void {
    this.stopConnecting();
    for (const connection of [...this.#connections].reverse()) connection.close();
  }

  #routeTo(entry: HostEntry): Route {
    try {
      return this.#router.routeTo(entry);
    } catch (error) {
      throw new ProblemError({ ...problemsOf(error)[0], host: entry.name });
    }
  }

  #jumpHost(route: Route): Promise<Connection> {
    const key = serverKey(route);
    return entryOf(this.#jumps, key, async () => {
      const connection = await this.#open(route);
      void connection.closed.then(() => this.#jumps.delete(key));
      return connection;
    });
  }

  async #open(route: Route): Promise<Connection> {
    const { signal } = this.#closing;
    try {
      const jump = route.via && (await this.#jumpHost(route.via));
      for (;;) {
        const outcome = await this.#shakeHands(route, jump);
        if (outcome instanceof Connection) {
          this.#connections.add(outcome);
          void outcome.closed.then(() => this.#connections.delete(outcome));
          return outcome;
        }
        // The connection is not kept meanwhile, because sshd would not wait for a person.
        await this.#hostKeys.consent(route, outcome.unknownKey);
      }
    } catch (error) {
      throwIfInterrupted(signal);
      throw error;
    }
  }

  async #shakeHands(route: Route, jump: Connection | undefined): ReturnType<typeof openConnection> {
    const { prompter, signal } = this.#credentials;
    const server = entryOf(this.#servers, serverKey(route), () => pLimit(HANDSHAKES_PER_SERVER));
    this.#handshakesLeft++;
    try {
      return await server(() =>
        this.#handshakes(() => {
          throwIfInterrupted(signal);
          return openConnection(route, jump, this.#hostKeys, this.#credentials);
        }),
      );
    } finally {
      this.#handshakesLeft--;
      // Deferred, so that this host has joined the waiting, or the hosts behind it have begun.
      setImmediate(() => this.#handshakesLeft === 0 && void this.#hostKeys.askForConsent(prompter, signal));
    }
  }
}
