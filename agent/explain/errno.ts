import { getSystemErrorMap } from 'node:util';
import { messageOf } from '../../src-shared/model/problem.ts';
import type { CallError } from '../addon.ts';

export function errnoName(errno: number | undefined): string | undefined {
  return errno === undefined ? undefined : getSystemErrorMap().get(-Math.abs(errno))?.[0];
}

/** "invalid argument (EINVAL)". */
export function errnoInWords(errno: number): string {
  const entry = getSystemErrorMap().get(-Math.abs(errno));
  return entry ? `${entry[1]} (${entry[0]})` : `error ${errno}`;
}

export function asCallError(error: unknown): CallError {
  return error instanceof Error ? error : new Error(messageOf(error));
}
