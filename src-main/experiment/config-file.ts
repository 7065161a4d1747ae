import { type Diagnostic, describeDiagnostic } from '../../src-shared/model/experiment/diagnostic.ts';
import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import type { Experiment } from '../../src-shared/wire/generated/messages.ts';
import { decodeText } from '../storage/decode-text.ts';
import { readUserFile } from '../storage/user-file.ts';
import { completed } from './experiment.ts';
import { limits } from './limits.ts';
import { type ConfigOverrides, readConfig } from './read-config.ts';

export async function readSourceFile(path: string): Promise<Uint8Array> {
  return readUserFile(path, limits.fileBytes);
}

/** The config is complete. Throws an 'input' ProblemError that lists every problem as `file:line:column: message`. */
export async function loadConfigFile(
  path: string,
  overrides: ConfigOverrides = {},
): Promise<{ config: Experiment; warnings: Problem[]; source: string }> {
  const bytes = await readSourceFile(path);
  const { config, diagnostics } = readConfig(bytes, overrides);
  const flagged = ({ path: field, message }: Diagnostic): string | undefined => {
    const cause = overrides.changes?.findLast(({ fields }) => fields.some((name) => field.includes(name)));
    return cause && `${cause.flag}: ${message}`;
  };
  if (!config) {
    const problems = diagnostics.map(
      (one): Problem => ({ kind: 'input', code: 'bad-input', message: flagged(one) ?? describeDiagnostic(path, one) }),
    );
    throw new ProblemError(...(problems as [Problem, ...Problem[]]));
  }
  // Whoever shows a warning marks it as one.
  const unmarked = ({ line, column, message }: Diagnostic) => `${path}:${line}:${column}: ${message}`;
  return {
    config: completed(config),
    source: decodeText(bytes),
    warnings: diagnostics.map((one) => ({ kind: 'input', code: 'bad-input', message: flagged(one) ?? unmarked(one) })),
  };
}
