import pLimit, { type LimitFunction } from 'p-limit';
import { entryOf } from '../../../src-shared/common/collections.ts';
import { messageOf, type ProblemError } from '../../../src-shared/model/problem.ts';
import { sshError } from './failures.ts';
import type { Prompter } from './prompter.ts';
import type { Route } from './route.ts';

interface Account {
  key: string;
  turn: LimitFunction;
  /** Given after a refusal, and not yet sent. */
  retyped?: string;
  refused: Set<string>;
  /** The hosts that refused one, and have not been tried since. */
  refusers: Set<string>;
  /** The host whose refusal the next question is to mention. */
  refusedBy?: string;
  /** Why no more hosts are tried. */
  stopped?: string;
}

/** A password on its way to one host. Until `settle` is called, no other host gets one. */
export interface PasswordTry {
  password: string;
  settle(outcome: 'accepted' | 'refused' | 'unknown'): void;
}

/** Whether a host's own question is for the password that its user's other hosts take too. */
export function asksForPassword(prompt: string): boolean {
  return /password/i.test(prompt) && !/one.?time|\botp\b|\btoken\b|\bnew\b|\bcurrent\b/i.test(prompt);
}

export const NOT_TRIED_AGAIN = 'It was not tried again, since that can lock the account.';

export function passwordRefused(route: Route): ProblemError {
  return sshError(route, 'password-refused', `refused the password for ${route.user}.`, NOT_TRIED_AGAIN);
}

/**
 * Asks once for all of a user's hosts. Failed logins lock accounts, so hosts are tried one at a time, and a
 * password that one refuses is sent again only if the user types it again, knowing that.
 */
export class Passwords {
  readonly #accounts = new Map<string, Account>();

  /** `proven` has the last password that a host took, for each account. It outlives this, for logging in again. */
  constructor(
    private readonly proven: Map<string, string>,
    private readonly prompter: Prompter,
    private readonly signal: AbortSignal,
  ) {}

  #accountOf({ user, via }: Route): Account {
    // A jump host's password is not for the hosts behind it.
    const key = `${user} ${via?.knownAs}`;
    return entryOf(this.#accounts, key, () => ({
      key,
      turn: pLimit(1),
      refused: new Set<string>(),
      refusers: new Set<string>(),
    }));
  }

  async next(route: Route): Promise<PasswordTry> {
    const account = this.#accountOf(route);
    // The turn lasts until the host has answered, which is after this returns.
    const release = await new Promise<() => void>((begin) => void account.turn(() => new Promise<void>(begin)));
    const password = this.proven.get(account.key) ?? account.retyped ?? (await this.#ask(route, account));
    account.retyped = undefined;
    if (password === undefined) {
      release();
      throw sshError(route, 'password-needed', `wants a password for ${route.user}. ${account.stopped}`);
    }
    const settle: PasswordTry['settle'] = (outcome) => {
      if (outcome === 'accepted') this.proven.set(account.key, password);
      else if (outcome === 'refused' && this.prompter.asksAgain) account.refusedBy = route.label;
      else if (!this.proven.has(account.key))
        account.stopped = `None was sent, because the login to ${route.label} failed with it.`;
      if (outcome === 'refused') {
        this.proven.delete(account.key);
        account.refused.add(password);
        account.refusers.add(route.label);
      }
      release();
    };
    return { password, settle };
  }

  /** After this host's refusal: whether the user has given a password to try there once more. */
  async hasAnother(route: Route): Promise<boolean> {
    const account = this.#accountOf(route);
    if (!this.prompter.asksAgain || !account.refusers.delete(route.label)) return false;
    return account.turn(async () => {
      if (this.proven.has(account.key)) return true;
      account.retyped ??= await this.#ask(route, account);
      return account.retyped !== undefined;
    });
  }

  async #ask(route: Route, account: Account): Promise<string | undefined> {
    const { stopped, refusedBy, refused } = account;
    if (stopped) return undefined;
    try {
      const warning = refusedBy ? `${refusedBy} refused that password, and more refusals can lock the account. ` : '';
      const text = `${warning}Password for ${route.user}@${route.hostname} (also for ${route.user}'s other hosts):`;
      const password = await this.prompter.ask({ kind: 'password', text, echo: false }, this.signal);
      if (password && (refusedBy || !refused.has(password))) return password;
      account.stopped = password ? 'None was sent, because another host had refused that one.' : 'None was given.';
    } catch (error) {
      account.stopped = messageOf(error);
    }
    return undefined;
  }
}
