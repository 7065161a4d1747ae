import { randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { inputError, messageOf, type Problem, type ProblemError } from '../../proto/problem.ts';
import { moveIntoPlace } from '../platform.ts';
import { type Many, pace } from './pace.ts';

export type Pieces = Many<string>;

const BLOCK_LENGTH = 64 * 1024;

/** Joins small pieces into blocks that are worth a system call, pausing as it goes. */
export async function* inBlocks(pieces: Pieces): AsyncGenerator<string> {
  let block = '';
  for await (const piece of pieces) {
    block += piece;
    if (block.length >= BLOCK_LENGTH) {
      yield block;
      block = '';
    }
    await pace();
  }
  if (block !== '') yield block;
}

/** Replaces a file whole or not at all. write-file-atomic cannot stream, and misses a short write on a full disk. */
export async function replaceFile(path: string, pieces: Pieces): Promise<void> {
  const draft = `${path}.${randomBytes(4).toString('hex')}.tmp`;
  const file = await open(draft, 'wx');
  try {
    try {
      for await (const block of inBlocks(pieces)) await file.writeFile(block);
      await file.sync();
    } finally {
      await file.close();
    }
    await moveIntoPlace(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | null)?.code;
}

export function cannotWrite(path: string, error: unknown): Problem {
  if (codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT') {
    const remedy = 'Free some space, or choose a place on another disk.';
    return { kind: 'resources', message: `Could not write to ${path}, because the disk is full.`, remedy };
  }
  return { kind: 'resources', message: `Could not write to ${path}: ${messageOf(error)}.` };
}

export function cannotRead(path: string, error: unknown): ProblemError {
  return inputError(`Cannot read ${path}: ${messageOf(error)}.`);
}

export function damaged(path: string, why: string): ProblemError {
  return inputError(`${path} is damaged: ${why}.`);
}

export interface FileFormat {
  format: string;
  version: number;
}

/** Checks the `format` and `version` that a file begins with. */
export function checkFormat(path: string, header: unknown, expected: FileFormat): void {
  const { format, version } = (header ?? {}) as Partial<FileFormat>;
  if (format !== expected.format || typeof version !== 'number') {
    throw damaged(path, `it does not say that it is a ${expected.format} file`);
  }
  if (version > expected.version) {
    const message = `${path} was written by a newer VerbsLab (format ${version}; this one reads up to ${expected.version}).`;
    throw inputError(message, 'Update VerbsLab to open it.');
  }
}

/** The objects of an NDJSON file, its header first. A missing file has none, and a torn last line is left out. */
export async function* readLines(path: string, expected: FileFormat): AsyncGenerator<object> {
  const input = createReadStream(path);
  let number = 0;
  let unreadable: number | undefined;
  try {
    for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
      number++;
      if (line.trim() === '') continue;
      if (unreadable !== undefined) throw damaged(path, `line ${unreadable} is not a JSON object`);
      const value = parseObject(line);
      if (!value) unreadable = number;
      else {
        if (number === 1) checkFormat(path, value, expected);
        yield value;
      }
      await pace();
    }
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw codeOf(error) ? cannotRead(path, error) : error;
  } finally {
    input.destroy();
  }
}

/** Null unless the text is a JSON object. A byte-order mark makes no difference. */
export function parseObject(text: string): object | null {
  try {
    const value: unknown = JSON.parse(text.trimStart());
    return typeof value === 'object' ? value : null;
  } catch {
    return null;
  }
}

export function jsonLine(value: object): string {
  return `${JSON.stringify(value)}\n`;
}
