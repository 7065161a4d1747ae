import { randomBytes } from 'node:crypto';
import { open, rm } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { inputError, messageOf, type Problem, type ProblemError } from '../../src-shared/model/problem.ts';
import { type Many, pace } from './pace.ts';
import { moveIntoPlace } from './platform.ts';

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

/** Replaces a file whole or not at all, also on a full disk. */
export async function replaceFile(path: string, content: Pieces | Uint8Array | Readable): Promise<void> {
  const blocks = content instanceof Uint8Array ? [content] : content instanceof Readable ? content : inBlocks(content);
  const draft = `${path}.${randomBytes(4).toString('hex')}.tmp`;
  const file = await open(draft, 'wx');
  try {
    try {
      for await (const block of blocks as Many<string | Uint8Array>) await file.writeFile(block);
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

/** The leader's own disk, which says nothing about the hosts. */
export function isFullDisk({ host, code }: Problem): boolean {
  return host === undefined && code === 'disk-full';
}

export function cannotWrite(path: string, error: unknown): Problem {
  if (codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT') {
    const remedy = 'Free some space, or choose a place on another disk.';
    return {
      kind: 'resources',
      code: 'disk-full',
      message: `Could not write to ${path}, because the disk is full.`,
      remedy,
    };
  }
  return { kind: 'resources', code: 'cannot-write', message: `Could not write to ${path}: ${messageOf(error)}.` };
}

export function cannotRead(path: string, error: unknown): ProblemError {
  return inputError(`Cannot read ${path}: ${messageOf(error)}.`, undefined, 'cannot-read');
}

export function damaged(path: string, why: string): ProblemError {
  return inputError(`${path} is damaged: ${why}.`, 'Mend it, or move it away.', 'damaged-file');
}
