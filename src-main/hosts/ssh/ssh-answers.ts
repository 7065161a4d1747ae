// Answers what an `ssh` asks during one login, whether it is the client or sits in a ProxyCommand.
import { messageOf } from '../../../src-shared/model/problem.ts';
import type { Attempt } from './attempt.ts';
import type { NewHostKey } from './host-keys.ts';
import { askChallenge, type Credentials } from './log-in.ts';
import { asksForPassword, type PasswordTry, passwordRefused } from './passwords.ts';
import type { Route } from './route.ts';
import { marksHostsQuestions } from './ssh-program.ts';

const NEW_HOST_KEY = /^The authenticity of host '([^ ']+).*?^(\S+) key fingerprint is:? (\S+?)\.?$/ms;
const PASSPHRASE = /^Enter passphrase for (?:key )?'(.*)': *$/;
const PASSWORD = /^(\S+)@(\S+)'s password: *$/;
const HOSTS_QUESTION = /^\((\S+)@(\S+)\) (.*)$/s;

export class SshAnswers {
  /** A key that the user has yet to accept. It ends the attempt. */
  newKey: NewHostKey | undefined;
  readonly #passphrases = new Map<string, string[]>();
  readonly #passwords = new Map<string, { asker: Route; sent: Promise<PasswordTry>; isRefused: boolean }>();

  constructor(
    private readonly attempt: Attempt,
    private readonly credentials: Credentials,
  ) {}

  environment(): NodeJS.ProcessEnv {
    const { attempt } = this;
    return this.credentials.askpass.environmentFor(async (prompt, isNotice) => {
      if (isNotice) attempt.hear(`${prompt}\n`);
      try {
        return isNotice ? null : await attempt.unhurried(this.#answer(prompt));
      } catch (error) {
        attempt.fail(error);
        // Declining would make ssh send an empty password, so it waits to be killed.
        return new Promise(() => {});
      }
    }, attempt.signal);
  }

  /** Call it when the attempt ends, so that the next host can have the password. */
  settle(isLoggedIn: boolean): void {
    for (const { asker, sent, isRefused } of this.#passwords.values()) {
      const isOwn = asker === this.attempt.route;
      const isDenied = isRefused || this.attempt.words.includes(`@${asker.hostname}: Permission denied`);
      const outcome = isLoggedIn ? 'accepted' : isDenied ? 'refused' : isOwn ? 'unknown' : 'accepted';
      sent.then(
        (tried) => tried.settle(outcome),
        () => {},
      );
    }
    this.#passwords.clear();
    if (!isLoggedIn) return;
    for (const [path, given] of this.#passphrases) this.credentials.passphrases.prove(path, given.at(-1) ?? '');
  }

  async #answer(prompt: string): Promise<string | null> {
    const { route } = this.attempt;
    const [, name, keyType, fingerprint] = NEW_HOST_KEY.exec(prompt) ?? [];
    if (name && keyType && fingerprint) return this.#aboutKey({ knownAs: name, keyType, fingerprint });
    const path = PASSPHRASE.exec(prompt)?.[1];
    // Otherwise a host could ask in these words, and be given a passphrase that the user typed earlier.
    if (path && (await marksHostsQuestions())) return this.#passphrase(path);

    this.attempt.tell();
    const [, user, host, question = prompt] = PASSWORD.exec(prompt) ?? HOSTS_QUESTION.exec(prompt) ?? [];
    const isOwn = !route.proxyCommand || [route.hostname.toLowerCase(), route.knownAs].includes(host ?? '');
    if (!path && (PASSWORD.test(prompt) || asksForPassword(question))) {
      if (isOwn) return this.#password(route);
      if (user && host) {
        const proxy = { ...route, label: `jump host ${host}`, user, hostname: host };
        // Going by way of itself gives it an account that no host shares.
        return this.#password({ ...proxy, via: { ...proxy, knownAs: `proxy ${host}` } });
      }
    }
    const asker = user ? `${user}@${host}` : `The login to ${route.label}`;
    return askChallenge(this.attempt, this.credentials, {
      text: `${asker} asks: ${question.trim()}`,
      prompt: question,
    });
  }

  #aboutKey(key: Omit<NewHostKey, 'host'>): string {
    const { route } = this.attempt;
    if (route.newHostKeys === 'accept' || this.credentials.hostKeys.hasConsent(key)) return 'yes';
    const isOwn = !route.proxyCommand || key.knownAs === route.knownAs;
    this.newKey = { ...key, host: isOwn ? route.label : `jump host ${key.knownAs}` };
    throw new Error('its host key is unknown');
  }

  /** Being asked again means that the last answer was wrong. With no answer, ssh goes on to its next key. */
  async #passphrase(path: string): Promise<string | null> {
    const given = this.#passphrases.get(path) ?? [];
    try {
      const passphrase = await this.credentials.passphrases.next(path, given.length);
      this.#passphrases.set(path, [...given, passphrase]);
      return passphrase;
    } catch (error) {
      this.#passphrases.delete(path);
      this.attempt.words += `The key ${path} could not be used: ${messageOf(error)}\n`;
      return null;
    }
  }

  async #password(asker: Route): Promise<string> {
    const account = `${asker.user}@${asker.label}`;
    const earlier = this.#passwords.get(account);
    if (earlier) {
      earlier.isRefused = true;
      throw passwordRefused(asker);
    }
    const sent = this.credentials.passwords.next(asker);
    this.#passwords.set(account, { asker, sent, isRefused: false });
    return (await sent).password;
  }
}
