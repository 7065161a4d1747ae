// What every way to a host needs when it fails or is stopped.
import { ProblemError } from '../../src-shared/model/problem.ts';

const QUOTED_CHARACTERS = 600;

/** On one line. A long text keeps its end, since a refusal follows the legal notice. */
export function quoted(words: string): string {
  const line = words.replace(/\s+/g, ' ').trim();
  return line.length > QUOTED_CHARACTERS ? `…${line.slice(-QUOTED_CHARACTERS)}` : line;
}

export function throwIfInterrupted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new ProblemError({ kind: 'interrupted', code: 'interrupted', message: 'Interrupted.' });
}
