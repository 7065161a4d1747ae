// Set-up calls that failed, in words.

import { formatBytes, formatCount } from '../../src-shared/common/units.ts';
import type { Inventory } from '../../src-shared/model/hosts/inventory.ts';
import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import type { CallError } from '../addon.ts';
import { asCallError, errnoName } from './errno.ts';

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

export const CHECK_THE_PATH =
  'Check the cable and switch, that the two addresses can ping each other, and that no firewall drops the traffic (UDP port 4791 for RoCE).';

/** `path` is "from 192.0.2.1 to gpu02 (192.0.2.2)". */
export function connectionProblem(error: CallError, path: string): Problem {
  const name = errnoName(error.errno);
  if (name === 'ETIMEDOUT' || name === 'EHOSTUNREACH' || name === 'ENETUNREACH') {
    const why =
      name === 'ENETUNREACH' ? 'there is no route' : 'nothing answered when its hardware address was asked for';
    return {
      kind: 'fabric',
      code: 'path-dead',
      message: `RDMA packets ${path} are not arriving: ${why} (${name}).`,
      remedy: CHECK_THE_PATH,
    };
  }
  return {
    kind: 'device',
    code: 'qp-not-connected',
    message: `could not connect a queue pair ${path}: ${error.message}.`,
    remedy: 'Check that both ends use one address family and RoCE version: "verbslab doctor" shows them.',
  };
}
