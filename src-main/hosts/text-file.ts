import { closeSync, openSync, readSync } from 'node:fs';
import { inputError, messageOf } from '../../proto/problem.ts';
import { formatBytes } from '../../proto/units.ts';
import { decodeText } from '../experiment/decode-text.ts';

export const MAX_TEXT_BYTES = 32 * 1024 * 1024;

/** Reads by pieces, so that a pipe works and an endless file is refused. */
export function readTextFile(path: string): string {
  const bytes = Buffer.allocUnsafeSlow(MAX_TEXT_BYTES + 1);
  let length = 0;
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    for (let count = 1; count > 0 && length < bytes.length; length += count) {
      count = readSync(file, bytes, length, bytes.length - length, null);
    }
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw inputError(isMissing ? `There is no file ${path}.` : `${path} could not be read: ${messageOf(error)}.`);
  } finally {
    if (file !== undefined) closeSync(file);
  }
  if (length > MAX_TEXT_BYTES) throw inputError(`${path} is larger than ${formatBytes(MAX_TEXT_BYTES)}.`);
  return decodeText(bytes.subarray(0, length));
}
