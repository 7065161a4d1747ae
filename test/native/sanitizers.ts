// Builds and runs C++ test programs under the compiler's sanitizers.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { buildNative } from '../../scripts/lib/native.mjs';
import { cacheDir } from '../../scripts/lib/shell.mjs';

export const sanitizers = ['address,undefined', 'thread'] as const;
export type Sanitizer = (typeof sanitizers)[number];

/** Returns the program's path. Programs with the same sanitizer, or none, share their object files. */
export async function buildProgram(name: string, sources: string[], sanitizer?: Sanitizer): Promise<string> {
  const variant = `test-${sanitizer?.replace(',', '-') ?? 'plain'}`;
  const output = join(cacheDir, 'programs', variant, name);
  const flags = sanitizer ? [`-fsanitize=${sanitizer}`, '-fno-sanitize-recover=all', '-g1'] : [];
  // Without optimisation the build is quick, and no access is optimised away.
  await buildNative({ variant, sources, output, compileFlags: ['-O0', ...flags], linkFlags: flags });
  return output;
}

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
