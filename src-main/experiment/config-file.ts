import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { type Diagnostic, describeDiagnostic } from '../../proto/diagnostic.ts';
import type { LeaderConfig } from '../../proto/generated/messages.ts';
import { inputError, messageOf, type Problem, ProblemError } from '../../proto/problem.ts';
import { limits } from './limits.ts';
import { type ConfigOverrides, readConfig } from './read-config.ts';

const REASONS: Record<string, string> = {
  ENOENT: 'There is no such file.',
  ENOTDIR: 'There is no such file.',
  EISDIR: 'This is a folder, not a file.',
  EACCES: 'You have no permission to read this file.',
};

/** Stops one byte past the size limit, which is enough for the reader to refuse the file. */
export async function readSourceFile(path: string): Promise<Uint8Array> {
  try {
    return await buffer(createReadStream(path, { end: limits.fileBytes }));
  } catch (error) {
    throw inputError(`${path}: ${REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error)}`);
  }
}

/** Throws an 'input' ProblemError that lists every problem as `file:line:column: message`. */
export async function loadConfigFile(
  path: string,
  overrides: ConfigOverrides = {},
): Promise<{ config: LeaderConfig; warnings: Problem[] }> {
  const { config, diagnostics } = readConfig(await readSourceFile(path), overrides);
  if (!config) {
    const problems = diagnostics.map((one): Problem => ({ kind: 'input', message: describeDiagnostic(path, one) }));
    throw new ProblemError(...(problems as [Problem, ...Problem[]]));
  }
  // Whoever shows a warning marks it as one.
  const unmarked = ({ line, column, message }: Diagnostic) => `${path}:${line}:${column}: ${message}`;
  return { config, warnings: diagnostics.map((one) => ({ kind: 'input', message: unmarked(one) })) };
}
