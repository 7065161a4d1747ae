// Reads a file that a user names. It may be a pipe, and is refused quickly if it is endless, silent or a folder.
import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { MAX_PICKED_BYTES } from '../../src-shared/api/platform.ts';
import { formatBytes } from '../../src-shared/common/units.ts';
import { inputError, messageOf, ProblemError } from '../../src-shared/model/problem.ts';
import { decodeText } from './decode-text.ts';

/** docs/formats.md lists these. A config's limit is with the config's others. */
export const fileLimits = {
  /** Host lists, and SSH's own files. */
  textBytes: 32 * 2 ** 20,
  workbookBytes: 128 * 2 ** 20,
  workbookCells: 10_000_000,
  /** Aliases let a small file stand for an endless one. */
  yamlKeys: 4_000_000,
  reportBytes: MAX_PICKED_BYTES,
  /** Just under the longest string that Node can hold. */
  storedBytes: 500 * 2 ** 20,
  /** For something to open a named pipe's other end. */
  pipeWriterSeconds: 2,
  pipeSilenceSeconds: 60,
} as const;

const PIECE_BYTES = 256 * 1024;
const POLL_MS = 2;

const REASONS: Record<string, string> = {
  ENOENT: 'There is no such file.',
  ENOTDIR: 'There is no such file.',
  EISDIR: 'This is a folder, not a file.',
  EACCES: 'You have no permission to read this file.',
};

export function tooLarge(name: string, limitBytes: number): ProblemError {
  return inputError(`${name}: This file is over the limit of ${formatBytes(limitBytes)}.`, undefined, 'file-too-large');
}

/** Null if a pipe or a terminal has nothing yet. */
function readSome(file: number, into: Buffer): number | null {
  try {
    return readSync(file, into);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return null;
    throw error;
  }
}

function readToEnd(path: string, file: number, limitBytes: number): Buffer {
  const facts = fstatSync(file);
  if (facts.isFile() && facts.size > limitBytes) throw tooLarge(path, limitBytes);
  const piece = Buffer.allocUnsafe(PIECE_BYTES);
  const pieces: Buffer[] = [];
  let sizeBytes = 0;
  for (let heardMs = performance.now(); sizeBytes <= limitBytes; ) {
    const count = readSome(file, piece);
    if (count) {
      pieces.push(Buffer.from(piece.subarray(0, count)));
      sizeBytes += count;
      heardMs = performance.now();
      continue;
    }
    // A named pipe that nothing has opened yet reads as if it had ended.
    if (count === 0 && (sizeBytes > 0 || !facts.isFIFO())) return Buffer.concat(pieces);
    const seconds = count === 0 ? fileLimits.pipeWriterSeconds : fileLimits.pipeSilenceSeconds;
    if (performance.now() - heardMs > seconds * 1000)
      throw inputError(`${path}: Nothing came from this pipe in ${seconds} s.`);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
  }
  throw tooLarge(path, limitBytes);
}

/** Throws an 'input' ProblemError that begins with the path. */
export function readUserFile(path: string, limitBytes: number = fileLimits.textBytes): Buffer {
  let file: number | undefined;
  try {
    file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    return readToEnd(path, file, limitBytes);
  } catch (error) {
    if (error instanceof ProblemError) throw error;
    throw inputError(`${path}: ${REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? `${messageOf(error)}.`}`);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

export function readTextFile(path: string): string {
  return decodeText(readUserFile(path));
}
