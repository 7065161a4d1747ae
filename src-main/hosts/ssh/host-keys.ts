// Whether a host is who it claims to be, and the user's consent where that is not known.

import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { ServerHostKeyAlgorithm } from 'ssh2';
import { entryOf } from '../../../src-shared/common/collections.ts';
import type { UnknownHostKey } from '../../../src-shared/model/hosts/ssh-questions.ts';
import { messageOf, type Problem, type ProblemError, problemsOf } from '../../../src-shared/model/problem.ts';
import type { ProblemCode } from '../../../src-shared/model/problem-codes.ts';
import { readTextFile } from '../../storage/user-file.ts';
import { sshError } from './failures.ts';
import {
  entriesFor,
  fingerprintOf,
  judgeKey,
  type KnownHost,
  keyTypeOf,
  knownHostsLine,
  readKnownHosts,
} from './known-hosts.ts';
import type { Prompter } from './prompter.ts';
import type { Route } from './route.ts';

const ALGORITHMS_BY_KEY_TYPE = new Map<string, ServerHostKeyAlgorithm[]>([
  ['ssh-ed25519', ['ssh-ed25519']],
  ['ecdsa-sha2-nistp256', ['ecdsa-sha2-nistp256']],
  ['ecdsa-sha2-nistp384', ['ecdsa-sha2-nistp384']],
  ['ecdsa-sha2-nistp521', ['ecdsa-sha2-nistp521']],
  ['ssh-rsa', ['rsa-sha2-512', 'rsa-sha2-256', 'ssh-rsa']],
]);

export interface NewHostKey extends UnknownHostKey {
  /** Absent where ssh has seen it, and will save it itself. */
  key?: Buffer;
}

interface AwaitingConsent {
  route: Route;
  key: NewHostKey;
  resolve(): void;
  reject(error: ProblemError): void;
}

const idOf = ({ knownAs, fingerprint }: Omit<UnknownHostKey, 'host'>): string => `${knownAs} ${fingerprint}`;

export class HostKeys {
  readonly #consented = new Set<string>();
  readonly #files = new Map<string, KnownHost[]>();
  readonly #accepted = new Map<string, KnownHost>();
  readonly #onWarning: (warning: Problem) => void;
  #awaiting: AwaitingConsent[] = [];
  #hasWarned = false;

  constructor(onWarning: (warning: Problem) => void) {
    this.#onWarning = onWarning;
  }

  #allEntries(route: Route): KnownHost[] {
    return [...route.userKnownHosts, ...route.systemKnownHosts].flatMap((file) =>
      entryOf(this.#files, file, () => (existsSync(file) ? readKnownHosts(readTextFile(file), file) : [])),
    );
  }

  #entries(route: Route): KnownHost[] {
    return entriesFor(this.#allEntries(route), route.knownAs).concat(this.#accepted.get(route.knownAs) ?? []);
  }

  /** To be offered first, so that a host with several keys shows the one that we know. */
  knownAlgorithms(route: Route): ServerHostKeyAlgorithm[] {
    const types = this.#entries(route).flatMap(({ marker, key }) => (marker ? [] : [keyTypeOf(key)]));
    return [...ALGORITHMS_BY_KEY_TYPE].flatMap(([type, algorithms]) => (types.includes(type) ? algorithms : []));
  }

  /** Whether a certificate authority vouches for the host. ssh looks under the bare name too. */
  hasAuthority(route: Route): boolean {
    const authorities = this.#allEntries(route).filter(({ marker }) => marker === 'cert-authority');
    return [route.knownAs, route.hostname].some((name) => entriesFor(authorities, name).length > 0);
  }

  hasConsent(key: Omit<UnknownHostKey, 'host'>): boolean {
    return this.#consented.has(idOf(key));
  }

  /** Returns the key if the user must be asked. Throws if it is not to be trusted whatever they say. */
  check(route: Route, key: Buffer): NewHostKey | undefined {
    const entries = this.#entries(route);
    // As in OpenSSH, a key that is known under the bare name is good on any port.
    const onAnyPort = entriesFor(this.#allEntries(route), route.hostname.toLowerCase()).filter((entry) =>
      entry.key.equals(key),
    );
    const own = judgeKey(entries, key);
    const verdict = own.is === 'unknown' ? judgeKey(onAnyPort, key) : own;
    const seen = {
      host: route.label,
      knownAs: route.knownAs,
      keyType: keyTypeOf(key),
      fingerprint: fingerprintOf(key),
      key,
    };
    const shown = `${seen.keyType} ${seen.fingerprint}`;
    if (verdict.is === 'known') return undefined;
    if (verdict.is === 'revoked') {
      throw sshError(
        route,
        'host-key-revoked',
        `its host key (${shown}) is revoked, by line ${verdict.entry.line} of ${verdict.entry.file}.`,
      );
    }
    if (verdict.is === 'changed') {
      const { file, line } = verdict.entry;
      throw sshError(
        route,
        'host-key-changed',
        `its host key has changed: it is now ${shown}, and ${file}${line ? `, line ${line},` : ''} has another.`,
        `Someone may be posing as this host. If it was reinstalled, run: ssh-keygen -R '${route.knownAs}' -f '${file}'`,
      );
    }
    if (route.newHostKeys === 'refuse') {
      throw this.#unknown(
        route,
        seen,
        'strict-host-key-checking',
        'ssh_config says "StrictHostKeyChecking yes". Add the key to known_hosts, or use --accept-new-host-keys.',
      );
    }
    if (route.newHostKeys === 'ask') return seen;
    this.#remember(route, key);
    return undefined;
  }

  #unknown(route: Route, key: NewHostKey, code: ProblemCode, remedy: string | undefined): ProblemError {
    const why = key.key && this.hasAuthority(route) ? " Only the system's ssh can check a host certificate." : '';
    const message = `its host key is unknown (${key.keyType} ${key.fingerprint}).${why}`;
    return sshError({ ...route, label: key.host }, code, message, remedy);
  }

  #remember(route: Route, key: Buffer): void {
    if (this.#accepted.has(route.knownAs)) return;
    const [file] = route.userKnownHosts;
    this.#accepted.set(route.knownAs, {
      marker: undefined,
      names: route.knownAs,
      key,
      file: file ?? 'this run',
      line: 0,
    });
    this.#append(file, knownHostsLine(route.knownAs, key, route.hashKnownHosts));
  }

  #append(file: string | undefined, line: string): void {
    if (file === undefined) return;
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      const endsInMidLine = existsSync(file) && (readFileSync(file).at(-1) ?? 10) !== 10;
      appendFileSync(file, `${endsInMidLine ? '\n' : ''}${line}`);
    } catch (error) {
      if (!this.#hasWarned)
        this.#onWarning({
          kind: 'ssh',
          code: 'host-keys-not-saved',
          message: `New host keys could not be saved: ${messageOf(error)}.`,
        });
      this.#hasWarned = true;
    }
  }

  /** Settles after the next `askForConsent`. */
  consent(route: Route, key: NewHostKey): Promise<void> {
    return new Promise((resolve, reject) => this.#awaiting.push({ route, key, resolve, reject }));
  }

  /** One question for all the keys that are waiting. Never rejects. */
  async askForConsent(prompter: Prompter, signal: AbortSignal): Promise<void> {
    const batch = this.#awaiting.sort((a, b) => a.route.label.localeCompare(b.route.label, 'en', { numeric: true }));
    this.#awaiting = [];
    if (batch.length === 0) return;
    // Many logins may have met the key of one proxy.
    const distinct = new Map(
      batch.map(({ key: { key: _bytes, ...shown } }) => [`${shown.host} ${idOf(shown)}`, shown]),
    );
    const keys = [...distinct.values()];
    let remedy: string | undefined = 'It was not accepted.';
    let isAccepted = false;
    try {
      isAccepted = !signal.aborted && (await prompter.trustHostKeys(keys, signal));
    } catch (error) {
      const [problem] = problemsOf(error);
      remedy = problem.remedy ?? problem.message;
    }
    for (const waiting of batch) {
      if (isAccepted) {
        this.#consented.add(idOf(waiting.key));
        if (waiting.key.key) this.#remember(waiting.route, waiting.key.key);
        // ssh would add its line to the end of an unfinished one, and spoil both.
        else this.#append(waiting.route.userKnownHosts[0], '');
        waiting.resolve();
      } else waiting.reject(this.#unknown(waiting.route, waiting.key, 'host-key-unknown', remedy));
    }
  }
}
