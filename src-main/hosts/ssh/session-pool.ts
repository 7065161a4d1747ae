import { messageOf, ProblemError } from '../../../src-shared/model/problem.ts';
import type { Connection } from './connection.ts';
import { beginSession, lostConnection, SESSION_COMMAND, type SshSession } from './session.ts';

/** sshd's default for MaxSessions. */
const SESSIONS_PER_CONNECTION = 10;
const MAX_REFUSALS = 3;

interface Pooled {
  connection: Promise<Connection>;
  sessions: number;
}

/** Spreads a host's sessions over as many connections as they need. */
export class SessionPool {
  readonly #host: string;
  readonly #connectAgain: () => Promise<Connection>;
  readonly #pooled = new Set<Pooled>();
  #limit = SESSIONS_PER_CONNECTION;

  constructor(host: string, first: Connection, connectAgain: () => Promise<Connection>) {
    this.#host = host;
    this.#connectAgain = connectAgain;
    this.#add(Promise.resolve(first));
  }

  #add(connection: Promise<Connection>): Pooled {
    const pooled = { connection, sessions: 0 };
    const drop = (): void => void this.#pooled.delete(pooled);
    this.#pooled.add(pooled);
    connection.then((open) => open.onClose(drop), drop);
    return pooled;
  }

  async start(script: string): Promise<SshSession> {
    for (let refusals = 1; ; refusals++) {
      const pooled =
        [...this.#pooled].find(({ sessions }) => sessions < this.#limit) ?? this.#add(this.#connectAgain());
      const sessionsBefore = pooled.sessions++;
      const connection = await pooled.connection;
      try {
        return await this.#exec(connection, script, () => pooled.sessions--);
      } catch (error) {
        if (!connection.isOpen) throw lostConnection(this.#host, await connection.closed);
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

  #exec(connection: Connection, script: string, onClosed: () => void): Promise<SshSession> {
    return new Promise((resolve, reject) => {
      connection.client.exec(SESSION_COMMAND, (error, channel) => {
        if (error) return reject(error);
        channel.once('close', onClosed);
        resolve(beginSession(this.#host, connection, channel, script));
      });
    });
  }
}
