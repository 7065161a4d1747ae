// Whether a host is who it claims to be, and the user's consent where that is not known.

import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { ServerHostKeyAlgorithm } from 'ssh2';
import { entryOf } from '../../../src-shared/common/collections.ts';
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

interface AwaitingConsent {
  route: Route;
  key: Buffer;
  resolve(): void;
  reject(error: ProblemError): void;
}

export class HostKeys {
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

  /** False if the user must be asked. Throws if the key is not to be trusted whatever they say. */
  isTrusted(route: Route, key: Buffer): boolean {
    const entries = this.#entries(route);
    // As in OpenSSH, a key that is known under the bare name is good on any port.
    const onAnyPort = entriesFor(this.#allEntries(route), route.hostname.toLowerCase()).filter((entry) =>
      entry.key.equals(key),
    );
    const own = judgeKey(entries, key);
    const verdict = own.is === 'unknown' ? judgeKey(onAnyPort, key) : own;
    const shown = `${keyTypeOf(key)} ${fingerprintOf(key)}`;
    if (verdict.is === 'known') return true;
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
        key,
        'strict-host-key-checking',
        'ssh_config says "StrictHostKeyChecking yes". Add the key to known_hosts, or use --accept-new-host-keys.',
      );
    }
    if (route.newHostKeys === 'accept') this.#remember(route, key);
    return route.newHostKeys === 'accept';
  }

  #unknown(route: Route, key: Buffer, code: ProblemCode, remedy: string | undefined): ProblemError {
    const isCertified = this.#entries(route).some(({ marker }) => marker === 'cert-authority');
    const why = isCertified ? ' VerbsLab cannot check host certificates.' : '';
    return sshError(route, code, `its host key is unknown (${keyTypeOf(key)} ${fingerprintOf(key)}).${why}`, remedy);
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
    if (file === undefined) return;
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      const endsInMidLine = existsSync(file) && (readFileSync(file).at(-1) ?? 10) !== 10;
      appendFileSync(file, `${endsInMidLine ? '\n' : ''}${knownHostsLine(route.knownAs, key, route.hashKnownHosts)}`);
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
  consent(route: Route, key: Buffer): Promise<void> {
    return new Promise((resolve, reject) => this.#awaiting.push({ route, key, resolve, reject }));
  }

  /** One question for all the keys that are waiting. Never rejects. */
  async askForConsent(prompter: Prompter, signal: AbortSignal): Promise<void> {
    const batch = this.#awaiting.sort((a, b) => a.route.label.localeCompare(b.route.label, 'en', { numeric: true }));
    this.#awaiting = [];
    if (batch.length === 0) return;
    const keys = batch.map(({ route, key }) => ({
      host: route.label,
      knownAs: route.knownAs,
      keyType: keyTypeOf(key),
      fingerprint: fingerprintOf(key),
    }));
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
        this.#remember(waiting.route, waiting.key);
        waiting.resolve();
      } else waiting.reject(this.#unknown(waiting.route, waiting.key, 'host-key-unknown', remedy));
    }
  }
}
