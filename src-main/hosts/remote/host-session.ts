// One script running on a host, whatever the login shell is and whatever it prints.
import { PassThrough, type Readable, type Writable } from 'node:stream';
import { deferred } from '../../../src-shared/common/waiting.ts';
import { ProblemError } from '../../../src-shared/model/problem.ts';
import type { Exit } from '../launching.ts';

/**
 * All that the login shell sees, and it means the same in sh, csh and fish. The script follows on standard input
 * as one line, so nothing in it needs quoting for that shell or shows in the host's list of processes.
 */
export const SESSION_SHELL = ['sh', '-c', 'IFS= read -r script && eval "$(printf %b "$script")"'] as const;
export const SESSION_COMMAND = `exec sh -c '${SESSION_SHELL[2]}'`;

/** sshd's default for MaxSessions. */
export const SESSIONS_PER_CONNECTION = 10;

const BEGIN = '\n--verbslab-begin--';
const MAX_NOISE_BYTES = 4096;

/** Sets $started to when process $pid started, which tells it from a later one with the same number. */
export const START_TIME_OF_PID =
  'started=; { read -r stat <"/proc/$pid/stat"; } 2>/dev/null && set -- ${stat##*) } && started=${20}';

const PREAMBLE = `pid=$$; ${START_TIME_OF_PID}; set --
printf '%s\\n' '${BEGIN}' >&2
printf '%s\\n' '${BEGIN}'"$pid,$started,$SSH_CONNECTION"
`;

/** One word for sh, whatever it holds. */
export function shellWord(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

function asOneLine(script: string): string {
  const bytes = Buffer.from(script).toString('latin1');
  return `${bytes.replace(/[^ -[\]-~]/g, (byte) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}\n`;
}

/** A way to a host: a connection of the built-in SSH client, or a program that runs commands there. */
export interface HostConnection {
  /** For messages: "the SSH connection". */
  readonly label: string;
  readonly sessionLimit: number;
  readonly isOpen: boolean;
  /** Resolves to why it ended. */
  readonly closed: Promise<string>;
  readonly answersPings: boolean;
  /** From now on no silence ends it. The leader decides how long an agent's host is waited for. */
  outlastSilence?(): void;
  /** So that the next login does not wait on it. */
  closeIfSilent(): void;
  /** Returns the way to unsubscribe. */
  onClose(listener: (why: string) => void): () => void;
  /** Rejects if the host allows no further session. */
  start(host: string, script: string): Promise<HostSession>;
  close(): void | Promise<void>;
}

/** One SESSION_COMMAND on a connection. */
export interface Channel {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  ended: Promise<Exit | { lost: string }>;
  /** Resolves once all of its output has come. */
  closed: Promise<void>;
  close(): void;
}

export interface HostSession {
  connection: HostConnection;
  stdin: Writable;
  /** Both must be read, or the script stalls. */
  stdout: Readable;
  stderr: Readable;
  /** `lost` says why the connection ended first. */
  ended: Promise<Exit | { lost: string }>;
  /** Resolves once its place on the connection is free. */
  closed: Promise<void>;
  /** Resolves once the login scripts are done and ours has begun. */
  begun: Promise<Beginning>;
  /** Lets go of the channel. That does not end the process. */
  abandon(): void;
}

export interface Beginning {
  /** sshd makes it the leader of a process group. */
  pid: number;
  startTime: string;
  /** The host's own address on this connection. */
  address: string | undefined;
}

/** Passes on what follows the line that begins with BEGIN, and gives the rest of that line to `onBegin`. */
function afterNoise(
  source: Readable,
  onBegin: (rest: string) => void,
): { output: PassThrough; noise(): string; stop(): void } {
  const output = new PassThrough();
  let held = Buffer.alloc(0);
  const look = (chunk: Buffer): void => {
    held = Buffer.concat([held, chunk]);
    const start = held.indexOf(BEGIN);
    const end = start < 0 ? -1 : held.indexOf('\n', start + 1);
    if (end < 0) {
      held = held.subarray(-MAX_NOISE_BYTES);
      return;
    }
    source.off('data', look);
    output.write(held.subarray(end + 1));
    source.pipe(output, { end: false });
    onBegin(held.toString('utf8', start + BEGIN.length, end));
  };
  source.on('data', look).on('end', () => output.end());
  const stop = (): void => {
    source.off('data', look).unpipe(output).resume();
    output.end();
  };
  return { output, noise: () => held.toString(), stop };
}

export function lostConnection(host: string, { label }: HostConnection, why: string): ProblemError {
  return new ProblemError({
    kind: 'lost',
    code: 'ssh-connection-lost',
    host,
    message: `${label} was lost: ${why}.`,
    remedy: 'Check the host and the network to it.',
  });
}

/** Call it as soon as the channel opens, so that none of its events is missed. */
export function beginSession(
  host: string,
  connection: HostConnection,
  channel: Channel,
  script: string,
  wrap = (own: string): string => own,
): HostSession {
  const begun = deferred<Beginning>();
  const stdout = afterNoise(channel.stdout, (rest) => {
    const [pid, startTime = '', addresses = ''] = rest.split(',');
    begun.resolve({ pid: Number(pid), startTime, address: addresses.split(' ')[2] });
  });
  const stderr = afterNoise(channel.stderr, () => {});
  const abandon = (): void => {
    stdout.stop();
    stderr.stop();
    channel.close();
  };
  channel.stdin.write(asOneLine(PREAMBLE + wrap(script)));

  const closed = deferred();
  const ended = new Promise<Exit | { lost: string }>((resolve) => {
    const lose = (why: string): void => {
      resolve({ lost: why });
      abandon();
      closed.resolve();
    };
    const unsubscribe = connection.onClose(lose);
    void channel.ended.then((ending) => ('lost' in ending ? lose(ending.lost) : resolve(ending)));
    void channel.closed.then(() => {
      unsubscribe();
      closed.resolve();
    });
  });
  void Promise.all([ended, closed.promise]).then(([ending]) => {
    if ('lost' in ending) return begun.reject(lostConnection(host, connection, ending.lost));
    const said = `${stdout.noise()} ${stderr.noise()}`.trim().slice(-400);
    const message = `the login ended before it ran our command${said ? `, saying "${said}"` : ''}.`;
    begun.reject(
      new ProblemError({
        kind: 'ssh',
        code: 'no-shell',
        host,
        message,
        remedy: 'Check that `ssh HOST sh -c true` works.',
      }),
    );
  });
  return {
    connection,
    stdin: channel.stdin,
    stdout: stdout.output,
    stderr: stderr.output,
    ended,
    closed: closed.promise,
    begun: begun.promise,
    abandon,
  };
}
