import { setMaxListeners } from 'node:events';
import pLimit, { type LimitFunction } from 'p-limit';
import { entryOf } from '../../../src-shared/common/collections.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { type Problem, ProblemError, problemsOf } from '../../../src-shared/model/problem.ts';
import { isOutOfReach } from '../../../src-shared/model/problem-codes.ts';
import { throwIfInterrupted } from '../failures.ts';
import { ConnectedHost, type HostConnector } from '../remote/connected-host.ts';
import type { HostConnection } from '../remote/host-session.ts';
import { Askpass } from './askpass.ts';
import { ClientChoice, usesToken } from './client-choice.ts';
import { Connection, openConnection } from './connection.ts';
import { HostKeys, type NewHostKey } from './host-keys.ts';
import { Identities } from './identities.ts';
import type { Credentials } from './log-in.ts';
import { Passphrases, provenPassphrases } from './passphrases.ts';
import { Passwords } from './passwords.ts';
import { type Prompter, takingTurns } from './prompter.ts';
import type { Route, Router } from './route.ts';
import { jumpWithSsh, logInWithSsh, type SystemJump } from './system-login.ts';

const HANDSHAKES = 64;
/** sshd starts to drop connections at ten that have not logged in, and a proxy often leads through one. */
const HANDSHAKES_PER_SERVER = 6;

type Login<Result> = Promise<Result | { newKey: NewHostKey }>;
type SystemLogin<Result> = (route: Route, credentials: Credentials, hasMaster: boolean) => Login<Result>;

function serverKey(route: Route): string {
  return `${route.via ? serverKey(route.via) : route.proxyCommand} > ${route.user}@${route.hostname}:${route.port}`;
}

/** Connects to the hosts of one run. They share its jump hosts, its secrets and its questions to the user. */
export class Connector implements HostConnector {
  readonly #router: Router;
  readonly #choice: ClientChoice;
  readonly #credentials: Credentials;
  readonly #closing = new AbortController();
  readonly #limits = new Map<string, LimitFunction>();
  readonly #jumps = new Map<string, Promise<Connection | SystemJump>>();
  readonly #opened = new Set<HostConnection | SystemJump>();
  #loginsUnderWay = 0;

  /** `provenPasswords` may come from an earlier connector, so that logging in again needs nobody. */
  constructor(
    router: Router,
    userPrompter: Prompter,
    onWarning: (warning: Problem) => void,
    provenPasswords = new Map<string, string>(),
  ) {
    const { signal } = this.#closing;
    setMaxListeners(0, signal);
    const prompter = takingTurns(userPrompter);
    const hostKeys = new HostKeys(onWarning);
    const passphrases = new Passphrases(provenPassphrases(userPrompter), prompter, signal);
    this.#router = router;
    this.#choice = new ClientChoice(router.settings.client ?? 'auto', hostKeys);
    this.#credentials = {
      hostKeys,
      identities: new Identities(passphrases),
      passphrases,
      passwords: new Passwords(provenPasswords, prompter, signal),
      askpass: new Askpass(),
      prompter,
      signal,
    };
  }

  /** Call it for all hosts at once, so that the user is asked about their keys together. */
  async connect(entry: HostEntry): Promise<ConnectedHost> {
    const route = await this.#underWay(this.#router.routeTo(entry, this.#closing.signal)).catch((error: unknown) => {
      throw new ProblemError({ ...problemsOf(error)[0], host: entry.name });
    });
    const open = (): Promise<HostConnection> => this.#open(route, logInWithSsh, false);
    return new ConnectedHost(entry.name, await open(), open);
  }

  stopConnecting(): void {
    this.#closing.abort();
  }

  async close(): Promise<void> {
    this.stopConnecting();
    const opened = [...this.#opened].reverse();
    this.#opened.clear();
    const isJump = (one: HostConnection | SystemJump): boolean => 'commandTo' in one;
    await Promise.all(opened.filter((one) => !isJump(one)).map(async (connection) => connection.close()));
    for (const jump of opened.filter(isJump)) await jump.close();
    this.#credentials.askpass.close();
  }

  /** ssh cannot go through a connection of the built-in client's, though the reverse works. */
  #jumpHost(route: Route, isForSystem: boolean): Promise<Connection | SystemJump> {
    const key = `${isForSystem} ${serverKey(route)}`;
    return entryOf(this.#jumps, key, async () => {
      if (!isForSystem && (await this.#underWay(this.#choice.needsSystem(route)))) return this.#jumpHost(route, true);
      const jump = await this.#open(route, jumpWithSsh, isForSystem).catch((error: unknown) => {
        // The hosts behind it share this failure, but a later login tries it afresh.
        if (isOutOfReach(problemsOf(error)[0])) setTimeout(() => this.#jumps.delete(key), 1000).unref();
        throw error;
      });
      if (jump instanceof Connection) void jump.closed.then(() => this.#jumps.delete(key));
      return jump;
    });
  }

  async #open<Result extends HostConnection | SystemJump>(
    route: Route,
    withSsh: SystemLogin<Result>,
    mustBeSystem: boolean,
  ): Promise<Connection | Result> {
    const { signal, hostKeys, passwords } = this.#credentials;
    let isSystem = mustBeSystem || (await this.#underWay(this.#choice.needsSystem(route)));
    for (;;) {
      try {
        const outcome = await this.#logIn(route, isSystem ? withSsh : undefined);
        if (!('newKey' in outcome)) return this.#keep(outcome);
        // The connection is not kept meanwhile, because sshd would not wait for a person.
        await hostKeys.consent(route, outcome.newKey);
      } catch (error) {
        throwIfInterrupted(signal);
        const [problem] = problemsOf(error);
        if (problem.host !== route.label) throw error;
        if (problem.code === 'password-refused' && (await passwords.hasAnother(route))) continue;
        if (isSystem || !(await this.#choice.mayDoBetter(route, problem))) throw error;
        isSystem = true;
      }
    }
  }

  #keep<Result extends HostConnection | SystemJump>(opened: Result): Result {
    this.#opened.add(opened);
    if ('closed' in opened) void opened.closed.then(() => this.#opened.delete(opened));
    return opened;
  }

  async #logIn<Result>(route: Route, withSsh: SystemLogin<Result> | undefined): Login<Connection | Result> {
    const credentials = this.#credentials;
    const hasMaster = withSsh !== undefined && (await this.#underWay(this.#choice.hasMaster(route)));
    const jump = route.via && !hasMaster ? await this.#jumpHost(route.via, withSsh !== undefined) : undefined;
    const way = jump && 'commandTo' in jump ? { ...route, proxyCommand: jump.commandTo(route) } : route;
    // Hosts' commands differ in their arguments, so a proxy is known by its program.
    const proxy = way.proxyCommand?.split(/\s/)[0];
    const limits: [string, number][] = [
      ['all', HANDSHAKES],
      [serverKey(route), HANDSHAKES_PER_SERVER],
    ];
    if (proxy && !hasMaster) limits.push([`proxy ${proxy}`, HANDSHAKES_PER_SERVER]);
    if (withSsh && !hasMaster && usesToken(route)) limits.push(['token', 1]);
    const inTurn = async (): Login<Connection | Result> => {
      const [key, most] = limits.pop() ?? [];
      if (key && most) return entryOf(this.#limits, key, () => pLimit(most))(inTurn);
      throwIfInterrupted(credentials.signal);
      if (withSsh) return withSsh(way, credentials, hasMaster);
      return openConnection(way, jump instanceof Connection ? jump : undefined, credentials);
    };
    return this.#underWay(inTurn());
  }

  /** The user is asked about new host keys once no login is under way that could add another. */
  async #underWay<Result>(step: Promise<Result>): Promise<Result> {
    const { hostKeys, prompter, signal } = this.#credentials;
    this.#loginsUnderWay++;
    try {
      return await step;
    } finally {
      this.#loginsUnderWay--;
      // Deferred, so that this host has joined the waiting or taken its next step, or the hosts behind it have begun.
      setImmediate(() => this.#loginsUnderWay === 0 && void hostKeys.askForConsent(prompter, signal));
    }
  }
}
