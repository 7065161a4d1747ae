// One script running on a host, whatever the login shell is and whatever it prints.
import { PassThrough, type Readable, type Writable } from 'node:stream';
import type { ClientChannel } from 'ssh2';
import { deferred } from '../../../src-shared/common/waiting.ts';
import { ProblemError } from '../../../src-shared/model/problem.ts';
import type { Exit } from '../launching.ts';
import type { Connection } from './connection.ts';

/**
 * All that the login shell sees, and it means the same in sh, csh and fish. The script follows on standard input
 * as one line, so nothing in it needs quoting for that shell or shows in the host's list of processes.
 */
export const SESSION_COMMAND = `exec sh -c 'IFS= read -r script && eval "$(printf %b "$script")"'`;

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

export interface SshSession {
  connection: Connection;
  stdin: Writable;
  /** Both must be read, or the script stalls. */
  stdout: Readable;
  stderr: Readable;
  /** `lost` says why the connection ended first. */
  ended: Promise<Exit | { lost: string }>;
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

export function lostConnection(host: string, why: string): ProblemError {
  return new ProblemError({
    kind: 'lost',
    code: 'ssh-connection-lost',
    host,
    message: `the SSH connection was lost: ${why}.`,
    remedy: 'Check the host and the network to it.',
  });
}

/** Call it as soon as the channel opens, so that none of its events is missed. */
export function beginSession(host: string, connection: Connection, channel: ClientChannel, script: string): SshSession {
  const begun = deferred<Beginning>();
  const stdout = afterNoise(channel, (rest) => {
    const [pid, startTime = '', addresses = ''] = rest.split(',');
    begun.resolve({ pid: Number(pid), startTime, address: addresses.split(' ')[2] });
  });
  const stderr = afterNoise(channel.stderr, () => {});
  const abandon = (): void => {
    stdout.stop();
    stderr.stop();
    channel.close();
  };
  connection.guard(channel);
  channel.on('error', () => {});
  channel.write(asOneLine(PREAMBLE + script));

  let hasExited = false;
  const closed = deferred();
  const ended = new Promise<Exit | { lost: string }>((resolve) => {
    const lose = (why: string): void => {
      resolve({ lost: why });
      abandon();
      closed.resolve();
    };
    const unsubscribe = connection.onClose(lose);
    channel.on('exit', (status: number | null, signal?: string) => {
      hasExited = true;
      // sshd has names for only some signals.
      resolve({ status, signal: signal?.includes('@') ? 'a signal' : (signal ?? null) });
    });
    channel.on('close', () => {
      unsubscribe();
      if (hasExited) closed.resolve();
      else lose('the session ended without an exit status');
    });
  });
  void Promise.all([ended, closed.promise]).then(([ending]) => {
    if ('lost' in ending) return begun.reject(lostConnection(host, ending.lost));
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
    stdin: channel,
    stdout: stdout.output,
    stderr: stderr.output,
    ended,
    begun: begun.promise,
    abandon,
  };
}
