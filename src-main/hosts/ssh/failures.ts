// Why a host could not be reached, in words.

import { messageOf, ProblemError } from '../../../src-shared/model/problem.ts';
import type { ProblemCode } from '../../../src-shared/model/problem-codes.ts';
import { quoted } from '../failures.ts';

/** As much of a route as a message needs. */
interface Route {
  label: string;
  hostname: string;
  port: number;
  user: string;
  proxyCommand: string | undefined;
}

export const CHECK_ROUTE = 'Check that it is up, and whether it needs a jump host.';

/** macOS gives a program that may not use the local network the same error as for a host that has no route. */
function noRouteRemedy(platform: NodeJS.Platform): string {
  if (platform !== 'darwin') return CHECK_ROUTE;
  return `${CHECK_ROUTE} If it is on this Mac's own network, allow VerbsLab, or the terminal that started it, under System Settings > Privacy & Security > Local Network.`;
}

/** What the system's ssh says when it fails, the most particular first. */
const SYSTEM_FAILURES: [RegExp, ProblemCode, string, string?][] = [
  [/REVOKED HOST KEY|revoked by file/, 'host-key-revoked', 'its host key is revoked'],
  [
    /HOST IDENTIFICATION HAS CHANGED/,
    'host-key-changed',
    'its host key has changed',
    'Someone may be posing as this host. If it was reinstalled, remove its old key with ssh-keygen -R.',
  ],
  [
    /requested strict checking/,
    'strict-host-key-checking',
    'its host key is unknown',
    'ssh_config says "StrictHostKeyChecking yes". Add the key to known_hosts, or use --accept-new-host-keys.',
  ],
  [/Host key verification failed/, 'host-key-unknown', 'its host key could not be verified', 'Log in once with ssh.'],
  [
    /Too many authentication failures/,
    'too-many-keys',
    'refused the login after too many keys were tried',
    'Name the right key for this host.',
  ],
  [
    /: Permission denied \(/,
    'login-refused',
    'refused the login',
    "Check the user's name, and that your key, certificate or Kerberos ticket is valid there and has not expired.",
  ],
  [/Could not resolve hostname/, 'unknown-host-name', 'no address was found for it', 'Check its spelling, and DNS.'],
  [
    /Connection refused/,
    'connection-refused',
    'the connection was refused',
    'Check the port, and that sshd is running.',
  ],
  [/timed out/, 'ssh-timeout', 'did not answer', CHECK_ROUTE],
  [/No route to host|Network is unreachable/, 'host-unreachable', 'cannot be reached', CHECK_ROUTE],
  [/forwarding (request )?failed/, 'jump-cannot-reach', 'its jump host cannot reach it, or does not allow forwarding'],
  [/kex_exchange_identification/, 'closed-before-login', 'the connection closed before the login'],
];

export function sshError(route: Route, code: ProblemCode, message: string, remedy?: string): ProblemError {
  return new ProblemError({ kind: 'ssh', code, host: route.label, message, remedy });
}

export function connectionError(route: Route, error: unknown, platform = process.platform): ProblemError {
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
      return sshError(route, 'host-unreachable', `${where} cannot be reached.`, noRouteRemedy(platform));
    case 'ENETUNREACH':
    case 'ETIMEDOUT':
      return sshError(route, 'host-unreachable', `${where} cannot be reached.`, CHECK_ROUTE);
  }
  if (/too many authentication failures/i.test(reason)) {
    return sshError(
      route,
      'too-many-keys',
      `refused ${route.user}'s login after too many keys were tried.`,
      'Name the right key for this host.',
    );
  }
  if (/Handshake failed: no matching/.test(reason))
    return sshError(route, 'no-common-algorithm', `${where} allows nothing that the built-in client has: ${reason}.`);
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

/** A login's failure, with what the host or its proxy said on the way. */
export function withWords(route: Route, error: unknown, words: string): ProblemError {
  const [problem] = connectionError(route, error).problems;
  const said = problem.code === 'proxy-command-ended' ? '' : quoted(words);
  if (!said) return new ProblemError(problem);
  const speaker = route.proxyCommand ? 'It or its proxy' : 'It';
  // The host's own reason is better than our guess.
  const remedy = problem.code === 'login-refused' ? `If that is not why: ${problem.remedy}` : problem.remedy;
  return new ProblemError({ ...problem, message: `${problem.message} ${speaker} said: "${said}"`, remedy });
}

/** Why the system's ssh did not log in, from its standard error. */
export function systemError(route: Route, words: string, platform = process.platform): ProblemError {
  const [, code = 'ssh-failed', what = 'the login failed', remedy] =
    SYSTEM_FAILURES.find(([pattern]) => pattern.test(words)) ?? [];
  const said = quoted(words.replace(/^(@.*|IT IS POSSIBLE.*|Someone could be.*|It is also possible.*)$/gm, ''));
  return sshError(
    route,
    code,
    `${what}.${said && ` ssh said: "${said}"`}`,
    code === 'host-unreachable' && words.includes('No route to host') ? noRouteRemedy(platform) : remedy,
  );
}
