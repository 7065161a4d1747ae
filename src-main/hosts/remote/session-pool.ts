import { messageOf, ProblemError } from '../../../src-shared/model/problem.ts';
import { type HostConnection, type HostSession, lostConnection } from './host-session.ts';

const MAX_REFUSALS = 3;

interface Pooled {
  connection: Promise<HostConnection>;
  sessions: number;
}

/** Spreads a host's sessions over as many connections as they need. */
export class SessionPool {
  readonly #host: string;
  readonly #connectAgain: () => Promise<HostConnection>;
  readonly #pooled = new Set<Pooled>();
  #limit: number;

  constructor(host: string, first: HostConnection, connectAgain: () => Promise<HostConnection>) {
    this.#host = host;
    this.#limit = first.sessionLimit;
    this.#connectAgain = connectAgain;
    this.#add(Promise.resolve(first));
  }

  #add(connection: Promise<HostConnection>): Pooled {
    const pooled = { connection, sessions: 0 };
    const drop = (): void => void this.#pooled.delete(pooled);
    this.#pooled.add(pooled);
    connection.then((open) => open.onClose(drop), drop);
    return pooled;
  }

  async start(script: string): Promise<HostSession> {
    for (let refusals = 1; ; refusals++) {
      const pooled =
        [...this.#pooled].find(({ sessions }) => sessions < this.#limit) ?? this.#add(this.#connectAgain());
      const sessionsBefore = pooled.sessions++;
      const connection = await pooled.connection;
      try {
        const session = await connection.start(this.#host, script);
        void session.closed.then(() => pooled.sessions--);
        return session;
      } catch (error) {
        if (!connection.isOpen) throw lostConnection(this.#host, connection, await connection.closed);
        if (refusals === MAX_REFUSALS) {
          throw new ProblemError({
            kind: 'ssh',
            code: 'sessions-refused',
            host: this.#host,
            message: `does not let this login run commands: ${messageOf(error)}.`,
          });
        }
        // This sshd allows fewer. The refused place stays taken, so that the next try goes elsewhere.
        this.#limit = Math.max(1, Math.min(this.#limit, sessionsBefore));
      }
    }
  }
}
