// Calls to the addon that failed, in words.
import { getSystemErrorMap } from 'node:util';
import { formatBytes, formatCount } from '../src-shared/common/units.ts';
import type { Inventory } from '../src-shared/model/hosts/inventory.ts';
import { messageOf, type Problem, ProblemError } from '../src-shared/model/problem.ts';
import type { CallError } from './addon.ts';

export function errnoName(errno: number | undefined): string | undefined {
  return errno === undefined ? undefined : getSystemErrorMap().get(-Math.abs(errno))?.[0];
}

/** "invalid argument (EINVAL)". */
export function errnoInWords(errno: number): string {
  const entry = getSystemErrorMap().get(-Math.abs(errno));
  return entry ? `${entry[1]} (${entry[0]})` : `error ${errno}`;
}

function asCallError(error: unknown): CallError {
  return error instanceof Error ? error : new Error(messageOf(error));
}

const RAISE_MEMLOCK =
  'Raise memlock in /etc/security/limits.conf and log in again, or use fewer queue pairs or smaller messages.';

/** For `.catch`: turns a failed native call into the given problem. */
export function explained(explain: (error: CallError) => Problem): (error: unknown) => never {
  return (error) => {
    throw error instanceof ProblemError ? error : new ProblemError(explain(asCallError(error)));
  };
}

function lockedMemoryLimit(error: CallError, inventory: Inventory): number | undefined {
  const refused = ['ENOMEM', 'EPERM', 'EAGAIN'].includes(errnoName(error.errno) ?? '');
  return refused && !inventory.lockedMemoryLimitLifted ? (inventory.lockedMemoryLimitBytes ?? undefined) : undefined;
}

export function registrationProblem(error: CallError, neededBytes: number, inventory: Inventory): Problem {
  const limit = lockedMemoryLimit(error, inventory);
  const what = `could not register ${formatBytes(neededBytes)}`;
  if (limit === undefined)
    return { kind: 'resources', code: 'registration-failed', message: `${what}: ${error.message}.` };
  const rest = neededBytes > limit ? '' : ', and queues count against it too';
  const message = `${what}, because this login's locked-memory limit is ${formatBytes(limit)}${rest}.`;
  return { kind: 'resources', code: 'memlock-limit', message, remedy: RAISE_MEMLOCK };
}

/** `things` is a plural, such as "queue pairs". */
export function creationProblem(error: CallError, things: string, wanted: number, inventory: Inventory): Problem {
  const message = `could make only ${formatCount(error.item ?? 0)} of ${formatCount(wanted)} ${things}: ${error.message}.`;
  const limit = lockedMemoryLimit(error, inventory);
  if (limit === undefined)
    return {
      kind: 'resources',
      code: 'device-objects-refused',
      message,
      remedy: 'Ask for fewer, or for smaller ones.',
    };
  const hint = `Queues take locked memory, and this login's limit is ${formatBytes(limit)}.`;
  return { kind: 'resources', code: 'memlock-limit', message: `${message} ${hint}`, remedy: RAISE_MEMLOCK };
}
