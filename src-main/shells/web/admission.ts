import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

export type Admission = { path: string; query: URLSearchParams } | { status: number; refusal: string };

// Any port will do, because `ssh -L` may forward another one.
export const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

function isSame(given: string, token: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(token)];
  return a.length === b.length && timingSafeEqual(a, b);
}

/**
 * The page is at `/?token=T`, and all else under `/T/`. A cookie would not do: browsers send cookies to every port of
 * a host, and on a shared machine other ports are other people's.
 */
export function admit({ headers: { host = '', origin }, url = '' }: IncomingMessage, token: string): Admission {
  if (!LOOPBACK_HOST.test(host)) return { status: 403, refusal: 'VerbsLab answers only as 127.0.0.1 or localhost.' };
  if (origin !== undefined && origin !== `http://${host}`) {
    return { status: 403, refusal: 'VerbsLab does not answer pages from other sites.' };
  }
  const [, first = '', path = '', search] = /^\/([^/?]*)([^?]*)(.*)$/.exec(url) ?? [];
  const query = new URLSearchParams(search);
  if (isSame(first === '' && path === '' ? (query.get('token') ?? '') : first, token)) return { path, query };
  return { status: 401, refusal: 'Open the whole address that `verbslab serve` printed, with its token.' };
}
