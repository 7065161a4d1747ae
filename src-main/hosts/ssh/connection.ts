// One connection of the built-in SSH client: its handshake, and noticing when it dies.
import type { Duplex } from 'node:stream';
import ssh2, { type AnyAuthMethod, type Client, type ClientChannel, type ServerHostKeyAlgorithm } from 'ssh2';
import { deferred } from '../../../src-shared/common/waiting.ts';
import { messageOf } from '../../../src-shared/model/problem.ts';
import { HOST_ANSWER_MS } from '../../../src-shared/wire/grace.ts';
import {
  beginSession,
  type Channel,
  type HostConnection,
  type HostSession,
  SESSION_COMMAND,
  SESSIONS_PER_CONNECTION,
} from '../remote/host-session.ts';
import { Attempt } from './attempt.ts';
import { sshError, withWords } from './failures.ts';
import type { NewHostKey } from './host-keys.ts';
import { type Credentials, type Handshake, logIn, type Reply } from './log-in.ts';
import type { Route } from './route.ts';
import { SshAnswers } from './ssh-answers.ts';
import { openTransport } from './transport.ts';

const TICK_MS = 1000;
const PING_MS = 2000;
/** Uploads to many hosts over one slow link can keep a connection silent for this long. */
const PATIENT_SILENCE_S = 60;

function channelOf(stream: ClientChannel): Channel {
  const ended = deferred<Awaited<Channel['ended']>>();
  const closed = deferred();
  stream.on('error', () => {});
  stream.on('exit', (status: number | null, signal?: string) =>
    // sshd has names for only some signals.
    ended.resolve({ status, signal: signal?.includes('@') ? 'a signal' : (signal ?? null) }),
  );
  stream.on('close', () => {
    ended.resolve({ lost: 'the session ended without an exit status' });
    closed.resolve();
  });
  const { stderr } = stream;
  return {
    stdin: stream,
    stdout: stream,
    stderr,
    ended: ended.promise,
    closed: closed.promise,
    close: () => stream.close(),
  };
}

export class Connection implements HostConnection {
  readonly label = 'the SSH connection';
  readonly sessionLimit = SESSIONS_PER_CONNECTION;
  readonly client: Client;
  /** Resolves to why it ended. */
  readonly closed: Promise<string>;
  isOpen = true;
  readonly #transport: Duplex;
  readonly #listeners = new Set<(why: string) => void>();
  readonly #jump: Connection | undefined;
  #allowedSilenceS = PATIENT_SILENCE_S;
  #silentS = 0;
  #end: (why: string) => void = () => {};

  constructor(client: Client, transport: Duplex, jump: Connection | undefined) {
    this.client = client;
    this.#transport = transport;
    this.#jump = jump;
    // Ticks are counted, and not time, so that a pause of our own is not blamed on the host.
    const watchdog = setInterval(() => {
      if (++this.#silentS > this.#allowedSilenceS)
        this.#end(`nothing came from the host for ${this.#allowedSilenceS} s`);
    }, TICK_MS).unref();
    this.closed = new Promise((resolve) => {
      this.#end = (why) => {
        if (!this.isOpen) return;
        this.isOpen = false;
        clearInterval(watchdog);
        resolve(why);
        for (const listener of this.#listeners) listener(why);
        this.#transport.destroy();
      };
    });
    if (jump) this.onClose(jump.onClose(() => this.#end('the connection to its jump host ended')));
    transport.on('data', () => (this.#silentS = 0));
    client.on('error', (error) => this.#end(messageOf(error)));
    client.on('end', () => this.#end('the other end closed it'));
    client.on('close', () => this.#end('the other end closed it'));
  }

  /** Returns the way to unsubscribe. */
  onClose(listener: (why: string) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  start(host: string, script: string): Promise<HostSession> {
    return new Promise((resolve, reject) => {
      this.client.exec(SESSION_COMMAND, (error, stream) => {
        if (error) return reject(error);
        this.guard(stream);
        resolve(beginSession(host, this, channelOf(stream), script));
      });
    });
  }

  /** The library throws at any use of a channel whose connection has died, unless the channel counts as closed. */
  guard(channel: ClientChannel): void {
    const disarm = (): void => {
      (channel.outgoing as { state: string }).state = 'closed';
    };
    channel.once('close', this.onClose(disarm));
  }

  get answersPings(): boolean {
    return this.#silentS * TICK_MS < HOST_ANSWER_MS;
  }

  outlastSilence(): void {
    this.#allowedSilenceS = Number.POSITIVE_INFINITY;
    this.#jump?.outlastSilence();
  }

  closeIfSilent(): void {
    if (this.answersPings) return;
    this.close();
    this.#jump?.closeIfSilent();
  }

  close(): void {
    if (this.isOpen) this.client.end();
    this.#end('it was closed');
  }
}

/** The library's list of host key algorithms, with these first. */
function preferring(
  algorithms: ServerHostKeyAlgorithm[],
): Record<'remove' | 'prepend' | 'append', ServerHostKeyAlgorithm[]> {
  return { remove: algorithms, prepend: algorithms, append: [] };
}

/** Connects and logs in. A host key that needs the user's consent ends the attempt, and is returned. */
export async function openConnection(
  route: Route,
  jump: Connection | undefined,
  credentials: Credentials,
): Promise<Connection | { newKey: NewHostKey }> {
  const { hostKeys, prompter, signal } = credentials;
  const client = new ssh2.Client();
  const attempt = new Attempt(route, prompter, signal);
  const proxyAnswers = new SshAnswers(attempt, credentials);
  let transport: Duplex | undefined;
  let newKey: NewHostKey | undefined;
  let hasFailed = false;
  const fail = (error: unknown): void => attempt.fail(error);

  let onReply: (reply: Reply) => void = () => {};
  let send: (method: AnyAuthMethod) => void = () => {};
  const nextReply = (): Promise<Reply> => attempt.race(new Promise<Reply>((resolve) => (onReply = resolve)));
  const handshake: Handshake = {
    attempt,
    offer(method) {
      const reply = nextReply();
      if (!hasFailed) send(method);
      return reply;
    },
  };
  attempt.allowToConnect();
  client.once('handshake', () => {
    proxyAnswers.settle(true);
    attempt.allowToSignIn();
  });
  client.on('banner', (text) => attempt.hear(`${text}\n`));
  // An error from a key agent only means that the next key is tried.
  client.on('error', (error) => error.level === 'agent' || fail(error));
  client.on('close', () => fail(new Error('the host closed the connection during the login')));
  client.on('change password', () =>
    fail(
      sshError(
        route,
        'password-expired',
        `the password of ${route.user} has expired.`,
        'Log in with ssh to change it.',
      ),
    ),
  );
  client.on('ready', () => onReply('accepted'));

  try {
    const serverHostKey = preferring(hostKeys.knownAlgorithms(route));
    const opening = openTransport(attempt, jump, () => proxyAnswers.environment());
    opening.then(
      (late) => hasFailed && late.destroy(),
      () => {},
    );
    transport = await attempt.race(opening);
    const readyToLogIn = nextReply();
    client.connect({
      sock: transport,
      username: route.user,
      readyTimeout: 0,
      // Its pings give the watchdog something to hear. Its own verdict would count a busy link as dead.
      keepaliveInterval: PING_MS,
      keepaliveCountMax: Number.MAX_SAFE_INTEGER,
      algorithms: { serverHostKey },
      hostVerifier(key: Buffer): boolean {
        try {
          newKey = hostKeys.check(route, Buffer.from(key));
          return newKey === undefined;
        } catch (error) {
          fail(error);
          return false;
        }
      },
      authHandler(methods, partial, next) {
        send = next;
        onReply({ methods, partial });
      },
    });
    await readyToLogIn;
    await logIn(handshake, credentials);
    return new Connection(client, transport, jump);
  } catch (error) {
    hasFailed = true;
    transport?.destroy();
    proxyAnswers.settle(false);
    newKey ??= proxyAnswers.newKey;
    if (newKey) return { newKey };
    throw withWords(route, error, attempt.words);
  } finally {
    attempt.end();
  }
}
