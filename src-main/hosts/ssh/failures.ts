// Why a host could not be reached, in words.

import { messageOf, ProblemError } from '../../../src-shared/model/problem.ts';
import type { ProblemCode } from '../../../src-shared/model/problem-codes.ts';
import type { Route } from './route.ts';

export function sshError(route: Route, code: ProblemCode, message: string, remedy?: string): ProblemError {
  return new ProblemError({ kind: 'ssh', code, host: route.label, message, remedy });
}

export function throwIfInterrupted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new ProblemError({ kind: 'interrupted', code: 'interrupted', message: 'Interrupted.' });
}

export function connectionError(route: Route, error: unknown): ProblemError {
  if (error instanceof ProblemError) return error;
  const where = `${route.hostname} port ${route.port}`;
  const reason = messageOf(error);
  switch ((error as NodeJS.ErrnoException).code) {
    case 'ENOTFOUND':
    case 'EAI_AGAIN':
      return sshError(
        route,
        'unknown-host-name',
        `no address was found for the name ${route.hostname}.`,
        'Check its spelling, and DNS.',
      );
    case 'ECONNREFUSED':
      return sshError(
        route,
        'connection-refused',
        `the connection to ${where} was refused.`,
        'Check the port, and that sshd is running.',
      );
    case 'EHOSTUNREACH':
    case 'ENETUNREACH':
    case 'ETIMEDOUT':
      return sshError(
        route,
        'host-unreachable',
        `${where} cannot be reached.`,
        'Check that it is up, and whether it needs a jump host.',
      );
  }
  if (/too many authentication failures/i.test(reason)) {
    return sshError(
      route,
      'too-many-keys',
      `refused ${route.user}'s login after too many keys were tried.`,
      'Name the right key for this host.',
    );
  }
  if (/before handshake|ECONNRESET|EPIPE/.test(reason)) {
    return sshError(
      route,
      'closed-before-login',
      `${where} closed the connection before the login.`,
      'Is it an SSH server? One may also shut out an address for a while after failed logins.',
    );
  }
  return sshError(route, 'ssh-failed', `SSH to ${where} failed: ${reason}.`);
}
