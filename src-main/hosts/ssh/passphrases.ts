import { entryOf } from '../../../src-shared/common/collections.ts';
import type { Prompter } from './prompter.ts';

const TRIES = 3;

const provenByUser = new WeakMap<Prompter, Map<string, string>>();

/** The passphrases that were right, by key file. They last as long as the prompter: one command, or the open app. */
export function provenPassphrases(prompter: Prompter): Map<string, string> {
  const proven = provenByUser.get(prompter) ?? new Map<string, string>();
  provenByUser.set(prompter, proven);
  return proven;
}

/** Asks for each key's passphrase once, however many logins want it. */
export class Passphrases {
  readonly #answers = new Map<string, Promise<string>[]>();

  constructor(
    private readonly proven: Map<string, string>,
    private readonly prompter: Prompter,
    private readonly signal: AbortSignal,
  ) {}

  /** For a login that has found `wrongCount` answers wrong. Rejects, saying why, if there is no further one. */
  next(path: string, wrongCount: number): Promise<string> {
    const known = this.proven.get(path);
    const answers = entryOf(this.#answers, path, () => (known === undefined ? [] : [Promise.resolve(known)]));
    return (answers[wrongCount] ??= this.#ask(path, wrongCount));
  }

  prove(path: string, passphrase: string): void {
    this.proven.set(path, passphrase);
  }

  async #ask(path: string, wrongCount: number): Promise<string> {
    if (wrongCount >= TRIES) throw new Error('the passphrase was wrong.');
    const text = `${wrongCount > 0 ? 'That was not right. ' : ''}Passphrase for the key ${path}:`;
    const passphrase = await this.prompter.ask({ kind: 'passphrase', text, echo: false }, this.signal);
    if (!passphrase) throw new Error('no passphrase was given.');
    return passphrase;
  }
}
