// Runs C++ test programs under the compiler's sanitizers.
import { execFile } from 'node:child_process';

/** Rejects, with the report, if a sanitizer finds anything or the program fails or outlasts its deadline. */
export function runProgram(path: string, args: string[], deadlineMs = 50_000) {
  const env = { ...process.env, TSAN_OPTIONS: 'halt_on_error=1', UBSAN_OPTIONS: 'print_stacktrace=1' };
  // The runtimes of GCC before 14 crash at random where the kernel randomises addresses widely.
  const command = ['-R', path, ...args];
  return new Promise<{ stdout: string; stderr: string }>((resolve, reject) => {
    execFile('setarch', command, { env, timeout: deadlineMs, killSignal: 'SIGKILL' }, (error, stdout, stderr) =>
      error ? reject(error) : resolve({ stdout, stderr }),
    );
  });
}
