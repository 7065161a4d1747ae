// A ProxyCommand as the byte stream of the built-in client.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { Duplex } from 'node:stream';
import { quoted } from '../failures.ts';
import type { Attempt } from './attempt.ts';
import { sshError } from './failures.ts';

/** A proxy that wants a terminal, and has none, gives up at once. */
const GIVES_UP_MS = 3000;
const isWindows = process.platform === 'win32';

/**
 * It starts in a session of its own, so that neither Ctrl-C nor a closing terminal reaches it before the results are
 * in. If it gives up there, it gets our terminal to ask at, with those signals ignored.
 */
export function throughCommand(attempt: Attempt, command: string, env: NodeJS.ProcessEnv): Duplex {
  let child: ChildProcessWithoutNullStreams;
  let isDetached = !isWindows;
  /** What was sent before its first answer, for a second start. */
  let unanswered: Buffer[] | undefined = isDetached && process.stdin.isTTY ? [] : undefined;
  const stream = new Duplex({
    read: () => void child.stdout.resume(),
    write(chunk: Buffer, _encoding, done) {
      unanswered?.push(chunk);
      child.stdin.write(chunk, () => done());
    },
    final: (done) => void child.stdin.end(done),
    destroy(error, done) {
      // On Windows only the shell is killed, and the command leaves because its input ends.
      child.stdin.destroy();
      const isSigningIn = !attempt.signal.aborted && child.exitCode === null && child.signalCode === null;
      if (isSigningIn && child.pid && isDetached) process.kill(-child.pid);
      else child.kill();
      done(error);
    },
  });

  function start(line: string): void {
    const startedMs = performance.now();
    child = spawn(line, { shell: true, windowsHide: true, detached: isDetached, env: { ...process.env, ...env } });
    let complaint = '';
    child.stdin.on('error', () => {});
    child.stdout.on('data', (chunk: Buffer) => {
      unanswered = undefined;
      if (!stream.push(chunk)) child.stdout.pause();
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      complaint = (complaint + text).slice(-1000);
      attempt.hear(text);
    });
    child.on('error', (error) => stream.destroy(error));
    child.on('close', () => {
      if (unanswered && !stream.destroyed && performance.now() - startedMs < GIVES_UP_MS) {
        const sent = Buffer.concat(unanswered);
        [unanswered, isDetached] = [undefined, false];
        attempt.forgetWords();
        start(`trap '' INT HUP; ${line}`);
        child.stdin.write(sent);
        return;
      }
      const { via } = attempt.route;
      const ending = via ? `the way through the ${via.label} closed.` : 'its ProxyCommand ended.';
      stream.destroy(sshError(attempt.route, 'proxy-command-ended', `${ending} ${quoted(complaint)}`.trim()));
    });
  }

  start(isWindows ? command : `exec ${command}`);
  return stream;
}
