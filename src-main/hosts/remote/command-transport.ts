// Reaching a host through a program that runs a command there and lends it its streams: `ssh`, or `kubectl exec`.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { PassThrough } from 'node:stream';
import { deferred, settlesWithin } from '../../../src-shared/common/waiting.ts';
import { describeExit, type Exit } from '../launching.ts';
import { beginSession, type Channel, type HostConnection, type HostSession } from './host-session.ts';

const END = '--verbslab-end--';
const TICK_MS = 1000;
const ANSWERS_WITHIN_TICKS = 3;
/** A proxy can hold the program's standard error open after it has gone. */
const LAST_WORDS_MS = 300;
const LEAVE_MS = 1000;
const KEPT_CHARACTERS = 2000;
const PULSE_SCRIPT = 'while read -r _; do echo; done';

/** By Linux's numbers, whatever this computer runs. */
const SIGNALS = 'HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM'.split(' ');

/** A running program that stands for one command on the host. */
export class Client {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves once it is gone and its last words are in. */
  readonly gone: Promise<Exit>;
  /** The end of its standard error. */
  said = '';

  constructor(
    readonly program: string,
    args: readonly string[],
    env: NodeJS.ProcessEnv = {},
  ) {
    // In a session of its own, so that neither Ctrl-C nor a closing terminal reaches it before the results are in.
    const detached = process.platform !== 'win32';
    const child = spawn(program, args, { env: { ...process.env, ...env }, detached, windowsHide: true });
    this.child = child;
    child.stdin.on('error', () => {});
    child.stderr.on('data', (chunk: Buffer) => (this.said = (this.said + chunk.toString()).slice(-KEPT_CHARACTERS)));
    const drained = new Promise((resolve) => child.stderr.once('close', resolve));
    this.gone = new Promise((resolve) => {
      child.on('error', ({ message }) => {
        this.said = `${program} could not be started: ${message}`;
        resolve({ status: 127, signal: null });
      });
      child.on('exit', (status, signal) => {
        void settlesWithin(drained, LAST_WORDS_MS).then(() =>
          setImmediate(() => {
            child.stderr.destroy();
            resolve({ status, signal });
          }),
        );
      });
    });
  }

  /** The end of its input lets it tell the host. One that cannot, as on a silent network, is killed. */
  async stop(): Promise<void> {
    this.child.stdin.end();
    if (!(await settlesWithin(this.gone, LEAVE_MS))) this.kill();
  }

  /** With the proxies that it has started. */
  kill(): void {
    const { pid, exitCode, signalCode } = this.child;
    if (pid === undefined || exitCode !== null || signalCode !== null) return;
    if (process.platform === 'win32') this.child.kill();
    else process.kill(-pid, 'SIGKILL');
  }
}

/**
 * The program's own status cannot tell a failed command from a lost connection, and ssh's hides the signal. So the
 * shell on the host outlives the script, and says how it ended.
 */
function reportingItsEnd(script: string): string {
  return `exec 4>&2 2>/dev/null; trap : TERM
(exec 2>&4 4>&-
${script}
)
echo "${END}$?" >&4`;
}

function exitOf(status: number): Exit {
  const signal = SIGNALS[status - 129];
  return signal ? { status: null, signal: `SIG${signal}` } : { status, signal: null };
}

/** Where END begins in the bytes, or may be about to. */
function endOfText(bytes: Buffer): number {
  const found = bytes.indexOf(END);
  if (found >= 0) return found;
  let start = Math.max(0, bytes.length - END.length);
  while (!END.startsWith(bytes.toString('latin1', start))) start++;
  return start;
}

function channelOf(client: Client, whyLost: () => Promise<string>): Channel {
  const { stdin, stdout } = client.child;
  const stderr = new PassThrough();
  const ended = deferred<Exit | { lost: string }>();
  let held = Buffer.alloc(0);
  let hasEnded = false;
  client.child.stderr.on('data', (chunk: Buffer) => {
    if (hasEnded) return;
    held = Buffer.concat([held, chunk]);
    const cut = endOfText(held);
    stderr.write(held.subarray(0, cut));
    held = held.subarray(cut);
    const status = /^(\d+)\n/.exec(held.toString('latin1', END.length))?.[1];
    if (status === undefined) return;
    hasEnded = true;
    stderr.end();
    ended.resolve(exitOf(Number(status)));
  });
  const closed = client.gone.then(async (exit) => {
    if (hasEnded) return;
    stderr.end(held);
    // With no complaint of the program's, something on the host ran in place of our command.
    ended.resolve(exit.status === 0 ? exit : { lost: await whyLost() });
  });
  return { stdin, stdout, stderr, ended: ended.promise, closed, close: () => void client.stop() };
}

async function howItEnded(client: Client, isQuoted: boolean): Promise<string> {
  const how = `${client.program} ${describeExit(await client.gone).slice(0, -1)}`;
  const lastLine = client.said.trim().split('\n').at(-1)?.trim();
  return isQuoted && lastLine ? `${how}, saying "${lastLine}"` : how;
}

export interface CommandRoute {
  /** For messages: "the SSH connection". */
  label: string;
  /** How many sessions may run beside the first command. */
  sessionLimit: number;
  /** Starts the program again, for SESSION_COMMAND. */
  another(): Client;
}

/** A host that a first command has reached. That command stays, to answer pings, and each session is one more. */
export class CommandConnection implements HostConnection {
  readonly label: string;
  readonly sessionLimit: number;
  readonly closed: Promise<string>;
  /** Rejects if the first command ends before it has reached the host. */
  readonly opened: Promise<unknown>;
  isOpen = true;
  readonly #route: CommandRoute;
  readonly #first: Client;
  readonly #ending = deferred<string>();
  readonly #listeners = new Set<(why: string) => void>();
  #silentTicks = 0;

  constructor(host: string, first: Client, route: CommandRoute) {
    this.label = route.label;
    this.sessionLimit = route.sessionLimit;
    this.closed = this.#ending.promise;
    this.#route = route;
    this.#first = first;
    const why = (): Promise<string> => howItEnded(first, true);
    const pulse = beginSession(host, this, channelOf(first, why), PULSE_SCRIPT, reportingItsEnd);
    pulse.stdout.on('data', () => (this.#silentTicks = 0));
    pulse.stderr.resume();
    this.opened = pulse.begun.then(() => {
      // A banner is not why a connection ends.
      first.said = '';
      const pings = setInterval(() => {
        // One at a time, so that none pile up during a long silence.
        if (this.#silentTicks++ === 0) pulse.stdin.write('\n');
      }, TICK_MS).unref();
      void this.closed.then(() => clearInterval(pings));
    });
    this.opened.catch(() => {});
    void Promise.allSettled([this.opened, pulse.ended]).then(async () => this.#end(await why()));
  }

  get answersPings(): boolean {
    return this.#silentTicks <= ANSWERS_WITHIN_TICKS;
  }

  closeIfSilent(): void {
    if (!this.answersPings) void this.close();
  }

  onClose(listener: (why: string) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  async start(host: string, script: string): Promise<HostSession> {
    if (!this.isOpen) throw new Error('it is closed');
    const client = this.#route.another();
    let hasBegun = false;
    // The first command knows best why all were cut off. Once a script has begun, the last words may be its own.
    const whyLost = async (): Promise<string> =>
      (await settlesWithin(this.closed, LAST_WORDS_MS)) ? this.closed : howItEnded(client, !hasBegun);
    const session = beginSession(host, this, channelOf(client, whyLost), script, reportingItsEnd);
    session.begun.then(
      () => (hasBegun = true),
      () => {},
    );
    return session;
  }

  async close(): Promise<void> {
    this.#end('it was closed');
    await this.#first.stop();
  }

  #end(why: string): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.#ending.resolve(why);
    for (const listener of this.#listeners) listener(why);
  }
}
