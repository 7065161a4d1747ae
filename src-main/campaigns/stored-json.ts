// The versioned JSON files of campaigns and the queue.
import { mkdir, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { ZodType } from 'zod';
import { ProblemError } from '../../proto/problem.ts';
import { onceFileIsFree } from '../platform.ts';
import {
  cannotRead,
  cannotWrite,
  checkFormat,
  codeOf,
  damaged,
  type FileFormat,
  parseObject,
  replaceFile,
} from '../results/files.ts';

/** Null if there is no such file. */
export async function readJson<Content>(
  path: string,
  format: FileFormat,
  schema: ZodType<Content>,
): Promise<Content | null> {
  const text = await onceFileIsFree(() => readFile(path, 'utf8')).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return null;
    throw cannotRead(path, error);
  });
  if (text === null) return null;
  const stored = parseObject(text);
  if (!stored) throw damaged(path, 'it is not a whole JSON object');
  checkFormat(path, stored, format);
  const reading = schema.safeParse(stored);
  if (!reading.success) throw damaged(path, `${reading.error.issues[0]?.path.join('.')} is missing or wrong`);
  return reading.data;
}

export async function writeJson(path: string, format: FileFormat, content: object): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await replaceFile(path, [`${JSON.stringify({ ...format, ...content }, null, 2)}\n`]);
  } catch (error) {
    throw new ProblemError(cannotWrite(path, error));
  }
}
