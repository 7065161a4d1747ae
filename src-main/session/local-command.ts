// Runs a program on this computer, as ConnectedHost.run does on another.
import { spawn, spawnSync } from 'node:child_process';
import type { Writable } from 'node:stream';
import { settlesWithin } from '../../src-shared/common/waiting.ts';
import { inputError, messageOf, ProblemError } from '../../src-shared/model/problem.ts';
import { throwIfInterrupted } from '../hosts/failures.ts';
import type { Exit } from '../hosts/launching.ts';
import { type CommandOutcome, type RunOptions, tailOf, within } from '../hosts/remote/connected-host.ts';
import { codeOf } from '../storage/files.ts';

export const LOCAL_HOST = 'localhost';
const TIDY_UP_MS = 1000;

export interface LocalOptions extends Omit<RunOptions, 'input' | 'output'> {
  input?: string;
  /** Gets its standard output as it comes, which is all that is left of it if it is stopped. */
  onOutput?: (text: string) => void;
}

/** Reads a process group's number, and ends that group if its input ends without another line. */
const GUARD = 'read -r group && ! read -r _ && kill -TERM "-$group" && sleep 1 && kill -KILL "-$group"';

/** A command in a group of its own would otherwise outlive a leader that is killed, and its time limit too. */
function startGuard(): Writable {
  const guard = spawn('/bin/sh', ['-c', GUARD], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  guard.on('error', () => {});
  return guard.stdin.on('error', () => {});
}

/** One that is interrupted or takes too long is killed with its children, and this rejects. */
export async function runLocally(
  [program, ...args]: readonly [string, ...string[]],
  { env, cwd, input, onOutput, ...limits }: LocalOptions,
): Promise<CommandOutcome> {
  throwIfInterrupted(limits.signal);
  if (process.platform === 'win32' && /\.(bat|cmd|ps1|sh)$/i.test(program)) {
    const message = `${program} could not be started: on Windows a script needs its interpreter.`;
    throw new ProblemError({
      kind: 'input',
      code: 'command-not-started',
      host: LOCAL_HOST,
      message,
      remedy: 'Begin args with it, as in ["cmd", "/c", ...].',
    });
  }
  if ([program, ...args, ...Object.values(env ?? {})].some((word) => word.includes('\0')))
    throw inputError('A command cannot hold a NUL character.');
  // In a process group of its own, so that Ctrl-C does not cut a tear-down short.
  const detached = process.platform !== 'win32';
  const guard = detached ? startGuard() : undefined;
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, detached, windowsHide: true });
  if (child.pid !== undefined) guard?.write(`${child.pid}\n`);
  child.stdin.on('error', () => {}).end(input);
  const ended = new Promise<Exit>((resolve, reject) => {
    child.on('exit', (status, signal) => resolve({ status, signal }));
    child.on('error', (error) => {
      const why = { ENOENT: 'there is no such program', EACCES: 'it is not executable' }[codeOf(error) ?? ''];
      const message = `${program} could not be started: ${why ?? messageOf(error)}.`;
      reject(new ProblemError({ kind: 'command', code: 'command-not-started', host: LOCAL_HOST, message }));
    });
  });
  const outcome = Promise.all([ended, tailOf(child.stdout), tailOf(child.stderr)]);
  if (onOutput) child.stdout.on('data', (chunk: Buffer) => onOutput(chunk.toString()));
  const kill = (signal: NodeJS.Signals): void => {
    try {
      if (child.pid === undefined) return;
      if (detached) process.kill(-child.pid, signal);
      // Windows has no process groups, and may have given the id of a process that has ended to another.
      else if (child.exitCode === null)
        spawnSync('taskkill', ['/pid', String(child.pid), '/t', '/f'], { windowsHide: true, timeout: TIDY_UP_MS * 10 });
    } catch {
      // It has ended by itself.
    }
  };
  try {
    const [exit, stdout, stderr] = await within(LOCAL_HOST, { ...limits, doing: program }, outcome);
    return { ...exit, stdout, stderr };
  } catch (error) {
    kill('SIGTERM');
    await settlesWithin(outcome, TIDY_UP_MS);
    kill('SIGKILL');
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    throw error;
  } finally {
    guard?.end(child.pid === undefined ? '' : '\n');
  }
}
