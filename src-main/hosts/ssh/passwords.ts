import pLimit, { type LimitFunction } from 'p-limit';
import { entryOf } from '../../../src-shared/common/collections.ts';
import { messageOf } from '../../../src-shared/model/problem.ts';
import { sshError } from './failures.ts';
import type { Prompter } from './prompter.ts';
import type { Route } from './route.ts';

interface Account {
  turn: LimitFunction;
  /** The last password that a host took. */
  proven?: string;
  refused: Set<string>;
  /** Why no more hosts are tried. */
  stopped?: string;
}

/** A password on its way to one host. Until `settle` is called, no other host gets one. */
export interface PasswordTry {
  password: string;
  settle(outcome: 'accepted' | 'refused' | 'unknown'): void;
}

/**
 * Asks once for all of a user's hosts. Failed logins lock accounts, so hosts are tried one at a time, and a
 * password that one refuses is never sent again.
 */
export class Passwords {
  readonly #prompter: Prompter;
  readonly #signal: AbortSignal;
  readonly #accounts = new Map<string, Account>();

  constructor(prompter: Prompter, signal: AbortSignal) {
    this.#prompter = prompter;
    this.#signal = signal;
  }

  async next(route: Route): Promise<PasswordTry> {
    // A jump host's password is not for the hosts behind it.
    const account = entryOf(this.#accounts, `${route.user} ${route.via?.knownAs}`, () => ({
      turn: pLimit(1),
      refused: new Set<string>(),
    }));
    // The turn lasts until the host has answered, which is after this returns.
    const release = await new Promise<() => void>((begin) => void account.turn(() => new Promise<void>(begin)));
    const password = account.proven ?? (await this.#ask(route, account));
    if (password === undefined) {
      release();
      throw sshError(route, 'password-needed', `wants a password for ${route.user}. ${account.stopped}`);
    }
    const settle: PasswordTry['settle'] = (outcome) => {
      if (outcome === 'accepted') account.proven = password;
      else if (account.proven === undefined)
        account.stopped = `None was sent, because the login to ${route.label} failed with it.`;
      if (outcome === 'refused') {
        account.proven = undefined;
        account.refused.add(password);
      }
      release();
    };
    return { password, settle };
  }

  async #ask(route: Route, account: Account): Promise<string | undefined> {
    if (account.stopped) return undefined;
    try {
      const text = `Password for ${route.user}@${route.hostname} (also for ${route.user}'s other hosts):`;
      const password = await this.#prompter.ask({ kind: 'password', text, echo: false }, this.#signal);
      if (password && !account.refused.has(password)) return password;
      account.stopped = password ? 'None was sent, because another host had refused that one.' : 'None was given.';
    } catch (error) {
      account.stopped = messageOf(error);
    }
    return undefined;
  }
}
