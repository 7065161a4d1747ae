import { randomBytes } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { rm, stat } from 'node:fs/promises';
import { PassThrough, type Readable, type Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { deferred, settlesWithin } from '../../../src-shared/common/waiting.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError, messageOf, ProblemError } from '../../../src-shared/model/problem.ts';
import { modeOnHost, moveIntoPlace } from '../../storage/platform.ts';
import { throwIfInterrupted } from '../failures.ts';
import { describeExit, type Exit } from '../launching.ts';
import { type HostConnection, type HostSession, lostConnection, START_TIME_OF_PID, shellWord } from './host-session.ts';
import { SessionPool } from './session-pool.ts';

const MAX_KEPT_OUTPUT_BYTES = 1024 * 1024;
const TIDY_TIMEOUT_MS = 2000;
const KILL_TIMEOUT_MS = 4000;

/**
 * sshd lets a command live on when its connection is gone. So a watcher takes over the session's input, which ends
 * with the command or with the connection, and in the second case ends the command's process group.
 */
const TIED_TO_CONNECTION = `exec 3<&0 </dev/null
(trap '' TERM; read -r _ <&3; kill -0 $$ && kill -TERM -$$ && sleep 1 && kill -KILL -$$) >/dev/null 2>&1 &
exec 3<&-
`;

export interface Limits {
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface ScriptOptions extends Limits {
  /** For the message if it takes too long: "uploading the agent". */
  doing: string;
  /** Its standard input, which is otherwise empty. */
  input?: Readable;
  /** Takes its standard output, which is then not in the result. */
  output?: Writable;
}

export interface RunOptions extends Limits, Pick<ScriptOptions, 'input' | 'output'> {
  env?: Readonly<Record<string, string>>;
  cwd?: string;
}

/** Of each stream, the last mebibyte is kept. */
export interface CommandOutcome extends Exit {
  stdout: string;
  stderr: string;
}

/** A path for sh. It is taken from the home folder if it is relative or begins with `~/`. */
export function remotePath(path: string): string {
  return path.startsWith('/') ? shellWord(path) : `"$HOME"/${shellWord(path.replace(/^~($|\/)/, ''))}`;
}

export async function tailOf(stream: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  let keptBytes = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    keptBytes += chunk.length;
    chunks.push(chunk);
    while (keptBytes - (chunks[0]?.length ?? 0) >= MAX_KEPT_OUTPUT_BYTES) keptBytes -= chunks.shift()?.length ?? 0;
  }
  return Buffer.concat(chunks).subarray(-MAX_KEPT_OUTPUT_BYTES).toString();
}

/** The last thing that a failed command said, or else how it ended. */
export function complaintOf(outcome: CommandOutcome): string {
  return (
    (outcome.stderr.trim() || outcome.stdout.trim()).split('\n').slice(-6).join('\n').slice(-1000) ||
    `it ${describeExit(outcome)}`
  );
}

/** Waits for `work`, but rejects when the time is up or the signal aborts. */
export async function within<Result>(
  host: string,
  { timeoutMs, signal, doing }: Limits & { doing: string },
  work: Promise<Result>,
): Promise<Result> {
  const interrupted = deferred();
  const giveUp = (): void => interrupted.resolve();
  signal?.addEventListener('abort', giveUp);
  try {
    const isSettled = await settlesWithin(Promise.race([work, interrupted.promise]), signal?.aborted ? 0 : timeoutMs);
    if (isSettled && !signal?.aborted) return await work;
    throwIfInterrupted(signal);
    throw new ProblemError({
      kind: 'timeout',
      code: 'remote-step-timeout',
      host,
      message: `${doing} took more than ${timeoutMs / 1000} s.`,
    });
  } finally {
    signal?.removeEventListener('abort', giveUp);
  }
}

/** Reaches the hosts of one launch, over SSH or in pods. */
export interface HostConnector {
  connect(entry: HostEntry): Promise<ConnectedHost>;
  /** Ends every handshake and question. Open connections stay, so that what runs on them can be stopped. */
  stopConnecting(): void;
  /** Never rejects. */
  close(): Promise<void>;
}

/** A host that is logged in to. It needs only sh and the basic tools there: no SFTP and no forwarding. */
export class ConnectedHost {
  readonly name: string;
  readonly #pool: SessionPool;

  /** `address` is its own, for a transport whose sessions cannot tell. */
  constructor(
    name: string,
    first: HostConnection,
    connectAgain: () => Promise<HostConnection>,
    readonly address?: string,
  ) {
    this.name = name;
    this.#pool = new SessionPool(name, first, connectAgain);
  }

  /** Starts a script for sh, and leaves its streams and its end to the caller. */
  start(script: string): Promise<HostSession> {
    return this.#pool.start(script);
  }

  /** Kills a session's process and its children, even if they are frozen. Never rejects. */
  async kill(session: HostSession): Promise<void> {
    await this.#signal(session, 'KILL', KILL_TIMEOUT_MS);
  }

  async #signal(session: HostSession, name: 'TERM' | 'KILL', timeoutMs: number): Promise<void> {
    const signalling = async (): Promise<void> => {
      const { pid, startTime } = await session.begun;
      // No process, but a group of that number, means that ours left children: the number is not given out again.
      const sender = await this.start(`pid=${pid}; ${START_TIME_OF_PID}
        case $started in ${shellWord(startTime)} | '') kill -${name} -$pid || [ -z "$started" ] || kill -${name} $pid ;; esac`);
      await Promise.all([tailOf(sender.stdout), tailOf(sender.stderr), sender.ended, session.ended]);
    };
    if (session.connection.isOpen) await settlesWithin(signalling(), timeoutMs);
  }

  /** Gives it a moment to tidy up first. */
  async #stop(session: HostSession): Promise<void> {
    await this.#signal(session, 'TERM', TIDY_TIMEOUT_MS);
    await this.kill(session);
    session.abandon();
  }

  /** Runs a script for sh to its end. One that is interrupted or takes too long is killed, and this rejects. */
  async runScript(script: string, options: ScriptOptions): Promise<CommandOutcome> {
    const { input, output } = options;
    throwIfInterrupted(options.signal);
    const starting = this.start(script);
    const streamFailure = Promise.all([input, output].flatMap((stream) => (stream ? [finished(stream)] : []))).then(
      () => new Promise<never>(() => {}),
    );
    const complete = async (): Promise<CommandOutcome> => {
      const session = await starting;
      if (input) input.pipe(session.stdin);
      else session.stdin.end();
      const stdout = output ? finished(session.stdout.pipe(output)).then(() => '') : tailOf(session.stdout);
      const [, ending, ...texts] = await Promise.all([session.begun, session.ended, stdout, tailOf(session.stderr)]);
      if ('lost' in ending) throw lostConnection(this.name, session.connection, ending.lost);
      return { ...ending, stdout: texts[0], stderr: texts[1] };
    };
    try {
      return await within(this.name, options, Promise.race([complete(), streamFailure]));
    } catch (error) {
      await settlesWithin(
        starting.then((session) => this.#stop(session)),
        TIDY_TIMEOUT_MS + KILL_TIMEOUT_MS,
      );
      if (error instanceof ProblemError) throw error;
      throw new ProblemError({
        kind: 'resources',
        code: 'local-file-failed',
        host: this.name,
        message: `${options.doing} failed: ${messageOf(error)}.`,
      });
    } finally {
      input?.destroy();
    }
  }

  /** Runs a program with exactly these arguments. No shell reads them, and a status other than 0 is no error. */
  async run(argv: readonly [string, ...string[]], { env = {}, cwd, ...options }: RunOptions): Promise<CommandOutcome> {
    const badName = Object.keys(env).find((name) => !/^[A-Za-z_]\w*$/.test(name));
    if (badName !== undefined) throw inputError(`${JSON.stringify(badName)} cannot name an environment variable.`);
    if ([...argv, ...Object.values(env)].some((word) => word.includes('\0')))
      throw inputError('A command cannot hold a NUL character.');
    const steps = [
      ...(cwd === undefined ? [] : [`cd ${remotePath(cwd)}`]),
      ...Object.entries(env).map(([name, value]) => `export ${name}=${shellWord(value)}`),
      `exec ${argv.map(shellWord).join(' ')}`,
    ];
    const script = (options.input ? '' : TIED_TO_CONNECTION) + steps.join(' && ');
    return this.runScript(script, { ...options, input: options.input ?? new PassThrough(), doing: argv[0] });
  }

  /** Copies a file to the host, making its folder. It appears whole or not at all, with the same permissions. */
  async upload(from: string, to: string, limits: Limits): Promise<void> {
    const file = await stat(from).catch(() => undefined);
    if (!file?.isFile()) throw inputError(`${from} is not a file.`);
    const script = `to=${remotePath(to)}; part=$to.${randomBytes(6).toString('hex')}.part
      trap 'rm -f "$part"' EXIT; trap 'exit 1' HUP PIPE TERM
      [ ! -d "$to" ] || { echo "$to is a folder" >&2; exit 1; }
      mkdir -p "\${to%/*}/" && umask 077 && cat >"$part" && [ "$(wc -c <"$part")" -eq ${file.size} ] &&
      chmod ${modeOnHost(file.mode).toString(8)} "$part" && mv -f "$part" "$to"`;
    await this.#copy(script, { ...limits, doing: `sending ${from}`, input: createReadStream(from) });
  }

  /** Copies a file from the host into a folder that exists. It appears whole or not at all. */
  async download(from: string, to: string, limits: Limits): Promise<void> {
    const part = `${to}.${randomBytes(6).toString('hex')}.part`;
    try {
      await this.#copy(`exec cat ${remotePath(from)}`, {
        ...limits,
        doing: `fetching ${from}`,
        output: createWriteStream(part),
      });
      await moveIntoPlace(part, to);
    } finally {
      await rm(part, { force: true });
    }
  }

  async #copy(script: string, options: ScriptOptions): Promise<void> {
    const outcome = await this.runScript(script, options);
    if (outcome.status === 0) return;
    throw new ProblemError({
      kind: 'deploy',
      code: 'copy-failed',
      host: this.name,
      message: `${options.doing} failed: ${complaintOf(outcome)}`,
    });
  }
}
