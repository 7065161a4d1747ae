// Keeps two runs of ours off one host.

import { lookup } from 'node:dns/promises';
import { hostname } from 'node:os';
import { listSome } from '../../src-shared/common/many-hosts.ts';
import { settlesWithin } from '../../src-shared/common/waiting.ts';
import { inputError, type Problem, ProblemError, problemsOf } from '../../src-shared/model/problem.ts';
import type { WantedHost } from '../hosts/launcher.ts';
import type { RunEvent } from '../leader/run-events.ts';
import { type Claim, type Claimant, claim, describeClaimant } from '../storage/claims.ts';

const DEFAULT_WAIT_SECONDS = 24 * 3600;
const LOOKUP_MS = 2000;
const SSH_PORT = 22;
const NO_CLAIM: Claim = { isHeld: () => true, release: async () => {} };

export interface HostClaimOptions {
  signal: AbortSignal;
  onEvent: (event: RunEvent) => void;
  /** For whoever has to wait. */
  purpose?: string;
  /** For what must not wait: the words that its refusal begins with. */
  refusal?: string;
}

function waitSeconds(): number {
  const text = process.env.VERBSLAB_HOST_WAIT_SECONDS;
  if (!text) return DEFAULT_WAIT_SECONDS;
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw inputError(`VERBSLAB_HOST_WAIT_SECONDS must be a number of seconds, not "${text}".`);
}

/** Each key, with its host's name. A host has a key for its address too, so that its other names meet it. */
async function keysOf(hosts: readonly WantedHost[]): Promise<Map<string, string>> {
  const keys = new Map<string, string>();
  const lookups = hosts.map(async ({ name, ssh = { hostname: 'localhost', port: SSH_PORT, direct: false } }) => {
    const add = (address: string) => {
      const isHere = /^(localhost|127\.0\.0\.1|::1)$/.test(address);
      keys.set(`host ${(isHere ? hostname() : address).toLowerCase()} ${ssh.port}`, name);
    };
    add(ssh.hostname);
    if (ssh.direct) add((await lookup(ssh.hostname)).address);
  });
  await settlesWithin(Promise.allSettled(lookups), LOOKUP_MS);
  return new Map(keys);
}

/** Waits until no other run has any of the hosts, saying who does. Rejects if it is stopped or waits too long. */
export async function claimHosts(
  hosts: readonly WantedHost[],
  { signal, onEvent, purpose = 'another run', refusal }: HostClaimOptions,
): Promise<Claim> {
  if (hosts.length === 0) return NO_CLAIM;
  const keys = await keysOf(hosts);
  const seconds = refusal ? 0 : waitSeconds();
  const shared = (holder: Claimant) => [...new Set(holder.keys.flatMap((key) => keys.get(key) ?? []))];
  const warn = (warning: Problem) => onEvent({ type: 'warning', warning });
  try {
    return await claim({
      keys: [...keys.keys()],
      purpose,
      signal,
      timeoutMs: seconds * 1000,
      onWaiting(holder) {
        const detail = `in use by ${describeClaimant(holder)}`;
        for (const host of shared(holder)) onEvent({ type: 'host', progress: { host, step: 'waiting', detail } });
        warn({
          kind: 'resources',
          code: 'waiting-for-hosts',
          message: `Waiting for ${listSome(shared(holder))}, ${detail}.`,
        });
      },
      tooLate: (holder) =>
        new ProblemError({
          kind: 'timeout',
          code: 'hosts-in-use',
          message: `${refusal ? `${refusal}, because of` : `Gave up after ${seconds} s on`} ${listSome(shared(holder))}, in use by ${describeClaimant(holder)}.`,
          remedy: `Try again when that has ended${refusal ? '' : ', or set VERBSLAB_HOST_WAIT_SECONDS higher'}.`,
        }),
    });
  } catch (error) {
    const [{ kind, message }] = problemsOf(error);
    if (kind !== 'resources') throw error;
    // A run with a folder of its own does not otherwise need the data folder.
    warn({ kind, code: 'hosts-not-claimed', message: `Nothing keeps other runs off these hosts. ${message}` });
    return NO_CLAIM;
  }
}
